/* The parts of a query as text, for the file formats that carry them. */
#ifndef EBB_EVENTS_QUERY_TEXT_H
#define EBB_EVENTS_QUERY_TEXT_H

#include "repository/catalog.h"

/* One value of a scenario key such as `where`, `step` or `sampling.period`. */
struct ebb_clause_text {
    const char *key;
    const char *value;
};

typedef EBB_VECTOR(struct ebb_clause_text) ebb_clause_texts;

ebb_clause_texts ebb_format_clauses(const struct ebb_clause_settings *clauses,
                                    struct ebb_arena *arena);

/* The inverse of `ebb_format_clauses`: adds `texts` to `query`, which has its pattern. */
[[nodiscard]] bool ebb_parse_clauses(struct ebb_catalog *catalog, ebb_clause_texts texts,
                                     struct ebb_query_ast *query);

/* Returns text that `ebb_parse_window` reads back. */
const char *ebb_format_window(struct ebb_event_window window, struct ebb_arena *arena);

/* Replaces each part of `query` that `stated`, the keys of a scenario entry, has too. */
void ebb_override_query(struct ebb_query_ast *query, const struct ebb_query_ast *stated);

/* Copies `text`, with '_' for each character that a name in a pattern cannot have. */
const char *ebb_sanitize_pattern_name(const char *text, struct ebb_arena *arena);

#endif
