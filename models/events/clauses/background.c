#include "clauses/background.h"

#include "ceso/graph.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* Larger integers are identifiers, which a double would merge. */
constexpr double MAX_EXACT_INTEGER = 0x1p53;

struct cell {
    const char *text; /* NULL if it is missing */
    double number;    /* NAN unless it is a number or a date */
};

struct raw_column {
    const char *name;
    const char *source; /* a CSV column, or a path of predicates */
    const char *regex;  /* NULL to take the whole cell */
    size_t csv_column;
    EBB_VECTOR(struct cell) cells;
};

struct table_reader {
    const struct ebb_table_settings *settings;
    struct ebb_csv_options options;
    struct ebb_arena *scratch;
    struct ebb_error *error;
    EBB_VECTOR(struct raw_column) columns;
    size_t row_count;
};

struct ebb_background *ebb_background_create(struct ebb_arena *arena) {
    const struct ebb_background background = {
        .arena = arena, .text_indices.arena = arena, .clock.rate = 1};
    return ebb_copy(arena, &background, sizeof background);
}

double ebb_background_intern_text(struct ebb_background *background, const char *text) {
    size_t *index = ebb_map_at(&background->text_indices, text, strlen(text));
    if (*index == EBB_ABSENT) {
        *index = background->texts.count;
        EBB_PUSH(background->arena, background->texts, ebb_format(background->arena, "%s", text));
    }
    return (double)*index;
}

const struct ebb_background_table *
ebb_background_find_table(const struct ebb_background *background, const char *name) {
    for (size_t i = 0; i < background->tables.count; i++) {
        if (strcmp(background->tables.items[i].name, name) == 0) {
            return &background->tables.items[i];
        }
    }
    return NULL;
}

const struct ebb_background_column *
ebb_background_find_column(const struct ebb_background_table *table, const char *name) {
    for (size_t i = 0; i < table->columns.count; i++) {
        if (strcmp(table->columns.items[i].name, name) == 0) {
            return &table->columns.items[i];
        }
    }
    return NULL;
}

bool ebb_parse_iso_date(const char *text, const char *time_zone, double *seconds) {
    struct ebb_error error = {};
    return strspn(text, "0123456789") == 4 && text[4] == '-' &&
           ebb_parse_local_time(text, time_zone, seconds, &error);
}

static struct cell parse_cell(const struct table_reader *reader, const char *text) {
    if (text == NULL || *text == '\0') {
        return (struct cell){NULL, NAN};
    }
    char *end = NULL;
    double number = strtod(text, &end);
    const bool is_number = *end == '\0' && isfinite(number);
    return (struct cell){
        text,
        is_number || ebb_parse_iso_date(text, reader->options.time_zone, &number) ? number : NAN};
}

/* Adds the entries of `columns`, each "SOURCE" or "SOURCE ~ REGEX". */
static void add_stated_columns(struct table_reader *reader) {
    for (size_t i = 0; i < reader->settings->columns.count; i++) {
        const struct ebb_entry *entry = &reader->settings->columns.items[i];
        char *source = ebb_format(reader->scratch, "%s", *(const char *const *)entry->value);
        char *separator = strstr(source, " ~ ");
        if (separator != NULL) {
            *separator = '\0';
        }
        EBB_PUSH(reader->scratch, reader->columns,
                 {.name = entry->name,
                  .source = source,
                  .regex = separator != NULL ? separator + strlen(" ~ ") : NULL});
    }
}

[[nodiscard]] static bool count_row(struct table_reader *reader) {
    return ++reader->row_count * reader->columns.count <= EBB_MAX_TABLE_CELLS ||
           ebb_bad_input(reader->error, "the table has more than %d cells", EBB_MAX_TABLE_CELLS);
}

[[nodiscard]] static bool read_csv_cell(struct table_reader *reader, struct ebb_csv *csv,
                                        struct raw_column *column) {
    struct ebb_csv_value value = {};
    if (!ebb_csv_value(csv, column->csv_column, &value, reader->error) ||
        (ebb_csv_is_date(csv, column->csv_column) &&
         !ebb_csv_time(csv, column->csv_column, &value.number, reader->error))) {
        return false;
    }
    const char *text = ebb_csv_text(csv, column->csv_column);
    EBB_PUSH(reader->scratch, column->cells,
             {value.kind != EBB_CSV_MISSING ? ebb_format(reader->scratch, "%s", text) : NULL,
              value.number});
    return true;
}

[[nodiscard]] static bool read_csv(struct ebb_run *run, struct table_reader *reader) {
    struct ebb_csv *csv =
        ebb_csv_open_input(run, reader->settings->file, &reader->options, NULL, reader->error);
    bool ok = csv != NULL;
    for (size_t i = 0; ok && i < reader->columns.count; i++) {
        struct raw_column *column = &reader->columns.items[i];
        ok = ebb_csv_find(csv, column->source, &column->csv_column, reader->error);
    }
    for (size_t i = 0; ok && i < ebb_csv_width(csv); i++) {
        EBB_PUSH(
            reader->scratch, reader->columns,
            {.name = ebb_format(reader->scratch, "%s", ebb_csv_name(csv, i)), .csv_column = i});
    }
    while (ok && ebb_csv_next(csv, reader->error)) {
        ok = count_row(reader);
        for (size_t i = 0; ok && i < reader->columns.count; i++) {
            ok = read_csv_cell(reader, csv, &reader->columns.items[i]);
        }
    }
    if (csv != NULL) {
        ebb_csv_close(csv);
    }
    return reader->error->status == EBB_OK;
}

/* Returns the text at the end of `path`, or NULL. The path "." is the subject itself. */
static const char *follow_path(const struct ebb_rdf_term *term, const char *path,
                               struct ebb_arena *arena) {
    char *remaining = ebb_format(arena, "%s", path);
    for (const char *predicate; (predicate = strsep(&remaining, "/")) != NULL;) {
        term = strcmp(predicate, ".") == 0 ? term : ebb_rdf_get_object(term, predicate);
    }
    return term != NULL ? term->local : NULL;
}

[[nodiscard]] static bool read_turtle(struct table_reader *reader) {
    const struct ebb_table_settings *settings = reader->settings;
    if (reader->columns.count == 0) {
        return ebb_bad_input(reader->error, "a table with a `class` needs `columns`");
    }
    FILE *file = fopen(settings->file, "rb");
    if (file == NULL) {
        return ebb_bad_input(reader->error, "cannot read %s: %s", settings->file, strerror(errno));
    }
    struct ebb_rdf_graph graph;
    bool ok = ebb_rdf_graph_read(&graph, file, settings->file, reader->scratch, reader->error);
    fclose(file);
    for (size_t s = 0; ok && s < graph.subjects.count; s++) {
        if (!ebb_rdf_has_type(graph.subjects.items[s], settings->class)) {
            continue;
        }
        ok = count_row(reader);
        for (size_t i = 0; i < reader->columns.count; i++) {
            struct raw_column *column = &reader->columns.items[i];
            EBB_PUSH(reader->scratch, column->cells,
                     parse_cell(reader, follow_path(graph.subjects.items[s], column->source,
                                                    reader->scratch)));
        }
    }
    return ok && (reader->row_count > 0 ||
                  ebb_bad_input(reader->error, "%s has no instance of the class '%s'",
                                settings->file, settings->class));
}

/* Replaces each cell by what the regex's first group matches, or the whole regex if it has none. */
[[nodiscard]] static bool apply_regex(struct table_reader *reader, struct raw_column *column) {
    regex_t regex;
    if (regcomp(&regex, column->regex, REG_EXTENDED) != 0) {
        return ebb_bad_input(reader->error, "column '%s': '%s' is not a POSIX extended regex",
                             column->name, column->regex);
    }
    for (size_t row = 0; row < column->cells.count; row++) {
        const char *text = column->cells.items[row].text;
        regmatch_t groups[2];
        const regmatch_t *group = &groups[regex.re_nsub > 0];
        const bool is_found =
            text != NULL && regexec(&regex, text, 2, groups, 0) == 0 && group->rm_so >= 0;
        column->cells.items[row] = parse_cell(
            reader, is_found ? ebb_format(reader->scratch, "%.*s",
                                          (int)(group->rm_eo - group->rm_so), text + group->rm_so)
                             : NULL);
    }
    regfree(&regex);
    return true;
}

static bool is_text_cell(struct cell cell) {
    return cell.text != NULL &&
           (isnan(cell.number) || (cell.number >= MAX_EXACT_INTEGER &&
                                   cell.text[strspn(cell.text, "0123456789")] == '\0'));
}

[[nodiscard]] static bool add_column(struct ebb_background *background, struct table_reader *reader,
                                     struct raw_column *raw, struct ebb_background_table *table) {
    if (raw->regex != NULL && !apply_regex(reader, raw)) {
        return false;
    }
    double *values = EBB_NEW(background->arena, double, table->row_count);
    struct ebb_background_column column = {.name = ebb_format(background->arena, "%s", raw->name),
                                           .values = values};
    bool has_value = false;
    for (size_t row = 0; row < raw->cells.count; row++) {
        column.is_text |= is_text_cell(raw->cells.items[row]);
        has_value |= raw->cells.items[row].text != NULL;
    }
    for (size_t row = 0; row < raw->cells.count; row++) {
        const struct cell cell = raw->cells.items[row];
        values[row] = column.is_text && cell.text != NULL
                          ? ebb_background_intern_text(background, cell.text)
                          : cell.number;
    }
    EBB_PUSH(background->arena, table->columns, column);
    return has_value || raw->source == NULL ||
           ebb_bad_input(reader->error, "column '%s': no row has a value for '%s'", raw->name,
                         raw->source);
}

[[nodiscard]] static bool index_streams(const struct table_reader *reader,
                                        struct ebb_background_table *table) {
    const struct ebb_table_settings *settings = reader->settings;
    const struct ebb_background_column *column =
        ebb_background_find_column(table, settings->stream);
    if (column == NULL) {
        return ebb_bad_input(reader->error, "`stream`: there is no column '%s'", settings->stream);
    }
    const struct raw_column *raw = &reader->columns.items[column - table->columns.items];
    for (size_t row = 0; row < raw->cells.count; row++) {
        if (raw->cells.items[row].text == NULL) {
            continue;
        }
        const char *name =
            ebb_format(reader->scratch, "%s%s", settings->prefix != NULL ? settings->prefix : "",
                       raw->cells.items[row].text);
        size_t *index = ebb_map_at(&table->row_by_stream, name, strlen(name));
        if (*index != EBB_ABSENT) {
            return ebb_bad_input(reader->error, "`stream`: several rows are for '%s'", name);
        }
        *index = row;
    }
    return true;
}

bool ebb_background_load_table(struct ebb_run *run, struct ebb_background *background,
                               const struct ebb_table_settings *settings, struct ebb_error *error) {
    if (ebb_background_find_table(background, settings->name) != NULL) {
        return ebb_bad_input(error, "another table is called '%s'", settings->name);
    }
    struct table_reader reader = {.settings = settings,
                                  .options = settings->csv,
                                  .scratch = ebb_arena_create(),
                                  .error = error};
    if (reader.options.time_zone == NULL) {
        reader.options.time_zone = background->time_zone;
    }
    add_stated_columns(&reader);
    bool ok = settings->class != NULL ? read_turtle(&reader) : read_csv(run, &reader);
    struct ebb_background_table table = {.name = settings->name,
                                         .row_count = (uint32_t)reader.row_count,
                                         .has_streams = settings->stream != NULL,
                                         .row_by_stream.arena = background->arena};
    for (size_t i = 0; ok && i < reader.columns.count; i++) {
        ok = add_column(background, &reader, &reader.columns.items[i], &table);
    }
    ok = ok && (!table.has_streams || index_streams(&reader, &table));
    ebb_arena_destroy(reader.scratch);
    EBB_PUSH(background->arena, background->tables, table);
    return ok;
}
