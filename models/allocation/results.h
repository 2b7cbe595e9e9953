/* Metrics and tables. */
#ifndef EBB_ALLOCATION_RESULTS_H
#define EBB_ALLOCATION_RESULTS_H

#include "observer.h"

/* The totals up to the last row of the series. */
struct ebb_series_cursor {
    uint32_t query_count;
    uint64_t bytes;
};

/* Records one series row for the queries completed since the previous row, in arrival order. */
void ebb_allocation_record_series(struct ebb_run *run,
                                  const struct ebb_allocation_observer *observer, bool is_final,
                                  struct ebb_series_cursor *cursor);

void ebb_allocation_record_totals(struct ebb_run *run,
                                  const struct ebb_allocation_observer *observer);

#endif
