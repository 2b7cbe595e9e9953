#include "observer.h"

#include <stdlib.h>

constexpr int MAX_SUBMISSIONS = 20;

void ebb_rewriting_init_observer(struct observer *observer, const struct system *system) {
    observer->system = system;
    observer->records = EBB_NEW(system->arena, struct query_record, system->tasks.count);
    observer->jobs = EBB_NEW(system->arena, struct job_times,
                             ebb_make_job_number(system, (struct job_id){.round = system->rounds}));
    for (size_t i = 0; i < system->tasks.count; i++) {
        observer->records[i].counters =
            EBB_NEW(system->arena, struct level_counters, system->levels.count);
    }
}

void ebb_rewriting_release_observer(struct observer *observer) {
    if (observer->system == NULL) {
        return;
    }
    for (size_t i = 0; i < observer->system->tasks.count; i++) {
        ebb_arena_destroy(observer->records[i].arena);
    }
    for (size_t i = 0; observer->tables != NULL && i < observer->system->tables.count; i++) {
        ebb_rows_free(&observer->tables[i]);
    }
}

static bool has_input_table(const struct plan *plan, size_t level) {
    bool has_table = false;
    for (size_t i = 0; i < plan->unpartitioned.inputs.count; i++) {
        has_table = has_table || plan->unpartitioned.inputs.items[i]->level == level;
    }
    return has_table;
}

static void add_missing(const struct system *system, const struct plan *plan,
                        struct query_record *record, uint32_t node) {
    const struct tree_node *tree_node = &system->tree_nodes.items[node];
    if (has_input_table(plan, tree_node->level)) {
        EBB_PUSH(record->arena, record->missing, tree_node->host);
    }
    for (size_t i = 0; i < tree_node->children.count; i++) {
        add_missing(system, plan, record, tree_node->children.items[i]);
    }
}

static double compute_completeness(const struct system *system, const struct plan *plan,
                                   size_t missing) {
    double data_host_count = 0;
    for (size_t level = 0; level < system->levels.count; level++) {
        data_host_count += has_input_table(plan, level) ? system->levels.items[level].hosts : 0;
    }
    return missing > 0 ? 1 - (double)missing / data_host_count : 1;
}

[[nodiscard]] static bool compute_expected(struct observer *observer, const struct task *task,
                                           struct query_record *record) {
    const struct system *system = observer->system;
    if (observer->tables == NULL) {
        observer->tables = EBB_NEW(system->arena, struct rows, system->tables.count);
        for (size_t i = 0; i < system->tables.count; i++) {
            observer->tables[i] = ebb_sharded_table_merge(&system->tables.items[i]);
        }
    }
    record->has_expected = record->has_expected || ebb_compute_reference_answer(
                                                       system->arena, &task->plan, observer->tables,
                                                       &record->expected, &observer->failure);
    return record->has_expected;
}

[[nodiscard]] static bool check_answer(struct observer *observer, const struct task *task,
                                       struct query_record *record) {
    enum verdict verdict = VERDICT_INCORRECT;
    const bool must_match = record->missing.count == 0 && !task->is_distorted;
    if (!compute_expected(observer, task, record) ||
        (must_match && !ebb_classify_answer(&task->plan, observer->tables, record->expected,
                                            record->answer, &verdict, &observer->failure))) {
        return false;
    }
    record->is_indeterminate = verdict == VERDICT_INDETERMINATE;
    record->latest_accuracy = record->is_indeterminate ? NAN : 1;
    if (verdict != VERDICT_INCORRECT) {
        return true;
    }
    const size_t common = ebb_count_common_rows(record->expected, record->answer);
    const size_t max_row_count = EBB_MAX(record->expected.rows, record->answer.rows);
    record->latest_accuracy = max_row_count > 0 ? (double)common / (double)max_row_count : 1;
    return !must_match ||
           ebb_fail(&observer->failure,
                    "the answer differs from the reference answer on the unpartitioned data: %zu "
                    "rows, expected %zu, with %zu in common",
                    record->answer.rows, record->expected.rows, common);
}

static struct grid read_grid(struct ebb_arena *arena, const struct task *task,
                             const unsigned char **next) {
    struct rows rows = {};
    *next = ebb_result_read_part(*next, &rows);
    const struct grid grid = ebb_answer_read(arena, &task->plan, &rows);
    ebb_rows_free(&rows);
    return grid;
}

/* Decodes and verifies an answer, unless its hash equals that of the previous answer. */
static void read_answer(struct observer *observer, const struct task *task,
                        struct query_record *record, const struct ebb_note *note) {
    const struct result_header *result = note->data;
    const uint64_t hash = ebb_hash(&result->unresponsive_count, note->size - sizeof result->job, 0);
    if (record->arena != NULL && hash == record->hash) {
        return;
    }
    ebb_arena_destroy(record->arena);
    record->arena = ebb_arena_create();
    record->hash = hash;
    record->missing.items = NULL;
    record->missing.count = record->missing.capacity = 0;
    for (size_t i = 0; i < result->unresponsive_count; i++) {
        add_missing(observer->system, &task->plan, record, ebb_result_get_unresponsive(result)[i]);
    }
    const unsigned char *next = ebb_result_get_parts(result);
    record->published = record->answer = read_grid(record->arena, task, &next);
    if (next < (const unsigned char *)note->data + note->size) {
        record->published = read_grid(record->arena, task, &next);
    }
    record->latest_accuracy = NAN;
    if (observer->system->settings->check && !check_answer(observer, task, record)) {
        ebb_error_prefix(&observer->failure, "query %s: ", task->name);
    }
}

static void handle_answer(struct observer *observer, struct ebb_run *run, struct job_times *job,
                          size_t query, const struct ebb_note *note) {
    const struct system *system = observer->system;
    const struct task *task = &system->tasks.items[query];
    struct query_record *record = &observer->records[query];
    read_answer(observer, task, record, note);
    const double fraction = compute_completeness(system, &task->plan, record->missing.count);
    job->answered = true;
    record->answered++;
    record->incomplete += record->missing.count > 0;
    record->unchecked += isnan(record->latest_accuracy) ? 1 : 0;
    record->accuracy += isnan(record->latest_accuracy) ? 0 : record->latest_accuracy;
    record->completeness += fraction;
    for (size_t level = 0; level < system->levels.count; level++) {
        record->counters[level].latency += job->done[level];
    }
    ebb_record_series(run, "latency", ebb_run_now(run) - job->submit_time);
    ebb_record_series(run, "accuracy", record->latest_accuracy);
    ebb_record_series(run, "completeness", fraction);
    if (++observer->answered == system->jobs_per_query * system->tasks.count) {
        ebb_workload_done(run);
    }
}

static void add_cost_sample(struct level_counters *level_counters,
                            const struct cost_sample *cost_sample) {
    level_counters->rows += (double)cost_sample->rows;
    level_counters->cells += (double)cost_sample->cells;
    level_counters->flops += cost_sample->flops;
    struct transfer *sent = cost_sample->done ? &level_counters->results : &level_counters->queries;
    sent->segments += cost_sample->sent.segments;
    sent->bytes += cost_sample->sent.bytes;
    level_counters->privacy.input += cost_sample->privacy.input;
    level_counters->privacy.suppressed += cost_sample->privacy.suppressed;
    level_counters->privacy.loss += cost_sample->privacy.loss;
    level_counters->privacy.exposed += cost_sample->privacy.exposed;
}

void ebb_rewriting_record_period(struct observer *observer, struct ebb_run *run, uint32_t round) {
    const uint32_t client_count = ebb_count_online_clients(observer->system, round);
    const uint64_t bytes = ebb_model_traffic(run).bytes;
    ebb_record_series(run, "clients", client_count);
    ebb_record_series(run, "bytes", (double)(bytes - observer->period_start_bytes));
    if (client_count > 0 && observer->answered == observer->period_start_answered) {
        ebb_record_series(run, "accuracy", 0);
        ebb_record_series(run, "completeness", 0);
    }
    observer->period_start_answered = observer->answered;
    observer->period_start_bytes = bytes;
}

void ebb_rewriting_handle_note(struct observer *observer, struct ebb_run *run,
                               const struct ebb_note *note) {
    const struct system *system = observer->system;
    const uint32_t number = *(const uint32_t *)note->data;
    const size_t query = ebb_split_job_number(system, number).query;
    struct job_times *job = &observer->jobs[number];
    observer->last_activity_time = ebb_run_now(run);
    if (note->kind == NOTE_SUBMITTED && ++job->submission_count > MAX_SUBMISSIONS) {
        ebb_workload_done(run); /* the root restarts before completing its queries */
    }
    if (note->kind == NOTE_SUBMITTED && job->done == NULL) {
        job->submit_time = ebb_run_now(run);
        job->done = EBB_NEW(system->arena, double, system->levels.count);
    } else if (note->kind == NOTE_COST) {
        const struct cost_sample *cost_sample = note->data;
        add_cost_sample(&observer->records[query].counters[cost_sample->level], cost_sample);
        if (cost_sample->done && job->done != NULL) {
            job->done[cost_sample->level] = ebb_run_now(run) - job->submit_time;
        }
    } else if (note->kind == NOTE_ANSWERED && !job->answered &&
               observer->failure.status == EBB_OK) {
        handle_answer(observer, run, job, query, note);
        if (observer->failure.status != EBB_OK) {
            ebb_workload_done(run);
        }
    }
}
