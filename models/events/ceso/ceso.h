/* The Complex Event Service Ontology (chapter 5), read and written as Turtle. */
#ifndef EBB_EVENTS_CESO_H
#define EBB_EVENTS_CESO_H

#include "ceso/graph.h"
#include "repository/catalog.h"

#include <ebbsim/text.h>

/* Reading. `overrides` holds the keys of the scenario entry, which override the file. */

struct ebb_ceso_reader {
    struct ebb_catalog *catalog;
    /* Members of services with a stated latency. Each becomes an ideal sensor if it has no
     * definition. */
    EBB_VECTOR(struct ebb_service_definition) placeholders;
};

[[nodiscard]] bool ebb_ceso_read_services(struct ebb_ceso_reader *ceso,
                                          const struct ebb_rdf_graph *graph,
                                          const struct ebb_service_definition *overrides);
[[nodiscard]] bool ebb_ceso_read_requests(struct ebb_ceso_reader *ceso,
                                          const struct ebb_rdf_graph *graph,
                                          const struct ebb_request_definition *overrides);

/* Adds the placeholders that no source has defined. */
[[nodiscard]] bool ebb_ceso_finish(struct ebb_ceso_reader *ceso);

/* Writing */

void ebb_ceso_write_services(const struct ebb_catalog *catalog, FILE *out);
void ebb_ceso_write_requests(const struct ebb_catalog *catalog, FILE *out);

/* Omits the plans with clauses, whose text names types and not the selected services. */
void ebb_ceso_write_plans(const struct ebb_catalog *catalog, const struct ebb_event_plan *plans,
                          FILE *out);

/* Internal to this directory */

/* Indexed by dimension, with the frequency last. */
extern const char *const ebb_ceso_qualities[EBB_DIMENSIONS + 1];
extern const char *const ebb_ceso_operators[EBB_REP + 1];
extern const char *const ebb_ceso_comparisons[EBB_GREATER + 1];

/* CESO states latency in milliseconds. */
static inline double ebb_ceso_get_unit_scale(size_t dimension) {
    return dimension == EBB_Q_LATENCY ? 1000 : 1;
}

/* Sets the error, prefixed with the file and line of `term`. Returns false. */
[[nodiscard]] bool ebb_ceso_fail(struct ebb_catalog *catalog, const struct ebb_rdf_term *term,
                                 const char *format, ...) EBB_PRINTF(3, 4);

[[nodiscard]] bool ebb_ceso_read_number(struct ebb_catalog *catalog,
                                        const struct ebb_rdf_term *literal, double *value);

/* Reads the comparison of `term` or of its hasExpression. `*found` is false if there is none. */
[[nodiscard]] bool ebb_ceso_read_comparison(struct ebb_catalog *catalog,
                                            const struct ebb_rdf_term *term, bool *found,
                                            struct ebb_filter_ast *filter);

const char *ebb_ceso_get_name(struct ebb_catalog *catalog, const struct ebb_rdf_term *term);

/* Return the name of a property's class, and of its event type (CLASS@FEATURE). */
const char *ebb_ceso_get_class_name(struct ebb_catalog *catalog,
                                    const struct ebb_rdf_term *property);
const char *ebb_ceso_get_type_name(struct ebb_catalog *catalog,
                                   const struct ebb_rdf_term *property);

/* Read the qualities of a profile, and the constraints and weights of a request or its profile. */
[[nodiscard]] bool ebb_ceso_read_quality(struct ebb_catalog *catalog,
                                         const struct ebb_rdf_term *profile,
                                         struct ebb_quality *quality);
[[nodiscard]] bool ebb_ceso_read_requirements(struct ebb_catalog *catalog,
                                              const struct ebb_rdf_term *owner,
                                              struct ebb_request_definition *request);

/* Reads the query of the service or request `owner`. If `is_request`, a primitive service matches
 * any service that observes the same properties. */
[[nodiscard]] bool ebb_ceso_read_query(struct ebb_catalog *catalog,
                                       const struct ebb_rdf_term *owner, bool is_request,
                                       struct ebb_query_ast *query);

#endif
