/* Maps the address of a decoded member to its source location, for errors found after decoding. */
#ifndef EBB_SCENARIO_DECODE_SOURCE_MAP_H
#define EBB_SCENARIO_DECODE_SOURCE_MAP_H

#include "scenario/decode/input.h"

struct ebb_source_map_entry {
    const char *member;
    size_t size;
    const struct ebb_input *input;
};

struct ebb_source_map {
    EBB_VECTOR(struct ebb_source_map_entry) entries;
};

/* Prefixes the error with the file, line and key from which `size` bytes at `member` were decoded.
 */
void ebb_source_map_locate(const struct ebb_source_map *source_map, const void *member, size_t size,
                           struct ebb_error *error);

#endif
