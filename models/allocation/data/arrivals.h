/* Query arrival times. A round is the interval between two batches. It is divided into one equal
 * slot per query, and each query arrives at a uniformly random time in its slot. */
#ifndef EBB_ALLOCATION_ARRIVALS_H
#define EBB_ALLOCATION_ARRIVALS_H

#include "queries.h"

#include <ebbsim/demand.h>

struct ebb_arrival {
    double time; /* global simulation time */
    uint32_t query;
};

struct ebb_arrivals {
    double *times;              /* by query, ascending, on the controller's local clock */
    struct ebb_arrival *sorted; /* by global time, for the observer */
    uint32_t count;
    uint32_t round_count;
    double end; /* end time of the last round */
};

[[nodiscard]] bool ebb_arrivals_plan(struct ebb_run *run, const struct ebb_demand *demand,
                                     const struct ebb_query_source *source,
                                     struct ebb_arrivals *arrivals, struct ebb_error *error);

/* Fills in `sorted`. Its order differs from query ID order if the controllers' clocks differ. */
void ebb_arrivals_sort(const struct ebb_run *run, struct ebb_group controllers,
                       struct ebb_arrivals *arrivals);

#endif
