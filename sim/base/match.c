#include "base/match.h"

#include <string.h>

bool ebb_is_one_of(const char *text, const char *const *candidates) {
    while (*candidates != NULL && strcasecmp(text, *candidates) != 0) {
        candidates++;
    }
    return *candidates != NULL;
}

bool ebb_match_wildcard(const char *pattern, const char *name, size_t *length) {
    const char *star = strchr(pattern, '*');
    const size_t literal_length = strlen(pattern) - 1;
    if (star == NULL || strlen(name) < literal_length) {
        return false;
    }
    const size_t prefix_length = (size_t)(star - pattern);
    *length = strlen(name) - literal_length;
    return strncmp(pattern, name, prefix_length) == 0 &&
           strcmp(star + 1, name + prefix_length + *length) == 0;
}
