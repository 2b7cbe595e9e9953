/* A table sharded across the hosts of one tier. */
#ifndef EBB_REWRITING_TABLE_H
#define EBB_REWRITING_TABLE_H

#include "sql/tree.h"

#include <ebbsim/csv.h>
#include <ebbsim/map.h>

struct sharded_table {
    struct ebb_arena *arena;
    struct relation relation;
    uint32_t hosts;
    struct rows *shards; /* one per host */
    size_t rows;
    bool is_sample;          /* only the first rows are loaded */
    size_t partition_column; /* index of the partition column, or SIZE_MAX for round-robin */
    /* Maps each partition key to its index in order of first appearance. All tables of a tier share
     * the map, so equal keys are co-located and can be joined locally. */
    struct ebb_map *shard_by_key;
    /* Per column: the cell whose leading zero caused the column to be inferred as text, or NULL. */
    const char **leading_zero_cells;
    int64_t *previous_values; /* per column; strictly increasing columns are unique */
};

void ebb_sharded_table_add_column(struct sharded_table *table, const char *name, enum type type);
/* Removes all rows. Call after the last column has been added. */
void ebb_sharded_table_reset(struct sharded_table *table);
/* Appends `row` to its shard and updates each column's `not_null` and `unique` flags. */
void ebb_sharded_table_insert(struct sharded_table *table, const struct value *row);
/* Returns the concatenation of all shards. The caller frees it. */
struct rows ebb_sharded_table_merge(const struct sharded_table *table);
void ebb_sharded_table_release(struct sharded_table *table);

/* The values of `types`. */
enum declared_type {
    DECLARED_NONE,
    DECLARED_INTEGER,
    DECLARED_REAL,
    DECLARED_TEXT,
    DECLARED_DATE,
    DECLARED_TIMESTAMP,
};

struct table_file {
    const char *path;
    const struct ebb_csv_options *options;
    struct ebb_run *run; /* receives the info messages on skipped rows; may be NULL */
};

/* Adds the columns of `file`, with TYPE_NONE (load.c). */
[[nodiscard]] bool ebb_sharded_table_read_header(struct sharded_table *table,
                                                 struct table_file file, struct ebb_error *error);
/* Reads up to `max_count` rows. A column whose `declared` entry is DECLARED_NONE gets the narrowest
 * type that represents all its cells. */
[[nodiscard]] bool ebb_sharded_table_read(struct sharded_table *table, struct table_file file,
                                          const enum declared_type *declared, size_t max_count,
                                          struct ebb_error *error);

/* Table generators (generate.c). The array of names is NULL-terminated. */
extern const char *const ebb_generator_names[];
void ebb_sharded_table_add_generated_columns(struct sharded_table *table, int generator);
/* Generates the first `max_count` rows of a table that has `rows` rows in total. */
void ebb_sharded_table_generate(struct sharded_table *table, int generator, size_t rows,
                                size_t max_count, uint64_t seed);

#endif
