/* Speed and memory relative to version 0.1.0, which is built from the repository's history, and the
 * scaling with threads. Times are those of whole commands. The environment may set:
 *     EBBSIM_ROWS     the names of the rows to run, separated by spaces; by default all
 *     EBBSIM_SCALE    a factor for the length of each run, such as 0.25
 *     EBBSIM_THREADS  the threads of every comparison with version 0.1.0 */
#include "bench/baseline.h"
#include "bench/workloads.h"

#include <stdio.h>

#define RELEASE_COMMIT "1b326fc"
#define STAR(hosts) "platform: {hosts: " #hosts ", latency: 5ms, bandwidth: 100Mbps}\n"
#define PHOLD(hosts)                                                                               \
    "platform: {hosts: " #hosts ", latency: 25ms, bandwidth: 1000Gbps}\nphold: {}\n"
#define FORMAT(...) ebb_format(get_test_arena(), __VA_ARGS__)

struct row {
    const char *name;
    const char *title;
    const char *scenario;
    double target; /* times the release */
    const char *threads;
    const char *length_setting; /* shortens the run under EBBSIM_SCALE */
    bool loads_phold;
    bool is_uncapped;
};

/* The directory of a program and of its plugin_phold.so. */
struct build {
    const char *directory;
    const char *plugin_directory;
};

static int scale_length(int length) {
    const char *setting = getenv("EBBSIM_SCALE");
    const double scale = setting != NULL ? strtod(setting, NULL) : 1;
    require_that(scale > 0 && scale <= 10, "EBBSIM_SCALE is %s; expected a number in (0, 10]",
                 setting);
    return (int)ceil(scale * length);
}

static bool is_selected(const char *name) {
    const char *names = getenv("EBBSIM_ROWS");
    return names == NULL || strstr(FORMAT(" %s ", names), FORMAT(" %s ", name)) != NULL;
}

static bool has_avx512(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

static const char *build_version(const char *version, const char *bits) {
    const char *directory =
        FORMAT(EBB_BUILD "/versions/%s-%s", strcmp(version, ".") == 0 ? "current" : version, bits);
    const char *script = EBB_SOURCE "/tests/bench/build-version";
    const struct execution build = execute_program(ARGV(script, version, bits, directory));
    if (build.status != 0) {
        fprintf(stderr, "%s%s", build.out, build.err);
    }
    require_that(build.status == 0, "cannot build %s", directory);
    return directory;
}

static struct execution run_row(struct build build, const struct row *row) {
    static unsigned run_count;
    const char *plugins =
        row->loads_phold ? FORMAT("plugins: ['%s/plugin_phold.so']\n", build.plugin_directory) : "";
    const char *path = write_test_file("row.yaml", FORMAT("%s%s", plugins, row->scenario));
    const char *threads = getenv("EBBSIM_THREADS");
    const struct execution run = execute_program(ARGV(
        FORMAT("%s/ebbsim", build.directory), "run", path, "--out", FORMAT("row-%u", ++run_count),
        "--jobs", "1", "--threads", threads != NULL ? threads : row->threads, "--quiet",
        "--no-plots", "--set", row->length_setting));
    if (run.status != 0) {
        fprintf(stderr, "%s%s", run.out, run.err);
    }
    require_that(run.status == 0, "the row %s failed in %s", row->name, build.directory);
    return run;
}

static void compare_with_release(const struct row *row) {
    const char *release_directory = build_version(RELEASE_COMMIT, row->is_uncapped ? "512" : "256");
    struct build current = {EBB_BUILD, EBB_BUILD "/tests"};
    if (has_avx512() && !row->is_uncapped) {
        current.directory = current.plugin_directory = build_version(".", "256");
    }
    const struct execution before =
        run_row((struct build){release_directory, release_directory}, row);
    const struct execution after = run_row(current, row);
    printf("%-11s %-42s %6.1f %6.1f %6.2f %6.2f %6.1f %6.0f %6.0f %6.2f\n", row->name, row->title,
           before.wall, after.wall, before.wall / after.wall, before.cpu / after.cpu, row->target,
           before.memory / 1e6, after.memory / 1e6, after.memory / before.memory);
    fflush(stdout);
}

static const char *format_duration(int seconds) {
    return FORMAT("duration=%ds", scale_length(seconds));
}

/* The paper's parameters under fixed demand. `epoch_count` is the unscaled duration. */
static const char *format_dias(const char *rest, const char *keys, int epoch_count) {
    return FORMAT("%sdias: {start: %d, demand: fixed, data: %s, %s}\n", rest,
                  scale_length(epoch_count / 8), get_dias_data(), keys);
}

static void compare_rows(void) {
    const char *network = STAR(3000) "sampling: {}\n";
    const char *bloom = format_dias(network, "memory: bloom", 800);
    const char *lossy = STAR(2000) "sampling: {view: 30, swap: 14}\nnetwork: {loss: 2%}\n";
    const struct row rows[] = {
        {"bloom", "DIAS, 3,000 nodes, Bloom memory", bloom, 3, "2",
         .length_setting = format_duration(800)},
        {"exact", "The same with exact memory", format_dias(network, "memory: exact", 800), 2, "2",
         .length_setting = format_duration(800)},
        {"relay", "The same with relay", format_dias(network, "protocol: relay", 800), 2, "2",
         .length_setting = format_duration(800)},
        {"sampling", "Peer sampling alone", network, 2, "2",
         .length_setting = format_duration(800)},
        {"loss", "DIAS, 2,000 nodes, view 30, 2% loss", format_dias(lossy, "memory: bloom", 400), 2,
         "2", .length_setting = format_duration(400)},
        {"phold", "PHOLD, 3,000 processes", PHOLD(3000), 2, "1",
         .length_setting = format_duration(20000), .loads_phold = true},
        {"phold-large", "PHOLD, 1,000,000 processes", PHOLD(1000000), 1.5, "1",
         .length_setting = format_duration(50), .loads_phold = true},
        {"allocation", "scenarios/allocation/large.yaml",
         read_test_file(EBB_SOURCE "/scenarios/allocation/large.yaml"), 3, "2",
         .length_setting = FORMAT("allocation.queries.per_batch=%d", scale_length(20000))},
        {"aarhus",
         has_aarhus_data() ? "A day of Aarhus streams, 10,000 requests"
                           : "A day of generated streams, 10,000 requests",
         format_aarhus_scenario(10000), 2, "2", .length_setting = format_duration(24 * 3600)},
        {"avx512", "DIAS, Bloom memory, both with AVX-512", bloom, 1.5, "2",
         .length_setting = format_duration(800), .is_uncapped = true},
    };
    printf("%-54s %13s %20s %20s\n%-54s %6s %6s %6s %6s %6s %6s %6s %6s\n", "", "Seconds",
           "Times the speed", "Megabytes", "Row", "0.1.0", "now", "wall", "CPU", "target", "0.1.0",
           "now", "ratio");
    for (const struct row *row = rows; row < rows + EBB_COUNT(rows); row++) {
        if (is_selected(row->name) && row->is_uncapped && !has_avx512()) {
            printf("%-11s skipped: this CPU has no AVX-512\n", row->name);
        } else if (is_selected(row->name)) {
            compare_with_release(row);
        }
    }
}

/* With EBBSIM_TIME_PARTITIONS the partitions run one after another, so two cores suffice to time
 * sixteen. The bound leaves out barriers and contention for memory. */
static void measure_threads(const char *name, const char *platform) {
    constexpr int PARTITION_COUNT = 16;
    if (!is_selected(name)) {
        return;
    }
    const char *scenario = format_dias(FORMAT("%ssampling: {}\n", platform), "memory: bloom", 96);
    const char *duration = format_duration(96);
    const struct execution one = run_scenario(scenario, "--set", duration);
    const struct execution two = run_scenario(scenario, "--set", duration, "--threads", "2");
    setenv("EBBSIM_TIME_PARTITIONS", "1", true);
    const struct execution timed =
        run_scenario(scenario, "--set", duration, "--threads", FORMAT("%d", PARTITION_COUNT));
    unsetenv("EBBSIM_TIME_PARTITIONS");
    const double total = read_run_number(timed, "event_time");
    const double parallel = read_run_number(timed, "partition_time");
    const double critical = read_run_number(timed, "slowest_partition_time");
    printf("%-11s %8.1f %8.1f %8.2f %8.2f %9.1f%% %10.2f %9.1f\n", name, one.wall, two.wall,
           one.wall / two.wall,
           read_run_number(one, "event_time") / read_run_number(two, "event_time"),
           100 * (1 - parallel / total), PARTITION_COUNT * critical / parallel,
           total / (total - parallel + critical));
    fflush(stdout);
}

int main(void) {
    compare_rows();
    printf("\nDIAS with 3,000 nodes. Two threads (target: 1.8), and the events in 16 partitions "
           "(target: 10)\n"
           "%-11s %8s %8s %8s %8s %10s %10s %9s\n",
           "Row", "one, s", "two, s", "command", "events", "serial", "imbalance", "bound");
    measure_threads("star", STAR(3000));
    measure_threads("tiers",
                    "platform: {latency: 5ms, bandwidth: 1Gbps, tiers: [{name: cloud, hosts: 1}, "
                    "{name: gateway, hosts: 30}, {name: sensor, hosts: 2969}]}\n");
    measure_threads(
        "backbone",
        "platform: {hosts: 3000, latency: 5ms, bandwidth: 100Mbps, backbone: "
        "{generate: {kind: scale-free, routers: 40}, latency: {uniform: [2ms, 20ms]}}}\n");
    return 0;
}
