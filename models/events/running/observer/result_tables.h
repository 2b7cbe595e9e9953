/* Writes the delivered results to results.csv, and their values to result_values.csv. */
#ifndef EBB_EVENTS_RUNNING_OBSERVER_RESULT_TABLES_H
#define EBB_EVENTS_RUNNING_OBSERVER_RESULT_TABLES_H

#include "running/workload/workload.h"

#include <ebbsim/run.h>

struct ebb_result_tables {
    const struct ebb_event_workload *workload; /* NULL unless the tables are open */
    struct ebb_table *results;
    struct ebb_table *values;
    int64_t result_count;
};

struct ebb_result_tables ebb_result_tables_open(struct ebb_run *run,
                                                const struct ebb_event_workload *workload);
void ebb_result_tables_write(struct ebb_result_tables *tables, double delivery_time,
                             const struct ebb_event_request *request,
                             const struct ebb_event_notification *result);

#endif
