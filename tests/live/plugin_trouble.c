/* A model whose nodes do what a live run must survive or report. Each node has a counter on the
 * heap, which it increments every 100 ms. */
#include <ebbsim/model.h>

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum action {
    INSPECT,        /* the observer reads the counters through an inspection */
    FOLLOW_POINTER, /* it reads them through the nodes' pointers */
    SERIAL,
    CRASH, /* node 1, at its second tick */
    FLOOD, /* node 0 sends 20 MB to node 1, which blocks for a real second */
    OVERSIZE,
    MIX_ACCESS, /* the observer has an inspection, and still calls `ebb_state_of` */
    SEND_LATE,  /* node 0 blocks for 300 real ms at both of two ticks, and then sends to node 1 */
};

struct settings {
    enum action action;
};

struct counter_node {
    uint64_t *tick_count;
};

struct observer {
    const struct settings *settings;
    struct ebb_group nodes;
    uint32_t inspection;
};

static void start_node(struct ebb_node *node) {
    ((struct counter_node *)node->state)->tick_count = EBB_NEW(NULL, uint64_t, 1);
    ebb_log(node, "runs in process %d", getpid());
    ebb_set_timer(node, 0.1, 0);
}

static void handle_tick(struct ebb_node *node, uint64_t tag) {
    const enum action action = ((const struct settings *)node->shared)->action;
    const uint64_t tick_count = ++*((struct counter_node *)node->state)->tick_count;
    if (action == SEND_LATE && node->index == 0) {
        usleep(300'000);
    }
    if (action != SEND_LATE || tick_count < 2) {
        ebb_set_timer(node, 0.1, tag);
    } else if (node->index == 0) {
        ebb_compose(node, node->group.first + 1, 0, 0, 8);
    }
    if (action == CRASH && node->index == 1 && tick_count == 2) {
        raise(SIGKILL);
    } else if (action == FLOOD && node->index == 1 && tick_count == 1) {
        sleep(1);
    } else if (action == OVERSIZE && node->index == 0) {
        ebb_compose(node, node->group.first + 1, 0, 8, 1'000'000'000);
    }
    for (int i = 0; action == FLOOD && node->index == 0 && tick_count == 2 && i < 1000; i++) {
        ebb_compose(node, node->group.first + 1, 0, 0, 20'000);
    }
}

static void stop_node(struct ebb_node *node) {
    free(((struct counter_node *)node->state)->tick_count);
}

static void read_tick_count(const struct ebb_run *run, void *observer, uint32_t index,
                            void *result) {
    const struct counter_node *node =
        ebb_state_of(run, ((const struct observer *)observer)->nodes.first + index);
    *(uint64_t *)result = *node->tick_count;
}

static bool prepare_model(struct ebb_run *run, void *state, const void *settings,
                          struct ebb_error *) {
    struct observer *observer = state;
    observer->settings = settings;
    const struct ebb_role role = {.name = "counter",
                                  .state_size = sizeof(struct counter_node),
                                  .start = start_node,
                                  .timer = handle_tick,
                                  .stop = stop_node,
                                  .serial = observer->settings->action == SERIAL};
    observer->nodes = ebb_add_nodes(run, &role, ebb_tier_at(run, 0), ebb_host_count(run), settings);
    if (observer->settings->action != FOLLOW_POINTER) {
        observer->inspection = ebb_add_inspection(
            run, &(struct ebb_inspection){observer->nodes, EBB_IN_OBSERVE, sizeof(uint64_t),
                                          read_tick_count, observer});
    }
    if (observer->settings->action == SEND_LATE) {
        ebb_workload_ends(run, INFINITY);
    } else {
        ebb_observe_at(run, 0.5, 0);
    }
    return true;
}

static double read_clock(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool start_model(struct ebb_run *run, void *, struct ebb_error *) {
    ebb_record(run, "start_clock", read_clock());
    return true;
}

static bool observe_counters(struct ebb_run *run, void *state, uint64_t tag, struct ebb_error *) {
    struct observer *observer = state;
    double sum = 0;
    for (uint32_t index = 0; index < observer->nodes.count; index++) {
        uint64_t tick_count = 0;
        if (observer->settings->action == FOLLOW_POINTER) {
            read_tick_count(run, observer, index, &tick_count);
        } else if (observer->settings->action == MIX_ACCESS) {
            const struct counter_node *node = ebb_state_of(run, observer->nodes.first + index);
            tick_count = node->tick_count != NULL;
        } else {
            tick_count = *(const uint64_t *)ebb_inspect_node(run, observer->inspection, index);
        }
        sum += (double)tick_count;
    }
    ebb_record_series(run, "ticks", sum);
    ebb_record(run, "end_clock", read_clock());
    ebb_observe_at(run, ebb_run_now(run) + 0.5, tag);
    return true;
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, action, EBB_CHOICE), .fallback = "inspect", .help = "What happens",
     .choices = (const char *const[]){"inspect", "follow-pointer", "serial", "crash", "flood",
                                      "oversize", "mix-access", "send-late", NULL}},
    {}};

static const struct ebb_model model = {
    .name = "trouble",
    .help = "Tests live runs",
    .keys = &(const struct ebb_keys){sizeof(struct settings), .keys = keys},
    .metrics =
        (const struct ebb_metric[]){{"*", "*", .series = true, .total = true, .help = "Any"}, {}},
    .state_size = sizeof(struct observer),
    .prepare = prepare_model,
    .start = start_model,
    .observe = observe_counters,
};

EBB_PLUGIN(.models = EBB_MODELS(&model));
