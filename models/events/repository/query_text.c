#include "repository/query_text.h"

#include "clauses/clauses.h"

#include <string.h>

enum value_type {
    TEXT_LIST,
    TEXT,
    COUNT,
    DURATION
};

/* `clauses.sampling` points to `sampling` only when the struct is complete. */
struct clause_values {
    struct ebb_clause_settings clauses;
    struct ebb_sampling_settings sampling;
};

#define CLAUSE(member, type) {#member, offsetof(struct clause_values, clauses.member), type}
#define SAMPLING(member)                                                                           \
    {"sampling." #member, offsetof(struct clause_values, sampling.member), DURATION}

static const struct clause_key {
    const char *name;
    size_t offset;
    enum value_type type;
} clause_keys[] = {
    CLAUSE(select, TEXT_LIST), CLAUSE(join, TEXT_LIST),   CLAUSE(where, TEXT_LIST),
    CLAUSE(group, TEXT_LIST),  CLAUSE(having, TEXT_LIST), CLAUSE(order, TEXT_LIST),
    CLAUSE(limit, COUNT),      CLAUSE(step, DURATION),    CLAUSE(from, TEXT),
    CLAUSE(until, TEXT),       SAMPLING(period),          SAMPLING(alert_period),
    SAMPLING(alert_for),
};

static constexpr double MIN_STEP = 0.001;
static constexpr double MAX_LIMIT = 1e9;

static void *get_value(struct clause_values *values, const struct clause_key *key) {
    return (char *)values + key->offset;
}

static const char *format_seconds(double seconds, struct ebb_arena *arena) {
    return ebb_format(arena, "%ss", ebb_digits(seconds).text);
}

/* Returns NULL if the key is not set. */
static const char *format_scalar(const void *value, enum value_type type, struct ebb_arena *arena) {
    if (type == TEXT) {
        return *(const char *const *)value;
    }
    if (type == COUNT) {
        const long long count = *(const int64_t *)value;
        return count > 0 ? ebb_format(arena, "%lld", count) : NULL;
    }
    return *(const double *)value > 0 ? format_seconds(*(const double *)value, arena) : NULL;
}

ebb_clause_texts ebb_format_clauses(const struct ebb_clause_settings *clauses,
                                    struct ebb_arena *arena) {
    struct clause_values values = {.clauses = *clauses};
    if (clauses->sampling != NULL) {
        values.sampling = *clauses->sampling;
    }
    ebb_clause_texts texts = {};
    for (const struct clause_key *key = clause_keys; key < clause_keys + EBB_COUNT(clause_keys);
         key++) {
        const void *value = get_value(&values, key);
        const char *scalar = key->type != TEXT_LIST ? format_scalar(value, key->type, arena) : NULL;
        const ebb_names items = key->type == TEXT_LIST ? *(const ebb_names *)value
                                                       : (ebb_names){&scalar, scalar != NULL, 1};
        for (size_t i = 0; i < items.count; i++) {
            EBB_PUSH(arena, texts, (struct ebb_clause_text){key->name, items.items[i]});
        }
    }
    return texts;
}

[[nodiscard]] static bool parse_value(struct ebb_catalog *catalog, const struct clause_key *key,
                                      const char *text, void *value) {
    if (key->type == TEXT_LIST) {
        EBB_PUSH(catalog->arena, *(ebb_names *)value, text);
        return true;
    }
    if (format_scalar(value, key->type, catalog->arena) != NULL) {
        return ebb_bad_input(catalog->error, "expected only one value");
    }
    if (key->type == TEXT) {
        *(const char **)value = text;
        return true;
    }
    double number = 0;
    if (!ebb_parse_quantity(text, key->type == COUNT ? EBB_NUMBER : EBB_DURATION, &number,
                            catalog->error)) {
        return false;
    }
    if (key->type == DURATION) {
        *(double *)value = number;
        return (number >= MIN_STEP && isfinite(number)) ||
               ebb_bad_input(catalog->error, "expected at least %gs, not '%.100s'", MIN_STEP, text);
    }
    if (!(number >= 1 && number <= MAX_LIMIT) || number != floor(number)) {
        return ebb_bad_input(catalog->error, "expected an integer from 1 to %g, not '%.100s'",
                             MAX_LIMIT, text);
    }
    *(int64_t *)value = (int64_t)number;
    return true;
}

[[nodiscard]] static bool parse_clause(struct ebb_catalog *catalog, struct ebb_clause_text text,
                                       struct clause_values *values) {
    struct ebb_nearest nearest = {.wanted = text.key};
    for (const struct clause_key *key = clause_keys; key < clause_keys + EBB_COUNT(clause_keys);
         key++) {
        if (strcmp(key->name, text.key) == 0) {
            return parse_value(catalog, key, text.value, get_value(values, key)) ||
                   ebb_within(catalog->error, "clause '%s': ", key->name);
        }
        ebb_nearest_offer(&nearest, key->name);
    }
    return ebb_bad_input(catalog->error, "unknown clause '%.100s'%s", text.key,
                         ebb_did_you_mean(&nearest).text);
}

bool ebb_parse_clauses(struct ebb_catalog *catalog, ebb_clause_texts texts,
                       struct ebb_query_ast *query) {
    struct clause_values values = {};
    for (size_t i = 0; i < texts.count; i++) {
        if (!parse_clause(catalog, texts.items[i], &values)) {
            return false;
        }
    }
    query->clauses = values.clauses;
    if (values.sampling.period > 0) {
        query->clauses.sampling =
            ebb_copy(catalog->arena, &values.sampling, sizeof values.sampling);
        return true;
    }
    return values.sampling.alert_period + values.sampling.alert_for == 0 ||
           ebb_bad_input(catalog->error, "the clause 'sampling.period' is missing");
}

const char *ebb_format_window(struct ebb_event_window window, struct ebb_arena *arena) {
    return window.events > 0 ? ebb_format(arena, "%u events", window.events)
                             : format_seconds(window.seconds, arena);
}

void ebb_override_query(struct ebb_query_ast *query, const struct ebb_query_ast *stated) {
    struct ebb_clause_settings *clauses = &query->clauses;
    const struct ebb_clause_settings *overrides = &stated->clauses;
    query->window = stated->window.seconds > 0 ? stated->window : query->window;
    query->selection = stated->selection >= 0 ? stated->selection : query->selection;
    if (stated->payloads.count + overrides->select.count > 0) {
        query->payloads = stated->payloads;
        clauses->select = overrides->select;
    }
    if (stated->aggregates.count + overrides->having.count > 0) {
        query->aggregates = stated->aggregates;
        clauses->having = overrides->having;
    }
    clauses->join = overrides->join.count > 0 ? overrides->join : clauses->join;
    clauses->where = overrides->where.count > 0 ? overrides->where : clauses->where;
    clauses->group = overrides->group.count > 0 ? overrides->group : clauses->group;
    clauses->order = overrides->order.count > 0 ? overrides->order : clauses->order;
    clauses->limit = overrides->limit > 0 ? overrides->limit : clauses->limit;
    clauses->step = overrides->step > 0 ? overrides->step : clauses->step;
    clauses->from = overrides->from != NULL ? overrides->from : clauses->from;
    clauses->until = overrides->until != NULL ? overrides->until : clauses->until;
    clauses->sampling = overrides->sampling != NULL ? overrides->sampling : clauses->sampling;
}

const char *ebb_sanitize_pattern_name(const char *text, struct ebb_arena *arena) {
    char *name = ebb_copy(arena, text, strlen(text) + 1);
    for (char *cursor = name; *(cursor += ebb_scan_pattern_name(cursor)) != '\0';) {
        *cursor = '_';
    }
    return name;
}
