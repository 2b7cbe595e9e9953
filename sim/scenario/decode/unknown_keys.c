#include "scenario/decode/unknown_keys.h"
#include "scenario/schema/dotted_key.h"
#include "scenario/schema/names.h"
#include "scenario/yaml/reader.h"
#include "simulation/simulation.h"

#include <ctype.h>
#include <string.h>

struct search {
    struct ebb_arena *arena;
    const struct ebb_registry *registry;
    const char *unknown_key; /* the dotted key that the user wrote */
    const char *name;
    const char *best;
    bool is_best_in_earlier_section;
};

/* The length of the leading components that the two dotted keys have in common. */
static size_t get_common_prefix_length(const char *a, const char *b) {
    size_t length = 0;
    for (size_t i = 0; a[i] != '\0' && a[i] == b[i]; i++) {
        length = a[i] == '.' ? i + 1 : length;
    }
    return length;
}

/* Prefers the longest common prefix, then the smallest depth, then the first candidate of the last
 * section, so that a plug-in's key wins a tie. */
static bool is_better_match(const struct search *search, const char *key) {
    if (search->best == NULL) {
        return true;
    }
    const size_t candidate_length = get_common_prefix_length(key, search->unknown_key);
    const size_t best_length = get_common_prefix_length(search->best, search->unknown_key);
    return candidate_length > best_length ||
           (candidate_length == best_length &&
            ebb_key_get_depth(key) <
                ebb_key_get_depth(search->best) + search->is_best_in_earlier_section);
}

static void search_keys(struct search *search, const char *prefix, const struct ebb_keys *keys) {
    for (const struct ebb_key *key = keys->keys; key->name != NULL; key++) {
        const char *dotted = ebb_format(search->arena, "%s%s", prefix, key->name);
        if (strcmp(key->name, search->name) == 0 && is_better_match(search, dotted)) {
            search->best = dotted;
            search->is_best_in_earlier_section = false;
        }
        if (key->type == EBB_GROUP && key->shape == EBB_ONE) {
            search_keys(search, ebb_format(search->arena, "%s.", dotted), key->keys);
        }
        for (size_t i = 0; i < search->registry->strategies.count; i++) {
            const struct ebb_strategy *strategy = search->registry->strategies.items[i].strategy;
            /* A strategy's keys may select a strategy of the same kind; do not recurse into it
             * twice. */
            const char *component = ebb_format(search->arena, ".%s.", strategy->name);
            if (ebb_has_parameters(key, strategy) && strstr(prefix, component) == NULL) {
                search_keys(search, ebb_format(search->arena, "%s%s", prefix, component + 1),
                            strategy->keys);
            }
        }
    }
}

/* Returns the closest dotted key, of the simulation or of the scenario's models, whose last
 * component is `input->name`, or NULL. This detects indentation mistakes. */
static const char *find_misplaced_key(struct ebb_arena *arena, const struct ebb_registry *registry,
                                      const struct ebb_input *input) {
    struct search search = {.arena = arena,
                            .registry = registry,
                            .unknown_key = ebb_input_format_key(arena, input),
                            .name = input->name};
    const struct ebb_input *root = input;
    while (root->parent != NULL) {
        root = root->parent;
    }
    search_keys(&search, "", &ebb_simulation_keys);
    for (size_t i = 0; i < registry->models.count; i++) {
        const struct ebb_model *model = registry->models.items[i].model;
        if (model->keys != NULL &&
            ebb_input_is_present(ebb_input_get_child(arena, root, model->name))) {
            search.is_best_in_earlier_section = true;
            search_keys(&search, ebb_format(arena, "%s.", model->name), model->keys);
        }
    }
    return search.best;
}

[[nodiscard]] static bool reject_unknown_key(const struct ebb_decoder *decoder,
                                             const struct ebb_input *mapping,
                                             const ebb_names *names, const char *name,
                                             const struct ebb_yaml *value) {
    struct ebb_error *error = decoder->error;
    const struct ebb_input located = {.parent = mapping, .name = name, .location = value};
    if (value->kind == EBB_YAML_BLANK && isdigit((unsigned char)name[0])) {
        return ebb_input_reject(&located, error,
                                "unknown key; a comma ends a value, so write decimals with a point "
                                "and thousands without a separator");
    }
    if (value->kind == EBB_YAML_BLANK && strpbrk(name, ":=") != NULL) {
        return ebb_input_reject(&located, error,
                                "expected KEY: VALUE, with a space after the colon");
    }
    if (strstr(name, EBB_NO_BREAK_SPACE) != NULL) {
        return ebb_input_reject(&located, error,
                                "unknown key; it contains a no-break space (U+00A0)");
    }
    (void)ebb_reject_unknown_name_with_hint(
        names, "key", name, find_misplaced_key(decoder->arena, decoder->registry, &located), error);
    ebb_input_locate(&located, error);
    return false;
}

bool ebb_check_unknown_keys(const struct ebb_decoder *decoder, const struct ebb_input *mapping,
                            const ebb_names *names) {
    for (size_t i = 0; mapping->value != NULL && i < mapping->value->children.count; i++) {
        const struct ebb_yaml *value = mapping->value->children.items[i];
        if (!ebb_names_have(names, value->name)) {
            return reject_unknown_key(decoder, mapping, names, value->name, value);
        }
    }
    for (size_t i = 0; i < mapping->overrides.count; i++) {
        const struct ebb_override *override = &mapping->overrides.items[i];
        const char *name = ebb_key_get_first_component(decoder->arena, override->key);
        if (!ebb_names_have(names, name)) {
            return reject_unknown_key(decoder, mapping, names, name, override->value);
        }
    }
    return true;
}
