/* Reads summary.csv and the tables with its columns, and rounds their means for display. */
#ifndef EBB_REPORT_SUMMARY_SUMMARY_H
#define EBB_REPORT_SUMMARY_SUMMARY_H

#include "results/result_set.h"

#include <ebbsim/map.h>

/* Undefined members are NAN. */
struct ebb_estimate {
    double mean;
    double interval;  /* the half-width of the 95% interval */
    double run_count; /* defined only if less than the row's */
};

struct ebb_point_means {
    size_t point;
    double run_count;
    double failed_count;
    struct ebb_estimate *estimates; /* one per metric */
};

struct ebb_summary {
    ebb_names metrics;
    EBB_VECTOR(struct ebb_point_means) rows;
};

/* Leaves `summary` empty if the file `name` does not exist. */
[[nodiscard]] bool ebb_load_summary(const struct ebb_result_set *results, const char *name,
                                    struct ebb_summary *summary, struct ebb_error *error);

/* Returns an empty cell if `column` is EBB_ABSENT. */
struct ebb_sweep_value ebb_read_cell(const struct ebb_csv *csv, size_t column);

/* Returns a map from the swept values of each point to its index. */
struct ebb_map ebb_index_points(struct ebb_arena *arena, const struct ebb_scenario *scenario);

/* Returns the point with the swept values of the current row, or EBB_ABSENT. */
size_t ebb_find_row_point(const struct ebb_map *points, const struct ebb_scenario *scenario,
                          const struct ebb_csv *csv);

struct ebb_rounded_estimate {
    const char *mean;
    const char *interval; /* NULL if it is undefined or rounds to zero */
};

/* Multiplies by `factor`, and rounds the mean to the last significant digit of its interval. */
struct ebb_rounded_estimate ebb_round_estimate(struct ebb_arena *arena,
                                               struct ebb_estimate estimate, double factor);

#endif
