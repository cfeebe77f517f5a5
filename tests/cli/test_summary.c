#include <string.h>

#include "tests/support/shell.h"

static const char chat[] =
    "duration: 20s\npools: {web: {workers: 99}}\n"
    "replications: 4\n"
    "providers: {first: {latency: 100ms, errors: 30%}, second: {latency: 300ms}}\n"
    "flows:\n"
    "  chat: {rate: 20/s, target: 1s, steps: [{name: ask, call: first, else: [call: second]}]}\n"
    "  look: {rate: 20/s, steps: [work: 10ms]}\n"
    "  find: {rate: 20/s, steps: [{call: first, else: [work: 1ms]}]}\n"
    "variants: {no_fallback: {chat.steps.ask: {name: ask, call: first}}}\n"
    "conditions: {calm: {first.errors: 0}}\n"
    "checks: [chat.served_on_time > 99%, look.p99 < 1s, second.peak_load < 99]\n";

static void the_table_of_points_has_all_that_was_asked_and_who_was_served(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "chat.yaml", chat);
    shell_run(shell, "halfopen run chat.yaml --no-plots --markdown summary.md");
    const char *summary = shell_read(shell, "summary.md");
    assert_contains(summary, "| chat success | chat served |");
    assert_contains(summary, "| chat served_on_time |");
    assert_contains(summary, "| look success | look p95 | look p99 |");
    assert_contains(summary, "| second peak_load |");
    assert_contains(summary, "| find success | find served |");
}

static void a_variant_gets_the_verdict_of_base_s_checks_and_fails_nothing(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "chat.yaml", chat);
    struct shell_result run = shell_run(
        shell, "halfopen run chat.yaml --junit j.xml --set 'checks=[chat.served_on_time > 99%%]'");
    assert_int_equal(run.status, 0);
    assert_contains(run.out, "default  no_fallback  failed");
    assert_contains(run.out, "calm     no_fallback  passed");
    assert_contains(run.out, "no_fallback would fail a check on base: chat.served_on_time > 99%");
    assert_contains(shell_read(shell, "j.xml"), "tests=\"2\" failures=\"0\"");
    assert_contains(run.out, "Checks: 2 passed");
    const char *report = shell_read(shell, "out/chat/report.html");
    assert_contains(report, "Both checks passed");
    assert_contains(report, "would say of each variant");
}

static void the_best_of_a_sweep_is_not_the_one_that_fails_fastest(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "a.yaml",
                "duration: 20s\npools: {web: {workers: 99}}\n"
                "providers: {pay: {latency: 100ms..400ms, timeout: 1s}}\n"
                "flows: {buy: {rate: 5/s, steps: [call: pay]}}\n"
                "sweep: {pay.timeout: [10ms, 2s]}\n"
                "tune: {minimize: buy.p95}\n");
    assert_contains(shell_run(shell, "halfopen run a.yaml --no-plots | grep -m1 pay.timeout").out,
                    "passed  pay.timeout=2s");
}

static void sensitivity_says_what_moved_under_each_condition(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "a.yaml",
                "duration: 20s\npools: {web: {workers: 99}}\n"
                "providers: {pay: {latency: 100ms, errors: 40%}}\n"
                "flows: {buy: {rate: 50/s, steps: [call: pay]}}\n"
                "conditions: {outage: {pay.errors: 100%}}\n");
    const char *out = shell_run(shell, "halfopen sensitivity a.yaml --no-plots").out;
    assert_contains(out, "under default: from 40% to 30%, +");
    assert_contains(out, "under outage: from 100% to 75%, +2");
    assert_contains(out, "under outage: stays 100%");
    assert_contains(shell_read(shell, "out/a-sensitivity/sensitivity.json"), "\"from\": \"100%\"");
}

static void the_flow_in_trouble_leads_and_not_the_busiest_or_the_first_checked(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "a.yaml",
                "duration: 20s\nreplications: 4\npools: {web: {workers: 99}}\n"
                "providers:\n"
                "  db: {latency: 5ms, faults: [{at: 2s, lasts: 5s, slow: 2}]}\n"
                "  pay: {latency: 100ms, faults: [{at: 10s, lasts: 5s, errors: 100%}]}\n"
                "flows:\n"
                "  look: {rate: 100/s, steps: [call: db]}\n"
                "  buy: {rate: 5/s, steps: [call: pay]}\n");
    static const char *const cases[][2] = {
        {"none", "buy@pay"},
        {"[look.success > 90%, look.p95 < 1s, buy.success > 99%]", "buy@pay"},
        {"[look.success > 90%]", "look@db"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct shell_result lead = shell_run(
            shell,
            "halfopen run a.yaml --no-plots --set 'checks=%s' | grep -o '[a-z]*@[a-z]*' | head -1",
            cases[i][0]);
        assert_contains(lead.out, cases[i][1]);
    }
}

static void the_report_draws_a_rate_limit_and_no_bar_for_a_trifle(void **state) {
    struct shell *shell = *state;
    shell_write(shell, "a.yaml",
                "duration: 20s\nreplications: 2\npools: {web: {workers: 99}}\n"
                "providers:\n"
                "  pay: {latency: 100ms, rate_limit: {max: 2}}\n"
                "  db: {latency: 1ms, errors: 0.03%}\n"
                "flows:\n"
                "  buy: {rate: 5/s, steps: [call: pay]}\n"
                "  look: {rate: 1000/s, steps: [call: db]}\n"
                "checks: [buy.success > 1%, look.success > 1%]\n");
    shell_run(shell, "halfopen run a.yaml");
    assert_contains(shell_read(shell, "out/a/figures/system.svg"), "Rate limit");
    assert_contains(shell_read(shell, "out/a/results.json"), "error from db");
    assert_contains(shell_read(shell, "out/a/figures/causes.svg"), "rate limit");
    assert_null(strstr(shell_read(shell, "out/a/figures/causes.svg"), "error from db"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        shell_test(the_table_of_points_has_all_that_was_asked_and_who_was_served),
        shell_test(a_variant_gets_the_verdict_of_base_s_checks_and_fails_nothing),
        shell_test(the_best_of_a_sweep_is_not_the_one_that_fails_fastest),
        shell_test(the_flow_in_trouble_leads_and_not_the_busiest_or_the_first_checked),
        shell_test(the_report_draws_a_rate_limit_and_no_bar_for_a_trifle),
        shell_test(sensitivity_says_what_moved_under_each_condition),
    };
    return cmocka_run_group_tests_name("summaries", tests, NULL, NULL);
}
