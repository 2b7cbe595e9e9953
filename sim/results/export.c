/* Cells are copied verbatim, including quotes, so that no digit or space changes. The CSV reader
 * would interpret them, so it is not used. */
#include "results/export.h"

#include "base/match.h"
#include "results/tables.h"
#include "scenario/schema/names.h"

#include <ebbsim/text.h>

#include <stdlib.h>

struct row {
    EBB_VECTOR(char) bytes;          /* the cells, each NUL-terminated */
    EBB_VECTOR(size_t) cell_offsets; /* into `bytes` */
};

struct exporter {
    const struct ebb_study_results *results;
    const char *file;
    ebb_names columns; /* the union over all runs */
    struct ebb_map column_indices;
    struct row row;
};

static bool read_row(struct ebb_arena *arena, FILE *file, struct row *row) {
    row->bytes.count = 0;
    row->cell_offsets.count = 0;
    EBB_PUSH(arena, row->cell_offsets, 0);
    bool quoted = false;
    for (int byte = getc_unlocked(file); byte != EOF; byte = getc_unlocked(file)) {
        quoted ^= byte == '"';
        const bool is_separator = !quoted && (byte == ',' || byte == '\n');
        EBB_PUSH(arena, row->bytes, (char)(is_separator ? '\0' : byte));
        if (is_separator && byte == '\n') {
            return true;
        }
        if (is_separator) {
            EBB_PUSH(arena, row->cell_offsets, row->bytes.count);
        }
    }
    EBB_PUSH(arena, row->bytes, '\0');
    return row->bytes.count > 1;
}

static const char *get_cell(const struct row *row, size_t index) {
    return index < row->cell_offsets.count ? row->bytes.items + row->cell_offsets.items[index] : "";
}

/* Opens the run's table and reads its header. Returns NULL if the run has no such table. */
static FILE *open_table(struct exporter *exporter, const struct ebb_run_result *run) {
    struct ebb_arena *arena = exporter->results->arena;
    FILE *file = run->state == EBB_RUN_OK
                     ? fopen(ebb_join_path(arena, run->directory, exporter->file), "re")
                     : NULL;
    if (file != NULL && !read_row(arena, file, &exporter->row)) {
        fclose(file);
        return NULL;
    }
    return file;
}

static size_t intern_column(struct exporter *exporter, const char *name) {
    struct ebb_arena *arena = exporter->results->arena;
    size_t *column = ebb_map_at(&exporter->column_indices, name, strlen(name));
    if (*column == EBB_ABSENT) {
        *column = exporter->columns.count;
        EBB_PUSH(arena, exporter->columns, ebb_format(arena, "%s", name));
    }
    return *column;
}

static void collect_columns(struct exporter *exporter) {
    for (size_t i = 0; i < exporter->results->runs.count; i++) {
        FILE *file = open_table(exporter, &exporter->results->runs.items[i]);
        if (file != NULL) {
            for (size_t j = 0; j < exporter->row.cell_offsets.count; j++) {
                intern_column(exporter, get_cell(&exporter->row, j));
            }
            fclose(file);
        }
    }
}

static void copy_rows(struct exporter *exporter, const struct ebb_run_result *run, FILE *file,
                      FILE *out) {
    const size_t count = exporter->columns.count;
    size_t *source_columns = EBB_NEW(NULL, size_t, count);
    for (size_t column = 0; column < count; column++) {
        source_columns[column] = EBB_ABSENT;
    }
    for (size_t i = 0; i < exporter->row.cell_offsets.count; i++) {
        const size_t column = intern_column(exporter, get_cell(&exporter->row, i));
        if (column < count) {
            source_columns[column] = i;
        }
    }
    while (read_row(exporter->results->arena, file, &exporter->row)) {
        ebb_print_run_cells(exporter->results->study, run, false, out);
        for (size_t column = 0; column < count; column++) {
            putc_unlocked(',', out);
            fputs_unlocked(get_cell(&exporter->row, source_columns[column]), out);
        }
        putc_unlocked('\n', out);
    }
    free(source_columns);
}

static void add_table_names(struct ebb_arena *arena, const ebb_names *files,
                            struct ebb_string_set *tables) {
    for (size_t i = 0; i < files->count; i++) {
        const char *dot = strrchr(files->items[i], '.');
        if (dot != NULL && strcmp(dot, ".csv") == 0) {
            const int length = (int)(dot - files->items[i]);
            ebb_add_to_string_set(arena, tables,
                                  ebb_format(arena, "%.*s", length, files->items[i]));
        }
    }
}

[[nodiscard]] static bool report_unknown_table(const struct ebb_study_results *results,
                                               const char *table, struct ebb_error *error) {
    struct ebb_arena *arena = results->arena;
    if (results->states[EBB_RUN_OK] == 0) {
        return ebb_bad_input(error, "%s has no finished run", results->study->directory);
    }
    struct ebb_string_set tables = {};
    struct ebb_analysis analysis;
    if (!ebb_load_analysis(arena, results->study->directory, &analysis, error)) {
        return false;
    }
    const ebb_names study_files = ebb_list_table_files(arena, results->study, &analysis);
    add_table_names(arena, &study_files, &tables);
    for (size_t point = 0; point < results->study->points.count; point++) {
        const struct ebb_run_result *run = &results->runs.items[results->points[point].first];
        const ebb_names files = run->state == EBB_RUN_OK
                                    ? ebb_list_files_recursively(arena, run->directory)
                                    : (ebb_names){};
        add_table_names(arena, &files, &tables);
    }
    (void)ebb_reject_unknown_name(&tables.strings, "table", table, error);
    return ebb_within(error, "%s: ", results->study->directory);
}

[[nodiscard]] static bool export_table(const struct ebb_study_results *results, const char *table,
                                       FILE *out, struct ebb_error *error) {
    struct exporter exporter = {.results = results,
                                .file = ebb_format(results->arena, "%s.csv", table),
                                .column_indices.arena = results->arena};
    if (strstr(table, "..") == NULL) {
        collect_columns(&exporter);
    }
    if (exporter.columns.count == 0) {
        return report_unknown_table(results, table, error);
    }
    ebb_print_run_header(results->study, false, out);
    for (size_t i = 0; i < exporter.columns.count; i++) {
        const char *name = exporter.columns.items[i];
        fprintf(out, ",%s%s", name, ebb_get_column_suffix(results->study, name));
    }
    fputc('\n', out);
    for (size_t i = 0; i < results->runs.count; i++) {
        FILE *file = open_table(&exporter, &results->runs.items[i]);
        if (file != NULL) {
            copy_rows(&exporter, &results->runs.items[i], file, out);
            fclose(file);
        }
    }

    return true;
}

/* Other tables need neither the analysis nor a valid scenario.yaml. */
[[nodiscard]] static bool analyze_for_table(struct ebb_study_results *results, const char *file,
                                            struct ebb_error *error) {
    if (ebb_is_one_of(file, (const char *const[]){EBB_PARETO_TABLE, EBB_BEST_TABLE,
                                                  EBB_SENSITIVITY_TABLE, NULL})) {
        return ebb_analyze_stored_study(results, error);
    }
    ebb_analyze_study(results, &(struct ebb_analysis){});
    return true;
}

bool ebb_export_table(struct ebb_arena *arena, const char *directory, const char *table, FILE *out,
                      ebb_names *warnings, struct ebb_error *error) {
    char *name = ebb_format(arena, "%s", table);
    char *dot = strrchr(name, '.');
    if (dot != NULL && strcmp(dot, ".csv") == 0) {
        *dot = '\0';
    }
    struct ebb_study study;
    bool ok = ebb_load_study(arena, directory, &study, error);
    if (ok) {
        struct ebb_study_results *results = ebb_read_study_results(&study);
        const size_t omitted_count = results->runs.count - results->states[EBB_RUN_OK];
        const char *file = ebb_format(arena, "%s.csv", name);
        ok = analyze_for_table(results, file, error);
        if (ok && !ebb_print_cross_run_table(results, file, out)) {
            ok = export_table(results, name, out, error);
            if (ok && omitted_count > 0) {
                EBB_PUSH(arena, *warnings,
                         ebb_format(arena, "omitted %zu of %zu runs, which failed or are missing",
                                    omitted_count, results->runs.count));
            }
        }
        if (ok && results->states[EBB_RUN_MISSING] > 0 && !ebb_can_regenerate_tables(results)) {
            EBB_PUSH(arena, *warnings,
                     ebb_format(arena,
                                "the export omits runs that are deleted or damaged; the tables in "
                                "%s still have them",
                                directory));
        }
        ebb_destroy_study_results(results);
    }

    return ok &&
           ((fflush(out) == 0 && !ferror(out)) || ebb_fail_with_errno(error, "write", "the table"));
}
