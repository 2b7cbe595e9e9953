#include "simulation/live_run.h"

#include "backends/express/express.h"
#include "backends/live/launcher.h"
#include "backends/live/live.h"
#include "simulation/fault_schedule.h"

#include <ebbsim/numbers.h>

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* What a worker process does not share with the coordinator, apart from its nodes. */
constexpr double WORKER_BYTES = 1e6;
/* Above these, the run gets a warning. */
constexpr double MAX_MEAN_LAG_SECONDS = 0.01;
constexpr double MAX_LOST_FRACTION = 0.001;
/* A mirror with this inspection copies the states themselves. */
constexpr uint32_t NO_INSPECTION = UINT32_MAX;
constexpr size_t GUARD_BYTES = (size_t)16 << 30;

static struct ebb_live_settings get_settings(const struct ebb_run *run) {
    const struct ebb_simulation_request *request = run->request;
    struct ebb_live_settings settings =
        request->settings->live != NULL
            ? *request->settings->live
            : (struct ebb_live_settings){.processes = EBB_UNSET, .speed = 1, .latency = true};
    if (settings.processes == EBB_UNSET) {
        settings.processes = EBB_MIN(request->cluster.core_count, EBB_MAX_PROCESSES);
    }
    settings.processes = EBB_MIN(settings.processes, run->platform.host_count);
    return settings;
}

bool ebb_is_live_run(const struct ebb_run *run) {
    return ebb_settings_are_live(run->request->settings) && run->kernel.group_count > 0;
}

static void describe_emulation(struct ebb_run *run) {
    const struct ebb_simulation_settings *settings = run->request->settings;
    bool has_loss = settings->network.loss > 0;
    for (uint32_t link = 0; link < run->platform.link_count; link++) {
        has_loss |= run->platform.links[link].loss_probability > 0;
    }
    const bool emulates_latency = get_settings(run).latency;
    ebb_remark(run,
               "Live runs are not reproducible. Real: the clock, UDP datagrams %s, their "
               "bandwidth%s and queueing. Emulated: %s%s%s%s%sthe time of computations.",
               run->request->cluster.machine_count > 1 ? "between the machines of a Slurm job"
                                                       : "over loopback",
               emulates_latency ? "" : ", latency", emulates_latency ? "link latency, " : "",
               settings->network.jitter > 0 ? "jitter, " : "", has_loss ? "loss, " : "",
               settings->faults.churn != NULL || settings->faults.events.count > 0 ? "faults, "
                                                                                   : "",
               run->kernel.has_local_clocks ? "clock errors, " : "");
}

bool ebb_validate_live_run(struct ebb_run *run, struct ebb_error *error) {
    const struct ebb_simulation_settings *settings = run->request->settings;
    if (!ebb_settings_are_live(settings)) {
        return true;
    }
    if (run->kernel.group_count == 0) {
        run->kernel.backend = ebb_express_backend; /* only to execute the global events */
        return true;
    }
    if (run->platform.has_host_profiles || run->platform.has_link_profiles) {
        return ebb_reject(run, settings->network.model, error,
                          "live cannot follow the profiles of a platform file, which run on "
                          "SimGrid's clock; express and flow can");
    }
    for (size_t i = 0; i < run->kernel.group_count; i++) {
        const struct ebb_node_group *group = &run->kernel.groups[i];
        if (group->role.serial) {
            return ebb_reject(run, settings->network.model, error,
                              "%s cannot run live: its role '%s' is serial, so its nodes may share "
                              "memory, which worker processes do not",
                              group->owner->name, group->role.name);
        }
    }
    ebb_expect_memory(run, WORKER_BYTES * (double)get_settings(run).processes);
    run->result->is_irreproducible = true;
    describe_emulation(run);
    return true;
}

static const void *read_node(const struct ebb_kernel *kernel, const struct ebb_mirror *mirror,
                             uint32_t index) {
    return mirror->inspection == NO_INSPECTION
               ? ebb_get_node_state(mirror->group, index)
               : ebb_evaluate_inspection((const struct ebb_run *)kernel, mirror->inspection, index);
}

static int64_t apply_faults(struct ebb_kernel *kernel) {
    struct ebb_run *run = (struct ebb_run *)kernel;
    while (ebb_peek_global_event_time(&run->global_events) <= kernel->now) {
        const struct ebb_global_event event = ebb_pop_global_event(&run->global_events);
        if (event.type >= EBB_FAULT_BEGIN_EVENT) {
            ebb_apply_fault(run, event);
        }
    }
    return ebb_peek_global_event_time(&run->global_events);
}

/* The observers get the results of each inspection, and the states of the groups that have none. */
static void add_mirrors(struct ebb_run *run, struct ebb_live_config *config) {
    for (uint32_t id = 0; id < run->inspections.count; id++) {
        struct ebb_registered_inspection *registered = &run->inspections.items[id];
        const struct ebb_inspection *inspection = &registered->inspection;
        const struct ebb_node_group *group =
            ebb_get_node_group(&run->kernel, inspection->nodes.first);
        registered->remote_results =
            ebb_allocate(run->arena, group->addresses.count, registered->stride);
        EBB_PUSH(run->arena, config->mirrors,
                 {group, inspection->callbacks, inspection->result_size, registered->stride,
                  registered->remote_results, id});
    }
    for (size_t i = 0; i < run->kernel.group_count; i++) {
        const struct ebb_node_group *group = &run->kernel.groups[i];
        if (!ebb_has_inspection(run, group)) {
            EBB_PUSH(run->arena, config->mirrors,
                     {group, EBB_IN_OBSERVE | EBB_IN_INVARIANT | EBB_IN_FINISH,
                      group->role.state_size, group->stride, group->states, NO_INSPECTION});
        }
    }
}

static struct ebb_live_config *create_config(struct ebb_run *run) {
    const struct ebb_live_settings settings = get_settings(run);
    struct ebb_live_config *config = EBB_NEW(run->arena, struct ebb_live_config, 1);
    *config = (struct ebb_live_config){
        .kernel = &run->kernel,
        .process_count = (uint32_t)settings.processes,
        .speed = settings.speed,
        .emulates_latency = settings.latency,
        .read_node = read_node,
        .apply_faults = apply_faults,
    };
    add_mirrors(run, config);
    return config;
}

/* The handler is reset when it is entered, so the repeated access ends the process. */
static void explain_fault(int, siginfo_t *info, void *) {
    static const char message[] =
        "ebbsim: the observer may have followed a pointer in a node's state or note, which is not "
        "valid outside the node's worker process; use ebb_add_inspection\n";
    if ((uintptr_t)info->si_addr > UINT16_MAX) {
        [[maybe_unused]] const ssize_t size = write(STDERR_FILENO, message, sizeof message - 1);
    }
}

/* Right after the fork, the next free addresses are those where the workers place their heaps. They
 * stay inaccessible here, unless a limit on the address space prevents it. */
static void guard_worker_heaps(void) {
    [[maybe_unused]] const void *guard =
        mmap(NULL, GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    const struct sigaction action = {.sa_sigaction = explain_fault,
                                     .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)};
    sigaction(SIGSEGV, &action, NULL);
}

bool ebb_start_live_run(struct ebb_run *run, struct ebb_error *error) {
    struct ebb_live_config *config = create_config(run);
    const struct ebb_cluster *cluster = &run->request->cluster;
    run->is_worker = true; /* in the forks */
    const bool has_started = ebb_start_live_backend(
        config, cluster->agent_command, EBB_MIN(cluster->machine_count, config->process_count),
        &run->deferred_error);
    run->is_worker = false;
    run->state_access_error = &run->deferred_error;
    if (has_started) {
        guard_worker_heaps();
    }
    return ebb_run_check_error(run, error);
}

bool ebb_run_agent(struct ebb_run *run, struct ebb_error *error) {
    run->is_worker = true;
    return ebb_run_live_agent(create_config(run), error);
}

void ebb_announce_snapshots(struct ebb_run *run) {
    const struct ebb_global_event_queue *queue = &run->global_events;
    struct ebb_live_plan plan = {
        .snapshot_time = EBB_NEVER,
        .next_snapshot_time = EBB_NEVER,
        .ends_when_idle = run->kernel.end_time == EBB_NEVER && queue->observation_count == 0,
    };
    for (size_t i = 0; i < queue->heap.entries.count; i++) {
        const struct ebb_global_event event = ebb_get_global_event(queue, i);
        if (event.type >= EBB_FAULT_BEGIN_EVENT) {
            continue;
        }
        if (event.time < plan.snapshot_time) {
            plan.next_snapshot_time = plan.snapshot_time;
            plan.snapshot_time = event.time;
            plan.callbacks = 0;
        }
        if (event.time > plan.snapshot_time) {
            plan.next_snapshot_time = EBB_MIN(plan.next_snapshot_time, event.time);
        } else if (event.type != EBB_GLOBAL_LINK_SAMPLE) {
            plan.callbacks |=
                event.type == EBB_GLOBAL_OBSERVATION ? EBB_IN_OBSERVE : EBB_IN_INVARIANT;
        }
    }
    ebb_set_live_plan(&run->kernel, plan);
}

/* The warnings have no numbers, so that those of a study's runs can be grouped. */
void ebb_finish_live_run(struct ebb_run *run) {
    const struct ebb_live_counters counters = ebb_finish_live_backend(&run->kernel);
    const double lag = ebb_ratio(counters.total_lag, (double)counters.timer_count) / 1e9;
    const double lost_count =
        (double)(counters.sent_message_count - counters.received_message_count);
    const struct ebb_metric_value metrics[] = {
        {"live.lag", lag},
        {"live.lag_max", ebb_to_seconds(counters.max_lag)},
        {"live.transit",
         ebb_ratio(counters.total_transit, (double)counters.received_message_count) / 1e9},
        {"live.transit_max", ebb_to_seconds(counters.max_transit)},
        {"live.datagrams", (double)counters.sent_datagram_count},
        {"live.datagrams_received", (double)counters.received_datagram_count},
        {"live.lost", lost_count},
        {"live.rejected", (double)counters.rejected_count},
    };
    for (size_t i = 0; i < EBB_COUNT(metrics); i++) {
        EBB_PUSH(run->arena, run->result->metrics, metrics[i]);
    }
    if (lag > MAX_MEAN_LAG_SECONDS) {
        ebb_run_warn(run, "the machine could not keep up with the real clock, which distorts the "
                          "results (see live.lag); lower live.speed or add cores");
    }
    if (lost_count > MAX_LOST_FRACTION * (double)counters.sent_message_count) {
        ebb_run_warn(run, "the real network lost messages (see live.lost); lower live.speed or "
                          "raise the sysctl net.core.rmem_max");
    }
    if (counters.rejected_count > 0) {
        ebb_run_warn(run, "datagrams or connections were rejected (see live.rejected)");
    }
}
