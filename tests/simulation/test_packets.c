/* express's queues against a naive simulation, and its limits. */
#include "simulation/probe.h"

#include <ebbsim/numbers.h>
#include <ebbsim/random.h>

/* Host 0 is the cloud, 1 and 2 are gateways, and the sensors 3 to 8 are split between them. */
constexpr int HOST_COUNT = 9;
constexpr size_t MESSAGE_COUNT = 300;
constexpr int64_t BUFFER_BYTES = 2500;

static int get_parent(int host) {
    return host <= 2 ? 0 : 1 + (host - 3) / 3;
}

struct naive_packet {
    int64_t time; /* at which it reaches `host`; INT64_MAX once it is delivered or dropped */
    int host;
    int destination;
    int64_t bytes;
};

struct naive_link {
    int64_t busy_until;
    size_t count;
    struct naive_packet accepted[MESSAGE_COUNT]; /* `time` is when each starts to be sent */
};

static int get_next_host(int host, int destination) {
    for (int descendant = destination; descendant != 0; descendant = get_parent(descendant)) {
        if (get_parent(descendant) == host) {
            return descendant;
        }
    }
    return get_parent(host);
}

/* A sensor's link takes 1 us a byte and 3 ms; a gateway's takes 2 us a byte and 7 ms. */
static void forward_packet(struct naive_link *links, struct naive_packet *packet) {
    const int next = get_next_host(packet->host, packet->destination);
    const int child = EBB_MAX(next, packet->host);
    struct naive_link *link = &links[2 * child + (next == child)];
    int64_t waiting_bytes = packet->bytes;
    for (size_t i = 0; i < link->count; i++) {
        waiting_bytes += link->accepted[i].time > packet->time ? link->accepted[i].bytes : 0;
    }
    if (link->busy_until > packet->time && waiting_bytes > BUFFER_BYTES) {
        packet->time = INT64_MAX;
        return;
    }
    packet->time = EBB_MAX(packet->time, link->busy_until);
    link->accepted[link->count++] = *packet;
    link->busy_until = packet->time + packet->bytes * (child <= 2 ? 2000 : 1000);
    packet->time = link->busy_until + (child <= 2 ? 7'000'000 : 3'000'000);
    packet->host = next;
}

/* Always advances the earliest packet. Returns the number of arrivals, which are in order. */
static size_t simulate_naively(struct naive_packet *packets, int64_t *arrivals) {
    struct naive_link *links = EBB_NEW(get_test_arena(), struct naive_link, 2 * HOST_COUNT);
    for (size_t count = 0;;) {
        struct naive_packet *earliest = packets;
        for (size_t i = 0; i < MESSAGE_COUNT; i++) {
            earliest = packets[i].time < earliest->time ? &packets[i] : earliest;
        }
        if (earliest->time == INT64_MAX) {
            return count;
        }
        if (earliest->host == earliest->destination) {
            arrivals[count++] = earliest->time;
            earliest->time = INT64_MAX;
        } else {
            forward_packet(links, earliest);
        }
    }
}

TEST(arrivals_and_tail_drops_equal_those_of_a_naive_simulation) {
    for (uint64_t seed = 0; seed < 5; seed++) {
        struct ebb_random random = ebb_random_stream(seed, "packets", 0);
        struct naive_packet packets[MESSAGE_COUNT];
        struct ebb_text script = {.arena = get_test_arena()};
        for (size_t i = 0; i < MESSAGE_COUNT; i++) {
            packets[i] = (struct naive_packet){
                ebb_random_below(&random, 100'000'000), (int)ebb_random_below(&random, HOST_COUNT),
                (int)ebb_random_below(&random, HOST_COUNT), 40 + ebb_random_below(&random, 1460)};
            ebb_text_add(&script, "  - {at: %ldns, node: %d, to: %d, bytes: %ld}\n",
                         packets[i].time, packets[i].host, packets[i].destination,
                         packets[i].bytes);
        }
        const struct execution results = run_scenario(ebb_format(
            get_test_arena(),
            PROBE
            "duration: 9s\nnetwork: {buffer: %ldB}\nplatform:\n  tiers:\n    - {name: cloud, "
            "hosts: 1}\n"
            "    - {name: gateway, hosts: 2, latency: 7ms, bandwidth: 4Mbps}\n"
            "    - {name: sensor, hosts: 6, latency: 3ms, bandwidth: 8Mbps}\nprobe:\n  script:\n%s",
            BUFFER_BYTES, ebb_text_string(&script)));
        int64_t arrivals[MESSAGE_COUNT];
        const size_t count = simulate_naively(packets, arrivals);
        const struct column times = read_events(results, "receive", -1, "time");
        assert_in_range(count, MESSAGE_COUNT / 2, MESSAGE_COUNT - 10);
        assert_int_equal(times.count, count);
        for (size_t i = 0; i < count; i++) {
            assert_near(times.values[i] * 1e9, (double)arrivals[i], 0.1);
        }
        assert_near(read_metric(results, "network.dropped.buffer"), (double)(MESSAGE_COUNT - count),
                    0);
        assert_true(read_table_column(results, "links.csv", "max_queue_bytes").values[0] <=
                    BUFFER_BYTES);
    }
}

TEST(a_message_is_lost_if_one_of_its_packets_is) {
    const struct execution results = run_scenario(
        PROBE STAR "duration: 1s\nnetwork: {mtu: 1000B, buffer: 2100B}\n"
                   "probe: {script: [{to: 1, bytes: 3000}, {at: 0.5s, to: 1, bytes: 4100}]}",
        "--trace", "event=send,event=drop", "--trace-format", "csv");
    assert_times(results, "receive", 1, 0.014);
    assert_near(read_metric(results, "network.dropped.buffer"), 1, 0);
    assert_near(read_metric(results, "network.bytes"), 7100, 0);
    const struct column ids = read_table_column(results, "trace.csv", "message");
    assert_int_equal(ids.count, 3);
    assert_string_equal(ids.texts[2], ids.texts[1]);
    assert_string_not_equal(ids.texts[1], ids.texts[0]);
    assert_string_equal(read_table_column(results, "trace.csv", "link").texts[2], "host-0");
    assert_string_equal(read_table_column(results, "trace.csv", "to_host").texts[2], "host-1");
}

TEST(overloaded_links_and_ineffective_faults_are_reported) {
    const char *scenario =
        PROBE STAR "duration: 3s\nprobe: {script: [{to: 1, bytes: 9e6}]}\n"
                   "faults: {events: [{at: 1s, crash: 0.1}, {at: 5s, crash: 1}]}";
    const struct execution results =
        ebbsim("run", write_test_file("overload.yaml", scenario), "--no-plots");
    const char *output = ebb_format(get_test_arena(), "%s%s", results.out, results.err);
    assert_contains(output, "overloaded links: host-0 (host-0 to hub)");
    assert_contains(output, "10% of 4 hosts rounds to none");
    assert_contains(output, "faults.events.1 had no effect: the run ended before");
}

TEST(leaves_that_share_a_simgrid_host_keep_their_own_links) {
    const struct execution results = run_scenario(
        PROBE "duration: 1s\nplatform: {latency: 5ms, bandwidth: 8Mbps, tiers: [{name: top, hosts: "
              "2}, {name: leaf, hosts: 20000}]}\n"
              "probe: {script: [{node: 2, to: 3}, {node: 4, to: 5}, {node: 6, to: 20001}]}");
    assert_times(results, "receive", -1, 0.012, 0.012, 0.024);
}

TEST(flow_warns_while_it_runs_when_many_messages_share_a_link) {
    const char *path = write_test_file(
        "flow.yaml",
        "duration: 100s\ntime_limit: 3s\nnetwork: {model: flow}\nsampling: {period: 10ms}\n"
        "platform: {bandwidth: 1Mbps, tiers: [{name: top, hosts: 2}, {name: leaf, hosts: 300}]}");
    const struct execution results = ebbsim("run", path, "--no-plots");
    assert_contains(results.err, "messages share the link top-");
}

TEST(an_unbounded_backlog_fails_the_run_and_names_the_link) {
    /* The address-space limit lowers the run's share of memory, and so the limit on its backlog. */
    const char *path = write_test_file(
        "backlog.yaml",
        PROBE STAR "duration: 1e6s\nprobe: {script: [{node: 2, to: 1, count: 100, bytes: 4e9}]}");
#ifdef __SANITIZE_ADDRESS__
    skip(); /* its shadow memory exceeds any such limit */
#endif
    const struct execution results = execute_program(
        ARGV("prlimit", "--as=1000000000", EBB_PROGRAM, "run", path, "--no-plots", "--jobs", "1"));
    assert_int_equal(results.status, 1);
    assert_contains(results.err, "the longest queue is at link host-2 (host-2 to hub)");
}

TEST(dias_on_gigabit_tiers_overloads_no_link) {
    const struct execution results =
        run_scenario("duration: 8s\nsampling:\ndias: {start: 2}\nplatform:\n"
                     "  tiers: [{name: cloud, hosts: 1}, {name: gateway, hosts: 4}, {name: sensor, "
                     "hosts: 320}]");
    assert_true(read_metric(results, "dias.messages") > 10000);
    assert_true(read_metric(results, "network.max_utilization") < 0.05);
    assert_counts_add_up(results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrivals_and_tail_drops_equal_those_of_a_naive_simulation),
        cmocka_unit_test(a_message_is_lost_if_one_of_its_packets_is),
        cmocka_unit_test(overloaded_links_and_ineffective_faults_are_reported),
        cmocka_unit_test(leaves_that_share_a_simgrid_host_keep_their_own_links),
        cmocka_unit_test(flow_warns_while_it_runs_when_many_messages_share_a_link),
        cmocka_unit_test(an_unbounded_backlog_fails_the_run_and_names_the_link),
        cmocka_unit_test(dias_on_gigabit_tiers_overloads_no_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
