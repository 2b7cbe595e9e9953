/* GROUP BY, with ROLLUP, CUBE and GROUPING SETS. */
#include "sql/binder.h"

constexpr int MAX_GROUPING_SETS = 256;
constexpr int MAX_GROUPING_KEYS = 62;

struct sets {
    uint64_t masks[MAX_GROUPING_SETS];
    size_t count;
};

struct grouping {
    struct binder *binder;
    const struct scope *scope;
    struct select *select;
    bool has_sets;
};

static struct expr *bind_key(struct grouping *grouping, const json_t *node) {
    struct binder *binder = grouping->binder;
    const size_t position = ebb_bind_position(binder, grouping->select, node);
    if (position == SIZE_MAX) {
        return ebb_bind_expr(binder, grouping->scope, node);
    }
    const struct expr *output = grouping->select->outputs.items[position];
    if (!ebb_expr_has(output, EXPR_SUBQUERY)) {
        return ebb_expr_clone(binder->arena, output);
    }
    const json_t *targets = grouping->scope->targets;
    if (json_array_size(targets) != grouping->select->outputs.count) {
        return ebb_bind_fail(binder, NULL, "give this subquery an alias, and group by the alias");
    }
    const json_t *target = ebb_syntax_get_member(json_array_get(targets, position), "ResTarget");
    return ebb_bind_expr(binder, grouping->scope, ebb_syntax_get_member(target, "val"));
}

/* Adds the keys of an expression or a list in parentheses, and returns them as a mask. */
static uint64_t add_keys(struct grouping *grouping, const json_t *node) {
    const json_t *list = ebb_syntax_get_member(ebb_syntax_get_member(node, "RowExpr"), "args");
    uint64_t mask = 0;
    if (list == NULL) {
        struct exprs *keys = &grouping->select->keys;
        struct expr *key = bind_key(grouping, node);
        const size_t index = ebb_exprs_find(*keys, key);
        if (index == keys->count) {
            EBB_PUSH(grouping->binder->arena, *keys, key);
        }
        return index < MAX_GROUPING_KEYS ? UINT64_C(1) << index : 0;
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        mask |= add_keys(grouping, json_array_get(list, i));
    }
    return mask;
}

static void add_set(struct grouping *grouping, struct sets *sets, uint64_t mask) {
    if (sets->count < MAX_GROUPING_SETS) {
        sets->masks[sets->count++] = mask;
    } else {
        ebb_bind_fail(grouping->binder, NULL, "a query has at most %d grouping sets",
                      MAX_GROUPING_SETS);
    }
}

static void add_sets(struct grouping *grouping, const json_t *item, struct sets *sets) {
    const json_t *node = ebb_syntax_get_member(item, "GroupingSet");
    const json_t *content = ebb_syntax_get_member(node, "content");
    if (node == NULL) {
        add_set(grouping, sets, add_keys(grouping, item));
        return;
    }
    grouping->has_sets = true;
    if (ebb_syntax_member_equals(node, "kind", "GROUPING_SET_SETS")) {
        for (size_t i = 0; i < json_array_size(content); i++) {
            add_sets(grouping, json_array_get(content, i), sets);
        }
        return;
    }
    /* Each CUBE item extends every previous set; each ROLLUP item extends only the last set. */
    const bool cube = ebb_syntax_member_equals(node, "kind", "GROUPING_SET_CUBE");
    const size_t first = sets->count;
    add_set(grouping, sets, 0);
    for (size_t i = 0; i < json_array_size(content); i++) {
        const uint64_t mask = add_keys(grouping, json_array_get(content, i));
        for (size_t end = sets->count, j = cube ? first : end - 1; j < end; j++) {
            add_set(grouping, sets, sets->masks[j] | mask);
        }
    }
}

static struct sets compute_set_product(struct grouping *grouping, const json_t *list) {
    struct sets product = {.count = 1};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const struct sets earlier = product;
        struct sets factor = {.count = 0};
        add_sets(grouping, json_array_get(list, i), &factor);
        product.count = 0;
        for (size_t j = 0; j < earlier.count * factor.count; j++) {
            add_set(grouping, &product,
                    earlier.masks[j / factor.count] | factor.masks[j % factor.count]);
        }
    }
    return product;
}

/* Returns whether there are calls of GROUPING(). */
static bool check_grouping_calls(struct grouping *grouping, struct exprs aggregates) {
    const struct exprs keys = grouping->select->keys;
    bool found = false;
    for (size_t i = 0; i < aggregates.count; i++) {
        const struct expr *call = aggregates.items[i];
        for (size_t j = 0; ebb_expr_calls(call, "grouping") && j < call->args.count; j++) {
            found = true;
            if (ebb_exprs_find(keys, call->args.items[j]) == keys.count || j >= MAX_GROUPING_KEYS) {
                ebb_bind_fail(grouping->binder, NULL, "GROUPING takes only keys of GROUP BY");
            }
        }
    }
    return found;
}

static bool has_real_aggregate(const struct select *groups) {
    size_t i = groups->keys.count;
    while (i < groups->outputs.count && ebb_expr_calls(groups->outputs.items[i], "grouping")) {
        i++;
    }
    return i < groups->outputs.count;
}

/* SQLite has no grouping sets, so they become a subquery that is printed as a union. */
static void lift_sets(struct grouping *grouping, struct exprs aggregates) {
    struct binder *binder = grouping->binder;
    struct select *select = grouping->select;
    struct exprs covered = {};
    ebb_exprs_extend(binder->arena, &covered, select->keys);
    ebb_exprs_extend(binder->arena, &covered, aggregates);
    const struct exprs uncovered =
        ebb_find_uncovered_columns(binder->arena, ebb_select_get_results(binder->arena, select),
                                   ebb_select_get_leaves(binder->arena, select), covered);
    if (uncovered.count > 0) {
        ebb_bind_fail(binder, NULL, "with grouping sets, %s must be a key or in an aggregate",
                      uncovered.items[0]->column->name);
    } else if (select->keys.count > MAX_GROUPING_KEYS) {
        ebb_bind_fail(binder, NULL, "grouping sets have at most %d keys", MAX_GROUPING_KEYS);
    } else if (ebb_collect_nodes(binder->arena, covered, EXPR_SUBQUERY).count >
               ebb_collect_nodes(binder->arena, aggregates, EXPR_SUBQUERY).count) {
        ebb_bind_fail(binder, NULL, "a key of grouping sets cannot contain a subquery");
    }
    binder->nodes += select->sets.count * covered.count;
    struct source *groups = ebb_select_lift_groups(binder->arena, select);
    /* The empty grouping set returns its single row only if the select has an aggregate. */
    if (!has_real_aggregate(groups->select)) {
        ebb_source_add_output(binder->arena, groups,
                              ebb_expr_call(binder->arena, "count", (struct exprs){}));
    }
}

void ebb_bind_groups(struct binder *binder, const struct scope *scope, struct select *select,
                     const json_t *node) {
    struct grouping grouping = {binder, scope, select, false};
    const struct sets sets =
        compute_set_product(&grouping, ebb_syntax_get_member(node, "groupClause"));
    const struct exprs aggregates = ebb_collect_nodes(
        binder->arena, ebb_select_get_results(binder->arena, select), EXPR_AGGREGATE);
    select->grouped = select->keys.count > 0 || aggregates.count > 0 || select->having.count > 0;
    if (ebb_collect_nodes(binder->arena, select->where, EXPR_AGGREGATE).count > 0 &&
        !binder->query->restricts_pushdown) {
        ebb_bind_fail(binder, NULL, "WHERE cannot contain an aggregate; use HAVING");
    }
    if (!(check_grouping_calls(&grouping, aggregates) || grouping.has_sets) || binder->failed) {
        return;
    }
    for (size_t i = 0; i < sets.count; i++) {
        size_t same = 0;
        while (sets.masks[same] != sets.masks[i]) {
            same++;
        }
        if (same == i || !ebb_syntax_get_flag(node, "groupDistinct")) {
            EBB_PUSH(binder->arena, select->sets, sets.masks[i]);
        }
    }
    lift_sets(&grouping, aggregates);
}
