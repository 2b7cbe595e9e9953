/* Enumerates the matches of a pattern with options, bottom-up. Of partial matches that nothing
 * later can distinguish, only the one that `last` prefers is kept: adding the same events to two
 * matches preserves their order. */
#include "running/matching/evaluator.h"

#include <ebbsim/numbers.h>
#include <ebbsim/random.h>

#include <stdlib.h>

constexpr size_t MAX_UNPRUNED_MATCHES = 16 * EBB_MAX_MATCHES;

/* What the ancestors of a node require of its matches. */
struct requirements {
    bool is_ordered; /* an ancestor compares their times */
    bool needs_terminator;
};

enum order {
    ANY_ORDER,
    END_BEFORE_START,
    END_BEFORE_END,
};

int ebb_compare_bound_events(const void *left, const void *right) {
    const struct ebb_bound_event *a = left;
    const struct ebb_bound_event *b = right;
    const int order = ebb_stamp_is_before(b->reading->stamp, a->reading->stamp) -
                      ebb_stamp_is_before(a->reading->stamp, b->reading->stamp);
    if (order != 0) {
        return order;
    }
    return a->member != b->member ? EBB_ORDER(a->member, b->member)
                                  : EBB_ORDER(a->identity, b->identity);
}

int ebb_compare_joined_rows(const struct ebb_joined_row *a, const struct ebb_joined_row *b) {
    int member_order = 0;
    for (uint32_t i = 0; i < a->event_count && i < b->event_count; i++) {
        const int order = ebb_compare_bound_events(&b->events[i], &a->events[i]);
        if (!ebb_stamp_is_equal(a->events[i].reading->stamp, b->events[i].reading->stamp)) {
            return order;
        }
        member_order = member_order != 0 ? member_order : order;
    }
    if (a->event_count != b->event_count) {
        return EBB_ORDER(a->event_count, b->event_count);
    }
    return member_order != 0 ? member_order : EBB_ORDER(a->combination, b->combination);
}

struct sort_context {
    const struct ebb_match_scratch *scratch;
    bool compares_keys; /* all that prunes matches, and not only `partition` */
    bool compares_start;
    bool compares_end;
};

static int compare_keys(const struct sort_context *context, const struct ebb_bound_match *a,
                        const struct ebb_bound_match *b) {
    int order = EBB_ORDER(a->partition, b->partition);
    if (order != 0 || !context->compares_keys) {
        return order;
    }
    order = a->tested != b->tested ? EBB_ORDER(a->tested, b->tested)
                                   : EBB_ORDER(a->has_terminator, b->has_terminator);
    order = order == 0 && context->compares_end ? EBB_ORDER(a->end, b->end) : order;
    return order == 0 && context->compares_start ? EBB_ORDER(a->start, b->start) : order;
}

static int compare_matches(const void *left, const void *right, void *argument) {
    const struct sort_context *context = argument;
    const struct ebb_bound_match *a = left;
    const struct ebb_bound_match *b = right;
    const struct ebb_bound_event *events = context->scratch->bound_events.items;
    const int order = compare_keys(context, a, b);
    return order != 0
               ? order
               : ebb_compare_joined_rows(&(struct ebb_joined_row){events + a->first, a->count, 0},
                                         &(struct ebb_joined_row){events + b->first, b->count, 0});
}

static void sort_matches(ebb_bound_matches *list, struct sort_context *context) {
    if (list->count > 1) {
        qsort_r(list->items, list->count, sizeof *list->items, compare_matches, context);
    }
}

static ebb_bound_matches prune_matches(const struct ebb_evaluation *evaluation,
                                       ebb_bound_matches list, struct requirements requirements) {
    struct sort_context context = {.scratch = evaluation->scratch,
                                   .compares_keys = true,
                                   .compares_start = requirements.is_ordered &&
                                                     evaluation->evaluator->clauses->has_negation,
                                   .compares_end = requirements.is_ordered};
    sort_matches(&list, &context);
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++) {
        if ((list.items[i].has_terminator || !requirements.needs_terminator) &&
            (kept == 0 || compare_keys(&context, &list.items[kept - 1], &list.items[i]) != 0)) {
            list.items[kept++] = list.items[i];
        }
    }
    ebb_search_enforce_limit(evaluation->scratch, kept, EBB_MAX_MATCHES);
    list.count = ebb_search_is_over_limit(evaluation->scratch) ? 0 : kept;
    return list;
}

/* A result of a service with clauses is one event, at its end, whose values are its outputs. */
static struct ebb_bound_match bind_event(const struct ebb_evaluation *evaluation,
                                         const struct ebb_query_member *member,
                                         const struct ebb_buffered_event *entry) {
    struct ebb_match_scratch *scratch = evaluation->scratch;
    const struct ebb_event_notification *event = entry->event;
    const bool has_outputs = member->service != NULL;
    struct ebb_bound_match match = {.first = (uint32_t)scratch->bound_events.count,
                                    .count = has_outputs ? 1 : event->count,
                                    .start = has_outputs ? entry->end.time : entry->start,
                                    .end = entry->end.time,
                                    .has_terminator =
                                        ebb_stamp_is_equal(entry->end, evaluation->stamp)};
    for (uint32_t i = event->count - match.count; i < event->count; i++) {
        const struct ebb_event_reading *reading = ebb_notification_get_reading(event, i);
        const struct ebb_bound_event bound = {
            .reading = reading,
            .values = has_outputs ? ebb_notification_get_outputs(event) : reading->values,
            .time = reading->stamp.time,
            .identity = has_outputs ? ebb_notification_compute_identity(event, EBB_LAST)
                                    : ebb_stamp_hash(reading->stamp),
            .member = member->representative};
        EBB_PUSH(NULL, scratch->bound_events, bound);
        const uint64_t member_hash = ebb_mix(~(uint64_t)bound.member);
        const uint64_t event_hash = ebb_mix(bound.identity + member_hash);
        match.tested += member->is_tested ? event_hash : 0;
        if (!member->is_negated && member->selection == EBB_CUMULATIVE) {
            match.partition += event_hash;
        } else if (!member->is_negated && evaluation->evaluator->clauses->step > 0) {
            match.partition += member_hash;
        }
    }
    return match;
}

/* Whether the event at `position` is the first in its period of `sampling`. */
static bool is_sampled(const struct ebb_evaluator *evaluator, const struct ebb_match_buffer *buffer,
                       size_t position) {
    const double time = buffer->entries.items[position].end.time;
    const double period = ebb_evaluator_get_period(evaluator, time);
    return period == 0 ||
           (floor(time / period) * period >= evaluator->since &&
            (position == buffer->head ||
             floor(buffer->entries.items[position - 1].end.time / period) < floor(time / period)));
}

/* A step's time window excludes its start, so that adjacent windows share no event. */
static bool is_in_window(const struct ebb_evaluation *evaluation,
                         const struct ebb_query_member *member, double time) {
    const double age = evaluation->stamp.time - time;
    return time >= evaluation->evaluator->since &&
           (age < member->window.seconds ||
            (age == member->window.seconds && evaluation->evaluator->clauses->step == 0));
}

static ebb_bound_matches enumerate_leaf(const struct ebb_evaluation *evaluation, uint32_t index,
                                        struct requirements requirements) {
    const struct ebb_evaluator *evaluator = evaluation->evaluator;
    const struct ebb_query_member *member = &evaluator->clauses->members.items[index];
    const struct ebb_match_buffer *buffer =
        &evaluator->inputs[evaluator->member_inputs[index]].buffer;
    const bool needs_only_latest =
        member->leaf->type != EBB_NO_INDEX &&
        (requirements.needs_terminator || (!requirements.is_ordered && !member->is_tested &&
                                           (member->is_negated || member->selection == EBB_LAST)));
    const size_t end = ebb_match_buffer_seek(buffer, ebb_limit_end_at(evaluation->stamp).bound);
    const size_t count =
        EBB_MIN(end - buffer->head, member->window.events > 0 ? member->window.events : SIZE_MAX);
    ebb_bound_matches list = {};
    for (size_t position = end; position-- > end - count;) {
        const struct ebb_buffered_event *entry = &buffer->entries.items[position];
        evaluation->scratch->steps++;
        if (!is_in_window(evaluation, member, entry->end.time) ||
            (needs_only_latest && list.count > 0)) {
            break;
        }
        if ((member->service != NULL || is_in_window(evaluation, member, entry->start)) &&
            ebb_notification_passes_filters(entry->event, member->leaf->filters,
                                            member->leaf->filter_count) &&
            is_sampled(evaluator, buffer, position)) {
            EBB_PUSH(NULL, list, bind_event(evaluation, member, entry));
        }
    }
    return list;
}

static struct ebb_bound_match merge_matches(struct ebb_match_scratch *scratch,
                                            const struct ebb_bound_match *a,
                                            const struct ebb_bound_match *b) {
    const struct ebb_bound_match merged = {.first = (uint32_t)scratch->bound_events.count,
                                           .count = a->count + b->count,
                                           .start = fmin(a->start, b->start),
                                           .end = fmax(a->end, b->end),
                                           .has_terminator = a->has_terminator || b->has_terminator,
                                           .partition = a->partition + b->partition,
                                           .tested = a->tested + b->tested};
    EBB_RESERVE(NULL, scratch->bound_events, scratch->bound_events.count + merged.count);
    struct ebb_bound_event *events = scratch->bound_events.items;
    for (uint32_t i = 0, j = 0; i + j < merged.count;) {
        const bool takes_a =
            j == b->count || (i < a->count && ebb_compare_bound_events(&events[a->first + i],
                                                                       &events[b->first + j]) < 0);
        events[scratch->bound_events.count++] = events[takes_a ? a->first + i++ : b->first + j++];
    }
    scratch->steps += merged.count;
    return merged;
}

/* Whether a match of `negated` lies strictly between two times. */
static bool has_match_between(struct ebb_match_scratch *scratch, const ebb_bound_matches *negated,
                              double after, double before) {
    bool found = false;
    for (size_t i = 0; !found && i < negated->count; i++) {
        scratch->steps++;
        found = negated->items[i].start > after && negated->items[i].end < before;
    }
    return found;
}

struct join {
    enum order order;
    ebb_bound_matches negated; /* none of these may lie between the two sides */
    struct requirements requirements;
};

/* Frees `left`. */
static ebb_bound_matches join_matches(const struct ebb_evaluation *evaluation,
                                      ebb_bound_matches left, const ebb_bound_matches *right,
                                      const struct join *join) {
    struct ebb_match_scratch *scratch = evaluation->scratch;
    ebb_bound_matches joined = {};
    for (size_t i = 0; i < left.count; i++) {
        const struct ebb_bound_match *a = &left.items[i];
        for (size_t j = 0; j < right->count && !ebb_search_is_over_limit(scratch); j++) {
            const struct ebb_bound_match *b = &right->items[j];
            scratch->steps++;
            if ((a->has_terminator || b->has_terminator || !join->requirements.needs_terminator) &&
                (join->order == ANY_ORDER ||
                 a->end < (join->order == END_BEFORE_END ? b->end : b->start)) &&
                !has_match_between(scratch, &join->negated, a->end, b->start)) {
                EBB_PUSH(NULL, joined, merge_matches(scratch, a, b));
                ebb_search_enforce_limit(scratch, joined.count, MAX_UNPRUNED_MATCHES);
            }
        }
    }
    free(left.items);
    return prune_matches(evaluation, joined, join->requirements);
}

static void move_matches(ebb_bound_matches *list, ebb_bound_matches source) {
    for (size_t i = 0; i < source.count; i++) {
        EBB_PUSH(NULL, *list, source.items[i]);
    }
    free(source.items);
}

static ebb_bound_matches create_empty_match(void) {
    ebb_bound_matches list = {};
    EBB_PUSH(NULL, list, {.start = INFINITY, .end = -INFINITY});
    return list;
}

static ebb_bound_matches enumerate_node(const struct ebb_evaluation *evaluation,
                                        const struct ebb_clause_node *node,
                                        struct requirements requirements);

/* Joins the children of `node`. A negated child of a sequence excludes matches between its
 * neighbors, where the window's ends replace a missing neighbor; one of an `and` excludes all. */
static ebb_bound_matches join_children(const struct ebb_evaluation *evaluation,
                                       const struct ebb_clause_node *node,
                                       struct requirements requirements) {
    const bool is_sequence = node->op != EBB_AND;
    const struct requirements inner = {.is_ordered = requirements.is_ordered || is_sequence};
    struct join join = {.order = is_sequence ? END_BEFORE_START : ANY_ORDER, .requirements = inner};
    ebb_bound_matches list = create_empty_match();
    for (uint32_t i = 0; i < node->child_count && list.count > 0; i++) {
        const struct ebb_clause_node *child = &node->children[i];
        const ebb_bound_matches operand = enumerate_node(evaluation, child, inner);
        if (child->is_negated) {
            list.count = is_sequence || operand.count == 0 ? list.count : 0;
            move_matches(&join.negated, operand);
            continue;
        }
        join.requirements.needs_terminator =
            requirements.needs_terminator && i + 1 == node->child_count;
        list = join_matches(evaluation, list, &operand, &join);
        join.negated.count = 0;
        free(operand.items);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (!has_match_between(evaluation->scratch, &join.negated, list.items[i].end, INFINITY)) {
            list.items[kept++] = list.items[i];
        }
    }
    list.count = kept;
    free(join.negated.items);
    return list;
}

static ebb_bound_matches repeat_children(const struct ebb_evaluation *evaluation,
                                         const struct ebb_clause_node *node,
                                         struct requirements requirements) {
    struct join join = {.order = node->op == EBB_REP ? END_BEFORE_START : END_BEFORE_END,
                        .requirements.is_ordered = true};
    const ebb_bound_matches round = join_children(evaluation, node, join.requirements);
    ebb_bound_matches list = create_empty_match();
    for (uint32_t i = 0; i < node->count && list.count > 0; i++) {
        join.requirements.needs_terminator = requirements.needs_terminator && i + 1 == node->count;
        list = join_matches(evaluation, list, &round, &join);
    }
    free(round.items);
    return list;
}

/* Ignores `node->is_negated`. */
static ebb_bound_matches enumerate_node(const struct ebb_evaluation *evaluation,
                                        const struct ebb_clause_node *node,
                                        struct requirements requirements) {
    ebb_bound_matches list = {};
    switch (node->op) {
    case EBB_LEAF:
        list = enumerate_leaf(evaluation, node->member, requirements);
        break;
    case EBB_OR:
        for (uint32_t i = 0; i < node->child_count; i++) {
            move_matches(&list, enumerate_node(evaluation, &node->children[i], requirements));
        }
        break;
    case EBB_AND:
    case EBB_SEQ:
        list = join_children(evaluation, node, requirements);
        break;
    default:
        list = repeat_children(evaluation, node, requirements);
    }
    return prune_matches(evaluation, list, requirements);
}

ebb_bound_matches ebb_enumerate_matches(const struct ebb_evaluation *evaluation) {
    const struct ebb_query_clauses *clauses = evaluation->evaluator->clauses;
    EBB_RESERVE(NULL, evaluation->scratch->bound_events, 1);
    evaluation->scratch->bound_events.count = 0;
    ebb_bound_matches list = enumerate_node(
        evaluation, &clauses->root, (struct requirements){.needs_terminator = clauses->step == 0});
    if (clauses->root.is_negated) {
        free(list.items);
        return list.count == 0 ? create_empty_match() : (ebb_bound_matches){};
    }
    sort_matches(&list, &(struct sort_context){.scratch = evaluation->scratch});
    return list;
}
