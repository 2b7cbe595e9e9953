/* Rows from the user's files. */
#ifndef EBB_ALLOCATION_RECORDINGS_H
#define EBB_ALLOCATION_RECORDINGS_H

#include "workload_settings.h"

/* The input rows of one node. */
struct ebb_recording {
    const char *name;
    EBB_VECTOR(double) values;
    EBB_VECTOR(double) times; /* with `data.time`: seconds since the first row of any node */
    size_t row_count;
    size_t skipped_row_count;
};

typedef EBB_VECTOR(struct ebb_recording) ebb_recording_vector;

struct ebb_recorded_input {
    const struct ebb_sensor_settings *settings;
    uint32_t column_count;
    const char **column_names;
    ebb_recording_vector recordings;
};

/* Reads the files named by input->settings and fills in the other members of `input`. */
[[nodiscard]] bool ebb_recordings_read(struct ebb_run *run, struct ebb_recorded_input *input,
                                       struct ebb_error *error);

/* Returns the median of the positive gaps between a node's consecutive rows, or NAN if none. */
double ebb_recordings_get_median_interval(const ebb_recording_vector *recordings);

#endif
