/* The event heap and the ring against sorted and plain arrays. */
#include "kernel/event_heap.h"
#include "kernel/ring.h"
#include "support/testing.h"

constexpr size_t OPERATION_COUNT = 5000;

TEST(the_heap_pops_the_minimum_of_its_events) {
    struct ebb_random random = ebb_random_stream(1, "heap", 0);
    struct ebb_event_heap heap = {};
    static struct ebb_event *pending[OPERATION_COUNT];
    size_t count = 0;
    for (uint32_t i = 0; i < OPERATION_COUNT; i++) {
        if (count == 0 || ebb_random_below(&random, 5) < 3) {
            pending[count] =
                ebb_create_event(&(const struct ebb_event){.time = ebb_random_below(&random, 20),
                                                           .to = ebb_random_below(&random, 3),
                                                           .sequence_number = i,
                                                           .type = EBB_EVENT_TIMER});
            ebb_push_event(&heap, pending[count++]);
            continue;
        }
        size_t min_index = 0;
        for (size_t j = 1; j < count; j++) {
            min_index = ebb_is_event_before(pending[j], pending[min_index]) ? j : min_index;
        }
        assert_int_equal(ebb_peek_event_time(&heap), pending[min_index]->time);
        assert_ptr_equal(ebb_pop_event(&heap), pending[min_index]);
        ebb_release_event(pending[min_index]);
        pending[min_index] = pending[--count];
    }
    ebb_destroy_event_heap(&heap);
    assert_int_equal(ebb_peek_event_time(&heap), EBB_NEVER);
}

TEST(simultaneous_events_are_ordered_by_class_and_sequence_number) {
    const struct ebb_event boot = {.type = EBB_EVENT_BOOT, .sequence_number = 9};
    const struct ebb_event timer = {.type = EBB_EVENT_TIMER, .sequence_number = UINT32_MAX};
    const struct ebb_event wrapped_timer = {.type = EBB_EVENT_TIMER, .sequence_number = 0};
    const struct ebb_event packet = {.type = EBB_EVENT_MESSAGE, .is_in_transit = true};
    assert_true(ebb_is_event_before(&boot, &timer));
    assert_true(ebb_is_event_before(&timer, &wrapped_timer));
    assert_false(ebb_is_event_before(&wrapped_timer, &timer));
    assert_true(ebb_is_event_before(&wrapped_timer, &packet));
}

TEST(a_ring_keeps_its_order_when_it_grows) {
    struct ebb_random random = ebb_random_stream(1, "ring", 0);
    EBB_RING(size_t) ring = {};
    size_t next_expected = 0;
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        EBB_RING_PUSH(ring, i);
        while (ring.count > 0 && ebb_random_below(&random, 5) < 2) {
            assert_int_equal(EBB_RING_AT(ring, 0), next_expected++);
            EBB_RING_POP(ring);
        }
    }
    assert_int_equal(ring.count, OPERATION_COUNT - next_expected);
    free(ring.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heap_pops_the_minimum_of_its_events),
        cmocka_unit_test(simultaneous_events_are_ordered_by_class_and_sequence_number),
        cmocka_unit_test(a_ring_keeps_its_order_when_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
