/* The receiving half of the reliable transport. */
#ifndef EBB_KERNEL_TRANSPORT_RECEIVER_H
#define EBB_KERNEL_TRANSPORT_RECEIVER_H

#include "kernel/kernel.h"

/* Acknowledges a segment for the worker's node, and delivers the messages that it completes. */
void ebb_handle_segment(struct ebb_worker *worker, const struct ebb_event *event);

#endif
