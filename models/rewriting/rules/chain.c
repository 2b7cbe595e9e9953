#include "rules/chain.h"

#include "sql/print.h"

#include <ebbsim/text.h>

#include <string.h>

constexpr int MAX_CHAIN_LENGTH = 4;
constexpr int MAX_REPORTED_CHAIN_LENGTH = 2; /* for chains that are not pushed */
constexpr int MAX_SEARCH_STEPS = 500;
constexpr int MAX_IN_LIST_LENGTH = 100; /* for expansion into an OR */

struct step {
    struct expr *condition;
    const struct rule *rule;
    const struct step *previous;
    size_t length;
    bool exact;
    bool is_runnable; /* the tier supports `condition` */
};

struct search {
    const struct contract *contract;
    EBB_VECTOR(struct step *) steps;
    struct ebb_map seen;
};

uint64_t ebb_expr_hash(const struct expr *expr, bool constants) {
    const char *text = expr->kind == EXPR_COLUMN ? expr->column->name : expr->form;
    uint64_t hash = ebb_hash(text, strlen(text), expr->kind);
    if (ebb_type_is_number(expr->value.type)) {
        hash += constants ? (uint64_t)expr->value.integer : expr->value.integer != 0;
    } else if (expr->value.type == TYPE_TEXT && constants) {
        hash = ebb_hash(expr->value.bytes, expr->value.size, hash);
    }
    for (size_t i = 0; i < expr->args.count; i++) {
        const uint64_t arg = ebb_expr_hash(expr->args.items[i], constants);
        hash = ebb_hash(&arg, sizeof arg, hash);
    }
    return hash;
}

bool ebb_contract_can_run(const struct contract *contract, const struct expr *expr) {
    bool is_supported = !(expr->required_operators & ~contract->operators) &&
                        expr->kind != EXPR_SUBQUERY &&
                        (expr->kind != EXPR_COLUMN || expr->column->source == contract->source);
    for (size_t i = 0; is_supported && i < expr->args.count; i++) {
        is_supported = ebb_contract_can_run(contract, expr->args.items[i]);
    }
    return is_supported;
}

/* Returns a copy with the literal of each comparison on the right, as in rule patterns. */
static struct expr *normalize_comparison(struct ebb_arena *arena, const struct expr *condition) {
    struct expr *copy = ebb_expr_clone(arena, condition);
    struct expr **args = copy->args.items;
    if (ebb_is_comparison(copy->op) && args[0]->kind == EXPR_LITERAL) {
        return ebb_expr_binary(arena, ebb_mirror_comparison(copy->op), args[1], args[0]);
    }
    if (ebb_expr_is(copy, OP_NOT) || ebb_expr_calls(copy, "every")) {
        for (size_t i = 0; i < copy->args.count; i++) {
            args[i] = normalize_comparison(arena, args[i]);
        }
    }
    return copy;
}

/* Returns NULL unless `rule` matches `condition` and the tier may use it. */
static struct expr *try_rule(const struct contract *contract, const struct rule *rule,
                             const struct expr *condition) {
    if (rule->left->op != condition->op || (rule->preconditions & contract->operators) ||
        (rule->postconditions & ~contract->operators) ||
        !contract->allows(contract->context, rule->text.name)) {
        return NULL;
    }
    ++*contract->attempt_count;
    return ebb_rule_apply(contract->arena, rule, condition);
}

static bool has_used(const struct step *step, const struct rule *rule) {
    return step != NULL && (step->rule == rule || has_used(step->previous, rule));
}

static void enqueue_step(struct search *search, struct step step) {
    const uint64_t key = ebb_expr_hash(step.condition, false) + step.exact;
    size_t *seen = ebb_map_at(&search->seen, &key, sizeof key);
    if (*seen == EBB_ABSENT) {
        *seen = 0;
        step.is_runnable = ebb_contract_can_run(search->contract, step.condition);
        EBB_PUSH(search->contract->arena, search->steps,
                 ebb_copy(search->contract->arena, &step, sizeof step));
    }
}

/* Breadth-first search over rule chains. Unmet postconditions become the next preconditions. */
static void search_chains(struct search *search, const struct expr *condition) {
    const struct contract *contract = search->contract;
    enqueue_step(search,
                 (struct step){normalize_comparison(contract->arena, condition), .exact = true});
    for (size_t i = 0; i < search->steps.count && i < MAX_SEARCH_STEPS; i++) {
        const struct step *from = search->steps.items[i];
        if (from->is_runnable && from->exact) {
            return;
        }
        for (size_t r = 0; !from->is_runnable && from->length < MAX_CHAIN_LENGTH &&
                           r < contract->rules->list.count;
             r++) {
            const struct rule *rule = &contract->rules->list.items[r];
            struct expr *next = rule->kind != RULE_PREFILTER && !has_used(from, rule)
                                    ? try_rule(contract, rule, from->condition)
                                    : NULL;
            if (next != NULL) {
                enqueue_step(search, (struct step){next, rule, from, from->length + 1,
                                                   from->exact && rule->text.equivalent, false});
            }
        }
    }
}

struct bound {
    const struct expr *term; /* NULL unless the condition compares with a literal */
    enum op op;
    struct value value;
};

static struct bound get_bound(const struct expr *condition) {
    if (ebb_expr_is(condition, OP_NOT)) {
        struct bound bound = get_bound(condition->args.items[0]);
        bound.op = bound.term != NULL ? ebb_negate_comparison(bound.op) : bound.op;
        return bound;
    }
    for (size_t i = 0; ebb_is_comparison(condition->op) && i < 2; i++) {
        if (condition->args.items[1 - i]->kind == EXPR_LITERAL) {
            return (struct bound){condition->args.items[i],
                                  i == 0 ? condition->op : ebb_mirror_comparison(condition->op),
                                  condition->args.items[1 - i]->value};
        }
    }
    return (struct bound){};
}

static bool bound_contains(struct bound bound, struct value value) {
    return ebb_comparison_holds(bound.op, ebb_value_compare(value, bound.value));
}

static bool implies_condition(const struct expr *stronger, const struct expr *weaker) {
    const struct bound a = get_bound(stronger);
    const struct bound b = get_bound(weaker);
    if (ebb_expr_get_operators(weaker) & ~ebb_expr_get_operators(stronger) & OP(COUNT)) {
        return true; /* a true condition on an aggregate of x implies count(x) > 0 */
    }
    if (a.term == NULL || b.term == NULL || !ebb_expr_equal(a.term, b.term)) {
        return false;
    }
    if (a.op == OP_EQUAL || b.op == OP_NOT_EQUAL) {
        return a.op == OP_EQUAL ? bound_contains(b, a.value) : !bound_contains(a, b.value);
    }
    return a.op != OP_NOT_EQUAL && b.op != OP_EQUAL &&
           (a.op >= OP_GREATER) == (b.op >= OP_GREATER) &&
           (bound_contains(b, a.value) ||
            (ebb_value_compare(a.value, b.value) == 0 && !bound_contains(a, a.value)));
}

static bool is_redundant(const struct search *search, size_t index) {
    const struct step *step = search->steps.items[index];
    for (size_t i = 0; i < search->steps.count; i++) {
        const struct step *other = search->steps.items[i];
        if (i == index || !other->is_runnable || (step->exact && !other->exact)) {
            continue;
        }
        if (other->exact
                ? !step->exact || i < index
                : implies_condition(other->condition, step->condition) &&
                      (i < index || !implies_condition(step->condition, other->condition))) {
            return true;
        }
    }
    return false;
}

static void describe_chain(struct ebb_arena *arena, const struct step *step, struct ebb_text *rules,
                           struct ebb_text *detail) {
    if (step->previous != NULL) {
        describe_chain(arena, step->previous, rules, detail);
        ebb_text_add(rules, "%s%s", step->length > 1 ? ", then " : "", step->rule->text.name);
        ebb_text_add(detail, "  %s  ", step->rule->text.equivalent ? "<=>" : "=>");
    }
    ebb_text_add(detail, "%s", ebb_print_expr(arena, step->condition));
}

static struct rule_use make_use(struct ebb_arena *arena, const struct step *step, bool pushed) {
    struct ebb_text rules = {.arena = arena};
    struct ebb_text detail = {.arena = arena};
    describe_chain(arena, step, &rules, &detail);
    if (step->length > 1) {
        ebb_text_add(&detail, "; middle filter%s dropped", step->length > 2 ? "s" : "");
    }
    return (struct rule_use){step->length > 0 ? ebb_text_string(&rules) : ebb_laws[LAW_FILTER].name,
                             ebb_text_string(&detail), pushed};
}

static struct filter weaken_by_rules(const struct contract *contract,
                                     const struct expr *condition) {
    struct search search = {contract, .seen.arena = contract->arena};
    struct filter filter = {};
    struct exprs parts = {};
    search_chains(&search, condition);
    for (size_t i = 0; i < search.steps.count; i++) {
        const struct step *step = search.steps.items[i];
        const bool pushed = step->is_runnable && !is_redundant(&search, i) &&
                            (parts.count == 0 || (contract->operators & OP(AND)));
        if (pushed) {
            EBB_PUSH(contract->arena, parts, step->condition);
            filter.exact = step->exact;
        }
        if (pushed ||
            (step->is_runnable && step->length <= MAX_REPORTED_CHAIN_LENGTH && step->rule != NULL &&
             step->rule->kind == RULE_GROUP &&
             (step->previous->rule == NULL || step->previous->rule->kind == RULE_GROUP))) {
            EBB_PUSH(contract->arena, filter.uses, make_use(contract->arena, step, pushed));
        }
    }
    filter.expr = parts.count > 0 ? ebb_expr_connective(contract->arena, OP_AND, parts) : NULL;
    return filter;
}

static void add_uses(struct ebb_arena *arena, struct filter *filter, const struct filter *more) {
    for (size_t i = 0; i < more->uses.count; i++) {
        EBB_PUSH(arena, filter->uses, more->uses.items[i]);
    }
}

static struct filter weaken_operands(const struct contract *contract,
                                     const struct expr *condition) {
    const bool is_disjunction = condition->op == OP_OR;
    const bool has_connective = contract->operators & condition->required_operators;
    struct filter filter = {.exact = true};
    struct exprs parts = {};
    for (size_t i = 0; i < condition->args.count && (has_connective || !is_disjunction); i++) {
        const struct filter part = ebb_contract_weaken(contract, condition->args.items[i]);
        const bool is_retained = part.expr != NULL && (has_connective || parts.count == 0);
        filter.exact = filter.exact && is_retained && part.exact;
        if (is_retained) {
            EBB_PUSH(contract->arena, parts, part.expr);
            add_uses(contract->arena, &filter, &part);
        } else if (is_disjunction) {
            return (struct filter){};
        }
    }
    filter.expr =
        parts.count > 0 ? ebb_expr_connective(contract->arena, condition->op, parts) : NULL;
    return filter;
}

static struct expr *apply_de_morgan(struct ebb_arena *arena, const struct expr *condition) {
    struct expr *inner = ebb_expr_is(condition, OP_NOT) ? condition->args.items[0] : NULL;
    if (inner == NULL || (inner->op != OP_NOT && inner->op != OP_AND && inner->op != OP_OR)) {
        return NULL;
    }
    if (inner->op == OP_NOT) {
        return inner->args.items[0];
    }
    struct exprs negated = {};
    for (size_t i = 0; i < inner->args.count; i++) {
        EBB_PUSH(arena, negated, ebb_expr_not(arena, inner->args.items[i]));
    }
    return ebb_expr_connective(arena, inner->op == OP_AND ? OP_OR : OP_AND, negated);
}

/* Returns the IN list if all items are literals of the operand's type class, otherwise an empty
 * list. */
static struct exprs get_literal_list(const struct expr *condition) {
    if (!ebb_expr_is(condition, OP_IN)) {
        return (struct exprs){};
    }
    const enum type type = ebb_expr_get_type(condition->args.items[0]);
    const struct exprs list = condition->args.items[1]->args;
    for (size_t i = 0; i < list.count; i++) {
        const enum type item = list.items[i]->value.type;
        if (ebb_type_is_number(type) ? !ebb_type_is_number(item)
                                     : item != TYPE_TEXT || type != item) {
            return (struct exprs){};
        }
    }
    return list;
}

static struct expr *rewrite_in_as_or(struct ebb_arena *arena, const struct expr *condition) {
    const bool negated = ebb_expr_is(condition, OP_NOT);
    const struct expr *in = negated ? condition->args.items[0] : condition;
    const struct exprs list = get_literal_list(in);
    struct exprs parts = {};
    for (size_t i = 0; list.count <= MAX_IN_LIST_LENGTH && i < list.count; i++) {
        EBB_PUSH(arena, parts,
                 ebb_expr_binary(arena, negated ? OP_NOT_EQUAL : OP_EQUAL, in->args.items[0],
                                 list.items[i]));
    }
    return parts.count > 0 ? ebb_expr_connective(arena, negated ? OP_AND : OP_OR, parts) : NULL;
}

static struct expr *rewrite_in_as_range(struct ebb_arena *arena, const struct expr *condition) {
    const struct exprs list = get_literal_list(condition);
    if (list.count == 0) {
        return NULL;
    }
    struct expr *low = list.items[0];
    struct expr *high = low;
    for (size_t i = 1; i < list.count; i++) {
        low = ebb_value_compare(list.items[i]->value, low->value) < 0 ? list.items[i] : low;
        high = ebb_value_compare(list.items[i]->value, high->value) > 0 ? list.items[i] : high;
    }
    struct expr *value = condition->args.items[0];
    return ebb_expr_connective(arena, OP_AND,
                               EXPRS(ebb_expr_binary(arena, OP_GREATER_EQUAL, value, low),
                                     ebb_expr_binary(arena, OP_LESS_EQUAL, value, high)));
}

static struct filter weaken_after_law(const struct contract *contract, enum law_id law,
                                      const struct expr *rewritten) {
    struct filter filter = {};
    if (rewritten == NULL || !contract->allows(contract->context, ebb_laws[law].name)) {
        return filter;
    }
    const bool is_weaken_parts_law = law == LAW_WEAKEN_PARTS;
    const struct filter rest = is_weaken_parts_law ? weaken_operands(contract, rewritten)
                                                   : ebb_contract_weaken(contract, rewritten);
    EBB_PUSH(contract->arena, filter.uses, ebb_make_law_use(law));
    add_uses(contract->arena, &filter, &rest);
    filter.expr = rest.expr;
    filter.exact = rest.exact && (is_weaken_parts_law || ebb_laws[law].equivalent);
    return filter;
}

/* Returns the stronger of two filters for one condition, or their conjunction. */
static struct filter merge_filters(const struct contract *contract, struct filter first,
                                   struct filter second) {
    if (first.expr == NULL || (second.expr != NULL && second.exact)) {
        return second;
    }
    if (second.expr != NULL && (contract->operators & OP(AND))) {
        first.expr = ebb_expr_connective(contract->arena, OP_AND, EXPRS(first.expr, second.expr));
        add_uses(contract->arena, &first, &second);
    }
    return first;
}

struct filter ebb_contract_weaken(const struct contract *contract, const struct expr *condition) {
    struct ebb_arena *arena = contract->arena;
    if (ebb_contract_can_run(contract, condition)) {
        return (struct filter){ebb_expr_clone(arena, condition), .exact = true};
    }
    struct filter filter = weaken_by_rules(contract, condition);
    if (!filter.exact && (condition->op == OP_AND || condition->op == OP_OR)) {
        filter = merge_filters(contract, filter,
                               weaken_after_law(contract, LAW_WEAKEN_PARTS, condition));
    }
    if (filter.expr == NULL) {
        filter = weaken_after_law(contract, LAW_DE_MORGAN, apply_de_morgan(arena, condition));
    }
    if (filter.expr == NULL) {
        filter = weaken_after_law(contract, LAW_IN_LIST, rewrite_in_as_or(arena, condition));
    }
    if (filter.expr == NULL) {
        filter = weaken_after_law(contract, LAW_IN_RANGE, rewrite_in_as_range(arena, condition));
    }
    return filter.expr != NULL ? filter : (struct filter){};
}

/* Applies the first rule of `kind` whose right side leads to a supported filter. `detail_suffix` is
 * appended to the description of its use. */
static struct filter apply_first_rule(const struct contract *contract, enum rule_kind kind,
                                      struct expr *condition, const char *detail_suffix) {
    const struct step start = {.condition = condition};
    for (size_t i = 0; i < contract->rules->list.count; i++) {
        const struct rule *rule = &contract->rules->list.items[i];
        struct expr *right = rule->kind == kind ? try_rule(contract, rule, condition) : NULL;
        const struct filter rest =
            right != NULL ? ebb_contract_weaken(contract, right) : (struct filter){};
        if (rest.expr != NULL) {
            struct filter filter = {.expr = rest.expr};
            const struct step step = {right, rule, &start, .length = 1};
            struct rule_use use = make_use(contract->arena, &step, true);
            use.detail = ebb_format(contract->arena, "%s%s", use.detail, detail_suffix);
            EBB_PUSH(contract->arena, filter.uses, use);
            add_uses(contract->arena, &filter, &rest);
            return filter;
        }
    }
    return (struct filter){};
}

struct filter ebb_contract_find_prefilter(const struct contract *contract,
                                          const struct expr *condition) {
    return apply_first_rule(contract, RULE_PREFILTER,
                            normalize_comparison(contract->arena, condition),
                            " as a row prefilter");
}

/* Returns `comparison`, followed by the comparisons with <= and >= that it implies. */
static struct exprs list_relaxations(struct ebb_arena *arena, const struct expr *comparison) {
    struct expr *original = normalize_comparison(arena, comparison);
    struct expr **args = original->args.items;
    struct exprs relaxations = {};
    EBB_PUSH(arena, relaxations, original);
    if (original->op == OP_LESS || original->op == OP_EQUAL) {
        EBB_PUSH(arena, relaxations, ebb_expr_binary(arena, OP_LESS_EQUAL, args[0], args[1]));
    }
    if (original->op == OP_GREATER || original->op == OP_EQUAL) {
        EBB_PUSH(arena, relaxations, ebb_expr_binary(arena, OP_GREATER_EQUAL, args[0], args[1]));
    }
    return relaxations;
}

struct filter ebb_contract_combine(const struct contract *contract, const struct expr *condition,
                                   const struct expr *bound) {
    struct filter filter = {};
    if (!ebb_is_comparison(condition->op) || !ebb_is_comparison(bound->op) ||
        get_bound(bound).term == NULL) {
        return filter;
    }
    const struct exprs conditions = list_relaxations(contract->arena, condition);
    const struct exprs bounds = list_relaxations(contract->arena, bound);
    for (size_t i = 0; i < conditions.count * bounds.count; i++) {
        struct expr *conjunction = ebb_expr_connective(
            contract->arena, OP_AND,
            EXPRS(conditions.items[i / bounds.count], bounds.items[i % bounds.count]));
        filter =
            merge_filters(contract, filter, apply_first_rule(contract, RULE_ROW, conjunction, ""));
    }
    return filter;
}
