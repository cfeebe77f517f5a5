#include <string.h>

#include "lab/spec/load.h"
#include "lab/study/gate.h"
#include "tests/support/shell.h"
#include "tests/support/yaml.h"

#define SHOP                                                                                       \
    "duration: 20s\npools: {web: {workers: unlimited}}\n"                                          \
    "providers: {pay: {latency: {exponential: 100ms}, errors: 10%%}}\n"                            \
    "flows: {buy: {rate: 5/s, steps: [call: pay]}}\n"

#define CLOSE SHOP "replications: 5\nchecks: [buy.success > %s%%]\n"

struct ruling {
    struct results *results;
    int64_t runs;
};

static void count_run(void *runs, int64_t done, int64_t total) {
    (void)done, (void)total;
    ++*(int64_t *)runs;
}

static struct ruling decide(struct experiment *experiment, int most) {
    struct ruling decision = {0};
    struct runner *runner = runner_create(1, (struct run_listener){count_run, &decision.runs});
    struct diagnostics diagnostics = {0};
    decision.results = gate_decide(experiment, most, runner, &diagnostics);
    assert_non_null(decision.results);
    decision.results->own_experiment = experiment;
    runner_destroy(runner);
    return decision;
}

TEST(only_the_cells_that_checks_name_are_run) {
    struct ruling decision = decide(
        yaml_experiment(SHOP "replications: 10\n"
                             "variants: {bad: {pay.errors: 50%%}, idle: {pay.errors: 1%%}}\n"
                             "conditions: {busy: {traffic: 2}}\n"
                             "sweep: {pay.timeout: [1s, 2s, 3s]}\n"
                             "checks: [{check: buy.success > 1.2 * bad, condition: busy}]\n"),
        320);
    assert_int_equal(results_verdict(decision.results), VERDICT_PASSED);
    assert_int_equal(decision.runs, 2 * 10);
    results_free(decision.results);
}

TEST(replications_double_until_a_close_check_is_decided) {
    const char *const bounds[] = {"89", "91"};
    for (int i = 0; i < 2; i++) {
        struct ruling capped = decide(yaml_experiment(CLOSE, bounds[i]), 5);
        struct ruling full = decide(yaml_experiment(CLOSE, bounds[i]), 2000);
        assert_int_equal(results_verdict(capped.results), VERDICT_UNDECIDED);
        assert_int_equal(results_verdict(full.results), i ? VERDICT_FAILED : VERDICT_PASSED);
        assert_int_equal(full.runs, full.results->most_replications);
        results_free(capped.results);
        results_free(full.results);
    }
}

TEST(a_cap_below_the_files_replications_holds) {
    struct ruling capped = decide(yaml_experiment(CLOSE, "89"), 3);
    struct ruling few =
        decide(yaml_experiment(SHOP "replications: 3\nchecks: [buy.success > 89%%]\n"), 3);
    assert_int_equal(capped.runs, 3);
    assert_int_equal(capped.results->replications, 3);
    assert_true(capped.results->checks[0].figure.low == few.results->checks[0].figure.low);
    results_free(capped.results);
    results_free(few.results);
}

TEST(a_check_that_no_run_can_decide_is_run_once) {
    struct ruling decision =
        decide(yaml_experiment(SHOP "replications: 5\nchecks: [buy.p95 < 10s]\n"), 2000);
    assert_contains(decision.results->checks[0].reason, "failing is fast");
    assert_int_equal(decision.runs, 5);
    results_free(decision.results);
}

/* Each bound is the closed form itself, so each pass is false. One look passes 2.5% of them. */
TEST(looking_again_and_again_passes_no_more_false_checks_than_one_look) {
    enum { SEEDS = 100 };
    static const char *const checks[] = {"buy.success > 90%", "buy.ok_mean < 100ms",
                                         "buy.ok_p90 < 230.2585ms", "pay.errors < 10"};
    int passed = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        for (int i = 0; i < 4; i++) {
            struct ruling decision =
                decide(yaml_experiment(SHOP "replications: 5\nseed: %d\n"
                                            "checks: [%s, buy.served > 10%%]\n",
                                       4 * seed + i, checks[i]),
                       5 * GATE_GROWTH);
            passed += decision.results->checks[0].verdict == VERDICT_PASSED;
            results_free(decision.results);
        }
    }
    print_message("%d of %d false checks passed\n", passed, 4 * SEEDS);
    assert_true(passed <= 0.025 * 4 * SEEDS);
}

TEST(the_command_has_the_statuses_and_documents_of_run) {
    struct shell *shell = *state;
    const char *shop = arena_printf(&shell->arena, SHOP);
    shell_write(shell, "none.yaml", shop);
    shell_write(shell, "a.yaml",
                arena_printf(&shell->arena, "%schecks: [buy.success > 80%%]", shop));
    struct shell_result good =
        shell_run(shell, "halfopen check a.yaml --junit j.xml --markdown m.md");
    assert_int_equal(good.status, 0);
    assert_contains(good.out, "1 passed");
    assert_contains(shell_read(shell, "j.xml"), "tests=\"1\" failures=\"0\"");
    assert_contains(shell_read(shell, "m.md"), "buy.success");
    assert_int_equal(shell_run(shell, "test -e out").status, 1);
    assert_int_equal(shell_run(shell, "halfopen check a.yaml --set pay.errors=40%%").status, 1);
    struct shell_result empty = shell_run(shell, "halfopen check a.yaml none.yaml");
    assert_int_equal(empty.status, 2);
    assert_contains(empty.err, "nothing to check");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_cells_that_checks_name_are_run),
        cmocka_unit_test(replications_double_until_a_close_check_is_decided),
        cmocka_unit_test(a_cap_below_the_files_replications_holds),
        cmocka_unit_test(a_check_that_no_run_can_decide_is_run_once),
        cmocka_unit_test(looking_again_and_again_passes_no_more_false_checks_than_one_look),
        shell_test(the_command_has_the_statuses_and_documents_of_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
