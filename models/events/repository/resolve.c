/* Converts definitions to services and requests: resolves names, expands and reduces patterns. */
#include "clauses/clauses.h"
#include "quality/estimate.h"
#include "repository/catalog.h"

#include <stdlib.h>
#include <string.h>

struct resolver {
    struct ebb_catalog *catalog;
    EBB_VECTOR(const char *) stack; /* the complex services being defined, outermost first */
    int *depths;                    /* for each service, the height of its dependency tree */
};

/* One query being resolved. */
struct scope {
    struct resolver *resolver;
    bool is_service;
    bool counts_events; /* the window counts events, and the root is an operator */
    struct ebb_filter filters[EBB_MAX_LEAF_FILTERS]; /* inherited from the ancestors */
    size_t filter_count;
};

[[nodiscard]] static bool resolve_service(struct resolver *resolver,
                                          const struct ebb_service_definition *input);

[[nodiscard]] static bool set_cycle_error(const struct resolver *resolver, size_t from) {
    struct ebb_text cycle = {.arena = resolver->catalog->arena};
    for (size_t i = from; i < resolver->stack.count; i++) {
        ebb_text_add(&cycle, "%s -> ", resolver->stack.items[i]);
    }
    return ebb_bad_input(resolver->catalog->error, "the definitions form a cycle: %s%s",
                         ebb_text_string(&cycle), resolver->stack.items[from]);
}

[[nodiscard]] static bool set_depth_error(const struct ebb_catalog *catalog) {
    return ebb_bad_input(catalog->error, "services are nested more than %d deep",
                         EBB_MAX_PATTERN_DEPTH);
}

[[nodiscard]] static bool set_unknown_name_error(const struct ebb_catalog *catalog,
                                                 const char *name) {
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < catalog->repository.types.count; i++) {
        if (catalog->repository.types.items[i].providers.count > 0) {
            ebb_nearest_offer(&nearest, catalog->repository.types.items[i].name);
        }
    }
    for (size_t i = 0; i < catalog->repository.services.count; i++) {
        ebb_nearest_offer(&nearest, catalog->repository.services.items[i].name);
    }
    return ebb_bad_input(catalog->error, "no service is called '%.100s' or provides that type%s",
                         name, ebb_did_you_mean(&nearest).text);
}

/* Resolves the service first if it is still pending. */
[[nodiscard]] static bool find_service(struct resolver *resolver, const char *name,
                                       uint32_t *service) {
    struct ebb_catalog *catalog = resolver->catalog;
    if (!ebb_catalog_has_service(catalog, name)) {
        return set_unknown_name_error(catalog, name);
    }
    if (ebb_catalog_find(&catalog->services, name) == EBB_NO_INDEX) {
        for (size_t i = 0; i < resolver->stack.count; i++) {
            if (strcmp(resolver->stack.items[i], name) == 0) {
                return set_cycle_error(resolver, i);
            }
        }
        if (resolver->stack.count == EBB_MAX_PATTERN_DEPTH) {
            return set_depth_error(catalog);
        }
        const uint32_t pending = ebb_catalog_find(&catalog->pending_names, name);
        if (!resolve_service(resolver, &catalog->pending.items[pending])) {
            return false;
        }
    }
    *service = ebb_catalog_find(&catalog->services, name);
    return true;
}

static bool is_provided(const struct ebb_catalog *catalog, const char *name) {
    const uint32_t type = ebb_catalog_find(&catalog->types, name);
    return type != EBB_NO_INDEX && catalog->repository.types.items[type].providers.count > 0;
}

[[nodiscard]] static bool resolve_leaf(struct scope *scope, const struct ebb_pattern_ast *input,
                                       const struct ebb_pattern **leaf) {
    struct ebb_catalog *catalog = scope->resolver->catalog;
    const char *type_name = input->type;
    const char *service_name = input->service;
    if (input->name != NULL) {
        const bool is_type =
            is_provided(catalog, input->name) || !ebb_catalog_has_service(catalog, input->name);
        *(is_type ? &type_name : &service_name) = input->name;
    }
    uint32_t type = type_name != NULL ? ebb_catalog_intern_type(catalog, type_name) : EBB_NO_INDEX;
    uint32_t service = EBB_NO_INDEX;
    if (service_name != NULL) {
        if (!find_service(scope->resolver, service_name, &service)) {
            return false;
        }
        const struct ebb_service *named = &catalog->repository.services.items[service];
        if (named->provides.count == 0 && scope->counts_events) {
            return ebb_bad_input(catalog->error,
                                 "a window that counts events cannot span the complex service "
                                 "'%s'; use a time window",
                                 service_name);
        }
        if (named->provides.count == 0 || type == EBB_NO_INDEX) {
            type = named->provides.count > 0 ? named->provides.items[0] : EBB_NO_INDEX;
        }
    } else if (scope->is_service) {
        if (!is_provided(catalog, type_name)) {
            return set_unknown_name_error(catalog, type_name);
        }
        service = catalog->repository.types.items[type].providers.items[0];
    }
    for (size_t i = 0; service == EBB_NO_INDEX && i < input->additional_types.count; i++) {
        type = ebb_catalog_intersect_types(
            catalog, type, ebb_catalog_intern_type(catalog, input->additional_types.items[i]));
    }
    *leaf = ebb_pool_intern_leaf(&catalog->pool, type, service,
                                 (struct ebb_filters){scope->filters, scope->filter_count});
    return true;
}

static struct ebb_filter resolve_filter(struct ebb_catalog *catalog,
                                        const struct ebb_filter_ast *input) {
    return (struct ebb_filter){ebb_catalog_intern_payload(catalog, input->payload),
                               input->comparison, input->value};
}

[[nodiscard]] static bool resolve_pattern(struct scope *scope, const struct ebb_pattern_ast *input,
                                          const struct ebb_pattern **pattern) {
    struct ebb_catalog *catalog = scope->resolver->catalog;
    if (scope->filter_count + input->filters.count > EBB_MAX_LEAF_FILTERS) {
        return ebb_bad_input(catalog->error, "a leaf has more than %d filters",
                             EBB_MAX_LEAF_FILTERS);
    }
    for (size_t i = 0; i < input->filters.count; i++) {
        scope->filters[scope->filter_count++] = resolve_filter(catalog, &input->filters.items[i]);
    }
    const struct ebb_pattern **children = ebb_allocate(NULL, input->children.count, sizeof(void *));
    bool resolved = input->op != EBB_LEAF || resolve_leaf(scope, input, pattern);
    for (size_t i = 0; resolved && i < input->children.count; i++) {
        resolved = resolve_pattern(scope, input->children.items[i], &children[i]);
    }
    if (resolved && input->op != EBB_LEAF) {
        *pattern = ebb_pool_intern_operator(&catalog->pool, input->op, input->count, children,
                                            input->children.count);
    }
    free(children);
    scope->filter_count -= input->filters.count;
    return resolved;
}

[[nodiscard]] static bool resolve_query(struct resolver *resolver,
                                        const struct ebb_query_ast *input, bool is_service,
                                        struct ebb_event_query *query) {
    struct ebb_catalog *catalog = resolver->catalog;
    if (input->aggregates.count > EBB_MAX_LEAF_FILTERS ||
        input->payloads.count > EBB_MAX_PATTERN_LEAVES) {
        return ebb_bad_input(catalog->error, "a query has at most %d aggregates and %d payloads",
                             EBB_MAX_LEAF_FILTERS, EBB_MAX_PATTERN_LEAVES);
    }
    query->window = input->window.seconds > 0 ? input->window : catalog->window;
    query->selection =
        input->selection >= 0 ? (enum ebb_policy)input->selection : catalog->selection;
    struct scope scope = {.resolver = resolver,
                          .is_service = is_service,
                          .counts_events =
                              query->window.events > 0 && input->pattern->op != EBB_LEAF};
    if (!resolve_pattern(&scope, input->pattern, &query->pattern)) {
        return false;
    }
    if (ebb_query_needs_clauses(&catalog->repository, input, query)) {
        return ebb_compile_clauses(catalog, input, query);
    }
    uint32_t *payloads = EBB_NEW(catalog->arena, uint32_t, input->payloads.count);
    for (size_t i = 0; i < input->payloads.count; i++) {
        payloads[i] = ebb_catalog_intern_payload(catalog, input->payloads.items[i]);
    }
    query->payloads = payloads;
    query->payload_count = (uint32_t)ebb_sort_unique_indices(payloads, input->payloads.count);
    struct ebb_aggregate_filter *aggregates =
        EBB_NEW(catalog->arena, struct ebb_aggregate_filter, input->aggregates.count);
    for (size_t i = 0; i < input->aggregates.count; i++) {
        aggregates[i].function = input->aggregates.items[i].function;
        aggregates[i].filter = resolve_filter(catalog, &input->aggregates.items[i]);
    }
    query->aggregates = aggregates;
    query->aggregate_count = (uint32_t)input->aggregates.count;
    return true;
}

/* Completion (algorithm 1), which also replaces primitive services by their types. A member is
 * expanded only if that preserves its matches in `query`. */
static const struct ebb_pattern *expand_members(struct ebb_catalog *catalog,
                                                const struct ebb_event_query *query,
                                                const struct ebb_pattern *pattern) {
    if (ebb_is_complex_leaf(pattern)) {
        const struct ebb_service *member = &catalog->repository.services.items[pattern->service];
        const bool is_expandable =
            pattern->filter_count == 0 && ebb_is_reusable_as_subpattern(member, query);
        return is_expandable ? member->canonical : pattern;
    }
    if (pattern->op == EBB_LEAF) {
        return ebb_pool_intern_leaf(&catalog->pool, pattern->type, EBB_NO_INDEX,
                                    ebb_get_leaf_filters(pattern));
    }
    const struct ebb_pattern **children = ebb_allocate(NULL, pattern->child_count, sizeof(void *));
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        children[i] = expand_members(catalog, query, pattern->children[i]);
    }
    const struct ebb_pattern *completed = ebb_pool_intern_operator(
        &catalog->pool, pattern->op, pattern->count, children, pattern->child_count);
    free(children);
    return completed;
}

[[nodiscard]] static bool reduce_pattern(struct ebb_catalog *catalog,
                                         const struct ebb_pattern *pattern,
                                         const struct ebb_pattern **reduced) {
    if (pattern->leaf_count > EBB_MAX_PATTERN_LEAVES ||
        pattern->height > 2 * EBB_MAX_PATTERN_DEPTH) {
        return ebb_bad_input(catalog->error,
                             "with its members expanded, the pattern has more than %d leaves or "
                             "is nested more than %d deep",
                             EBB_MAX_PATTERN_LEAVES, 2 * EBB_MAX_PATTERN_DEPTH);
    }
    if (pattern->length > EBB_MAX_MATCH_EVENTS) {
        return ebb_bad_input(catalog->error,
                             "the repetitions multiply to more than %d events in one match",
                             EBB_MAX_MATCH_EVENTS);
    }
    *reduced = ebb_pool_reduce(&catalog->pool, pattern);
    return true;
}

[[nodiscard]] static bool link_members(struct resolver *resolver, uint32_t index) {
    struct ebb_catalog *catalog = resolver->catalog;
    struct ebb_service *services = catalog->repository.services.items;
    const struct ebb_indices members =
        ebb_list_pattern_services(services[index].query.pattern, catalog->arena);
    for (size_t i = 0; i < members.count; i++) {
        const uint32_t member = members.items[i];
        EBB_PUSH(catalog->arena, services[index].members, member);
        EBB_PUSH(catalog->arena, services[member].users, index);
        resolver->depths[index] = EBB_MAX(resolver->depths[index], resolver->depths[member] + 1);
    }
    return resolver->depths[index] <= EBB_MAX_PATTERN_DEPTH || set_depth_error(catalog);
}

[[nodiscard]] static bool build_request(struct resolver *resolver,
                                        const struct ebb_request_definition *input,
                                        struct ebb_event_request *request) {
    struct ebb_catalog *catalog = resolver->catalog;
    struct ebb_plan_space *space = EBB_NEW(catalog->arena, struct ebb_plan_space, 1);
    *request = (struct ebb_event_request){.name = input->name, .settings = input->settings};
    if (!resolve_query(resolver, &input->query, false, &request->query) ||
        !reduce_pattern(catalog, request->query.pattern, &request->canonical) ||
        !ebb_index_build_plan_space(&catalog->index, &request->query, request->canonical,
                                    catalog->arena, space, catalog->error)) {
        return false;
    }
    request->space = space;
    memcpy(request->constraints, input->constraints.value, sizeof request->constraints);
    ebb_request_normalize(request, &catalog->repository, &input->weights, catalog->arena);
    return true;
}

/* Adds the request by which the next service adapts (section 8.2.1). Its plans can use only the
 * services defined so far, so there is no cycle. */
[[nodiscard]] static bool add_service_request(struct resolver *resolver,
                                              const struct ebb_service_definition *input) {
    struct ebb_catalog *catalog = resolver->catalog;
    const double *stated = input->stated.value;
    if (!isnan(stated[EBB_Q_LATENCY]) || !isnan(stated[EBB_Q_COMPLETENESS]) ||
        !isnan(stated[EBB_Q_ACCURACY])) {
        return ebb_bad_input(catalog->error,
                             "with `constraints`, its `latency`, `completeness` and `accuracy` are "
                             "those of its plan and cannot be stated");
    }
    const struct ebb_request_definition definition = {.name = input->name,
                                                      .constraints = *input->settings->constraints,
                                                      .weights = ebb_make_unset_quality(),
                                                      .query = input->query};
    struct ebb_event_request request = {};
    if (!build_request(resolver, &definition, &request)) {
        return false;
    }
    request.is_published = true;
    request.service = (uint32_t)catalog->repository.services.count;
    EBB_PUSH(catalog->arena, catalog->repository.service_requests, request);
    return true;
}

[[nodiscard]] static bool define_service(struct resolver *resolver,
                                         const struct ebb_service_definition *input) {
    struct ebb_catalog *catalog = resolver->catalog;
    struct ebb_event_query query = {};
    const bool is_adaptive = input->settings != NULL && input->settings->constraints != NULL;
    if (!resolve_query(resolver, &input->query, true, &query) ||
        (is_adaptive && !add_service_request(resolver, input))) {
        return false;
    }
    const uint32_t index = ebb_catalog_insert_service(catalog, input);
    struct ebb_service *service = &catalog->repository.services.items[index];
    service->query = query;
    if (!reduce_pattern(catalog, query.pattern, &service->literal) ||
        !reduce_pattern(catalog, expand_members(catalog, &query, query.pattern),
                        &service->canonical) ||
        !link_members(resolver, index)) {
        return false;
    }
    if (input->is_published || is_adaptive) {
        const size_t request_count =
            is_adaptive ? catalog->requests.count + catalog->repository.service_requests.count
                        : catalog->repository.requests.count;
        service->is_published = true;
        service->request = (uint32_t)request_count - 1;
        service->literal = service->canonical; /* its members change as it adapts */
    }
    service->quality = ebb_service_quality(&catalog->repository, index, NULL);
    ebb_index_add(&catalog->index, index);
    return true;
}

[[nodiscard]] static bool resolve_service(struct resolver *resolver,
                                          const struct ebb_service_definition *input) {
    EBB_PUSH(resolver->catalog->arena, resolver->stack, input->name);
    const bool defined = define_service(resolver, input);
    resolver->stack.count--;
    return defined ||
           ebb_catalog_locate_error(resolver->catalog, input->origin, "service", input->name);
}

/* Defines the service of the last request. Only later requests can use it, so there is no cycle. */
[[nodiscard]] static bool publish_request(struct resolver *resolver,
                                          const struct ebb_request_definition *input) {
    struct ebb_catalog *catalog = resolver->catalog;
    struct ebb_repository *repository = &catalog->repository;
    if (ebb_catalog_has_service(catalog, input->name)) {
        ebb_error_set(catalog->error, EBB_BAD_INPUT, "`publish`: a service already has this name");
        return ebb_catalog_locate_error(catalog, input->origin, "request", input->name);
    }
    struct ebb_event_request *request = &repository->requests.items[repository->requests.count - 1];
    request->is_published = true;
    request->service = (uint32_t)repository->services.count;
    return resolve_service(resolver,
                           &(struct ebb_service_definition){.name = input->name,
                                                            .origin = input->origin,
                                                            .stated = ebb_make_unset_quality(),
                                                            .query = input->query,
                                                            .is_published = true});
}

[[nodiscard]] static bool resolve_request(struct resolver *resolver,
                                          const struct ebb_request_definition *input) {
    struct ebb_catalog *catalog = resolver->catalog;
    struct ebb_event_request request = {};
    if (!build_request(resolver, input, &request)) {
        return ebb_catalog_locate_error(catalog, input->origin, "request", input->name);
    }
    EBB_PUSH(catalog->arena, catalog->repository.requests, request);
    return input->settings == NULL || !input->settings->publish || publish_request(resolver, input);
}

bool ebb_catalog_finish(struct ebb_catalog *catalog) {
    ebb_catalog_add_supertypes(catalog);
    const size_t services =
        catalog->repository.services.count + catalog->pending.count + catalog->requests.count;
    struct resolver resolver = {.catalog = catalog,
                                .depths = EBB_NEW(catalog->arena, int, services)};
    /* Canonical forms sort children by id; interning the types first orders leaves by type index.
     */
    for (uint32_t type = 0; type < catalog->repository.types.count; type++) {
        ebb_pool_intern_leaf(&catalog->pool, type, EBB_NO_INDEX, (struct ebb_filters){});
    }
    bool resolved = true;
    for (size_t i = 0; resolved && i < catalog->pending.count; i++) {
        uint32_t service = 0;
        resolved = find_service(&resolver, catalog->pending.items[i].name, &service);
    }
    for (size_t i = 0; resolved && i < catalog->requests.count; i++) {
        resolved = resolve_request(&resolver, &catalog->requests.items[i]);
    }
    return resolved;
}
