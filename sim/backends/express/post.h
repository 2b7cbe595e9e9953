/* express's operations for workers: posting messages and timers. See `struct ebb_backend`. */
#ifndef EBB_BACKENDS_EXPRESS_POST_H
#define EBB_BACKENDS_EXPRESS_POST_H

#include "kernel/backend.h"

void *ebb_allocate_express_message(struct ebb_worker *worker, uint32_t host,
                                   struct ebb_envelope envelope, int64_t delay);

/* The same, but faster, on a uniform star. */
void *ebb_allocate_star_message(struct ebb_worker *worker, uint32_t host,
                                struct ebb_envelope envelope, int64_t delay);

void ebb_schedule_express_timer(struct ebb_worker *worker, int64_t time, enum ebb_event_class type,
                                uint32_t address, uint64_t tag);

#endif
