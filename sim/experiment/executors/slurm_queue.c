#include "experiment/executors/slurm_queue.h"

#include <ebbsim/text.h>

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

[[nodiscard]] static bool run_program(struct ebb_arena *arena, const ebb_names *argv, int stdout_fd,
                                      int stderr_fd, struct ebb_error *error) {
    char **arguments = EBB_NEW(arena, char *, argv->count + 1);
    for (size_t i = 0; i < argv->count; i++) {
        arguments[i] = ebb_format(arena, "%s", argv->items[i]);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDERR_FILENO);
    pid_t child = 0;
    const int spawn_error =
        posix_spawnp(&child, argv->items[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (spawn_error != 0) {
        return ebb_fail(error, "cannot run Slurm's %s: %s", argv->items[0], strerror(spawn_error));
    }
    int status = 0;
    if (waitpid(child, &status, 0) == child && status == 0) {
        return true;
    }
    char *stderr_text = ebb_read_descriptor(arena, stderr_fd);
    for (char *end = strchr(stderr_text, '\0'); end > stderr_text && end[-1] == '\n'; end--) {
        end[-1] = '\0';
    }
    return ebb_fail(error, "Slurm's %s failed:\n%s", argv->items[0], stderr_text);
}

char *ebb_run_slurm_command(struct ebb_arena *arena, const ebb_names *argv,
                            struct ebb_error *error) {
    const int stdout_fd = memfd_create("stdout", MFD_CLOEXEC);
    const int stderr_fd = memfd_create("stderr", MFD_CLOEXEC);
    char *text = run_program(arena, argv, stdout_fd, stderr_fd, error)
                     ? ebb_read_descriptor(arena, stdout_fd)
                     : NULL;
    close(stdout_fd);
    close(stderr_fd);
    return text;
}

/* Reads a decimal number of at most 19 digits, which cannot overflow. */
static bool read_index(FILE *file, size_t *index) {
    char digits[20];
    if (fscanf(file, " %19[0-9]", digits) != 1) {
        return false;
    }
    *index = strtoul(digits, NULL, 10);
    return true;
}

bool ebb_read_task_assignment(FILE *file, struct ebb_task_assignment *assignment) {
    return read_index(file, &assignment->task) && read_index(file, &assignment->point) &&
           fscanf(file, "%47s", assignment->run.text) == 1;
}

/* Returns one line "JOB INDEX" for each of the user's tasks. It does not filter by job ID, because
 * squeue fails for a job that Slurm has purged. */
[[nodiscard]] static char *list_tasks(struct ebb_arena *arena, const char *cluster,
                                      struct ebb_error *error) {
    static const char *const fixed_arguments[] = {"squeue",  "--me",       "--all",
                                                  "--array", "--noheader", "--format=%F %K"};
    ebb_names argv = {};
    for (size_t i = 0; i < EBB_COUNT(fixed_arguments); i++) {
        EBB_PUSH(arena, argv, fixed_arguments[i]);
    }
    if (cluster != NULL) {
        EBB_PUSH(arena, argv, ebb_format(arena, "--clusters=%s", cluster));
    }
    /* These environment variables would filter tasks out of squeue's output. */
    static const char *const filters[] = {"SQUEUE_STATES", "SQUEUE_PARTITION", "SQUEUE_ACCOUNT",
                                          "SQUEUE_NAMES",  "SQUEUE_QOS",       "SQUEUE_LICENSES",
                                          "SQUEUE_USERS"};
    for (size_t i = 0; i < EBB_COUNT(filters); i++) {
        unsetenv(filters[i]);
    }
    return ebb_run_slurm_command(arena, &argv, error);
}

/* A line of jobs.txt holds the index of an array's first task, then JOB or JOB;CLUSTER. */
[[nodiscard]] static bool find_queued_tasks(FILE *jobs, struct ebb_map *tasks,
                                            struct ebb_error *error) {
    struct ebb_map first_task_by_job = {.arena = tasks->arena};
    size_t first = 0;
    char job[256] = "";
    while (read_index(jobs, &first) && fscanf(jobs, "%255s", job) == 1) {
        *ebb_map_at(&first_task_by_job, job, strcspn(job, ";")) = first;
    }
    const char *cluster = strchr(job, ';');
    char *lines = list_tasks(tasks->arena, cluster != NULL ? cluster + 1 : NULL, error);
    if (lines == NULL) {
        return false;
    }
    for (const char *line = strsep(&lines, "\n"); line != NULL; line = strsep(&lines, "\n")) {
        const size_t length = strcspn(line, " ");
        first = ebb_map_get(&first_task_by_job, line, length);
        if (first != EBB_ABSENT) {
            const size_t task = first + strtoul(line + length, NULL, 10);
            *ebb_map_at(tasks, &task, sizeof task) = task;
        }
    }
    return true;
}

static void add_runs(const char *path, const struct ebb_map *tasks, struct ebb_map *runs) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return;
    }
    for (struct ebb_task_assignment line; ebb_read_task_assignment(file, &line);) {
        size_t *state = ebb_map_at(runs, line.run.text, strlen(line.run.text));
        const bool queued = ebb_map_get(tasks, &line.task, sizeof line.task) != EBB_ABSENT;
        *state = queued || *state == EBB_SUBMISSION_QUEUED ? EBB_SUBMISSION_QUEUED
                                                           : EBB_SUBMISSION_ENDED;
    }
    fclose(file);
}

bool ebb_read_slurm_queue(struct ebb_arena *arena, const char *directory,
                          struct ebb_slurm_queue *queue, struct ebb_error *error) {
    *queue = (struct ebb_slurm_queue){.runs.arena = arena};
    const char *parent = ebb_join_path(arena, directory, EBB_SLURM_DIRECTORY);
    const ebb_names submissions = ebb_list_directory(arena, parent);
    for (size_t i = 0; i < submissions.count; i++) {
        const char *submission = ebb_join_path(arena, parent, submissions.items[i]);
        FILE *jobs = fopen(ebb_join_path(arena, submission, "jobs.txt"), "re");
        if (jobs == NULL) {
            continue;
        }
        struct ebb_map tasks = {.arena = arena};
        const bool ok = find_queued_tasks(jobs, &tasks, error);
        fclose(jobs);
        if (!ok) {
            return false;
        }
        add_runs(ebb_join_path(arena, submission, "runs.txt"), &tasks, &queue->runs);
        if (tasks.count == 0) {
            EBB_PUSH(arena, queue->ended, submission);
        }
    }
    return true;
}

void ebb_mark_submissions_collected(const struct ebb_slurm_queue *queue) {
    for (size_t i = 0; i < queue->ended.count; i++) {
        rename(ebb_join_path(queue->runs.arena, queue->ended.items[i], "jobs.txt"),
               ebb_join_path(queue->runs.arena, queue->ended.items[i], "collected.txt"));
    }
}
