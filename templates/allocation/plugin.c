/* The allocation strategy "@NAME@". A node sends each column's mean and variance, and receives
 * the queries that are within `deviations` standard deviations of the mean in every column. */
#include <ebbsim/allocation.h>

struct settings {
    double deviations;
};

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, deviations, EBB_NUMBER), .fallback = "1.5", .range = "[0, inf)",
     .help = "Maximum distance of a query from the mean, in standard deviations"},
    {},
};

/* Runs on an edge node after each batch. Every byte of the signature is sent and counted. */
static struct ebb_signature build_signature(const struct ebb_allocation_context *context,
                                            struct ebb_readings rows) {
    double *mean = EBB_NEW(NULL, double, 2 * context->columns);
    double *variance = mean + context->columns;
    ebb_readings_moments(rows, mean, variance);
    return (struct ebb_signature){
        .bytes = mean,
        .size = 2 * sizeof(double) * context->columns,
        .work = 5.0 * rows.count * rows.columns,
    };
}

/* Runs on a controller, for each query and each node that has sent a signature. */
static bool should_engage(const struct ebb_allocation_context *context, const void *signature,
                          struct ebb_range_query query) {
    const struct settings *settings = context->settings;
    const double *mean = signature;
    const double *variance = mean + context->columns;
    for (uint32_t p = 0; p < query.count; p++) {
        const struct ebb_predicate range = query.predicates[p];
        const double radius = settings->deviations * sqrt(variance[range.column]);
        if (range.high < mean[range.column] - radius || range.low > mean[range.column] + radius) {
            return false;
        }
    }
    return true;
}

static const struct ebb_strategy strategy = {
    .kind = EBB_ALLOCATION_KIND,
    .version = EBB_ALLOCATION_VERSION,
    .name = "@NAME@",
    .help = "Nodes whose mean is within a few standard deviations of the query",
    .keys = &(const struct ebb_keys){.size = sizeof(struct settings), .keys = keys},
    .methods = &(const struct ebb_allocation_methods){.summarise = build_signature,
                                                      .engage = should_engage},
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
