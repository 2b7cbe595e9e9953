#include "experiment/run_request.h"

#include "experiment/agents.h"

#include <ebbsim/text.h>

#include <signal.h>
#include <string.h>

#include <sys/wait.h>
#include <unistd.h>

struct callback_context {
    const struct ebb_run_request *request;
    const struct ebb_point *point;
    struct ebb_process_status *status; /* NULL unless the run has its own process */
};

static void locate_error(void *context, const void *member, size_t size, struct ebb_error *error) {
    ebb_point_locate(((const struct callback_context *)context)->point, member, size, error);
}

static void store_progress(void *context, double progress_fraction) {
    ((const struct callback_context *)context)->status->progress = progress_fraction;
}

static void report_warning(void *context, const char *message) {
    const struct callback_context *callback_context = context;
    const struct ebb_run_request *request = callback_context->request;
    const struct ebb_study_plan *plan = request->plan;
    if (callback_context->status != NULL) {
        ebb_post_process_message(callback_context->status, message);
    } else {
        plan->listener->on_run_warning(plan->listener->context,
                                       ebb_get_planned_run_name(plan, request->run).text, message);
    }
}

[[nodiscard]] static bool run_simulation(const struct ebb_run_request *request, FILE *log,
                                         struct callback_context *callback_context,
                                         struct ebb_arena *arena,
                                         struct ebb_simulation_result *simulation_result,
                                         struct ebb_error *error) {
    const struct ebb_point *point =
        ebb_scenario_decode_point(request->plan->scenario, request->run.point, arena, error);
    if (point == NULL) {
        return false;
    }
    callback_context->point = point;
    struct ebb_cluster cluster = ebb_describe_cluster(request->plan);
    const char *agent_directory = NULL;
    if (request->mode == EBB_MODE_SIMULATE && ebb_settings_are_live(point->settings) &&
        cluster.machine_count > 1 && !cluster.is_agent) {
        agent_directory = ebb_join_path(arena, request->directory, ".agents");
        cluster.agent_command =
            ebb_prepare_agents(request->plan, request->run, agent_directory, error);
        if (cluster.agent_command == NULL) {
            return false;
        }
    }
    const struct ebb_simulation_request simulation_request = {
        .mode = request->mode,
        .settings = point->settings,
        .sections = point->sections.items,
        .section_count = point->sections.count,
        .seed = ebb_derive_repetition_seed(point->seed, request->run.repetition),
        .threads = request->threads,
        .cluster = cluster,
        .trace = request->plan->options->trace,
        .trace_format = request->plan->options->trace_format,
        .memory_limit = isfinite(request->memory_limit) ? request->memory_limit : 0,
        .output_directory = request->directory,
        .log = log,
        .context = callback_context,
        .locate = locate_error,
        .progress = callback_context->status != NULL ? store_progress : NULL,
        .warn = report_warning,
    };
    const bool ok = ebb_execute_simulation(&simulation_request, arena, simulation_result, error);
    if (agent_directory != NULL) {
        ebb_remove_tree(agent_directory);
    }
    return ok && ((fflush(log) == 0 && !ferror(log)) || ebb_fail(error, "cannot write the log"));
}

json_t *ebb_execute_run(const struct ebb_run_request *request, FILE *log,
                        struct ebb_process_status *status) {
    struct callback_context callback_context = {.request = request, .status = status};
    struct ebb_simulation_result local_result = {};
    struct ebb_simulation_result *simulation_result =
        request->simulation_result != NULL ? request->simulation_result : &local_result;
    struct ebb_error error = {};
    const bool ok = run_simulation(request, log, &callback_context, request->plan->arena,
                                   simulation_result, &error);
    json_t *reply = ebb_encode_simulation_result(simulation_result);
    if (callback_context.point != NULL) {
        static const char *const names[] = {[EBB_FAULTS_AUTO] = "auto",
                                            [EBB_FAULTS_EXPECTED] = "yes",
                                            [EBB_FAULTS_NOT_EXPECTED] = "no"};
        json_object_set_new(reply, "faults_expected",
                            json_string(names[callback_context.point->settings->faults.expected]));
    }
    if (!ok) {
        json_object_set_new(reply, "error", ebb_json_from_string(error.message));
        json_object_set_new(reply, "bad_input", json_boolean(error.status == EBB_BAD_INPUT));
    }
    return reply;
}

json_t *ebb_execute_run_in_child(const void *request, struct ebb_process_status *status) {
    /* Line-buffered, so that a crash loses no complete line. */
    FILE *log = fdopen(STDOUT_FILENO, "w");
    if (log == NULL) {
        return NULL;
    }
    setvbuf(log, NULL, _IOLBF, 0);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Stream): it shares stdout's descriptor until exit */
    return ebb_execute_run(request, log, status);
}

/* Returns ": " and the message after the first known diagnostic prefix in `output`, or "". */
static const char *extract_crash_cause(struct ebb_arena *arena, const char *output) {
    static const char *const prefixes[] = {"ebbsim: ",        "SUMMARY: ", "CRITICAL] ",
                                           "runtime error: ", "libgomp: ", "SimGrid: "};
    for (size_t i = 0; i < EBB_COUNT(prefixes); i++) {
        const char *found = strstr(output, prefixes[i]);
        if (found != NULL) {
            found += strlen(prefixes[i]);
            return ebb_format(arena, ": %.*s", (int)strcspn(found, "\n"), found);
        }
    }
    return "";
}

bool ebb_check_process_result(const struct ebb_study_plan *plan,
                              const struct ebb_process_result *process_result,
                              struct ebb_error *error) {
    if (process_result->reply != NULL) {
        const char *message = json_string_value(json_object_get(process_result->reply, "error"));
        if (message != NULL && json_is_true(json_object_get(process_result->reply, "bad_input"))) {
            return ebb_bad_input(error, "%s", message);
        }
        return message == NULL || ebb_fail(error, "%s", message);
    }
    if (process_result->timed_out) {
        return ebb_fail(error, "stopped at the time limit of %g s", plan->settings->time_limit);
    }
    const char *cause = extract_crash_cause(plan->arena, process_result->output_tail);
    if (!WIFSIGNALED(process_result->status)) {
        return ebb_fail(error, "exited before finishing, with exit code %d%s",
                        WEXITSTATUS(process_result->status), cause);
    }
    if (WTERMSIG(process_result->status) == SIGKILL) {
        return ebb_fail(error, "killed at %s, perhaps for lack of memory",
                        ebb_format_memory_size(plan->arena, process_result->peak_memory));
    }
    return ebb_fail(error, "crashed (%s)%s", strsignal(WTERMSIG(process_result->status)), cause);
}

[[nodiscard]] static bool verify_identity(const struct ebb_run_request *request, json_t *record,
                                          struct ebb_error *error) {
    const struct ebb_point_identity planned =
        request->plan->study.points.items[request->run.point].identity;
    struct ebb_study_point current;
    return ebb_identify_point(request->plan, request->run.point, &current, record, error) &&
           ((current.identity.settings == planned.settings &&
             current.identity.sources == planned.sources) ||
            ebb_fail(error, "an input file changed while the study ran, so it has stopped; the "
                            "finished runs are those of the file as it was"));
}

bool ebb_record_run(const struct ebb_run_request *request,
                    const struct ebb_process_result *process_result, struct ebb_error *error) {
    const struct ebb_study_plan *plan = request->plan;
    struct ebb_error failure = {};
    const bool succeeded = ebb_check_process_result(plan, process_result, &failure);
    const enum ebb_run_state failure_state =
        process_result->timed_out ? EBB_RUN_TIMEOUT : EBB_RUN_FAILED;
    const struct ebb_run_name name = ebb_get_planned_run_name(plan, request->run);
    const struct ebb_run_record record = {
        .name = name.text,
        .state = succeeded ? EBB_RUN_OK : failure_state,
        .repetition = request->run.repetition,
        .seed = ebb_derive_repetition_seed(plan->study.points.items[request->run.point].seed,
                                           request->run.repetition),
        .threads = request->threads,
        .wall_time = process_result->wall_time,
        .cpu_time = process_result->cpu_time,
        .peak_memory = process_result->peak_memory,
        .error_message = failure.message,
        .provenance = json_object(),
        .simulation_result = process_result->reply,
    };
    const bool ok = verify_identity(request, record.provenance, error) &&
                    ebb_write_run_record(request->directory, &record, error);
    json_decref(record.provenance);
    return ok;
}
