/* Collects the offers for a request, runs a strategy, and converts its best choice to a plan. */
#include "patterns/pool.h"
#include "planning/search.h"
#include "quality/estimate.h"

#include <ebbsim/text.h>

/* Sentinels of `compute_allowed_services`; any other value is the service kept for the part. */
static constexpr uint32_t ANY_SERVICE = EBB_NO_INDEX;
static constexpr uint32_t NO_SERVICE = EBB_NO_INDEX - 1;

static uint32_t *compute_allowed_services(const struct ebb_composition *composition,
                                          struct ebb_arena *arena) {
    const struct ebb_plan_space *space = composition->request->space;
    bool *is_kept = EBB_NEW(arena, bool, space->leaves.count);
    for (size_t k = 0; k < composition->kept_count; k++) {
        const struct ebb_indices leaves = space->parts.items[composition->kept[k].part].leaves;
        for (size_t i = 0; i < leaves.count; i++) {
            is_kept[leaves.items[i]] = true;
        }
    }
    uint32_t *allowed = EBB_NEW(arena, uint32_t, space->parts.count);
    for (size_t p = 0; p < space->parts.count; p++) {
        allowed[p] = composition->parts.count > 0 ? NO_SERVICE : ANY_SERVICE;
    }
    for (size_t i = 0; i < composition->parts.count; i++) {
        allowed[composition->parts.items[i]] = ANY_SERVICE;
    }
    for (size_t p = 0; composition->kept_count > 0 && p < space->parts.count; p++) {
        const struct ebb_indices leaves = space->parts.items[p].leaves;
        for (size_t i = 0; i < leaves.count; i++) {
            allowed[p] = is_kept[leaves.items[i]] ? NO_SERVICE : allowed[p];
        }
    }
    for (size_t k = 0; k < composition->kept_count; k++) {
        allowed[composition->kept[k].part] = composition->kept[k].service;
    }
    return allowed;
}

struct offer_builder {
    const struct ebb_composition *composition;
    struct ebb_offer *offers;
    size_t count;
    struct ebb_map slots;
};

static struct ebb_offers add_offers(struct offer_builder *offer_builder,
                                    const struct ebb_part *part, uint32_t allowed) {
    const struct ebb_composition *composition = offer_builder->composition;
    const struct ebb_indices services = allowed == ANY_SERVICE
                                            ? part->services
                                            : (struct ebb_indices){&allowed, allowed != NO_SERVICE};
    const size_t first = offer_builder->count;
    for (size_t i = 0; i < services.count; i++) {
        const uint32_t service = services.items[i];
        if (composition->excluded != NULL && composition->excluded[service]) {
            continue;
        }
        size_t *slot = ebb_map_at(&offer_builder->slots, &service, sizeof service);
        *slot = *slot == EBB_ABSENT ? offer_builder->slots.count - 1 : *slot;
        struct ebb_offer *offer = &offer_builder->offers[offer_builder->count++];
        *offer = (struct ebb_offer){part, service, (uint32_t)*slot,
                                    composition->qualities != NULL
                                        ? composition->qualities[service]
                                        : composition->repository->services.items[service].quality};
        offer->quality.value[EBB_Q_BANDWIDTH] = ebb_get_service_bandwidth(&offer->quality);
    }
    return (struct ebb_offers){offer_builder->offers + first, offer_builder->count - first};
}

static void gather_offers(const struct ebb_composition *composition,
                          struct ebb_plan_search *search) {
    struct ebb_arena *arena = search->arena;
    const struct ebb_part *parts = search->space->parts.items;
    const uint32_t *allowed = compute_allowed_services(composition, arena);
    /* Linked lists of the parts by first leaf. Links are part index + 1, and 0 ends a list. */
    size_t *first = EBB_NEW(arena, size_t, search->leaf_count);
    size_t *next = EBB_NEW(arena, size_t, search->space->parts.count);
    size_t max_offers = 0;
    for (size_t p = search->space->parts.count; p-- > 0;) {
        next[p] = first[parts[p].leaves.items[0]];
        first[parts[p].leaves.items[0]] = p + 1;
        max_offers +=
            allowed[p] == ANY_SERVICE ? parts[p].services.count : allowed[p] != NO_SERVICE;
    }
    struct offer_builder offer_builder = {composition, EBB_NEW(arena, struct ebb_offer, max_offers),
                                          0, (struct ebb_map){.arena = arena}};
    struct ebb_offers *starting = EBB_NEW(arena, struct ebb_offers, search->leaf_count);
    struct ebb_offer_groups *groups = EBB_NEW(arena, struct ebb_offer_groups, search->leaf_count);
    struct ebb_offers *group = EBB_NEW(arena, struct ebb_offers, search->space->parts.count);
    for (uint32_t leaf = 0; leaf < search->leaf_count; leaf++) {
        starting[leaf].items = offer_builder.offers + offer_builder.count;
        groups[leaf].items = group;
        for (size_t p = first[leaf]; p > 0; p = next[p - 1]) {
            const struct ebb_offers added =
                add_offers(&offer_builder, &parts[p - 1], allowed[p - 1]);
            if (added.count > 0) {
                *group++ = added;
                groups[leaf].count++;
                starting[leaf].count += added.count;
            }
        }
    }
    search->offers = (struct ebb_offers){offer_builder.offers, offer_builder.count};
    search->starting = starting;
    search->slot_count = (uint32_t)offer_builder.slots.count;
    search->scratch->groups = groups;
    search->scratch->last_estimate = EBB_NEW(arena, uint64_t, offer_builder.slots.count);
}

static const char *format_leaf(const struct ebb_plan_search *search, uint32_t leaf) {
    const struct ebb_plan_space *space = search->space;
    return ebb_pattern_text(search->repository,
                            space->nodes.items[space->leaves.items[leaf]].pattern, search->arena);
}

/* Returns the reason that the leaves cannot be covered, or NULL if they can. */
static const char *describe_uncovered_leaf(struct ebb_plan_search *search) {
    bool *offered = EBB_NEW(search->arena, bool, search->leaf_count);
    uint32_t dependent = EBB_NO_INDEX; /* a leaf with no single-leaf offer */
    for (uint32_t leaf = 0; leaf < search->leaf_count; leaf++) {
        const struct ebb_offer_groups groups = search->scratch->groups[leaf];
        bool has_single_leaf_offer = false;
        for (size_t g = 0; g < groups.count; g++) {
            const struct ebb_indices leaves = groups.items[g].items->part->leaves;
            has_single_leaf_offer |= leaves.count == 1;
            for (size_t i = 0; i < leaves.count; i++) {
                offered[leaves.items[i]] = true;
            }
        }
        if (!offered[leaf]) {
            return ebb_format(search->arena, "no service provides the leaf '%s'",
                              format_leaf(search, leaf));
        }
        dependent = has_single_leaf_offer ? dependent : leaf;
    }
    if (dependent == EBB_NO_INDEX || ebb_choice_complete(search, ebb_choice_create(search))) {
        return NULL;
    }
    return ebb_format(
        search->arena, "only complex services provide the leaf '%s', and %s fit together",
        format_leaf(search, dependent),
        search->scratch->hit_backtrack_limit ? "none were found that" : "they do not");
}

static struct ebb_pattern *create_pattern_node(struct ebb_pattern pattern,
                                               struct ebb_arena *arena) {
    ebb_pattern_compute_size(&pattern);
    return ebb_copy(arena, &pattern, sizeof pattern);
}

static const struct ebb_pattern *create_offer_leaf(const struct ebb_plan_search *search,
                                                   const struct ebb_offer *offer) {
    const bool primitive = search->repository->services.items[offer->service].provides.count > 0;
    return create_pattern_node(
        (struct ebb_pattern){.count = 1,
                             .type = primitive ? offer->part->pattern->type : EBB_NO_INDEX,
                             .service = offer->service,
                             .filters = offer->part->filters,
                             .filter_count = offer->part->filter_count},
        search->arena);
}

static const struct ebb_pattern *build_plan_pattern(const struct ebb_plan_search *search,
                                                    uint32_t node) {
    const struct ebb_plan_node *nodes = search->space->nodes.items;
    const struct ebb_pattern *requested = nodes[node].pattern;
    if (requested->op == EBB_LEAF) {
        return create_offer_leaf(search, search->best[nodes[node].first_leaf]);
    }
    const struct ebb_pattern **children =
        EBB_NEW(search->arena, const struct ebb_pattern *, requested->child_count);
    struct ebb_pattern bound = {.op = requested->op,
                                .count = requested->count,
                                .children = children,
                                .type = EBB_NO_INDEX,
                                .service = EBB_NO_INDEX};
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        const struct ebb_offer *offer = search->best[nodes[child].first_leaf];
        if (offer->part->node != node) {
            children[bound.child_count++] = build_plan_pattern(search, child);
        } else if (offer->part->children.items[0] == child) {
            children[bound.child_count++] = create_offer_leaf(search, offer);
            bound.count = offer->part->repeats;
        }
    }
    return bound.child_count == 1 && bound.count == 1 ? children[0]
                                                      : create_pattern_node(bound, search->arena);
}

const char *ebb_format_quality(enum ebb_dimension dimension, double value,
                               struct ebb_arena *arena) {
    const char *unit = dimension == EBB_Q_LATENCY     ? " s"
                       : dimension == EBB_Q_BANDWIDTH ? " events/s"
                                                      : "";
    return ebb_format(arena, "%s %.6g%s", ebb_dimension_names[dimension], value, unit);
}

static void write_plan(struct ebb_plan_search *search, struct ebb_event_plan *plan) {
    const struct ebb_event_request *request = search->request;
    bool *listed = EBB_NEW(search->arena, bool, search->slot_count);
    for (uint32_t leaf = 0; leaf < search->leaf_count; leaf++) {
        const struct ebb_offer *offer = search->best[leaf];
        if (offer->part->leaves.items[0] == leaf) {
            EBB_PUSH(search->arena, plan->bindings,
                     (struct ebb_binding){(uint32_t)(offer->part - search->space->parts.items),
                                          offer->service});
        }
        if (!listed[offer->slot]) {
            listed[offer->slot] = true;
            EBB_PUSH(search->arena, plan->services, offer->service);
        }
    }
    plan->query.pattern = build_plan_pattern(search, 0);
    plan->quality = ebb_estimate_choice_quality(search, search->best);
    const enum ebb_dimension violated = ebb_broken_constraint(request, &plan->quality);
    plan->feasible = violated == EBB_DIMENSIONS;
    if (plan->feasible) {
        /* `best_utility` is negative if the plan needs a service whose cost is an outlier. */
        plan->utility = fmax(search->best_utility, 0);
        plan->gap = isnan(search->bound) ? NAN : fmax(search->bound - search->best_utility, 0);
        return;
    }
    plan->gap = search->bound == -INFINITY ? 0 : NAN;
    plan->reason =
        ebb_format(search->arena, "the plan found has %s, which breaks the constraint of %.6g",
                   ebb_format_quality(violated, plan->quality.value[violated], search->arena),
                   request->constraints[violated]);
}

struct ebb_event_plan ebb_plan_compose(const struct ebb_composition *composition,
                                       struct ebb_arena *arena) {
    const struct ebb_event_request *request = composition->request;
    struct ebb_plan_scratch scratch = {};
    struct ebb_plan_search search = {.repository = composition->repository,
                                     .request = request,
                                     .space = request->space,
                                     .arena = arena,
                                     .random = composition->random,
                                     .leaf_count = (uint32_t)request->space->leaves.count,
                                     .bound = NAN,
                                     .best_fitness = -INFINITY,
                                     .best_utility = -INFINITY,
                                     .scratch = &scratch};
    search.best = ebb_choice_create(&search);
    gather_offers(composition, &search);
    struct ebb_event_plan plan = {.query = request->query,
                                  .quality = ebb_make_unset_quality(),
                                  .utility = NAN,
                                  .gap = NAN,
                                  .reason = describe_uncovered_leaf(&search)};
    plan.query.pattern = NULL;
    if (plan.reason != NULL) {
        plan.gap = scratch.hit_backtrack_limit ? NAN : 0;
    } else {
        const struct ebb_composition_methods *methods = composition->strategy.methods;
        methods->compose(&search, composition->strategy.settings);
        if (search.best_fitness > -INFINITY) {
            write_plan(&search, &plan);
        } else {
            plan.reason = "the strategy considered no plan";
        }
    }
    plan.work = search.work + search.offers.count;
    return plan;
}
