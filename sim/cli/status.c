#include "cli/status.h"

constexpr size_t MAX_LISTED = 20; /* runs per status */

static const char *const status_names[EBB_LIVE_STATUS_COUNT] = {"done", "running", "queued",
                                                                "failed", "missing"};

static void list_runs(const struct ebb_study_results *results, const enum ebb_live_status *statuses,
                      enum ebb_live_status selected, FILE *out) {
    size_t count = 0;
    for (size_t i = 0; i < results->runs.count; i++) {
        const struct ebb_run_result *run = &results->runs.items[i];
        if (statuses[i] == selected && count++ < MAX_LISTED) {
            const bool has_reason = run->failure_reason != NULL && selected >= EBB_LIVE_FAILED;
            fprintf(
                out, "  %-8s %s%s%s\n", status_names[selected],
                ebb_format_run_label(results->arena, results->study, run->point, run->repetition),
                has_reason ? ": " : "", has_reason ? run->failure_reason : "");
        }
    }
    if (count > MAX_LISTED) {
        fprintf(out, "  %-8s and %zu more\n", status_names[selected], count - MAX_LISTED);
    }
}

void ebb_print_status(const struct ebb_study_results *results, const enum ebb_live_status *statuses,
                      FILE *out) {
    const struct ebb_study *study = results->study;
    size_t counts[EBB_LIVE_STATUS_COUNT] = {};
    for (size_t i = 0; i < results->runs.count; i++) {
        counts[statuses[i]]++;
    }

    fprintf(out, "%s: %zu run%s at %zu point%s:", study->name, results->runs.count,
            ebb_plural(results->runs.count), study->points.count, ebb_plural(study->points.count));
    for (enum ebb_live_status status = EBB_LIVE_DONE; status < EBB_LIVE_STATUS_COUNT; status++) {
        if (status != EBB_LIVE_QUEUED || counts[status] > 0) {
            fprintf(out, "%s %zu %s", status > EBB_LIVE_DONE ? "," : "", counts[status],
                    status_names[status]);
        }
    }
    fputc('\n', out);
    for (enum ebb_live_status status = EBB_LIVE_RUNNING; status < EBB_LIVE_STATUS_COUNT; status++) {
        list_runs(results, statuses, status, out);
    }
}
