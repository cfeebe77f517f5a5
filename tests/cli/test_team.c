/* Weights, lists of conditions, parts of a run, sweeps over the world, and the gate of `diff`. */
#include <glib.h>
#include <jansson.h>

#include "tests/support/shell.h"

#define RUN "halfopen run shop.yaml --no-plots"

/* Four workers for 100 ms each carry 40 requests a second, which is a traffic of 4. */
static const char shop[] =
    "duration: 30s\n"
    "replications: 6\n"
    "pools: {web: {workers: 4}}\n"
    "providers: {payment: {latency: 100ms, timeout: 1s}}\n"
    "flows: {checkout: {rate: 10/s, target: 500ms, steps: [call: payment]}}\n"
    "variants: {big: {web.workers: 8}}\n"
    "checks: [checkout.on_time > 90%]\n";

static struct shell *with_shop(void **state, const char *more) {
    struct shell *shell = *state;
    shell_write(shell, "shop.yaml", arena_printf(&shell->arena, "%s%s", shop, more));
    return shell;
}

static struct shell_result expect(struct shell_result result, int status, const char *part) {
    assert_contains(status < 2 ? result.out : result.err, part);
    assert_int_equal(result.status, status);
    return result;
}

static double objective_of_base(struct shell *shell, const char *options) {
    json_auto_t *json = json_loads(shell_run(shell, RUN " --json %s", options).out, 0, NULL);
    json_t *base = json_array_get(json_object_get(json, "points"), 0);
    assert_non_null(base);
    return json_number_value(json_object_get(json_object_get(base, "overall"), "objective"));
}

TEST(a_condition_counts_by_its_weight_in_run_and_in_the_searches) {
    struct shell *shell = with_shop(state, "conditions: {down: {payment.errors: 100%}}\n");
    assert_float_equal(objective_of_base(shell, ""), 0.5, 1e-3);
    assert_float_equal(objective_of_base(shell, "--set conditions.down.weight=0.25"), 0.8, 1e-3);
    assert_float_equal(objective_of_base(shell, "--set conditions.down.weight=0"), 1, 1e-3);
    assert_float_equal(objective_of_base(shell, "--set 'conditions.default={weight: 9}'"), 0.9,
                       1e-3);
    assert_contains(shell_run(shell, "halfopen sensitivity shop.yaml --set checks=none "
                                     "--set conditions.down.weight=0.25")
                        .out,
                    "80.0%");
    expect(shell_run(shell, RUN " --set conditions.down.weight=-1"), 2, "weight");
    expect(shell_run(shell, RUN " --set 'conditions={default: {weight: 0}}'"), 2, "every weight");
    expect(shell_run(shell, RUN " --set 'conditions.default={traffic: 2}'"), 2, "only a weight");
}

TEST(a_check_takes_a_list_of_conditions) {
    struct shell *shell =
        with_shop(state, "conditions: {calm: {traffic: 0.5}, rush: {traffic: 6}}");
    static const char command[] =
        "halfopen %s shop.yaml --set 'checks=[{check: checkout.on_time > 90%%, condition: %s}]'";
    expect(shell_run(shell, command, "check", "[default, calm]"), 0, "2 passed");
    expect(shell_run(shell, command, "run --no-plots", "[calm, rush]"), 1, "1 passed, 1 failed");
    expect(shell_run(shell, command, "check", "[calm, rsh]"), 2, "did you mean");
    expect(shell_run(shell, command, "check", "[calm, calm]"), 2, "twice");
    expect(shell_run(shell, command, "check", "[]"), 2, "lists no condition");
}

TEST(a_part_of_a_run_has_the_same_figures_and_names_the_checks_that_it_skips) {
    struct shell *shell = with_shop(state, "conditions: {calm: {traffic: 0.5}, rush: {traffic: "
                                           "6}}\nsweep: {payment.timeout: [2s, 3s]}");
    expect(shell_run(shell, RUN " --out whole"), 1, "2 passed, 1 failed");
    struct shell_result part = expect(
        shell_run(shell, "halfopen run shop.yaml --condition calm --point payment.timeout=3s "
                         "--out part --junit j.xml --markdown m.md"),
        1, "1 passed, 2 skipped");
    assert_contains(part.out, "add --allow-skipped");
    expect(shell_run(shell, RUN " --condition calm --allow-skipped"), 0, "1 passed, 2 skipped");
    expect(shell_run(shell, RUN " --condition rush --allow-skipped"), 1, "1 failed, 2 skipped");
    assert_contains(part.out, "2 points × 6 replications under calm");
    assert_contains(shell_read(shell, "j.xml"), "[base, rush]");
    assert_contains(shell_read(shell, "j.xml"), "<skipped ");
    assert_contains(shell_read(shell, "part/report.html"), "shop.yaml --condition calm --point");
    assert_contains(shell_read(shell, "m.md"), "2 skipped");
    assert_contains(shell_read(shell, "part/results.json"), "\"skipped_checks\"");
    assert_contains(shell_read(shell, "part/report.html"), "2 checks were skipped");
    assert_string_equal(shell_run(shell, "cut -d, -f1-9 part/results.csv | "
                                         "grep -cvxFf <(cut -d, -f1-9 whole/results.csv)")
                            .out,
                        "0\n");
    expect(shell_run(shell, RUN " --condition rush"), 1,
           "--point base --condition rush --replication");
    expect(shell_run(shell, "halfopen run shop.yaml --condition calm --point payment.timeout=3s "
                            "--shard 1/1 --out s && halfopen merge s --no-plots --out merged "
                            "--allow-skipped && "
                            "cmp merged/results.json part/results.json && halfopen plot merged"),
           0, "2 skipped");
    expect(shell_run(shell, "halfopen merge s --no-plots --out merged"), 1, "2 skipped");
    expect(shell_run(shell, RUN " --point bog"), 2, "did you mean");
    expect(shell_run(shell, RUN " --condition clam"), 2, "no condition is named clam");
}

TEST(a_chosen_point_brings_the_one_that_its_check_compares_with) {
    struct shell *shell = with_shop(state, "traffic: 3.5\n");
    expect(shell_run(shell, RUN " --point base --set 'checks=[checkout.mean > big, "
                                "{check: checkout.success > 50%%, point: big}]'"),
           1, "1 passed, 1 skipped");
}

TEST(a_dash_is_the_standard_input) {
    struct shell *shell = with_shop(state, "");
    expect(
        shell_run(shell, "echo 'include: shop.yaml' | halfopen run - && halfopen plot out/stdin"),
        0, "out/stdin/report.html");
    expect(shell_run(shell, "echo 'duration: x' | halfopen run -"), 2, "-:1: duration");
}

TEST(a_sweep_over_the_world_says_where_each_variant_breaks) {
    struct shell *shell = with_shop(state, "sweep: {traffic: [6, 1, 2, 12]}\n");
    struct shell_result result = expect(shell_run(shell, RUN " | tr -s ' '"), 0, "1 to 2 passed");
    assert_contains(result.out, "6 to 12 failed checkout.on_time > 90%");
    assert_lacks(result.out, "Best");
    assert_contains(shell_read(shell, "out/shop/results.json"), "\"best_points\": []");
    expect(shell_run(shell, "halfopen run shop.yaml --set 'plots=[{against: traffic, by: variant}]'"
                            " | tr -s ' '"),
           0, "variant=big 1 to 6 passed");
    assert_lacks(shell_read(shell, "out/shop/report.html"), "best point");
    const char *csv = shell_read(shell, "out/shop/results.csv");
    assert_contains(csv, "min,max,at_least,unit,\"variant\",\"traffic\"\n");
    assert_contains(csv, ",false,share,\"big\",\"12\"\n");
    assert_contains(csv, ",false,seconds,,\n");
    expect(shell_run(shell, RUN " --point 'variant=big traffic=6' --set 'sweep={variant: [big], "
                                "traffic: [6]}' | tr -s ' '"),
           0, "variant=big traffic=6 passed");
    expect(shell_run(shell, RUN " --set 'sweep={web.workers: [1, 2]}'"), 0, "Best of the sweep");
    expect(shell_run(shell, RUN " --set 'sweep={payment.errors: [0%%, 50%%]}'"), 0,
           "Where the checks");
    expect(shell_run(shell, RUN " --set 'sweep={variant: [bog]}'"), 2, "did you mean");
    expect(shell_run(shell, "halfopen tune shop.yaml --set 'sweep={variant: all}'"), 2, "variant");
}

TEST(a_check_against_a_variant_meets_it_in_the_same_world) {
    struct shell *shell = with_shop(state, "sweep: {payment.latency: [10ms, 20ms]}\n");
    static const char command[] =
        RUN " --set 'checks=[checkout.mean < 0.5 * big, checkout.success > 50%%]' %s | tr -s ' '";
    expect(shell_run(shell, command, ""), 0, "10ms to 20ms undecided");
    expect(shell_run(shell, command, "--set sweep.variant=all"), 0,
           "variant=base 10ms to 20ms failed");
}

TEST(swept_values_stay_text_in_the_csv) {
    struct shell *shell = with_shop(state, "sweep: {payment.timeout: {choices: {'=1,2': 2s}}}\n");
    expect(shell_run(shell, RUN " && cat out/shop/results.csv"), 0, ",share,\"'=1,2\"\n");
}

static struct shell_result gate(struct shell *shell, const char *old, const char *new) {
    return shell_run(shell,
                     RUN " --out old %s >log; " RUN " --out new %s >log; "
                         "halfopen diff old new --fail-on worse",
                     old, new);
}

TEST(the_gate_fails_only_for_the_worse) {
    struct shell *shell = with_shop(state, "");
    const char *slow = "--set payment.latency=150ms";
    expect(gate(shell, "", slow), 1, "Worse: ");
    expect(shell_run(shell, "halfopen diff old new --fail-on worse --json"), 1, "\"worse\": true");
    expect(gate(shell, slow, ""), 0, "No worse");
    expect(shell_run(shell, "halfopen diff old new"), 1, "Changed");
    expect(gate(shell, "", "--seed 2"), 0, "No worse");
    expect(gate(shell, "", "--set 'variants={big: {web.workers: 1}}'"), 0, "No worse");
    expect(gate(shell, "--set checks=none", "--set checks=none --set payment.errors=20%"), 1,
           "checkout.success");
    expect(gate(shell, "--set payment.cost=1", "--set payment.cost=2"), 0, "No worse");
    expect(gate(shell, "--set payment.cost=1",
                "--set payment.cost=2 --set 'checks=[payment.cost < 10000]'"),
           1, "payment.cost");
    expect(gate(shell, "--set payment.cost=1",
                "--set payment.cost=2 --set 'tune={minimize: payment.cost}'"),
           1, "payment.cost");
    expect(gate(shell, "--replications 1", "--replications 1 --set payment.errors=50%"), 2,
           "one replication");
    expect(shell_run(shell, "halfopen diff old new --fail-on bad"), 2, "change or worse");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        shell_test(a_condition_counts_by_its_weight_in_run_and_in_the_searches),
        shell_test(a_check_takes_a_list_of_conditions),
        shell_test(a_part_of_a_run_has_the_same_figures_and_names_the_checks_that_it_skips),
        shell_test(a_chosen_point_brings_the_one_that_its_check_compares_with),
        shell_test(a_dash_is_the_standard_input),
        shell_test(a_sweep_over_the_world_says_where_each_variant_breaks),
        shell_test(a_check_against_a_variant_meets_it_in_the_same_world),
        shell_test(swept_values_stay_text_in_the_csv),
        shell_test(the_gate_fails_only_for_the_worse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
