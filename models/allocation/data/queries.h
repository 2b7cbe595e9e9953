/* The queries of a run. Each depends only on the seed and its ID, never on the strategy. */
#ifndef EBB_ALLOCATION_QUERIES_H
#define EBB_ALLOCATION_QUERIES_H

#include "sensors.h"

struct ebb_query_source {
    const struct ebb_range_query_settings *settings;
    const struct ebb_sensors *sensors;
    struct ebb_range_aggregate aggregate;
    EBB_VECTOR(struct ebb_range_query) file_queries; /* from a file */
    uint32_t near_column_count;
    double *near_widths; /* by column */
};

[[nodiscard]] bool ebb_query_source_open(struct ebb_run *run,
                                         const struct ebb_range_query_settings *settings,
                                         const struct ebb_sensors *sensors,
                                         struct ebb_query_source *source, struct ebb_error *error);

/* `predicate_buffer` must have capacity for one predicate per column. */
struct ebb_range_query ebb_query_source_get(const struct ebb_query_source *source,
                                            uint32_t query_id,
                                            struct ebb_predicate *predicate_buffer);

#endif
