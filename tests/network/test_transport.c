/* The reliable transport under each back end. The plug-in verifies the content of every message. */
#include "support/program.h"

constexpr double HEADER_BYTES = 40;
constexpr double SEGMENT_PAYLOAD_BYTES = 1460;

#define TRANSFERS "plugins: ['" EBB_BUILD "/tests/plugin_transfers.so']\n"

/* device-0 sends to cloud-0 through gateway-0. */
#define CHAIN                                                                                      \
    TRANSFERS "platform:\n"                                                                        \
              "  latency: 5ms\n"                                                                   \
              "  bandwidth: 10Mbps\n"                                                              \
              "  tiers: [{name: cloud, hosts: 1}, {name: gateway, hosts: 1},"                      \
              " {name: device, hosts: 1}]\n"                                                       \
              "transfers:\n"                                                                       \
              "  senders: device\n"                                                                \
              "  receivers: cloud\n"

/* The lengths of the lists are coprime, so 35 messages have every pair of sizes. */
#define MIXED_SIZES                                                                                \
    CHAIN "  count: 35\n"                                                                          \
          "  sizes: [0, 1, 7, 1460, 1461, 65537, 2000000]\n"                                       \
          "  encoded_sizes: [0, 3, 1460, 2921, 100000]\n"

/* 100 messages of 14 segments in 10 s, which is a utilization of one sixth. */
#define PERIODIC_MESSAGES CHAIN "  count: 100\n  sizes: [20000]\n  period: 100ms\n"

/* The test's state is the name of the back end. */
#define BACKEND_TEST(name) static void name(void **backend)
#define UNDER_BACKEND(name, backend)                                                               \
    {                                                                                              \
        #name "/" backend, name, .initial_state = (char[]) {                                       \
            backend                                                                                \
        }                                                                                          \
    }
#define UNDER_BOTH_BACKENDS(name) UNDER_BACKEND(name, "express"), UNDER_BACKEND(name, "flow")

static struct execution run_with_backend(void *const *backend, const char *scenario) {
    return run_scenario(scenario, "--set",
                        ebb_format(get_test_arena(), "network.model=%s", (const char *)*backend));
}

static struct column read_deliveries(struct execution results, const char *column) {
    return read_table_column(results, "deliveries.csv", column);
}

static struct column read_failures(struct execution results, const char *column) {
    return read_table_column(results, "failures.csv", column);
}

/* Asserts that the rows from `row` on have the indices `first` to `end - 1`. Returns the next row.
 */
static size_t assert_index_range(struct column indices, size_t row, size_t first, size_t end) {
    require_that(row + end - first <= indices.count, "%zu rows; expected at least %zu",
                 indices.count, row + end - first);
    for (size_t index = first; index < end; index++) {
        assert_near(indices.values[row++], (double)index, 0);
    }
    return row;
}

static void assert_delivered_once_in_order(struct execution results, size_t message_count) {
    const struct column indices = read_deliveries(results, "index");
    assert_int_equal(indices.count, assert_index_range(indices, 0, 0, message_count));
    assert_int_equal(read_failures(results, "index").count, 0);
    assert_near(read_metric(results, "network.in_flight"), 0, 0);
}

/* Two devices with 100 Mbps links send through their gateway's 10 Mbps link, whose bandwidth-delay
 * product is about 55 kB. Throughput is measured from 10 s to 40 s, while both have data. */
static void assert_fair_sharing(void *const *backend, const char *network, const char *stagger) {
    constexpr double MESSAGE_BYTES = 140 * (SEGMENT_PAYLOAD_BYTES + HEADER_BYTES);
    constexpr double CAPACITY_BYTES = 30 * 10e6 / 8;
    const struct execution results = run_with_backend(
        backend,
        ebb_format(get_test_arena(),
                   TRANSFERS "duration: 40s\n"
                             "platform:\n"
                             "  tiers:\n"
                             "    - {name: cloud, hosts: 1}\n"
                             "    - {name: gateway, hosts: 1, latency: 20ms, bandwidth: 10Mbps}\n"
                             "    - {name: device, hosts: 2, latency: 2ms, bandwidth: 100Mbps}\n"
                             "network: {%s}\n"
                             "transfers: {senders: device, receivers: cloud, count: 256, "
                             "sizes: [8], encoded_sizes: [204400], stagger: %s}\n",
                   network, stagger));
    const struct column times = read_deliveries(results, "time");
    const struct column senders = read_deliveries(results, "sender");
    double fractions[2] = {};
    for (size_t i = 0; i < times.count; i++) {
        if (times.values[i] >= 10) {
            fractions[senders.values[i] > 0] += MESSAGE_BYTES / CAPACITY_BYTES;
        }
    }
    const double total = fractions[0] + fractions[1];
    require_that(total >= 0.9 && total <= 1.02 && fabs(fractions[0] - total / 2) <= 0.2 * total / 2,
                 "network {%s}, stagger %s: the senders used %.3f and %.3f of the bottleneck",
                 network, stagger, fractions[0], fractions[1]);
}

BACKEND_TEST(simultaneous_transfers_share_an_unlimited_buffer) {
    assert_fair_sharing(backend, "", "0s");
}

BACKEND_TEST(staggered_transfers_share_an_unlimited_buffer) {
    assert_fair_sharing(backend, "", "1s");
    assert_fair_sharing(backend, "", "5s");
}

BACKEND_TEST(simultaneous_transfers_share_a_limited_buffer) {
    assert_fair_sharing(backend, "buffer: 16kB", "0s");
    assert_fair_sharing(backend, "buffer: 64kB", "0s");
    assert_fair_sharing(backend, "buffer: 256kB", "0s");
}

BACKEND_TEST(staggered_transfers_share_a_limited_buffer) {
    assert_fair_sharing(backend, "buffer: 16kB", "5s");
    assert_fair_sharing(backend, "buffer: 64kB", "5s");
    assert_fair_sharing(backend, "buffer: 256kB", "5s");
}

/* The buffer holds 11 segments, so most senders lose their whole initial window at the same time.
 */
TEST(synchronized_senders_all_complete) {
    const struct execution results = run_scenario(
        TRANSFERS "duration: 1h\n"
                  "platform:\n"
                  "  tiers:\n"
                  "    - {name: cloud, hosts: 1}\n"
                  "    - {name: gateway, hosts: 1, bandwidth: 10Mbps, buffer: 16kB}\n"
                  "    - {name: device, hosts: 1000}\n"
                  "transfers: {senders: device, receivers: cloud, count: 1, sizes: [14600]}\n");
    assert_int_equal(read_failures(results, "index").count, 0);
    assert_int_equal(read_deliveries(results, "index").count, 1000);
}

BACKEND_TEST(mixed_sizes_survive_loss) {
    const struct execution results =
        run_with_backend(backend, MIXED_SIZES "duration: 1h\nnetwork: {loss: 20%}\n");
    assert_delivered_once_in_order(results, 35);
    assert_near(read_metric(results, "network.dropped.loss") / read_metric(results, "network.sent"),
                0.2, 0.04);
}

BACKEND_TEST(mixed_sizes_survive_jitter) {
    assert_delivered_once_in_order(
        run_with_backend(backend, MIXED_SIZES "duration: 1h\nnetwork: {jitter: 100ms}\n"), 35);
}

BACKEND_TEST(megabyte_messages_survive_loss_and_jitter) {
    assert_delivered_once_in_order(run_with_backend(backend,
                                                    CHAIN "  count: 3\n"
                                                          "  sizes: [3000001, 0, 1000000]\n"
                                                          "duration: 2h\n"
                                                          "network: {loss: 20%, jitter: 20ms}\n"),
                                   3);
}

BACKEND_TEST(each_segment_and_acknowledgement_is_counted) {
    const struct execution results = run_with_backend(
        backend, CHAIN "  count: 4\n  sizes: [0, 1460, 1461, 146000]\nduration: 60s\n");
    constexpr double SEGMENT_COUNT = 1 + 1 + 2 + 100;
    assert_delivered_once_in_order(results, 4);
    assert_near(read_metric(results, "network.retransmitted"), 0, 0);
    assert_near(read_metric(results, "network.delivered"), 2 * SEGMENT_COUNT, 0);
    assert_near(read_metric(results, "transfers.messages"), 2 * SEGMENT_COUNT, 0);
    assert_near(read_metric(results, "transfers.bytes"),
                1460 + 1461 + 146000 + 2 * SEGMENT_COUNT * HEADER_BYTES, 0);
}

/* All segments are full, so the message and byte totals determine how many were segments. */
BACKEND_TEST(retransmissions_are_counted) {
    const struct execution results = run_with_backend(
        backend, CHAIN "  count: 1\n  sizes: [1460000]\nduration: 1h\nnetwork: {loss: 20%}\n");
    const double message_count = read_metric(results, "transfers.messages");
    const double segment_count =
        (read_metric(results, "transfers.bytes") - message_count * HEADER_BYTES) /
        SEGMENT_PAYLOAD_BYTES;
    assert_delivered_once_in_order(results, 1);
    assert_near(read_metric(results, "network.sent"), message_count, 0);
    assert_near(read_metric(results, "network.retransmitted"), segment_count - 1000, 0);
    assert_near((message_count - segment_count) / segment_count, 0.8, 0.04);
    /* The expected transmissions of a segment lie between 1 / 0.8 and 1 / 0.8^2. */
    assert_in_range((uintmax_t)segment_count, 1200, 1620);
}

BACKEND_TEST(permanent_cut_fails_the_unacknowledged_messages) {
    const struct execution results = run_with_backend(
        backend, PERIODIC_MESSAGES
        "duration: 1h\nfaults: {events: [{at: 5.01s, cut: {uplinks: [gateway-0]}}]}\n");
    const struct column delivered = read_deliveries(results, "index");
    const struct column failed = read_failures(results, "index");
    assert_int_equal(delivered.count, assert_index_range(delivered, 0, 0, 50));
    assert_int_equal(failed.count, assert_index_range(failed, 0, 50, 100));
    assert_near(read_failures(results, "time").values[0], 600, 120);
}

BACKEND_TEST(temporary_cut_loses_nothing) {
    assert_delivered_once_in_order(
        run_with_backend(
            backend, PERIODIC_MESSAGES
            "duration: 1h\n"
            "faults: {events: [{at: 5.01s, for: 30s, cut: {uplinks: [gateway-0]}}]}\n"),
        100);
}

/* The host is down from 5.015 s, when message 50 is partly transmitted, to 7.05 s. */
static struct execution run_with_restart(void *const *backend, const char *host,
                                         const char *restart) {
    return run_with_backend(backend,
                            ebb_format(get_test_arena(),
                                       PERIODIC_MESSAGES
                                       "duration: 1h\n"
                                       "faults: {restart: %s, events: "
                                       "[{at: 5.015s, for: 2.035s, crash: {hosts: [%s]}}]}\n",
                                       restart, host));
}

BACKEND_TEST(restart_that_keeps_state_loses_nothing) {
    assert_delivered_once_in_order(run_with_restart(backend, "device-0", "keep"), 100);
    assert_delivered_once_in_order(run_with_restart(backend, "gateway-0", "keep"), 100);
    assert_delivered_once_in_order(run_with_restart(backend, "cloud-0", "keep"), 100);
}

BACKEND_TEST(fresh_receiver_gets_the_unacknowledged_messages) {
    assert_delivered_once_in_order(run_with_restart(backend, "cloud-0", "fresh"), 100);
}

BACKEND_TEST(fresh_sender_starts_a_new_stream) {
    const struct execution results = run_with_restart(backend, "device-0", "fresh");
    const struct column indices = read_deliveries(results, "index");
    const size_t row = assert_index_range(indices, 0, 0, 50);
    assert_int_equal(indices.count, assert_index_range(indices, row, 71, 100));
    assert_int_equal(read_failures(results, "index").count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNDER_BOTH_BACKENDS(simultaneous_transfers_share_an_unlimited_buffer),
        UNDER_BOTH_BACKENDS(staggered_transfers_share_an_unlimited_buffer),
        UNDER_BACKEND(simultaneous_transfers_share_a_limited_buffer, "express"),
        UNDER_BACKEND(staggered_transfers_share_a_limited_buffer, "express"),
        cmocka_unit_test(synchronized_senders_all_complete),
        UNDER_BOTH_BACKENDS(mixed_sizes_survive_loss),
        UNDER_BOTH_BACKENDS(mixed_sizes_survive_jitter),
        UNDER_BOTH_BACKENDS(megabyte_messages_survive_loss_and_jitter),
        UNDER_BOTH_BACKENDS(each_segment_and_acknowledgement_is_counted),
        UNDER_BOTH_BACKENDS(retransmissions_are_counted),
        UNDER_BOTH_BACKENDS(permanent_cut_fails_the_unacknowledged_messages),
        UNDER_BOTH_BACKENDS(temporary_cut_loses_nothing),
        UNDER_BOTH_BACKENDS(restart_that_keeps_state_loses_nothing),
        UNDER_BOTH_BACKENDS(fresh_receiver_gets_the_unacknowledged_messages),
        UNDER_BOTH_BACKENDS(fresh_sender_starts_a_new_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
