/* The unparsed keys of a query's clauses and of the background tables. */
#ifndef EBB_EVENTS_CLAUSES_SETTINGS_H
#define EBB_EVENTS_CLAUSES_SETTINGS_H

#include <ebbsim/csv.h>
#include <ebbsim/keys.h>
#include <ebbsim/text.h>

/* Minimum intervals between a member's events, in seconds. */
struct ebb_sampling_settings {
    double period;
    double alert_period; /* replaces `period` for `alert_for` seconds after each result */
    double alert_for;
};

/* `limit` and `step` are set only if positive, so a zero-initialized struct has no clauses. */
struct ebb_clause_settings {
    ebb_names join;
    ebb_names where;
    ebb_names group;
    ebb_names having;
    ebb_names order;
    ebb_names select;
    int64_t limit;
    double step;
    const char *from;
    const char *until;
    const struct ebb_sampling_settings *sampling;
};

struct ebb_table_settings {
    const char *name;
    const char *file;
    const char *stream;
    const char *prefix;
    const char *class;
    EBB_VECTOR(struct ebb_entry) columns;
    struct ebb_csv_options csv;
};

extern const struct ebb_keys ebb_event_sampling_keys;
extern const struct ebb_keys ebb_background_table_keys;

/* Entries for the key table of `owner`, whose member `query.clauses` receives them. */
// clang-format off
#define EBB_CLAUSE_KEY(owner, member, key_type)                                                    \
    .name = #member, .offset = offsetof(owner, query.clauses.member), .type = (key_type)

#define EBB_CLAUSE_KEYS(owner)                                                                     \
    {EBB_CLAUSE_KEY(owner, join, EBB_TEXT), .shape = EBB_LIST,                                     \
     .help = "Background tables to join, each as TABLE or TABLE as ALIAS"},                        \
    {EBB_CLAUSE_KEY(owner, where, EBB_TEXT), .shape = EBB_LIST,                                    \
     .help = "Conditions on a match before selection, such as a.speed < b.speed / 2"},             \
    {EBB_CLAUSE_KEY(owner, group, EBB_TEXT), .shape = EBB_LIST,                                    \
     .help = "Expressions whose values divide the matches into groups, one result each"},          \
    {EBB_CLAUSE_KEY(owner, order, EBB_TEXT), .shape = EBB_LIST,                                    \
     .help = "Expressions that sort the results of one evaluation, each with asc or desc"},        \
    {EBB_CLAUSE_KEY(owner, limit, EBB_INTEGER), .range = "[1, 1e9]",                               \
     .help = "Maximum results of one evaluation"},                                                 \
    {EBB_CLAUSE_KEY(owner, step, EBB_DURATION), .range = "[0.001, inf)",                           \
     .help = "Period of evaluation; if unset, each event triggers one"},                           \
    {EBB_CLAUSE_KEY(owner, from, EBB_TEXT),                                                        \
     .help = "Time of the first evaluation: an expression over the joined tables"},                \
    {EBB_CLAUSE_KEY(owner, until, EBB_TEXT), .help = "Time of the last evaluation, likewise"},     \
    {EBB_CLAUSE_KEY(owner, sampling, EBB_GROUP), .optional = true,                                 \
     .keys = &ebb_event_sampling_keys,                                                             \
     .help = "Rate at which the sensors send, and a higher one after each result"}
// clang-format on

#endif
