/* Peer sampling, for models that run on top of it. Such a model sets `needs` to "sampling", gets
 * the service from `ebb_run_needed`, and adds one node to each host of `ebb_sampling_get_hosts`. A
 * peer index is then also the index of the model's own node on that host. */
#ifndef EBBSIM_SAMPLING_H
#define EBBSIM_SAMPLING_H

#include <ebbsim/run.h>

#pragma GCC visibility push(default)

constexpr int EBB_LARGEST_VIEW = 512;

struct ebb_sampling;

/* A host's descriptors, as parallel arrays, valid during the current callback. */
struct ebb_view {
    uint32_t count;
    const uint32_t *peers;
    const uint32_t *fields; /* as advertised when each descriptor was created */
    const uint32_t *ages;
};

/* The view of the node's own host. */
struct ebb_view ebb_sampling_view(const struct ebb_sampling *sampling, const struct ebb_node *node);

/* Sets the application field (initially 0) of the descriptors that this host creates from now
 * on. */
void ebb_sampling_advertise(const struct ebb_sampling *sampling, const struct ebb_node *node,
                            uint32_t field);

/* Return the seconds between a host's exchanges, and the maximum number of descriptors in a
 * view. */
double ebb_sampling_period(const struct ebb_sampling *sampling);
uint32_t ebb_sampling_capacity(const struct ebb_sampling *sampling);

/* Returns the hosts that take part: `sampling.tier`, by default all. */
struct ebb_tier ebb_sampling_get_hosts(const struct ebb_sampling *sampling);

/* Returns what peer sampling sent in the whole run. Call it in `finish`. */
struct ebb_traffic ebb_sampling_get_traffic(const struct ebb_sampling *sampling);

#pragma GCC visibility pop

#endif
