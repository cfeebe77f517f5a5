#include <math.h>
#include <string.h>

#include "lab/results/shard_format.h"
#include "lab/spec/load.h"
#include "lab/study/study.h"
#include "lab/study/trial.h"
#include "tests/support/yaml.h"

/* Twenty users who each make exactly one request. */
#define CLEAN                                                                                      \
    "duration: 15s\npools: {web: {workers: 20}}\n"                                                 \
    "flows: {page: {users: 20, think: 10s, steps: [work: 100ms]}}\n"

#define SHOP                                                                                       \
    "duration: 60s\npools: {web: {workers: 50}}\n"                                                 \
    "providers: {pay: {latency: 100ms..300ms, errors: 10%%, timeout: 1s}}\n"                       \
    "flows: {buy: {rate: 5/s, target: 2s, steps: [call: pay]}}\n"

static struct results *run_plan(struct results *results) {
    struct runner *runner = runner_create(2, (struct run_listener){0});
    struct diagnostics diagnostics = {0};
    assert_true(study_run(results, runner, &diagnostics));
    runner_destroy(runner);
    return results;
}

/* The results take the experiment. */
static struct results *study_of(struct experiment *experiment) {
    struct results *results = run_plan(study_plan(experiment));
    results->own_experiment = experiment;
    return results;
}

static void assert_verdict(const struct results *results, int number, enum verdict verdict,
                           const char *reason) {
    const struct check_result *check = &results->checks[number];
    assert_string_equal(verdict_names[check->verdict], verdict_names[verdict]);
    assert_contains(check->reason ? check->reason : "", reason);
}

TEST(sixty_clean_requests_prove_little) {
    const char *checks = "variants: {twin: {}}\n"
                         "checks: [page.success > 99.9%, page.success > 90%, page.success >= 100%,"
                         " page.success >= twin, page.success > 0.9 * twin]";
    struct results *few = study_of(yaml_experiment(CLEAN "replications: 3\n%s", checks));
    assert_near(cell_estimate(few->points->cells, "page.requests")->value, 20, 0);
    assert_verdict(few, 0, VERDICT_UNDECIDED, "none missed, but too few were seen");
    assert_verdict(few, 1, VERDICT_PASSED, "");
    assert_verdict(few, 2, VERDICT_UNDECIDED, "use worst()");
    assert_verdict(few, 3, VERDICT_UNDECIDED, "none missed");
    assert_verdict(few, 4, VERDICT_PASSED, "");

    /* Wilson's interval needs 3,838 clean requests for that, which is 192 replications. */
    int needed = few->checks[0].replications_needed;
    assert_in_range(needed, 192, 200);
    struct results *enough =
        study_of(yaml_experiment(CLEAN "replications: %d\n%s", needed, checks));
    assert_verdict(enough, 0, VERDICT_PASSED, "");
    results_free(few);
    results_free(enough);
}

TEST(a_check_needs_its_whole_interval_on_one_side) {
    struct results *results = study_of(yaml_experiment(SHOP));
    struct estimate success = *cell_estimate(results->points->cells, "buy.success");
    results_free(results);
    double halfway = (success.value + success.low) / 2;
    results = study_of(
        yaml_experiment(SHOP "checks: [buy.success > %.9f, buy.success > %.9f, buy.success > %.9f]",
                        success.low - 1e-6, halfway, success.value + 0.05));
    assert_verdict(results, 0, VERDICT_PASSED, "");
    assert_verdict(results, 1, VERDICT_UNDECIDED, "replications would settle it");
    /* Half the width takes four times the 20, less what Student's factor shrinks. */
    assert_in_range(results->checks[1].replications_needed, 70, 80);
    assert_verdict(results, 2, VERDICT_FAILED, "5.00 pts too low");
    const struct estimate *again = cell_estimate(results->points->cells, "buy.success");
    assert_near(again->values[results->checks[2].worst_replication - 1], success.min, 0);
    assert_int_equal(results_verdict(results), VERDICT_FAILED);
    results_free(results);
}

TEST(pairing_tells_apart_what_the_intervals_cannot) {
    struct results *results =
        study_of(yaml_experiment(SHOP "variants: {slower: {pay.latency: 101ms..301ms}}\n"
                                      "checks: [buy.mean < slower, buy.p95 < slower, buy.mean > "
                                      "slower, buy.mean < 0.5 * slower, buy.success > 50%%]"));
    const struct cell *slower = results->points[1].cells;
    assert_true(cell_estimate(slower, "buy.mean")->low <
                cell_estimate(results->points->cells, "buy.mean")->value);
    assert_near(cell_difference(slower, "buy.mean").low, 0.001, 1e-7);
    assert_verdict(results, 0, VERDICT_PASSED, "");
    assert_verdict(results, 1, VERDICT_PASSED, "");
    assert_verdict(results, 2, VERDICT_FAILED, "too low");
    assert_verdict(results, 3, VERDICT_FAILED, "too high");
    results_free(results);
}

TEST(worst_holds_in_every_replication_or_fails) {
    struct results *results = study_of(
        yaml_experiment(SHOP "checks: [worst(pay.timeouts) <= 0, worst(buy.success) > 89%%]"));
    assert_verdict(results, 0, VERDICT_PASSED, "up to 14% of runs could still miss");
    assert_verdict(results, 1, VERDICT_FAILED, "of 20 replications");
    assert_near(results->checks[1].figure.value,
                cell_estimate(results->points->cells, "buy.success")->min, 0);
    results_free(results);
}

TEST(runs_that_a_fault_missed_prove_nothing) {
    struct results *results = study_of(yaml_experiment(
        SHOP "conditions:\n"
             "  rare: {pay.faults: [{name: quake, at: 2h, lasts: 1m, hang: 100%%}]}\n"
             "  sure: {pay.faults: [{at: 10s, lasts: 1s, errors: 20%%}]}\n"
             "checks: [buy.success > 50%%, worst(pay.timeouts) <= 0, worst(pay.errors) <= 0]"));
    assert_verdict(results, 6, VERDICT_FAILED, "missed in 20 of 20");
    assert_verdict(results, 7, VERDICT_UNDECIDED, "calm runs prove nothing");
    for (int check = 0; check < 6; check += 3) {
        assert_verdict(results, check, VERDICT_PASSED, "");
        assert_verdict(results, check + 1, VERDICT_UNDECIDED,
                       "pay.faults.quake touched the counted time of 0 of 20");
        assert_verdict(results, check + 2, VERDICT_PASSED, "");
    }
    const struct cell *rare = &results->points->cells[1];
    assert_true(isnan(cell_estimate(rare, "buy.p95@pay")->value));
    assert_near(cell_estimate(rare, "buy.requests@pay")->value, 0, 0);
    results_free(results);
}

TEST(what_is_missing_leaves_a_check_undecided) {
    struct results *results = study_of(yaml_experiment(
        SHOP
        "replications: 1\n"
        "conditions: {dead: {pay.errors: 100%%, buy.target: none, pay.breaker: {consecutive: 3}}}\n"
        "checks: [buy.ok_p95 < 1s, pay.opens < 100, buy.success > 50%%]"));
    assert_verdict(results, 0, VERDICT_UNDECIDED, "needs samples from two replications");
    assert_verdict(results, 1, VERDICT_UNDECIDED, "has no sample");
    assert_verdict(results, 2, VERDICT_UNDECIDED, "has no pay.opens");
    assert_true(isnan(cell_estimate(&results->points->cells[1], "buy.on_time")->value));
    results_free(results);
}

TEST(a_percentile_proves_nothing_about_a_tail_that_it_has_hardly_seen) {
    /* Its p99 is 4.605 s. */
    const char *file = "duration: 4s\npools: {web: {workers: unlimited}}\n"
                       "flows: {app: {rate: 1/s, steps: [work: {exponential: 1s}]},"
                       " flat: {rate: 1/s, steps: [work: 1s]}}\n"
                       "variants: {twin: {}}\n"
                       "checks: [app.p99 < 4.6s, app.p99 < 1m, app.p99 > 1m, app.p99 > 1s,"
                       " flat.p99 <= 1s, app.p99 <= twin, app.p99 > 0.1 * twin]";
    int needed = 0;
    for (int seed = 1; seed <= 10; seed++) {
        struct results *results = study_of(yaml_experiment("seed: %d\n%s", seed, file));
        assert_verdict(results, 0, VERDICT_UNDECIDED, "");
        assert_verdict(results, 1, VERDICT_UNDECIDED, "samples cannot bound p99, which takes 381");
        assert_verdict(results, 2, VERDICT_UNDECIDED, "samples cannot bound p99");
        assert_verdict(results, 3, VERDICT_PASSED, "");
        assert_verdict(results, 4, VERDICT_PASSED, "");
        assert_verdict(results, 5, VERDICT_PASSED, "");
        assert_verdict(results, 6, VERDICT_UNDECIDED, "samples cannot bound p99");
        needed = MAX(needed, results->checks[1].replications_needed);
        results_free(results);
    }
    struct results *enough = study_of(yaml_experiment("replications: %d\n%s", needed, file));
    assert_verdict(enough, 1, VERDICT_PASSED, "");
    assert_verdict(enough, 2, VERDICT_FAILED, "too low");
    results_free(enough);
}

/* In each, 2% of the requests take a second, so that is the p99. Most seeds see none of them. */
TEST(samples_that_all_agree_prove_nothing_where_a_rare_mishap_may_have_been_missed) {
    const char *const mishaps[][2] = {
        {"hang: 2%", "call: pay"},
        {"errors: 2%", "{call: pay, else: [work: 0.9s]}"},
        {"faults: [{at: 0s, lasts: 1h, hang: 2%}]", "call: pay"},
        {"errors: 0%", "{work: 1s, chance: 2%}"},
        {"errors: 100%", "{call: pay, else: [{lock: row, steps: [{work: 0.9s, chance: 2%}]}]}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mishaps); i++) {
        for (int seed = 1; seed <= 3; seed++) {
            struct results *results = study_of(yaml_experiment(
                "duration: 4s\nseed: %d\npools: {web: {workers: unlimited}}\n"
                "providers: {pay: {latency: 100ms, timeout: 1s, %s}}\nlocks: {row: {keys: 999}}\n"
                "flows: {app: {rate: 1/s, steps: [%s]}}\nchecks: [app.p99 < 500ms]",
                seed, mishaps[i][0], mishaps[i][1]));
            assert_verdict(results, 0, VERDICT_UNDECIDED, "");
            results_free(results);
        }
    }
}

TEST(rounding_decides_no_check) {
    struct results *results = study_of(yaml_experiment(
        "duration: 7s\nreplications: 7\npools: {web: {workers: unlimited}}\n"
        "providers: {dep: {latency: 0, errors: 100%%, retry: {attempts: 3}}}\n"
        "flows: {app: {rate: 5/s, steps: [call: dep]}}\nvariants: {once: {dep.retry: none}}\n"
        "checks: [dep.calls <= 3 * once, dep.calls >= 3 * once, dep.load <= 3 * once,"
        " worst(dep.load) <= 3 * once, worst(dep.load) >= 3 * once, dep.calls < 3 * once]"));
    for (int i = 0; i < 5; i++) {
        assert_verdict(results, i, VERDICT_PASSED, "");
    }
    assert_verdict(results, 5, VERDICT_FAILED, "exactly at the bound");
    results_free(results);
}

TEST(without_faults_the_whole_run_is_healthy) {
    struct results *results = study_of(yaml_experiment(
        SHOP "conditions: {rough: {pay.faults: [{at: 10s, lasts: 20s, errors: 100%%}]}}\n"
             "checks: [buy.success@healthy > 85%%, worst(buy.success@healthy) > 75%%]\n"
             "sweep: {pay.timeout: [1s]}\ntune: {maximize: buy.success@healthy}"));
    assert_int_equal(results_verdict(results), VERDICT_PASSED);
    assert_near(results->points->objective, 0.9, 0.02);
    results_free(results);
}

TEST(an_idle_or_a_full_pool_is_known_to_be_so) {
    struct results *results = study_of(
        yaml_experiment("duration: 2s\nwarmup: 1s\nreplications: 3\n"
                        "pools: {idle: {workers: 1}, full: {workers: 1}}\n"
                        "flows: {app: {pool: full, users: 3, think: 1ms, steps: [work: 100ms]},\n"
                        "  light: {pool: idle, users: 1, think: 100ms, steps: []}}\n"
                        "checks: [idle.busy < 10%%, full.busy >= 100%%]"));
    assert_int_equal(results_verdict(results), VERDICT_PASSED);
    results_free(results);
}

TEST(a_run_that_outgrows_its_limit_while_draining_names_the_drain) {
    struct experiment *experiment = yaml_experiment(SHOP);
    const char *const hints[] = {"`duration`", "`drain`"};
    for (int late = 0; late < 2; late++) {
        struct run_failure failure = {
            .end = {RUN_OUTGREW_LIMIT, (30 + 60 * late) * TIME_SECOND, NO_THING}};
        struct diagnostics diagnostics = {0};
        run_failure_explain(&failure, "shop.yaml", &experiment->base, NULL, &diagnostics);
        assert_contains(diagnostics_text(&diagnostics), hints[late]);
        diagnostics_release(&diagnostics);
    }
    experiment_free(experiment);
}

static const char *best_of(const struct results *results, int place) {
    assert_true(place < results->best_count);
    return results->points[results->best[place]].point.name;
}

TEST(the_best_point_passes_the_checks_and_is_not_the_one_that_fails_fastest) {
    const char *sweep = "replications: 3\nsweep: {pay.timeout: [1ms, 1s, 250ms]}\n";
    struct results *results = study_of(yaml_experiment(SHOP "%s", sweep));
    assert_string_equal(best_of(results, 0), "pay.timeout=1s");
    assert_string_equal(best_of(results, 2), "pay.timeout=1ms");
    results_free(results);

    results = study_of(
        yaml_experiment(SHOP "%stune: {minimize: buy.mean}\nchecks: [buy.success > 50%%]", sweep));
    assert_string_equal(best_of(results, 0), "pay.timeout=1s");
    assert_string_equal(results->points[3].stopped_by, "buy.served as high as base's");
    assert_int_equal(results->points[1].verdict, VERDICT_FAILED);
    assert_string_equal(results->points[1].stopped_by, "buy.success > 50%");
    results_free(results);
}

TEST(one_more_variant_can_stand_in_for_the_sweep) {
    struct experiment *experiment =
        yaml_experiment(SHOP "replications: 3\nsweep: {pay.timeout: [1ms, 2s, 3s]}\n"
                             "checks: [{check: buy.success > 50%%, point: pay.timeout=1ms}]");
    struct point winner = {.name = "winner", .set = {1, &experiment->axes->values[1].set}};
    struct results *results = run_plan(study_plan_with(experiment, winner));
    assert_int_equal(results->point_count, 3);
    assert_near(cell_difference(results->points[1].cells, "buy.p95").high, 0, 0);
    assert_non_null(cell_grid(results->points[1].cells, "buy"));
    assert_verdict(results, 0, VERDICT_FAILED, "too low");
    results_free(results);
    experiment_free(experiment);
}

TEST(a_trial_grown_in_steps_has_the_figures_of_a_study) {
    struct results *results = study_of(yaml_experiment(SHOP));
    const char *const metrics[] = {"buy.p95", "pay.opens", "pay.wasted"};
    struct trial *trial = trial_create(results->experiment->base.scenario, metrics, 3, 0);
    struct runner *runner = runner_create(2, (struct run_listener){0});
    for (int replications = 2; replications <= 20; replications += 9) {
        assert_true(trials_extend(runner, &trial, 1, replications, &(struct run_failure){0}));
    }
    assert_int_equal(trial_figures(trial)->count, 2);
    for (int i = 0; i < 2; i++) {
        const struct estimate *grown = &trial_figures(trial)->estimates[i];
        const struct estimate *whole = cell_estimate(results->points->cells, grown->metric);
        assert_near(grown->low, whole->low, 0);
        assert_near(grown->max, whole->max, 0);
    }
    runner_destroy(runner);
    trial_free(trial);
    results_free(results);
}

TEST(shards_get_equal_shares_of_each_condition) {
    const struct results results = {.point_count = 51, .condition_count = 2, .replications = 20};
    const int shard_counts[] = {2, 4, 7, 200};
    for (int i = 0; i < 4; i++) {
        int count = shard_counts[i];
        int runs[200][2] = {0};
        for (int run = 0; run < 102 * 20; run++) {
            runs[shard_of(&results, count, run / 20, run % 20)][run / 20 % 2]++;
        }
        for (int shard = 0; shard < count; shard++) {
            assert_in_range(runs[shard][0] + runs[shard][1], 2040 / count, 2040 / count + 1);
            assert_near(runs[shard][0], runs[shard][1], 40);
        }
    }
}

TEST(a_total_that_an_earlier_shard_lacks_is_missing_and_not_zero) {
    struct experiment *experiment =
        yaml_experiment("{duration: 1s, replications: 1, flows: {f: {rate: 1/s, steps: []}}}");
    const struct scenario *scenario = experiment->base.scenario;
    /* One tally with two totals and two empty histograms. */
    g_autoptr(GString) bytes = g_string_new("\1\2");
    pack_real(bytes, 8);
    pack_real(bytes, 6);
    g_string_append_len(bytes, "\0\0", 2);
    const uint8_t *start = (const uint8_t *)bytes->str;
    struct measurements measurements = {0};
    assert_true(shard_unpack_measurements((struct unpacker){start, start + bytes->len, false},
                                          scenario, &measurements));
    struct results *results = study_plan(experiment);
    cell_measure(results->points->cells, experiment, POINT_BASE, scenario, &measurements);
    assert_near(cell_estimate(results->points->cells, "f.success")->value, 0.75, 0);
    assert_true(isnan(cell_estimate(results->points->cells, "f.failed")->value));
    arena_release(&measurements.arena);
    results_free(results);
    experiment_free(experiment);
}

TEST(a_shard_that_names_a_figure_twice_is_damaged) {
    const struct scenario scenario = {.replications = 2};
    const char *const second_names[][2] = {{"b.p95", "b"}, {"a.p95", "b"}, {"b.p95", "a"}};
    for (int i = 0; i < 3; i++) {
        struct estimate estimates[] = {{.metric = "a.p95"}, {.metric = second_names[i][0]}};
        struct latency_grid grids[] = {{.name = "a"}, {.name = second_names[i][1]}};
        struct cell packed = {
            .figures = {.count = 2, .estimates = estimates}, .grid_count = 2, .grids = grids};
        g_autoptr(GString) bytes = g_string_new(NULL);
        shard_pack_cell(bytes, &packed);
        const uint8_t *start = (const uint8_t *)bytes->str;
        struct unpacker parts = {start, start + bytes->len, false};
        struct cell read = {0};
        assert_int_equal(shard_unpack_cell(unpack_part(&parts), &scenario, &read), i == 0);
        arena_release(&read.arena);
    }
}

/* The circuit opens in about half of the replications. As variants, the points share nothing. */
TEST(sweep_points_that_share_replications_keep_their_own_figures) {
    struct results *results = study_of(yaml_experiment(
        "duration: 60s\nproviders: {pay: {latency: 100ms, errors: 13%%,"
        " breaker: {consecutive: 3, cooldown: 1s}}}\n"
        "flows: {buy: {rate: 5/s, steps: [call: pay]}}\n"
        "variants: {short: {pay.breaker.cooldown: 2s}, long: {pay.breaker.cooldown: 20s}}\n"
        "sweep: {pay.breaker.cooldown: [2s, 20s]}\n"));
    const struct estimate *opens = cell_estimate(results->points[3].cells, "pay.opens");
    assert_true(opens->min == 0 && opens->max > 0);
    for (int point = 1; point <= 2; point++) {
        const struct figures *variant = &results->points[point].cells->figures;
        const struct figures *swept = &results->points[point + 2].cells->figures;
        assert_int_equal(swept->count, variant->count);
        for (int i = 0; i < swept->count; i++) {
            assert_memory_equal(&swept->estimates[i].value, &variant->estimates[i].value,
                                sizeof(double));
        }
    }
    assert_true(cell_estimate(results->points[4].cells, "buy.success")->value <
                cell_estimate(results->points[3].cells, "buy.success")->value);
    results_free(results);
}

static int fetched;

static void simulate(const void *scenario, int replication, struct measurements *measurements) {
    struct simulator *simulator = simulator_create();
    assert_int_equal(simulator_run(simulator, scenario, replication, NULL, measurements).verdict,
                     RUN_COMPLETE);
    simulator_destroy(simulator);
    fetched++;
}

/* Returns how many replications a digest had to fetch again. */
static int compare_digest_with_whole(struct experiment *experiment) {
    enum { REPLICATIONS = 20 };
    const struct scenario *scenario = experiment->base.scenario;
    struct measurements runs[REPLICATIONS];
    for (int i = 0; i < REPLICATIONS; i++) {
        simulate(scenario, i, &runs[i]);
    }
    struct cell cells[2] = {0};
    cell_measure(&cells[0], experiment, POINT_BASE, scenario, runs);
    struct pooling *pooling = pooling_open(experiment, POINT_BASE, scenario, 1);
    for (int i = 0; i < REPLICATIONS; i++) {
        pooling_add(pooling, &runs[i]);
        assert_null(runs[i].tallies);
    }
    fetched = 0;
    pooling_measure(pooling, (struct recall){simulate, scenario}, &cells[1]);
    pooling_free(pooling);
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) digested = g_string_new(NULL);
    shard_pack_cell(whole, &cells[0]);
    shard_pack_cell(digested, &cells[1]);
    assert_true(g_string_equal(whole, digested));
    arena_release(&cells[0].arena);
    arena_release(&cells[1].arena);
    experiment_free(experiment);
    return fetched;
}

TEST(a_digest_changes_no_figure) {
    /* The random outages move the pooled percentiles far, so that early guesses are wrong. */
    assert_in_range(compare_digest_with_whole(yaml_experiment(
                        "duration: 2m\ndrain: 1s\npools: {web: {workers: 4}}\n"
                        "providers: {pay: {latency: {exponential: 50ms}, timeout: 1s,"
                        " faults: [{between: {exponential: 1m}, lasts: 20s, hang: 30%%}]}}\n"
                        "flows: {buy: {rate: 20/s, steps: [call: pay]}}\n")),
                    1, 10);
    /* Some jobs are cut short, and the others are not. */
    compare_digest_with_whole(
        yaml_experiment("duration: 1m\ndrain: 0s\npools: {web: {workers: 9}, back: {workers: 2, "
                        "queues: [default]}}\n"
                        "jobs: {mail: {steps: [work: {exponential: 90ms}]}}\n"
                        "flows: {buy: {pool: web, rate: 20/s, steps: [enqueue: mail]}}\n"));
}

TEST(a_wide_system_keeps_a_faults_suffix_only_where_it_is_of_use) {
    g_autoptr(GString) providers = g_string_new(NULL);
    for (int i = 0; i <= MOST_SUFFIXES_FOR_ALL; i++) {
        g_string_append_printf(
            providers, "  p%d: {latency: 1ms, faults: [{at: %ds, lasts: 2s, errors: 50%%}]}\n", i,
            i);
    }
    struct results *results = study_of(yaml_experiment(
        "duration: 12s\nreplications: 3\npools: {web: {workers: 9}}\nproviders:\n%s"
        "flows: {page: {rate: 20/s, steps: [call: inner]}, inner: {steps: [call: p0]}}\n"
        "checks: [inner.calls@p3 > 1]\n",
        providers->str));
    const struct cell *cell = results->points->cells;
    assert_non_null(figures_find(&cell->figures, "page.success@p5"));
    assert_non_null(figures_find(&cell->figures, "p5.calls@p5"));
    assert_null(figures_find(&cell->figures, "inner.calls@p5"));
    assert_near(cell_estimate(cell, "inner.calls@p3")->value,
                cell_estimate(cell, "page.requests@p3")->value, 0);
    assert_verdict(results, 0, VERDICT_PASSED, "");
    results_free(results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweep_points_that_share_replications_keep_their_own_figures),
        cmocka_unit_test(a_digest_changes_no_figure),
        cmocka_unit_test(a_wide_system_keeps_a_faults_suffix_only_where_it_is_of_use),
        cmocka_unit_test(sixty_clean_requests_prove_little),
        cmocka_unit_test(a_check_needs_its_whole_interval_on_one_side),
        cmocka_unit_test(pairing_tells_apart_what_the_intervals_cannot),
        cmocka_unit_test(worst_holds_in_every_replication_or_fails),
        cmocka_unit_test(runs_that_a_fault_missed_prove_nothing),
        cmocka_unit_test(what_is_missing_leaves_a_check_undecided),
        cmocka_unit_test(a_percentile_proves_nothing_about_a_tail_that_it_has_hardly_seen),
        cmocka_unit_test(
            samples_that_all_agree_prove_nothing_where_a_rare_mishap_may_have_been_missed),
        cmocka_unit_test(rounding_decides_no_check),
        cmocka_unit_test(without_faults_the_whole_run_is_healthy),
        cmocka_unit_test(an_idle_or_a_full_pool_is_known_to_be_so),
        cmocka_unit_test(a_run_that_outgrows_its_limit_while_draining_names_the_drain),
        cmocka_unit_test(the_best_point_passes_the_checks_and_is_not_the_one_that_fails_fastest),
        cmocka_unit_test(one_more_variant_can_stand_in_for_the_sweep),
        cmocka_unit_test(a_trial_grown_in_steps_has_the_figures_of_a_study),
        cmocka_unit_test(shards_get_equal_shares_of_each_condition),
        cmocka_unit_test(a_total_that_an_earlier_shard_lacks_is_missing_and_not_zero),
        cmocka_unit_test(a_shard_that_names_a_figure_twice_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
