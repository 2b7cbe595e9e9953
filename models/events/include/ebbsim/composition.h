/* Composing a plan for a request, and the strategies of kind "composition" that do it.
 *
 * The leaves of the request's canonical pattern are numbered from left to right. A part is a set of
 * leaves that one service can replace, and an offer is such a service. A plan selects offers whose
 * parts cover every leaf exactly once; every such plan has the same matches as the request. */
#ifndef EBBSIM_COMPOSITION_H
#define EBBSIM_COMPOSITION_H

#include <ebbsim/events.h>
#include <ebbsim/keys.h>
#include <ebbsim/random.h>

#pragma GCC visibility push(default)

#define EBB_COMPOSITION_VERSION 1

/* A node of the request's canonical pattern. The root is 0, and parents come before children. */
struct ebb_plan_node {
    const struct ebb_pattern *pattern;
    uint32_t parent;     /* EBB_NO_INDEX for the root */
    uint32_t end;        /* one past its last descendant: its next sibling, if it has one */
    uint32_t first_leaf; /* the first of its pattern->leaf_count consecutive leaves */
};

/* A leaf node, or some or all of the children of an operator. */
struct ebb_part {
    uint32_t node;
    uint32_t repeats;            /* the node's remaining count once a service replaces the part */
    struct ebb_indices children; /* nodes, ascending; empty for a leaf */
    struct ebb_indices leaves;   /* ascending */
    struct ebb_indices services; /* that can replace the part */
    const struct ebb_pattern *pattern; /* the pattern that `services` detect */
    const struct ebb_filter *filters;  /* applied by the plan to the service's output */
    uint32_t filter_count;
};

struct ebb_plan_space {
    EBB_VECTOR(struct ebb_plan_node) nodes;
    EBB_VECTOR(struct ebb_part) parts;
    EBB_VECTOR(uint32_t) leaves; /* node index of each leaf */
    uint64_t lookups;            /* reusability index look-ups made to find the parts */
};

struct ebb_binding {
    uint32_t part;
    uint32_t service;
};

/* Composing */

struct ebb_composition {
    const struct ebb_repository *repository;
    const struct ebb_event_request *request;
    struct ebb_selection strategy;
    struct ebb_random *random;
    /* The remaining members are optional. Both arrays have an entry for each service. An entry
     * applies only to its service and is not propagated to the complex services that use it. */
    const struct ebb_quality *qualities;
    const bool *excluded;
    /* Bindings to keep from an earlier plan for this request. Only the other leaves are composed.
     */
    const struct ebb_binding *kept;
    size_t kept_count;
    /* If not empty, the only parts that may cover the leaves outside `kept`. */
    struct ebb_indices parts;
};

struct ebb_event_plan {
    bool feasible;
    const char *reason; /* if infeasible, the leaf or constraint that is the cause */
    /* The request's query over services. The pattern is NULL if no plan was found; an infeasible
     * plan with a pattern violates a constraint. */
    struct ebb_event_query query;
    EBB_VECTOR(struct ebb_binding) bindings; /* by first leaf */
    EBB_VECTOR(uint32_t) services;           /* distinct */
    struct ebb_quality quality;
    double utility; /* NAN unless feasible */
    /* Optimality gap in utility: NAN if unknown, 0 if the plan is proved optimal or the request is
     * proved infeasible. */
    double gap;
    uint64_t work; /* offers evaluated; estimating a complete plan counts one for each leaf */
};

/* Writes to `arena` and `*composition->random` only, so threads may compose at once. The plan and
 * the search's scratch memory come from `arena`. Time grows with the offers, not the repository. */
struct ebb_event_plan ebb_plan_compose(const struct ebb_composition *composition,
                                       struct ebb_arena *arena);

/* Copies `plan` into `arena`, so that it outlives the arena of the search. */
struct ebb_event_plan ebb_plan_copy(const struct ebb_event_plan *plan, struct ebb_arena *arena);

/* Writing a strategy */

struct ebb_offer {
    const struct ebb_part *part;
    uint32_t service;
    uint32_t slot;              /* dense index of the service, below `slot_count` */
    struct ebb_quality quality; /* current quality, with the default bandwidth resolved */
};

struct ebb_offers {
    const struct ebb_offer *items;
    size_t count;
};

/* A choice is an array that maps each leaf to the offer that covers it, or to NULL if it is open.
 */
struct ebb_plan_search {
    const struct ebb_repository *repository;
    const struct ebb_event_request *request;
    const struct ebb_plan_space *space;
    struct ebb_arena *arena;
    struct ebb_random *random;
    uint32_t leaf_count;
    uint32_t slot_count;
    struct ebb_offers offers;          /* sorted by first leaf, grouped by part */
    const struct ebb_offers *starting; /* for each leaf, the offers whose first leaf it is */

    uint64_t work; /* increment for evaluations made outside the functions below */
    /* A strategy may set this to an upper bound on the utility of feasible plans; -INFINITY means
     * that there is no feasible plan. */
    double bound;

    /* Maintained by `ebb_plan_consider`. */
    const struct ebb_offer **best;
    double best_fitness; /* -INFINITY until a choice has been considered */
    double best_utility; /* -INFINITY until a feasible choice has been considered */
    struct ebb_plan_scratch *scratch;
};

struct ebb_composition_methods {
    /* Passes at least one choice to `ebb_plan_consider`; the fittest becomes the plan. It is called
     * only if the leaves can be covered, and must keep no state between calls. */
    void (*compose)(struct ebb_plan_search *search, const void *settings);
};

/* Returns the fitness of a complete choice, and stores it in `search->best` if it is the fittest so
 * far. Fitness is the utility if feasible, otherwise minus the sum of the relative constraint
 * violations. */
double ebb_plan_consider(struct ebb_plan_search *search, const struct ebb_offer *const *choice);

/* Allocates a choice in which every leaf is open (NULL). */
const struct ebb_offer **ebb_choice_create(const struct ebb_plan_search *search);

/* Whether all leaves of the offer are open. */
bool ebb_choice_fits(const struct ebb_offer *const *choice, const struct ebb_offer *offer);
void ebb_choice_take(const struct ebb_offer **choice, const struct ebb_offer *offer);
void ebb_choice_drop(const struct ebb_offer **choice, const struct ebb_offer *offer);

/* Covers the open leaves with random offers. On failure, returns false and leaves `choice`
 * unchanged. */
bool ebb_choice_complete(struct ebb_plan_search *search, const struct ebb_offer **choice);

#pragma GCC visibility pop

#endif
