#include "experiment/status.h"

#include "experiment/executors/slurm_queue.h"
#include "results/directory.h"

static enum ebb_live_status classify_run(const struct ebb_run_result *run,
                                         const struct ebb_output_directory *directory,
                                         const struct ebb_slurm_queue *queue) {
    if (run->state == EBB_RUN_OK) {
        return EBB_LIVE_DONE;
    }
    if (ebb_is_run_locked(directory, run->name.text)) {
        return EBB_LIVE_RUNNING;
    }
    if (ebb_map_get(&queue->runs, run->name.text, strlen(run->name.text)) ==
        EBB_SUBMISSION_QUEUED) {
        return EBB_LIVE_QUEUED;
    }
    return run->state == EBB_RUN_MISSING ? EBB_LIVE_MISSING : EBB_LIVE_FAILED;
}

struct ebb_study_status ebb_read_study_status(struct ebb_arena *arena,
                                              const struct ebb_study *study, ebb_names *warnings) {
    struct ebb_slurm_queue queue;
    struct ebb_error error;
    if (!ebb_read_slurm_queue(arena, study->directory, &queue, &error)) {
        EBB_PUSH(arena, *warnings,
                 ebb_format(arena, "queued runs show as missing, because %s", error.message));
    }
    /* Read after the queue, so that a run that ends in between appears in one of the two. */
    struct ebb_study_results *results = ebb_read_study_results(study);
    const struct ebb_output_directory directory =
        ebb_open_output_directory_read_only(arena, study->directory);
    enum ebb_live_status *statuses = EBB_NEW(arena, enum ebb_live_status, results->runs.count);
    for (size_t i = 0; i < results->runs.count; i++) {
        statuses[i] = classify_run(&results->runs.items[i], &directory, &queue);
    }
    ebb_close_output_directory(&directory);
    return (struct ebb_study_status){.results = results, .statuses = statuses};
}
