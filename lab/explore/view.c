#include "lab/explore/view.h"

#include <glib.h>
#include <limits.h>

#include "lab/diagnose/diagnose.h"
#include "lab/spec/load.h"
#include "lab/study/cell.h"
#include "lab/study/conclude.h"
#include "lab/study/study.h"

/* The fewest that give an interval. */
enum { FIRST_RUNS = 2 };

enum { CAUSES_KEPT = 8 };

const char VIEW_WAITING[] = "not run yet";

static bool add_member(struct view *view, const char *label, const struct chosen *chosen,
                       struct cell *pinned_cell) {
    const struct experiment *experiment = chosen->experiment;
    const char *name = view->question.condition ? view->question.condition : "default", *hint;
    view->condition = experiment_find_condition(experiment, name, &hint, &view->arena);
    if (view->condition == NO_CONDITION) {
        diagnostics_say(view->diagnostics, experiment->source.file, 1, NULL,
                        "no condition is named %s; %s", name, hint);
        return false;
    }
    struct point point = experiment_point(experiment, chosen->point, &view->arena);
    view->members[view->scene.member_count++] = (struct member){
        label, chosen->point, view->condition,
        pinned_cell ? pinned_cell : &view->results->points[chosen->point].cells[view->condition],
        point_setup(experiment, &point, view->condition, &view->arena)};
    return true;
}

bool view_open(struct view *view) {
    struct view_request *question = &view->question;
    run_cache_trim(view->cache);
    view->scene.members = view->members;
    view->present = choice_load(view->file, question->present, &view->arena, view->diagnostics);
    if (!view->present.experiment) {
        return false;
    }
    view->results = study_plan_for_checks(view->present.experiment);
    view->wanted = view->results->replications;
    question->replication = MIN(question->replication, view->wanted - 1);
    if (question->has_pin) {
        view->pinned = choice_load(view->file, question->pinned, &view->arena, view->diagnostics);
        if (!view->pinned.experiment ||
            !add_member(view, "pinned", &view->pinned, &view->pinned_cell)) {
            return false;
        }
    }
    return add_member(view, "now", &view->present, NULL);
}

void view_release(struct view *view) {
    results_free(view->results);
    experiment_free(view->present.experiment);
    experiment_free(view->pinned.experiment);
    arena_release(&view->pinned_cell.arena);
    arena_release(&view->arena);
}

struct run_order view_order(const struct view *view, const struct setup *setup) {
    return (struct run_order){view->file->source.file, setup, view->asker, view->diagnostics};
}

/* As if it asked for no more replications than the view has. */
static struct setup so_far(struct view *view, struct setup setup) {
    struct scenario *scenario = arena_copy(&view->arena, setup.scenario, 1, sizeof *scenario);
    scenario->replications = view->runs;
    setup.scenario = scenario;
    return setup;
}

static bool measure(struct view *view, struct cell *cell, const struct experiment *experiment,
                    enum point_kind kind, const struct setup *setup) {
    struct cached_runs *runs = run_cache_find(view->cache, setup);
    if (!run_cache_extend(view->cache, runs, view->runs, view_order(view, setup))) {
        return false;
    }
    cell_measure(cell, experiment, kind, so_far(view, *setup).scenario, runs->measurements);
    return true;
}

/* The figures of a point that a check names; null if they would have to be run and may not be. */
static const struct figures *figures_at(struct view *view, int64_t point, int condition,
                                        bool may_run, bool *failed) {
    struct results *results = view->results;
    int index = results_find_point(results,
                                   experiment_point(results->experiment, point, &view->arena).name);
    struct cell *cell = &results->points[index].cells[condition];
    if (!cell->figures.estimates && may_run && !*failed) {
        struct setup setup =
            study_setup(results, index * results->condition_count + condition, &view->arena);
        *failed = !measure(view, cell, results->experiment, POINT_SWEEP, &setup);
    }
    return cell->figures.estimates ? &cell->figures : NULL;
}

/* The checks on base are put to the variant in view. */
static struct check_result judge(struct view *view, const struct check *check, int condition,
                                 bool may_run, bool *failed) {
    const struct experiment *experiment = view->present.experiment;
    int64_t point = check->point == BASE_POINT ? view->present.point : check->point;
    bool compares = check->other != NO_POINT;
    const struct figures *own = figures_at(view, point, condition, may_run, failed);
    const struct figures *other =
        compares ? figures_at(view, check->other, condition, may_run, failed) : NULL;
    struct check_result result = {check->text, check->metric, .verdict = VERDICT_UNDECIDED,
                                  .reason = VIEW_WAITING};
    if (own && (other || !compares)) {
        result = check_judge(experiment, check, condition, own, other, &view->arena);
    }
    result.point = experiment_point(experiment, point, &view->arena).name;
    result.other = compares ? experiment_point(experiment, check->other, &view->arena).name : NULL;
    result.condition = experiment->conditions[condition].name;
    return result;
}

static bool judge_checks(struct view *view, bool may_run) {
    const struct experiment *experiment = view->present.experiment;
    struct check_result *judged = ARENA_NEW(&view->arena, struct check_result,
                                            experiment->check_count * experiment->condition_count);
    view->results->checks = judged;
    bool failed = false;
    for (int i = 0; i < experiment->check_count; i++) {
        for (int condition = 0; condition < experiment->condition_count; condition++) {
            if (check_covers(&experiment->checks[i], condition)) {
                judged[view->results->check_count++] =
                    judge(view, &experiment->checks[i], condition, may_run, &failed);
            }
        }
    }
    return !failed;
}

bool view_measure(struct view *view, int runs) {
    int cached = INT_MAX;
    for (int i = 0; !runs && i < view->scene.member_count; i++) {
        cached = MIN(cached, run_cache_find(view->cache, &view->members[i].setup)->count);
    }
    view->runs = MIN(view->wanted, runs ? runs : MAX(cached, FIRST_RUNS));
    view->is_final = runs >= view->wanted;
    const struct member *present = view_present(view);
    struct cell *cell = &view->results->points[present->point].cells[view->condition];
    if (!measure(view, cell, view->present.experiment, POINT_BASE, &present->setup) ||
        (view->question.has_pin && !measure(view, &view->pinned_cell, view->pinned.experiment,
                                            POINT_SWEEP, &view->members->setup)) ||
        !judge_checks(view, runs > 0)) {
        return false;
    }
    struct setup setup = so_far(view, present->setup);
    cell->causes = causes_explain(&setup, &cell->figures, CAUSES_KEPT, &cell->arena);
    scene_choose_things(&view->scene, view->results, view->is_final, &view->arena);
    return true;
}

void view_find_warnings(struct view *view) {
    const struct member *present = view_present(view);
    struct cell *cell = &view->results->points[present->point].cells[view->condition];
    if (view->is_final) {
        cell->warnings = warnings_find(&present->setup, &cell->figures, &cell->arena);
    }
}

bool view_measure_all(struct view *view) {
    struct results *results = view->results;
    view->runs = view->wanted;
    for (int i = 0; i < results_cell_count(results); i++) {
        LOCAL_ARENA(scratch);
        struct setup setup = study_setup(results, i, &scratch);
        struct cell *cell = results_cell(results, i);
        enum point_kind kind = results_point_of(results, i)->point.kind;
        if (!measure(view, cell, results->experiment, kind, &setup)) {
            return false;
        }
        cell_assess(cell, results->experiment, kind, &setup);
        run_cache_trim(view->cache);
    }
    results_conclude(results);
    return true;
}
