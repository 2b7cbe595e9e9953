#include "scenario/schema/dotted_key.h"

#include <ebbsim/text.h>

#include <string.h>

const char *ebb_key_strip_prefix(const char *key, const char *prefix) {
    const size_t length = strlen(prefix);
    if (strncmp(key, prefix, length) != 0 || (key[length] != '\0' && key[length] != '.')) {
        return NULL;
    }
    return key + length + (key[length] == '.');
}

bool ebb_key_has_prefix(const char *key, const char *prefix) {
    return ebb_key_strip_prefix(key, prefix) != NULL;
}

const char *ebb_key_get_first_component(struct ebb_arena *arena, const char *key) {
    return ebb_format(arena, "%.*s", (int)strcspn(key, "."), key);
}

size_t ebb_key_get_depth(const char *key) {
    size_t depth = 0;
    for (; *key != '\0'; key++) {
        depth += *key == '.';
    }
    return depth;
}
