/* The TCP connection between the coordinator and one worker. It is not counted as traffic. */
#ifndef EBB_BACKENDS_LIVE_CONTROL_H
#define EBB_BACKENDS_LIVE_CONTROL_H

#include "backends/live/frame.h"

#include <uv.h>

struct ebb_control {
    uv_tcp_t socket; /* must be first: it is cast to its connection */
    struct ebb_frame_reader reader;
    struct ebb_frame_writer writer;
    /* Both get `context`. `handle_entry` returns false for an invalid entry. `handle_end` is called
     * once, when the peer has gone or has sent something invalid; the connection is then closed. */
    bool (*handle_entry)(void *context, struct ebb_frame_entry entry);
    void (*handle_end)(void *context, bool is_invalid);
    void *context;
};

/* Starts to read from a connected socket. */
void ebb_start_control(struct ebb_control *control);

/* Returns the zeroed payload of a new entry, valid until the next call for this connection. The
 * entry is sent by the next flush, or earlier if many have accumulated. */
[[gnu::returns_nonnull]] void *ebb_add_control_entry(struct ebb_control *control, uint32_t type,
                                                     size_t size);
void ebb_flush_control(struct ebb_control *control);

/* Sends one entry with a copy of `data`. */
void ebb_send_control_entry(struct ebb_control *control, uint32_t type, const void *data,
                            size_t size);

/* May be repeated. `control` must stay allocated until its loop has run again. */
void ebb_close_control(struct ebb_control *control);

#endif
