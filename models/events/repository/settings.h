/* The entries of `events.services` and `events.requests` in a scenario. */
#ifndef EBB_EVENTS_REPOSITORY_SETTINGS_H
#define EBB_EVENTS_REPOSITORY_SETTINGS_H

#include "clauses/settings.h"

#include <ebbsim/csv.h>
#include <ebbsim/events.h>

/* The unparsed keys of a query. */
struct ebb_event_query_settings {
    const char *pattern;
    const char *window;
    int selection;
    EBB_VECTOR(const char *) select;
    EBB_VECTOR(const char *) having;
    struct ebb_clause_settings clauses; /* except `select` and `having` */
};

/* The pattern generator of section 6.3.1. */
struct ebb_pattern_generator_settings {
    int64_t types;
    int64_t height;
    int64_t degree;
    int64_t nodes;
    double reuse;
};

struct ebb_service_generator {
    int64_t sensors;
    int64_t complex;
    const char *within;
    struct ebb_pattern_generator_settings patterns;
};

struct ebb_request_generator {
    int64_t count;
    struct ebb_pattern_generator_settings patterns;
};

/* An entry of `services`: one service, a file or a generator. */
struct ebb_service_settings {
    const char *name;
    EBB_VECTOR(const char *) provides;
    struct ebb_event_query_settings query;
    struct ebb_quality quality;
    const struct ebb_quality *constraints; /* NULL unless its complex services adapt */
    const char *file;
    struct ebb_csv_options csv;
    const struct ebb_service_generator *generate;
};

/* An entry of `requests`. */
struct ebb_request_settings {
    const char *name;
    struct ebb_event_query_settings query;
    struct ebb_quality constraints;
    struct ebb_quality weights;
    int64_t copies;
    bool publish;
    const char *file;
    const struct ebb_request_generator *generate;
};

#endif
