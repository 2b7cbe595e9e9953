/* Compares complete runs with lossless services against the naive matcher. */
#include "naive_clauses.h"
#include "result_lines.h"

constexpr int REQUEST_COUNT = 30;
constexpr int EVENT_COUNT = 30;

static const char *const type_names[QUERY_TYPES] = {"a", "b", "c"};

static void add_query(struct ebb_text *yaml, const char *name, const struct ebb_event_query *query,
                      const char *extra_keys) {
    ebb_text_add(yaml, "    - {name: %s, %s, %s}\n", name, format_query(query, get_test_arena()),
                 extra_keys);
}

static const char preferences[] = "weights: {price: 1}, constraints: {security: 3}";

/* Two sensors per type, whose latencies reorder the events. */
static struct ebb_text start_scenario(void) {
    struct ebb_text yaml = {.arena = get_test_arena()};
    ebb_text_add(&yaml, "duration: 100s\n"
                        "platform: {hosts: 3, latency: 5ms, bandwidth: 10Gbps}\n"
                        "events:\n"
                        "  results: true\n"
                        "  replay: {from: 0, start: 0, sources: {file: events.csv, stream: type}}\n"
                        "  services:\n");
    for (int i = 0; i < 2 * QUERY_TYPES; i++) {
        ebb_text_add(&yaml, "    - {name: s%d, provides: %s, latency: %dms, price: 1}\n", i,
                     type_names[i / 2], 2600 - 500 * i);
    }
    return yaml;
}

/* Each operator below a request's root is a complex service with price 0, so that plans reuse it.
 */
static const char *format_scenario(const struct ebb_event_query *queries) {
    struct ebb_text yaml = start_scenario();
    for (int r = 0; r < REQUEST_COUNT; r++) {
        for (uint32_t i = 0; i < queries[r].pattern->child_count; i++) {
            struct ebb_event_query part = queries[r];
            part.pattern = part.pattern->children[i];
            part.aggregate_count = 0;
            if (part.pattern->op != EBB_LEAF) {
                add_query(&yaml, ebb_format(get_test_arena(), "p%d_%u", r, i), &part, "price: 0");
            }
        }
    }
    ebb_text_add(&yaml, "  requests:\n");
    for (int r = 0; r < REQUEST_COUNT; r++) {
        add_query(&yaml, ebb_format(get_test_arena(), "r%d", r), &queries[r], preferences);
    }
    return ebb_text_string(&yaml);
}

static void write_events(const struct naive_event *events) {
    struct ebb_text csv = {.arena = get_test_arena()};
    ebb_text_add(&csv, "timestamp,type,x,y\n");
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        ebb_text_add(&csv, "%g,%s,%s,%s\n", events[i].time, type_names[events[i].type],
                     ebb_digits(events[i].payloads[0]).text,
                     ebb_digits(events[i].payloads[1]).text);
    }
    write_test_file("events.csv", ebb_text_string(&csv));
}

/* Formats the request's name followed by the `events` cell of results.csv. */
static const char *format_result(int request, const struct naive_event *events,
                                 struct naive_match match) {
    struct ebb_text text = {.arena = get_test_arena()};
    ebb_text_add(&text, "r%d", request);
    for (size_t i = 0; i < match.count; i++) {
        unsigned index = 0;
        for (uint32_t j = 0; j < match.events[i]; j++) {
            index += events[j].type == events[match.events[i]].type;
        }
        ebb_text_add(&text, " %s#%u", type_names[events[match.events[i]].type], index);
    }
    return ebb_text_string(&text);
}

static void assert_delivers_naive_results(struct execution run,
                                          const struct ebb_event_query *queries,
                                          const struct naive_event *events) {
    ebb_names expected = {};
    for (int r = 0; r < REQUEST_COUNT; r++) {
        const struct naive_matches all =
            naive_detect(NULL, &queries[r], events, EVENT_COUNT, get_test_arena());
        for (size_t i = 0; i < all.count; i++) {
            EBB_PUSH(get_test_arena(), expected, format_result(r, events, all.items[i]));
        }
    }
    const struct column names = read_table_column(run, "results.csv", "request");
    const struct column found = read_table_column(run, "results.csv", "events");
    for (size_t i = 0; i < found.count; i++) {
        found.texts[i] = ebb_format(get_test_arena(), "%s %s", names.texts[i], found.texts[i]);
    }
    require_that(expected.count > REQUEST_COUNT && found.count > 0,
                 "too few results: %zu expected, %zu found", expected.count, found.count);
    assert_same_lines((ebb_names){found.texts, found.count, found.count}, expected);
    assert_near(read_metric(run, "events.completeness"), 1, 0);
}

static struct execution check_seed(uint64_t seed, const char *setting) {
    struct ebb_random random = ebb_random_stream(seed, "deployment", 0);
    struct ebb_event_query queries[REQUEST_COUNT];
    for (int r = 0; r < REQUEST_COUNT; r++) {
        queries[r] = draw_query(&random, 2 + (uint32_t)r % 4, get_test_arena());
    }
    const struct naive_event *events = draw_stream(&random, EVENT_COUNT, 10, get_test_arena());
    write_events(events);
    const struct execution run = run_scenario(format_scenario(queries), "--set", setting);
    assert_delivers_naive_results(run, queries, events);
    return run;
}

TEST(delivered_results_equal_naive_matcher) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        const struct execution run =
            check_seed(seed, seed % 3 == 2 ? "network.model=flow" : "network.model=express");
        assert_near(read_metric(run, "events.accuracy"), 1, 0);
        assert_contains(read_test_file(get_run_path(run, 0, "plans.csv")), ",p");
    }
}

/* Lowering a sensor's security violates the constraint without changing its events. */
TEST(delivered_results_equal_naive_matcher_with_overlap_handover) {
    write_test_file("trace.csv", "time,service,security\n"
                                 "14,s0,1\n17,s2,1\n19,s4,1\n");
    for (uint64_t seed = 10; seed < 16; seed++) {
        const struct execution run = check_seed(seed, "events.drift=trace.csv");
        assert_true(read_metric(run, "events.adaptations") >= REQUEST_COUNT / 2.0);
        assert_near(read_metric(run, "events.duplicates"), 0, 0);
    }
}

/* Every second request has an identical complex service, and the sensors change during the run. */
TEST(clauses_equal_naive_matcher_with_reuse_and_handover) {
    struct ebb_arena *arena = get_test_arena();
    write_test_file("trace.csv", "time,service,security\n14,s0,1\n17,s2,1\n19,s4,1\n");
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct ebb_random random = ebb_random_stream(seed, "deployment", 1);
        const struct naive_event *events = draw_stream(&random, EVENT_COUNT, 10, arena);
        write_events(events);
        struct ebb_text yaml = start_scenario();
        struct ebb_text requests = {.arena = arena};
        ebb_names expected = {};
        for (int r = 0; r < REQUEST_COUNT; r++) {
            const struct naive_query query = draw_naive_query(&random, 1 + (uint32_t)r % 4, arena);
            const char *keys =
                ebb_format(arena, "%s, from: 10s, until: 45s", format_naive_query(&query, arena));
            if (r % 2 == 0) {
                ebb_text_add(&yaml, "    - {name: p%d, price: 0, %s}\n", r, keys);
            }
            ebb_text_add(&requests, "    - {name: r%d, %s, %s}\n", r, keys, preferences);
            const ebb_names lines = naive_evaluate(&query, events, EVENT_COUNT, 45, arena);
            for (size_t i = 0; i < lines.count; i++) {
                if (strtod(lines.items[i], NULL) >= 10) {
                    EBB_PUSH(arena, expected, ebb_format(arena, "r%d %s", r, lines.items[i]));
                }
            }
        }
        ebb_text_add(&yaml, "  requests:\n%s", ebb_text_string(&requests));
        const struct execution run =
            run_scenario(ebb_text_string(&yaml), "--set", "events.drift=trace.csv");
        assert_same_lines(read_result_lines(run, 0), expected);
        assert_true(read_metric(run, "events.adaptations") >= REQUEST_COUNT / 2.0);
        assert_contains(read_test_file(get_run_path(run, 0, "plans.csv")), ",p");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delivered_results_equal_naive_matcher),
        cmocka_unit_test(delivered_results_equal_naive_matcher_with_overlap_handover),
        cmocka_unit_test(clauses_equal_naive_matcher_with_reuse_and_handover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
