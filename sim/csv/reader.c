/* Opens a file, reads its header and gives access to its records. */
#include "csv/reader.h"

#include "csv/cell_parser.h"
#include "csv/info_messages.h"
#include "csv/layout.h"
#include "csv/source.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

constexpr int MAX_COLUMNS = 100000;

bool ebb_csv_next_record(struct ebb_csv *csv, struct ebb_error *error) {
    struct ebb_records *records = &csv->records;
    for (;;) {
        const bool found = ebb_records_next(records, error);
        if (records->line < csv->first_line && (found || records->has_quote_error)) {
            if (records->line < csv->layout.line) {
                ebb_csv_count_skipped_row(csv, EBB_SKIP_TITLE);
            }
            continue;
        }
        if (!found && error->status != EBB_OK) {
            ebb_error_prefix(error, "%s:%zu: ", csv->path, records->line);
        }
        return found;
    }
}

static const char *copy_trimmed(struct ebb_arena *arena, const char *text) {
    text += strspn(text, " \t\n");
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) {
        length--;
    }
    return ebb_format(arena, "%.*s", (int)length, text);
}

static void open_records(struct ebb_csv *csv) {
    ebb_records_open(&csv->records, csv->file, csv->layout.separator);
    csv->records.is_verbatim = csv->is_result;
    csv->classifier = (struct ebb_row_classifier){};
    csv->time_series = (struct ebb_time_series_table){.indices.arena = csv->arena};
}

struct ebb_csv ebb_csv_begin_pass(const struct ebb_csv *csv) {
    struct ebb_csv pass = *csv;
    open_records(&pass);
    return pass;
}

void ebb_csv_rewind(struct ebb_csv *csv) {
    ebb_records_close(&csv->records);
    open_records(csv);
}

/* Compares a detected header with the row below it, since the file may have no header. */
[[nodiscard]] static bool check_header(struct ebb_csv *csv, struct ebb_error *error) {
    struct ebb_csv pass = ebb_csv_begin_pass(csv);
    struct ebb_error ignored;
    const bool has_row = ebb_csv_next_record(&pass, &ignored) && ebb_csv_row_matches_width(&pass);
    bool has_text = false;
    bool has_number = false;
    bool has_time_above_time = false;
    bool has_same_types = has_row;
    for (size_t i = 0; i < csv->width; i++) {
        const enum ebb_cell_type type = ebb_get_cell_type(csv->names[i]);
        const enum ebb_cell_type below = has_row ? ebb_get_cell_type(ebb_csv_text(&pass, i)) : type;
        has_text |= csv->names[i][0] != '\0' && type != EBB_CELL_NUMBER;
        has_number |= type == EBB_CELL_NUMBER;
        has_time_above_time |= has_row && type == EBB_CELL_TIME && below == type;
        has_same_types &= type == below;
    }
    ebb_records_close(&pass.records);
    if (!has_text || has_time_above_time) {
        return ebb_bad_input(error,
                             "%s:%zu: expected a header that names the columns, found %s; if the "
                             "file has none, list the names in `header`",
                             csv->path, csv->layout.line, has_text ? "times" : "numbers");
    }
    if (has_number && has_same_types) {
        ebb_csv_add_info_message(
            csv,
            "the row %s is read as the header, but resembles data; if it is, list "
            "the column names in `header`",
            ebb_csv_quote_row(csv));
    }
    return true;
}

[[nodiscard]] static bool read_header(struct ebb_csv *csv, size_t header_line,
                                      struct ebb_error *error) {
    const struct ebb_records *records = &csv->records;
    const bool found = ebb_csv_next_record(csv, error);
    if (!found && error->status != EBB_OK) {
        return false;
    }
    if (header_line > 0 && (!found || records->line != header_line)) {
        return ebb_bad_input(error, "%s: `header` is line %zu, but no row starts there", csv->path,
                             header_line);
    }
    if (!found) {
        return ebb_bad_input(error, "%s: the file is empty", csv->path);
    }
    if (records->used_count > MAX_COLUMNS) {
        return ebb_bad_input(error, "%s:%zu: more than %d columns", csv->path, records->line,
                             MAX_COLUMNS);
    }
    const size_t unnamed_count = csv->layout.has_row_names;
    csv->width = unnamed_count + records->used_count;
    csv->names = EBB_NEW(csv->arena, const char *, csv->width);
    csv->layout.line = records->line;
    csv->first_line = records->line + 1;
    for (size_t i = 0; i < csv->width; i++) {
        csv->names[i] =
            i < unnamed_count ? "" : copy_trimmed(csv->arena, ebb_csv_text(csv, i - unnamed_count));
    }
    return header_line > 0 || csv->is_result || check_header(csv, error);
}

/* Stores the line number in options.header in `hints`, or the column names in `csv`. */
[[nodiscard]] static bool apply_header_option(struct ebb_csv *csv, struct ebb_layout_hints *hints,
                                              struct ebb_error *error) {
    const ebb_names *header = &csv->options.header;
    if (header->count == 1 && ebb_get_cell_type(header->items[0]) == EBB_CELL_NUMBER) {
        const struct ebb_csv_value line = ebb_parse_number_cell(header->items[0]).value;
        hints->header_line = (size_t)line.integer;
        return (line.kind == EBB_CSV_INTEGER && line.integer >= 1) ||
               ebb_bad_input(error, "%s: `header` is %s; expected a line number from 1, or names",
                             csv->path, header->items[0]);
    }
    hints->width = csv->width = header->count;
    csv->names = EBB_NEW(csv->arena, const char *, csv->width);
    for (size_t i = 0; i < csv->width; i++) {
        csv->names[i] = copy_trimmed(csv->arena, header->items[i]);
    }
    return true;
}

static void close_file(struct ebb_csv *csv, bool is_last_file) {
    ebb_csv_flush_info_messages(csv, is_last_file);
    if (csv->records.chunk != NULL) {
        ebb_records_close(&csv->records);
    }
    if (csv->file >= 0) {
        close(csv->file);
    }
}

bool ebb_csv_reopen(struct ebb_csv *csv, const char *path, struct ebb_error *error) {
    close_file(csv, false);
    *csv = (struct ebb_csv){.arena = csv->arena,
                            .run = csv->run,
                            .options = csv->options,
                            .header_column = csv->header_column,
                            .missing_numbers = csv->missing_numbers,
                            .is_result = csv->is_result,
                            .logs_info_messages = csv->logs_info_messages,
                            .clock = csv->clock,
                            .reported_file_count = csv->reported_file_count,
                            .path = ebb_format(csv->arena, "%s", path),
                            .file = ebb_open_csv_source(path, csv->options.encoding, error),
                            .series_column = EBB_ABSENT,
                            .date_column = EBB_ABSENT};
    struct ebb_layout_hints hints = {.header_column = csv->header_column};
    if (csv->file < 0 || !apply_header_option(csv, &hints, error)) {
        return false;
    }
    csv->layout = csv->is_result ? (struct ebb_csv_layout){.separator = ',', .line = 1}
                                 : ebb_detect_csv_layout(csv->file, &hints);
    csv->first_line = csv->layout.line;
    open_records(csv);
    return csv->width > 0 || read_header(csv, hints.header_line, error);
}

/* The reader owns settings->arena. */
[[nodiscard]] static struct ebb_csv *create_reader(const struct ebb_csv *settings, const char *path,
                                                   struct ebb_error *error) {
    struct ebb_arena *arena = settings->arena;
    struct ebb_csv *csv = ebb_copy(arena, settings, sizeof *settings);
    const ebb_names *missing = &csv->options.missing;
    csv->file = -1;
    csv->clock = (struct ebb_local_clock){.min_time = INFINITY, .max_time = -INFINITY};
    csv->missing_numbers = EBB_NEW(arena, double, missing->count);
    for (size_t i = 0; i < missing->count; i++) {
        csv->missing_numbers[i] = ebb_parse_number_cell(missing->items[i]).value.number;
    }
    if ((ebb_time_zone_init(&csv->clock.zone, csv->options.time_zone, arena, error) ||
         ebb_within(error, "%s: ", path)) &&
        ebb_csv_reopen(csv, path, error)) {
        return csv;
    }
    ebb_csv_close(csv);
    return NULL;
}

struct ebb_csv *ebb_csv_open_input(struct ebb_run *run, const char *path,
                                   const struct ebb_csv_options *options, const char *header_column,
                                   struct ebb_error *error) {
    return create_reader(&(struct ebb_csv){.arena = ebb_arena_create(),
                                           .run = run,
                                           .options = *options,
                                           .header_column = header_column},
                         path, error);
}

struct ebb_csv *ebb_csv_open(const char *path, const char *const *names, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_csv settings = {.arena = arena, .logs_info_messages = true};
    for (size_t i = 0; names != NULL && names[i] != NULL; i++) {
        EBB_PUSH(arena, settings.options.header, ebb_format(arena, "%s", names[i]));
    }
    return create_reader(&settings, path, error);
}

struct ebb_csv *ebb_csv_open_result(const char *path, struct ebb_error *error) {
    return create_reader(&(struct ebb_csv){.arena = ebb_arena_create(), .is_result = true}, path,
                         error);
}

void ebb_csv_close(struct ebb_csv *csv) {
    if (csv != NULL) {
        close_file(csv, true);
        ebb_arena_destroy(csv->arena);
    }
}

size_t ebb_csv_line(const struct ebb_csv *csv) {
    return csv->records.line;
}

const char *ebb_csv_text(const struct ebb_csv *csv, size_t column) {
    return ebb_records_get_cell(&csv->records, column);
}

size_t ebb_csv_length(const struct ebb_csv *csv, size_t column) {
    return ebb_records_get_cell_length(&csv->records, column);
}

void ebb_csv_locate(const struct ebb_csv *csv, size_t column, struct ebb_error *error) {
    ebb_error_prefix(error, "%s:%zu: column '%.60s': ", csv->path, csv->records.line,
                     csv->names[column]);
}
