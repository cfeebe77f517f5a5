#include "lab/tune/targets.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/spec/links.h"
#include "lab/spec/path.h"
#include "lab/spec/suggest.h"
#include "lab/study/trial.h"
#include "lab/tune/objective.h"

/* For each thing, whether doing it once more can move money twice. */
static const bool *find_unkeyed(const struct setup *setup, struct arena *arena) {
    const struct scenario *scenario = setup->scenario;
    struct links links = links_of(scenario, arena);
    bool *unkeyed = ARENA_NEW(arena, bool, scenario->thing_count);
    for (int owner = 0; owner < scenario->thing_count; owner++) {
        g_autoptr(GArray) steps = facts_steps(setup, &scenario->things[owner], arena);
        bool charges = false;
        for (unsigned i = 0; i < steps->len; i++) {
            const struct node *step = g_array_index(steps, struct fact, i).value;
            const char *name = node_get_text(step, "call");
            const struct thing *callee = name ? thing_named(scenario, name) : NULL;
            if (callee && callee->kind == THING_PROVIDER && callee->provider.moves_money) {
                const struct node *key = node_get(step, "idempotency_key");
                key =
                    key ? key : node_get(path_get(setup->in_force, name, NULL), "idempotency_key");
                /* A key for each call covers that call's own attempts, but not its caller's. */
                unkeyed[callee - scenario->things] |= node_is(key, "false");
                charges |= !node_is(key, "true");
            }
        }
        const bool *leads = charges
                                ? links_follow(scenario, links, owner, LINK_WAITS | LINK_ENQUEUES,
                                               LINKS_BACKWARD, arena)
                                : NULL;
        for (int i = 0; leads && i < scenario->thing_count; i++) {
            unkeyed[i] |= leads[i];
        }
    }
    return unkeyed;
}

static double figure_of(const struct trial *trial, const struct thing *thing, const char *name) {
    g_autofree char *metric = g_strconcat(thing->name, ".", name, NULL);
    double value = objective_find(trial_figures(trial), metric)->value;
    return isnan(value) ? 0 : value;
}

/* Single precision, as libm's last digits differ between machines. */
static double latency_at(const struct trial *trial, const struct thing *thing, double rank) {
    if (thing->kind != THING_PROVIDER) {
        return figure_of(trial, thing, rank > 0.5 ? "ok_p99" : "ok_p50");
    }
    double service = random_time_quantile(&thing->provider.behaviour.latency, rank);
    return (float)((service + random_time_quantile(&thing->provider.network, 0.5)) / 1e9);
}

/* The first condition under which the thing is called gives its figures. */
static void note_condition(struct target_list *targets, const struct scenario *base,
                           const struct setup *setup, const struct trial *trial,
                           struct arena *arena) {
    const struct scenario *scenario = setup->scenario;
    const bool *unkeyed = find_unkeyed(setup, arena);
    for (int i = 0; i < scenario->thing_count; i++) {
        targets->calls += figure_of(trial, &scenario->things[i], "calls");
    }
    for (int i = 0; i < targets->count; i++) {
        struct tuned_thing *target = &targets->items[i];
        const struct thing *thing = thing_named(scenario, base->things[target->thing].name);
        double *yardsticks = target->yardsticks;
        target->may_charge_twice |= thing && unkeyed[thing - scenario->things];
        if (thing && yardsticks[YARDSTICK_RATE] == 0) {
            yardsticks[YARDSTICK_ONE] = 1;
            yardsticks[YARDSTICK_MEDIAN] = latency_at(trial, thing, 0.5);
            yardsticks[YARDSTICK_TAIL] = latency_at(trial, thing, 0.99);
            yardsticks[YARDSTICK_RATE] =
                (figure_of(trial, thing, "calls") + figure_of(trial, thing, "refused")) /
                time_seconds(scenario->duration - scenario->warmup);
            yardsticks[YARDSTICK_IN_FLIGHT] =
                yardsticks[YARDSTICK_RATE] * yardsticks[YARDSTICK_TAIL];
        }
    }
}

static bool measure(struct target_list *targets, const struct experiment *experiment, int condition,
                    struct diagnostics *diagnostics) {
    static const char *const names[] = {"calls", "refused", "ok_p50", "ok_p99"};
    const int each = G_N_ELEMENTS(names);
    LOCAL_ARENA(arena);
    struct point base = experiment_point(experiment, BASE_POINT, &arena);
    struct setup setup = point_setup(experiment, &base, condition, &arena);
    int count = each * setup.scenario->thing_count;
    const char **metrics = ARENA_NEW(&arena, const char *, count);
    for (int i = 0; i < count; i++) {
        metrics[i] =
            arena_printf(&arena, "%s.%s", setup.scenario->things[i / each].name, names[i % each]);
    }
    struct trial *trial = trial_create(setup.scenario, metrics, count, 0);
    struct runner *runner = runner_create(1, (struct run_listener){0});
    struct run_failure failure;
    bool completed = trials_extend(runner, &trial, 1, 1, &failure);
    if (completed) {
        note_condition(targets, experiment->base.scenario, &setup, trial, &arena);
    } else {
        run_failure_explain(&failure, experiment->source.file, &setup,
                            arena_printf(&arena, "at point base under condition %s",
                                         experiment->conditions[condition].name),
                            diagnostics);
    }
    runner_destroy(runner);
    trial_free(trial);
    return completed;
}

static void add_faulty(struct target_list *targets, const struct experiment *experiment,
                       struct arena *arena) {
    const struct scenario *base = experiment->base.scenario;
    bool *faulty = ARENA_NEW(arena, bool, base->thing_count);
    for (int condition = 0; condition < experiment->condition_count; condition++) {
        LOCAL_ARENA(scratch);
        const struct scenario *scenario =
            experiment_scenario(experiment, BASE_POINT, condition, &scratch);
        for (int i = 0; i < base->thing_count; i++) {
            const struct thing *thing = thing_named(scenario, base->things[i].name);
            faulty[i] |= thing && thing->kind == THING_PROVIDER && thing->fault_count > 0;
        }
    }
    for (int i = 0; i < base->thing_count; i++) {
        if (faulty[i]) {
            targets->items[targets->count++] = (struct tuned_thing){.thing = i};
        }
    }
}

static bool add_named(struct target_list *targets, const struct experiment *experiment,
                      const char *name, struct arena *arena, struct diagnostics *diagnostics) {
    const struct scenario *base = experiment->base.scenario;
    const char *dot = strchr(name, '.');
    const char *first = arena_printf(arena, "%.*s", (int)strcspn(name, "."), name);
    const struct thing *thing = thing_named(base, first);
    if (thing) {
        targets->items[targets->count++] = (struct tuned_thing){
            .thing = (int)(thing - base->things), .only = dot ? dot + 1 : NULL};
        return true;
    }
    struct suggestion suggestion = {.word = first};
    for (int i = 0; i < base->thing_count; i++) {
        suggestion_offer(&suggestion, base->things[i].name);
    }
    diagnostics_say(diagnostics, experiment->source.file, 1, "--vary", "nothing is named %s; %s",
                    first, suggestion_hint(&suggestion, "name a provider", arena));
    return false;
}

struct target_list targets_find(const struct experiment *experiment, struct name_list vary,
                                struct arena *arena, struct diagnostics *diagnostics) {
    struct target_list targets = {
        .items = ARENA_NEW(arena, struct tuned_thing,
                           vary.count + experiment->base.scenario->thing_count)};
    bool sound = true;
    for (int i = 0; i < vary.count; i++) {
        sound &= add_named(&targets, experiment, vary.names[i], arena, diagnostics);
    }
    if (vary.count == 0) {
        add_faulty(&targets, experiment, arena);
    }
    if (sound && targets.count == 0) {
        diagnostics_say(diagnostics, experiment->source.file, 1, "sweep",
                        "there is nothing to search, since no provider has a fault; add one, name "
                        "what to tune with --vary, or add a sweep");
    }
    for (int i = 0; sound && targets.count > 0 && i < experiment->condition_count; i++) {
        sound = measure(&targets, experiment, i, diagnostics);
    }
    return sound ? targets : (struct target_list){0};
}
