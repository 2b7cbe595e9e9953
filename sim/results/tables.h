/* The cross-run CSV tables of a study. */
#ifndef EBB_RESULTS_TABLES_H
#define EBB_RESULTS_TABLES_H

#include "results/analysis/analysis.h"

/* Returns runs.csv, summary.csv, and the tables that the baseline and `analysis` request. */
ebb_names ebb_list_table_files(struct ebb_arena *arena, const struct ebb_study *study,
                               const struct ebb_analysis *analysis);

/* Writes those files and warnings.json. `results` must have been analyzed. */
[[nodiscard]] bool ebb_save_tables(const struct ebb_study_results *results,
                                   struct ebb_error *error);

/* Whether every run that runs.csv lists as ok still exists. If some were deleted, the tables hold
 * the only copy of their metrics and must not be overwritten. */
bool ebb_can_regenerate_tables(const struct ebb_study_results *results);

/* Prints one of those files from analyzed `results`. Returns false if the study has no such table.
 */
bool ebb_print_cross_run_table(const struct ebb_study_results *results, const char *file,
                               FILE *out);

/* Print the columns that identify a run, without a leading or trailing comma. */
void ebb_print_run_header(const struct ebb_study *study, bool status, FILE *out);
void ebb_print_run_cells(const struct ebb_study *study, const struct ebb_run_result *run,
                         bool status, FILE *out);

/* Returns ".measured" if `name` collides with one of those columns, and otherwise "". */
const char *ebb_get_column_suffix(const struct ebb_study *study, const char *name);

#endif
