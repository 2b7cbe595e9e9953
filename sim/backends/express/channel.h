/* The queue of a shared channel. It runs in a process of its own, with the links that are on it. */
#ifndef EBB_BACKENDS_EXPRESS_CHANNEL_H
#define EBB_BACKENDS_EXPRESS_CHANNEL_H

#include "backends/express/link_queue.h"

/* In the channel's process: like ebb_enqueue_packet, for a link that is on it. */
int64_t ebb_enqueue_on_channel(const struct ebb_link_table *table, const struct ebb_kernel *kernel,
                               uint32_t link, int64_t now, uint32_t bytes);

/* In the process of the owner of `uplink`, at `worker->now` */

/* Includes a packet that is on its way to the channel in the next function's result. */
void ebb_expect_on_channel(const struct ebb_link_table *table, const struct ebb_worker *worker,
                           uint32_t uplink, uint32_t bytes);

/* When the channel will be free, from its state at the start of the window and the owner's own
 * packets. It does not depend on the progress of other threads. */
int64_t ebb_estimate_channel_free_time(const struct ebb_link_table *table,
                                       const struct ebb_worker *worker, uint32_t uplink);

#endif
