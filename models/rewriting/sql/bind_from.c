/* Binds the FROM clause and resolves column names. */
#include "sql/binder.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

constexpr int MAX_JOIN_SOURCES = 64; /* SQLite's limit on a join */
constexpr int MAX_TABLES = 1000;

void ebb_scope_add(struct binder *binder, struct scope *scope, const struct source *source,
                   struct names names) {
    for (size_t i = 0; i < source->columns.count; i++) {
        struct attribute *column = source->columns.items[i];
        EBB_PUSH(binder->arena, scope->columns,
                 (struct visible_column){source->name,
                                         i < names.count ? names.items[i] : column->name,
                                         ebb_expr_column(binder->arena, column), false});
    }
    binder->nodes += source->columns.count / 8;
}

static bool matches_name(const struct visible_column *column, const char *table, const char *name) {
    return ebb_identifiers_match(name, column->name) &&
           (table == NULL ? !column->hidden
                          : column->table != NULL && ebb_identifiers_match(table, column->table));
}

const json_t *ebb_scope_find_alias(const struct scope *scope, const char *name) {
    for (size_t i = 0; i < json_array_size(scope->targets); i++) {
        const json_t *target =
            ebb_syntax_get_member(json_array_get(scope->targets, i), "ResTarget");
        const char *alias = ebb_syntax_get_string(target, "name");
        if (alias != NULL && ebb_identifiers_match(name, alias)) {
            return ebb_syntax_get_member(target, "val");
        }
    }
    return NULL;
}

static struct expr *find_column(struct binder *binder, const struct scope *scope,
                                const json_t *node, const char *table, const char *name) {
    const struct visible_column *found = NULL;
    for (size_t i = 0; i < scope->columns.count; i++) {
        const struct visible_column *column = &scope->columns.items[i];
        if (!matches_name(column, table, name)) {
            continue;
        }
        if (found != NULL && found->table != column->table) {
            return ebb_bind_fail(
                binder, node, "more than one table has a column %s; qualify it with a table name",
                column->name);
        }
        found = found != NULL ? found : column;
    }
    if (found != NULL) {
        return ebb_expr_clone(binder->arena, found->expr);
    }
    const json_t *aliased = table == NULL ? ebb_scope_find_alias(scope, name) : NULL;
    struct scope without_aliases = *scope;
    without_aliases.targets = NULL;
    return aliased != NULL ? ebb_bind_expr(binder, &without_aliases, aliased) : NULL;
}

struct expr *ebb_bind_column(struct binder *binder, const struct scope *scope, const json_t *node) {
    const json_t *fields = ebb_syntax_get_member(node, "fields");
    const char *name = ebb_syntax_get_identifier(fields, 0);
    const char *table = ebb_syntax_get_identifier(fields, 1);
    if (name == NULL || json_array_size(fields) > 2) {
        return ebb_bind_fail(binder, node, "expected COLUMN or TABLE.COLUMN");
    }
    for (const struct scope *level = scope; level != NULL; level = level->outer) {
        struct expr *found = find_column(binder, level, node, table, name);
        if (found != NULL) {
            return found;
        }
    }
    struct ebb_nearest nearest = {.wanted = name};
    for (const struct scope *level = scope; level != NULL; level = level->outer) {
        for (size_t i = 0; i < level->columns.count; i++) {
            ebb_nearest_offer(&nearest, level->columns.items[i].name);
        }
    }
    const bool quoted = table == NULL && binder->sql[binder->location] == '"';
    return ebb_bind_fail(binder, node, "there is no column '%s%s%s'%s%s",
                         table != NULL ? table : "", table != NULL ? "." : "", name,
                         quoted ? " (text takes single quotes)" : "",
                         ebb_did_you_mean(&nearest).text);
}

const char *ebb_get_unqualified_name(const json_t *node) {
    const json_t *fields =
        ebb_syntax_get_member(ebb_syntax_get_member(node, "ColumnRef"), "fields");
    return json_array_size(fields) == 1 ? ebb_syntax_get_identifier(fields, 0) : NULL;
}

static struct source *create_source(struct binder *binder, enum source_kind kind,
                                    const char *name) {
    struct source *source = EBB_NEW(binder->arena, struct source, 1);
    source->kind = kind;
    source->name = ebb_format(binder->arena, "%s", name);
    return source;
}

struct source *ebb_bind_derived(struct binder *binder, struct select *select, struct names names) {
    struct source *source = create_source(binder, SOURCE_SUBQUERY, "subquery");
    const struct exprs outputs = ebb_select_get_first_operand(select)->outputs;
    source->select = select;
    for (size_t i = 0; i < outputs.count && i < names.count; i++) {
        ebb_source_add_column(binder->arena, source, names.items[i], outputs.items[i])
            ->is_floating_point = ebb_output_is_floating_point(select, i);
    }
    return source;
}

static void rename_columns(struct binder *binder, struct names *names, const json_t *list) {
    const size_t count = json_array_size(list);
    if (count > names->count) {
        ebb_bind_fail(binder, NULL, "there are %zu names for %zu columns", count, names->count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        names->items[i] =
            ebb_format(binder->arena, "%s", ebb_syntax_get_identifier(list, count - 1 - i));
    }
}

/* Binds one use of a common table expression. If it references itself, the returned source has the
 * kind SOURCE_RECURSION. */
static struct source *bind_with(struct binder *binder, const struct cte *with,
                                struct names *names) {
    const json_t *query =
        ebb_syntax_get_member(ebb_syntax_get_member(with->definition, "ctequery"), "SelectStmt");
    const json_t *renamed = ebb_syntax_get_member(with->definition, "aliascolnames");
    const struct cte *outer = binder->with;
    const bool compound = with->recursive && ebb_syntax_member_equals(query, "op", "SETOP_UNION");
    struct cte self = *with;
    binder->with = with->earlier;
    if (compound) {
        const json_t *first = query;
        while (ebb_syntax_get_member(first, "larg") != NULL) {
            first = ebb_syntax_get_member(first, "larg");
        }
        struct names start = {};
        struct select *anchor = ebb_bind_select(binder, with->scope, first, &start);
        rename_columns(binder, &start, renamed);
        self.recursion = ebb_bind_derived(binder, anchor, start);
        binder->with = &self;
    }
    struct select *select = ebb_bind_select(binder, with->scope, query, names);
    rename_columns(binder, names, renamed);
    binder->with = outer;
    if (self.recursion == NULL || self.recursion->kind != SOURCE_RECURSION) {
        return ebb_bind_derived(binder, select, *names);
    }
    const struct exprs outputs = ebb_select_get_first_operand(select)->outputs;
    for (size_t i = 0; i < self.recursion->columns.count && i < outputs.count; i++) {
        const struct attribute *column = self.recursion->columns.items[i];
        if (ebb_is_temporal(outputs.items[i]->logical) &&
            outputs.items[i]->logical != column->logical) {
            ebb_bind_fail(
                binder, NULL,
                "the recursive term makes the column %s %s; cast the first term to that type",
                column->name, ebb_describe_type(outputs.items[i]));
        }
    }
    self.recursion->select = select;
    return self.recursion;
}

static struct source *bind_self(struct binder *binder, struct source *recursion) {
    struct source *self = create_source(binder, SOURCE_SELF, "self");
    recursion->kind = SOURCE_RECURSION;
    self->recursion = recursion;
    for (size_t i = 0; i < recursion->columns.count; i++) {
        recursion->columns.items[i]->type = TYPE_NONE;
        ebb_source_add_column(binder->arena, self, NULL,
                              ebb_expr_column(binder->arena, recursion->columns.items[i]))
            ->is_floating_point = recursion->columns.items[i]->is_floating_point;
    }
    return self;
}

static struct source *bind_table(struct binder *binder, const json_t *node, const char *name) {
    struct source *source = create_source(binder, SOURCE_TABLE, name);
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < binder->catalog->tables.count; i++) {
        const struct relation *table = binder->catalog->tables.items[i];
        ebb_nearest_offer(&nearest, table->name);
        source->relation = ebb_identifiers_match(name, table->name) ? table : source->relation;
    }
    if (source->relation == NULL || ebb_syntax_get_member(node, "schemaname") != NULL) {
        ebb_bind_fail(binder, node, "there is no table '%s'%s", name,
                      ebb_did_you_mean(&nearest).text);
        return source;
    }
    if (++binder->tables > MAX_TABLES) {
        ebb_bind_fail(binder, node, "the query has more than %d table references after expansion",
                      MAX_TABLES);
    }
    source->name = source->relation->name;
    for (size_t i = 0; i < source->relation->columns.count; i++) {
        struct attribute *column =
            ebb_copy(binder->arena, &source->relation->columns.items[i], sizeof *column);
        column->source = source;
        EBB_PUSH(binder->arena, source->columns, column);
    }
    return source;
}

static struct source *bind_named(struct binder *binder, const json_t *node, struct names *names) {
    const char *name = ebb_syntax_get_string(node, "relname");
    for (const struct cte *with = binder->with; with != NULL; with = with->earlier) {
        if (strcasecmp(name, ebb_syntax_get_string(with->definition, "ctename")) == 0) {
            struct source *source = with->recursion != NULL ? bind_self(binder, with->recursion)
                                                            : bind_with(binder, with, names);
            source->name = ebb_format(binder->arena, "%s", name);
            return source;
        }
    }
    return bind_table(binder, node, name);
}

static struct source *bind_leaf(struct binder *binder, struct scope *scope, const json_t *item) {
    struct names names = {};
    struct source *source = NULL;
    const json_t *node = ebb_syntax_get_member(item, "RangeVar");
    if (node != NULL) {
        source = bind_named(binder, node, &names);
    } else if ((node = ebb_syntax_get_member(item, "RangeSubselect")) != NULL &&
               !ebb_syntax_get_flag(node, "lateral")) {
        struct select *select = ebb_bind_select(
            binder, scope->outer,
            ebb_syntax_get_member(ebb_syntax_get_member(node, "subquery"), "SelectStmt"), &names);
        source = ebb_bind_derived(binder, select, names);
    } else {
        ebb_bind_fail(binder, NULL, "FROM takes tables, joins and subqueries without LATERAL");
        return create_source(binder, SOURCE_VALUES, "");
    }
    const json_t *alias = ebb_syntax_get_member(node, "alias");
    for (size_t i = names.count; i < source->columns.count; i++) {
        EBB_PUSH(binder->arena, names, source->columns.items[i]->name);
    }
    if (alias != NULL) {
        source->name = ebb_format(binder->arena, "%s", ebb_syntax_get_string(alias, "aliasname"));
        rename_columns(binder, &names, ebb_syntax_get_member(alias, "colnames"));
    }
    ebb_scope_add(binder, scope, source, names);
    return source;
}

static size_t find_unqualified(const struct scope *scope, size_t from, size_t to,
                               const char *name) {
    while (from < to && !matches_name(&scope->columns.items[from], NULL, name)) {
        from++;
    }
    return from;
}

/* USING: the merged column replaces the left column; both originals remain visible when qualified.
 */
static void merge_column(struct binder *binder, struct scope *scope, struct source *join,
                         size_t left, size_t right) {
    struct ebb_arena *arena = binder->arena;
    struct visible_column *columns = scope->columns.items;
    struct expr *a = ebb_expr_clone(arena, columns[left].expr);
    struct expr *b = ebb_expr_clone(arena, columns[right].expr);
    EBB_PUSH(arena, join->on, ebb_bind_binary(binder, OP_EQUAL, a, b));
    columns[right].hidden = true;
    if (join->join == JOIN_RIGHT || join->join == JOIN_FULL) {
        struct visible_column original = columns[left];
        original.hidden = true;
        columns[left].table = NULL;
        columns[left].expr = ebb_expr_clone(
            arena,
            join->join == JOIN_RIGHT ? b : ebb_bind_function(binder, "coalesce", EXPRS(a, b)));
        EBB_PUSH(arena, scope->columns, original);
    }
}

static void bind_using(struct binder *binder, struct scope *scope, struct source *join,
                       const json_t *node, size_t first, size_t middle) {
    const size_t end = scope->columns.count;
    const json_t *using = ebb_syntax_get_member(node, "usingClause");
    for (size_t i = 0; i < json_array_size(using); i++) {
        const char *name = ebb_syntax_get_identifier(using, i);
        const size_t left = find_unqualified(scope, first, middle, name);
        const size_t right = find_unqualified(scope, middle, end, name);
        if (left == middle || right == end) {
            ebb_bind_fail(binder, NULL, "USING needs a column %s on both sides", name);
            return;
        }
        merge_column(binder, scope, join, left, right);
    }
    for (size_t left = first; left < middle && ebb_syntax_get_flag(node, "isNatural"); left++) {
        const size_t right = find_unqualified(scope, middle, end, scope->columns.items[left].name);
        if (right < end && !scope->columns.items[left].hidden) {
            merge_column(binder, scope, join, left, right);
        }
    }
}

static void make_nullable(struct source *source) {
    source->nullable = true;
    if (source->kind == SOURCE_JOIN) {
        make_nullable(source->left);
        make_nullable(source->right);
    }
}

static struct source *bind_item(struct binder *binder, struct scope *scope, const json_t *item) {
    const json_t *node = ebb_syntax_get_member(item, "JoinExpr");
    if (node == NULL || !ebb_bind_enter(binder, node)) {
        return bind_leaf(binder, scope, item);
    }
    struct source *join = create_source(binder, SOURCE_JOIN, "joined");
    const size_t first = scope->columns.count;
    join->left = bind_item(binder, scope, ebb_syntax_get_member(node, "larg"));
    const size_t middle = scope->columns.count;
    join->right = bind_item(binder, scope, ebb_syntax_get_member(node, "rarg"));
    join->join = ebb_syntax_member_equals(node, "jointype", "JOIN_LEFT")    ? JOIN_LEFT
                 : ebb_syntax_member_equals(node, "jointype", "JOIN_RIGHT") ? JOIN_RIGHT
                 : ebb_syntax_member_equals(node, "jointype", "JOIN_FULL")  ? JOIN_FULL
                                                                            : JOIN_INNER;
    if (join->join == JOIN_RIGHT || join->join == JOIN_FULL) {
        make_nullable(join->left);
    }
    if (join->join == JOIN_LEFT || join->join == JOIN_FULL) {
        make_nullable(join->right);
    }
    bind_using(binder, scope, join, node, first, middle);
    if (ebb_syntax_get_member(node, "quals") != NULL && !binder->failed) {
        struct scope sides = *scope;
        sides.columns.items += first;
        sides.columns.count -= first;
        ebb_add_conjuncts(binder->arena, &join->on,
                          ebb_bind_expr(binder, &sides, ebb_syntax_get_member(node, "quals")));
    }
    if (ebb_syntax_get_member(node, "alias") != NULL) {
        ebb_bind_fail(binder, NULL, "a join cannot have an alias; make it a subquery");
    }
    binder->depth--;
    return join;
}

/* Inner joins that no outer join encloses become a list of sources and conditions in WHERE. */
static void add_item(struct binder *binder, struct select *select, struct source *source) {
    if (source->kind != SOURCE_JOIN || source->join != JOIN_INNER) {
        EBB_PUSH(binder->arena, select->from, source);
        return;
    }
    add_item(binder, select, source->left);
    add_item(binder, select, source->right);
    ebb_exprs_extend(binder->arena, &select->where, source->on);
}

void ebb_bind_from(struct binder *binder, struct scope *scope, struct select *select,
                   const json_t *list) {
    for (size_t i = 0; i < json_array_size(list) && !binder->failed; i++) {
        add_item(binder, select, bind_item(binder, scope, json_array_get(list, i)));
        if (ebb_select_get_leaves(binder->arena, select).count > MAX_JOIN_SOURCES) {
            ebb_bind_fail(binder, NULL, "a join has at most %d tables", MAX_JOIN_SOURCES);
        }
    }
}
