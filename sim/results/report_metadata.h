/* Writes report.json: the sweep and the model declarations, so that a report can be generated
 * without the input files and plug-ins. `ebb_load_result_set` reads it. */
#ifndef EBB_RESULTS_REPORT_METADATA_H
#define EBB_RESULTS_REPORT_METADATA_H

#include "scenario/scenario.h"

/* `command` is the command line, or NULL. `absent_metrics` are the metrics that the figures refer
 * to and whose models run at no point. */
[[nodiscard]] bool ebb_write_report_metadata(const char *directory,
                                             const struct ebb_scenario *scenario,
                                             const char *command, const ebb_names *absent_metrics,
                                             struct ebb_error *error);

#endif
