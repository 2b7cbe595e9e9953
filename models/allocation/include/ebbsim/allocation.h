/* Query allocation strategies: how an edge node summarises its rows, and how a controller
 * decides from that signature whether to send the node a query. */
#ifndef EBBSIM_ALLOCATION_H
#define EBBSIM_ALLOCATION_H

#include <ebbsim/model.h>

#pragma GCC visibility push(default)

#define EBB_ALLOCATION_KIND "allocation"
#define EBB_ALLOCATION_VERSION 1

/* Finite readings. Column c of row r is `values[r * columns + c]`. */
struct ebb_readings {
    const double *values;
    uint32_t count;
    uint32_t columns;
};

/* Both ends are included, and either may be infinite. */
struct ebb_predicate {
    double low;
    double high;
    uint32_t column;
};

/* A row matches if it satisfies all predicates. They are sorted by column, at most one per
 * column. */
struct ebb_range_query {
    const struct ebb_predicate *predicates;
    uint32_t count;
};

struct ebb_signature {
    void *bytes; /* heap-allocated; the node sends and frees them */
    size_t size;
    double work; /* operations to build the signature, charged to the node's CPU */
};

struct ebb_allocation_context {
    const void *settings; /* the struct that the strategy's keys describe */
    struct ebb_random *random;
    uint32_t columns;
};

/* A strategy needs `engage`, or `summarise` with `bounds`; the other methods are optional.
 * Methods may run concurrently and must be stateless. Signatures are aligned to 8 bytes. */
struct ebb_allocation_methods {
    /* Called on a node, with at least one row. If NULL, nodes send nothing and `engage` receives
     * a NULL signature. */
    struct ebb_signature (*summarise)(const struct ebb_allocation_context *context,
                                      struct ebb_readings rows);
    /* Called on a node: returns the distance from the last signature sent, for
     * `update_threshold`. If NULL, it is the larger of the distances between the means and between
     * the standard deviations. */
    double (*distance)(const struct ebb_allocation_context *context, const void *sent,
                       const void *signature);
    /* Called on a controller, once per signature: returns one heap block that `bounds` and
     * `engage` receive instead of the transmitted bytes. */
    void *(*unpack)(const struct ebb_allocation_context *context, const void *bytes, size_t size);
    /* Called on a controller, once per signature: stores one interval per column, which the
     * controller indexes. It may skip `engage` for a query that does not intersect `box`. */
    void (*bounds)(const struct ebb_allocation_context *context, const void *signature,
                   struct ebb_interval *box);
    /* Called on a controller: returns whether to send the query to the node. If NULL, `bounds`
     * alone decides. With `bounds`, it may be called ahead of the query's arrival, and again if a
     * signature arrives in between. */
    bool (*engage)(const struct ebb_allocation_context *context, const void *signature,
                   struct ebb_range_query query);
    /* Called shortly before `engage`, to prefetch the memory that it will read. */
    void (*prefetch)(const void *signature, struct ebb_range_query query);
    /* With `bounds`, called instead of `engage` for several queries at once. Keeps, in order, those
     * of the `count` `indices` for which `engage` holds with `queries[index]`, and returns their
     * number. */
    uint32_t (*filter_queries)(const struct ebb_allocation_context *context, const void *signature,
                               const struct ebb_range_query *queries, uint32_t *indices,
                               uint32_t count);
};

/* Both store one element per column and require at least one row. `variance` is the population
 * variance (divided by rows.count). */
void ebb_readings_bounds(struct ebb_readings rows, struct ebb_interval *box);
void ebb_readings_moments(struct ebb_readings rows, double *mean, double *variance);

#pragma GCC visibility pop

#endif
