/* Metrics of the overlay: the directed graph formed by the views of the live hosts. */
#ifndef EBB_SAMPLING_OVERLAY_METRICS_H
#define EBB_SAMPLING_OVERLAY_METRICS_H

#include <ebbsim/sampling.h>

/* Above this, `path_length` is not computed. */
constexpr double EBB_MAX_SMALL_OVERLAY_LINKS = 500'000;

struct ebb_overlay_metrics {
    double indegree_mean;
    double indegree_sd;
    double components;
    double largest_component; /* as a fraction of the live hosts */
    double clustering;
    double path_length;
    double dead_links;
};

/* `views`, `up` and the output `indegrees` are indexed by host. */
struct ebb_overlay_metrics ebb_overlay_measure(const struct ebb_view *views, const bool *up,
                                               uint32_t hosts, uint32_t *indegrees);

#endif
