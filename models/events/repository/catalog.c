#include "repository/catalog.h"

#include "clauses/background.h"
#include "quality/estimate.h"

#include <string.h>

struct ebb_catalog *ebb_catalog_create(struct ebb_arena *arena, struct ebb_error *error) {
    struct ebb_catalog *catalog = EBB_NEW(arena, struct ebb_catalog, 1);
    *catalog = (struct ebb_catalog){.arena = arena,
                                    .error = error,
                                    .repository.overhead = ebb_ideal_quality,
                                    .repository.background = ebb_background_create(arena),
                                    .pool.index_by_key.arena = arena,
                                    .types.arena = arena,
                                    .payloads.arena = arena,
                                    .services.arena = arena,
                                    .pending_names.arena = arena,
                                    .request_names.arena = arena};
    catalog->index = ebb_index_create(&catalog->repository, &catalog->pool);
    return catalog;
}

uint32_t ebb_catalog_find(const struct ebb_map *names, const char *name) {
    const size_t index = ebb_map_get(names, name, strlen(name));
    return index == EBB_ABSENT ? EBB_NO_INDEX : (uint32_t)index;
}

bool ebb_catalog_has_service(const struct ebb_catalog *catalog, const char *name) {
    return ebb_catalog_find(&catalog->services, name) != EBB_NO_INDEX ||
           ebb_catalog_find(&catalog->pending_names, name) != EBB_NO_INDEX;
}

uint32_t ebb_catalog_intern_type(struct ebb_catalog *catalog, const char *name) {
    size_t *index = ebb_map_at(&catalog->types, name, strlen(name));
    if (*index == EBB_ABSENT) {
        *index = catalog->repository.types.count;
        const char *property = ebb_format(catalog->arena, "%.*s", (int)strcspn(name, "@"), name);
        EBB_PUSH(catalog->arena, catalog->repository.types,
                 (struct ebb_event_type){.name = name, .property = property});
    }
    return (uint32_t)*index;
}

uint32_t ebb_catalog_intersect_types(struct ebb_catalog *catalog, uint32_t first, uint32_t second) {
    const struct ebb_event_type a = catalog->repository.types.items[first];
    const struct ebb_event_type b = catalog->repository.types.items[second];
    struct ebb_event_type intersection = {};
    for (size_t i = 0, j = 0; i < a.providers.count && j < b.providers.count;) {
        const uint32_t provider = a.providers.items[i];
        if (provider == b.providers.items[j]) {
            EBB_PUSH(catalog->arena, intersection.providers, provider);
        }
        i += provider <= b.providers.items[j];
        j += provider >= b.providers.items[j];
    }
    if (intersection.providers.count == a.providers.count) {
        return first;
    }
    const uint32_t intersection_index =
        ebb_catalog_intern_type(catalog, ebb_format(catalog->arena, "%s+%s", a.name, b.name));
    catalog->repository.types.items[intersection_index].providers = intersection.providers;
    return intersection_index;
}

uint32_t ebb_catalog_intern_payload(struct ebb_catalog *catalog, const char *name) {
    size_t *index = ebb_map_at(&catalog->payloads, name, strlen(name));
    if (*index == EBB_ABSENT) {
        *index = catalog->repository.payloads.count;
        EBB_PUSH(catalog->arena, catalog->repository.payloads, name);
    }
    return (uint32_t)*index;
}

bool ebb_catalog_locate_error(struct ebb_catalog *catalog, struct ebb_catalog_origin origin,
                              const char *kind, const char *name) {
    if (catalog->invalid_field == NULL) {
        catalog->invalid_field = origin.key;
        ebb_error_prefix(catalog->error, "%s%s%s '%.100s': ",
                         origin.source_location != NULL ? origin.source_location : "",
                         origin.source_location != NULL ? ": " : "", kind, name);
    }
    return false;
}

static void add_provider(struct ebb_catalog *catalog, const char *name, uint32_t service) {
    const uint32_t index = ebb_catalog_intern_type(catalog, name);
    EBB_PUSH(catalog->arena, catalog->repository.types.items[index].providers, service);
}

uint32_t ebb_catalog_insert_service(struct ebb_catalog *catalog,
                                    const struct ebb_service_definition *definition) {
    const uint32_t index = (uint32_t)catalog->repository.services.count;
    struct ebb_service service = {.name = definition->name,
                                  .stated = definition->stated,
                                  .quality =
                                      ebb_quality_merge(&definition->stated, ebb_ideal_quality),
                                  .settings = definition->settings};
    for (size_t i = 0; i < definition->provides.count; i++) {
        add_provider(catalog, definition->provides.items[i], index);
        EBB_PUSH(catalog->arena, service.provides,
                 ebb_catalog_intern_type(catalog, definition->provides.items[i]));
    }
    *ebb_map_at(&catalog->services, definition->name, strlen(definition->name)) = index;
    EBB_PUSH(catalog->arena, catalog->repository.services, service);
    return index;
}

[[nodiscard]] static bool check_name(struct ebb_catalog *catalog, const char *name) {
    return (*name != '\0' && name[ebb_scan_pattern_name(name)] == '\0') ||
           ebb_bad_input(catalog->error,
                         "'%.100s' cannot be written in a pattern: a name is made of letters, "
                         "digits and _-.:@%%+~",
                         name);
}

[[nodiscard]] static bool check_service(struct ebb_catalog *catalog,
                                        const struct ebb_service_definition *definition) {
    struct ebb_error *error = catalog->error;
    if (ebb_catalog_has_service(catalog, definition->name)) {
        return ebb_bad_input(error, "another service has this name");
    }
    if (catalog->repository.services.count + catalog->pending.count >= EBB_MAX_EVENT_SERVICES) {
        return ebb_bad_input(error, "there are more than %d services", EBB_MAX_EVENT_SERVICES);
    }
    if ((definition->provides.count > 0) == (definition->query.pattern != NULL)) {
        return ebb_bad_input(error, "expected either `provides` or `pattern`");
    }
    const double security = definition->stated.value[EBB_Q_SECURITY];
    if (!isnan(security) && security != floor(security)) {
        return ebb_bad_input(error, "security must be an integer from 1 to 5, not %g", security);
    }
    bool valid = check_name(catalog, definition->name);
    for (size_t i = 0; valid && i < definition->provides.count; i++) {
        valid = check_name(catalog, definition->provides.items[i]);
    }
    return valid;
}

bool ebb_catalog_add_service(struct ebb_catalog *catalog,
                             const struct ebb_service_definition *definition) {
    if (!check_service(catalog, definition)) {
        return ebb_catalog_locate_error(catalog, definition->origin, "service", definition->name);
    }
    if (definition->query.pattern == NULL) {
        ebb_catalog_insert_service(catalog, definition);
        return true;
    }
    *ebb_map_at(&catalog->pending_names, definition->name, strlen(definition->name)) =
        catalog->pending.count;
    EBB_PUSH(catalog->arena, catalog->pending, *definition);
    return true;
}

bool ebb_catalog_add_request(struct ebb_catalog *catalog,
                             const struct ebb_request_definition *definition) {
    size_t *index = ebb_map_at(&catalog->request_names, definition->name, strlen(definition->name));
    if (*index != EBB_ABSENT) {
        ebb_error_set(catalog->error, EBB_BAD_INPUT, "another request has this name");
        return ebb_catalog_locate_error(catalog, definition->origin, "request", definition->name);
    }
    *index = catalog->requests.count;
    EBB_PUSH(catalog->arena, catalog->requests, *definition);
    return true;
}

struct classes {
    EBB_VECTOR(const char *) names;
};

/* Returns `property` and its transitive superclasses. */
static struct classes list_superclasses(const struct ebb_catalog *catalog,
                                        const struct ebb_map *first, const size_t *next,
                                        const char *property) {
    struct classes classes = {};
    struct ebb_map seen = {.arena = catalog->arena};
    EBB_PUSH(catalog->arena, classes.names, property);
    for (size_t i = 0; i < classes.names.count; i++) {
        const char *name = classes.names.items[i];
        for (size_t s = ebb_map_get(first, name, strlen(name)); s != EBB_ABSENT; s = next[s]) {
            const char *superclass = catalog->subclasses.items[s].superclass;
            size_t *entry = ebb_map_at(&seen, superclass, strlen(superclass));
            if (*entry == EBB_ABSENT) {
                *entry = 0;
                EBB_PUSH(catalog->arena, classes.names, superclass);
            }
        }
    }
    return classes;
}

void ebb_catalog_add_supertypes(struct ebb_catalog *catalog) {
    struct ebb_repository *repository = &catalog->repository;
    struct ebb_map first = {.arena = catalog->arena};
    size_t *next = EBB_NEW(catalog->arena, size_t, catalog->subclasses.count);
    for (size_t s = 0; s < catalog->subclasses.count; s++) {
        const char *subclass = catalog->subclasses.items[s].subclass;
        size_t *head = ebb_map_at(&first, subclass, strlen(subclass));
        next[s] = *head;
        *head = s;
    }
    const size_t count = repository->types.count;
    const struct ebb_event_type *stated =
        ebb_copy(catalog->arena, repository->types.items, count * sizeof *stated);
    for (const struct ebb_event_type *type = stated; type < stated + count; type++) {
        const char *feature = type->name + strlen(type->property);
        const struct classes classes = list_superclasses(catalog, &first, next, type->property);
        for (size_t c = 0; c < classes.names.count; c++) {
            const char *type_name =
                ebb_format(catalog->arena, "%s%s", classes.names.items[c], feature);
            for (size_t i = 0; i < type->providers.count; i++) {
                if (c > 0) {
                    add_provider(catalog, type_name, type->providers.items[i]);
                }
                if (*feature != '\0') {
                    add_provider(catalog, classes.names.items[c], type->providers.items[i]);
                }
            }
        }
    }
    for (size_t t = 0; t < repository->types.count; t++) {
        struct ebb_event_type *type = &repository->types.items[t];
        type->providers.count =
            ebb_sort_unique_indices(type->providers.items, type->providers.count);
    }
}

struct ebb_indices ebb_service_trace(const struct ebb_repository *repository, uint32_t service,
                                     struct ebb_arena *arena) {
    struct ebb_map seen = {.arena = arena};
    EBB_VECTOR(uint32_t) found = {};
    EBB_PUSH(arena, found, service);
    for (size_t i = 0; i < found.count; i++) {
        const struct ebb_service *user = &repository->services.items[found.items[i]];
        for (size_t m = 0; m < user->members.count; m++) {
            size_t *entry = ebb_map_at(&seen, &user->members.items[m], sizeof(uint32_t));
            if (*entry == EBB_ABSENT) {
                *entry = 0;
                EBB_PUSH(arena, found, user->members.items[m]);
            }
        }
    }
    return (struct ebb_indices){found.items + 1,
                                ebb_sort_unique_indices(found.items + 1, found.count - 1)};
}
