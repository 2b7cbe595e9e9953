#include "strategies.h"
#include "synopsis/cover.h"

struct settings {
    int64_t bytes;
};

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, bytes, EBB_INTEGER), .fallback = "32", .range = "[4, 1024]",
     .help = "Maximum bytes of a synopsis per column, independent of the row count"},
    {},
};

static struct ebb_signature build_signature(const struct ebb_allocation_context *context,
                                            struct ebb_readings rows) {
    const struct settings *settings = context->settings;
    return ebb_cover_encode(rows, (uint32_t)settings->bytes);
}

static void *unpack_signature(const struct ebb_allocation_context *context, const void *bytes,
                              size_t size) {
    return ebb_cover_decode(bytes, size, context->columns);
}

static void get_bounds(const struct ebb_allocation_context *context, const void *signature,
                       struct ebb_interval *box) {
    for (uint32_t c = 0; c < context->columns; c++) {
        box[c] = ebb_grid_get_span(signature, c);
    }
}

static bool should_engage(const struct ebb_allocation_context *, const void *signature,
                          struct ebb_range_query query) {
    return ebb_grid_intersects(signature, query);
}

static uint32_t filter_queries(const struct ebb_allocation_context *, const void *signature,
                               const struct ebb_range_query *queries, uint32_t *indices,
                               uint32_t count) {
    return ebb_grid_filter_queries(signature, queries, indices, count);
}

static void prefetch_signature(const void *signature, struct ebb_range_query query) {
    ebb_grid_prefetch(signature, query);
}

const struct ebb_strategy ebb_allocation_synopsis = {
    .kind = EBB_ALLOCATION_KIND,
    .version = EBB_ALLOCATION_VERSION,
    .name = "synopsis",
    .help =
        "Nodes with a box that intersects the query, out of many small boxes that cover all rows",
    .keys = &(const struct ebb_keys){.size = sizeof(struct settings), .keys = keys},
    .methods = &(const struct ebb_allocation_methods){.summarise = build_signature,
                                                      .unpack = unpack_signature,
                                                      .bounds = get_bounds,
                                                      .engage = should_engage,
                                                      .prefetch = prefetch_signature,
                                                      .filter_queries = filter_queries},
};
