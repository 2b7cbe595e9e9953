/* Test models that simulate nothing and declare a key of every type and shape. */
#include "toy.h"

#include <signal.h>

static const struct ebb_keys step_keys = {
    .size = sizeof(struct toy_step),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct toy_step, at, EBB_DURATION), .required = true,
             .help = "Time of the step"},
            {EBB_KEY(struct toy_step, level, EBB_INTEGER), .fallback = "7",
             .help = "Level of the step"},
            {},
        },
};

static const struct ebb_keys part_keys = {
    .size = sizeof(struct toy_part),
    .shorthand = "share",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct toy_part, name, EBB_TEXT), .help = "A name"},
            {EBB_KEY(struct toy_part, share, EBB_SHARE), .fallback = "1", .help = "A fraction"},
            {EBB_KEY(struct toy_part, file, EBB_FILE), .help = "A file"},
            {},
        },
};

static const struct ebb_keys toy_keys = {
    .size = sizeof(struct toy_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct toy_settings, flag, EBB_BOOL), .help = "A flag"},
            {EBB_KEY(struct toy_settings, count, EBB_INTEGER), .fallback = "3",
             .range = "[1, 100000]", .help = "A count"},
            {EBB_KEY(struct toy_settings, weight, EBB_NUMBER), .help = "A number"},
            {EBB_KEY(struct toy_settings, period, EBB_DURATION), .fallback = "1s",
             .range = "(0, inf]", .help = "A duration"},
            {EBB_KEY(struct toy_settings, span, EBB_INTERVAL), .help = "An interval"},
            {EBB_KEY(struct toy_settings, label, EBB_TEXT), .help = "A text"},
            {EBB_KEY(struct toy_settings, colour, EBB_CHOICE),
             .choices = (const char *const[]){"red", "green", NULL}, .help = "A choice"},
            {EBB_KEY(struct toy_settings, files, EBB_FILE), .shape = EBB_LIST, .help = "Files"},
            {EBB_KEY(struct toy_settings, boxes, EBB_INTERVAL), .shape = EBB_LIST,
             .help = "Intervals"},
            {EBB_KEY(struct toy_settings, steps, EBB_GROUP), .shape = EBB_LIST, .keys = &step_keys,
             .help = "Steps"},
            {EBB_KEY(struct toy_settings, part, EBB_GROUP), .optional = true, .keys = &part_keys,
             .help = "An optional group"},
            {EBB_KEY(struct toy_settings, parts, EBB_GROUP), .shape = EBB_LIST, .keys = &part_keys,
             .fallback = "[{name: only, share: 0.5}]", .help = "Groups"},
            {EBB_KEY(struct toy_settings, tags, EBB_TEXT), .shape = EBB_NAMED, .lists = true,
             .help = "Named lists"},
            {EBB_KEY(struct toy_settings, method, EBB_STRATEGY), .kind = "method",
             .fallback = "plain", .help = "A strategy"},
            {},
        },
};

static const struct ebb_keys scaled_keys = {
    .size = sizeof(struct toy_scaled),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct toy_scaled, factor, EBB_NUMBER), .fallback = "2", .help = "A factor"},
            {},
        },
};

static double apply_identity(const void *, double value) {
    return value;
}

static double apply_factor(const void *settings, double value) {
    return value * ((const struct toy_scaled *)settings)->factor;
}

static double kill_process(const void *settings, double value) {
    raise(SIGKILL);
    return apply_identity(settings, value);
}

static const struct ebb_strategy plain = {
    "method", 1, "plain", "Keeps", NULL, &(const struct toy_method){apply_identity}};
static const struct ebb_strategy scaled = {
    "method", 1, "scaled", "Scales", &scaled_keys, &(const struct toy_method){apply_factor}};
static const struct ebb_strategy crashing = {
    "method", 1, "crashing", "Ends the process", NULL, &(const struct toy_method){kill_process}};

static bool prepare(struct ebb_run *run, void *state, const void *settings,
                    struct ebb_error *error) {
    const struct toy_settings *toy = settings;
    *(const struct toy_settings **)state = toy;
    return toy->count != 13 || ebb_reject(run, toy->count, error, "thirteen is unlucky");
}

static bool finish(struct ebb_run *run, void *state, struct ebb_error *) {
    const struct toy_settings *toy = *(const struct toy_settings **)state;
    const struct toy_method *method = toy->method.methods;
    ebb_record(run, "value", method->apply(toy->method.settings, (double)toy->count));
    return true;
}

static const struct ebb_model toy = {
    .name = "toy",
    .help = "Has a key of every type",
    .keys = &toy_keys,
    .metrics =
        (const struct ebb_metric[]){
            {.name = "value",
             .label = "Value",
             .help = "The count after the method",
             .total = true},
            {.name = "error_*", .label = "Error of *", .help = "A wildcard metric", .total = true},
            {},
        },
    .kinds = (const struct ebb_kind[]){{"method", 1, "Changes the count"}, {}},
    .strategies = EBB_STRATEGIES(&plain, &scaled, &crashing),
    .state_size = sizeof(const struct toy_settings *),
    .prepare = prepare,
    .finish = finish,
};

static bool prepare_nothing(struct ebb_run *, void *, const void *, struct ebb_error *) {
    return true;
}

static const struct ebb_model upper = {
    .name = "upper", .help = "Runs on the toy", .needs = "toy", .prepare = prepare_nothing};

EBB_PLUGIN(.models = EBB_MODELS(&toy, &upper));
