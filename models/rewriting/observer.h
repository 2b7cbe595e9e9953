/* Verifies answers against the reference answer and accumulates their cost. */
#ifndef EBB_REWRITING_OBSERVER_H
#define EBB_REWRITING_OBSERVER_H

#include "answer/verify.h"
#include "protocol.h"

enum cost_kind {
    COST_MESSAGES,
    COST_BYTES,
    COST_CPU_TIME,
    COST_COMPUTATION_ENERGY,
    COST_TRANSMISSION_ENERGY,
    COST_KIND_COUNT,
};

struct cost {
    double amounts[COST_KIND_COUNT];
};

/* Totals for one query at one level, over all rounds. */
struct level_counters {
    double rows;
    double cells;
    double flops;
    struct transfer queries;
    struct transfer results;
    double latency; /* from submission until the level's last host finished; summed over answers */
    struct privacy_counters privacy;
    struct cost cost; /* set by ebb_rewriting_attribute_cost */
};

struct query_record {
    struct level_counters *counters;
    struct cost cost; /* summed over levels */
    size_t answered;
    size_t incomplete;
    size_t unchecked; /* answers whose accuracy is unknown */
    double accuracy;  /* summed over answers, as is `completeness` */
    double completeness;
    bool has_expected;
    struct grid expected;
    /* The latest answer */
    struct ebb_arena *arena;
    struct grid answer;
    struct grid published; /* after the root's postprocessor */
    uint64_t hash;
    double latest_accuracy;
    bool is_indeterminate;
    EBB_VECTOR(uint32_t) missing; /* hosts */
};

struct job_times {
    double submit_time;
    double *done; /* latency per level; NULL before submission */
    bool answered;
    uint32_t submission_count; /* a root that restarts without state resubmits */
};

struct observer {
    const struct system *system;
    struct query_record *records;
    struct job_times *jobs;
    size_t answered;
    size_t period_start_answered; /* `answered` at the start of the current period of rounds */
    uint64_t period_start_bytes;
    struct rows *tables; /* unpartitioned; merged on first use */
    double last_activity_time;
    struct ebb_error failure;
};

void ebb_rewriting_init_observer(struct observer *observer, const struct system *system);
/* An incorrect answer sets `observer->failure`. */
void ebb_rewriting_handle_note(struct observer *observer, struct ebb_run *run,
                               const struct ebb_note *note);
/* Sets the cost of each query and level at the end of the run, and returns the total (cost.c). */
struct cost ebb_rewriting_attribute_cost(struct observer *observer, const struct ebb_run *run);
/* Records the series at the end of the period of `round`. */
void ebb_rewriting_record_period(struct observer *observer, struct ebb_run *run, uint32_t round);
void ebb_rewriting_release_observer(struct observer *observer);

/* Writes the answers, tables and metrics (results.c). */
void ebb_rewriting_write_results(struct observer *observer, struct ebb_run *run);

#endif
