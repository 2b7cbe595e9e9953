/* Matching names. */
#ifndef EBB_BASE_MATCH_H
#define EBB_BASE_MATCH_H

#include <stddef.h>

/* Case-insensitive. `candidates` is NULL-terminated. */
bool ebb_is_one_of(const char *text, const char *const *candidates);

/* Whether `name` matches a pattern with one `*`; `length` gets the length that the `*` matches. */
bool ebb_match_wildcard(const char *pattern, const char *name, size_t *length);

#endif
