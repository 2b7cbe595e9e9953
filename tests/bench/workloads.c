#include "bench/workloads.h"

#include <ebbsim/random.h>

#include <unistd.h>

#define LONDON_FILE EBB_DATA "/smartmeter/lcl_2013-01-04.csv"
#define TRAFFIC EBB_DATA "/aarhus/traffic_2014-08-21.csv"
#define ROADS EBB_DATA "/aarhus/trafficMetaData.csv"

constexpr int STREAM_COUNT = 449;

static const char *get_road_name(const struct column *roads, uint32_t index) {
    return roads->count > 0 ? roads->texts[index] : ebb_format(get_test_arena(), "%u", index);
}

static void add_request(struct ebb_text *yaml, const struct column *roads, uint32_t number) {
    struct ebb_random random = ebb_random_stream(1, "request", number);
    const uint32_t kind = ebb_random_below(&random, 4);
    ebb_text_add(yaml, "    - {name: q%u, pattern: '%s", number,
                 ARGV("and(", "seq(", "or(", "rep(2, ")[kind]);
    for (uint32_t remaining = 2 + ebb_random_below(&random, 3); remaining > 0; remaining--) {
        ebb_text_add(yaml, "road%s%s%s",
                     get_road_name(roads, ebb_random_below(&random, STREAM_COUNT)),
                     kind == 2 ? "[avgSpeed < 50]" : "", remaining > 1 ? ", " : ")'}\n");
    }
}

bool has_aarhus_data(void) {
    return access(TRAFFIC, R_OK) == 0;
}

const char *format_aarhus_scenario(uint32_t request_count) {
    const struct column roads =
        has_aarhus_data() ? read_csv_column(ROADS, "REPORT_ID") : (struct column){};
    struct ebb_text yaml = {.arena = get_test_arena()};
    ebb_text_add(&yaml, "duration: 24h\n"
                        "network: {model: express}\n"
                        "platform:\n"
                        "  tiers:\n"
                        "    - {name: cloud, hosts: 8, speed: 10Gf}\n"
                        "    - {name: street, hosts: 449, latency: 10ms, bandwidth: 100Mbps}\n"
                        "events:\n"
                        "  window: 45min\n");
    if (roads.count > 0) {
        ebb_text_add(&yaml, "  replay: {start: 10s, sources: {file: '" TRAFFIC
                            "', stream: REPORT_ID, name: road}}\n");
    }
    ebb_text_add(&yaml, "  services:\n");
    for (uint32_t i = 0; i < STREAM_COUNT; i++) {
        ebb_text_add(&yaml, "    - {name: s%u, provides: road%s, frequency: 0.003333Hz}\n", i,
                     get_road_name(&roads, i));
    }
    ebb_text_add(&yaml, "  requests:\n");
    for (uint32_t i = 0; i < request_count; i++) {
        add_request(&yaml, &roads, i);
    }
    return ebb_text_string(&yaml);
}

const char *get_dias_data(void) {
    return access(LONDON_FILE, R_OK) == 0 ? "{file: '" LONDON_FILE "', columns: hh_*}" : "{}";
}
