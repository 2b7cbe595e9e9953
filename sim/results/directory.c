#include "results/directory.h"

#include <ebbsim/map.h>
#include <ebbsim/text.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr char DISCARDED_NAME[] = "discarded";

/* Offsets of the byte-range locks in the lock file. */
enum lock_offset {
    TABLE_LOCK_OFFSET,
    STUDY_LOCK_OFFSET, /* held in shared mode by every command that executes the study */
    FIRST_RUN_LOCK_OFFSET,
};

static bool apply_lock(const struct ebb_output_directory *directory, int command, short type,
                       off_t offset) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
    return fcntl(directory->lock_fd, command, &range) == 0 &&
           (command != F_GETLK || range.l_type != F_UNLCK);
}

static off_t get_run_lock_offset(const char *run_name) {
    return FIRST_RUN_LOCK_OFFSET + (off_t)(ebb_hash(run_name, strlen(run_name), 0) >> 16);
}

[[nodiscard]] static bool check_directory_usable(struct ebb_arena *arena, const char *path,
                                                 struct ebb_error *error) {
    static const char *const names[] = {
        EBB_SCENARIO_FILE,        EBB_RUNS_TABLE,      EBB_SUMMARY_TABLE,
        EBB_DIFFERENCES_TABLE,    EBB_REPORT_PAGE,     EBB_RUNS_DIRECTORY,
        EBB_REPORT_METADATA_FILE, EBB_PLOTS_DIRECTORY, EBB_STAGING_DIRECTORY,
        EBB_ARCHIVE_DIRECTORY,    EBB_SLURM_DIRECTORY, EBB_SINGLE_RUNS_DIRECTORY,
        EBB_WARNINGS_FILE,
    };
    struct stat status;
    if (path[0] == '\0' || (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))) {
        return ebb_bad_input(error, "'%s' is not a directory; choose another with --out", path);
    }
    for (size_t i = 0; i < EBB_COUNT(names); i++) {
        /* Test the entry before the lock file, because a concurrent command creates the lock file
         * first. */
        if (ebb_path_exists(ebb_join_path(arena, path, names[i])) &&
            !ebb_path_exists(ebb_join_path(arena, path, EBB_LOCK_FILE)) &&
            !ebb_path_exists(ebb_join_path(arena, path, EBB_STUDY_FILE))) {
            return ebb_bad_input(error,
                                 "%s is not an output directory, and results would replace its %s; "
                                 "choose another with --out",
                                 path, names[i]);
        }
    }
    return true;
}

bool ebb_open_output_directory(struct ebb_arena *arena, const char *path,
                               struct ebb_output_directory *directory, struct ebb_error *error) {
    *directory = (struct ebb_output_directory){.arena = arena, .path = path, .lock_fd = -1};
    if (!check_directory_usable(arena, path, error) || !ebb_create_directories(path, error)) {
        return false;
    }
    directory->lock_fd =
        open(ebb_join_path(arena, path, EBB_LOCK_FILE), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (directory->lock_fd < 0) {
        return ebb_fail_with_errno(error, "write to", path);
    }
    return ebb_create_directories(ebb_join_path(arena, path, EBB_RUNS_DIRECTORY), error) &&
           ebb_create_directories(ebb_join_path(arena, path, EBB_STAGING_DIRECTORY), error);
}

struct ebb_output_directory ebb_open_output_directory_read_only(struct ebb_arena *arena,
                                                                const char *path) {
    return (struct ebb_output_directory){
        .arena = arena,
        .path = path,
        .lock_fd = open(ebb_join_path(arena, path, EBB_LOCK_FILE), O_RDONLY | O_CLOEXEC)};
}

void ebb_close_output_directory(const struct ebb_output_directory *directory) {
    close(directory->lock_fd);
}

bool ebb_lock_tables(const struct ebb_output_directory *directory, struct ebb_error *error) {
    return apply_lock(directory, F_SETLKW, F_WRLCK, TABLE_LOCK_OFFSET) ||
           ebb_fail(error, "cannot lock %s: %s; results need a file system with POSIX locks",
                    directory->path, strerror(errno));
}

void ebb_unlock_tables(const struct ebb_output_directory *directory) {
    apply_lock(directory, F_SETLK, F_UNLCK, TABLE_LOCK_OFFSET);
}

bool ebb_try_lock_study_exclusive(const struct ebb_output_directory *directory) {
    return apply_lock(directory, F_SETLK, F_WRLCK, STUDY_LOCK_OFFSET);
}

void ebb_lock_study_shared(const struct ebb_output_directory *directory) {
    apply_lock(directory, F_SETLK, F_RDLCK, STUDY_LOCK_OFFSET);
}

bool ebb_try_lock_run(const struct ebb_output_directory *directory, const char *run_name) {
    /* If locking is unsupported, a run may execute twice. The atomic rename makes that harmless. */
    return apply_lock(directory, F_SETLK, F_WRLCK, get_run_lock_offset(run_name)) ||
           (errno != EAGAIN && errno != EACCES);
}

void ebb_unlock_run(const struct ebb_output_directory *directory, const char *run_name) {
    apply_lock(directory, F_SETLK, F_UNLCK, get_run_lock_offset(run_name));
}

bool ebb_is_run_locked(const struct ebb_output_directory *directory, const char *run_name) {
    return apply_lock(directory, F_GETLK, F_WRLCK, get_run_lock_offset(run_name));
}

static const char *generate_staging_path(const struct ebb_output_directory *directory,
                                         const char *run_name) {
    uint64_t random_suffix = (uint64_t)getpid();
    (void)!getrandom(&random_suffix, sizeof random_suffix, 0);
    return ebb_format(directory->arena, "%s/%s/%s.%016" PRIx64, directory->path,
                      EBB_STAGING_DIRECTORY, run_name, random_suffix);
}

const char *ebb_create_staging_directory(const struct ebb_output_directory *directory,
                                         const char *run_name, struct ebb_error *error) {
    const char *path = generate_staging_path(directory, run_name);
    return mkdir(path, 0777) == 0 || ebb_fail_with_errno(error, "create the directory", path)
               ? path
               : NULL;
}

/* Renames before deleting, so that a partly deleted directory is never read as a run. */
static void remove_directory_atomically(const struct ebb_output_directory *directory,
                                        const char *path) {
    const char *temporary_path = generate_staging_path(directory, DISCARDED_NAME);
    if (rename(path, temporary_path) == 0) {
        ebb_remove_tree(temporary_path);
    }
}

bool ebb_replace_directory(const struct ebb_output_directory *directory, const char *from,
                           const char *to, struct ebb_error *error) {
    if (ebb_path_exists(to) && ebb_path_exists(from)) {
        remove_directory_atomically(directory, to);
    }
    return rename(from, to) == 0 || ebb_fail_with_errno(error, "create", to);
}

/* Whether `generate_staging_path` can have named the entry `run_name` + `suffix`. */
static bool is_staging_entry(const char *run_name, const char *suffix) {
    struct ebb_point_identity identity;
    size_t repetition = 0;
    return (strcmp(run_name, DISCARDED_NAME) == 0 ||
            ebb_parse_run_name(run_name, &identity, &repetition)) &&
           suffix[0] == '.' && strlen(suffix + 1) == 16 &&
           strspn(suffix + 1, "0123456789abcdef") == 16;
}

void ebb_remove_stale_staging_directories(const struct ebb_output_directory *directory) {
    const char *staging_root =
        ebb_join_path(directory->arena, directory->path, EBB_STAGING_DIRECTORY);
    const ebb_names entries = ebb_list_directory(directory->arena, staging_root);
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        const char *run_name =
            ebb_format(directory->arena, "%.*s", (int)strcspn(entry, "."), entry);
        if (is_staging_entry(run_name, entry + strlen(run_name)) &&
            !ebb_is_run_locked(directory, run_name)) {
            remove_directory_atomically(directory,
                                        ebb_join_path(directory->arena, staging_root, entry));
        }
    }
}

bool ebb_commit_run(const struct ebb_output_directory *directory, const char *staging_directory,
                    const char *run_name, struct ebb_error *error) {
    return ebb_replace_directory(
        directory, staging_directory,
        ebb_get_run_directory(directory->arena, directory->path, EBB_RUNS_DIRECTORY, run_name),
        error);
}
