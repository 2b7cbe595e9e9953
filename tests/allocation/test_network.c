/* Allocation under congestion, loss and topology faults. */
#include "support/program.h"

TEST(overloaded_backhaul_lowers_recall_under_both_network_models) {
    const struct execution results =
        run_scenario("duration: 80s\n"
                     "platform:\n"
                     "  tiers:\n"
                     "    - {name: cloud, hosts: 1}\n"
                     "    - {name: gateway, hosts: 2, latency: 20ms, bandwidth: 100kbps}\n"
                     "    - {name: sensor, hosts: 200, latency: 5ms, bandwidth: 10Mbps}\n"
                     "allocation: {strategy: all, queries: {per_batch: 20}, timeout: 200ms}\n"
                     "sweep: {network.model: [express, flow]}\n");
    const struct column recalls = read_runs_column(results, "allocation.recall");
    assert_near(recalls.values[0], 0.2, 0.2);
    assert_near(recalls.values[1], 0.2, 0.2);
    assert_contains(read_table_column(results, "links.csv", "link").texts[0], "gateway");
}

TEST(no_row_is_reached_through_crashed_gateways) {
    const struct execution results =
        run_scenario("duration: 200s\n"
                     "platform:\n"
                     "  tiers:\n"
                     "    - {name: cloud, hosts: 1}\n"
                     "    - {name: gateway, hosts: 4, latency: 20ms, bandwidth: 10Mbps}\n"
                     "    - {name: sensor, hosts: 32, latency: 5ms, bandwidth: 250kbps}\n"
                     "allocation:\n"
                     "cases:\n"
                     "  healthy:\n"
                     "  down: {faults.events: [{at: 0s, tier: gateway, crash: 100%}]}\n");
    assert_near(read_runs_column(results, "allocation.recall").values[0], 1, 0);
    assert_near(read_runs_column(results, "allocation.recall").values[1], 0, 0);
    assert_true(isnan(read_runs_column(results, "allocation.latency").values[1]));
    assert_near(read_runs_column(results, "allocation.answer_error").values[1], 1, 0);
    assert_true(read_runs_column(results, "network.dropped").values[1] > 0);
}

/* A datagram exchange succeeds with probability 0.9^2. */
TEST(loss_does_not_affect_signatures_or_reliable_queries) {
    const struct execution results =
        run_scenario("platform: {hosts: 30}\nnetwork: {loss: 10%}\n"
                     "allocation: {timeout: 30s, queries: {margin: 25%}}\n"
                     "sweep: {allocation.query_transport: [datagram, reliable]}\n");
    const struct column coverages = read_runs_column(results, "allocation.coverage");
    const struct column recalls = read_runs_column(results, "allocation.recall");
    assert_near(coverages.values[0], 1, 0.005);
    assert_near(recalls.values[0], 0.81, 0.03);
    assert_near(recalls.values[1], 1, 0.005);
}

/* The outage outlasts the transport's retransmissions, and all later signatures are suppressed. */
TEST(signature_is_resent_after_transport_failure) {
    const struct column recalls = read_series_column(
        run_scenario("duration: 1h\n"
                     "platform: {hosts: 3}\n"
                     "faults: {events: [{at: 0s, cut: {uplinks: [1]}, for: 30min}]}\n"
                     "allocation:\n"
                     "  update_threshold: 1e9\n"
                     "  strategy: bounds\n"
                     "  queries: {per_batch: 1, centre: [[50, 50]], width: 1000}\n"),
        0, "allocation.recall");
    assert_near(recalls.values[0], 0.5, 0);
    assert_near(recalls.values[recalls.count - 1], 1, 0);
}

TEST(missing_route_is_found_by_check) {
    write_test_file(
        "platform.xml",
        "<?xml version='1.0'?>\n"
        "<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
        "<platform version='4.1'><zone id='z' routing='Full'>\n"
        "<host id='a' speed='1Gf'/><host id='b' speed='1Gf'/><host id='c' speed='1Gf'/>\n"
        "<link id='l' bandwidth='1MBps' latency='1ms'/>\n"
        "<route src='a' dst='b'><link_ctn id='l'/></route>\n"
        "</zone></platform>\n");
    assert_refused("no route", "platform: {file: platform.xml}\nallocation:\n");
}

/* With `observe.hosts`, packets take the general path instead of that of a uniform star. */
TEST(energy_is_independent_of_the_packet_path) {
    const struct execution results =
        run_scenario("platform: {hosts: 12, bandwidth: 3Mbps}\nnetwork: {mtu: 200B}\n"
                     "allocation: {data: {dimensions: 12, batches: 2}, queries: {per_batch: 40,\n"
                     "  near_data: {columns: 12, width: 2}}}\n",
                     "--sweep", "observe.hosts=false,true");
    assert_true(read_table_column(results, "nodes.csv", "energy_transmission").values[0] > 0);
    assert_string_equal(read_test_file(get_run_path(results, 0, "nodes.csv")),
                        read_test_file(get_run_path(results, 1, "nodes.csv")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energy_is_independent_of_the_packet_path),
        cmocka_unit_test(overloaded_backhaul_lowers_recall_under_both_network_models),
        cmocka_unit_test(no_row_is_reached_through_crashed_gateways),
        cmocka_unit_test(loss_does_not_affect_signatures_or_reliable_queries),
        cmocka_unit_test(signature_is_resent_after_transport_failure),
        cmocka_unit_test(missing_route_is_found_by_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
