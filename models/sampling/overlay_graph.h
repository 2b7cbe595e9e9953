/* The graph of a fixed overlay: generated, or read from a file. */
#ifndef EBB_SAMPLING_OVERLAY_GRAPH_H
#define EBB_SAMPLING_OVERLAY_GRAPH_H

#include <ebbsim/csv.h>
#include <ebbsim/keys.h>
#include <ebbsim/run.h>

enum ebb_overlay_kind {
    EBB_OVERLAY_GOSSIP,
    EBB_OVERLAY_K_OUT,
    EBB_OVERLAY_RING,
    EBB_OVERLAY_SMALL_WORLD,
    EBB_OVERLAY_SCALE_FREE,
};

struct ebb_overlay_settings {
    enum ebb_overlay_kind kind;
    double rewiring;
    const char *file;
    struct ebb_csv_options csv;
};

extern const struct ebb_keys ebb_overlay_keys;

/* The neighbours of peer i, in ascending order, are at `offsets[i]` to `offsets[i + 1]` - 1. */
struct ebb_overlay_graph {
    const size_t *offsets;
    const uint32_t *neighbours;
    uint32_t max_degree;
};

/* Builds the graph over `hosts`, or leaves `graph` unchanged under gossip. `degree` is the mean
 * number of neighbours in a generated graph. */
[[nodiscard]] bool ebb_overlay_build_graph(struct ebb_run *run,
                                           const struct ebb_overlay_settings *settings,
                                           struct ebb_tier hosts, uint32_t degree,
                                           struct ebb_overlay_graph *graph,
                                           struct ebb_error *error);

#endif
