#include "running/settings/settings.h"

#include <ebbsim/events.h>

static const struct ebb_keys source_keys = {
    .size = sizeof(struct ebb_replay_source),
    .shorthand = "file",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_replay_source, file, EBB_FILE), .required = true,
             .help = "CSV file with a row per event and a column per payload"},
            {EBB_KEY(struct ebb_replay_source, time, EBB_TEXT), .shape = EBB_LIST,
             .fallback = "timestamp",
             .help = "Column of dates and times or of seconds, or [date, time of day]"},
            {EBB_KEY(struct ebb_replay_source, stream, EBB_TEXT),
             .help = "Column that names each row's sensor or event type"},
            {EBB_KEY(struct ebb_replay_source, name, EBB_TEXT),
             .help = "Prefix of that name; without `stream`, the whole name"},
            EBB_CSV_KEYS(struct ebb_replay_source, csv),
            {},
        },
};

const struct ebb_keys ebb_replay_keys = {
    .size = sizeof(struct ebb_replay_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_replay_settings, sources, EBB_GROUP), .shape = EBB_LIST,
             .keys = &source_keys, .required = true, .help = "CSV files to replay"},
            {EBB_KEY(struct ebb_replay_settings, rate, EBB_NUMBER), .fallback = "1",
             .range = "(0, 1e9]", .help = "Recorded seconds per simulated second"},
            {EBB_KEY(struct ebb_replay_settings, start, EBB_DURATION), .fallback = "1s",
             .help = "Simulated time at which the replay starts, so that plans are deployed first"},
            {EBB_KEY(struct ebb_replay_settings, from, EBB_TEXT),
             .help = "Recorded time at which the replay starts; default: the earliest"},
            {EBB_KEY(struct ebb_replay_settings, to, EBB_TEXT),
             .help = "Recorded time at which the replay ends (exclusive)"},
            {},
        },
};

/* `episodes` is the first member of ebb_drift_settings, so these offsets are valid for drift and
 * failures. */
// clang-format off
#define EPISODE_KEYS                                                                               \
    {EBB_KEY(struct ebb_episode_settings, every, EBB_DURATION), .range = "(0, inf)",               \
     .help = "Mean time between the starts of a sensor's episodes"},                               \
    {.name = "for", .offset = offsetof(struct ebb_episode_settings, length), .type = EBB_DURATION, \
     .range = "(0, inf)", .help = "Length of an episode; default: unlimited"},                     \
    {EBB_KEY(struct ebb_episode_settings, services, EBB_TEXT),                                     \
     .help = "Name or glob of the affected sensors; default: all"}
// clang-format on

const struct ebb_keys ebb_drift_keys = {
    .size = sizeof(struct ebb_drift_settings),
    .shorthand = "file",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_drift_settings, quality, EBB_CHOICE),
             .choices = ebb_dimension_names, .help = "The quality that changes"},
            {EBB_KEY(struct ebb_drift_settings, to, EBB_TEXT),
             .help = "Its value during an episode, such as 0.5 or 2s"},
            EPISODE_KEYS,
            {EBB_KEY(struct ebb_drift_settings, file, EBB_FILE),
             .help = "CSV trace, instead of the other keys: time, service, a column per quality"},
            {EBB_KEY(struct ebb_drift_settings, time, EBB_TEXT), .shape = EBB_LIST,
             .help = "The trace's column of times, or [date, time of day]; default: time"},
            EBB_CSV_KEYS(struct ebb_drift_settings, csv),
            {},
        },
};

const struct ebb_keys ebb_failure_keys = {
    .size = sizeof(struct ebb_episode_settings),
    .keys = (const struct ebb_key[]){EPISODE_KEYS, {}},
};

const struct ebb_keys ebb_event_engine_keys = {
    .size = sizeof(struct ebb_engine_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_engine_settings, instances, EBB_INTEGER), .fallback = "1",
             .range = "[1, 64]", .help = "Engines on each host, which share its CPU"},
            {EBB_KEY(struct ebb_engine_settings, memory, EBB_BYTES), .fallback = "100MB",
             .help = "Memory of an engine while it has queries"},
            {EBB_KEY(struct ebb_engine_settings, query_memory, EBB_BYTES), .fallback = "1MB",
             .help = "Further memory for each of its queries"},
            {},
        },
};

const struct ebb_keys ebb_cpu_cost_keys = {
    .size = sizeof(struct ebb_cpu_costs),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct ebb_cpu_costs, event, EBB_FLOPS), .fallback = "10kf",
             .help = "Operations for one query to consume one event"},
            {EBB_KEY(struct ebb_cpu_costs, match, EBB_FLOPS), .fallback = "1kf",
             .help = "Operations for a step of the search for matches"},
            {EBB_KEY(struct ebb_cpu_costs, planning, EBB_FLOPS), .fallback = "100f",
             .help = "Operations for a unit of planning work"},
            {EBB_KEY(struct ebb_cpu_costs, startup, EBB_FLOPS), .fallback = "0",
             .help = "Operations to start an engine, whenever one without queries gets a query"},
            {EBB_KEY(struct ebb_cpu_costs, memory, EBB_FLOPS), .fallback = "0",
             .help = "Operations a second for each byte of an engine's memory, as for garbage "
                     "collection"},
            {},
        },
};
