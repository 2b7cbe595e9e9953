#include "bench/baseline.h"

#include "base/clock.h"

#include <ebbsim/random.h>

#include <jansson.h>
#include <simgrid/actor.h>
#include <simgrid/comm.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/mailbox.h>

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr uint32_t HOST_COUNT = 3000;
constexpr long MESSAGE_BYTES = 100;
constexpr double DURATION = 8;
constexpr double PERIOD = 0.1;

/* Shared with the child process that runs SimGrid. */
struct baseline_state {
    sg_mailbox_t mailboxes[HOST_COUNT];
    struct ebb_random random;
    double delivered_count;
    double wall_seconds;
};

static void ignore_payload(void *) {
}

static void run_sender(int, char **) {
    struct baseline_state *state = sg_actor_self_get_data();
    sg_actor_sleep_for(PERIOD * (1 + ebb_random_uniform(&state->random)));
    for (;;) {
        sg_mailbox_t mailbox = state->mailboxes[ebb_random_below(&state->random, HOST_COUNT)];
        sg_comm_detach(sg_mailbox_put_init(mailbox, state, MESSAGE_BYTES), ignore_payload);
        sg_actor_sleep_for(PERIOD);
    }
}

static void run_receiver(int, char **) {
    sg_mailbox_set_receiver(sg_host_self_get_name());
    sg_mailbox_t mailbox = sg_mailbox_by_name(sg_host_self_get_name());
    for (;;) {
        ((struct baseline_state *)sg_mailbox_get(mailbox))->delivered_count++;
    }
}

static void run_simulation(struct baseline_state *state, const char *platform) {
    const char *const *options = ARGV("baseline", "--log=root.thresh:error",
                                      "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0",
                                      "--cfg=network/TCP-gamma:0", "--cfg=contexts/stack-size:64");
    char *arguments[8] = {};
    int count = 0;
    for (; options[count] != NULL; count++) {
        arguments[count] = ebb_format(get_test_arena(), "%s", options[count]);
    }
    simgrid_init(&count, arguments);
    simgrid_load_platform(platform);
    const sg_host_t *hosts = sg_host_list();
    for (size_t i = 0; i < 2 * (size_t)HOST_COUNT; i++) {
        state->mailboxes[i / 2] = sg_mailbox_by_name(sg_host_get_name(hosts[i / 2]));
        sg_actor_t actor = sg_actor_init("actor", hosts[i / 2]);
        sg_actor_set_data(actor, state);
        sg_actor_start_(actor, i % 2 == 0 ? run_receiver : run_sender, 0, NULL);
    }
    simgrid_run_until(PERIOD);
    const double start = ebb_get_wall_time();
    simgrid_run_until(PERIOD + DURATION);
    state->wall_seconds = ebb_get_wall_time() - start;
}

static double measure_rate(void) {
    const char *platform = write_test_file(
        "baseline.xml",
        "<?xml version='1.0'?><!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>"
        "<platform version='4.1'><cluster id='c' prefix='h' suffix='' radical='0-2999' "
        "speed='1Gf' bw='100Mbps' lat='5ms'/></platform>");
    struct baseline_state *state =
        mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        run_simulation(state, platform);
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    require_that(status == 0, "the baseline process ended with wait status %d", status);
    return state->delivered_count / state->wall_seconds;
}

double get_baseline_rate(void) {
    static double rate;
    if (rate == 0) {
        rate = measure_rate();
        printf("Baseline: %.0f messages a second\n", rate);
    }
    return rate;
}

double read_run_number(struct execution results, const char *name) {
    json_t *run_info = json_load_file(get_run_path(results, 0, "run.json"), 0, NULL);
    const double value = json_number_value(json_object_get(run_info, name));
    json_decref(run_info);
    return value;
}
