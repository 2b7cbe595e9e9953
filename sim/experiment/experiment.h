/* Executes a scenario's runs and stores their results; see docs/sweeps.md and docs/results.md. */
#ifndef EBB_EXPERIMENT_EXPERIMENT_H
#define EBB_EXPERIMENT_EXPERIMENT_H

#include "experiment/listener.h"
#include "experiment/options.h"

/* Forks, so the process must be single-threaded. A termination signal received during execution is
 * raised again after cleanup. */
[[nodiscard]] bool ebb_run_experiment(const struct ebb_scenario *scenario,
                                      const struct ebb_run_options *options,
                                      const struct ebb_experiment_listener *listener,
                                      struct ebb_error *error);

/* Rewrites the tables, figures and report from the stored runs. Appends to `warnings`, in
 * `arena`. */
[[nodiscard]] bool ebb_regenerate_report(struct ebb_arena *arena, const char *directory,
                                         ebb_names *warnings, struct ebb_error *error);

#endif
