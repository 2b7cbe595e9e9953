/* Datagrams and control frames: what is sealed comes back, and nothing else is accepted. */
#include "backends/live/datagram.h"
#include "backends/live/frame.h"
#include "live/fixture.h"
#include "support/program.h"

/* Host 1, in worker 1, sends to host 2. */
constexpr uint32_t ENDPOINT = 2;

struct datagram {
    size_t size;
    unsigned char bytes[EBB_MAX_DATAGRAM_BYTES];
};

static struct ebb_event *create_message(uint32_t size, uint32_t encoded_size) {
    struct ebb_event *message = ebb_allocate(get_test_arena(), 1, sizeof *message + size);
    *message = (struct ebb_event){.time = 70,
                                  .to = ENDPOINT,
                                  .send_time = 50,
                                  .from = 1,
                                  .wire_bytes = encoded_size + EBB_HEADER_BYTES,
                                  .size = size,
                                  .kind = 9};
    for (uint32_t i = 0; i < size; i++) {
        ((unsigned char *)(message + 1))[i] = (unsigned char)ebb_mix(i);
    }
    return message;
}

static struct datagram *encode_fragment(const struct ebb_live_config *config, uint64_t counter,
                                        const struct ebb_event *message, uint32_t fragment) {
    struct datagram *datagram = EBB_NEW(get_test_arena(), struct datagram, 1);
    datagram->size =
        ebb_encode_datagram(&config->key, ebb_make_stream(EBB_STREAM_DATAGRAMS, ENDPOINT, 1),
                            counter, message, fragment * EBB_MAX_FRAGMENT_BYTES, datagram->bytes);
    return datagram;
}

struct receiver {
    const struct ebb_live_config *config;
    uint32_t endpoint;
    struct ebb_datagram_source sources[FIXTURE_PROCESS_COUNT];
    const struct ebb_event *message; /* the last complete one */
};

static struct receiver create_receiver(void) {
    return (struct receiver){.config = create_fixture(get_test_arena()), .endpoint = ENDPOINT};
}

static bool is_accepted(struct receiver *receiver, const struct datagram *datagram) {
    unsigned char *copy = ebb_copy(NULL, datagram->bytes, datagram->size);
    struct ebb_event *message = NULL;
    const bool ok = ebb_decode_datagram(receiver->config, receiver->endpoint, receiver->sources,
                                        copy, datagram->size, &message);
    if (message != NULL) {
        receiver->message = ebb_copy(get_test_arena(), message, sizeof *message + message->size);
    }
    free(message);
    free(copy);
    return ok;
}

static void assert_same_message(const struct ebb_event *actual, const struct ebb_event *expected) {
    require_that(actual != NULL, "no message is complete");
    assert_int_equal(actual->time, expected->time);
    assert_int_equal(actual->from, expected->from);
    assert_int_equal(actual->kind, expected->kind);
    assert_int_equal(actual->size, expected->size);
    assert_memory_equal(actual + 1, expected + 1, expected->size);
}

TEST(a_datagram_carries_the_larger_of_the_payload_and_the_charged_size) {
    static const uint32_t sizes[][2] = {{0, 0}, {8, 1000}, {1000, 8}, {60'000, 60'000}};
    struct receiver receiver = create_receiver();
    for (size_t i = 0; i < EBB_COUNT(sizes); i++) {
        const struct ebb_event *message = create_message(sizes[i][0], sizes[i][1]);
        const struct datagram *datagram = encode_fragment(receiver.config, i, message, 0);
        assert_int_equal(datagram->size, 71 + EBB_MAX(sizes[i][0], sizes[i][1]));
        assert_true(is_accepted(&receiver, datagram));
        assert_same_message(receiver.message, message);
    }
}

TEST(a_changed_bit_or_length_is_rejected) {
    struct receiver receiver = create_receiver();
    struct datagram *datagram = encode_fragment(receiver.config, 0, create_message(24, 24), 0);
    const size_t size = datagram->size;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        datagram->bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        assert_false(is_accepted(&receiver, datagram));
        datagram->bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
    }
    for (datagram->size = 0; datagram->size < size + 9; datagram->size++) {
        assert_int_equal(is_accepted(&receiver, datagram), datagram->size == size);
    }
}

TEST(a_datagram_of_another_run_or_endpoint_is_rejected) {
    struct receiver receiver = create_receiver();
    const struct datagram *datagram = encode_fragment(receiver.config, 0, create_message(8, 8), 0);
    struct receiver other_run = create_receiver();
    assert_false(is_accepted(&other_run, datagram));
    receiver.endpoint = 0;
    assert_false(is_accepted(&receiver, datagram));
}

TEST(an_authentic_datagram_with_invalid_fields_is_rejected) {
    struct receiver receiver = create_receiver();
    struct ebb_event *messages[6];
    for (size_t i = 0; i < EBB_COUNT(messages); i++) {
        messages[i] = create_message(8, 8);
    }
    messages[0]->to = 6;   /* no node, although it maps to the endpoint */
    messages[1]->from = 0; /* of another worker */
    messages[2]->type = EBB_EVENT_TIMER;
    messages[3]->type = EBB_EVENT_SEGMENT; /* shorter than its header */
    messages[4]->time = 0;                 /* a negative delay */
    messages[5]->wire_bytes = UINT32_MAX;
    for (size_t i = 0; i < EBB_COUNT(messages); i++) {
        assert_false(is_accepted(&receiver, encode_fragment(receiver.config, i, messages[i], 0)));
    }
}

/* The reference is a table of all counters seen. */
TEST(each_counter_is_accepted_once_unless_64_later_ones_overtake_it) {
    struct receiver receiver = create_receiver();
    const struct ebb_event *message = create_message(0, 0);
    struct ebb_random random = {1};
    bool is_seen[1200] = {};
    uint32_t max_counter = 0;
    for (uint32_t i = 0; i < 1000; i++) {
        const uint32_t counter = i + ebb_random_below(&random, 130);
        max_counter = EBB_MAX(max_counter, counter);
        assert_int_equal(
            is_accepted(&receiver, encode_fragment(receiver.config, counter, message, 0)),
            !is_seen[counter] && max_counter - counter < 64);
        is_seen[counter] = true;
    }
}

TEST(fragments_are_reassembled_in_any_order_and_a_missing_one_loses_the_message) {
    struct receiver receiver = create_receiver();
    struct ebb_event *message = create_message(130'000, 190'000);
    assert_true(is_accepted(&receiver, encode_fragment(receiver.config, 0, message, 0)));
    message->sequence_number++;
    static const uint32_t fragments[] = {3, 1, 2, 0};
    for (size_t i = 0; i < EBB_COUNT(fragments); i++) {
        assert_null(receiver.message);
        assert_true(is_accepted(
            &receiver, encode_fragment(receiver.config, 4 + fragments[i], message, fragments[i])));
    }
    assert_same_message(receiver.message, message);
}

/* Control frames */

static bool append_entry(void *text, struct ebb_frame_entry entry) {
    assert_int_equal((uintptr_t)entry.data % 8, 0);
    ebb_text_add(text, "%u:%.*s ", entry.type, (int)entry.size, (const char *)entry.data);
    return true;
}

static ebb_bytes write_frame(struct ebb_frame_writer *writer, const char *const *entries) {
    for (uint32_t i = 0; entries[i] != NULL; i++) {
        memcpy(ebb_add_frame_entry(writer, i, strlen(entries[i])), entries[i], strlen(entries[i]));
    }
    ebb_bytes frame = ebb_finish_frame(writer);
    unsigned char *items = frame.items;
    frame.items = ebb_copy(get_test_arena(), items, frame.count);
    free(items);
    return frame;
}

static struct ebb_frame_writer create_writer(enum ebb_stream_type type) {
    return (struct ebb_frame_writer){.key = &create_fixture(get_test_arena())->key,
                                     .stream = ebb_make_stream(type, 0, 1)};
}

/* Feeds two frames to a reader of reports, byte by byte. Returns the entries, then any error. */
static const char *read_frames(const struct ebb_run_key *key, ebb_bytes first, ebb_bytes second) {
    struct ebb_frame_reader reader = {.key = key, .type = EBB_STREAM_REPORTS};
    struct ebb_text text = {.arena = get_test_arena()};
    bool ok = true;
    for (size_t i = 0; ok && i < first.count + second.count; i++) {
        ok = ebb_read_frames(&reader,
                             i < first.count ? &first.items[i] : &second.items[i - first.count], 1,
                             append_entry, &text);
    }
    free(reader.input.items);
    ebb_text_add(&text, "%s", ok ? "" : "error");
    return ebb_text_string(&text);
}

TEST(frames_are_read_once_in_order_and_in_their_own_direction) {
    struct ebb_frame_writer writer = create_writer(EBB_STREAM_REPORTS);
    const ebb_bytes earlier = write_frame(&writer, ARGV("hello", "", "12345678"));
    const ebb_bytes later = write_frame(&writer, ARGV("again"));
    assert_string_equal(read_frames(writer.key, earlier, later), "0:hello 1: 2:12345678 0:again ");
    assert_string_equal(read_frames(writer.key, earlier, earlier), "0:hello 1: 2:12345678 error");
    assert_string_equal(read_frames(writer.key, later, earlier), "error");
    struct ebb_frame_writer other = create_writer(EBB_STREAM_COMMANDS);
    assert_string_equal(read_frames(other.key, earlier, later), "error");
    assert_string_equal(read_frames(other.key, write_frame(&other, ARGV("command")), later),
                        "error");
}

TEST(a_long_first_frame_is_rejected_at_its_header) {
    struct ebb_frame_writer writer = create_writer(EBB_STREAM_REPORTS);
    ebb_bytes frame = write_frame(&writer, ARGV(repeat_text("", "x", EBB_MAX_FIRST_FRAME_BYTES)));
    frame.count = sizeof(struct ebb_frame_header);
    assert_string_equal(read_frames(writer.key, frame, (ebb_bytes){}), "error");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_datagram_carries_the_larger_of_the_payload_and_the_charged_size),
        cmocka_unit_test(a_changed_bit_or_length_is_rejected),
        cmocka_unit_test(a_datagram_of_another_run_or_endpoint_is_rejected),
        cmocka_unit_test(an_authentic_datagram_with_invalid_fields_is_rejected),
        cmocka_unit_test(each_counter_is_accepted_once_unless_64_later_ones_overtake_it),
        cmocka_unit_test(
            fragments_are_reassembled_in_any_order_and_a_missing_one_loses_the_message),
        cmocka_unit_test(frames_are_read_once_in_order_and_in_their_own_direction),
        cmocka_unit_test(a_long_first_frame_is_rejected_at_its_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
