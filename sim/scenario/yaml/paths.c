#include "scenario/yaml/paths.h"

#include "base/files.h"

#include <ebbsim/text.h>

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns the directory of `path` with a trailing slash, canonicalized if it exists. */
static const char *get_real_directory(struct ebb_arena *arena, const char *path) {
    const char *directory = ebb_format(arena, "%.*s", (int)(basename(path) - path), path);
    char real[PATH_MAX];
    if (realpath(directory[0] != '\0' ? directory : ".", real) == NULL) {
        return directory;
    }
    return ebb_format(arena, "%s%s", real, real[1] != '\0' ? "/" : "");
}

const struct ebb_yaml_origin *ebb_create_text_origin(struct ebb_arena *arena, const char *name,
                                                     bool has_lines) {
    const struct ebb_yaml_origin origin = {
        .name = name, .directory = get_real_directory(arena, ""), .has_lines = has_lines};
    return ebb_copy(arena, &origin, sizeof origin);
}

const struct ebb_yaml_origin *ebb_create_file_origin(struct ebb_arena *arena, const char *path) {
    const char *directory = get_real_directory(arena, path);
    const char *previous =
        ebb_read_file_head(arena, ebb_format(arena, "%s%s", directory, EBB_LOCATION_FILE));
    const bool is_moved = previous[0] == '/' && strcmp(previous, directory) != 0;
    const struct ebb_yaml_origin origin = {path, directory, true, is_moved ? previous : NULL};
    return ebb_copy(arena, &origin, sizeof origin);
}

/* Returns the directory that `*path` is relative to, and strips a leading ~ from `*path`. */
static const char *get_base_directory(const char *directory, const char **path) {
    const char *home = getenv("HOME");
    if (strncmp(*path, "~/", 2) == 0 && home != NULL) {
        *path += 1;
        return home;
    }
    return **path == '/' ? "" : directory;
}

const char *ebb_resolve_path(struct ebb_arena *arena, const char *directory, const char *path) {
    const char *base = get_base_directory(directory, &path);
    const char *joined = ebb_format(arena, "%s%s", base, path);
    return ebb_format(arena, "%s%s", get_real_directory(arena, joined), basename(joined));
}

static const char *escape_glob(struct ebb_arena *arena, const char *text) {
    struct ebb_text pattern = {.arena = arena};
    for (const char *character = text; *character != '\0'; character++) {
        ebb_text_add(&pattern, "%s%c", strchr("*?[\\", *character) != NULL ? "\\" : "", *character);
    }
    return ebb_text_string(&pattern);
}

/* Returns the path that is to the directory `to` what `path` is to the directory `from`. */
static const char *rebase_path(struct ebb_arena *arena, const char *path, const char *from,
                               const char *to) {
    size_t common_length = 0;
    for (size_t i = 0; path[i] != '\0' && path[i] == from[i]; i++) {
        common_length = path[i] == '/' ? i + 1 : common_length;
    }
    /* `to` has no symbolic links, so removing a component equals going to the parent. */
    size_t length = strlen(to);
    for (const char *character = from + common_length; *character != '\0'; character++) {
        const char *slash = *character == '/' && length > 1 ? memrchr(to, '/', length - 1) : NULL;
        length = slash != NULL ? (size_t)(slash - to) + 1 : length;
    }
    return ebb_format(arena, "%.*s%s", (int)length, to, path + common_length);
}

const char *ebb_relocate_path(struct ebb_arena *arena, const struct ebb_yaml *scalar) {
    const struct ebb_yaml_origin *origin = scalar->origin;
    if (origin->previous_directory == NULL || scalar->text[0] != '/') {
        return scalar->text;
    }
    const char *path =
        rebase_path(arena, scalar->text, origin->previous_directory, origin->directory);
    if (access(path, F_OK) == 0) {
        return path;
    }
    const char *pattern =
        rebase_path(arena, scalar->text, escape_glob(arena, origin->previous_directory),
                    escape_glob(arena, origin->directory));
    glob_t matches = {};
    const bool has_match = glob(pattern, 0, NULL, &matches) == 0;
    globfree(&matches);
    return has_match ? pattern : scalar->text;
}

bool ebb_check_readable_file(const char *path, struct ebb_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        return ebb_bad_input(error, "cannot read %s: %s", path, strerror(errno));
    }
    return S_ISREG(status.st_mode) ||
           ebb_bad_input(error, "expected a file, but %s is %s", path,
                         S_ISDIR(status.st_mode) ? "a directory" : "a device or a pipe");
}

const char *ebb_expand_glob(struct ebb_arena *arena, const struct ebb_yaml *scalar,
                            struct ebb_yaml *list) {
    const char *path = ebb_relocate_path(arena, scalar);
    const char *directory = scalar->origin->directory;
    if (strpbrk(path, "*?[") == NULL ||
        access(ebb_resolve_path(arena, directory, path), F_OK) == 0) {
        return NULL;
    }
    const char *base = get_base_directory(directory, &path);
    const char *pattern = ebb_format(arena, "%s%s", escape_glob(arena, base), path);

    glob_t matches = {};
    if (glob(pattern, 0, NULL, &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            const char *match = ebb_format(arena, "%s", matches.gl_pathv[i]);
            EBB_PUSH(arena, list->children, ebb_yaml_create_scalar(arena, match, scalar));
        }
    }
    globfree(&matches);
    return pattern;
}
