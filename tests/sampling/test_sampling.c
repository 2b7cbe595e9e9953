#include "overlay_metrics.h"
#include "support/program.h"
#include "view.h"

constexpr int MAX_WORDS = 3 * EBB_LARGEST_VIEW;

struct descriptor {
    uint32_t peer;
    uint32_t field;
    uint32_t age;
};

static struct descriptor get_descriptor(const uint32_t *words, uint32_t stride, uint32_t slot) {
    return (struct descriptor){words[slot], words[stride + slot], words[2 * stride + slot]};
}

/* Distinct peers numbered from 1, each with `field` = 100 * peer + age. */
static void fill_descriptors(struct ebb_descriptors view, uint32_t peers,
                             struct ebb_random *random) {
    const uint32_t offset = ebb_random_below(random, peers);
    for (uint32_t i = 0; i < view.count; i++) {
        view.words[i] = 1 + (offset + i) % peers;
        view.words[2 * view.stride + i] = ebb_random_below(random, 40);
        view.words[view.stride + i] = view.words[i] * 100 + view.words[2 * view.stride + i];
    }
}

static uint32_t count_older(const int *ages, uint32_t peers, int age) {
    uint32_t count = 0;
    for (uint32_t peer = 1; peer <= peers; peer++) {
        count += ages[peer] >= age;
    }
    return count;
}

static void check_exchange(struct ebb_random *random) {
    const uint32_t capacity = 2 + ebb_random_below(random, 90);
    const struct ebb_view_parameters parameters = {capacity, (capacity / 8 + 1) * 8,
                                                   ebb_random_below(random, capacity / 2 + 1),
                                                   ebb_random_below(random, capacity)};
    const uint32_t peer_count = 2 * capacity;
    uint32_t words[MAX_WORDS] = {};
    struct ebb_view_message *message = ebb_allocate(NULL, 1, sizeof *message + sizeof words);
    uint16_t slots[EBB_LARGEST_VIEW] = {};
    struct ebb_descriptors view = {words, parameters.stride,
                                   capacity - ebb_random_below(random, 2)};
    fill_descriptors(view, peer_count, random);
    int ages[MAX_WORDS];
    memset(ages, -1, sizeof ages);
    for (uint32_t i = 0; i < view.count; i++) {
        ages[words[i]] = (int)get_descriptor(words, view.stride, i).age;
    }

    struct ebb_exchange_buffer buffer = {slots, ebb_view_get_buffer_size(&parameters, view.count)};
    bool sent[MAX_WORDS] = {};
    message->count = buffer.count;
    ebb_view_fill_buffer(&parameters, &view, random, message, slots);
    assert_int_equal(buffer.count, capacity / 2 - 1);
    for (uint32_t i = 0; i < buffer.count; i++) {
        const struct descriptor sent_descriptor =
            get_descriptor((const uint32_t *)&message->blocks[i / EBB_VIEW_BLOCK], EBB_VIEW_BLOCK,
                           i % EBB_VIEW_BLOCK);
        assert_int_equal(sent_descriptor.peer, words[slots[i]]);
        assert_false(sent[sent_descriptor.peer]);
        assert_int_equal(sent_descriptor.field, sent_descriptor.peer * 100 + sent_descriptor.age);
        assert_true(count_older(ages, peer_count, (int)sent_descriptor.age) > parameters.heal);
        sent[sent_descriptor.peer] = true;
    }

    const uint32_t incoming = capacity / 2;
    uint32_t received[MAX_WORDS] = {};
    fill_descriptors((struct ebb_descriptors){received, incoming, incoming}, peer_count, random);
    *message = (struct ebb_view_message){incoming - 1, received[incoming - 1],
                                         100 * received[incoming - 1]};
    for (uint32_t i = 0; i < incoming; i++) {
        const struct descriptor descriptor = get_descriptor(received, incoming, i);
        struct ebb_descriptor_block *block = &message->blocks[i / EBB_VIEW_BLOCK];
        block->peers[i % EBB_VIEW_BLOCK] = descriptor.peer;
        block->fields[i % EBB_VIEW_BLOCK] = descriptor.field;
        block->ages[i % EBB_VIEW_BLOCK] = descriptor.age;
        const int age = i < message->count ? (int)descriptor.age : 0;
        ages[descriptor.peer] =
            ages[descriptor.peer] < 0 ? age : EBB_MIN(ages[descriptor.peer], age);
    }
    const uint32_t total = count_older(ages, peer_count, 0);
    const uint32_t excess = total - EBB_MIN(total, capacity);
    const uint32_t healed = EBB_MIN(parameters.heal, excess);
    ebb_view_merge(&parameters, &view, 0, message, buffer, &(struct ebb_exchange_buffer){}, random);
    free(message);
    assert_int_equal(view.count, total - excess);
    bool kept[MAX_WORDS] = {};
    uint32_t swapped = buffer.count;
    for (uint32_t i = 0; i < view.count; i++) {
        struct descriptor stored = get_descriptor(words, view.stride, i);
        stored.age--;
        assert_false(kept[stored.peer]);
        assert_int_equal(stored.age, ages[stored.peer]);
        assert_int_equal(stored.field, stored.peer * 100 + stored.age);
        assert_true(count_older(ages, peer_count, (int)stored.age) > healed);
        kept[stored.peer] = true;
        swapped -= sent[stored.peer];
    }
    assert_true(swapped >= EBB_MIN(EBB_MIN(parameters.swap, excess - healed), buffer.count));
}

TEST(exchange_satisfies_heal_and_swap_properties) {
    struct ebb_random random = ebb_random_stream(1, "views", 0);
    for (int i = 0; i < 2000; i++) {
        check_exchange(&random);
    }
}

TEST(overlay_metrics_match_a_known_graph) {
    /* A triangle with one link in both directions and a tail, a pair, and a host that is down. */
    const uint32_t peers[][2] = {{1, 2}, {0, 2}, {3, 6}, {6}, {5}, {4}, {0, 4}};
    const uint32_t counts[] = {2, 2, 2, 1, 1, 1, 2};
    const bool up[] = {true, true, true, true, true, true, false};
    struct ebb_view views[7];
    uint32_t indegrees[7];
    for (size_t i = 0; i < 7; i++) {
        views[i] = (struct ebb_view){counts[i], .peers = peers[i]};
    }
    const struct ebb_overlay_metrics overlay = ebb_overlay_measure(views, up, 7, indegrees);
    assert_near(overlay.components, 2, 0);
    assert_near(overlay.largest_component, 4.0 / 6, 1e-12);
    assert_true(isnan(overlay.path_length));
    assert_near(overlay.dead_links, 2.0 / 9, 1e-12);
    assert_near(overlay.indegree_mean, 7.0 / 6, 1e-12);
    assert_near(overlay.indegree_sd, sqrt(5) / 6, 1e-12);
    assert_near(overlay.clustering, (1 + 1 + 1.0 / 3) / 6, 1e-12);
}

/* Two cliques that only the last slot of one view joins, so a sparse subgraph is not connected. */
TEST(large_overlay_counts_a_single_bridge) {
    constexpr uint32_t CLIQUE_SIZE = 510;
    constexpr uint32_t HOSTS = 2 * CLIQUE_SIZE;
    struct ebb_view *views = EBB_NEW(get_test_arena(), struct ebb_view, HOSTS);
    bool up[HOSTS];
    uint32_t indegrees[HOSTS];
    for (uint32_t host = 0; host < HOSTS; host++) {
        uint32_t *peers = EBB_NEW(get_test_arena(), uint32_t, CLIQUE_SIZE);
        for (uint32_t i = 0; i < CLIQUE_SIZE - 1; i++) {
            peers[i] = host - host % CLIQUE_SIZE + (host + 1 + i) % CLIQUE_SIZE;
        }
        peers[CLIQUE_SIZE - 1] = (host + CLIQUE_SIZE) % HOSTS;
        views[host] = (struct ebb_view){CLIQUE_SIZE - 1, .peers = peers};
        up[host] = true;
    }
    assert_true(HOSTS * (CLIQUE_SIZE - 1) > EBB_MAX_SMALL_OVERLAY_LINKS);
    assert_near(ebb_overlay_measure(views, up, HOSTS, indegrees).components, 2, 0);
    views[7].count++;
    assert_near(ebb_overlay_measure(views, up, HOSTS, indegrees).components, 1, 0);
}

#define GOSSIP                                                                                     \
    "duration: 10s\nplatform: {hosts: 200, latency: 5ms}\nsampling: {view: 20, swap: 9}\n"

TEST(overlay_stays_connected_with_the_expected_traffic) {
    const struct execution results = run_scenario(GOSSIP, "--set", "sampling.observe=1s");
    const struct column components = read_series_column(results, 0, "sampling.components");
    assert_int_equal(components.count, 10);
    for (size_t i = 0; i < components.count; i++) {
        assert_near(components.values[i], 1, 0);
    }
    assert_near(read_metric(results, "sampling.indegree_mean"), 20, 0);
    assert_near(read_metric(results, "sampling.messages"), 200 * 40 * 2, 20);
    assert_near(read_metric(results, "sampling.bytes"),
                read_metric(results, "sampling.messages") * 129, 0);
    /* The clustering coefficient of a random graph equals its edge probability. */
    assert_near(read_metric(results, "sampling.clustering"), 0.19, 0.03);
}

TEST(healing_removes_dead_links) {
    const char *scenario = GOSSIP "faults: {events: [{at: 5s, crash: 0.5}]}";
    assert_near(
        read_metric(run_scenario(scenario, "--set", "sampling.heal=10"), "sampling.dead_links"), 0,
        0);
    assert_true(read_metric(run_scenario(scenario, "--set", "sampling.heal=0"),
                            "sampling.dead_links") > 0.1);
}

TEST(small_overlays_are_complete_in_every_variant) {
    const struct execution results = run_scenario(
        GOSSIP "sweep:\n  platform.hosts: [1, 2, 21]\n  sampling.select: [random, oldest]\n"
               "  sampling.propagation: [push, push-pull]\n");
    const struct column hosts = read_runs_column(results, "platform.hosts");
    const struct column indegrees = read_runs_column(results, "sampling.indegree_mean");
    for (size_t i = 0; i < hosts.count; i++) {
        assert_near(indegrees.values[i], hosts.values[i] - 1, 0);
    }
}

TEST(bootstrap_contacts_rejoin_a_split_overlay) {
    const char *scenario =
        GOSSIP "faults: {events: [{at: 1s, partition: [0.5, 0.3, 0.2], for: 30s}]}\n"
               "sweep: {sampling.reconnect: [0, 40], sampling.bootstrap: [random, ring]}\n";
    const struct execution results =
        run_scenario(scenario, "--set", "duration=45s", "--set", "sampling.heal=5");
    const struct column reconnect = read_runs_column(results, "sampling.reconnect");
    const struct column components = read_runs_column(results, "sampling.components");
    for (size_t i = 0; i < components.count; i++) {
        assert_int_equal(components.values[i] > 1, reconnect.values[i] == 0);
    }
}

/* Under total loss the first views never change, so the overlay alone looks healthy. */
TEST(completed_exchanges_reflect_message_loss) {
    const struct column completed = read_runs_column(
        run_scenario(GOSSIP, "--sweep", "network.loss=0,0.5,1"), "sampling.completed");
    assert_near(completed.values[0], 1, 0.005);
    assert_near(completed.values[1], 0.25, 0.02);
    assert_near(completed.values[2], 0, 0);
}

TEST(added_host_leaves_the_other_phases_unchanged) {
    const struct execution results =
        run_scenario("duration: 300ms\nplatform: {hosts: 6}\nsampling: {view: 4, swap: 1}\n",
                     "--sweep", "platform.hosts=6,7", "--trace", "event=timer");
    char *trace =
        ebb_format(get_test_arena(), "%s", read_test_file(get_run_path(results, 0, "log.txt")));
    const char *larger_trace = read_test_file(get_run_path(results, 1, "log.txt"));
    size_t line_count = 0;
    for (const char *line = strtok(trace, "\n"); line != NULL; line = strtok(NULL, "\n")) {
        if (strstr(line, " timer ") != NULL) {
            assert_contains(larger_trace, line);
            line_count++;
        }
    }
    assert_true(line_count >= 6);
}

TEST(express_agrees_with_flow) {
    const struct execution results = run_scenario(
        GOSSIP "repetitions: 3\nsweep: {network.model: [express, flow]}", "--set", "duration=3s");
    for (const char *const *name = ARGV("sampling.indegree_sd", "sampling.clustering");
         *name != NULL; name++) {
        const double *means = read_summary_column(results, *name).values;
        const char *interval = ebb_format(get_test_arena(), "%s.ci95", *name);
        assert_near(means[0], means[1], read_summary_column(results, interval).values[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exchange_satisfies_heal_and_swap_properties),
        cmocka_unit_test(overlay_metrics_match_a_known_graph),
        cmocka_unit_test(large_overlay_counts_a_single_bridge),
        cmocka_unit_test(overlay_stays_connected_with_the_expected_traffic),
        cmocka_unit_test(healing_removes_dead_links),
        cmocka_unit_test(small_overlays_are_complete_in_every_variant),
        cmocka_unit_test(bootstrap_contacts_rejoin_a_split_overlay),
        cmocka_unit_test(completed_exchanges_reflect_message_loss),
        cmocka_unit_test(added_host_leaves_the_other_phases_unchanged),
        cmocka_unit_test(express_agrees_with_flow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
