#include "directory.h"

#include "query/statistics.h"

#include <stdlib.h>

constexpr uint32_t PREFETCH_DISTANCE = 8;

struct ebb_directory ebb_directory_create(const struct ebb_allocation_methods *methods,
                                          struct ebb_allocation_context context,
                                          uint32_t node_count) {
    struct ebb_arena *arena = ebb_arena_create();
    const bool is_indexed = methods->summarise != NULL && methods->bounds != NULL;
    struct ebb_directory directory = {
        .methods = methods,
        .context = context,
        .arena = arena,
        .index = is_indexed ? ebb_box_index_create(arena, node_count, context.columns) : NULL,
        .signatures = EBB_NEW(arena, void *, node_count),
        .selected = EBB_NEW(arena, uint32_t, node_count + EBB_LIST_SLACK),
        .predicates = EBB_NEW(arena, struct ebb_predicate, context.columns),
        .node_count = node_count,
    };
    if (is_indexed && methods->engage != NULL) {
        directory.batch = ebb_query_batch_create(arena, directory.index, node_count);
        directory.selections = EBB_NEW(arena, ebb_node_list, EBB_MAX_BATCH_QUERIES);
    }
    return directory;
}

void ebb_directory_destroy(struct ebb_directory *directory) {
    for (uint32_t node = 0; node < directory->node_count; node++) {
        free(directory->signatures[node]);
    }
    ebb_arena_destroy(directory->arena);
}

void ebb_directory_store(struct ebb_directory *directory, uint32_t node, const void *bytes,
                         size_t size) {
    const struct ebb_allocation_methods *methods = directory->methods;
    free(directory->signatures[node]);
    directory->signatures[node] = methods->unpack != NULL
                                      ? methods->unpack(&directory->context, bytes, size)
                                      : ebb_copy(NULL, bytes, size);
    if (directory->index != NULL) {
        struct ebb_interval box[EBB_ALLOCATION_MAX_COLUMNS];
        methods->bounds(&directory->context, directory->signatures[node], box);
        ebb_box_index_set(directory->index, node, box);
    }
    if (directory->batch != NULL) {
        ebb_query_batch_invalidate(directory->batch);
    }
}

static void prefetch_signature(void *context, uint32_t node, struct ebb_range_query query) {
    const struct ebb_directory *directory = context;
    if (node + PREFETCH_DISTANCE < directory->node_count) {
        ebb_prefetch(directory->signatures[node + PREFETCH_DISTANCE]);
    }
    if (directory->methods->prefetch != NULL && directory->signatures[node] != NULL) {
        directory->methods->prefetch(directory->signatures[node], query);
    }
}

static void clear_selection(void *context, uint32_t slot) {
    ((struct ebb_directory *)context)->selections[slot].count = 0;
}

/* Keeps the `slots` whose query engages `signature`, and returns their count. */
static uint32_t filter_slots(const struct ebb_directory *directory, const void *signature,
                             uint32_t *slots, uint32_t count) {
    const struct ebb_allocation_methods *methods = directory->methods;
    const struct ebb_range_query *queries = directory->batch->queries;
    if (methods->filter_queries != NULL) {
        return methods->filter_queries(&directory->context, signature, queries, slots, count);
    }
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        slots[kept_count] = slots[i];
        kept_count += methods->engage(&directory->context, signature, queries[slots[i]]);
    }
    return kept_count;
}

static void test_signature(void *context, uint32_t node, uint32_t *slots, uint32_t count) {
    const struct ebb_directory *directory = context;
    const uint32_t engaged_count =
        filter_slots(directory, directory->signatures[node], slots, count);
    for (uint32_t i = 0; i < engaged_count; i++) {
        EBB_PUSH(directory->arena, directory->selections[slots[i]], node);
    }
}

static struct ebb_engagement select_in_batch(struct ebb_directory *directory,
                                             struct ebb_query_sequence queries) {
    const uint32_t slot = ebb_query_batch_take(
        directory->batch, queries,
        (struct ebb_batch_visitor){clear_selection, prefetch_signature, test_signature, directory});
    return (struct ebb_engagement){.query = directory->batch->queries[slot],
                                   .nodes = directory->selections[slot].items,
                                   .count = (uint32_t)directory->selections[slot].count,
                                   .examined_count = directory->batch->candidate_counts[slot]};
}

static struct ebb_engagement select_by_scan(struct ebb_directory *directory,
                                            struct ebb_range_query query) {
    const struct ebb_allocation_methods *methods = directory->methods;
    struct ebb_engagement engagement = {.query = query, .nodes = directory->selected};
    for (uint32_t node = 0; node < directory->node_count; node++) {
        if (methods->prefetch != NULL && node + PREFETCH_DISTANCE < directory->node_count) {
            prefetch_signature(directory, node + PREFETCH_DISTANCE, query);
        }
        if (methods->summarise == NULL || directory->signatures[node] != NULL) {
            directory->selected[engagement.count] = node;
            engagement.count +=
                methods->engage(&directory->context, directory->signatures[node], query);
            engagement.examined_count++;
        }
    }
    return engagement;
}

struct ebb_engagement ebb_directory_select_nodes(struct ebb_directory *directory,
                                                 struct ebb_query_sequence queries) {
    if (directory->batch != NULL) {
        return select_in_batch(directory, queries);
    }
    const struct ebb_range_query query =
        queries.get(queries.context, queries.first_id, directory->predicates);
    if (directory->index == NULL) {
        return select_by_scan(directory, query);
    }
    const uint32_t count = ebb_box_index_find_exact(directory->index, query, directory->selected);
    return (struct ebb_engagement){
        .query = query, .nodes = directory->selected, .count = count, .examined_count = count};
}
