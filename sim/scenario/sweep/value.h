/* The value of a swept key at one point. */
#ifndef EBB_SCENARIO_SWEEP_VALUE_H
#define EBB_SCENARIO_SWEEP_VALUE_H

#include <ebbsim/text.h>

#include <stdint.h>

/* `text` and `cell` are empty if the key has no effect at the point, such as a parameter of an
 * unselected strategy. */
struct ebb_sweep_value {
    const char *text; /* as the user wrote it, for labels: "250ms" */
    const char *cell; /* for CSV files, with quantities in base units: "0.25" */
    double number;    /* in base units, or NAN if the value is not numeric */
};

/* Equal quantities have the same hash, in any unit. */
uint64_t ebb_hash_scalar(const char *text);

/* Whether `text` denotes `value`, in any unit: "0.25s" matches 250ms. */
bool ebb_sweep_value_matches(const struct ebb_sweep_value *value, const char *text);

/* Appends KEY=TEXT to a comma-separated label, unless the key has no effect at the point. */
void ebb_append_sweep_label(struct ebb_text *label, const char *key,
                            const struct ebb_sweep_value *value);

#endif
