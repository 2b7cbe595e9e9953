/* The entries of a control connection. Both ends are the same build, so structs are sent as they
 * are. Clock readings are nanoseconds of CLOCK_MONOTONIC; other times are simulated.
 *
 * A worker sends HELLO, exchanges CLOCK entries, and sends ENDPOINTS. When all have done so, the
 * coordinator sends START, then a SCHEDULE for each observation, and finally STOP. A worker's
 * report is any number of RECORD, NODE_VALUE and COUNTER entries, and then PROGRESS. */
#ifndef EBB_BACKENDS_LIVE_PROTOCOL_H
#define EBB_BACKENDS_LIVE_PROTOCOL_H

#include "kernel/kernel.h"

#include <netinet/in.h>

enum ebb_entry_type : uint32_t {
    EBB_ENTRY_HELLO,
    EBB_ENTRY_CLOCK,     /* an int64_t: ignored in a request; the coordinator's clock in a reply */
    EBB_ENTRY_ENDPOINTS, /* a sockaddr_in for each socket of the worker */
    EBB_ENTRY_START,
    EBB_ENTRY_SCHEDULE,
    EBB_ENTRY_STOP, /* an ignored int64_t */
    EBB_ENTRY_RECORD,
    EBB_ENTRY_NODE_VALUE,
    EBB_ENTRY_COUNTER, /* an ebb_counter_delta */
    EBB_ENTRY_PROGRESS,
};

struct ebb_hello_entry {
    int32_t process_id;
    char machine[68];
};

struct ebb_start_entry {
    int64_t clock; /* the coordinator's, at simulated time 0 */
    struct sockaddr_in endpoints[];
};

/* Replaces the previous schedule. */
struct ebb_schedule_entry {
    uint32_t id;           /* counts from 1 */
    unsigned callbacks;    /* selects the mirrors of the snapshot */
    int64_t snapshot_time; /* at most `horizon`; EBB_NEVER for no snapshot */
    int64_t horizon;       /* no event at or after this time may be dispatched */
};

struct ebb_record_entry {
    int64_t time;
    uint32_t address;
    enum ebb_record_type type;
    uint8_t kind;
    uint64_t data[];
};

struct ebb_node_value_entry {
    uint32_t mirror;
    uint32_t index;
    uint64_t value[];
};

struct ebb_counter_delta {
    uint64_t index; /* over all counter arrays */
    uint64_t delta; /* modulo 2^64 */
};

/* Totals since the start. */
struct ebb_live_counters {
    uint64_t sent_datagram_count;
    uint64_t received_datagram_count; /* authentic ones */
    uint64_t rejected_count;
    uint64_t sent_message_count; /* passed to the sockets */
    uint64_t received_message_count;
    uint64_t timer_count;
    double total_lag; /* of the timers, in ticks */
    int64_t max_lag;
    double total_transit; /* of the received messages, in ticks, without emulated delays */
    int64_t max_transit;
};

struct ebb_progress_entry {
    int64_t watermark;          /* the worker has reported every record before this time */
    int64_t last_activity_time; /* of its last event, or when it really sent its last datagram */
    uint64_t pending_bytes;
    uint32_t snapshot_id; /* of the last schedule whose snapshot has been sent */
    uint32_t is_idle;
    uint64_t pending_counts[EBB_DELIVERY_STATUS_COUNT]; /* at that snapshot */
    struct ebb_live_counters counters;
};

#endif
