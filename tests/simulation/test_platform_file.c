/* Platforms in SimGrid's XML, with its own profiles. */
#include "simulation/probe.h"

#define SCENARIO PROBE "duration: 9s\nplatform: {file: platform.xml}\n"

/* Hosts a, b and c, of which c has no route. */
static void write_platform(const char *a, const char *b, const char *c, const char *link) {
    write_platform_xml("", ebb_format(get_test_arena(),
                                      "<zone id='z' routing='Full'>\n"
                                      "<!-- <link state_file='nothing'/> -->\n"
                                      "<host id='a' speed='1Gf' %s/><host id='b' speed='1Gf' %s/>\n"
                                      "<host id='c' speed='1Gf' %s/>\n"
                                      "<link id='l' bandwidth='1MBps' latency='10ms' %s/>\n"
                                      "<route src='a' dst='b'><link_ctn id='l'/></route></zone>",
                                      a, b, c, link));
}

TEST(routes_come_from_the_file) {
    write_platform("", "", "", "");
    FOR_EACH_BACKEND(network) {
        assert_times(run_scenario(SCENARIO "probe: {script: [{to: 1}]}", "--set", network),
                     "receive", 1, 0.011);
        const struct execution failed =
            ebbsim("run", write_test_file("missing.yaml", SCENARIO "probe: {script: [{to: 2}]}"),
                   "--set", network, "--no-plots");
        assert_int_equal(failed.status, 2);
        assert_contains(failed.err, "no route from a to c");
    }
    assert_refused("no route from a to c", SCENARIO "probe: {needs_routes: true}");
}

TEST(hosts_follow_their_state_profiles) {
    write_test_file("a.txt", "1 0\n2 1\n");
    write_test_file("b.txt", "0 0\n0.25 1\n1.5 0\n2.5 1\n8 0\n");
    write_test_file("c.txt", "1 0\n");
    write_platform("state_file='a.txt'", "state_file='b.txt'", "state_file='c.txt'", "");
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            SCENARIO "probe: {script: [{to: 1}, {at: 0.5s, to: 1, bytes: 900000}, {flops: 2Gf},\n"
                     "  {at: 1.2s}, {at: 5s, to: 1}, {at: 7.9s, to: 1, bytes: 900000}]}",
            "--set", network);
        assert_times(results, "start", 1, 0.25);
        assert_times(results, "recover", -1, 2, 2.5);
        assert_times(results, "computed", 0, 4);
        assert_times(results, "receive", 1, 5.011);
        assert_near(read_metric(results, "network.dropped"), 3, 0);
        assert_near(read_metric(results, "probe.up"), 1, 0);
        assert_counts_add_up(results);
    }
}

TEST(a_run_ends_when_every_host_stays_off) {
    write_test_file("a.txt", "1 0\n");
    write_platform("state_file='a.txt'", "state_file='a.txt'", "state_file='a.txt'", "");
    const struct execution results =
        run_scenario(SCENARIO "probe: {script: [{to: 1, bytes: 5000000}, {at: 2s, to: 1}]}");
    assert_near(read_metric(results, "network.dropped"), 1, 0);
    assert_near(read_metric(results, "probe.end"), 9, 0);
}

TEST(a_speed_profile_slows_a_computation) {
    write_test_file("speed.txt", "0 1\n1 0.5\n");
    write_platform("speed_file='speed.txt'", "", "", "");
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            SCENARIO "probe: {energy: true, script: [{flops: 2Gf}]}", "--set", network);
        assert_times(results, "computed", 0, 3);
        assert_near(read_metric(results, "probe.computation"), 3 * 5, 1e-6);
    }
}

TEST(links_follow_their_state_profiles) {
    write_test_file("link.txt", "1 0\n2 1\n");
    write_platform("", "", "", "state_file='link.txt'");
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            SCENARIO
            "probe: {script: [{to: 1, bytes: 5000000}, {at: 1.5s, to: 1}, {at: 3s, to: 1}]}",
            "--set", network, "--trace", "event=drop");
        assert_times(results, "receive", 1, 3.011);
        assert_near(read_metric(results, "network.dropped.route"), 2, 0);
        assert_contains(read_log(results), "route failed at link l");
        assert_contains(read_test_file(get_run_path(results, 0, "run.json")), "link.txt");
    }
}

TEST(a_transfer_follows_rises_and_falls_in_bandwidth) {
    write_test_file("link.txt", "1 4e6\n3 5e5\n");
    write_platform("", "", "", "bandwidth_file='link.txt'");
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            SCENARIO "probe: {script: [{to: 1, bytes: 3e6}, {at: 2.5s, to: 1, bytes: 3e6}]}",
            "--set", network);
        /* flow spends the 10 ms of latency before it sends, at the earlier bandwidth. */
        const struct column times = read_events(results, "receive", 1, "time");
        assert_int_equal(times.count, 2);
        assert_near(times.values[0], select_expected(network, 1.51, 1.5025), 1e-5);
        assert_near(times.values[1], select_expected(network, 5.01, 5.08), 1e-5);
    }
}

TEST(links_follow_their_latency_profiles) {
    write_test_file("link.txt", "1 0.5\n");
    write_platform("", "", "", "latency_file='link.txt'");
    FOR_EACH_BACKEND(network) {
        assert_times(
            run_scenario(SCENARIO "probe: {script: [{to: 1}, {at: 2s, to: 1}]}", "--set", network),
            "receive", 1, 0.011, 2.501);
    }
}

TEST(links_follow_their_sharing_policies) {
    static const struct {
        const char *policy;
        const char *direction;
        double last_arrival;
    } cases[] = {{"SHARED", "NONE", 3}, {"SPLITDUPLEX", "UP", 2}, {"FATPIPE", "NONE", 1}};
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        write_platform_xml(
            "",
            ebb_format(
                get_test_arena(),
                "<zone id='z' routing='Full'><host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>"
                "<link id='l' bandwidth='1MBps' latency='1ms' sharing_policy='%s'/>"
                "<route src='a' dst='b'><link_ctn id='l' direction='%s'/></route></zone>",
                cases[i].policy, cases[i].direction));
        FOR_EACH_BACKEND(network) {
            const struct column times =
                read_events(run_scenario(SCENARIO "probe: {script: [{to: 1, count: 2, bytes: 1e6}, "
                                                  "{node: 1, to: 0, bytes: 1e6}]}",
                                         "--set", network),
                            "receive", -1, "time");
            assert_near(times.values[2], cases[i].last_arrival + 0.001, 1e-5);
        }
    }
}

/* The route from a to c is ab1, ab2, bc. Cutting all of them shows which comes first. */
TEST(routes_through_other_hosts_are_in_order_and_need_those_hosts) {
    for (const char *const *routing = ARGV("Floyd", "Dijkstra", "DijkstraCache"); *routing != NULL;
         routing++) {
        write_platform_xml(
            "", ebb_format(
                    get_test_arena(),
                    "<zone id='z' routing='%s'><host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>"
                    "<host id='c' speed='1Gf'/><link id='ab1' bandwidth='1MBps' latency='1ms'/>"
                    "<link id='ab2' bandwidth='1MBps' latency='1ms'/><link id='bc' "
                    "bandwidth='1MBps' latency='1ms'/>"
                    "<route src='a' dst='b'>\n<link_ctn id='ab1'/>\n<link_ctn id='ab2'/>\n</route>"
                    "<route src='b' dst='c'><link_ctn id='bc'/></route></zone>",
                    *routing));
        const struct execution results = run_scenario(
            SCENARIO "faults: {events: [{at: 1s, for: 1s, cut: {links: ['*']}},\n"
                     "  {at: 3s, for: 1s, cut: {links: ['ab*']}}, {at: 5s, crash: {hosts: [b]}}]}\n"
                     "probe: {script: [{to: 2}, {at: 1.5s, to: 2}, {at: 3.5s, node: 2, to: 0}, "
                     "{at: 6s, to: 2}]}",
            "--trace", "event=drop");
        assert_times(results, "receive", 2, 0.006);
        assert_contains(read_log(results), "probe.node[0]: route failed at link ab1");
        assert_contains(read_log(results), "probe.node[2]: route failed at link ab2");
        assert_near(read_metric(results, "network.dropped.host"), 1, 0);
    }
}

TEST(check_finds_zones_without_routing_and_hosts_without_speed) {
    for (const char *const *routing = ARGV("None", "Vivaldi"); *routing != NULL; routing++) {
        write_platform_xml("", ebb_format(get_test_arena(),
                                          "<zone id='z' routing='%s'><host id='a' "
                                          "speed='1Gf'/><host id='b' speed='1Gf'/></zone>",
                                          *routing));
        assert_refused("no route from a to b", SCENARIO "probe: {needs_routes: true}");
    }
    write_platform_xml("", "<zone id='z' routing='Full'><host id='a' speed='0f'/></zone>");
    assert_refused("host 'a' has a speed of 0", SCENARIO "probe: {needs_routes: true}");
    FOR_EACH_BACKEND(network) {
        const struct execution failed = ebbsim(
            "run", write_test_file("speed.yaml", SCENARIO "probe: {script: [{at: 1s, flops: 1f}]}"),
            "--set", network, "--no-plots");
        assert_int_equal(failed.status, 2);
        assert_contains(failed.err, "needs a speed above 0 on host a");
    }
}

TEST(tracing_options_write_no_file) {
    write_platform_xml("", "<config><prop id='tracing' value='yes'/><prop id='tracing/filename' "
                           "value='stray.trace'/></config>"
                           "<zone id='z' routing='Full'><host id='a' speed='1Gf'/></zone>");
    run_scenario(SCENARIO "probe: {}");
    assert_false(test_file_exists("stray.trace"));
}

TEST(an_invalid_file_is_refused_with_its_cause) {
    write_platform("speeed='1'", "", "", "");
    const char *message = assert_refused("SimGrid refuses", SCENARIO "probe: {}");
    assert_contains(message, "speeed");
    assert_null(strstr(message, "acktrace"));
    write_platform("state_file='absent.txt'", "", "", "");
    assert_refused("absent.txt", SCENARIO "probe: {}");
    write_test_file("state.txt", "1 0\n");
    write_platform("", "", "", "sharing_policy='SPLITDUPLEX' state_file='state.txt'");
    assert_refused("platform.xml:7: SimGrid cannot apply a state profile", SCENARIO "probe: {}");
    write_test_file("platform.xml", "<platform version='4.1'/>");
    assert_refused("has no <zone>", SCENARIO "probe: {}");
}

TEST(tiers_without_parents_are_in_the_order_of_the_file) {
    write_platform_xml("", "<zone id='z' routing='Full'>"
                           "<host id='s' speed='2Gf'><prop value='server' id='tier'/></host>"
                           "<host id='e' speed='1Gf'><prop id='tier' value='edge'/></host>"
                           "<host id='a' speed='4Gf'><prop id='parent' value='e'/></host></zone>");
    const struct execution results =
        run_scenario(SCENARIO "faults: {events: [{at: 0s, crash: 1, tier: level1}]}\n"
                              "probe: {script: [{flops: 2Gf}]}");
    assert_times(results, "computed", 0, 1);
    assert_near(read_metric(results, "probe.up"), 2, 0);
    write_platform_xml("", "<zone id='z' routing='Full'><prop id='tier' value='edge'/>"
                           "<host id='a' speed='1Gf'/></zone>");
    assert_refused("a tier that no host has", SCENARIO "probe: {}");
}

TEST(a_computation_takes_one_core_in_the_power_state_of_its_host) {
    write_platform_xml(
        "", "<zone id='z' routing='Full'><host id='a' speed='2Gf,1Gf' pstate='1' core='4'>"
            "<prop id='wattage_per_state' value='100:150:350, 100:120:200'/></host></zone>");
    FOR_EACH_BACKEND(network) {
        const struct execution results = run_scenario(
            SCENARIO "probe: {energy: true, script: [{flops: 2Gf}]}", "--set", network);
        assert_times(results, "computed", 0, 2);
        assert_near(read_metric(results, "probe.computation"), 2 * (20 + 80.0 / 4), 1e-6);
    }
}

TEST(a_byte_order_mark_and_a_config_are_ignored) {
    write_test_file("late.txt", "0 0\n1 1\n");
    write_platform_xml("\xef\xbb\xbf",
                       "<config><prop id='network/latency-factor' value='5'/></config>"
                       "<zone id='z' routing='Vivaldi'>"
                       "<host id='a' speed='1Gf' coordinates='0 0 0' state_file='late.txt'/>"
                       "<host id='b' speed='1Gf' coordinates='30 40 0'/></zone>");
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_scenario(SCENARIO "probe: {script: [{at: 2s, to: 1}]}", "--set", network);
        assert_times(results, "start", 0, 1);
        assert_times(results, "receive", 1, 2.05);
        assert_contains(read_test_file(get_run_path(results, 0, "run.json")),
                        "latency-factor is ignored");
    }
}

TEST(a_missing_route_between_zones_is_named) {
#define ZONE(name) "<zone id='z" name "' routing='Full'><host id='" name "' speed='1Gf'/></zone>"
#define JOIN(name)                                                                                 \
    "<zoneRoute src='za' dst='z" name "' gw_src='a' gw_dst='" name                                 \
    "'><link_ctn id='l'/></zoneRoute>"
    write_platform_xml("", "<zone id='z' routing='Full'>" ZONE("a") ZONE("b")
                               ZONE("c") "<link id='l' bandwidth='1MBps' latency='0s'/>" JOIN("b")
                                   JOIN("c") "</zone>");
    assert_times(run_scenario(SCENARIO "probe: {energy: true, script: [{node: 1, to: 0}]}"),
                 "receive", 0, 0.001);
    const struct execution failed =
        ebbsim("run", write_test_file("zones.yaml", SCENARIO "probe: {script: [{node: 1, to: 2}]}"),
               "--set", "network.model=express", "--no-plots");
    assert_int_equal(failed.status, 2);
    assert_contains(failed.err, "no route from b to c");
    assert_null(strstr(failed.err, "acktrace"));
}

TEST(separate_links_do_not_share_bandwidth) {
    static const char *const platforms[] = {
        /* A server with a link to each client, and one behind a fast link of its own. */
        "<zone id='z' routing='Full'><host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>"
        "<host id='c' speed='1Gf'/><link id='b' bandwidth='1MBps' latency='0s'/><link id='c' "
        "bandwidth='1MBps' latency='0s'/>"
        "<route src='a' dst='b'><link_ctn id='b'/></route>"
        "<route src='a' dst='c'><link_ctn id='c'/></route></zone>",
        "<zone id='z' routing='Full'>"
        "<cluster id='s' prefix='a' suffix='' radical='1' speed='1Gf' bw='1GBps' lat='0s'/>"
        "<cluster id='c' prefix='b' suffix='' radical='1-2' speed='1Gf' bw='1MBps' lat='0s'/>"
        "<link id='l' bandwidth='10GBps' latency='0s'/>"
        "<zoneRoute src='s' dst='c' gw_src='as_router' gw_dst='bc_router'><link_ctn id='l'/>"
        "</zoneRoute></zone>",
    };
    for (size_t i = 0; i < EBB_COUNT(platforms); i++) {
        write_platform_xml("", platforms[i]);
        FOR_EACH_BACKEND(network) {
            const struct execution results = run_scenario(
                SCENARIO
                "probe: {script: [{to: 1, count: 100}, {to: 2, count: 100},\n"
                "  {at: 1s, node: 1, to: 0, count: 100}, {at: 1s, node: 2, to: 0, count: 100}]}",
                "--set", network);
            const struct column times = read_events(results, "receive", -1, "time");
            assert_int_equal(times.count, 400);
            assert_near(times.values[199], 0.1, 0.005);
            assert_near(times.values[399], 1.1, 0.005);
        }
    }
}

TEST(a_crash_frees_a_link_that_has_a_profile) {
    write_test_file("link.txt", "8 0\n");
    write_platform("", "", "", "state_file='link.txt'");
    FOR_EACH_BACKEND(network) {
        const struct execution results =
            run_scenario(SCENARIO "faults: {events: [{at: 1s, crash: {hosts: [a]}, for: 1s}]}\n"
                                  "probe: {script: [{to: 1, count: 3, bytes: 5e6}, {at: 3s, to: 1, "
                                  "count: 2, bytes: 1e6}]}",
                         "--set", network);
        assert_times(results, "receive", 1, select_expected(network, 4.01, 5.01), 5.01);
        assert_near(read_metric(results, "network.dropped"), 3, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_come_from_the_file),
        cmocka_unit_test(hosts_follow_their_state_profiles),
        cmocka_unit_test(a_run_ends_when_every_host_stays_off),
        cmocka_unit_test(a_speed_profile_slows_a_computation),
        cmocka_unit_test(links_follow_their_state_profiles),
        cmocka_unit_test(a_transfer_follows_rises_and_falls_in_bandwidth),
        cmocka_unit_test(links_follow_their_latency_profiles),
        cmocka_unit_test(links_follow_their_sharing_policies),
        cmocka_unit_test(routes_through_other_hosts_are_in_order_and_need_those_hosts),
        cmocka_unit_test(check_finds_zones_without_routing_and_hosts_without_speed),
        cmocka_unit_test(tracing_options_write_no_file),
        cmocka_unit_test(an_invalid_file_is_refused_with_its_cause),
        cmocka_unit_test(tiers_without_parents_are_in_the_order_of_the_file),
        cmocka_unit_test(a_computation_takes_one_core_in_the_power_state_of_its_host),
        cmocka_unit_test(a_byte_order_mark_and_a_config_are_ignored),
        cmocka_unit_test(a_missing_route_between_zones_is_named),
        cmocka_unit_test(separate_links_do_not_share_bandwidth),
        cmocka_unit_test(a_crash_frees_a_link_that_has_a_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
