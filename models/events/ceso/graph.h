/* An RDF graph parsed from Turtle. Each term stores its statements and source line. No IRI is
 * fetched.
 *
 * The published files put one vocabulary under several namespaces, so predicates and classes are
 * compared by local name. */
#ifndef EBB_EVENTS_GRAPH_H
#define EBB_EVENTS_GRAPH_H

#include <ebbsim/error.h>
#include <ebbsim/map.h>

#include <stdio.h>

struct ebb_rdf_statement {
    const char *predicate;
    const struct ebb_rdf_term *object;
};

struct ebb_rdf_term {
    const char *text;  /* an IRI, the label of a blank node, or a literal */
    const char *local; /* an IRI's local name; otherwise `text` */
    bool is_iri;
    bool is_literal;
    uint32_t depth;
    const char *file;
    size_t line;
    EBB_VECTOR(struct ebb_rdf_statement) statements;
};

struct ebb_rdf_graph {
    const char *name;
    struct ebb_map index_by_key;
    EBB_VECTOR(struct ebb_rdf_term *) terms;
    EBB_VECTOR(const struct ebb_rdf_term *) subjects; /* in the order of the file */
};

[[nodiscard]] bool ebb_rdf_graph_read(struct ebb_rdf_graph *graph, FILE *file, const char *name,
                                      struct ebb_arena *arena, struct ebb_error *error);

/* Copies from `other` the statements of each IRI that has none in `graph`. */
void ebb_rdf_graph_import_terms(struct ebb_rdf_graph *graph, const struct ebb_rdf_graph *other);

/* Returns the first object of `predicate`, or NULL. Here and below, `term` may be NULL. */
const struct ebb_rdf_term *ebb_rdf_get_object(const struct ebb_rdf_term *term,
                                              const char *predicate);

/* Iterates over the objects of `predicate`; initialize `*next` to 0. */
const struct ebb_rdf_term *ebb_rdf_next_object(const struct ebb_rdf_term *term,
                                               const char *predicate, size_t *next);

/* Iterates over the properties that `service` observes, itself or through its
 * hasPhysicalEventSource; initialize `*cursor` with {}. */
struct ebb_rdf_property_cursor {
    const struct ebb_rdf_term *sensor; /* NULL while the service's own statements are read */
    size_t next_sensor;
    size_t next_property;
};

const struct ebb_rdf_term *ebb_rdf_next_property(const struct ebb_rdf_term *service,
                                                 struct ebb_rdf_property_cursor *cursor);

bool ebb_rdf_has_type(const struct ebb_rdf_term *term, const char *class);

/* Returns "FILE:LINE". */
const char *ebb_rdf_format_location(const struct ebb_rdf_term *term, struct ebb_arena *arena);

#endif
