#include "experiment/identity.h"

#include <ebbsim/map.h>
#include <ebbsim/text.h>

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <gsl/gsl_version.h>
#include <igraph_version.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct file_version {
    ino_t inode;
    off_t size;
    struct timespec change_time;
};

struct cached_file {
    struct file_version file_version;
    uint64_t hash;
};

struct ebb_hash_cache {
    struct ebb_arena *arena;
    struct ebb_map index_by_path;
    EBB_VECTOR(struct cached_file) files;
    const char *build;
    const char *simgrid;
};

static const char library_anchor; /* its address identifies this library's segments */

/* Hashes the ELF notes, which include the build ID, of the loaded object that contains
 * `library_anchor`. */
static int hash_build_notes(struct dl_phdr_info *object, size_t, void *result) {
    bool is_this_library = false;
    uint64_t hash = 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        is_this_library |=
            segment->p_type == PT_LOAD && (uintptr_t)&library_anchor - start < segment->p_memsz;
        if (segment->p_type == PT_NOTE) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): dl_phdr_info holds integer addresses
            hash = ebb_hash((const void *)start, segment->p_memsz, hash);
        }
    }
    *(uint64_t *)result = hash;
    return is_this_library;
}

struct ebb_hash_cache *ebb_create_hash_cache(struct ebb_arena *arena) {
    struct ebb_hash_cache *hash_cache = EBB_NEW(arena, struct ebb_hash_cache, 1);
    hash_cache->arena = arena;
    hash_cache->index_by_path.arena = arena;
    hash_cache->simgrid = ebb_get_simgrid_version(arena);
    uint64_t build = 0;
    dl_iterate_phdr(hash_build_notes, &build);
    hash_cache->build = ebb_format(arena, "%016" PRIx64, build);
    return hash_cache;
}

static bool hash_contents(const char *path, uint64_t *hash) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    char block[1 << 16];
    ssize_t size = 0;
    while ((size = read(descriptor, block, sizeof block)) > 0) {
        XXH3_64bits_update(state, block, (size_t)size);
    }
    *hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    close(descriptor);
    return size == 0;
}

/* `is_loaded` is true for a plug-in: its first hash is kept, because replacing the file does not
 * change the loaded code. */
[[nodiscard]] static bool hash_file(struct ebb_hash_cache *hash_cache, const char *path,
                                    bool is_loaded, uint64_t *hash, struct ebb_error *error) {
    size_t *index = ebb_map_at(&hash_cache->index_by_path, path, strlen(path));
    if (*index == EBB_ABSENT) {
        *index = hash_cache->files.count;
        EBB_PUSH(hash_cache->arena, hash_cache->files, {.file_version.size = -1});
    }
    struct cached_file *cached_file = &hash_cache->files.items[*index];
    if (!is_loaded || cached_file->file_version.size < 0) {
        struct stat status;
        const bool found = stat(path, &status) == 0;
        if (!found || !S_ISREG(status.st_mode)) {
            return ebb_bad_input(error, "cannot read %s: %s", path,
                                 found ? "an input must be a regular file" : strerror(errno));
        }
        const struct file_version file_version = {status.st_ino, status.st_size, status.st_ctim};
        if (memcmp(&file_version, &cached_file->file_version, sizeof file_version) != 0 &&
            !hash_contents(path, &cached_file->hash)) {
            return ebb_bad_input(error, "cannot read %s: %s", path, strerror(errno));
        }
        cached_file->file_version = file_version;
    }
    *hash = cached_file->hash;
    return true;
}

static json_t *encode_hash(uint64_t hash) {
    return json_sprintf("%016" PRIx64, hash);
}

struct accumulator {
    struct ebb_hash_cache *hash_cache;
    uint64_t hash;
};

[[nodiscard]] static bool add_files(struct accumulator *accumulator, const char *const *paths,
                                    size_t count, bool is_loaded, json_t *list,
                                    struct ebb_error *error) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = 0;
        if (!hash_file(accumulator->hash_cache, paths[i], is_loaded, &hash, error)) {
            return false;
        }
        accumulator->hash = ebb_hash(&hash, sizeof hash, accumulator->hash);
        json_t *path = ebb_json_from_string(paths[i]);
        json_object_set_new(list, json_string_value(path), encode_hash(hash));
        json_decref(path);
    }
    return true;
}

static void add_version(struct accumulator *accumulator, json_t *versions, const char *library,
                        const char *version) {
    accumulator->hash = ebb_hash(version, strlen(version), accumulator->hash);
    json_object_set_new(versions, library, ebb_json_from_string(version));
}

/* Returns a new reference to the `versions` member of run.json. The C library counts because its
 * transcendental functions are not correctly rounded. */
static json_t *add_versions(struct accumulator *accumulator, const struct ebb_point *point) {
    json_t *versions = json_object();
    add_version(accumulator, versions, "ebbsim", EBB_VERSION);
    add_version(accumulator, versions, "build", accumulator->hash_cache->build);
    add_version(accumulator, versions, "simgrid", accumulator->hash_cache->simgrid);
    add_version(accumulator, versions, "gsl", gsl_version);
    const char *igraph_release = NULL;
    igraph_version(&igraph_release, NULL, NULL, NULL);
    add_version(accumulator, versions, "igraph", igraph_release);
    add_version(accumulator, versions, "glibc", gnu_get_libc_version());
    for (size_t i = 0; i < point->sections.count; i++) {
        for (const struct ebb_library *library = point->sections.items[i].model->libraries;
             library != NULL && library->name != NULL; library++) {
            add_version(accumulator, versions, library->name, library->get_version());
        }
    }
    return versions;
}

bool ebb_compute_identity(struct ebb_hash_cache *hash_cache, const struct ebb_point *point,
                          const ebb_names *platform_inputs, struct ebb_point_identity *identity,
                          json_t *record, struct ebb_error *error) {
    const uint64_t settings = ebb_hash(point->identity, strlen(point->identity), point->seed);
    struct accumulator accumulator = {hash_cache, settings};
    json_t *versions = add_versions(&accumulator, point);
    json_t *inputs = json_object();
    json_t *plugins = json_object();
    const bool ok =
        add_files(&accumulator, point->inputs.items, point->inputs.count, false, inputs, error) &&
        add_files(&accumulator, platform_inputs->items, platform_inputs->count, false, inputs,
                  error) &&
        add_files(&accumulator, point->plugins.items, point->plugins.count, true, plugins, error);
    *identity = (struct ebb_point_identity){settings >> 16, (uint32_t)accumulator.hash};
    json_t *members =
        json_pack("{so so so}", "versions", versions, "inputs", inputs, "plugins", plugins);
    json_object_update(record, members);
    json_decref(members);
    return ok;
}
