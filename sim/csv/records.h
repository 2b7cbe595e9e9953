/* Splits a file into records of cells with libcsv, one record at a time. */
#ifndef EBB_CSV_RECORDS_H
#define EBB_CSV_RECORDS_H

#include <ebbsim/error.h>
#include <ebbsim/memory.h>

#include <csv.h>
#include <sys/types.h>

/* The separator of a single-column file. Input that contains this byte is rejected. */
constexpr char EBB_NO_SEPARATOR = '\0';

struct ebb_records {
    int file;
    char separator;   /* ' ' matches any run of spaces and tabs */
    bool is_verbatim; /* cells are neither validated nor normalized */
    struct csv_parser parser;

    char *chunk; /* read buffer, with line endings normalized to '\n' */
    size_t chunk_size;
    size_t position;
    off_t offset;
    bool follows_carriage_return;
    bool is_ascii_chunk;
    bool is_ascii_record; /* all chunks that the record overlaps are ASCII */
    bool has_invalid_utf8;
    size_t lines_read;
    bool complete;

    bool has_quote_error; /* the last error was a quoting error; reading can continue */
    size_t line;          /* on which the record starts */
    size_t cell_count;
    size_t used_count; /* index of the last non-empty cell + 1 */
    const char *raw;   /* unparsed text of the record's last line, or its tail */
    size_t raw_size;
    EBB_VECTOR(char) bytes;
    EBB_VECTOR(size_t) starts; /* offset of each cell in `bytes`, then the end offset */
};

/* Reads `file` from offset 0. The caller keeps ownership of it, and readers may share it. */
void ebb_records_open(struct ebb_records *records, int file, char separator);
void ebb_records_close(struct ebb_records *records);

/* Advances to the next non-empty record. At end of file, returns false with error->status
 * EBB_OK. The caller adds the path and records->line to error messages. */
[[nodiscard]] bool ebb_records_next(struct ebb_records *records, struct ebb_error *error);

static inline const char *ebb_records_get_cell(const struct ebb_records *records, size_t index) {
    return records->bytes.items + records->starts.items[index];
}

static inline size_t ebb_records_get_cell_length(const struct ebb_records *records, size_t index) {
    return records->starts.items[index + 1] - records->starts.items[index] - 1;
}

#endif
