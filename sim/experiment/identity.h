/* Computes the identity of a point from its settings, input files, plug-ins, the simulator's
 * build and the versions of its libraries. */
#ifndef EBB_EXPERIMENT_IDENTITY_H
#define EBB_EXPERIMENT_IDENTITY_H

#include "results/study.h"

/* Caches file hashes. A file is hashed again only if its inode, size or ctime has changed. */
struct ebb_hash_cache;

struct ebb_hash_cache *ebb_create_hash_cache(struct ebb_arena *arena);

/* `platform_inputs` are those that a platform file refers to. If `record` is not NULL, it gets the
 * members `versions`, `inputs` and `plugins`. */
[[nodiscard]] bool ebb_compute_identity(struct ebb_hash_cache *hash_cache,
                                        const struct ebb_point *point,
                                        const ebb_names *platform_inputs,
                                        struct ebb_point_identity *identity, json_t *record,
                                        struct ebb_error *error);

#endif
