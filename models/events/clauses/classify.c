/* Decides whether a query needs clauses, or is a plain pattern with payloads and aggregates. */
#include "clauses/compiler.h"

#include <string.h>

static bool has_member_options(const struct ebb_pattern_ast *ast) {
    bool found = ast->is_negated || ast->label != NULL || ast->window.seconds > 0 ||
                 ast->has_selection || ast->payloads.count > 0;
    for (size_t i = 0; !found && i < ast->children.count; i++) {
        found = has_member_options(ast->children.items[i]);
    }
    return found;
}

bool ebb_has_clauses(const struct ebb_clause_settings *settings) {
    return settings->join.count + settings->where.count + settings->group.count +
                   settings->having.count + settings->order.count + settings->select.count >
               0 ||
           settings->limit > 0 || settings->step > 0 || settings->from != NULL ||
           settings->until != NULL || settings->sampling != NULL;
}

/* Whether a leaf's name is the first `length` bytes of `name`. */
static bool has_member(const struct ebb_pattern_ast *ast, const char *name, size_t length) {
    const char *member = ast->op == EBB_LEAF ? ebb_get_leaf_ast_name(ast) : "";
    bool found = strlen(member) == length && strncmp(member, name, length) == 0;
    for (size_t i = 0; !found && i < ast->children.count; i++) {
        found = has_member(ast->children.items[i], name, length);
    }
    return found;
}

/* A payload's name may contain '.' and '-', but "MEMBER.PAYLOAD" and "a+b" are expressions. */
static bool is_payload_name(const struct ebb_pattern_ast *pattern, const char *name) {
    const char *dot = strchr(name, '.');
    return *name != '\0' && name[ebb_scan_pattern_name(name)] == '\0' &&
           strchr(name, '+') == NULL &&
           (dot == NULL || pattern == NULL || !has_member(pattern, name, (size_t)(dot - name)));
}

static void warn_about_hyphen(struct ebb_catalog *catalog, const char *name) {
    if (strchr(name, '-') != NULL) {
        EBB_PUSH(catalog->arena, catalog->warnings,
                 ebb_format(catalog->arena,
                            "'%s' is read as one payload; for a difference, put spaces around '-'",
                            name));
    }
}

void ebb_read_query_clauses(struct ebb_catalog *catalog,
                            const struct ebb_event_query_settings *settings,
                            struct ebb_query_ast *query) {
    query->clauses = settings->clauses;
    bool is_plain = !ebb_has_clauses(&query->clauses) &&
                    (query->pattern == NULL || !has_member_options(query->pattern));
    struct ebb_filter_ast *aggregates =
        EBB_NEW(catalog->arena, struct ebb_filter_ast, settings->having.count);
    for (size_t i = 0; is_plain && i < settings->select.count; i++) {
        is_plain = is_payload_name(query->pattern, settings->select.items[i]);
    }
    for (size_t i = 0; is_plain && i < settings->having.count; i++) {
        is_plain = ebb_parse_aggregate(settings->having.items[i], catalog->arena, &aggregates[i],
                                       &(struct ebb_error){}) &&
                   is_payload_name(query->pattern, aggregates[i].payload);
    }
    for (size_t i = 0; i < settings->select.count; i++) {
        if (is_plain) {
            warn_about_hyphen(catalog, settings->select.items[i]);
            EBB_PUSH(catalog->arena, query->payloads, settings->select.items[i]);
        } else {
            EBB_PUSH(catalog->arena, query->clauses.select, settings->select.items[i]);
        }
    }
    for (size_t i = 0; i < settings->having.count; i++) {
        if (is_plain) {
            warn_about_hyphen(catalog, aggregates[i].payload);
            EBB_PUSH(catalog->arena, query->aggregates, aggregates[i]);
        } else {
            EBB_PUSH(catalog->arena, query->clauses.having, settings->having.items[i]);
        }
    }
}

static bool names_service_with_clauses(const struct ebb_repository *repository,
                                       const struct ebb_pattern *pattern) {
    bool found = ebb_get_service_clauses(repository, pattern) != NULL;
    for (uint32_t i = 0; !found && i < pattern->child_count; i++) {
        found = names_service_with_clauses(repository, pattern->children[i]);
    }
    return found;
}

bool ebb_query_needs_clauses(const struct ebb_repository *repository,
                             const struct ebb_query_ast *source,
                             const struct ebb_event_query *query) {
    return ebb_has_clauses(&source->clauses) || has_member_options(source->pattern) ||
           names_service_with_clauses(repository, query->pattern);
}
