#include "running/plans/publication.h"

static void bind_service(struct ebb_repository *repository, uint32_t index,
                         const struct ebb_event_plan *plan) {
    struct ebb_service *service = &repository->services.items[index];
    if (!plan->feasible) {
        for (enum ebb_dimension d = EBB_Q_AVAILABILITY; d <= EBB_Q_ACCURACY; d++) {
            service->quality.value[d] = 0;
        }
        return;
    }
    service->query.pattern = plan->query.pattern;
    service->members.items = plan->services.items;
    service->members.count = service->members.capacity = plan->services.count;
    service->quality = ebb_service_quality(repository, index, NULL);
}

static void plan_service(struct ebb_repository *repository, uint32_t index,
                         struct ebb_selection strategy, uint64_t seed, struct ebb_arena *arena) {
    const uint32_t request = repository->services.items[index].request;
    struct ebb_arena *scratch = ebb_arena_create();
    struct ebb_random random = ebb_random_stream(seed, "events.composition", request);
    const struct ebb_composition composition = {.repository = repository,
                                                .request = &repository->requests.items[request],
                                                .strategy = strategy,
                                                .random = &random};
    const struct ebb_event_plan found = ebb_plan_compose(&composition, scratch);
    const struct ebb_event_plan plan = ebb_plan_copy(&found, arena);
    bind_service(repository, index, &plan);
    ebb_arena_destroy(scratch);
}

void ebb_bind_published_services(struct ebb_repository *repository, struct ebb_selection strategy,
                                 uint64_t seed, struct ebb_arena *arena) {
    bool may_be_stale = false;
    for (uint32_t i = 0; i < repository->services.count; i++) {
        struct ebb_service *service = &repository->services.items[i];
        if (service->is_published) {
            plan_service(repository, i, strategy, seed, arena);
            may_be_stale = true;
        } else if (may_be_stale && service->members.count > 0) {
            service->quality = ebb_service_quality(repository, i, NULL);
        }
    }
}

struct ebb_repository *ebb_merge_service_requests(const struct ebb_repository *repository,
                                                  struct ebb_arena *arena) {
    struct ebb_repository *merged = ebb_copy(arena, repository, sizeof *repository);
    if (repository->service_requests.count > 0) {
        merged->requests = (typeof(merged->requests)){};
        for (size_t i = 0; i < repository->requests.count; i++) {
            EBB_PUSH(arena, merged->requests, repository->requests.items[i]);
        }
    }
    for (size_t i = 0; i < repository->service_requests.count; i++) {
        EBB_PUSH(arena, merged->requests, repository->service_requests.items[i]);
    }
    return merged;
}
