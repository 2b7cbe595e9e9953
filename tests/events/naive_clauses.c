#include "naive_clauses.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_BINDINGS = 8;
/* A binding is event * MAX_LEAVES + leaf. */
constexpr uint32_t MAX_LEAVES = 64;

static void draw_options(struct naive_query *query, struct ebb_random *random,
                         struct naive_node *node, bool is_negated, struct ebb_arena *arena) {
    const struct ebb_pattern *pattern = node->pattern;
    query->has_negation |= is_negated;
    if (pattern->op == EBB_LEAF) {
        node->leaf = (uint32_t)query->leaves.count;
        node->window = ebb_random_below(random, 4) == 0
                           ? (struct ebb_event_window){INFINITY, 1 + ebb_random_below(random, 2)}
                           : (struct ebb_event_window){1 + ebb_random_below(random, 5), 0};
        node->selection = ebb_random_below(random, 3) == 0 ? EBB_CUMULATIVE : EBB_LAST;
        EBB_PUSH(arena, query->leaves, node);
    }
    if (pattern->op == EBB_LEAF && !is_negated && ebb_random_below(random, 3) == 0) {
        query->compared[query->compared[0] != EBB_NO_INDEX] = node->leaf;
    }
    node->children = EBB_NEW(arena, struct naive_node, pattern->child_count);
    const bool allows_negation = pattern->op == EBB_AND || pattern->op == EBB_SEQ;
    const uint32_t positive = ebb_random_below(random, EBB_MAX(pattern->child_count, 1));
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        struct naive_node *child = &node->children[i];
        child->pattern = pattern->children[i];
        child->is_negated = allows_negation && i != positive && ebb_random_below(random, 3) == 0;
        draw_options(query, random, child, is_negated || child->is_negated, arena);
    }
}

struct naive_query draw_naive_query(struct ebb_random *random, uint32_t events,
                                    struct ebb_arena *arena) {
    struct naive_query query = {.compared = {EBB_NO_INDEX, EBB_NO_INDEX}};
    struct naive_node *root = EBB_NEW(arena, struct naive_node, 1);
    root->pattern = draw_query(random, events, arena).pattern;
    query.step = ebb_random_below(random, 2) * (1 + ebb_random_below(random, 2));
    root->is_negated = query.step > 0 && ebb_random_below(random, 10) == 0;
    query.is_aggregated = !root->is_negated && ebb_random_below(random, 3) == 0;
    draw_options(&query, random, root, root->is_negated, arena);
    query.root = *root;
    return query;
}

static void add_node(struct ebb_text *text, const struct naive_node *node, bool is_negated,
                     struct ebb_text *outputs) {
    static const char *const operators[] = {"", "and", "or", "seq", "rep", "rep_overlap"};
    static const char *const comparisons[] = {"<", "<=", "=", ">=", ">"};
    const struct ebb_pattern *pattern = node->pattern;
    is_negated |= node->is_negated;
    ebb_text_add(text, "%s", node->is_negated ? "not(" : "");
    if (pattern->op != EBB_LEAF) {
        ebb_text_add(text, "%s(", operators[pattern->op]);
        if (pattern->op >= EBB_REP) {
            ebb_text_add(text, "%u, ", pattern->count);
        }
    } else {
        ebb_text_add(text, "%c", "abc"[pattern->type]);
        for (const struct ebb_filter *f = pattern->filters;
             f < pattern->filters + pattern->filter_count; f++) {
            ebb_text_add(text, "[%c %s %g]", "xy"[f->payload], comparisons[f->comparison],
                         f->value);
        }
        ebb_text_add(text, " as m%u within %g%s %s", node->leaf,
                     node->window.events > 0 ? node->window.events : node->window.seconds,
                     node->window.events > 0 ? " events" : "s",
                     node->selection == EBB_LAST ? "last" : "cumulative");
        ebb_text_add(outputs, is_negated ? ", 0 * %u" : ", m%u.x", node->leaf);
    }
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        add_node(text, &node->children[i], is_negated, outputs);
        ebb_text_add(text, "%s", i + 1 < pattern->child_count ? ", " : ")");
    }
    ebb_text_add(text, "%s", node->is_negated ? ")" : "");
}

const char *format_naive_query(const struct naive_query *query, struct ebb_arena *arena) {
    struct ebb_text text = {.arena = arena};
    struct ebb_text outputs = {.arena = arena};
    ebb_text_add(&text, "pattern: '");
    add_node(&text, &query->root, false, &outputs);
    ebb_text_add(&text, "', select: [%s]",
                 query->is_aggregated ? "sum(x), count(*)" : ebb_text_string(&outputs) + 2);
    if (query->compared[1] != EBB_NO_INDEX) {
        ebb_text_add(&text, ", where: m%u.x <= m%u.x", query->compared[0], query->compared[1]);
    }
    if (query->step > 0) {
        ebb_text_add(&text, ", step: %us", query->step);
    }
    return ebb_text_string(&text);
}

struct match {
    uint32_t bindings[MAX_BINDINGS]; /* ascending */
    size_t count;
    double start;
    double end;
};

typedef EBB_VECTOR(struct match) matches;

struct evaluation {
    const struct naive_query *query;
    const struct naive_event *events;
    size_t count; /* of the events up to the evaluation */
    double now;
    struct ebb_arena *arena;
};

static uint32_t count_events(const struct evaluation *evaluation, uint32_t type, size_t from) {
    uint32_t count = 0;
    for (size_t i = from; i < evaluation->count; i++) {
        count += evaluation->events[i].type == type;
    }
    return count;
}

static matches match_leaf(const struct evaluation *evaluation, const struct naive_node *node) {
    const struct ebb_pattern *leaf = node->pattern;
    matches all = {};
    for (uint32_t i = 0; i < evaluation->count; i++) {
        const struct naive_event *event = &evaluation->events[i];
        const double age = evaluation->now - event->time + (evaluation->query->step > 0 ? 0.5 : 0);
        if (event->type == leaf->type && age <= node->window.seconds &&
            (node->window.events == 0 ||
             count_events(evaluation, leaf->type, i) <= node->window.events) &&
            (leaf->filter_count == 0 ||
             ebb_filter_passes(leaf->filters, event->payloads[leaf->filters->payload]))) {
            EBB_PUSH(evaluation->arena, all,
                     {{i * MAX_LEAVES + node->leaf}, 1, event->time, event->time});
        }
    }
    return all;
}

static int compare_bindings(const void *left, const void *right) {
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

static bool has_match_between(matches negated, double after, double before) {
    for (size_t i = 0; i < negated.count; i++) {
        if (negated.items[i].start > after && negated.items[i].end < before) {
            return true;
        }
    }
    return false;
}

static matches join_matches(const struct evaluation *evaluation, matches left, matches right,
                            enum ebb_operator op, matches negated) {
    matches all = {};
    for (size_t i = 0; i < left.count * right.count; i++) {
        struct match a = left.items[i / right.count];
        const struct match b = right.items[i % right.count];
        if (op != EBB_AND && (a.end >= (op == EBB_REP_OVERLAP ? b.end : b.start) ||
                              has_match_between(negated, a.end, b.start))) {
            continue;
        }
        memcpy(a.bindings + a.count, b.bindings, b.count * sizeof *b.bindings);
        a.count += b.count;
        qsort(a.bindings, a.count, sizeof *a.bindings, compare_bindings);
        a.start = fmin(a.start, b.start);
        a.end = fmax(a.end, b.end);
        EBB_PUSH(evaluation->arena, all, a);
    }
    return all;
}

static void append_matches(struct ebb_arena *arena, matches *list, matches added) {
    for (size_t i = 0; i < added.count; i++) {
        EBB_PUSH(arena, *list, added.items[i]);
    }
}

static struct match empty_match = {.start = INFINITY, .end = -INFINITY};

static matches match_node(const struct evaluation *evaluation, const struct naive_node *node) {
    const enum ebb_operator op = node->pattern->op;
    if (op == EBB_LEAF) {
        return match_leaf(evaluation, node);
    }
    matches body = op == EBB_OR ? (matches){} : (matches){&empty_match, 1, 1};
    matches negated = {};
    for (uint32_t i = 0; i < node->pattern->child_count; i++) {
        const matches operand = match_node(evaluation, &node->children[i]);
        if (op == EBB_OR || node->children[i].is_negated) {
            append_matches(evaluation->arena, op == EBB_OR ? &body : &negated, operand);
        } else {
            body = join_matches(evaluation, body, operand, op == EBB_AND ? op : EBB_SEQ, negated);
            negated = op == EBB_AND ? negated : (matches){};
        }
    }
    matches all = {};
    for (size_t i = 0; i < body.count; i++) {
        if (!has_match_between(negated, op == EBB_AND ? -INFINITY : body.items[i].end, INFINITY)) {
            EBB_PUSH(evaluation->arena, all, body.items[i]);
        }
    }
    for (uint32_t i = 1; i < node->pattern->count; i++) {
        all = join_matches(evaluation, all, body, op, (matches){});
    }
    return all;
}

/* Returns x of the latest event at `leaf` that has it. */
static double get_x(const struct evaluation *evaluation, const struct match *match, uint32_t leaf) {
    double x = NAN;
    for (size_t i = 0; i < match->count; i++) {
        const double value = evaluation->events[match->bindings[i] / MAX_LEAVES].payloads[0];
        x = match->bindings[i] % MAX_LEAVES == leaf && !isnan(value) ? value : x;
    }
    return x;
}

/* Returns the bindings that selection does not choose among, in which 63 replaces the event at a
 * `last` leaf. */
static struct match get_partition(const struct naive_query *query, const struct match *match) {
    struct match partition = {};
    for (size_t i = 0; i < match->count; i++) {
        const uint32_t leaf = match->bindings[i] % MAX_LEAVES;
        if (query->leaves.items[leaf]->selection == EBB_CUMULATIVE) {
            partition.bindings[partition.count++] = match->bindings[i];
        } else if (query->step > 0) {
            partition.bindings[partition.count++] = 63 * MAX_LEAVES + leaf;
        }
    }
    qsort(partition.bindings, partition.count, sizeof *partition.bindings, compare_bindings);
    return partition;
}

/* Compares the events first; among equal events, later leaves win. */
static bool is_preferred(const struct match *a, const struct match *b) {
    for (uint32_t divisor = MAX_LEAVES; divisor > 0; divisor /= MAX_LEAVES) {
        for (size_t i = 0; i < a->count && i < b->count; i++) {
            if (a->bindings[i] / divisor != b->bindings[i] / divisor) {
                return a->bindings[i] > b->bindings[i];
            }
        }
        if (a->count != b->count) {
            return a->count < b->count;
        }
    }
    return false;
}

static matches select_matches(const struct evaluation *evaluation) {
    const struct naive_query *query = evaluation->query;
    const matches all = match_node(evaluation, &query->root);
    if (query->root.is_negated) {
        return (matches){&empty_match, all.count == 0, 1};
    }
    matches selected = {};
    matches partitions = {};
    for (const struct match *match = all.items; all.count > 0 && match < all.items + all.count;
         match++) {
        if ((query->step == 0 &&
             match->bindings[match->count - 1] / MAX_LEAVES + 1 != evaluation->count) ||
            (query->compared[1] != EBB_NO_INDEX &&
             !islessequal(get_x(evaluation, match, query->compared[0]),
                          get_x(evaluation, match, query->compared[1])))) {
            continue;
        }
        const struct match partition = get_partition(query, match);
        size_t i = 0;
        while (i < partitions.count && (partitions.items[i].count != partition.count ||
                                        memcmp(partitions.items[i].bindings, partition.bindings,
                                               sizeof partition.bindings) != 0)) {
            i++;
        }
        if (i == partitions.count) {
            EBB_PUSH(evaluation->arena, partitions, partition);
            EBB_PUSH(evaluation->arena, selected, *match);
        } else if (is_preferred(match, &selected.items[i])) {
            selected.items[i] = *match;
        }
    }
    return selected;
}

static const char *format_sum(const struct evaluation *evaluation, const struct match *rows,
                              size_t count) {
    double sum = NAN;
    for (size_t r = 0; r < count; r++) {
        for (size_t i = 0; i < rows[r].count; i++) {
            const double x = evaluation->events[rows[r].bindings[i] / MAX_LEAVES].payloads[0];
            sum = isnan(sum) ? x : sum + (isnan(x) ? 0 : x);
        }
    }
    return ebb_format(evaluation->arena, "%g %s %zu", evaluation->now, ebb_digits(sum).text, count);
}

static void add_outputs(struct ebb_text *line, const struct evaluation *evaluation,
                        const struct match *match, const struct naive_node *node, bool is_negated) {
    is_negated |= node->is_negated;
    if (node->pattern->op == EBB_LEAF) {
        ebb_text_add(line, " %s",
                     ebb_digits(is_negated ? 0 : get_x(evaluation, match, node->leaf)).text);
    }
    for (uint32_t i = 0; i < node->pattern->child_count; i++) {
        add_outputs(line, evaluation, match, &node->children[i], is_negated);
    }
}

static void evaluate_query(const struct evaluation *evaluation, ebb_names *lines) {
    const struct naive_query *query = evaluation->query;
    for (size_t i = 0; (query->step > 0 || query->has_negation) && i < query->leaves.count; i++) {
        const struct naive_node *leaf = query->leaves.items[i];
        struct evaluation simultaneous = *evaluation;
        while (evaluation->events[simultaneous.count].time <= evaluation->now) {
            simultaneous.count++;
        }
        if (leaf->window.events > 0
                ? count_events(&simultaneous, leaf->pattern->type, 0) < leaf->window.events
                : evaluation->now < leaf->window.seconds) {
            return;
        }
    }
    const matches selected = select_matches(evaluation);
    if (query->is_aggregated && query->step > 0) {
        EBB_PUSH(evaluation->arena, *lines, format_sum(evaluation, selected.items, selected.count));
        return;
    }
    for (size_t i = 0; i < selected.count; i++) {
        struct ebb_text line = {.arena = evaluation->arena};
        ebb_text_add(&line, "%g", evaluation->now);
        add_outputs(&line, evaluation, &selected.items[i], &query->root, false);
        EBB_PUSH(evaluation->arena, *lines,
                 query->is_aggregated ? format_sum(evaluation, &selected.items[i], 1)
                                      : ebb_text_string(&line));
    }
}

ebb_names naive_evaluate(const struct naive_query *query, const struct naive_event *events,
                         size_t count, double until, struct ebb_arena *arena) {
    struct naive_event *terminated = EBB_NEW(arena, struct naive_event, count + 1);
    memcpy(terminated, events, count * sizeof *events);
    terminated[count].time = INFINITY;
    struct evaluation evaluation = {.query = query, .events = terminated, .arena = arena};
    ebb_names lines = {};
    while (query->step == 0 && evaluation.count < count) {
        evaluation.now = events[evaluation.count++].time;
        evaluate_query(&evaluation, &lines);
    }
    for (uint32_t time = 0; query->step > 0 && time <= until; time += query->step) {
        evaluation.now = time;
        while (terminated[evaluation.count].time <= time) {
            evaluation.count++;
        }
        evaluate_query(&evaluation, &lines);
    }
    return lines;
}
