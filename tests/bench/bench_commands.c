/* Every command on every model, figures included, at one size and at ten times that. */
#include "support/program.h"

#include <stdio.h>

struct workload {
    const char *name;
    const char *scenario; /* contains the placeholder SIZE */
    int size;
};

static const struct workload workloads[] = {
    {"sampling", "duration: 20s\nplatform: {hosts: SIZE}\nsampling: {observe: 2s}", 1700},
    {"dias",
     "duration: 200s\nplatform: {hosts: SIZE}\n"
     "dias: {start: 10, demand: {steps: [[10, 60], [90, 20]]}}",
     330},
    {"allocation",
     "platform: {hosts: SIZE}\n"
     "allocation: {data: {dimensions: 7, batches: 6}, queries: {per_batch: 300}}",
     420},
    {"events",
     "duration: 5min\nplatform: {hosts: 60}\nevents:\n  window: 4s\n"
     "  services: [{generate: {types: 50, sensors: 3, complex: 20, height: 2}}]\n"
     "  requests: [{generate: {count: SIZE, types: 50, height: 2, degree: 3}}]",
     70},
    {"rewriting",
     "platform: {tiers: [{name: top, hosts: 1}, {name: hub, hosts: 7}, {name: leaf, hosts: 90}]}\n"
     "rewriting:\n  tables: {readings: {generate: readings, rows: SIZE, split: {by: sensor}}}\n"
     "  queries: {q: 'SELECT sensor, max(temperature) FROM readings GROUP BY sensor'}",
     60000},
    {"a sweep",
     "duration: 2s\nplatform: {hosts: 30}\nsampling: {observe: 1s}\nrepetitions: SIZE\n"
     "sweep: {sampling.view: [6, 8, 10]}",
     20},
};

static const char *const commands[] = {"check", "explain", "run", "plot", "status", "export"};

static void time_commands(const struct workload *workload, int size, double *seconds) {
    const char *placeholder = strstr(workload->scenario, "SIZE");
    const char *scenario = write_test_file(
        "scaled.yaml",
        ebb_format(get_test_arena(), "%.*s%d%s\n", (int)(placeholder - workload->scenario),
                   workload->scenario, size, placeholder + strlen("SIZE")));
    const char *directory = ebb_format(get_test_arena(), "%s-%d", workload->name, size);
    const struct execution executions[] = {
        ebbsim("check", scenario),
        ebbsim("explain", scenario),
        ebbsim("run", scenario, "--out", directory, "--jobs", "1", "--threads", "1"),
        ebbsim("plot", directory),
        ebbsim("status", directory),
        ebbsim("export", directory, "series"),
    };
    for (size_t i = 0; i < EBB_COUNT(commands); i++) {
        require_that(executions[i].status == 0, "%s failed: %s", commands[i], executions[i].err);
        seconds[i] = executions[i].wall;
    }
}

int main(void) {
    printf("Milliseconds for the larger input, and the ratio to the smaller input\n%-11s", "");
    for (size_t i = 0; i < EBB_COUNT(commands); i++) {
        printf("%14s", commands[i]);
    }
    for (const struct workload *workload = workloads; workload < workloads + EBB_COUNT(workloads);
         workload++) {
        double small[EBB_COUNT(commands)];
        double large[EBB_COUNT(commands)];
        time_commands(workload, workload->size, small);
        time_commands(workload, 10 * workload->size, large);
        printf("\n%-11s", workload->name);
        for (size_t i = 0; i < EBB_COUNT(commands); i++) {
            printf("%8.0f %4.1fx", large[i] * 1e3, large[i] / small[i]);
        }
    }
    printf("\n");
    return 0;
}
