/* The memory layout of the struct member that a key declares. */
#ifndef EBB_SCENARIO_SCHEMA_LAYOUT_H
#define EBB_SCENARIO_SCHEMA_LAYOUT_H

#include <ebbsim/keys.h>

/* The layout of any EBB_VECTOR. */
struct ebb_untyped_vector {
    void *items;
    size_t count;
    size_t capacity;
};

/* The size in bytes of one value of the key's type. */
size_t ebb_get_item_size(const struct ebb_key *key);

/* The size in bytes of the member, which may be a vector or a pointer. */
size_t ebb_get_member_size(const struct ebb_key *key);

#endif
