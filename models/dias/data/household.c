/* Synthetic load: a constant base load plus a daily curve scaled by a log-normal AR(1) activity.
 * Household scales are log-normal too, so the readings are right-skewed. */
#include "data/data.h"

#include <gsl/gsl_randist.h>

static double evaluate_peak(double hour, double centre, double width) {
    const double distance = remainder(hour - centre, 24) / width;
    return exp(-0.5 * distance * distance);
}

/* Low at night, with a morning and midday plateau and an evening peak. */
static double evaluate_daily_curve(double hour) {
    return 0.2 + 0.3 * evaluate_peak(hour, 8.5, 1.5) + 0.55 * evaluate_peak(hour, 12.5, 3) +
           evaluate_peak(hour, 19.5, 2.8);
}

void ebb_household_generate(struct ebb_random random, double *values, uint32_t length) {
    const double autocorrelation = 0.75;
    const double activity_sigma = 0.8;
    const gsl_rng generator = ebb_random_gsl(&random);
    const double scale = exp(gsl_ran_gaussian_ziggurat(&generator, 0.85));
    const double base = 0.04 * scale * exp(gsl_ran_gaussian_ziggurat(&generator, 0.4));
    const double phase_hours = gsl_ran_gaussian_ziggurat(&generator, 1);
    double activity = gsl_ran_gaussian_ziggurat(&generator, 1);
    for (uint32_t i = 0; i < length; i++) {
        const double hour = 24.0 * i / READINGS_PER_DAY + phase_hours;
        const double load =
            base + 0.125 * scale * evaluate_daily_curve(hour) * exp(activity_sigma * activity);
        /* Saturate smoothly at 5 kWh (the main fuse), and round to the meter's 1 Wh resolution. */
        values[i] = round(1000 * 5 * tanh(load / 5)) / 1000;
        activity =
            autocorrelation * activity +
            gsl_ran_gaussian_ziggurat(&generator, sqrt(1 - autocorrelation * autocorrelation));
    }
}
