#include "patterns/ast.h"
#include "patterns/pool.h"

const char *const ebb_operator_names[] = {"", "and", "or", "seq", "rep", "rep_overlap"};
const char *const ebb_comparison_names[] = {"<", "<=", "=", ">=", ">"};
const char *const ebb_policy_names[] = {"last", "cumulative", NULL};
const char *const ebb_event_function_names[] = {"count", "sum", "avg", "min", "max"};

static void add_filter(struct ebb_text *text, const struct ebb_filter_ast *filter, size_t index,
                       size_t count) {
    ebb_text_add(text, "%s%s %s %s%s", index == 0 ? "[" : ", ", filter->payload,
                 ebb_comparison_names[filter->comparison], ebb_digits(filter->value).text,
                 index + 1 == count ? "]" : "");
}

static void open_operator(struct ebb_text *text, enum ebb_operator op, uint32_t count) {
    ebb_text_add(text, "%s(", ebb_operator_names[op]);
    if (ebb_is_repetition(op)) {
        ebb_text_add(text, "%u, ", count);
    }
}

static void add_options(struct ebb_text *text, const struct ebb_pattern_ast *ast) {
    for (size_t i = 0; i < ast->filters.count; i++) {
        add_filter(text, &ast->filters.items[i], i, ast->filters.count);
    }
    if (ast->label != NULL) {
        ebb_text_add(text, " as %s", ast->label);
    }
    if (ast->window.events > 0) {
        ebb_text_add(text, " within %u events", ast->window.events);
    } else if (ast->window.seconds > 0) {
        ebb_text_add(text, " within %ss", ebb_digits(ast->window.seconds).text);
    }
    if (ast->has_selection) {
        ebb_text_add(text, " %s", ebb_policy_names[ast->selection]);
    }
    for (size_t i = 0; i < ast->payloads.count; i++) {
        ebb_text_add(text, "%s%s%s", i == 0 ? " select(" : ", ", ast->payloads.items[i],
                     i + 1 == ast->payloads.count ? ")" : "");
    }
}

static void add_ast(struct ebb_text *text, const struct ebb_pattern_ast *ast) {
    ebb_text_add(text, "%s", ast->is_negated ? "not(" : "");
    if (ast->op == EBB_LEAF) {
        ebb_text_add(text, "%s", ebb_get_leaf_ast_name(ast));
    } else {
        open_operator(text, ast->op, ast->count);
    }
    for (size_t i = 0; i < ast->children.count; i++) {
        add_ast(text, ast->children.items[i]);
        ebb_text_add(text, "%s", i + 1 < ast->children.count ? ", " : ")");
    }
    add_options(text, ast);
    ebb_text_add(text, "%s", ast->is_negated ? ")" : "");
}

const char *ebb_format_pattern_ast(const struct ebb_pattern_ast *ast, struct ebb_arena *arena) {
    struct ebb_text text = {.arena = arena};
    add_ast(&text, ast);
    return ebb_text_string(&text);
}

static void add_pattern(struct ebb_text *text, const struct ebb_repository *repository,
                        const struct ebb_pattern *pattern) {
    if (pattern->op == EBB_LEAF) {
        ebb_text_add(text, "%s",
                     pattern->service != EBB_NO_INDEX
                         ? repository->services.items[pattern->service].name
                         : repository->types.items[pattern->type].name);
        for (uint32_t i = 0; i < pattern->filter_count; i++) {
            const struct ebb_filter *filter = &pattern->filters[i];
            const struct ebb_filter_ast named = {.payload =
                                                     repository->payloads.items[filter->payload],
                                                 .comparison = filter->comparison,
                                                 .value = filter->value};
            add_filter(text, &named, i, pattern->filter_count);
        }
        return;
    }
    open_operator(text, pattern->op, pattern->count);
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        add_pattern(text, repository, pattern->children[i]);
        ebb_text_add(text, "%s", i + 1 < pattern->child_count ? ", " : ")");
    }
}

const char *ebb_pattern_text(const struct ebb_repository *repository,
                             const struct ebb_pattern *pattern, struct ebb_arena *arena) {
    struct ebb_text text = {.arena = arena};
    add_pattern(&text, repository, pattern);
    return ebb_text_string(&text);
}

const char *ebb_format_pattern_node(const struct ebb_repository *repository,
                                    const struct ebb_pattern *pattern, struct ebb_arena *arena) {
    if (pattern->op == EBB_LEAF) {
        return ebb_pattern_text(repository, pattern, arena);
    }
    const char *name = ebb_operator_names[pattern->op];
    return ebb_is_repetition(pattern->op) ? ebb_format(arena, "%s %u", name, pattern->count) : name;
}
