/* Files and directories. Writes are atomic. */
#ifndef EBB_BASE_FILES_H
#define EBB_BASE_FILES_H

#include <ebbsim/text.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define EBB_BYTE_ORDER_MARK "\xef\xbb\xbf"

char *ebb_join_path(struct ebb_arena *arena, const char *directory, const char *name);
bool ebb_path_exists(const char *path);

/* Sets the error "cannot VERB PATH: strerror(errno)" and returns false. */
#define ebb_fail_with_errno(error, verb, path)                                                     \
    ebb_fail(error, "cannot %s %s: %s", verb, path, strerror(errno))

/* Returns the first 4,095 bytes of a file, or "" if it cannot be read. */
char *ebb_read_file_head(struct ebb_arena *arena, const char *path);

/* The same for the last 4,095 bytes. */
char *ebb_read_file_tail(struct ebb_arena *arena, const char *path);

/* Returns the full contents of a seekable file, regardless of its current offset. */
char *ebb_read_descriptor(struct ebb_arena *arena, int descriptor);

[[nodiscard]] const char *ebb_read_file(struct ebb_arena *arena, const char *path,
                                        struct ebb_error *error);

/* Returns the sorted entry names without hidden ones; empty if `directory` cannot be read. */
ebb_names ebb_list_directory(struct ebb_arena *arena, const char *directory);

/* Returns the paths of all files under `directory`, relative to it. */
ebb_names ebb_list_files_recursively(struct ebb_arena *arena, const char *directory);

/* Creates missing parent directories too. */
[[nodiscard]] bool ebb_create_directories(const char *path, struct ebb_error *error);

/* Creates PARENT/N for the smallest unused N >= 1, and returns its path. */
[[nodiscard]] const char *ebb_create_numbered_directory(struct ebb_arena *arena, const char *parent,
                                                        struct ebb_error *error);

void ebb_remove_tree(const char *path);

/* Replaces `path` with the output of `write`. Concurrent writers of one path are not
 * supported. */
[[nodiscard]] bool ebb_write_file_atomically(const char *path,
                                             void (*write)(FILE *out, const void *data),
                                             const void *data, struct ebb_error *error);
[[nodiscard]] bool ebb_write_text_file(const char *path, const char *text, struct ebb_error *error);

#endif
