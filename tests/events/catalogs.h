/* Repositories from the text of an `events` section, and random ones for property tests. */
#ifndef EBB_TESTS_EVENTS_CATALOGS_H
#define EBB_TESTS_EVENTS_CATALOGS_H

#include "load.h"
#include "planning/search.h"
#include "repository/catalog.h"
#include "strategies/strategies.h"

/* These fail the test on bad input. */
struct ebb_catalog *load_catalog(struct ebb_arena *arena, uint64_t seed, const char *yaml);
struct ebb_catalog *load_settings(struct ebb_arena *arena, uint64_t seed,
                                  const struct ebb_events_settings *settings);

/* Returns `strategy` with its settings decoded from the YAML text `parameters`. */
struct ebb_selection configure_strategy(const struct ebb_strategy *strategy,
                                        const char *parameters);

struct ebb_event_plan plan_request(const struct ebb_catalog *catalog, size_t request,
                                   struct ebb_selection strategy, uint64_t seed);

/* Generates patterns over the first `types` of a, b, c and d, with filters on x and y if `filters`
 * is set. The text of each sub-pattern, and of some sibling subsets, is appended to `subpatterns`.
 */
struct pattern_generator {
    struct ebb_arena *arena;
    struct ebb_random *random;
    uint32_t types;
    bool filters;
    EBB_VECTOR(const char *) subpatterns;
};

const char *generate_pattern_text(struct pattern_generator *generator, uint32_t leaves);

#endif
