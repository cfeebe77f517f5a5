#include <glib.h>

#include "lab/explore/run_cache.h"
#include "lab/spec/load.h"
#include "tests/support/yaml.h"

static struct cached_runs *find(struct run_cache *cache, int seed) {
    struct experiment *experiment =
        yaml_experiment("duration: 1s\nseed: %d\npools: {web: {workers: 1}}\n"
                        "flows: {buy: {rate: 1/s, steps: [work: 1ms]}}\n",
                        seed);
    struct cached_runs *runs = run_cache_find(cache, &experiment->base);
    experiment_free(experiment);
    return runs;
}

/* One replication that claims to take 300 MB. */
static void fill(struct cached_runs *runs) {
    struct measurements *large = g_new0(struct measurements, 1);
    large->thing_count = large->suffix_count = 1;
    large->tallies = ARENA_NEW(&large->arena, struct tally *, 1);
    large->tallies[0] = ARENA_NEW(&large->arena, struct tally, 1);
    large->tallies[0]->samples[SAMPLES_ALL].bucket_count =
        (300 << 20) / sizeof(struct frozen_bucket);
    *runs = (struct cached_runs){1, large};
}

TEST(large_runs_stay_only_for_the_latest_question) {
    struct run_cache *cache = run_cache_create(1);
    fill(find(cache, 1));
    run_cache_trim(cache);
    for (int seed = 2; seed <= 4; seed++) {
        fill(find(cache, seed));
    }
    run_cache_trim(cache);
    run_cache_trim(cache);
    for (int seed = 1; seed <= 4; seed++) {
        assert_int_equal(find(cache, seed)->count, seed > 1);
    }
    run_cache_destroy(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_runs_stay_only_for_the_latest_question),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
