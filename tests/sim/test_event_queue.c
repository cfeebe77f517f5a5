#include <stdlib.h>

#include "sim/event_queue.h"
#include "sim/memory.h"
#include "sim/random.h"
#include "tests/support/test.h"

TEST(ties_go_by_rank_then_by_order_of_setting_after_ready_events) {
    struct event_queue queue = {0};
    event_queue_reset(&queue);
    struct event events[40] = {0};
    for (int i = 4; i < 40; i++) {
        event_queue_set(&queue, &events[i], 5);
    }
    event_queue_set_ranked(&queue, &events[3], 5, RANK_EARLY);
    event_queue_set_ranked(&queue, &events[2], 5, RANK_FIRST);
    event_queue_ready(&queue, &events[0]);
    event_queue_ready(&queue, &events[1]);
    for (int i = 0; i < 40; i++) {
        assert_ptr_equal(event_queue_next(&queue), &events[i]);
        assert_int_equal(queue.now, i < 2 ? 0 : 5);
    }
    event_queue_release(&queue);
}

TEST(an_imminent_event_takes_the_turn_that_an_ordinary_one_would) {
    struct event_queue queue = {0};
    event_queue_reset(&queue);
    struct event events[8] = {0};
    event_queue_set(&queue, &events[3], 5);
    event_queue_set_imminent(&queue, &events[4], 5);
    event_queue_set_imminent(&queue, &events[1], 4);
    event_queue_set(&queue, &events[5], 5);
    event_queue_set_ranked(&queue, &events[2], 5, RANK_EARLY);
    event_queue_ready(&queue, &events[0]);
    for (int i = 0; i < 6; i++) {
        assert_ptr_equal(event_queue_next(&queue), &events[i]);
    }
    event_queue_set(&queue, &events[7], 9);
    event_queue_set_imminent(&queue, &events[6], 8);
    assert_ptr_equal(event_queue_next(&queue), &events[6]);
    assert_int_equal(queue.now, 8);
    event_queue_set_imminent(&queue, &events[6], TIME_HOUR);
    assert_ptr_equal(event_queue_next(&queue), &events[7]);
    assert_ptr_equal(event_queue_next(&queue), &events[6]);
    assert_int_equal(queue.now, TIME_HOUR);
    event_queue_release(&queue);
}

enum { EVENT_COUNT = 200 };

static struct event *earliest(struct event *events) {
    struct event *found = NULL;
    for (int i = 0; i < EVENT_COUNT; i++) {
        if (event_is_pending(&events[i]) && (!found || event_precedes(&events[i], found))) {
            found = &events[i];
        }
    }
    return found;
}

/* The pace changes by orders of magnitude, so events move between the wheel and the heap. */
TEST(any_mix_of_setting_cancelling_and_tuning_keeps_the_order_of_a_plain_search) {
    struct event_queue queue = {0};
    event_queue_reset(&queue);
    struct event *events = memory_alloc(EVENT_COUNT, sizeof *events);
    for (uint64_t round = 0; round < 100000; round++) {
        uint64_t key = random_bits(1, round);
        struct event *event = &events[random_below(random_bits(key, 0), EVENT_COUNT)];
        event_queue_cancel(&queue, event);
        uint32_t scale = random_below(random_bits(2, round / 5000), 28);
        uint32_t bits = scale + random_below(random_bits(key, 1), 12);
        sim_time delay = (sim_time)(random_bits(key, 2) >> 1 >> (63 - bits));
        event_queue_set(&queue, event, queue.now + delay);
        if (random_chance(random_bits(key, 3), 0.6)) {
            const struct event *expected = earliest(events);
            const struct event *next = event_queue_next(&queue);
            assert_ptr_equal(next, expected);
            assert_int_equal(queue.now, next->at);
        }
        if (round % 500 == 0) {
            event_queue_tune(&queue);
        }
    }
    free(events);
    event_queue_release(&queue);
}

typedef void event_setter(struct event_queue *queue, struct event *event, sim_time at);

/* Short delays make many ties, and long ones leave the wheel empty. */
TEST(recurring_and_imminent_events_take_the_turns_that_ordinary_ones_would) {
    enum { FEW = 6 };
    event_setter *const setters[] = {event_queue_set, event_queue_set_recurring,
                                     event_queue_set_imminent};
    struct event_queue plain = {0};
    struct event_queue mixed = {0};
    event_queue_reset(&plain);
    event_queue_reset(&mixed);
    struct event plain_events[FEW] = {0};
    struct event mixed_events[FEW] = {0};
    for (int i = 0; i < FEW; i++) {
        event_queue_set(&plain, &plain_events[i], 0);
        event_queue_set(&mixed, &mixed_events[i], 0);
    }
    for (uint64_t round = 0; round < 100000; round++) {
        ptrdiff_t fired = event_queue_next(&plain) - plain_events;
        assert_ptr_equal(event_queue_next(&mixed), &mixed_events[fired]);
        assert_int_equal(mixed.now, plain.now);
        uint64_t key = random_bits(3, round);
        uint32_t bits = 1 + random_below(random_bits(4, round / 2000), 36);
        sim_time at = plain.now + (sim_time)(random_bits(key, 0) >> (64 - bits));
        event_queue_set(&plain, &plain_events[fired], at);
        setters[random_below(random_bits(key, 1), 3)](&mixed, &mixed_events[fired], at);
        if (round % 500 == 0) {
            event_queue_tune(&mixed);
        }
    }
    event_queue_release(&plain);
    event_queue_release(&mixed);
}

static struct event *latest_fired;

static void note_firing(struct run *run, struct event *event) {
    (void)run;
    latest_fired = event;
}

/* Passes over the queue's own events. */
static struct event *fire_next(struct event_queue *queue) {
    for (latest_fired = NULL; !latest_fired;) {
        struct event *event = event_queue_next(queue);
        event->fire(NULL, event);
    }
    return latest_fired;
}

/* There are more delays than lanes at times, and few enough at others to make many ties. */
TEST(timers_take_the_turns_that_ordinary_events_would) {
    struct event_queue queue = {0};
    event_queue_reset(&queue);
    struct event *events = memory_alloc(EVENT_COUNT, sizeof *events);
    for (uint64_t round = 0; round < 100000; round++) {
        uint64_t key = random_bits(5, round);
        struct event *event = &events[random_below(random_bits(key, 0), EVENT_COUNT)];
        event_queue_cancel(&queue, event);
        event->fire = note_firing;
        uint32_t delays = round / 10000 % 2 ? 3 : 4 << EVENT_LANE_BITS;
        sim_time delay = TIME_MILLISECOND * random_below(random_bits(key, 1), delays);
        if (random_chance(random_bits(key, 2), 0.7)) {
            event_queue_set_timer(&queue, event, delay);
        } else {
            event_queue_set(&queue, event, queue.now + delay);
        }
        if (random_chance(random_bits(key, 3), 0.4)) {
            const struct event *expected = earliest(events);
            assert_ptr_equal(fire_next(&queue), expected);
            assert_int_equal(queue.now, expected->at);
        }
        if (round % 500 == 0) {
            event_queue_tune(&queue);
        }
    }
    free(events);
    event_queue_release(&queue);
}

TEST(an_event_that_is_never_due_hides_no_other) {
    struct event_queue queue = {0};
    event_queue_reset(&queue);
    struct event events[2] = {0};
    event_queue_set(&queue, &events[0], TIME_NEVER);
    event_queue_set(&queue, &events[1], TIME_HOUR);
    event_queue_cancel(&queue, &events[0]);
    assert_false(event_is_pending(&events[0]));
    assert_ptr_equal(event_queue_next(&queue), &events[1]);
    event_queue_release(&queue);
}

TEST(an_event_can_be_cancelled_however_it_was_set) {
    struct event_queue queue = {0};
    event_queue_reset(&queue);
    struct event events[8] = {0};
    for (int i = 0; i < 3; i++) {
        event_queue_ready(&queue, &events[i]);
    }
    event_queue_set_imminent(&queue, &events[3], 1);
    event_queue_set_recurring(&queue, &events[4], 2);
    event_queue_set(&queue, &events[5], TIME_HOUR);
    event_queue_set(&queue, &events[7], 2 * TIME_HOUR);
    const int cancelled[] = {2, 0, 3, 4, 5};
    for (int i = 0; i < 5; i++) {
        event_queue_cancel(&queue, &events[cancelled[i]]);
        assert_false(event_is_pending(&events[cancelled[i]]));
    }
    event_queue_ready(&queue, &events[6]);
    assert_ptr_equal(event_queue_next(&queue), &events[1]);
    assert_ptr_equal(event_queue_next(&queue), &events[6]);
    assert_ptr_equal(event_queue_next(&queue), &events[7]);
    event_queue_release(&queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_go_by_rank_then_by_order_of_setting_after_ready_events),
        cmocka_unit_test(an_imminent_event_takes_the_turn_that_an_ordinary_one_would),
        cmocka_unit_test(
            any_mix_of_setting_cancelling_and_tuning_keeps_the_order_of_a_plain_search),
        cmocka_unit_test(timers_take_the_turns_that_ordinary_events_would),
        cmocka_unit_test(an_event_that_is_never_due_hides_no_other),
        cmocka_unit_test(an_event_can_be_cancelled_however_it_was_set),
        cmocka_unit_test(recurring_and_imminent_events_take_the_turns_that_ordinary_ones_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
