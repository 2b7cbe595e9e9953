/* The thesis's synthetic workloads: the event pattern generator (section 6.3.1) and the simulated
 * sensor repositories (section 7.3.2.1). */
#ifndef EBB_EVENTS_GENERATE_H
#define EBB_EVENTS_GENERATE_H

#include "repository/catalog.h"

struct ebb_generated_pattern {
    struct ebb_pattern_ast *pattern;
    size_t nodes;
    size_t height;
};

/* Shared by all entries of a scenario, so that requests can reuse the patterns of services. */
struct ebb_workload_generator {
    struct ebb_catalog *catalog;
    uint64_t seed;
    EBB_VECTOR(struct ebb_generated_pattern) previous_patterns;
    size_t services;
    size_t requests;
};

/* `defaults` holds the entry's keys, which apply to everything generated. */
[[nodiscard]] bool ebb_generate_services(struct ebb_workload_generator *generator,
                                         const struct ebb_service_definition *defaults);
[[nodiscard]] bool ebb_generate_requests(struct ebb_workload_generator *generator,
                                         const struct ebb_request_definition *defaults);

#endif
