/* Converts a graph to a pattern in two passes. The first contracts the arcs to one by series and
 * parallel reductions; the second inserts the groupings into the resulting tree. */
#include "bemn/graph.h"

#include "patterns/pool.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

struct tree {
    enum ebb_operator op;
    struct ebb_pattern_ast *pattern; /* of an event or a grouping; otherwise NULL */
    uint32_t first_event;            /* the lowest node index among its events */
    size_t event_count;
    size_t marked_count; /* its events in the grouping that is being inserted */
    EBB_VECTOR(struct tree *) children;
};

/* A contracted path between two nodes. */
struct edge {
    uint32_t source;
    uint32_t target;
    struct tree *tree; /* NULL if the path has no event */
    bool is_parallel;  /* `tree` holds the branches from `source` to `target` */
};

struct vertex {
    size_t in_degree;
    size_t out_degree;
    /* The sums of the indices of the edges, which identify the edge when the degree is 1. */
    size_t in_sum;
    size_t out_sum;
};

struct reduction {
    const struct ebb_bemn_graph *graph;
    struct vertex *vertices;
    EBB_VECTOR(struct edge) edges;
    struct ebb_map edge_by_ends;
    EBB_VECTOR(uint32_t) pending; /* nodes whose degree has fallen */
};

static struct tree *create_tree(struct ebb_arena *arena, enum ebb_operator op) {
    const struct tree tree = {.op = op, .first_event = EBB_NO_INDEX};
    return ebb_copy(arena, &tree, sizeof tree);
}

static void add_child(struct ebb_arena *arena, struct tree *parent, struct tree *child) {
    EBB_PUSH(arena, parent->children, child);
    parent->first_event = EBB_MIN(parent->first_event, child->first_event);
    parent->event_count += child->event_count;
}

static struct tree *wrap_tree(struct ebb_arena *arena, enum ebb_operator op, struct tree *child) {
    struct tree *parent = create_tree(arena, op);
    add_child(arena, parent, child);
    return parent;
}

static struct tree *concatenate_trees(struct ebb_arena *arena, struct tree *first,
                                      struct tree *second) {
    if (first == NULL || second == NULL) {
        return first != NULL ? first : second;
    }
    struct tree *sequence = first->op == EBB_SEQ ? first : wrap_tree(arena, EBB_SEQ, first);
    if (second->op != EBB_SEQ) {
        add_child(arena, sequence, second);
    }
    for (size_t i = 0; second->op == EBB_SEQ && i < second->children.count; i++) {
        add_child(arena, sequence, second->children.items[i]);
    }
    return sequence;
}

/* Only an operator can have several incoming arcs, so the edge's target is the join. */
[[nodiscard]] static bool add_branch(struct reduction *reduction, struct edge *edge,
                                     struct tree *branch) {
    const struct ebb_bemn_graph *graph = reduction->graph;
    const struct ebb_bemn_node *split = &graph->nodes.items[edge->source];
    const struct ebb_bemn_node *join = &graph->nodes.items[edge->target];
    if (split->type != EBB_BEMN_START && split->type != join->type) {
        return ebb_bemn_fail(graph, join->source.line,
                             "'%.100s' joins the branches of '%.100s', which has another nodeType",
                             join->source.id, split->source.id);
    }
    if (edge->tree == NULL || branch == NULL) {
        return ebb_bemn_fail(graph, join->source.line,
                             "a branch from '%.100s' to '%.100s' has no event", split->source.id,
                             join->source.id);
    }
    if (!edge->is_parallel) {
        edge->tree =
            wrap_tree(graph->arena, join->type == EBB_BEMN_AND ? EBB_AND : EBB_OR, edge->tree);
        edge->is_parallel = true;
    }
    add_child(graph->arena, edge->tree, branch);
    EBB_PUSH(graph->arena, reduction->pending, edge->source);
    EBB_PUSH(graph->arena, reduction->pending, edge->target);
    return true;
}

/* The parallel reduction: an edge is merged with an existing one between the same nodes. */
[[nodiscard]] static bool add_edge(struct reduction *reduction, struct edge edge) {
    const uint32_t ends[] = {edge.source, edge.target};
    size_t *index = ebb_map_at(&reduction->edge_by_ends, ends, sizeof ends);
    if (*index != EBB_ABSENT) {
        return add_branch(reduction, &reduction->edges.items[*index], edge.tree);
    }
    *index = reduction->edges.count;
    EBB_PUSH(reduction->graph->arena, reduction->edges, edge);
    reduction->vertices[edge.source].out_degree++;
    reduction->vertices[edge.source].out_sum += *index;
    reduction->vertices[edge.target].in_degree++;
    reduction->vertices[edge.target].in_sum += *index;
    return true;
}

static struct edge remove_edge(struct reduction *reduction, size_t index) {
    const struct edge edge = reduction->edges.items[index];
    reduction->vertices[edge.source].out_degree--;
    reduction->vertices[edge.source].out_sum -= index;
    reduction->vertices[edge.target].in_degree--;
    reduction->vertices[edge.target].in_sum -= index;
    return edge;
}

/* The series reduction: removes `node` if it has one incoming and one outgoing edge. */
[[nodiscard]] static bool contract_node(struct reduction *reduction, uint32_t node) {
    const struct vertex vertex = reduction->vertices[node];
    if (vertex.in_degree != 1 || vertex.out_degree != 1) {
        return true;
    }
    struct ebb_arena *arena = reduction->graph->arena;
    const struct edge in = remove_edge(reduction, vertex.in_sum);
    const struct edge out = remove_edge(reduction, vertex.out_sum);
    const struct tree event = {
        .pattern = reduction->graph->nodes.items[node].leaf, .first_event = node, .event_count = 1};
    struct tree *prefix =
        event.pattern != NULL
            ? concatenate_trees(arena, in.tree, ebb_copy(arena, &event, sizeof event))
            : in.tree;
    return add_edge(reduction, (struct edge){in.source, out.target,
                                             concatenate_trees(arena, prefix, out.tree), false});
}

static uint32_t find_node(const struct ebb_bemn_graph *graph, enum ebb_bemn_node_type type) {
    uint32_t node = 0;
    while (graph->nodes.items[node].type != type) {
        node++;
    }
    return node;
}

/* An event without an incoming arc follows the start node. */
[[nodiscard]] static bool add_arcs(struct reduction *reduction) {
    const struct ebb_bemn_graph *graph = reduction->graph;
    const uint32_t start = find_node(graph, EBB_BEMN_START);
    bool is_valid = true;
    for (uint32_t n = 0; is_valid && n < graph->nodes.count; n++) {
        const struct ebb_bemn_node *node = &graph->nodes.items[n];
        if (node->type == EBB_BEMN_EVENT && node->predecessors.count == 0) {
            is_valid = add_edge(reduction, (struct edge){.source = start, .target = n});
        }
        for (size_t i = 0; is_valid && i < node->successors.count; i++) {
            is_valid = add_edge(reduction,
                                (struct edge){.source = n, .target = node->successors.items[i]});
        }
        EBB_PUSH(graph->arena, reduction->pending, n);
    }
    return is_valid;
}

static struct tree *reduce_graph(const struct ebb_bemn_graph *graph) {
    struct reduction reduction = {.graph = graph,
                                  .vertices =
                                      EBB_NEW(graph->arena, struct vertex, graph->nodes.count),
                                  .edge_by_ends.arena = graph->arena};
    EBB_RESERVE(graph->arena, reduction.edges, 2 * graph->nodes.count);
    bool is_valid = add_arcs(&reduction);
    for (size_t i = 0; is_valid && i < reduction.pending.count; i++) {
        is_valid = contract_node(&reduction, reduction.pending.items[i]);
    }
    for (uint32_t n = 0; is_valid && n < graph->nodes.count; n++) {
        const struct ebb_bemn_source source = graph->nodes.items[n].source;
        is_valid = reduction.vertices[n].in_degree <= 1 ||
                   ebb_bemn_fail(graph, source.line,
                                 "the graph is not series-parallel: the branches that join at "
                                 "'%.100s' do not start at one node",
                                 source.id);
    }
    if (!is_valid) {
        return NULL;
    }
    struct tree *tree =
        reduction.edges.items[reduction.vertices[find_node(graph, EBB_BEMN_END)].in_sum].tree;
    return tree != NULL || ebb_bemn_fail(graph, graph->source.line,
                                         "the model '%.100s' has no event", graph->source.id)
               ? tree
               : NULL;
}

/* Returns the lowest node that has all `event_count` marked events and others too, or NULL. Sets
 * `marked_count` in that node's children. */
static struct tree *find_enclosing_tree(struct tree *tree, const bool *is_marked,
                                        size_t event_count) {
    tree->marked_count = tree->op == EBB_LEAF && is_marked[tree->first_event];
    for (size_t i = 0; i < tree->children.count; i++) {
        struct tree *found = find_enclosing_tree(tree->children.items[i], is_marked, event_count);
        if (found != NULL) {
            return found;
        }
        tree->marked_count += tree->children.items[i]->marked_count;
    }
    return tree->marked_count == event_count && tree->event_count > event_count ? tree : NULL;
}

/* The grouping becomes the operator of `content` if that loses nothing, and otherwise its parent.
 */
static struct tree *apply_grouping(struct ebb_arena *arena, struct ebb_pattern_ast *pattern,
                                   struct tree *content) {
    const bool is_repetition = ebb_is_repetition(pattern->op);
    if (content->pattern != NULL || (is_repetition && content->op != EBB_SEQ)) {
        content = wrap_tree(arena, EBB_SEQ, content);
    }
    content->op = is_repetition ? pattern->op : content->op;
    content->pattern = pattern;
    return content;
}

/* Replaces the marked children of `parent` by the grouping. */
[[nodiscard]] static bool group_children(const struct ebb_bemn_graph *graph,
                                         const struct ebb_bemn_grouping *grouping,
                                         struct tree *parent) {
    struct tree *content = create_tree(graph->arena, parent->op);
    struct tree **children = parent->children.items;
    size_t kept_count = 0;
    size_t position = 0;
    for (size_t i = 0; i < parent->children.count; i++) {
        struct tree *child = children[i];
        if (child->marked_count == 0) {
            children[kept_count++] = child;
            continue;
        }
        if (content->children.count == 0) {
            position = kept_count++;
        }
        if (child->marked_count < child->event_count ||
            (parent->op == EBB_SEQ && position + 1 < kept_count)) {
            return ebb_bemn_fail(graph, grouping->source.line,
                                 "the events of the grouping '%.100s' are not a sub-pattern: "
                                 "expected consecutive steps, or whole branches of one operator",
                                 grouping->source.id);
        }
        add_child(graph->arena, content, child);
    }
    parent->children.count = kept_count;
    children[position] =
        apply_grouping(graph->arena, grouping->pattern,
                       content->children.count == 1 ? content->children.items[0] : content);
    return true;
}

[[nodiscard]] static bool insert_groupings(const struct ebb_bemn_graph *graph, struct tree *root) {
    bool *is_marked = EBB_NEW(graph->arena, bool, graph->nodes.count);
    bool is_valid = true;
    for (size_t g = 0; is_valid && g < graph->groupings.count; g++) {
        const struct ebb_bemn_grouping *grouping = &graph->groupings.items[g];
        size_t event_count = 0;
        memset(is_marked, 0, graph->nodes.count);
        for (size_t m = 0; m < grouping->members.count; m++) {
            is_marked[grouping->members.items[m]] = true;
            event_count += graph->nodes.items[grouping->members.items[m]].type == EBB_BEMN_EVENT;
        }
        struct tree *parent = find_enclosing_tree(root, is_marked, event_count);
        is_valid = group_children(graph, grouping, parent != NULL ? parent : root);
    }
    return is_valid;
}

static int compare_first_events(const void *left, const void *right) {
    return EBB_ORDER((*(struct tree *const *)left)->first_event,
                     (*(struct tree *const *)right)->first_event);
}

/* Parallel branches keep the order of their events in the file. */
static struct ebb_pattern_ast *build_pattern(const struct ebb_bemn_graph *graph, struct tree *tree,
                                             int depth) {
    if (tree->op == EBB_LEAF) {
        return tree->pattern;
    }
    if (depth == EBB_MAX_PATTERN_DEPTH &&
        !ebb_bemn_fail(graph, graph->source.line,
                       "operators and groupings are nested more than %d deep",
                       EBB_MAX_PATTERN_DEPTH)) {
        return NULL;
    }
    struct ebb_pattern_ast *pattern =
        tree->pattern != NULL ? tree->pattern : ebb_pattern_ast_create(graph->arena, tree->op, 1);
    pattern->op = tree->op;
    if (tree->op == EBB_AND || tree->op == EBB_OR) {
        qsort(tree->children.items, tree->children.count, sizeof(void *), compare_first_events);
    }
    for (size_t i = 0; i < tree->children.count; i++) {
        struct ebb_pattern_ast *child = build_pattern(graph, tree->children.items[i], depth + 1);
        if (child == NULL) {
            return NULL;
        }
        EBB_PUSH(graph->arena, pattern->children, child);
    }
    return pattern;
}

struct ebb_pattern_ast *ebb_bemn_convert_graph(const struct ebb_bemn_graph *graph) {
    struct tree *tree = reduce_graph(graph);
    if (tree == NULL) {
        return NULL;
    }
    struct tree *root = wrap_tree(graph->arena, EBB_SEQ, tree);
    return insert_groupings(graph, root) ? build_pattern(graph, root->children.items[0], 0) : NULL;
}
