/* Machine limits, the process pool and confidence intervals. */
#include "support/program.h"

#include "base/statistics.h"
#include "experiment/machine.h"
#include "experiment/process_pool.h"
#include "results/study_results.h"

#include <ebbsim/random.h>

#include <fcntl.h>
#include <gsl/gsl_randist.h>
#include <unistd.h>

#define MEMINFO "MemTotal:  8000000 kB\nMemFree: 1 kB\nMemAvailable:  4000000 kB\n"

TEST(cgroup_v2_ancestor_limits_apply) {
    write_test_file("two/proc/meminfo", MEMINFO);
    write_test_file("two/proc/self/cgroup", "0::/job/step\n");
    write_test_file("two/sys/fs/cgroup/job/step/memory.max", "max\n");
    write_test_file("two/sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    write_test_file("two/sys/fs/cgroup/job/memory.max", "2000000000\n");
    write_test_file("two/sys/fs/cgroup/job/cpu.max", "100000 100000\n");
    const struct ebb_machine_limits machine = ebb_read_machine_limits(get_test_path("two"));
    assert_near(machine.max_memory, 2e9, 0);
    assert_near(machine.free_memory, 2e9, 0);
    assert_string_equal(machine.limit_source, "the control group");
    assert_int_equal(machine.cores, 1);
}

TEST(cgroup_v1_limits_at_container_root_apply) {
    static const char *const files[][2] = {
        {"one/proc/meminfo", MEMINFO},
        {"one/proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n"},
        {"one/sys/fs/cgroup/memory/memory.limit_in_bytes", "6000000000\n"},
        {"one/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
        {"one/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
    };
    for (size_t i = 0; i < EBB_COUNT(files); i++) {
        write_test_file(files[i][0], files[i][1]);
    }
    const struct ebb_machine_limits machine = ebb_read_machine_limits(get_test_path("one"));
    assert_near(machine.max_memory, 6e9, 0);
    assert_near(machine.free_memory, 4096e6, 0);
    assert_int_equal(machine.cores, 1);
}

TEST(cgroup_usage_and_soft_limit_reduce_free_memory) {
    static const char *const files[][2] = {
        {"used/proc/meminfo", MEMINFO},
        {"used/proc/self/cgroup", "0::/job\n"},
        {"used/sys/fs/cgroup/job/memory.max", "3000000000\n"},
        {"used/sys/fs/cgroup/job/memory.high", "2000000000\n"},
        {"used/sys/fs/cgroup/job/memory.current", "1500000000\n"},
        {"used/sys/fs/cgroup/job/memory.stat",
         "anon 1200000000\ninactive_file 200000000\nactive_file 100000000\n"},
    };
    for (size_t i = 0; i < EBB_COUNT(files); i++) {
        write_test_file(files[i][0], files[i][1]);
    }
    const struct ebb_machine_limits machine = ebb_read_machine_limits(get_test_path("used"));
    assert_near(machine.max_memory, 3e9, 0);
    assert_near(machine.free_memory, 2e9 - 1.2e9, 0);
}

TEST(address_space_limit_applies) {
    struct rlimit original_limit;
    getrlimit(RLIMIT_AS, &original_limit);
    /* The limit exceeds the address space that sanitizers reserve. The root has no /proc, so no
     * other limit applies. */
    const struct rlimit limit = {EBB_MIN(original_limit.rlim_cur, (rlim_t)1 << 50),
                                 original_limit.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
    const struct ebb_machine_limits machine = ebb_read_machine_limits(get_test_path("nothing"));
    setrlimit(RLIMIT_AS, &original_limit);
    assert_near(machine.max_memory, (double)limit.rlim_cur, 0);
    assert_string_equal(machine.limit_source, "ulimit -v");
}

static json_t *return_context(const void *context, struct ebb_process_status *status) {
    status->progress = 1;
    return json_pack("[s]", (const char *)context);
}

TEST(pool_capacity_respects_memory_limit) {
    struct ebb_process_pool *pool = ebb_create_process_pool(4, 10, NAN);
    assert_true(ebb_pool_has_capacity(pool, 100));
    const struct ebb_process_task task = {return_context, "yes", 7, open("/dev/null", O_RDWR), 6};
    struct ebb_error error;
    assert_true(ebb_start_process(pool, &task, &error));
    assert_true(ebb_pool_has_capacity(pool, 4));
    assert_false(ebb_pool_has_capacity(pool, 5));
    struct ebb_process_result process_result;
    while (!ebb_wait_for_process(pool, &process_result)) {
    }
    assert_int_equal(process_result.tag, 7);
    assert_string_equal(json_string_value(json_array_get(process_result.reply, 0)), "yes");
    assert_true(ebb_pool_has_capacity(pool, 100));
    json_decref(process_result.reply);
    ebb_destroy_process_pool(pool);
}

static json_t *post_messages_and_pause(const void *, struct ebb_process_status *status) {
    ebb_post_process_message(status, "first");
    ebb_post_process_message(status, repeat_text("", "x", sizeof status->messages));
    ebb_post_process_message(status, "second");
    pause();
    return NULL;
}

TEST(messages_arrive_while_the_child_runs) {
    struct ebb_process_pool *pool = ebb_create_process_pool(1, INFINITY, NAN);
    const struct ebb_process_task task = {post_messages_and_pause, NULL, 7,
                                          open("/dev/null", O_RDWR), 0};
    struct ebb_error error;
    assert_true(ebb_start_process(pool, &task, &error));
    static const char *const expected[] = {"first", "second"};
    for (size_t count = 0; count < EBB_COUNT(expected);) {
        size_t tag = 0;
        const char *message = ebb_read_process_message(pool, &tag);
        struct ebb_process_result process_result;
        if (message == NULL) {
            assert_false(ebb_wait_for_process(pool, &process_result));
        } else {
            assert_string_equal(message, expected[count++]);
            assert_int_equal(tag, 7);
        }
    }
    ebb_destroy_process_pool(pool);
}

TEST(confidence_intervals_have_95_percent_coverage) {
    struct ebb_random random = ebb_random_stream(1, "coverage", 0);
    const int trial_count = 20000;
    int covered = 0;
    for (int trial = 0; trial < trial_count; trial++) {
        struct ebb_sample sample = {};
        for (int i = 0; i < 2 + trial % 5; i++) {
            const double radius = sqrt(-2 * log(1 - ebb_random_uniform(&random)));
            ebb_sample_add(&sample, 1e9 + radius * cos(2 * M_PI * ebb_random_uniform(&random)));
        }
        covered += fabs(ebb_sample_mean(&sample) - 1e9) <= ebb_sample_ci95(&sample);
    }
    assert_near((double)covered / trial_count, 0.95, 0.005);
}

TEST(stopping_rule_keeps_coverage_above_93_percent) {
    struct ebb_random random = ebb_random_stream(1, "stopping", 0);
    const gsl_rng generator = ebb_random_gsl(&random);
    const int trial_count = 10000;
    /* For unit variance, these half-widths need from about 7 to 20 runs: the worst range. */
    static const double half_widths[] = {0.9, 0.6, 0.45};
    for (size_t i = 0; i < EBB_COUNT(half_widths); i++) {
        const struct ebb_study study = {
            .precision = &(struct ebb_precision_settings){.absolute = half_widths[i]},
            .confirmation_count = EBB_CONFIRMATION_COUNT};
        int covered = 0;
        for (int trial = 0; trial < trial_count; trial++) {
            struct ebb_sample sample = {};
            struct ebb_point_results point = {};
            for (size_t target = 3; point.count < target;
                 target = ebb_apply_stopping_rule(&study, &sample, &point)) {
                for (; point.count < target; point.count++) {
                    ebb_sample_add(&sample, gsl_ran_ugaussian(&generator));
                }
            }
            assert_true(ebb_sample_ci95(&sample) <= half_widths[i]);
            covered += fabs(sample.mean) <= ebb_sample_ci95(&sample);
        }
        assert_near((double)covered / trial_count, 0.945, 0.015);
    }
}

TEST(busy_cores_are_not_given_to_threads) {
    const char *root = get_test_path("load");
    write_test_file("load/proc/loadavg", "0.00 0.00 0.00 1/200 77\n");
    assert_int_equal(ebb_count_idle_cores(root, 100000), sysconf(_SC_NPROCESSORS_ONLN));
    assert_int_equal(ebb_count_idle_cores(root, 1), 1);
    write_test_file("load/proc/loadavg", "0.00 0.00 0.00 100000/200000 77\n");
    assert_int_equal(ebb_count_idle_cores(root, 8), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cgroup_v2_ancestor_limits_apply),
        cmocka_unit_test(cgroup_v1_limits_at_container_root_apply),
        cmocka_unit_test(cgroup_usage_and_soft_limit_reduce_free_memory),
        cmocka_unit_test(address_space_limit_applies),
        cmocka_unit_test(pool_capacity_respects_memory_limit),
        cmocka_unit_test(messages_arrive_while_the_child_runs),
        cmocka_unit_test(confidence_intervals_have_95_percent_coverage),
        cmocka_unit_test(stopping_rule_keeps_coverage_above_93_percent),
        cmocka_unit_test(busy_cores_are_not_given_to_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
