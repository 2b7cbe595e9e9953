#include "queries.h"

#include "patterns/pool.h"

#include <ebbsim/text.h>

#include <math.h>

static struct ebb_filter draw_filter(struct ebb_random *random) {
    const uint32_t payload = ebb_random_below(random, 2);
    const enum ebb_comparison comparison = ebb_random_below(random, 5);
    return (struct ebb_filter){payload, comparison, 2 + ebb_random_below(random, 6)};
}

static const struct ebb_pattern *draw_pattern(struct ebb_random *random, uint32_t events,
                                              struct ebb_arena *arena) {
    struct ebb_pattern *pattern = EBB_NEW(arena, struct ebb_pattern, 1);
    *pattern = (struct ebb_pattern){.count = 1, .service = EBB_NO_INDEX};
    if (events < 2 || ebb_random_below(random, 8) == 0) {
        const struct ebb_filter filter = draw_filter(random);
        pattern->type = ebb_random_below(random, QUERY_TYPES);
        pattern->filters = ebb_copy(arena, &filter, sizeof filter);
        pattern->filter_count = ebb_random_below(random, 5) == 0;
        return pattern;
    }
    pattern->op = EBB_AND + ebb_random_below(random, 5);
    const bool repeats = pattern->op >= EBB_REP;
    pattern->count = repeats ? 2 + ebb_random_below(random, events > 2 ? 2 : 1) : 1;
    events /= pattern->count;
    pattern->child_count = (repeats ? 1 : 2) + ebb_random_below(random, 2);
    pattern->child_count = EBB_MIN(pattern->child_count, events);
    const struct ebb_pattern **children = ebb_allocate(arena, 3, sizeof *children);
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        const uint32_t child_events = (events + i) / pattern->child_count;
        children[i] =
            draw_pattern(random, pattern->op == EBB_OR ? events - 1 : child_events, arena);
    }
    pattern->children = children;
    return pattern;
}

struct ebb_event_query draw_query(struct ebb_random *random, uint32_t events,
                                  struct ebb_arena *arena) {
    struct ebb_event_query query = {.pattern = draw_pattern(random, events, arena)};
    query.window = ebb_random_below(random, 3) == 0
                       ? (struct ebb_event_window){INFINITY, 1 + ebb_random_below(random, 3)}
                       : (struct ebb_event_window){2 + ebb_random_below(random, 6), 0};
    query.selection = ebb_random_below(random, 2);
    struct ebb_aggregate_filter aggregate = {.function = ebb_random_below(random, 5)};
    aggregate.filter = draw_filter(random);
    query.aggregates = ebb_copy(arena, &aggregate, sizeof aggregate);
    query.aggregate_count = ebb_random_below(random, 4) == 0;
    return query;
}

const char *format_query(const struct ebb_event_query *query, struct ebb_arena *arena) {
    struct ebb_event_type types[QUERY_TYPES] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
    const char *payloads[] = {"x", "y"};
    const struct ebb_repository names = {.types = {types, QUERY_TYPES, QUERY_TYPES},
                                         .payloads = {payloads, 2, 2}};
    struct ebb_text yaml = {.arena = arena};
    ebb_text_add(&yaml, "pattern: '%s', selection: %s",
                 ebb_pattern_text(&names, query->pattern, arena),
                 ebb_policy_names[query->selection]);
    if (query->window.events > 0) {
        ebb_text_add(&yaml, ", window: %u", query->window.events);
    } else {
        ebb_text_add(&yaml, ", window: %gs", query->window.seconds);
    }
    if (query->aggregate_count > 0) {
        const struct ebb_filter *filter = &query->aggregates->filter;
        ebb_text_add(&yaml, ", having: '%s(%s) %s %g'",
                     ebb_event_function_names[query->aggregates->function],
                     payloads[filter->payload], ebb_comparison_names[filter->comparison],
                     filter->value);
    }
    return ebb_text_string(&yaml);
}

struct naive_event *draw_stream(struct ebb_random *random, size_t count, double start,
                                struct ebb_arena *arena) {
    struct naive_event *events = EBB_NEW(arena, struct naive_event, count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t type = ebb_random_below(random, QUERY_TYPES);
        start += i > 0 && (type < events[i - 1].type || ebb_random_below(random, 2) == 0);
        events[i] = (struct naive_event){.time = start, .type = type, .service = EBB_NO_INDEX};
        for (size_t p = 0; p < 2; p++) {
            const uint32_t value = ebb_random_below(random, 11);
            events[i].payloads[p] = value < 10 ? (double)value : NAN;
        }
    }
    return events;
}
