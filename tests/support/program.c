#include "support/program.h"
#include "base/clock.h"
#include "base/files.h"
#include "scenario/scenario.h"

#include <ebbsim/csv.h>

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* cmocka passes no shared context to tests, so process-wide state is kept here. */
static struct {
    struct ebb_arena *arena;
    const char *directory;
    pid_t owner; /* a forked child must not remove `directory` */
    unsigned run_count;
} process;

struct ebb_arena *get_test_arena(void) {
    if (process.arena == NULL) {
        process.arena = ebb_arena_create();
    }
    return process.arena;
}

static void remove_test_directory(void) {
    if (getenv("EBB_KEEP") != NULL) {
        fprintf(stderr, "kept %s\n", process.directory);
    } else if (getpid() == process.owner) {
        ebb_remove_tree(process.directory);
    }
}

const char *repeat_text(const char *prefix, const char *fragment, size_t count) {
    struct ebb_text text = {.arena = get_test_arena()};
    ebb_text_add(&text, "%s", prefix);
    for (size_t i = 0; i < count; i++) {
        ebb_text_add(&text, "%s", fragment);
    }
    return ebb_text_string(&text);
}

double get_cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

const char *get_test_directory(void) {
    if (process.directory == NULL) {
        const char *parent = getenv("TMPDIR");
        process.directory = mkdtemp(ebb_format(get_test_arena(), "%s/ebbsim-test-XXXXXX",
                                               parent != NULL ? parent : "/tmp"));
        require_that(process.directory != NULL, "cannot create a temporary directory");
        process.owner = getpid();
        atexit(remove_test_directory);
    }
    return process.directory;
}

const char *get_test_path(const char *name) {
    return name[0] == '/' ? name
                          : ebb_format(get_test_arena(), "%s/%s", get_test_directory(), name);
}

const char *write_test_file(const char *name, const char *text) {
    const char *path = get_test_path(name);
    for (const char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        mkdir(ebb_format(get_test_arena(), "%.*s", (int)(slash - path), path), 0777);
    }
    FILE *file = fopen(path, "w");
    require_that(file != NULL, "cannot create %s", path);
    fputs(text, file);
    require_that(fclose(file) == 0, "cannot write %s", path);
    return path;
}

const char *read_test_file(const char *name) {
    struct ebb_error error;
    const char *text = ebb_read_file(get_test_arena(), get_test_path(name), &error);
    require_that(text != NULL, "%s", error.message);
    return text;
}

bool test_file_exists(const char *name) {
    return access(get_test_path(name), F_OK) == 0;
}

const char *require_data_file(const char *name) {
    const char *path = ebb_format(get_test_arena(), "%s/%s", EBB_DATA, name);
    if (EBB_DATA[0] == '\0' || access(path, R_OK) != 0) {
        skip();
    }
    return path;
}

static double convert_to_seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static bool redirect_stream(int stream, const char *path, int flags) {
    const int file = open(path, flags | O_CLOEXEC, 0666);
    return file >= 0 && dup2(file, stream) == stream;
}

struct execution execute_program(const char *const *argv) {
    EBB_VECTOR(char *) arguments = {};
    for (; *argv != NULL; argv++) {
        EBB_PUSH(get_test_arena(), arguments, ebb_format(get_test_arena(), "%s", *argv));
    }
    EBB_PUSH(get_test_arena(), arguments, NULL);
    const char *out = get_test_path(".out");
    const char *err = get_test_path(".err");
    const double start = ebb_get_wall_time();
    const pid_t child = fork();
    if (child == 0) {
        if (chdir(process.directory) == 0 && redirect_stream(STDIN_FILENO, "/dev/null", O_RDONLY) &&
            redirect_stream(STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC) &&
            redirect_stream(STDERR_FILENO, err, O_WRONLY | O_CREAT | O_TRUNC) &&
            arguments.items[0] != NULL) {
            execvp(arguments.items[0], arguments.items);
        }
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    require_that(child > 0 && wait4(child, &status, 0, &usage) == child, "cannot run a command");
    return (struct execution){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .wall = ebb_get_wall_time() - start,
        .cpu = convert_to_seconds(usage.ru_utime) + convert_to_seconds(usage.ru_stime),
        .memory = (double)usage.ru_maxrss * 1024,
        .out = read_test_file(out),
        .err = read_test_file(err),
    };
}

/* Runs ebbsim with the arguments `first`, then `rest`. */
static struct execution execute_ebbsim(const char *const *first, const char *const *rest) {
    EBB_VECTOR(const char *) argv = {};
    EBB_PUSH(get_test_arena(), argv, EBB_PROGRAM);
    for (; *first != NULL; first++) {
        EBB_PUSH(get_test_arena(), argv, *first);
    }
    do {
        EBB_PUSH(get_test_arena(), argv, *rest);
    } while (*rest++ != NULL);
    return execute_program(argv.items);
}

static struct execution run_scenario_file(const char *path, const char *const *rest) {
    const char *output_directory =
        get_test_path(ebb_format(get_test_arena(), "results-%u", ++process.run_count));
    struct execution result = execute_ebbsim(ARGV("run", path, "--out", output_directory, "--jobs",
                                                  "1", "--threads", "1", "--quiet", "--no-plots"),
                                             rest);
    for (; *rest != NULL; rest++) {
        output_directory = strcmp(*rest, "--out") == 0 && rest[1] != NULL ? get_test_path(rest[1])
                                                                          : output_directory;
    }
    result.output_directory = output_directory;
    if (result.status != 0) {
        /* Outside a test, as in a benchmark, cmocka does not print failure messages. */
        fprintf(stderr, "%s%s", result.out, result.err);
    }
    require_that(result.status == 0, "ebbsim run %s exited with %d", path, result.status);
    return result;
}

struct execution run_scenario_argv(const char *const *argv) {
    return run_scenario_file(write_test_file("scenario.yaml", argv[0]), argv + 1);
}

struct execution run_file_argv(const char *const *argv) {
    return run_scenario_file(argv[0], argv + 1);
}

const char *assert_refused_argv(const char *substring, const char *const *argv) {
    write_test_file("scenario.yaml", argv[0]);
    const struct execution result = execute_ebbsim(ARGV("check", "scenario.yaml"), argv + 1);
    require_that(result.status == EBB_BAD_INPUT, "ebbsim check exited with %d, not 2, for:\n%s\n%s",
                 result.status, argv[0], result.err);
    assert_contains(result.err, substring);
    return result.err;
}

struct column read_csv_column(const char *path, const char *name) {
    struct ebb_error error = {};
    struct ebb_csv *csv = ebb_csv_open_result(get_test_path(path), &error);
    size_t index = 0;
    require_that(csv != NULL && ebb_csv_find(csv, name, &index, &error), "%s", error.message);
    EBB_VECTOR(const char *) texts = {};
    EBB_VECTOR(double) values = {};
    while (ebb_csv_next(csv, &error)) {
        const char *text = ebb_format(get_test_arena(), "%s", ebb_csv_text(csv, index));
        char *end = NULL;
        const double value = strtod(text, &end);
        EBB_PUSH(get_test_arena(), texts, text);
        EBB_PUSH(get_test_arena(), values, end > text && *end == '\0' ? value : NAN);
    }
    ebb_csv_close(csv);
    require_that(error.status == EBB_OK, "%s", error.message);
    return (struct column){texts.count, texts.items, values.items};
}

struct column read_runs_column(struct execution results, const char *name) {
    return read_csv_column(ebb_format(get_test_arena(), "%s/runs.csv", results.output_directory),
                           name);
}

struct column read_summary_column(struct execution results, const char *name) {
    return read_csv_column(ebb_format(get_test_arena(), "%s/summary.csv", results.output_directory),
                           name);
}

double read_metric(struct execution results, const char *name) {
    const struct column column = read_runs_column(results, name);
    require_that(column.count == 1, "expected one run, not %zu", column.count);
    return column.values[0];
}

const char *get_run_path(struct execution results, size_t run, const char *file) {
    const struct column runs = read_runs_column(results, "run");
    require_that(run < runs.count, "there are only %zu runs", runs.count);
    return ebb_format(get_test_arena(), "%s/runs/%s/%s", results.output_directory, runs.texts[run],
                      file);
}

struct column read_table_column(struct execution results, const char *file, const char *name) {
    return read_csv_column(get_run_path(results, 0, file), name);
}

struct column read_series_column(struct execution results, size_t run, const char *name) {
    return read_csv_column(get_run_path(results, run, "series.csv"), name);
}

static glob_t find_csv_files(struct execution results) {
    glob_t files = {};
    glob(ebb_format(get_test_arena(), "%s/*.csv", results.output_directory), 0, NULL, &files);
    glob(ebb_format(get_test_arena(), "%s/runs/*/*.csv", results.output_directory), GLOB_APPEND,
         NULL, &files);
    glob(ebb_format(get_test_arena(), "%s/runs/*/*/*.csv", results.output_directory), GLOB_APPEND,
         NULL, &files);
    return files;
}

void assert_same_results(struct execution expected, struct execution actual) {
    glob_t expected_files = find_csv_files(expected);
    glob_t actual_files = find_csv_files(actual);
    require_that(expected_files.gl_pathc == actual_files.gl_pathc && expected_files.gl_pathc > 0,
                 "the CSV file counts are %zu and %zu", expected_files.gl_pathc,
                 actual_files.gl_pathc);
    for (size_t i = 0; i < expected_files.gl_pathc; i++) {
        const char *name = expected_files.gl_pathv[i] + strlen(expected.output_directory);
        const char *actual_path =
            ebb_format(get_test_arena(), "%s%s", actual.output_directory, name);
        require_that(
            strcmp(read_test_file(expected_files.gl_pathv[i]), read_test_file(actual_path)) == 0,
            "%s differs", name);
    }
    globfree(&expected_files);
    globfree(&actual_files);
}

const void *decode_settings(const struct ebb_keys *keys, const char *text) {
    struct ebb_error error = {};
    const void *settings = ebb_decode_text(get_test_arena(), NULL, keys, "settings", text, &error);
    require_that(settings != NULL, "%s", error.message);
    return settings;
}
