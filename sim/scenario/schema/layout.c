#include "scenario/schema/layout.h"

size_t ebb_get_item_size(const struct ebb_key *key) {
    switch (key->type) {
    case EBB_BOOL:
        return sizeof(bool);
    case EBB_CHOICE:
        return sizeof(int);
    case EBB_INTERVAL:
        return sizeof(struct ebb_interval);
    case EBB_TEXT:
    case EBB_FILE:
        return sizeof(const char *);
    case EBB_GROUP:
        return key->keys->size;
    case EBB_STRATEGY:
        return sizeof(struct ebb_selection);
    default:
        return sizeof(double);
    }
}

size_t ebb_get_member_size(const struct ebb_key *key) {
    if (key->shape != EBB_ONE) {
        return sizeof(struct ebb_untyped_vector);
    }
    return key->type == EBB_GROUP && key->optional ? sizeof(void *) : ebb_get_item_size(key);
}
