/* Executing one time window in all partitions. */
#ifndef EBB_BACKENDS_EXPRESS_WINDOW_H
#define EBB_BACKENDS_EXPRESS_WINDOW_H

#include "backends/express/partition.h"

/* The start of the first window that holds an event, or EBB_NEVER. */
int64_t ebb_find_window_start(const struct ebb_express *express);

/* Executes the part of the window at `start` that lies before `horizon`. */
void ebb_execute_window(struct ebb_express *express, int64_t start, int64_t horizon);

#endif
