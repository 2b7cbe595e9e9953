/* A back end without a clock or a network. It keeps what nodes send and schedule, and the test
 * chooses what to dispatch and when. */
#ifndef EBB_TESTS_FAKE_BACKEND_H
#define EBB_TESTS_FAKE_BACKEND_H

#include "kernel/kernel.h"

struct fake_backend {
    struct ebb_worker worker;
    struct ebb_kernel kernel;
    struct ebb_platform platform;
    struct ebb_node_owner owner;
    EBB_VECTOR(struct ebb_event *) messages; /* in the order in which they were sent */
    EBB_VECTOR(struct ebb_event *) timers;
};

/* Starts `count` nodes, with the addresses from 0 on, each on its own host of 1 Gf. */
struct fake_backend *create_fake_backend(const struct ebb_role *role, uint32_t count);

/* Dispatches a message from one of the nodes. */
void deliver_message(struct fake_backend *fake, double time, uint32_t from, uint32_t to,
                     const void *data, size_t size);

/* Dispatches and removes the earliest timer, at its own time. Returns false if there is none. */
bool fire_next_timer(struct fake_backend *fake);

/* Dispatches a message that a node has sent. */
void dispatch_at(struct fake_backend *fake, const struct ebb_event *message, double time);

void destroy_fake_backend(struct fake_backend *fake);

#endif
