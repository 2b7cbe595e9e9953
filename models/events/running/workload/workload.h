/* The workload: the true occurrences, and each sensor's losses, errors and quality history. It
 * depends only on the seed and input files, so it is identical for all strategies. A sensor reads
 * only its own data; the observer reads all of it. */
#ifndef EBB_EVENTS_RUNNING_WORKLOAD_WORKLOAD_H
#define EBB_EVENTS_RUNNING_WORKLOAD_WORKLOAD_H

#include "running/matching/notification.h"
#include "running/settings/settings.h"

#include <ebbsim/map.h>

constexpr int EBB_MAX_SIMULATED_PAYLOADS = 63;
constexpr int EBB_MAX_QUALITY_CHANGES = 10000000;

struct ebb_recorded_row {
    double time;
    size_t values; /* index of the row's first value in `recorded` */
};

/* The occurrences reported by a group of sensors with common event types. */
struct ebb_event_stream {
    const char *name; /* of its first type */
    double frequency; /* of its fastest sensor */
    bool replayed;
    uint64_t columns; /* bit mask of the payloads in its files */
    EBB_VECTOR(struct ebb_recorded_row) rows;
};

struct ebb_quality_change {
    double time;
    struct ebb_quality quality;
};

struct ebb_workload_sensor {
    uint32_t stream;
    double sample_fraction; /* of the stream's occurrences */
    EBB_VECTOR(struct ebb_quality_change) changes;
};

struct ebb_event_workload {
    const struct ebb_repository *repository;
    const struct ebb_running_settings *settings;
    struct ebb_map sensor_names;
    uint64_t seed;
    uint32_t value_count;
    struct ebb_interval *ranges;         /* of each value */
    struct ebb_workload_sensor *sensors; /* by service */
    EBB_VECTOR(struct ebb_event_stream) streams;
    EBB_VECTOR(double) recorded;
    /* `events.patience` plus the maximum advertised latency. */
    double allowed_lateness;
    double origin; /* the recorded time at which the replay starts */
};

static inline bool ebb_is_sensor(const struct ebb_service *service) {
    return service->query.pattern == NULL;
}

/* A service is down while its availability is zero. */
static inline bool ebb_is_down(const struct ebb_quality *quality) {
    return quality->value[EBB_Q_AVAILABILITY] <= 0;
}

/* Returns the stream of the leaf's sensor or type, or EBB_NO_INDEX if it has none. */
uint32_t ebb_workload_find_stream(const struct ebb_event_workload *workload,
                                  const struct ebb_pattern *leaf);

/* The time is INFINITY past the stream's end. */
struct ebb_event_stamp ebb_workload_get_occurrence(const struct ebb_event_workload *workload,
                                                   uint32_t stream, uint32_t index);

/* Returns the first occurrence at or after `time`. */
struct ebb_event_stamp ebb_workload_seek_occurrence(const struct ebb_event_workload *workload,
                                                    uint32_t stream, double time);

/* Whether occurrence `index` is sampled. If so, it is also sampled at any higher
 * `sample_fraction`. */
bool ebb_workload_is_sampled(double sample_fraction, uint32_t index);

/* Stores the occurrence's true values in `reading`. */
void ebb_workload_read_true_values(const struct ebb_event_workload *workload,
                                   struct ebb_event_stamp stamp, struct ebb_event_reading *reading);

/* Whether `reading` is undistorted. */
bool ebb_workload_has_true_values(const struct ebb_event_workload *workload,
                                  const struct ebb_event_reading *reading);

const struct ebb_quality *ebb_workload_get_quality(const struct ebb_event_workload *workload,
                                                   uint32_t sensor, double time);

/* Whether the sensor samples the occurrence, is up, and does not lose it. */
bool ebb_workload_is_reported(const struct ebb_event_workload *workload, uint32_t sensor,
                              struct ebb_event_stamp stamp);

/* Stores the reported values in `reading`. They are distorted with probability 1 - accuracy. */
void ebb_workload_read_reported_values(const struct ebb_event_workload *workload, uint32_t sensor,
                                       struct ebb_event_stamp stamp,
                                       struct ebb_event_reading *reading);

#endif
