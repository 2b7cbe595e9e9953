#include "data/table.h"

#include <ebbsim/text.h>

void ebb_sharded_table_add_column(struct sharded_table *table, const char *name, enum type type) {
    EBB_PUSH(
        table->arena, table->relation.columns,
        (struct attribute){ebb_format(table->arena, "%s", name), .type = type, .affinity = type});
}

void ebb_sharded_table_release(struct sharded_table *table) {
    for (size_t i = 0; table->shards != NULL && i < table->hosts; i++) {
        ebb_rows_free(&table->shards[i]);
    }
}

void ebb_sharded_table_reset(struct sharded_table *table) {
    ebb_sharded_table_release(table);
    table->shards = EBB_NEW(table->arena, struct rows, table->hosts);
    table->previous_values = EBB_NEW(table->arena, int64_t, table->relation.columns.count);
    table->rows = 0;
    for (size_t i = 0; i < table->relation.columns.count; i++) {
        struct attribute *column = &table->relation.columns.items[i];
        column->not_null = column->unique = true;
        column->partition = i == table->partition_column ? (uint32_t)table->relation.level + 1 : 0;
    }
}

static size_t get_shard_index(struct ebb_map *shard_by_key, struct value value) {
    /* Adding zero makes -0.0 the same key as 0. */
    const double number = ebb_type_is_number(value.type) ? ebb_value_to_double(value) + 0.0 : 0;
    size_t *shard_index =
        value.type == TYPE_TEXT
            ? ebb_map_at(shard_by_key, value.bytes, value.size)
            : ebb_map_at(shard_by_key, &number, value.type == TYPE_NONE ? 1 : sizeof number);
    if (*shard_index == EBB_ABSENT) {
        *shard_index = shard_by_key->count - 1;
    }
    return *shard_index;
}

void ebb_sharded_table_insert(struct sharded_table *table, const struct value *row) {
    const size_t width = table->relation.columns.count;
    for (size_t i = 0; i < width; i++) {
        struct attribute *column = &table->relation.columns.items[i];
        column->not_null &= row[i].type != TYPE_NONE;
        column->unique = column->unique && row[i].type == TYPE_INTEGER &&
                         (table->rows == 0 || row[i].integer > table->previous_values[i]);
        table->previous_values[i] = row[i].integer;
    }
    const size_t shard_index =
        table->partition_column != SIZE_MAX
            ? get_shard_index(table->shard_by_key, row[table->partition_column])
            : table->rows;
    ebb_rows_add(&table->shards[shard_index % table->hosts], row, width);
    table->rows++;
}

struct rows ebb_sharded_table_merge(const struct sharded_table *table) {
    struct rows all = {};
    for (const struct rows *shard = table->shards; shard < table->shards + table->hosts; shard++) {
        ebb_rows_append(&all, shard->bytes.items, shard->bytes.count, shard->count);
    }
    return all;
}
