/* The planning experiments of Gao's thesis, sections 6.3 and 7.3.2. Scaling is measured through the
 * command line, and the rest through the model's private headers. */
#include "catalogs.h"
#include "support/program.h"

#include <stdio.h>

static struct ebb_catalog *generate_catalog(struct ebb_arena *arena, const char *services,
                                            const char *requests) {
    return load_catalog(arena, 1,
                        ebb_format(arena, "services: {generate: {%s}}\nrequests: {generate: {%s}}",
                                   services, requests));
}

static const struct ebb_pattern *intern_pattern(struct ebb_pattern_pool *pool,
                                                const struct ebb_pattern *pattern) {
    if (pattern->op == EBB_LEAF) {
        return ebb_pool_intern_leaf(pool, pattern->type, pattern->service,
                                    ebb_get_leaf_filters(pattern));
    }
    const struct ebb_pattern **children =
        EBB_NEW(pool->index_by_key.arena, const struct ebb_pattern *, pattern->child_count);
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        children[i] = intern_pattern(pool, pattern->children[i]);
    }
    return ebb_pool_intern_operator(pool, pattern->op, pattern->count, children,
                                    pattern->child_count);
}

/* Each pattern gets an empty pool, so no cached reduction is reused. */
static void measure_canonical_forms(void) {
    struct ebb_arena *arena = ebb_arena_create();
    const struct ebb_repository *repository =
        &generate_catalog(arena, "", "count: 5000")->repository;
    double max_seconds = 0;
    double total = 0;
    for (size_t i = 0; i < repository->requests.count; i++) {
        const double start = get_cpu_seconds();
        struct ebb_pattern_pool pool = {.index_by_key.arena = ebb_arena_create()};
        ebb_pool_reduce(&pool, intern_pattern(&pool, repository->requests.items[i].query.pattern));
        ebb_arena_destroy(pool.index_by_key.arena);
        const double elapsed = get_cpu_seconds() - start;
        max_seconds = fmax(max_seconds, elapsed);
        total += elapsed;
    }
    printf("events: canonical forms of 5,000 patterns: mean %.3f ms, worst %.3f ms, %.0f times the "
           "thesis's speed (target: 8 ms, 1000)\n",
           total / 5, max_seconds * 1e3, 8 / max_seconds);
    ebb_arena_destroy(arena);
}

/* The time includes generating and reducing the patterns. */
static void measure_forest(int nodes, double thesis_seconds) {
    struct ebb_arena *arena = ebb_arena_create();
    const double start = get_cpu_seconds();
    struct ebb_catalog *catalog =
        generate_catalog(arena, ebb_format(arena, "complex: 1500, nodes: %d", nodes), "");
    require_that(ebb_forest_build(&catalog->index, arena, catalog->error) != NULL, "no forest");
    const double elapsed = get_cpu_seconds() - start;
    printf("events: forest of 1,500 patterns of %d nodes: %.3f s, %.0f times the thesis's speed "
           "(target: 1000)\n",
           nodes, elapsed, thesis_seconds / elapsed);
    ebb_arena_destroy(arena);
}

static void measure_scaling(const char *label, const char *small, const char *large) {
    struct execution runs[2];
    for (size_t i = 0; i < 2; i++) {
        runs[i] = run_scenario(ebb_format(get_test_arena(),
                                          "events:\n  forest: true\n  services: {generate: {%s}}\n"
                                          "  requests: {generate: {count: 10, nodes: 10}}\n",
                                          i == 0 ? small : large));
    }
    printf(
        "events: ten times the %s: %.1f times the time (%.2f s), %.1f times the memory (%.0f MB) "
        "(target: about 10)\n",
        label, runs[1].cpu / runs[0].cpu, runs[1].cpu, runs[1].memory / runs[0].memory,
        runs[1].memory / 1e6);
}

struct score {
    double utility;
    double seconds;
    double work;
    int proved;
};

static void add_score(struct score *score, const struct ebb_catalog *catalog,
                      struct ebb_selection strategy, uint64_t seed) {
    constexpr int REPEATS = 10;
    const double start = get_cpu_seconds();
    for (uint64_t i = 0; i < REPEATS; i++) {
        struct ebb_catalog view = *catalog;
        view.arena = ebb_arena_create();
        const struct ebb_event_plan plan = plan_request(&view, 0, strategy, seed * REPEATS + i);
        score->utility += plan.utility / REPEATS;
        score->work += (double)plan.work / REPEATS;
        score->proved += i == 0 && plan.gap == 0;
        ebb_arena_destroy(view.arena);
    }
    score->seconds += (get_cpu_seconds() - start) / REPEATS;
}

static void compare_strategies(const char *pattern, int complex) {
    constexpr int REPOSITORIES = 30;
    const struct ebb_selection strategies[] = {
        configure_strategy(&ebb_optimal_composition, "{}"),
        configure_strategy(&ebb_genetic_composition, "{}"),
        configure_strategy(&ebb_genetic_composition, "size: fixed"),
        configure_strategy(&ebb_random_composition, "{}")};
    const struct ebb_events_settings *settings = decode_settings(
        &ebb_events_keys,
        ebb_format(get_test_arena(),
                   "services: {generate: {types: 900, sensors: 10, complex: %d, within: '%s'}}\n"
                   "requests: {name: q, pattern: '%s', constraints: {latency: 3s, accuracy: 0, "
                   "completeness: 0, security: 1, bandwidth: 50}}",
                   complex, pattern, pattern));
    struct score scores[EBB_COUNT(strategies)] = {};
    for (uint64_t seed = 0; seed < REPOSITORIES; seed++) {
        struct ebb_arena *arena = ebb_arena_create();
        const struct ebb_catalog *catalog = load_settings(arena, seed, settings);
        for (size_t s = 0; s < EBB_COUNT(strategies); s++) {
            add_score(&scores[s], catalog, strategies[s], seed);
        }
        ebb_arena_destroy(arena);
    }
    const double utility_range = scores[0].utility - scores[3].utility;
    printf("events: %s, 9,000 sensors, %d complex services:\n"
           "  optimal proves %d of %d in %.3f ms each (work %.0f), %.2f times genetic's time "
           "(target: at most 1)\n"
           "  genetic gets %.1f%% of the way from random to best, or %.1f%% with a fixed "
           "population in %.1f ms "
           "(thesis: 89.35%%)\n",
           pattern, complex, scores[0].proved, REPOSITORIES, 1e3 * scores[0].seconds / REPOSITORIES,
           scores[0].work / REPOSITORIES, scores[0].seconds / scores[1].seconds,
           100 * (scores[1].utility - scores[3].utility) / utility_range,
           100 * (scores[2].utility - scores[3].utility) / utility_range,
           1e3 * scores[2].seconds / REPOSITORIES);
}

int main(void) {
    measure_scaling("sensors", "types: 9000, sensors: 10", "types: 90000, sensors: 10");
    measure_scaling("complex services", "complex: 1500, nodes: 70", "complex: 15000, nodes: 70");
    measure_canonical_forms();
    measure_forest(10, 58);
    measure_forest(25, 323);
    measure_forest(70, 3600);
    compare_strategies("and(t1, t2, t3, t4, t5, t6)", 0);
    compare_strategies("or(and(t1, t2, t3, t4, t5, t6, t7, t8, t9), t10)", 100);
    compare_strategies("or(and(t1, t2, t3, t4, t5), t6, t7, t8, t9, t10)", 100);
    compare_strategies("and(t1, t2, t3, t4, t5, t6, or(t7, t8, t9, t10))", 100);
    return 0;
}
