/* Positions, nearest parents, range and handovers. */
#include "platform/point_index.h"
#include "simulation/probe.h"

#include <ebbsim/random.h>

/* Along the equator, a thousandth of a degree. */
constexpr double UNIT_METERS = 6371e3 * M_PI / 180'000;

/* Hosts 1 to 4 are stations at longitudes 0, 2, 4 and 10 units, and host 5 is the phone. */
#define ROAD                                                                                       \
    PROBE "duration: 200s\nplatform:\n  latency: 5ms\n  bandwidth: 8Mbps\n  tiers:\n"              \
          "    - {name: cloud, hosts: 1}\n"                                                        \
          "    - {name: station, hosts: 4, positions: stations.csv}\n"                             \
          "    - {name: phone, hosts: 1, mobility: {trace: trace.csv}}\n"

#define TRACE_HANDOVERS "--trace", "event=handover", "--trace-format", "csv"

/* The phone passes all stations at one unit in 10 s. */
static void write_road(void) {
    write_test_file("stations.csv", "latitude,longitude\n0,0\n0,0.002\n0,0.004\n0,0.010\n");
    write_test_file("trace.csv",
                    "time,host,latitude,longitude\n0,phone-0,0,0\n100,phone-0,0,0.010\n");
}

static void assert_trace_row(struct execution results, size_t row, double time, const char *detail,
                             const char *parent) {
    assert_near(read_table_column(results, "trace.csv", "time").values[row], time, 1e-5);
    assert_string_equal(read_table_column(results, "trace.csv", "detail").texts[row], detail);
    assert_string_equal(read_table_column(results, "trace.csv", "from_host").texts[row], parent);
}

TEST(handovers_on_a_straight_path_happen_halfway_between_stations) {
    write_road();
    const struct execution results = run_scenario(ROAD "probe: {}", TRACE_HANDOVERS);
    assert_near(read_metric(results, "platform.handovers"), 3, 0);
    assert_trace_row(results, 0, 10, "joins", "station-1");
    assert_trace_row(results, 1, 30, "joins", "station-2");
    assert_trace_row(results, 2, 70, "joins", "station-3");
}

TEST(handovers_of_a_host_that_is_down_are_not_counted) {
    write_road();
    const struct execution results =
        run_scenario(ROAD "faults: {events: [{at: 20s, crash: {hosts: [phone-0]}, for: 20s}]}\n"
                          "probe: {script: [{at: 45s, node: 5, to: 3}]}",
                     TRACE_HANDOVERS);
    assert_near(read_metric(results, "platform.handovers"), 2, 0);
    assert_trace_row(results, 1, 70, "joins", "station-3");
    assert_times(results, "receive", 3, 45.006); /* it restarts in the cell of station-2 */
}

TEST(check_reports_a_handover_time_without_mobility) {
    const struct execution check =
        ebbsim("check", write_test_file("check.yaml", PROBE
                                        "duration: 1s\nprobe: {}\nplatform: {tiers: [{name: a, "
                                        "hosts: 1}, {name: b, hosts: 2, handover_time: 1s}]}"));
    assert_contains(ebb_format(get_test_arena(), "%s%s", check.out, check.err),
                    "handover_time of tier 'b' has no effect");
}

TEST(a_host_out_of_range_is_disconnected) {
    write_road();
    const struct execution results =
        run_scenario(ROAD "probe: {script: [{at: 57s, node: 5, to: 0}, {at: 59s, node: 5, to: 0}, "
                          "{at: 75s, to: 5}, {at: 83s, to: 5}]}",
                     "--set", "platform.tiers.phone.range=200m", TRACE_HANDOVERS);
    const double range_seconds = 10 * 200 / UNIT_METERS;
    assert_trace_row(results, 2, 40 + range_seconds, "out of range of", "station-2");
    assert_trace_row(results, 4, 100 - range_seconds, "joins", "station-3");
    assert_near(read_metric(results, "platform.handovers"), 3, 0);
    assert_times(results, "receive", -1, 57.012, 83.012);
    assert_near(read_metric(results, "network.dropped.route"), 2, 0);
}

TEST(a_handover_drops_the_packets_in_flight_and_those_during_it) {
    write_road();
    for (const char *const *medium =
             ARGV("platform.tiers.phone.medium=dedicated", "platform.tiers.phone.medium=shared");
         *medium != NULL; medium++) {
        const struct execution results = run_scenario(
            ROAD
            "probe: {script: [{at: 9.98s, to: 5}, {at: 9.999s, to: 5}, {at: 10.02s, to: 5}, "
            "{at: 10.05s, to: 5}, {at: 29.993s, node: 5, to: 0}, {at: 29.996s, node: 5, to: 0}, "
            "{at: 30.04s, node: 5, to: 0}, {at: 30.06s, node: 5, to: 3}]}",
            "--set", "platform.tiers.phone.handover_time=50ms", "--set", *medium);
        assert_times(results, "receive", -1, 9.992, 10.062, 30.005, 30.066);
        assert_near(read_metric(results, "network.dropped.route"), 4, 0);
        assert_counts_add_up(results);
    }
}

TEST(a_consecutive_parent_does_not_change) {
    write_road();
    const struct execution results =
        run_scenario(ROAD "probe: {}", "--set", "platform.tiers.phone.parent=consecutive");
    assert_near(read_metric(results, "platform.handovers"), 0, 0);
}

TEST(a_long_leg_follows_the_surface) {
    write_test_file("stations.csv", "latitude,longitude\n0,0\n0,10\n0,20\n0,30\n");
    write_test_file("trace.csv", "time,host,latitude,longitude\n0,phone-0,0,0\n150,phone-0,0,30\n");
    const struct execution results =
        run_scenario(ROAD "probe: {}", "--set", "platform.tiers.phone.range=1km", TRACE_HANDOVERS);
    assert_near(read_metric(results, "platform.handovers"), 3, 0);
    assert_trace_row(results, 2, 50 - 5 / UNIT_METERS, "joins", "station-1");
}

TEST(traces_as_people_write_them_give_the_same_handovers) {
    static const char *const traces[] = {
        "Time;Host;Lat;Lon\r\n100;5;0;0,010\r\n0;5;0;0,000\r\n",
        "time,host,latitude,longitude\n0,0,0,0\n50,0,NA,NA\n100,0,0,0.010\n100,0,0,0.010\n",
        "time,host,latitude,longitude\n1700000000,taxi 17,0,0\n1700000100,taxi 17,0,0.010\n"
        "1700000050,taxi 3,1,1\n",
        "GPS export\n\ntime,host,lat,lng\n2024-03-01 08:00:00,PHONE-0,0,0\n"
        "2024-03-01 08:01:40,PHONE-0,0,0.010\n",
    };
    write_road();
    for (size_t i = 0; i < EBB_COUNT(traces); i++) {
        write_test_file("trace.csv", traces[i]);
        assert_trace_row(run_scenario(ROAD "probe: {}", TRACE_HANDOVERS), 2, 70, "joins",
                         "station-3");
    }
}

TEST(bad_positions_are_refused_with_their_cause) {
    write_road();
    const char *scenario = ROAD "probe: {}";
    assert_refused("has 4 positions, but tier 'station' has 5 hosts", scenario, "--set",
                   "platform.tiers.station.hosts=5");
    assert_refused("phone-1 has no position in the trace", scenario, "--set",
                   "platform.tiers.phone.hosts=2");
    assert_refused("tier 'cloud' needs positions", scenario, "--set",
                   "platform.tiers.station.parent=nearest");
    assert_refused("only the bottom tier, 'phone', can move", scenario, "--set",
                   "platform.tiers.station.mobility=random_waypoint");
    assert_refused("flow does not support this key", scenario, "--set", "network.model=flow");
    write_test_file("trace.csv", "time,host,latitude,longitude\n0,a,0,0\n0,a,1,1\n");
    assert_refused("lines 2 and 3 give host 'a' two positions", scenario);
    write_test_file("trace.csv", "time,host,latitude,longitude\n0,phone-0,0,0\n9,phone-O,1,1\n");
    assert_refused("host 'phone-O' is not in the moving tier", scenario);
    write_test_file("trace.csv", "time,host,latitude,longitude\n0,station-0,0,0\n");
    assert_refused("host 'station-0' is not in the moving tier", scenario);
    write_test_file("stations.csv", "latitude,longitude\n144.9,-37.8\n");
    assert_refused("latitude 144.9 and longitude -37.8 are not a position", scenario);
}

static struct ebb_geo_point sample_point(struct ebb_random *random) {
    /* A coarse lattice, so that there are ties and duplicates. */
    const double latitude = 0.01 * ebb_random_below(random, 20);
    return ebb_make_point(latitude, 0.01 * ebb_random_below(random, 20));
}

TEST(the_point_index_agrees_with_a_linear_search) {
    struct ebb_random random = ebb_random_stream(1, "points", 0);
    struct ebb_geo_point points[200];
    for (uint32_t count = 1; count <= EBB_COUNT(points); count++) {
        points[count - 1] = sample_point(&random);
        const struct ebb_point_index index =
            ebb_create_point_index(get_test_arena(), points, count);
        for (size_t trial = 0; trial < 50; trial++) {
            const struct ebb_geo_point point = sample_point(&random);
            uint32_t expected = 0;
            for (uint32_t i = 1; i < count; i++) {
                expected = ebb_get_squared_chord(points[i], point) <
                                   ebb_get_squared_chord(points[expected], point)
                               ? i
                               : expected;
            }
            assert_int_equal(ebb_find_nearest_point(&index, point), expected);
        }
    }
}

constexpr size_t STATION_COUNT = 12;
constexpr size_t WAYPOINT_COUNT = 11; /* 20 s apart */
constexpr double RANGE_UNITS = 2;

struct plane_point {
    double x;
    double y;
};

/* Appends `count` random rows near latitude and longitude 0, where the Earth is flat to 1e-8. */
static void sample_rows(struct ebb_random *random, struct plane_point *points, size_t count,
                        struct ebb_text *rows) {
    ebb_text_add(rows, "time,host,longitude,latitude\n");
    for (size_t i = 0; i < count; i++) {
        points[i].x = 10 * ebb_random_uniform(random);
        points[i].y = 10 * ebb_random_uniform(random);
        ebb_text_add(rows, "%zu,phone-0,%.12f,%.12f\n", 20 * i, points[i].x / 1000,
                     points[i].y / 1000);
    }
}

/* Returns twice the index of the nearest station, plus 1 if it is in range. */
static size_t poll_connection(const struct plane_point *stations,
                              const struct plane_point *waypoints, double time) {
    const struct plane_point *leg = &waypoints[(size_t)(time / 20)];
    const double fraction = fmod(time, 20) / 20;
    size_t nearest = 0;
    double min_distance = INFINITY;
    for (size_t i = 0; i < STATION_COUNT; i++) {
        const double distance = hypot(leg[0].x + fraction * (leg[1].x - leg[0].x) - stations[i].x,
                                      leg[0].y + fraction * (leg[1].y - leg[0].y) - stations[i].y);
        nearest = distance < min_distance ? i : nearest;
        min_distance = fmin(min_distance, distance);
    }
    return 2 * nearest + (min_distance <= RANGE_UNITS);
}

TEST(handovers_on_random_paths_agree_with_polling) {
    constexpr double STEP = 0.002;
    for (uint64_t seed = 0; seed < 5; seed++) {
        struct ebb_random random = ebb_random_stream(seed, "paths", 0);
        struct plane_point stations[STATION_COUNT];
        struct plane_point waypoints[WAYPOINT_COUNT];
        struct ebb_text files[] = {{.arena = get_test_arena()}, {.arena = get_test_arena()}};
        sample_rows(&random, stations, STATION_COUNT, &files[0]);
        sample_rows(&random, waypoints, WAYPOINT_COUNT, &files[1]);
        write_test_file("stations.csv", ebb_text_string(&files[0]));
        write_test_file("trace.csv", ebb_text_string(&files[1]));
        const struct execution results =
            run_scenario(ROAD "probe: {}", "--set", "platform.tiers.station.hosts=12", "--set",
                         ebb_format(get_test_arena(), "platform.tiers.phone.range=%.6fm",
                                    RANGE_UNITS * UNIT_METERS),
                         TRACE_HANDOVERS);
        const struct column times = read_table_column(results, "trace.csv", "time");
        const struct column parents = read_table_column(results, "trace.csv", "from_host");
        const struct column details = read_table_column(results, "trace.csv", "detail");
        assert_true(times.count > 20);
        size_t row = 0;
        size_t connection = poll_connection(stations, waypoints, 0);
        for (size_t step = 0; step < 100'000; step++) {
            for (; row < times.count && times.values[row] <= STEP * (double)step; row++) {
                connection = 2 * strtoul(parents.texts[row] + strlen("station-"), NULL, 10) +
                             (strcmp(details.texts[row], "joins") == 0);
            }
            assert_int_equal(connection, poll_connection(stations, waypoints, STEP * (double)step));
        }
    }
}

/* Four stations on a grid divide a square into quadrants. Two uniform points are on different sides
 * of each dividing line with probability 1/2, so a leg has one handover on average, and its mean
 * length is 0.521405 times the side. */
TEST(random_waypoints_hand_over_at_the_analytical_rate) {
    const struct execution results =
        run_scenario(PROBE "duration: 10000s\nprobe: {}\nplatform:\n  tiers:\n"
                           "    - {name: station, hosts: 4, positions: {grid: 1km}}\n"
                           "    - {name: phone, hosts: 100, positions: {uniform: 1km},\n"
                           "       mobility: {random_waypoint: {speed: 20m/s, pause: 10s}}}\n");
    const double expected = 100 * 10'000 / (521.405 / 20 + 10);
    assert_near(read_metric(results, "platform.handovers"), expected, 0.015 * expected);
}

#define MOVING_TABLES                                                                              \
    "duration: 100s\nplatform:\n  tiers:\n    - {name: cloud, hosts: 1}\n"                         \
    "    - {name: station, hosts: 4, positions: {grid: 1km}}\n"                                    \
    "    - {name: phone, hosts: 30, positions: {uniform: 1km}, handover_time: 1s,\n"               \
    "       mobility: {random_waypoint: {speed: 50m/s}}}\n"                                        \
    "rewriting:\n  tables: {readings: {generate: readings, rows: 3000}}\n  start: 10s\n"           \
    "  queries: {count: 'SELECT count(*), sum(power) FROM readings'}\n"

/* Without a timeout, retransmissions reach each phone in its new cell. */
TEST(a_query_over_moving_hosts_is_right_or_reported_incomplete) {
    const struct execution complete = run_scenario(MOVING_TABLES);
    assert_true(read_metric(complete, "network.dropped.route") > 0);
    assert_near(read_metric(complete, "rewriting.accuracy"), 1, 0);
    assert_near(read_metric(complete, "rewriting.incomplete"), 0, 0);
    const struct execution partial = run_scenario(MOVING_TABLES, "--set", "rewriting.timeout=100ms",
                                                  "--set", "platform.tiers.phone.range=200m");
    assert_true(read_metric(partial, "rewriting.completeness") < 1);
    assert_near(read_metric(partial, "rewriting.incomplete"), 1, 0);
}

static double get_haversine_meters(struct column latitudes, struct column longitudes, size_t row,
                                   double latitude, double longitude) {
    constexpr double RADIANS = M_PI / 180;
    const double north = sin((latitudes.values[row] - latitude) * RADIANS / 2);
    const double east = sin((longitudes.values[row] - longitude) * RADIANS / 2);
    const double scale = cos(latitudes.values[row] * RADIANS) * cos(latitude * RADIANS);
    return 2 * 6371e3 * asin(sqrt(north * north + scale * east * east));
}

/* Each user sends to its nearest site, which takes one link if that is its parent. */
TEST(melbourne_users_join_the_nearest_site_within_range) {
    const char *sites = require_data_file("melbourne/sites.csv");
    const char *users = require_data_file("melbourne/users.csv");
    const struct column site_latitudes = read_csv_column(sites, "LATITUDE");
    const struct column site_longitudes = read_csv_column(sites, "LONGITUDE");
    const struct column latitudes = read_csv_column(users, "Latitude");
    const struct column longitudes = read_csv_column(users, "Longitude");
    struct ebb_text script = {.arena = get_test_arena()};
    size_t in_range_count = 0;
    for (size_t user = 0; user < latitudes.count; user++) {
        size_t nearest = 0;
        double min_distance = INFINITY;
        for (size_t site = 0; site < site_latitudes.count; site++) {
            const double distance =
                get_haversine_meters(site_latitudes, site_longitudes, site, latitudes.values[user],
                                     longitudes.values[user]);
            nearest = distance < min_distance ? site : nearest;
            min_distance = fmin(min_distance, distance);
        }
        in_range_count += min_distance <= 80;
        ebb_text_add(&script, "{node: %zu, to: %zu}, ", site_latitudes.count + user, nearest);
    }
    const struct execution results = run_scenario(ebb_format(
        get_test_arena(),
        PROBE "duration: 1s\nplatform:\n  latency: 5ms\n  bandwidth: 8Mbps\n  tiers:\n"
              "    - {name: site, hosts: 125, positions: '%s'}\n"
              "    - {name: user, hosts: 816, positions: '%s', range: 80m}\nprobe: {script: [%s]}",
        sites, users, ebb_text_string(&script)));
    assert_true(in_range_count > 100 && in_range_count < 800);
    assert_near(read_metric(results, "network.delivered"), (double)in_range_count, 0);
    assert_near(read_metric(results, "network.delay"), 0.006, 1e-9);
}

TEST(hosts_attach_to_the_nearest_router) {
    write_test_file("hosts.csv", "latitude,longitude\n47.6,-122.3\n40.7,-74\n");
    const struct execution results = run_scenario(ebb_format(
        get_test_arena(),
        PROBE "duration: 1s\nprobe: {script: [{to: 1}]}\nplatform: {hosts: 2, attach: nearest, "
              "positions: hosts.csv, backbone: {graph: '%s'}}",
        require_data_file("topologies/Abilene.graphml")));
    const char *links = read_test_file(get_run_path(results, 0, "links.csv"));
    assert_non_null(strstr(links, "host-0,host-0,Seattle,"));
    assert_non_null(strstr(links, "host-1,New York,host-1,"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handovers_on_a_straight_path_happen_halfway_between_stations),
        cmocka_unit_test(handovers_of_a_host_that_is_down_are_not_counted),
        cmocka_unit_test(check_reports_a_handover_time_without_mobility),
        cmocka_unit_test(a_host_out_of_range_is_disconnected),
        cmocka_unit_test(a_handover_drops_the_packets_in_flight_and_those_during_it),
        cmocka_unit_test(a_consecutive_parent_does_not_change),
        cmocka_unit_test(a_long_leg_follows_the_surface),
        cmocka_unit_test(traces_as_people_write_them_give_the_same_handovers),
        cmocka_unit_test(bad_positions_are_refused_with_their_cause),
        cmocka_unit_test(the_point_index_agrees_with_a_linear_search),
        cmocka_unit_test(handovers_on_random_paths_agree_with_polling),
        cmocka_unit_test(random_waypoints_hand_over_at_the_analytical_rate),
        cmocka_unit_test(a_query_over_moving_hosts_is_right_or_reported_incomplete),
        cmocka_unit_test(melbourne_users_join_the_nearest_site_within_range),
        cmocka_unit_test(hosts_attach_to_the_nearest_router),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
