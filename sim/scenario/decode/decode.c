#include "scenario/decode/decode.h"
#include "scenario/decode/scalar.h"
#include "scenario/decode/unknown_keys.h"
#include "scenario/schema/layout.h"
#include "scenario/yaml/paths.h"
#include "scenario/yaml/reader.h"

#include <string.h>

static void record_location(struct ebb_decoder *decoder, const void *member, size_t size,
                            const struct ebb_input *input) {
    EBB_PUSH(decoder->arena, decoder->source_map.entries,
             (struct ebb_source_map_entry){member, size, input});
}

[[nodiscard]] static bool reject_shape(const struct ebb_decoder *decoder,
                                       const struct ebb_input *input, const char *expected) {
    return ebb_input_reject(input, decoder->error, "expected %s, not %s", expected,
                            ebb_yaml_describe(decoder->arena, input->value));
}

static void clear_member(const struct ebb_key *key, void *member) {
    memset(member, 0, ebb_get_member_size(key));
    if (key->shape != EBB_ONE) {
        return;
    }
    if (key->type == EBB_INTEGER) {
        *(int64_t *)member = EBB_UNSET;
    } else if (key->type == EBB_CHOICE) {
        *(int *)member = -1;
    } else if (key->type == EBB_INTERVAL) {
        *(struct ebb_interval *)member = (struct ebb_interval){NAN, NAN};
    } else if (key->type >= EBB_NUMBER && key->type <= EBB_POWER) {
        *(double *)member = NAN;
    }
}

/* Groups */

/* Whether `list`, such as [100, 20], has one positional value for each key of the group. */
static bool is_positional_list(const struct ebb_keys *keys, const struct ebb_yaml *list) {
    size_t count = 0;
    for (const struct ebb_key *key = keys->keys; key->name != NULL; key++, count++) {
        if (key->shape != EBB_ONE || key->type == EBB_GROUP || key->type == EBB_INTERVAL) {
            return false;
        }
    }
    /* A trailing shorthand key is an alternative to the other keys, so it has no position. */
    if (count > 1 && keys->shorthand != NULL &&
        strcmp(keys->keys[count - 1].name, keys->shorthand) == 0) {
        count--;
    }
    return list->kind == EBB_YAML_LIST && list->children.count == count;
}

/* Converts a positional list or a shorthand value into overrides of the group's keys. */
[[nodiscard]] static bool expand_shorthand(const struct ebb_decoder *decoder,
                                           const struct ebb_keys *keys, struct ebb_input *input) {
    struct ebb_yaml *value = input->value;
    if (!ebb_yaml_has_value(value) || value->kind == EBB_YAML_MAPPING) {
        return true;
    }
    struct ebb_input expanded = {};
    if (is_positional_list(keys, value)) {
        for (size_t i = 0; i < value->children.count; i++) {
            EBB_PUSH(decoder->arena, expanded.overrides,
                     (struct ebb_override){.key = keys->keys[i].name,
                                           .value = value->children.items[i]});
        }
    } else if (keys->shorthand != NULL) {
        EBB_PUSH(decoder->arena, expanded.overrides,
                 (struct ebb_override){.key = keys->shorthand, .value = value});
    } else {
        return reject_shape(decoder, input, "a mapping of keys, as in {KEY: VALUE}");
    }
    for (size_t i = 0; i < input->overrides.count; i++) {
        EBB_PUSH(decoder->arena, expanded.overrides, input->overrides.items[i]);
    }
    input->overrides = expanded.overrides;
    input->value = NULL;
    return true;
}

static ebb_names get_key_names(const struct ebb_decoder *decoder, const struct ebb_keys *keys) {
    ebb_names names = {};
    for (const struct ebb_key *key = keys->keys; key->name != NULL; key++) {
        EBB_PUSH(decoder->arena, names, key->name);
        for (size_t i = 0; key->type == EBB_STRATEGY && i < decoder->registry->strategies.count;
             i++) {
            const struct ebb_strategy *strategy = decoder->registry->strategies.items[i].strategy;
            if (ebb_has_parameters(key, strategy)) {
                EBB_PUSH(decoder->arena, names, strategy->name);
            }
        }
    }
    return names;
}

[[nodiscard]] static bool validate_group(const struct ebb_decoder *decoder,
                                         const struct ebb_keys *keys, const struct ebb_input *input,
                                         const void *settings) {
    struct ebb_error error = {};
    return keys->validate == NULL || decoder->is_partial || keys->validate(settings, &error) ||
           ebb_input_reject(input, decoder->error, "%s", error.message);
}

static struct ebb_yaml *decode_group(struct ebb_decoder *decoder, const struct ebb_keys *keys,
                                     struct ebb_input *input, void *owner) {
    struct ebb_yaml *resolved = ebb_yaml_create(decoder->arena, EBB_YAML_MAPPING, NULL);
    const ebb_names names = get_key_names(decoder, keys);
    return expand_shorthand(decoder, keys, input) &&
                   ebb_check_unknown_keys(decoder, input, &names) &&
                   ebb_decode_members(decoder, keys, input, owner, resolved) &&
                   validate_group(decoder, keys, input, owner)
               ? resolved
               : NULL;
}

/* Strategy parameters */

static bool is_declared(const struct ebb_keys *keys, const char *name) {
    const struct ebb_key *key = keys->keys;
    while (key->name != NULL && strcmp(key->name, name) != 0) {
        key++;
    }
    return key->name != NULL;
}

/* Validates the parameters of an unselected strategy. They are added to `resolved` only in a
 * partial decode. */
[[nodiscard]] static bool validate_unselected_parameters(struct ebb_decoder *decoder,
                                                         const struct ebb_key *key,
                                                         const struct ebb_input *mapping,
                                                         bool is_selected_elsewhere,
                                                         struct ebb_yaml *resolved) {
    struct ebb_arena *arena = decoder->arena;
    struct ebb_input untracked = *mapping;
    memset(&untracked.overrides, 0, sizeof untracked.overrides);
    for (size_t i = 0; i < mapping->overrides.count; i++) {
        EBB_PUSH(arena, untracked.overrides, mapping->overrides.items[i]);
        untracked.overrides.items[i].effective_value = NULL;
    }
    struct ebb_input *input =
        ebb_input_get_child(arena, ebb_copy(arena, &untracked, sizeof untracked), key->name);
    const bool is_partial = decoder->is_partial;
    if (!ebb_input_is_present(input) && !(is_partial && is_selected_elsewhere)) {
        return true;
    }
    decoder->is_partial = true;
    const bool valid =
        ebb_decode_member(decoder, key, input, ebb_allocate(arena, 1, key->keys->size),
                          is_partial ? resolved : ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL));
    decoder->is_partial = is_partial;
    return valid;
}

/* Decodes the parameters of the registry's strategy `index`, and assigns them to the pending
 * selections of that strategy from index `first` on. */
[[nodiscard]] static bool decode_parameters(struct ebb_decoder *decoder,
                                            const struct ebb_keys *siblings,
                                            const struct ebb_input *mapping, size_t index,
                                            size_t first, struct ebb_yaml *resolved) {
    const struct ebb_strategy *strategy = decoder->registry->strategies.items[index].strategy;
    const struct ebb_key key = {.name = strategy->name, .type = EBB_GROUP, .keys = strategy->keys};
    void *settings = NULL;
    for (size_t i = first; i < decoder->selections.count; i++) {
        struct ebb_selection *selection = decoder->selections.items[i];
        if (selection->name == strategy->name) {
            settings =
                settings != NULL ? settings : ebb_allocate(decoder->arena, 1, key.keys->size);
            selection->settings = settings;
        }
    }
    if (is_declared(siblings, key.name)) {
        return settings == NULL ||
               ebb_input_reject(mapping, decoder->error,
                                "the strategy '%s' has the same name as a sibling key", key.name);
    }
    if (settings == NULL) {
        return validate_unselected_parameters(
            decoder, &key, mapping,
            decoder->selected_strategies != NULL && decoder->selected_strategies[index], resolved);
    }
    if (decoder->selected_strategies != NULL) {
        decoder->selected_strategies[index] = true;
    }
    return ebb_decode_member(decoder, &key, ebb_input_get_child(decoder->arena, mapping, key.name),
                             settings, resolved);
}

/* Decodes one key and enforces its `not_with`. A partial decode omits the key's default if it
 * conflicts at any sweep point, so that the resolved scenario stays valid. */
[[nodiscard]] static bool decode_unless_conflicting(struct ebb_decoder *decoder,
                                                    const struct ebb_key *key,
                                                    const struct ebb_input *mapping, void *owner,
                                                    struct ebb_yaml *resolved) {
    struct ebb_input *input = ebb_input_get_child(decoder->arena, mapping, key->name);
    if (key->not_with == NULL) {
        return ebb_decode_member(decoder, key, input, owner, resolved);
    }
    const uintptr_t address = (uintptr_t)key;
    const bool is_present = ebb_input_is_present(input);
    bool has_conflict =
        ebb_input_is_present(ebb_input_get_child(decoder->arena, mapping, key->not_with));
    if (has_conflict && is_present && !decoder->is_partial) {
        return ebb_input_reject(input, decoder->error,
                                "has no effect beside `%s`; remove it, or set it to null",
                                key->not_with);
    }
    if (decoder->conflicting_keys != NULL) {
        size_t *entry = ebb_map_at(decoder->conflicting_keys, &address, sizeof address);
        *entry = has_conflict ? 0 : *entry;
        has_conflict |= decoder->is_partial && *entry != EBB_ABSENT;
    }
    if (has_conflict && !is_present) {
        clear_member(key, (char *)owner + key->offset);
        return true;
    }
    return ebb_decode_member(decoder, key, input, owner, resolved);
}

bool ebb_decode_members(struct ebb_decoder *decoder, const struct ebb_keys *keys,
                        const struct ebb_input *mapping, void *owner, struct ebb_yaml *resolved) {
    for (const struct ebb_key *key = keys->keys; key->name != NULL; key++) {
        const size_t first = decoder->selections.count;
        if (!decode_unless_conflicting(decoder, key, mapping, owner, resolved)) {
            return false;
        }
        for (size_t i = 0; key->type == EBB_STRATEGY && i < decoder->registry->strategies.count;
             i++) {
            if (ebb_has_parameters(key, decoder->registry->strategies.items[i].strategy) &&
                !decode_parameters(decoder, keys, mapping, i, first, resolved)) {
                return false;
            }
        }
        decoder->selections.count = first;
    }
    return true;
}

/* Values */

static struct ebb_yaml *decode_list(struct ebb_decoder *decoder, const struct ebb_key *key,
                                    struct ebb_input *input, struct ebb_untyped_vector *list);

static struct ebb_yaml *decode_interval(struct ebb_decoder *decoder, const struct ebb_key *key,
                                        struct ebb_input *input, struct ebb_interval *interval) {
    const struct ebb_key bound_key = {.type = EBB_NUMBER, .range = key->range};
    struct ebb_untyped_vector bounds = {};
    struct ebb_yaml *resolved = decode_list(decoder, &bound_key, input, &bounds);
    if (resolved == NULL) {
        return NULL;
    }
    const double *values = bounds.items;
    if (bounds.count != 2 || values[0] > values[1]) {
        (void)ebb_input_reject(input, decoder->error, "expected two numbers, [low, high]%s",
                               bounds.count == 2 ? ", with low <= high" : "");
        return NULL;
    }
    *interval = (struct ebb_interval){values[0], values[1]};
    return resolved;
}

static struct ebb_yaml *decode_item(struct ebb_decoder *decoder, const struct ebb_key *key,
                                    struct ebb_input *input, void *item) {
    record_location(decoder, item, ebb_get_item_size(key), input);
    switch (key->type) {
    case EBB_GROUP:
        return decode_group(decoder, key->keys, input, item);
    case EBB_INTERVAL:
        return decode_interval(decoder, key, input, item);
    default:
        return ebb_decode_scalar(decoder, key, input, item);
    }
}

/* Replaces each glob pattern in `items` by the files that it matches. */
[[nodiscard]] static bool expand_globs(const struct ebb_decoder *decoder,
                                       struct ebb_inputs *items) {
    static const struct ebb_yaml_origin match_origin = {.directory = "/"};
    struct ebb_arena *arena = decoder->arena;
    struct ebb_inputs expanded = {};
    for (size_t i = 0; i < items->all.count; i++) {
        struct ebb_input *item = items->all.items[i];
        struct ebb_yaml matches = {.kind = EBB_YAML_LIST};
        const bool is_scalar = item->overrides.count == 0 && item->value->kind == EBB_YAML_SCALAR;
        const char *pattern = is_scalar ? ebb_expand_glob(arena, item->value, &matches) : NULL;
        if (pattern != NULL) {
            ebb_decoder_annotate_scalar(
                decoder, item->value,
                &(struct ebb_typed_value){EBB_FILE, NAN, item->value->text, pattern});
        }
        if (pattern != NULL && matches.children.count == 0 && !decoder->is_partial &&
            !decoder->allows_missing_files) {
            return ebb_input_reject(item, decoder->error, "no file matches %s", pattern);
        }
        if (matches.children.count == 0) {
            EBB_PUSH(arena, expanded.all, item);
        }
        for (size_t m = 0; m < matches.children.count; m++) {
            struct ebb_input *match = ebb_copy(arena, item, sizeof *item);
            match->value = matches.children.items[m];
            match->value->origin = &match_origin;
            EBB_PUSH(arena, expanded.all, match);
        }
    }
    *items = expanded;
    return true;
}

static bool is_single_item(const struct ebb_key *key, const struct ebb_yaml *value) {
    return value != NULL && (value->kind != EBB_YAML_LIST ||
                             (key->type == EBB_INTERVAL && value->children.count > 0 &&
                              value->children.items[0]->kind == EBB_YAML_SCALAR));
}

static struct ebb_yaml *decode_list(struct ebb_decoder *decoder, const struct ebb_key *key,
                                    struct ebb_input *input, struct ebb_untyped_vector *list) {
    struct ebb_arena *arena = decoder->arena;
    struct ebb_inputs items = {};
    if (!ebb_input_get_items(arena, input, is_single_item(key, input->value), &items,
                             decoder->error) ||
        (key->type == EBB_FILE && !expand_globs(decoder, &items))) {
        return NULL;
    }
    const size_t count = items.all.count;
    const size_t size = ebb_get_item_size(key);
    char *memory = count > 0 ? ebb_allocate(arena, count, size) : NULL;
    *list = (struct ebb_untyped_vector){memory, count, count};
    struct ebb_yaml *resolved = ebb_yaml_create(arena, EBB_YAML_LIST, NULL);
    for (size_t i = 0; i < count; i++) {
        struct ebb_yaml *item = decode_item(decoder, key, items.all.items[i], memory + i * size);
        if (item == NULL) {
            return NULL;
        }
        EBB_PUSH(arena, resolved->children, item);
    }
    return resolved;
}

static struct ebb_yaml *decode_named(struct ebb_decoder *decoder, const struct ebb_key *key,
                                     const struct ebb_input *input,
                                     struct ebb_untyped_vector *list) {
    struct ebb_arena *arena = decoder->arena;
    if (ebb_yaml_has_value(input->value) && input->value->kind != EBB_YAML_MAPPING) {
        (void)reject_shape(decoder, input, "a mapping from names, as in {NAME: VALUE}");
        return NULL;
    }
    const struct ebb_inputs inputs = ebb_input_get_entries(arena, input);
    const size_t count = inputs.all.count;
    struct ebb_entry *entries = count > 0 ? EBB_NEW(arena, struct ebb_entry, count) : NULL;
    *list = (struct ebb_untyped_vector){entries, count, count};
    struct ebb_yaml *resolved = ebb_yaml_create(arena, EBB_YAML_MAPPING, NULL);
    for (size_t i = 0; i < count; i++) {
        struct ebb_input *entry = inputs.all.items[i];
        const size_t size = key->lists ? sizeof(struct ebb_untyped_vector) : ebb_get_item_size(key);
        void *value = ebb_allocate(arena, 1, size);
        entries[i] = (struct ebb_entry){entry->name, value};
        record_location(decoder, &entries[i], sizeof entries[i], entry);
        record_location(decoder, value, size, entry);
        struct ebb_yaml *item = key->lists ? decode_list(decoder, key, entry, value)
                                           : decode_item(decoder, key, entry, value);
        if (item == NULL) {
            return NULL;
        }
        item->name = entry->name;
        EBB_PUSH(arena, resolved->children, item);
    }
    return resolved;
}

static struct ebb_yaml *decode_value(struct ebb_decoder *decoder, const struct ebb_key *key,
                                     struct ebb_input *input, void *member) {
    if (key->shape == EBB_LIST) {
        return decode_list(decoder, key, input, member);
    }
    if (key->shape == EBB_NAMED) {
        return decode_named(decoder, key, input, member);
    }
    if (key->type == EBB_GROUP && key->optional) {
        void *group = ebb_allocate(decoder->arena, 1, key->keys->size);
        *(const void **)member = group;
        member = group;
    }
    return decode_item(decoder, key, input, member);
}

/* Most defaults are a single plain scalar, which does not need libyaml. */
static struct ebb_yaml *parse_default(const struct ebb_decoder *decoder, const char *text) {
    static const struct ebb_yaml_origin origin = {.directory = ""};
    static const char plain_characters[] = "abcdefghijklmnopqrstuvwxyzBGHMW0123456789.-_%";
    if (text[0] != '\0' && text[strspn(text, plain_characters)] == '\0' &&
        !ebb_yaml_is_null_literal(text)) {
        return ebb_yaml_create_scalar(decoder->arena, text, &(struct ebb_yaml){.origin = &origin});
    }
    return ebb_yaml_read(decoder->arena, &origin, text, strlen(text), decoder->error);
}

bool ebb_decode_member(struct ebb_decoder *decoder, const struct ebb_key *key,
                       struct ebb_input *input, void *owner, struct ebb_yaml *resolved) {
    void *member = (char *)owner + key->offset;
    record_location(decoder, member, ebb_get_member_size(key), input);
    if (key->type == EBB_TEXT && key->shape == EBB_ONE && !ebb_yaml_has_value(input->value)) {
        input->value = NULL;
    }
    if (input->value == NULL && key->fallback != NULL) {
        input->value = parse_default(decoder, key->fallback);
        if (input->value == NULL) {
            return ebb_input_reject(input, decoder->error,
                                    "the declared default is not valid YAML");
        }
    }
    const bool present = ebb_input_is_present(input);
    const bool required = key->required && !decoder->is_partial;
    if (!present && required) {
        return ebb_input_reject(input, decoder->error, "this key is required: %s", key->help);
    }
    if (!present && (key->type != EBB_GROUP || key->shape != EBB_ONE || key->optional)) {
        clear_member(key, member);
        return true;
    }
    struct ebb_yaml *value = decode_value(decoder, key, input, member);
    if (value == NULL) {
        return false;
    }
    if (required && key->shape != EBB_ONE && value->children.count == 0) {
        return ebb_input_reject(input, decoder->error, "expected at least one item");
    }
    if (value->children.count > 0 || value->kind == EBB_YAML_SCALAR || key->required ||
        key->optional || key->fallback != NULL) {
        value->name = key->name;
        EBB_PUSH(decoder->arena, resolved->children, value);
    }
    return true;
}
