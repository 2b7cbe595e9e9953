#include "running/workload/prepare.h"

#include "clauses/background.h"
#include "running/workload/drift.h"
#include "running/workload/replay.h"

#include <ebbsim/text.h>

#include <string.h>

constexpr double MAX_OCCURRENCES = 4e9;

/* Assigns a new stream to `sensor` and to all sensors transitively connected to it by a common
 * event type (breadth-first search). */
static void create_stream(struct ebb_event_workload *workload, uint32_t sensor, bool *type_seen,
                          uint32_t *queue, struct ebb_arena *arena) {
    const struct ebb_repository *repository = workload->repository;
    const uint32_t stream = (uint32_t)workload->streams.count;
    double max_frequency = 0;
    size_t count = 1;
    queue[0] = sensor;
    workload->sensors[sensor].stream = stream;
    for (size_t i = 0; i < count; i++) {
        const struct ebb_service *service = &repository->services.items[queue[i]];
        max_frequency = fmax(max_frequency, service->quality.frequency);
        for (size_t t = 0; t < service->provides.count; t++) {
            const uint32_t index = service->provides.items[t];
            const struct ebb_event_type *type = &repository->types.items[index];
            for (size_t p = 0; !type_seen[index] && p < type->providers.count; p++) {
                if (workload->sensors[type->providers.items[p]].stream == EBB_NO_INDEX) {
                    workload->sensors[type->providers.items[p]].stream = stream;
                    queue[count++] = type->providers.items[p];
                }
            }
            type_seen[index] = true;
        }
    }
    for (size_t i = 0; i < count; i++) {
        workload->sensors[queue[i]].sample_fraction =
            repository->services.items[queue[i]].quality.frequency / max_frequency;
    }
    const uint32_t type = repository->services.items[sensor].provides.items[0];
    EBB_PUSH(arena, workload->streams,
             {.name = repository->types.items[type].name, .frequency = max_frequency});
}

static void find_streams(struct ebb_event_workload *workload, struct ebb_arena *arena) {
    const struct ebb_repository *repository = workload->repository;
    const size_t count = repository->services.count;
    bool *type_seen = EBB_NEW(arena, bool, repository->types.count);
    uint32_t *queue = EBB_NEW(arena, uint32_t, count);
    workload->sensors = EBB_NEW(arena, struct ebb_workload_sensor, count);
    for (size_t i = 0; i < count; i++) {
        workload->sensors[i].stream = EBB_NO_INDEX;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct ebb_service *service = &repository->services.items[i];
        if (!ebb_is_sensor(service)) {
            continue;
        }
        *ebb_map_at(&workload->sensor_names, service->name, strlen(service->name)) = i;
        if (workload->sensors[i].stream == EBB_NO_INDEX) {
            create_stream(workload, i, type_seen, queue, arena);
        }
    }
}

[[nodiscard]] static bool set_range(struct ebb_run *run, struct ebb_event_workload *workload,
                                    const struct ebb_entry *entry, struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = entry->name};
    for (size_t i = 0; i < workload->repository->payloads.count; i++) {
        const char *name = workload->repository->payloads.items[i];
        if (strcmp(name, entry->name) == 0) {
            workload->ranges[i] = *(const struct ebb_interval *)entry->value;
            return true;
        }
        ebb_nearest_offer(&nearest, name);
    }
    return ebb_reject(run, workload->settings->payloads, error, "no query uses the payload '%s'%s",
                      entry->name, ebb_did_you_mean(&nearest).text);
}

[[nodiscard]] static bool set_ranges(struct ebb_run *run, struct ebb_event_workload *workload,
                                     struct ebb_error *error) {
    const size_t payload_count = workload->repository->payloads.count;
    if (payload_count > EBB_MAX_SIMULATED_PAYLOADS) {
        return ebb_reject(run, workload->settings->payloads, error,
                          "the queries use %zu payloads, and at most %d can be simulated",
                          payload_count, EBB_MAX_SIMULATED_PAYLOADS);
    }
    workload->value_count = (uint32_t)payload_count + 1;
    workload->repository->background->value_count = workload->value_count;
    workload->ranges = EBB_NEW(ebb_run_arena(run), struct ebb_interval, workload->value_count);
    for (uint32_t i = 0; i < workload->value_count; i++) {
        workload->ranges[i] = (struct ebb_interval){0, 100};
    }
    for (size_t i = 0; i < workload->settings->payloads.count; i++) {
        if (!set_range(run, workload, &workload->settings->payloads.items[i], error)) {
            return false;
        }
    }
    return true;
}

[[nodiscard]] static bool check_frequencies(const struct ebb_event_workload *workload,
                                            double duration, struct ebb_error *error) {
    for (size_t i = 0; i < workload->repository->services.count; i++) {
        const struct ebb_service *service = &workload->repository->services.items[i];
        if (ebb_is_sensor(service) && service->quality.frequency * duration > MAX_OCCURRENCES) {
            return ebb_bad_input(error,
                                 "at its frequency, the sensor '%s' would report more than %g "
                                 "events within the duration",
                                 service->name, MAX_OCCURRENCES);
        }
    }
    return true;
}

bool ebb_workload_prepare(struct ebb_run *run, const struct ebb_repository *repository,
                          const struct ebb_running_settings *settings,
                          struct ebb_event_workload *workload, struct ebb_error *error) {
    *workload = (struct ebb_event_workload){
        .repository = repository,
        .settings = settings,
        .sensor_names = {.arena = ebb_run_arena(run)},
        .seed = ebb_random_stream(ebb_run_seed(run), "events.scene", 0).state,
        .origin = NAN,
    };
    for (size_t i = 0; i < repository->services.count; i++) {
        const double latency = repository->services.items[i].quality.value[EBB_Q_LATENCY];
        workload->allowed_lateness = fmax(workload->allowed_lateness, settings->patience + latency);
    }
    find_streams(workload, ebb_run_arena(run));
    return check_frequencies(workload, ebb_run_duration(run), error) &&
           set_ranges(run, workload, error) &&
           (settings->replay == NULL || ebb_workload_load_replay(run, workload, error)) &&
           ebb_workload_compute_drift(run, workload, error);
}
