#include "cli/catalog.h"
#include "experiment/schemas.h"
#include "scenario/schema/design_settings.h"
#include "scenario/schema/quantity.h"
#include "scenario/schema/top_level.h"

#include <string.h>

static void add_item(struct ebb_declaration_catalog *catalog, const char *name, const char *form,
                     const char *detail, const char *help) {
    EBB_PUSH(catalog->registry->arena, catalog->items,
             (struct ebb_catalog_item){name, form, detail, help != NULL ? help : ""});
}

static void append_token(struct ebb_text *text, const char *separator, const char *token) {
    ebb_text_add(text, "%s%s", text->bytes.count > 0 ? separator : "", token);
}

void ebb_collect_models(struct ebb_declaration_catalog *catalog, const struct ebb_model *model) {
    if (model != NULL) {
        struct ebb_arena *arena = catalog->registry->arena;
        add_item(catalog, model->name,
                 model->needs != NULL ? ebb_format(arena, "runs on %s", model->needs) : "", "",
                 model->help);
    }
}

void ebb_collect_strategies(struct ebb_declaration_catalog *catalog,
                            const struct ebb_model *model) {
    const struct ebb_registry *registry = catalog->registry;
    const struct ebb_kind *kind = model != NULL ? model->kinds : NULL;
    for (; kind != NULL && kind->name != NULL; kind++) {
        for (size_t i = 0; i < registry->strategies.count; i++) {
            const struct ebb_strategy *strategy = registry->strategies.items[i].strategy;
            if (strcmp(strategy->kind, kind->name) != 0) {
                continue;
            }
            struct ebb_text parameters = {.arena = registry->arena};
            const struct ebb_key *key = strategy->keys != NULL ? strategy->keys->keys : NULL;
            for (; key != NULL && key->name != NULL; key++) {
                append_token(&parameters, ", ", key->name);
            }
            add_item(catalog, strategy->name, kind->name, ebb_text_string(&parameters),
                     strategy->help);
        }
    }
}

static const char *describe_key_values(const struct ebb_registry *registry,
                                       const struct ebb_key *key) {
    struct ebb_text form = {.arena = registry->arena};
    for (size_t i = 0; key->choices != NULL && key->choices[i] != NULL; i++) {
        append_token(&form, " | ", key->choices[i]);
    }
    for (size_t i = 0; key->type == EBB_STRATEGY && i < registry->strategies.count; i++) {
        const struct ebb_strategy *strategy = registry->strategies.items[i].strategy;
        if (strcmp(strategy->kind, key->kind) == 0) {
            append_token(&form, " | ", strategy->name);
        }
    }
    const struct ebb_type_description *words = ebb_get_type_description(key->type);
    if (form.bytes.count == 0 || key->type == EBB_INTEGER) {
        append_token(&form, " | ", words->name);
    }
    if (key->type == EBB_GROUP && key->keys->shorthand != NULL) {
        ebb_text_add(&form, ", or only its %s", key->keys->shorthand);
    }
    if (key->range != NULL) {
        ebb_text_add(&form, " in %s", key->range);
    }
    if (key->range != NULL && words->unit != NULL) {
        append_token(&form, " ", words->unit);
    }
    return ebb_text_string(&form);
}

/* The key groups listed so far, with the name of their first occurrence. A repeated group refers to
 * that name and is not expanded again. */
struct listed_groups {
    EBB_VECTOR(const struct ebb_keys *) groups;
    EBB_VECTOR(const char *) names;
};

static void add_keys(struct ebb_declaration_catalog *catalog, struct listed_groups *listed_groups,
                     const char *prefix, const struct ebb_keys *keys);

static void add_key(struct ebb_declaration_catalog *catalog, struct listed_groups *listed_groups,
                    const char *name, const struct ebb_key *key) {
    struct ebb_arena *arena = catalog->registry->arena;
    const char *form = describe_key_values(catalog->registry, key);
    bool expand = key->type == EBB_GROUP;
    for (size_t i = 0; expand && i < listed_groups->groups.count; i++) {
        if (listed_groups->groups.items[i] == key->keys) {
            form = ebb_format(arena, "mapping like %s", listed_groups->names.items[i]);
            expand = false;
        }
    }
    const bool named = key->shape == EBB_NAMED;
    add_item(catalog, name,
             ebb_format(arena, "%s%s%s", named ? "NAME: " : "",
                        key->shape == EBB_LIST || key->lists ? "list of " : "", form),
             key->required           ? "required"
             : key->fallback != NULL ? key->fallback
                                     : "",
             key->help);
    if (expand) {
        const char *item = named ? ".NAME" : key->shape == EBB_LIST ? ".N" : "";
        EBB_PUSH(arena, listed_groups->groups, key->keys);
        EBB_PUSH(arena, listed_groups->names, ebb_format(arena, "%s%s", name, item));
        add_keys(catalog, listed_groups, ebb_format(arena, "%s%s.", name, item), key->keys);
    }
}

static void add_keys(struct ebb_declaration_catalog *catalog, struct listed_groups *listed_groups,
                     const char *prefix, const struct ebb_keys *keys) {
    const struct ebb_registry *registry = catalog->registry;
    for (const struct ebb_key *key = keys->keys; key->name != NULL; key++) {
        add_key(catalog, listed_groups, ebb_format(registry->arena, "%s%s", prefix, key->name),
                key);
        for (size_t i = 0; i < registry->strategies.count; i++) {
            const struct ebb_strategy *strategy = registry->strategies.items[i].strategy;
            if (ebb_has_parameters(key, strategy)) {
                add_keys(catalog, listed_groups,
                         ebb_format(registry->arena, "%s%s.", prefix, strategy->name),
                         strategy->keys);
            }
        }
    }
}

void ebb_collect_keys(struct ebb_declaration_catalog *catalog, const struct ebb_model *model) {
    struct listed_groups listed_groups = {};
    if (model != NULL) {
        if (model->keys != NULL) {
            add_keys(catalog, &listed_groups,
                     ebb_format(catalog->registry->arena, "%s.", model->name), model->keys);
        }
        return;
    }
    add_keys(catalog, &listed_groups, "", &ebb_metadata_keys);
    add_keys(catalog, &listed_groups, "", &ebb_repeat_keys);
    for (const struct ebb_directive *key = ebb_directives; key->name != NULL; key++) {
        add_item(catalog, key->name, key->value, "", key->help);
    }
    add_keys(catalog, &listed_groups, "", &ebb_design_keys);
    add_keys(catalog, &listed_groups, "", &ebb_simulation_keys);
    for (const struct ebb_keys *const *part = ebb_study_schemas; *part != NULL; part++) {
        add_keys(catalog, &listed_groups, "", *part);
    }
}

void ebb_collect_metrics(struct ebb_declaration_catalog *catalog, const struct ebb_model *model) {
    struct ebb_arena *arena = catalog->registry->arena;
    const char *prefix = model != NULL ? model->name : "network";
    const struct ebb_metric *metric =
        model != NULL ? ebb_get_model_metrics(arena, model) : ebb_network_metrics;
    for (; metric->name != NULL; metric++) {
        struct ebb_text files = {.arena = arena};
        if (metric->total) {
            append_token(&files, ", ", "runs.csv");
        }
        if (metric->series) {
            append_token(&files, ", ", "series.csv");
        }
        add_item(catalog,
                 metric->bare ? metric->name : ebb_format(arena, "%s.%s", prefix, metric->name),
                 metric->unit != NULL ? metric->unit : "", ebb_text_string(&files), metric->help);
    }
}
