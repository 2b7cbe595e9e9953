/* A model without nodes whose results follow from its settings, for figures with known values. */
#include <ebbsim/model.h>

struct settings {
    double size;
    const char *word;
    bool broken;
};

struct state {
    const struct settings *settings;
};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct settings, size, EBB_NUMBER), .fallback = "1", .help = "Scales results"},
        {EBB_KEY(struct settings, word, EBB_TEXT), .fallback = "plain", .help = "Any text"},
        {EBB_KEY(struct settings, broken, EBB_BOOL), .fallback = "false", .help = "Fails the run"},
        {}}};

static const struct ebb_metric metrics[] = {
    {"delay", "Delay", "s", "A millisecond for each size", .total = true, .headline = true},
    {"noise", "Noise", .help = "Differs with the seed", .total = true},
    {"score", "Score", .help = "Grows with size", .total = true, .maximize = true},
    {"partial", "Partial", .help = "Defined only for even seeds", .total = true},
    {"error.*", "Error of *", .help = "Falls with size", .total = true, .accuracy = true},
    {"bytes", "Bytes", "bytes", "A megabyte for each size", .total = true},
    {}};

static bool prepare(struct ebb_run *run, void *state, const void *settings, struct ebb_error *) {
    ((struct state *)state)->settings = settings;
    ebb_remark(run, "the word is %s", ((const struct settings *)settings)->word);
    return true;
}

static void write_rows(struct ebb_run *run, const struct settings *settings) {
    struct ebb_table *table =
        ebb_table_open(run, "rows", (const char *const[]){"step", "parity", "value", NULL});
    for (int step = 0; step < 100; step++) {
        ebb_table_integer(table, step);
        ebb_table_text(table, step % 2 == 0 ? "even" : "odd");
        ebb_table_number(table, step * settings->size);
    }
}

static void write_tree(struct ebb_run *run, const struct settings *settings) {
    const char *const rows[][5] = {
        {"1", "", "and", "", "operator"},  {"2", "1", settings->word, "2 Hz", "service"},
        {"3", "1", "seq", "", "operator"}, {"4", "3", "speed", "1 Hz", "service"},
        {"5", "6", "on a cycle", "", ""},  {"6", "5", "on a cycle", "", ""}};
    struct ebb_table *table = ebb_table_open(
        run, "tree", (const char *const[]){"node", "parent", "label", "edge", "group", NULL});
    for (size_t i = 0; i < EBB_COUNT(rows) * EBB_COUNT(rows[0]); i++) {
        ebb_table_text(table, rows[i / EBB_COUNT(rows[0])][i % EBB_COUNT(rows[0])]);
    }
}

static bool finish(struct ebb_run *run, void *state, struct ebb_error *error) {
    const struct settings *settings = ((struct state *)state)->settings;
    ebb_record(run, "delay", settings->size / 1000);
    ebb_record(run, "noise", settings->size * (double)(1 + ebb_run_seed(run) % 97));
    ebb_record(run, "score", settings->size / (settings->size + 1));
    ebb_record(run, "partial", ebb_run_seed(run) % 2 == 0 ? settings->size : NAN);
    ebb_record(run, "error.sum", 1 / settings->size);
    ebb_record(run, "error.max", 2 / settings->size);
    ebb_record(run, "bytes", settings->size * 1e6);
    write_rows(run, settings);
    write_tree(run, settings);
    return !settings->broken || ebb_fail(error, "broken by <b>%s</b>", settings->word);
}

static const struct ebb_model model = {
    .name = "drawn",
    .help = "Known results",
    .keys = &keys,
    .metrics = metrics,
    .figures = "rows: {from: rows, x: step, y: [value, gone], panels: drawn.unswept}\n"
               "by-word: {y: drawn.delay, needs: drawn.word}\n"
               "lone: {y: drawn.delay}\n"
               "no-table: {from: gone, y: value}\n",
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .finish = finish,
};

static bool finish_second_model(struct ebb_run *run, void *state, struct ebb_error *) {
    const struct settings *settings = ((struct state *)state)->settings;
    ebb_record(run, "size", settings->size);
    write_rows(run, settings);
    return true;
}

static const struct ebb_model second_model = {
    .name = "silent",
    .help = "Leaves its traffic undeclared",
    .metrics =
        (const struct ebb_metric[]){
            {"size", "Size", .help = "As set", .total = true, .headline = true}, {}},
    .keys = &keys,
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .finish = finish_second_model,
};

static bool finish_upper_model(struct ebb_run *run, void *state, struct ebb_error *) {
    ebb_record(run, "error", 1 / ((struct state *)state)->settings->size);
    ebb_record(run, "bytes", 500);
    return true;
}

static const struct ebb_model upper_model = {
    .name = "upper",
    .help = "Runs above `drawn`",
    .needs = "drawn",
    .metrics = (const struct ebb_metric[]){{"error", "Error", .help = "Falls with size",
                                            .total = true, .accuracy = true},
                                           {"bytes", "Bytes", "bytes", "Constant", .total = true},
                                           {}},
    .keys = &keys,
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .finish = finish_upper_model,
};

EBB_PLUGIN(.models = EBB_MODELS(&model, &second_model, &upper_model));
