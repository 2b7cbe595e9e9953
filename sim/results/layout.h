/* The names of the files in an output directory; see docs/results.md. */
#ifndef EBB_RESULTS_LAYOUT_H
#define EBB_RESULTS_LAYOUT_H

#include "base/files.h"

/* Relative to the output directory. */
constexpr char EBB_SCENARIO_FILE[] = "scenario.yaml";
constexpr char EBB_STUDY_FILE[] = "study.json";
constexpr char EBB_REPORT_METADATA_FILE[] = "report.json";
constexpr char EBB_RUNS_TABLE[] = "runs.csv";
constexpr char EBB_SUMMARY_TABLE[] = "summary.csv";
constexpr char EBB_DIFFERENCES_TABLE[] = "differences.csv";
constexpr char EBB_PARETO_TABLE[] = "pareto.csv";
constexpr char EBB_BEST_TABLE[] = "best.csv";
constexpr char EBB_SENSITIVITY_TABLE[] = "sensitivity.csv";
constexpr char EBB_WARNINGS_FILE[] = "warnings.json";
constexpr char EBB_REPORT_PAGE[] = "report.html";
constexpr char EBB_LOCK_FILE[] = ".ebbsim-lock";
constexpr char EBB_RUNS_DIRECTORY[] = "runs";
constexpr char EBB_PLOTS_DIRECTORY[] = "plots";
constexpr char EBB_ARCHIVE_DIRECTORY[] = "earlier";
constexpr char EBB_ARCHIVED_RUNS_DIRECTORY[] = "earlier/runs";
constexpr char EBB_STAGING_DIRECTORY[] = "work";
constexpr char EBB_SINGLE_RUNS_DIRECTORY[] = "only";
constexpr char EBB_SLURM_DIRECTORY[] = "slurm";

/* Relative to the directory of a run. */
constexpr char EBB_RUN_RECORD_FILE[] = "run.json";
constexpr char EBB_RUN_LOG_FILE[] = "log.txt";

/* `parent` is one of the directory names above, such as EBB_RUNS_DIRECTORY. */
const char *ebb_get_run_directory(struct ebb_arena *arena, const char *output_directory,
                                  const char *parent, const char *run_name);

/* Returns the path of the run's MODEL.TABLE.csv, or of TABLE.csv if `model` is NULL. Returns NULL
 * if the file does not exist. */
const char *ebb_find_run_table(struct ebb_arena *arena, const char *output_directory,
                               const char *run_name, const char *model, const char *table);

const char *ebb_get_figure_path(struct ebb_arena *arena, const char *output_directory,
                                const char *figure_name, const char *extension);

#endif
