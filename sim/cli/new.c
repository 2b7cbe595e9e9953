#include "cli/new.h"
#include "base/shell.h"
#include "experiment/schemas.h"
#include "scenario/schema/top_level.h"
#include "scenario/yaml/paths.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char plugin_cmake[] = {
#embed "plugin.cmake" suffix(, 0)
};

void ebb_print_templates(const char *indent, FILE *out) {
    for (const struct ebb_template *entry = ebb_templates; entry->kind != NULL; entry++) {
        fprintf(out, "%s%s\n", indent, entry->kind);
    }
}

[[nodiscard]] static const struct ebb_template *
find_template(struct ebb_arena *arena, const char *kind, struct ebb_error *error) {
    ebb_names kinds = {};
    for (const struct ebb_template *found = ebb_templates; found->kind != NULL; found++) {
        if (strcmp(found->kind, kind) == 0) {
            return found;
        }
        EBB_PUSH(arena, kinds, found->kind);
    }
    (void)ebb_reject_unknown_name(&kinds, "kind", kind, error);
    return NULL;
}

static bool has_sibling_key(const struct ebb_keys *keys, const char *kind, const char *name) {
    bool selects = false;
    bool has_name = false;
    for (const struct ebb_key *key = keys != NULL ? keys->keys : NULL;
         key != NULL && key->name != NULL; key++) {
        selects = selects || (key->type == EBB_STRATEGY && strcmp(key->kind, kind) == 0);
        has_name = has_name || strcmp(key->name, name) == 0;
    }
    return selects && has_name;
}

/* A strategy's name becomes a sibling of the key that selects it, and a model's name becomes a
 * top-level key. Neither may collide with an existing key. */
static bool is_name_reserved(struct ebb_arena *arena, const char *kind, const char *name) {
    const struct ebb_registry *registry = ebb_registry_create(arena, ebb_study_schemas);
    bool reserved = ebb_registry_find_strategy(registry, kind, name) != NULL ||
                    ebb_is_reserved_name(arena, registry, name) || ebb_yaml_is_null_literal(name);
    for (size_t i = 0; i < registry->models.count; i++) {
        reserved = reserved || has_sibling_key(registry->models.items[i].model->keys, kind, name);
    }
    return reserved;
}

[[nodiscard]] static bool check_name(struct ebb_arena *arena, const char *kind, const char *name,
                                     struct ebb_error *error) {
    if (!isalpha((unsigned char)name[0]) || strcmp(ebb_file_name(arena, name), name) != 0) {
        return ebb_bad_input(error,
                             "expected a name of letters, digits, - and _ that starts with a "
                             "letter, not '%s'",
                             name);
    }
    return !is_name_reserved(arena, kind, name) ||
           ebb_bad_input(error, "ebbsim uses the name '%s' already; choose another", name);
}

/* The CMake package is in cmake/ebbsim next to the library, in both the build tree and an
 * installation. */
static const char *get_package_directory(struct ebb_arena *arena) {
    Dl_info library = {};
    const char *path = dladdr(plugin_cmake, &library) != 0 ? library.dli_fname : "";
    return ebb_format(arena, "%scmake/ebbsim", ebb_create_file_origin(arena, path)->directory);
}

static const char *replace_all(struct ebb_arena *arena, const char *text, const char *placeholder,
                               const char *replacement) {
    struct ebb_text result = {.arena = arena};
    for (const char *match = NULL; (match = strstr(text, placeholder)) != NULL;
         text = match + strlen(placeholder)) {
        ebb_text_add(&result, "%.*s%s", (int)(match - text), text, replacement);
    }
    ebb_text_add(&result, "%s", text);
    return ebb_text_string(&result);
}

[[nodiscard]] static bool write_new_file(struct ebb_arena *arena, const char *directory,
                                         const char *name, const char *text,
                                         struct ebb_error *error) {
    const char *path = ebb_format(arena, "%s/%s", directory, name);
    FILE *file = fopen(path, "wx");
    const bool written = file != NULL && fputs(text, file) >= 0;
    return (file != NULL && fclose(file) == 0 && written) ||
           ebb_fail(error, "cannot write %s: %s", path, strerror(errno));
}

bool ebb_create_plugin(struct ebb_arena *arena, const char *kind, const char *directory, FILE *out,
                       struct ebb_error *error) {
    const size_t length = strlen(directory);
    directory = ebb_format(arena, "%.*s",
                           (int)length - (length > 1 && directory[length - 1] == '/'), directory);
    const char *name = basename(directory);
    const struct ebb_template *source_template = find_template(arena, kind, error);
    if (source_template == NULL || !check_name(arena, kind, name, error)) {
        return false;
    }
    if (mkdir(directory, 0777) != 0) {
        return ebb_bad_input(error, "cannot create the directory %s: %s", directory,
                             strerror(errno));
    }
    const char *cmake = replace_all(arena, replace_all(arena, plugin_cmake, "@NAME@", name),
                                    "@PACKAGE@", get_package_directory(arena));
    if (!write_new_file(arena, directory, "plugin.c",
                        replace_all(arena, source_template->plugin, "@NAME@", name), error) ||
        !write_new_file(arena, directory, "scenario.yaml",
                        replace_all(arena, source_template->scenario, "@NAME@", name), error) ||
        !write_new_file(arena, directory, "CMakeLists.txt", cmake, error)) {
        return false;
    }
    const char *quoted_directory = ebb_quote_shell_argument(arena, directory);
    fprintf(out,
            "Wrote plugin.c, scenario.yaml and CMakeLists.txt in %s. Build it and run it:\n\n"
            "  cmake -S %s -B %s/build && cmake --build %s/build\n  ebbsim run %s/scenario.yaml\n",
            directory, quoted_directory, quoted_directory, quoted_directory, quoted_directory);
    return true;
}
