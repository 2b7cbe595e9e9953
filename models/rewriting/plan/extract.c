/* Extracts a tier's fragments from the query and adds them to the plan. */
#include "plan/planner.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

static void list_fragments(struct ebb_arena *arena, struct select *query,
                           struct sources *fragments) {
    const struct selects blocks = ebb_select_get_blocks(arena, query);
    struct sources inner = {};
    for (size_t i = blocks.count; i-- > 0;) {
        const struct sources leaves = ebb_select_get_leaves(arena, blocks.items[i]);
        for (size_t j = 0; j < leaves.count; j++) {
            struct source *leaf = leaves.items[j];
            if (!leaf->is_fragment || ebb_sources_contain(inner, leaf)) {
                continue;
            }
            EBB_PUSH(arena, *fragments, leaf);
            const struct selects own = ebb_select_get_blocks(arena, leaf->select);
            for (size_t k = 0; k < own.count; k++) {
                for (size_t index = 0; index < own.items[k]->from.count; index++) {
                    EBB_PUSH(arena, inner, own.items[k]->from.items[index]);
                }
            }
        }
    }
}

static bool is_name_used(const struct planner *planner, const char *name) {
    const struct catalog *catalog = planner->config->catalog;
    bool is_used = false;
    for (size_t i = 0; i < catalog->tables.count; i++) {
        is_used = is_used || strcasecmp(catalog->tables.items[i]->name, name) == 0;
    }
    for (size_t i = 0; i < planner->plan->fragments.count; i++) {
        is_used = is_used || strcasecmp(planner->plan->fragments.items[i].output->name, name) == 0;
    }
    return is_used;
}

static struct relation *create_output(struct planner *planner, const char *origin) {
    struct relation *output = EBB_NEW(planner->arena, struct relation, 1);
    const char *name =
        ebb_format(planner->arena, "%s_%s", origin, planner->config->levels[planner->level].tier);
    *output = (struct relation){name, origin, .id = planner->plan->relation_count++,
                                .level = planner->level - 1};
    for (size_t n = 2; is_name_used(planner, output->name); n++) {
        output->name = ebb_format(planner->arena, "%s_%zu", name, n);
    }
    return output;
}

static void add_fragment(struct planner *planner, struct select *select, struct statement statement,
                         const struct relation *output) {
    const struct selects blocks = ebb_select_get_blocks(planner->arena, select);
    struct select all = {};
    for (size_t i = 0; i < blocks.count; i++) {
        for (size_t j = 0; j < blocks.items[i]->uses.count; j++) {
            ebb_fragment_record_use(planner, &all, blocks.items[i]->uses.items[j]);
        }
    }
    if (statement.is_passthrough && planner->level > 0) {
        ebb_fragment_record_use(planner, &all, ebb_make_law_use(LAW_PASSTHROUGH));
    }
    EBB_PUSH(planner->arena, planner->plan->fragments,
             (struct fragment){statement,
                               output,
                               planner->level,
                               {all.uses.items, all.uses.count, all.uses.capacity}});
}

static const struct relation *get_or_add_output(struct planner *planner,
                                                const struct source *source) {
    const struct statement statement = ebb_print_select(planner->arena, source->select, source);
    for (size_t i = 0; i < planner->plan->fragments.count; i++) {
        const struct fragment *known = &planner->plan->fragments.items[i];
        if (known->level == planner->level && strcmp(known->statement.sql, statement.sql) == 0) {
            return known->output;
        }
    }
    struct relation *output = create_output(planner, statement.inputs.items[0]->origin);
    for (size_t i = 0; i < source->columns.count; i++) {
        EBB_PUSH(planner->arena, output->columns, *source->columns.items[i]);
    }
    output->definition = source->select;
    add_fragment(planner, source->select, statement, output);
    return output;
}

static void extract_fragment(struct planner *planner, struct source *source) {
    source->relation = get_or_add_output(planner, source);
    source->kind = SOURCE_TABLE;
    source->select = NULL;
    source->is_fragment = false;
}

static struct source *get_single_table(const struct source *fragment) {
    const struct select *select = fragment->select;
    struct source *first = select->from.items[0];
    return select->from.count == 1 && first->kind == SOURCE_TABLE && !first->shared ? first : NULL;
}

static bool sends_every_row(const struct source *fragment) {
    const struct select *select = fragment->select;
    bool every =
        get_single_table(fragment) != NULL && ebb_select_is_spj(select) && select->where.count == 0;
    for (size_t i = 0; every && i < select->outputs.count; i++) {
        const struct attribute *column = select->outputs.items[i]->column;
        every = column != NULL && strcmp(column->name, fragment->columns.items[i]->name) == 0;
    }
    return every;
}

static struct attribute *find_column(const struct source *source, const char *name) {
    for (size_t i = 0; i < source->columns.count; i++) {
        if (strcmp(source->columns.items[i]->name, name) == 0) {
            return source->columns.items[i];
        }
    }
    return NULL;
}

static bool can_reuse_output(const struct source *provider, const struct source *fragment,
                             struct exprs read) {
    const struct source *table = get_single_table(fragment);
    if (table == NULL || !sends_every_row(provider) ||
        get_single_table(provider)->relation != table->relation) {
        return false;
    }
    bool all = true;
    for (size_t i = 0; i < read.count; i++) {
        all = all && find_column(provider, read.items[i]->column->name) != NULL;
    }
    return all;
}

/* Moves `fragment` back into the remainder query, where it reads the output of `provider`. */
static void reuse_output(struct planner *planner, const struct source *provider,
                         struct source *fragment) {
    struct source *table = get_single_table(fragment);
    const struct source original = *table;
    table->relation = get_or_add_output(planner, provider);
    table->columns.items = EBB_NEW(planner->arena, struct attribute *, provider->columns.count);
    table->columns.count = table->columns.capacity = provider->columns.count;
    for (size_t i = 0; i < provider->columns.count; i++) {
        table->columns.items[i] = find_column(&original, provider->columns.items[i]->name);
    }
    fragment->is_fragment = false;
    fragment->select->uses.count = 0;
}

/* Whether `block` reads a column of an enclosing query. */
static bool is_correlated(struct ebb_arena *arena, struct select *block) {
    const struct selects inner_blocks = ebb_select_get_blocks(arena, block);
    const struct exprs columns = ebb_collect_columns(arena, ebb_select_get_roots(arena, block));
    for (size_t i = 0; i < columns.count; i++) {
        bool is_local = false;
        for (size_t j = 0; !is_local && j < inner_blocks.count; j++) {
            is_local = ebb_sources_contain(ebb_select_get_leaves(arena, inner_blocks.items[j]),
                                           columns.items[i]->column->source);
        }
        if (!is_local) {
            return true;
        }
    }
    return false;
}

/* Whether `fragment`, if it were moved back into the remainder query, would be computed again for
 * each row of an enclosing query. SQLite can use an index only through a plain selection. */
static bool would_be_recomputed(const struct planner *planner, const struct source *fragment) {
    if (ebb_select_is_spj(fragment->select)) {
        return false;
    }
    const struct selects blocks = ebb_select_get_blocks(planner->arena, planner->query.select);
    for (size_t i = 0; i < blocks.count; i++) {
        if (ebb_sources_contain(ebb_select_get_leaves(planner->arena, blocks.items[i]), fragment)) {
            return is_correlated(planner->arena, blocks.items[i]);
        }
    }
    return false;
}

void ebb_extract_fragments(struct planner *planner) {
    struct sources fragments = {};
    list_fragments(planner->arena, planner->query.select, &fragments);
    /* If one fragment sends all rows of a table, other fragments on that table reuse its output. */
    for (size_t i = 0; i < fragments.count; i++) {
        struct source *fragment = fragments.items[i];
        const struct source *widest = NULL;
        const struct exprs read = ebb_collect_columns(
            planner->arena, ebb_select_get_roots(planner->arena, fragment->select));
        for (size_t j = 0; j < fragments.count; j++) {
            const struct source *other = fragments.items[j];
            if (other->is_fragment && can_reuse_output(other, fragment, read) &&
                (widest == NULL || other->columns.count > widest->columns.count)) {
                widest = other;
            }
        }
        if (widest != NULL && widest != fragment && !would_be_recomputed(planner, fragment)) {
            reuse_output(planner, widest, fragment);
        }
    }
    for (size_t i = 0; i < fragments.count; i++) {
        if (fragments.items[i]->is_fragment) {
            extract_fragment(planner, fragments.items[i]);
        }
    }
}

void ebb_extract_remainder(struct planner *planner) {
    struct relation *answer = EBB_NEW(planner->arena, struct relation, 1);
    *answer = (struct relation){.name = "answer", .id = planner->plan->relation_count++};
    add_fragment(planner, planner->query.select,
                 ebb_print_select(planner->arena, planner->query.select, NULL), answer);
}
