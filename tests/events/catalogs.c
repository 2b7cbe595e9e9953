#include "catalogs.h"

#include "support/program.h"

struct ebb_catalog *load_settings(struct ebb_arena *arena, uint64_t seed,
                                  const struct ebb_events_settings *settings) {
    struct ebb_error *error = EBB_NEW(arena, struct ebb_error, 1);
    struct ebb_catalog *catalog = ebb_catalog_create(arena, error);
    require_that(ebb_catalog_load(catalog, settings, seed), "%s", error->message);
    return catalog;
}

struct ebb_catalog *load_catalog(struct ebb_arena *arena, uint64_t seed, const char *yaml) {
    return load_settings(arena, seed, decode_settings(&ebb_events_keys, yaml));
}

struct ebb_selection configure_strategy(const struct ebb_strategy *strategy,
                                        const char *parameters) {
    return (struct ebb_selection){
        strategy->name, strategy->methods,
        strategy->keys != NULL ? decode_settings(strategy->keys, parameters) : NULL};
}

struct ebb_event_plan plan_request(const struct ebb_catalog *catalog, size_t request,
                                   struct ebb_selection strategy, uint64_t seed) {
    struct ebb_random random = ebb_random_stream(seed, "plan", request);
    const struct ebb_composition composition = {.repository = &catalog->repository,
                                                .request =
                                                    &catalog->repository.requests.items[request],
                                                .strategy = strategy,
                                                .random = &random};
    return ebb_plan_compose(&composition, catalog->arena);
}

static const char *generate_filter(struct pattern_generator *generator, uint32_t one_in) {
    static const char *const filters[] = {"[x < 2]", "[x <= 2]", "[x >= 1]", "[x = 1]", "[y > 0]"};
    return generator->filters && ebb_random_below(generator->random, one_in) == 0
               ? filters[ebb_random_below(generator->random, EBB_COUNT(filters))]
               : "";
}

const char *generate_pattern_text(struct pattern_generator *generator, uint32_t leaves) {
    static const char *const prefixes[] = {"and(",    "and(",           "or(",     "or(",
                                           "seq(",    "seq(",           "rep(2, ", "rep(2, ",
                                           "rep(4, ", "rep_overlap(2, "};
    static const char *const subset_prefixes[] = {"and(", "and(", "or(",  "or(",     "seq(",
                                                  "seq(", "seq(", "seq(", "rep(2, ", "seq("};
    struct ebb_random *random = generator->random;
    if (leaves == 1 && ebb_random_below(random, 8) > 0) {
        const char type = (char)('a' + ebb_random_below(random, generator->types));
        const char *leaf =
            ebb_format(generator->arena, "%c%s", type, generate_filter(generator, 5));
        EBB_PUSH(generator->arena, generator->subpatterns, leaf);
        return leaf;
    }
    const uint32_t kind = ebb_random_below(random, EBB_COUNT(prefixes));
    const char *all_children = "";
    const char *child_subset = "";
    for (uint32_t remaining = leaves; remaining > 0;) {
        const uint32_t size = 1 + ebb_random_below(random, EBB_MAX(remaining * 2 / 3, 1));
        const char *child = generate_pattern_text(generator, size);
        all_children = ebb_format(generator->arena, "%s%s%s", all_children,
                                  *all_children != '\0' ? ", " : "", child);
        if (*child_subset == '\0' || ebb_random_below(random, 3) > 0) {
            child_subset = ebb_format(generator->arena, "%s%s%s", child_subset,
                                      *child_subset != '\0' ? ", " : "", child);
        }
        remaining -= size;
    }
    const char *unfiltered = ebb_format(generator->arena, "%s%s)", prefixes[kind], all_children);
    EBB_PUSH(generator->arena, generator->subpatterns, unfiltered);
    EBB_PUSH(generator->arena, generator->subpatterns,
             ebb_format(generator->arena, "%s%s)", subset_prefixes[kind], child_subset));
    return ebb_format(generator->arena, "%s%s", unfiltered, generate_filter(generator, 6));
}
