/* The built-in strategies of kind "composition". */
#ifndef EBB_EVENTS_COMPOSITION_STRATEGIES_H
#define EBB_EVENTS_COMPOSITION_STRATEGIES_H

#include <ebbsim/composition.h>
#include <ebbsim/model.h>

/* The settings of `optimal`, `exhaustive` and `substitution`. */
struct ebb_work_limit_settings {
    int64_t work_limit;
};

extern const struct ebb_strategy ebb_substitution_composition, ebb_index_composition,
    ebb_random_composition, ebb_exhaustive_composition, ebb_genetic_composition,
    ebb_optimal_composition;

#endif
