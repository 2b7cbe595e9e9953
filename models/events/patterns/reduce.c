/* Lifting and merging (section 6.1.3), bottom-up and without unrolling long repetitions. */
#include "patterns/pool.h"

#include <ebbsim/numbers.h>

#include <stdlib.h>
#include <string.h>

/* A sequence of up to this many steps is unrolled before merging, which makes its canonical form
 * unique. Also the maximum period that `find_longest_run` tests. */
static constexpr int MAX_UNROLLED_STEPS = 32;

struct slice {
    const struct ebb_pattern *const *items;
    size_t count;
};

static struct slice get_children(const struct ebb_pattern *pattern) {
    return (struct slice){pattern->children, pattern->child_count};
}

static struct slice get_slice(const struct ebb_patterns *list) {
    return (struct slice){list->items, list->count};
}

static void append_slice(struct ebb_patterns *list, struct slice slice) {
    for (size_t i = 0; i < slice.count; i++) {
        EBB_PUSH(NULL, *list, slice.items[i]);
    }
}

static bool starts_with(const struct ebb_pattern *const *items, size_t count, struct slice start) {
    return count >= start.count && memcmp(items, start.items, start.count * sizeof(void *)) == 0;
}

static double count_steps(struct slice sequence) {
    double total = 0;
    for (size_t i = 0; i < sequence.count; i++) {
        const struct ebb_pattern *item = sequence.items[i];
        total += item->op == EBB_REP ? item->count * count_steps(get_children(item)) : 1;
    }
    return total;
}

static void unroll_sequence(struct slice sequence, struct ebb_patterns *out) {
    for (size_t i = 0; i < sequence.count; i++) {
        const struct ebb_pattern *item = sequence.items[i];
        if (item->op != EBB_REP) {
            EBB_PUSH(NULL, *out, item);
        }
        for (uint32_t iteration = 0; item->op == EBB_REP && iteration < item->count; iteration++) {
            unroll_sequence(get_children(item), out);
        }
    }
}

/* The repetitional and the special lift. */
static const struct ebb_pattern *make_repetition(struct ebb_pattern_pool *pool, uint32_t count,
                                                 struct slice body) {
    if (body.count == 1 && count == 1) {
        return body.items[0];
    }
    if (body.count == 1 && body.items[0]->op == EBB_REP) {
        count *= body.items[0]->count;
        body = get_children(body.items[0]);
    }
    return ebb_pool_intern_operator(pool, count == 1 ? EBB_SEQ : EBB_REP, count, body.items,
                                    body.count);
}

struct run {
    size_t start;
    size_t period;
    size_t repeat_count;
};

/* Returns the longest periodic run. Ties go to the shortest period, then the lowest start. */
static struct run find_longest_run(struct slice sequence) {
    struct run best = {};
    for (size_t period = 1; period <= EBB_MIN(sequence.count / 2, MAX_UNROLLED_STEPS); period++) {
        size_t match_length = 0;
        for (size_t i = period; i < sequence.count; i++) {
            match_length = sequence.items[i] == sequence.items[i - period] ? match_length + 1 : 0;
            if (match_length >= period && match_length + period > best.period * best.repeat_count &&
                match_length % period == 0) {
                best =
                    (struct run){i + 1 - match_length - period, period, match_length / period + 1};
            }
        }
    }
    return best;
}

/* The sequential merge. */
static void merge_runs(struct ebb_pattern_pool *pool, struct slice sequence,
                       struct ebb_patterns *out) {
    const struct run run = find_longest_run(sequence);
    if (sequence.count == 0 || run.repeat_count == 0) {
        append_slice(out, sequence);
        return;
    }
    const size_t end = run.start + run.period * run.repeat_count;
    struct ebb_patterns body = {};
    merge_runs(pool, (struct slice){sequence.items, run.start}, out);
    merge_runs(pool, (struct slice){sequence.items + run.start, run.period}, &body);
    EBB_PUSH(NULL, *out, make_repetition(pool, (uint32_t)run.repeat_count, get_slice(&body)));
    merge_runs(pool, (struct slice){sequence.items + end, sequence.count - end}, out);
    free(body.items);
}

/* Merges adjacent copies of a repetition's body into its count. */
static void merge_adjacent_bodies(struct ebb_pattern_pool *pool, struct ebb_patterns *sequence) {
    const struct ebb_pattern **items = sequence->items;
    size_t kept = 0;
    for (size_t next = 0; next < sequence->count;) {
        const struct ebb_pattern *item = items[next++];
        if (item->op == EBB_REP) {
            const struct slice body = get_children(item);
            uint32_t count = item->count;
            for (; kept >= body.count && starts_with(items + kept - body.count, body.count, body);
                 kept -= body.count) {
                count++;
            }
            if (kept > 0 && items[kept - 1]->op == EBB_REP &&
                items[kept - 1]->child_count == body.count &&
                starts_with(items[kept - 1]->children, body.count, body)) {
                count += items[--kept]->count;
            }
            for (; starts_with(items + next, sequence->count - next, body); next += body.count) {
                count++;
            }
            item = make_repetition(pool, count, body);
        }
        items[kept++] = item;
    }
    sequence->count = kept;
}

static const struct ebb_pattern *reduce_sequence(struct ebb_pattern_pool *pool,
                                                 const struct ebb_pattern *pattern,
                                                 struct ebb_patterns *children) {
    struct ebb_patterns unrolled = {};
    struct ebb_patterns body = {};
    if (count_steps(get_slice(children)) <= MAX_UNROLLED_STEPS) {
        unroll_sequence(get_slice(children), &unrolled);
    } else {
        merge_adjacent_bodies(pool, children);
        append_slice(&unrolled, get_slice(children));
    }
    merge_runs(pool, get_slice(&unrolled), &body);
    merge_adjacent_bodies(pool, &body);
    /* Single events cannot overlap. */
    const bool overlaps =
        pattern->op == EBB_REP_OVERLAP && pattern->count > 1 && pattern->length > pattern->count;
    const struct ebb_pattern *reduced =
        overlaps ? ebb_pool_intern_operator(pool, EBB_REP_OVERLAP, pattern->count, body.items,
                                            body.count)
                 : make_repetition(pool, pattern->count, get_slice(&body));
    free(unrolled.items);
    free(body.items);
    return reduced;
}

/* Whether the patterns differ only in filters, and `general` has every match of `specific`. */
static bool subsumes_pattern(const struct ebb_pattern *general,
                             const struct ebb_pattern *specific) {
    if (general == specific) {
        return true;
    }
    bool has_same_structure = general->op == specific->op && general->type == specific->type &&
                              general->service == specific->service &&
                              general->count == specific->count &&
                              general->child_count == specific->child_count;
    for (uint32_t i = 0; has_same_structure && i < general->child_count; i++) {
        has_same_structure = subsumes_pattern(general->children[i], specific->children[i]);
    }
    return has_same_structure &&
           ebb_filters_cover(ebb_get_leaf_filters(general), ebb_get_leaf_filters(specific));
}

/* The parallel merge. It would change the matches of a conjunction, so only `or` has it. */
static void merge_alternatives(struct ebb_patterns *children) {
    size_t kept = 0;
    for (size_t i = 0; i < children->count; i++) {
        bool covered = false;
        for (size_t j = 0; !covered && j < children->count; j++) {
            covered =
                (j < kept || j > i) && subsumes_pattern(children->items[j], children->items[i]);
        }
        if (!covered) {
            children->items[kept++] = children->items[i];
        }
    }
    children->count = kept;
}

static int compare_ids(const void *left, const void *right) {
    return EBB_ORDER((*(const struct ebb_pattern *const *)left)->id,
                     (*(const struct ebb_pattern *const *)right)->id);
}

static const struct ebb_pattern *reduce_parallel(struct ebb_pattern_pool *pool,
                                                 enum ebb_operator op,
                                                 struct ebb_patterns *children) {
    qsort(children->items, children->count, sizeof(void *), compare_ids);
    if (op == EBB_OR) {
        merge_alternatives(children);
    }
    return children->count == 1
               ? children->items[0]
               : ebb_pool_intern_operator(pool, op, 1, children->items, children->count);
}

const struct ebb_pattern *ebb_pool_reduce(struct ebb_pattern_pool *pool,
                                          const struct ebb_pattern *pattern) {
    if (pattern->child_count == 0) {
        return pattern;
    }
    if (pool->canonical.items[pattern->id - 1] != NULL) {
        return pool->canonical.items[pattern->id - 1];
    }
    const enum ebb_operator lifted = ebb_is_parallel(pattern) ? pattern->op : EBB_SEQ;
    struct ebb_patterns children = {};
    EBB_RESERVE(NULL, children, pattern->child_count);
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        const struct ebb_pattern *child = ebb_pool_reduce(pool, pattern->children[i]);
        append_slice(&children,
                     child->op == lifted ? get_children(child) : (struct slice){&child, 1});
    }
    const struct ebb_pattern *reduced = lifted == EBB_SEQ
                                            ? reduce_sequence(pool, pattern, &children)
                                            : reduce_parallel(pool, lifted, &children);
    free(children.items);
    pool->canonical.items[pattern->id - 1] = reduced;
    pool->canonical.items[reduced->id - 1] = reduced;
    return reduced;
}
