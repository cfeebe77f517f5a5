/* `halfopen fit` on traces: a real recording, systems of known truth, and broken files. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/shell.h"

#define SHOP "\"$ROOT\"/tests/logs/shop-traces.jsonl.gz"
#define CASES "\"$ROOT\"/tests/traces/"
#define RECORD "/usr/bin/python3 " CASES "record.py " CASES "systems/"

/* Two minutes of rides.yml, of which the second is its fault. */
#define SHORT_RIDES                                                                                \
    RECORD "rides.yml --set duration_s=120 --set providers.maps.fault.from_s=60 "                  \
           "--set providers.maps.fault.to_s=120 "

static struct shell_result fit(struct shell *shell, const char *arguments) {
    struct shell_result result = shell_run(shell, "halfopen fit --no-plots %s", arguments);
    if (result.status != 0) {
        fail_msg("%s", result.err);
    }
    shell_write(shell, "fitted.yaml", result.out);
    return result;
}

static void record(struct shell *shell, const char *command) {
    assert_int_equal(shell_run(shell, "%s > traces.json", command).status, 0);
}

/* The number after a key, in the first lines from a thing's name on. */
static double setting(const char *yaml, const char *thing, const char *key) {
    g_autofree char *heading = g_strdup_printf("\n  %s:", thing);
    g_autofree char *entry = g_strdup_printf(" %s: ", key);
    assert_contains(yaml, heading);
    const char *from = strstr(yaml, heading);
    assert_contains(from, entry);
    return strtod(strstr(from, entry) + strlen(entry), NULL);
}

/* The text without its comments, and with single spaces between its words. */
static const char *bare(struct shell *shell, const char *yaml) {
    g_autoptr(GRegex) filler = g_regex_new("(\\s|#.*)+", 0, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(filler, yaml, -1, 0, " ", 0, NULL);
    return arena_string(&shell->arena, text);
}

static void assert_matches(const char *text, const char *pattern) {
    if (!g_regex_match_simple(pattern, text, 0, 0)) {
        fail_msg("no %s in %s", pattern, text);
    }
}

static double metric(struct shell *shell, const char *changes, const char *name) {
    struct shell_result result = shell_run(
        shell,
        "halfopen run fitted.yaml --no-plots --json --replications 6 --set conditions=none "
        "%s | jq -e '.points[0].metrics[\"%s\"].value'",
        changes, name);
    assert_int_equal(result.status, 0);
    return strtod(result.out, NULL);
}

static void a_real_recording_gives_the_system_as_it_was_built(void **state) {
    struct shell *shell = *state;
    struct shell_result result = shell_run(shell, "halfopen fit " SHOP " --timeout gateway=10s");
    assert_int_equal(result.status, 0);
    const char *model = bare(shell, result.out);
    assert_contains(model, " gateway: workers: 16 ");
    assert_contains(model, " checkout: workers: 12 ");
    assert_contains(model, " inventory: workers: 2 ");
    assert_contains(model, " catalog: servers: 2 ");
    assert_contains(model, "timeout: 3s retry: {attempts: 2, backoff: 200ms}");
    assert_contains(model, "pricing_get_promotions: pool: pricing timeout: 100ms");
    assert_contains(model, "times: 1..5");
    assert_matches(model,
                   "parallel:( - call: (pricing_post_quotes|inventory_post_reservations)){2}");
    assert_matches(model, "call: pricing_get_promotions, else: \\[\\], chance: (2[7-9]|3[0-2])");
    assert_near(setting(result.out, "api_payments_example", "at"), 30, 1.5);
    assert_near(setting(result.out, "api_payments_example", "lasts"), 90, 2);
    assert_matches(model, "milder: \\S+hang: 29.\\d% harsher: \\S+hang: 3[67]");
    assert_matches(result.err, "The workers of( (auth|pricing|catalog),){3} where no request");
    assert_contains(result.err, "the model behaves as the recording did");
    assert_contains(shell_read(shell, "out/shop-traces-fit/fit.svg"), "POST /checkout");
}

static void the_three_formats_give_one_model(void **state) {
    struct shell *shell = *state;
    const char *first = NULL;
    static const char *const forms[] = {"otlp", "jaeger", "zipkin"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        record(shell,
               arena_printf(&shell->arena, RECORD "travel.yml --set duration_s=20 --form %s | gzip",
                            forms[i]));
        const char *model = fit(shell, i ? "traces.json" : "--traces - < traces.json").out;
        first = first ? first : model;
        assert_string_equal(model, first);
    }
    assert_contains(bare(shell, first), "{call: trips_get_legs_id, times: 2..4}");
    assert_contains(bare(shell, first), " trips: workers: 3 ");
    assert_lacks(first, "secret");
}

static void branches_choices_fallbacks_and_a_skewed_clock_are_found(void **state) {
    struct shell *shell = *state;
    record(shell, RECORD "bank.yml --form zipkin --set duration_s=100 --set "
                         "providers.kyc.fault.from_s=40 --set providers.kyc.fault.to_s=100");
    struct shell_result result = fit(shell, "traces.json");
    const char *model = bare(shell, result.out);
    assert_contains(model, " pay: servers: 2 workers: 9 ");
    assert_contains(model, " ledger: workers: 3 ");
    assert_contains(model, "timeout: 2s retry: {attempts: 3, backoff: 200ms, jitter: full}");
    assert_contains(model, "- call: mail_example else: - call: push_example");
    assert_contains(model,
                    "- steps: - call: db_example - {call: ledger_get_balances_id, retry: none}");
    assert_contains(model, "rest: leave parallel:");
    assert_matches(model, "times: 1..4 steps: - call: ledger_get_balances_id - work: {.*?} - call: "
                          "db_example - one_of:");
    assert_matches(model, "end: failed, chance: (1.[5-9]|2)");
    assert_near(setting(result.out, "kyc_example", "at"), 40, 1);
    assert_matches(result.err, "skewed clock: \\d+ in pay");
}

/* `record.py rides.yml --outcomes 4` gives 87.5% as it is, and 64.1% with the change. */
static void a_sample_and_an_access_log_predict_a_change(void **state) {
    struct shell *shell = *state;
    record(shell, RECORD "rides.yml --sampled 0.1 --access-log access.log");
    struct shell_result result = fit(shell, "traces.json access.log --timeout front=10s");
    assert_matches(result.out, "traces, (9|10)[.0-9]*% of all");
    assert_near(setting(result.out, "front_post_rides", "rate"), 10, 0.5);
    assert_near(setting(result.out, "rides", "workers"), 20, 0);
    assert_near(setting(result.out, "front", "workers"), 32, 0);
    assert_near(setting(result.out, "users", "workers"), 3, 0);
    const char *served = "front_post_rides.served@any_fault";
    assert_near(metric(shell, "", served), 0.875, 0.04);
    assert_near(
        metric(shell, "--set maps_example.timeout=700ms --set maps_example.retry=none", served),
        0.641, 0.04);
}

/* The ledger is no busier in the fault, and its own work varies more than its waits do. */
static void a_sample_shows_a_steady_queue_and_bounds_the_rest(void **state) {
    struct shell *shell = *state;
    record(shell, RECORD "bank.yml --sampled 0.25 --form zipkin --set duration_s=240");
    const char *model = fit(shell, "traces.json --sampled 25% --timeout edge=5s").out;
    assert_near(setting(model, "ledger", "workers"), 3, 0);
    assert_near(setting(model, "pay", "workers"), 9, 1);
    assert_near(setting(model, "ledger_get_balances_id", "p50"), 20.8, 2);
    assert_near(setting(model, "ledger_get_balances_id", "p95"), 90, 8);
    assert_in_range(setting(model, "fewest_workers", "edge.workers"), 16, 24);
}

/* By who was seen in company alone, four workers would fit these samples better. */
static void a_wait_before_the_span_tells_three_workers_from_four(void **state) {
    struct shell *shell = *state;
    for (int seed = 2; seed <= 4; seed++) {
        record(shell,
               arena_printf(&shell->arena,
                            RECORD "rides.yml --set duration_s=120 --sampled 0.1 --seed %d", seed));
        assert_near(setting(fit(shell, "traces.json --sampled 10%").out, "users", "workers"), 3, 0);
    }
}

/* Too few of its calls hang for a search that allows any number of faults. */
static void a_small_sample_shows_a_faint_fault(void **state) {
    struct shell *shell = *state;
    record(shell, RECORD "rides.yml --sampled 0.02 --access-log access.log");
    const char *model = fit(shell, "traces.json access.log --timeout front=10s").out;
    assert_near(setting(model, "maps_example", "lasts"), 120, 6);
    assert_near(metric(shell, "", "front_post_rides.served@any_fault"), 0.875, 0.04);
}

static void a_model_that_is_kinder_than_the_log_says_so(void **state) {
    struct shell *shell = *state;
    record(shell,
           SHORT_RIDES "--set providers.maps.fault.hang=0 --sampled 0.1 --access-log ok.log");
    shell_run(shell, "sed '1~5s/ 200 / 502 /' ok.log > access.log");
    const char *words = "its predictions are too kind";
    assert_contains(bare(shell, fit(shell, "traces.json access.log").err), words);
    assert_contains(shell_read(shell, "fitted.yaml"), "# - That nothing else held requests up.");
    assert_lacks(bare(shell, fit(shell, "traces.json ok.log").err), words);
}

static void an_access_log_shows_a_queue_before_the_first_span(void **state) {
    struct shell *shell = *state;
    record(shell,
           SHORT_RIDES "--set services.front.queue=before_span --set services.front.workers=22 "
                       "--access-log access.log");
    struct shell_result result = fit(shell, "traces.json access.log --timeout front=10s");
    assert_near(setting(result.out, "front", "workers"), 22, 1);
    assert_contains(result.err, "the model behaves as the recording did");
}

static void a_model_that_collapses_is_not_printed(void **state) {
    struct shell *shell = *state;
    record(shell, SHORT_RIDES "--sampled 0.25");
    struct shell_result result = shell_run(
        shell, "halfopen fit traces.json --sampled 25%% --timeout front=10s --workers rides=6");
    assert_int_equal(result.status, 2);
    assert_string_equal(result.out, "");
    assert_contains(result.err, "the model collapses where the recording did not");
    result = fit(shell, "traces.json --timeout front=10s");
    assert_contains(bare(shell, result.err), "they look sampled");
    assert_true(metric(shell, "", "front_get_home.served") > 0.97);
}

/* Their spans end with status 200 when the proxy gives up. */
static void users_who_left_are_not_served(void **state) {
    struct shell *shell = *state;
    record(shell, SHORT_RIDES "--set front.timeout_ms=4000 --set services.rides.workers=15");
    struct shell_result result = fit(shell, "traces.json");
    assert_near(setting(result.out, "front_get_home", "timeout"), 4, 0);
    assert_near(setting(result.out, "rides", "workers"), 15, 0);
    assert_near(setting(result.out, "front", "workers"), 32, 0);
    assert_matches(result.err, "incident +recording +\\S+ +[1-6]\\d.\\d%");
    assert_contains(result.err, "the model behaves as the recording did");
}

static void a_slow_service_a_surge_and_a_breaker_are_told_apart(void **state) {
    struct shell *shell = *state;
    record(shell, SHORT_RIDES "--set providers.maps.fault.hang=0 --set "
                              "'services.rides.fault={from_s: 20, to_s: 50, slow: 4}' --set "
                              "'fault={from_s: 80, to_s: 100, traffic: 1.7}' --set "
                              "'services.users.fault={from_s: 105, to_s: 120, errors: 0.3}'");
    const char *model = fit(shell, "traces.json").out;
    assert_near(setting(model, "rides", "slow"), 4, 0.4);
    assert_near(setting(model, "rides", "at"), 20, 1);
    assert_matches(bare(shell, model), "rate: 0s: (19|20)\\S* (79|80|81)s: 3[2-6]");
    assert_near(setting(model, "users", "errors"), 30, 6);
    assert_lacks(model, "breaker");

    record(shell,
           SHORT_RIDES "--set providers.maps.fault.hang=0.7 --set 'services.rides.policies.maps="
                       "{timeout_ms: 1000, opens_after: 3, cooldown_ms: 5000, fallback: []}'");
    model = bare(shell, fit(shell, "traces.json").out);
    assert_contains(model, "breaker: {failure_rate:");
    assert_contains(model, "- {call: maps_example, when: [refused], else: []}");
}

static void grpc_databases_and_a_bounded_fan_out_are_read(void **state) {
    struct shell *shell = *state;
    struct shell_result result = fit(shell, CASES "grpc-tempo.json");
    assert_contains(result.err, "5 spans of 1 service in 1 trace: cart Cart/Add, 300.000 ms");
    assert_contains(result.out, "25% of all");
    assert_contains(bare(shell, result.out), "timeout: 200ms retry: {attempts: 2, backoff: 25ms}");
    assert_contains(bare(shell, result.out),
                    "- work: 20ms - call: postgresql - call: stock_internal");
    assert_lacks(result.out, "secret");
    result = fit(shell, CASES "fan-out-jaeger.json --workers maps=7 --timeout tiles=1s");
    assert_contains(bare(shell, result.out), "maps: workers: 7 ");
    assert_contains(bare(shell, result.out), "timeout: 1s flows: maps_get_maps_id:");
    assert_contains(bare(shell, result.out), "- max: 2 parallel: - {call: tiles, times: 4}");
    assert_lacks(result.out, "4711");
}

static void broken_traces_are_counted_and_named(void **state) {
    struct shell *shell = *state;
    struct shell_result result = fit(shell, CASES "broken-zipkin.json");
    static const char *const flaws[] = {
        "or a duration: 1 in front",  "parent is missing: 1 in seed", "came twice: 1 in front",
        "with another: 1 in seed",    "in a circle: 2 in front",      "skewed clock: 1 in seed",
        "between routes: 1 in front",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++) {
        assert_contains(result.err, flaws[i]);
        assert_contains(result.out, flaws[i]);
    }
    assert_contains(bare(shell, result.out), "- work: 19ms - call: front_get_a_again - work: 29ms");
    assert_near(metric(shell, "", "front_get_a.p50"), 0.09, 0.001);

    record(shell, "sed s/SPAN_KIND_CLIENT/SPAN_KIND_CLEINT/ " CASES "grpc-tempo.json");
    assert_matches(bare(shell, fit(shell, "traces.json").err),
                   "no known word, such as SPAN_KIND_CLEINT: [1-4] in cart");
}

static void rare_routes_are_folded_and_names_stay_text(void **state) {
    struct shell *shell = *state;
    record(
        shell,
        "jq -nc 'range(1000) | {traceId: \"\\(. + 1)\", id: \"1\", kind: \"SERVER\", name: "
        "(if . % 10 > 0 then \"get /a\\u2028seed: {\" else \"get /users/\" + ([97 + . / 10 % 26, "
        "97 + (. / 260 | floor)] | implode) end), timestamp: (1800000000000000 + . * 50000), "
        "duration: 9000, localEndpoint: {serviceName: \"a.b @c\"}}'");
    const char *model = fit(shell, "traces.json").out;
    assert_near(setting(model, "a_b_c_other", "rate"), 2, 0.05);
    assert_near(setting(model, "a_b_c_get_a_seed", "rate"), 18, 0.05);
    assert_lacks(model, "users");
}

static void bad_input_is_refused_with_its_cause(void **state) {
    static const char *const cases[][2] = {
        {"head -c 900 t.json > f.json; halfopen fit f.json", "it ends in the middle of its JSON"},
        {"gzip < t.json | head -c 500 > f.gz; halfopen fit f.gz", "cut short"},
        {"sed '3s/:/;/' t.json > f.json; halfopen fit f.json", "f.json:3: it is not JSON"},
        {"iconv -t UTF-16 t.json > f.json; halfopen fit f.json", "it is not JSON in UTF-8"},
        {"echo '{\"resourceSpans\": []}' > f.json; halfopen fit f.json", "it holds no spans"},
        {"sed 's/endTime/x/' t.json > f.json; halfopen fit f.json", "no span is a request"},
        {"halfopen fit t.json --workers crat=2", "did you mean cart?"},
        {"halfopen fit t.json --timeout cart=5", "--timeout takes a name and a time"},
        {"halfopen fit t.json --sampled 10", "--sampled takes a share"},
        {"halfopen fit " SHOP " \"$ROOT\"/tests/logs/sms-outage.csv", "not of the traces' time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct shell_result result =
            shell_run(*state, "cp " CASES "grpc-tempo.json t.json; %s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_string_equal(result.out, "");
        assert_contains(result.err, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        shell_test(a_real_recording_gives_the_system_as_it_was_built),
        shell_test(the_three_formats_give_one_model),
        shell_test(branches_choices_fallbacks_and_a_skewed_clock_are_found),
        shell_test(a_sample_and_an_access_log_predict_a_change),
        shell_test(a_sample_shows_a_steady_queue_and_bounds_the_rest),
        shell_test(a_wait_before_the_span_tells_three_workers_from_four),
        shell_test(a_small_sample_shows_a_faint_fault),
        shell_test(a_model_that_is_kinder_than_the_log_says_so),
        shell_test(an_access_log_shows_a_queue_before_the_first_span),
        shell_test(a_model_that_collapses_is_not_printed),
        shell_test(users_who_left_are_not_served),
        shell_test(a_slow_service_a_surge_and_a_breaker_are_told_apart),
        shell_test(grpc_databases_and_a_bounded_fan_out_are_read),
        shell_test(broken_traces_are_counted_and_named),
        shell_test(rare_routes_are_folded_and_names_stay_text),
        shell_test(bad_input_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
