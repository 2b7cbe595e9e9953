#include "patterns/pool.h"
#include "settings.h"

#define GROUP(owner, ...)                                                                          \
    (&(const struct ebb_keys){.size = sizeof(owner),                                               \
                              .keys = (const struct ebb_key[]){__VA_ARGS__, {}}})

/* A key whose `member` is in a nested struct of `owner`. */
#define NESTED_KEY(key_name, owner, member, key_type)                                              \
    .name = (key_name), .offset = offsetof(owner, member), .type = (key_type)

/* clang-format off */
#define QUERY_KEYS(owner)                                                                          \
    {NESTED_KEY("pattern", owner, query.pattern, EBB_TEXT),                                        \
     .help = "Such as seq(a[speed < 30], or(b, c)); also and, not, rep and rep_overlap"},          \
    {NESTED_KEY("window", owner, query.window, EBB_TEXT),                                          \
     .help = "A time, or a number of events of each stream; if unset, events.window"},             \
    {NESTED_KEY("selection", owner, query.selection, EBB_CHOICE),                                  \
     .choices = ebb_policy_names,                                                                  \
     .help = "Which matches are results; if unset, events.selection"},                             \
    {NESTED_KEY("select", owner, query.select, EBB_TEXT), .shape = EBB_LIST,                       \
     .help = "The payloads or expressions that results carry; if unset, all payloads"},            \
    {NESTED_KEY("having", owner, query.having, EBB_TEXT), .shape = EBB_LIST,                       \
     .help = "Conditions on a selected match or a group, such as avg(speed) < 30"},                \
    EBB_CLAUSE_KEYS(owner)

#define PATTERN_KEYS(owner)                                                                        \
    {NESTED_KEY("types", owner, patterns.types, EBB_INTEGER), .fallback = "10",                    \
     .range = "[1, 2000000]", .help = "Event types, named t1, t2 and so on"},                      \
    {NESTED_KEY("height", owner, patterns.height, EBB_INTEGER), .fallback = "5",                   \
     .range = "[1, 16]", .help = "Maximum levels of operators in a random pattern"},               \
    {NESTED_KEY("degree", owner, patterns.degree, EBB_INTEGER), .fallback = "5",                   \
     .range = "[2, 4096]", .help = "Maximum children of an operator"},                             \
    {NESTED_KEY("nodes", owner, patterns.nodes, EBB_INTEGER), .range = "[3, 2500]",                \
     .help = "Mean pattern size, uniform within 50%; if unset, from 3 to 150"},                    \
    {NESTED_KEY("reuse", owner, patterns.reuse, EBB_SHARE), .fallback = "0",                       \
     .help = "Probability that a pattern contains an earlier one"}

/* The keys of a `struct ebb_quality` at offset `base` of the settings struct. */
#define QUALITY_KEY(key_name, base, dimension, key_type)                                           \
    .name = (key_name), .type = (key_type),                                                        \
    .offset = (base) + offsetof(struct ebb_quality, value[dimension])

#define QUALITY_KEYS(base, cost, benefit)                                                          \
    {QUALITY_KEY("latency", base, EBB_Q_LATENCY, EBB_DURATION), .range = "[0, 1e15]",              \
     .help = cost " delay from an event to its notification"},                                     \
    {QUALITY_KEY("price", base, EBB_Q_PRICE, EBB_NUMBER), .range = "[0, 1e15]",                    \
     .help = cost " price, in any unit"},                                                          \
    {QUALITY_KEY("energy", base, EBB_Q_ENERGY, EBB_NUMBER), .range = "[0, 1e15]",                  \
     .help = cost " energy use, in any unit"},                                                     \
    {QUALITY_KEY("bandwidth", base, EBB_Q_BANDWIDTH, EBB_NUMBER), .range = "[0, 1e15]",            \
     .help = cost " traffic, in events a second"},                                                 \
    {QUALITY_KEY("availability", base, EBB_Q_AVAILABILITY, EBB_SHARE),                             \
     .help = benefit " fraction of the time available"},                                           \
    {QUALITY_KEY("completeness", base, EBB_Q_COMPLETENESS, EBB_SHARE),                             \
     .help = benefit " fraction of events delivered"},                                             \
    {QUALITY_KEY("accuracy", base, EBB_Q_ACCURACY, EBB_SHARE),                                     \
     .help = benefit " fraction of events that are correct"},                                      \
    {QUALITY_KEY("security", base, EBB_Q_SECURITY, EBB_NUMBER), .range = "[1, 5]",                 \
     .help = benefit " level of security"}

#define WEIGHT(key_name, dimension)                                                                \
    {QUALITY_KEY(key_name, 0, dimension, EBB_NUMBER), .range = "[0, 1e15]",                        \
     .help = "Weight of " key_name " in the utility"}
/* clang-format on */

static const struct ebb_key service_keys[] = {
    {EBB_KEY(struct ebb_service_settings, name, EBB_TEXT), .help = "The service's name"},
    {EBB_KEY(struct ebb_service_settings, provides, EBB_TEXT), .shape = EBB_LIST,
     .help = "The event types of a primitive service"},
    QUERY_KEYS(struct ebb_service_settings),
    QUALITY_KEYS(offsetof(struct ebb_service_settings, quality), "The service's", "The service's"),
    {NESTED_KEY("frequency", struct ebb_service_settings, quality.frequency, EBB_FREQUENCY),
     .range = "[1e-15, 1e15]", .help = "The service's event rate"},
    {EBB_KEY(struct ebb_service_settings, constraints, EBB_GROUP), .optional = true,
     .help = "If set, a complex service is planned and adapts to stay within these qualities",
     .keys = GROUP(struct ebb_quality, QUALITY_KEYS(0, "Maximum", "Minimum"))},
    {EBB_KEY(struct ebb_service_settings, file, EBB_FILE),
     .help =
         "Services in CSV (.csv, .tsv), BEMN+ (.xml) or CESO Turtle; other keys override the file"},
    EBB_CSV_KEYS(struct ebb_service_settings, csv),
    {EBB_KEY(struct ebb_service_settings, generate, EBB_GROUP), .optional = true,
     .help = "Random services, which inherit the entry's other keys",
     .keys = GROUP(struct ebb_service_generator,
                   {EBB_KEY(struct ebb_service_generator, sensors, EBB_INTEGER), .fallback = "1",
                    .range = "[0, 2000000]", .help = "Sensors of each type, with random qualities"},
                   {EBB_KEY(struct ebb_service_generator, complex, EBB_INTEGER), .fallback = "0",
                    .range = "[0, 1000000]", .help = "Complex services"},
                   {EBB_KEY(struct ebb_service_generator, within, EBB_TEXT),
                    .help = "A pattern whose sub-patterns they detect; if unset, random ones"},
                   PATTERN_KEYS(struct ebb_service_generator))},
    {},
};

static const struct ebb_key request_keys[] = {
    {EBB_KEY(struct ebb_request_settings, name, EBB_TEXT), .help = "The request's name"},
    QUERY_KEYS(struct ebb_request_settings),
    {EBB_KEY(struct ebb_request_settings, constraints, EBB_GROUP),
     .help = "The worst qualities that a plan may have",
     .keys = GROUP(struct ebb_quality, QUALITY_KEYS(0, "Maximum", "Minimum"))},
    {EBB_KEY(struct ebb_request_settings, weights, EBB_GROUP),
     .help = "Utility weights; if unset, constrained qualities have equal weights",
     .keys = GROUP(struct ebb_quality, WEIGHT("latency", EBB_Q_LATENCY),
                   WEIGHT("price", EBB_Q_PRICE), WEIGHT("energy", EBB_Q_ENERGY),
                   WEIGHT("bandwidth", EBB_Q_BANDWIDTH), WEIGHT("availability", EBB_Q_AVAILABILITY),
                   WEIGHT("completeness", EBB_Q_COMPLETENESS), WEIGHT("accuracy", EBB_Q_ACCURACY),
                   WEIGHT("security", EBB_Q_SECURITY))},
    {EBB_KEY(struct ebb_request_settings, publish, EBB_BOOL),
     .help = "Whether the running request is a service that later requests can reuse"},
    {EBB_KEY(struct ebb_request_settings, copies, EBB_INTEGER), .range = "[1, 1000000]",
     .help = "Number of copies of a named request: NAME-1, NAME-2 and so on"},
    {EBB_KEY(struct ebb_request_settings, file, EBB_FILE),
     .help = "Requests in BEMN+ (.xml) or CESO Turtle; the entry's other keys override the file"},
    {EBB_KEY(struct ebb_request_settings, generate, EBB_GROUP), .optional = true,
     .help = "Requests with random patterns, which inherit the entry's other keys",
     .keys = GROUP(struct ebb_request_generator,
                   {EBB_KEY(struct ebb_request_generator, count, EBB_INTEGER), .fallback = "1",
                    .range = "[1, 1000000]", .help = "Requests"},
                   PATTERN_KEYS(struct ebb_request_generator))},
    {},
};

#define KEY(member, key_type) EBB_KEY(struct ebb_events_settings, member, key_type)

static const struct ebb_key keys[] = {
    {KEY(services, EBB_GROUP), .shape = EBB_LIST, .required = true,
     .keys = &(const struct ebb_keys){.size = sizeof(struct ebb_service_settings),
                                      .keys = service_keys},
     .help = "The repository: each entry is a service, a file or a generator"},
    {KEY(requests, EBB_GROUP), .shape = EBB_LIST, .required = true,
     .keys = &(const struct ebb_keys){.size = sizeof(struct ebb_request_settings),
                                      .keys = request_keys},
     .help = "What to detect: each entry is a request, a file or a generator"},
    {KEY(tables, EBB_GROUP), .shape = EBB_LIST, .keys = &ebb_background_table_keys,
     .help = "Static background tables that queries join"},
    {KEY(window, EBB_TEXT), .fallback = "1min",
     .help = "The window of requests and complex services that state none"},
    {KEY(selection, EBB_CHOICE), .fallback = "last", .choices = ebb_policy_names,
     .help = "Default selection policy: the most recent match that each event completes, or all"},
    {KEY(overhead, EBB_GROUP),
     .help = "What the infrastructure and the engine add to every estimate; ideal unless stated",
     .keys = GROUP(struct ebb_quality,
                   QUALITY_KEYS(0, "The infrastructure's", "The infrastructure's"))},
    {KEY(composition, EBB_STRATEGY), .kind = "composition", .fallback = "optimal",
     .help = "How a plan is chosen"},
    {KEY(forest, EBB_BOOL), .fallback = "false",
     .help = "Whether each run writes the reusability forest as forest.csv"},
    {KEY(ceso, EBB_BOOL), .fallback = "false",
     .help = "Whether each run writes services.n3, requests.n3 and plans.n3"},
    {KEY(bemn, EBB_BOOL), .fallback = "false",
     .help = "Whether each run writes the requests and complex services as BEMN+, with drawings"},
    EBB_RUNNING_KEYS,
    {},
};

const struct ebb_keys ebb_events_keys = {.size = sizeof(struct ebb_events_settings), .keys = keys};
