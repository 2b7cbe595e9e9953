#include "running/workload/workload.h"

/* Keys of the random draws. Lower keys are the indices of generated values. */
enum purpose {
    PHASE = EBB_MAX_SIMULATED_PAYLOADS + 1,
    LOSS,
    ERROR,
    DISTORTION,
};

static double draw_uniform(const struct ebb_event_workload *workload, uint32_t purpose,
                           uint32_t owner, uint32_t index) {
    struct ebb_random random = {ebb_mix(workload->seed + ((uint64_t)owner << 32 | index)) +
                                ebb_mix(purpose)};
    return ebb_random_uniform(&random);
}

uint32_t ebb_workload_find_stream(const struct ebb_event_workload *workload,
                                  const struct ebb_pattern *leaf) {
    if (leaf->service != EBB_NO_INDEX) {
        return workload->sensors[leaf->service].stream;
    }
    const struct ebb_event_type *type = &workload->repository->types.items[leaf->type];
    return type->providers.count > 0 ? workload->sensors[type->providers.items[0]].stream
                                     : EBB_NO_INDEX;
}

struct ebb_event_stamp ebb_workload_get_occurrence(const struct ebb_event_workload *workload,
                                                   uint32_t stream, uint32_t index) {
    const struct ebb_event_stream *source = &workload->streams.items[stream];
    struct ebb_event_stamp stamp = {INFINITY, stream, index};
    if (!source->replayed) {
        const bool periodic = workload->settings->timing == EBB_TIMING_PERIODIC;
        stamp.time = (index + draw_uniform(workload, PHASE, stream, periodic ? 0 : index)) /
                     source->frequency;
    } else if (index < source->rows.count) {
        stamp.time = source->rows.items[index].time;
    }
    return stamp;
}

struct ebb_event_stamp ebb_workload_seek_occurrence(const struct ebb_event_workload *workload,
                                                    uint32_t stream, double time) {
    uint32_t low = 0;
    for (uint32_t high = UINT32_MAX - 1; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (ebb_workload_get_occurrence(workload, stream, middle).time < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return ebb_workload_get_occurrence(workload, stream, low);
}

bool ebb_workload_is_sampled(double sample_fraction, uint32_t index) {
    /* Multiples of the golden ratio are evenly distributed for any `sample_fraction`. */
    return (uint32_t)(index * UINT32_C(0x9e3779b9)) * 0x1p-32 < sample_fraction;
}

static double generate_value(const struct ebb_event_workload *workload,
                             struct ebb_event_stamp stamp, uint32_t value) {
    const struct ebb_interval range = workload->ranges[value];
    return range.low +
           (range.high - range.low) * draw_uniform(workload, value, stamp.stream, stamp.index);
}

/* An inaccurate report distorts every value, and the last value is never NAN, so it suffices to
 * compare that one. */
bool ebb_workload_has_true_values(const struct ebb_event_workload *workload,
                                  const struct ebb_event_reading *reading) {
    return reading->values[workload->value_count - 1] ==
           (reading->stamp.stream == EBB_STEP_STREAM
                ? 0
                : generate_value(workload, reading->stamp, workload->value_count - 1));
}

void ebb_workload_read_true_values(const struct ebb_event_workload *workload,
                                   struct ebb_event_stamp stamp,
                                   struct ebb_event_reading *reading) {
    const struct ebb_event_stream *stream = &workload->streams.items[stamp.stream];
    reading->stamp = stamp;
    uint32_t i = 0;
    for (; stream->replayed && i + 1 < workload->value_count; i++) {
        reading->values[i] = workload->recorded.items[stream->rows.items[stamp.index].values + i];
    }
    for (; i < workload->value_count; i++) {
        reading->values[i] = generate_value(workload, stamp, i);
    }
}

const struct ebb_quality *ebb_workload_get_quality(const struct ebb_event_workload *workload,
                                                   uint32_t sensor, double time) {
    const struct ebb_quality_change *changes = workload->sensors[sensor].changes.items;
    size_t applied_count = 0;
    for (size_t high = workload->sensors[sensor].changes.count; applied_count < high;) {
        const size_t middle = (applied_count + high) / 2;
        if (changes[middle].time <= time) {
            applied_count = middle + 1;
        } else {
            high = middle;
        }
    }
    return applied_count > 0 ? &changes[applied_count - 1].quality
                             : &workload->repository->services.items[sensor].quality;
}

bool ebb_workload_is_reported(const struct ebb_event_workload *workload, uint32_t sensor,
                              struct ebb_event_stamp stamp) {
    const struct ebb_quality *quality = ebb_workload_get_quality(workload, sensor, stamp.time);
    return ebb_workload_is_sampled(workload->sensors[sensor].sample_fraction, stamp.index) &&
           !ebb_is_down(quality) &&
           draw_uniform(workload, LOSS, sensor, stamp.index) < quality->value[EBB_Q_COMPLETENESS];
}

void ebb_workload_read_reported_values(const struct ebb_event_workload *workload, uint32_t sensor,
                                       struct ebb_event_stamp stamp,
                                       struct ebb_event_reading *reading) {
    ebb_workload_read_true_values(workload, stamp, reading);
    const double accuracy =
        ebb_workload_get_quality(workload, sensor, stamp.time)->value[EBB_Q_ACCURACY];
    if (draw_uniform(workload, ERROR, sensor, stamp.index) < accuracy) {
        return;
    }
    for (uint32_t i = 0; i < workload->value_count; i++) {
        const struct ebb_interval range = workload->ranges[i];
        const double error = draw_uniform(workload, DISTORTION + i, sensor, stamp.index) - 0.5;
        reading->values[i] += (range.high - range.low) * error;
    }
}
