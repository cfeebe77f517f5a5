#include <math.h>

#include "lab/spec/load.h"
#include "plots/margin_chart.h"
#include "tests/support/layout.h"
#include "tests/support/shell.h"
#include "tests/support/yaml.h"

static struct margins *find(const struct experiment *experiment, const char *path) {
    struct diagnostics diagnostics = {0};
    struct runner *runner = runner_create(2, (struct run_listener){0});
    struct margins *margins =
        margins_find(experiment, (struct name_list){0}, (struct name_list){path != NULL, &path},
                     runner, &diagnostics);
    runner_destroy(runner);
    assert_string_equal(diagnostics_text(&diagnostics), "");
    diagnostics_release(&diagnostics);
    return margins;
}

static void assert_brackets(const struct boundary *boundary, double truth, double share) {
    double one = boundary->holds_to.factor;
    double other = boundary->fails_at.factor;
    assert_true(fmin(one, other) <= truth && truth <= fmax(one, other));
    assert_near(one / truth, 1, share);
    assert_near(other / truth, 1, share);
}

/* With service at 10/s, the time in the system is exponential with the rate 10 - arrivals. */
TEST(brackets_the_load_of_the_closed_form_of_mm1) {
    for (int seed = 1; seed <= 3; seed++) {
        struct experiment *experiment =
            yaml_experiment("duration: 10m\nwarmup: 30s\nseed: %d\n"
                            "pools: {web: {workers: 1}}\n"
                            "flows: {get: {rate: 4/s, steps: [work: {exponential: 100ms}]}}\n"
                            "checks: [get.p95 < 1.2s, get.mean < 300ms]\n",
                            seed);
        struct margins *margins = find(experiment, NULL);
        assert_int_equal(margins->count, 1);
        const struct boundaries *up = &margins->items->boundaries[DIRECTION_UP];
        assert_int_equal(up->count, 2);
        assert_string_equal(up->items[0].check->text, "get.mean < 300ms");
        assert_brackets(&up->items[0], (10 - 1 / 0.3) / 4, 0.05);
        assert_brackets(&up->items[1], (10 - log(20) / 1.2) / 4, 0.2);
        assert_int_equal(margins->items->boundaries[DIRECTION_DOWN].count, 0);
        margins_free(margins);
        experiment_free(experiment);
    }
}

/* A quarter of the time 40% of the calls fail, so 90% succeed. */
#define SHOP                                                                                       \
    "duration: 40s\n"                                                                              \
    "replications: 10\n"                                                                           \
    "pools: {web: {workers: 500}}\n"                                                               \
    "providers:\n"                                                                                 \
    "  pay: {latency: 100ms..300ms, timeout: 1s, faults: [{at: 10s, lasts: 10s, errors: 0.4}]}\n"  \
    "flows: {buy: {rate: 25/s, steps: [call: pay]}}\n"                                             \
    "variants: {patient: {pay.retry: {attempts: 2}}, broken: {pay.errors: 0.5}}\n"                 \
    "checks: [buy.success > 0.85]\n"

TEST(moves_each_fault_s_length_and_severity_and_draws_them) {
    struct experiment *experiment = yaml_experiment(SHOP);
    struct margins *margins = find(experiment, NULL);
    assert_int_equal(margins->count, 3);
    assert_string_equal(margins->items[1].path, "pay.faults.0.errors");
    assert_string_equal(margins->items[2].path, "pay.faults.0.lasts");
    assert_brackets(margins->items[1].boundaries[DIRECTION_UP].items, 1.5, 0.05);
    assert_brackets(margins->items[2].boundaries[DIRECTION_UP].items, 1.5, 0.05);
    assert_true(margins->items[2].boundaries[DIRECTION_UP].tried_to.factor <=
                3); /* the run's end */
    struct typesetter *typesetter = typesetter_create();
    struct figure figure = margin_figure(margins, &margins->arena);
    assert_laid_out(&figure, typesetter);
    typesetter_destroy(typesetter);
    margins_free(margins);
    experiment_free(experiment);
}

TEST(finds_a_boundary_below_a_policy_s_value_under_the_nearest_condition) {
    struct experiment *experiment =
        yaml_experiment(SHOP "conditions: {slow: {pay.latency: 500ms}}");
    struct margins *margins = find(experiment, "pay.timeout");
    const struct boundaries *down = &margins->items->boundaries[DIRECTION_DOWN];
    assert_int_equal(down->count, 1);
    assert_int_equal(down->items->condition, 1);
    assert_brackets(down->items, 0.5, 0.02);
    margins_free(margins);
    experiment_free(experiment);
}

TEST(a_condition_with_its_own_value_has_its_own_margin_but_follows_the_traffic) {
    struct experiment *experiment =
        yaml_experiment(SHOP "conditions: {bad: {pay.faults.0.errors: 0.5, traffic: 2}}");
    struct margins *margins = find(experiment, NULL);
    assert_int_equal(margins->count, 4);
    assert_brackets(margins->items[1].boundaries[DIRECTION_UP].items, 1.5, 0.05);
    assert_string_equal(margin_label(&margins->items[2], &margins->arena),
                        "pay.faults.0.errors under bad");
    assert_brackets(margins->items[2].boundaries[DIRECTION_UP].items, 1.2, 0.05);
    margins_free(margins);
    experiment_free(experiment);
}

static void compares_points_alike_on_any_threads(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "shop.yaml", SHOP);
    const char *command =
        "halfopen margin shop.yaml --vary pay.faults.0.errors --point base --point patient --json";
    struct shell_result one = shell_run(shell, "%s --jobs 1", command);
    assert_int_equal(one.status, 0);
    assert_string_equal(one.out, shell_run(shell, "%s --jobs 3 --no-plots --out o", command).out);
    assert_string_equal(one.out, shell_read(shell, "out/shop-margin/margin.json"));
    assert_non_null(shell_read(shell, "out/shop-margin/margin.svg"));
    json_t *json = json_loads(one.out, 0, NULL);
    const char *holds = NULL;
    const char *check = NULL;
    assert_int_equal(json_unpack(json_array_get(json_object_get(json, "margins"), 1),
                                 "{s:n, s:{s:s, s:s}}", "down", "up", "holds_to", &holds, "check",
                                 &check),
                     0);
    /* Both attempts must fail, so the share of errors may reach the root of 60%. */
    assert_near(g_ascii_strtod(holds, NULL), 77, 3);
    assert_string_equal(check, "buy.success > 0.85");
    json_decref(json);
}

static void a_check_that_fails_as_written_has_no_margin(void **state) {
    shell_write(*state, "shop.yaml", SHOP);
    struct shell_result result =
        shell_run(*state, "halfopen margin shop.yaml --point broken --vary traffic");
    assert_int_equal(result.status, 1);
    assert_contains(result.out, "not passed as written");
    assert_contains(shell_read(*state, "out/shop-margin/margin.json"), "\"holds_to\": null");
}

static void says_what_is_wrong_and_writes_nothing(void **state) {
    static const char *const cases[][2] = {
        {"--set checks=none", "base has no check that could break"},
        {"--vary trafic", "did you mean traffic?"},
        {"--vary pay.hang", "pay.hang is not one value above 0"},
        {"--vary pay", "pay is not one value above 0"},
        {"--point patent", "did you mean patient?"},
    };
    shell_write(*state, "shop.yaml", SHOP);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct shell_result result = shell_run(*state, "halfopen margin shop.yaml %s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(shell_run(*state, "test -e out").status, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brackets_the_load_of_the_closed_form_of_mm1),
        cmocka_unit_test(moves_each_fault_s_length_and_severity_and_draws_them),
        cmocka_unit_test(finds_a_boundary_below_a_policy_s_value_under_the_nearest_condition),
        cmocka_unit_test(a_condition_with_its_own_value_has_its_own_margin_but_follows_the_traffic),
        shell_test(compares_points_alike_on_any_threads),
        shell_test(a_check_that_fails_as_written_has_no_margin),
        shell_test(says_what_is_wrong_and_writes_nothing),
    };
    return cmocka_run_group_tests_name("margin", tests, NULL, NULL);
}
