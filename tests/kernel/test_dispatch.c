/* The kernel on the fake back end: what a node sends in response to single events. */
#include "kernel/fake_backend.h"
#include "support/testing.h"

enum command : uint8_t {
    ECHO_AFTER_COMPUTING,
    SEND_RELIABLY,
};

constexpr uint8_t BULK_KIND = 7;
constexpr size_t BULK_BYTES = 3 * 1460;

struct test_node {
    size_t bulk_count;
    size_t failure_count;
};

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    const uint8_t *bytes = message->data;
    if (message->kind == BULK_KIND) {
        assert_int_equal(message->size, BULK_BYTES);
        for (size_t i = 0; i < BULK_BYTES; i++) {
            assert_int_equal(bytes[i], i % 251);
        }
        ((struct test_node *)node->state)->bulk_count++;
    } else if (bytes[0] == ECHO_AFTER_COMPUTING) {
        ebb_compute(node, 5e8, message->from);
    } else {
        uint8_t *payload =
            ebb_compose_reliable(node, message->from, BULK_KIND, BULK_BYTES, BULK_BYTES);
        for (size_t i = 0; i < BULK_BYTES; i++) {
            payload[i] = (uint8_t)(i % 251);
        }
    }
}

static void send_echo(struct ebb_node *node, uint64_t requester) {
    ebb_send(node, (uint32_t)requester, 1, &node->now, sizeof node->now);
}

static void count_failure(struct ebb_node *node, uint32_t, const struct ebb_message *message) {
    ((struct test_node *)node->state)->failure_count += message->size == BULK_BYTES;
}

static const struct ebb_role role = {.state_size = sizeof(struct test_node),
                                     .timer = send_echo,
                                     .message = handle_message,
                                     .send_failed = count_failure};

static const struct test_node *get_state(const struct fake_backend *fake, uint32_t address) {
    return (const struct test_node *)ebb_get_node_state(fake->kernel.groups, address);
}

TEST(a_node_replies_after_its_computations_in_order) {
    struct fake_backend *fake = create_fake_backend(&role, 3);
    deliver_message(fake, 1, 1, 0, &(enum command){ECHO_AFTER_COMPUTING}, 1);
    deliver_message(fake, 1.25, 2, 0, &(enum command){ECHO_AFTER_COMPUTING}, 1);
    assert_int_equal(fake->messages.count, 0);
    while (fire_next_timer(fake)) {
    }
    assert_int_equal(fake->messages.count, 2);
    for (uint32_t i = 0; i < 2; i++) {
        const struct ebb_event *reply = fake->messages.items[i];
        assert_int_equal(reply->to, 1 + i);
        assert_int_equal(reply->wire_bytes, sizeof(double) + EBB_HEADER_BYTES);
        assert_near(*(const double *)(reply + 1), 1.5 + 0.5 * i, 1e-9);
    }
    assert_int_equal(ebb_get_kind_traffic(&fake->kernel, 0, 1).bytes, 72);
    destroy_fake_backend(fake);
}

TEST(reordered_and_duplicated_segments_give_one_message) {
    struct fake_backend *fake = create_fake_backend(&role, 2);
    deliver_message(fake, 0, 1, 0, &(enum command){SEND_RELIABLY}, 1);
    fire_next_timer(fake);
    assert_int_equal(fake->messages.count, 3);
    assert_int_equal(fake->messages.items[2]->wire_bytes, 1500);
    static const size_t arrival_order[] = {2, 0, 2, 1, 1, 0};
    for (size_t i = 0; i < EBB_COUNT(arrival_order); i++) {
        dispatch_at(fake, fake->messages.items[arrival_order[i]], 0.01);
        assert_int_equal(get_state(fake, 1)->bulk_count, i >= 3);
    }
    assert_int_equal(ebb_get_kind_traffic(&fake->kernel, 0, EBB_ACK_KIND).bytes, 6 * 40);
    dispatch_at(fake, fake->messages.items[8], 0.02); /* acknowledges all three cumulatively */
    while (fire_next_timer(fake)) {
    }
    assert_int_equal(fake->worker.retransmission_count, 0);
    destroy_fake_backend(fake);
}

TEST(an_unacknowledged_message_fails_after_15_retransmissions) {
    struct fake_backend *fake = create_fake_backend(&role, 2);
    deliver_message(fake, 0, 1, 0, &(enum command){SEND_RELIABLY}, 1);
    while (fire_next_timer(fake)) {
    }
    assert_int_equal(fake->worker.retransmission_count, 15);
    assert_int_equal(get_state(fake, 0)->failure_count, 1);
    assert_near(ebb_to_seconds(fake->worker.now), 1 + 2 + 4 + 8 + 16 + 32 + 10 * 60, 0.25 * 662);
    assert_int_equal(fake->worker.buffered_bytes, 0);
    destroy_fake_backend(fake);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_replies_after_its_computations_in_order),
        cmocka_unit_test(reordered_and_duplicated_segments_give_one_message),
        cmocka_unit_test(an_unacknowledged_message_fails_after_15_retransmissions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
