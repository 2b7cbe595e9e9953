/* The built-in models and the templates run live unchanged, and agree with their simulation. Their
 * periods are long, so that the lateness of a punctual run is small against them. */
#include "support/live.h"

struct comparison {
    struct execution simulated;
    struct execution live;
};

static struct comparison run_both(const char *scenario, const char *setting) {
    return (struct comparison){
        run_scenario(scenario, "--set", setting),
        run_punctually(scenario, "--set", setting, "--set", "network.model=live")};
}

static void assert_agree(struct comparison runs, const char *metric, double relative_tolerance,
                         double absolute_tolerance) {
    const double expected = read_metric(runs.simulated, metric);
    const double actual = read_metric(runs.live, metric);
    require_that(fabs(actual - expected) <= relative_tolerance * expected + absolute_tolerance,
                 "%s is %g live and %g in simulation", metric, actual, expected);
}

/* Returns the `plugins` line for a plug-in named `kind`_template. */
static const char *build_template(const char *kind) {
    const char *name = ebb_format(get_test_arena(), "%s_template", kind);
    assert_int_equal(ebbsim("new", kind, name).status, 0);
    const char *command = "cc -shared -fPIC -o $0.so $0/plugin.c -I\"$1\"/sim/include "
                          "-I\"$1\"/models/{dias,sampling,allocation}/include";
    const struct execution result = execute_program(ARGV("bash", "-c", command, name, EBB_SOURCE));
    require_that(result.status == 0, "%s", result.err);
    return ebb_format(get_test_arena(), "plugins: [%s.so]\n", name);
}

static const char *join_text(const char *first, const char *second) {
    return ebb_format(get_test_arena(), "%s%s", first, second);
}

TEST(sampling_builds_the_same_kind_of_overlay) {
    const char *scenario = "platform: {hosts: 60}\nduration: 12s\n"
                           "sampling: {view: 10, swap: 4, period: 2s, observe: 4s}";
    const struct comparison gossip = run_both(scenario, "sampling.heal=1");
    assert_agree(gossip, "sampling.messages", 0.05, 0);
    assert_agree(gossip, "sampling.path_length", 0.05, 0);
    assert_int_equal(read_series_column(gossip.live, 0, "sampling.components").count, 3);
    assert_agree(run_both(scenario, "sampling.overlay=ring"), "sampling.path_length", 0, 0);
}

#define DIAS                                                                                       \
    "platform: {hosts: 24}\nduration: 30s\ninvariants: 10s\n"                                      \
    "sampling: {view: 10, swap: 4, period: 1s}\n"                                                  \
    "dias: {epoch: 2s, start: 1, functions: [sum, count], window: {from: 10},\n"                   \
    "  data: {readings: 1, epochs_per_reading: 14}, demand: {profile: fixed}}\n"

static void assert_dias_agrees(struct comparison runs) {
    assert_agree(runs, "dias.messages", 0.2, 0);
    assert_agree(runs, "dias.availability", 0, 0);
    assert_agree(runs, "dias.error.count", 0.25, 0.1);
    assert_agree(runs, "dias.error.sum", 0.25, 0.1);
}

TEST(each_dias_protocol_converges_as_in_simulation) {
    assert_dias_agrees(run_both(DIAS, "dias.protocol=pairwise"));
    assert_dias_agrees(run_both(DIAS, "dias.protocol=push-sum"));
    assert_dias_agrees(run_both(DIAS, "dias.protocol=relay"));
}

TEST(the_protocol_template_reports_its_own_metric_and_the_discovery_template_converges) {
    const struct comparison runs =
        run_both(join_text(build_template("protocol"), DIAS), "dias.protocol=protocol_template");
    assert_dias_agrees(runs);
    assert_agree(runs, "dias.custom.coverage", 0, 0.1);
    assert_dias_agrees(run_both(join_text(build_template("discovery"), DIAS),
                                "dias.discovery=discovery_template"));
}

TEST(the_model_template_informs_every_host) {
    const struct comparison runs =
        run_both(join_text(build_template("model"), "platform: {hosts: 30}\nduration: 12s\n"),
                 "model_template.fanout=4");
    assert_near(read_metric(runs.live, "model_template.informed"), 1, 0);
    assert_agree(runs, "model_template.messages", 0.25, 0);
}

TEST(allocation_selects_the_same_nodes) {
    const char *scenario =
        join_text(build_template("allocation"),
                  "platform: {hosts: 11}\nallocation:\n  timeout: 2s\n  stagger: 0s\n"
                  "  data: {dimensions: 3, interval: 0.5s, batch: 20, batches: 1}\n"
                  "  queries: {per_batch: 100, near_data: {columns: 2, width: 0.5}}\n");
    for (const char *const *setting =
             ARGV("allocation.strategy=synopsis", "allocation.strategy=allocation_template");
         *setting != NULL; setting++) {
        const struct comparison runs = run_both(scenario, *setting);
        assert_agree(runs, "allocation.involvement", 0.2, 0);
        assert_agree(runs, "allocation.recall", 0, 0.15);
    }
}

/* The plug-in verifies the content of each message. */
TEST(the_reliable_transport_delivers_everything_in_order_despite_loss) {
    const struct execution results = run_punctually(
        "plugins: ['" EBB_BUILD "/tests/plugin_transfers.so']\nduration: 30s\n"
        "platform: {tiers: [{name: cloud, hosts: 1}, {name: device, hosts: 1}]}\n"
        "network: {loss: 0.2}\n"
        "transfers: {senders: device, receivers: cloud, count: 12, sizes: [0, 7, 5000]}",
        "--set", "network.model=live");
    const struct column indices = read_table_column(results, "deliveries.csv", "index");
    assert_int_equal(indices.count, 12);
    for (size_t i = 0; i < indices.count; i++) {
        assert_near(indices.values[i], (double)i, 0);
    }
    assert_true(read_metric(results, "network.retransmitted") > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sampling_builds_the_same_kind_of_overlay),
        cmocka_unit_test(each_dias_protocol_converges_as_in_simulation),
        cmocka_unit_test(
            the_protocol_template_reports_its_own_metric_and_the_discovery_template_converges),
        cmocka_unit_test(the_model_template_informs_every_host),
        cmocka_unit_test(allocation_selects_the_same_nodes),
        cmocka_unit_test(the_reliable_transport_delivers_everything_in_order_despite_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
