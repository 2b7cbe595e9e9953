/* A model whose metrics are analytical functions of its keys, for tests of designs and analyses. */
#include <ebbsim/model.h>

enum variant {
    PLAIN,
    LEAN,
    WASTEFUL,
};

struct settings {
    double x;
    double y;
    double z;
    int64_t count;
    double period;
    enum variant variant;
    double noise;
    double fail_above;
};

struct state {
    const struct settings *settings;
};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct settings, x, EBB_NUMBER), .fallback = "0", .help = "An argument"},
        {EBB_KEY(struct settings, y, EBB_NUMBER), .fallback = "0", .help = "An argument"},
        {EBB_KEY(struct settings, z, EBB_NUMBER), .fallback = "0", .help = "An argument"},
        {EBB_KEY(struct settings, count, EBB_INTEGER), .fallback = "1", .range = "[1, inf)",
         .help = "Samples in each period"},
        {EBB_KEY(struct settings, period, EBB_DURATION), .fallback = "1s", .help = "A period"},
        {EBB_KEY(struct settings, variant, EBB_CHOICE), .fallback = "plain",
         .choices = (const char *const[]){"plain", "lean", "wasteful", NULL},
         .help = "Scales the cost and the error"},
        {EBB_KEY(struct settings, noise, EBB_SHARE), .fallback = "0",
         .help = "Maximum relative noise in the error"},
        {EBB_KEY(struct settings, fail_above, EBB_NUMBER), .help = "Runs with a larger x fail"},
        {},
    }};

static bool prepare(struct ebb_run *, void *state, const void *settings, struct ebb_error *) {
    ((struct state *)state)->settings = settings;
    return true;
}

/* A factor of Sobol's g-function. Its variance over [0, 1] is 1 / (3 (1 + a)^2). */
static double compute_g_factor(double x, double a) {
    return (fabs(4 * x - 2) + a) / (1 + a);
}

static bool finish(struct ebb_run *run, void *state, struct ebb_error *error) {
    const struct settings *settings = ((const struct state *)state)->settings;
    const double x = settings->x;
    const double y = settings->y;
    const double z = settings->z;
    const double count = (double)settings->count;
    ebb_record(run, "ishigami", sin(x) + 7 * pow(sin(y), 2) + 0.1 * pow(z, 4) * sin(x));
    ebb_record(run, "g", compute_g_factor(x, 0) * compute_g_factor(y, 1) * compute_g_factor(z, 9));
    ebb_record(run, "mixed", count + 3 * (settings->variant == LEAN) + 6 * x * y);
    ebb_record(run, "branin",
               pow(y - 5.1 * x * x / (4 * M_PI * M_PI) + 5 * x / M_PI - 6, 2) +
                   10 * (1 - 1 / (8 * M_PI)) * cos(x) + 20);

    static const double cost_factors[] = {[PLAIN] = 1, [LEAN] = 0.6, [WASTEFUL] = 1.7};
    static const double error_factors[] = {[PLAIN] = 1, [LEAN] = 1.15, [WASTEFUL] = 0.9};
    /* The noise differs between points too, as it does in a simulation. */
    struct ebb_random random =
        ebb_random_stream(ebb_run_seed(run), "noise", (uint64_t)(count + 1e6 * settings->period));
    const double noise = 1 + settings->noise * (2 * ebb_random_uniform(&random) - 1);
    ebb_record(run, "cost", cost_factors[settings->variant] * (count + 5) / settings->period);
    ebb_record(run, "error",
               noise * error_factors[settings->variant] *
                   (0.1 / sqrt(count) + 0.03 * settings->period));
    return !(x > settings->fail_above) || ebb_fail(error, "x exceeds fail_above");
}

static const struct ebb_model model = {
    .name = "f",
    .help = "Analytical functions for tests",
    .keys = &keys,
    .metrics =
        (const struct ebb_metric[]){
            {"ishigami", "Ishigami", NULL, "Ishigami's function", .total = true},
            {"g", "g", NULL, "Sobol's g-function", .total = true},
            {"mixed", "Mixed", NULL, "Of integer, categorical and real keys", .total = true},
            {"branin", "Branin", NULL, "Branin's function plus 10", .total = true},
            {"cost", "Cost", NULL, "Grows with the sampling rate", .total = true, .headline = true},
            {"error", "Error", NULL, "Falls with the sampling rate", .total = true,
             .headline = true, .accuracy = true},
            {},
        },
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .finish = finish,
};

EBB_PLUGIN(.models = EBB_MODELS(&model));
