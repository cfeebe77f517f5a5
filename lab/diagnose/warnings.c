#include "lab/diagnose/warnings.h"

#include "lab/diagnose/checks.h"
#include "lab/diagnose/log.h"

static struct warning_list examine(struct review *review) {
    review_open(review);
    for (int i = 0; i < review->thing_count; i++) {
        if (review->things[i].kind != THING_JOB) {
            check_breaker(review, i);
        }
    }
    for (int i = 0; i < review->thing_count; i++) {
        if (review->things[i].kind == THING_PROVIDER && review->things[i].provider.moves_money) {
            check_money(review, i);
        } else if (review->things[i].kind == THING_JOB) {
            check_job(review, i);
        }
    }
    check_repeats(review);
    check_idle(review);
    if (review->figures) {
        bool is_deadlocked = check_deadlock(review);
        check_figures(review, is_deadlocked);
        if (!is_deadlocked) {
            check_recovery(review);
            check_starvation(review);
            check_health(review);
        }
    }
    return review_close(review);
}

struct warning_list warnings_find(const struct setup *setup, const struct figures *figures,
                                  struct arena *arena) {
    struct review review = {setup, figures, arena, .simulator = simulator_create()};
    struct warning_list found = examine(&review);
    simulator_destroy(review.simulator);
    return found;
}

/* Points are reviewed side by side, and logged in order. */
struct warning_list warnings_survey(const struct experiment *experiment, int64_t point_count,
                                    struct arena *arena) {
    struct warning_log *log = warning_log_open(arena);
#pragma omp parallel if (point_count > 1)
    {
        struct simulator *simulator = simulator_create();
#pragma omp for ordered schedule(dynamic) collapse(2)
        for (int64_t number = 0; number < point_count; number++) {
            for (int i = 0; i < experiment->condition_count; i++) {
                LOCAL_ARENA(scratch);
                struct point point = experiment_point(experiment, number, &scratch);
                struct setup setup = experiment_setup(experiment, &point, i,
                                                      (struct override_list){0}, &scratch, NULL);
                struct warning_list found = examine(&(struct review){
                    &setup, NULL, &scratch, simulator, .is_thorough = point.kind != POINT_SWEEP});
#pragma omp ordered
                warning_log_add(log, &point, experiment->conditions[i].name, found);
            }
        }
        simulator_destroy(simulator);
    }
    return warning_log_close(log);
}
