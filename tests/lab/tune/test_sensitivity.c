#include <math.h>
#include <string.h>

#include "lab/spec/facts.h"
#include "lab/spec/load.h"
#include "plots/tornado.h"
#include "tests/support/layout.h"
#include "tests/support/shell.h"
#include "tests/support/yaml.h"

/* A quarter of the time 40% of the calls fail, so 90% succeed. */
#define SHOP                                                                                       \
    "duration: 40s\n"                                                                              \
    "replications: 10\n"                                                                           \
    "pools: {web: {workers: 50}}\n"                                                                \
    "providers:\n"                                                                                 \
    "  pay: {latency: 100ms, timeout: 1s, faults: [{at: 10s, lasts: 10s, errors: 40%%}]}\n"        \
    "flows: {buy: {rate: 25/s, steps: [call: pay]}}\n"

static struct sensitivity *examine(const struct experiment *experiment) {
    struct diagnostics diagnostics = {0};
    struct runner *runner = runner_create(1, (struct run_listener){0});
    struct sensitivity *sensitivity = sensitivity_plan(experiment, 0.5);
    assert_true(sensitivity_run(sensitivity, runner, &diagnostics));
    runner_destroy(runner);
    return sensitivity;
}

static const struct effect *effects_of(const struct sensitivity *sensitivity, const char *fact) {
    int index = 0;
    while (index < sensitivity->count - 1 &&
           strcmp(sensitivity->influences[index].fact, fact) != 0) {
        index++;
    }
    assert_string_equal(sensitivity->influences[index].fact, fact);
    return sensitivity->influences[index].effects;
}

TEST(finds_the_facts_and_leaves_the_policies) {
    struct experiment *experiment = yaml_experiment(
        "duration: 1m\n"
        "pools: {web: {workers: 1, backlog: 9, faults: [{name: zone, at: 5s, lasts: 4s, slow: "
        "4}]}}\n"
        "providers:\n"
        "  pay:\n"
        "    latency: {lognormal: 80ms, sigma: 0.5}\n"
        "    timeout: 2s\n"
        "    faults: [{between: 1m..2m, lasts: {p50: 2s, p95: 8s}, hang: 90%%, workers: 0}]\n"
        "flows:\n"
        "  buy:\n"
        "    rate: {0s: 4/s, 30s: 8/s}\n"
        "    steps: [{call: pay, else: [{name: cache, work: 10ms}]}]\n"
        "  look: {users: 10, think: 2s, steps: [work: 0]}\n");
    struct arena arena = {0};
    g_autoptr(GArray) facts = facts_find(&experiment->base, &arena);
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < facts->len; i++) {
        const struct fact *fact = &g_array_index(facts, struct fact, i);
        const char *down = fact_scaled(fact, 0.75, &arena);
        g_string_append_printf(list, "%s | %s | %s\n", fact->label, down ? down : "-",
                               fact_scaled(fact, 1.25, &arena));
    }
    assert_string_equal(
        list->str, "web.workers | - | 2\n"
                   "web.faults.zone.slow | 3 | 5\n"
                   "*.faults.zone.lasts | 3s | 5s\n"
                   "pay.latency | {lognormal: 60ms, sigma: 0.5} | {lognormal: 100ms, sigma: 0.5}\n"
                   "pay.faults.0.hang | 67.5% | 100%\n"
                   "pay.faults.0.lasts | {p50: 1.5s, p95: 6s} | {p50: 2.5s, p95: 10s}\n"
                   "pay.faults.0.between | 45s..90s | 75s..2.5m\n"
                   "buy.rate | {0s: 3/s, 30s: 6/s} | {0s: 5/s, 30s: 10/s}\n"
                   "buy.steps.0.else.cache.work | 7.5ms | 12.5ms\n"
                   "look.users | 8 | 13\n"
                   "look.think | 1.5s | 2.5s\n");
    struct sensitivity *sensitivity = examine(experiment);
    for (int i = 0; i < sensitivity->count; i++) {
        assert_non_null(sensitivity->influences[i].effects[DIRECTION_UP].value);
    }
    sensitivity_free(sensitivity);
    arena_release(&arena);
    experiment_free(experiment);
}

TEST(measures_what_arithmetic_predicts_and_draws_it) {
    struct experiment *experiment = yaml_experiment(SHOP "checks: [buy.success > 87%%]\n");
    struct sensitivity *sensitivity = examine(experiment);
    assert_near(sensitivity->written.objective.value, 0.9, 0.01);
    static const char *const levers[] = {"pay.faults.0.errors", "pay.faults.0.lasts"};
    for (size_t i = 0; i < G_N_ELEMENTS(levers); i++) {
        const struct effect *effects = effects_of(sensitivity, levers[i]);
        assert_true(g_str_has_prefix(sensitivity->influences[i].fact, "pay.faults.0."));
        assert_near(effects[DIRECTION_DOWN].change.value, 0.05, 0.008);
        assert_near(effects[DIRECTION_UP].change.value, -0.05, 0.008);
        assert_int_equal(effect_verdict(&effects[DIRECTION_DOWN]), VERDICT_PASSED);
        assert_int_equal(effect_verdict(&effects[DIRECTION_UP]), VERDICT_FAILED);
    }
    /* On the same random numbers, what does not matter changes nothing at all. */
    assert_near(effects_of(sensitivity, "pay.latency")[DIRECTION_UP].change.value, 0, 0);

    struct typesetter *typesetter = typesetter_create();
    struct figure figure = tornado_figure(sensitivity, &sensitivity->arena);
    assert_laid_out(&figure, typesetter);
    typesetter_destroy(typesetter);
    sensitivity_free(sensitivity);
    experiment_free(experiment);
}

TEST(the_world_moves_for_the_point_compared_with_and_under_each_condition) {
    struct experiment *experiment = yaml_experiment(SHOP "variants: {same: {pay.timeout: 9s}}\n"
                                                         "conditions: {worse: {pay.hang: 10%%}}\n"
                                                         "checks: [pay.errors < 1.1 * same]\n"
                                                         "tune: {maximize: buy.success}\n");
    struct sensitivity *sensitivity = examine(experiment);
    assert_int_equal(effects_of(sensitivity, "pay.faults.0.errors")[DIRECTION_UP].broken_count, 0);
    /* Five points of the 90% that do not err, under one condition of two. */
    assert_near(effects_of(sensitivity, "pay.hang")[DIRECTION_UP].change.value, -0.0225, 0.004);
    sensitivity_free(sensitivity);
    experiment_free(experiment);
}

static void writes_a_table_a_chart_and_json(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "shop.yaml",
                arena_printf(&shell->arena, SHOP "checks: [buy.success > 88.5%%]\n"));
    struct shell_result result = shell_run(shell, "halfopen sensitivity shop.yaml --by 40%%");
    assert_int_equal(result.status, 0);
    assert_contains(result.out, "breaks a check, failed: buy.success > 88.5%");
    assert_contains(shell_read(shell, "out/shop-sensitivity/tornado.svg"), "pay.faults.0.lasts");
    assert_contains(shell_read(shell, "out/shop-sensitivity/tornado.png"), "PNG");
    result = shell_run(
        shell, "halfopen sensitivity shop.yaml --by 0.4 --json --no-plots --jobs 3 --out b");
    assert_string_equal(result.out, shell_read(shell, "out/shop-sensitivity/sensitivity.json"));
    assert_null(shell_read(shell, "b/tornado.svg"));

    result = shell_run(
        shell, "halfopen sensitivity shop.yaml --no-plots --set 'tune={minimize: buy.p95}'");
    assert_contains(result.out, "% ok");
    result = shell_run(shell, "halfopen sensitivity shop.yaml --set buy.rate=0/s");
    assert_int_equal(result.status, 2);
    assert_contains(result.err, "tune: {maximize:");
    assert_int_equal(shell_run(shell, "halfopen sensitivity shop.yaml --by 30").status, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_facts_and_leaves_the_policies),
        cmocka_unit_test(measures_what_arithmetic_predicts_and_draws_it),
        cmocka_unit_test(the_world_moves_for_the_point_compared_with_and_under_each_condition),
        shell_test(writes_a_table_a_chart_and_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
