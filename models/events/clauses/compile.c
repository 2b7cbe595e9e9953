/* Compiles a query's members and clauses. */
#include "clauses/compiler.h"

#include <string.h>

/* A period is a multiple of another if their ratio is within this of an integer. */
constexpr double RATIO_TOLERANCE = 1e-9;

bool ebb_is_period_multiple(double period, double divisor) {
    return divisor == 0 ||
           (period >= divisor && fabs(remainder(period / divisor, 1)) < RATIO_TOLERANCE);
}

static bool is_interchangeable(const struct ebb_query_member *a, const struct ebb_query_member *b) {
    bool is_same = a->selection == b->selection && a->is_negated == b->is_negated &&
                   a->labels.count == b->labels.count && strcmp(a->name, b->name) == 0;
    for (size_t i = 0; is_same && i < a->labels.count; i++) {
        is_same = ebb_names_have(&b->labels, a->labels.items[i]);
    }
    return is_same;
}

[[nodiscard]] static bool add_member(struct ebb_clause_compiler *compiler,
                                     const struct ebb_pattern_ast *ast,
                                     struct ebb_query_member member) {
    struct ebb_catalog *catalog = compiler->catalog;
    struct ebb_query_clauses *clauses = compiler->clauses;
    member.name = ebb_get_leaf_ast_name(ast);
    member.service = ebb_get_service_clauses(&catalog->repository, member.leaf);
    while (member.representative < clauses->members.count &&
           !is_interchangeable(&clauses->members.items[member.representative], &member)) {
        member.representative++;
    }
    EBB_PUSH(catalog->arena, clauses->members, member);
    return member.service == NULL || member.leaf->filter_count == 0 ||
           ebb_bad_input(catalog->error,
                         "the service '%s' has outputs instead of payloads; test them in `where`",
                         member.name);
}

[[nodiscard]] static bool check_negations(struct ebb_error *error,
                                          const struct ebb_pattern_ast *ast, bool may_be_empty) {
    size_t negated_count = 0;
    for (size_t i = 0; i < ast->children.count; i++) {
        negated_count += ast->children.items[i]->is_negated;
    }
    if (negated_count > 0 && ast->op != EBB_AND && ast->op != EBB_SEQ) {
        return ebb_bad_input(error,
                             "not(...) can be an operand of `and` and `seq`, but not of `%s`",
                             ebb_operator_names[ast->op]);
    }
    return negated_count == 0 || negated_count < ast->children.count ||
           (may_be_empty && ast->op == EBB_AND) ||
           ebb_bad_input(error,
                         "`%s` needs an operand that is not negated, unless it is an `and` at the "
                         "root of a query with a `step`",
                         ebb_operator_names[ast->op]);
}

/* `options` holds those of the ancestors of `ast`. */
[[nodiscard]] static bool compile_node(struct ebb_clause_compiler *compiler,
                                       const struct ebb_pattern_ast *ast,
                                       struct ebb_query_member options,
                                       struct ebb_clause_node *node) {
    struct ebb_arena *arena = compiler->catalog->arena;
    struct ebb_query_clauses *clauses = compiler->clauses;
    const struct ebb_pattern *pattern = options.leaf;
    struct ebb_clause_node *children = EBB_NEW(arena, struct ebb_clause_node, ast->children.count);
    *node = (struct ebb_clause_node){.op = ast->op,
                                     .count = pattern->count,
                                     .member = (uint32_t)clauses->members.count,
                                     .is_negated = ast->is_negated,
                                     .child_count = pattern->child_count,
                                     .children = children};
    clauses->has_negation |= ast->is_negated;
    options.is_negated |= ast->is_negated;
    options.window = ast->window.seconds > 0 ? ast->window : options.window;
    options.selection = ast->has_selection ? ast->selection : options.selection;
    if (ast->label != NULL) {
        options.labels.capacity = options.labels.count; /* so that the push copies the list */
        EBB_PUSH(arena, options.labels, ast->label);
    }
    if (ast->op == EBB_LEAF) {
        return add_member(compiler, ast, options);
    }
    bool ok = check_negations(compiler->catalog->error, ast,
                              node == &clauses->root && !ast->is_negated && clauses->step > 0);
    for (uint32_t i = 0; ok && i < pattern->child_count; i++) {
        options.leaf = pattern->children[i];
        ok = compile_node(compiler, ast->children.items[i], options, &children[i]);
    }
    return ok;
}

static bool describes_any_member(const struct ebb_background_table *table,
                                 const struct ebb_query_clauses *clauses) {
    bool found = false;
    for (size_t m = 0; !found && m < clauses->members.count; m++) {
        const char *name = clauses->members.items[m].name;
        found = ebb_map_get(&table->row_by_stream, name, strlen(name)) != EBB_ABSENT;
    }
    return found;
}

static bool is_qualifier_taken(const struct ebb_clause_compiler *compiler, const char *name) {
    bool is_taken = false;
    for (size_t i = 0; i < compiler->joins.count; i++) {
        is_taken |= strcmp(compiler->joins.items[i]->alias, name) == 0;
    }
    for (size_t m = 0; m < compiler->clauses->members.count; m++) {
        const struct ebb_query_member *member = &compiler->clauses->members.items[m];
        is_taken |= strcmp(member->name, name) == 0 || ebb_names_have(&member->labels, name);
    }
    return is_taken;
}

[[nodiscard]] static bool add_join(struct ebb_clause_compiler *compiler, const char *text) {
    struct ebb_catalog *catalog = compiler->catalog;
    const char *separator = strstr(text, " as ");
    const char *name = separator != NULL
                           ? ebb_format(catalog->arena, "%.*s", (int)(separator - text), text)
                           : text;
    const char *alias = separator != NULL ? separator + strlen(" as ") : text;
    const struct ebb_background_table *table =
        ebb_background_find_table(catalog->repository.background, name);
    if (table == NULL) {
        return ebb_bad_input(catalog->error, "`join`: `events.tables` has no table '%s'", name);
    }
    if (table->has_streams) {
        EBB_PUSH(catalog->arena, compiler->stream_tables, table);
        return describes_any_member(table, compiler->clauses) ||
               ebb_bad_input(catalog->error,
                             "`join`: no row of '%s' is for a member of the pattern; check its "
                             "`stream` and `prefix`",
                             name);
    }
    if (is_qualifier_taken(compiler, alias)) {
        return ebb_bad_input(catalog->error, "`join`: the name '%s' is already in use", alias);
    }
    EBB_PUSH(catalog->arena, compiler->joins, ebb_create_table_join(catalog->arena, table, alias));
    return compiler->joins.count <= EBB_MAX_JOINS ||
           ebb_bad_input(catalog->error, "`join` has more than %d tables", EBB_MAX_JOINS);
}

[[nodiscard]] static bool compile_items(struct ebb_clause_compiler *compiler, const char *key,
                                        const ebb_names *texts, enum ebb_item_suffix suffix,
                                        ebb_clause_items *items) {
    struct ebb_error *error = compiler->catalog->error;
    if (texts->count > EBB_MAX_CLAUSE_ITEMS) {
        return ebb_bad_input(error, "`%s` has more than %d items", key, EBB_MAX_CLAUSE_ITEMS);
    }
    const bool accepts_text =
        items == &compiler->clauses->outputs || items == &compiler->clauses->group;
    for (size_t i = 0; i < texts->count; i++) {
        struct ebb_clause_item item = {};
        if (!ebb_compile_item(compiler, texts->items[i], suffix, &item) ||
            (item.expression->is_text && !accepts_text &&
             !ebb_bad_input(error, "expected a number or a condition, not a text"))) {
            ebb_error_prefix(error, "`%s` item '%.100s': ", key, texts->items[i]);
            return false;
        }
        EBB_PUSH(compiler->catalog->arena, *items, item);
    }
    return true;
}

/* `join->stride` must still be 1. */
static void filter_rows(struct ebb_table_join *join, const struct ebb_expression *condition) {
    size_t kept = 0;
    for (uint32_t i = 0; i < join->rows.count; i++) {
        if (ebb_is_true(ebb_evaluate_static(condition, i))) {
            join->rows.items[kept++] = join->rows.items[i];
        }
    }
    join->rows.count = kept;
}

/* Splits `condition` at `and`, and applies the parts that read a single table to its rows. */
static void place_condition(struct ebb_clause_compiler *compiler,
                            const struct ebb_expression *condition) {
    struct ebb_query_clauses *clauses = compiler->clauses;
    if (condition->op == EBB_OP_AND) {
        place_condition(compiler, condition->operands[0]);
        place_condition(compiler, condition->operands[1]);
    } else if (condition->uses_events) {
        EBB_PUSH(compiler->catalog->arena, clauses->conditions, {.expression = condition});
    } else if (condition->uses_now || __builtin_popcount(condition->join_mask) != 1) {
        EBB_PUSH(compiler->catalog->arena, clauses->row_conditions, {.expression = condition});
    } else {
        for (size_t i = 0; i < compiler->joins.count; i++) {
            if (condition->join_mask == 1U << i) {
                filter_rows(compiler->joins.items[i], condition);
            }
        }
    }
}

[[nodiscard]] static bool compile_where(struct ebb_clause_compiler *compiler) {
    struct ebb_query_clauses *clauses = compiler->clauses;
    ebb_clause_items conditions = {};
    compiler->is_in_where = true;
    if (!compile_items(compiler, "where", &clauses->source.clauses.where, EBB_NO_SUFFIX,
                       &conditions)) {
        return false;
    }
    compiler->is_in_where = compiler->has_aggregate = false;
    for (size_t i = 0; i < conditions.count; i++) {
        place_condition(compiler, conditions.items[i].expression);
    }
    clauses->combination_count = 1;
    for (size_t i = 0; i < compiler->joins.count; i++) {
        struct ebb_table_join *join = compiler->joins.items[i];
        if (join->rows.count == 0) {
            return ebb_bad_input(compiler->catalog->error,
                                 "no row of the table '%s' passes `where`", join->table->name);
        }
        if (join->rows.count * clauses->combination_count > EBB_MAX_JOIN_COMBINATIONS) {
            return ebb_bad_input(compiler->catalog->error,
                                 "the joined tables have more than %d combinations of rows",
                                 EBB_MAX_JOIN_COMBINATIONS);
        }
        join->stride = clauses->combination_count;
        clauses->combination_count *= (uint32_t)join->rows.count;
    }
    return true;
}

static const char *quote_name(struct ebb_arena *arena, const char *name) {
    struct ebb_text text = {.arena = arena};
    for (const char *c = name; *c != '\0'; c++) {
        ebb_text_add(&text, *c == '"' ? "%c\"" : "%c", *c);
    }
    return ebb_format(arena, "\"%s\"", ebb_text_string(&text));
}

/* Appends the outputs that `select(...)` states for `ast` and its descendants. */
static void list_member_outputs(struct ebb_arena *arena, const struct ebb_pattern_ast *ast,
                                ebb_names *outputs) {
    const char *qualifier = ast->label != NULL ? ast->label : ast->name;
    for (size_t i = 0; i < ast->payloads.count; i++) {
        const char *payload = quote_name(arena, ast->payloads.items[i]);
        EBB_PUSH(arena, *outputs,
                 qualifier == NULL
                     ? ebb_format(arena, "%s as %s", payload, payload)
                     : ebb_format(arena, "%s.%s as %s", quote_name(arena, qualifier), payload,
                                  quote_name(arena, ebb_format(arena, "%s.%s", qualifier,
                                                               ast->payloads.items[i]))));
    }
    for (size_t i = 0; i < ast->children.count; i++) {
        list_member_outputs(arena, ast->children.items[i], outputs);
    }
}

static void append_names(struct ebb_arena *arena, ebb_names *list, const ebb_names *added) {
    for (size_t i = 0; i < added->count; i++) {
        EBB_PUSH(arena, *list, added->items[i]);
    }
}

/* Returns the source's clauses, with its simple payloads and aggregates converted to text. */
static struct ebb_clause_settings merge_clauses(struct ebb_arena *arena,
                                                const struct ebb_query_ast *source) {
    struct ebb_clause_settings merged = source->clauses;
    merged.select = merged.having = (ebb_names){};
    list_member_outputs(arena, source->pattern, &merged.select);
    for (size_t i = 0; i < source->payloads.count; i++) {
        const char *payload = quote_name(arena, source->payloads.items[i]);
        EBB_PUSH(arena, merged.select, ebb_format(arena, "%s as %s", payload, payload));
    }
    for (size_t i = 0; i < source->aggregates.count; i++) {
        const struct ebb_filter_ast *filter = &source->aggregates.items[i];
        EBB_PUSH(arena, merged.having,
                 ebb_format(arena, "%s(%s) %s %s", ebb_event_function_names[filter->function],
                            quote_name(arena, filter->payload),
                            ebb_comparison_names[filter->comparison],
                            ebb_digits(filter->value).text));
    }
    append_names(arena, &merged.select, &source->clauses.select);
    append_names(arena, &merged.having, &source->clauses.having);
    return merged;
}

/* Sets `*time` to the minimum or maximum of `text` over the joined rows. */
[[nodiscard]] static bool compile_time(struct ebb_clause_compiler *compiler, const char *key,
                                       const char *text, enum ebb_event_function function,
                                       double *time) {
    if (text == NULL || ebb_parse_iso_date(text, compiler->clauses->background->time_zone, time)) {
        return true;
    }
    ebb_clause_items items = {};
    if (!compile_items(compiler, key, &(ebb_names){&text, 1, 1}, EBB_NO_SUFFIX, &items)) {
        return false;
    }
    const struct ebb_expression *expression = items.items[0].expression;
    struct ebb_event_accumulator accumulator = {.function = function};
    for (uint32_t i = 0; !expression->uses_events && !expression->uses_now &&
                         i < compiler->clauses->combination_count;
         i++) {
        ebb_event_accumulator_add(&accumulator, ebb_evaluate_static(expression, i));
    }
    *time = ebb_event_accumulator_get_result(&accumulator);
    return !isnan(*time) ||
           ebb_bad_input(compiler->catalog->error,
                         "`%s` must have a value from constants and joined tables alone: '%.100s'",
                         key, text);
}

[[nodiscard]] static bool compile_expressions(struct ebb_clause_compiler *compiler,
                                              const struct ebb_clause_settings *settings) {
    struct ebb_query_clauses *clauses = compiler->clauses;
    if (!compile_where(compiler) ||
        !compile_time(compiler, "from", settings->from, EBB_EVENT_MIN, &clauses->from) ||
        !compile_time(compiler, "until", settings->until, EBB_EVENT_MAX, &clauses->until) ||
        !compile_items(compiler, "select", &settings->select, EBB_NAME_SUFFIX, &clauses->outputs)) {
        return false;
    }
    compiler->can_read_outputs = true;
    return compile_items(compiler, "group", &settings->group, EBB_NO_SUFFIX, &clauses->group) &&
           compile_items(compiler, "having", &settings->having, EBB_NO_SUFFIX, &clauses->having) &&
           compile_items(compiler, "order", &settings->order, EBB_DIRECTION_SUFFIX,
                         &clauses->order);
}

[[nodiscard]] static bool check_timing(const struct ebb_query_clauses *clauses,
                                       struct ebb_error *error) {
    if (clauses->root.is_negated && clauses->step == 0) {
        return ebb_bad_input(error, "no event triggers a negated pattern, so it needs a `step`");
    }
    if (clauses->from > clauses->until) {
        return ebb_bad_input(error, "`until` is %g s before `from`",
                             clauses->from - clauses->until);
    }
    return ebb_is_period_multiple(clauses->sampling.period, clauses->sampling.alert_period) ||
           ebb_bad_input(error,
                         "`sampling.period` (%g s) must be a multiple of `alert_period` (%g s)",
                         clauses->sampling.period, clauses->sampling.alert_period);
}

static void compute_warmup(struct ebb_query_clauses *clauses) {
    clauses->needs_full_window =
        clauses->step > 0 || clauses->has_negation || clauses->is_grouped || clauses->limit > 0;
    for (size_t m = 0; m < clauses->members.count; m++) {
        const struct ebb_query_member *member = &clauses->members.items[m];
        const double window = member->window.events > 0 ? 0 : member->window.seconds;
        const double upstream = member->service != NULL ? member->service->warmup_time : 0;
        clauses->silent_time =
            fmax(clauses->silent_time, upstream + (clauses->needs_full_window ? window : 0));
        clauses->warmup_time = fmax(clauses->warmup_time, upstream + window);
    }
}

/* The query's text is also its encoding in a deploy command. */
static void compute_id(struct ebb_query_clauses *clauses, const struct ebb_event_query *query,
                       const struct ebb_clause_settings *settings, struct ebb_arena *arena) {
    struct ebb_text text = {.arena = arena};
    ebb_text_add(&text, "%s", ebb_format_pattern_ast(clauses->source.pattern, arena));
    const ebb_names *lists[] = {&settings->join,   &settings->where, &settings->group,
                                &settings->having, &settings->order, &settings->select};
    for (size_t l = 0; l < EBB_COUNT(lists); l++) {
        ebb_text_add(&text, "\f");
        for (size_t i = 0; i < lists[l]->count; i++) {
            ebb_text_add(&text, "%s\v", lists[l]->items[i]);
        }
    }
    const double numbers[] = {query->window.seconds,
                              query->window.events,
                              query->selection,
                              clauses->step,
                              clauses->from,
                              clauses->until,
                              (double)clauses->limit,
                              clauses->sampling.period,
                              clauses->sampling.alert_period,
                              clauses->sampling.alert_for};
    const char *string = ebb_text_string(&text);
    clauses->wire_size = strlen(string) + sizeof numbers;
    /* 52 bits, so that it is exact as a double, and never 0. */
    clauses->id = ebb_hash(string, strlen(string), ebb_hash(numbers, sizeof numbers, 0)) >> 12 | 1;
}

bool ebb_compile_clauses(struct ebb_catalog *catalog, const struct ebb_query_ast *source,
                         struct ebb_event_query *query) {
    const struct ebb_clause_settings settings = merge_clauses(catalog->arena, source);
    struct ebb_query_clauses *clauses = EBB_NEW(catalog->arena, struct ebb_query_clauses, 1);
    *clauses = (struct ebb_query_clauses){
        .source = *source,
        .background = catalog->repository.background,
        .limit = settings.limit > 0 ? (uint64_t)settings.limit : 0,
        .step = settings.step > 0 ? settings.step : 0,
        .from = -INFINITY,
        .until = INFINITY,
        .sampling =
            settings.sampling != NULL ? *settings.sampling : (struct ebb_sampling_settings){},
    };
    struct ebb_clause_compiler compiler = {.catalog = catalog, .clauses = clauses};
    const struct ebb_query_member defaults = {
        .leaf = query->pattern, .window = query->window, .selection = query->selection};
    bool ok = compile_node(&compiler, source->pattern, defaults, &clauses->root);
    for (size_t i = 0; ok && i < settings.join.count; i++) {
        ok = add_join(&compiler, settings.join.items[i]);
    }
    if (!ok || !compile_expressions(&compiler, &settings) ||
        !check_timing(clauses, catalog->error)) {
        return false;
    }
    clauses->is_grouped = clauses->group.count > 0 || (clauses->step > 0 && compiler.has_aggregate);
    compute_warmup(clauses);
    compute_id(clauses, query, &settings, catalog->arena);
    query->clauses = clauses;
    return true;
}
