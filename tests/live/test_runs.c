/* What observers, sweeps and `check` do under `live`. */
#include "support/live.h"

static const char TROUBLE[] =
    "plugins: ['" EBB_BUILD "/tests/plugin_trouble.so']\ntrouble: {}\nplatform: {hosts: 5}\n"
    "duration: 3s\nnetwork: {model: live}\nlive: {speed: 30, processes: 2}\n";

static struct execution run_trouble(const char *setting) {
    return ebbsim("run", write_test_file("trouble.yaml", TROUBLE), "--no-plots", "--set", setting);
}

/* At the second speed the workers cannot keep up. The tick at an observation's time follows it. */
TEST(an_observer_sees_each_node_exactly_at_its_time) {
    for (const char *const *speed = ARGV("live.speed=30", "live.speed=1e6"); *speed != NULL;
         speed++) {
        const struct column ticks =
            read_series_column(run_scenario(TROUBLE, "--set", *speed), 0, "trouble.ticks");
        assert_int_equal(ticks.count, 6);
        for (size_t i = 0; i < ticks.count; i++) {
            assert_near(ticks.values[i], 5 * (5 * (double)i + 4), 0);
        }
    }
}

TEST(each_host_can_have_its_own_process) {
    const struct execution results = run_scenario(TROUBLE, "--set", "live.processes=99");
    const char *count = execute_program(ARGV("sh", "-c", "cut -d' ' -f6 \"$0\" | sort -u | wc -l",
                                             get_run_path(results, 0, "log.txt")))
                            .out;
    assert_string_equal(count, "5\n");
}

TEST(the_runs_of_a_sweep_take_real_time_one_after_the_other) {
    const struct execution results = run_scenario(TROUBLE, "--jobs", "3", "--set", "repetitions=3");
    const struct column starts = read_runs_column(results, "trouble.start_clock");
    const struct column ends = read_runs_column(results, "trouble.end_clock");
    for (size_t i = 0; i < 3; i++) {
        assert_true(ends.values[i] - starts.values[i] >= 3.0 / 30);
        assert_true(i == 0 || starts.values[i] > ends.values[i - 1]);
    }
    assert_contains(read_test_file(get_run_path(results, 0, "run.json")),
                    "\"reproducible\": false");
    assert_contains(read_test_file(get_run_path(
                        run_scenario(TROUBLE, "--set", "network.model=express"), 0, "run.json")),
                    "\"reproducible\": true");
}

TEST(the_summary_says_what_was_emulated_and_that_the_machine_was_too_slow) {
    const char *summary = run_trouble("live={speed: 1e6, latency: false}").out;
    assert_contains(summary, "not reproducible");
    assert_contains(summary, "latency and queueing. Emulated: the time of computations.");
    assert_contains(summary, "could not keep up");
    assert_contains(run_trouble("network.loss=0.1").out, "Emulated: link latency, loss, the time");
}

TEST(without_emulated_latency_the_delay_is_the_real_one) {
    const struct execution results =
        run_scenario("platform: {hosts: 30, latency: 1h}\nduration: 2s\nsampling: {}\n"
                     "network: {model: live}\nlive: {speed: 20, latency: false}",
                     "--set", "sampling.period=100ms");
    assert_true(read_metric(results, "live.datagrams_received") > 500);
    assert_true(read_metric(results, "network.delay") <= read_max_transit(results) ||
                read_metric(results, "network.delivered") == 0);
    assert_true(read_metric(results, "network.delivered") > 0 || read_max_transit(results) > 1);
}

/* The sender lags by more than the timeout after which a datagram counts as lost. */
TEST(a_run_without_a_duration_waits_for_the_message_of_a_lagging_sender) {
    const struct execution results =
        run_scenario(TROUBLE, "--set", "trouble.action=send-late", "--set", "duration=null",
                     "--set", "platform.latency=2s");
    assert_near(read_metric(results, "network.delivered"), 1, 0);
}

static void assert_run_fails(const char *expected_text, const char *setting) {
    const struct execution result = run_trouble(setting);
    assert_int_equal(result.status, 1);
    assert_contains(result.err, expected_text);
}

TEST(a_failure_in_a_worker_or_the_observer_names_its_cause) {
    assert_run_fails("worker 1 (host-1 and 1 other host; process ", "trouble.action=crash");
    assert_run_fails("over the live limit", "trouble.action=oversize");
    assert_run_fails("called ebb_state_of for role 'counter'", "trouble.action=mix-access");
#ifndef __SANITIZE_ADDRESS__ /* its allocator has one heap for all threads */
    assert_run_fails("use ebb_add_inspection", "trouble.action=follow-pointer");
#endif
}

TEST(check_refuses_what_cannot_run_live) {
    assert_refused("trouble cannot run live: its role 'counter' is serial", TROUBLE, "--set",
                   "trouble.action=serial");
    assert_refused("live does not support this key", TROUBLE, "--set", "network.buffer=10kB");
    assert_refused("live does not support", TROUBLE, "--set", "platform.battery=1J");
    assert_refused("live does not support this key", TROUBLE, "--set", "platform.medium=shared");
    assert_refused("live.speed", TROUBLE, "--set", "live.speed=0");
    write_test_file("state.profile", "1 0\n");
    write_test_file("profile.xml",
                    "<?xml version='1.0'?>\n"
                    "<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
                    "<platform version='4.1'><zone id='z' routing='Full'>"
                    "<host id='a' speed='1Gf' state_file='state.profile'/></zone></platform>");
    assert_refused("live cannot follow the profiles", TROUBLE, "--set", "platform.hosts=null",
                   "--set", "platform.file=profile.xml");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_observer_sees_each_node_exactly_at_its_time),
        cmocka_unit_test(each_host_can_have_its_own_process),
        cmocka_unit_test(the_runs_of_a_sweep_take_real_time_one_after_the_other),
        cmocka_unit_test(the_summary_says_what_was_emulated_and_that_the_machine_was_too_slow),
        cmocka_unit_test(without_emulated_latency_the_delay_is_the_real_one),
        cmocka_unit_test(a_run_without_a_duration_waits_for_the_message_of_a_lagging_sender),
        cmocka_unit_test(a_failure_in_a_worker_or_the_observer_names_its_cause),
        cmocka_unit_test(check_refuses_what_cannot_run_live),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
