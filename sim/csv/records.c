#include "csv/records.h"
#include "base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

constexpr int CHUNK_BYTES = 1 << 16;
constexpr int MAX_RECORD_BYTES = 16 << 20;
constexpr int STRICT_OPTIONS = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

static void start_parser(struct ebb_records *records) {
    csv_init(&records->parser, STRICT_OPTIONS);
    csv_set_delim(&records->parser, (unsigned char)records->separator);
    csv_set_blk_size(&records->parser, CHUNK_BYTES);
}

void ebb_records_open(struct ebb_records *records, int file, char separator) {
    *records = (struct ebb_records){
        .file = file, .separator = separator, .chunk = EBB_NEW(NULL, char, CHUNK_BYTES)};
    start_parser(records);
}

void ebb_records_close(struct ebb_records *records) {
    csv_free(&records->parser);
    free(records->chunk);
    free(records->bytes.items);
    free(records->starts.items);
}

static bool is_ascii(const char *text, size_t size) {
    uint64_t bits = 0;
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= size; i += sizeof word) {
        memcpy(&word, text + i, sizeof word);
        bits |= word;
    }
    for (; i < size; i++) {
        bits |= (unsigned char)text[i];
    }
    return (bits & UINT64_C(0x8080808080808080)) == 0;
}

static utf8proc_int32_t map_unicode_space(utf8proc_int32_t code_point, void *) {
    return utf8proc_category(code_point) == UTF8PROC_CATEGORY_ZS ? ' ' : code_point;
}

/* Returns the length of a zero-width space (U+200B, U+2060 or U+FEFF) at `text`, or 0. */
static size_t get_zero_width_space_length(const char *text) {
    return strncmp(text, "\u200B", 3) == 0 || strncmp(text, "\u2060", 3) == 0 ||
                   strncmp(text, "\uFEFF", 3) == 0
               ? 3
               : 0;
}

/* Appends `text` in NFC, with Unicode spaces as U+0020, and without zero-width spaces and
 * padding. */
static void append_normalized(struct ebb_records *records, const char *text, size_t size) {
    utf8proc_uint8_t *normalized = NULL;
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the options are bit flags */
    const utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const utf8proc_ssize_t length =
        utf8proc_map_custom((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &normalized,
                            options, map_unicode_space, NULL);
    if (length < 0) {
        records->has_invalid_utf8 = true;
        return;
    }
    const size_t start = records->bytes.count;
    size_t end = start;
    EBB_RESERVE(NULL, records->bytes, start + (size_t)length + 1);
    for (const char *c = (const char *)normalized; *c != '\0';) {
        const size_t skipped_length = get_zero_width_space_length(c);
        if (skipped_length == 0 && (*c != ' ' || end > start)) {
            records->bytes.items[end++] = *c;
            records->bytes.count = *c != ' ' ? end : records->bytes.count;
        }
        c += EBB_MAX(skipped_length, 1);
    }
    free(normalized);
}

static void add_cell(void *cell, size_t size, void *context) {
    struct ebb_records *records = context;
    if (cell == NULL && records->separator == ' ') {
        return;
    }
    const size_t start = records->bytes.count;
    EBB_RESERVE(NULL, records->bytes, start + size + 1);
    records->cell_count++;
    if (cell != NULL) {
        if (records->is_ascii_record || records->is_verbatim || is_ascii(cell, size)) {
            memcpy(records->bytes.items + start, cell, size);
            records->bytes.count += size;
        } else {
            append_normalized(records, cell, size);
        }
        records->used_count =
            records->bytes.count > start ? records->cell_count : records->used_count;
    }
    records->bytes.items[records->bytes.count++] = '\0';
    EBB_PUSH(NULL, records->starts, records->bytes.count);
}

static void end_record(int, void *context) {
    ((struct ebb_records *)context)->complete = true;
}

static void normalize_whitespace(struct ebb_records *records) {
    char *chunk = records->chunk;
    const size_t size = records->chunk_size;
    if (!records->follows_carriage_return && records->separator != ' ' &&
        memchr(chunk, '\r', size) == NULL) {
        return;
    }
    const char tab = records->separator == ' ' ? ' ' : '\t';
    bool follows_carriage_return = records->follows_carriage_return;
    size_t output_size = 0;
    for (size_t i = 0; i < size; i++) {
        const char byte = chunk[i];
        chunk[output_size] = (char)(byte == '\r' ? '\n' : byte == '\t' ? tab : byte);
        output_size += byte != '\n' || !follows_carriage_return;
        follows_carriage_return = byte == '\r';
    }
    records->follows_carriage_return = follows_carriage_return;
    records->chunk_size = output_size;
}

/* Returns false on error and at end of file. */
[[nodiscard]] static bool read_chunk(struct ebb_records *records, struct ebb_error *error) {
    const ssize_t size = pread(records->file, records->chunk, CHUNK_BYTES, records->offset);
    if (size < 0) {
        return ebb_bad_input(error, "%s", strerror(errno));
    }
    if (memchr(records->chunk, '\0', (size_t)size) != NULL) {
        return ebb_bad_input(error,
                             "this is not UTF-8 text; set `encoding` if it is UTF-16, or save "
                             "a workbook or an archive as CSV");
    }
    records->position = records->raw_size = 0;
    records->offset += size;
    records->chunk_size = (size_t)size;
    records->is_ascii_chunk = is_ascii(records->chunk, (size_t)size);
    records->is_ascii_record &= records->is_ascii_chunk;
    normalize_whitespace(records);
    return size > 0;
}

[[nodiscard]] static bool reject_unclosed_quote(struct ebb_records *records,
                                                struct ebb_error *error) {
    records->has_quote_error = true;
    csv_free(&records->parser);
    start_parser(records);
    return ebb_bad_input(error,
                         "cell %zu opens a quote that does not close at the cell's end; write a "
                         "quote inside quotes as \"\"",
                         records->cell_count + 1);
}

/* A quote inside an unquoted cell, as in 12" vinyl, is a literal character. */
[[nodiscard]] static bool parse_bytes(struct ebb_records *records, const char *text, size_t size,
                                      struct ebb_error *error) {
    struct csv_parser *parser = &records->parser;
    size_t parsed_size = csv_parse(parser, text, size, add_cell, end_record, records);
    while (parsed_size < size) {
        if (csv_error(parser) != CSV_EPARSE) {
            return ebb_fail(error, "%s", csv_strerror(csv_error(parser)));
        }
        if (parser->quoted) {
            return reject_unclosed_quote(records, error);
        }
        csv_set_opts(parser, STRICT_OPTIONS & ~CSV_STRICT);
        parsed_size += csv_parse(parser, text + parsed_size, 1, add_cell, end_record, records);
        csv_set_opts(parser, STRICT_OPTIONS);
        parsed_size += csv_parse(parser, text + parsed_size, size - parsed_size, add_cell,
                                 end_record, records);
    }
    return true;
}

static bool is_padding(char byte) {
    return byte == ' ' || byte == '\t';
}

/* Splits a complete line without quotes as libcsv would, but without a step for each byte. `end`
 * points to its line feed. */
static void split_line(struct ebb_records *records, char *start, char *end) {
    for (char *next = start; next <= end; start = next) {
        char *cell_end = memchr(start, records->separator, (size_t)(end - start));
        cell_end = cell_end != NULL ? cell_end : end;
        next = cell_end + 1;
        while (start < cell_end && is_padding(*start)) {
            start++;
        }
        while (cell_end > start && is_padding(cell_end[-1])) {
            cell_end--;
        }
        add_cell(cell_end > start ? start : NULL, (size_t)(cell_end - start), records);
    }
    records->complete = true;
}

[[nodiscard]] static bool finish_parsing(struct ebb_records *records, struct ebb_error *error) {
    if (csv_fini(&records->parser, add_cell, end_record, records) != 0) {
        return reject_unclosed_quote(records, error);
    }
    return records->complete;
}

/* Passes libcsv one line at a time, so that it stops after each record and lines can be
 * counted. */
[[nodiscard]] static bool read_record(struct ebb_records *records, struct ebb_error *error) {
    records->line = records->lines_read + 1;
    records->complete = records->has_quote_error = records->has_invalid_utf8 = false;
    records->is_ascii_record = records->is_ascii_chunk;
    records->cell_count = records->used_count = records->bytes.count = records->starts.count = 0;
    EBB_PUSH(NULL, records->starts, 0);
    for (size_t total = 0; !records->complete;) {
        if (records->position == records->chunk_size && !read_chunk(records, error)) {
            return error->status == EBB_OK && finish_parsing(records, error);
        }
        char *start = records->chunk + records->position;
        const size_t remaining_size = records->chunk_size - records->position;
        char *end = memchr(start, '\n', remaining_size);
        const size_t size = end != NULL ? (size_t)(end - start) + 1 : remaining_size;
        records->position += size;
        records->lines_read += end != NULL;
        total += size;
        if (total > MAX_RECORD_BYTES) {
            return ebb_bad_input(error, "the row is longer than %d MiB; is a quote left open?",
                                 MAX_RECORD_BYTES >> 20);
        }
        /* Concatenated files may each start with a byte-order mark. */
        const size_t bom_size =
            total == size && size >= 3 && memcmp(start, EBB_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
        records->raw = start + bom_size;
        records->raw_size = size - bom_size;
        if (total == size && end != NULL && memchr(start, '"', size) == NULL) {
            split_line(records, start + bom_size, end);
        } else if (!parse_bytes(records, records->raw, records->raw_size, error)) {
            return false;
        }
    }
    return true;
}

bool ebb_records_next(struct ebb_records *records, struct ebb_error *error) {
    error->status = EBB_OK;
    while (read_record(records, error)) {
        if (records->has_invalid_utf8) {
            return ebb_bad_input(error, "the line is not valid UTF-8; set `encoding` to the "
                                        "file's, such as windows-1252");
        }
        if (records->used_count > 0) {
            return true;
        }
    }
    return false;
}
