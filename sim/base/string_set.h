#ifndef EBB_BASE_STRING_SET_H
#define EBB_BASE_STRING_SET_H

#include <ebbsim/map.h>
#include <ebbsim/text.h>

/* Distinct strings, in insertion order. Zero-initialized, it is empty. */
struct ebb_string_set {
    struct ebb_map seen;
    ebb_names strings;
};

/* Adds a copy of `text`, unless it is NULL, empty or already in the set. */
void ebb_add_to_string_set(struct ebb_arena *arena, struct ebb_string_set *set, const char *text);

#endif
