/* Each feature through the command line, at one size and at ten times that: the growth of the CPU
 * time, and the memory estimate against the peak. An argument selects the features whose name
 * contains it. */
#include "support/program.h"

#include <ebbsim/random.h>

#include <jansson.h>
#include <stdio.h>

struct feature {
    const char *name;
    int size;
    const char *scenario; /* each SIZE is replaced */
    /* Optional: writes line `index` of the SIZE lines of input.csv, or its header for -1. */
    void (*write_line)(FILE *file, int index, struct ebb_random *random);
};

static void write_meter(FILE *file, int index, struct ebb_random *random) {
    if (index < 0) {
        fputs("meter;Date;Time;kWh\n", file);
        return;
    }
    const int slot = index % 96;
    fprintf(file, "m%d;2021-10-%02d;%02d:%02d;%.3f\n", index / 96, 4 + slot / 48, slot % 48 / 2,
            slot % 2 * 30, ebb_random_uniform(random));
}

static void write_reading(FILE *file, int index, struct ebb_random *random) {
    if (index < 0) {
        fputs("id,node,time,level,flow,note\n", file);
        return;
    }
    fprintf(file, "%d,n%d,%d,%.2f,%.1f,\"valve %u, open\"\n", index + 1, index % 50, index / 50 * 7,
            index % 50 + 9 * ebb_random_uniform(random), 100 * ebb_random_uniform(random),
            ebb_random_below(random, 300));
}

static void write_service(FILE *file, int index, struct ebb_random *random) {
    if (index < 0) {
        fputs("name,provides,latency,accuracy\n", file);
        return;
    }
    fprintf(file, "s%d,t%d,%ums,%.3f\n", index, index / 6, 10 + ebb_random_below(random, 200),
            0.9 + 0.1 * ebb_random_uniform(random));
}

static void write_waypoint(FILE *file, int index, struct ebb_random *random) {
    if (index < 0) {
        fputs("time,host,latitude,longitude\n", file);
        return;
    }
    const int step = index / 200;
    fprintf(file, "%g,phone-%d,%.6f,%.6f\n", step * 0.02, index % 200,
            0.02 * ebb_random_uniform(random) - 0.01, 0.02 * ebb_random_uniform(random) - 0.01);
}

#define GOSSIP "duration: 15s\nsampling: {view: 16, swap: 5}\n"
#define STAR "platform: {hosts: SIZE}\n"
#define CELLS                                                                                      \
    "platform:\n  tiers:\n    - {name: station, hosts: 36, positions: {grid: 3km}}\n"              \
    "    - {name: phone, positions: {uniform: 3km}, "
#define DIAS "duration: 50s\n" STAR "dias:\n  start: 5\n"
#define EVENTS "duration: 2min\nplatform: {hosts: 40}\nevents:\n  window: 4s\n"
#define SENSORS "  services: [{generate: {types: 30, sensors: 3}}]\n"
#define REQUESTS "  requests: [{generate: {count: SIZE, types: 30, height: 1, degree: 3}"
#define TREE                                                                                       \
    "platform: {tiers: [{name: top, hosts: 1}, {name: hub, hosts: 5}, {name: leaf, hosts: 60}]}\n" \
    "rewriting:\n"
#define READINGS "  tables: {readings: {generate: readings, rows: SIZE, split: {by: sensor}}}\n"

static const struct feature features[] = {
    {"network: buffers and loss", 1300,
     GOSSIP "platform: {tiers: [{name: top, hosts: 1}, {name: hub, hosts: 17, bandwidth: 900kbps, "
            "buffer: 24kB}, {name: leaf, hosts: SIZE, loss: 2%}]}",
     NULL},
    {"network: fragments", 1300, GOSSIP STAR "network: {mtu: 100B}", NULL},
    {"network: link and host tables", 1300, GOSSIP STAR "observe: {links: 1s, hosts: true}", NULL},
    {"network: flow", 170, GOSSIP STAR "network: {model: flow}", NULL},
    {"faults: churn, cuts, clocks", 1300,
     GOSSIP STAR "faults:\n  churn: {up: {exponential: 20s}, down: {exponential: 3s}}\n"
                 "  events: [{at: 4s, cut: {uplinks: ['host-1*']}, for: 3s}, "
                 "{at: 8s, partition: [0.3, 0.7], for: 2s}]\n  clock_skew: 1%",
     NULL},
    {"platform: distributions", 1300,
     GOSSIP "platform: {hosts: SIZE, latency: {uniform: [2ms, 40ms]}, "
            "upload_bandwidth: {lognormal: {scale: 5Mbps, shape: 1}}}",
     NULL},
    {"platform: backbone routers", 130,
     GOSSIP "platform: {hosts: 2600, backbone: {generate: {kind: small-world, routers: SIZE}}}",
     NULL},
    {"platform: gateways", 130,
     GOSSIP "platform: {tiers: [{name: top, hosts: 1}, {name: hub, hosts: SIZE}, "
            "{name: leaf, hosts: 5200}]}",
     NULL},
    {"platform: batteries", 1300,
     GOSSIP "platform: {hosts: SIZE, idle_power: 0.3W, battery: {uniform: [2J, 9J]}}", NULL},
    {"platform: shared medium", 1300, GOSSIP CELLS "hosts: SIZE, medium: shared}", NULL},
    {"platform: random waypoints", 1300,
     GOSSIP CELLS "hosts: SIZE, range: 400m, mobility: {random_waypoint: {speed: 14m/s}}}", NULL},
    {"platform: mobility trace", 15000, GOSSIP CELLS "hosts: 200, mobility: {trace: input.csv}}",
     write_waypoint},
    {"sampling: fixed overlay", 1300,
     "duration: 15s\n" STAR "sampling: {overlay: scale-free, view: 8, observe: 3s}", NULL},
    {"dias: Bloom memory", 230, DIAS "  memory: bloom", NULL},
    {"dias: exact memory", 230, DIAS "  memory: exact", NULL},
    {"dias: relay", 230, DIAS "  protocol: relay", NULL},
    {"dias: push-sum", 2300, DIAS "  protocol: push-sum\n  data: {states: none}", NULL},
    {"dias: long file", 96000,
     "duration: 20s\nplatform: {hosts: 100}\ndias:\n  start: 5\n  data: {file: input.csv, layout: "
     "long, id: meter, time: [Date, Time], value: kWh, time_zone: Europe/Berlin, pick: random}",
     write_meter},
    {"allocation: nodes", 430,
     STAR "allocation: {data: {dimensions: 6, batches: 3}, queries: {per_batch: 700}}", NULL},
    {"allocation: signature, reliable", 130,
     STAR "allocation: {strategy: signature, query_transport: reliable,\n"
          "  data: {dimensions: 5, batches: 2}, queries: {per_batch: 150}}",
     NULL},
    {"allocation: window", 400,
     "platform: {hosts: 30}\n"
     "allocation: {data: {dimensions: 5, batch: SIZE, batches: 3}, queries: {per_batch: 300}}",
     NULL},
    {"allocation: queries", 9000,
     "platform: {hosts: 60}\nallocation: {data: {batches: 3}, queries: {per_batch: SIZE}}", NULL},
    {"allocation: timed file", 40000,
     "platform: {hosts: 51}\nallocation:\n"
     "  data: {file: input.csv, columns: [level, flow], time: time, batch: 25}",
     write_reading},
    {"events: planning", 900,
     "events:\n  services: [{generate: {types: 60, sensors: 8, complex: SIZE, height: 2}}]\n"
     "  requests: [{generate: {count: 40, types: 60, height: 2, degree: 3}}]",
     NULL},
    {"events: service file, export", 6000,
     "events:\n  services: {file: input.csv}\n  requests: [{name: q, pattern: 'seq(t1, t2)'}]\n"
     "  ceso: true\n  bemn: true",
     write_service},
    {"events: requests", 330, EVENTS SENSORS REQUESTS "}]", NULL},
    {"events: published requests", 110, EVENTS SENSORS REQUESTS ", publish: true}]", NULL},
    {"events: adaptation", 110,
     EVENTS SENSORS REQUESTS ", constraints: {accuracy: 0.5}}]\n"
                             "  drift: {quality: accuracy, every: 1min, for: 10s, to: 0.4}\n"
                             "  failures: {every: 3min, for: 10s}",
     NULL},
    {"events: result tables", 70, EVENTS SENSORS REQUESTS "}]\n  results: true", NULL},
    {"events: negation, grouping", 30,
     "duration: SIZEmin\nplatform: {hosts: 4}\nevents:\n  services: [{name: a, provides: north, "
     "frequency: 5Hz}, {name: b, provides: south}, {name: c, provides: works, frequency: 0.01Hz}]\n"
     "  requests:\n    - {name: jam, pattern: 'and(or(north, south) as r cumulative, not(works "
     "within 1min))', window: 30s, step: 2s, group: r.stream, select: [r.stream, avg(r.speed)]}",
     NULL},
    {"events: window length", 30,
     "duration: 20min\nplatform: {hosts: 4}\nevents:\n  window: SIZEs\n" SENSORS
     "  requests: [{generate: {count: 30, types: 30, height: 2, degree: 3}}]",
     NULL},
    {"rewriting: file, join", 40000,
     TREE "  tables: {r: {file: input.csv}}\n  queries: {q: 'SELECT a.node, count(*) FROM r a "
          "JOIN r b ON a.id = b.id + 1 WHERE a.flow > b.flow GROUP BY a.node'}",
     write_reading},
    {"rewriting: subquery, window", 13000,
     TREE READINGS "  queries: {q: 'SELECT sensor, rank() OVER (ORDER BY power) FROM readings r "
                   "WHERE power >= (SELECT max(power) FROM readings WHERE time = r.time)'}",
     NULL},
    {"rewriting: anonymity", 40000,
     TREE READINGS "  queries: {q: 'SELECT home, time / 600 AS slot, power FROM readings'}\n"
                   "  anonymise: {k: 7, quasi_identifiers: [home, slot], tiers: [hub]}",
     NULL},
    {"rewriting: hosts", 700,
     "platform: {tiers: [{name: top, hosts: 1}, {name: hub, hosts: 20}, {name: leaf, hosts: SIZE}]}"
     "\nrewriting:\n  tables: {readings: {generate: readings, rows: 30000}}\n"
     "  queries: {q: 'SELECT home, avg(power) FROM readings WHERE humidity > 40 GROUP BY home'}",
     NULL},
    {"rewriting: rounds", 40,
     TREE "  tables: {readings: {generate: readings, rows: 3000}}\n  every: 5s\n  rounds: SIZE\n"
          "  clients: 2\n  queries: {q: 'SELECT max(power) FROM readings'}",
     NULL},
};

static const char *substitute_size(const char *scenario, int size) {
    struct ebb_text text = {.arena = get_test_arena()};
    for (const char *next; (next = strstr(scenario, "SIZE")) != NULL;
         scenario = next + strlen("SIZE")) {
        ebb_text_add(&text, "%.*s%d", (int)(next - scenario), scenario, size);
    }
    ebb_text_add(&text, "%s\n", scenario);
    return ebb_text_string(&text);
}

static void write_input(const struct feature *feature, int size) {
    struct ebb_random random = ebb_random_stream(1, "input", 0);
    FILE *file = fopen(get_test_path("input.csv"), "w");
    require_that(file != NULL, "cannot open input.csv");
    for (int index = -1; index < size; index++) {
        feature->write_line(file, index, &random);
    }
    require_that(fclose(file) == 0, "cannot write input.csv");
}

struct measurement {
    double cpu_seconds;
    double peak_bytes;
    double estimated_bytes;
};

static struct measurement measure_feature(const struct feature *feature, int size) {
    if (feature->write_line != NULL) {
        write_input(feature, size);
    }
    const struct execution run = run_scenario(substitute_size(feature->scenario, size));
    json_t *record = json_load_file(get_run_path(run, 0, "run.json"), 0, NULL);
    require_that(record != NULL, "%s has no run.json", feature->name);
    const struct measurement measurement = {
        run.cpu, json_number_value(json_object_get(record, "peak_memory")),
        json_number_value(json_object_get(record, "memory_estimate"))};
    json_decref(record);
    return measurement;
}

int main(int argc, char **argv) {
    printf("%-33s%8s%16s%8s%16s%16s\n", "", "Size", "CPU, s", "Growth", "Peak, MB",
           "Estimate/peak");
    for (size_t i = 0; i < EBB_COUNT(features); i++) {
        const struct feature *feature = &features[i];
        if (argc > 1 && strstr(feature->name, argv[1]) == NULL) {
            continue;
        }
        const struct measurement small = measure_feature(feature, feature->size);
        const struct measurement large = measure_feature(feature, 10 * feature->size);
        printf("%-33s%8d%8.2f%8.2f%8.1f%8.0f%8.0f%8.2f%8.2f\n", feature->name, feature->size,
               small.cpu_seconds, large.cpu_seconds, large.cpu_seconds / small.cpu_seconds,
               small.peak_bytes / 1e6, large.peak_bytes / 1e6,
               small.estimated_bytes / small.peak_bytes, large.estimated_bytes / large.peak_bytes);
        fflush(stdout);
    }
    return 0;
}
