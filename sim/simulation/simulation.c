/* The stages of a run, from loading the platform to recording the metrics. */
#include "simulation/simulation.h"

#include "base/clock.h"
#include "kernel/host.h"
#include "kernel/node_table.h"
#include "kernel/trace_filter.h"
#include "platform/load.h"
#include "platform/routes.h"
#include "simulation/backend_selection.h"
#include "simulation/coordinator.h"
#include "simulation/fault_schedule.h"
#include "simulation/handovers.h"
#include "simulation/live_run.h"
#include "simulation/metrics.h"
#include "simulation/network_report.h"
#include "simulation/output_files.h"
#include "simulation/trace_output.h"

#include <sys/resource.h>

/* What a run adds to the process that it is forked from, before any host is added. */
constexpr double PROCESS_BYTES = 10e6;
constexpr double SIMGRID_HOST_BYTES = 3e3;
constexpr uint32_t MAX_UNCOLLAPSED_HOSTS = 20'000;
constexpr size_t COORDINATOR_STACK_BYTES = 16 << 20;

[[nodiscard]] static bool prepare_platform(struct ebb_run *run, struct ebb_error *error) {
    const struct ebb_simulation_settings *settings = run->request->settings;
    struct ebb_kernel *kernel = &run->kernel;
    if (!ebb_select_backend(run, error)) {
        return false;
    }
    const uint32_t max_simgrid_hosts = kernel->backend.capabilities & EBB_SUPPORTS_COLLAPSED_LEAVES
                                           ? MAX_UNCOLLAPSED_HOSTS
                                           : UINT32_MAX;
    const struct ebb_platform_options options = {
        .diagnostics = &run->diagnostics,
        .run = run,
        .seed = run->request->seed,
        .has_host_actors = max_simgrid_hosts == UINT32_MAX,
        .buffer_bytes = settings->network.buffer,
        .max_simgrid_hosts = run->request->mode == EBB_MODE_SIMULATE ? max_simgrid_hosts : 0,
    };
    const double start_time = ebb_get_wall_time();
    if (!ebb_load_platform(&run->platform, run->arena, &settings->platform, options, error)) {
        return false;
    }
    run->result->load_time = ebb_get_wall_time() - start_time;
    const uint32_t host_count = run->platform.host_count;
    const bool is_collapsed = host_count > max_simgrid_hosts && run->platform.file == NULL;
    ebb_expect_memory(run, PROCESS_BYTES + host_count * (kernel->backend.bytes_per_host +
                                                         (is_collapsed ? 0 : SIMGRID_HOST_BYTES)));
    ebb_init_kernel(kernel, run->arena, &run->platform);
    kernel->mtu = (uint32_t)settings->network.mtu;
    if (!isnan(settings->duration)) {
        kernel->end_time = ebb_to_ticks(settings->duration);
    }
    if (settings->observe.hosts || ebb_settings_have_energy(settings)) {
        kernel->host_usage = EBB_NEW(run->arena, struct ebb_host_usage, host_count);
        kernel->is_metered = kernel->is_instrumented = true;
    }
    if (ebb_settings_have_energy(settings) &&
        !(kernel->backend.capabilities & EBB_SUPPORTS_ENERGY)) {
        return ebb_reject(run, settings->platform, error,
                          "network.model %s does not support battery and idle_power",
                          kernel->backend.name);
    }
    return ebb_create_fault_schedule(run, error);
}

[[nodiscard]] static bool prepare_models(struct ebb_run *run, struct ebb_error *error) {
    for (size_t i = 0; i < run->request->section_count; i++) {
        const struct ebb_model_section *section = &run->request->sections[i];
        run->current = &run->instances[i];
        *run->current = (struct ebb_model_instance){
            .owner.name = section->model->name,
            .model = section->model,
            .state = ebb_allocate(run->arena, 1, section->model->state_size),
        };
        if (!section->model->prepare(run, run->current->state, section->settings, error) ||
            !ebb_run_check_error(run, error)) {
            return false;
        }
    }
    return true;
}

[[nodiscard]] static bool validate_speeds(struct ebb_run *run, struct ebb_error *error) {
    for (size_t i = 0; run->platform.file != NULL && i < run->kernel.group_count; i++) {
        const struct ebb_node_group *group = &run->kernel.groups[i];
        for (uint32_t node = 0; group->role.computes && node < group->addresses.count; node++) {
            const uint32_t host = ebb_get_group_host(group, node);
            if (run->platform.hosts[host].speed <= 0) {
                return ebb_reject(run, run->request->settings->platform->file, error,
                                  "host '%s' has a speed of 0, but %s computes on it",
                                  ebb_get_host_name(&run->platform, host), group->owner->name);
            }
        }
    }
    return true;
}

/* Models may add nodes as late as `start`, so a simulation validates after that stage. */
[[nodiscard]] static bool validate_nodes(struct ebb_run *run, struct ebb_error *error) {
    const struct ebb_simulation_request *request = run->request;
    const bool has_nodes = run->kernel.group_count > 0;
    run->result->network = has_nodes ? run->kernel.backend.name : "none";
    if (has_nodes && isnan(request->settings->duration) && isnan(run->workload_end)) {
        return ebb_reject(run, request->settings->duration, error,
                          "the scenario needs a duration, such as 100s, since its nodes never "
                          "stop by themselves");
    }
    if (!validate_speeds(run, error) || !ebb_enable_host_switches(run, error) ||
        !ebb_validate_live_run(run, error)) {
        return false;
    }
    if (request->trace == NULL || (request->mode != EBB_MODE_SIMULATE && !has_nodes)) {
        return true;
    }
    run->kernel.trace = ebb_parse_trace_filter(&run->kernel, request->trace, error);
    run->kernel.is_instrumented = true;
    return run->kernel.trace != NULL;
}

enum stage {
    EXPLAIN,
    START,
    FINISH,
};

[[nodiscard]] static bool call_models(struct ebb_run *run, enum stage stage,
                                      struct ebb_error *error) {
    for (size_t i = 0; i < run->request->section_count && ebb_run_check_error(run, error); i++) {
        run->current = &run->instances[i];
        const struct ebb_model *model = run->current->model;
        void *state = run->current->state;
        if ((stage == EXPLAIN && model->explain != NULL &&
             !model->explain(run, state, run->request->log, error)) ||
            (stage == START && model->start != NULL && !model->start(run, state, error)) ||
            (stage == FINISH && model->finish != NULL && !model->finish(run, state, error))) {
            return false;
        }
    }
    return ebb_run_check_error(run, error);
}

static bool is_awaiting_hosts(const struct ebb_kernel *kernel) {
    return ebb_is_awaiting_hosts((const struct ebb_run *)kernel);
}

static void forward_warning(struct ebb_kernel *kernel, const char *message) {
    const struct ebb_simulation_request *request = ((const struct ebb_run *)kernel)->request;
    if (request->warn != NULL) {
        request->warn(request->context, message);
    }
}

struct coordinator {
    struct ebb_run *run;
    struct ebb_error *error;
    bool has_succeeded;
};

static void run_coordinator(void *context) {
    struct coordinator *coordinator = context;
    struct ebb_run *run = coordinator->run;
    struct ebb_kernel *kernel = &run->kernel;
    kernel->backend.create(kernel, run->request->threads);
    const double start_time = ebb_get_wall_time();
    ebb_boot_hosts(kernel);
    ebb_schedule_invariant_check(run);
    ebb_start_network_report(run);
    ebb_start_trace_output(run);
    ebb_start_moving_hosts(run);
    const bool has_reached_end = ebb_run_event_loop(run, coordinator->error);
    run->result->event_time = ebb_get_wall_time() - start_time;
    run->observer_callback = EBB_IN_FINISH;
    coordinator->has_succeeded = has_reached_end && call_models(run, FINISH, coordinator->error);
    if (coordinator->has_succeeded) {
        ebb_finalize_metrics(run);
        ebb_report_ineffective_faults(run);
    }
    ebb_shut_down_hosts(kernel);
    kernel->backend.destroy(kernel);
    ebb_release_workers(kernel);
}

[[nodiscard]] static bool run_simulation(struct ebb_run *run, struct ebb_error *error) {
    struct ebb_kernel *kernel = &run->kernel;
    if (!call_models(run, START, error) || !validate_nodes(run, error)) {
        return false;
    }
    if (!isnan(run->workload_end)) {
        ebb_update_end_time(run);
    }
    ebb_finalize_node_table(kernel, run->request->seed);
    kernel->is_awaiting_hosts = is_awaiting_hosts;
    kernel->warn = forward_warning;
    struct coordinator coordinator = {.run = run, .error = error};
    if (run->request->cluster.is_agent) {
        return ebb_run_agent(run, error);
    }
    if (ebb_is_live_run(run) && !ebb_start_live_run(run, error)) {
        return false;
    }
    if (run->platform.host_count > 0 && !ebb_is_live_run(run)) {
        ebb_simgrid_start_actor(run->platform.coordinator_host, COORDINATOR_STACK_BYTES,
                                run_coordinator, &coordinator);
        ebb_simgrid_run();
    } else {
        run_coordinator(&coordinator);
    }
    return coordinator.has_succeeded ||
           (error->status == EBB_OK &&
            ebb_fail(error, "SimGrid stopped before the end of the run"));
}

static double get_peak_resident_bytes(void) {
    struct rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return 1024 * (double)usage.ru_maxrss;
}

[[nodiscard]] static bool execute_stages(struct ebb_run *run, struct ebb_error *error) {
    ebb_expect_memory(run, get_peak_resident_bytes()); /* mainly the decoded scenario */
    if (!prepare_platform(run, error) || !prepare_models(run, error)) {
        return false;
    }
    run->result->memory = fmax(run->result->memory, get_peak_resident_bytes());
    switch (run->request->mode) {
    case EBB_MODE_CHECK:
        return validate_nodes(run, error);
    case EBB_MODE_EXPLAIN:
        return call_models(run, EXPLAIN, error);
    case EBB_MODE_SIMULATE:
        break;
    }
    return run_simulation(run, error);
}

bool ebb_execute_simulation(const struct ebb_simulation_request *request, struct ebb_arena *arena,
                            struct ebb_simulation_result *result, struct ebb_error *error) {
    struct ebb_run *run = EBB_NEW(arena, struct ebb_run, 1);
    run->request = request;
    run->result = result;
    run->diagnostics = (struct ebb_diagnostics){request->locate, request->context,
                                                &result->info_messages, &result->inputs};
    run->arena = arena;
    run->instances = EBB_NEW(arena, struct ebb_model_instance, request->section_count);
    run->workload_end = NAN;
    run->metrics = ebb_create_metric_store(arena);
    run->output_files = ebb_create_output_files(arena);
    result->network = "none";

    const bool ok = execute_stages(run, error);
    for (size_t i = request->section_count; i-- > 0;) {
        const struct ebb_model_instance *instance = &run->instances[i];
        if (instance->model != NULL && instance->model->release != NULL) {
            instance->model->release(instance->state);
        }
    }
    ebb_destroy_route_table(&run->platform);
    ebb_destroy_global_events(&run->global_events);
    ebb_close_output_files(run);
    return ok && ebb_run_check_error(run, error);
}

const char *ebb_get_simgrid_version(struct ebb_arena *arena) {
    return ebb_format(arena, "%s", ebb_simgrid_get_version());
}
