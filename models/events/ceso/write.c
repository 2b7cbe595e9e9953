/* Writes CESO in the form that read.c accepts. Terms that CESO lacks have the prefix `ebb`. */
#include "ceso/ceso.h"
#include "clauses/clauses.h"
#include "quality/estimate.h"
#include "repository/query_text.h"

#include <ebbsim/model.h>

#include <serd/serd.h>
#include <stdlib.h>
#include <string.h>

static constexpr char SERVICE_NAMESPACE[] =
    "http://www.insight-centre.org/dataset/SampleEventService#";
static constexpr char CLASS_NAMESPACE[] = "http://www.insight-centre.org/citytraffic#";

struct writer {
    const struct ebb_repository *repository;
    struct ebb_arena *arena;
    SerdEnv *prefixes;
    SerdWriter *serd;
    size_t blank_count;
    bool is_request;
    bool *is_type_requested; /* for each type, whether a request has a leaf of it */
};

static SerdNode make_node(SerdType type, const char *text) {
    return serd_node_from_string(type, (const uint8_t *)text);
}

static SerdNode make_curie(const struct writer *writer, const char *prefix, const char *name) {
    return make_node(SERD_CURIE, ebb_format(writer->arena, "%s%s", prefix, name));
}

static SerdNode make_iri(const struct writer *writer, const char *namespace_iri, const char *name) {
    return make_node(SERD_URI, ebb_format(writer->arena, "%s%s", namespace_iri, name));
}

static void write_statement(struct writer *writer, SerdNode subject, const char *predicate,
                            SerdNode object, SerdStatementFlags flags, const char *datatype) {
    const SerdNode predicate_node =
        strcmp(predicate, "a") == 0
            ? make_node(SERD_URI, "http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
            : make_node(SERD_CURIE, predicate);
    const SerdNode type = make_node(SERD_CURIE, datatype);
    serd_writer_write_statement(
        writer->serd, flags | (subject.type == SERD_BLANK ? SERD_ANON_CONT : 0), NULL, &subject,
        &predicate_node, &object, datatype != NULL ? &type : NULL, NULL);
}

static void write_triple(struct writer *writer, SerdNode subject, const char *predicate,
                         SerdNode object) {
    write_statement(writer, subject, predicate, object, 0, NULL);
}

static void write_class(struct writer *writer, SerdNode subject, const char *class) {
    write_triple(writer, subject, "a", make_curie(writer, "ces:", class));
}

static void write_string(struct writer *writer, SerdNode subject, const char *predicate,
                         const char *text) {
    write_triple(writer, subject, predicate, make_node(SERD_LITERAL, text));
}

static void write_integer(struct writer *writer, SerdNode subject, const char *predicate,
                          uint32_t value) {
    write_statement(writer, subject, predicate,
                    make_node(SERD_LITERAL, ebb_format(writer->arena, "%u", value)), 0,
                    "xsd:integer");
}

static void write_double(struct writer *writer, SerdNode subject, const char *predicate,
                         double value) {
    const struct ebb_digits digits = ebb_digits(value);
    write_statement(writer, subject, predicate, make_node(SERD_LITERAL, digits.text), 0,
                    "xsd:double");
}

static SerdNode begin_blank_node(struct writer *writer, SerdNode subject, const char *predicate) {
    const SerdNode blank =
        make_node(SERD_BLANK, ebb_format(writer->arena, "n%zu", writer->blank_count++));
    write_statement(writer, subject, predicate, blank, SERD_ANON_O_BEGIN, NULL);
    return blank;
}

static void end_blank_node(struct writer *writer, SerdNode blank) {
    serd_writer_end_anon(writer->serd, &blank);
}

static struct writer open_writer(const struct ebb_catalog *catalog, FILE *out) {
    static const char *const prefixes[][2] = {
        {"", SERVICE_NAMESPACE},
        {"ces", "http://www.insight-centre.org/ces#"},
        {"ct", CLASS_NAMESPACE},
        {"ebb", "urn:ebbsim:events#"},
        {"emvo", "http://sense.deri.ie/vocab/emvo#"},
        {"owls", "http://www.daml.org/services/owl-s/1.2/Service.owl#"},
        {"owlssp", "http://www.daml.org/services/owl-s/1.2/ServiceParameter.owl#"},
        {"rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"},
        {"rdfs", "http://www.w3.org/2000/01/rdf-schema#"},
        {"ssn", "http://purl.oclc.org/NET/ssnx/ssn#"},
        {"time", "http://www.w3.org/2006/time#"},
        {"xsd", "http://www.w3.org/2001/XMLSchema#"}};
    struct writer writer = {.repository = &catalog->repository,
                            .arena = ebb_arena_create(),
                            .prefixes = serd_env_new(NULL)};
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): SerdStyle is a bit mask. */
    writer.serd = serd_writer_new(SERD_TURTLE, SERD_STYLE_ABBREVIATED | SERD_STYLE_CURIED,
                                  writer.prefixes, NULL, serd_file_sink, out);
    for (size_t i = 0; i < EBB_COUNT(prefixes); i++) {
        const SerdNode name = make_node(SERD_LITERAL, prefixes[i][0]);
        const SerdNode namespace_iri = make_node(SERD_URI, prefixes[i][1]);
        serd_writer_set_prefix(writer.serd, &name, &namespace_iri);
    }
    return writer;
}

static void close_writer(struct writer *writer) {
    serd_writer_finish(writer->serd);
    serd_writer_free(writer->serd);
    serd_env_free(writer->prefixes);
    ebb_arena_destroy(writer->arena);
}

/* If `name` encodes coordinates, also writes them as properties of the feature. */
static void write_feature(struct writer *writer, SerdNode feature, const char *name) {
    static const char *const predicates[] = {"ct:hasStartLatitude", "ct:hasStartLongitude",
                                             "ct:hasEndLatitude", "ct:hasEndLongitude"};
    double values[EBB_COUNT(predicates)] = {};
    size_t found = 0;
    struct ebb_text formatted = {.arena = writer->arena};
    for (const char *cursor = name; found < EBB_COUNT(predicates) && *cursor != '\0'; found++) {
        char *rest = NULL;
        values[found] = strtod(cursor + (found > 0), &rest);
        ebb_text_add(&formatted, "%s%.6f", found == 0 ? "" : found == 2 ? "~" : ":", values[found]);
        cursor = rest;
    }
    write_triple(writer, feature, "a", make_node(SERD_CURIE, "ssn:FeatureOfInterest"));
    for (size_t i = 0;
         found % 2 == 0 && i < found && strcmp(ebb_text_string(&formatted), name) == 0; i++) {
        write_double(writer, feature, predicates[i], values[i]);
    }
}

static void write_sensor(struct writer *writer, SerdNode sensor, struct ebb_indices types) {
    write_class(writer, sensor, "PrimitiveEventService");
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < types.count; i++) {
            const struct ebb_event_type *type = &writer->repository->types.items[types.items[i]];
            const char *feature = strchr(type->name, '@');
            if (pass == 0) {
                const SerdNode property = begin_blank_node(writer, sensor, "ssn:observes");
                write_triple(writer, property, "a",
                             make_iri(writer, CLASS_NAMESPACE, type->property));
                if (feature != NULL) {
                    write_triple(writer, property, "ssn:isPropertyOf",
                                 make_iri(writer, "urn:ebbsim:feature#", feature + 1));
                }
                end_blank_node(writer, property);
            } else if (feature != NULL) {
                write_feature(writer, make_iri(writer, "urn:ebbsim:feature#", feature + 1),
                              feature + 1);
            }
        }
    }
}

static SerdNode begin_filter(struct writer *writer, SerdNode owner, const char *class,
                             const struct ebb_filter_ast *filter) {
    const SerdNode blank = begin_blank_node(writer, owner, "ces:hasFilter");
    write_class(writer, blank, class);
    write_string(writer, blank, "ces:onPayload", filter->payload);
    write_double(writer, blank,
                 ebb_format(writer->arena, "emvo:%s", ebb_ceso_comparisons[filter->comparison]),
                 filter->value);
    return blank;
}

static struct ebb_filter_ast name_filter(const struct writer *writer,
                                         const struct ebb_filter *filter) {
    return (struct ebb_filter_ast){.payload = writer->repository->payloads.items[filter->payload],
                                   .comparison = filter->comparison,
                                   .value = filter->value};
}

static void write_leaf(struct writer *writer, SerdNode subject, const struct ebb_pattern *leaf) {
    const struct ebb_repository *repository = writer->repository;
    const char *id = (const char *)subject.buf;
    write_string(writer, subject, "ces:hasNodeId", id);
    if (leaf->service == EBB_NO_INDEX) {
        writer->is_type_requested[leaf->type] = true;
        write_triple(writer, subject, "ces:hasService",
                     make_iri(writer, "urn:ebbsim:any#", repository->types.items[leaf->type].name));
    } else {
        const struct ebb_service *service = &repository->services.items[leaf->service];
        write_triple(writer, subject, "ces:hasService",
                     make_iri(writer, SERVICE_NAMESPACE, service->name));
        if (leaf->type != EBB_NO_INDEX) {
            write_string(writer, subject, "ebb:eventType",
                         repository->types.items[leaf->type].name);
        }
        if (writer->is_request) {
            write_statement(writer, subject, "ebb:pinned", make_node(SERD_LITERAL, "true"), 0,
                            "xsd:boolean");
        }
    }
    for (uint32_t i = 0; i < leaf->filter_count; i++) {
        const struct ebb_filter_ast named = name_filter(writer, &leaf->filters[i]);
        const SerdNode filter = begin_filter(writer, subject, "Filter", &named);
        write_string(writer, filter, "ces:onEvent", id);
        end_blank_node(writer, filter);
    }
}

static void write_pattern(struct writer *writer, SerdNode subject,
                          const struct ebb_pattern *pattern) {
    write_class(writer, subject, ebb_ceso_operators[EBB_MIN(pattern->op, EBB_REP)]);
    if (pattern->op == EBB_LEAF) {
        write_leaf(writer, subject, pattern);
        return;
    }
    write_triple(writer, subject, "a",
                 make_node(SERD_CURIE, ebb_is_parallel(pattern) ? "rdf:Bag" : "rdf:Seq"));
    if (ebb_is_repetition(pattern->op)) {
        write_integer(writer, subject, "ces:hasCardinality", pattern->count);
        write_statement(writer, subject, "ces:isOverlapping",
                        make_node(SERD_LITERAL, pattern->op == EBB_REP ? "false" : "true"), 0,
                        "xsd:boolean");
    }
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        const SerdNode member =
            begin_blank_node(writer, subject, ebb_format(writer->arena, "rdf:_%u", i + 1));
        write_pattern(writer, member, pattern->children[i]);
        end_blank_node(writer, member);
    }
}

static void write_selection(struct writer *writer, SerdNode root, const char *payload) {
    const SerdNode selection = begin_blank_node(writer, root, "ces:hasSelection");
    write_class(writer, selection, "Selection");
    write_string(writer, selection, "ces:selectedProperty", payload);
    end_blank_node(writer, selection);
}

static void write_aggregate(struct writer *writer, SerdNode root,
                            const struct ebb_filter_ast *aggregate) {
    const SerdNode filter = begin_filter(writer, root, "Aggregation", aggregate);
    write_string(writer, filter, "ebb:function", ebb_event_function_names[aggregate->function]);
    end_blank_node(writer, filter);
}

static void write_structure(struct writer *writer, SerdNode root,
                            const struct ebb_event_query *query) {
    write_pattern(writer, root, query->pattern);
    for (uint32_t i = 0; i < query->payload_count; i++) {
        write_selection(writer, root, writer->repository->payloads.items[query->payloads[i]]);
    }
    for (uint32_t i = 0; i < query->aggregate_count; i++) {
        struct ebb_filter_ast aggregate = name_filter(writer, &query->aggregates[i].filter);
        aggregate.function = query->aggregates[i].function;
        write_aggregate(writer, root, &aggregate);
    }
}

/* Has no CESO operator, so that another reader cannot take a negated member for a required one. */
static void write_query_text(struct writer *writer, SerdNode root,
                             const struct ebb_query_ast *query) {
    write_string(writer, root, "ebb:patternText",
                 ebb_format_pattern_ast(query->pattern, writer->arena));
    for (size_t i = 0; i < query->payloads.count; i++) {
        write_selection(writer, root, query->payloads.items[i]);
    }
    for (size_t i = 0; i < query->aggregates.count; i++) {
        write_aggregate(writer, root, &query->aggregates.items[i]);
    }
    const ebb_clause_texts clauses = ebb_format_clauses(&query->clauses, writer->arena);
    for (size_t i = 0; i < clauses.count; i++) {
        const SerdNode clause = begin_blank_node(writer, root, "ebb:clause");
        write_string(writer, clause, "ebb:key", clauses.items[i].key);
        write_string(writer, clause, "ebb:value", clauses.items[i].value);
        end_blank_node(writer, clause);
    }
}

static void write_query(struct writer *writer, SerdNode profile,
                        const struct ebb_event_query *query) {
    const SerdNode root = begin_blank_node(writer, profile, "ces:hasPattern");
    if (query->clauses != NULL) {
        write_query_text(writer, root, &query->clauses->source);
    } else {
        write_structure(writer, root, query);
    }
    write_string(writer, root, "ebb:selectionPolicy", ebb_policy_names[query->selection]);
    const SerdNode window = begin_blank_node(writer, root, "ces:hasWindow");
    if (query->window.events > 0) {
        write_integer(writer, window, "ebb:events", query->window.events);
    } else {
        const SerdNode duration = begin_blank_node(writer, window, "time:hasDurationDescription");
        write_double(writer, duration, "time:seconds", query->window.seconds);
        end_blank_node(writer, duration);
    }
    end_blank_node(writer, window);
    end_blank_node(writer, root);
}

static void write_profile(struct writer *writer, SerdNode service, const struct ebb_quality *stated,
                          const struct ebb_event_query *query) {
    const SerdNode profile = begin_blank_node(writer, service, "owls:presents");
    write_class(writer, profile, "EventProfile");
    for (size_t d = 0; d <= EBB_DIMENSIONS; d++) {
        const double value = d < EBB_DIMENSIONS ? stated->value[d] : stated->frequency;
        if (!isnan(value)) {
            const SerdNode quality = begin_blank_node(
                writer, profile, ebb_format(writer->arena, "ces:has%s", ebb_ceso_qualities[d]));
            write_class(writer, quality, ebb_ceso_qualities[d]);
            const SerdNode parameter = begin_blank_node(writer, quality, "owlssp:sParameter");
            write_double(writer, parameter, "emvo:hasQuantityValue",
                         value * ebb_ceso_get_unit_scale(d));
            end_blank_node(writer, parameter);
            end_blank_node(writer, quality);
        }
    }
    if (query->pattern != NULL) {
        write_query(writer, profile, query);
    }
    end_blank_node(writer, profile);
}

void ebb_ceso_write_services(const struct ebb_catalog *catalog, FILE *out) {
    struct writer writer = open_writer(catalog, out);
    for (size_t i = 0; i < catalog->subclasses.count; i++) {
        write_triple(&writer,
                     make_iri(&writer, CLASS_NAMESPACE, catalog->subclasses.items[i].subclass),
                     "rdfs:subClassOf",
                     make_iri(&writer, CLASS_NAMESPACE, catalog->subclasses.items[i].superclass));
    }
    for (size_t i = 0; i < catalog->repository.services.count; i++) {
        const struct ebb_service *service = &catalog->repository.services.items[i];
        const SerdNode subject = make_iri(&writer, SERVICE_NAMESPACE, service->name);
        write_profile(&writer, subject, &service->stated, &service->query);
        if (service->query.pattern != NULL) {
            write_class(&writer, subject, "ComplexEventService");
        } else {
            write_sensor(&writer, subject,
                         (struct ebb_indices){service->provides.items, service->provides.count});
        }
    }
    close_writer(&writer);
}

static void write_requirements(struct writer *writer, SerdNode subject,
                               const struct ebb_event_request *request) {
    for (enum ebb_dimension d = 0; d < EBB_DIMENSIONS; d++) {
        const SerdNode quality = make_curie(writer, "ces:", ebb_ceso_qualities[d]);
        if (!isnan(request->constraints[d])) {
            const SerdNode constraint = begin_blank_node(writer, subject, "ces:hasConstraint");
            write_class(writer, constraint, "Constraint");
            write_triple(writer, constraint, "ces:onParameter", quality);
            const SerdNode expression = begin_blank_node(writer, constraint, "ces:hasExpression");
            write_double(writer, expression,
                         ebb_is_maximized(d) ? "emvo:greaterOrEqualThan" : "emvo:lessOrEqualThan",
                         request->constraints[d] * ebb_ceso_get_unit_scale(d));
            end_blank_node(writer, expression);
            end_blank_node(writer, constraint);
        }
        if (request->weights[d] > 0) {
            const SerdNode preference = begin_blank_node(writer, subject, "ces:hasPreference");
            write_class(writer, preference, "Preference");
            write_triple(writer, preference, "ces:onParameter", quality);
            write_double(writer, preference, "ces:hasWeight", request->weights[d]);
            end_blank_node(writer, preference);
        }
    }
}

/* A request's name may be any text, so it is sanitized unless it is a valid pattern name. */
static SerdNode make_request_iri(const struct writer *writer,
                                 const struct ebb_event_request *request, const char *suffix) {
    const char *name = request->name;
    name = name[ebb_scan_pattern_name(name)] == '\0' ? name : ebb_file_name(writer->arena, name);
    return make_iri(writer, "urn:ebbsim:request#", ebb_format(writer->arena, "%s%s", name, suffix));
}

void ebb_ceso_write_requests(const struct ebb_catalog *catalog, FILE *out) {
    const struct ebb_repository *repository = &catalog->repository;
    const struct ebb_quality unstated = ebb_make_unset_quality();
    struct writer writer = open_writer(catalog, out);
    writer.is_request = true;
    writer.is_type_requested = EBB_NEW(writer.arena, bool, repository->types.count);
    for (size_t i = 0; i < repository->requests.count; i++) {
        const struct ebb_event_request *request = &repository->requests.items[i];
        const SerdNode subject = make_request_iri(&writer, request, "");
        write_class(&writer, subject, "EventRequest");
        write_requirements(&writer, subject, request);
        write_profile(&writer, subject, &unstated, &request->query);
    }
    for (uint32_t type = 0; type < repository->types.count; type++) {
        if (writer.is_type_requested[type]) {
            write_sensor(&writer,
                         make_iri(&writer, "urn:ebbsim:any#", repository->types.items[type].name),
                         (struct ebb_indices){&type, 1});
        }
    }
    close_writer(&writer);
}

void ebb_ceso_write_plans(const struct ebb_catalog *catalog, const struct ebb_event_plan *plans,
                          FILE *out) {
    struct writer writer = open_writer(catalog, out);
    for (size_t i = 0; i < catalog->repository.requests.count; i++) {
        if (plans[i].feasible && plans[i].query.clauses == NULL) {
            const SerdNode subject =
                make_request_iri(&writer, &catalog->repository.requests.items[i], "-plan");
            struct ebb_quality stated = plans[i].quality;
            stated.value[EBB_Q_BANDWIDTH] =
                NAN; /* the estimate is input traffic, not output traffic */
            write_class(&writer, subject, "ComplexEventService");
            write_profile(&writer, subject, &stated, &plans[i].query);
        }
    }
    close_writer(&writer);
}
