/* Loads the entries of `services` and `requests`: inline, from files, or generated. */
#include "load.h"

#include "bemn/bemn.h"
#include "ceso/ceso.h"
#include "clauses/clauses.h"
#include "quality/estimate.h"
#include "repository/generate.h"
#include "repository/query_text.h"
#include "repository/table.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

struct loader {
    struct ebb_catalog *catalog;
    struct ebb_arena *scratch; /* holds the graphs */
    struct ebb_ceso_reader ceso;
    struct ebb_workload_generator generator;
    struct ebb_map paths;
    EBB_VECTOR(struct ebb_rdf_graph) graphs;
};

/* Sets `catalog->invalid_field` unless it is already set. Returns false. */
[[nodiscard]] static bool mark_invalid_field(struct ebb_catalog *catalog, const char *const *key) {
    catalog->invalid_field = catalog->invalid_field != NULL ? catalog->invalid_field : key;
    return false;
}

enum file_format {
    TURTLE,
    BEMN,
    CSV
};

static enum file_format get_file_format(const char *path) {
    static const struct {
        const char *suffix;
        enum file_format format;
    } formats[] = {
        {".xml", BEMN}, {".csv", CSV}, {".tsv", CSV}, {".csv.gz", CSV}, {".tsv.gz", CSV}};
    const size_t length = strlen(path);
    for (size_t i = 0; i < EBB_COUNT(formats); i++) {
        const size_t suffix_length = strlen(formats[i].suffix);
        if (length >= suffix_length &&
            strcasecmp(path + length - suffix_length, formats[i].suffix) == 0) {
            return formats[i].format;
        }
    }
    return TURTLE;
}

[[nodiscard]] static FILE *open_file(const char *path, struct ebb_error *error) {
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        ebb_error_set(error, EBB_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    }
    return file;
}

/* Turtle files are read before any entry is loaded, as one may describe the terms of another. */
[[nodiscard]] static bool read_file(struct loader *loader, const char *const *path) {
    if (*path == NULL || get_file_format(*path) != TURTLE ||
        ebb_catalog_find(&loader->paths, *path) != EBB_NO_INDEX) {
        return true;
    }
    struct ebb_error *error = loader->catalog->error;
    FILE *file = open_file(*path, error);
    if (file == NULL) {
        return mark_invalid_field(loader->catalog, path);
    }
    struct ebb_rdf_graph graph;
    const bool read = ebb_rdf_graph_read(&graph, file, *path, loader->scratch, error);
    fclose(file);
    *ebb_map_at(&loader->paths, *path, strlen(*path)) = loader->graphs.count;
    EBB_PUSH(loader->scratch, loader->graphs, graph);
    return read || mark_invalid_field(loader->catalog, path);
}

[[nodiscard]] static bool read_files(struct loader *loader,
                                     const struct ebb_events_settings *settings) {
    bool read = true;
    for (size_t i = 0; read && i < settings->services.count; i++) {
        read = read_file(loader, &settings->services.items[i].file);
    }
    for (size_t i = 0; read && i < settings->requests.count; i++) {
        read = read_file(loader, &settings->requests.items[i].file);
    }
    for (size_t i = 0; read && i < loader->graphs.count; i++) {
        for (size_t j = 0; j < loader->graphs.count; j++) {
            ebb_rdf_graph_import_terms(&loader->graphs.items[i], &loader->graphs.items[j]);
        }
    }
    return read;
}

static const struct ebb_rdf_graph *get_graph(const struct loader *loader, const char *path) {
    return &loader->graphs.items[ebb_catalog_find(&loader->paths, path)];
}

/* Applies the entry's keys in `overrides` to each model's query. */
[[nodiscard]] static bool read_models(struct ebb_catalog *catalog, const char *path,
                                      const struct ebb_query_ast *overrides,
                                      ebb_bemn_models *models) {
    FILE *file = open_file(path, catalog->error);
    if (file == NULL) {
        return false;
    }
    const bool is_valid = ebb_bemn_read(catalog, file, path, models);
    fclose(file);
    for (size_t i = 0; i < models->count; i++) {
        ebb_override_query(&models->items[i].query, overrides);
    }
    return is_valid;
}

[[nodiscard]] static bool load_service_file(struct loader *loader,
                                            struct ebb_service_definition service) {
    const char *path = service.settings->file;
    if (get_file_format(path) == TURTLE) {
        return ebb_ceso_read_services(&loader->ceso, get_graph(loader, path), &service);
    }
    if (get_file_format(path) == CSV) {
        return ebb_read_service_table(loader->catalog, &service);
    }
    ebb_bemn_models models = {};
    bool loaded = read_models(loader->catalog, path, &service.query, &models);
    for (size_t i = 0; loaded && i < models.count; i++) {
        service.name = models.items[i].name;
        service.origin.source_location = models.items[i].source_location;
        service.query = models.items[i].query;
        loaded = ebb_catalog_add_service(loader->catalog, &service);
    }
    return loaded;
}

[[nodiscard]] static bool load_request_file(struct loader *loader,
                                            struct ebb_request_definition request) {
    const char *path = request.settings->file;
    if (get_file_format(path) == TURTLE) {
        return ebb_ceso_read_requests(&loader->ceso, get_graph(loader, path), &request);
    }
    if (get_file_format(path) == CSV) {
        return ebb_bad_input(loader->catalog->error,
                             "requests are read from BEMN+ or Turtle, not from CSV: %s", path);
    }
    ebb_bemn_models models = {};
    bool loaded = read_models(loader->catalog, path, &request.query, &models);
    for (size_t i = 0; loaded && i < models.count; i++) {
        request.name = models.items[i].name;
        request.origin.source_location = models.items[i].source_location;
        request.query = models.items[i].query;
        loaded = ebb_catalog_add_request(loader->catalog, &request);
    }
    return loaded;
}

[[nodiscard]] static bool read_query(struct ebb_catalog *catalog,
                                     const struct ebb_event_query_settings *settings,
                                     struct ebb_query_ast *query) {
    query->selection = settings->selection;
    if (settings->pattern != NULL) {
        query->pattern = ebb_parse_pattern(settings->pattern, catalog->arena, catalog->error);
        if (query->pattern == NULL) {
            return mark_invalid_field(catalog, &settings->pattern);
        }
    }
    if (settings->window != NULL &&
        !ebb_parse_window(settings->window, &query->window, catalog->error)) {
        return mark_invalid_field(catalog, &settings->window);
    }
    ebb_read_query_clauses(catalog, settings, query);
    return true;
}

/* Returns the settings member to which the entry's errors point, or NULL unless the entry is
 * exactly one of inline, file and generator. */
[[nodiscard]] static const char *const *
get_source_field(struct ebb_catalog *catalog, const char *const *name, const char *const *pattern,
                 const char *const *file, bool generated, bool described) {
    const char *const *field = *file != NULL ? file : *pattern != NULL ? pattern : name;
    if ((*file != NULL) + generated + described != 1 || (*name != NULL) != described) {
        ebb_error_set(catalog->error, EBB_BAD_INPUT,
                      "expected one of: `file`; `generate`; or a `name` with a `pattern` or, for a "
                      "primitive service, with `provides`");
        catalog->invalid_field = field;
        return NULL;
    }
    return field;
}

[[nodiscard]] static bool load_service(struct loader *loader,
                                       const struct ebb_service_settings *settings) {
    struct ebb_catalog *catalog = loader->catalog;
    const struct ebb_event_query_settings *query = &settings->query;
    struct ebb_service_definition definition = {
        .name = settings->name,
        .settings = settings,
        .stated = settings->quality,
        .provides = {settings->provides.items, settings->provides.count, settings->provides.count},
        .origin.key = get_source_field(catalog, &settings->name, &query->pattern, &settings->file,
                                       settings->generate != NULL,
                                       query->pattern != NULL || settings->provides.count > 0)};
    if (definition.origin.key == NULL || !read_query(catalog, query, &definition.query)) {
        return false;
    }
    if (settings->provides.count > 0 && query->pattern == NULL &&
        (query->window != NULL || query->selection >= 0 || query->select.count > 0 ||
         query->having.count > 0 || ebb_has_clauses(&query->clauses))) {
        ebb_error_set(catalog->error, EBB_BAD_INPUT,
                      "`window`, `selection`, `select` and the other clauses need a `pattern`");
        return mark_invalid_field(catalog, &settings->name);
    }
    if (settings->constraints != NULL && settings->provides.count > 0) {
        ebb_error_set(catalog->error, EBB_BAD_INPUT,
                      "`constraints` needs a complex service, but the entry has `provides`");
        return mark_invalid_field(catalog, &settings->name);
    }
    const bool loaded = settings->file != NULL ? load_service_file(loader, definition)
                        : settings->generate != NULL
                            ? ebb_generate_services(&loader->generator, &definition)
                            : ebb_catalog_add_service(catalog, &definition);
    return loaded || mark_invalid_field(catalog, definition.origin.key);
}

static bool has_only_zero_weights(const struct ebb_quality *weights) {
    double max_weight = NAN;
    for (size_t d = 0; d < EBB_DIMENSIONS; d++) {
        max_weight = fmax(max_weight, weights->value[d]);
    }
    return max_weight == 0;
}

[[nodiscard]] static bool add_copies(struct ebb_catalog *catalog,
                                     struct ebb_request_definition definition) {
    const struct ebb_request_settings *settings = definition.settings;
    if (settings->name == NULL) {
        return ebb_bad_input(catalog->error, "only a request with a `name` can have `copies`");
    }
    bool added = true;
    for (int64_t i = 1; added && i <= settings->copies; i++) {
        definition.name = ebb_format(catalog->arena, "%s-%lld", settings->name, (long long)i);
        added = ebb_catalog_add_request(catalog, &definition);
    }
    return added;
}

[[nodiscard]] static bool load_request(struct loader *loader,
                                       const struct ebb_request_settings *settings) {
    struct ebb_catalog *catalog = loader->catalog;
    struct ebb_request_definition definition = {
        .name = settings->name,
        .settings = settings,
        .constraints = settings->constraints,
        .weights = settings->weights,
        .origin.key =
            get_source_field(catalog, &settings->name, &settings->query.pattern, &settings->file,
                             settings->generate != NULL, settings->query.pattern != NULL)};
    if (definition.origin.key == NULL ||
        !read_query(catalog, &settings->query, &definition.query)) {
        return false;
    }
    if (settings->file == NULL && has_only_zero_weights(&settings->weights)) {
        ebb_error_set(catalog->error, EBB_BAD_INPUT,
                      "at least one of the `weights` must be above 0");
        return mark_invalid_field(catalog, &settings->name);
    }
    const bool loaded = settings->copies > 0     ? add_copies(catalog, definition)
                        : settings->file != NULL ? load_request_file(loader, definition)
                        : settings->generate != NULL
                            ? ebb_generate_requests(&loader->generator, &definition)
                            : ebb_catalog_add_request(catalog, &definition);
    return loaded || mark_invalid_field(catalog, definition.origin.key);
}

bool ebb_catalog_load(struct ebb_catalog *catalog, const struct ebb_events_settings *settings,
                      uint64_t seed) {
    catalog->selection = (enum ebb_policy)settings->selection;
    catalog->repository.overhead = ebb_quality_merge(&settings->overhead, ebb_ideal_quality);
    if (!ebb_parse_window(settings->window, &catalog->window, catalog->error)) {
        return mark_invalid_field(catalog, &settings->window);
    }
    struct loader loader = {.catalog = catalog,
                            .scratch = ebb_arena_create(),
                            .ceso.catalog = catalog,
                            .generator = {.catalog = catalog, .seed = seed}};
    loader.paths.arena = loader.scratch;
    bool loaded = read_files(&loader, settings);
    for (size_t i = 0; loaded && i < settings->services.count; i++) {
        loaded = load_service(&loader, &settings->services.items[i]);
    }
    for (size_t i = 0; loaded && i < settings->requests.count; i++) {
        loaded = load_request(&loader, &settings->requests.items[i]);
    }
    ebb_arena_destroy(loader.scratch);
    return loaded && ebb_ceso_finish(&loader.ceso) && ebb_catalog_finish(catalog);
}
