/* What the hosts have used by the end of a run. */
#ifndef EBB_SIMULATION_HOST_REPORT_H
#define EBB_SIMULATION_HOST_REPORT_H

#include "simulation/run.h"

struct ebb_energy_totals {
    double energy;
    double depleted_count;
    double first_depletion; /* seconds, or NAN */
};

/* The kernel must have `host_usage`. */
struct ebb_energy_totals ebb_sum_host_energy(const struct ebb_run *run);
void ebb_write_host_table(struct ebb_run *run);

#endif
