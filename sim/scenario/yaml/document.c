#include "scenario/yaml/document.h"
#include "scenario/yaml/paths.h"
#include "scenario/yaml/reader.h"

#include <ebbsim/map.h>
#include <ebbsim/text.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

constexpr int MAX_FILES = 32;

struct loader {
    struct ebb_arena *arena;
    struct ebb_error *error;
    size_t file_count;
};

/* The stack of files being loaded, innermost first, for cycle detection. */
struct file_stack {
    const char *path; /* absolute */
    const struct file_stack *parent;
};

[[nodiscard]] static bool read_file(struct loader *loader, const char *path,
                                    struct ebb_text *text) {
    constexpr size_t CHUNK_BYTES = 1 << 16;
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return ebb_bad_input(loader->error, "cannot read %s: %s", path, strerror(errno));
    }
    while (!feof(file) && !ferror(file) && text->bytes.count <= EBB_MAX_YAML_BYTES) {
        EBB_RESERVE(text->arena, text->bytes, text->bytes.count + CHUNK_BYTES);
        text->bytes.count += fread(text->bytes.items + text->bytes.count, 1, CHUNK_BYTES, file);
    }
    const int read_errno = ferror(file) ? errno : 0;
    fclose(file);
    if (read_errno != 0) {
        return ebb_bad_input(loader->error, "cannot read %s: %s", path, strerror(read_errno));
    }
    return text->bytes.count <= EBB_MAX_YAML_BYTES ||
           ebb_bad_input(loader->error, "%s exceeds the limit of %d MiB for a scenario", path,
                         EBB_MAX_YAML_BYTES >> 20);
}

/* Merges mappings key by key, unless `overlay` is tagged !replace. Any other value replaces `base`.
 */
static struct ebb_yaml *merge_values(struct ebb_arena *arena, struct ebb_yaml *base,
                                     struct ebb_yaml *overlay) {
    if (base->kind == EBB_YAML_MAPPING && overlay->kind == EBB_YAML_BLANK) {
        return base;
    }
    if (base->kind != EBB_YAML_MAPPING || overlay->kind != EBB_YAML_MAPPING || overlay->replaces) {
        return overlay;
    }
    struct ebb_map index = {.arena = ebb_arena_create()};
    for (size_t i = 0; i < base->children.count; i++) {
        const char *name = base->children.items[i]->name;
        *ebb_map_at(&index, name, strlen(name)) = i;
    }
    for (size_t i = 0; i < overlay->children.count; i++) {
        struct ebb_yaml *child = overlay->children.items[i];
        const size_t base_index = ebb_map_get(&index, child->name, strlen(child->name));
        if (base_index < base->children.count) {
            base->children.items[base_index] =
                merge_values(arena, base->children.items[base_index], child);
        } else {
            EBB_PUSH(arena, base->children, child);
        }
    }
    ebb_arena_destroy(index.arena);
    overlay->children = base->children;
    return overlay;
}

/* Whether the document defines the dotted key in nested form. */
static bool defines_key(struct ebb_arena *arena, const struct ebb_yaml *value, const char *key) {
    while (value != NULL && value->kind == EBB_YAML_MAPPING && !value->replaces && *key != '\0') {
        const size_t length = strcspn(key, ".");
        value = ebb_yaml_get(value, ebb_format(arena, "%.*s", (int)length, key));
        key += length + (key[length] == '.');
    }
    return value != NULL && value->kind != EBB_YAML_BLANK;
}

/* Removes from `base` the keys that are not inherited: `name`, and dotted keys that would override
 * a value of `derived`. */
static void remove_uninherited_keys(struct ebb_arena *arena, struct ebb_yaml *base,
                                    const struct ebb_yaml *derived) {
    size_t kept = 0;
    for (size_t i = 0; i < base->children.count; i++) {
        struct ebb_yaml *child = base->children.items[i];
        base->children.items[kept] = child;
        kept += strcmp(child->name, "name") != 0 &&
                (strchr(child->name, '.') == NULL || !defines_key(arena, derived, child->name));
    }
    base->children.count = kept;
}

static struct ebb_yaml *load_file(struct loader *loader, const char *path,
                                  const struct ebb_yaml *reference,
                                  const struct file_stack *parent);

static struct ebb_yaml *merge_over_base(struct loader *loader, struct ebb_yaml *derived,
                                        const struct ebb_yaml *name,
                                        const struct file_stack *stack) {
    struct ebb_arena *arena = loader->arena;
    if (name->kind != EBB_YAML_SCALAR) {
        (void)ebb_yaml_reject(name, "extends", loader->error, "expected a scenario's path, not %s",
                              ebb_yaml_describe(arena, name));
        return NULL;
    }
    const char *file = name->origin->name;
    const char *directory = ebb_format(arena, "%.*s", (int)(basename(file) - file), file);
    const bool relative = name->text[0] != '/' && name->text[0] != '~';
    const char *path = relative ? ebb_format(arena, "%s%s", directory, name->text)
                                : ebb_resolve_path(arena, directory, name->text);
    struct ebb_yaml *base = load_file(loader, path, name, stack);
    if (base == NULL) {
        return NULL;
    }
    remove_uninherited_keys(arena, base, derived);
    return merge_values(arena, base, derived);
}

[[nodiscard]] static bool check_can_load(struct loader *loader, const struct file_stack *stack) {
    for (const struct file_stack *frame = stack->parent; frame != NULL; frame = frame->parent) {
        if (strcmp(frame->path, stack->path) == 0) {
            return ebb_bad_input(loader->error, "%s extends itself", stack->path);
        }
    }
    if (++loader->file_count > MAX_FILES) {
        return ebb_bad_input(loader->error, "exceeds the limit of %d files", MAX_FILES);
    }
    return stack->parent == NULL || ebb_check_readable_file(stack->path, loader->error);
}

/* Removes `extends` and the x- keys from `root`, and returns the value of `extends`. */
static const struct ebb_yaml *extract_extends(struct ebb_yaml *root) {
    const struct ebb_yaml *extends = ebb_yaml_get(root, "extends");
    size_t kept = 0;
    for (size_t i = 0; i < root->children.count; i++) {
        struct ebb_yaml *child = root->children.items[i];
        root->children.items[kept] = child;
        kept += child != extends && strncmp(child->name, "x-", 2) != 0;
    }
    root->children.count = kept;
    return extends;
}

static struct ebb_yaml *load_file(struct loader *loader, const char *path,
                                  const struct ebb_yaml *reference,
                                  const struct file_stack *parent) {
    struct ebb_arena *arena = loader->arena;
    const struct ebb_yaml_origin *origin = ebb_create_file_origin(arena, path);
    const struct file_stack stack = {ebb_format(arena, "%s%s", origin->directory, basename(path)),
                                     parent};
    struct ebb_text text = {.arena = arena};
    if (!check_can_load(loader, &stack) || !read_file(loader, path, &text)) {
        ebb_yaml_locate(reference, reference != NULL ? "extends" : NULL, loader->error);
        return NULL;
    }
    struct ebb_yaml *root =
        ebb_yaml_read(arena, origin, ebb_text_string(&text), text.bytes.count, loader->error);
    if (root == NULL) {
        return NULL;
    }
    if (root->kind != EBB_YAML_MAPPING) {
        (void)ebb_yaml_reject(root, NULL, loader->error,
                              "expected a scenario, with lines of KEY: VALUE, not %s",
                              ebb_yaml_describe(arena, root));
        return NULL;
    }
    const struct ebb_yaml *extends = extract_extends(root);
    if (!ebb_yaml_has_value(extends)) {
        return root;
    }
    if (extends->kind != EBB_YAML_LIST) {
        return merge_over_base(loader, root, extends, &stack);
    }
    for (size_t i = extends->children.count; i > 0 && root != NULL; i--) {
        root = merge_over_base(loader, root, extends->children.items[i - 1], &stack);
    }
    return root;
}

struct ebb_yaml *ebb_document_read(struct ebb_arena *arena, const char *path,
                                   struct ebb_error *error) {
    struct loader loader = {.arena = arena, .error = error};
    return load_file(&loader, path, NULL, NULL);
}
