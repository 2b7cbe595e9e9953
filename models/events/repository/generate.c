#include "repository/generate.h"

#include "quality/estimate.h"

#include <stdlib.h>

static constexpr int DEFAULT_MAX_NODES = 150; /* the largest of section 6.3.2 */
static constexpr int MAX_GENERATED_NODES = 20000000;

struct growth_point {
    struct ebb_pattern_ast *node;
    size_t depth;
};

struct pattern_builder {
    struct ebb_arena *arena;
    const struct ebb_pattern_generator_settings *settings;
    struct ebb_random *random;
    EBB_VECTOR(struct growth_point) growth_points; /* nodes that may be expanded */
    struct ebb_generated_pattern result;
};

static uint32_t draw_integer(struct ebb_random *random, int64_t low, int64_t high) {
    return (uint32_t)low + ebb_random_below(random, (uint32_t)(high - low + 1));
}

static struct ebb_pattern_ast *add_leaf(struct pattern_builder *pattern_builder, size_t depth) {
    struct ebb_pattern_ast *leaf = ebb_pattern_ast_create(pattern_builder->arena, EBB_LEAF, 1);
    leaf->type =
        ebb_format(pattern_builder->arena, "t%u",
                   draw_integer(pattern_builder->random, 1, pattern_builder->settings->types));
    EBB_PUSH(NULL, pattern_builder->growth_points, (struct growth_point){leaf, depth});
    pattern_builder->result.nodes++;
    pattern_builder->result.height = EBB_MAX(pattern_builder->result.height, depth);
    return leaf;
}

/* Turns a leaf into an operator with two children, or adds a child to an operator. Returns false at
 * the height or degree limit. */
static bool expand_node(struct pattern_builder *pattern_builder, struct growth_point growth_point) {
    struct ebb_pattern_ast *node = growth_point.node;
    if (growth_point.depth == (size_t)pattern_builder->settings->height ||
        node->children.count >= (size_t)pattern_builder->settings->degree) {
        return false;
    }
    if (node->op == EBB_LEAF) {
        node->type = NULL;
        node->op = draw_integer(pattern_builder->random, EBB_AND, EBB_REP);
        node->count = node->op == EBB_REP ? draw_integer(pattern_builder->random, 2, 5) : 1;
        EBB_PUSH(pattern_builder->arena, node->children,
                 add_leaf(pattern_builder, growth_point.depth + 1));
    }
    EBB_PUSH(pattern_builder->arena, node->children,
             add_leaf(pattern_builder, growth_point.depth + 1));
    return true;
}

/* Replaces the root's last child by a previous pattern, if one of 16 draws fits the size limits. */
static void embed_previous_pattern(const struct ebb_workload_generator *generator,
                                   struct pattern_builder *pattern_builder, size_t nodes) {
    for (int attempt = 0; attempt < 16 && generator->previous_patterns.count > 0; attempt++) {
        const struct ebb_generated_pattern *previous =
            &generator->previous_patterns.items[ebb_random_below(
                pattern_builder->random, (uint32_t)generator->previous_patterns.count)];
        if (previous->nodes + 2 <= nodes &&
            previous->height < (size_t)pattern_builder->settings->height) {
            pattern_builder->result.pattern->children.items[1] = previous->pattern;
            pattern_builder->result.nodes += previous->nodes - 1;
            pattern_builder->result.height = previous->height + 1;
            pattern_builder->growth_points.count--;
            return;
        }
    }
}

/* Returns a random pattern over the types t1, t2 and so on. */
static struct ebb_pattern_ast *
generate_pattern(struct ebb_workload_generator *generator,
                 const struct ebb_pattern_generator_settings *settings, struct ebb_random *random) {
    const int64_t mean = settings->nodes;
    const size_t target_node_count = mean == EBB_UNSET
                                         ? draw_integer(random, 3, DEFAULT_MAX_NODES)
                                         : draw_integer(random, mean - mean / 2, mean + mean / 2);
    struct pattern_builder pattern_builder = {
        .arena = generator->catalog->arena, .settings = settings, .random = random};
    pattern_builder.result.pattern = add_leaf(&pattern_builder, 0);
    if (expand_node(&pattern_builder, pattern_builder.growth_points.items[0]) &&
        ebb_random_uniform(random) < settings->reuse) {
        embed_previous_pattern(generator, &pattern_builder, target_node_count);
    }
    while (pattern_builder.result.nodes < target_node_count &&
           pattern_builder.growth_points.count > 0) {
        const uint32_t index =
            ebb_random_below(random, (uint32_t)pattern_builder.growth_points.count);
        if (!expand_node(&pattern_builder, pattern_builder.growth_points.items[index])) {
            pattern_builder.growth_points.items[index] =
                pattern_builder.growth_points.items[--pattern_builder.growth_points.count];
        }
    }
    free(pattern_builder.growth_points.items);
    EBB_PUSH(pattern_builder.arena, generator->previous_patterns, pattern_builder.result);
    return pattern_builder.result.pattern;
}

[[nodiscard]] static bool check_size(struct ebb_workload_generator *generator, int64_t patterns,
                                     const struct ebb_pattern_generator_settings *settings,
                                     const char *const *key) {
    if (patterns * (settings->nodes == EBB_UNSET ? DEFAULT_MAX_NODES / 2 : settings->nodes) <=
        MAX_GENERATED_NODES) {
        return true;
    }
    generator->catalog->invalid_field = key;
    return ebb_bad_input(generator->catalog->error, "the patterns would have more than %d nodes",
                         MAX_GENERATED_NODES);
}

[[nodiscard]] static bool add_sensor(struct ebb_workload_generator *generator,
                                     const struct ebb_service_definition *defaults,
                                     const char *type, uint64_t stream) {
    struct ebb_catalog *catalog = generator->catalog;
    const uint32_t index = ebb_catalog_intern_type(catalog, type);
    const size_t number = catalog->repository.types.items[index].providers.count + 1;
    /* Each sensor has its own random stream, so adding sensors leaves the others unchanged. */
    struct ebb_random random =
        ebb_random_stream(generator->seed, "events.sensor", stream << 32 | number);
    struct ebb_quality drawn = ebb_make_unset_quality();
    drawn.value[EBB_Q_LATENCY] = 0.3 * ebb_random_uniform(&random);
    drawn.value[EBB_Q_ACCURACY] = 0.5 + 0.5 * ebb_random_uniform(&random);
    drawn.value[EBB_Q_COMPLETENESS] = 0.5 + 0.5 * ebb_random_uniform(&random);
    drawn.value[EBB_Q_SECURITY] = draw_integer(&random, 1, 5);
    drawn.frequency = 0.2 + 0.8 * ebb_random_uniform(&random);
    const struct ebb_service_definition sensor = {
        .name = ebb_format(catalog->arena, "%s-%zu", type, number),
        .origin = defaults->origin,
        .settings = defaults->settings,
        .stated = ebb_quality_merge(&defaults->stated, drawn),
        .provides = {&type, 1, 1}};
    return ebb_catalog_add_service(catalog, &sensor);
}

static void list_operators(struct ebb_pattern_ast *pattern, struct ebb_pattern_ast *list,
                           struct ebb_arena *arena) {
    if (pattern->op != EBB_LEAF) {
        EBB_PUSH(arena, list->children, pattern);
    }
    for (size_t i = 0; i < pattern->children.count; i++) {
        list_operators(pattern->children.items[i], list, arena);
    }
}

/* Returns a random subset of a random operator's children: at least two, if it has two. */
static struct ebb_pattern_ast *draw_subpattern(const struct ebb_pattern_ast *operators,
                                               struct ebb_random *random, struct ebb_arena *arena) {
    const struct ebb_pattern_ast *parent =
        operators->children.items[ebb_random_below(random, (uint32_t)operators->children.count)];
    const uint32_t degree = (uint32_t)parent->children.count;
    const bool parallel = parent->op == EBB_AND || parent->op == EBB_OR;
    uint32_t remaining = draw_integer(random, EBB_MIN(degree, 2), degree);
    struct ebb_pattern_ast *part = ebb_pattern_ast_create(arena, parent->op, parent->count);
    if (!parallel && remaining < degree) {
        *part = (struct ebb_pattern_ast){.op = EBB_SEQ, .count = 1};
    }
    for (uint32_t i = parallel ? 0 : draw_integer(random, 0, degree - remaining); remaining > 0;
         i++) {
        if (!parallel || ebb_random_below(random, degree - i) < remaining) {
            EBB_PUSH(arena, part->children, parent->children.items[i]);
            remaining--;
        }
    }
    return part;
}

/* Returns a copy of `pattern` in which each known type is bound to a random provider. */
static struct ebb_pattern_ast *bind_providers(const struct ebb_catalog *catalog,
                                              const struct ebb_pattern_ast *pattern,
                                              struct ebb_random *random) {
    struct ebb_pattern_ast *copy = ebb_copy(catalog->arena, pattern, sizeof *pattern);
    copy->children.items =
        EBB_NEW(catalog->arena, struct ebb_pattern_ast *, pattern->children.count);
    copy->children.capacity = pattern->children.count;
    for (size_t i = 0; i < pattern->children.count; i++) {
        copy->children.items[i] = bind_providers(catalog, pattern->children.items[i], random);
    }
    const char *name = pattern->name != NULL ? pattern->name : pattern->type;
    const uint32_t index = name != NULL ? ebb_catalog_find(&catalog->types, name) : EBB_NO_INDEX;
    if (index != EBB_NO_INDEX) {
        const struct ebb_event_type *type = &catalog->repository.types.items[index];
        const uint32_t provider =
            type->providers.items[ebb_random_below(random, (uint32_t)type->providers.count)];
        copy->name = NULL;
        copy->type = name;
        copy->service = catalog->repository.services.items[provider].name;
    }
    return copy;
}

[[nodiscard]] static bool add_complex_services(struct ebb_workload_generator *generator,
                                               const struct ebb_service_definition *defaults) {
    struct ebb_catalog *catalog = generator->catalog;
    const struct ebb_service_generator *settings = defaults->settings->generate;
    struct ebb_pattern_ast operators = {};
    if (settings->within != NULL) {
        struct ebb_pattern_ast *parent =
            ebb_parse_pattern(settings->within, catalog->arena, catalog->error);
        if (parent == NULL || parent->op == EBB_LEAF) {
            catalog->invalid_field = &settings->within;
            return parent != NULL &&
                   ebb_bad_input(catalog->error, "expected a pattern with an operator");
        }
        list_operators(parent, &operators, catalog->arena);
    }
    bool added = true;
    for (int64_t i = 0; added && i < settings->complex; i++) {
        struct ebb_random random =
            ebb_random_stream(generator->seed, "events.service", ++generator->services);
        struct ebb_service_definition service = *defaults;
        service.name = ebb_format(catalog->arena, "ces%zu", generator->services);
        service.query.pattern =
            bind_providers(catalog,
                           operators.children.count > 0
                               ? draw_subpattern(&operators, &random, catalog->arena)
                               : generate_pattern(generator, &settings->patterns, &random),
                           &random);
        added = ebb_catalog_add_service(catalog, &service);
    }
    return added;
}

bool ebb_generate_services(struct ebb_workload_generator *generator,
                           const struct ebb_service_definition *defaults) {
    struct ebb_catalog *catalog = generator->catalog;
    const struct ebb_service_generator *settings = defaults->settings->generate;
    const int64_t count = settings->patterns.types * settings->sensors + settings->complex;
    if (count > EBB_MAX_EVENT_SERVICES) {
        catalog->invalid_field = defaults->origin.key;
        return ebb_bad_input(catalog->error,
                             "types * sensors + complex is %lld; the maximum is %d services",
                             (long long)count, EBB_MAX_EVENT_SERVICES);
    }
    EBB_RESERVE(catalog->arena, catalog->repository.services,
                catalog->repository.services.count + (size_t)count);
    bool added =
        check_size(generator, settings->complex, &settings->patterns, defaults->origin.key);
    for (int64_t t = 1; added && t <= settings->patterns.types; t++) {
        const char *type = ebb_format(catalog->arena, "t%lld", (long long)t);
        for (int64_t i = 0; added && i < settings->sensors; i++) {
            added = add_sensor(generator, defaults, type, (uint64_t)t);
        }
    }
    return added && add_complex_services(generator, defaults);
}

bool ebb_generate_requests(struct ebb_workload_generator *generator,
                           const struct ebb_request_definition *defaults) {
    const struct ebb_request_generator *settings = defaults->settings->generate;
    bool added = check_size(generator, settings->count, &settings->patterns, defaults->origin.key);
    for (int64_t i = 0; added && i < settings->count; i++) {
        struct ebb_random random =
            ebb_random_stream(generator->seed, "events.request", ++generator->requests);
        struct ebb_request_definition request = *defaults;
        request.name = ebb_format(generator->catalog->arena, "q%zu", generator->requests);
        request.query.pattern = generate_pattern(generator, &settings->patterns, &random);
        added = ebb_catalog_add_request(generator->catalog, &request);
    }
    return added;
}
