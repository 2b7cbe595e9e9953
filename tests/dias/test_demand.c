#include "dias/common.h"

#include <ebbsim/demand.h>

/* Only the demand is simulated: no view is exchanged and no session is opened. */
static const char DEMAND_ONLY[] =
    "duration: 800s\nplatform: {hosts: 30}\nsampling: {view: 4, swap: 1, period: 1h}\n"
    "dias: {sessions: 1}\n";

TEST(presets_average_half_of_the_population) {
    const struct execution results =
        run_scenario(DEMAND_ONLY, "--sweep", "dias.demand.profile=up-down,down-up", "--sweep",
                     "dias.demand.scaling=ss-1,ss-2,ss-4");
    for (size_t run = 0; run < 6; run++) {
        const struct column online = read_series_column(results, run, "dias.online");
        double sum = 0;
        for (size_t epoch = 100; epoch < 740; epoch++) {
            sum += online.values[epoch];
        }
        assert_near(sum / 640, 15, 0);
    }
    const size_t epochs[] = {99, 100, 259, 260, 419, 420, 579, 580, 799};
    const double expected[] = {0, 16, 16, 30, 30, 14, 14, 0, 0};
    for (size_t i = 0; i < EBB_COUNT(epochs); i++) {
        assert_near(read_at_epoch(results, 0, "dias.online", epochs[i]), expected[i], 0);
        assert_near(read_at_epoch(results, 3, "dias.online", epochs[i]), 30 - expected[i], 0);
    }
}

static void assert_levels(const char *demand, const double *expected, size_t level_count) {
    const struct execution results = run_scenario(DEMAND_ONLY, "--set", "duration=234s", "--set",
                                                  "dias.start=10", "--set", demand);
    const struct column online = read_series_column(results, 0, "dias.online");
    assert_int_equal(online.count, 234);
    for (size_t epoch = 10; epoch < online.count; epoch++) {
        assert_near(online.values[epoch], expected[(epoch - 10) * level_count / 224], 0);
    }
}

TEST(ramps_rise_and_fall_within_a_short_run) {
    const double four_steps[] = {8, 16, 24, 30, 22, 14, 6, 0};
    assert_levels("dias.demand=up-down", (const double[]){16, 30, 14, 0}, 4);
    assert_levels("dias.demand=down-up", (const double[]){14, 0, 16, 30}, 4);
    assert_levels("dias.demand={profile: up-down, scaling: ss-2}", four_steps, 8);
    assert_levels("dias.demand={profile: up-down, period: 28, rise: 112}", four_steps, 8);
    assert_levels("dias.demand={profile: up-down, period: 28}", four_steps, 8);
    assert_levels("dias.demand={profile: up-down, step: 5}", (const double[]){5, 10, 5, 0}, 4);
}

TEST(ramp_with_period_and_step_is_not_shortened) {
    const char *demand = "dias.demand={profile: up-down, period: 56, step: 5}";
    assert_levels(demand, (const double[]){5, 10, 15, 20}, 4);
    const struct execution check = ebbsim("check", write_test_file("ramp.yaml", DEMAND_ONLY),
                                          "--set", "duration=234s", "--set", demand);
    assert_contains(check.out, "the run ends before the demand cycle does");
}

TEST(steps_load_from_a_list_or_a_file) {
    write_test_file("steps.csv", "Online;Epoch\r\n20;3\r\n5;7\r\n");
    const char *const forms[] = {"steps.csv", "[[3, 20], [7, 5]]",
                                 "[{epoch: 3, online: 20}, {epoch: 7, online: 5}]"};
    for (size_t i = 0; i < EBB_COUNT(forms); i++) {
        const struct execution results =
            run_scenario(DEMAND_ONLY, "--set", "duration=10s", "--set",
                         ebb_format(get_test_arena(), "dias.demand={steps: %s}", forms[i]));
        assert_near(read_at_epoch(results, 0, "dias.online", 2), 0, 0);
        assert_near(read_at_epoch(results, 0, "dias.online", 3), 20, 0);
        assert_near(read_at_epoch(results, 0, "dias.online", 9), 5, 0);
    }
}

TEST(invalid_steps_are_rejected) {
    const char *file = "dias.demand={profile: steps, steps: steps.csv}";
    write_test_file("steps.csv", "epoch,online\n5,1\n5,2\n");
    assert_contains(assert_refused("epoch (5) must be greater than the previous step's epoch (5)",
                                   DEMAND_ONLY, "--set", file),
                    "steps.csv:3");
    write_test_file("steps.csv", "epoch,online\n5,31\n");
    assert_refused("online (31) exceeds the population (30)", DEMAND_ONLY, "--set", file);
    write_test_file("steps.csv", "epoch,online\n5,0.5\n");
    assert_refused("expected an integer", DEMAND_ONLY, "--set", file);
    assert_refused("needs `steps`", DEMAND_ONLY, "--set", "dias.demand.profile=steps");
}

TEST(keys_of_another_profile_are_reported) {
    assert_refused("need the `profile`", DEMAND_ONLY, "--set", "dias.demand.scaling=ss-2");
    assert_refused("requires `period` and `step`", DEMAND_ONLY, "--set",
                   "dias.demand={profile: up-down, scaling: none, step: 3}");
    const struct execution check = ebbsim("check", write_test_file("quiet.yaml", DEMAND_ONLY),
                                          "--set", "dias.demand={profile: up-down, online: 0.5}");
    assert_contains(check.out, "demand.online has no effect");
}

TEST(sampled_transitions_match_the_levels) {
    struct ebb_random random = ebb_random_stream(1, "test", 0);
    struct ebb_demand_plan plan = {.population = 50};
    for (int64_t epoch = 0; epoch < 100; epoch += 2) {
        EBB_PUSH(get_test_arena(), plan.levels, {epoch, ebb_random_below(&random, 51)});
    }
    const struct ebb_demand_turns *transitions = ebb_demand_draw(&plan, random, get_test_arena());
    for (int64_t epoch = 0; epoch < 100; epoch++) {
        size_t online = 0;
        for (size_t member = 0; member < plan.population; member++) {
            size_t transition_count = 0;
            for (size_t i = 0; i < transitions[member].epochs.count; i++) {
                transition_count += transitions[member].epochs.items[i] <= epoch;
            }
            online += transition_count % 2;
        }
        assert_int_equal(ebb_demand_level_at(&plan, (double)epoch), epoch / 2);
        assert_int_equal(online, plan.levels.items[epoch / 2].online);
    }
}

TEST(added_member_changes_few_other_transitions) {
    const struct ebb_demand_turns *transitions[2];
    for (uint32_t added_count = 0; added_count < 2; added_count++) {
        struct ebb_demand_plan plan = {.population = 1000 + added_count};
        EBB_PUSH(get_test_arena(), plan.levels, {0, 500});
        EBB_PUSH(get_test_arena(), plan.levels, {10, 800});
        EBB_PUSH(get_test_arena(), plan.levels, {20, 300});
        transitions[added_count] =
            ebb_demand_draw(&plan, ebb_random_stream(1, "test", 0), get_test_arena());
    }
    size_t changed_count = 0;
    for (size_t member = 0; member < 1000; member++) {
        const size_t count = transitions[0][member].epochs.count;
        changed_count += count != transitions[1][member].epochs.count ||
                         (count > 0 && transitions[0][member].epochs.items[0] !=
                                           transitions[1][member].epochs.items[0]);
    }
    assert_in_range(changed_count, 0, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_average_half_of_the_population),
        cmocka_unit_test(ramps_rise_and_fall_within_a_short_run),
        cmocka_unit_test(ramp_with_period_and_step_is_not_shortened),
        cmocka_unit_test(steps_load_from_a_list_or_a_file),
        cmocka_unit_test(invalid_steps_are_rejected),
        cmocka_unit_test(keys_of_another_profile_are_reported),
        cmocka_unit_test(sampled_transitions_match_the_levels),
        cmocka_unit_test(added_member_changes_few_other_transitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
