/* Why a message is dropped or delayed. Random draws are hashes of the sender and its sequence
 * number, so they depend neither on the order in which workers run nor on other models. */
#ifndef EBB_KERNEL_MESSAGE_FAULTS_H
#define EBB_KERNEL_MESSAGE_FAULTS_H

#include "kernel/kernel.h"

/* Whether the next message of the worker's node, to another `host`, is lost to `network.loss` or
 * crosses a partition. */
enum ebb_delivery_status ebb_sample_message_faults(const struct ebb_worker *worker, uint32_t host);

/* The extra delay of a message between two hosts. */
int64_t ebb_sample_jitter(const struct ebb_kernel *kernel, const struct ebb_event *message);

/* Whether the link at position `hop` of its route loses a packet, with that probability. */
bool ebb_sample_link_loss(const struct ebb_kernel *kernel, const struct ebb_event *packet,
                          uint32_t hop, double probability);

/* Whether a link, and the hosts at its ends other than the receiver, were up from `start` to `end`.
 * The sender counts as an end of the link at `hop` 0. The kernel must have tables of outages. */
enum ebb_delivery_status ebb_classify_crossing(const struct ebb_kernel *kernel,
                                               const struct ebb_event *message, uint32_t link,
                                               uint32_t hop, int64_t start, int64_t end);

/* Whether a message that has arrived at the worker's host is delivered. */
enum ebb_delivery_status ebb_classify_arrival(const struct ebb_worker *worker,
                                              const struct ebb_event *message);

/* Counts and traces a drop at `worker->now`, on `link` or, for EBB_NO_LINK, at the receiver. */
void ebb_drop_message(struct ebb_worker *worker, const struct ebb_event *message,
                      enum ebb_delivery_status status, uint32_t link);

#endif
