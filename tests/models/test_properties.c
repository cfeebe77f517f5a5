/* What must hold in any experiment. HALFOPEN_SEEDS=100000 tries more of them. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "models/engine/simulator.h"
#include "models/suffix.h"
#include "tests/support/random_experiment.h"
#include "tests/support/yaml.h"

enum { MOST_THINGS = 24, MOST_CIRCUITS = 1000 };

struct trial {
    struct arena arena;
    const char *text;
    const struct scenario *scenario;
    struct measurements measurements;
    GArray *notices;
};

enum { USUAL_SEEDS = 100 };

static uint64_t seed_count(void) {
    const char *wanted = getenv("HALFOPEN_SEEDS");
    return wanted ? strtoull(wanted, NULL, 10) : USUAL_SEEDS;
}

static void keep_notice(void *notices, const struct notice *notice) {
    g_array_append_vals(notices, notice, 1);
}

static struct trial run_trial(struct simulator *simulator, uint64_t seed,
                              struct experiment_traits traits) {
    struct trial trial = {.notices = g_array_new(FALSE, FALSE, sizeof(struct notice))};
    trial.text = random_experiment(seed, traits, &trial.arena);
    trial.scenario = yaml_scenario(&trial.arena, "%s", trial.text);
    struct observer observer = {keep_notice, trial.notices};
    struct run_end end =
        simulator_run(simulator, trial.scenario, 0, &observer, &trial.measurements);
    assert_int_equal(end.verdict, RUN_COMPLETE);
    return trial;
}

static void release(struct trial *trial) {
    g_array_free(trial->notices, TRUE);
    arena_release(&trial->measurements.arena);
    arena_release(&trial->arena);
}

static void require(const struct trial *trial, bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s", trial->text);
        fail_msg("in the experiment above: %s", what);
    }
}

static const struct notice *notice_at(const struct trial *trial, guint index) {
    return &g_array_index(trial->notices, struct notice, index);
}

static double total_of(const struct trial *trial, int thing, enum total total) {
    return measurements_tally(&trial->measurements, thing, 0)->totals[total];
}

static double total_of_all(const struct trial *trial, enum total total) {
    double sum = 0;
    for (int thing = 0; thing < trial->scenario->thing_count; thing++) {
        sum += total_of(trial, thing, total);
    }
    return sum;
}

/* Each user request, at each flow and job, has as many endings as beginnings, and never more. */
static void require_balanced_endings(const struct trial *trial) {
    GHashTable *going = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    double ended = 0;
    int64_t balance = 0;
    for (guint i = 0; i < trial->notices->len; i++) {
        const struct notice *notice = notice_at(trial, i);
        bool begins = notice->kind == NOTICE_REQUEST_BEGAN || notice->kind == NOTICE_JOB_DISPATCHED;
        bool ends = notice->kind == NOTICE_REQUEST_ENDED || notice->kind == NOTICE_JOB_ENDED;
        bool is_cancelled = notice->kind == NOTICE_REQUEST_CANCELLED;
        if (!notice->counted || !(begins || ends || is_cancelled)) {
            continue;
        }
        char *key = g_strdup_printf("%d %d %lld", notice->thing, notice->request.flow,
                                    (long long)notice->request.number);
        const int *before = g_hash_table_lookup(going, key);
        int now = (before ? *before : 0) + begins - ends - is_cancelled;
        g_hash_table_insert(going, key, g_memdup2(&now, sizeof now));
        require(trial, now >= 0, "a request ended twice");
        balance += begins - ends - is_cancelled;
        ended += ends;
    }
    require(trial, balance == 0, "a request never ended");
    require(trial, ended == total_of_all(trial, TOTAL_REQUESTS), "an ending is in no figure");
    g_hash_table_destroy(going);
}

TEST(every_counted_request_ends_exactly_once) {
    double unfinished = 0;
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        struct trial trial = run_trial(*state, seed, (struct experiment_traits){0});
        require_balanced_endings(&trial);
        unfinished += total_of_all(&trial, TOTAL_UNFINISHED);
        release(&trial);
    }
    assert_true(unfinished > 0);
}

static bool is_never_healthy_again(const struct trial *trial) {
    int in_force = 0;
    sim_time since = 0;
    for (guint i = 0; i < trial->notices->len; i++) {
        const struct notice *notice = notice_at(trial, i);
        since = in_force == 0 ? notice->at : since;
        in_force += (notice->kind == NOTICE_FAULT_BEGAN) - (notice->kind == NOTICE_FAULT_ENDED);
    }
    return in_force > 0 && since <= trial->scenario->duration;
}

/* The simulator asserts that each worker, lock and slot taken has a live holder. Here nothing is
 * left alive, so all of them are back. */
TEST(every_worker_lock_and_slot_comes_back) {
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        struct trial trial =
            run_trial(*state, seed, (struct experiment_traits){.winds_down = true});
        /* A circuit that nobody asks again stays open, and is followed to the end. */
        bool followed =
            total_of_all(&trial, TOTAL_CUT_OPENINGS) + total_of_all(&trial, TOTAL_CUT_RECOVERIES) >
            0;
        /* So are faults that overlap without end. */
        followed |= is_never_healthy_again(&trial);
        int in_pool[MOST_THINGS] = {0};
        for (guint i = 0; i < trial.notices->len; i++) {
            const struct notice *notice = notice_at(&trial, i);
            if (notice->kind == NOTICE_POOL_CHANGED) {
                in_pool[notice->thing] = notice->busy + notice->backlog;
            }
            require(&trial, followed || notice->at < trial.scenario->drain,
                    "something waited for ever");
        }
        for (int thing = 0; thing < trial.scenario->thing_count; thing++) {
            require(&trial, in_pool[thing] == 0, "a pool did not empty");
        }
        require(&trial, total_of_all(&trial, TOTAL_UNFINISHED) == 0, "work was left");
        release(&trial);
    }
}

TEST(no_more_probes_go_than_allowed) {
    int probes = 0;
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        struct trial trial = run_trial(*state, seed, (struct experiment_traits){0});
        int *sent = ARENA_NEW(&trial.arena, int, MOST_THINGS *MOST_CIRCUITS);
        for (guint i = 0; i < trial.notices->len; i++) {
            const struct notice *notice = notice_at(&trial, i);
            if (!notice->circuit.serial) {
                continue;
            }
            const struct breaker *breaker = trial.scenario->things[notice->thing].policy.breaker;
            assert_in_range(notice->circuit.serial, 1, MOST_CIRCUITS - 1);
            int *count = &sent[notice->thing * MOST_CIRCUITS + notice->circuit.serial];
            if (notice->kind == NOTICE_TRANSITION && notice->transition.to == HALFOPEN_HALF_OPEN) {
                *count = 0;
            }
            /* A probe that is cancelled, or whose answer is ignored, gives its place back. */
            if (notice->kind == NOTICE_ATTEMPT_ENDED && notice->probe && *count > 0) {
                *count -= notice->cancelled || (notice->failure & breaker->ignores);
            }
            /* With `wraps: call` a probe is the whole call. */
            if (notice->kind == NOTICE_ATTEMPT_SENT && notice->probe &&
                breaker->wraps != WRAPS_CALL && breaker->config.library == HALFOPEN_OWN) {
                probes++;
                require(&trial, ++*count <= breaker->config.own.probes, "too many probes");
            }
        }
        release(&trial);
    }
    assert_true(probes > 0);
}

TEST(the_breaker_of_every_library_is_drawn_and_opens) {
    const unsigned all = (1U << HALFOPEN_LIBRARIES) - 1;
    unsigned opened = 0;
    /* This is about the generator, so it takes the usual seeds even where the others take fewer. */
    for (uint64_t seed = 0; seed < USUAL_SEEDS && opened != all; seed++) {
        struct trial trial = run_trial(*state, seed, (struct experiment_traits){0});
        for (int thing = 0; thing < trial.scenario->thing_count; thing++) {
            const struct breaker *breaker = trial.scenario->things[thing].policy.breaker;
            if (breaker && total_of(&trial, thing, TOTAL_OPENS) > 0) {
                opened |= 1U << breaker->config.library;
            }
        }
        release(&trial);
    }
    assert_int_equal(__builtin_popcount(opened), 9);
}

TEST(a_keyed_charge_never_commits_twice) {
    double unkeyed_duplicates = 0;
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        struct trial keyed = run_trial(*state, seed, (struct experiment_traits){.all_keyed = true});
        struct trial mixed = run_trial(*state, seed, (struct experiment_traits){0});
        require(&keyed, total_of_all(&keyed, TOTAL_DUPLICATES) == 0, "a duplicate");
        unkeyed_duplicates += total_of_all(&mixed, TOTAL_DUPLICATES);
        release(&keyed);
        release(&mixed);
    }
    assert_true(unkeyed_duplicates > 0);
}

static bool same_tally(const struct tally *a, const struct tally *b, bool skip_breaker) {
    if (!a || !b) {
        return a == b; /* a wide system keeps only some suffixes */
    }
    bool same = true;
    for (int total = 0; total < TOTAL_COUNT; total++) {
        bool skipped =
            skip_breaker && ((total >= TOTAL_OPENS && total <= TOTAL_RECOVER_TIME) ||
                             (total >= TOTAL_TIMED_FAULTS && total <= TOTAL_CUT_OPENINGS));
        same &= skipped || a->totals[total] == b->totals[total];
    }
    for (int kind = 0; kind < SAMPLES_COUNT; kind++) {
        size_t count = a->samples[kind].bucket_count;
        same = same && count == b->samples[kind].bucket_count &&
               (count == 0 || memcmp(a->samples[kind].buckets, b->samples[kind].buckets,
                                     count * sizeof(struct frozen_bucket)) == 0);
    }
    return same;
}

static void require_same_figures(struct trial *plain, struct trial *changed) {
    struct suffix_list ours = suffixes_of(plain->scenario, &plain->arena);
    struct suffix_list theirs = suffixes_of(changed->scenario, &changed->arena);
    assert_int_equal(ours.count, theirs.count);
    for (int suffix = 0; suffix < ours.count; suffix++) {
        int match = 0;
        while (strcmp(theirs.suffixes[match].name, ours.suffixes[suffix].name) != 0) {
            match++;
        }
        for (int index = 0; index < plain->scenario->thing_count; index++) {
            const struct thing *thing = &plain->scenario->things[index];
            int twin = scenario_thing(changed->scenario, thing->name);
            require(changed,
                    same_tally(measurements_tally(&plain->measurements, index, suffix),
                               measurements_tally(&changed->measurements, twin, match),
                               !thing->policy.breaker),
                    thing->name);
        }
    }
}

static void require_no_effect(void **state, struct experiment_traits traits) {
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        struct trial plain = run_trial(*state, seed, (struct experiment_traits){0});
        struct trial changed = run_trial(*state, seed, traits);
        require_same_figures(&plain, &changed);
        release(&plain);
        release(&changed);
    }
}

TEST(reordering_things_changes_no_figure) {
    require_no_effect(state, (struct experiment_traits){.reversed = true});
}

TEST(a_breaker_that_cannot_trip_equals_none) {
    require_no_effect(state, (struct experiment_traits){.idle_breakers = true});
}

TEST(an_unrelated_flow_changes_no_figure) {
    require_no_effect(state, (struct experiment_traits){.unrelated_flow = true});
}

TEST(a_simulator_forgets_its_earlier_runs) {
    for (uint64_t seed = 0; seed < seed_count(); seed += 5) {
        struct simulator *novice = simulator_create();
        struct trial fresh = run_trial(novice, seed, (struct experiment_traits){0});
        struct trial reused = run_trial(*state, seed, (struct experiment_traits){0});
        require_same_figures(&fresh, &reused);
        release(&fresh);
        release(&reused);
        simulator_destroy(novice);
    }
}

/* Closing cancels every scope, and the simulator then asserts that nothing is still held. */
TEST(a_run_can_be_paused_or_closed_at_any_instant) {
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        struct trial whole = run_trial(*state, seed, (struct experiment_traits){0});
        struct trial stepped = {.text = whole.text, .scenario = whole.scenario};
        sim_time step = (sim_time)(1 + seed % 7) * 250 * TIME_MILLISECOND;
        simulator_open(*state, whole.scenario, 0, NULL);
        for (sim_time until = 0; simulator_advance(*state, until);) {
            until += step;
        }
        assert_int_equal(simulator_close(*state, &stepped.measurements).verdict, RUN_COMPLETE);
        require_same_figures(&whole, &stepped);
        arena_release(&stepped.measurements.arena);
        arena_release(&stepped.arena);

        simulator_open(*state, whole.scenario, 0, NULL);
        assert_true(simulator_advance(*state, 5 * step + (sim_time)seed));
        assert_int_equal(simulator_close(*state, NULL).verdict, RUN_CLOSED_EARLY);
        release(&whole);
    }
}

/* An observer turns the shortcuts off. */
static void require_same_when_observed(struct simulator *simulator, char *text) {
    struct trial seen = {.text = text, .notices = g_array_new(FALSE, FALSE, sizeof(struct notice))};
    seen.scenario = yaml_scenario(&seen.arena, "%s", text);
    struct trial unseen = {.text = text, .scenario = seen.scenario};
    simulator_run(simulator, seen.scenario, 0, &(struct observer){keep_notice, seen.notices},
                  &seen.measurements);
    simulator_run(simulator, seen.scenario, 0, NULL, &unseen.measurements);
    require_same_figures(&seen, &unseen);
    arena_release(&unseen.measurements.arena);
    arena_release(&unseen.arena);
    release(&seen);
    g_free(text);
}

/* Round times make the ends tie with arrivals and faults, and the widest pool has more workers at
 * work than bookings. */
TEST(booking_requests_changes_no_figure) {
    static const char *const pools[] = {"workers: 2, backlog: 1", "servers: 2, workers: 3",
                                        "workers: 6, backlog: 0", "workers: 5, order: lifo",
                                        "workers: 90, backlog_wait: 10ms"};
    static const char *const works[] = {"40ms", "{exponential: 40ms}"};
    for (int i = 0; i < 20; i++) {
        require_same_when_observed(
            *state,
            g_strdup_printf(
                "duration: 10s\n"
                "pools: {web: {%s, faults: [{at: 4s, lasts: 1s, workers: 1}]}}\n"
                "flows:\n"
                "  page: {rate: %d/s, arrivals: %s, target: 60ms, steps: [work: %s]}\n"
                "  form: {rate: 25/s, arrivals: even, steps: [work: 20ms, work: 20ms]}\n",
                pools[i % 5], i % 5 == 4 ? 2000 : 100, i / 10 ? "even" : "poisson", works[i % 2]));
    }
}

/* The second latency is often exactly the hedge's delay or the timeout. */
TEST(lending_workers_changes_no_figure) {
    static const char *const providers[] = {
        "workers: 3, backlog: 1, stop_abandoned: true", "workers: 4, cost: 1, moves_money: true",
        "servers: 2, workers: 2, balance: two_choices", "stop_abandoned: true",
        "workers: 4, drop_abandoned: true, errors: 10%"};
    static const char *const latencies[] = {"{exponential: 40ms}",
                                            "{p10: 20ms, p50: 20ms, p60: 80ms, p90: 80ms}"};
    for (int i = 0; i < 20; i++) {
        require_same_when_observed(
            *state, g_strdup_printf("duration: 20s\n"
                                    "providers:\n"
                                    "  db: {%s, latency: %s, timeout: 80ms, hedge: {after: 20ms},\n"
                                    "       faults: [{at: 4s, lasts: 1s, down: true}]}\n"
                                    "flows:\n"
                                    "  page:\n"
                                    "    rate: 25/s\n"
                                    "    arrivals: even\n"
                                    "    steps: [{parallel: [call: db, call: db], %s}, call: db]\n",
                                    providers[i % 5], latencies[i % 2],
                                    i / 10 ? "need: 1, rest: cancel" : "need: 2"));
    }
}

static void the_causes_of_a_flow_or_job_add_up_to_its_misses(void **state) {
    double all_misses = 0;
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        struct trial trial = run_trial(*state, seed, (struct experiment_traits){0});
        struct note_list notes = trial.measurements.notes;
        for (int thing = 0; thing < trial.scenario->thing_count; thing++) {
            double by_ending[MISS_ENDINGS] = {0}, misses = 0;
            for (const struct note *note = notes.items; note < notes.items + notes.count; note++) {
                if (note->key.kind == NOTE_MISS && note->key.subject == thing) {
                    by_ending[note->key.detail] += (double)note->count;
                    misses += (double)note->count;
                    require(&trial,
                            cause_thing(note->key.cause) < trial.scenario->thing_count &&
                                note->example.flow != NO_THING,
                            "a cause names a thing and an example");
                }
            }
            require(&trial,
                    misses == total_of(&trial, thing, TOTAL_REQUESTS) -
                                  total_of(&trial, thing, TOTAL_ON_TIME),
                    "the causes add up to the misses");
            by_ending[OUTCOME_FAILED] += by_ending[MISS_UNRUN];
            for (int outcome = OUTCOME_DEGRADED; outcome < OUTCOME_COUNT; outcome++) {
                require(&trial, by_ending[outcome] == total_of(&trial, thing, TOTAL_OK + outcome),
                        "and so do those of each ending");
            }
            all_misses += misses;
        }
        release(&trial);
    }
    assert_true(all_misses > 0);
}

static int create_simulator(void **state) {
    *state = simulator_create();
    return 0;
}

static int destroy_simulator(void **state) {
    simulator_destroy(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_counted_request_ends_exactly_once),
        cmocka_unit_test(the_causes_of_a_flow_or_job_add_up_to_its_misses),
        cmocka_unit_test(every_worker_lock_and_slot_comes_back),
        cmocka_unit_test(no_more_probes_go_than_allowed),
        cmocka_unit_test(the_breaker_of_every_library_is_drawn_and_opens),
        cmocka_unit_test(a_keyed_charge_never_commits_twice),
        cmocka_unit_test(reordering_things_changes_no_figure),
        cmocka_unit_test(a_breaker_that_cannot_trip_equals_none),
        cmocka_unit_test(an_unrelated_flow_changes_no_figure),
        cmocka_unit_test(a_run_can_be_paused_or_closed_at_any_instant),
        cmocka_unit_test(booking_requests_changes_no_figure),
        cmocka_unit_test(lending_workers_changes_no_figure),
        cmocka_unit_test(a_simulator_forgets_its_earlier_runs),
    };
    return cmocka_run_group_tests(tests, create_simulator, destroy_simulator);
}
