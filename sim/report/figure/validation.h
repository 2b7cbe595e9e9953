/* Validates a scenario's figures before any run. */
#ifndef EBB_REPORT_FIGURE_VALIDATION_H
#define EBB_REPORT_FIGURE_VALIDATION_H

#include "scenario/scenario.h"

/* Fails if a figure refers to an unknown metric or key. */
[[nodiscard]] bool ebb_validate_figures(const struct ebb_scenario *scenario,
                                        struct ebb_error *error);

/* Returns the metrics under `y` whose model is registered but runs at no point. */
ebb_names ebb_list_absent_metrics(struct ebb_arena *arena, const struct ebb_scenario *scenario);

#endif
