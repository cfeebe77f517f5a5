/* More spans than are kept. */
#include "lab/traces/span_files.h"
#include "lab/traces/system_fit.h"
#include "tests/support/test.h"

#define SHOP "tests/logs/shop-traces.jsonl.gz"

static void an_even_sample_of_whole_traces_is_kept(void **state) {
    (void)state;
    LOCAL_ARENA(arena);
    struct diagnostics diagnostics = {0};
    struct spans spans = spans_create();
    spans.most = 6000;
    assert_true(span_file_read(SHOP, &spans, (struct read_listener){0}, &diagnostics));
    assert_int_equal(spans.read, 16600);
    assert_in_range(spans.all->len, 4000, 6000);

    struct recording recording = recording_of(&spans);
    assert_int_equal(pairs_count(&recording.flaws), 0);
    assert_int_equal(pairs_count(&recording.services), 6);
    struct hints hints = {.sampled = 0.5};
    struct system system;
    assert_null(system_infer(&recording, &hints, &system, &arena));
    assert_near(recording.trace_count / system.sampled, 2 * 2101, 400);
    recording_release(&recording);
    spans_release(&spans);
}

static void one_endless_trace_is_refused(void **state) {
    (void)state;
    struct spans spans = spans_create();
    spans.most = 100;
    guint mark = 0;
    while (spans.read < 200 && spans_add(&spans, &(struct recorded_span){.trace = 7}, &mark)) {
    }
    assert_int_equal(spans.read, 100);
    spans_release(&spans);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_even_sample_of_whole_traces_is_kept),
        cmocka_unit_test(one_endless_trace_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
