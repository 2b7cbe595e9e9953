#include "plan/planner.h"

#include <string.h>

bool ebb_tier_has_operators(const struct planner *planner, uint32_t operators) {
    return !(operators & ~planner->config->levels[planner->level].operators);
}

static bool strategy_accepts(const struct planner *planner, enum ebb_rewriting_step step,
                             const char *rule) {
    const struct level *level = &planner->config->levels[planner->level];
    const struct ebb_rewriting_offer offer = {step, rule, level->tier, level->hosts, level->speed};
    return planner->config->strategy->accept(planner->config->strategy_settings, &offer);
}

bool ebb_tier_accepts_step(const struct planner *planner, enum ebb_rewriting_step step,
                           uint32_t operators) {
    return ebb_tier_has_operators(planner, operators) && strategy_accepts(planner, step, NULL);
}

static bool allows_rule(const void *context, const char *rule) {
    const struct planner *planner = context;
    return !planner->query.restricts_pushdown && strategy_accepts(planner, EBB_STEP_RULE, rule);
}

struct contract ebb_make_tier_contract(const struct planner *planner, const struct source *source) {
    return (struct contract){planner->arena,
                             planner->config->rules,
                             planner->config->levels[planner->level].operators,
                             source,
                             allows_rule,
                             planner,
                             &planner->plan->work[planner->level].rule_attempts};
}

bool ebb_tier_can_run(const struct planner *planner, const struct source *source,
                      struct exprs exprs) {
    const struct contract contract = ebb_make_tier_contract(planner, source);
    bool is_supported = true;
    for (size_t i = 0; is_supported && i < exprs.count; i++) {
        is_supported = ebb_contract_can_run(&contract, exprs.items[i]);
    }
    return is_supported;
}

bool ebb_tier_colocates_keys(const struct planner *planner, struct exprs keys) {
    bool is_colocated = planner->config->levels[planner->level].hosts == 1;
    for (size_t i = 0; i < keys.count; i++) {
        is_colocated = is_colocated ||
                       (keys.items[i]->column != NULL && keys.items[i]->column->partition != 0);
    }
    return is_colocated;
}

struct exprs ebb_make_column_references(struct ebb_arena *arena, const struct source *source) {
    struct exprs references = {};
    for (size_t i = 0; i < source->columns.count; i++) {
        EBB_PUSH(arena, references, ebb_expr_column(arena, source->columns.items[i]));
    }
    return references;
}

struct source *ebb_get_single_fragment(const struct select *block) {
    return block->from.count == 1 && block->from.items[0]->is_fragment && block->where.count == 0
               ? block->from.items[0]
               : NULL;
}

struct exprs ebb_find_needed_columns(struct ebb_arena *arena, const struct select *block,
                                     struct source *source, struct exprs covered) {
    return ebb_find_uncovered_columns(arena, ebb_select_get_roots(arena, block),
                                      (struct sources){&source, 1, 1}, covered);
}

struct select *ebb_fragment_open(struct planner *planner, struct source *source) {
    struct source *inner = ebb_copy(planner->arena, source, sizeof *source);
    for (size_t i = 0; i < inner->columns.count; i++) {
        inner->columns.items[i]->source = inner;
    }
    *source = (struct source){.kind = SOURCE_SUBQUERY,
                              .name = inner->name,
                              .nullable = inner->nullable,
                              .is_fragment = true,
                              .select = EBB_NEW(planner->arena, struct select, 1)};
    EBB_PUSH(planner->arena, source->select->from, inner);
    return source->select;
}

void ebb_fragment_add_outputs(struct planner *planner, const struct select *block,
                              struct source *fragment, struct exprs outputs) {
    for (size_t i = 0; i < outputs.count; i++) {
        ebb_source_add_output(planner->arena, fragment, outputs.items[i]);
    }
    ebb_source_redirect(planner->arena, fragment, ebb_select_get_roots(planner->arena, block));
}

void ebb_fragment_record_use(struct planner *planner, struct select *select, struct rule_use use) {
    for (size_t i = 0; i < select->uses.count; i++) {
        const struct rule_use *known = &select->uses.items[i];
        if (strcmp(known->rules, use.rules) == 0 && strcmp(known->detail, use.detail) == 0) {
            return;
        }
    }
    EBB_PUSH(planner->arena, select->uses, use);
}

static bool is_grouping_only(const struct select *select) {
    return select->keys.count > 0 && !select->distinct && select->limit == NULL &&
           !ebb_select_has_window(select);
}

/* Merges `outer` with its grouped subquery; the WHERE of `outer` becomes HAVING. */
static void merge_into_groups(struct ebb_arena *arena, struct select *outer) {
    struct select *inner = outer->from.items[0]->select;
    const struct exprs where = inner->where;
    inner->where = inner->having;
    ebb_flatten_subquery(arena, outer, 0);
    outer->having = outer->where;
    outer->where = where;
    outer->keys = inner->keys;
    outer->grouped = true;
}

static void merge_subquery(struct planner *planner, struct select *outer, size_t index) {
    const struct source *source = outer->from.items[index];
    if (source->kind != SOURCE_SUBQUERY || source->shared) {
        return;
    }
    const struct select *inner = source->select;
    const size_t filters =
        (inner->grouped ? inner->having : inner->where).count + outer->where.count;
    if (filters > 1 && !ebb_tier_has_operators(planner, OP(AND))) {
        return;
    }
    if (ebb_select_is_spj(inner)) {
        ebb_flatten_subquery(planner->arena, outer, index);
    } else if (is_grouping_only(inner) && outer->from.count == 1 && !outer->grouped &&
               !ebb_select_has_window(outer)) {
        merge_into_groups(planner->arena, outer);
    }
}

void ebb_fragment_close(struct planner *planner, struct source *fragment, enum law_id law) {
    struct select *select = fragment->select;
    if (select->outputs.count == 0) {
        ebb_source_add_output(planner->arena, fragment,
                              ebb_expr_literal(planner->arena, ebb_integer_value(1)));
    }
    for (size_t index = select->from.count; index-- > 0;) {
        merge_subquery(planner, select, index);
    }
    if (law != LAW_PASSTHROUGH) {
        ebb_fragment_record_use(planner, select, ebb_make_law_use(law));
    }
}
