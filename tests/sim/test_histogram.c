#include <stdlib.h>

#include "sim/histogram.h"
#include "sim/random.h"
#include "tests/support/test.h"

enum { SAMPLE_COUNT = 20000 };

/* From nanoseconds to a quarter of an hour. */
static sim_time sample(uint64_t index) {
    return (sim_time)(random_bits(1, index) >> (24 + random_below(random_bits(2, index), 40)));
}

static int compare_times(const void *a, const void *b) {
    return (*(const sim_time *)a > *(const sim_time *)b) -
           (*(const sim_time *)a < *(const sim_time *)b);
}

static struct frozen_histogram freeze_samples(int from, int to, struct arena *arena) {
    struct histogram histogram = {0};
    for (int i = from; i < to; i++) {
        histogram_add(&histogram, sample(i));
    }
    struct frozen_histogram frozen = histogram_freeze(&histogram, arena);
    assert_int_equal(histogram_freeze(&histogram, arena).bucket_count, 0);
    histogram_release(&histogram);
    return frozen;
}

TEST(every_percentile_is_within_the_stated_error_of_the_nearest_rank) {
    struct arena arena = {0};
    sim_time *sorted = ARENA_NEW(&arena, sim_time, SAMPLE_COUNT);
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        sorted[i] = sample(i);
    }
    qsort(sorted, SAMPLE_COUNT, sizeof *sorted, compare_times);
    struct frozen_histogram frozen = freeze_samples(0, SAMPLE_COUNT, &arena);
    for (int rank = 1; rank <= SAMPLE_COUNT; rank++) {
        double exact = (double)sorted[rank - 1];
        assert_near((double)frozen_percentile(&frozen, (double)rank / SAMPLE_COUNT), exact,
                    0.004 * exact);
    }
    assert_int_equal(frozen_percentile(&frozen, 0), sorted[0]);
    assert_int_equal(frozen_percentile(&frozen, 1), sorted[SAMPLE_COUNT - 1]);
    arena_release(&arena);
}

TEST(merging_parts_equals_recording_the_whole) {
    struct arena arena = {0};
    struct frozen_histogram whole = freeze_samples(0, SAMPLE_COUNT, &arena);
    struct frozen_histogram first = freeze_samples(0, 700, &arena);
    struct frozen_histogram second = freeze_samples(700, SAMPLE_COUNT, &arena);
    struct histogram histogram = {0};
    histogram_merge(&histogram, &second);
    histogram_merge(&histogram, &first);
    struct frozen_histogram merged = histogram_freeze(&histogram, &arena);
    assert_int_equal(merged.bucket_count, whole.bucket_count);
    assert_memory_equal(merged.buckets, whole.buckets, whole.bucket_count * sizeof *whole.buckets);
    struct frozen_histogram sums[] = {frozen_sum(&first, &second, &arena),
                                      frozen_sum(&second, &first, &arena)};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sums[i].bucket_count, whole.bucket_count);
        assert_memory_equal(sums[i].buckets, whole.buckets,
                            whole.bucket_count * sizeof *whole.buckets);
    }
    histogram_release(&histogram);
    arena_release(&arena);
}

TEST(a_repeated_value_comes_back_exactly) {
    struct arena arena = {0};
    struct histogram histogram = {0};
    for (int i = 0; i < 20; i++) {
        histogram_add(&histogram, i < 10 ? 0 : i < 19 ? 3 * TIME_SECOND : TIME_MINUTE);
    }
    struct frozen_histogram frozen = histogram_freeze(&histogram, &arena);
    assert_int_equal(frozen_percentile(&frozen, 0.5), 0);
    assert_int_equal(frozen_percentile(&frozen, 0.95), 3 * TIME_SECOND);
    assert_int_equal(frozen_percentile(&frozen, 0.96), TIME_MINUTE);
    assert_near(frozen_count_up_to(&frozen, 3 * TIME_SECOND - 1), 10, 0);
    assert_near(frozen_count_up_to(&frozen, 3 * TIME_SECOND), 19, 0);
    histogram_release(&histogram);
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_percentile_is_within_the_stated_error_of_the_nearest_rank),
        cmocka_unit_test(merging_parts_equals_recording_the_whole),
        cmocka_unit_test(a_repeated_value_comes_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
