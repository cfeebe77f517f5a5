#include "lab/tune/tune.h"

#include <math.h>
#include <stdlib.h>

#include "lab/figures/notation.h"
#include "lab/stacks/rewrite.h"
#include "lab/study/study.h"
#include "lab/tune/choice.h"
#include "lab/tune/confirm.h"
#include "lab/tune/objective.h"
#include "lab/tune/policy_space.h"
#include "lab/tune/race.h"
#include "lab/tune/standing.h"
#include "sim/memory.h"

enum { MOST_CONFIRMATIONS = 3, PLATEAU_PERCENT = 10 };

/* Without a sweep, the default budget simulates about so many calls, within these runs. */
#define CALLS_TO_SEARCH 3e8
enum { FEWEST_RUNS = 600, MOST_RUNS = 3000 };

/* Without a sweep, so many runs pay for one more replication of those who lead. */
enum { RUNS_FOR_DEPTH = 90 };

/* Replications of the nearby worlds: at least for a sweep, and for the figures that are reported.
 */
enum { FEWEST_ROUNDS = 30, REPORTED_ROUNDS = 4 };

/* One part in so many of the budget is kept for racing again after a confirmation fails. */
enum { RETRY_PART = 16 };

/* Standard errors that a check should have in hand for its candidate to count as feasible. The
 * first finalist may be a long shot, while the last had better be safe. */
static const double spares[MOST_CONFIRMATIONS] = {0.3, 1, 2.7};

/* And for a number of replications to count as enough. */
#define SPARE_TO_CONFIRM 1.5

static int64_t points_confirmed(const struct experiment *experiment) {
    struct results *results = study_plan_with(experiment, (struct point){.name = ""});
    int count = results->point_count;
    results_free(results);
    return count;
}

static int64_t budget_for_sweep(const struct experiment *experiment) {
    int64_t replications = experiment->base.scenario->replications;
    int64_t points = experiment->sweep_count;
    int64_t quarter = MIN(points * replications / 4, MAX(250 * replications, 2000));
    /* A quarter of a small sweep would not even pay for the confirmation. */
    int64_t small = MIN(50, points / 2 + 4 * points_confirmed(experiment) + 4) * replications;
    return MAX(quarter, small);
}

struct tuning *tune_plan(const struct experiment *experiment, struct name_list vary,
                         struct diagnostics *diagnostics) {
    struct tuning *tuning = memory_alloc(1, sizeof *tuning);
    struct arena *arena = &tuning->arena;
    tuning->experiment = experiment;
    tuning->replications_asked = experiment->base.scenario->replications;
    tuning->least_budget = 8 * points_confirmed(experiment);
    int64_t search = 0;
    if (experiment->crossed && vary.count == 0) {
        struct file_line at = experiment_line(experiment, experiment->axes[0].line);
        diagnostics_say(diagnostics, at.file, at.line, "sweep",
                        "tune does not search a sweep by variant; compare those with halfopen run, "
                        "or name what to tune with --vary");
    } else if (experiment->sweep_count > 0 && vary.count == 0) {
        tuning->space = space_of_sweep(experiment, arena);
        search = budget_for_sweep(experiment);
    } else {
        struct target_list targets = targets_find(experiment, vary, arena, diagnostics);
        tuning->space = policy_space_make(experiment, targets, arena, diagnostics);
        search = (int64_t)CLAMP(CALLS_TO_SEARCH / (1 + targets.calls), FEWEST_RUNS,
                                MOST_RUNS * targets.count);
        search = MAX(search, 4 * points_confirmed(experiment) * tuning->replications_asked);
    }
    if (tuning->space.count == 0) {
        tuning_free(tuning);
        return NULL;
    }
    tuning->nearby = nearby_plan(&tuning->space, arena);
    tuning->for_nearby = MAX(search * (tuning->space.size ? 25 : 45) / 100,
                             FEWEST_ROUNDS * tuning->nearby.count / experiment->condition_count);
    tuning->budget = tuning->default_budget =
        MAX(search, tuning->least_budget) + tuning->for_nearby;
    return tuning;
}

struct plan {
    int64_t budget;  /* for the file's own conditions */
    int64_t points;  /* of a confirmation */
    int least, most; /* its replications */
};

static struct plan make_plan(const struct experiment *experiment, int64_t budget) {
    struct plan plan = {budget, .points = points_confirmed(experiment)};
    int asked = MAX(experiment->base.scenario->replications, 2);
    plan.least = (int)MIN(asked, budget / 2 / plan.points);
    int ample = MIN(MAX(4 * asked, 16), MAX_REPLICATIONS);
    plan.most = (int)CLAMP(budget / 8 / plan.points, plan.least, ample);
    return plan;
}

/* The file's replications if they will decide the checks, else the first multiple that will. */
static int replications_for(const struct candidate *finalist, struct plan plan) {
    int replications = plan.least;
    while (replications < plan.most &&
           finalist->standing.clearance < standings_clearance_for(replications, SPARE_TO_CONFIRM)) {
        replications += plan.least;
    }
    return MIN(replications, plan.most);
}

static void explain_no_sense(const struct field *field) {
    const struct experiment *experiment = field->experiment;
    struct file_line at = experiment_line(experiment, field->space.axes[0].line);
    diagnostics_say(field->diagnostics, at.file, at.line, "sweep",
                    "no combination that was tried makes sense; narrow the ranges");
    LOCAL_ARENA(scratch);
    struct point last = experiment_point(experiment, experiment->point_count - 1, &scratch);
    for (int i = 0; i < experiment->condition_count; i++) {
        experiment_setup(experiment, &last, i, (struct override_list){0}, &scratch,
                         field->diagnostics);
    }
    const char *refusal = rewrite_settings(experiment, last.set, &scratch).refusal;
    if (refusal) {
        diagnostics_say(field->diagnostics, at.file, at.line, "sweep", "at %s, %s", last.name,
                        refusal);
    }
}

/* The runs may end before a feasible candidate has had enough to lead. It is then still a better
 * finalist than a leader that is not feasible. */
static struct candidate *best_hope(const struct field *field) {
    struct candidate *best = field->leader;
    for (unsigned i = 0; i < field->candidates->len; i++) {
        struct candidate *candidate = field->candidates->pdata[i];
        if (candidate->standing.feasible && 4 * candidate->done >= field->depth &&
            standings_compare(candidate, best) < 0) {
            best = candidate;
        }
    }
    return best;
}

/* As race_climb, with no more than so many runs. */
static bool climb_with(struct field *field, int64_t runs) {
    int64_t limit = field->limit;
    field->limit = field->runs + runs;
    bool changed = race_climb(field);
    field->limit = limit;
    return changed;
}

/* Null after a complaint. */
static struct candidate *choose(struct field *field, struct regret *regret, struct plan plan) {
    const struct experiment *experiment = field->experiment;
    bool again = field->leader != NULL;
    int deepest = field->space.size ? MAX(2 * plan.most, 32)
                                    : (int)CLAMP(plan.budget / RUNS_FOR_DEPTH, 16, 64);
    /* Enough to try base's value of each setting, if that takes no more than a third. */
    int64_t returns =
        MIN((field->space.count + 1) * (int64_t)(field->space.size ? 2 * plan.least : 2 * deepest),
            field_runs_left(field) / 3);
    int64_t for_plateau = MAX(field_runs_left(field) * PLATEAU_PERCENT / 100, again ? 0 : returns);
    field->limit -= for_plateau;
    if (again) {
        race_resume(field);
    } else {
        int64_t affordable = field_runs_left(field) / (16 + 2 * field->others->len);
        race_run(field, (int)CLAMP(affordable, 2, deepest));
    }
    if (field->broken) {
        return NULL;
    }
    if (!field->leader) {
        explain_no_sense(field);
        return NULL;
    }
    if (isnan(field->leader->objective.value)) {
        struct file_line at = experiment_line(experiment, experiment->objective.line);
        diagnostics_say(field->diagnostics, at.file, at.line, "tune",
                        "no candidate has a sample of %s under every condition; choose a metric "
                        "that has one, and give a flow a `target` for on_time",
                        experiment->objective.metric ? experiment->objective.metric
                                                     : "users' requests");
        return NULL;
    }
    if (!field->leader->standing.feasible) {
        return best_hope(field);
    }
    field->limit += for_plateau;
    double comfortable = again ? INFINITY : standings_clearance_for(plan.least, SPARE_TO_CONFIRM);
    climb_with(field, field_runs_left(field) / 3);
    struct candidate *centre = choice_make(field, regret, comfortable);
    /* Looking around may have turned up a better one, which is worth part of a retry's runs. */
    field->limit =
        MIN(field->limit + plan.budget / RETRY_PART, plan.budget - plan.points * plan.most);
    if (climb_with(field, field_runs_left(field) / 2) &&
        !standing_is_within(centre, 2 * standings_tolerance(field))) {
        centre = choice_make(field, regret, comfortable);
    }
    return field->broken ? NULL : centre;
}

static double success_beside(const char *metric, const struct figures *figures,
                             struct arena *arena) {
    const char *success = notation_success_beside(metric, arena);
    return success ? objective_find(figures, success)->value : NAN;
}

static void list_nearest(struct field *field, const struct candidate *finalist,
                         struct tuning *tuning) {
    struct arena *arena = &tuning->arena;
    const struct check_result *stopper = tuning->checks;
    for (int i = 0; i < tuning->check_count; i++) {
        stopper = tuning->checks[i].verdict > stopper->verdict ? &tuning->checks[i] : stopper;
    }
    const struct cell *cell =
        &tuning->finalist->cells[results_find_condition(tuning->results, stopper->condition)];
    tuning->nearest[tuning->near_count++] =
        (struct near_miss){field_point(field, finalist, arena), tuning->gain.objective.value,
                           *stopper, success_beside(stopper->metric, &cell->figures, arena)};
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(field->candidates, NULL, NULL);
    g_ptr_array_sort(ranked, standings_compare_pointed);
    for (unsigned i = 0; i < ranked->len && tuning->near_count < TUNE_NEAREST; i++) {
        struct candidate *candidate = ranked->pdata[i];
        if (candidate == finalist || candidate->done == 0 || candidate->standing.feasible) {
            continue;
        }
        int constraint = candidate->standing.stopper;
        field_book(field, candidate, tuning->results->replications);
        field_run(field);
        const struct constraint *rule = &field->constraints[constraint];
        struct near_miss miss = {field_point(field, candidate, arena), candidate->objective.value,
                                 field_judge(field, candidate, constraint, arena),
                                 success_beside(rule->check->metric,
                                                trial_figures(candidate->trials[rule->condition]),
                                                arena)};
        miss.check.point = miss.point.name;
        if (miss.check.verdict != VERDICT_PASSED) {
            tuning->nearest[tuning->near_count++] = miss;
        }
    }
}

/* A finalist that does not pass makes the search more careful, and the next gets replications that
 * are fresh again. Returns the last, or null on bad input. */
static struct candidate *search(struct field *field, struct regret *regret, struct tuning *tuning,
                                struct plan plan) {
    int64_t cost = plan.points * plan.most;
    for (int attempt = 0;; attempt++) {
        int64_t retry = cost + plan.budget / RETRY_PART;
        bool last = attempt == MOST_CONFIRMATIONS - 1 || field->constraint_count == 0 ||
                    plan.budget - field->runs < (attempt == 0 ? 2 * cost : cost) + retry;
        /* What no retry takes goes to the ranges, which get a part in any case. */
        field->limit = plan.budget - cost -
                       (!last          ? retry
                        : attempt == 0 ? plan.budget / RETRY_PART
                                       : 0);
        /* A failure suggests that the search's replications were lucky, so their error counts. */
        double spare = spares[last ? MOST_CONFIRMATIONS - 1 : attempt] *
                       (attempt > 0 ? sqrt(1 + (double)plan.most / field->depth) : 1);
        field->caution = standings_clearance_for(plan.most, spare);
        struct candidate *finalist = choose(field, regret, plan);
        if (!finalist) {
            return NULL;
        }
        int replications = attempt == 0 ? replications_for(finalist, plan) : plan.most;
        field->runs += plan.points * replications;
        tuning->tolerance = standings_tolerance(field);
        if (!confirm(tuning, field, finalist, replications)) {
            return NULL;
        }
        finalist->vetoed = tuning->finalist->verdict == VERDICT_FAILED ||
                           (!tuning->feasible && replications == plan.most);
        if (tuning->feasible || tuning->confirmations == MOST_CONFIRMATIONS ||
            field->runs + cost > plan.budget ||
            (finalist->vetoed && !finalist->standing.feasible)) {
            return finalist;
        }
    }
}

/* Those of the sweep alone, without the ones that only put a value of base's back. */
static void count_candidates(const struct field *field, struct tuning *tuning) {
    GHashTableIter met;
    g_hash_table_iter_init(&met, field->met);
    for (void *position, *candidate; g_hash_table_iter_next(&met, &position, &candidate);) {
        if (space_holds(&field->space, position)) {
            tuning->tried += candidate && ((const struct candidate *)candidate)->done > 0;
            tuning->invalid += !candidate;
        }
    }
}

static void list_sightings(const struct field *field, struct tuning *tuning) {
    struct candidate_seen *sightings =
        ARENA_NEW(&tuning->arena, struct candidate_seen, field->candidates->len);
    for (unsigned i = 0; i < field->candidates->len; i++) {
        const struct candidate *candidate = field->candidates->pdata[i];
        const struct standing *standing = &candidate->standing;
        double value =
            field->leader->objective.value + objective_sign(field->experiment) * standing->gain;
        if (candidate->done > 0 && !isnan(candidate->objective.value)) {
            value = objective_unit(field->experiment) == UNIT_SHARE ? CLAMP(value, 0, 1)
                                                                    : MAX(value, 0);
            sightings[tuning->sighting_count++] = (struct candidate_seen){
                candidate->position, estimate_round(value), candidate->done, standing->feasible};
        }
    }
    tuning->sightings = sightings;
}

/* Returns the simulations that it took. */
static int64_t look_nearby(struct tuning *tuning, int replications, struct runner *runner) {
    const struct point *base = &tuning->results->points[BASE_POINT].point;
    tuning->outlook = outlook_create(&tuning->nearby, &tuning->finalist->point, 0);
    tuning->base_outlook = outlook_create(&tuning->nearby, base, 0);
    int64_t simulations = outlook_extend(tuning->outlook, replications, runner) +
                          outlook_extend(tuning->base_outlook, replications, runner);
    tuning->holds_better = lead_matters(outlook_lead(tuning->outlook, tuning->base_outlook));
    return simulations;
}

/* Whether base does better in the file's own worlds by more than matters. */
static bool is_behind_base(const struct gain *gain) {
    return gain->base_rank == BASE_BETTER && fabs(gain->change.value) > gain->trifle;
}

bool tune_run(struct tuning *tuning, struct runner *runner, struct diagnostics *diagnostics) {
    const struct experiment *experiment = tuning->experiment;
    int conditions = experiment->condition_count;
    int worlds = MAX(tuning->nearby.count, 1);
    int64_t for_nearby = MIN(tuning->budget * tuning->for_nearby / tuning->default_budget,
                             tuning->budget - tuning->least_budget);
    int reported = (int)MIN(REPORTED_ROUNDS, for_nearby * conditions / worlds / 4);
    for_nearby = reported > 0 ? for_nearby : 0;
    struct plan plan = make_plan(experiment, tuning->budget - for_nearby);
    struct field *field = field_create(experiment, tuning->space, runner, diagnostics);
    field->confirmable = plan.most;
    struct regret regret =
        regret_begin(&tuning->nearby, field, for_nearby * conditions - 2 * reported * worlds);
    const struct candidate *finalist = search(field, &regret, tuning, plan);
    field->limit = plan.budget;
    if (finalist && tuning->feasible) {
        tuning->position = finalist->position;
        tuning->leeways = plateau_survey(field, finalist, &tuning->arena);
        regret.simulations += reported > 0 ? look_nearby(tuning, reported, runner) : 0;
        tuning->keeps_base = tuning->gain.base_rank != BASE_WORSE &&
                             (!tuning->holds_better || is_behind_base(&tuning->gain));
    } else if (finalist) {
        list_nearest(field, finalist, tuning);
    }
    tuning->nearby_runs = (regret.simulations + conditions - 1) / conditions;
    tuning->runs = field->runs + tuning->nearby_runs;
    count_candidates(field, tuning);
    bool sound = finalist && !field->broken;
    if (sound) {
        list_sightings(field, tuning);
    }
    regret_end(&regret);
    field_destroy(field);
    return sound;
}

void tuning_free(struct tuning *tuning) {
    if (tuning) {
        g_clear_pointer(&tuning->outlook, outlook_free);
        g_clear_pointer(&tuning->base_outlook, outlook_free);
        results_free(tuning->results);
        arena_release(&tuning->arena);
        free(tuning);
    }
}
