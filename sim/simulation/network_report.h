/* Network statistics: links.csv, link_series.csv, traffic.csv, the map and overloaded links. */
#ifndef EBB_SIMULATION_NETWORK_REPORT_H
#define EBB_SIMULATION_NETWORK_REPORT_H

#include "simulation/run.h"

/* Sets the limit on the backlog, and schedules the first sample of `observe.links`. */
void ebb_start_network_report(struct ebb_run *run);

/* Handles EBB_GLOBAL_LINK_SAMPLE. */
void ebb_sample_links(struct ebb_run *run);

/* Fails the run, naming the longest queue, if pending messages take more memory than the limit. */
void ebb_check_backlog(struct ebb_run *run);

/* Writes the tables and warnings at the end of the run. Returns the highest utilization. */
double ebb_write_network_report(struct ebb_run *run);

#endif
