#include "base/string_set.h"

#include <string.h>

void ebb_add_to_string_set(struct ebb_arena *arena, struct ebb_string_set *set, const char *text) {
    set->seen.arena = arena;
    if (text != NULL && text[0] != '\0') {
        size_t *index = ebb_map_at(&set->seen, text, strlen(text));
        if (*index == EBB_ABSENT) {
            *index = set->strings.count;
            EBB_PUSH(arena, set->strings, ebb_format(arena, "%s", text));
        }
    }
}
