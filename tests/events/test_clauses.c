/* Queries with clauses: the evaluator against the naive matchers, expressions, errors and reuse. */
#include "catalogs.h"
#include "clauses/clauses.h"
#include "naive_clauses.h"
#include "result_lines.h"
#include "running/matching/matcher.h"

constexpr uint32_t EVENT_COUNT = 16;
constexpr uint32_t VALUE_COUNT = 3;
constexpr double END_TIME = 18;

/* The first request fixes the indices of the payloads. */
static const struct ebb_event_query *compile_query(const char *keys, struct ebb_arena *arena) {
    struct ebb_catalog *catalog = load_catalog(
        arena, 1,
        ebb_format(arena,
                   "{services: [{name: a1, provides: a}, {name: b1, provides: b}, "
                   "{name: c1, provides: c}], "
                   "requests: [{name: first, pattern: 'a[x < 1, y < 1]'}, {name: r, %s}]}",
                   keys));
    catalog->repository.background->value_count = VALUE_COUNT;
    const struct ebb_event_request *request = &catalog->repository.requests.items[1];
    struct ebb_event_query query = request->query;
    query.pattern = request->canonical;
    return ebb_copy(arena, &query, sizeof query);
}

struct results {
    struct ebb_arena *arena;
    ebb_names lines;
    size_t max_entries;
};

/* A line has the outputs if there are any, and otherwise the indices of the events. */
static void collect_result(void *context, const struct ebb_event_notification *result) {
    struct results *results = context;
    struct ebb_text line = {.arena = results->arena};
    ebb_text_add(&line, "%g", ebb_notification_get_end(result).time);
    for (uint32_t i = 0; i + 1 < result->row_size; i++) {
        ebb_text_add(&line, " %s", ebb_digits(ebb_notification_get_outputs(result)[i]).text);
    }
    for (uint32_t i = 0; result->row_size == 1 && i < result->count; i++) {
        ebb_text_add(&line, " %u", ebb_notification_get_reading(result, i)->stamp.index);
    }
    EBB_PUSH(results->arena, results->lines, ebb_text_string(&line));
}

static void insert_event(struct ebb_matcher *matcher, const struct naive_event *events,
                         uint32_t index) {
    struct ebb_event_notification *event = ebb_notification_create(0, 1, VALUE_COUNT);
    struct ebb_event_reading *reading = ebb_notification_edit_reading(event, 0);
    reading->stamp = (struct ebb_event_stamp){events[index].time, events[index].type, index};
    memcpy(reading->values, events[index].payloads, VALUE_COUNT * sizeof(double));
    for (uint32_t input = 0; input < ebb_matcher_count_inputs(matcher); input++) {
        if (ebb_matcher_get_input(matcher, input)->type == events[index].type) {
            ebb_matcher_insert(matcher, input, event);
        }
    }
    ebb_notification_release(event);
}

/* Matches without lateness, so that events are evicted as early as possible. */
static struct results run_matcher(const char *keys, const struct naive_event *events,
                                  uint32_t count, struct ebb_arena *arena) {
    struct results results = {.arena = arena};
    struct ebb_match_scratch *scratch = ebb_match_scratch_create();
    struct ebb_matcher *matcher = ebb_matcher_create(compile_query(keys, arena), 0);
    ebb_matcher_set_start(matcher, 0);
    for (uint32_t i = 0; i <= count; i++) {
        const double until = i < count ? events[i].time - 0.5 : fmax(END_TIME, events[i - 1].time);
        assert_true(ebb_matcher_advance(matcher, until, scratch, collect_result, &results));
        if (i < count) {
            insert_event(matcher, events, i);
        }
        results.max_entries = EBB_MAX(results.max_entries, ebb_matcher_count_entries(matcher));
    }
    ebb_matcher_destroy(matcher);
    ebb_match_scratch_destroy(scratch);
    return results;
}

static const char *join_sorted(ebb_names lines, struct ebb_arena *arena) {
    struct ebb_text text = {.arena = arena};
    sort_lines(lines);
    for (size_t i = 0; i < lines.count; i++) {
        ebb_text_add(&text, "%s;", lines.items[i]);
    }
    return ebb_text_string(&text);
}

static void assert_results(const char *keys, const struct naive_event *events, ebb_names expected,
                           struct ebb_arena *arena) {
    const char *found = join_sorted(run_matcher(keys, events, EVENT_COUNT, arena).lines, arena);
    require_that(strcmp(found, join_sorted(expected, arena)) == 0, "%s\nfound    %s\nexpected %s",
                 keys, found, join_sorted(expected, arena));
}

TEST(options_negation_and_steps_equal_naive_matcher) {
    size_t with_results = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct ebb_arena *arena = ebb_arena_create();
        struct ebb_random random = ebb_random_stream(seed, "clauses", 0);
        const struct naive_query query = draw_naive_query(&random, 1 + (uint32_t)(seed % 5), arena);
        const struct naive_event *events = draw_stream(&random, EVENT_COUNT, 1, arena);
        const ebb_names expected = naive_evaluate(&query, events, EVENT_COUNT, END_TIME, arena);
        assert_results(format_naive_query(&query, arena), events, expected, arena);
        with_results += expected.count > 0;
        ebb_arena_destroy(arena);
    }
    assert_true(with_results > 2000);
}

TEST(true_condition_does_not_change_results) {
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct ebb_arena *arena = ebb_arena_create();
        struct ebb_random random = ebb_random_stream(seed, "clauses", 1);
        const struct ebb_event_query query = draw_query(&random, 2 + (uint32_t)(seed % 4), arena);
        const struct naive_event *events = draw_stream(&random, EVENT_COUNT, 1, arena);
        const struct naive_matches all = naive_detect(NULL, &query, events, EVENT_COUNT, arena);
        ebb_names expected = {};
        for (size_t m = 0; m < all.count; m++) {
            const struct naive_match match = all.items[m];
            const char *line = ebb_format(arena, "%g", events[match.events[match.count - 1]].time);
            for (size_t i = 0; i < match.count; i++) {
                line = ebb_format(arena, "%s %u", line, match.events[i]);
            }
            EBB_PUSH(arena, expected, line);
        }
        assert_results(ebb_format(arena, "%s, where: 1 < 2", format_query(&query, arena)), events,
                       expected, arena);
        ebb_arena_destroy(arena);
    }
}

static const char *evaluate_output(const char *expression) {
    static const struct naive_event events[] = {
        {.time = 1, .type = 0, .payloads = {1e18, 4}},
        {.time = 2, .type = 1, .payloads = {3, NAN}},
        {.time = 3, .type = 2, .payloads = {-1e18, NAN}},
    };
    struct ebb_arena *arena = get_test_arena();
    const char *keys =
        ebb_format(arena, "pattern: 'seq(a, b as q, c)', select: [\"%s\"]", expression);
    const ebb_names lines = run_matcher(keys, events, EBB_COUNT(events), arena).lines;
    require_that(lines.count == 1, "%zu results", lines.count);
    return lines.items[0] + strlen("3 ");
}

TEST(expressions_have_their_values) {
    const char *const cases[][2] = {
        {"sum(x)", "3"},
        {"avg(x)", "1"},
        {"count(y) + 10 * count(*)", "11"},
        {"1 + 2 * q.x - 8 / 2 / 2", "5"},
        {"-q.x - -1", "-2"},
        {"y", "4"},
        {"b.y", ""},
        {"1 / (q.x - 3)", ""},
        {"b.y > 1 or q.x = 3", "1"},
        {"b.y > 1 and q.x = 3", ""},
        {"not q.x <> 3 and 1 < 2", "1"},
        {"coalesce(b.y, c.y, a.y)", "4"},
        {"if(q.stream = 'b', 2min, 1km)", "120"},
        {"greatest(1, q.x, 2) + least(a.y, 9) + floor(sqrt(abs(-10)))", "10"},
        {"c.time - a.time + now", "5"},
        {"'1970-01-02 00:01' - 1d", "60"},
        {"floor(distance(0, 0, 0, 1))", "111194"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_string_equal(evaluate_output(cases[i][0]), cases[i][1]);
    }
}

TEST(only_payload_names_keep_a_query_plain) {
    struct ebb_arena *arena = get_test_arena();
    assert_int_equal(
        compile_query("pattern: a, select: [PM2.5, air.o3, a-b]", arena)->payload_count, 3);
    assert_non_null(compile_query("pattern: a, select: a.x", arena)->clauses);
    const struct ebb_event_query *mixed =
        compile_query("pattern: a, select: [avg(x), stream]", arena);
    assert_true(mixed->clauses != NULL && mixed->clauses->outputs.items[1].expression->is_text);
}

TEST(memory_is_bounded_by_the_windows) {
    constexpr uint32_t COUNT = 3000;
    struct naive_event *events = EBB_NEW(get_test_arena(), struct naive_event, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        events[i] = (struct naive_event){.time = i + 1, .type = i % 2};
    }
    const struct results results =
        run_matcher("pattern: 'and(a within 3 events, b within 6s, not(c within 1s))', step: 1s",
                    events, COUNT, get_test_arena());
    assert_int_equal(results.lines.count, COUNT - 5);
    assert_in_range(results.max_entries, 6, 40);
}

TEST(options_survive_printing) {
    const char *text = "seq(a[x < 1] as p within 90s last select(x, y), not(or(b, c) within 2 "
                       "events), rep(2, a) as q cumulative)";
    struct ebb_error error = {};
    const struct ebb_pattern_ast *ast = ebb_parse_pattern(text, get_test_arena(), &error);
    require_that(ast != NULL, "%s", error.message);
    assert_string_equal(ebb_format_pattern_ast(ast, get_test_arena()), text);
}

static const char scenario[] = "duration: 60s\n"
                               "platform: {hosts: 3, latency: 5ms}\n"
                               "events:\n"
                               "  results: true\n"
                               "  window: 4s\n"
                               "  tables:\n"
                               "    - {name: t, file: t.csv}\n"
                               "    - {name: s, file: t.csv, stream: id}\n"
                               "  services:\n"
                               "    - {name: a1, provides: a, price: 1}\n"
                               "    - {name: b1, provides: b, price: 1}\n"
                               "    - {name: plain, pattern: 'and(a, b)', price: 0}\n"
                               "    - {name: mean, pattern: 'and(a, b)', step: 2s, price: 0,\n"
                               "       selection: cumulative, select: avg(x) as level}\n"
                               "  requests: [{name: r, pattern: a}]\n";

static const char *format_request(const char *keys) {
    write_test_file("t.csv", "id,size\na,1\nc,2\n");
    return ebb_format(get_test_arena(), "events.requests=[{name: r, weights: {price: 1}, %s}]",
                      keys);
}

TEST(invalid_clauses_are_rejected) {
    const char *const cases[][2] = {
        {"'average' is not count", "pattern: a, select: average(x)"},
        {"expected ')'", "pattern: a, select: avg(x"},
        {"cannot be nested", "pattern: a, having: max(avg(x)) > 1"},
        {"cannot be chained", "pattern: a, where: 1 < x < 3"},
        {"'z' is not a label", "pattern: a as q, where: z.x > 1"},
        {"compared with a text", "pattern: a, where: stream > 1"},
        {"spaces around a minus", "pattern: a, select: [wind-speed, avg(x)]"},
        {"expected the unit", "pattern: a, where: x > 3mi"},
        {"needs a `step`", "pattern: not(a)"},
        {"not of `or`", "pattern: 'or(a, not(b))'"},
        {"already negated", "pattern: 'and(a, not(not(b)))'"},
        {"outside not(...)", "pattern: 'and(a, not(b))', where: b.x > 1"},
        {"has no table 'u'", "pattern: a, join: u"},
        {"did you mean 'size'", "pattern: a, join: t, where: t.sise > 1"},
        {"no row of the table", "pattern: a, join: t, where: t.size > 2"},
        {"no row for the member 'b'", "pattern: 'and(a, b)', join: s, select: sum(size)"},
        {"constants and joined tables", "pattern: a, from: x"},
        {"multiple of `alert_period`", "pattern: a, sampling: {period: 5s, alert_period: 2s}"},
        {"test them in `where`", "pattern: 'mean[level > 1]'"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_refused(cases[i][0], scenario, "--set", format_request(cases[i][1]));
    }
    const char *deep = repeat_text("pattern: a, where: ", "(", 1000);
    assert_refused("200 deep", scenario, "--set", format_request(deep));
}

static struct execution run_request(const char *keys, const char *services) {
    const struct execution run = run_scenario(scenario, "--set", format_request(keys));
    assert_string_equal(read_table_column(run, "plans.csv", "services").texts[0], services);
    assert_true(read_metric(run, "events.detected") > 5);
    assert_near(read_metric(run, "events.completeness"), 1, 0);
    assert_near(read_metric(run, "events.accuracy"), 1, 0);
    return run;
}

TEST(only_identical_queries_are_reused) {
    const char *mean = "pattern: 'and(a, b)', selection: cumulative, select: avg(x) as level";
    run_request(ebb_format(get_test_arena(), "%s, step: 2s", mean), "mean");
    run_request(ebb_format(get_test_arena(), "%s, step: 4s", mean), "a1 b1");
    run_request("pattern: 'and(a, b)', selection: cumulative", "a1 b1");
    run_request("pattern: 'and(a, b)', where: a.x < b.x", "a1 b1");
    run_request("pattern: 'and(a, b)'", "plain");
}

TEST(outputs_of_a_service_are_payloads_of_its_users) {
    const struct column levels = read_table_column(
        run_request("pattern: mean, select: level", "mean"), "result_values.csv", "value");
    const struct column doubled =
        read_table_column(run_request("pattern: mean as m, select: 2 * m.level", "mean"),
                          "result_values.csv", "value");
    assert_int_equal(doubled.count, levels.count);
    for (size_t i = 0; i < levels.count; i++) {
        assert_near(doubled.values[i], 2 * levels.values[i], 0);
    }
    run_request("pattern: 'seq(mean, a)', where: a.x > mean.level", "mean a1");
}

TEST(sampling_reduces_what_sensors_send) {
    const struct execution run = run_request("pattern: a, sampling: 5s", "a1");
    assert_near(read_metric(run, "events.detected"), 11, 0);
    assert_near(read_metric(run, "events.bandwidth"), 0.2, 0.01);
}

TEST(from_and_until_limit_the_deployment) {
    const struct execution run = run_request("pattern: a, step: 1s, from: 30s, until: 40s", "a1");
    assert_near(read_metric(run, "events.detected"), 11, 0);
    /* A window and `patience` before, and `patience` after. */
    assert_near(read_metric(run, "events.active_requests"), (4 + 10 + 10 + 10) / 60.0, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_negation_and_steps_equal_naive_matcher),
        cmocka_unit_test(true_condition_does_not_change_results),
        cmocka_unit_test(expressions_have_their_values),
        cmocka_unit_test(only_payload_names_keep_a_query_plain),
        cmocka_unit_test(memory_is_bounded_by_the_windows),
        cmocka_unit_test(options_survive_printing),
        cmocka_unit_test(invalid_clauses_are_rejected),
        cmocka_unit_test(only_identical_queries_are_reused),
        cmocka_unit_test(outputs_of_a_service_are_payloads_of_its_users),
        cmocka_unit_test(sampling_reduces_what_sensors_send),
        cmocka_unit_test(from_and_until_limit_the_deployment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
