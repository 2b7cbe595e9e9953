/* Algorithms 7 and 8. Leaf n of the unrolled pattern binds ?e<n> to an observation, and ?e<n>_<p>
 * to its payload p.
 *
 * C-SPARQL 0.9 has the expressions of SPARQL 1.0, so no IF or COALESCE. CQELS evaluates only
 * top-level STREAM blocks of plain triples, so no OPTIONAL or UNION. */
#include "export/export.h"

#include "clauses/clauses.h"
#include "patterns/pool.h"
#include "repository/query_text.h"

#include <ebbsim/text.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Limits on one plan, after its repetitions are unrolled. */
static constexpr int MAX_LEAVES = 256;
static constexpr int MAX_ALTERNATIVES = 64;

enum language {
    CSPARQL,
    CQELS
};

/* Leaf indices in [first, end). */
struct span {
    uint32_t first;
    uint32_t end;
};

struct writer {
    enum language language;
    const struct ebb_repository *repository;
    const struct ebb_event_query *query;
    size_t event_triple_count;
    bool splits_alternatives; /* each alternative is a query of its own */
    struct ebb_arena *arena;
    struct ebb_text body;
    struct ebb_text selected;
    const char *services[MAX_LEAVES]; /* the IRI at each leaf */
    uint32_t leaves;
    bool has_union; /* a UNION has been written, so a leaf may be unbound */
    int depth;
};

static void write_line(struct writer *writer, const char *format, ...) EBB_PRINTF(2, 3);

static void write_line(struct writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ebb_text_add(&writer->body, "%*s%s\n", 2 * writer->depth + 2, "",
                 ebb_vformat(writer->arena, format, arguments));
    va_end(arguments);
}

/* Percent-encoded, so that it is safe in an IRI and in a comment. */
static const char *percent_encode(const struct writer *writer, const char *name) {
    struct ebb_text text = {.arena = writer->arena};
    for (const unsigned char *c = (const unsigned char *)name; *c != '\0'; c++) {
        if (isalnum(*c) || *c == '-' || *c == '_' || *c == '.') {
            ebb_text_add(&text, "%c", *c);
        } else {
            ebb_text_add(&text, "%%%02X", *c);
        }
    }
    return ebb_text_string(&text);
}

static const char *format_service_iri(const struct writer *writer, uint32_t service) {
    return ebb_format(writer->arena, "<urn:ebbsim:service:%s>",
                      percent_encode(writer, writer->repository->services.items[service].name));
}

static bool is_selected(const struct ebb_event_query *query, uint32_t payload) {
    for (uint32_t i = 0; i < query->payload_count; i++) {
        if (query->payloads[i] == payload) {
            return true;
        }
    }
    return false;
}

static bool is_extreme(enum ebb_event_function function) {
    return function == EBB_EVENT_MIN || function == EBB_EVENT_MAX;
}

/* Whether min or max reads `payload`, or without `by_extreme` whether count, sum or avg does. */
static bool is_aggregated(const struct ebb_event_query *query, uint32_t payload, bool by_extreme) {
    for (uint32_t i = 0; i < query->aggregate_count; i++) {
        if (query->aggregates[i].filter.payload == payload &&
            is_extreme(query->aggregates[i].function) == by_extreme) {
            return true;
        }
    }
    return false;
}

static bool is_filtered(const struct ebb_pattern *leaf, uint32_t payload) {
    for (uint32_t i = 0; i < leaf->filter_count; i++) {
        if (leaf->filters[i].payload == payload) {
            return true;
        }
    }
    return false;
}

static const char *format_duration(const struct writer *writer, double seconds) {
    const double milliseconds = fmax(round(seconds * 1000), 1);
    return fmod(milliseconds, 1000) == 0 ? ebb_format(writer->arena, "%.0fs", milliseconds / 1000)
                                         : ebb_format(writer->arena, "%.0fms", milliseconds);
}

/* A count window is in triples. C-SPARQL gets here with one only if a match is a single event,
 * which any window finds. */
static const char *format_window(const struct writer *writer) {
    const struct ebb_event_window window = writer->query->window;
    if (window.events > 0) {
        return writer->language == CSPARQL ? "[RANGE 1s STEP 1s]"
                                           : ebb_format(writer->arena, "[TRIPLES %zu]",
                                                        window.events * writer->event_triple_count);
    }
    const char *range = format_duration(writer, window.seconds);
    if (writer->language == CQELS) {
        return ebb_format(writer->arena, "[RANGE %s]", range);
    }
    return ebb_format(writer->arena, "[RANGE %s STEP %s]", range,
                      format_duration(writer, fmin(window.seconds / 10, 1)));
}

static void write_payload(struct writer *writer, const struct ebb_pattern *leaf, uint32_t n,
                          uint32_t p) {
    const struct ebb_event_query *query = writer->query;
    const bool is_output =
        is_selected(query, p) || (query->payload_count == 0 && is_filtered(leaf, p));
    const char *name = writer->repository->payloads.items[p];
    if (is_filtered(leaf, p) || is_output || is_aggregated(query, p, true)) {
        const bool is_optional = writer->language == CSPARQL && !is_filtered(leaf, p);
        write_line(writer, "%s?e%u <urn:ebbsim:payload:%s> ?e%u_%u %s",
                   is_optional ? "OPTIONAL { " : "", n, percent_encode(writer, name), n, p,
                   is_optional ? "}" : ".");
    }
    if (is_aggregated(query, p, false)) {
        name = percent_encode(writer, name);
        write_line(writer,
                   "?e%u <urn:ebbsim:sum:%s> ?e%u_%u_sum ; <urn:ebbsim:count:%s> ?e%u_%u_count .",
                   n, name, n, p, name, n, p);
    }
    if (is_output) {
        ebb_text_add(&writer->selected, " ?e%u_%u", n, p);
    }
}

static void write_leaf(struct writer *writer, const struct ebb_pattern *leaf) {
    const uint32_t n = writer->leaves++;
    const char *service = format_service_iri(writer, leaf->service);
    if (writer->language == CQELS) {
        write_line(writer, "STREAM %s %s {", service, format_window(writer));
        writer->depth++;
    }
    write_line(writer, "?e%u a ?kind ; ssn:observedBy %s .", n, service);
    ebb_text_add(&writer->selected, " ?e%u", n);
    for (uint32_t p = 0; p < writer->repository->payloads.count; p++) {
        write_payload(writer, leaf, n, p);
    }
    if (writer->language == CQELS) {
        writer->depth--;
        write_line(writer, "}");
    }
    for (uint32_t i = 0; i < leaf->filter_count; i++) {
        const struct ebb_filter *filter = &leaf->filters[i];
        write_line(writer, "FILTER (?e%u_%u %s %s)", n, filter->payload,
                   ebb_comparison_names[filter->comparison], ebb_digits(filter->value).text);
    }
    writer->services[n] = service;
}

static const char *format_precedence(const struct writer *writer, uint32_t a, uint32_t b) {
    return ebb_format(
        writer->arena,
        "f:timestamp(?e%u, ssn:observedBy, %s) < f:timestamp(?e%u, ssn:observedBy, %s)", a,
        writer->services[a], b, writer->services[b]);
}

/* Requires every leaf of `before` to precede every leaf of `after`. */
static void write_order(struct writer *writer, struct span before, struct span after) {
    for (uint32_t a = before.first; a < before.end; a++) {
        for (uint32_t b = after.first; b < after.end; b++) {
            if (writer->has_union) {
                write_line(writer, "FILTER (!bound(?e%u) || !bound(?e%u) || %s)", a, b,
                           format_precedence(writer, a, b));
            } else {
                write_line(writer, "FILTER (%s)", format_precedence(writer, a, b));
            }
        }
    }
}

/* Requires every leaf of `before` to precede some leaf of `after`, so that `after` ends later. */
static void write_end_order(struct writer *writer, struct span before, struct span after) {
    for (uint32_t a = before.first; a < before.end; a++) {
        struct ebb_text any = {.arena = writer->arena};
        for (uint32_t b = after.first; b < after.end; b++) {
            ebb_text_add(&any, " || (bound(?e%u) && %s)", b, format_precedence(writer, a, b));
        }
        write_line(writer, "FILTER (!bound(?e%u)%s)", a, ebb_text_string(&any));
    }
}

/* Returns the number of ways to choose one child of each `or`. */
static double count_alternatives(const struct ebb_pattern *pattern) {
    double count = pattern->op != EBB_OR;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        const double child_count = count_alternatives(pattern->children[i]);
        count = pattern->op == EBB_OR ? count + child_count : count * child_count;
    }
    return pow(count, pattern->count);
}

/* If `writer->splits_alternatives`, writes only `alternative`, which is a mixed-radix number below
 * `count_alternatives(pattern)`. */
static struct span write_pattern(struct writer *writer, const struct ebb_pattern *pattern,
                                 uint32_t alternative);

static uint32_t get_radix(const struct writer *writer, const struct ebb_pattern *pattern) {
    return writer->splits_alternatives ? (uint32_t)count_alternatives(pattern) : 1;
}

static void write_disjunction(struct writer *writer, const struct ebb_pattern *pattern,
                              uint32_t alternative) {
    if (writer->splits_alternatives) {
        const struct ebb_pattern *const *child = pattern->children;
        for (; alternative >= get_radix(writer, *child); child++) {
            alternative -= get_radix(writer, *child);
        }
        write_pattern(writer, *child, alternative);
        return;
    }
    writer->has_union = true;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        write_line(writer, i == 0 ? "{" : "} UNION {");
        writer->depth++;
        write_pattern(writer, pattern->children[i], 0);
        writer->depth--;
    }
    write_line(writer, "}");
}

/* Conjunctions, sequences and repetitions are joins, the last two with filters on time. */
static void write_join(struct writer *writer, const struct ebb_pattern *pattern,
                       uint32_t alternative) {
    struct span last_child = {};
    struct span last_round = {};
    for (uint32_t round = 0; round < pattern->count; round++) {
        for (uint32_t i = 0; i < pattern->child_count; i++) {
            const uint32_t radix = get_radix(writer, pattern->children[i]);
            const struct span child =
                write_pattern(writer, pattern->children[i], alternative % radix);
            alternative /= radix;
            if (pattern->op != EBB_AND && (i > 0 || pattern->op != EBB_REP_OVERLAP)) {
                write_order(writer, last_child, child);
            }
            last_child = child;
        }
        if (pattern->op == EBB_REP_OVERLAP) {
            write_end_order(writer, last_round, last_child);
            last_round = last_child;
        }
    }
}

static struct span write_pattern(struct writer *writer, const struct ebb_pattern *pattern,
                                 uint32_t alternative) {
    const uint32_t first = writer->leaves;
    if (pattern->op == EBB_LEAF) {
        write_leaf(writer, pattern);
    } else {
        (pattern->op == EBB_OR ? write_disjunction : write_join)(writer, pattern, alternative);
    }
    return (struct span){first, writer->leaves};
}

/* Adds the leaves' variables for `payload` with the `suffix` "sum" or "count". All must be bound.
 */
static const char *format_sum(const struct writer *writer, uint32_t payload, const char *suffix) {
    struct ebb_text sum = {.arena = writer->arena};
    for (uint32_t n = 0; n < writer->leaves; n++) {
        ebb_text_add(&sum, "%s?e%u_%u_%s", n > 0 ? " + " : "", n, payload, suffix);
    }
    return ebb_text_string(&sum);
}

/* An expression that is true if any leaf's payload satisfies `comparison` with `filter->value`. */
static const char *format_any(const struct writer *writer, const struct ebb_filter *filter,
                              enum ebb_comparison comparison) {
    struct ebb_text disjunction = {.arena = writer->arena};
    for (uint32_t n = 0; n < writer->leaves; n++) {
        const char *value = ebb_format(writer->arena, "?e%u_%u", n, filter->payload);
        ebb_text_add(&disjunction, "%s(bound(%s) && isLiteral(%s) && %s %s %s)",
                     n > 0 ? " || " : "", value, value, value, ebb_comparison_names[comparison],
                     ebb_digits(filter->value).text);
    }
    return ebb_text_string(&disjunction);
}

/* Filters on min or max. The minimum passes if some value passes and no smaller value fails; the
 * maximum is symmetric. */
static void write_extreme(struct writer *writer, const struct ebb_filter *filter, bool is_minimum) {
    write_line(writer, "FILTER (%s)", format_any(writer, filter, filter->comparison));
    const enum ebb_comparison strict = is_minimum ? EBB_GREATER : EBB_LESS;
    const enum ebb_comparison inclusive = is_minimum ? EBB_AT_LEAST : EBB_AT_MOST;
    if (filter->comparison == strict) {
        write_line(writer, "FILTER (!(%s))",
                   format_any(writer, filter, is_minimum ? EBB_AT_MOST : EBB_AT_LEAST));
    } else if (filter->comparison == inclusive || filter->comparison == EBB_EQUAL) {
        write_line(writer, "FILTER (!(%s))",
                   format_any(writer, filter, is_minimum ? EBB_LESS : EBB_GREATER));
    }
}

static void write_aggregate(struct writer *writer, const struct ebb_aggregate_filter *aggregate) {
    const struct ebb_filter *filter = &aggregate->filter;
    const char *count = format_sum(writer, filter->payload, "count");
    const char *sum = format_sum(writer, filter->payload, "sum");
    const char *test = ebb_format(writer->arena, "%s %s", ebb_comparison_names[filter->comparison],
                                  ebb_digits(filter->value).text);
    switch (aggregate->function) {
    case EBB_EVENT_COUNT:
        write_line(writer, "FILTER (%s %s)", count, test);
        break;
    case EBB_EVENT_SUM:
        write_line(writer, "FILTER (%s > 0 && %s %s)", count, sum, test);
        break;
    case EBB_EVENT_AVG:
        write_line(writer, "FILTER ((%s) / (%s) %s)", sum, count, test);
        break;
    default:
        write_extreme(writer, filter, aggregate->function == EBB_EVENT_MIN);
    }
}

static double count_unrolled_leaves(const struct ebb_pattern *pattern) {
    double leaves = pattern->op == EBB_LEAF;
    for (uint32_t i = 0; i < pattern->child_count; i++) {
        leaves += count_unrolled_leaves(pattern->children[i]);
    }
    return leaves * pattern->count;
}

static bool has_temporal_operator(const struct ebb_pattern *pattern) {
    bool is_temporal = pattern->op >= EBB_SEQ;
    for (uint32_t i = 0; !is_temporal && i < pattern->child_count; i++) {
        is_temporal = has_temporal_operator(pattern->children[i]);
    }
    return is_temporal;
}

static bool is_single_event(const struct ebb_repository *repository,
                            const struct ebb_pattern *leaf) {
    return !ebb_is_complex_leaf(leaf) ||
           repository->services.items[leaf->service].canonical->length == 1;
}

/* Whether a leaf of `pattern` is a complex service whose results can have several events. */
static bool has_composite_leaf(const struct ebb_repository *repository,
                               const struct ebb_pattern *pattern, bool only_filtered) {
    bool found =
        !is_single_event(repository, pattern) && (!only_filtered || pattern->filter_count > 0);
    for (uint32_t i = 0; !found && i < pattern->child_count; i++) {
        found = has_composite_leaf(repository, pattern->children[i], only_filtered);
    }
    return found;
}

static bool has_aggregate(const struct ebb_event_query *query, bool extreme) {
    bool found = false;
    for (uint32_t i = 0; i < query->aggregate_count; i++) {
        found |= is_extreme(query->aggregates[i].function) == extreme;
    }
    return found;
}

static const char *describe_clauses(const struct ebb_query_clauses *clauses,
                                    struct ebb_arena *arena) {
    const ebb_clause_texts texts = ebb_format_clauses(&clauses->source.clauses, arena);
    struct ebb_text features = {.arena = arena};
    ebb_text_add(&features, "%s", clauses->has_negation ? ", negation" : "");
    for (size_t i = 0; i < texts.count; i++) {
        if (i == 0 || strcmp(texts.items[i].key, texts.items[i - 1].key) != 0) {
            ebb_text_add(&features, ", `%s`", texts.items[i].key);
        }
    }
    const char *list = ebb_text_string(&features);
    return ebb_format(arena, "it uses %s, which the export does not support",
                      *list != '\0' ? list + 2
                                    : "a member's own options or a service with clauses");
}

/* Returns why the query cannot be expressed in the writer's language, or NULL if it can. */
static const char *get_unsupported_reason(const struct writer *writer) {
    const struct ebb_event_query *query = writer->query;
    if (query->clauses != NULL) {
        return describe_clauses(query->clauses, writer->arena);
    }
    if (writer->language == CQELS && has_temporal_operator(query->pattern)) {
        return "CQELS cannot compare times, so it has no sequence or repetition";
    }
    if (writer->language == CSPARQL && query->window.events > 0 && query->pattern->length > 1 &&
        query->pattern->op != EBB_LEAF) {
        return "its window counts events and slides, and C-SPARQL's count windows tumble";
    }
    if (has_composite_leaf(writer->repository, query->pattern, !has_aggregate(query, true))) {
        return "a filter, min or max would need each event of a complex service's result";
    }
    if (count_unrolled_leaves(query->pattern) > MAX_LEAVES) {
        return ebb_format(writer->arena,
                          "with its repetitions unrolled, it has more than %d leaves", MAX_LEAVES);
    }
    if (writer->splits_alternatives && count_alternatives(query->pattern) > MAX_ALTERNATIVES) {
        return ebb_format(writer->arena,
                          "it has more than %d alternatives, each of which needs a query",
                          MAX_ALTERNATIVES);
    }
    return NULL;
}

static void write_streams(const struct writer *writer, FILE *out) {
    for (uint32_t n = 0; writer->language == CSPARQL && n < writer->leaves; n++) {
        uint32_t first = 0;
        while (strcmp(writer->services[first], writer->services[n]) != 0) {
            first++;
        }
        if (first == n) {
            fprintf(out, "FROM STREAM %s %s\n", writer->services[n], format_window(writer));
        }
    }
}

/* `writer` has written nothing yet. */
static void write_query(struct writer writer, const char *name, uint32_t alternative, FILE *out) {
    write_pattern(&writer, writer.query->pattern, alternative);
    for (uint32_t i = 0; i < writer.query->aggregate_count; i++) {
        write_aggregate(&writer, &writer.query->aggregates[i]);
    }
    if (writer.language == CSPARQL) {
        fprintf(out,
                "REGISTER QUERY %s AS\n"
                "PREFIX f: <http://larkc.eu/csparql/sparql/jena/ext#>\n",
                name);
    }
    fprintf(out, "PREFIX ssn: <http://purl.oclc.org/NET/ssnx/ssn#>\nSELECT%s\n",
            ebb_text_string(&writer.selected));
    write_streams(&writer, out);
    fprintf(out, "WHERE {\n%s}\n\n", ebb_text_string(&writer.body));
}

static void write_plan(const struct writer *writer, size_t number, FILE *out) {
    const struct ebb_event_query *query = writer->query;
    if (query->selection == EBB_LAST) {
        fputs("# Selection is last: keep the youngest solution for each last observation.\n", out);
    }
    if (query->pattern->op != EBB_LEAF &&
        has_composite_leaf(writer->repository, query->pattern, false)) {
        fputs("# The window and the order apply to the end of a complex service's result only.\n",
              out);
    }
    const uint32_t count = get_radix(writer, query->pattern);
    for (uint32_t i = 0; i < count; i++) {
        const char *name = ebb_format(writer->arena, "request%zu", number);
        if (count > 1) {
            fprintf(out, "# Alternative %u of %u\n", i + 1, count);
            name = ebb_format(writer->arena, "%salternative%u", name, i + 1);
        }
        write_query(*writer, name, i, out);
    }
}

/* Returns the triples of one event: its type, its service, each payload, and the sum and count of
 * each payload that a request aggregates. */
static size_t count_event_triples(const struct ebb_repository *repository) {
    size_t count = 2 + repository->payloads.count;
    for (uint32_t p = 0; p < repository->payloads.count; p++) {
        bool is_summed = false;
        for (size_t i = 0; !is_summed && i < repository->requests.count; i++) {
            is_summed = is_aggregated(&repository->requests.items[i].query, p, false);
        }
        count += is_summed ? 2 : 0;
    }
    return count;
}

void ebb_export_plans(struct ebb_run *run, const struct ebb_repository *repository,
                      const struct ebb_event_plan *plans) {
    const size_t event_triple_count = count_event_triples(repository);
    for (enum language language = CSPARQL; language <= CQELS; language++) {
        FILE *out = ebb_file_open(run, language == CSPARQL ? "plans.csparql" : "plans.cqels");
        for (size_t i = 0; i < repository->requests.count; i++) {
            struct ebb_arena *arena = ebb_arena_create();
            const struct writer writer = {
                .language = language,
                .repository = repository,
                .query = &plans[i].query,
                .event_triple_count = event_triple_count,
                /* A sum over the unbound variables of a UNION would be an error. */
                .splits_alternatives = language == CQELS || has_aggregate(&plans[i].query, false),
                .arena = arena,
                .body = {.arena = arena},
                .selected = {.arena = arena}};
            const char *reason =
                plans[i].feasible ? get_unsupported_reason(&writer) : "it has no feasible plan";
            fprintf(out, "# %s\n", percent_encode(&writer, repository->requests.items[i].name));
            if (reason != NULL) {
                fprintf(out, "# No query: %s.\n\n", reason);
            } else {
                write_plan(&writer, i + 1, out);
            }
            ebb_arena_destroy(arena);
        }
    }
}
