#include "strategies.h"

#include <string.h>

static struct ebb_signature build_signature(const struct ebb_allocation_context *context,
                                            struct ebb_readings rows) {
    struct ebb_interval *box = EBB_NEW(NULL, struct ebb_interval, context->columns);
    ebb_readings_bounds(rows, box);
    return (struct ebb_signature){
        .bytes = box,
        .size = rows.columns * sizeof *box,
        .work = 2.0 * rows.count * rows.columns,
    };
}

static void get_bounds(const struct ebb_allocation_context *context, const void *signature,
                       struct ebb_interval *box) {
    memcpy(box, signature, context->columns * sizeof *box);
}

const struct ebb_strategy ebb_allocation_bounds = {
    .kind = EBB_ALLOCATION_KIND,
    .version = EBB_ALLOCATION_VERSION,
    .name = "bounds",
    .help = "Nodes whose bounding box intersects the query",
    .methods =
        &(const struct ebb_allocation_methods){.summarise = build_signature, .bounds = get_bounds},
};
