#include <glib.h>

#include "tests/support/shell.h"

static const char shop[] = "duration: 20s\n"
                           "replications: 3\n"
                           "providers:\n"
                           "  payment:\n"
                           "    latency: 100ms\n"
                           "    timeout: 1s\n"
                           "    breaker: {consecutive: 5, cooldown: 7s}\n"
                           "flows: {checkout: {rate: 5/s, steps: [call: payment]}}\n"
                           "checks: [checkout.success > 50%]\n"
                           "pools: {web: {workers: 8}}\n";

static struct shell *with_shop(void **state) {
    shell_run(*state, "mkdir -p common studies");
    shell_write(*state, "common/shop.yaml", shop);
    return *state;
}

static void expect(struct shell_result result, int status, const char *part) {
    assert_contains(status < 2 ? result.out : result.err, part);
    assert_int_equal(result.status, status);
}

TEST(the_including_file_wins_key_by_key_and_a_shared_file_counts_once) {
    struct shell *shell = with_shop(state);
    shell_write(shell, "common/a.yaml",
                "include: shop.yaml\nproviders: {payment: {timeout: 2s, latency: 110ms}}\n");
    shell_write(shell, "common/b.yaml",
                "include: ./shop.yaml\nproviders: {payment: {latency: 120ms}}\n");
    shell_write(shell, "studies/x.yaml",
                "providers: {payment: {breaker: {consecutive: 9}}}\n"
                "include: [../common/a.yaml, ../common/b.yaml]\n");
    struct shell_result result = shell_run(shell, "halfopen validate studies/x.yaml --print");
    const char *const parts[] = {"timeout: 2s", "latency: 120ms", "consecutive: 9", "cooldown: 7s"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        expect(result, 0, parts[i]);
    }
    shell_write(shell, "y.yaml",
                "include: common/shop.yaml\nproviders: {payment: {breaker: {library: polly}}}\n");
    expect(shell_run(shell, "halfopen validate y.yaml --print"), 0, "library: polly");
}

TEST(none_takes_away_one_variant_condition_or_swept_path) {
    struct shell *shell = with_shop(state);
    shell_write(shell, "a.yaml",
                "include: common/shop.yaml\n"
                "variants: {bare: {payment.breaker: none}, slow: {payment.timeout: 9s}}\n"
                "conditions: {sale: {traffic: 3}}\n"
                "sweep: {payment.errors: [1%, 2%], payment.hang: [1%, 2%, 3%]}\n");
    shell_write(shell, "b.yaml",
                "include: a.yaml\nvariants: {slow: none}\nconditions: {sale: none}\n"
                "sweep: {payment.hang: none}\n");
    expect(shell_run(shell, "halfopen validate b.yaml"), 0, "4 points, 1 condition");
    expect(shell_run(shell, "halfopen validate b.yaml --point bare"), 0, "breaker: none");
}

TEST(errors_warnings_and_checks_name_the_right_file) {
    struct shell *shell = with_shop(state);
    shell_write(shell, "x.yaml", "include: common/shop.yaml\n");
    expect(shell_run(shell, "halfopen run x.yaml --no-plots --junit /dev/stdout"), 0,
           "file=\"common/shop.yaml\" line=\"9\"");
    static const char *const cases[][2] = {
        {"\n\nwarmup: soon", "common/bad.yaml:3: warmup: "},
        {"\nseed: [1", "common/bad.yaml:2: not valid YAML"},
        {"variants: {v: {payment.timeout: x}}", "common/bad.yaml:1: payment.timeout: "},
        {"pools: {payment: {workers: 1}}", "on line 1 of common/bad.yaml"},
        {"\ninclude: gone.yaml", "common/bad.yaml:2: include: common/gone.yaml cannot be read"},
        {"include: ../x.yaml", "a cycle, x.yaml -> common/bad.yaml -> x.yaml"},
        {"include: .", "is not a plain file"},
        {"include: {a: b}", "a mapping does not fit here"},
        {"- a", "common/bad.yaml:1: a list does not fit here"},
        {"", "x.yaml:1: include: common/bad.yaml is empty"},
    };
    shell_write(shell, "x.yaml", "include: [common/shop.yaml, common/bad.yaml]\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        shell_write(shell, "common/bad.yaml", cases[i][0]);
        expect(shell_run(shell, "halfopen validate x.yaml"), 2, cases[i][1]);
    }
    shell_write(shell, "common/bad.yaml", "\nphases: {late: 1m..2m}\n");
    assert_contains(shell_run(shell, "halfopen validate x.yaml").err, "common/bad.yaml:2: warning");
    expect(shell_run(shell, "halfopen validate x.yaml --set include=y.yaml"), 2, "in the file");
    expect(shell_run(shell, "for i in $(seq 20); do echo \"include: $((i + 1))\" > $i; done; "
                            "halfopen validate 1"),
           2, "10 deep");
}

TEST(results_and_shards_stand_alone) {
    struct shell *shell = with_shop(state);
    shell_write(shell, "x.yaml", "include: common/shop.yaml");
    expect(shell_run(shell, "halfopen run x.yaml --no-plots --out whole && "
                            "for i in 1 2; do halfopen run x.yaml --shard $i/2 --out s; done && "
                            "rm -r common x.yaml && halfopen merge s --no-plots --out merged && "
                            "cmp whole/results.json merged/results.json && halfopen plot whole"),
           0, "1 passed");
    assert_contains(shell_read(shell, "whole/report.html"), "cooldown: 7s");
}

TEST(a_policy_file_is_relative_to_the_file_that_names_it) {
    struct shell *shell = with_shop(state);
    shell_write(shell, "common/application.yml",
                "resilience4j.timelimiter.instances.pay.timeoutDuration: 750ms\n");
    shell_write(shell, "common/real.yaml",
                "duration: 5s\nflows: {checkout: {rate: 5/s, steps: [call: payment]}}\n"
                "providers: {payment: {latency: 1ms, policy: {file: application.yml, name: pay}}}");
    shell_write(shell, "studies/x.yaml", "include: ../common/real.yaml\n");
    expect(shell_run(shell, "halfopen validate studies/x.yaml --print"), 0, "timeout: 750ms");
    expect(shell_run(shell, "halfopen run studies/x.yaml --shard 1/1 --out s && rm -r common && "
                            "halfopen merge s --no-plots"),
           0, "results.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        shell_test(the_including_file_wins_key_by_key_and_a_shared_file_counts_once),
        shell_test(none_takes_away_one_variant_condition_or_swept_path),
        shell_test(errors_warnings_and_checks_name_the_right_file),
        shell_test(results_and_shards_stand_alone),
        shell_test(a_policy_file_is_relative_to_the_file_that_names_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
