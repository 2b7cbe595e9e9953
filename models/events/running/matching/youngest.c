/* Adding the same events to two matches preserves their order, and the preferred match never starts
 * earlier. The best match is therefore the union of the best parts, and no enumeration is
 * needed. */
#include "running/matching/youngest.h"

#include <math.h>

static const struct ebb_match_range no_match = {};

static struct ebb_match_range select_preferred(const struct ebb_match_scratch *scratch,
                                               struct ebb_match_range a, struct ebb_match_range b) {
    if (a.count == 0 || b.count == 0) {
        return b.count > 0 ? b : a;
    }
    return ebb_match_compare(scratch, b, a) < 0 ? b : a;
}

/* Pushes `part`. If it is empty, truncates the stack to `stack_base` and returns false. */
EBB_INLINED bool push_part(struct ebb_match_scratch *scratch, size_t stack_base,
                           struct ebb_match_range part) {
    if (part.count == 0) {
        scratch->parts.count = stack_base;
        return false;
    }
    EBB_PUSH(NULL, scratch->parts, part);
    return true;
}

/* Stores the match's start time in `*start`. */
EBB_INLINED struct ebb_match_range search_leaf(struct ebb_match_scratch *scratch,
                                               const struct ebb_match_node *leaf,
                                               const struct ebb_match_end_limit *limit,
                                               double *start) {
    struct ebb_match_range best = no_match;
    *start = -INFINITY;
    size_t position = ebb_match_buffer_seek(
        &leaf->buffer,
        (struct ebb_event_stamp){limit->bound.time, limit->bound.stream, limit->bound.index});
    const struct ebb_buffered_event *entry;
    while ((entry = ebb_match_find_previous_event(scratch, leaf, limit, &position)) != NULL &&
           entry->end.time >= *start) {
        if (leaf->is_primitive) {
            *start = entry->start;
            return ebb_match_from_leaf(scratch, leaf, entry->event);
        }
        best = select_preferred(scratch, best, ebb_match_from_leaf(scratch, leaf, entry->event));
        *start = ebb_match_get_start(scratch, best);
    }
    return best;
}

/* Like ebb_search_youngest, without a call for a leaf. */
EBB_INLINED struct ebb_match_range search_child(struct ebb_match_scratch *scratch,
                                                const struct ebb_match_node *child,
                                                const struct ebb_match_end_limit *limit,
                                                double *start) {
    if (child->op == EBB_LEAF) {
        return search_leaf(scratch, child, limit, start);
    }
    const struct ebb_match_range range = ebb_search_youngest(scratch, child, limit);
    *start = range.count > 0 ? ebb_match_get_start(scratch, range) : -INFINITY;
    return range;
}

EBB_INLINED struct ebb_match_range search_or(struct ebb_match_scratch *scratch,
                                             const struct ebb_match_node *node,
                                             const struct ebb_match_end_limit *limit) {
    struct ebb_match_range best = no_match;
    for (const struct ebb_match_node *c = ebb_match_get_last_child(node); c;
         c = ebb_match_get_previous_sibling(c)) {
        best = select_preferred(scratch, best, search_child(scratch, c, limit, &(double){}));
    }
    return best;
}

/* Returns the best conjunction in which `final_child` satisfies `limit` and no other child ends
 * later. */
EBB_INLINED struct ebb_match_range search_conjunction(struct ebb_match_scratch *scratch,
                                                      const struct ebb_match_node *node,
                                                      const struct ebb_match_node *final_child,
                                                      const struct ebb_match_end_limit *limit) {
    const size_t stack_base = scratch->parts.count;
    if (!push_part(scratch, stack_base, search_child(scratch, final_child, limit, &(double){}))) {
        return no_match;
    }
    const struct ebb_match_end_limit inexact = {
        .bound = {limit->bound.time, limit->bound.stream, limit->bound.index}};
    for (const struct ebb_match_node *c = ebb_match_get_last_child(node); c;
         c = ebb_match_get_previous_sibling(c)) {
        if (c != final_child &&
            !push_part(scratch, stack_base, search_child(scratch, c, &inexact, &(double){}))) {
            return no_match;
        }
    }
    return ebb_match_merge(scratch, stack_base);
}

EBB_INLINED struct ebb_match_range search_and(struct ebb_match_scratch *scratch,
                                              const struct ebb_match_node *node,
                                              const struct ebb_match_end_limit *limit) {
    struct ebb_match_range best = no_match;
    const struct ebb_match_node *final_child = ebb_match_get_last_child(node);
    do {
        best =
            select_preferred(scratch, best, search_conjunction(scratch, node, final_child, limit));
        final_child = ebb_match_get_previous_sibling(final_child);
    } while (limit->is_exact && final_child != NULL);
    return best;
}

struct ebb_match_range ebb_search_youngest_sequence(struct ebb_match_scratch *scratch,
                                                    const struct ebb_match_node *node,
                                                    const struct ebb_match_node *child,
                                                    uint64_t length,
                                                    const struct ebb_match_end_limit *limit) {
    struct ebb_match_end_limit earlier = {};
    const size_t stack_base = scratch->parts.count;
    for (uint64_t i = 0; i < length; i++) {
        double start;
        const struct ebb_match_range part = search_child(scratch, child, limit, &start);
        if (!push_part(scratch, stack_base, part)) {
            return no_match;
        }
        earlier.bound.time = start;
        limit = &earlier;
        child = child->previous > 0 ? ebb_match_get_previous_sibling(child)
                                    : ebb_match_get_last_child(node);
    }
    return ebb_match_concatenate(scratch, stack_base); /* each part ends before the next starts */
}

EBB_INLINED struct ebb_match_range search_rounds(struct ebb_match_scratch *scratch,
                                                 const struct ebb_match_node *node, uint64_t rounds,
                                                 const struct ebb_match_end_limit *limit) {
    return ebb_search_youngest_sequence(scratch, node, ebb_match_get_last_child(node),
                                        rounds * node->child_count, limit);
}

/* Returns the end stamp of the latest event before `bound` in the subtree of `node`. Its time is
 * NAN if there is none. */
static struct ebb_event_stamp find_latest_end(struct ebb_match_scratch *scratch,
                                              const struct ebb_match_node *node,
                                              struct ebb_event_stamp bound) {
    struct ebb_event_stamp latest = {.time = NAN};
    for (const struct ebb_match_node *leaf = node; leaf < node + node->size; leaf++) {
        size_t position = ebb_match_buffer_seek(&leaf->buffer, bound);
        const struct ebb_buffered_event *entry = ebb_match_find_previous_event(
            scratch, leaf, &(struct ebb_match_end_limit){.bound = bound}, &position);
        if (entry != NULL && (isnan(latest.time) || ebb_stamp_is_before(latest, entry->end))) {
            latest = entry->end;
        }
    }
    return latest;
}

/* Inserts `round` into the sorted stack segment at `stack_base`, and keeps the best `capacity`
 * entries. */
static void rank_round(struct ebb_match_scratch *scratch, size_t stack_base, size_t capacity,
                       struct ebb_match_range round) {
    EBB_PUSH(NULL, scratch->parts, round);
    struct ebb_match_range *parts = scratch->parts.items;
    size_t position = scratch->parts.count - 1;
    for (; position > stack_base && ebb_match_compare(scratch, round, parts[position - 1]) < 0;
         position--) {
        parts[position] = parts[position - 1];
        scratch->steps++;
    }
    parts[position] = round;
    scratch->parts.count = EBB_MIN(scratch->parts.count, stack_base + capacity);
}

/* Overlapping rounds only need distinct end times: find the best round for each end time, then keep
 * the best `node->count` of those. */
static struct ebb_match_range search_overlap(struct ebb_match_scratch *scratch,
                                             const struct ebb_match_node *node,
                                             const struct ebb_match_end_limit *limit) {
    const size_t stack_base = scratch->parts.count;
    struct ebb_event_stamp bound = limit->bound;
    if (limit->is_exact) {
        if (!push_part(scratch, stack_base, search_rounds(scratch, node, 1, limit))) {
            return no_match;
        }
        bound = ebb_limit_end_before(bound.time).bound;
    }
    const size_t ranked_begin = scratch->parts.count;
    const size_t stack_end = stack_base + node->count;
    const struct ebb_match_node *final_child = ebb_match_get_last_child(node);
    struct ebb_event_stamp end = find_latest_end(scratch, final_child, bound);
    while (!isnan(end.time) && ranked_begin < stack_end &&
           (scratch->parts.count < stack_end ||
            end.time >= ebb_match_get_start(scratch, scratch->parts.items[stack_end - 1]))) {
        struct ebb_match_range preferred = no_match;
        for (const double time = end.time; end.time == time;
             end = find_latest_end(scratch, final_child, end)) {
            const struct ebb_match_end_limit at_end = ebb_limit_end_at(end);
            preferred =
                select_preferred(scratch, preferred, search_rounds(scratch, node, 1, &at_end));
        }
        if (preferred.count > 0) {
            rank_round(scratch, ranked_begin, stack_end - ranked_begin, preferred);
        }
    }
    if (scratch->parts.count < stack_end) {
        scratch->parts.count = stack_base;
        return no_match;
    }
    return ebb_match_merge(scratch, stack_base);
}

struct ebb_match_range ebb_search_youngest(struct ebb_match_scratch *scratch,
                                           const struct ebb_match_node *node,
                                           const struct ebb_match_end_limit *limit) {
    switch (node->op) {
    case EBB_LEAF:
        return search_leaf(scratch, node, limit, &(double){});
    case EBB_AND:
        return search_and(scratch, node, limit);
    case EBB_OR:
        return search_or(scratch, node, limit);
    case EBB_REP_OVERLAP:
        return search_overlap(scratch, node, limit);
    default:
        return search_rounds(scratch, node, node->count, limit);
    }
}
