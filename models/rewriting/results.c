/* The files and metrics of a run. */
#include "observer.h"
#include "sql/datetime.h"

#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

/* Totals over all queries. */
struct totals {
    double answered;
    double incomplete;
    double unanswered;
    double unchecked;
    double latency;
    double accuracy;
    double completeness;
    double anonymised;
    double loss;
    double suppressed;
};

struct report {
    struct ebb_run *run;
    const struct observer *observer;
    const struct system *system;
    struct ebb_table *tiers;
    struct ebb_table *queries;
    struct totals totals;
};

static void write_cell(struct ebb_arena *arena, struct ebb_table *table, struct value cell) {
    if (cell.type == TYPE_INTEGER) {
        ebb_table_integer(table, cell.integer);
    } else if (cell.type == TYPE_REAL && isfinite(cell.real)) {
        ebb_table_number(table, cell.real);
    } else {
        ebb_table_text(table, ebb_sql_format_value(arena, cell));
    }
}

static void write_answer(struct ebb_run *run, const struct task *task, struct grid answer) {
    struct ebb_arena *arena = ebb_run_arena(run);
    const struct query *query = &task->plan.query;
    const struct exprs outputs = ebb_select_get_first_operand(query->select)->outputs;
    const char **header = EBB_NEW(arena, const char *, query->header.count + 1);
    for (size_t i = 0; i < query->header.count; i++) {
        header[i] = query->header.items[i];
    }
    struct ebb_table *table = ebb_table_open(
        run, ebb_format(arena, "answers/%s", ebb_file_name(arena, task->name)), header);
    for (size_t row = 0; row < answer.rows; row++) {
        for (size_t i = 0; i < query->header.count; i++) {
            const struct value cell = answer.cells[row * answer.width + i];
            char buffer[DATETIME_TEXT_SIZE];
            write_cell(arena, table,
                       ebb_is_interval(outputs.items[i]->logical)
                           ? ebb_display_interval(cell, buffer)
                           : cell);
        }
    }
}

static void write_missing(struct ebb_run *run, const struct task *task,
                          const struct query_record *record) {
    struct ebb_arena *arena = ebb_run_arena(run);
    const char *name = ebb_format(arena, "answers/%s.missing", ebb_file_name(arena, task->name));
    struct ebb_table *table = ebb_table_open(run, name, (const char *const[]){"host", NULL});
    for (size_t i = 0; i < record->missing.count; i++) {
        ebb_table_text(table, ebb_host_name(run, record->missing.items[i]));
    }
    ebb_remark(
        run, "the answer to %s is incomplete: it lacks the rows of %zu host%s, which %s.csv lists",
        task->name, record->missing.count, ebb_plural(record->missing.count), name);
}

static void publish_answer(struct report *report, const struct task *task,
                           const struct query_record *record) {
    if (record->answered == 0) {
        ebb_remark(report->run, "the query %s was never answered", task->name);
        return;
    }
    write_answer(report->run, task, record->published);
    if (record->missing.count > 0) {
        write_missing(report->run, task, record);
    }
    if (record->is_indeterminate) {
        ebb_remark(report->run,
                   "the answer to %s cannot be checked, since it depends on the order of "
                   "rows; break the ties in its windows and subqueries",
                   task->name);
    }
}

/* Returns the information loss of a query, or NAN if no tier anonymises it. Each tier loses a
 * fraction of what the tiers below it retained. */
static double report_privacy(struct report *report, const struct task *task,
                             const struct query_record *record) {
    const struct system *system = report->system;
    if (!task->is_distorted && task->postprocessors[task->plan.fragments.count - 1].roles == NULL) {
        return NAN;
    }
    const double answered = (double)record->answered;
    double loss = 1 - answered / (double)system->jobs_per_query;
    for (size_t level = 0; answered > 0 && level < system->levels.count; level++) {
        const struct privacy_counters *privacy = &record->counters[level].privacy;
        loss += privacy->input > 0 ? (1 - loss) * privacy->loss / privacy->input : 0;
        report->totals.suppressed += privacy->suppressed / answered;
    }
    report->totals.anonymised++;
    report->totals.loss += loss;
    return loss;
}

static const char *get_status(const struct query_record *record) {
    return record->answered == 0       ? "unanswered"
           : record->missing.count > 0 ? "incomplete"
                                       : "complete";
}

static double get_energy(struct cost cost) {
    return cost.amounts[COST_COMPUTATION_ENERGY] + cost.amounts[COST_TRANSMISSION_ENERGY];
}

static void write_tiers(struct report *report, const struct task *task,
                        const struct query_record *record) {
    for (size_t level = 0; level < report->system->levels.count; level++) {
        const struct level_counters *level_counters = &record->counters[level];
        const double numbers[] = {level_counters->rows,
                                  level_counters->cells,
                                  level_counters->cost.amounts[COST_BYTES],
                                  level_counters->cost.amounts[COST_MESSAGES],
                                  level <= task->deepest_level
                                      ? ebb_ratio(level_counters->latency, (double)record->answered)
                                      : NAN,
                                  get_energy(level_counters->cost),
                                  level_counters->cost.amounts[COST_CPU_TIME]};
        ebb_table_text(report->tiers, task->name);
        ebb_table_text(report->tiers, report->system->levels.items[level].tier);
        ebb_table_integer(report->tiers, (int64_t)level);
        ebb_table_numbers(report->tiers, numbers, EBB_COUNT(numbers));
        ebb_table_text(report->tiers, get_status(record));
        ebb_table_number(report->tiers, report->system->settings->anonymise != NULL
                                            ? level_counters->privacy.exposed
                                            : NAN);
    }
}

static void report_query(struct report *report, size_t query) {
    const struct task *task = &report->system->tasks.items[query];
    const struct query_record *record = &report->observer->records[query];
    write_tiers(report, task, record);
    const struct level_counters to_top =
        report->system->levels.count > 1 ? record->counters[1] : (struct level_counters){};
    const double answered = (double)record->answered;
    const double jobs = (double)report->system->jobs_per_query;
    const double loss = report_privacy(report, task, record);
    publish_answer(report, task, record);
    const double numbers[] = {answered,
                              (double)record->incomplete,
                              jobs - answered,
                              to_top.rows,
                              to_top.cells,
                              record->cost.amounts[COST_BYTES],
                              record->cost.amounts[COST_MESSAGES],
                              ebb_ratio(record->counters[0].latency, answered),
                              get_energy(record->cost),
                              ebb_ratio(record->accuracy, jobs - (double)record->unchecked),
                              ebb_ratio(record->completeness, jobs),
                              loss};
    ebb_table_text(report->queries, task->name);
    ebb_table_text(report->queries, get_status(record));
    ebb_table_numbers(report->queries, numbers, EBB_COUNT(numbers));
    report->totals.answered += answered;
    report->totals.incomplete += (double)record->incomplete;
    report->totals.unanswered += jobs - answered;
    report->totals.unchecked += (double)record->unchecked;
    report->totals.latency += record->counters[0].latency;
    report->totals.accuracy += record->accuracy;
    report->totals.completeness += record->completeness;
}

static void record_levels(const struct report *report) {
    const struct system *system = report->system;
    struct level_counters all = {};
    for (size_t level = 0; level < system->levels.count; level++) {
        struct level_counters sum = {};
        for (size_t i = 0; i < system->tasks.count; i++) {
            const struct level_counters *level_counters =
                &report->observer->records[i].counters[level];
            sum.rows += level_counters->rows;
            sum.cells += level_counters->cells;
            sum.privacy.exposed += level_counters->privacy.exposed;
        }
        if (level == 1) {
            all.rows = sum.rows;
            all.cells = sum.cells;
        }
        if (level > 0) {
            const char *tier = system->levels.items[level].tier;
            ebb_record(report->run, ebb_format(system->arena, "rows_from.%s", tier), sum.rows);
            ebb_record(report->run, ebb_format(system->arena, "cells_from.%s", tier), sum.cells);
            if (system->settings->anonymise != NULL) {
                ebb_record(report->run, ebb_format(system->arena, "exposed_from.%s", tier),
                           sum.privacy.exposed);
            }
        }
    }
    ebb_record(report->run, "rows_to_top", all.rows);
    ebb_record(report->run, "cells_to_top", all.cells);
}

void ebb_rewriting_write_results(struct observer *observer, struct ebb_run *run) {
    static const char *const tiers[] = {"query",  "tier",         "level",   "rows",   "cells",
                                        "bytes",  "messages",     "latency", "energy", "cpu_time",
                                        "status", "exposed_rows", NULL};
    static const char *const queries[] = {
        "query",       "status",       "answered",     "incomplete",       "unanswered",
        "rows_to_top", "cells_to_top", "bytes",        "messages",         "latency",
        "energy",      "accuracy",     "completeness", "information_loss", NULL};
    struct report report = {run, observer, observer->system,
                            .tiers = ebb_table_open(run, "queries", tiers)};
    const struct totals *totals = &report.totals;
    report.queries = ebb_table_open(run, "answers", queries);
    const struct cost cost = ebb_rewriting_attribute_cost(observer, run);
    ebb_record(run, "cpu_time", cost.amounts[COST_CPU_TIME]);
    ebb_record(run, "energy", get_energy(cost));
    ebb_record(run, "energy.computation", cost.amounts[COST_COMPUTATION_ENERGY]);
    ebb_record(run, "energy.transmission", cost.amounts[COST_TRANSMISSION_ENERGY]);
    for (size_t i = 0; i < observer->system->tasks.count; i++) {
        report_query(&report, i);
    }
    record_levels(&report);
    ebb_record(run, "latency", ebb_ratio(totals->latency, totals->answered));
    ebb_record(
        run, "accuracy",
        ebb_ratio(totals->accuracy, totals->answered + totals->unanswered - totals->unchecked));
    ebb_record(run, "completeness",
               ebb_ratio(totals->completeness, totals->answered + totals->unanswered));
    ebb_record(run, "answered", totals->answered);
    ebb_record(run, "incomplete", totals->incomplete);
    ebb_record(run, "unanswered", totals->unanswered);
    if (observer->system->settings->anonymise != NULL) {
        ebb_record(run, "information_loss", ebb_ratio(totals->loss, totals->anonymised));
        ebb_record(run, "suppressed", totals->suppressed);
    }
}
