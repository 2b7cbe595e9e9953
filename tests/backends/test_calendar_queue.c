/* express's calendar queue and event sort against qsort. */
#include "backends/express/calendar_queue.h"
#include "backends/express/event_sort.h"
#include "support/testing.h"

#include <ebbsim/numbers.h>

constexpr unsigned WINDOW_BITS = 10;

struct event_totals {
    size_t count;
    uint64_t tag_sum;
};

static void add_to_totals(void *context, struct ebb_event *event) {
    struct event_totals *totals = context;
    totals->count++;
    totals->tag_sum += event->tag;
    for (size_t i = 0; i < event->size; i++) {
        assert_int_equal(((const uint8_t *)(event + 1))[i], (uint8_t)event->tag);
    }
}

TEST(the_calendar_returns_each_window_with_its_events_and_payloads) {
    constexpr int64_t WINDOW_COUNT = 3 * EBB_RING_WINDOWS;
    static struct event_totals expected[WINDOW_COUNT + EBB_RING_WINDOWS];
    struct ebb_random random = ebb_random_stream(1, "calendar", 0);
    struct ebb_calendar_queue calendar;
    ebb_init_calendar(&calendar, WINDOW_BITS, 2);
    size_t checked_count = 0;
    for (int64_t window = 0; window < WINDOW_COUNT; window++) {
        if (expected[window].count > 0) {
            assert_int_equal(ebb_find_next_window(&calendar), window << WINDOW_BITS);
        }
        ebb_advance_calendar(&calendar, window);
        assert_int_equal(ebb_count_bucket_events(ebb_get_bucket(&calendar, window, 0)) +
                             ebb_count_bucket_events(ebb_get_bucket(&calendar, window, 1)),
                         expected[window].count);
        checked_count += expected[window].count;
        ebb_close_window(&calendar);
        const int64_t target = window + 1 + ebb_random_below(&random, EBB_RING_WINDOWS - 1);
        for (uint32_t i = ebb_random_below(&random, 30); i > 0; i--) {
            const struct ebb_event header = {.time = (target << WINDOW_BITS) + i,
                                             .tag = ebb_random_bits(&random),
                                             .size = ebb_random_below(&random, 900)};
            struct ebb_event *event =
                ebb_reserve_event(&calendar, header.time, i % 2, i, ebb_get_event_size(&header));
            *event = header;
            memset(event + 1, (uint8_t)header.tag, header.size);
            expected[target].count++;
            expected[target].tag_sum += header.tag;
        }
    }
    struct event_totals remaining = {};
    ebb_visit_events(&calendar, WINDOW_COUNT << WINDOW_BITS, add_to_totals, &remaining);
    for (size_t window = WINDOW_COUNT; window < EBB_COUNT(expected); window++) {
        remaining.count -= expected[window].count;
        remaining.tag_sum -= expected[window].tag_sum;
    }
    assert_true(checked_count > 10000 && remaining.count == 0 && remaining.tag_sum == 0);
    ebb_destroy_calendar(&calendar);
}

TEST(the_ring_refuses_current_distant_and_large_events) {
    struct ebb_calendar_queue calendar;
    ebb_init_calendar(&calendar, WINDOW_BITS, 1);
    calendar.window = 5;
    assert_null(ebb_reserve_event(&calendar, 5 << WINDOW_BITS, 0, 0, 40));
    assert_null(ebb_reserve_event(&calendar, (5 + EBB_RING_WINDOWS) << WINDOW_BITS, 0, 0, 40));
    assert_null(
        ebb_reserve_event(&calendar, 6 << WINDOW_BITS, 0, 0, EBB_MAX_INLINE_EVENT_BYTES + 8));
    assert_int_equal(ebb_find_next_window(&calendar), EBB_NEVER);
    ebb_destroy_calendar(&calendar);
}

/* In this test an event's process is its `to`. */
static int compare_events(const void *first, const void *second) {
    const struct ebb_event *a = *(const struct ebb_event *const *)first;
    const struct ebb_event *b = *(const struct ebb_event *const *)second;
    return a->to != b->to ? EBB_ORDER(a->to, b->to) : ebb_is_event_before(a, b) ? -1 : 1;
}

static void sort_events(struct ebb_event_sorter *sorter, struct ebb_event *events, uint32_t count,
                        uint32_t process_count) {
    struct ebb_event_sort sort = ebb_begin_event_sort(sorter, count, process_count);
    for (uint32_t i = 0; i < count; i++) {
        ebb_count_event(&sort, events[i].to);
    }
    ebb_assign_slots(sorter, sort);
    for (uint32_t i = 0; i < count; i++) {
        ebb_store_event(&sort, events[i].to, (struct ebb_event_slot){.event = &events[i]});
    }
    ebb_finish_event_sort(sorter);
    for (size_t i = 0; i < sorter->runs.count; i++) {
        ebb_sort_run(sorter, sorter->runs.items[i]);
    }
}

/* Few processes and times give the long runs of a burst; many give single events. */
TEST(the_event_sort_equals_qsort_within_each_process) {
    constexpr uint32_t MAX_COUNT = 3000;
    constexpr uint32_t PROCESS_COUNT = 4096;
    static struct ebb_event events[MAX_COUNT];
    static struct ebb_event *expected[MAX_COUNT];
    static uint32_t first_indices[PROCESS_COUNT];
    struct ebb_random random = ebb_random_stream(1, "sort", 0);
    struct ebb_event_sorter sorter = {};
    for (int round = 0; round < 300; round++) {
        const uint32_t count = 1 + ebb_random_below(&random, MAX_COUNT >> round % 8);
        const uint32_t active_count = PROCESS_COUNT >> round % 13;
        const uint32_t time_count = UINT32_C(1)
                                    << ebb_random_below(&random, EBB_MAX_WINDOW_BITS + 1);
        const uint32_t sender_count = round % 3 == 0 ? 1 : 40;
        for (uint32_t i = 0; i < count; i++) {
            events[i] = (struct ebb_event){
                .time = (7 << EBB_MAX_WINDOW_BITS) + ebb_random_below(&random, time_count),
                .to = PROCESS_COUNT - 1 - ebb_random_below(&random, active_count),
                .sequence_number = count - i,
                .from = ebb_random_below(&random, sender_count),
                .is_in_transit = i % 3 == 0};
            expected[i] = &events[i];
        }
        sort_events(&sorter, events, count, PROCESS_COUNT);
        qsort(expected, count, sizeof *expected, compare_events);
        for (uint32_t i = count; i-- > 0;) {
            first_indices[expected[i]->to] = i;
        }
        assert_int_equal(sorter.slots.count, count);
        const struct ebb_event_slot *slots = sorter.slots.items;
        for (uint32_t i = 0, start = 0; i < count; i++) {
            start = slots[i].event->to == slots[start].event->to ? start : i;
            assert_ptr_equal(slots[i].event,
                             expected[first_indices[slots[i].event->to] + i - start]);
        }
    }
    ebb_destroy_event_sorter(&sorter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calendar_returns_each_window_with_its_events_and_payloads),
        cmocka_unit_test(the_ring_refuses_current_distant_and_large_events),
        cmocka_unit_test(the_event_sort_equals_qsort_within_each_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
