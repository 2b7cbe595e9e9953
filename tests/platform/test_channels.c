/* Shared channels, against analytical results. */
#include "network/scenarios.h"
#include "simulation/probe.h"

/* One byte per microsecond. Hosts 1 to 4 are the phones. */
#define CELL                                                                                       \
    "platform:\n  latency: 5ms\n  bandwidth: 8Mbps\n  tiers:\n"                                    \
    "    - {name: station, hosts: 1}\n    - {name: phone, hosts: 4, medium: shared}\n"

static double read_link_value(struct execution results, const char *link, const char *column) {
    const struct column names = read_table_column(results, "links.csv", "link");
    size_t row = 0;
    while (row < names.count && strcmp(names.texts[row], link) != 0) {
        row++;
    }
    require_that(row < names.count, "links.csv has no link %s", link);
    return read_table_column(results, "links.csv", column).values[row];
}

TEST(the_hosts_of_a_cell_transmit_one_at_a_time) {
    const char *scenario = PROBE CELL "duration: 1s\nprobe: {script: [{node: 1, to: 0}, "
                                      "{node: 2, to: 0}, {node: 3, to: 0}]}";
    assert_times(run_scenario(scenario), "receive", 0, 0.006, 0.007, 0.008);
    assert_times(run_scenario(scenario, "--set", "platform.tiers.phone.medium=dedicated"),
                 "receive", 0, 0.006, 0.006, 0.006);
}

TEST(a_channel_is_half_duplex) {
    const struct execution results = run_scenario(
        PROBE CELL
        "duration: 1s\nprobe: {script: [{node: 1, to: 0}, {at: 0.1ms, node: 0, to: 2}]}");
    assert_times(results, "receive", 0, 0.006);
    assert_times(results, "receive", 2, 0.007);
}

TEST(a_message_within_a_cell_uses_the_channel_twice) {
    const struct execution results =
        run_scenario(PROBE CELL "duration: 1s\nprobe: {script: [{node: 1, to: 2}]}");
    assert_times(results, "receive", 2, 0.012);
    assert_near(read_link_value(results, "channel/station-0", "bytes"), 2000, 0);
    assert_near(read_link_value(results, "channel/station-0", "utilization"), 0.002, 1e-9);
}

TEST(a_saturated_channel_carries_its_bandwidth_for_any_number_of_hosts) {
    static const char *const host_counts[] = {"platform.tiers.phone.hosts=2",
                                              "platform.tiers.phone.hosts=10"};
    for (size_t i = 0; i < EBB_COUNT(host_counts); i++) {
        const struct execution results = run_scenario(
            POISSON_PLUGIN CELL "duration: 10s\nnetwork: {buffer: 20kB}\n"
                                "poisson: {senders: phone, receivers: station, rate: 1000, "
                                "size: 972B, until: 10s}",
            "--set", host_counts[i]);
        assert_near(read_metric(results, "network.delivered"), 10'000, 10);
        assert_near(read_link_value(results, "channel/station-0", "utilization"), 1, 0.001);
        assert_counts_add_up(results);
    }
}

/* With one packet in turn, n hosts get n / sum(1 / rate) in total: the performance anomaly of
 * Heusse, Rousseau, Berger-Sabbatel and Duda. Here the two rates are the two directions'. */
TEST(each_packet_occupies_the_channel_at_its_own_rate) {
    const struct execution results =
        run_scenario(PROBE CELL "duration: 1s\nprobe: {script: [{node: 1, to: 0, count: 50}, "
                                "{at: 1ms, node: 0, to: 2, count: 50}]}",
                     "--set", "platform.tiers.phone.upload_bandwidth=2Mbps");
    assert_near(read_events(results, "receive", 2, "time").values[49],
                0.005 + 50 * 0.004 + 50 * 0.001, 1e-6);
    assert_near(read_link_value(results, "channel/station-0", "utilization"), 0.25, 1e-6);
}

/* Host 1 takes 4 ms for each of its 100 packets, from 2.5 ms on. Those of host 2, and the station's
 * at four times the rate, wait behind them. */
#define BACKLOGGED_CELL                                                                            \
    PROBE CELL "duration: 0.2s\nobserve: {hosts: true}\n"                                          \
               "probe: {script: [{node: 1, to: 0, count: 100},\n"                                  \
               "  {at: 1ms, node: 2, to: 0, count: 10}, {at: 2ms, node: 0, to: 3, count: 50}]}"
#define SLOW_UPLINKS "--set", "platform.tiers.phone.upload_bandwidth=2Mbps"

TEST(waiting_packets_do_not_count_as_transmitted) {
    const struct execution results = run_scenario(BACKLOGGED_CELL, SLOW_UPLINKS);
    assert_near(read_link_value(results, "channel/station-0", "bytes"), 50'000, 0);
    assert_near(read_link_value(results, "channel/station-0", "utilization"), 197.5 / 200, 1e-9);
    assert_near(read_link_value(results, "channel/station-0", "max_queue_bytes"), 159'000, 0);
    assert_near(read_link_value(results, "phone-0", "bytes"), 50'000, 0);
    assert_near(read_link_value(results, "phone-1", "utilization"), 0, 0);
    assert_near(read_link_value(results, "phone-1", "max_queue_bytes"), 10'000, 0);
}

TEST(waiting_packets_use_no_energy) {
    const struct column energies = read_table_column(run_scenario(BACKLOGGED_CELL, SLOW_UPLINKS),
                                                     "hosts.csv", "transmission_energy");
    assert_near(energies.values[1], 0.1975, 1e-9);
    assert_near(energies.values[2] + energies.values[3], 0, 0);
}

TEST(an_outage_of_a_channel_empties_the_queues_of_its_hosts) {
    static const char *const outages[] = {
        "faults.events=[{at: 12ms, cut: {links: ['channel/*']}, for: 1ms}]",
        "faults.events=[{at: 12ms, crash: {hosts: [station-0]}, for: 1ms}]"};
    for (size_t i = 0; i < EBB_COUNT(outages); i++) {
        const struct execution results = run_scenario(
            PROBE CELL "duration: 1s\nnetwork: {buffer: 100kB}\nobserve: {hosts: true}\n"
                       "probe: {script: [{node: 1, to: 0, count: 100},\n"
                       "  {at: 20ms, node: 1, to: 0, count: 100}]}",
            "--set", outages[i]);
        assert_near(read_metric(results, "network.dropped.buffer"), 0, 0);
        assert_near(read_link_value(results, "phone-0", "bytes"), 110'000, 0);
        assert_near(read_link_value(results, "channel/station-0", "utilization"), 0.1095, 1e-9);
        assert_near(read_table_column(results, "hosts.csv", "transmission_energy").values[1], 0.11,
                    0.001);
    }
}

/* The Pollaczek-Khinchine formula, for a service time of 1 ms and a utilization of 0.6. */
TEST(a_channel_is_an_md1_queue) {
    const struct execution results = run_scenario(
        POISSON_PLUGIN CELL "duration: 301s\npoisson: {senders: phone, receivers: station, "
                            "rate: 150, size: 972B, until: 300s}");
    assert_near(read_metric(results, "poisson.mean_delay"), 0.005 + 0.001 * (1 + 0.6 / 0.8), 4e-5);
}

TEST(each_parent_has_its_own_channel) {
    const struct execution results = run_scenario(
        PROBE CELL "duration: 1s\nprobe: {script: [{node: 2, to: 0}, {node: 5, to: 1}]}", "--set",
        "platform.tiers.station.hosts=2");
    assert_times(results, "receive", -1, 0.006, 0.006);
}

TEST(the_hosts_of_a_star_can_share_a_channel) {
    const struct execution results =
        run_scenario(PROBE STAR "duration: 1s\nprobe: {script: [{to: 1}, {node: 2, to: 3}]}",
                     "--set", "platform.medium=shared");
    assert_times(results, "receive", -1, 0.012, 0.013);
    assert_near(read_link_value(results, "channel/hub", "packets"), 4, 0);
}

TEST(a_cut_selects_a_channel_or_one_host_on_it) {
    const char *scenario = PROBE CELL "duration: 1s\nprobe: {script: [{at: 0.2s, node: 1, to: 0}, "
                                      "{at: 0.2s, node: 2, to: 0}]}";
    const struct execution host =
        run_scenario(scenario, "--set", "faults.events=[{at: 0.1s, cut: {uplinks: [phone-0]}}]");
    assert_near(read_metric(host, "network.dropped.route"), 1, 0);
    const struct execution channel =
        run_scenario(scenario, "--set", "faults.events=[{at: 0.1s, cut: {links: ['channel/*']}}]");
    assert_near(read_metric(channel, "network.dropped.route"), 2, 0);
}

TEST(flow_refuses_a_shared_medium) {
    assert_refused("medium: network.model flow does not support this key; express does",
                   PROBE CELL "duration: 1s\nprobe: {}\nnetwork: {model: flow}");
}

#define WIFI_STATIONS                                                                              \
    "<host id='a' speed='1Gf'/><host id='b' speed='1Gf'/><host id='c' speed='1Gf'/>"               \
    "<link id='air' sharing_policy='WIFI' bandwidth='8Mbps,1Mbps' latency='0s'/>"

TEST(a_wifi_zone_is_a_shared_channel) {
    write_platform_xml(
        "", "<zone id='cell' routing='Wifi'><prop id='access_point' value='c'/>" WIFI_STATIONS
            "</zone>");
    FOR_EACH_BACKEND(network) {
        const char *scenario =
            PROBE "duration: 1s\nplatform: {file: platform.xml}\n"
                  "probe: {script: [{to: 2}, {node: 1, to: 2}, {at: 0.5s, to: 1}]}";
        const struct execution results = run_scenario(scenario, "--set", network);
        assert_times(results, "receive", 2, select_expected(network, 0.001, 0.002), 0.002);
        assert_times(results, "receive", 1, 0.502);
    }
}

TEST(a_wifi_zone_needs_no_access_point) {
    write_platform_xml("", "<zone id='cell' routing='Wifi'>" WIFI_STATIONS "</zone>");
    assert_times(run_scenario(PROBE "duration: 1s\nplatform: {file: platform.xml}\n"
                                    "probe: {script: [{to: 2}]}"),
                 "receive", 2, 0.002);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_of_a_cell_transmit_one_at_a_time),
        cmocka_unit_test(a_channel_is_half_duplex),
        cmocka_unit_test(a_message_within_a_cell_uses_the_channel_twice),
        cmocka_unit_test(a_saturated_channel_carries_its_bandwidth_for_any_number_of_hosts),
        cmocka_unit_test(each_packet_occupies_the_channel_at_its_own_rate),
        cmocka_unit_test(waiting_packets_do_not_count_as_transmitted),
        cmocka_unit_test(waiting_packets_use_no_energy),
        cmocka_unit_test(an_outage_of_a_channel_empties_the_queues_of_its_hosts),
        cmocka_unit_test(a_channel_is_an_md1_queue),
        cmocka_unit_test(each_parent_has_its_own_channel),
        cmocka_unit_test(the_hosts_of_a_star_can_share_a_channel),
        cmocka_unit_test(a_cut_selects_a_channel_or_one_host_on_it),
        cmocka_unit_test(flow_refuses_a_shared_medium),
        cmocka_unit_test(a_wifi_zone_is_a_shared_channel),
        cmocka_unit_test(a_wifi_zone_needs_no_access_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
