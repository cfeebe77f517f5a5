/* Cores, autoscaling, adaptive bulkheads and caches in a file: their defaults, and what is refused.
 */
#include "tests/support/yaml.h"

#define FILE_WITH(things) "duration: 1m\nflows: {app: {rate: 1/s, steps: [%s]}}\n" things

static struct bulkhead bulkhead_of(const char *text) {
    LOCAL_ARENA(arena);
    const struct scenario *scenario =
        yaml_scenario(&arena, FILE_WITH("providers: {db: {latency: 0, bulkhead: %s}}"), "", text);
    return scenario->things[scenario_thing(scenario, "db")].policy.bulkhead;
}

TEST(the_defaults_of_an_adaptive_limit_give_way_to_what_is_written) {
    static const struct {
        const char *text;
        int min, start, max;
    } cases[] = {{"{adaptive: aimd}", 20, 20, 200},
                 {"{adaptive: gradient, max: 8}", 8, 8, 8},
                 {"{adaptive: aimd, min: 50}", 50, 50, 200},
                 {"{adaptive: aimd, min: 1, max: 9}", 1, 9, 9}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct bulkhead bulkhead = bulkhead_of(cases[i].text);
        assert_int_equal(bulkhead.min, cases[i].min);
        assert_int_equal(bulkhead.start, cases[i].start);
        assert_int_equal(bulkhead.max, cases[i].max);
    }
}

TEST(an_autoscaler_has_the_defaults_of_kubernetes) {
    LOCAL_ARENA(arena);
    const struct scenario *scenario = yaml_scenario(
        &arena, FILE_WITH("pools: {web: {servers: 3, workers: 8, autoscale: {max: 9}}}"), "");
    const struct autoscale *autoscale = scenario->things[0].capacity.autoscale;
    assert_int_equal(autoscale->min, 3);
    assert_int_equal(autoscale->every, 15 * TIME_SECOND);
    assert_int_equal(autoscale->down_after, 5 * TIME_MINUTE);
}

TEST(what_cannot_work_is_refused_with_a_hint) {
    static const char *const cases[][3] = {
        {"", "pools: {web: {workers: 8, cores: 0}}", "web.cores"},
        {"", "pools: {web: {workers: 8, cores: 0.5}}", "web.cores"},
        {"", "pools: {web: {workers: 8, autoscale: {}}}", "max"},
        {"", "pools: {web: {workers: 8, autoscale: {max: 3, target: 0%}}}", "autoscale.target"},
        {"", "pools: {web: {workers: 8, autoscale: {max: 3, min: 4}}}", "lower it, or raise max"},
        {"", "pools: {web: {workers: 8, autoscale: {max: 3, every: 1ms}}}", "from 100ms to 1h"},
        {"", "pools: {web: {servers: 4, workers: 8, autoscale: {max: 3}}}", "below the 4 servers"},
        {"", "pools: {web: {workers: unlimited, autoscale: {max: 3}}}", "has nothing to go by"},
        {"", "providers: {db: {latency: 0, autoscale: {max: 3}}}", "has nothing to go by"},
        {"", "pools: {web: {workers: 1000, autoscale: {max: 100000}}}", "too many"},
        {"", "providers: {db: {latency: 0, bulkhead: {wait: 1s}}}", "needs the key max"},
        {"", "providers: {db: {latency: 0, bulkhead: {adaptive: vegas}}}", "gradient"},
        {"", "providers: {db: {latency: 0, bulkhead: {adaptive: aimd, max: none}}}", "a number"},
        {"", "providers: {db: {latency: 0, bulkhead: {adaptive: aimd, min: 300}}}", "above max"},
        {"", "providers: {db: {latency: 0, bulkhead: {adaptive: aimd, start: 9, max: 8}}}",
         "above max"},
        {"", "caches: {page: {keys: 5}}", "ttl"},
        {"", "caches: {page: {ttl: 1s, skew: 11}}", "page.skew"},
        {"", "caches: {page: {ttl: 1s, scope: worker}}", "shared"},
        {"", "caches: {page: {ttl: 1s, faults: [{at: 1s, lasts: 1s, hang: 1%}]}}", "hang"},
        {"cache: page", "caches: {page: {ttl: 1s}}", "miss"},
        {"{cache: pag, miss: []}", "caches: {page: {ttl: 1s}}", "did you mean page"},
        {"call: page", "caches: {page: {ttl: 1s}}", "page is a cache"},
        {"{cache: page, miss: [call: app]}", "caches: {page: {ttl: 1s}}", "makes a cycle"},
    };
    LOCAL_ARENA(arena);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_contains(yaml_errors(&arena, FILE_WITH("%s"), cases[i][0], cases[i][1]),
                        cases[i][2]);
    }
}

#define TWO_TIERS                                                                                  \
    "duration: 1m\n"                                                                               \
    "pools: {web: {workers: 8}, api: {workers: 8}, queue: {workers: 1, queues: default}}\n"        \
    "caches: {page: {ttl: 1s, %s}}\n"                                                              \
    "jobs: {warm: {steps: [{cache: page, miss: []}]}}\n"                                           \
    "flows:\n"                                                                                     \
    "  app: {pool: web, rate: 1/s, steps: [{cache: page, %s}]}\n"                                  \
    "  near: {pool: web, steps: [{cache: page, miss: []}]}\n"                                      \
    "  relay: {pool: api, steps: [call: far]}\n"                                                   \
    "  far: {pool: api, steps: [{cache: page, miss: []}]}\n"

TEST(a_coalesced_miss_may_not_wait_for_itself) {
    static const char *const shared = "coalesce: true", *const own =
                                                            "coalesce: true, scope: server";
    const char *const cases[][3] = {
        {shared, "miss: [{cache: page, miss: []}]", "app"},
        {own, "miss: [parallel: [{cache: page, miss: []}]]", "app"},
        {shared, "miss: [call: relay]", "far"},
        {shared, "miss: [{steps: [], else: [call: far]}]", "far"},
        {own, "miss: [call: near]", "near"},
        {own, "miss: [call: far]", NULL},
        {shared, "miss: [enqueue: warm]", NULL},
        {shared, "miss: [], else: [call: far]", NULL},
        {"coalesce: false", "miss: [call: far]", NULL},
    };
    LOCAL_ARENA(arena);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (!cases[i][2]) {
            assert_non_null(yaml_scenario(&arena, TWO_TIERS, cases[i][0], cases[i][1]));
            continue;
        }
        const char *errors = yaml_errors(&arena, TWO_TIERS, cases[i][0], cases[i][1]);
        assert_contains(errors, "test.yaml:3: page.coalesce: a miss of page in app would wait");
        assert_contains(errors, arena_printf(&arena, "second read of page in %s;", cases[i][2]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_coalesced_miss_may_not_wait_for_itself),
        cmocka_unit_test(the_defaults_of_an_adaptive_limit_give_way_to_what_is_written),
        cmocka_unit_test(an_autoscaler_has_the_defaults_of_kubernetes),
        cmocka_unit_test(what_cannot_work_is_refused_with_a_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
