#include <ebbsim/distribution.h>

#include <gsl/gsl_randist.h>

static bool validate_distribution(const void *settings, struct ebb_error *error) {
    const struct ebb_distribution *distribution = settings;
    const int given_count = !isnan(distribution->constant) + !isnan(distribution->exponential) +
                            (distribution->uniform.count > 0) + (distribution->weibull != NULL) +
                            (distribution->pareto != NULL) + (distribution->lognormal != NULL) +
                            (distribution->gamma != NULL);
    if (given_count != 1) {
        return ebb_bad_input(
            error, "give a value, or exactly one distribution such as {exponential: MEAN}");
    }
    return distribution->uniform.count == 0 ||
           (distribution->uniform.count == 2 &&
            distribution->uniform.items[0] <= distribution->uniform.items[1]) ||
           ebb_bad_input(error, "expected [min, max] for uniform");
}

#define POSITIVE "(0, inf)"

#define SHAPED_KEY(member, title, shaped_keys)                                                     \
    EBB_KEY(struct ebb_distribution, member, EBB_GROUP), .optional = true, .keys = &(shaped_keys), \
        .help = title " distribution"

#define DEFINE_DISTRIBUTION_KEYS(quantity, key_type, value_range)                                  \
    static const struct ebb_keys quantity##_shaped_keys = {                                        \
        sizeof(struct ebb_shaped_settings),                                                        \
        .keys = (const struct ebb_key[]){                                                          \
            {EBB_KEY(struct ebb_shaped_settings, scale, key_type), .required = true,               \
             .range = POSITIVE,                                                                    \
             .help = "Scale; the median of a lognormal, the minimum of a Pareto"},                 \
            {EBB_KEY(struct ebb_shaped_settings, shape, EBB_NUMBER), .required = true,             \
             .range = POSITIVE, .help = "Shape; the sigma of a lognormal"},                        \
            {}}};                                                                                  \
    const struct ebb_keys ebb_##quantity##_distribution_keys = {                                   \
        sizeof(struct ebb_distribution), .shorthand = "constant",                                  \
        .validate = validate_distribution,                                                         \
        .keys = (const struct ebb_key[]){                                                          \
            {EBB_KEY(struct ebb_distribution, constant, key_type), .range = (value_range),         \
             .help = "A constant " #quantity},                                                     \
            {EBB_KEY(struct ebb_distribution, exponential, key_type), .range = POSITIVE,           \
             .help = "Exponential distribution with this mean"},                                   \
            {EBB_KEY(struct ebb_distribution, uniform, key_type), .shape = EBB_LIST,               \
             .range = (value_range), .help = "Uniform distribution: [min, max]"},                  \
            {SHAPED_KEY(weibull, "Weibull", quantity##_shaped_keys)},                              \
            {SHAPED_KEY(pareto, "Pareto", quantity##_shaped_keys)},                                \
            {SHAPED_KEY(lognormal, "Lognormal", quantity##_shaped_keys)},                          \
            {SHAPED_KEY(gamma, "Gamma", quantity##_shaped_keys)},                                  \
            {}}}

DEFINE_DISTRIBUTION_KEYS(number, EBB_NUMBER, NULL);
DEFINE_DISTRIBUTION_KEYS(duration, EBB_DURATION, NULL);
DEFINE_DISTRIBUTION_KEYS(latency, EBB_DURATION, "[0, 1e6]");
DEFINE_DISTRIBUTION_KEYS(size, EBB_BYTES, NULL);
DEFINE_DISTRIBUTION_KEYS(bandwidth, EBB_BANDWIDTH, POSITIVE);
DEFINE_DISTRIBUTION_KEYS(speed, EBB_FLOPS, POSITIVE);
DEFINE_DISTRIBUTION_KEYS(energy, EBB_ENERGY, POSITIVE);
DEFINE_DISTRIBUTION_KEYS(distance, EBB_DISTANCE, NULL);
DEFINE_DISTRIBUTION_KEYS(velocity, EBB_VELOCITY, NULL);

double ebb_sample_distribution(const struct ebb_distribution *distribution,
                               struct ebb_random *random) {
    const gsl_rng generator = ebb_random_gsl(random);
    if (!isnan(distribution->exponential)) {
        return gsl_ran_exponential(&generator, distribution->exponential);
    }
    if (distribution->uniform.count > 0) {
        return gsl_ran_flat(&generator, distribution->uniform.items[0],
                            distribution->uniform.items[1]);
    }
    if (distribution->weibull != NULL) {
        return gsl_ran_weibull(&generator, distribution->weibull->scale,
                               distribution->weibull->shape);
    }
    if (distribution->pareto != NULL) {
        return gsl_ran_pareto(&generator, distribution->pareto->shape, distribution->pareto->scale);
    }
    if (distribution->lognormal != NULL) {
        return gsl_ran_lognormal(&generator, log(distribution->lognormal->scale),
                                 distribution->lognormal->shape);
    }
    if (distribution->gamma != NULL) {
        return gsl_ran_gamma(&generator, distribution->gamma->shape, distribution->gamma->scale);
    }
    return distribution->constant;
}
