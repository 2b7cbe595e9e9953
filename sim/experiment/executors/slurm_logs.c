#include "experiment/executors/slurm_logs.h"

#include "base/clock.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

/* Seconds; NFS's default `acdirmax` is 60. */
constexpr double VISIBILITY_TIMEOUT = 70;

/* A line of runs.txt, with the path of its task's log. */
struct logged_run {
    struct ebb_run_name name;
    const char *log; /* NULL if there is none */
};

typedef EBB_VECTOR(struct logged_run) logged_runs;

static logged_runs list_logged_runs(struct ebb_arena *arena, const char *submission) {
    const ebb_names files = ebb_list_directory(arena, submission);
    struct ebb_map file_by_task = {.arena = arena};
    for (size_t i = 0; i < files.count; i++) {
        char first_task[20];
        char array_index[20];
        if (sscanf(files.items[i], "task-%19[0-9]+%19[0-9]", first_task, array_index) == 2) {
            const size_t task = strtoul(first_task, NULL, 10) + strtoul(array_index, NULL, 10);
            *ebb_map_at(&file_by_task, &task, sizeof task) = i;
        }
    }
    logged_runs runs = {};
    FILE *file = fopen(ebb_join_path(arena, submission, "runs.txt"), "re");
    if (file == NULL) {
        return runs;
    }
    for (struct ebb_task_assignment line; ebb_read_task_assignment(file, &line);) {
        const size_t index = ebb_map_get(&file_by_task, &line.task, sizeof line.task);
        EBB_PUSH(arena, runs,
                 {line.run, index < files.count
                                ? ebb_join_path(arena, submission, files.items[index])
                                : NULL});
    }
    fclose(file);
    return runs;
}

const char *ebb_get_task_failure_reason(const struct ebb_study_plan *plan, const char *run_name) {
    struct ebb_arena *arena = plan->arena;
    const char *parent = ebb_join_path(arena, plan->study.directory, EBB_SLURM_DIRECTORY);
    const ebb_names submissions = ebb_list_directory(arena, parent);
    for (size_t i = submissions.count; i-- > 0;) {
        const logged_runs runs =
            list_logged_runs(arena, ebb_join_path(arena, parent, submissions.items[i]));
        for (size_t j = 0; j < runs.count; j++) {
            if (runs.items[j].log != NULL && strcmp(runs.items[j].name.text, run_name) == 0) {
                char *tail = ebb_read_file_tail(arena, runs.items[j].log);
                const char *last_line = "nothing";
                for (const char *line = strsep(&tail, "\n"); line != NULL;
                     line = strsep(&tail, "\n")) {
                    last_line = line[0] != '\0' ? line : last_line;
                }
                return ebb_format(arena, "last line of %s: %s", runs.items[j].log, last_line);
            }
        }
    }
    return "its task left no log: it was cancelled, or its node cannot write to this directory";
}

/* Whether the run's absence may be caused by caching: its task has recently logged success or, on
 * NFS, has no visible log. */
static bool may_be_hidden(struct ebb_arena *arena, const char *directory,
                          const struct logged_run *run) {
    if (ebb_path_exists(
            ebb_get_run_directory(arena, directory, EBB_RUNS_DIRECTORY, run->name.text)) ||
        ebb_path_exists(
            ebb_get_run_directory(arena, directory, EBB_ARCHIVED_RUNS_DIRECTORY, run->name.text))) {
        return false;
    }
    if (run->log == NULL) {
        struct statfs file_system;
        return statfs(directory, &file_system) == 0 && file_system.f_type == NFS_SUPER_MAGIC;
    }
    struct stat status;
    return strstr(ebb_read_file_tail(arena, run->log), EBB_TASK_COMPLETE_LINE) != NULL &&
           stat(run->log, &status) == 0 &&
           difftime(time(NULL), status.st_mtime) < VISIBILITY_TIMEOUT;
}

static bool has_hidden_runs(const char *directory, const ebb_names *submissions) {
    struct ebb_arena *arena = ebb_arena_create();
    /* Listing a directory revalidates its cached negative lookups. */
    ebb_list_directory(arena, ebb_join_path(arena, directory, EBB_RUNS_DIRECTORY));
    bool found = false;
    for (size_t i = 0; !found && i < submissions->count; i++) {
        const logged_runs runs = list_logged_runs(arena, submissions->items[i]);
        for (size_t j = 0; !found && j < runs.count; j++) {
            found = may_be_hidden(arena, directory, &runs.items[j]);
        }
    }
    ebb_arena_destroy(arena);
    return found;
}

void ebb_wait_for_task_results(const struct ebb_study_plan *plan,
                               const struct ebb_slurm_queue *queue) {
    const double deadline = ebb_get_wall_time() + VISIBILITY_TIMEOUT;
    for (bool is_first = true; queue->ended.count > 0 && ebb_get_wall_time() < deadline &&
                               has_hidden_runs(plan->study.directory, &queue->ended);
         is_first = false) {
        if (is_first) {
            plan->listener->on_warning(
                plan->listener->context,
                ebb_format(plan->arena,
                           "waiting up to %g s for the results of ended tasks to become visible",
                           VISIBILITY_TIMEOUT));
        }
        sleep(1);
    }
}
