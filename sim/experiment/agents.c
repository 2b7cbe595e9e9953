#include "experiment/agents.h"

#include "experiment/task_files.h"

#include <limits.h>
#include <stdlib.h>

constexpr unsigned long MAX_MACHINES = 1 << 16;

struct ebb_cluster ebb_describe_cluster(const struct ebb_study_plan *plan) {
    const char *text = getenv("SLURM_JOB_NUM_NODES");
    const unsigned long count = text != NULL ? strtoul(text, NULL, 10) : 1;
    const uint32_t machine_count = count >= 1 && count <= MAX_MACHINES ? (uint32_t)count : 1;
    return (struct ebb_cluster){.machine_count = machine_count,
                                .core_count = machine_count * plan->machine.cores,
                                .is_agent = plan->options->is_agent};
}

const char *const *ebb_prepare_agents(const struct ebb_study_plan *plan, struct ebb_run_id run,
                                      const char *directory, struct ebb_error *error) {
    struct ebb_arena *arena = plan->arena;
    if (!ebb_create_directories(directory, error)) {
        return NULL;
    }
    const char *program = realpath("/proc/self/exe", EBB_NEW(arena, char, PATH_MAX));
    directory = realpath(directory, EBB_NEW(arena, char, PATH_MAX));
    if (program == NULL || directory == NULL) {
        (void)ebb_fail_with_errno(error, "find", "the program and its results");
        return NULL;
    }
    if (!ebb_save_task_files(plan, &(ebb_run_ids){&run, 1, 1}, 1, directory, error)) {
        return NULL;
    }
    const char *trace = plan->options->trace;
    const char *const command[] = {program,
                                   "run",
                                   ebb_join_path(arena, directory, EBB_SCENARIO_FILE),
                                   "--out",
                                   directory,
                                   "--task",
                                   ebb_format(arena, "%s/runs.txt:0", directory),
                                   "--agent",
                                   "--quiet",
                                   trace != NULL ? "--trace" : NULL,
                                   trace,
                                   NULL};
    return ebb_copy(arena, command, sizeof command);
}
