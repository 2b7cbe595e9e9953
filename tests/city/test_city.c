/* The shipped city scenario at 1/20 scale. */
#include "support/program.h"

static const char city_path[] = EBB_SOURCE "/scenarios/city/city.yaml";

#define SMALL_CITY                                                                                 \
    city_path, "--set", "repetitions=1", "--set", "platform.tiers.phone.hosts=100", "--set",       \
        "platform.tiers.station.hosts=2", "--set", "platform.tiers.station.bandwidth=150kbps",     \
        "--set", "platform.tiers.phone.range=2km"

static struct execution run_case(const char *label) {
    return run_file(SMALL_CITY, "--set", label);
}

static void skip_unless_all_models_built(void) {
    if (ebbsim("list", "keys", "events").status != 0 ||
        ebbsim("list", "keys", "rewriting").status != 0) {
        skip();
    }
}

TEST(contention_raises_latency_and_model_bytes_sum_to_the_total) {
    skip_unless_all_models_built();
    const struct execution together = run_case("case=together");
    double bytes = read_metric(together, "sampling.bytes") + read_metric(together, "dias.bytes");
    for (const char *const *model = ARGV("allocation", "events", "rewriting"); *model != NULL;
         model++) {
        const struct execution alone = run_case(ebb_format(get_test_arena(), "case=%s", *model));
        const char *latency = ebb_format(get_test_arena(), "%s.latency", *model);
        assert_true(read_metric(together, latency) > read_metric(alone, latency));
        bytes += read_metric(together, ebb_format(get_test_arena(), "%s.bytes", *model));
    }
    assert_near(bytes, read_metric(together, "network.bytes"), 0);
}

#define SHORT_RUN_WITH_CHURN                                                                       \
    SMALL_CITY, "--set", "case=together", "--set", "network.model=express", "--set",               \
        "duration=25.05s", "--set",                                                                \
        "faults={restart: fresh, churn: {up: {exponential: 20s}, down: 3s}}"

/* A forked run ends with `_exit`, so LeakSanitizer checks only an in-process run. */
TEST(in_process_run_matches_forked_run_without_leaks) {
    skip_unless_all_models_built();
    const struct execution forked = run_file(SHORT_RUN_WITH_CHURN);
    const char *name = read_runs_column(forked, "run").texts[0];
    const struct execution in_process = run_file(SHORT_RUN_WITH_CHURN, "--only", name);
    assert_string_equal(read_test_file(ebb_format(get_test_arena(), "%s/runs/%s/series.csv",
                                                  in_process.output_directory, name)),
                        read_test_file(get_run_path(forked, 0, "series.csv")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contention_raises_latency_and_model_bytes_sum_to_the_total),
        cmocka_unit_test(in_process_run_matches_forked_run_without_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
