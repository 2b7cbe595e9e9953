/* Derives results from matches: join, `where`, selection, `group`, `having`, `order`, `limit` and
 * `select`, in that order. */
#include "running/matching/evaluator.h"

#include <ebbsim/numbers.h>
#include <ebbsim/random.h>

#include <stdlib.h>
#include <string.h>

struct keyed_row {
    uint64_t key; /* a hash that is equal within a group */
    struct ebb_joined_row row;
};

/* The rows of one result, the one that `last` prefers first. */
struct group {
    uint64_t key;
    const struct ebb_joined_row *rows;
    size_t row_count;
    size_t sort_values; /* index of the first in `derivation.sort_values` */
};

struct derivation {
    const struct ebb_evaluation *evaluation;
    const struct ebb_query_clauses *clauses;
    EBB_VECTOR(struct keyed_row) keyed_rows;
    EBB_VECTOR(struct ebb_joined_row) rows;
    EBB_VECTOR(struct group) groups;
    EBB_VECTOR(double) sort_values;
    EBB_VECTOR(struct ebb_bound_event) events; /* of the result being built */
};

static double evaluate_item(const struct derivation *derivation, const struct ebb_clause_item *item,
                            const struct ebb_joined_row *rows, size_t row_count) {
    const struct ebb_expression_context context = {.clock = &derivation->clauses->background->clock,
                                                   .now = derivation->evaluation->stamp.time,
                                                   .rows = rows,
                                                   .row_count = row_count,
                                                   .steps =
                                                       &derivation->evaluation->scratch->steps};
    /* Equal values must have equal bits, so normalize NAN and -0. */
    const double value = ebb_expression_evaluate(item->expression, &context);
    return isnan(value) ? NAN : value + 0.0;
}

static bool passes_conditions(const struct derivation *derivation,
                              const ebb_clause_items *conditions, const struct ebb_joined_row *rows,
                              size_t row_count) {
    bool passes = true;
    for (size_t i = 0; passes && i < conditions->count; i++) {
        passes = ebb_is_true(evaluate_item(derivation, &conditions->items[i], rows, row_count));
    }
    return passes;
}

static uint64_t compute_group_key(const struct derivation *derivation,
                                  const struct ebb_joined_row *row, uint64_t partition) {
    const struct ebb_query_clauses *clauses = derivation->clauses;
    uint64_t key = clauses->is_grouped ? 0 : ebb_mix(partition + ebb_mix(row->combination));
    for (size_t i = 0; i < clauses->group.count; i++) {
        const double value = evaluate_item(derivation, &clauses->group.items[i], row, 1);
        key = ebb_hash(&value, sizeof value, key);
    }
    return key;
}

/* Keeps the first match of each partition that passes `where` with this combination of rows. */
static void select_matches(struct derivation *derivation, const ebb_bound_matches *matches,
                           uint32_t combination) {
    struct ebb_match_scratch *scratch = derivation->evaluation->scratch;
    const struct ebb_bound_match *selected = NULL;
    for (size_t i = 0; i < matches->count; i++) {
        const struct ebb_bound_match *match = &matches->items[i];
        const struct ebb_joined_row row = {scratch->bound_events.items + match->first, match->count,
                                           combination};
        scratch->steps++;
        if ((selected == NULL || selected->partition != match->partition) &&
            passes_conditions(derivation, &derivation->clauses->conditions, &row, 1)) {
            selected = match;
            EBB_PUSH(NULL, derivation->keyed_rows,
                     {compute_group_key(derivation, &row, match->partition), row});
        }
    }
}

static int compare_keyed_rows(const void *left, const void *right) {
    const struct keyed_row *a = left;
    const struct keyed_row *b = right;
    return a->key != b->key ? EBB_ORDER(a->key, b->key) : ebb_compare_joined_rows(&a->row, &b->row);
}

static void add_group(struct derivation *derivation, struct group group) {
    const struct ebb_query_clauses *clauses = derivation->clauses;
    if (!passes_conditions(derivation, &clauses->having, group.rows, group.row_count)) {
        return;
    }
    group.sort_values = derivation->sort_values.count;
    for (size_t i = 0; i < clauses->order.count; i++) {
        const struct ebb_clause_item *item = &clauses->order.items[i];
        const double value = evaluate_item(derivation, item, group.rows, group.row_count);
        EBB_PUSH(NULL, derivation->sort_values,
                 isnan(value) ? INFINITY : value * (item->is_descending ? -1 : 1));
    }
    EBB_PUSH(NULL, derivation->groups, group);
}

static void form_groups(struct derivation *derivation) {
    const size_t count = derivation->keyed_rows.count;
    struct keyed_row *keyed = derivation->keyed_rows.items;
    if (count > 1) {
        qsort(keyed, count, sizeof *keyed, compare_keyed_rows);
    }
    EBB_RESERVE(NULL, derivation->rows, count + 1);
    for (size_t i = 0, first = 0; i < count; i++) {
        derivation->rows.items[i] = keyed[i].row;
        if (i + 1 == count || keyed[i + 1].key != keyed[i].key) {
            add_group(derivation, (struct group){.key = keyed[i].key,
                                                 .rows = &derivation->rows.items[first],
                                                 .row_count = i + 1 - first});
            first = i + 1;
        }
    }
    /* As in SQL, aggregates without `group` have a result even if there are no rows. */
    if (count == 0 && derivation->clauses->is_grouped && derivation->clauses->group.count == 0) {
        add_group(derivation, (struct group){.rows = derivation->rows.items});
    }
}

static int compare_groups(const void *left, const void *right, void *argument) {
    const struct derivation *derivation = argument;
    const struct group *a = left;
    const struct group *b = right;
    const double *values = derivation->sort_values.items;
    int order = 0;
    for (size_t i = 0; order == 0 && i < derivation->clauses->order.count; i++) {
        order = EBB_ORDER(values[a->sort_values + i], values[b->sort_values + i]);
    }
    return order != 0 ? order : ebb_compare_joined_rows(a->rows, b->rows);
}

/* Fills `derivation->events`. An event that is in several rows is listed once. */
static void collect_events(struct derivation *derivation, const struct group *group) {
    derivation->events.count = 0;
    for (size_t r = 0; r < group->row_count; r++) {
        for (uint32_t i = 0; i < group->rows[r].event_count; i++) {
            EBB_PUSH(NULL, derivation->events, group->rows[r].events[i]);
        }
    }
    if (group->row_count < 2 || derivation->events.count < 2) {
        return;
    }
    struct ebb_bound_event *events = derivation->events.items;
    qsort(events, derivation->events.count, sizeof *events, ebb_compare_bound_events);
    size_t kept = 1;
    for (size_t i = 1; i < derivation->events.count; i++) {
        if (!ebb_stamp_is_equal(events[i].reading->stamp, events[kept - 1].reading->stamp)) {
            events[kept++] = events[i];
        }
    }
    derivation->events.count = kept;
}

static void report_group(struct derivation *derivation, const struct group *group, uint64_t key) {
    const struct ebb_evaluation *evaluation = derivation->evaluation;
    const struct ebb_query_clauses *clauses = derivation->clauses;
    struct ebb_match_scratch *scratch = evaluation->scratch;
    collect_events(derivation, group);
    const uint32_t event_count = (uint32_t)derivation->events.count;
    const struct ebb_event_notification header = {.count = event_count + (clauses->step > 0),
                                                  .value_count = (uint16_t)evaluation->value_count,
                                                  .row_size =
                                                      (uint8_t)(1 + clauses->outputs.count)};
    const size_t size = ebb_notification_get_total_size(&header);
    EBB_RESERVE(NULL, scratch->result, size / sizeof(double));
    struct ebb_event_notification *result = memset(scratch->result.items, 0, size);
    *result = header;
    for (uint32_t i = 0; i < event_count; i++) {
        memcpy(ebb_notification_edit_reading(result, i), derivation->events.items[i].reading,
               ebb_reading_get_size(header.value_count));
    }
    if (clauses->step > 0) {
        ebb_notification_edit_reading(result, event_count)->stamp = evaluation->stamp;
    }
    double *row = (double *)ebb_notification_edit_reading(result, result->count);
    memcpy(row, &key, sizeof key);
    for (size_t i = 0; i < clauses->outputs.count; i++) {
        row[1 + i] =
            evaluate_item(derivation, &clauses->outputs.items[i], group->rows, group->row_count);
    }
    scratch->steps += event_count;
    ebb_report_result(evaluation, result);
}

void ebb_derive_results(const struct ebb_evaluation *evaluation, const ebb_bound_matches *matches) {
    const struct ebb_query_clauses *clauses = evaluation->evaluator->clauses;
    struct ebb_match_scratch *scratch = evaluation->scratch;
    struct derivation derivation = {.evaluation = evaluation, .clauses = clauses};
    for (uint32_t combination = 0; matches->count > 0 && combination < clauses->combination_count &&
                                   !ebb_search_is_over_limit(scratch);
         combination++) {
        if (passes_conditions(&derivation, &clauses->row_conditions,
                              &(struct ebb_joined_row){.combination = combination}, 1)) {
            select_matches(&derivation, matches, combination);
        }
        ebb_search_enforce_limit(scratch, derivation.keyed_rows.count, EBB_MAX_JOIN_COMBINATIONS);
    }
    if (!ebb_search_is_over_limit(scratch)) {
        form_groups(&derivation);
    }
    if (derivation.groups.count > 1) {
        qsort_r(derivation.groups.items, derivation.groups.count, sizeof(struct group),
                compare_groups, &derivation);
    }
    /* Under a limit, the rank identifies a result, so that a late event cannot add to them. */
    for (size_t i = 0; i < derivation.groups.count && (clauses->limit == 0 || i < clauses->limit);
         i++) {
        const struct group *group = &derivation.groups.items[i];
        report_group(&derivation, group, clauses->limit > 0 ? i : group->key);
    }
    free(derivation.keyed_rows.items);
    free(derivation.rows.items);
    free(derivation.groups.items);
    free(derivation.sort_values.items);
    free(derivation.events.items);
}
