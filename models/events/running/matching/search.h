/* Data structures and primitives of the search for one terminator's matches. */
#ifndef EBB_EVENTS_RUNNING_MATCHING_SEARCH_H
#define EBB_EVENTS_RUNNING_MATCHING_SEARCH_H

#include "clauses/expression.h"
#include "running/matching/notification.h"
#include "running/matching/scratch.h"

#include <ebbsim/vector.h>

#include <stdlib.h>
#include <string.h>

struct ebb_buffered_event {
    struct ebb_event_stamp end;
    double start;
    struct ebb_event_notification *event;
};

/* Events sorted by `end`. Entries before index `head` have been evicted. */
struct ebb_match_buffer {
    EBB_VECTOR(struct ebb_buffered_event) entries;
    size_t head;
};

/* A pattern node. Nodes are stored in an array in preorder. */
struct ebb_match_node {
    enum ebb_operator op;
    uint32_t count;
    uint32_t size;      /* node count of the subtree */
    uint32_t last;      /* forward offset of the last child */
    uint32_t previous;  /* backward offset of the previous sibling; 0 if none */
    uint32_t input;     /* of a leaf */
    uint32_t next_leaf; /* index of the next leaf with the same input; 0 if none */
    /* These copy what matching needs of `pattern`, which is then not loaded into the cache. */
    uint32_t child_count;
    uint32_t filter_count;
    bool is_primitive;       /* a leaf that does not name a complex service */
    bool has_complex_events; /* an event with several readings has been buffered */
    const struct ebb_filter *filters;
    const struct ebb_pattern *pattern;
    struct ebb_match_buffer buffer; /* of a leaf: the events that passed its filters */
    /* Events that end earlier count as evicted. They are released when `buffer` is full. */
    double expiry_time;
};

/* Children are visited from the last to the first. */
static inline const struct ebb_match_node *
ebb_match_get_last_child(const struct ebb_match_node *node) {
    return node + node->last;
}

static inline const struct ebb_match_node *
ebb_match_get_previous_sibling(const struct ebb_match_node *child) {
    return child->previous > 0 ? child - child->previous : NULL;
}

/* A match: a range of the scratch `pool`, oldest reading first. `count` 0 means no match. */
struct ebb_match_range {
    uint32_t first;
    uint32_t count;
};

typedef EBB_VECTOR(struct ebb_match_range) ebb_match_ranges;

struct ebb_match_scratch {
    EBB_VECTOR(const struct ebb_event_reading *) pool;
    ebb_match_ranges parts; /* stack of operands for ebb_match_merge */
    EBB_VECTOR(double) result;
    EBB_VECTOR(struct ebb_bound_event) bound_events; /* replaces `pool` for a query with clauses */
    uint64_t total_steps;

    /* State of the search for the current terminator. */
    uint64_t steps;
    double now;
    double window;
    double since;
    bool is_count_window;                             /* the window size is an event count */
    EBB_VECTOR(struct ebb_event_stamp) window_starts; /* of a count window, by input */
};

/* A match must end before `bound`; with `is_exact`, at the stamp immediately before it. Hot
 * functions take a pointer to it, since copying it just after its members are stored stalls the
 * processor. */
struct ebb_match_end_limit {
    struct ebb_event_stamp bound;
    bool is_exact;
};

static inline struct ebb_match_end_limit ebb_limit_end_at(struct ebb_event_stamp stamp) {
    return (struct ebb_match_end_limit){{stamp.time, stamp.stream, stamp.index + 1}, true};
}

static inline struct ebb_match_end_limit ebb_limit_end_before(double time) {
    return (struct ebb_match_end_limit){.bound = {.time = time}};
}

static inline bool ebb_search_is_over_limit(const struct ebb_match_scratch *scratch) {
    return scratch->steps > EBB_MAX_MATCH_STEPS;
}

static inline void ebb_search_enforce_limit(struct ebb_match_scratch *scratch, size_t count,
                                            size_t max_count) {
    scratch->steps += count > max_count ? EBB_MAX_MATCH_STEPS : 0;
}

static inline double ebb_match_get_start(const struct ebb_match_scratch *scratch,
                                         struct ebb_match_range range) {
    return scratch->pool.items[range.first]->stamp.time;
}

static inline double ebb_match_get_end(const struct ebb_match_scratch *scratch,
                                       struct ebb_match_range range) {
    return scratch->pool.items[range.first + range.count - 1]->stamp.time;
}

constexpr size_t EBB_LINEAR_SEEK_STEPS = 12;

/* Returns the index of the first event that does not end before `bound`. Most bounds are recent, so
 * the binary search follows a short linear one from the end. */
EBB_INLINED size_t ebb_match_buffer_seek(const struct ebb_match_buffer *buffer,
                                         struct ebb_event_stamp bound) {
    size_t low = buffer->head;
    size_t high = buffer->entries.count;
    for (size_t step = 0; low < high; step++) {
        const size_t probe = step < EBB_LINEAR_SEEK_STEPS ? high - 1 : (low + high) / 2;
        if (ebb_stamp_is_before(buffer->entries.items[probe].end, bound)) {
            low = probe + 1;
        } else {
            high = probe;
        }
    }
    return low;
}

/* Releases the events before index `head`. */
static inline void ebb_match_buffer_drop(struct ebb_match_buffer *buffer, size_t head) {
    for (; buffer->head < head; buffer->head++) {
        ebb_notification_release(buffer->entries.items[buffer->head].event);
    }
    if (buffer->head > 0 && 2 * buffer->head >= buffer->entries.count) {
        buffer->entries.count -= buffer->head;
        memmove(buffer->entries.items, buffer->entries.items + buffer->head,
                buffer->entries.count * sizeof *buffer->entries.items);
        buffer->head = 0;
    }
}

static inline void ebb_match_buffer_free(struct ebb_match_buffer *buffer) {
    ebb_match_buffer_drop(buffer, buffer->entries.count);
    free(buffer->entries.items);
}

/* Evicts the events that end before `oldest`. */
static inline void ebb_match_buffer_evict(struct ebb_match_buffer *buffer,
                                          struct ebb_event_stamp oldest) {
    size_t head = buffer->head;
    while (head < buffer->entries.count &&
           ebb_stamp_is_before(buffer->entries.items[head].end, oldest)) {
        ebb_prefetch(buffer->entries.items[head++].event);
    }
    ebb_match_buffer_drop(buffer, head);
}

/* Inserts `event` in stamp order. */
static inline void ebb_match_buffer_insert(struct ebb_match_buffer *buffer,
                                           struct ebb_event_notification *event) {
    const struct ebb_event_stamp end = ebb_notification_get_end(event);
    EBB_RESERVE(NULL, buffer->entries, buffer->entries.count + 1);
    struct ebb_buffered_event *entry = &buffer->entries.items[buffer->entries.count++];
    for (; entry > buffer->entries.items + buffer->head && ebb_stamp_is_before(end, entry[-1].end);
         entry--) {
        *entry = entry[-1];
    }
    entry->end = end;
    entry->start = ebb_notification_get_start(event);
    entry->event = event;
    event->reference_count++;
}

/* Returns the stamp of the `n`-th event before `bound`, or time -INFINITY if there are fewer. */
static inline struct ebb_event_stamp
ebb_match_buffer_find_nth_previous(const struct ebb_match_buffer *buffer,
                                   struct ebb_event_stamp bound, size_t n) {
    const size_t position = ebb_match_buffer_seek(buffer, bound);
    return position - buffer->head >= n ? buffer->entries.items[position - n].end
                                        : (struct ebb_event_stamp){.time = -INFINITY};
}

static inline bool ebb_match_is_in_window(const struct ebb_match_scratch *scratch, double time) {
    return time >= scratch->since && scratch->now - time <= scratch->window;
}

/* Decrements `*position` to the previous buffered event that is in the window and satisfies
 * `limit`. Returns that event, or NULL. */
EBB_INLINED const struct ebb_buffered_event *
ebb_match_find_previous_event(struct ebb_match_scratch *scratch, const struct ebb_match_node *leaf,
                              const struct ebb_match_end_limit *limit, size_t *position) {
    while (*position > leaf->buffer.head && !ebb_search_is_over_limit(scratch)) {
        const struct ebb_buffered_event *entry = &leaf->buffer.entries.items[--*position];
        if (entry->end.time < leaf->expiry_time) {
            return NULL;
        }
        scratch->steps++;
        if (!ebb_match_is_in_window(scratch, entry->end.time) ||
            (limit->is_exact && (entry->end.stream != limit->bound.stream ||
                                 entry->end.index + 1 != limit->bound.index)) ||
            (scratch->is_count_window &&
             ebb_stamp_is_before(entry->end, scratch->window_starts.items[leaf->input]))) {
            return NULL;
        }
        if (ebb_match_is_in_window(scratch, entry->start)) {
            return entry;
        }
    }
    return NULL;
}

static inline struct ebb_match_range ebb_match_reserve_range(struct ebb_match_scratch *scratch,
                                                             size_t count) {
    const struct ebb_match_range range = {(uint32_t)scratch->pool.count, (uint32_t)count};
    EBB_RESERVE(NULL, scratch->pool, scratch->pool.count + count);
    scratch->pool.count += count;
    scratch->steps += count;
    return range;
}

/* The match that consists of an event in the buffer of `leaf`. If that is a single reading, the
 * search continues while it is loaded. */
EBB_INLINED struct ebb_match_range ebb_match_from_leaf(struct ebb_match_scratch *scratch,
                                                       const struct ebb_match_node *leaf,
                                                       const struct ebb_event_notification *event) {
    if (!leaf->has_complex_events) {
        const struct ebb_match_range range = ebb_match_reserve_range(scratch, 1);
        scratch->pool.items[range.first] = (const struct ebb_event_reading *)event->readings;
        ebb_prefetch(event->readings);
        return range;
    }
    const struct ebb_match_range range = ebb_match_reserve_range(scratch, event->count);
    for (uint32_t i = 0; i < range.count; i++) {
        scratch->pool.items[range.first + i] = ebb_notification_get_reading(event, i);
    }
    return range;
}

/* Pops the parts at indices >= `stack_base`, and returns their readings in that order. */
struct ebb_match_range ebb_match_concatenate(struct ebb_match_scratch *scratch, size_t stack_base);

/* Like ebb_match_concatenate, and sorts the readings. */
struct ebb_match_range ebb_match_merge(struct ebb_match_scratch *scratch, size_t stack_base);

/* Negative if the policy `last` prefers `a`, positive if it prefers `b`. An empty range sorts
 * last. */
int ebb_match_compare(const struct ebb_match_scratch *scratch, struct ebb_match_range a,
                      struct ebb_match_range b);

#endif
