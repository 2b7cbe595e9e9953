/* The events that one partition has scheduled for later windows: a ring with a bucket for each
 * window and destination partition. A bucket is a list of recycled chunks. In a chunk, events
 * with their payloads grow from the front and their index entries from the back, so that events
 * can be grouped by process without reading them. Events that are too large or too far ahead go to
 * an overflow heap. */
#ifndef EBB_BACKENDS_EXPRESS_CALENDAR_QUEUE_H
#define EBB_BACKENDS_EXPRESS_CALENDAR_QUEUE_H

#include "kernel/event_heap.h"

constexpr size_t EBB_RING_WINDOWS = 2048;
/* A chunk is an odd number of cache lines, so that chunk starts spread over the cache's sets. */
constexpr uint32_t EBB_CHUNK_BYTES = 65 * 64 - 16;
constexpr size_t EBB_MAX_INLINE_EVENT_BYTES = 1024;
/* How far ahead lines are prefetched for writing, since another core may have read them last. */
constexpr size_t EBB_WRITE_PREFETCH_BYTES = 256;

struct ebb_chunk_entry {
    uint32_t process;
    uint32_t distance; /* in bytes, from the event to this entry */
};

struct ebb_chunk {
    struct ebb_chunk *next;             /* newer; a bucket's newest chunk links to its oldest */
    struct ebb_chunk_entry *last_entry; /* set once the chunk is no longer the newest */
    char bytes[EBB_CHUNK_BYTES];
};

struct ebb_bucket {
    char *cursor; /* the free space of the newest chunk is from here to `last_entry` */
    struct ebb_chunk_entry *last_entry;
    struct ebb_chunk *newest;
    size_t older_event_count; /* in the other chunks */
};

struct ebb_calendar_queue {
    struct ebb_bucket *buckets; /* by window, then destination partition */
    int64_t window;             /* the current one, which accepts no more events */
    unsigned window_bits;       /* a window lasts 2^window_bits ticks */
    uint32_t partition_count;
    bool is_closed; /* the current window has been executed, but its buckets are not empty yet */
    uint64_t occupied_windows[EBB_RING_WINDOWS / 64]; /* a bitmap */
    struct ebb_event_heap overflow_queue;
    struct ebb_chunk *free_chunks;
    struct ebb_chunk *unused_chunks; /* the rest of the newest slab */
    size_t unused_count;
    size_t chunk_count; /* that have been used */
    struct ebb_arena *arena;
};

void ebb_init_calendar(struct ebb_calendar_queue *calendar, unsigned window_bits,
                       uint32_t partition_count);
void ebb_destroy_calendar(struct ebb_calendar_queue *calendar);

static inline struct ebb_bucket *ebb_get_bucket(const struct ebb_calendar_queue *calendar,
                                                int64_t window, uint32_t partition) {
    return &calendar->buckets[(size_t)window % EBB_RING_WINDOWS * calendar->partition_count +
                              partition];
}

static inline struct ebb_chunk_entry *ebb_get_entries_end(struct ebb_chunk *chunk) {
    return (struct ebb_chunk_entry *)(chunk->bytes + EBB_CHUNK_BYTES);
}

static inline size_t ebb_count_bucket_events(const struct ebb_bucket *bucket) {
    return bucket->newest == NULL
               ? 0
               : bucket->older_event_count +
                     (size_t)(ebb_get_entries_end(bucket->newest) - bucket->last_entry);
}

/* Visits the bucket's events in the order in which they were reserved. It reads only entries.
 * Unless `table` is NULL, it prefetches `table[process]` before it visits an event of that process.
 */
EBB_INLINED void ebb_visit_bucket(const struct ebb_bucket *bucket, const uint32_t *table,
                                  void (*visit)(void *context, struct ebb_event *event,
                                                uint32_t process),
                                  void *context) {
    constexpr size_t PREFETCHED_ENTRY_BYTES = 512;
    struct ebb_chunk *const newest = bucket->newest;
    for (struct ebb_chunk *chunk = newest; chunk != NULL; chunk = chunk != newest ? chunk : NULL) {
        chunk = chunk->next;
        struct ebb_chunk_entry *const end = ebb_get_entries_end(chunk);
        const struct ebb_chunk_entry *last = bucket->last_entry;
        if (chunk != newest) {
            last = chunk->last_entry;
            ebb_prefetch(chunk->next->next);
            for (size_t offset = 0; offset < PREFETCHED_ENTRY_BYTES; offset += 64) {
                ebb_prefetch((char *)ebb_get_entries_end(chunk->next) - 1 - offset);
            }
        }
        for (const struct ebb_chunk_entry *entry = end; table != NULL && entry != last;) {
            ebb_prefetch(&table[(--entry)->process]);
        }
        for (struct ebb_chunk_entry *entry = end; entry != last;) {
            entry--;
            visit(context, (struct ebb_event *)((char *)entry - entry->distance), entry->process);
        }
    }
}

static inline bool ebb_fits_ring(const struct ebb_calendar_queue *calendar, int64_t time,
                                 size_t size) {
    return (uint64_t)((time >> calendar->window_bits) - calendar->window - 1) <
               EBB_RING_WINDOWS - 1 &&
           size <= EBB_MAX_INLINE_EVENT_BYTES;
}

/* Returns `size` bytes, a multiple of 8, for an event of `process`. Returns NULL if the event does
 * not belong in the ring, or if its bucket needs a new chunk. */
EBB_INLINED struct ebb_event *ebb_try_append_event(struct ebb_calendar_queue *calendar,
                                                   int64_t time, uint32_t partition,
                                                   uint32_t process, size_t size) {
    if (!ebb_fits_ring(calendar, time, size)) {
        return NULL;
    }
    struct ebb_bucket *bucket = ebb_get_bucket(calendar, time >> calendar->window_bits, partition);
    char *address = bucket->cursor;
    if ((uintptr_t)address + size >= (uintptr_t)bucket->last_entry) {
        return NULL;
    }
    struct ebb_chunk_entry *entry = --bucket->last_entry;
    entry->process = process;
    entry->distance = (uint32_t)((char *)entry - address);
    bucket->cursor = address + size;
    __builtin_prefetch(entry - 8, 1);
    __builtin_prefetch(address + EBB_WRITE_PREFETCH_BYTES, 1);
    for (size_t offset = 64; offset < size; offset += 64) {
        __builtin_prefetch(address + EBB_WRITE_PREFETCH_BYTES + offset, 1);
    }
    if (address == NULL) {
        __builtin_unreachable(); /* which spares the caller a test */
    }
    return (struct ebb_event *)address;
}

/* Like ebb_try_append_event, but adds a chunk if the bucket needs one. */
struct ebb_event *ebb_reserve_event(struct ebb_calendar_queue *calendar, int64_t time,
                                    uint32_t partition, uint32_t process, size_t size);

/* The start time of the first window that holds an event, or EBB_NEVER. */
int64_t ebb_find_next_window(const struct ebb_calendar_queue *calendar);

/* Marks the current window as executed. Other partitions may still be reading its buckets. */
void ebb_close_window(struct ebb_calendar_queue *calendar);

/* Between windows: empties the closed window's buckets now if `next_window` uses the same ones. */
void ebb_prepare_calendar(struct ebb_calendar_queue *calendar, int64_t next_window);

/* Empties the closed window's buckets, if there is one, and makes `window` the current one. */
void ebb_advance_calendar(struct ebb_calendar_queue *calendar, int64_t window);

/* Visits, in no particular order, every stored event whose time is at least `min_time`. */
void ebb_visit_events(const struct ebb_calendar_queue *calendar, int64_t min_time,
                      void (*visit)(void *context, struct ebb_event *event), void *context);

#endif
