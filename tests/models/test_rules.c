/* Runs the files in rules/. Each rule is a title, a small experiment, and what one replication of
 * it must show, worked out on paper:
 *
 *   ## The title
 *   duration: ...
 *   #> app.mean = 1.5              a figure; `null`, or a number with an optional `~ tolerance`
 *   #> sent dependency at 1 2.5    the times of all such notices, in seconds
 */
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/figures/estimate.h"
#include "models/engine/simulator.h"
#include "tests/support/yaml.h"

struct simulation {
    struct arena arena;
    const struct scenario *scenario;
    struct measurements measurements;
    GArray *notices;
};

static void keep_notice(void *notices, const struct notice *notice) {
    g_array_append_vals(notices, notice, 1);
}

static const char *word_for(const struct notice *notice) {
    static const char *const words[] = {
        [NOTICE_FAULT_BEGAN] = "fault",     [NOTICE_FAULT_ENDED] = "healed",
        [NOTICE_REQUEST_BEGAN] = "began",   [NOTICE_REQUEST_ENDED] = "ended",
        [NOTICE_WORKER_TAKEN] = "seated",   [NOTICE_ATTEMPT_SENT] = "sent",
        [NOTICE_ATTEMPT_ENDED] = "settled", [NOTICE_ATTEMPT_REFUSED] = "refused",
        [NOTICE_STEP_REFUSED] = "barred",   [NOTICE_COMMIT] = "committed",
        [NOTICE_JOB_PICKED_UP] = "taken",   [NOTICE_JOB_KILLED] = "killed",
        [NOTICE_JOB_ENDED] = "ended",       [NOTICE_WORKER_EXITED] = "exited",
        [NOTICE_LOCK_EXPIRED] = "expired",
    };
    if (notice->kind == NOTICE_STANDING) {
        return notice->standing == STANDING_IN ? "returned" : "ejected";
    }
    if (notice->kind == NOTICE_TRANSITION) {
        return halfopen_state_name(notice->transition.to);
    }
    if (notice->kind == NOTICE_ATTEMPT_SENT && notice->probe) {
        return "probed";
    }
    return notice->kind < G_N_ELEMENTS(words) ? words[notice->kind] : NULL;
}

static void expect_times(const struct simulation *simulation, const char *line, char **words) {
    int thing = scenario_thing(simulation->scenario, words[1]);
    GString *seen = g_string_new(NULL);
    g_string_printf(seen, "%s %s at", words[0], words[1]);
    for (guint i = 0; i < simulation->notices->len; i++) {
        const struct notice *notice = &g_array_index(simulation->notices, struct notice, i);
        if (notice->thing == thing && g_strcmp0(word_for(notice), words[0]) == 0) {
            g_string_append_printf(seen, " %.12g", time_seconds(notice->at));
        }
    }
    assert_string_equal(seen->str, line);
    g_string_free(seen, TRUE);
}

static double figure_of(struct simulation *simulation, const char *path) {
    const struct scenario *scenario = simulation->scenario;
    struct metric_address address = {0};
    assert_true(metric_locate(scenario, suffixes_of(scenario, &simulation->arena), path, &address));
    struct observation observation = observation_of(
        scenario, measurements_tally(&simulation->measurements, address.thing, address.suffix),
        address);
    struct series series = {address.metric, 1, &observation, observation.samples, false};
    return series_values(&series, &simulation->arena)[0];
}

static void expect(struct simulation *simulation, const char *line) {
    char **words = g_strsplit(line, " ", 0);
    guint count = g_strv_length(words);
    assert_in_range(count, 3, 1000);
    if (strcmp(words[1], "=") != 0) {
        expect_times(simulation, line, words);
    } else if (strcmp(words[2], "null") == 0) {
        assert_true(isnan(figure_of(simulation, words[0])));
    } else {
        check_near(figure_of(simulation, words[0]), strtod(words[2], NULL),
                   count == 5 ? strtod(words[4], NULL) : 1e-9, words[0], __FILE__, __LINE__);
    }
    g_strfreev(words);
}

static void check_rule(void **text) {
    struct simulation simulation = {.notices = g_array_new(FALSE, FALSE, sizeof(struct notice))};
    simulation.scenario = yaml_scenario(&simulation.arena, "%s", (const char *)*text);
    struct simulator *simulator = simulator_create();
    struct observer observer = {keep_notice, simulation.notices};
    struct run_end end =
        simulator_run(simulator, simulation.scenario, 0, &observer, &simulation.measurements);
    assert_int_equal(end.verdict, RUN_COMPLETE);

    char **expectations = g_strsplit(*text, "\n#> ", 0);
    assert_non_null(expectations[1]);
    for (char **line = expectations + 1; *line; line++) {
        expect(&simulation, g_strchomp(*line));
    }
    g_strfreev(expectations);
    simulator_destroy(simulator);
    g_array_free(simulation.notices, TRUE);
    arena_release(&simulation.measurements.arena);
    arena_release(&simulation.arena);
}

static void add_rules(GArray *tests, const char *topic, struct arena *arena) {
    char *text = NULL;
    if (!g_file_get_contents(arena_printf(arena, "tests/models/rules/%s.txt", topic), &text, NULL,
                             NULL)) {
        g_error("cannot read the rules on %s", topic);
    }
    char **rules = g_strsplit(text, "## ", 0);
    for (char **rule = rules + 1; *rule; rule++) {
        int title = (int)strcspn(*rule, "\n");
        struct CMUnitTest test = {.name = arena_printf(arena, "%s: %.*s", topic, title, *rule),
                                  .test_func = check_rule,
                                  .initial_state = arena_string(arena, *rule + title)};
        g_array_append_val(tests, test);
    }
    g_strfreev(rules);
    g_free(text);
}

int main(void) {
    static const char *const topics[] = {"branches", "errors",   "counting", "flows",    "stations",
                                         "servers",  "money",    "calls",    "breakers", "jobs",
                                         "caches",   "capacity", "locks"};
    struct arena arena = {0};
    GArray *tests = g_array_new(FALSE, FALSE, sizeof(struct CMUnitTest));
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        add_rules(tests, topics[i], &arena);
    }
    int failed = _cmocka_run_group_tests("rules", &g_array_index(tests, struct CMUnitTest, 0),
                                         tests->len, NULL, NULL);
    g_array_free(tests, TRUE);
    arena_release(&arena);
    return failed != 0;
}
