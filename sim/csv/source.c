#include "csv/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

constexpr size_t BUFFER_BYTES = 1 << 16;
constexpr size_t MAX_DECODED_GIB = 16;

struct decoder {
    const char *path;
    const char *encoding;
    gzFile input;
    iconv_t converter;
    FILE *output;
    size_t output_size;
    size_t line;
};

[[nodiscard]] static bool write_output(struct decoder *decoder, const char *bytes, size_t size,
                                       struct ebb_error *error) {
    for (size_t i = 0; i < size; i++) {
        decoder->line += bytes[i] == '\n';
    }
    decoder->output_size += size;
    if (decoder->output_size > MAX_DECODED_GIB << 30) {
        return ebb_bad_input(error, "%s: the decoded size exceeds the limit of %zu GiB",
                             decoder->path, MAX_DECODED_GIB);
    }
    return (fwrite(bytes, 1, size, decoder->output) == size && fflush(decoder->output) == 0) ||
           ebb_fail(error, "%s: cannot write a temporary file: %s", decoder->path, strerror(errno));
}

[[nodiscard]] static bool reject_invalid_bytes(const struct decoder *decoder,
                                               struct ebb_error *error) {
    return ebb_bad_input(error, "%s:%zu: the line is not valid %s; set `encoding` to the file's",
                         decoder->path, decoder->line, decoder->encoding);
}

/* Converts `*size` bytes. An incomplete trailing character is moved to the start of `buffer`, and
 * its length is stored in `*size`. */
[[nodiscard]] static bool convert_buffer(struct decoder *decoder, char *buffer, size_t *size,
                                         struct ebb_error *error) {
    char *input = buffer;
    int status = E2BIG;
    while (status == E2BIG) {
        char converted[BUFFER_BYTES];
        char *end = converted;
        size_t capacity = sizeof converted;
        status = iconv(decoder->converter, &input, size, &end, &capacity) == (size_t)-1 ? errno : 0;
        if (!write_output(decoder, converted, (size_t)(end - converted), error)) {
            return false;
        }
    }
    memmove(buffer, input, *size);
    return status != EILSEQ || reject_invalid_bytes(decoder, error);
}

[[nodiscard]] static bool decode_stream(struct decoder *decoder, struct ebb_error *error) {
    char buffer[BUFFER_BYTES];
    size_t size = 0;
    int read_size = 0;
    while ((read_size = gzread(decoder->input, buffer + size, (unsigned)(BUFFER_BYTES - size))) >
           0) {
        size += (size_t)read_size;
        if (!convert_buffer(decoder, buffer, &size, error)) {
            return false;
        }
    }
    int status = Z_OK;
    gzerror(decoder->input, &status);
    if (status != Z_OK) {
        return ebb_bad_input(error, "%s: cannot decompress: %s", decoder->path,
                             status == Z_BUF_ERROR ? "the file is truncated" : zError(status));
    }
    return size == 0 || reject_invalid_bytes(decoder, error);
}

/* zlib passes input that is not gzip through unchanged. */
[[nodiscard]] static int decode_file(int file, const char *path, const char *encoding,
                                     struct ebb_error *error) {
    struct decoder decoder = {
        .path = path, .encoding = encoding, .converter = iconv_open("UTF-8", encoding), .line = 1};
    if ((intptr_t)decoder.converter == -1) {
        ebb_error_set(error, EBB_BAD_INPUT,
                      "%s: unknown `encoding` '%.60s'; `iconv -l` lists the valid names", path,
                      encoding);
        return -1;
    }
    decoder.input = gzdopen(fcntl(file, F_DUPFD_CLOEXEC, 0), "rb");
    decoder.output = tmpfile();
    int decoded_file = -1;
    if (decoder.input == NULL || decoder.output == NULL) {
        ebb_error_set(error, EBB_FAILED, "%s: cannot decode: %s", path, strerror(errno));
    } else if (decode_stream(&decoder, error)) {
        decoded_file = fcntl(fileno(decoder.output), F_DUPFD_CLOEXEC, 0);
        if (decoded_file < 0) {
            ebb_error_set(error, EBB_FAILED, "%s: %s", path, strerror(errno));
        }
    }
    if (decoder.output != NULL) {
        fclose(decoder.output);
    }
    gzclose(decoder.input);
    iconv_close(decoder.converter);
    return decoded_file;
}

static bool is_gzip_file(int file) {
    char magic[2];
    return pread(file, magic, sizeof magic, 0) == sizeof magic &&
           memcmp(magic, "\x1f\x8b", sizeof magic) == 0;
}

int ebb_open_csv_source(const char *path, const char *encoding, struct ebb_error *error) {
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        ebb_error_set(error, EBB_BAD_INPUT, "%s: %s", path, strerror(errno));
        return -1;
    }
    struct stat status;
    int decoded_file = -1;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        ebb_error_set(error, EBB_BAD_INPUT, "%s: not a regular file", path);
    } else if (encoding == NULL && !is_gzip_file(file)) {
        return file;
    } else {
        decoded_file = decode_file(file, path, encoding != NULL ? encoding : "UTF-8", error);
    }
    close(file);
    return decoded_file;
}
