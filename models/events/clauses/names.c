/* Resolves the names in expressions to attributes of events, columns of tables and outputs. */
#include "clauses/compiler.h"

#include <string.h>

const struct ebb_expression *ebb_create_expression(const struct ebb_clause_compiler *compiler,
                                                   struct ebb_expression node) {
    for (uint32_t i = 0; i < node.operand_count; i++) {
        node.uses_events |= node.operands[i]->uses_events;
        node.uses_now |= node.operands[i]->uses_now;
        node.join_mask |= node.operands[i]->join_mask;
        node.height = EBB_MAX(node.height, node.operands[i]->height + 1);
    }
    return ebb_copy(compiler->catalog->arena, &node, sizeof node);
}

struct ebb_table_join *ebb_create_table_join(struct ebb_arena *arena,
                                             const struct ebb_background_table *table,
                                             const char *alias) {
    struct ebb_table_join join = {.alias = alias, .table = table, .stride = 1};
    EBB_RESERVE(arena, join.rows, table->row_count);
    for (; join.rows.count < table->row_count; join.rows.count++) {
        join.rows.items[join.rows.count] = (uint32_t)join.rows.count;
    }
    return ebb_copy(arena, &join, sizeof join);
}

double ebb_evaluate_static(const struct ebb_expression *expression, uint32_t combination) {
    uint64_t steps = 0;
    const struct ebb_expression_context context = {
        .rows = &(struct ebb_joined_row){.combination = combination},
        .row_count = 1,
        .steps = &steps};
    return ebb_expression_evaluate(expression, &context);
}

static const struct ebb_clause_item *find_output(const struct ebb_query_clauses *clauses,
                                                 const char *name) {
    for (size_t i = 0; i < clauses->outputs.count; i++) {
        if (strcmp(clauses->outputs.items[i].name, name) == 0) {
            return &clauses->outputs.items[i];
        }
    }
    return NULL;
}

static bool has_qualifier(const struct ebb_query_member *member, const char *qualifier) {
    return qualifier == NULL || strcmp(member->name, qualifier) == 0 ||
           ebb_names_have(&member->labels, qualifier);
}

/* The source of an attribute at one member. */
struct resolved_source {
    struct ebb_attribute_source source;
    bool is_text;
    bool is_payload;
    bool lacks_row; /* a joined table has the column, but no row for the member */
};

static bool find_table_cell(const struct ebb_clause_compiler *compiler,
                            const struct ebb_query_member *member, const char *name,
                            struct resolved_source *resolved) {
    for (size_t i = 0; i < compiler->stream_tables.count; i++) {
        const struct ebb_background_table *table = compiler->stream_tables.items[i];
        const struct ebb_background_column *column = ebb_background_find_column(table, name);
        const size_t row = ebb_map_get(&table->row_by_stream, member->name, strlen(member->name));
        if (column != NULL && row != EBB_ABSENT) {
            *resolved = (struct resolved_source){
                .source = {.kind = EBB_ATTRIBUTE_CONSTANT, .constant = column->values[row]},
                .is_text = column->is_text};
            return true;
        }
        resolved->lacks_row |= column != NULL;
    }
    return false;
}

static struct resolved_source resolve_source(const struct ebb_clause_compiler *compiler,
                                             const struct ebb_query_member *member,
                                             struct ebb_qualified_name name) {
    struct resolved_source resolved = {};
    if (!name.is_quoted && strcmp(name.name, "time") == 0) {
        resolved.source.kind = EBB_ATTRIBUTE_TIME;
    } else if (!name.is_quoted && strcmp(name.name, "stream") == 0) {
        resolved.source.kind = EBB_ATTRIBUTE_CONSTANT;
        resolved.source.constant =
            ebb_background_intern_text(compiler->catalog->repository.background, member->name);
        resolved.is_text = true;
    } else if (find_table_cell(compiler, member, name.name, &resolved)) {
        return resolved;
    } else if (member->service == NULL) {
        resolved.is_payload = true;
    } else {
        const struct ebb_clause_item *output = find_output(member->service, name.name);
        if (output != NULL) {
            resolved.source.kind = EBB_ATTRIBUTE_VALUE;
            resolved.source.index = (uint32_t)(output - member->service->outputs.items);
            resolved.is_text = output->expression->is_text;
        }
    }
    return resolved;
}

/* Fills `sources`, and sets `*is_text`. Members that a table describes read it, and the others read
 * the payload. */
[[nodiscard]] static bool resolve_sources(struct ebb_clause_compiler *compiler,
                                          struct ebb_qualified_name name,
                                          struct ebb_attribute_source *sources, bool *is_text) {
    struct ebb_catalog *catalog = compiler->catalog;
    struct ebb_query_clauses *clauses = compiler->clauses;
    uint32_t payload = EBB_NO_INDEX;
    const char *without_row = NULL;
    bool has_constant = false;
    bool has_number = false;
    for (size_t m = 0; m < clauses->members.count; m++) {
        struct ebb_query_member *member = &clauses->members.items[m];
        if (member->is_negated || !has_qualifier(member, name.qualifier)) {
            continue;
        }
        struct resolved_source resolved = resolve_source(compiler, member, name);
        if (resolved.is_payload) {
            payload = ebb_catalog_intern_payload(catalog, name.name);
            resolved.source = (struct ebb_attribute_source){EBB_ATTRIBUTE_VALUE, payload, 0};
        }
        sources[m] = resolved.source;
        member->is_tested |= compiler->is_in_where;
        without_row = resolved.lacks_row ? member->name : without_row;
        has_constant |= resolved.source.kind == EBB_ATTRIBUTE_CONSTANT;
        has_number |= resolved.source.kind != EBB_ATTRIBUTE_NONE && !resolved.is_text;
        *is_text |= resolved.is_text;
    }
    if (has_constant && without_row != NULL) {
        return ebb_bad_input(catalog->error,
                             "the table with the column '%s' has no row for the member '%s'",
                             name.name, without_row);
    }
    if (has_number == *is_text) {
        return ebb_bad_input(catalog->error,
                             has_number ? "'%s' is a text at one member and a number at another"
                                        : "no member outside not(...) has a value '%s'",
                             name.name);
    }
    if (payload != EBB_NO_INDEX) {
        EBB_PUSH(catalog->arena, clauses->payload_uses, {payload, name.qualifier != NULL, sources});
    }
    return true;
}

static bool is_same_qualifier(const char *a, const char *b) {
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

static const struct ebb_expression *compile_attribute(struct ebb_clause_compiler *compiler,
                                                      struct ebb_qualified_name name) {
    struct ebb_attribute_source *sources = EBB_NEW(
        compiler->catalog->arena, struct ebb_attribute_source, compiler->clauses->members.count);
    struct ebb_expression node = {.op = EBB_OP_ATTRIBUTE, .uses_events = true, .sources = sources};
    if (!resolve_sources(compiler, name, sources, &node.is_text)) {
        return NULL;
    }
    struct ebb_aggregate_scope *aggregate = compiler->aggregate;
    if (aggregate != NULL && aggregate->sources == NULL) {
        aggregate->sources = sources;
        aggregate->label = name.qualifier;
    }
    node.is_iterated = aggregate != NULL && is_same_qualifier(aggregate->label, name.qualifier);
    return ebb_create_expression(compiler, node);
}

static const struct ebb_expression *compile_column(const struct ebb_clause_compiler *compiler,
                                                   const struct ebb_table_join *join,
                                                   uint32_t join_mask, const char *name) {
    const struct ebb_background_column *column = ebb_background_find_column(join->table, name);
    if (column == NULL) {
        struct ebb_nearest nearest = {.wanted = name};
        for (size_t i = 0; i < join->table->columns.count; i++) {
            ebb_nearest_offer(&nearest, join->table->columns.items[i].name);
        }
        ebb_error_set(compiler->catalog->error, EBB_BAD_INPUT,
                      "the table '%s' has no column '%s'%s", join->table->name, name,
                      ebb_did_you_mean(&nearest).text);
        return NULL;
    }
    return ebb_create_expression(compiler, (struct ebb_expression){.op = EBB_OP_COLUMN,
                                                                   .is_text = column->is_text,
                                                                   .join_mask = join_mask,
                                                                   .join = join,
                                                                   .cells = column->values});
}

static const struct ebb_expression *compile_qualified(struct ebb_clause_compiler *compiler,
                                                      struct ebb_qualified_name name) {
    struct ebb_catalog *catalog = compiler->catalog;
    for (size_t i = 0; i < compiler->joins.count; i++) {
        if (strcmp(compiler->joins.items[i]->alias, name.qualifier) == 0) {
            return compile_column(compiler, compiler->joins.items[i], 1U << i, name.name);
        }
    }
    for (size_t m = 0; m < compiler->clauses->members.count; m++) {
        if (has_qualifier(&compiler->clauses->members.items[m], name.qualifier)) {
            return compile_attribute(compiler, name);
        }
    }
    const struct ebb_background_table *table =
        ebb_background_find_table(catalog->repository.background, name.qualifier);
    struct ebb_aggregate_scope *aggregate = compiler->aggregate;
    if (table != NULL && aggregate != NULL &&
        (aggregate->scan == NULL || aggregate->scan->table == table)) {
        if (aggregate->scan == NULL) {
            aggregate->scan = ebb_create_table_join(catalog->arena, table, table->name);
        }
        return compile_column(compiler, aggregate->scan, 0, name.name);
    }
    ebb_error_set(catalog->error, EBB_BAD_INPUT,
                  table != NULL && table->has_streams
                      ? "the table '%s' has a `stream`, so read its columns as LABEL.COLUMN"
                      : "'%s' is not a label, a member or a joined table",
                  name.qualifier);
    return NULL;
}

const struct ebb_expression *ebb_compile_name(struct ebb_clause_compiler *compiler,
                                              struct ebb_qualified_name name) {
    if (name.qualifier != NULL) {
        return compile_qualified(compiler, name);
    }
    if (!name.is_quoted && strcmp(name.name, "now") == 0) {
        return ebb_create_expression(compiler,
                                     (struct ebb_expression){.op = EBB_OP_NOW, .uses_now = true});
    }
    const struct ebb_clause_item *output = find_output(compiler->clauses, name.name);
    if (output != NULL && !name.is_quoted && compiler->aggregate == NULL &&
        compiler->can_read_outputs) {
        return output->expression;
    }
    return compile_attribute(compiler, name);
}

const struct ebb_expression *ebb_compile_aggregate(struct ebb_clause_compiler *compiler,
                                                   enum ebb_event_function function,
                                                   const struct ebb_expression *argument) {
    const struct ebb_aggregate_scope *scope = compiler->aggregate;
    if (scope->scan == NULL) {
        compiler->has_aggregate = true;
        return ebb_create_expression(compiler, (struct ebb_expression){.op = EBB_OP_AGGREGATE,
                                                                       .uses_events = true,
                                                                       .operand_count = 1,
                                                                       .operands = {argument},
                                                                       .sources = scope->sources,
                                                                       .function = function});
    }
    if (argument->uses_events || argument->uses_now || argument->join_mask != 0) {
        ebb_error_set(compiler->catalog->error, EBB_BAD_INPUT,
                      "an aggregate over the whole table '%s' can read only that table",
                      scope->scan->alias);
        return NULL;
    }
    struct ebb_event_accumulator accumulator = {.function = function};
    for (uint32_t row = 0; row < scope->scan->rows.count; row++) {
        ebb_event_accumulator_add(&accumulator, ebb_evaluate_static(argument, row));
    }
    return ebb_create_expression(
        compiler,
        (struct ebb_expression){.constant = ebb_event_accumulator_get_result(&accumulator)});
}
