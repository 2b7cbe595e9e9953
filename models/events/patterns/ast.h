/* Syntax trees of patterns and queries, with unresolved names, and their parser. */
#ifndef EBB_EVENTS_AST_H
#define EBB_EVENTS_AST_H

#include "clauses/settings.h"

#include <ebbsim/error.h>
#include <ebbsim/events.h>
#include <ebbsim/text.h>

static constexpr int EBB_MAX_PATTERN_DEPTH = 64;
static constexpr int EBB_MAX_PATTERN_LEAVES = 4096;
static constexpr int EBB_MAX_LEAF_FILTERS = 64;
static constexpr int EBB_MAX_REPEAT_COUNT = 1000000;
static constexpr int EBB_MAX_MATCH_EVENTS = 1000000000;

struct ebb_filter_ast {
    const char *payload;
    enum ebb_comparison comparison;
    double value;
    enum ebb_event_function function; /* of an aggregate */
};

struct ebb_filter_ast_list {
    struct ebb_filter_ast *items;
    size_t count;
    size_t capacity;
};

struct ebb_pattern_ast {
    enum ebb_operator op;
    uint32_t count;
    EBB_VECTOR(struct ebb_pattern_ast *) children;
    struct ebb_filter_ast_list filters; /* apply to every descendant leaf */
    /* A leaf has either `name` (a type or a service), or `type`, `service` or both. */
    const char *name;
    const char *type;
    const char *service;
    EBB_VECTOR(const char *) additional_types; /* that the same service must provide */

    bool is_negated;
    /* These options apply to every descendant leaf that does not state its own. */
    const char *label;
    struct ebb_event_window window; /* all zeros if not stated */
    bool has_selection;
    enum ebb_policy selection;
    ebb_names payloads;
};

static inline const char *ebb_get_leaf_ast_name(const struct ebb_pattern_ast *leaf) {
    return leaf->name != NULL ? leaf->name : leaf->service != NULL ? leaf->service : leaf->type;
}

struct ebb_query_ast {
    struct ebb_pattern_ast *pattern;
    struct ebb_event_window window; /* all zeros if not stated */
    int selection;                  /* -1 if not stated */
    EBB_VECTOR(const char *) payloads;
    struct ebb_filter_ast_list aggregates;
    struct ebb_clause_settings clauses; /* what `payloads` and `aggregates` cannot express */
};

struct ebb_pattern_ast *ebb_pattern_ast_create(struct ebb_arena *arena, enum ebb_operator op,
                                               uint32_t count);

/* Error messages give the character position in `text`. */
[[nodiscard]] struct ebb_pattern_ast *ebb_parse_pattern(const char *text, struct ebb_arena *arena,
                                                        struct ebb_error *error);
[[nodiscard]] bool ebb_parse_aggregate(const char *text, struct ebb_arena *arena,
                                       struct ebb_filter_ast *filter, struct ebb_error *error);
[[nodiscard]] bool ebb_parse_window(const char *text, struct ebb_event_window *window,
                                    struct ebb_error *error);

/* Returns the length of the prefix of `text` that consists of name characters. */
size_t ebb_scan_pattern_name(const char *text);

/* Returns text that `ebb_parse_pattern` reads back. */
const char *ebb_format_pattern_ast(const struct ebb_pattern_ast *ast, struct ebb_arena *arena);

/* Formats one node: an operator with its count, or a leaf with its filters. */
const char *ebb_format_pattern_node(const struct ebb_repository *repository,
                                    const struct ebb_pattern *pattern, struct ebb_arena *arena);

#endif
