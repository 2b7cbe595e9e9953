#include "backends/express/calendar_queue.h"

/* The first slab is small, for runs with few events. The others get huge pages from the arena. */
constexpr size_t FIRST_SLAB_CHUNKS = 64;
constexpr size_t SLAB_CHUNKS = ((4 << 20) - 256) / sizeof(struct ebb_chunk);

void ebb_init_calendar(struct ebb_calendar_queue *calendar, unsigned window_bits,
                       uint32_t partition_count) {
    struct ebb_arena *arena = ebb_arena_create();
    *calendar = (struct ebb_calendar_queue){
        .buckets = EBB_NEW(arena, struct ebb_bucket, EBB_RING_WINDOWS * partition_count),
        .window = -1,
        .window_bits = window_bits,
        .partition_count = partition_count,
        .arena = arena,
    };
}

void ebb_destroy_calendar(struct ebb_calendar_queue *calendar) {
    ebb_destroy_event_heap(&calendar->overflow_queue);
    ebb_arena_destroy(calendar->arena);
}

static struct ebb_chunk *allocate_chunk(struct ebb_calendar_queue *calendar) {
    struct ebb_chunk *chunk = calendar->free_chunks;
    if (chunk != NULL) {
        calendar->free_chunks = chunk->next;
        return chunk;
    }
    if (calendar->unused_count == 0) {
        calendar->unused_count = calendar->chunk_count == 0 ? FIRST_SLAB_CHUNKS : SLAB_CHUNKS;
        calendar->unused_chunks =
            EBB_NEW(calendar->arena, struct ebb_chunk, calendar->unused_count);
    }
    calendar->unused_count--;
    calendar->chunk_count++;
    return calendar->unused_chunks++;
}

static void prefetch_for_writing(struct ebb_chunk *chunk) {
    for (size_t offset = 0; offset <= EBB_WRITE_PREFETCH_BYTES; offset += 64) {
        __builtin_prefetch((char *)chunk + offset, 1);
        __builtin_prefetch((char *)(chunk + 1) - 1 - offset, 1);
    }
    __asm__ volatile(""); /* see ebb_prefetch */
}

static void extend_bucket(struct ebb_calendar_queue *calendar, int64_t window, uint32_t partition) {
    struct ebb_bucket *bucket = ebb_get_bucket(calendar, window, partition);
    struct ebb_chunk *chunk = allocate_chunk(calendar);
    if (calendar->free_chunks != NULL) {
        prefetch_for_writing(calendar->free_chunks);
    }
    chunk->next = chunk;
    if (bucket->newest != NULL) {
        chunk->next = bucket->newest->next;
        bucket->newest->next = chunk;
        bucket->newest->last_entry = bucket->last_entry;
    }
    *bucket = (struct ebb_bucket){chunk->bytes, ebb_get_entries_end(chunk), chunk,
                                  ebb_count_bucket_events(bucket)};
    const size_t slot = (size_t)window % EBB_RING_WINDOWS;
    calendar->occupied_windows[slot / 64] |= UINT64_C(1) << slot % 64;
}

struct ebb_event *ebb_reserve_event(struct ebb_calendar_queue *calendar, int64_t time,
                                    uint32_t partition, uint32_t process, size_t size) {
    struct ebb_event *event = NULL;
    while (ebb_fits_ring(calendar, time, size) &&
           (event = ebb_try_append_event(calendar, time, partition, process, size)) == NULL) {
        extend_bucket(calendar, time >> calendar->window_bits, partition);
    }
    return event;
}

int64_t ebb_find_next_window(const struct ebb_calendar_queue *calendar) {
    const int64_t overflow =
        ebb_peek_event_time(&calendar->overflow_queue) >> calendar->window_bits;
    const int64_t end = EBB_MIN(calendar->window + (int64_t)EBB_RING_WINDOWS, overflow);
    for (int64_t window = EBB_MAX(calendar->window, 0); window < end;) {
        const size_t slot = (size_t)window % EBB_RING_WINDOWS;
        const uint64_t bits = calendar->occupied_windows[slot / 64] >> slot % 64;
        if (bits != 0) {
            return EBB_MIN(window + __builtin_ctzll(bits), overflow) << calendar->window_bits;
        }
        window += (int64_t)(64 - slot % 64);
    }
    return overflow << calendar->window_bits;
}

static void recycle_buckets(struct ebb_calendar_queue *calendar) {
    for (uint32_t partition = 0; partition < calendar->partition_count; partition++) {
        struct ebb_bucket *bucket = ebb_get_bucket(calendar, calendar->window, partition);
        if (bucket->newest != NULL) {
            struct ebb_chunk *oldest = bucket->newest->next;
            bucket->newest->next = calendar->free_chunks;
            calendar->free_chunks = oldest;
            *bucket = (struct ebb_bucket){};
        }
    }
    calendar->is_closed = false;
}

void ebb_close_window(struct ebb_calendar_queue *calendar) {
    const size_t slot = (size_t)calendar->window % EBB_RING_WINDOWS;
    calendar->is_closed = calendar->occupied_windows[slot / 64] >> slot % 64 & 1;
    calendar->occupied_windows[slot / 64] &= ~(UINT64_C(1) << slot % 64);
}

void ebb_prepare_calendar(struct ebb_calendar_queue *calendar, int64_t next_window) {
    if (calendar->is_closed && (size_t)(next_window - calendar->window) % EBB_RING_WINDOWS == 0) {
        recycle_buckets(calendar);
    }
}

void ebb_advance_calendar(struct ebb_calendar_queue *calendar, int64_t window) {
    if (calendar->is_closed) {
        recycle_buckets(calendar);
    }
    calendar->window = window;
}

struct time_filter {
    int64_t min_time;
    void (*visit)(void *context, struct ebb_event *event);
    void *context;
};

static inline void filter_event(void *context, struct ebb_event *event, uint32_t) {
    const struct time_filter *filter = context;
    if (event->time >= filter->min_time) {
        filter->visit(filter->context, event);
    }
}

void ebb_visit_events(const struct ebb_calendar_queue *calendar, int64_t min_time,
                      void (*visit)(void *context, struct ebb_event *event), void *context) {
    for (size_t i = 0; i < calendar->overflow_queue.entries.count; i++) {
        visit(context, calendar->overflow_queue.entries.items[i].event);
    }
    struct time_filter filter = {min_time, visit, context};
    for (size_t i = 0; i < EBB_RING_WINDOWS * calendar->partition_count; i++) {
        ebb_visit_bucket(&calendar->buckets[i], NULL, filter_event, &filter);
    }
}
