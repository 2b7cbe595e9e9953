/* Event services, after Gao, "Modelling, Planning and Adaptive Implementation of Semantic Event
 * Service": patterns, quality, the repository and requests. docs/models/events-patterns.md defines
 * what a pattern matches. All of this is immutable once a run is prepared, so any thread may read
 * it. */
#ifndef EBBSIM_EVENTS_H
#define EBBSIM_EVENTS_H

#include <ebbsim/memory.h>

#include <stdint.h>

#pragma GCC visibility push(default)

/* Sentinel for a missing type, service or payload index. */
#define EBB_NO_INDEX UINT32_MAX

/* Patterns */

enum ebb_operator {
    EBB_LEAF,
    EBB_AND,
    EBB_OR,
    EBB_SEQ,
    EBB_REP,         /* the sequence of the children, `count` times without overlap */
    EBB_REP_OVERLAP, /* as EBB_REP, but only the end times must increase */
};

enum ebb_comparison {
    EBB_LESS,
    EBB_AT_MOST,
    EBB_EQUAL,
    EBB_AT_LEAST,
    EBB_GREATER,
};

struct ebb_filter {
    uint32_t payload;
    enum ebb_comparison comparison;
    double value;
};

/* Returns false if `value` is NAN, which represents a missing payload. */
static inline bool ebb_filter_passes(const struct ebb_filter *filter, double value) {
    switch (filter->comparison) {
    case EBB_LESS:
        return value < filter->value;
    case EBB_AT_MOST:
        return value <= filter->value;
    case EBB_AT_LEAST:
        return value >= filter->value;
    case EBB_GREATER:
        return value > filter->value;
    default:
        return value == filter->value;
    }
}

struct ebb_pattern {
    enum ebb_operator op;
    uint32_t count; /* of a repetition; otherwise 1 */
    uint32_t child_count;
    uint32_t filter_count;
    const struct ebb_pattern *const *children;
    const struct ebb_filter *filters; /* leaves only */
    uint32_t type;                    /* of a leaf; EBB_NO_INDEX if it names a complex service */
    uint32_t service;                 /* of a leaf; EBB_NO_INDEX accepts any provider */
    uint32_t leaf_count;
    uint32_t height; /* 0 for a leaf */
    uint32_t id;     /* equal for equal patterns of the repository; 0 in a plan */
    double length;   /* maximum events in a match; a complex service counts as two */
};

enum ebb_event_function {
    EBB_EVENT_COUNT,
    EBB_EVENT_SUM,
    EBB_EVENT_AVG,
    EBB_EVENT_MIN,
    EBB_EVENT_MAX,
};

/* Such as avg(speed) < 30, over those events of a match that have the payload. */
struct ebb_aggregate_filter {
    enum ebb_event_function function;
    struct ebb_filter filter;
};

struct ebb_event_window {
    double seconds;  /* INFINITY if the window counts events */
    uint32_t events; /* of each stream; 0 if the window is a time */
};

enum ebb_policy {
    EBB_LAST,
    EBB_CUMULATIVE,
};

/* What a request, a complex service or a plan detects. */
struct ebb_event_query {
    const struct ebb_pattern *pattern;
    struct ebb_event_window window;
    enum ebb_policy selection;
    uint32_t payload_count; /* 0 selects all */
    uint32_t aggregate_count;
    const uint32_t *payloads;
    const struct ebb_aggregate_filter *aggregates;
    /* NULL unless the query has options of members, negation, expressions, joins or a step. They
     * then define its results, and `pattern` only determines the services that it needs. */
    const struct ebb_query_clauses *clauses;
};

/* Quality (section 7.1) */

enum ebb_dimension {
    EBB_Q_LATENCY, /* seconds */
    EBB_Q_PRICE,
    EBB_Q_ENERGY,
    EBB_Q_BANDWIDTH,    /* events a second; 0 in a service means completeness * frequency */
    EBB_Q_AVAILABILITY, /* this and later dimensions are maximized */
    EBB_Q_COMPLETENESS,
    EBB_Q_ACCURACY,
    EBB_Q_SECURITY,
    EBB_DIMENSIONS,
};

/* NULL-terminated. */
extern const char *const ebb_dimension_names[EBB_DIMENSIONS + 1];

struct ebb_quality {
    double value[EBB_DIMENSIONS];
    double frequency; /* hertz */
};

/* No cost, no loss, security 5, and 1 Hz. */
extern const struct ebb_quality ebb_ideal_quality;

/* The repository */

struct ebb_event_type {
    const char *name;
    const char *property; /* the name up to any @, such as "VehicleCount" */
    /* The primitive services of this type or of a subclass. They are assumed to report the same
     * occurrences, each with its own quality. */
    EBB_VECTOR(uint32_t) providers;
};

struct ebb_service {
    const char *name;
    struct ebb_quality quality;
    struct ebb_quality stated;     /* NAN for values that the description omits */
    EBB_VECTOR(uint32_t) provides; /* types; none for a complex service */
    /* `query.pattern` is NULL for a primitive service. Otherwise every leaf has a service, whose
     * index in the repository is lower than this service's. */
    struct ebb_event_query query;
    EBB_VECTOR(uint32_t) members;        /* the distinct services at those leaves */
    EBB_VECTOR(uint32_t) users;          /* the complex services that have this one as a member */
    const struct ebb_pattern *canonical; /* complete and irreducible, over types */
    const struct ebb_pattern *literal;   /* irreducible, over the services that it names */
    const struct ebb_service_settings *settings; /* the scenario entry that defines it */
    /* Whether it offers the results of `request` while that runs. The index continues from the
     * repository's `requests` into `service_requests`. A published request has no `settings`. */
    bool is_published;
    uint32_t request;
};

struct ebb_event_request {
    const char *name;
    struct ebb_event_query query;                /* as written */
    const struct ebb_pattern *canonical;         /* equal pointers mean equivalent patterns */
    double constraints[EBB_DIMENSIONS];          /* the worst value allowed, or NAN */
    double weights[EBB_DIMENSIONS];              /* sum to 1 */
    double worst[EBB_DIMENSIONS];                /* the value that scores 0 */
    const struct ebb_plan_space *space;          /* see ebbsim/composition.h */
    const struct ebb_request_settings *settings; /* the scenario entry that defines it */
    bool is_published; /* later requests may reuse its results, as those of `service` */
    uint32_t service;
};

struct ebb_repository {
    EBB_VECTOR(struct ebb_event_type) types;
    EBB_VECTOR(const char *) payloads; /* every name that a filter or a selection uses */
    EBB_VECTOR(struct ebb_service) services;
    EBB_VECTOR(struct ebb_event_request) requests;
    struct ebb_quality overhead;           /* of the infrastructure and the engine (Table 7.1) */
    struct ebb_background *background;     /* the tables that queries join */
    const struct ebb_hierarchy *hierarchy; /* private to the strategy `index` */
    /* One for each complex service with `constraints`. They have no client and no `settings`. */
    EBB_VECTOR(struct ebb_event_request) service_requests;
};

/* Estimates the quality of a pattern whose leaves all have services (Tables 7.1 and 7.2). Here and
 * below, `qualities` has an entry for each service, or is NULL to use the advertised qualities. */
struct ebb_quality ebb_pattern_quality(const struct ebb_repository *repository,
                                       const struct ebb_pattern *pattern,
                                       const struct ebb_quality *qualities);

/* Returns a complex service's stated quality, with unstated values estimated from its members'
 * entries in `qualities`. */
struct ebb_quality ebb_service_quality(const struct ebb_repository *repository, uint32_t service,
                                       const struct ebb_quality *qualities);

/* Returns the weighted mean of the scores: in [0, 1] if no value is worse than `request->worst`. */
double ebb_request_utility(const struct ebb_event_request *request,
                           const struct ebb_quality *quality);

/* Returns the first dimension whose constraint `quality` violates, or EBB_DIMENSIONS. */
enum ebb_dimension ebb_broken_constraint(const struct ebb_event_request *request,
                                         const struct ebb_quality *quality);

struct ebb_indices {
    const uint32_t *items;
    size_t count;
};

/* Returns the transitive dependencies of `service`, in ascending order (section 5.1.5). */
struct ebb_indices ebb_service_trace(const struct ebb_repository *repository, uint32_t service,
                                     struct ebb_arena *arena);

/* Formats `pattern` as text, such as "and(a1[speed < 30], bob)". */
const char *ebb_pattern_text(const struct ebb_repository *repository,
                             const struct ebb_pattern *pattern, struct ebb_arena *arena);

#pragma GCC visibility pop

#endif
