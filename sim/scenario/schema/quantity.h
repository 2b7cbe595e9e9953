/* Parses numbers with units. */
#ifndef EBB_SCENARIO_SCHEMA_QUANTITY_H
#define EBB_SCENARIO_SCHEMA_QUANTITY_H

#include <ebbsim/keys.h>

/* How a key type appears in messages and in the reference. */
struct ebb_type_description {
    const char *name;    /* "duration" */
    const char *example; /* "a duration such as 250ms" */
    const char *unit;    /* the base unit, or NULL */
};

const struct ebb_type_description *ebb_get_type_description(enum ebb_type type);

struct ebb_quantity {
    double value;       /* in base units */
    enum ebb_type type; /* EBB_NUMBER if it has no unit */
    const char *unit;   /* points to the unit in the parsed text */
    double scale;       /* the size of that unit in base units */
};

/* Parses a quantity and infers its type from the unit. */
[[nodiscard]] bool ebb_parse_any_quantity(const char *text, struct ebb_quantity *quantity);

#endif
