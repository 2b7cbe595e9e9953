/* The repair operations that adaptation strategies combine. */
#include <ebbsim/adaptation.h>

static const struct ebb_indices *get_leaves(const struct ebb_adaptation *adaptation,
                                            struct ebb_binding binding) {
    return &adaptation->composition.request->space->parts.items[binding.part].leaves;
}

bool *ebb_adaptation_critical_leaves(const struct ebb_adaptation *adaptation) {
    bool *flags =
        EBB_NEW(adaptation->arena, bool, adaptation->composition.request->space->leaves.count);
    for (size_t b = 0; b < adaptation->binding_count; b++) {
        const struct ebb_indices *leaves = get_leaves(adaptation, adaptation->bindings[b]);
        for (size_t i = 0; i < leaves->count; i++) {
            flags[leaves->items[i]] = adaptation->bindings[b].service == adaptation->critical;
        }
    }
    return flags;
}

static bool has_flagged_leaf(const struct ebb_indices *leaves, const bool *flags) {
    bool is_flagged = flags == NULL;
    for (size_t i = 0; !is_flagged && i < leaves->count; i++) {
        is_flagged = flags[leaves->items[i]];
    }
    return is_flagged;
}

static enum ebb_repair_stage classify_repair(const struct ebb_adaptation *adaptation,
                                             const bool *flags) {
    bool is_local = flags != NULL;
    bool is_global = true;
    for (size_t b = 0; b < adaptation->binding_count; b++) {
        const struct ebb_binding binding = adaptation->bindings[b];
        const bool is_recomposed = has_flagged_leaf(get_leaves(adaptation, binding), flags);
        is_local &= !is_recomposed || binding.service == adaptation->critical;
        is_global &= is_recomposed;
    }
    return is_local ? EBB_REPAIR_LOCAL : is_global ? EBB_REPAIR_GLOBAL : EBB_REPAIR_PARENT;
}

static bool compose_flagged(struct ebb_adaptation *adaptation, const bool *flags, bool same_parts) {
    struct ebb_composition composition = adaptation->composition;
    const size_t count = adaptation->binding_count;
    struct ebb_binding *kept = EBB_NEW(adaptation->arena, struct ebb_binding, count);
    uint32_t *parts = EBB_NEW(adaptation->arena, uint32_t, count);
    for (size_t b = 0; b < count; b++) {
        const struct ebb_binding binding = adaptation->bindings[b];
        if (!has_flagged_leaf(get_leaves(adaptation, binding), flags)) {
            kept[composition.kept_count++] = binding;
            if (composition.excluded[binding.service]) {
                return false;
            }
        } else if (same_parts) {
            parts[composition.parts.count++] = binding.part;
        }
    }
    composition.kept = kept;
    composition.parts.items = parts;
    const struct ebb_event_plan plan = ebb_plan_compose(&composition, adaptation->arena);
    adaptation->work += plan.work;
    if (plan.feasible && (!adaptation->plan.feasible || plan.utility > adaptation->plan.utility)) {
        adaptation->plan = plan;
        adaptation->stage = classify_repair(adaptation, flags);
    }
    return plan.feasible;
}

bool ebb_adaptation_recompose(struct ebb_adaptation *adaptation, const bool *leaves) {
    return compose_flagged(adaptation, leaves, false);
}

bool ebb_adaptation_substitute(struct ebb_adaptation *adaptation) {
    return compose_flagged(adaptation, ebb_adaptation_critical_leaves(adaptation), true);
}
