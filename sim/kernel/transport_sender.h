/* The sending half of the reliable transport. Each function acts for the worker's node. */
#ifndef EBB_KERNEL_TRANSPORT_SENDER_H
#define EBB_KERNEL_TRANSPORT_SENDER_H

#include "kernel/connection.h"

/* Returns the `size` bytes to fill in before the callback returns. */
void *ebb_queue_reliable_message(struct ebb_worker *worker, uint32_t to, uint8_t kind,
                                 uint32_t size, uint32_t encoded_size);

void ebb_handle_ack(struct ebb_worker *worker, const struct ebb_event *event);
void ebb_handle_transport_timer(struct ebb_worker *worker, uint64_t tag);

#endif
