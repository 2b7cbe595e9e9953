/* An event composition model as a graph (section 5.2.3.2): its constraints, and its conversion to a
 * pattern. */
#ifndef EBB_EVENTS_BEMN_GRAPH_H
#define EBB_EVENTS_BEMN_GRAPH_H

#include "patterns/ast.h"

/* Of nodes and groupings together, in one model. */
static constexpr int EBB_MAX_BEMN_OBJECTS = 20000;

enum ebb_bemn_node_type {
    EBB_BEMN_START,
    EBB_BEMN_EVENT,
    EBB_BEMN_AND,
    EBB_BEMN_OR,
    EBB_BEMN_END,
};

struct ebb_bemn_source {
    const char *id;
    long line;
};

struct ebb_bemn_node {
    struct ebb_bemn_source source;
    enum ebb_bemn_node_type type;
    struct ebb_pattern_ast *leaf;      /* of an event */
    EBB_VECTOR(uint32_t) predecessors; /* the thesis's in(o) */
    EBB_VECTOR(uint32_t) successors;   /* out(o) */
};

struct ebb_bemn_grouping {
    struct ebb_bemn_source source;
    /* A repetition, or EBB_SEQ for the other types, with the grouping's filters and options. The
     * conversion adds its children. */
    struct ebb_pattern_ast *pattern;
    EBB_VECTOR(uint32_t) members; /* distinct nodes */
};

struct ebb_bemn_graph {
    const char *path;
    struct ebb_bemn_source source;
    struct ebb_arena *arena;
    struct ebb_error *error;
    EBB_VECTOR(struct ebb_bemn_node) nodes;
    EBB_VECTOR(struct ebb_bemn_grouping) groupings;
};

/* Sets `graph->error`, prefixed with the path and `line`. Returns false. */
[[nodiscard]] bool ebb_bemn_fail(const struct ebb_bemn_graph *graph, long line, const char *format,
                                 ...) EBB_PRINTF(3, 4);

/* Checks the seven constraints of section 5.2.3.3, and sorts the groupings so that each precedes
 * those that contain it. */
[[nodiscard]] bool ebb_bemn_check_constraints(struct ebb_bemn_graph *graph);

/* Returns the pattern of a graph that meets the constraints, or NULL on error, as when the graph is
 * not series-parallel. */
[[nodiscard]] struct ebb_pattern_ast *ebb_bemn_convert_graph(const struct ebb_bemn_graph *graph);

#endif
