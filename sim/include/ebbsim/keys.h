/* Scenario key declarations. A key is declared once, next to the struct member that receives its
 * value. Validation, `ebbsim list`, the resolved scenario and the reference page are derived from
 * the declaration. */
#ifndef EBBSIM_KEYS_H
#define EBBSIM_KEYS_H

#include <ebbsim/error.h>
#include <ebbsim/memory.h>

#include <math.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* The key types, each with the C type of its member. Quantities are written with a unit and stored
 * in base units. If a key is absent and has no default, its member is NAN, EBB_UNSET, NULL, false,
 * -1 (a choice) or an empty vector. */
enum ebb_type {
    EBB_BOOL = 1,  /* bool */
    EBB_INTEGER,   /* int64_t */
    EBB_NUMBER,    /* double */
    EBB_SHARE,     /* double from 0 to 1; 0.05 or 5% */
    EBB_DURATION,  /* double, seconds */
    EBB_BYTES,     /* double, bytes */
    EBB_BANDWIDTH, /* double, bytes per second */
    EBB_FLOPS,     /* double, operations (per second for a host's speed); 1Gf */
    EBB_FREQUENCY, /* double, hertz */
    EBB_ENERGY,    /* double, joules */
    EBB_DISTANCE,  /* double, metres */
    EBB_VELOCITY,  /* double, metres per second */
    EBB_POWER,     /* double, watts */
    EBB_INTERVAL,  /* struct ebb_interval; [low, high] */
    EBB_TEXT,      /* const char * */
    EBB_CHOICE,    /* int or an enum: the index into `choices` */
    EBB_FILE,      /* const char *: an input's absolute path. In a list, globs are expanded. */
    EBB_GROUP,     /* the struct that `keys` describes; a const pointer to it if `optional` */
    EBB_STRATEGY,  /* struct ebb_selection; parameters come from the sibling key of its name */
};

enum ebb_shape {
    EBB_ONE,
    EBB_LIST,  /* EBB_VECTOR of the type. A single item is read as a one-item list. */
    EBB_NAMED, /* EBB_VECTOR(struct ebb_entry): a mapping with user-defined keys, in file order */
};

#define EBB_UNSET INT64_MIN

struct ebb_interval {
    double low;
    double high;
};

struct ebb_entry {
    const char *name;
    const void *value; /* points to the type, or with `lists` to an EBB_VECTOR of it */
};

struct ebb_selection {
    const char *name;
    const void *methods;  /* the table of callbacks that the strategy's kind defines */
    const void *settings; /* the struct that the strategy's keys describe */
};

struct ebb_key {
    const char *name;
    size_t offset;
    enum ebb_type type;
    enum ebb_shape shape;
    const char *help;     /* one line */
    const char *fallback; /* the default, as YAML */
    /* Allowed values in base units, such as "[1, 255]" or "(0, inf)". If NULL, quantities must be
     * non-negative and other numbers finite. */
    const char *range;
    bool required;
    bool optional;               /* EBB_GROUP: NULL if absent from the scenario */
    bool lists;                  /* EBB_NAMED: each entry is a list */
    const char *const *choices;  /* NULL-terminated; EBB_INTEGER stores word i as -1 - i */
    const struct ebb_keys *keys; /* EBB_GROUP */
    const char *kind;            /* EBB_STRATEGY */
    const char *not_with;        /* a conflicting sibling: if present, this key must be absent */
};

struct ebb_keys {
    size_t size;                /* of the struct */
    const struct ebb_key *keys; /* terminated by {} */
    const char *shorthand;      /* the key that receives a value that is not a mapping */
    /* Optional, for the keys of an EBB_GROUP or of a strategy: checks the members against each
     * other. Its error is reported with the group's file, line and key. */
    bool (*validate)(const void *settings, struct ebb_error *error);
};

/* Whether a scalar member has the C type that `enum ebb_type` lists for `key_type`. */
#define EBB_HOLDS(member, key_type)                                                                \
    _Generic((member),                                                                             \
        bool: (key_type) == EBB_BOOL,                                                              \
        int64_t: (key_type) == EBB_INTEGER,                                                        \
        double: (key_type) >= EBB_NUMBER && (key_type) <= EBB_POWER,                               \
        int: (key_type) == EBB_CHOICE,                                                             \
        unsigned: (key_type) == EBB_CHOICE,                                                        \
        const char *: (key_type) == EBB_TEXT || (key_type) == EBB_FILE,                            \
        uint64_t: 0,                                                                               \
        int16_t: 0,                                                                                \
        uint16_t: 0,                                                                               \
        int8_t: 0,                                                                                 \
        uint8_t: 0,                                                                                \
        char: 0,                                                                                   \
        float: 0,                                                                                  \
        default: 1)

/* Starts a declaration whose key is named after its member:
 *     {EBB_KEY(struct settings, period, EBB_DURATION), .fallback = "1s", .help = "..."} */
#define EBB_KEY(owner, member, key_type)                                                           \
    .name = #member, .offset = offsetof(owner, member),                                            \
    .type = (key_type) +                                                                           \
            0 * alignof(struct {                                                                   \
                static_assert(EBB_HOLDS(((owner *)0)->member, key_type), #member                   \
                              " needs the C type that <ebbsim/keys.h> lists for " #key_type);      \
                char unused;                                                                       \
            })

/* Parses text such as "250ms" as a value of a type from EBB_NUMBER to EBB_POWER. */
[[nodiscard]] bool ebb_parse_quantity(const char *text, enum ebb_type type, double *value,
                                      struct ebb_error *error);

#pragma GCC visibility pop

#endif
