/* A model with predictable results and selectable failure modes, for tests of whole studies. Its
 * keys and metrics match the fixture in format-1/. */
#include <ebbsim/model.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum failure_mode {
    NONE,
    CRASH,
    CRASH_EARLY,
    HANG,
    FAIL,
    EXIT,
    REFUSE,
};

struct settings {
    double level;
    double spread;
    enum failure_mode trouble;
    const char *label;
    const char *file;
    double memory;
    int64_t rows;
    struct ebb_selection bonus;
};

struct dice {
    const struct settings *settings;
};

struct bonus {
    double amount;
};

static const char *const failure_mode_names[] = {"none", "crash", "crash-early", "hang",
                                                 "fail", "exit",  "refuse",      NULL};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct settings, level, EBB_NUMBER), .fallback = "1", .help = "Minimum score"},
        {EBB_KEY(struct settings, spread, EBB_NUMBER), .fallback = "1",
         .help = "Weight of the random draw"},
        {EBB_KEY(struct settings, trouble, EBB_CHOICE), .choices = failure_mode_names,
         .fallback = "none", .help = "The failure to inject"},
        {EBB_KEY(struct settings, label, EBB_TEXT), .fallback = "plain", .help = "Any text"},
        {EBB_KEY(struct settings, file, EBB_FILE), .help = "An input"},
        {EBB_KEY(struct settings, memory, EBB_BYTES), .fallback = "0B",
         .help = "The memory estimate"},
        {EBB_KEY(struct settings, rows, EBB_INTEGER), .fallback = "2",
         .help = "Rows of throws.csv"},
        {EBB_KEY(struct settings, bonus, EBB_STRATEGY), .kind = "bonus", .fallback = "nothing",
         .help = "What is added to the score"},
        {},
    }};

static const struct ebb_keys bonus_keys = {
    .size = sizeof(struct bonus),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct bonus, amount, EBB_NUMBER), .fallback = "10", .help = "The bonus"},
        {},
    }};

static const struct ebb_strategy no_bonus = {
    .kind = "bonus", .version = 1, .name = "nothing", .help = "No bonus", .methods = &no_bonus};
static const struct ebb_strategy flat_bonus = {.kind = "bonus",
                                               .version = 1,
                                               .name = "flat",
                                               .help = "A fixed bonus",
                                               .keys = &bonus_keys,
                                               .methods = &flat_bonus};

static void send_greeting(struct ebb_node *node) {
    ebb_log(node, "greeting");
    ebb_send(node, node->group.first, 0, "hi", 2);
}

static void raise_segfault(void) {
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

static bool prepare(struct ebb_run *run, void *state, const void *raw_settings,
                    struct ebb_error *error) {
    const struct settings *settings = raw_settings;
    ((struct dice *)state)->settings = settings;
    if (settings->trouble == CRASH_EARLY) {
        raise_segfault();
    }
    if (settings->trouble == REFUSE) {
        return ebb_reject(run, settings->trouble, error, "injected rejection");
    }
    ebb_expect_memory(run, settings->memory);
    ebb_remark(run, "The dice are fair.");
    if (strcmp(settings->label, "verbose") == 0) {
        ebb_remark(run, "The level is %g.", settings->level);
    }
    struct ebb_tier hosts;
    if (ebb_host_count(run) > 0 && ebb_tier_find(run, NULL, &hosts, error)) {
        ebb_add_nodes(run, &(struct ebb_role){.name = "greeter", .start = send_greeting}, hosts,
                      hosts.count, NULL);
    }
    return true;
}

/* A run whose level equals $DICE_BLOCK_LEVEL writes its PID to the file `blocked` and waits until
 * that file is removed. */
static void block_if_requested(double level) {
    const char *block_level = getenv("DICE_BLOCK_LEVEL");
    FILE *file =
        block_level != NULL && strtod(block_level, NULL) == level ? fopen("blocked", "w") : NULL;
    if (file != NULL) {
        fprintf(file, "%d\n", (int)getpid());
        fclose(file);
        while (access("blocked", F_OK) == 0) {
            usleep(10000);
        }
    }
}

static bool finish(struct ebb_run *run, void *state, struct ebb_error *error) {
    const struct settings *settings = ((const struct dice *)state)->settings;
    struct ebb_random random = ebb_random_stream(ebb_run_seed(run), "dice", 0);
    const double luck = ebb_random_uniform(&random);
    const struct bonus *bonus =
        settings->bonus.methods == &flat_bonus ? settings->bonus.settings : NULL;
    ebb_record(run, "luck", luck);
    ebb_record(run, "score",
               settings->level + settings->spread * luck + (bonus != NULL ? bonus->amount : 0));
    ebb_record(run, "sometimes", luck < 0.5 ? luck : NAN);
    ebb_record_series(run, "score", luck);
    struct ebb_table *table = ebb_table_open(
        run, "throws", (const char *const[]){"label", bonus != NULL ? "lucky" : "plain", NULL});
    for (int64_t row = 0; row < settings->rows; row++) {
        ebb_table_text(table, settings->label);
        ebb_table_integer(table, -row);
    }
    block_if_requested(settings->level);
    if (settings->trouble == CRASH) {
        fputs("about to crash\n", stderr);
        raise_segfault();
    }
    if (settings->trouble == EXIT) {
        _exit(0);
    }
    while (settings->trouble == HANG) {
        pause();
    }
    return settings->trouble != FAIL || ebb_fail(error, "injected failure");
}

static const char *get_library_version(void) {
    const char *version = getenv("DICE_LIBRARY_VERSION");
    return version != NULL ? version : "1.0";
}

static const struct ebb_model dice = {
    .name = "dice",
    .help = "Known results for tests",
    .keys = &keys,
    .metrics =
        (const struct ebb_metric[]){
            {"luck", "Luck", NULL, "A uniform draw", .total = true},
            {"score", "Score", NULL, "Level, luck and bonus", .total = true, .series = true,
             .headline = true},
            {"sometimes", "Low luck", NULL, "Luck, if below a half", .total = true},
            {},
        },
    .kinds = (const struct ebb_kind[]){{"bonus", 1, "What is added to the score"}, {}},
    .strategies = EBB_STRATEGIES(&no_bonus, &flat_bonus),
    .state_size = sizeof(struct dice),
    .prepare = prepare,
    .finish = finish,
    .libraries = (const struct ebb_library[]){{"libdice", get_library_version}, {}},
};

EBB_PLUGIN(.models = EBB_MODELS(&dice));
