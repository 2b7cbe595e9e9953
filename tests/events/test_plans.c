/* Properties of plans for random requests and repositories. EBB_ROUNDS=N runs N times as many. */
#include "catalogs.h"
#include "naive.h"
#include "quality/estimate.h"
#include "repository/hierarchy.h"
#include "support/program.h"

struct trial {
    struct ebb_arena *arena;
    struct ebb_random random;
    struct ebb_catalog *catalog;
    struct ebb_error error;
    struct ebb_text description; /* to reproduce a failure */
};

static uint64_t scale_trial_count(uint64_t base_count) {
    const char *factor = getenv("EBB_ROUNDS");
    return base_count * (factor != NULL ? strtoull(factor, NULL, 10) : 1);
}

static uint32_t draw_below(struct trial *trial, uint32_t bound) {
    return ebb_random_below(&trial->random, bound);
}

/* A coarse grid produces ties and zeros; a fine one produces near-ties. */
static struct ebb_quality draw_quality(struct trial *trial, uint32_t unstated_in_ten) {
    const uint32_t steps = draw_below(trial, 2) == 0 ? 4 : 1000;
    struct ebb_quality quality = ebb_make_unset_quality();
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        const double x = (double)draw_below(trial, steps + 1) / steps;
        if (draw_below(trial, 10) >= (d == EBB_Q_BANDWIDTH ? 9 : unstated_in_ten)) {
            quality.value[d] = d == EBB_Q_SECURITY   ? 1 + floor(4 * x)
                               : ebb_is_maximized(d) ? sqrt(x)
                                                     : x;
        }
    }
    quality.frequency =
        draw_below(trial, 10) >= unstated_in_ten ? (1.0 + draw_below(trial, steps)) / steps : NAN;
    return quality;
}

static struct ebb_query_ast make_query_ast(struct trial *trial, const char *pattern,
                                           uint32_t option_bits) {
    static const struct ebb_event_window windows[] = {{4, 0}, {4, 0}, {7, 0}, {INFINITY, 2}};
    struct ebb_query_ast query = {.pattern =
                                      ebb_parse_pattern(pattern, trial->arena, &trial->error),
                                  .window = windows[option_bits % 4],
                                  .selection = (int)(option_bits / 4 % 2)};
    require_that(query.pattern != NULL, "%s", trial->error.message);
    if (option_bits / 8 % 8 == 0) {
        EBB_PUSH(trial->arena, query.aggregates,
                 (struct ebb_filter_ast){"x", EBB_LESS, 1 + option_bits / 64 % 2, EBB_EVENT_AVG});
    }
    ebb_text_add(&trial->description, "%s with option bits %u\n", pattern, option_bits);
    return query;
}

static void add_service(struct trial *trial, struct ebb_service_definition definition) {
    definition.name =
        ebb_format(trial->arena, "s%zu",
                   trial->catalog->repository.services.count + trial->catalog->pending.count);
    require_that(ebb_catalog_add_service(trial->catalog, &definition), "%s", trial->error.message);
}

static void add_sensors(struct trial *trial, uint32_t types, uint32_t max_count) {
    static const char *const names[] = {"a", "b", "c", "d"};
    for (uint32_t t = 0; t < types; t++) {
        for (uint32_t n = 1 + draw_below(trial, max_count); n > 0; n--) {
            struct ebb_service_definition sensor = {.stated = draw_quality(trial, 1)};
            EBB_PUSH(trial->arena, sensor.provides, names[t]);
            if (t > 0 && draw_below(trial, 8) == 0) {
                EBB_PUSH(trial->arena, sensor.provides, names[0]);
            }
            add_service(trial, sensor);
        }
    }
}

/* Creates one request, and complex services from its sub-patterns. Some of the services differ from
 * it in window, policy or aggregate. */
static void begin_trial(struct trial *trial, uint64_t seed, uint32_t leaves, uint32_t sensors) {
    *trial =
        (struct trial){.arena = ebb_arena_create(), .random = ebb_random_stream(seed, "trial", 0)};
    trial->description.arena = trial->arena;
    trial->catalog = ebb_catalog_create(trial->arena, &trial->error);
    if (draw_below(trial, 5) == 0) {
        const struct ebb_quality overhead = draw_quality(trial, 5);
        trial->catalog->repository.overhead = ebb_quality_merge(&overhead, ebb_ideal_quality);
    }
    struct pattern_generator generator = {
        trial->arena, &trial->random, 2 + draw_below(trial, 3), seed % 2 == 0, {}};
    add_sensors(trial, generator.types, sensors);
    const uint32_t option_bits = draw_below(trial, 128);
    const char *pattern = generate_pattern_text(&generator, 1 + draw_below(trial, leaves));
    struct ebb_request_definition request = {.name = "q",
                                             .query = make_query_ast(trial, pattern, option_bits),
                                             .constraints = ebb_make_unset_quality(),
                                             .weights = draw_quality(trial, draw_below(trial, 10))};
    request.weights.value[EBB_Q_BANDWIDTH] = draw_below(trial, 2);
    require_that(ebb_catalog_add_request(trial->catalog, &request), "%s", trial->error.message);
    for (uint32_t n = draw_below(trial, 9); n > 0; n--) {
        const char *subpattern =
            generator.subpatterns.items[draw_below(trial, (uint32_t)generator.subpatterns.count)];
        const uint32_t service_bits = draw_below(trial, 4) == 0
                                          ? draw_below(trial, 128)
                                          : option_bits | draw_below(trial, 2) * 8;
        if (trial->catalog->pending.count > 0 && service_bits % 4 != 3 &&
            draw_below(trial, 5) == 0) {
            subpattern =
                ebb_format(trial->arena, "%s(%s, %s)", draw_below(trial, 2) ? "and" : "seq",
                           trial->catalog->pending.items[0].name, subpattern);
        }
        add_service(trial, (struct ebb_service_definition){
                               .stated = draw_quality(trial, 6),
                               .query = make_query_ast(trial, subpattern, service_bits)});
    }
    require_that(ebb_catalog_finish(trial->catalog) &&
                     ebb_hierarchy_build(&trial->catalog->repository, trial->arena, &trial->error),
                 "%s", trial->error.message);
}

struct stream {
    struct naive_event events[14];
};

/* Some events are simultaneous, and some lack a payload. */
static struct stream draw_event_stream(struct trial *trial) {
    struct stream stream;
    double time = 0;
    for (size_t i = 0; i < EBB_COUNT(stream.events); i++) {
        time += 0.5 * draw_below(trial, 4);
        stream.events[i] = (struct naive_event){
            time,
            draw_below(trial, (uint32_t)trial->catalog->repository.types.count),
            EBB_NO_INDEX,
            {draw_below(trial, 4), draw_below(trial, 8) > 0 ? (double)draw_below(trial, 3) : NAN}};
    }
    return stream;
}

static struct naive_matches find_matches(const struct trial *trial, struct ebb_event_query query,
                                         const struct ebb_pattern *pattern,
                                         const struct stream *stream) {
    query.pattern = pattern;
    return naive_detect(&trial->catalog->repository, &query, stream->events,
                        EBB_COUNT(stream->events), trial->arena);
}

static size_t assert_same_matches(const struct trial *trial, struct ebb_event_query query,
                                  const struct ebb_pattern *other, const struct stream *stream) {
    const struct naive_matches expected = find_matches(trial, query, query.pattern, stream);
    const struct naive_matches found = find_matches(trial, query, other, stream);
    require_that(naive_matches_are_equal(&expected, &found),
                 "%s finds %zu matches, not %zu, given\n%s",
                 ebb_pattern_text(&trial->catalog->repository, other, trial->arena), found.count,
                 expected.count, ebb_text_string(&trial->description));
    return expected.count;
}

TEST(canonical_form_preserves_matches) {
    uint64_t nontrivial_count = 0;
    for (uint64_t seed = 0; seed < scale_trial_count(500); seed++) {
        struct trial trial;
        begin_trial(&trial, seed, 5, 1);
        const struct ebb_repository *repository = &trial.catalog->repository;
        const struct ebb_event_request *request = &repository->requests.items[0];
        const struct stream stream = draw_event_stream(&trial);
        nontrivial_count +=
            assert_same_matches(&trial, request->query, request->canonical, &stream) > 0 &&
            request->canonical != request->query.pattern;
        for (size_t s = 0; s < repository->services.count; s++) {
            const struct ebb_service *service = &repository->services.items[s];
            if (service->canonical != NULL && service->canonical->length <= 6) {
                assert_same_matches(&trial, service->query, service->canonical, &stream);
            }
        }
        ebb_arena_destroy(trial.arena);
    }
    assert_true(nontrivial_count > scale_trial_count(500) / 5);
}

static bool uses_complex_service(const struct trial *trial, const struct ebb_event_plan *plan) {
    bool complex = false;
    for (size_t i = 0; i < plan->services.count; i++) {
        complex |=
            trial->catalog->repository.services.items[plan->services.items[i]].canonical != NULL;
    }
    return complex;
}

TEST(plan_matches_equal_request_matches) {
    const struct ebb_selection strategies[] = {
        configure_strategy(&ebb_optimal_composition, "{}"),
        configure_strategy(&ebb_exhaustive_composition, "{}"),
        configure_strategy(&ebb_index_composition, "{}"),
        configure_strategy(&ebb_substitution_composition, "{}"),
        configure_strategy(&ebb_random_composition, "{}"),
        configure_strategy(&ebb_genetic_composition,
                           "{population: 12, mutation: 0.5, size: fixed, generations: 4}")};
    uint64_t nontrivial_count = 0;
    for (uint64_t seed = 0; seed < scale_trial_count(500); seed++) {
        struct trial trial;
        begin_trial(&trial, seed, 5, 2);
        const struct ebb_repository *repository = &trial.catalog->repository;
        const struct stream stream = draw_event_stream(&trial);
        for (size_t s = 0; s < EBB_COUNT(strategies); s++) {
            const struct ebb_event_plan plan = plan_request(trial.catalog, 0, strategies[s], seed);
            require_that(plan.feasible, "%s", plan.reason);
            nontrivial_count += assert_same_matches(&trial, repository->requests.items[0].query,
                                                    plan.query.pattern, &stream) > 0 &&
                                uses_complex_service(&trial, &plan);
            const struct ebb_quality recomputed =
                ebb_pattern_quality(repository, plan.query.pattern, NULL);
            for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
                assert_near(plan.quality.value[d], recomputed.value[d], 1e-12);
            }
            assert_near(plan.utility, 0.5, 0.5 + 1e-12);
        }
        ebb_arena_destroy(trial.arena);
    }
    assert_true(nontrivial_count > scale_trial_count(500) / 2);
}

/* Takes each constraint from a different random plan, so that few plans or none meet them all. */
static void tighten_constraints(struct trial *trial) {
    struct ebb_event_request *request = &trial->catalog->repository.requests.items[0];
    const struct ebb_selection random = configure_strategy(&ebb_random_composition, "");
    const uint32_t one_in = 1 + draw_below(trial, 5);
    for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
        if (draw_below(trial, one_in) == 0) {
            request->constraints[d] = request->worst[d] =
                plan_request(trial->catalog, 0, random, draw_below(trial, 1000)).quality.value[d];
        }
    }
}

/* Returns the optimal plan by exhaustive search. Two trials in three have tight constraints. */
static struct ebb_event_plan begin_solved_trial(struct trial *trial, uint64_t seed,
                                                uint32_t leaves) {
    begin_trial(trial, seed, leaves, 4);
    if (seed % 3 > 0) {
        tighten_constraints(trial);
    }
    return plan_request(trial->catalog, 0, configure_strategy(&ebb_exhaustive_composition, "{}"),
                        seed);
}

TEST(optimal_equals_exhaustive) {
    const struct ebb_selection optimal = configure_strategy(&ebb_optimal_composition, "{}");
    const struct ebb_selection work_limited =
        configure_strategy(&ebb_optimal_composition, "work_limit: 60");
    uint64_t infeasible = 0;
    uint64_t complex = 0;
    uint64_t unproved = 0;
    for (uint64_t seed = 0; seed < scale_trial_count(3000); seed++) {
        struct trial trial;
        const struct ebb_event_plan reference = begin_solved_trial(&trial, seed, 6);
        const struct ebb_event_plan plan = plan_request(trial.catalog, 0, optimal, seed);
        require_that(plan.feasible == reference.feasible && plan.gap == 0 &&
                         !(fabs(plan.utility - reference.utility) > 1e-9),
                     "seed %llu: utility %.12g, not %.12g, given\n%s", (unsigned long long)seed,
                     plan.utility, reference.utility, ebb_text_string(&trial.description));
        const struct ebb_event_plan limited_plan =
            plan_request(trial.catalog, 0, work_limited, seed);
        assert_true(limited_plan.feasible
                        ? limited_plan.utility + limited_plan.gap >= reference.utility - 1e-9
                        : limited_plan.gap != 0 || !reference.feasible);
        infeasible += !reference.feasible;
        complex += reference.feasible && uses_complex_service(&trial, &reference);
        unproved += limited_plan.gap > 0;
        ebb_arena_destroy(trial.arena);
    }
    assert_true(infeasible > scale_trial_count(100) && complex > scale_trial_count(300) &&
                unproved > scale_trial_count(100));
}

/* The low work limit ends the first pass early, so the proof must come from interval splitting. */
TEST(interval_splitting_preserves_optimum) {
    const struct ebb_selection optimal =
        configure_strategy(&ebb_optimal_composition, "work_limit: 9000");
    uint64_t nontrivial_count = 0;
    for (uint64_t seed = 0; seed < scale_trial_count(1000); seed++) {
        struct trial trial;
        const struct ebb_event_plan reference = begin_solved_trial(&trial, seed, 7);
        const struct ebb_event_plan plan = plan_request(trial.catalog, 0, optimal, seed);
        require_that(plan.feasible ? plan.utility + plan.gap >= reference.utility - 1e-9
                                   : plan.gap != 0 || !reference.feasible,
                     "seed %llu: utility %.12g and gap %.12g, not %.12g, given\n%s",
                     (unsigned long long)seed, plan.utility, plan.gap, reference.utility,
                     ebb_text_string(&trial.description));
        nontrivial_count += plan.gap == 0 && plan.work > 200;
        ebb_arena_destroy(trial.arena);
    }
    assert_true(nontrivial_count > scale_trial_count(150));
}

/* The sensor is an outlier in every cost, and better than the others in the remaining qualities. */
TEST(optimal_equals_exhaustive_with_outliers) {
    const struct ebb_selection optimal = configure_strategy(&ebb_optimal_composition, "{}");
    const struct ebb_selection exhaustive = configure_strategy(&ebb_exhaustive_composition, "{}");
    for (uint64_t seed = 0; seed < scale_trial_count(500); seed++) {
        struct trial trial;
        begin_trial(&trial, seed, 6, 4);
        struct ebb_repository *repository = &trial.catalog->repository;
        repository->services.items[0].quality =
            (struct ebb_quality){{1e9, 1e15, 1e12, 1e6, 1, 1, 1, 5}, 1};
        const struct ebb_quality weights = draw_quality(&trial, 3);
        ebb_request_normalize(repository->requests.items, repository, &weights, trial.arena);
        const struct ebb_event_plan plan = plan_request(trial.catalog, 0, optimal, seed);
        const struct ebb_event_plan reference = plan_request(trial.catalog, 0, exhaustive, seed);
        require_that(plan.feasible && plan.utility >= 0 &&
                         fabs(plan.utility - reference.utility) < 1e-9,
                     "seed %llu: utility %.12g, not %.12g, given\n%s", (unsigned long long)seed,
                     plan.utility, reference.utility, ebb_text_string(&trial.description));
        ebb_arena_destroy(trial.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(canonical_form_preserves_matches),
        cmocka_unit_test(plan_matches_equal_request_matches),
        cmocka_unit_test(optimal_equals_exhaustive),
        cmocka_unit_test(interval_splitting_preserves_optimum),
        cmocka_unit_test(optimal_equals_exhaustive_with_outliers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
