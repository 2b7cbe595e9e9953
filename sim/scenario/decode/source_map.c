#include "scenario/decode/source_map.h"

/* Uses the smallest entry whose address range contains the member. */
void ebb_source_map_locate(const struct ebb_source_map *source_map, const void *member, size_t size,
                           struct ebb_error *error) {
    const struct ebb_source_map_entry *best = NULL;
    for (size_t i = 0; i < source_map->entries.count; i++) {
        const struct ebb_source_map_entry *entry = &source_map->entries.items[i];
        const uintptr_t offset = (uintptr_t)member - (uintptr_t)entry->member;
        if (offset < entry->size && size <= entry->size - offset &&
            (best == NULL || entry->size <= best->size)) {
            best = entry;
        }
    }
    if (best != NULL) {
        ebb_input_locate(best->input, error);
    } else if (source_map->entries.count > 0) {
        const struct ebb_input *root = source_map->entries.items[0].input;
        while (root->parent != NULL) {
            root = root->parent;
        }
        ebb_error_prefix(error, "%s: ", root->location->origin->name);
    }
}
