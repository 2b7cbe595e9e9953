/* Notes, log lines and errors from nodes. Each worker buffers its own, and the coordinator reads
 * them in an order that does not depend on the number of workers. */
#ifndef EBB_KERNEL_RECORDS_H
#define EBB_KERNEL_RECORDS_H

#include "kernel/kernel.h"

#include <stdarg.h>

/* Adds a record from the node at `address`, and returns `size` bytes for the caller to fill in. */
[[gnu::returns_nonnull]] void *ebb_add_record(struct ebb_worker *worker, uint32_t address,
                                              enum ebb_record_type type, uint8_t kind, size_t size);

void ebb_add_text_record(struct ebb_worker *worker, uint32_t address, enum ebb_record_type type,
                         const char *format, va_list arguments) EBB_PRINTF(4, 0);

/* Fails the run because the platform cannot do what the worker's node asks. The message is
 * "PROBLEM HOST", or "PROBLEM HOST to OTHER_HOST". */
void ebb_reject_platform_use(struct ebb_worker *worker, const char *problem, uint32_t other_host);

/* Passes the buffered records to `handle` in order of time, and empties the buffers. */
void ebb_flush_records(struct ebb_kernel *kernel,
                       void (*handle)(void *context, const struct ebb_node_record *record,
                                      const void *data),
                       void *context);

#endif
