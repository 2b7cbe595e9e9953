#include "naive.h"

#include <math.h>
#include <stdlib.h>

struct scan {
    const struct ebb_repository *repository;
    const struct ebb_event_query *query;
    const struct naive_event *events;
    size_t count;
    struct ebb_arena *arena;
};

enum order {
    ANY_ORDER,
    END_BEFORE_START,
    END_BEFORE_END
};

static uint32_t get_terminator(const struct naive_match *match) {
    return match->events[match->count - 1];
}

static double get_start(const struct scan *scan, const struct naive_match *match) {
    return scan->events[match->events[0]].time;
}

static double get_end(const struct scan *scan, const struct naive_match *match) {
    return scan->events[get_terminator(match)].time;
}

/* Orders by terminator, then by the preference of `last`. */
static int compare_matches(const void *left, const void *right) {
    const struct naive_match *a = left;
    const struct naive_match *b = right;
    if (get_terminator(a) != get_terminator(b)) {
        return get_terminator(a) < get_terminator(b) ? -1 : 1;
    }
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        if (a->events[i] != b->events[i]) {
            return a->events[i] > b->events[i] ? -1 : 1;
        }
    }
    return (a->count > b->count) - (a->count < b->count);
}

static struct naive_matches remove_duplicates(struct naive_matches all) {
    if (all.count > 1) {
        qsort(all.items, all.count, sizeof *all.items, compare_matches);
    }
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (kept == 0 || compare_matches(&all.items[kept - 1], &all.items[i]) != 0) {
            all.items[kept++] = all.items[i];
        }
    }
    all.count = kept;
    return all;
}

static struct naive_match merge_matches(const struct scan *scan, const struct naive_match *a,
                                        const struct naive_match *b) {
    uint32_t *events = EBB_NEW(scan->arena, uint32_t, a->count + b->count);
    for (size_t i = 0, j = 0; i + j < a->count + b->count;) {
        const size_t index = i + j;
        const bool from_a = j == b->count || (i < a->count && a->events[i] < b->events[j]);
        events[index] = from_a ? a->events[i++] : b->events[j++];
    }
    return (struct naive_match){events, a->count + b->count};
}

/* Omits combinations that exceed the time window, since further joins cannot shorten them. */
static struct naive_matches join_matches(const struct scan *scan, struct naive_matches left,
                                         struct naive_matches right, enum order order) {
    struct naive_matches joined = {};
    for (size_t i = 0; i < left.count; i++) {
        for (size_t j = 0; j < right.count; j++) {
            const struct naive_match *a = &left.items[i];
            const struct naive_match *b = &right.items[j];
            const double next = order == END_BEFORE_END ? get_end(scan, b) : get_start(scan, b);
            const double span = fmax(get_end(scan, a), get_end(scan, b)) -
                                fmin(get_start(scan, a), get_start(scan, b));
            if ((order == ANY_ORDER || get_end(scan, a) < next) &&
                span <= scan->query->window.seconds) {
                EBB_PUSH(scan->arena, joined, merge_matches(scan, a, b));
            }
        }
    }
    return remove_duplicates(joined);
}

static double get_payload(const struct scan *scan, uint32_t event, uint32_t payload) {
    return payload < NAIVE_PAYLOADS ? scan->events[event].payloads[payload] : NAN;
}

static bool passes_filters(const struct scan *scan, const struct ebb_pattern *leaf,
                           const struct naive_match *match) {
    for (size_t i = 0; i < match->count; i++) {
        for (uint32_t f = 0; f < leaf->filter_count; f++) {
            const struct ebb_filter *filter = &leaf->filters[f];
            if (!ebb_filter_passes(filter, get_payload(scan, match->events[i], filter->payload))) {
                return false;
            }
        }
    }
    return true;
}

static bool is_complex(const struct ebb_pattern *pattern) {
    return pattern->op == EBB_LEAF && pattern->type == EBB_NO_INDEX;
}

static struct naive_matches match_leaf(const struct scan *scan, const struct ebb_pattern *leaf) {
    struct naive_matches all = {};
    if (is_complex(leaf)) {
        all = naive_detect(scan->repository, &scan->repository->services.items[leaf->service].query,
                           scan->events, scan->count, scan->arena);
    }
    for (uint32_t i = 0; i < scan->count && !is_complex(leaf); i++) {
        const struct naive_event *event = &scan->events[i];
        const bool by_type = event->service == EBB_NO_INDEX || leaf->service == EBB_NO_INDEX;
        if (by_type ? event->type == leaf->type : event->service == leaf->service) {
            EBB_PUSH(scan->arena, all,
                     (struct naive_match){ebb_copy(scan->arena, &i, sizeof i), 1});
        }
    }
    struct naive_matches passed = {};
    for (size_t i = 0; i < all.count; i++) {
        if (passes_filters(scan, leaf, &all.items[i])) {
            EBB_PUSH(scan->arena, passed, all.items[i]);
        }
    }
    return passed;
}

static struct naive_matches match_pattern(const struct scan *scan,
                                          const struct ebb_pattern *pattern) {
    if (pattern->op == EBB_LEAF) {
        return match_leaf(scan, pattern);
    }
    struct naive_matches body = match_pattern(scan, pattern->children[0]);
    for (uint32_t i = 1; i < pattern->child_count; i++) {
        const struct naive_matches next = match_pattern(scan, pattern->children[i]);
        if (pattern->op != EBB_OR) {
            body = join_matches(scan, body, next,
                                pattern->op == EBB_AND ? ANY_ORDER : END_BEFORE_START);
            continue;
        }
        for (size_t j = 0; j < next.count; j++) {
            EBB_PUSH(scan->arena, body, next.items[j]);
        }
    }
    body = remove_duplicates(body);
    struct naive_matches all = body;
    for (uint32_t i = 1; i < pattern->count && all.count > 0; i++) {
        all = join_matches(scan, all, body,
                           pattern->op == EBB_REP ? END_BEFORE_START : END_BEFORE_END);
    }
    return all;
}

static bool is_in_window(const struct scan *scan, const struct naive_match *match) {
    const struct ebb_event_window window = scan->query->window;
    if (window.events == 0 || is_complex(scan->query->pattern)) {
        return get_end(scan, match) - get_start(scan, match) <= window.seconds;
    }
    for (size_t i = 0; i < match->count; i++) {
        const struct naive_event *event = &scan->events[match->events[i]];
        uint32_t newer_count = 0;
        for (uint32_t j = match->events[i]; j <= get_terminator(match); j++) {
            newer_count += scan->events[j].service == event->service &&
                           (event->service != EBB_NO_INDEX || scan->events[j].type == event->type);
        }
        if (newer_count > window.events) {
            return false;
        }
    }
    return true;
}

static bool passes_aggregates(const struct scan *scan, const struct naive_match *match) {
    for (uint32_t a = 0; a < scan->query->aggregate_count; a++) {
        const struct ebb_aggregate_filter *aggregate = &scan->query->aggregates[a];
        double value[] = {[EBB_EVENT_COUNT] = 0, NAN, NAN, NAN, NAN};
        for (size_t i = 0; i < match->count; i++) {
            const double x = get_payload(scan, match->events[i], aggregate->filter.payload);
            if (!isnan(x)) {
                value[EBB_EVENT_SUM] = value[EBB_EVENT_COUNT] > 0 ? value[EBB_EVENT_SUM] + x : x;
                value[EBB_EVENT_COUNT]++;
                value[EBB_EVENT_AVG] = value[EBB_EVENT_SUM] / value[EBB_EVENT_COUNT];
                value[EBB_EVENT_MIN] = fmin(value[EBB_EVENT_MIN], x);
                value[EBB_EVENT_MAX] = fmax(value[EBB_EVENT_MAX], x);
            }
        }
        if (!ebb_filter_passes(&aggregate->filter, value[aggregate->function])) {
            return false;
        }
    }
    return true;
}

struct naive_matches naive_detect(const struct ebb_repository *repository,
                                  const struct ebb_event_query *query,
                                  const struct naive_event *events, size_t count,
                                  struct ebb_arena *arena) {
    const struct scan scan = {repository, query, events, count, arena};
    const struct naive_matches all = remove_duplicates(match_pattern(&scan, query->pattern));
    struct naive_matches results = {};
    uint32_t selected = EBB_NO_INDEX;
    for (size_t i = 0; i < all.count; i++) {
        const struct naive_match *match = &all.items[i];
        if (!is_in_window(&scan, match) ||
            (query->selection == EBB_LAST && get_terminator(match) == selected)) {
            continue;
        }
        selected = get_terminator(match);
        if (passes_aggregates(&scan, match)) {
            EBB_PUSH(arena, results, *match);
        }
    }
    return results;
}

bool naive_matches_are_equal(const struct naive_matches *a, const struct naive_matches *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        equal = compare_matches(&a->items[i], &b->items[i]) == 0;
    }
    return equal;
}
