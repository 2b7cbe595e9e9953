/* Creates the nodes of a deployment on the platform's tiers. */
#include "running/running.h"

#include "running/nodes/roles.h"
#include "running/workload/prepare.h"

/* Memory estimate covering two matchers (engine and observer), three copies of the plan, and the
 * result sets. */
constexpr double BYTES_PER_LEAF = 4096.0;

struct tiers {
    struct ebb_tier engines;
    struct ebb_tier sensors;
    struct ebb_tier clients;
};

[[nodiscard]] static bool find_tiers(struct ebb_run *run,
                                     const struct ebb_running_settings *settings,
                                     struct tiers *tiers, struct ebb_error *error) {
    const struct ebb_tier bottom = ebb_tier_at(run, ebb_tier_count(run) - 1);
    return ebb_tier_choose(run, &settings->engines, ebb_tier_at(run, 0), &tiers->engines, error) &&
           ebb_tier_choose(run, &settings->sensors, bottom, &tiers->sensors, error) &&
           ebb_tier_choose(run, &settings->clients, tiers->sensors, &tiers->clients, error) &&
           ebb_require_routes(run, tiers->engines, tiers->engines, error) &&
           ebb_require_routes(run, tiers->engines, tiers->sensors, error) &&
           ebb_require_routes(run, tiers->engines, tiers->clients, error);
}

static struct ebb_service_injected_faults
derive_injected_faults(const struct ebb_repository *repository, const struct ebb_service *service) {
    const double *advertised = service->quality.value;
    const struct ebb_quality members =
        ebb_pattern_quality(repository, service->query.pattern, NULL);
    return (struct ebb_service_injected_faults){
        .delay = fmax(advertised[EBB_Q_LATENCY] - members.value[EBB_Q_LATENCY], 0),
        .completeness = fmin(advertised[EBB_Q_COMPLETENESS] / members.value[EBB_Q_COMPLETENESS], 1),
        .accuracy = fmin(advertised[EBB_Q_ACCURACY] / members.value[EBB_Q_ACCURACY], 1),
    };
}

static const struct ebb_role *get_role(const struct ebb_service *service) {
    if (ebb_is_sensor(service)) {
        return &ebb_sensor_role;
    }
    return service->is_published ? &ebb_published_service_role : &ebb_complex_service_role;
}

/* Adds a node for each service that has `role`. Returns the service index of each node. */
static uint32_t *add_services(struct ebb_run *run, struct ebb_event_deployment *deployment,
                              const struct ebb_role *role, struct ebb_tier hosts) {
    const struct ebb_repository *repository = deployment->repository;
    uint32_t *services = EBB_NEW(ebb_run_arena(run), uint32_t, repository->services.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < repository->services.count; i++) {
        if (get_role(&repository->services.items[i]) == role) {
            services[count++] = i;
        }
    }
    const uint32_t first = count > 0 ? ebb_add_nodes(run, role, hosts, count, deployment).first : 0;
    for (uint32_t i = 0; i < count; i++) {
        deployment->addresses[services[i]] = first + i;
    }
    return services;
}

static uint32_t count_clients(const struct ebb_repository *repository) {
    return (uint32_t)(repository->requests.count - repository->service_requests.count);
}

static double estimate_memory(const struct ebb_repository *repository) {
    double bytes = 0;
    for (size_t i = 0; i < repository->requests.count; i++) {
        bytes += BYTES_PER_LEAF * repository->requests.items[i].canonical->leaf_count;
    }
    return bytes;
}

static void add_nodes(struct ebb_run *run, struct ebb_event_deployment *deployment,
                      const struct tiers *tiers) {
    const struct ebb_repository *repository = deployment->repository;
    const size_t count = repository->services.count;
    deployment->addresses = EBB_NEW(ebb_run_arena(run), uint32_t, count);
    deployment->injected_faults =
        EBB_NEW(ebb_run_arena(run), struct ebb_service_injected_faults, count);
    for (size_t i = 0; i < count; i++) {
        if (!ebb_is_sensor(&repository->services.items[i])) {
            deployment->injected_faults[i] =
                derive_injected_faults(repository, &repository->services.items[i]);
        }
    }
    deployment->composer =
        ebb_add_nodes(run, &ebb_composer_role, tiers->engines, 1, deployment).first;
    deployment->engines = ebb_add_nodes(
        run, &ebb_event_engine_role, tiers->engines,
        tiers->engines.count * (uint32_t)deployment->settings->engine.instances, deployment);
    deployment->sensors = add_services(run, deployment, &ebb_sensor_role, tiers->sensors);
    deployment->complex_services =
        add_services(run, deployment, &ebb_complex_service_role, tiers->engines);
    deployment->published_services =
        add_services(run, deployment, &ebb_published_service_role, tiers->engines);
    deployment->clients = ebb_add_nodes(run, &ebb_event_client_role, tiers->clients,
                                        count_clients(repository), deployment);
    deployment->has_default_delivery =
        EBB_NEW(ebb_run_arena(run), bool, repository->requests.count);
    for (uint32_t i = 0; i < repository->requests.count; i++) {
        const struct ebb_event_request *request = &repository->requests.items[i];
        deployment->has_default_delivery[i] = !ebb_is_service_request(deployment, i) &&
                                              !request->is_published &&
                                              request->query.payload_count == 0;
    }
    ebb_expect_memory(run, estimate_memory(repository));
}

[[nodiscard]] static bool plan_demand(struct ebb_run *run, struct ebb_event_deployment *deployment,
                                      struct ebb_error *error) {
    struct ebb_demand_plan plan = {};
    const double epoch_count = ceil(ebb_run_duration(run) / deployment->settings->epoch);
    if (!ebb_demand_plan_within(run, &deployment->settings->demand,
                                count_clients(deployment->repository), 0,
                                (int64_t)fmin(epoch_count, 0x1p62), &plan, error)) {
        return false;
    }
    deployment->demand = ebb_demand_draw(
        &plan, ebb_random_stream(ebb_run_seed(run), "events.demand", 0), ebb_run_arena(run));
    return true;
}

bool ebb_running_prepare(struct ebb_run *run, struct ebb_running *running,
                         const struct ebb_repository *repository,
                         const struct ebb_running_settings *settings,
                         struct ebb_selection composition, struct ebb_error *error) {
    if (isnan(ebb_run_duration(run))) {
        if (ebb_host_count(run) > 0) {
            ebb_remark(run, "events: nothing is deployed without a `duration`");
        }
        return true;
    }
    if (ebb_host_count(run) == 0) {
        return ebb_reject(run, settings->engines, error,
                          "with a `duration` plans are deployed, which needs a `platform`");
    }
    struct ebb_event_deployment *deployment = &running->deployment;
    *deployment = (struct ebb_event_deployment){.repository = repository,
                                                .settings = settings,
                                                .composition = composition,
                                                .seed = ebb_run_seed(run),
                                                .has_faults = ebb_run_has_faults(run)};
    struct tiers tiers;
    if (!find_tiers(run, settings, &tiers, error) ||
        !ebb_workload_prepare(run, repository, settings, &deployment->workload, error) ||
        !plan_demand(run, deployment, error)) {
        return false;
    }
    add_nodes(run, deployment, &tiers);
    return true;
}

void ebb_running_start(struct ebb_run *run, struct ebb_running *running) {
    if (running->deployment.repository != NULL) {
        ebb_event_observer_start(run, &running->observer, &running->deployment);
    }
}

bool ebb_running_finish(struct ebb_run *run, struct ebb_running *running, struct ebb_error *error) {
    return running->deployment.repository == NULL ||
           ebb_event_observer_finish(run, &running->observer, error);
}
