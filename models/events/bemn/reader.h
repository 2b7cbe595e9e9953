/* The state of reading one CEP element. */
#ifndef EBB_EVENTS_BEMN_READER_H
#define EBB_EVENTS_BEMN_READER_H

#include "bemn/graph.h"
#include "bemn/xml.h"
#include "repository/query_text.h"

/* A `var`, or an `aggregate` of one. */
struct ebb_bemn_variable {
    const char *payload;           /* NULL unless its varType is payload */
    struct ebb_pattern_ast *owner; /* the event or grouping; NULL for every event of a match */
    const char *owner_id;
    const char *function; /* an aggregate's aggregateOp */
    bool is_filtered;
};

/* An id's element name, and its index among the reader's items of that kind. */
struct ebb_bemn_declaration {
    const char *kind;
    size_t index;
};

struct ebb_bemn_reader {
    struct ebb_bemn_graph graph;
    struct ebb_query_ast query;
    ebb_clause_texts clauses;
    size_t event_count;
    struct ebb_map declaration_by_id;
    EBB_VECTOR(struct ebb_bemn_declaration) declarations;
    EBB_VECTOR(struct ebb_bemn_variable) variables;
};

/* Declares the `id` of `element`. Fails if the model already has it. */
[[nodiscard]] bool ebb_bemn_declare_id(struct ebb_bemn_reader *reader, const xmlNode *element,
                                       size_t index);

/* Finds the element of `kind` that `referrer` refers to by `id`. */
[[nodiscard]] bool ebb_bemn_resolve_id(const struct ebb_bemn_reader *reader,
                                       const xmlNode *referrer, const char *kind, const char *id,
                                       size_t *index);

/* Returns the local name of an IRI, or of a name whose prefix is declared at `element`; otherwise
 * `term`. */
const char *ebb_bemn_get_local_name(const xmlNode *element, const char *term);

/* Returns the index of `name` in the NULL-terminated `names`, or that of the NULL. */
size_t ebb_bemn_find_name(const char *const *names, const char *name);

/* Declares the `var` children of `element`. */
[[nodiscard]] bool ebb_bemn_read_variables(struct ebb_bemn_reader *reader, const xmlNode *element,
                                           struct ebb_pattern_ast *owner, const char *owner_id);

/* Reads the head and the filters of `model`, once `reader->query.pattern` is set. */
[[nodiscard]] bool ebb_bemn_read_expressions(struct ebb_bemn_reader *reader, const xmlNode *model);

#endif
