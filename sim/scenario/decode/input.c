#include "scenario/decode/input.h"
#include "scenario/schema/dotted_key.h"
#include "scenario/schema/names.h"

#include <ctype.h>
#include <string.h>

/* Creates the child input for `value`, with the overrides addressed to `name` or to `alias`, which
 * may be NULL. */
static struct ebb_input *create_child(struct ebb_arena *arena, const struct ebb_input *parent,
                                      struct ebb_yaml *value, const char *name, const char *alias) {
    struct ebb_input *child = EBB_NEW(arena, struct ebb_input, 1);
    *child = (struct ebb_input){.parent = parent, .name = name, .value = value};
    bool removed = false;
    EBB_VECTOR(const struct ebb_yaml **) effective_values = {};
    for (size_t i = 0; i < parent->overrides.count; i++) {
        struct ebb_override override = parent->overrides.items[i];
        const char *rest = ebb_key_strip_prefix(override.key, name);
        override.key =
            rest == NULL && alias != NULL ? ebb_key_strip_prefix(override.key, alias) : rest;
        if (override.key != NULL && override.key[0] != '\0') {
            EBB_PUSH(arena, child->overrides, override);
        } else if (override.key != NULL) {
            child->value = override.value;
            removed = override.is_swept && override.value->kind == EBB_YAML_NULL;
            if (override.effective_value != NULL) {
                EBB_PUSH(arena, effective_values, override.effective_value);
            }
        }
    }
    for (size_t i = 0; i < effective_values.count; i++) {
        *effective_values.items[i] = child->value;
    }
    child->overrides.count = removed ? 0 : child->overrides.count;
    child->location = child->value != NULL         ? child->value
                      : child->overrides.count > 0 ? child->overrides.items[0].value
                                                   : parent->location;
    if (child->location == NULL || child->location->origin == NULL ||
        child->location->origin->name == NULL) {
        child->location = parent->location;
    }
    if (child->value != NULL && child->value->kind == EBB_YAML_NULL) {
        child->value = NULL;
    }
    return child;
}

struct ebb_input *ebb_input_get_child(struct ebb_arena *arena, const struct ebb_input *mapping,
                                      const char *name) {
    return create_child(arena, mapping, ebb_yaml_get(mapping->value, name), name, NULL);
}

bool ebb_input_is_present(const struct ebb_input *input) {
    if (input->value != NULL) {
        return true;
    }
    for (size_t i = 0; i < input->overrides.count; i++) {
        if (input->overrides.items[i].value->kind != EBB_YAML_NULL) {
            return true;
        }
    }
    return false;
}

[[nodiscard]] static bool check_overridden_items_exist(struct ebb_arena *arena,
                                                       const struct ebb_input *list,
                                                       const ebb_names *names,
                                                       struct ebb_error *error) {
    for (size_t i = 0; i < list->overrides.count; i++) {
        const struct ebb_override *override = &list->overrides.items[i];
        bool found = false;
        for (size_t n = 0; n < names->count && !found; n++) {
            found = ebb_key_strip_prefix(override->key, names->items[n]) != NULL;
        }
        if (!found) {
            struct ebb_input located = *list;
            located.location = override->value;
            (void)ebb_reject_unknown_name(names, "item",
                                          ebb_key_get_first_component(arena, override->key), error);
            ebb_input_locate(&located, error);
            return false;
        }
    }
    return true;
}

/* Rejects a fixed override that removes or renames an item of a list that a sweep also addresses.
 * The resolved scenario stores the modified list, in which the swept key would refer to a different
 * item. */
[[nodiscard]] static bool check_item_indices_stable(const struct ebb_input *list,
                                                    struct ebb_error *error) {
    struct ebb_input located = *list;
    bool is_swept = false;
    bool shifts_items = false;
    for (size_t i = 0; i < list->overrides.count; i++) {
        const struct ebb_override *override = &list->overrides.items[i];
        const char *rest = override->key + strcspn(override->key, ".");
        const bool replaces_item = rest[0] == '\0' && (override->value->kind == EBB_YAML_NULL ||
                                                       !isdigit((unsigned char) override->key[0]));
        is_swept = is_swept || override->is_swept;
        if (!override->is_swept && (replaces_item || strcmp(rest, ".name") == 0)) {
            shifts_items = true;
            located.location = override->value;
        }
    }
    return !is_swept || !shifts_items ||
           ebb_input_reject(&located, error,
                            "a sweep or a case overrides a key inside this list, so single items "
                            "cannot be removed or renamed; set the whole list");
}

/* If a list has a single mapping, a key may omit the index: `requests.file` means
 * `requests.0.file`. Returns a copy of `list` with such keys completed. */
static const struct ebb_input *complete_single_item_keys(struct ebb_arena *arena,
                                                         const struct ebb_input *list,
                                                         const struct ebb_yaml *item) {
    struct ebb_input *completed = ebb_copy(arena, list, sizeof *list);
    completed->overrides.items = ebb_copy(arena, list->overrides.items,
                                          list->overrides.count * sizeof *list->overrides.items);
    const struct ebb_yaml *name = ebb_yaml_get(item, "name");
    for (size_t i = 0; item->kind == EBB_YAML_MAPPING && i < list->overrides.count; i++) {
        const char **key = &completed->overrides.items[i].key;
        const char *first = ebb_key_get_first_component(arena, *key);
        const bool uses_name =
            name != NULL && name->kind == EBB_YAML_SCALAR && ebb_key_strip_prefix(*key, name->text);
        if (!isdigit((unsigned char)*first) && !uses_name &&
            (name == NULL || ebb_yaml_get(item, first))) {
            *key = ebb_format(arena, "0.%s", *key);
        }
    }
    return completed;
}

bool ebb_input_get_items(struct ebb_arena *arena, const struct ebb_input *input, bool is_single,
                         struct ebb_inputs *items, struct ebb_error *error) {
    const size_t count = !ebb_yaml_has_value(input->value) ? 0
                         : is_single                       ? 1
                                                           : input->value->children.count;
    if (count == 1) {
        input = complete_single_item_keys(
            arena, input, is_single ? input->value : input->value->children.items[0]);
    }
    ebb_names names = {};
    for (size_t i = 0; i < count; i++) {
        struct ebb_yaml *value = is_single ? input->value : input->value->children.items[i];
        const char *number = "";
        const char *alias = NULL;
        if (input->overrides.count > 0) {
            const struct ebb_yaml *name = ebb_yaml_get(value, "name");
            number = ebb_format(arena, "%zu", i);
            alias = name != NULL && name->kind == EBB_YAML_SCALAR ? name->text : NULL;
            EBB_PUSH(arena, names, number);
            if (alias != NULL) {
                EBB_PUSH(arena, names, alias);
            }
        }
        struct ebb_input *item = create_child(arena, input, value, number, alias);
        item->name = NULL;
        item->index = i;
        if (value->kind == EBB_YAML_NULL && item->value == NULL) {
            return ebb_input_reject(item, error,
                                    "a list item cannot be null; quote it if it is text");
        }
        if (ebb_input_is_present(item)) {
            EBB_PUSH(arena, items->all, item);
        }
    }
    return check_overridden_items_exist(arena, input, &names, error) &&
           check_item_indices_stable(input, error);
}

struct ebb_inputs ebb_input_get_entries(struct ebb_arena *arena, const struct ebb_input *input) {
    struct ebb_inputs entries = {};
    for (size_t i = 0; input->value != NULL && i < input->value->children.count; i++) {
        struct ebb_yaml *value = input->value->children.items[i];
        EBB_PUSH(arena, entries.all, create_child(arena, input, value, value->name, NULL));
    }
    for (size_t i = 0; i < input->overrides.count; i++) {
        const char *key = input->overrides.items[i].key;
        bool found = false;
        for (size_t e = 0; e < entries.all.count && !found; e++) {
            found = ebb_key_strip_prefix(key, entries.all.items[e]->name) != NULL;
        }
        if (!found) {
            EBB_PUSH(
                arena, entries.all,
                create_child(arena, input, NULL, ebb_key_get_first_component(arena, key), NULL));
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < entries.all.count; i++) {
        entries.all.items[kept] = entries.all.items[i];
        kept += ebb_input_is_present(entries.all.items[i]);
    }
    entries.all.count = kept;
    return entries;
}

static void append_dotted_key(struct ebb_text *text, const struct ebb_input *input) {
    if (input->parent != NULL) {
        append_dotted_key(text, input->parent);
        const char *dot = text->bytes.count > 0 ? "." : "";
        if (input->name != NULL) {
            ebb_text_add(text, "%s%s", dot, input->name);
        } else {
            ebb_text_add(text, "%s%zu", dot, input->index);
        }
    }
}

const char *ebb_input_format_key(struct ebb_arena *arena, const struct ebb_input *input) {
    struct ebb_text key = {.arena = arena};
    append_dotted_key(&key, input);
    return ebb_text_string(&key);
}

void ebb_input_locate(const struct ebb_input *input, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    ebb_yaml_locate(input->location, ebb_input_format_key(arena, input), error);
    ebb_arena_destroy(arena);
}
