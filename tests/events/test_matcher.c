#include "queries.h"
#include "running/matching/matcher.h"
#include "support/testing.h"

constexpr int EVENT_COUNT = 16;
constexpr int VALUE_COUNT = 3;

struct fixture {
    struct ebb_arena *arena;
    struct ebb_matcher *matcher;
    struct ebb_match_scratch *scratch;
    struct naive_matches found;
};

static struct fixture create_fixture(struct ebb_arena *arena, const struct ebb_event_query *query,
                                     double allowed_lateness) {
    return (struct fixture){.arena = arena,
                            .matcher = ebb_matcher_create(query, allowed_lateness),
                            .scratch = ebb_match_scratch_create()};
}

static void destroy_fixture(struct fixture *fixture) {
    ebb_matcher_destroy(fixture->matcher);
    ebb_match_scratch_destroy(fixture->scratch);
    ebb_arena_destroy(fixture->arena);
}

static void collect_result(void *context, const struct ebb_event_notification *result) {
    struct fixture *fixture = context;
    uint32_t *events = EBB_NEW(fixture->arena, uint32_t, result->count);
    for (uint32_t i = 0; i < result->count; i++) {
        events[i] = ebb_notification_get_reading(result, i)->stamp.index;
    }
    EBB_PUSH(fixture->arena, fixture->found, {events, result->count});
}

static void insert_event(struct fixture *fixture, const struct naive_event *source,
                         uint32_t position) {
    struct ebb_event_notification *event = ebb_notification_create(0, 1, VALUE_COUNT);
    struct ebb_event_reading *reading = ebb_notification_edit_reading(event, 0);
    reading->stamp = (struct ebb_event_stamp){source->time, source->type, position};
    memcpy(reading->values, source->payloads, VALUE_COUNT * sizeof(double));
    for (uint32_t input = 0; input < ebb_matcher_count_inputs(fixture->matcher); input++) {
        if (ebb_matcher_get_input(fixture->matcher, input)->type == source->type) {
            ebb_matcher_insert(fixture->matcher, input, event);
        }
    }
    ebb_notification_release(event);
}

static bool advance_matcher(struct fixture *fixture, double until) {
    return ebb_matcher_advance(fixture->matcher, until, fixture->scratch, collect_result, fixture);
}

/* Swaps each element with one at most `max_distance` positions later. */
static void shuffle_locally(struct ebb_random *random, uint32_t *order, uint32_t max_distance) {
    for (uint32_t i = 0; i < EVENT_COUNT; i++) {
        order[i] = i;
    }
    for (uint32_t i = 0; i + max_distance < EVENT_COUNT; i++) {
        const uint32_t j = i + ebb_random_below(random, max_distance + 1);
        const uint32_t moved = order[i];
        order[i] = order[j];
        order[j] = moved;
    }
}

static bool contains_match(const struct naive_matches *all, struct naive_match match) {
    for (size_t i = 0; i < all->count; i++) {
        if (naive_matches_are_equal(&(struct naive_matches){&all->items[i], 1, 1},
                                    &(struct naive_matches){&match, 1, 1})) {
            return true;
        }
    }
    return false;
}

enum arrival {
    IN_ORDER,
    BUFFERED, /* out of order, and matched after all have arrived */
    LATE      /* out of order, and matched at once */
};

static size_t compare_with_naive(uint64_t seed, enum arrival arrival) {
    struct ebb_random random = ebb_random_stream(seed, "matcher", arrival);
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_event_query query = draw_query(&random, 2 + (uint32_t)(seed % 5), arena);
    if (arrival == LATE) {
        query.selection = EBB_CUMULATIVE;
        query.window = (struct ebb_event_window){.seconds = 4};
    }
    const struct naive_event *events = draw_stream(&random, EVENT_COUNT, 0, arena);
    uint32_t order[EVENT_COUNT];
    shuffle_locally(&random, order, arrival == IN_ORDER ? 0 : 3);
    struct fixture fixture = create_fixture(arena, &query, arrival == IN_ORDER ? 0 : EVENT_COUNT);
    for (uint32_t i = 0; i < EVENT_COUNT; i++) {
        insert_event(&fixture, &events[order[i]], order[i]);
        assert_true(arrival == BUFFERED || advance_matcher(&fixture, INFINITY));
    }
    assert_true(advance_matcher(&fixture, INFINITY));
    const struct naive_matches expected = naive_detect(NULL, &query, events, EVENT_COUNT, arena);
    bool same = naive_matches_are_equal(&expected, &fixture.found);
    if (arrival == LATE && expected.count == fixture.found.count) {
        same = true;
        for (size_t i = 0; same && i < EBB_MIN(expected.count, 50); i++) {
            same = contains_match(&fixture.found, expected.items[i]);
        }
    }
    require_that(same, "seed %llu: %zu matches, and the naive matcher has %zu",
                 (unsigned long long)seed, fixture.found.count, expected.count);
    destroy_fixture(&fixture);
    return expected.count;
}

static void check_seeds(enum arrival arrival, uint64_t count) {
    size_t with_matches = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        with_matches += compare_with_naive(seed, arrival) > 0;
    }
    assert_true(with_matches > count / 2);
}

TEST(matches_equal_naive_matcher) {
    check_seeds(IN_ORDER, 2500);
}

TEST(buffered_events_are_reordered) {
    check_seeds(BUFFERED, 500);
}

TEST(late_events_complete_cumulative_matches) {
    check_seeds(LATE, 500);
}

static const struct ebb_pattern a = {.count = 1, .type = 0, .service = EBB_NO_INDEX};
static const struct ebb_pattern b = {.count = 1, .type = 1, .service = EBB_NO_INDEX};
static const struct ebb_pattern *const a_and_b[] = {&a, &b};

static struct ebb_pattern make_pattern(enum ebb_operator op, uint32_t count, uint32_t children) {
    return (struct ebb_pattern){
        .op = op, .count = count, .child_count = children, .children = a_and_b};
}

static bool feed_event(struct fixture *fixture, double time, uint32_t type) {
    insert_event(fixture, &(struct naive_event){.time = time, .type = type}, (uint32_t)time);
    return advance_matcher(fixture, INFINITY);
}

TEST(late_event_reports_missed_result_once_within_allowed_lateness) {
    const struct ebb_pattern pattern = make_pattern(EBB_SEQ, 1, 2);
    const struct ebb_event_query query = {.pattern = &pattern, .window = {.seconds = 50}};
    struct fixture fixture = create_fixture(ebb_arena_create(), &query, 10);
    feed_event(&fixture, 30, 1);
    feed_event(&fixture, 19, 0);
    assert_int_equal(fixture.found.count, 0);
    feed_event(&fixture, 25, 0);
    feed_event(&fixture, 26, 0);
    require_that(fixture.found.count == 1, "%zu results", fixture.found.count);
    assert_int_equal(fixture.found.items[0].events[0], 25);
    destroy_fixture(&fixture);
}

TEST(memory_is_bounded_by_the_window) {
    const struct ebb_pattern pattern = make_pattern(EBB_AND, 1, 2);
    const struct ebb_event_window windows[] = {{.seconds = 6}, {.seconds = INFINITY, .events = 3}};
    for (uint32_t i = 0; i < 4; i++) {
        const struct ebb_event_query query = {
            .pattern = &pattern, .window = windows[i % 2], .selection = i / 2};
        struct fixture fixture = create_fixture(ebb_arena_create(), &query, 2);
        size_t max_entries = 0;
        for (uint32_t time = 0; time < 5000; time++) {
            feed_event(&fixture, time, time % 2);
            max_entries = EBB_MAX(max_entries, ebb_matcher_count_entries(fixture.matcher));
        }
        assert_true(fixture.found.count >= 4999);
        assert_in_range(max_entries, 6, 80);
        destroy_fixture(&fixture);
    }
}

/* Inserts events of one type until the match limit is exceeded, and returns the number accepted. */
static uint32_t feed_until_limit(enum ebb_operator op, enum ebb_policy selection, size_t *results) {
    const struct ebb_pattern pattern = make_pattern(op, 40, 1);
    const struct ebb_event_query query = {
        .pattern = &pattern, .window = {.seconds = 1000}, .selection = selection};
    struct fixture fixture = create_fixture(ebb_arena_create(), &query, 0);
    uint32_t accepted_count = 0;
    while (accepted_count < 100 && feed_event(&fixture, accepted_count, 0)) {
        accepted_count++;
    }
    *results = fixture.found.count;
    destroy_fixture(&fixture);
    return accepted_count;
}

/* Event n ends (n - 1 choose 39) matches: 1, 40, 820, and then 11,480. */
TEST(match_limit_counts_only_completable_matches) {
    for (enum ebb_operator op = EBB_REP; op <= EBB_REP_OVERLAP; op++) {
        size_t results;
        assert_int_equal(feed_until_limit(op, EBB_CUMULATIVE, &results), 42);
        assert_int_equal(results, 1 + 40 + 820);
        assert_int_equal(feed_until_limit(op, EBB_LAST, &results), 100);
        assert_int_equal(results, 61);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_equal_naive_matcher),
        cmocka_unit_test(buffered_events_are_reordered),
        cmocka_unit_test(late_events_complete_cumulative_matches),
        cmocka_unit_test(late_event_reports_missed_result_once_within_allowed_lateness),
        cmocka_unit_test(memory_is_bounded_by_the_window),
        cmocka_unit_test(match_limit_counts_only_completable_matches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
