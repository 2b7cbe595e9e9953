/* Benchmarks 6 million rows on 1,000 sensors against the sqlite3 shell on the same CSV file. */
#include "support/program.h"

#include <ebbsim/random.h>

#include <stdio.h>

constexpr int ROW_COUNT = 6000000;
constexpr int SENSOR_COUNT = 1000;

static const char scenario[] =
    "platform: {tiers: [{name: cloud, hosts: 1, speed: 100Gf},\n"
    "  {name: gateway, hosts: 20, speed: 1Gf, latency: 20ms, bandwidth: 10Mbps},\n"
    "  {name: sensor, hosts: 1000, speed: 10Mf, latency: 5ms, bandwidth: 250kbps}]}\n"
    "rewriting:\n"
    "  tables: {readings: {file: readings.csv, split: {by: sensor}}}\n"
    "  capabilities: {sensor: [project, '<=', '>=', and, in, group, avg]}\n"
    "  check: false\n";

static void write_readings(void) {
    struct ebb_random random = ebb_random_stream(1, "readings", 0);
    FILE *file = fopen(get_test_path("readings.csv"), "w");
    require_that(file != NULL, "cannot write the readings");
    fputs("sensor,time,room,temperature,power\n", file);
    for (int i = 0; i < ROW_COUNT; i++) {
        const uint32_t tenths = 150 + ebb_random_below(&random, 120);
        fprintf(file, "%d,%d,room-%d,%u.%u,%u\n", i % SENSOR_COUNT, i / SENSOR_COUNT * 60, i % 7,
                tenths / 10, tenths % 10, ebb_random_below(&random, 3000));
    }
    require_that(fclose(file) == 0, "cannot write the readings");
}

static void compare_with_sqlite(const char *query) {
    static const char create[] = "CREATE TABLE readings (sensor INTEGER, time INTEGER, room TEXT, "
                                 "temperature REAL, power INTEGER)";
    const struct execution shell = execute_program(
        ARGV("sqlite3", ":memory:", create, ".import --csv --skip 1 readings.csv readings", query));
    require_that(shell.status == 0, "sqlite3 failed: %s", shell.err);
    printf("%s\n  sqlite3 takes %.1f s of CPU\n", query, shell.cpu);
    for (const char *const *strategy = ARGV("ship-all", "pushdown", "contract"); *strategy != NULL;
         strategy++) {
        const struct execution run = run_scenario(
            scenario, "--set", ebb_format(get_test_arena(), "rewriting.queries.q=%s", query),
            "--set", ebb_format(get_test_arena(), "rewriting.strategy=%s", *strategy));
        printf("  %-8s %.1f s and %.0f MB: %.2f times that (target: at most 2)\n", *strategy,
               run.cpu, run.memory / 1e6, run.cpu / shell.cpu);
    }
}

int main(void) {
    write_readings();
    compare_with_sqlite("SELECT sensor, time FROM readings WHERE power = 2999");
    compare_with_sqlite(
        "SELECT room, count(*), avg(temperature) FROM readings WHERE power > 500 GROUP BY room");
    return 0;
}
