/* Replaces the study of an output directory and archives the previous one. Each earlier/N is an
 * output directory whose runs/ is a symbolic link to earlier/runs. An entry of earlier/runs is the
 * run's directory or, while the current study also uses the run, a symbolic link to it. */
#ifndef EBB_RESULTS_ARCHIVE_H
#define EBB_RESULTS_ARCHIVE_H

#include "results/analysis/settings.h"
#include "results/directory.h"

/* Stores `study` in the directory and takes the study lock in shared mode. Requires the table lock.
 * Appends a message to `warnings`, in the directory's arena, for each archive or backup it
 * creates. */
[[nodiscard]] bool ebb_store_study(const struct ebb_output_directory *directory,
                                   const struct ebb_study *study,
                                   const struct ebb_analysis *analysis, ebb_names *warnings,
                                   struct ebb_error *error);

#endif
