/* Keys whose value is a constant or a probability distribution, such as `5s`, `{exponential: 5s}`
 * or `{uniform: [1s, 9s]}`. The member is a `const struct ebb_distribution *`:
 *     {EBB_KEY(struct settings, pause, EBB_GROUP), EBB_DISTRIBUTION(duration), .help = "..."} */
#ifndef EBBSIM_DISTRIBUTION_H
#define EBBSIM_DISTRIBUTION_H

#include <ebbsim/keys.h>
#include <ebbsim/random.h>

#pragma GCC visibility push(default)

struct ebb_shaped_settings {
    double scale;
    double shape;
};

/* Exactly one member is set. Values are in base units. */
struct ebb_distribution {
    double constant;
    double exponential;
    EBB_VECTOR(double) uniform;
    const struct ebb_shaped_settings *weibull;
    const struct ebb_shaped_settings *pareto;
    const struct ebb_shaped_settings *lognormal;
    const struct ebb_shaped_settings *gamma;
};

/* Continues the declaration of an EBB_GROUP key. `quantity` is the middle of one of the names
 * below. The member is NULL if the key is absent and has no `fallback`. */
#define EBB_DISTRIBUTION(quantity) .optional = true, .keys = &ebb_##quantity##_distribution_keys

extern const struct ebb_keys ebb_number_distribution_keys;
extern const struct ebb_keys ebb_duration_distribution_keys;
extern const struct ebb_keys ebb_latency_distribution_keys; /* a duration of at most 1e6 s */
extern const struct ebb_keys ebb_size_distribution_keys;
extern const struct ebb_keys ebb_bandwidth_distribution_keys;
extern const struct ebb_keys ebb_speed_distribution_keys; /* operations, or operations per second */
extern const struct ebb_keys ebb_energy_distribution_keys;
extern const struct ebb_keys ebb_distance_distribution_keys;
extern const struct ebb_keys ebb_velocity_distribution_keys;

/* Draws one value. A constant does not advance `random`. */
double ebb_sample_distribution(const struct ebb_distribution *distribution,
                               struct ebb_random *random);

#pragma GCC visibility pop

#endif
