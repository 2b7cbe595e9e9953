/* Writing the trace of --trace, to the log or as trace.csv. */
#ifndef EBB_SIMULATION_TRACE_OUTPUT_H
#define EBB_SIMULATION_TRACE_OUTPUT_H

#include "kernel/trace.h"
#include "simulation/run.h"

void ebb_start_trace_output(struct ebb_run *run);

/* These write at `run->kernel.now`. */
void ebb_write_trace_entry(struct ebb_run *run, const struct ebb_trace_entry *entry);
void ebb_write_trace_host_state(struct ebb_run *run, uint32_t host);
void ebb_write_trace_association(struct ebb_run *run, uint32_t host);

#endif
