#include "running/observer/result_checker.h"

#include <stdlib.h>

constexpr size_t BATCH_SIZE = 64;

void ebb_result_checker_open(struct ebb_result_checker *checker, double since) {
    EBB_PUSH(NULL, checker->oracles,
             ebb_event_oracle_create(checker->occurrences, checker->request, since));
    checker->selection = checker->request->query.selection;
    checker->since = since;
}

void ebb_result_checker_add_plan(struct ebb_result_checker *checker,
                                 const struct ebb_quality_monitor *monitor,
                                 const struct ebb_event_query *plan, double since,
                                 struct ebb_plan_interval interval) {
    ebb_list_services(monitor, plan->pattern, true, &interval.sensors);
    EBB_PUSH(NULL, checker->intervals, interval);
    struct ebb_event_oracle *newest = checker->oracles.items[checker->oracles.count - 1];
    if (checker->intervals.count == 1) {
        ebb_event_oracle_set_sampling(newest, &interval.sensors);
        return;
    }
    struct ebb_event_oracle *oracle =
        ebb_event_oracle_create(checker->occurrences, checker->request, since);
    ebb_event_oracle_set_sampling(oracle, &interval.sensors);
    if (ebb_event_oracle_has_same_sampling(oracle, newest)) {
        ebb_event_oracle_destroy(oracle);
    } else {
        EBB_PUSH(NULL, checker->oracles, oracle);
    }
}

bool ebb_result_checker_uses_service(const struct ebb_result_checker *checker, uint32_t service) {
    if (checker->intervals.count == 0) {
        return false;
    }
    const ebb_index_list *services =
        &checker->intervals.items[checker->intervals.count - 1].sensors;
    bool is_used = false;
    for (size_t i = 0; i < services->count; i++) {
        is_used |= services->items[i] == service;
    }
    return is_used;
}

static bool is_reported_by_all(const struct ebb_event_workload *workload,
                               const ebb_index_list *sensors,
                               const struct ebb_event_notification *result) {
    for (uint32_t r = 0; r < result->count; r++) {
        const struct ebb_event_stamp stamp = ebb_notification_get_reading(result, r)->stamp;
        for (size_t i = 0; i < sensors->count; i++) {
            if (workload->sensors[sensors->items[i]].stream == stamp.stream &&
                !ebb_workload_is_reported(workload, sensors->items[i], stamp)) {
                return false;
            }
        }
    }
    return true;
}

/* Whether `result` spans a handover and the sensors of all plans involved reported all its events,
 * which rules out sensor loss as the cause if it is missing. */
static bool spans_handover(const struct ebb_result_checker *checker,
                           const struct ebb_event_notification *result) {
    const struct ebb_plan_interval *intervals = checker->intervals.items;
    if (ebb_notification_get_start(result) < intervals[0].ready) {
        return false;
    }
    size_t last = checker->intervals.count - 1;
    while (last > 0 && intervals[last].unmatched_from > ebb_notification_get_end(result).time) {
        last--;
    }
    size_t first = last;
    while (first > 0 && ebb_notification_get_start(result) < intervals[first].ready) {
        first--;
    }
    bool is_counted = false;
    for (size_t i = first; first < last && i <= last; i++) {
        is_counted |= i > first && !intervals[i].is_excluded;
        if (!is_reported_by_all(checker->occurrences->workload, &intervals[i].sensors, result)) {
            return false;
        }
    }
    return is_counted;
}

static struct ebb_match_result_entry *find_or_add_entry(struct ebb_result_checker *checker,
                                                        uint64_t identity, double end) {
    /* Retain entries longer than the client does, to detect duplicates that it failed to
     * discard. */
    checker->horizon =
        EBB_MAX(checker->horizon, end - 3 * checker->occurrences->workload->allowed_lateness);
    return ebb_match_results_find_or_add(&checker->results, identity, end, checker->horizon);
}

static void add_expected_result(void *context, const struct ebb_event_notification *result) {
    struct ebb_result_checker *checker = context;
    struct ebb_match_result_entry *entry =
        find_or_add_entry(checker, ebb_notification_compute_identity(result, checker->selection),
                          ebb_notification_get_end(result).time);
    entry->expected = true;
    entry->digest = ebb_notification_compute_digest(result);
    entry->spans_handover = checker->intervals.count > 1 && spans_handover(checker, result);
    checker->counts.expected++;
    checker->counts.lost += entry->spans_handover;
}

/* One of several oracles during a change of rates. */
struct overlapping_oracle {
    struct ebb_result_checker *checker;
    double successor_since; /* INFINITY for the newest */
};

/* Accepted results are stored under their digest, as the oracles may differ on one identity. */
static void add_overlapping_result(void *context, const struct ebb_event_notification *result) {
    const struct overlapping_oracle *oracle = context;
    struct ebb_result_checker *checker = oracle->checker;
    const double end = ebb_notification_get_end(result).time;
    const uint64_t identity = ebb_notification_compute_identity(result, checker->selection);
    find_or_add_entry(checker, ebb_notification_compute_digest(result), end)->is_accepted = true;
    if (ebb_notification_get_start(result) < oracle->successor_since &&
        !find_or_add_entry(checker, identity, end)->expected) {
        add_expected_result(checker, result);
    }
}

/* Removes the oldest `count`. */
static void remove_oracles(struct ebb_result_checker *checker, size_t count) {
    for (size_t i = 0; i < checker->oracles.count; i++) {
        if (i < count) {
            ebb_event_oracle_destroy(checker->oracles.items[i]);
        } else {
            checker->oracles.items[i - count] = checker->oracles.items[i];
        }
    }
    checker->oracles.count -= count;
}

/* Each oracle stops where a newer one is warm. */
static void advance_oracles(struct ebb_result_checker *checker, double until) {
    if (checker->oracles.count == 1) {
        checker->is_over_limit =
            checker->is_over_limit ||
            !ebb_event_oracle_advance(checker->oracles.items[0], until, checker->scratch,
                                      add_expected_result, checker);
        return;
    }
    struct overlapping_oracle context = {checker, INFINITY};
    size_t finished_count = 0;
    for (size_t i = checker->oracles.count; i-- > 0 && !checker->is_over_limit;) {
        struct ebb_event_oracle *oracle = checker->oracles.items[i];
        checker->is_over_limit = !ebb_event_oracle_advance(oracle, until, checker->scratch,
                                                           add_overlapping_result, &context);
        context.successor_since = ebb_event_oracle_get_start(oracle);
        if (ebb_event_oracle_get_warm_time(oracle) <= until) {
            until = ebb_event_oracle_get_warm_time(oracle);
            finished_count = EBB_MAX(finished_count, i);
        }
    }
    remove_oracles(checker, finished_count);
}

static void check_delivery(struct ebb_result_checker *checker,
                           struct ebb_delivered_result delivery) {
    advance_oracles(checker, delivery.end);
    struct ebb_match_result_entry *entry =
        find_or_add_entry(checker, delivery.identity, delivery.end);
    struct ebb_result_counts *counts = &checker->counts;
    counts->delivered++;
    if (entry->seen) {
        counts->duplicates++;
        return;
    }
    entry->seen = true;
    const struct ebb_match_result_entry truth = *entry;
    const bool is_exact = truth.expected && truth.digest == delivery.digest;
    const bool is_correct =
        is_exact || find_or_add_entry(checker, delivery.digest, delivery.end)->is_accepted;
    counts->expected += is_correct && !truth.expected;
    counts->found += is_correct || truth.expected;
    counts->correct += is_correct;
    counts->lost -= truth.expected && truth.spans_handover;
}

void ebb_result_checker_flush(struct ebb_result_checker *checker) {
    for (size_t i = 0; i < checker->unchecked.count; i++) {
        check_delivery(checker, checker->unchecked.items[i]);
    }
    checker->unchecked.count = 0;
}

void ebb_result_checker_finalize(struct ebb_result_checker *checker, double until) {
    ebb_result_checker_flush(checker);
    advance_oracles(checker, until);
    /* A delivery may have advanced the oracle past `until`. Undelivered results after `until` are
     * not overdue, so do not count them. */
    for (uint32_t i = 0; i < checker->results.capacity; i++) {
        struct ebb_match_result_entry *entry = &checker->results.slots[i];
        if (entry->expected && !entry->seen && entry->end > until) {
            entry->expected = false;
            checker->counts.expected--;
            checker->counts.lost -= entry->spans_handover;
        }
    }
}

struct ebb_result_summary ebb_summarize_result(const struct ebb_event_workload *workload,
                                               const struct ebb_event_notification *result,
                                               enum ebb_policy selection) {
    bool has_true_values = true;
    for (uint32_t i = 0; has_true_values && i < result->count; i++) {
        has_true_values =
            ebb_workload_has_true_values(workload, ebb_notification_get_reading(result, i));
    }
    return (struct ebb_result_summary){
        .delivery = {ebb_notification_compute_identity(result, selection),
                     ebb_notification_compute_digest(result),
                     ebb_notification_get_end(result).time},
        .start = ebb_notification_get_start(result),
        .has_true_values = has_true_values};
}

void ebb_result_checker_prefetch(const struct ebb_result_checker *checker, unsigned stage) {
    if (stage == 0) {
        for (size_t offset = 0; offset < sizeof *checker + 63; offset += 64) {
            ebb_prefetch((const char *)checker + offset);
        }
    } else if (checker->unchecked.count == 0) {
        return;
    } else if (stage == 1) {
        ebb_prefetch(checker->oracles.items);
        ebb_match_results_prefetch_all(&checker->results);
        for (size_t i = 0; i < checker->unchecked.count; i += 2) {
            ebb_prefetch(&checker->unchecked.items[i].end);
        }
    } else {
        ebb_event_oracle_prefetch(checker->oracles.items[0], stage - 2);
    }
}

bool ebb_result_checker_add_delivery(struct ebb_result_checker *checker,
                                     const struct ebb_result_summary *result) {
    if (checker->oracles.count == 0 || result->start < checker->since) {
        return false;
    }
    checker->counts.with_true_values += result->has_true_values;
    EBB_PUSH(NULL, checker->unchecked, result->delivery);
    if (checker->unchecked.count == BATCH_SIZE) {
        ebb_result_checker_flush(checker);
    }
    return true;
}

void ebb_result_checker_close(struct ebb_result_checker *checker) {
    remove_oracles(checker, checker->oracles.count);
    free(checker->oracles.items);
    ebb_match_results_clear(&checker->results);
    for (size_t i = 0; i < checker->intervals.count; i++) {
        free(checker->intervals.items[i].sensors.items);
    }
    free(checker->unchecked.items);
    checker->unchecked = (typeof(checker->unchecked)){};
    checker->oracles = (typeof(checker->oracles)){};
    free(checker->intervals.items);
    checker->intervals = (typeof(checker->intervals)){};
}
