/* Reads CESO services and requests. */
#include "ceso/ceso.h"
#include "quality/estimate.h"
#include "repository/query_text.h"

static void collect_subclasses(struct ebb_catalog *catalog, const struct ebb_rdf_term *class) {
    size_t next = 0;
    for (const struct ebb_rdf_term *superclass;
         (superclass = ebb_rdf_next_object(class, "subClassOf", &next)) != NULL;) {
        if (class->is_iri && superclass->is_iri) {
            EBB_PUSH(catalog->arena, catalog->subclasses,
                     (struct ebb_subclass){ebb_ceso_get_name(catalog, class),
                                           ebb_ceso_get_name(catalog, superclass)});
        }
    }
}

static void collect_placeholders(struct ebb_ceso_reader *ceso,
                                 const struct ebb_pattern_ast *pattern,
                                 struct ebb_service_definition user) {
    for (size_t i = 0; i < pattern->children.count; i++) {
        collect_placeholders(ceso, pattern->children.items[i], user);
    }
    if (pattern->service != NULL) {
        const struct ebb_service_definition placeholder = {.name = pattern->service,
                                                           .origin = user.origin,
                                                           .settings = user.settings,
                                                           .stated = ebb_make_unset_quality()};
        EBB_PUSH(ceso->catalog->arena, ceso->placeholders, placeholder);
    }
}

[[nodiscard]] static bool read_service(struct ebb_ceso_reader *ceso,
                                       const struct ebb_rdf_term *term,
                                       struct ebb_service_definition service) {
    struct ebb_catalog *catalog = ceso->catalog;
    const struct ebb_rdf_term *profile = ebb_rdf_get_object(term, "presents");
    const struct ebb_query_ast stated = service.query;
    struct ebb_quality file_quality;
    if (!ebb_ceso_read_quality(catalog, profile, &file_quality)) {
        return false;
    }
    service.name = ebb_ceso_get_name(catalog, term);
    service.origin.source_location = ebb_rdf_format_location(term, catalog->arena);
    service.stated = ebb_quality_merge(&service.stated, file_quality);
    if (ebb_rdf_get_object(profile, "hasPattern") != NULL) {
        if (!ebb_ceso_read_query(catalog, term, false, &service.query)) {
            return false;
        }
        ebb_override_query(&service.query, &stated);
        if (!isnan(file_quality.value[EBB_Q_LATENCY])) {
            collect_placeholders(ceso, service.query.pattern, service);
        }
        return ebb_catalog_add_service(catalog, &service);
    }
    struct ebb_rdf_property_cursor cursor = {};
    for (const struct ebb_rdf_term *property;
         (property = ebb_rdf_next_property(term, &cursor)) != NULL;) {
        EBB_PUSH(catalog->arena, service.provides, ebb_ceso_get_type_name(catalog, property));
    }
    return service.provides.count > 0
               ? ebb_catalog_add_service(catalog, &service)
               : ebb_ceso_fail(catalog, term,
                               "the service '%.100s' observes nothing and has no pattern",
                               service.name);
}

bool ebb_ceso_read_services(struct ebb_ceso_reader *ceso, const struct ebb_rdf_graph *graph,
                            const struct ebb_service_definition *overrides) {
    const size_t subclass_count = ceso->catalog->subclasses.count;
    size_t count = 0;
    for (size_t i = 0; i < graph->subjects.count; i++) {
        const struct ebb_rdf_term *term = graph->subjects.items[i];
        collect_subclasses(ceso->catalog, term);
        if (ebb_rdf_has_type(term, "PrimitiveEventService") ||
            ebb_rdf_has_type(term, "ComplexEventService") ||
            ebb_rdf_has_type(term, "EventService")) {
            if (!read_service(ceso, term, *overrides)) {
                return false;
            }
            count++;
        }
    }
    return count > 0 || ceso->catalog->subclasses.count > subclass_count ||
           ebb_bad_input(ceso->catalog->error,
                         "%s has no PrimitiveEventService or ComplexEventService", graph->name);
}

[[nodiscard]] static bool read_request(struct ebb_catalog *catalog, const struct ebb_rdf_term *term,
                                       const struct ebb_request_definition *overrides) {
    const struct ebb_rdf_term *profile = ebb_rdf_get_object(term, "presents");
    if (ebb_rdf_get_object(profile, "hasPattern") == NULL) {
        return ebb_ceso_fail(catalog, term, "the request '%.100s' presents no pattern",
                             term->local);
    }
    struct ebb_request_definition request = *overrides;
    request.name = ebb_ceso_get_name(catalog, term);
    request.origin.source_location = ebb_rdf_format_location(term, catalog->arena);
    request.constraints = request.weights = ebb_make_unset_quality();
    if (!ebb_ceso_read_query(catalog, term, true, &request.query) ||
        !ebb_ceso_read_requirements(catalog, term, &request) ||
        !ebb_ceso_read_requirements(catalog, profile, &request)) {
        return false;
    }
    ebb_override_query(&request.query, &overrides->query);
    request.constraints = ebb_quality_merge(&overrides->constraints, request.constraints);
    request.weights = ebb_quality_merge(&overrides->weights, request.weights);
    return ebb_catalog_add_request(catalog, &request);
}

bool ebb_ceso_read_requests(struct ebb_ceso_reader *ceso, const struct ebb_rdf_graph *graph,
                            const struct ebb_request_definition *overrides) {
    struct ebb_catalog *catalog = ceso->catalog;
    const size_t initial_count = catalog->requests.count;
    for (size_t i = 0; i < graph->subjects.count; i++) {
        const struct ebb_rdf_term *term = graph->subjects.items[i];
        collect_subclasses(catalog, term);
        if (ebb_rdf_has_type(term, "EventRequest") && !read_request(catalog, term, overrides)) {
            return false;
        }
    }
    return catalog->requests.count > initial_count ||
           ebb_bad_input(catalog->error, "%s has no EventRequest", graph->name);
}

bool ebb_ceso_finish(struct ebb_ceso_reader *ceso) {
    struct ebb_catalog *catalog = ceso->catalog;
    size_t count = 0;
    const char *example = NULL;
    for (size_t i = 0; i < ceso->placeholders.count; i++) {
        struct ebb_service_definition *placeholder = &ceso->placeholders.items[i];
        if (!ebb_catalog_has_service(catalog, placeholder->name)) {
            EBB_PUSH(catalog->arena, placeholder->provides, placeholder->name);
            if (!ebb_catalog_add_service(catalog, placeholder)) {
                return false;
            }
            example = count++ == 0 ? placeholder->name : example;
        }
    }
    if (count > 0) {
        EBB_PUSH(catalog->arena, catalog->warnings,
                 ebb_format(catalog->arena,
                            "%zu members of complex services, such as %s, have no definition; "
                            "each is treated as an ideal sensor with its own type",
                            count, example));
    }
    return true;
}
