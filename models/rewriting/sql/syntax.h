/* The JSON syntax tree that PostgreSQL's parser (libpg_query) produces. */
#ifndef EBB_REWRITING_SYNTAX_H
#define EBB_REWRITING_SYNTAX_H

#include <ebbsim/error.h>

#include <jansson.h>

/* Returns the syntax tree of the single SELECT in `sql`, or NULL. The caller calls json_decref. */
[[nodiscard]] json_t *ebb_syntax_parse(const char *sql, struct ebb_error *error);

/* Like ebb_syntax_parse, with a length limit. Error positions are relative to the byte offset
 * `start`. */
[[nodiscard]] json_t *ebb_syntax_parse_input(const char *sql, size_t start,
                                             struct ebb_error *error);
/* Prefixes the error message with the position of the byte `offset` in `text`. */
void ebb_syntax_prefix_position(struct ebb_error *error, const char *text, size_t offset);

/* Accessors. A node is a JSON object with one member, whose name is the node type. */
const json_t *ebb_syntax_get_member(const json_t *node, const char *type);
const char *ebb_syntax_get_string(const json_t *node, const char *member);
bool ebb_syntax_member_equals(const json_t *node, const char *member, const char *text);
bool ebb_syntax_get_flag(const json_t *node, const char *member);
/* Returns the string at index `from_end` of `list`, counted from the end. */
const char *ebb_syntax_get_identifier(const json_t *list, size_t from_end);
bool ebb_identifiers_match(const char *parsed, const char *name);

#endif
