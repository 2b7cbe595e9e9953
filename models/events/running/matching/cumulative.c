/* Matches are built backwards from their last event. A partial match is kept only if it can be
 * completed, so intermediate lists are not much longer than the final one. */
#include "running/matching/cumulative.h"

#include "running/matching/youngest.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>

/* A partial match. The next part to prepend must end before `bound`. */
struct partial {
    struct ebb_match_range range;
    double bound;
};

typedef EBB_VECTOR(struct partial) partials;

/* Maximum list length before duplicates are removed, which happens after each step. */
constexpr size_t MAX_UNSORTED_MATCHES = 16 * EBB_MAX_MATCHES;

static int compare_partials(const void *left, const void *right, void *scratch) {
    const struct partial *a = left;
    const struct partial *b = right;
    const int order = ebb_match_compare(scratch, a->range, b->range);
    return order != 0 ? order : (a->bound < b->bound) - (a->bound > b->bound);
}

/* Sorts `list` and, among equal matches, keeps the one with the latest `bound`. */
static partials remove_duplicates(struct ebb_match_scratch *scratch, partials list) {
    if (list.count > 1) {
        qsort_r(list.items, list.count, sizeof *list.items, compare_partials, scratch);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (kept == 0 ||
            ebb_match_compare(scratch, list.items[kept - 1].range, list.items[i].range) != 0) {
            list.items[kept++] = list.items[i];
        }
    }
    ebb_search_enforce_limit(scratch, kept, EBB_MAX_MATCHES);
    list.count = ebb_search_is_over_limit(scratch) ? 0 : kept;
    return list;
}

static void append_partial(struct ebb_match_scratch *scratch, partials *list,
                           struct ebb_match_range range, double bound) {
    EBB_PUSH(NULL, *list, {.range = range, .bound = bound});
    ebb_search_enforce_limit(scratch, list->count, MAX_UNSORTED_MATCHES);
}

static void move_partials(struct ebb_match_scratch *scratch, partials *list, partials source) {
    for (size_t i = 0; i < source.count; i++) {
        append_partial(scratch, list, source.items[i].range, 0);
    }
    free(source.items);
}

/* Whether the next part must end before the START or the END of the previously added part. */
enum order {
    UNORDERED,
    START,
    END
};

static void set_bounds(const struct ebb_match_scratch *scratch, partials list, enum order order) {
    for (size_t i = 0; i < list.count; i++) {
        const struct ebb_match_range range = list.items[i].range;
        list.items[i].bound = order == START ? ebb_match_get_start(scratch, range)
                                             : ebb_match_get_end(scratch, range);
    }
}

/* Returns every combination of a suffix and a part that satisfies `order`. Frees `suffixes`. */
static partials extend_partials(struct ebb_match_scratch *scratch, partials suffixes,
                                partials parts, enum order order) {
    partials extended = {};
    set_bounds(scratch, parts, order);
    for (size_t i = 0; i < suffixes.count; i++) {
        for (size_t j = 0; j < parts.count && !ebb_search_is_over_limit(scratch); j++) {
            const struct partial part = parts.items[j];
            scratch->steps++;
            if (order == UNORDERED ||
                ebb_match_get_end(scratch, part.range) < suffixes.items[i].bound) {
                const size_t stack_base = scratch->parts.count;
                EBB_PUSH(NULL, scratch->parts, suffixes.items[i].range);
                EBB_PUSH(NULL, scratch->parts, part.range);
                append_partial(scratch, &extended, ebb_match_merge(scratch, stack_base),
                               part.bound);
            }
        }
    }
    free(suffixes.items);
    return remove_duplicates(scratch, extended);
}

static partials search_node(struct ebb_match_scratch *scratch, const struct ebb_match_node *node,
                            struct ebb_match_end_limit limit);

static partials search_leaf(struct ebb_match_scratch *scratch, const struct ebb_match_node *leaf,
                            struct ebb_match_end_limit limit) {
    partials all = {};
    size_t position = ebb_match_buffer_seek(&leaf->buffer, limit.bound);
    const struct ebb_buffered_event *entry;
    while ((entry = ebb_match_find_previous_event(scratch, leaf, &limit, &position)) != NULL) {
        append_partial(scratch, &all, ebb_match_from_leaf(scratch, leaf, entry->event), 0);
    }
    return all;
}

static partials search_conjunction(struct ebb_match_scratch *scratch,
                                   const struct ebb_match_node *node,
                                   const struct ebb_match_node *final_child,
                                   struct ebb_match_end_limit limit) {
    partials all = search_node(scratch, final_child, limit);
    limit.is_exact = false;
    for (const struct ebb_match_node *c = ebb_match_get_last_child(node);
         c != NULL && all.count > 0; c = ebb_match_get_previous_sibling(c)) {
        if (c != final_child) {
            const partials parts = search_node(scratch, c, limit);
            all = extend_partials(scratch, all, parts, UNORDERED);
            free(parts.items);
        }
    }
    return all;
}

static partials search_and_or(struct ebb_match_scratch *scratch, const struct ebb_match_node *node,
                              struct ebb_match_end_limit limit) {
    partials all = {};
    const struct ebb_match_node *child = ebb_match_get_last_child(node);
    do {
        move_partials(scratch, &all,
                      node->op == EBB_OR ? search_node(scratch, child, limit)
                                         : search_conjunction(scratch, node, child, limit));
        all = remove_duplicates(scratch, all);
        child = ebb_match_get_previous_sibling(child);
    } while (child != NULL && (limit.is_exact || node->op == EBB_OR));
    return all;
}

static partials search_rounds(struct ebb_match_scratch *scratch, const struct ebb_match_node *node,
                              uint64_t rounds, struct ebb_match_end_limit limit) {
    const struct ebb_match_node *child = ebb_match_get_last_child(node);
    partials all = search_node(scratch, child, limit);
    set_bounds(scratch, all, START);
    for (uint64_t left = rounds * node->child_count - 1; left > 0; left--) {
        child = child->previous > 0 ? ebb_match_get_previous_sibling(child)
                                    : ebb_match_get_last_child(node);
        /* `all` is sorted by descending start, so the matches that cannot be completed are at the
         * end. Find the first by binary search. */
        size_t completable = 0;
        for (size_t high = all.count; completable < high;) {
            const size_t middle = (completable + high) / 2;
            const struct ebb_match_end_limit before = ebb_limit_end_before(all.items[middle].bound);
            if (ebb_search_youngest_sequence(scratch, node, child, left, &before).count > 0) {
                completable = middle + 1;
            } else {
                high = middle;
            }
        }
        all.count = completable;
        if (completable == 0) {
            break;
        }
        const partials parts =
            search_node(scratch, child, ebb_limit_end_before(all.items[0].bound));
        all = extend_partials(scratch, all, parts, START);
        free(parts.items);
    }
    return all;
}

static int compare_bounds(const void *left, const void *right) {
    const struct partial *a = left;
    const struct partial *b = right;
    return EBB_ORDER(a->bound, b->bound);
}

/* Removes the partial matches that are not preceded by `left` rounds with distinct end times.
 * `rounds` is sorted by end time. */
static void keep_completable(partials *all, partials rounds, uint32_t left) {
    size_t position = 0;
    for (; position < rounds.count; position++) {
        if ((position == 0 || rounds.items[position].bound > rounds.items[position - 1].bound) &&
            --left == 0) {
            break;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; position < rounds.count && i < all->count; i++) {
        if (rounds.items[position].bound < all->items[i].bound) {
            all->items[kept++] = all->items[i];
        }
    }
    all->count = kept;
}

static partials search_overlap(struct ebb_match_scratch *scratch, const struct ebb_match_node *node,
                               struct ebb_match_end_limit limit) {
    partials all = search_rounds(scratch, node, 1, limit);
    set_bounds(scratch, all, END);
    limit.is_exact = false;
    const partials rounds = search_rounds(scratch, node, 1, limit);
    set_bounds(scratch, rounds, END);
    if (rounds.count > 1) {
        qsort(rounds.items, rounds.count, sizeof *rounds.items, compare_bounds);
    }
    for (uint32_t left = node->count - 1; left > 0 && all.count > 0; left--) {
        keep_completable(&all, rounds, left);
        all = extend_partials(scratch, all, rounds, END);
    }
    free(rounds.items);
    return all;
}

/* Returns the matches of `node`, sorted by ebb_match_compare. */
static partials search_node(struct ebb_match_scratch *scratch, const struct ebb_match_node *node,
                            struct ebb_match_end_limit limit) {
    if (node->op == EBB_LEAF) {
        return remove_duplicates(scratch, search_leaf(scratch, node, limit));
    }
    if (ebb_search_youngest(scratch, node, &limit).count == 0) {
        return (partials){};
    }
    switch (node->op) {
    case EBB_AND:
    case EBB_OR:
        return search_and_or(scratch, node, limit);
    case EBB_REP_OVERLAP:
        return search_overlap(scratch, node, limit);
    default:
        return search_rounds(scratch, node, node->count, limit);
    }
}

ebb_match_ranges ebb_search_all(struct ebb_match_scratch *scratch,
                                const struct ebb_match_node *node,
                                struct ebb_match_end_limit limit) {
    const partials all = search_node(scratch, node, limit);
    ebb_match_ranges ranges = {};
    for (size_t i = 0; i < all.count; i++) {
        EBB_PUSH(NULL, ranges, all.items[i].range);
    }
    free(all.items);
    return ranges;
}
