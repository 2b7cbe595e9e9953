/* The warnings about a study as a whole: sweeps without effect, unreliable analyses, and those of
 * its runs, grouped. */
#ifndef EBB_RESULTS_WARNINGS_H
#define EBB_RESULTS_WARNINGS_H

#include "results/study_results.h"

/* Returns one line per warning, in the arena of `results`. */
ebb_names ebb_collect_warnings(const struct ebb_study_results *results);

/* Writes warnings.json, or removes it if there are no warnings. */
[[nodiscard]] bool ebb_save_warnings(const struct ebb_study_results *results,
                                     struct ebb_error *error);

/* Returns the contents of warnings.json; empty if there is none. */
ebb_names ebb_load_warnings(struct ebb_arena *arena, const char *output_directory);

#endif
