/* The sensor readings of each edge node and their times. The data is immutable, and a node reads
 * only its own past rows. */
#ifndef EBB_ALLOCATION_SENSORS_H
#define EBB_ALLOCATION_SENSORS_H

#include "query/statistics.h"
#include "recordings.h"

struct ebb_sensors {
    const struct ebb_sensor_settings *settings;
    uint64_t seed;
    uint32_t node_count;
    uint32_t column_count;
    const char **column_names;
    ebb_recording_vector recordings; /* empty if rows are generated */
    uint32_t *recording_indices;     /* by node */
    uint32_t *batch_counts;          /* by node */
    uint64_t *row_offsets;           /* prefix sums by node of the rows in complete batches */
    double period;                   /* seconds per batch */
    double first_batch_time;         /* earliest completion of a batch on any node */
    double last_batch_time;          /* completion of the final batch, according to `data.until` */
    uint32_t max_window_rows;
};

[[nodiscard]] bool ebb_sensors_open(struct ebb_run *run, const struct ebb_sensor_settings *settings,
                                    uint32_t node_count, struct ebb_sensors *sensors,
                                    struct ebb_error *error);

/* Returns the completion time of the node's batch with the zero-based index `batch`. */
double ebb_sensors_get_batch_time(const struct ebb_sensors *sensors, uint32_t node, uint32_t batch);

void ebb_sensors_read(const struct ebb_sensors *sensors, uint32_t node, uint64_t first,
                      uint32_t count, double *values);

/* Returns the size of a full window after `batch_count` batches. */
uint32_t ebb_sensors_count_window_rows(const struct ebb_sensors *sensors, uint32_t batch_count);

/* Reads the last `count` rows of the node's first `batch_count` batches. */
void ebb_sensors_read_latest(const struct ebb_sensors *sensors, uint32_t node, uint32_t batch_count,
                             uint32_t count, double *values);

/* Samples one row uniformly from all nodes and times. */
void ebb_sensors_sample_row(const struct ebb_sensors *sensors, struct ebb_random *random,
                            double *row);

/* Computes each column's standard deviation over all nodes and times; for generated rows, from a
 * sample. */
void ebb_sensors_compute_deviations(const struct ebb_sensors *sensors, double *deviations);

/* Finds a column by exact name, or else by a unique case-insensitive match. */
[[nodiscard]] bool ebb_sensors_find_column(const struct ebb_sensors *sensors, const char *name,
                                           uint32_t *column, struct ebb_error *error);

#endif
