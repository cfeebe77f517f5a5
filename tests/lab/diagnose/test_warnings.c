/* What holds for all warnings, and the analysis behind them. test_traps.c has each kind. */
#include <glib.h>
#include <jansson.h>
#include <string.h>

#include "lab/diagnose/diagnose.h"
#include "lab/spec/load.h"
#include "lab/study/study.h"
#include "tests/support/random_experiment.h"
#include "tests/support/shell.h"
#include "tests/support/yaml.h"

static const char unkeyed[] = "duration: 10s\n"
                              "replications: 2\n"
                              "providers:\n"
                              "  payment:\n"
                              "    latency: 10ms\n"
                              "    moves_money: true\n"
                              "    retry: {attempts: 2}\n"
                              "flows:\n"
                              "  pay: {rate: 1/s, steps: [call: payment]}\n";

static struct warning_list survey(struct arena *arena, const char *text, const char *more) {
    struct experiment *experiment = yaml_experiment("%s%s", text, more);
    struct warning_list found = warnings_survey(experiment, experiment->point_count, arena);
    experiment_free(experiment);
    return found;
}

TEST(a_sweep_and_its_conditions_show_a_warning_once) {
    struct arena arena = {0};
    struct warning_list found = survey(&arena, unkeyed,
                                       "conditions: {sale: {traffic: 2}}\n"
                                       "sweep:\n"
                                       "  payment.retry.attempts: [1, 2, 3]\n"
                                       "  payment.timeout: {from: 1s, to: 300s, count: 300}\n");
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items[0].point, "base");
    assert_string_equal(found.items[0].condition, "default");
    assert_contains(found.items[0].message, "at 600 other sweep points");
    arena_release(&arena);
}

TEST(a_warning_names_the_first_point_and_condition_that_draw_it) {
    struct arena arena = {0};
    struct warning_list found = survey(&arena,
                                       "duration: 10s\n"
                                       "providers: {payment: {latency: 10ms}}\n"
                                       "flows: {pay: {rate: 1/s, steps: [call: payment]}}\n",
                                       "conditions: {live: {payment.moves_money: true}}\n"
                                       "sweep: {payment.retry.attempts: [1, 2, 3]}\n");
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items[0].point, "payment.retry.attempts=2");
    assert_string_equal(found.items[0].condition, "live");
    assert_true(g_str_has_suffix(found.items[0].message, "at 1 other sweep point"));
    arena_release(&arena);
}

TEST(a_provider_that_never_fails_is_held_only_to_a_timeout_that_is_written) {
    static const char quiet[] = "duration: 1m\n"
                                "flows: {app: {rate: 5/s, steps: [call: api]}}\n"
                                "providers:\n"
                                "  api:\n"
                                "    latency: 10ms\n"
                                "    breaker: {consecutive: 5, cooldown: 5s}\n";
    struct arena arena = {0};
    assert_int_equal(survey(&arena, quiet, "").count, 0);
    struct warning_list found = survey(&arena, quiet, "    timeout: 20s\n");
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items[0].code, "costly-probes");
    arena_release(&arena);
}

TEST(a_written_timeout_is_held_against_the_cooldown_though_faults_are_quick) {
    static const char erring[] = "duration: 1m\n"
                                 "flows: {app: {rate: 5/s, steps: [call: api]}}\n"
                                 "providers:\n"
                                 "  api:\n"
                                 "    latency: 10ms\n"
                                 "    faults: [{at: 10s, lasts: 30s, errors: 100%}]\n"
                                 "    breaker: {consecutive: 5, cooldown: 5s}\n";
    struct arena arena = {0};
    assert_int_equal(survey(&arena, erring, "").count, 0);
    assert_int_equal(survey(&arena, erring, "    timeout: 2s\n").count, 0);
    struct warning_list found = survey(&arena, erring, "    timeout: 20s\n");
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items[0].code, "costly-probes");
    arena_release(&arena);
}

TEST(a_library_that_waits_for_its_probe_needs_a_timeout_though_nothing_fails) {
    static const char patient[] = "duration: 1m\n"
                                  "flows: {app: {rate: 5/s, steps: [call: api]}}\n"
                                  "providers:\n"
                                  "  api:\n"
                                  "    latency: 10ms\n"
                                  "    timeout: none\n";
    struct arena arena = {0};
    assert_int_equal(survey(&arena, patient, "    breaker: {consecutive: 5}\n").count, 0);
    struct warning_list found = survey(&arena, patient, "    breaker: {library: gobreaker}\n");
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items[0].code, "probe-never-ends");
    arena_release(&arena);
}

TEST(a_window_of_too_few_calls_is_named) {
    LOCAL_ARENA(arena);
    struct warning_list found =
        survey(&arena,
               "duration: 2m\n"
               "flows: {app: {rate: 5/s, steps: [call: api]}}\n",
               "providers: {api: {latency: 50ms, breaker: {failures: 50, window: 20 calls}}}\n");
    assert_int_equal(found.count, 1);
    assert_non_null(strstr(found.items[0].message, "window"));
}

TEST(warnings_about_random_systems_have_a_line_a_fix_and_real_numbers) {
    struct runner *runner = runner_create(1, (struct run_listener){0});
    int seen = 0;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        LOCAL_ARENA(arena);
        struct experiment *experiment =
            yaml_experiment("%s", random_experiment(seed, (struct experiment_traits){0}, &arena));
        struct diagnostics diagnostics = {0};
        struct results *results = study_plan(experiment);
        assert_true(study_run(results, runner, &diagnostics));
        for (int i = 0; i < results->warning_count; i++, seen++) {
            const char *message = results->warnings[i].message;
            assert_true(results->warnings[i].line > 1);
            assert_contains(message, "; ");
            if (g_regex_match_simple("\\b(null|nan|inf)|\\de\\+|\\d{10}", message, 0, 0)) {
                fail_msg("seed %d: %s", (int)seed, message);
            }
        }
        diagnostics_release(&diagnostics);
        results_free(results);
        experiment_free(experiment);
    }
    assert_true(seen >= 30);
    runner_destroy(runner);
}

static void validate_and_run_tell_the_line_and_exit_with_0(void **state) {
    shell_write(*state, "pay.yaml", unkeyed);
    struct shell_result validated = shell_run(*state, "halfopen validate pay.yaml");
    assert_int_equal(validated.status, 0);
    assert_true(g_str_has_prefix(validated.err, "pay.yaml:7: warning: payment.retry: "));
    assert_contains(validated.err, "[retry-without-key]");

    struct shell_result ran = shell_run(*state, "halfopen run pay.yaml --no-plots --out out 2>&1");
    assert_int_equal(ran.status, 0);
    assert_contains(ran.out, "pay.yaml:7: warning: payment.retry: ");
    json_t *results = json_loads(shell_read(*state, "out/results.json"), 0, NULL);
    const char *code = NULL;
    const char *point = NULL;
    const char *path = NULL;
    const char *message = NULL;
    assert_int_equal(json_unpack(results, "{s:[{s:s, s:s, s:s, s:s}!]}", "warnings", "code", &code,
                                 "point", &point, "path", &path, "message", &message),
                     0);
    assert_string_equal(code, "retry-without-key");
    assert_string_equal(point, "base");
    assert_string_equal(path, "payment.retry");
    assert_contains(validated.err, message);
    json_decref(results);
}

static void the_marketplace_is_sound_and_its_past_is_not(void **state) {
    struct shell_result ran =
        shell_run(*state, "halfopen run $ROOT/experiments/marketplace.yaml --no-plots --json "
                          "--replications 2 --set sweep=none");
    json_t *results = json_loads(ran.out, 0, NULL);
    json_t *warnings = json_object_get(results, "warnings");
    bool found_unkeyed = false;
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        assert_string_not_equal(json_string_value(json_object_get(warning, "point")), "base");
        found_unkeyed |=
            strcmp(json_string_value(json_object_get(warning, "code")), "retry-without-key") == 0;
    }
    assert_true(found_unkeyed);
    json_decref(results);
}

/* `configuration` is about a policy's files, and no trap has any. */
static void the_manual_has_the_codes_that_the_traps_draw(void **state) {
    struct shell_result compared = shell_run(
        *state, "diff <(sed -n 's/^| `\\([a-z-]*\\)` |.*/\\1/p' $ROOT/docs/warnings.md "
                "| grep -vx configuration | sort -u) "
                "<(awk '/^# (warns|reveals):/ {print $4}' $ROOT/tests/lab/diagnose/*.yaml "
                "| sort -u)");
    assert_string_equal(compared.out, "");
    assert_string_equal(compared.err, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_and_its_conditions_show_a_warning_once),
        cmocka_unit_test(a_warning_names_the_first_point_and_condition_that_draw_it),
        cmocka_unit_test(a_provider_that_never_fails_is_held_only_to_a_timeout_that_is_written),
        cmocka_unit_test(a_written_timeout_is_held_against_the_cooldown_though_faults_are_quick),
        cmocka_unit_test(a_library_that_waits_for_its_probe_needs_a_timeout_though_nothing_fails),
        cmocka_unit_test(a_window_of_too_few_calls_is_named),
        cmocka_unit_test(warnings_about_random_systems_have_a_line_a_fix_and_real_numbers),
        shell_test(validate_and_run_tell_the_line_and_exit_with_0),
        shell_test(the_marketplace_is_sound_and_its_past_is_not),
        shell_test(the_manual_has_the_codes_that_the_traps_draw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
