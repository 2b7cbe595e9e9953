/* Builds the repository. Sources add definitions of services and requests in any order, and
 * `ebb_catalog_finish` resolves their names. A function that returns false has set
 * `catalog->error`. */
#ifndef EBB_EVENTS_CATALOG_H
#define EBB_EVENTS_CATALOG_H

#include "patterns/ast.h"
#include "repository/index.h"
#include "repository/settings.h"

static constexpr int EBB_MAX_EVENT_SERVICES = 2000000;

struct ebb_catalog_origin {
    const char *const *key;      /* the settings member to which errors point */
    const char *source_location; /* "FILE:LINE" for an entry read from a file, or NULL */
};

struct ebb_service_definition {
    const char *name;
    struct ebb_catalog_origin origin;
    const struct ebb_service_settings *settings;
    struct ebb_quality stated;
    EBB_VECTOR(const char *) provides;
    struct ebb_query_ast query;
    bool is_published; /* it is the service of the last request */
};

struct ebb_request_definition {
    const char *name;
    struct ebb_catalog_origin origin;
    const struct ebb_request_settings *settings;
    struct ebb_quality constraints;
    struct ebb_quality weights;
    struct ebb_query_ast query;
};

struct ebb_subclass {
    const char *subclass;
    const char *superclass;
};

struct ebb_catalog {
    struct ebb_arena *arena;
    struct ebb_error *error;
    struct ebb_run *run;              /* receives the info messages on CSV files; may be NULL */
    const char *const *invalid_field; /* after an error, the settings member that caused it */
    EBB_VECTOR(const char *) warnings;

    struct ebb_repository repository;
    struct ebb_pattern_pool pool;
    struct ebb_reuse_index index;
    struct ebb_event_window window; /* for queries that state none */
    enum ebb_policy selection;
    EBB_VECTOR(struct ebb_subclass) subclasses;

    struct ebb_map types; /* this and the next four map a name to its index */
    struct ebb_map payloads;
    struct ebb_map services;
    struct ebb_map pending_names;
    struct ebb_map request_names;
    EBB_VECTOR(struct ebb_service_definition) pending; /* complex services, not yet resolved */
    EBB_VECTOR(struct ebb_request_definition) requests;
};

[[nodiscard]] struct ebb_catalog *ebb_catalog_create(struct ebb_arena *arena,
                                                     struct ebb_error *error);

[[nodiscard]] bool ebb_catalog_add_service(struct ebb_catalog *catalog,
                                           const struct ebb_service_definition *definition);
[[nodiscard]] bool ebb_catalog_add_request(struct ebb_catalog *catalog,
                                           const struct ebb_request_definition *definition);
[[nodiscard]] bool ebb_catalog_finish(struct ebb_catalog *catalog);

/* Returns the index of `name`, or EBB_NO_INDEX. */
uint32_t ebb_catalog_find(const struct ebb_map *names, const char *name);

/* Whether a primitive or a complex service of this name has been added. */
bool ebb_catalog_has_service(const struct ebb_catalog *catalog, const char *name);

/* Both return the index of `name`, adding it if it is new. */
uint32_t ebb_catalog_intern_type(struct ebb_catalog *catalog, const char *name);
uint32_t ebb_catalog_intern_payload(struct ebb_catalog *catalog, const char *name);

/* Returns the type whose providers are the intersection of those of `first` and `second`. */
uint32_t ebb_catalog_intersect_types(struct ebb_catalog *catalog, uint32_t first, uint32_t second);

/* Appends the service to the repository without validation, and returns its index. */
uint32_t ebb_catalog_insert_service(struct ebb_catalog *catalog,
                                    const struct ebb_service_definition *definition);

/* Adds each provider to the types of its property's superclasses, and to the types without the
 * @FEATURE suffix. */
void ebb_catalog_add_supertypes(struct ebb_catalog *catalog);

/* Prefixes the current error with `origin`, `kind` and `name`, unless `invalid_field` is already
 * set. Returns false. */
[[nodiscard]] bool ebb_catalog_locate_error(struct ebb_catalog *catalog,
                                            struct ebb_catalog_origin origin, const char *kind,
                                            const char *name);

#endif
