/* Runs the ebbsim executable for tests and benchmarks. An unexpected result fails the current test,
 * or aborts a benchmark, with the program's output. Memory and the temporary directory are released
 * at process exit; set EBB_KEEP=1 to keep the directory. */
#ifndef EBB_TESTS_PROGRAM_H
#define EBB_TESTS_PROGRAM_H

#include "support/testing.h"

#include <ebbsim/keys.h>
#include <ebbsim/text.h>

struct ebb_arena *get_test_arena(void);

/* Returns `prefix` followed by `count` copies of `fragment`. */
const char *repeat_text(const char *prefix, const char *fragment, size_t count);

/* Returns the CPU time of this process. */
double get_cpu_seconds(void);

/* Files. A relative name is resolved in the temporary directory, which is also the working
 * directory of commands. */

const char *get_test_directory(void);
const char *get_test_path(const char *name);
/* Also creates the parent directories. Returns the absolute path. */
const char *write_test_file(const char *name, const char *text);
const char *read_test_file(const char *name);
bool test_file_exists(const char *name);
/* Returns the absolute path of a real data file. Skips the test if it is missing. */
const char *require_data_file(const char *name);

/* Commands */

struct execution {
    int status; /* the exit code, or 128 plus the signal */
    const char *out;
    const char *err;
    const char *output_directory; /* set by `run_scenario` and `run_file` */
    double wall;                  /* seconds */
    double cpu;                   /* seconds, with child processes */
    double memory;                /* peak bytes of the largest process */
};

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs any program and accepts any exit status: `execute_program(ARGV("cmp", a, b))`. */
struct execution execute_program(const char *const *argv);
#define ebbsim(...) execute_program(ARGV(EBB_PROGRAM, __VA_ARGS__))

/* Runs `ebbsim run` on YAML text or on a file, with extra arguments, into a new output directory,
 * and asserts success. It passes --no-plots, and by default --jobs 1, --threads 1 and --quiet.
 *     run_scenario(yaml, "--set", "seed=2")       run_file(EBB_SOURCE "/scenarios/a/b.yaml") */
#define run_scenario(...) run_scenario_argv(ARGV(__VA_ARGS__))
#define run_file(...) run_file_argv(ARGV(__VA_ARGS__))
struct execution run_scenario_argv(const char *const *argv);
struct execution run_file_argv(const char *const *argv);

/* Asserts that `ebbsim check` on YAML text, saved as scenario.yaml, exits with 2 and prints
 * `substring`. Returns the message. assert_refused("did you mean", yaml, "--set", "sed=2") */
#define assert_refused(substring, ...) assert_refused_argv(substring, ARGV(__VA_ARGS__))
const char *assert_refused_argv(const char *substring, const char *const *argv);

/* Results. Runs are numbered by their row in runs.csv, from 0. */

struct column {
    size_t count;
    const char **texts;
    double *values; /* NAN if the cell is not numeric */
};

struct column read_csv_column(const char *path, const char *name);

/* A column of runs.csv or summary.csv, and a metric of a scenario that has one run. */
struct column read_runs_column(struct execution results, const char *name);
struct column read_summary_column(struct execution results, const char *name);
double read_metric(struct execution results, const char *name);

/* A file in a run's directory, and a column of its series.csv. */
const char *get_run_path(struct execution results, size_t run, const char *file);
struct column read_series_column(struct execution results, size_t run, const char *name);

/* A column of another CSV file of the first run. */
struct column read_table_column(struct execution results, const char *file, const char *name);

/* Asserts that the CSV files of two output directories are byte-identical. */
void assert_same_results(struct execution expected, struct execution actual);

/* Decodes YAML text into the struct that `keys` describes. */
const void *decode_settings(const struct ebb_keys *keys, const char *text);

#endif
