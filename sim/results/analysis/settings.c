#include "results/analysis/settings.h"

#include "results/layout.h"
#include "scenario/schema/quantity.h"

constexpr size_t MAX_METRICS = 16; /* in each list */

struct objective_settings {
    const char *maximize;
    const char *minimize;
};

struct best_settings {
    struct objective_settings objective;
    EBB_VECTOR(struct ebb_entry) where; /* metric -> ebb_names */
};

struct analysis_settings {
    EBB_VECTOR(struct objective_settings) pareto;
    ebb_names sensitivity;
    const struct best_settings *best;
};

struct study_settings {
    struct analysis_settings analysis;
};

/* Also valid for `struct best_settings`, which starts with the objective. */
#define OBJECTIVE_KEYS                                                                             \
    {EBB_KEY(struct objective_settings, maximize, EBB_TEXT), .not_with = "minimize",               \
     .help = "A metric for which larger is better"},                                               \
        {EBB_KEY(struct objective_settings, minimize, EBB_TEXT),                                   \
         .help = "A metric for which smaller is better"}

static const struct ebb_keys objective_keys = {
    .size = sizeof(struct objective_settings),
    .keys = (const struct ebb_key[]){OBJECTIVE_KEYS, {}},
    .shorthand = "minimize",
};

static const struct ebb_keys best_keys = {
    .size = sizeof(struct best_settings),
    .keys =
        (const struct ebb_key[]){
            OBJECTIVE_KEYS,
            {EBB_KEY(struct best_settings, where, EBB_TEXT), .shape = EBB_NAMED, .lists = true,
             .help = "Bounds on the means of metrics, such as \"< 0.05\" or \">= 10ms\""},
            {},
        },
    .shorthand = "minimize",
};

static const struct ebb_keys analysis_keys = {
    .size = sizeof(struct analysis_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct analysis_settings, pareto, EBB_GROUP), .shape = EBB_LIST,
         .keys = &objective_keys, .help = "Two or more metrics whose front goes to pareto.csv"},
        {EBB_KEY(struct analysis_settings, sensitivity, EBB_TEXT), .shape = EBB_LIST,
         .help = "Metrics whose variance sensitivity.csv attributes to the swept keys"},
        {EBB_KEY(struct analysis_settings, best, EBB_GROUP), .keys = &best_keys, .optional = true,
         .help = "The objective by which best.csv ranks the points that meet `where`"},
        {},
    }};

const struct ebb_keys ebb_analysis_keys = {
    .size = sizeof(struct study_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct study_settings, analysis, EBB_GROUP), .keys = &analysis_keys,
         .help = "What to compute from the means of the points"},
        {},
    }};

struct parser {
    struct ebb_arena *arena;
    const struct ebb_registry *registry; /* NULL if metrics are not validated */
    const struct ebb_source_map *source_map;
    struct ebb_error *error;
};

#define REJECT(parser, member, ...)                                                                \
    (ebb_error_set((parser)->error, EBB_BAD_INPUT, __VA_ARGS__),                                   \
     ebb_source_map_locate((parser)->source_map, &(member), sizeof(member), (parser)->error),      \
     ebb_false())

[[nodiscard]] static bool check_metric(const struct parser *parser, const char *name,
                                       const void *member, size_t size) {
    if (parser->registry == NULL ||
        ebb_registry_check_total_metric(parser->registry, name, parser->error)) {
        return true;
    }
    ebb_source_map_locate(parser->source_map, member, size, parser->error);
    return false;
}

[[nodiscard]] static bool parse_objective(const struct parser *parser,
                                          const struct objective_settings *settings,
                                          struct ebb_objective *objective) {
    const bool is_maximized = settings->maximize != NULL;
    const char *const *metric = is_maximized ? &settings->maximize : &settings->minimize;
    *objective = (struct ebb_objective){*metric, is_maximized};
    return *metric != NULL ? check_metric(parser, *metric, metric, sizeof *metric)
                           : REJECT(parser, *metric, "expected `minimize` or `maximize`");
}

[[nodiscard]] static bool parse_constraint(const struct parser *parser, const char *metric,
                                           const char *const *text,
                                           struct ebb_constraint *constraint) {
    const char *operand = *text + strspn(*text, " ");
    *constraint = (struct ebb_constraint){.metric = metric, .text = operand};
    const bool has_operator = operand[0] == '<' || operand[0] == '>';
    if (has_operator) {
        constraint->is_upper_bound = operand[0] == '<';
        constraint->is_strict = operand[1] != '=';
        operand += constraint->is_strict ? 1 : 2;
    }
    struct ebb_quantity bound;
    if (!has_operator || !ebb_parse_any_quantity(operand + strspn(operand, " "), &bound)) {
        return REJECT(parser, *text,
                      "expected <, <=, > or >= and a number, as in \"< 0.05\", not '%.200s'",
                      *text);
    }
    constraint->bound = bound.value;
    const char *bound_unit = ebb_get_type_description(bound.type)->unit;
    if (parser->registry == NULL || bound_unit == NULL) {
        return true;
    }
    const char *unit = ebb_registry_find_metric(parser->registry, metric, NULL)->unit;
    return (unit != NULL && strcmp(unit, bound_unit) == 0) ||
           REJECT(parser, *text, "the bound '%.200s' is in %s, but %s %s%s", *text, bound_unit,
                  metric, unit != NULL ? "is in " : "has no unit", unit != NULL ? unit : "");
}

[[nodiscard]] static bool parse_best(const struct parser *parser,
                                     const struct best_settings *settings,
                                     struct ebb_analysis *analysis) {
    if (!parse_objective(parser, &settings->objective, &analysis->best)) {
        return false;
    }
    for (size_t i = 0; i < settings->where.count; i++) {
        const struct ebb_entry *entry = &settings->where.items[i];
        ebb_names texts;
        memcpy(&texts, entry->value, sizeof texts);
        if (!check_metric(parser, entry->name, entry, sizeof *entry)) {
            return false;
        }
        for (size_t j = 0; j < texts.count; j++) {
            struct ebb_constraint constraint;
            if (!parse_constraint(parser, entry->name, &texts.items[j], &constraint)) {
                return false;
            }
            EBB_PUSH(parser->arena, analysis->constraints, constraint);
        }
    }
    return analysis->constraints.count <= MAX_METRICS ||
           REJECT(parser, settings->where, "exceeds the limit of %zu bounds", MAX_METRICS);
}

[[nodiscard]] static bool parse_analysis(const struct parser *parser,
                                         const struct analysis_settings *settings,
                                         struct ebb_analysis *analysis) {
    *analysis = (struct ebb_analysis){.sensitivity = settings->sensitivity};
    if (settings->pareto.count == 1 || settings->pareto.count > MAX_METRICS) {
        return REJECT(parser, settings->pareto, "expected 2 to %zu metrics, not %zu", MAX_METRICS,
                      settings->pareto.count);
    }
    if (settings->sensitivity.count > MAX_METRICS) {
        return REJECT(parser, settings->sensitivity, "exceeds the limit of %zu metrics",
                      MAX_METRICS);
    }
    for (size_t i = 0; i < settings->pareto.count; i++) {
        struct ebb_objective objective;
        if (!parse_objective(parser, &settings->pareto.items[i], &objective)) {
            return false;
        }
        EBB_PUSH(parser->arena, analysis->pareto, objective);
    }
    for (size_t i = 0; i < settings->sensitivity.count; i++) {
        const char *const *metric = &settings->sensitivity.items[i];
        if (!check_metric(parser, *metric, metric, sizeof *metric)) {
            return false;
        }
    }
    return settings->best == NULL || parse_best(parser, settings->best, analysis);
}

bool ebb_get_analysis(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                      struct ebb_analysis *analysis, struct ebb_error *error) {
    const struct study_settings *settings =
        ebb_scenario_get_study_settings(scenario, &ebb_analysis_keys);
    const struct parser parser = {arena, scenario->registry, &scenario->definition->source_map,
                                  error};
    return parse_analysis(&parser, &settings->analysis, analysis);
}

bool ebb_load_analysis(struct ebb_arena *arena, const char *output_directory,
                       struct ebb_analysis *analysis, struct ebb_error *error) {
    const char *path = ebb_join_path(arena, output_directory, EBB_SCENARIO_FILE);
    *analysis = (struct ebb_analysis){};
    if (!ebb_path_exists(path)) {
        return true;
    }
    struct ebb_source_map source_map;
    const struct study_settings *settings =
        ebb_decode_file_keys(arena, path, &ebb_analysis_keys, &source_map, error);
    const struct parser parser = {arena, NULL, &source_map, error};
    return settings != NULL && parse_analysis(&parser, &settings->analysis, analysis);
}

bool ebb_satisfies_constraint(const struct ebb_constraint *constraint, double value) {
    return (constraint->is_upper_bound ? value < constraint->bound : value > constraint->bound) ||
           (!constraint->is_strict && value == constraint->bound);
}

const char *ebb_format_best_goal(struct ebb_arena *arena, const struct ebb_analysis *analysis) {
    struct ebb_text text = {.arena = arena};
    ebb_text_add(&text, "%s %s", analysis->best.is_maximized ? "maximize" : "minimize",
                 analysis->best.metric);
    for (size_t i = 0; i < analysis->constraints.count; i++) {
        ebb_text_add(&text, "%s %s %s", i > 0 ? " and" : " where",
                     analysis->constraints.items[i].metric, analysis->constraints.items[i].text);
    }
    return ebb_text_string(&text);
}
