#include "results/tables.h"

#include "base/cell.h"
#include "results/warnings.h"

#include <ebbsim/csv.h>
#include <ebbsim/text.h>

#include <inttypes.h>
#include <string.h>

static void print_key(const struct ebb_study *study, size_t axis, FILE *out) {
    ebb_write_cell(out, study->axes.items[axis].key);
}

static void print_value(const struct ebb_sweep_value *value, FILE *out) {
    if (isfinite(value->number)) {
        fputs(value->cell, out);
    } else if (value->cell[0] != '\0') {
        ebb_write_cell(out, value->cell);
    }
}

static void print_number(double value, FILE *out) {
    fputc(',', out);
    fputs(ebb_digits(value).text, out);
}

const char *ebb_get_column_suffix(const struct ebb_study *study, const char *name) {
    static const char *const fixed_columns[] = {"run", "point", "repetition", "seed"};
    bool is_reserved = false;
    for (size_t i = 0; i < EBB_COUNT(fixed_columns); i++) {
        is_reserved |= strcmp(name, fixed_columns[i]) == 0;
    }
    for (size_t i = 0; i < study->axes.count; i++) {
        is_reserved |= strcmp(name, study->axes.items[i].key) == 0;
    }
    return is_reserved ? ".measured" : "";
}

/* A swept `seed` appears in the fixed `seed` column. */
static bool has_own_column(const struct ebb_study *study, size_t axis) {
    return strcmp(study->axes.items[axis].key, "seed") != 0;
}

void ebb_print_run_header(const struct ebb_study *study, bool status, FILE *out) {
    fputs(status ? "run,point,repetition,seed,status" : "run,point,repetition,seed", out);
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        if (has_own_column(study, axis)) {
            fputc(',', out);
            print_key(study, axis, out);
        }
    }
}

void ebb_print_run_cells(const struct ebb_study *study, const struct ebb_run_result *run,
                         bool status, FILE *out) {
    const struct ebb_study_point *point = &study->points.items[run->point];
    fprintf(out, "%s,%zu,%zu,%" PRIu64, run->name.text, run->point, run->repetition,
            ebb_derive_repetition_seed(point->seed, run->repetition));
    if (status) {
        fprintf(out, ",%s", ebb_run_state_names[run->state]);
    }
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        if (has_own_column(study, axis)) {
            fputc(',', out);
            print_value(&point->values[axis], out);
        }
    }
}

static void print_metric_name(const struct ebb_study_results *results, size_t column,
                              const char *suffix, FILE *out) {
    const char *name = results->columns.items[column];
    fputc(',', out);
    ebb_write_cell(out, ebb_format(results->arena, "%s%s%s", name,
                                   ebb_get_column_suffix(results->study, name), suffix));
}

static void print_runs(FILE *out, const void *data) {
    const struct ebb_study_results *results = data;
    ebb_print_run_header(results->study, true, out);
    for (size_t column = 0; column < results->columns.count; column++) {
        print_metric_name(results, column, "", out);
    }
    fputc('\n', out);
    for (size_t i = 0; i < results->runs.count; i++) {
        ebb_print_run_cells(results->study, &results->runs.items[i], true, out);
        for (size_t column = 0; column < results->columns.count; column++) {
            print_number(ebb_get_run_metric(&results->runs.items[i], column), out);
        }
        fputc('\n', out);
    }
}

/* A table with a row of means for each point, or pair of points. */
struct mean_table {
    const struct ebb_study_results *results;
    bool *has_count; /* for each metric, whether it has the column METRIC.n */
    FILE *out;
};

static struct mean_table create_mean_table(const struct ebb_study_results *results, FILE *out) {
    bool *has_count = EBB_NEW(results->arena, bool, results->columns.count);
    for (size_t i = 0; i < results->runs.count; i++) {
        const struct ebb_run_result *run = &results->runs.items[i];
        for (size_t column = 0; run->state == EBB_RUN_OK && column < results->columns.count;
             column++) {
            has_count[column] |= isnan(ebb_get_run_metric(run, column));
        }
    }
    return (struct mean_table){results, has_count, out};
}

static void print_point_header(const struct mean_table *table, const char *counts) {
    const struct ebb_study_results *results = table->results;
    for (size_t axis = 0; axis < results->study->axes.count; axis++) {
        print_key(results->study, axis, table->out);
        fputc(',', table->out);
    }
    fputs(counts, table->out);
    for (size_t column = 0; column < results->columns.count; column++) {
        print_metric_name(results, column, "", table->out);
        print_metric_name(results, column, ".ci95", table->out);
        if (table->has_count[column]) {
            print_metric_name(results, column, ".n", table->out);
        }
    }
    fputc('\n', table->out);
}

static void print_point_cells(const struct ebb_study *study, size_t point, FILE *out) {
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        print_value(&study->points.items[point].values[axis], out);
        fputc(',', out);
    }
}

static void print_sample(const struct mean_table *table, size_t column,
                         const struct ebb_sample *sample) {
    print_number(ebb_sample_mean(sample), table->out);
    print_number(ebb_sample_ci95(sample), table->out);
    if (table->has_count[column]) {
        fprintf(table->out, ",%zu", sample->count);
    }
}

static void print_summary_row(const struct mean_table *table, size_t point) {
    const struct ebb_study_results *results = table->results;
    const size_t *states = results->points[point].states;
    print_point_cells(results->study, point, table->out);
    fprintf(table->out, "%zu,%zu", states[EBB_RUN_OK], ebb_count_failures(states));
    for (size_t column = 0; column < results->columns.count; column++) {
        const struct ebb_sample sample = ebb_get_point_sample(results, point, column);
        print_sample(table, column, &sample);
    }
    fputc('\n', table->out);
}

static void print_summary(FILE *out, const void *data) {
    const struct mean_table table = create_mean_table(data, out);
    print_point_header(&table, "n,failed");
    for (size_t point = 0; point < table.results->study->points.count; point++) {
        print_summary_row(&table, point);
    }
}

/* Repetition r has the same seed at both points, so pairing removes the variance caused by the
 * workload. */
static void print_difference(const struct mean_table *table, size_t point, size_t baseline) {
    const struct ebb_study_results *results = table->results;
    FILE *out = table->out;
    const struct ebb_run_result *point_runs = &results->runs.items[results->points[point].first];
    const struct ebb_run_result *baseline_runs =
        &results->runs.items[results->points[baseline].first];
    const size_t count = EBB_MIN(results->points[point].count, results->points[baseline].count);
    size_t pair_count = 0;
    for (size_t i = 0; i < count; i++) {
        pair_count += point_runs[i].state == EBB_RUN_OK && baseline_runs[i].state == EBB_RUN_OK;
    }
    print_point_cells(results->study, point, out);
    ebb_write_cell(out, ebb_format_point_label(results->arena, results->study, baseline));
    fprintf(out, ",%zu", pair_count);
    for (size_t column = 0; column < results->columns.count; column++) {
        struct ebb_sample sample = {};
        for (size_t i = 0; i < count; i++) {
            ebb_sample_add(&sample, ebb_get_run_metric(&point_runs[i], column) -
                                        ebb_get_run_metric(&baseline_runs[i], column));
        }
        print_sample(table, column, &sample);
    }
    fputc('\n', out);
}

/* Returns a map key made of the point's values on the axes that `baseline` does not fix. */
static const char *format_free_axis_values(const struct ebb_study_results *results, size_t point) {
    const struct ebb_study *study = results->study;
    struct ebb_text text = {.arena = results->arena};
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        const char *cell = study->points.items[point].values[axis].cell;
        if (!study->axes.items[axis].baseline) {
            ebb_text_add(&text, "%zu:%s", strlen(cell), cell);
        }
    }
    return ebb_text_string(&text);
}

/* Whether the points agree on every free axis. A key with no effect at either point is ignored. */
static bool are_comparable(const struct ebb_study *study, size_t a, size_t b) {
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        const char *first = study->points.items[a].values[axis].cell;
        const char *second = study->points.items[b].values[axis].cell;
        if (!study->axes.items[axis].baseline && first[0] != '\0' && second[0] != '\0' &&
            strcmp(first, second) != 0) {
            return false;
        }
    }
    return true;
}

static void print_differences(FILE *out, const void *data) {
    const struct ebb_study_results *results = data;
    const struct ebb_study *study = results->study;
    EBB_VECTOR(size_t) baselines = {};
    struct ebb_map baseline_by_values = {.arena = results->arena};
    for (size_t point = 0; point < study->points.count; point++) {
        if (study->points.items[point].baseline) {
            const char *values = format_free_axis_values(results, point);
            *ebb_map_at(&baseline_by_values, values, strlen(values)) = point;
            EBB_PUSH(results->arena, baselines, point);
        }
    }
    const struct mean_table table = create_mean_table(results, out);
    print_point_header(&table, "baseline,n");
    for (size_t point = 0; point < study->points.count; point++) {
        if (study->points.items[point].baseline) {
            continue;
        }
        const char *values = format_free_axis_values(results, point);
        const size_t matching_baseline = ebb_map_get(&baseline_by_values, values, strlen(values));
        if (matching_baseline != EBB_ABSENT) {
            print_difference(&table, point, matching_baseline);
        }
        for (size_t i = 0; matching_baseline == EBB_ABSENT && i < baselines.count; i++) {
            if (are_comparable(study, point, baselines.items[i])) {
                print_difference(&table, point, baselines.items[i]);
            }
        }
    }
}

static void print_summary_rows(const struct ebb_study_results *results,
                               const ebb_point_indices *points, FILE *out) {
    const struct mean_table table = create_mean_table(results, out);
    print_point_header(&table, "n,failed");
    for (size_t i = 0; i < points->count; i++) {
        print_summary_row(&table, points->items[i]);
    }
}

static void print_pareto(FILE *out, const void *data) {
    const struct ebb_study_results *results = data;
    print_summary_rows(results, &results->analysis->pareto, out);
}

static void print_best(FILE *out, const void *data) {
    const struct ebb_study_results *results = data;
    print_summary_rows(results, &results->analysis->best, out);
}

static void print_sensitivity(FILE *out, const void *data) {
    const struct ebb_study_results *results = data;
    fputs("metric,key,first_order,total,method,r_squared\n", out);
    for (size_t i = 0; i < results->analysis->sensitivities.count; i++) {
        const struct ebb_sensitivity *sensitivity = &results->analysis->sensitivities.items[i];
        for (size_t axis = 0; axis < results->study->axes.count; axis++) {
            ebb_write_cell(out, sensitivity->metric);
            fputc(',', out);
            print_key(results->study, axis, out);
            print_number(sensitivity->indices[axis].first_order, out);
            print_number(sensitivity->indices[axis].total, out);
            fprintf(out, ",%s", sensitivity->method);
            print_number(sensitivity->r_squared, out);
            fputc('\n', out);
        }
    }
}

struct table {
    const char *file;
    void (*print)(FILE *out, const void *results);
    bool is_requested;
};

struct table_list {
    struct table items[6];
};

static struct table_list list_tables(const struct ebb_study *study,
                                     const struct ebb_analysis *analysis) {
    bool has_baseline = false;
    for (size_t axis = 0; axis < study->axes.count; axis++) {
        has_baseline |= study->axes.items[axis].baseline;
    }
    return (struct table_list){{
        {EBB_RUNS_TABLE, print_runs, true},
        {EBB_SUMMARY_TABLE, print_summary, true},
        {EBB_DIFFERENCES_TABLE, print_differences, has_baseline},
        {EBB_PARETO_TABLE, print_pareto, analysis->pareto.count > 0},
        {EBB_BEST_TABLE, print_best, analysis->best.metric != NULL},
        {EBB_SENSITIVITY_TABLE, print_sensitivity, analysis->sensitivity.count > 0},
    }};
}

bool ebb_save_tables(const struct ebb_study_results *results, struct ebb_error *error) {
    const struct table_list tables = list_tables(results->study, &results->analysis->request);
    for (size_t i = 0; i < EBB_COUNT(tables.items); i++) {
        const struct table *table = &tables.items[i];
        const char *path = ebb_join_path(results->arena, results->study->directory, table->file);
        if (table->is_requested && !ebb_write_file_atomically(path, table->print, results, error)) {
            return false;
        }
    }
    return ebb_save_warnings(results, error);
}

ebb_names ebb_list_table_files(struct ebb_arena *arena, const struct ebb_study *study,
                               const struct ebb_analysis *analysis) {
    const struct table_list tables = list_tables(study, analysis);
    ebb_names files = {};
    for (size_t i = 0; i < EBB_COUNT(tables.items); i++) {
        if (tables.items[i].is_requested) {
            EBB_PUSH(arena, files, tables.items[i].file);
        }
    }
    return files;
}

bool ebb_can_regenerate_tables(const struct ebb_study_results *results) {
    struct ebb_map run_states = {.arena = results->arena};
    for (size_t i = 0; i < results->runs.count; i++) {
        const struct ebb_run_result *run = &results->runs.items[i];
        *ebb_map_at(&run_states, run->name.text, strlen(run->name.text)) = run->state;
    }
    struct ebb_error error;
    struct ebb_csv *csv = ebb_csv_open_result(
        ebb_join_path(results->arena, results->study->directory, EBB_RUNS_TABLE), &error);
    if (csv == NULL) {
        return true;
    }
    size_t status = 0;
    bool is_regenerable = true;
    const bool readable = ebb_csv_find(csv, "status", &status, &error);
    while (readable && is_regenerable && ebb_csv_next(csv, &error)) {
        is_regenerable =
            strcmp(ebb_csv_text(csv, status), ebb_run_state_names[EBB_RUN_OK]) != 0 ||
            ebb_map_get(&run_states, ebb_csv_text(csv, 0), ebb_csv_length(csv, 0)) == EBB_RUN_OK;
    }
    ebb_csv_close(csv);
    return is_regenerable;
}

bool ebb_print_cross_run_table(const struct ebb_study_results *results, const char *file,
                               FILE *out) {
    const struct table_list tables = list_tables(results->study, &results->analysis->request);
    for (size_t i = 0; i < EBB_COUNT(tables.items); i++) {
        if (tables.items[i].is_requested && strcmp(file, tables.items[i].file) == 0) {
            tables.items[i].print(out, results);
            return true;
        }
    }
    return false;
}
