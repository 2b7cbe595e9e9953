/* Decodes the settings of one sweep point. */
#ifndef EBB_SCENARIO_SWEEP_POINT_H
#define EBB_SCENARIO_SWEEP_POINT_H

#include "scenario/decode/decoder.h"
#include "simulation/simulation.h"

struct ebb_point {
    uint64_t seed; /* the `seed` key */
    size_t repetitions;
    const struct ebb_simulation_settings *settings;
    EBB_VECTOR(struct ebb_model_section) sections; /* in dependency order */
    /* The simulation settings and the sections, with every default, in base units and a fixed
     * order. Input files appear by base name only, so a run is identified by this text, its seed,
     * and the contents of `inputs` and `plugins`, in order. */
    const char *identity;
    EBB_VECTOR(const char *) inputs;         /* absolute paths */
    EBB_VECTOR(const char *) plugins;        /* those whose models or strategies this point uses */
    const struct ebb_source_map *source_map; /* private */
};

/* Decodes `seed` and `repetitions`, resolved into `resolved_repeat`, and the simulation settings
 * and model sections, resolved into `resolved_run`. If `adds_dependencies`, a needed model without
 * a section gets a default one. */
[[nodiscard]] bool ebb_decode_point(struct ebb_decoder *decoder, const struct ebb_input *root,
                                    bool adds_dependencies, struct ebb_point *point,
                                    struct ebb_yaml *resolved_repeat,
                                    struct ebb_yaml *resolved_run);

/* Prefixes the error with the file, line and key from which `size` bytes at `member` were decoded.
 */
void ebb_point_locate(const struct ebb_point *point, const void *member, size_t size,
                      struct ebb_error *error);

#endif
