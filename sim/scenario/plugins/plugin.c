#include "scenario/plugins/plugin.h"
#include "scenario/schema/layout.h"
#include "scenario/schema/names.h"
#include "scenario/schema/top_level.h"
#include "scenario/yaml/paths.h"
#include "scenario/yaml/reader.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool is_valid_name(const char *name) {
    static const char allowed_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    return name != NULL && name[0] != '\0' && name[strspn(name, allowed_characters)] == '\0';
}

[[nodiscard]] static bool check_name(const char *category, const char *name, const char *help,
                                     struct ebb_error *error) {
    if (!is_valid_name(name)) {
        return ebb_bad_input(error, "expected a %s's name of letters, digits, - and _, not '%s'",
                             category, name != NULL ? name : "");
    }
    return help != NULL || ebb_bad_input(error, "the %s '%s' has no .help", category, name);
}

static bool is_valid_range(const char *range) {
    char *end = NULL;
    const bool has_bracket = range[0] == '[' || range[0] == '(';
    const double low = strtod(range + has_bracket, &end);
    if (!has_bracket || *end != ',') {
        return false;
    }
    return low <= strtod(end + 1, &end) && (*end == ']' || *end == ')');
}

static const char *get_declaration_error(const struct ebb_keys *keys, const struct ebb_key *key) {
    if (key->type < EBB_BOOL || key->type > EBB_STRATEGY) {
        return "has no type";
    }
    if ((key->type == EBB_CHOICE && key->choices == NULL) ||
        (key->type == EBB_GROUP && key->keys == NULL) ||
        (key->type == EBB_STRATEGY && key->kind == NULL)) {
        return "is missing the .choices, .keys or .kind that its type requires";
    }
    if (key->offset + ebb_get_member_size(key) > keys->size) {
        return "does not fit in .size: check that and the member's C type";
    }
    return key->range != NULL && !is_valid_range(key->range) ? "needs a .range such as '[0, inf)'"
                                                             : NULL;
}

[[nodiscard]] static bool check_keys(const struct ebb_keys *keys, unsigned depth,
                                     struct ebb_error *error) {
    if (keys == NULL) {
        return true;
    }
    if (keys->keys == NULL || depth > EBB_MAX_YAML_DEPTH) {
        return ebb_bad_input(error, "a struct ebb_keys has no .keys, or contains itself");
    }
    for (const struct ebb_key *key = keys->keys; key->name != NULL; key++) {
        if (!check_name("key", key->name, key->help, error)) {
            return false;
        }
        const char *reason = get_declaration_error(keys, key);
        if (reason != NULL) {
            return ebb_bad_input(error, "the key '%s' %s", key->name, reason);
        }
        if (!check_keys(key->keys, depth + 1, error)) {
            return false;
        }
    }
    return true;
}

[[nodiscard]] static bool check_kind(const struct ebb_registry *registry,
                                     const struct ebb_strategy *strategy, struct ebb_error *error) {
    const char *kind_name = strategy->kind != NULL ? strategy->kind : "";
    ebb_names kinds = {};
    for (size_t i = 0; i < registry->models.count; i++) {
        const struct ebb_kind *kind = registry->models.items[i].model->kinds;
        for (; kind != NULL && kind->name != NULL; kind++) {
            if (strcmp(kind->name, kind_name) == 0) {
                return kind->version == strategy->version ||
                       ebb_bad_input(error,
                                     "the strategy '%s' was built for version %u of the %s "
                                     "interface, but this ebbsim has version %u; rebuild it",
                                     strategy->name, (unsigned)strategy->version, kind->name,
                                     (unsigned)kind->version);
            }
            EBB_PUSH(registry->arena, kinds, kind->name);
        }
    }
    return ebb_reject_unknown_name(&kinds, "kind of strategy", kind_name, error);
}

[[nodiscard]] static bool add_strategies(struct ebb_registry *registry,
                                         const struct ebb_strategy *const *list, const char *path,
                                         struct ebb_error *error) {
    for (; list != NULL && *list != NULL; list++) {
        const struct ebb_strategy *strategy = *list;
        if (!check_name("strategy", strategy->name, strategy->help, error) ||
            !check_kind(registry, strategy, error) || !check_keys(strategy->keys, 0, error)) {
            return false;
        }
        if (strategy->methods == NULL) {
            return ebb_bad_input(error, "the strategy '%s' has no .methods", strategy->name);
        }
        const struct ebb_registered_strategy *existing =
            ebb_registry_find_strategy(registry, strategy->kind, strategy->name);
        if (existing != NULL) {
            return ebb_bad_input(error, "the %s '%s' exists already, in %s", strategy->kind,
                                 strategy->name,
                                 existing->plugin != NULL ? existing->plugin : "ebbsim");
        }
        EBB_PUSH(registry->arena, registry->strategies,
                 (struct ebb_registered_strategy){strategy, path});
    }
    return true;
}

[[nodiscard]] static bool add_model(struct ebb_registry *registry, const struct ebb_model *model,
                                    const char *path, struct ebb_error *error) {
    if (!check_name("model", model->name, model->help, error) ||
        !check_keys(model->keys, 0, error)) {
        return false;
    }
    if (ebb_is_reserved_name(registry->arena, registry, model->name)) {
        return ebb_bad_input(error, "the model '%s' needs another name: scenarios use that key",
                             model->name);
    }
    if (model->prepare == NULL) {
        return ebb_bad_input(error, "the model '%s' has no .prepare", model->name);
    }
    if (model->needs != NULL && ebb_registry_find_model(registry, model->needs) == NULL) {
        return ebb_bad_input(error, "the model '%s' needs '%s', which must be loaded before it",
                             model->name, model->needs);
    }
    EBB_PUSH(registry->arena, registry->models, (struct ebb_registered_model){model, path});
    return add_strategies(registry, model->strategies, path, error);
}

[[nodiscard]] static bool add_plugin(struct ebb_registry *registry, const struct ebb_plugin *plugin,
                                     const char *path, struct ebb_error *error) {
    if (plugin == NULL) {
        return ebb_bad_input(error, "not a plug-in: it has no EBB_PLUGIN(...)");
    }
    if (plugin->version != EBB_INTERFACE_VERSION) {
        return ebb_bad_input(error,
                             "built for version %u of the plug-in interface, but this ebbsim has "
                             "version %d; rebuild it",
                             (unsigned)plugin->version, EBB_INTERFACE_VERSION);
    }
    if (plugin->layout != EBB_LAYOUT) {
        return ebb_bad_input(
            error, "built with the headers of another ebbsim; rebuild it with those of this one");
    }
    for (const struct ebb_model *const *model = plugin->models; model != NULL && *model != NULL;
         model++) {
        if (!add_model(registry, *model, path, error)) {
            return false;
        }
    }
    return add_strategies(registry, plugin->strategies, path, error);
}

bool ebb_load_plugin(struct ebb_registry *registry, const char *path, struct ebb_error *error) {
    if (!ebb_check_readable_file(path, error)) {
        return ebb_bad_input(error, "%s; build the plug-in first", error->message);
    }
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (handle == NULL) {
        return ebb_bad_input(error, "%s; expected a plug-in built against this version of ebbsim",
                             dlerror());
    }
    return add_plugin(registry, dlsym(handle, "ebb_plugin"), path, error) ||
           ebb_within(error, "%s: ", path);
}
