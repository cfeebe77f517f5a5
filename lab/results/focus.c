#include "lab/results/focus.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/figures/phrases.h"

/* A thing's rating to be shown. Below WORTH_SHOWING, only the best of its kind is. */
struct rating {
    const char *name;
    double score;
};

enum { WORTH_SHOWING = 2 };

const struct thing *scene_thing(const struct scene *scene, const char *name) {
    const struct thing *thing = NULL;
    for (int i = 0; !thing && i < scene->member_count; i++) {
        thing = thing_named(scene->members[i].setup.scenario, name);
    }
    return thing;
}

const struct thing *pool_of(const struct scenario *scenario, const struct thing *thing) {
    if (thing->kind == THING_FLOW) {
        return thing->flow.pool == NO_THING ? NULL : &scenario->things[thing->flow.pool];
    }
    for (int i = 0; i < scenario->thing_count; i++) {
        if (pool_takes_job(&scenario->things[i], thing)) {
            return &scenario->things[i];
        }
    }
    return NULL;
}

const bool *things_reached(const struct scenario *scenario, const struct thing *from,
                           unsigned kinds, struct arena *arena) {
    return from ? links_follow(scenario, links_of(scenario, arena), (int)(from - scenario->things),
                               kinds, LINKS_FORWARD, arena)
                : ARENA_NEW(arena, bool, scenario->thing_count);
}

bool scene_has_check(const struct scene *scene, const struct results *results,
                     const struct check_result *check) {
    return scene->of_conditions ||
           strcmp(check->condition, results->conditions[scene->members[0].condition]) == 0;
}

/* What the choosing of one scene's focus works from. */
struct scene_chooser {
    const struct results *results;
    struct scene *scene;
    bool heeds_trouble, heeds_undecided;
    struct arena *arena;
    /* Of the member whose things are being scored: */
    struct links links;
    const bool *serves_lead; /* by thing */
};

static bool is_of(const char *metric, const char *thing) {
    return metric && g_str_has_prefix(metric, thing) && metric[strlen(thing)] == '.';
}

/* By the objective, the checks and the plots. Earlier checks weigh a little more. */
static double named_score(const struct scene_chooser *chooser, const char *name) {
    const struct results *results = chooser->results;
    double score = is_of(results->objective_metric, name) ? 8 : 0;
    for (int i = 0; i < results->check_count; i++) {
        if (is_of(results->checks[i].metric, name) &&
            scene_has_check(chooser->scene, results, &results->checks[i])) {
            score += 4 + 0.4 / (i + 1);
        }
    }
    for (int i = 0; i < results->experiment->plot_count; i++) {
        score += is_of(results->experiment->plots[i].metric, name) ? 4 : 0;
    }
    return score;
}

/* Whether a variant or the sweep sets something of it. */
static bool is_varied(const struct results *results, const char *name) {
    for (int i = 1; i < results->point_count; i++) {
        const struct point *point = &results->points[i].point;
        for (int j = 0; j < point->set.count; j++) {
            if (is_of(point->set.items[j].path, name) ||
                strcmp(point->set.items[j].path, name) == 0) {
                return true;
            }
        }
        if (point->kind == POINT_SWEEP) {
            break; /* the others set the same paths */
        }
    }
    return false;
}

/* Below 1, and so only for ties. */
static double volume_score(const struct member *member, const struct thing *thing,
                           const char *metric) {
    double count = cell_value(member->cell, thing->name, metric, "");
    return count > 0 ? 0.1 * count / (count + 1000) : -8;
}

/* So that the lead is not a flow that does well while another does badly. A check that did not
 * pass outweighs all that names a thing, and misses outweigh only the order of the checks. */
static double trouble_score(const struct scene_chooser *chooser, const struct member *member,
                            const struct thing *thing) {
    const struct results *results = chooser->results;
    for (int i = 0; i < results->check_count; i++) {
        const struct check_result *check = &results->checks[i];
        bool missed = chooser->heeds_undecided ? check->verdict != VERDICT_PASSED
                                               : check->verdict == VERDICT_FAILED;
        if (missed && is_of(check->metric, thing->name) &&
            scene_has_check(chooser->scene, results, check)) {
            return check->verdict == VERDICT_FAILED ? 200 : 100;
        }
    }
    const char *good = thing_has_target(thing) ? "on_time" : "success";
    double missed = 1 - cell_value(member->cell, thing->name, good, "");
    return missed > 0 ? 0.3 * missed / (missed + 0.05) : 0;
}

static double subject_score(const struct scene_chooser *chooser, const struct member *member,
                            const struct thing *thing) {
    if (thing->kind != THING_FLOW && thing->kind != THING_JOB) {
        return NAN;
    }
    const struct scenario *scenario = member->setup.scenario;
    LOCAL_ARENA(scratch);
    const bool *reached = links_follow(scenario, chooser->links, (int)(thing - scenario->things),
                                       LINKS_OF_USE, LINKS_FORWARD, &scratch);
    bool meets_faults = false, meets_named = false, meets_varied = false;
    for (int i = 0; i < scenario->thing_count; i++) {
        meets_faults = meets_faults || (reached[i] && scenario->things[i].fault_count);
        meets_varied =
            meets_varied || (reached[i] && is_varied(chooser->results, scenario->things[i].name));
        meets_named =
            meets_named || (reached[i] && named_score(chooser, scenario->things[i].name) > 0);
    }
    return named_score(chooser, thing->name) + (meets_faults ? 2 : meets_varied) + meets_named +
           0.5 * thing_has_users(thing) +
           (chooser->heeds_trouble ? trouble_score(chooser, member, thing) : 0) +
           volume_score(member, thing, thing->kind == THING_FLOW ? "requests" : "dispatched");
}

static bool serves_lead(const struct scene_chooser *chooser, const struct scenario *scenario,
                        const struct thing *thing) {
    return chooser->serves_lead[thing - scenario->things];
}

static double callee_score(const struct scene_chooser *chooser, const struct member *member,
                           const struct thing *thing) {
    if (thing->kind != THING_FLOW && thing->kind != THING_PROVIDER) {
        return NAN;
    }
    double score = volume_score(member, thing, "calls") + (thing->policy.breaker ? 1 : 0) +
                   (serves_lead(chooser, member->setup.scenario, thing) ? 0.7 : 0);
    if (thing->kind == THING_FLOW) {
        return score + (thing->policy.options.retry || thing->policy.breaker ? 1.4 : 0);
    }
    return score + 0.5 + named_score(chooser, thing->name) + (thing->fault_count ? 2 : 0) +
           (thing->policy.options.retry ? 0.2 : 0);
}

static double faulty_score(const struct scene_chooser *chooser, const struct member *member,
                           const struct thing *thing) {
    if (!thing->fault_count) {
        return NAN;
    }
    const struct scenario *plain = chooser->results->experiment->base.scenario;
    const struct thing *written = thing_named(plain, thing->name);
    bool added = !written || !written->fault_count; /* by the condition, which is then about it */
    return (serves_lead(chooser, member->setup.scenario, thing) ? 100 : 0) + (added ? 50 : 0) +
           fmin(named_score(chooser, thing->name), 40) + (thing->policy.breaker ? 1 : 0);
}

static void turn_to(struct scene_chooser *chooser, const struct scenario *scenario) {
    const struct names *subjects = &chooser->scene->subjects;
    const struct thing *lead = subjects->count ? thing_named(scenario, subjects->names[0]) : NULL;
    chooser->links = links_of(scenario, chooser->arena);
    chooser->serves_lead = things_reached(scenario, lead, LINKS_OF_USE, chooser->arena);
}

/* A thing scores the best that it does for any member; NaN rules it out. */
static struct names choose(struct scene_chooser *chooser,
                           double (*score_of)(const struct scene_chooser *, const struct member *,
                                              const struct thing *)) {
    g_autoptr(GArray) ratings = g_array_new(FALSE, FALSE, sizeof(struct rating));
    for (int i = 0; i < chooser->scene->member_count; i++) {
        const struct member *member = &chooser->scene->members[i];
        turn_to(chooser, member->setup.scenario);
        for (int j = 0; j < member->setup.scenario->thing_count; j++) {
            const struct thing *thing = &member->setup.scenario->things[j];
            struct rating rating = {thing->name, score_of(chooser, member, thing)};
            g_array_append_val(ratings, rating);
        }
    }
    struct names chosen = {0};
    while (chosen.count < MOST_NAMES) {
        struct rating best = {NULL, chosen.count ? WORTH_SHOWING : -INFINITY};
        for (unsigned i = 0; i < ratings->len; i++) {
            struct rating *rating = &g_array_index(ratings, struct rating, i);
            if (chosen.count && strcmp(rating->name, chosen.names[chosen.count - 1]) == 0) {
                rating->score = NAN;
            }
            best = rating->score > best.score ? *rating : best;
        }
        if (!best.name) {
            break;
        }
        chosen.names[chosen.count++] = best.name;
    }
    return chosen;
}

static bool all_have_samples(const struct scene_chooser *chooser, const char *name,
                             const char *suffix) {
    const struct scene *scene = chooser->scene;
    for (int i = 0; i < scene->member_count; i++) {
        if (isnan(cell_value(scene->members[i].cell, scene->subjects.names[0], name, suffix))) {
            return false;
        }
    }
    return true;
}

static const char *choose_suffix(const struct scene_chooser *chooser) {
    const struct scene *scene = chooser->scene;
    const struct results *results = chooser->results;
    if (!scene->subjects.count) {
        return "";
    }
    for (int i = 0; i < results->check_count; i++) {
        const struct check_result *check = &results->checks[i];
        const char *suffix = metric_suffix(check->metric);
        if (*suffix && strcmp(suffix, "@healthy") != 0 && scene_has_check(scene, results, check) &&
            is_of(check->metric, scene->subjects.names[0]) &&
            all_have_samples(chooser, "success", suffix)) {
            return suffix;
        }
    }
    const char *suffix = scene->faulty ? arena_printf(chooser->arena, "@%s", scene->faulty) : "";
    return all_have_samples(chooser, "success", suffix) ? suffix : "";
}

static const char *choose_benefit(const struct scene_chooser *chooser) {
    const struct scene *scene = chooser->scene;
    const struct results *results = chooser->results;
    for (int i = -1; scene->subjects.count && i < results->check_count; i++) {
        const char *metric = i < 0 ? results->objective_metric : results->checks[i].metric;
        const struct metric *row =
            is_of(metric, scene->subjects.names[0]) ? metric_of_path(metric) : NULL;
        if (row && row->out_of == TOTAL_REQUESTS && row->unit == UNIT_SHARE &&
            all_have_samples(chooser, row->name, scene->suffix)) {
            return row->name;
        }
    }
    return "success";
}

void scene_choose_things(struct scene *scene, const struct results *results, bool is_final,
                         struct arena *arena) {
    struct scene_chooser chooser = {results, scene, false, is_final, .arena = arena};
    /* The timelines in a folder from before causes were kept hold only what was chosen then. */
    for (int i = 0; i < scene->member_count; i++) {
        chooser.heeds_trouble |= scene->members[i].cell->causes.count > 0;
    }
    scene->subjects = choose(&chooser, subject_score);
    scene->callees = choose(&chooser, callee_score);
    scene->faulty = choose(&chooser, faulty_score).names[0];
    scene->suffix = choose_suffix(&chooser);
    scene->benefit = choose_benefit(&chooser);
}

static struct scene make_scene(const struct results *results, int named_count, int condition,
                               struct arena *arena) {
    struct scene scene = {.of_conditions = named_count == 1 && results->condition_count > 1};
    scene.member_count = scene.of_conditions ? results->condition_count : named_count;
    if (!scene.of_conditions && results->condition_count > 1) {
        scene.condition = results->conditions[condition];
    }
    struct member *members = ARENA_NEW(arena, struct member, scene.member_count);
    for (int i = 0; i < scene.member_count; i++) {
        struct member *member = &members[i];
        member->point = scene.of_conditions ? 0 : i;
        member->condition = scene.of_conditions ? i : condition;
        const struct point_result *point = &results->points[member->point];
        member->label = scene.of_conditions ? results->conditions[i] : point->point.name;
        member->cell = &point->cells[member->condition];
        member->setup = point_setup(results->experiment, &point->point, member->condition, arena);
    }
    scene.members = members;
    scene_choose_things(&scene, results, true, arena);
    return scene;
}

struct focus focus_choose(const struct results *results, struct arena *arena) {
    struct focus focus = {0};
    while (focus.named_count < results->point_count &&
           results->points[focus.named_count].point.kind != POINT_SWEEP) {
        focus.named_count++;
    }
    const struct experiment *experiment = results->experiment;
    bool tuned = focus.named_count > 1 + experiment->variant_count;
    focus.winner = tuned ? focus.named_count - 1 : 0;
    focus.has_sweep = experiment->sweep_count &&
                      results->point_count - focus.named_count == experiment->sweep_count;
    focus.best =
        focus.has_sweep && results->best_count && experiment_world_axis(experiment) == NO_AXIS
            ? results->best[0]
            : -1;
    focus.scene_count = focus.named_count == 1 ? 1 : MIN(results->condition_count, MOST_SCENES);
    struct scene *scenes = ARENA_NEW(arena, struct scene, focus.scene_count);
    for (int i = 0; i < focus.scene_count; i++) {
        scenes[i] = make_scene(results, focus.named_count, i, arena);
    }
    focus.scenes = scenes;
    return focus;
}

const struct scene *focus_scene(const struct focus *focus, int condition) {
    return &focus->scenes[condition < focus->scene_count ? condition : 0];
}
