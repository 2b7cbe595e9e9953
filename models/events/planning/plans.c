#include "planning/search.h"

#include <string.h>

static const struct ebb_pattern *copy_pattern(const struct ebb_pattern *pattern,
                                              struct ebb_arena *arena) {
    struct ebb_pattern *copy = ebb_copy(arena, pattern, sizeof *pattern);
    const struct ebb_pattern **children =
        EBB_NEW(arena, const struct ebb_pattern *, pattern->child_count);
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        children[i] = copy_pattern(pattern->children[i], arena);
    }
    copy->children = children;
    return copy;
}

struct ebb_event_plan ebb_plan_copy(const struct ebb_event_plan *plan, struct ebb_arena *arena) {
    struct ebb_event_plan copy = *plan;
    copy.reason =
        plan->reason != NULL ? ebb_copy(arena, plan->reason, strlen(plan->reason) + 1) : NULL;
    copy.query.pattern =
        plan->query.pattern != NULL ? copy_pattern(plan->query.pattern, arena) : NULL;
    copy.bindings.items =
        ebb_copy(arena, plan->bindings.items, plan->bindings.count * sizeof *plan->bindings.items);
    copy.bindings.capacity = plan->bindings.count;
    copy.services.items =
        ebb_copy(arena, plan->services.items, plan->services.count * sizeof *plan->services.items);
    copy.services.capacity = plan->services.count;
    return copy;
}

const struct ebb_event_plan *ebb_plan_requests(const struct ebb_repository *repository,
                                               struct ebb_selection strategy, uint64_t seed,
                                               struct ebb_arena *arena) {
    struct ebb_event_plan *plans =
        EBB_NEW(arena, struct ebb_event_plan, repository->requests.count);
    for (size_t i = 0; i < repository->requests.count; i++) {
        struct ebb_arena *scratch = ebb_arena_create();
        struct ebb_random random = ebb_random_stream(seed, "events.composition", i);
        const struct ebb_composition composition = {.repository = repository,
                                                    .request = &repository->requests.items[i],
                                                    .strategy = strategy,
                                                    .random = &random};
        struct ebb_event_plan plan = ebb_plan_compose(&composition, scratch);
        if (!plan.feasible) {
            ebb_plan_diagnose(&composition, &plan, scratch);
        }
        plans[i] = ebb_plan_copy(&plan, arena);
        ebb_arena_destroy(scratch);
    }
    return plans;
}
