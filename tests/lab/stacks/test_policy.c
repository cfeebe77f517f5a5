/* `policy:` in an experiment, and the way back from `tune` to the files. */
#include <glib.h>
#include <string.h>

#include "lab/stacks/experiment_file.h"
#include "lab/stacks/rewrite.h"
#include "tests/support/shell.h"

#define SYSTEM                                                                                     \
    "duration: 40s\nreplications: 4\npools: {web: {workers: 100}}\n"                               \
    "flows: {app: {rate: 20/s, target: 1500ms, steps: [call: api]}}\n"                             \
    "providers:\n  api:\n    latency: 100ms..200ms\n"
#define SPRING "    policy: {file: conf/application.yml, name: payment}\n"
#define FLAKY "    errors: {unavailable: 30%}\n"
#define HANGS "    hang: 20%\n"
#define TUNE "tune: {maximize: app.on_time}\n"

static struct shell *with(void **state, const char *experiment) {
    shell_run(*state, "mkdir -p work && cp -r $ROOT/tests/lab/stacks/files work/conf");
    shell_write(*state, "work/a.yaml", experiment);
    return *state;
}

static const char *printed(struct shell *shell, const char *options) {
    struct shell_result result =
        shell_run(shell, "set -o pipefail; halfopen validate work/a.yaml --print %s", options);
    if (result.status) {
        fail_msg("%s", result.err);
    }
    return result.out;
}

static void keys_beside_a_policy_win_and_the_rest_name_their_lines(void **state) {
    struct shell *shell = with(state, SYSTEM SPRING "    retry: {attempts: 6}\n");
    const char *text = printed(shell, "");
    assert_contains(text, "timeout: 2s  # conf/application.yml:46\n");
    assert_contains(text, "attempts: 6\n      backoff: 200ms  # conf/application.yml:11\n");
    assert_contains(text, "failureRateThreshold: 50  # resilience4j's default\n");
    assert_lacks(text, "policy");
    shell_write(shell, "alone.yaml", text);
    assert_int_equal(shell_run(shell, "halfopen validate alone.yaml").status, 0);

    assert_contains(printed(shell, "--set api.breaker.sliding_window_size=50"),
                    "slidingWindowSize: 50\n");
    assert_lacks(printed(shell, "--set 'api.breaker={failures: 5}'"), "slidingWindowSize");
    assert_lacks(printed(shell, "--set api.retry=none"), "backoff: 200ms");
    assert_contains(printed(shell, "--set api.policy.profile=eu"),
                    "timeout: 3s  # conf/application-eu.properties:2\n");
}

static void things_that_share_files_keep_their_own_profiles(void **state) {
    struct shell *shell = with(
        state, SYSTEM SPRING
        "  eu: {latency: 1ms, policy: {file: conf/application.yml, name: payment, profile: eu}}\n"
        "  us: {latency: 2ms, policy: {file: conf/application.yml, name: payment}}\n");
    const char *eu = strstr(printed(shell, ""), "\n  eu:"), *us = strstr(eu, "\n  us:");
    assert_true(g_str_has_prefix(strstr(eu, " timeout: "), " timeout: 3s  # conf/application-eu"));
    assert_true(g_str_has_prefix(strstr(us, " timeout: "), " timeout: 2s  # conf/application.yml"));
}

static void what_cannot_be_simulated_is_an_error_until_it_is_ignored(void **state) {
    struct shell *shell = with(state, SYSTEM "    policy: {file: conf/envoy.yml, name: quotes}\n");
    struct shell_result result = shell_run(shell, "halfopen validate work/a.yaml");
    assert_int_equal(result.status, 2);
    assert_contains(result.err,
                    "work/conf/envoy.yml:54: static_resources.clusters.quotes.lb_policy: halfopen "
                    "cannot simulate MAGLEV");
    assert_contains(result.err, "add ignore: [lb_policy]");
    assert_contains(printed(shell, "--set api.policy.ignore=lb_policy"), "after: 200ms");

    static const char *const mistakes[][2] = {
        {"name=paymnt", "has no cluster named paymnt; did you mean payment?"},
        {"file=nope.yaml", "work/nope.yaml:1: cannot be read"},
        {"route=shop/9", "no route shop/9 leads to quotes"},
        {"profile=prod", "means nothing to Envoy"},
        {"stack=envy", "did you mean envoy?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        assert_contains(
            shell_run(shell, "halfopen validate work/a.yaml --set api.policy.%s", mistakes[i][0])
                .err,
            mistakes[i][1]);
    }
}

static void a_note_is_a_warning_until_its_key_is_written(void **state) {
    struct shell *shell = with(state, SYSTEM SPRING);
    static const char note[] =
        "retry-exceptions (conf/application.yml:21): classes cannot be judged";
    assert_contains(shell_run(shell, "halfopen validate work/a.yaml").err, note);
    assert_lacks(shell_run(shell, "halfopen validate work/a.yaml --set api.retry.when=error").err,
                 note);

    with(state, SYSTEM "    errors: 5%\n    policy: {file: conf/service_config.json, name: "
                       "shop.Payment/Charge}\n");
    assert_contains(shell_run(shell, "halfopen validate work/a.yaml").err,
                    "errors without a kind are not");
    assert_lacks(
        shell_run(shell, "halfopen validate work/a.yaml --set 'api.errors={aborted: 5%%}'").err,
        "without a kind");
}

static void defaults_draw_a_warning_only_where_they_do_harm(void **state) {
    struct shell *shell =
        with(state, SYSTEM "    servers: 9\n    policy: {file: conf/envoy.yml, name: search}\n");
    assert_contains(shell_run(shell, "halfopen validate work/a.yaml").err, "lets no host out");
    assert_lacks(shell_run(shell, "halfopen validate work/a.yaml --set api.servers=10").err,
                 "lets no host out");
    assert_lacks(
        shell_run(shell, "halfopen validate work/a.yaml --set api.policy.name=payment").err,
        "bulkhead");
    assert_contains(shell_run(shell, "halfopen validate work/a.yaml --set web.workers=20").err,
                    "30 slots");
}

static void results_and_shards_stand_alone_and_hold_no_secret(void **state) {
    struct shell *shell =
        with(state, SYSTEM HANGS SPRING "variants: {prod: {api.policy.profile: prod}}\n");
    struct shell_result result = shell_run(
        shell, "set -e; halfopen run work/a.yaml --no-plots --out whole\n"
               "for i in 1 2; do halfopen run work/a.yaml --shard $i/2 --out shards; done\n"
               "rm -r work; halfopen merge shards --no-plots --out merged; halfopen plot whole\n"
               "cmp whole/results.json merged/results.json; ! grep -ra hunter2 whole shards");
    assert_string_equal(result.status ? result.err : "", "");
    assert_int_equal(result.status, 0);
    assert_contains(shell_read(shell, "whole/report.html"), "conf/application.yml:66");
}

static void
a_flow_passes_its_balancing_to_its_pool_and_a_supervisor_its_tries_to_jobs(void **state) {
    struct shell *shell =
        with(state, "duration: 1m\n"
                    "pools: {web: {servers: 4, workers: 4}, mail: {policy: {file: "
                    "conf/queues.json, name: mailer}}}\n"
                    "flows: {app: {rate: 1/s, steps: [enqueue: send, enqueue: own], policy: {file: "
                    "conf/istio.yml, name: payment/v1}}}\n"
                    "jobs: {send: {steps: [work: 1s]}, own: {tries: 9, steps: [work: 1s]}}\n");
    const char *text = printed(shell, "| tr -s ' \n' ' '");
    assert_true(strstr(text, "consecutive: 3 # conf/istio.yml:32") < strstr(text, "flows:"));
    assert_contains(text, "consecutive: 3 # conf/istio.yml:32");
    assert_contains(text, "workers: 2 # conf/queues.json:41");
    assert_contains(text, "send: queue: default tries: 1 # conf/queues.json:28");
    assert_contains(text, "own: queue: default tries: 9 backoff");
}

/* Does as the headings say, which a user would. */
static void apply(struct shell *shell, const char *output) {
    g_autoptr(GRegex) edit =
        g_regex_new("^# (\\S+), (?:after )?line (\\d+): (\\w+) .*\n(?:# .*\n)?((?:[^#\n].*\n)*)",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    assert_lacks(output, "within line");
    assert_true(g_regex_match(edit, output, 0, &match));
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const char *name = arena_printf(&shell->arena, "work/%s", parts[1]);
        g_auto(GStrv) lines = g_strsplit(shell_read(shell, name), "\n", 0);
        g_autoptr(GString) text = g_string_new(NULL);
        int line = (int)g_ascii_strtoll(parts[2], NULL, 10);
        for (int i = 1; lines[i]; i++) {
            g_string_append_printf(text, i != line || !strcmp(parts[3], "add") ? "%s\n" : "%.0s",
                                   lines[i - 1]);
            g_string_append(text, i == line ? parts[4] : "");
        }
        shell_write(shell, name, text->str);
    }
}

#define FIGURES "grep -h '^.%s.,' %s/results.csv | cut -d, -f2-8 | sort"

/* The changed files must give, as base, the very figures that were confirmed as tuned. */
static const char *tune_and_apply(void **state, const char *experiment) {
    struct shell *shell = with(state, experiment);
    struct shell_result tuned =
        shell_run(shell, "halfopen tune work/a.yaml --no-plots --out tuned");
    assert_string_equal(tuned.status ? tuned.err : "", "");
    assert_lacks(tuned.out, "To paste");
    apply(shell, tuned.out);
    struct shell_result again = shell_run(
        shell,
        "number() { grep -A4 '\"confirmation\"' tuned/tune.json | grep \"\\\"$1\" | tr -dc 0-9; }\n"
        "halfopen run work/a.yaml --set sweep=none --set tune=none --no-plots --out again "
        "--seed $(number seed) --replications $(number replications)");
    assert_string_equal(again.status ? again.err : "", "");
    const char *figures = shell_run(shell, FIGURES, "tuned", "tuned").out;
    assert_contains(figures, "on_time");
    assert_string_equal(shell_run(shell, FIGURES, "base", "again").out, figures);
    assert_string_not_equal(shell_run(shell, FIGURES, "base", "tuned").out, figures);
    return tuned.out;
}

static void tune_answers_in_spring_yaml(void **state) {
    const char *out = tune_and_apply(
        state, SYSTEM HANGS SPRING TUNE
        "sweep: {api.timeout: {from: 250ms, to: 2s, count: 7}, api.retry.backoff: [10ms, 1s]}\n");
    assert_contains(out, "      timeout-duration: ${PAYMENT_TIMEOUT:250ms}\n");
}

static void tune_answers_in_spring_properties(void **state) {
    shell_write(*state, "a.properties",
                "resilience4j.timelimiter.instances.a.timeoutDuration=2s\nresilience4j.retry."
                "instances.a.maxAttempts=2\n");
    const char *out =
        tune_and_apply(state, SYSTEM HANGS "    policy: {file: ../a.properties, name: a}\n" TUNE
                                           "sweep: {api.timeout: [0.2505s, 0.3s]}\n");
    assert_contains(out, "resilience4j.timelimiter.instances.a.timeoutDuration=300ms\n");
}

static void tune_answers_dotnet_without_a_sweep(void **state) {
    const char *out = tune_and_apply(
        state, SYSTEM "    faults: [{at: 10s, lasts: 20s, hang: 20%}]\n    policy: {file: "
                      "conf/appsettings.json, name: 'Clients:Payment'}\n" TUNE);
    assert_contains(out, "        \"Timeout\": \"00:00:00.");
}

static void tune_answers_grpc_with_at_most_five_attempts(void **state) {
    const char *out =
        tune_and_apply(state, SYSTEM FLAKY
                       "    policy: {file: conf/service_config.json, name: shop.Payment}\n" TUNE
                       "sweep: {api.retry.attempts: [2, 4, 9], api.retry.backoff: [5ms], "
                       "api.retry.budget.refill: [2]}\n");
    assert_contains(out, "        \"maxAttempts\": 4,\n");
}

static void tune_answers_in_envoys_syntax(void **state) {
    const char *out = tune_and_apply(state, SYSTEM HANGS
                                     "    policy: {file: conf/envoy.yml, name: payment}\n" TUNE
                                     "sweep: {api.timeout: [250ms, 1s], api.retry.attempts: [4], "
                                     "api.retry.budget.in_flight.min: [1, 30]}\n");
    assert_contains(out, "                    per_try_timeout: 0.25s\n");
    assert_contains(out, "                    num_retries: 3\n");
}

static void tune_answers_in_istios_syntax(void **state) {
    const char *out =
        tune_and_apply(state, SYSTEM HANGS
                       "    servers: 4\n    policy: {file: conf/istio.yml, name: payment/v1}\n" TUNE
                       "sweep: {api.timeout: [250ms, 1s], api.retry.attempts: [4]}\n");
    assert_contains(out, "      attempts: 3\n");
}

#define JOBS                                                                                       \
    "duration: 1m\nreplications: 4\npools: {mail: {policy: {file: conf/queues.json, name: "        \
    "mailer}}}\n"                                                                                  \
    "providers: {api: {latency: 400ms, errors: 30%}}\nflows: {app: {rate: 5/s, steps: [enqueue: "  \
    "send]}}\n"                                                                                    \
    "jobs:\n  send: {target: 10s, steps: [call: api]}\n"

static void tune_answers_laravel_in_whole_seconds(void **state) {
    const char *out =
        tune_and_apply(state, JOBS "tune: {maximize: send.on_time}\n"
                                   "sweep: {mail.workers: [2, 6], send.tries: [1, 4], "
                                   "send.backoff: {from: 1s, to: 2s, count: 4}}\n");
    assert_contains(out, "# in config/horizon.php: 'maxProcesses' => 6,\n");
    assert_lacks(out, "skipped");
}

#define ON(file, name)                                                                             \
    SYSTEM                                                                                         \
    "    servers: 20\n    errors: {unavailable: 1%, 404: 1%}\n    policy: {file: conf/" file       \
    ", name: '" name "'}\n"

/* Settings are divided by semicolons. With no refusal, the changed files must give just them. */
static void check_rewrite(void **state, const char *text, const char *settings,
                          const char *refusal) {
    shell_run(*state, "rm -rf work");
    struct shell *shell = with(state, text);
    struct diagnostics diagnostics = {0};
    struct experiment *experiment =
        experiment_load(shell_path(shell, "work/a.yaml"), (struct override_list){0}, &diagnostics);
    assert_string_equal(diagnostics_text(&diagnostics), "");
    struct override_list set = {0};
    const char *options = "";
    g_auto(GStrv) parts = g_strsplit(settings, "; ", 0);
    for (char **part = parts; *part; part++) {
        overrides_add_assignment(&set, *part, &shell->arena);
        options = arena_printf(&shell->arena, "%s --set '%s'", options, *part);
    }
    struct rewrite rewrite = rewrite_settings(experiment, set, &shell->arena);
    if (refusal) {
        assert_contains(rewrite.refusal ? rewrite.refusal : settings, refusal);
    } else {
        assert_string_equal(rewrite.refusal ? rewrite.refusal : "", "");
        assert_int_equal(rewrite.rest.count, 0);
        static const char bare[] = "| sed 's/ *#.*//; s/ 0.0*\\b/ 0/'";
        const char *wanted = printed(shell, arena_printf(&shell->arena, "%s %s", options, bare));
        assert_string_not_equal(printed(shell, bare), wanted);
        apply(shell, rewrite_to_text(&rewrite, &shell->arena));
        assert_string_equal(printed(shell, bare), wanted);
    }
    experiment_free(experiment);
    diagnostics_release(&diagnostics);
}

static void any_setting_is_written_back_exactly_or_refused(void **state) {
    static const char *const cases[][3] = {
        {ON("application.yml", "payment"),
         "api.retry.backoff=10ms; api.retry.jitter=20%; api.breaker.failureRateThreshold=12.5"},
        {ON("application.yml", "payment"),
         "api.breaker.waitDurationInOpenState=1500ms; api.retry.attempts=1"},
        {ON("application.yml", "search"),
         "api.retry.max_backoff=2s; api.timeout=1s; api.rate_limit.wait=0s; api.bulkhead=3"},
        {ON("application.yml", "search"), "api.retry.backoff=20ms"},
        {ON("application.yml", "stock"), "api.retry.multiplier=1.25; api.bulkhead.max=9"},
        {ON("application.yml", "payment"), "api.retry.jitter=full", "api.retry.jitter would be"},
        {ON("application.yml", "payment"), "api.bulkhead=5",
         "resilience4j cannot hold these settings, as api.bulkhead would be none"},
        {ON("appsettings.json", "Clients:Payment"),
         "api.total_timeout=5s; api.timeout=1s; api.retry.jitter=25%; api.retry.multiplier=1; "
         "api.bulkhead=7; "
         "api.breaker.FailureRatio=90%"},
        {ON("appsettings.json", "Clients:Payment"), "api.timeout=3s",
         "does not start with SamplingDuration"},
        {ON("appsettings.json", "Clients:Payment"), "api.retry.attempts=1", "write at least 1"},
        {ON("service_config.json", "shop.Payment"),
         "api.total_timeout=1.5s; api.retry.when=[unavailable, down]; api.retry.max_backoff=250ms"},
        {ON("service_config.json", "shop.Payment"), "api.timeout=1s", "api.timeout would be none"},
        {ON("envoy.yml", "payment"), "api.retry.backoff=5ms; api.total_timeout=none; "
                                     "api.bulkhead.max=2000; api.balance=random; api.panic=20%"},
        {ON("envoy.yml", "payment"),
         "api.retry.budget.in_flight.share=30%; api.retry.when=[timeout, down]"},
        {ON("envoy.yml", "search"), "api.eject.also.consecutive=2; api.eject.max_out=50%; "
                                    "api.eject.failure_rate=40%; api.bulkhead.queue=9"},
        {ON("envoy.yml", "payment"), "api.timeout=7s", "api.timeout would be none"},
        {ON("envoy.yml", "search"), "api.eject.max_out=12.5%", "write a whole number"},
        {ON("istio.yml", "payment/v1"), "api.eject.consecutive=9; api.eject.every=1.5s; "
                                        "api.balance=random; api.retry.elsewhere=false"},
        {ON("istio.yml", "payment/v2"), "api.timeout=1s; api.total_timeout=3s"},
        {JOBS, "send.backoff=[1s, 5s]; send.timeout=30s; mail.retry_after=45s; mail.sleep=1s"},
        {JOBS "  other: {steps: [work: 1s]}\n", "send.tries=3", "other.tries would be 3"},
        {SYSTEM SPRING
         "  twin: {latency: 1s, policy: {file: conf/application.yml, name: payment}}\n",
         "api.timeout=1s", "twin.timeout would be 1s"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        check_rewrite(state, cases[i][0], cases[i][1], cases[i][2]);
    }
}

static void tune_says_why_the_stack_can_hold_nothing(void **state) {
    struct shell *shell =
        with(state, SYSTEM HANGS
             "    policy: {file: conf/appsettings.json, name: 'Clients:Payment'}\n" TUNE
             "sweep: {api.timeout: [3s, 4s]}\n");
    assert_contains(shell_run(shell, "halfopen tune work/a.yaml --no-plots").err,
                    ".NET does not start with SamplingDuration");
    /* Written beside the policy, it is the experiment's own. */
    assert_contains(
        shell_run(
            shell,
            "halfopen tune work/a.yaml --no-plots --set api.breaker=none --set api.timeout=2s "
            "--set 'sweep={api.timeout: [300ms]}'")
            .out,
        "To paste");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        shell_test(keys_beside_a_policy_win_and_the_rest_name_their_lines),
        shell_test(things_that_share_files_keep_their_own_profiles),
        shell_test(what_cannot_be_simulated_is_an_error_until_it_is_ignored),
        shell_test(a_note_is_a_warning_until_its_key_is_written),
        shell_test(defaults_draw_a_warning_only_where_they_do_harm),
        shell_test(results_and_shards_stand_alone_and_hold_no_secret),
        shell_test(a_flow_passes_its_balancing_to_its_pool_and_a_supervisor_its_tries_to_jobs),
        shell_test(tune_answers_in_spring_yaml),
        shell_test(tune_answers_in_spring_properties),
        shell_test(tune_answers_dotnet_without_a_sweep),
        shell_test(tune_answers_grpc_with_at_most_five_attempts),
        shell_test(tune_answers_in_envoys_syntax),
        shell_test(tune_answers_in_istios_syntax),
        shell_test(tune_answers_laravel_in_whole_seconds),
        shell_test(any_setting_is_written_back_exactly_or_refused),
        shell_test(tune_says_why_the_stack_can_hold_nothing),
    };
    return cmocka_run_group_tests_name("policies in experiments", tests, NULL, NULL);
}
