/* Locking and atomic updates of an output directory that several processes and hosts share. A run
 * is written to a staging directory in work/ and then renamed into runs/. The locks are POSIX
 * byte-range locks on one file, so they work over NFS and are released when the process exits. */
#ifndef EBB_RESULTS_DIRECTORY_H
#define EBB_RESULTS_DIRECTORY_H

#include "results/study.h"

struct ebb_output_directory {
    struct ebb_arena *arena;
    const char *path;
    int lock_fd; /* opened once per process: closing any descriptor of the file releases all its
                    locks */
};

/* Creates the directory if necessary. Fails if results would overwrite unrelated files in it. */
[[nodiscard]] bool ebb_open_output_directory(struct ebb_arena *arena, const char *path,
                                             struct ebb_output_directory *directory,
                                             struct ebb_error *error);

/* The result supports only `ebb_is_run_locked`. */
struct ebb_output_directory ebb_open_output_directory_read_only(struct ebb_arena *arena,
                                                                const char *path);
void ebb_close_output_directory(const struct ebb_output_directory *directory);

/* Blocks until this process holds the table lock, which guards all cross-run files. */
[[nodiscard]] bool ebb_lock_tables(const struct ebb_output_directory *directory,
                                   struct ebb_error *error);
void ebb_unlock_tables(const struct ebb_output_directory *directory);

/* Every command that executes the stored study holds the study lock in shared mode until it closes
 * the directory. Replacing the study requires it in exclusive mode. */
[[nodiscard]] bool ebb_try_lock_study_exclusive(const struct ebb_output_directory *directory);
void ebb_lock_study_shared(const struct ebb_output_directory *directory);

/* Returns false if another process holds the lock of the run. */
bool ebb_try_lock_run(const struct ebb_output_directory *directory, const char *run_name);
void ebb_unlock_run(const struct ebb_output_directory *directory, const char *run_name);
bool ebb_is_run_locked(const struct ebb_output_directory *directory, const char *run_name);

/* Creates an empty directory for a locked run. Returns its path, or NULL on error. */
[[nodiscard]] const char *ebb_create_staging_directory(const struct ebb_output_directory *directory,
                                                       const char *run_name,
                                                       struct ebb_error *error);

/* Moves a finished run to runs/`run_name`, replacing any earlier result. */
[[nodiscard]] bool ebb_commit_run(const struct ebb_output_directory *directory,
                                  const char *staging_directory, const char *run_name,
                                  struct ebb_error *error);

/* Removes the staging directories of runs that no process has locked, and no other file. */
void ebb_remove_stale_staging_directories(const struct ebb_output_directory *directory);

/* Renames `from` to `to`, replacing any existing directory. */
[[nodiscard]] bool ebb_replace_directory(const struct ebb_output_directory *directory,
                                         const char *from, const char *to, struct ebb_error *error);

#endif
