/* Alignment of the suppliers' samples on a common time grid. */
#ifndef EBB_DIAS_ALIGNMENT_H
#define EBB_DIAS_ALIGNMENT_H

#include "data/data.h"

/* One reading, with its source location for error messages. */
struct sample {
    double time;  /* the column index in the layout wide */
    double value; /* NAN if it is missing */
    uint32_t supplier;
    uint32_t line;
    size_t file_index;
};

/* Every supplier below `supplier_count` has at least one value. */
struct sample_set {
    EBB_VECTOR(struct sample) samples;
    uint32_t supplier_count;
    size_t column_count; /* reading columns of the layout wide */
    size_t filled_count; /* set by `ebb_samples_align`: the readings that no sample gave */
};

/* Fills `readings`, allocated from `arena`, with one value per supplier and grid point. Fails if
 * two samples of one supplier and time differ, or if there would be more than `MAX_READINGS`. */
[[nodiscard]] bool ebb_samples_align(struct sample_set *set, const struct data_settings *settings,
                                     struct ebb_arena *scratch, struct ebb_arena *arena,
                                     struct readings *readings, struct ebb_error *error);

#endif
