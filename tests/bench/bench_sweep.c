/* The per-run overhead of a sweep, the speedup from a second job, the cost of analyses, and the
 * quality of a search. */
#include "support/program.h"

#include <jansson.h>

#define SAMPLING "sampling: {}\n"

static double sum_event_times(struct execution results) {
    const struct column runs = read_runs_column(results, "run");
    double sum = 0;
    for (size_t i = 0; i < runs.count; i++) {
        json_t *record = json_load_file(ebb_format(get_test_arena(), "%s/runs/%s/run.json",
                                                   results.output_directory, runs.texts[i]),
                                        0, NULL);
        require_that(record != NULL, "run %s has no record", runs.texts[i]);
        sum += json_number_value(json_object_get(record, "event_time"));
        json_decref(record);
    }
    return sum;
}

/* Overhead is everything but event processing: validation, SimGrid startup, platform loading and
 * file output. */
static void measure_overhead(const char *label, const char *sweep) {
    const double runs = 2000;
    const struct execution results = run_scenario(
        ebb_format(get_test_arena(), SAMPLING "platform: {hosts: 60}\nduration: 2s\n%s", sweep));
    const double events = sum_event_times(results);
    const struct execution resumed =
        ebbsim("run", ebb_format(get_test_arena(), "%s/scenario.yaml", results.output_directory),
               "--no-plots", "--out", results.output_directory);
    printf("%-32s %5.1f ms a run outside the simulation (target: under 30); CPU in all %.1f ms; "
           "resuming %.2f ms\n",
           label, 1e3 * (results.wall - events) / runs, 1e3 * results.cpu / runs,
           1e3 * resumed.wall / runs);
}

static void measure_jobs(void) {
    const char *yaml = SAMPLING "platform: {hosts: 1000}\nduration: 100s\nrepetitions: 16";
    const struct execution one = run_scenario(yaml, "--jobs", "1");
    const struct execution two = run_scenario(yaml, "--jobs", "2");
    assert_same_results(one, two);
    printf("%-32s %5.2f times the throughput of one (target: 1.7); %.1f s on %.2f cores against "
           "%.1f s on %.2f\n",
           "two jobs", one.wall / two.wall, two.wall, two.cpu / two.wall, one.wall,
           one.cpu / one.wall);
}

static double read_best_cost(const char *directory) {
    return read_csv_column(ebb_format(get_test_arena(), "%s/best.csv", directory), "network.bytes")
        .values[0];
}

/* The searches use the grid's directory, and so find their runs already executed. */
static void measure_search(const char *label, const char *yaml) {
    constexpr int SEED_COUNT = 5;
    const struct execution grid = run_scenario(yaml);
    const size_t point_count = read_summary_column(grid, "n").count;
    const double grid_cost = read_best_cost(grid.output_directory);
    double worst_ratio = 0;
    for (int seed = 1; seed <= SEED_COUNT; seed++) {
        const struct execution search =
            ebbsim("run", write_test_file("search.yaml", yaml), "--no-plots", "--out",
                   grid.output_directory, "--set",
                   ebb_format(get_test_arena(), "design={method: search, points: %zu, seed: %d}",
                              point_count / 5, seed));
        require_that(search.status == 0, "the search failed: %s", search.err);
        worst_ratio = fmax(worst_ratio, read_best_cost(grid.output_directory) / grid_cost);
    }
    printf("%-32s %5.3f times the grid's best cost with %zu of %zu points, in the worst of %d "
           "searches (target: 1.05)\n",
           label, worst_ratio, point_count / 5, point_count, SEED_COUNT);
}

#define MINIMIZE_BYTES "repetitions: 2\nanalysis.best.minimize: network.bytes\n"

static void measure_searches(void) {
    measure_search("search, DIAS", MINIMIZE_BYTES
                   "duration: 24s\nplatform: {hosts: 30}\nsampling: {view: 10, swap: 4}\n"
                   "dias: {start: 4}\nanalysis: {best: {where: {dias.error_raw.average: < 0.2}}}\n"
                   "sweep: {dias.sessions: {from: 1, to: 10, step: 1},\n"
                   "  sampling.period: {from: 100ms, to: 4s, factor: 1.5},\n"
                   "  dias.priority: [exploitation, update, random]}");
    measure_search("search, peer sampling",
                   MINIMIZE_BYTES "duration: 12s\nplatform: {hosts: 60}\nsampling: {swap: 0}\n"
                                  "faults: {events: [{at: 6s, crash: 30%}]}\n"
                                  "analysis: {best: {where: {sampling.dead_links: < 5%}}}\n"
                                  "sweep: {sampling.view: {from: 10, to: 30, step: 4},\n"
                                  "  sampling.heal: [0, 1, 2, 3, 4],\n"
                                  "  sampling.period: {from: 100ms, to: 4s, factor: 1.5}}");
    measure_search("search, allocation", MINIMIZE_BYTES
                   "platform: {hosts: 16}\nallocation: {strategy: signature,\n"
                   "  data: {dimensions: 4, batches: 3}, queries: {per_batch: 30}}\n"
                   "analysis: {best: {where: {allocation.recall: '>= 90%'}}}\n"
                   "sweep: {allocation.signature.tolerance: {from: 0.1, to: 60, factor: 2},\n"
                   "  allocation.signature.variance: [50%, 70%, 80%, 90%, 99%],\n"
                   "  allocation.queries.margin: [0, 5%, 10%],\n"
                   "  allocation.signature.centred: [false, true]}");
}

/* `ebbsim plot` reads every run, and writes all tables, analyses and figures. */
static void measure_analysis(void) {
    const struct execution results = run_scenario(
        "duration: 2s\nplatform: {hosts: 24}\nsampling: {swap: 0}\n"
        "faults: {events: [{at: 1s, crash: 30%}]}\n"
        "sweep: {sampling.view: {from: 8, to: 20}, sampling.heal: {from: 0, to: 3},\n"
        "  sampling.period: {from: 200ms, to: 1s, scale: log}, network.loss: {from: 0, to: 30%},\n"
        "  platform.latency: {from: 1ms, to: 50ms}, sampling.select: [random, oldest]}\n"
        "design: {method: sobol, points: 10000}\n"
        "analysis: {pareto: [sampling.dead_links, network.bytes],\n"
        "  sensitivity: [sampling.dead_links, network.bytes],\n"
        "  best: {minimize: network.bytes, where: {sampling.dead_links: < 20%}}}",
        "--jobs", "2");
    const struct execution tables = ebbsim("export", results.output_directory, "sensitivity");
    const struct execution plot = ebbsim("plot", results.output_directory);
    require_that(plot.status == 0, "plot failed: %s", plot.err);
    printf("%-32s %5.1f s, %.1f s of CPU (target: under 10); reading and analysis alone %.1f s of "
           "CPU; executing the runs %.0f s\n",
           "analysis and figures, 10,000 runs", plot.wall, plot.cpu, tables.cpu, results.wall);
}

int main(void) {
    measure_analysis();
    measure_searches();
    measure_jobs();
    measure_overhead("2,000 repetitions of one point", "repetitions: 2000");
    measure_overhead("2,000 points", "sweep: {seed: {from: 1, to: 2000, step: 1}}");
    return 0;
}
