#include "base/files.h"

#include <ebbsim/text.h>

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *ebb_join_path(struct ebb_arena *arena, const char *directory, const char *name) {
    return ebb_format(arena, "%s/%s", directory, name);
}

bool ebb_path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

static char *read_file_part(struct ebb_arena *arena, const char *path, bool is_tail) {
    char part[4096] = "";
    constexpr long MAX_LENGTH = sizeof part - 1;
    FILE *file = fopen(path, "re");
    if (file != NULL) {
        if (is_tail) {
            /* Fails for a shorter file, which is then read from its start. */
            (void)fseek(file, -MAX_LENGTH, SEEK_END);
        }
        part[fread(part, 1, MAX_LENGTH, file)] = '\0';
        fclose(file);
    }
    return ebb_format(arena, "%s", part);
}

char *ebb_read_file_head(struct ebb_arena *arena, const char *path) {
    return read_file_part(arena, path, false);
}

char *ebb_read_file_tail(struct ebb_arena *arena, const char *path) {
    return read_file_part(arena, path, true);
}

char *ebb_read_descriptor(struct ebb_arena *arena, int descriptor) {
    const off_t size = lseek(descriptor, 0, SEEK_END);
    char *text = ebb_allocate(arena, (size_t)EBB_MAX(size, 0) + 1, 1);
    if (size > 0 && pread(descriptor, text, (size_t)size, 0) < 0) {
        text[0] = '\0';
    }
    return text;
}

const char *ebb_read_file(struct ebb_arena *arena, const char *path, struct ebb_error *error) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        ebb_error_set(error, EBB_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    const char *text = ebb_read_descriptor(arena, file);
    close(file);
    return text;
}

ebb_names ebb_list_directory(struct ebb_arena *arena, const char *directory) {
    ebb_names names = {};
    struct dirent **entries = NULL;
    const int count = scandir(directory, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.') {
            EBB_PUSH(arena, names, ebb_format(arena, "%s", entries[i]->d_name));
        }
        free(entries[i]);
    }
    free(entries);
    return names;
}

ebb_names ebb_list_files_recursively(struct ebb_arena *arena, const char *directory) {
    ebb_names pending = ebb_list_directory(arena, directory);
    ebb_names files = {};
    for (size_t i = 0; i < pending.count; i++) {
        const char *path = ebb_join_path(arena, directory, pending.items[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            const ebb_names children = ebb_list_directory(arena, path);
            for (size_t j = 0; j < children.count; j++) {
                EBB_PUSH(arena, pending, ebb_join_path(arena, pending.items[i], children.items[j]));
            }
        } else {
            EBB_PUSH(arena, files, pending.items[i]);
        }
    }
    return files;
}

bool ebb_create_directories(const char *path, struct ebb_error *error) {
    char *prefix = ebb_format(NULL, "%s/", path);
    bool ok = true;
    for (char *slash = strchr(prefix + 1, '/'); ok && slash != NULL;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = mkdir(prefix, 0777) == 0 || errno == EEXIST ||
             ebb_fail_with_errno(error, "create the directory", prefix);
        *slash = '/';
    }
    free(prefix);
    return ok;
}

const char *ebb_create_numbered_directory(struct ebb_arena *arena, const char *parent,
                                          struct ebb_error *error) {
    if (!ebb_create_directories(parent, error)) {
        return NULL;
    }
    for (size_t number = 1;; number++) {
        const char *path = ebb_format(arena, "%s/%zu", parent, number);
        if (mkdir(path, 0777) == 0) {
            return path;
        }
        if (errno != EEXIST) {
            (void)ebb_fail_with_errno(error, "create the directory", path);
            return NULL;
        }
    }
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    remove(path);
    return 0;
}

void ebb_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool ebb_write_file_atomically(const char *path, void (*write)(FILE *out, const void *data),
                               const void *data, struct ebb_error *error) {
    char *temporary_path = ebb_format(NULL, "%s.part", path);
    FILE *file = fopen(temporary_path, "we");
    bool ok = file != NULL;
    if (ok) {
        write(file, data);
        ok = !ferror(file);
        ok = fclose(file) == 0 && ok && rename(temporary_path, path) == 0;
    }
    if (!ok) {
        (void)ebb_fail_with_errno(error, "write", path);
        unlink(temporary_path);
    }
    free(temporary_path);
    return ok;
}

static void write_text(FILE *out, const void *text) {
    fputs(text, out);
}

bool ebb_write_text_file(const char *path, const char *text, struct ebb_error *error) {
    return ebb_write_file_atomically(path, write_text, text, error);
}
