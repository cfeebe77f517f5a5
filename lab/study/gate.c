#include "lab/study/gate.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "lab/figures/notation.h"
#include "lab/study/study.h"
#include "lab/study/trial.h"

/* The odds with which one end of a 95% interval misses the truth. */
#define ONE_LOOK_RISK 0.025

enum { REPLICATIONS_AT_ONCE = 64, NO_CELL = -1 };

/* One check under one condition. */
struct question {
    const struct check *check;
    int cells[2]; /* its own, and the one that it compares with or NO_CELL */
    struct check_result *result;
};

struct gate {
    struct results *results;
    int question_count;
    struct question *questions;
    struct trial **trials; /* by cell; null where no check looks */
    int *done;             /* replications, by cell */
    struct arena *arena;
};

static int cell_of(struct results *results, int64_t point, int condition) {
    if (point == NO_POINT) {
        return NO_CELL;
    }
    const char *name = experiment_point(results->experiment, point, &results->arena).name;
    return results_find_point(results, name) * results->condition_count + condition;
}

static void list_questions(struct gate *gate) {
    struct results *results = gate->results;
    const struct experiment *experiment = results->experiment;
    int most = experiment->check_count * results->condition_count;
    struct check_result *judged = ARENA_NEW(&results->arena, struct check_result, most);
    gate->questions = ARENA_NEW(gate->arena, struct question, most);
    for (int i = 0; i < most; i++) {
        const struct check *check = &experiment->checks[i / results->condition_count];
        int condition = i % results->condition_count;
        if (check_covers(check, condition)) {
            gate->questions[gate->question_count++] =
                (struct question){check,
                                  {cell_of(results, check->point, condition),
                                   cell_of(results, check->other, condition)},
                                  &judged[results->check_count++]};
        }
    }
    results->checks = judged;
}

static bool open_trial(struct gate *gate, int cell, struct diagnostics *diagnostics) {
    const char **metrics = ARENA_NEW(gate->arena, const char *, 2 * gate->question_count);
    int count = 0;
    for (int i = 0; i < gate->question_count; i++) {
        const struct question *question = &gate->questions[i];
        if (question->cells[0] == cell || question->cells[1] == cell) {
            const char *success = notation_success_beside(question->check->metric, gate->arena);
            metrics[count++] = question->check->metric;
            metrics[count] = success;
            count += success != NULL;
        }
    }
    if (count == 0) {
        return true;
    }
    const struct results *results = gate->results;
    struct setup setup = experiment_setup(
        results->experiment, &results_point_of(results, cell)->point,
        cell % results->condition_count, (struct override_list){0}, gate->arena, diagnostics);
    gate->trials[cell] = setup.scenario ? trial_create(setup.scenario, metrics, count, 0) : NULL;
    return setup.scenario != NULL;
}

/* A verdict that is withheld for any other cause stays so, however often it is run. */
static bool needs_more(const struct check_result *result) {
    struct interval margin = result->margin;
    bool straddles = margin.low < 0 && margin.high > 0 && margin.value != 0;
    return !result->text ||
           (result->verdict == VERDICT_UNDECIDED && (result->replications_needed > 0 || straddles));
}

/* Returns how many cells the open questions need, which it lists. */
static int choose_cells(const struct gate *gate, int *cells) {
    int count = 0;
    for (int cell = 0; cell < results_cell_count(gate->results); cell++) {
        bool needed = false;
        for (int i = 0; gate->trials[cell] && i < gate->question_count; i++) {
            const struct question *question = &gate->questions[i];
            needed |= (question->cells[0] == cell || question->cells[1] == cell) &&
                      needs_more(question->result);
        }
        cells[count] = cell;
        count += needed;
    }
    return count;
}

static bool extend(struct gate *gate, const int *cells, int count, int replications,
                   struct runner *runner, struct diagnostics *diagnostics) {
    struct trial **trials = ARENA_NEW(gate->arena, struct trial *, count);
    int done = replications;
    for (int i = 0; i < count; i++) {
        trials[i] = gate->trials[cells[i]];
        done = MIN(done, gate->done[cells[i]]);
        gate->done[cells[i]] = replications;
    }
    while (done < replications) {
        done = MIN(done + REPLICATIONS_AT_ONCE, replications);
        struct run_failure failure;
        if (!trials_extend(runner, trials, count, done, &failure)) {
            study_explain(gate->results, cells[failure.batch], &failure, diagnostics);
            return false;
        }
    }
    return true;
}

/* Each look takes half the risk of the one before. Together they take half of one look's, which
 * leaves room for figures that are skewed. */
static void widen(struct estimate *estimate, const struct metric *metric, int look) {
    if (estimate->sampled < 2) {
        return;
    }
    int degrees = estimate->sampled - 1;
    /* GSL's last digits differ between machines. */
    double factor = (float)(gsl_cdf_tdist_Qinv(ldexp(ONE_LOOK_RISK, -1 - look), degrees) /
                            gsl_cdf_tdist_Qinv(ONE_LOOK_RISK, degrees));
    /* Where nothing varied, the interval is that of something never seen, and goes by the square.
     */
    factor *= estimate->min == estimate->max ? factor : 1;
    double value = estimate->value;
    double ceiling = metric_is_share_of_count(metric) ? fmax(1, estimate->high) : HUGE_VAL;
    estimate->low =
        estimate_round(fmax(value - factor * (value - estimate->low), fmin(0, estimate->low)));
    estimate->high = estimate_round(fmin(value + factor * (estimate->high - value), ceiling));
}

/* The cell's own copy, of which only the numbers outlive the trial's next extension. */
static void take_figures(struct gate *gate, int number, int look) {
    struct cell *cell = results_cell(gate->results, number);
    struct figures figures = *trial_figures(gate->trials[number]);
    figures.estimates =
        arena_copy(&cell->arena, figures.estimates, figures.count, sizeof *figures.estimates);
    for (int i = 0; i < figures.count; i++) {
        struct estimate *estimate = &figures.estimates[i];
        estimate->metric = arena_string(&cell->arena, estimate->metric);
        widen(estimate, metric_of_path(estimate->metric), look);
    }
    figures_index(&figures, &cell->arena);
    cell->figures = figures;
}

/* A check that has been decided is judged again too, if its cells have grown for another's sake. */
static void judge(struct gate *gate, const struct question *question, int replications) {
    struct results *results = gate->results;
    int own = question->cells[0];
    int other = question->cells[1];
    if (gate->done[own] < replications || (other != NO_CELL && gate->done[other] < replications)) {
        return;
    }
    int condition = own % results->condition_count;
    struct check_result *result = question->result;
    *result = check_judge(
        results->experiment, question->check, condition, &results_cell(results, own)->figures,
        other == NO_CELL ? NULL : &results_cell(results, other)->figures, &results->arena);
    result->reason = result->reason ? arena_string(&results->arena, result->reason) : NULL;
    result->point = results_point_of(results, own)->point.name;
    result->other = other == NO_CELL ? NULL : results_point_of(results, other)->point.name;
    result->condition = results->conditions[condition];
}

static bool look_until_decided(struct gate *gate, int most, struct runner *runner,
                               struct diagnostics *diagnostics) {
    struct results *results = gate->results;
    int *cells = ARENA_NEW(gate->arena, int, results_cell_count(results) + 1);
    int replications = results->replications;
    for (int look = 1, count = 0; (count = choose_cells(gate, cells)) > 0; look++) {
        if (!extend(gate, cells, count, replications, runner, diagnostics)) {
            return false;
        }
        for (int i = 0; i < count; i++) {
            take_figures(gate, cells[i], look);
        }
        for (int i = 0; i < gate->question_count; i++) {
            judge(gate, &gate->questions[i], replications);
        }
        results->most_replications = replications;
        if (replications >= most) {
            break;
        }
        replications = MIN(2 * replications, most);
    }
    return true;
}

struct results *gate_decide(const struct experiment *experiment, int most_replications,
                            struct runner *runner, struct diagnostics *diagnostics) {
    LOCAL_ARENA(arena);
    struct gate gate = {.results = study_plan_for_checks(experiment), .arena = &arena};
    gate.results->replications = MIN(gate.results->replications, most_replications);
    int cells = results_cell_count(gate.results);
    gate.trials = ARENA_NEW(&arena, struct trial *, cells);
    gate.done = ARENA_NEW(&arena, int, cells);
    list_questions(&gate);
    bool completed = true;
    for (int cell = 0; completed && cell < cells; cell++) {
        completed = open_trial(&gate, cell, diagnostics);
    }
    completed = completed && look_until_decided(&gate, most_replications, runner, diagnostics);
    for (int cell = 0; cell < cells; cell++) {
        trial_free(gate.trials[cell]);
    }
    if (!completed) {
        results_free(gate.results);
    }
    return completed ? gate.results : NULL;
}
