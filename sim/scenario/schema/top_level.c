#include "scenario/schema/top_level.h"

#include "scenario/schema/design_settings.h"

#include <string.h>

const struct ebb_keys ebb_metadata_keys = {
    .size = sizeof(struct ebb_scenario_metadata),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_scenario_metadata, name, EBB_TEXT),
             .help =
                 "Name of the results and of their default directory; defaults to the file name"},
            {EBB_KEY(struct ebb_scenario_metadata, description, EBB_TEXT),
             .help = "Description of the scenario, shown in the report"},
            {},
        },
};

const struct ebb_keys ebb_repeat_keys = {
    .size = sizeof(struct ebb_repeat_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_repeat_settings, seed, EBB_INTEGER), .fallback = "1",
             .range = "[0, inf)", .help = "Seed from which all random streams are derived"},
            {EBB_KEY(struct ebb_repeat_settings, repetitions, EBB_INTEGER), .fallback = "1",
             .range = "[1, 1000000]",
             .help = "Runs at each point; repetition r has the same seed at every point"},
            {},
        },
};

const struct ebb_directive ebb_directives[] = {
    {"extends", "file, or a list", "Base scenarios that this one is merged over"},
    {"plugins", "list of file", "Shared objects that add strategies or models"},
    {"sweep", "KEY: values",
     "Dotted keys, each with a list, {from, to, step}, {from, to, factor} or, for a `design` to "
     "sample, {from, to} or {from, to, scale: log}"},
    {"cases", "LABEL: {KEY: VALUE}", "Labelled sets of settings: one more axis, named case"},
    {"exclude", "list of {KEY: values}", "Sweep points to skip"},
    {},
};

static void add_names(struct ebb_arena *arena, ebb_names *names, const struct ebb_keys *keys) {
    for (const struct ebb_key *key = keys->keys; key->name != NULL; key++) {
        EBB_PUSH(arena, *names, key->name);
    }
}

ebb_names ebb_get_top_level_names(struct ebb_arena *arena, const struct ebb_registry *registry) {
    ebb_names names = {};
    add_names(arena, &names, &ebb_metadata_keys);
    add_names(arena, &names, &ebb_repeat_keys);
    add_names(arena, &names, &ebb_design_keys);
    add_names(arena, &names, &ebb_simulation_keys);
    for (size_t i = 0; i < registry->models.count; i++) {
        EBB_PUSH(arena, names, registry->models.items[i].model->name);
    }
    for (const struct ebb_directive *key = ebb_directives; key->name != NULL; key++) {
        EBB_PUSH(arena, names, key->name);
    }
    for (const struct ebb_keys *const *schema = registry->study_schemas; *schema != NULL;
         schema++) {
        add_names(arena, &names, *schema);
    }
    return names;
}

bool ebb_is_reserved_name(struct ebb_arena *arena, const struct ebb_registry *registry,
                          const char *name) {
    const ebb_names names = ebb_get_top_level_names(arena, registry);
    return ebb_names_have(&names, name) || strcmp(name, "case") == 0 || strncmp(name, "x-", 2) == 0;
}
