/* The suppliers' readings, and their quantisation into possible states. */
#ifndef EBB_DIAS_DATA_H
#define EBB_DIAS_DATA_H

#include <ebbsim/csv.h>
#include <ebbsim/holdings.h>
#include <ebbsim/keys.h>
#include <ebbsim/run.h>

enum layout {
    LAYOUT_WIDE,
    LAYOUT_LONG,
    LAYOUT_ECBT,
};

enum supplier_pick {
    PICK_FIRST,
    PICK_RANDOM,
};

struct data_settings {
    EBB_VECTOR(const char *) file;
    struct ebb_csv_options csv;
    enum supplier_pick pick;
    enum layout layout;
    EBB_VECTOR(const char *) columns;
    const char *id;
    ebb_names time;
    const char *value;
    const char *day;
    int64_t readings;
    int64_t states;
    int64_t epochs_per_reading;
};

constexpr uint32_t MAX_READINGS = 1 << 26; /* summed over all suppliers */
constexpr uint32_t READINGS_PER_DAY = 48;

struct readings {
    uint32_t suppliers;
    uint32_t length;
    double *values; /* indexed by `supplier * length + reading` */
};

/* Loads `suppliers` of the suppliers that have a reading in `settings->file`, and fills in their
 * missing values. */
[[nodiscard]] bool ebb_readings_load(struct ebb_run *run, const struct data_settings *settings,
                                     uint32_t suppliers, struct readings *readings,
                                     struct ebb_error *error);

/* Generates one household's half-hourly readings in kWh, starting at midnight. */
void ebb_household_generate(struct ebb_random random, double *values, uint32_t length);

/* Exact one-dimensional k-means. Writes `centres` in ascending order and returns their count,
 * which is less than `k` if `series` has fewer than `k` distinct values. */
uint32_t ebb_dias_cluster_series(const double *series, uint32_t length, uint32_t k,
                                 double *centres);

constexpr int64_t NO_QUANTISATION = -1; /* `states: none` */

struct states {
    const uint8_t *counts;   /* number of possible states of each supplier */
    const uint8_t *selected; /* indexed by `reading * suppliers + supplier` */
};

/* Clusters each supplier's readings and fills `state_table`, whose `states` must already be set. */
struct states ebb_states_extract(const struct readings *readings, struct ebb_arena *arena,
                                 struct ebb_catalogue *state_table);

/* Fills `state_table` with one state per reading. Its `states` must be `readings->length`. */
void ebb_states_copy_readings(const struct readings *readings, struct ebb_arena *arena,
                              struct ebb_catalogue *state_table);

#endif
