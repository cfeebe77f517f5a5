#include "lab/tune/sensitivity.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "lab/figures/notation.h"
#include "lab/results/results.h"
#include "lab/results/results_json.h"
#include "lab/spec/arrays.h"
#include "lab/spec/facts.h"
#include "lab/spec/node_text.h"
#include "lab/tune/objective.h"
#include "lab/tune/world.h"
#include "sim/memory.h"

enum { SENSITIVITY_FORMAT = 1, ALWAYS_LISTED = 5 };

static double factor_of(const struct sensitivity *sensitivity, int direction) {
    return direction == DIRECTION_UP ? 1 + sensitivity->by : 1 - sensitivity->by;
}

static void note_move(struct sensitivity *sensitivity, struct influence *influence,
                      const struct fact *fact, int condition) {
    struct arena *arena = &sensitivity->arena;
    const char *from = node_to_line(fact->value, arena);
    influence->uneven |=
        strcmp(from, influence->value) != 0 ||
        (strcmp(influence->condition, "default") != 0 &&
         strcmp(influence->condition, sensitivity->experiment->conditions[condition].name) != 0);
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        struct effect *effect = &influence->effects[direction];
        if (!effect->moves) {
            effect->moves = ARENA_NEW(arena, struct move, sensitivity->experiment->condition_count);
        }
        const char *to = fact_scaled(fact, factor_of(sensitivity, direction), arena);
        effect->moves[condition] = (struct move){.from = from, .to = to ? to : from};
    }
}

static void add_influences(struct sensitivity *sensitivity, int condition) {
    const struct experiment *experiment = sensitivity->experiment;
    struct arena *arena = &sensitivity->arena;
    struct point base = experiment_point(experiment, BASE_POINT, arena);
    struct setup setup = point_setup(experiment, &base, condition, arena);
    g_autoptr(GArray) facts = facts_find(&setup, arena);
    for (unsigned i = 0; i < facts->len; i++) {
        const struct fact *fact = &g_array_index(facts, struct fact, i);
        int index = INDEX_NAMED(sensitivity->influences, sensitivity->count, fact, fact->label);
        if (index < 0) {
            index = sensitivity->count;
            struct influence influence = {
                fact->label,
                node_to_line(fact->value, arena),
                experiment->conditions[condition].name,
                .effects = {{.value = fact_scaled(fact, 1 - sensitivity->by, arena)},
                            {.value = fact_scaled(fact, 1 + sensitivity->by, arena)}},
            };
            APPEND(arena, sensitivity->influences, sensitivity->count, influence);
        }
        note_move(sensitivity, &sensitivity->influences[index], fact, condition);
    }
}

struct sensitivity *sensitivity_plan(const struct experiment *experiment, double by) {
    struct sensitivity *sensitivity = memory_alloc(1, sizeof *sensitivity);
    struct results named = {.objective_metric = experiment->objective.metric};
    *sensitivity = (struct sensitivity){experiment, by, results_objective_name(&named),
                                        .unit = results_objective_unit(&named)};
    for (int i = 0; i < experiment->condition_count; i++) {
        add_influences(sensitivity, i);
    }
    sensitivity->simulations = (int64_t)(1 + DIRECTION_COUNT * sensitivity->count) *
                               world_size(experiment) * experiment->base.scenario->replications;
    return sensitivity;
}

/* `written` is null if `world` is that one. */
static void describe(struct effect *effect, const struct world *world, const struct world *written,
                     struct arena *arena) {
    effect->objective = estimate_interval(&world->objective);
    effect->change =
        estimate_difference(&world->objective, &(written ? written : world)->objective, 1);
    effect->success = world->success;
    for (int i = 0; written && i < world->experiment->condition_count; i++) {
        effect->moves[i].change =
            estimate_difference(&world->objectives[i], &written->objectives[i], 1);
    }
    struct check_result *broken = ARENA_NEW(arena, struct check_result, world->check_count);
    effect->broken = broken;
    for (int i = 0; i < world->check_count; i++) {
        if (world->checks[i].verdict > (written ? written->checks[i].verdict : VERDICT_PASSED)) {
            broken[effect->broken_count++] = world->checks[i];
        }
    }
}

static bool measure(struct sensitivity *sensitivity, struct influence *influence,
                    struct world *written, struct runner *runner, struct diagnostics *diagnostics) {
    double lowest = written->objective.value;
    double highest = lowest;
    bool completed = true;
    for (int direction = 0; completed && direction < DIRECTION_COUNT; direction++) {
        struct effect *effect = &influence->effects[direction];
        double factor = factor_of(sensitivity, direction);
        struct world *world = world_move(written, influence->fact, factor, NULL);
        /* A fact at its limit here may still move under another condition. */
        effect->value = !world ? NULL : effect->value ? effect->value : influence->value;
        completed = !world || world_run(world, runner, &sensitivity->arena, diagnostics);
        if (world && completed) {
            describe(effect, world, written, &sensitivity->arena);
            lowest = fmin(lowest, effect->objective.value);
            highest = fmax(highest, effect->objective.value);
        }
        world_free(world);
    }
    influence->swing = estimate_round(highest - lowest);
    return completed;
}

static int compare_swings(const void *a, const void *b, void *unused) {
    (void)unused;
    double one = ((const struct influence *)a)->swing;
    double other = ((const struct influence *)b)->swing;
    return (one < other) - (one > other);
}

bool sensitivity_run(struct sensitivity *sensitivity, struct runner *runner,
                     struct diagnostics *diagnostics) {
    const struct experiment *experiment = sensitivity->experiment;
    struct world *written = world_create(experiment, BASE_POINT);
    bool sound = world_run(written, runner, &sensitivity->arena, diagnostics);
    if (sound && isnan(written->objective.value)) {
        struct file_line at = experiment_line(experiment, experiment->objective.line);
        diagnostics_say(diagnostics, at.file, at.line, "tune",
                        "base has no sample of %s under some condition; name an objective that "
                        "has one, as in tune: {maximize: checkout.success}",
                        experiment->objective.metric ? sensitivity->objective : "users' requests");
        sound = false;
    }
    if (sound) {
        describe(&sensitivity->written, written, NULL, &sensitivity->arena);
    }
    for (int i = 0; sound && i < sensitivity->count; i++) {
        sound = measure(sensitivity, &sensitivity->influences[i], written, runner, diagnostics);
    }
    g_qsort_with_data(sensitivity->influences, sensitivity->count, sizeof(struct influence),
                      compare_swings, NULL);
    sensitivity->trifle = tolerance_of(sensitivity->unit, written->objective.value) / 5;
    for (int i = 0; i < sensitivity->count; i++) {
        struct influence *influence = &sensitivity->influences[i];
        influence->matters = i < ALWAYS_LISTED || influence->swing > sensitivity->trifle ||
                             influence_breaks(influence);
    }
    world_free(written);
    return sound;
}

void sensitivity_free(struct sensitivity *sensitivity) {
    arena_release(&sensitivity->arena);
    free(sensitivity);
}

bool effect_is_clear(const struct effect *effect) {
    /* Without an interval nothing can be ruled out. */
    return effect->value && effect->change.value != 0 &&
           !(effect->change.low <= 0 && effect->change.high >= 0);
}

bool influence_breaks(const struct influence *influence) {
    return influence->effects[DIRECTION_DOWN].broken_count > 0 ||
           influence->effects[DIRECTION_UP].broken_count > 0;
}

const char *influence_label(const struct influence *influence, struct arena *arena) {
    bool usual = strcmp(influence->condition, "default") == 0 || influence->uneven;
    return usual ? influence->fact
                 : arena_printf(arena, "%s (under %s)", influence->fact, influence->condition);
}

const char *influence_values(const struct sensitivity *sensitivity,
                             const struct influence *influence, struct arena *arena) {
    const struct experiment *experiment = sensitivity->experiment;
    const struct move *moves = influence->effects[DIRECTION_DOWN].moves;
    g_autoptr(GString) text = g_string_new(influence->uneven ? NULL : influence->value);
    for (int i = 0; influence->uneven && i < experiment->condition_count; i++) {
        if (moves[i].from) {
            g_string_append_printf(text, "%s%s under %s", text->len ? "; " : "", moves[i].from,
                                   experiment->conditions[i].name);
        }
    }
    return arena_string(arena, text->str);
}

const char *sensitivity_extent(const struct sensitivity *sensitivity, struct arena *arena) {
    const struct scenario *base = sensitivity->experiment->base.scenario;
    return arena_printf(arena, "%s, each moved down and up by %g%% on the same %s, seed %" PRIu64,
                        notation_counted(sensitivity->count, "fact", arena), 100 * sensitivity->by,
                        notation_counted(base->replications, "replication", arena), base->seed);
}

enum verdict effect_verdict(const struct effect *effect) {
    enum verdict worst = VERDICT_PASSED;
    for (int i = 0; i < effect->broken_count; i++) {
        worst = MAX(worst, effect->broken[i].verdict);
    }
    return worst;
}

static json_t *broken_json(const struct effect *effect) {
    json_t *checks = json_array();
    for (int i = 0; i < effect->broken_count; i++) {
        json_array_append_new(checks, check_json(&effect->broken[i]));
    }
    return checks;
}

static json_t *moves_json(const struct experiment *experiment, const struct move *moves) {
    json_t *json = json_array();
    for (int i = 0; i < experiment->condition_count; i++) {
        if (moves[i].from) {
            json_array_append_new(json, json_pack("{s:s, s:s, s:s, s:o}", "condition",
                                                  experiment->conditions[i].name, "from",
                                                  moves[i].from, "value", moves[i].to, "change",
                                                  interval_json(moves[i].change)));
        }
    }
    return json;
}

static json_t *effect_json(const struct experiment *experiment, const struct effect *effect) {
    if (!effect->value) {
        return json_null();
    }
    return json_pack("{s:s, s:o, s:o, s:o*, s:o, s:o}", "value", effect->value, "objective",
                     interval_json(effect->objective), "change", interval_json(effect->change),
                     "success", isnan(effect->success) ? NULL : json_real(effect->success),
                     "breaks", broken_json(effect), "conditions",
                     moves_json(experiment, effect->moves));
}

void sensitivity_append_json(GString *text, const struct sensitivity *sensitivity) {
    json_t *facts = json_array();
    for (int i = 0; i < sensitivity->count; i++) {
        const struct influence *influence = &sensitivity->influences[i];
        json_array_append_new(
            facts,
            json_pack("{s:s, s:s, s:s, s:o, s:o, s:o}", "path", influence->fact, "value",
                      influence->value, "condition", influence->condition, "swing",
                      real_or_null(influence->swing), "down",
                      effect_json(sensitivity->experiment, &influence->effects[DIRECTION_DOWN]),
                      "up",
                      effect_json(sensitivity->experiment, &influence->effects[DIRECTION_UP])));
    }
    const struct scenario *base = sensitivity->experiment->base.scenario;
    const struct effect *written = &sensitivity->written;
    json_t *json = json_pack("{s:i, s:s, s:I, s:i, s:f, s:s?, s:o, s:o*, s:o, s:o}", "format",
                             SENSITIVITY_FORMAT, "name", base->name, "seed", (json_int_t)base->seed,
                             "replications", base->replications, "by", sensitivity->by, "metric",
                             sensitivity->experiment->objective.metric, "objective",
                             interval_json(written->objective), "success",
                             isnan(written->success) ? NULL : json_real(written->success),
                             "not_passed", broken_json(written), "facts", facts);
    append_json(text, json, JSON_INDENT(2));
    g_string_append_c(text, '\n');
}
