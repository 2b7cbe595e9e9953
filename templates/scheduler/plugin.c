/* The scheduler "@NAME@". It samples `draws` engines and chooses the one with the lowest
 * latency. */
#include <ebbsim/adaptation.h>
#include <ebbsim/model.h>

struct settings {
    int64_t draws;
};

static const struct ebb_keys keys = {
    .size = sizeof(struct settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct settings, draws, EBB_INTEGER), .fallback = "2", .range = "[1, 1000]",
             .help = "Engines to compare"},
            {},
        },
};

static uint32_t choose(const struct ebb_scheduling *scheduling, const void *parameters) {
    const struct settings *settings = parameters;
    uint32_t best = ebb_random_below(scheduling->random, scheduling->count);
    for (int64_t i = 1; i < settings->draws; i++) {
        const uint32_t other = ebb_random_below(scheduling->random, scheduling->count);
        if (scheduling->engines[other].latency < scheduling->engines[best].latency) {
            best = other;
        }
    }
    return best;
}

static const struct ebb_strategy strategy = {
    .kind = "scheduler",
    .version = EBB_SCHEDULER_VERSION,
    .name = "@NAME@",
    .help = "Chooses the best of a few random engines",
    .keys = &keys,
    .methods = &(const struct ebb_scheduler_methods){.choose = choose},
};

EBB_PLUGIN(.strategies = EBB_STRATEGIES(&strategy));
