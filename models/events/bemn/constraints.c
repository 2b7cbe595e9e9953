/* Section 5.2.3.3. Constraints 5 and 6 follow the prose: their formulas test for an empty set where
 * the prose requires a non-empty one. */
#include "bemn/graph.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

bool ebb_bemn_fail(const struct ebb_bemn_graph *graph, long line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = ebb_vformat(graph->arena, format, arguments);
    va_end(arguments);
    return ebb_bad_input(graph->error, "%s:%ld: %s", graph->path, line, message);
}

[[nodiscard]] static bool check_start_and_end(const struct ebb_bemn_graph *graph) {
    size_t counts[EBB_BEMN_END + 1] = {};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        counts[graph->nodes.items[i].type]++;
    }
    return (counts[EBB_BEMN_START] == 1 && counts[EBB_BEMN_END] == 1) ||
           ebb_bemn_fail(
               graph, graph->source.line,
               "constraint 3: the model '%.100s' needs 1 start and 1 end node, not %zu and %zu",
               graph->source.id, counts[EBB_BEMN_START], counts[EBB_BEMN_END]);
}

/* Constraints 1, 2 and 4. With constraint 7 they imply that every event has a path to the end. */
[[nodiscard]] static bool check_degree(const struct ebb_bemn_graph *graph,
                                       const struct ebb_bemn_node *node) {
    static const struct degree_limits {
        size_t min_in, max_in, min_out, max_out;
        const char *rule;
    } limits[] = {
        [EBB_BEMN_START] = {0, 0, 0, SIZE_MAX, "constraint 3: the start node has no incoming arc"},
        [EBB_BEMN_EVENT] =
            {0, 1, 1, 1,
             "constraint 1: an event has at most 1 incoming and exactly 1 outgoing arc"},
        [EBB_BEMN_AND] = {1, SIZE_MAX, 1, SIZE_MAX,
                          "constraint 4: an operator has at least 1 incoming and 1 outgoing arc"},
        [EBB_BEMN_END] = {1, 1, 0, 0,
                          "constraint 2: the end node has exactly 1 incoming and no outgoing arc"}};
    const struct degree_limits limit =
        limits[node->type == EBB_BEMN_OR ? EBB_BEMN_AND : node->type];
    const size_t in = node->predecessors.count;
    const size_t out = node->successors.count;
    return (in >= limit.min_in && in <= limit.max_in && out >= limit.min_out &&
            out <= limit.max_out) ||
           ebb_bemn_fail(graph, node->source.line,
                         "%s, but '%.100s' has %zu incoming and %zu outgoing", limit.rule,
                         node->source.id, in, out);
}

/* Constraint 7, by topological sorting. */
[[nodiscard]] static bool check_acyclic(const struct ebb_bemn_graph *graph) {
    const struct ebb_bemn_node *nodes = graph->nodes.items;
    size_t *in_degrees = EBB_NEW(graph->arena, size_t, graph->nodes.count);
    EBB_VECTOR(uint32_t) sorted = {};
    for (uint32_t n = 0; n < graph->nodes.count; n++) {
        in_degrees[n] = nodes[n].predecessors.count;
        if (in_degrees[n] == 0) {
            EBB_PUSH(graph->arena, sorted, n);
        }
    }
    for (size_t i = 0; i < sorted.count; i++) {
        const struct ebb_bemn_node *node = &nodes[sorted.items[i]];
        for (size_t s = 0; s < node->successors.count; s++) {
            if (--in_degrees[node->successors.items[s]] == 0) {
                EBB_PUSH(graph->arena, sorted, node->successors.items[s]);
            }
        }
    }
    if (sorted.count == graph->nodes.count) {
        return true;
    }
    /* Every unsorted node has an unsorted predecessor, so following them reaches a cycle. */
    bool *is_visited = EBB_NEW(graph->arena, bool, graph->nodes.count);
    uint32_t node = 0;
    while (in_degrees[node] == 0) {
        node++;
    }
    while (!is_visited[node]) {
        is_visited[node] = true;
        const uint32_t *predecessor = nodes[node].predecessors.items;
        while (in_degrees[*predecessor] == 0) {
            predecessor++;
        }
        node = *predecessor;
    }
    return ebb_bemn_fail(graph, nodes[node].source.line,
                         "constraint 7: the arcs form a cycle through '%.100s'",
                         nodes[node].source.id);
}

/* Constraint 5, for entries or for exits. `marks[n] == grouping` for each member n. */
[[nodiscard]] static bool check_boundary(const struct ebb_bemn_graph *graph,
                                         const struct ebb_bemn_grouping *grouping,
                                         const struct ebb_bemn_grouping *const *marks,
                                         bool is_entry) {
    const struct ebb_bemn_node *boundary = NULL;
    for (size_t m = 0; m < grouping->members.count; m++) {
        const struct ebb_bemn_node *node = &graph->nodes.items[grouping->members.items[m]];
        const uint32_t *neighbors = is_entry ? node->predecessors.items : node->successors.items;
        const size_t count = is_entry ? node->predecessors.count : node->successors.count;
        size_t i = 0;
        while (i < count && marks[neighbors[i]] == grouping) {
            i++;
        }
        if (i < count && boundary != NULL) {
            return ebb_bemn_fail(graph, grouping->source.line,
                                 "constraint 5: both '%.100s' and '%.100s' have an arc %s outside "
                                 "the grouping '%.100s'",
                                 boundary->source.id, node->source.id, is_entry ? "from" : "to",
                                 grouping->source.id);
        }
        boundary = i < count ? node : boundary;
    }
    return true;
}

struct ranked_grouping {
    struct ebb_bemn_grouping grouping;
    size_t event_count;
    size_t index; /* in the file */
};

static int compare_groupings(const void *left, const void *right) {
    const struct ranked_grouping *a = left;
    const struct ranked_grouping *b = right;
    if (a->event_count != b->event_count) {
        return EBB_ORDER(a->event_count, b->event_count);
    }
    return a->grouping.members.count != b->grouping.members.count
               ? EBB_ORDER(a->grouping.members.count, b->grouping.members.count)
               : EBB_ORDER(a->index, b->index);
}

static const struct ranked_grouping *sort_groupings(struct ebb_bemn_graph *graph) {
    struct ranked_grouping *ranked =
        EBB_NEW(graph->arena, struct ranked_grouping, graph->groupings.count);
    for (size_t g = 0; g < graph->groupings.count; g++) {
        ranked[g] = (struct ranked_grouping){graph->groupings.items[g], 0, g};
        for (size_t m = 0; m < ranked[g].grouping.members.count; m++) {
            ranked[g].event_count +=
                graph->nodes.items[ranked[g].grouping.members.items[m]].type == EBB_BEMN_EVENT;
        }
    }
    qsort(ranked, graph->groupings.count, sizeof *ranked, compare_groupings);
    for (size_t g = 0; g < graph->groupings.count; g++) {
        graph->groupings.items[g] = ranked[g].grouping;
    }
    return ranked;
}

/* Constraint 6. From the largest grouping down, all events of one must have the same innermost
 * enclosing grouping. */
[[nodiscard]] static bool check_nesting(struct ebb_bemn_graph *graph) {
    const struct ranked_grouping *ranked = sort_groupings(graph);
    const size_t count = graph->groupings.count;
    size_t *depths =
        EBB_NEW(graph->arena, size_t, graph->nodes.count); /* count - index; 0 for none */
    for (size_t g = count; g-- > 0;) {
        const struct ebb_bemn_grouping *grouping = &ranked[g].grouping;
        size_t min_depth = SIZE_MAX;
        size_t max_depth = 0;
        for (size_t m = 0; m < grouping->members.count; m++) {
            const uint32_t node = grouping->members.items[m];
            if (graph->nodes.items[node].type == EBB_BEMN_EVENT) {
                min_depth = EBB_MIN(min_depth, depths[node]);
                max_depth = EBB_MAX(max_depth, depths[node]);
                depths[node] = count - g;
            }
        }
        if (ranked[g].event_count == 0) {
            return ebb_bemn_fail(graph, grouping->source.line, "the grouping '%.100s' has no event",
                                 grouping->source.id);
        }
        if (min_depth != max_depth) {
            return ebb_bemn_fail(graph, grouping->source.line,
                                 "constraint 6: the groupings '%.100s' and '%.100s' share an "
                                 "event, and neither contains the other",
                                 grouping->source.id, ranked[count - max_depth].grouping.source.id);
        }
    }
    return true;
}

bool ebb_bemn_check_constraints(struct ebb_bemn_graph *graph) {
    bool is_valid = check_start_and_end(graph);
    for (size_t n = 0; is_valid && n < graph->nodes.count; n++) {
        is_valid = check_degree(graph, &graph->nodes.items[n]);
    }
    is_valid = is_valid && check_acyclic(graph);
    const struct ebb_bemn_grouping **marks =
        ebb_allocate(graph->arena, graph->nodes.count, sizeof(void *));
    for (size_t g = 0; is_valid && g < graph->groupings.count; g++) {
        const struct ebb_bemn_grouping *grouping = &graph->groupings.items[g];
        for (size_t m = 0; m < grouping->members.count; m++) {
            marks[grouping->members.items[m]] = grouping;
        }
        is_valid = check_boundary(graph, grouping, marks, true) &&
                   check_boundary(graph, grouping, marks, false);
    }
    return is_valid && check_nesting(graph);
}
