#include "lab/study/runner.h"

#include <assert.h>
#include <glib.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "lab/figures/notation.h"
#include "lab/spec/path.h"
#include "sim/memory.h"

struct runner {
    int jobs;
    struct run_listener listener;
    struct simulator **simulators; /* one for each thread, made at first use */
};

struct open_batch {
    struct batch batch;
    struct measurements *measurements;
    int handed_out;
    int running;
    bool spoiled;
    omp_lock_t taking;        /* for the next two */
    bool *is_complete;        /* by run */
    int taken;                /* runs that the work has been given */
    atomic_int shareable;     /* the first so many, which it has left in place */
    struct open_batch *first; /* that it may share runs with, or null */
    int holders; /* itself until it is finished, those that share with it, and the dispatch */
};

/* What the threads share. All of it, and every open batch's counts, is under the lock. */
struct dispatch {
    const struct work *work;
    struct run_listener listener;
    omp_lock_t lock;
    int next_batch;
    struct open_batch *current; /* the one with runs still to hand out, or null */
    struct open_batch *first;   /* the latest that shares with no other, or null */
    int64_t done;
    bool failed;
    struct run_failure failure;
};

struct queued_run {
    struct open_batch *open; /* null when there is no more to do */
    int index;
    const struct measurements *model; /* that run of the batch's `first`, if it is there yet */
};

int runner_default_jobs(void) {
    return MIN(omp_get_max_threads(), RUNNER_MAX_JOBS);
}

struct runner *runner_create(int jobs, struct run_listener listener) {
    struct runner *runner = memory_alloc(1, sizeof *runner);
    *runner = (struct runner){jobs, listener, memory_alloc(jobs, sizeof(struct simulator *))};
    return runner;
}

void runner_destroy(struct runner *runner) {
    for (int i = 0; i < runner->jobs; i++) {
        if (runner->simulators[i]) {
            simulator_destroy(runner->simulators[i]);
        }
    }
    free(runner->simulators);
    free(runner);
}

/* Under the lock. Accepts null. */
static void let_go(struct open_batch *open) {
    if (!open || --open->holders > 0) {
        return;
    }
    for (int i = 0; i < open->handed_out; i++) {
        arena_release(&open->measurements[i].arena);
    }
    omp_destroy_lock(&open->taking);
    let_go(open->first);
    arena_release(&open->batch.arena);
    free(open);
}

static struct open_batch *open_batch(struct dispatch *dispatch) {
    struct open_batch *open = memory_alloc(1, sizeof *open);
    struct batch *batch = &open->batch;
    *batch = (struct batch){.number = dispatch->next_batch++, .stride = 1};
    dispatch->work->begin(dispatch->work->context, batch);
    assert(batch->setup.scenario && batch->count > 0);
    open->measurements = ARENA_NEW(&batch->arena, struct measurements, batch->count);
    open->is_complete = ARENA_NEW(&batch->arena, bool, batch->count);
    omp_init_lock(&open->taking);
    open->holders = 1;
    if (batch->can_share) {
        open->first = dispatch->first;
    } else {
        let_go(dispatch->first);
        dispatch->first = open;
    }
    dispatch->first->holders++;
    return open;
}

/* Runs go out in order, so every run before a failed one has gone out too, and the first failure
 * is the same whatever the number of threads. */
static struct queued_run take_run(struct dispatch *dispatch) {
    struct queued_run run = {0};
    omp_set_lock(&dispatch->lock);
    if (!dispatch->failed && !dispatch->current &&
        dispatch->next_batch < dispatch->work->batch_count) {
        dispatch->current = open_batch(dispatch);
    }
    if (!dispatch->failed && dispatch->current) {
        run = (struct queued_run){dispatch->current, dispatch->current->handed_out++, NULL};
        const struct open_batch *first = run.open->first;
        run.model = first && run.index < first->shareable ? &first->measurements[run.index] : NULL;
        run.open->running++;
        if (run.open->handed_out == run.open->batch.count) {
            dispatch->current = NULL;
        }
    }
    omp_unset_lock(&dispatch->lock);
    return run;
}

static bool comes_first(const struct run_failure *a, const struct run_failure *b) {
    return a->batch != b->batch ? a->batch < b->batch : a->replication < b->replication;
}

/* True if that was the batch's last run. */
static bool return_run(struct dispatch *dispatch, struct queued_run run,
                       const struct run_failure *outcome) {
    struct open_batch *open = run.open;
    omp_set_lock(&dispatch->lock);
    if (outcome->end.verdict != RUN_COMPLETE) {
        open->spoiled = true;
        if (!dispatch->failed || comes_first(outcome, &dispatch->failure)) {
            dispatch->failure = *outcome;
        }
        dispatch->failed = true;
    }
    if (dispatch->listener.notify) {
        dispatch->listener.notify(dispatch->listener.context, ++dispatch->done,
                                  dispatch->work->run_count);
    }
    bool last = --open->running == 0 && open->handed_out == open->batch.count;
    omp_unset_lock(&dispatch->lock);
    return last;
}

static struct run_end obtain(struct queued_run run, struct simulator **simulator) {
    const struct batch *batch = &run.open->batch;
    struct measurements *measurements = &run.open->measurements[run.index];
    if (run.model &&
        batch->can_share(run.open->first->batch.setup.scenario, run.model, batch->setup.scenario)) {
        *measurements = *run.model;
        measurements->arena = (struct arena){0};
        return (struct run_end){.verdict = RUN_COMPLETE};
    }
    if (!*simulator) {
        *simulator = simulator_create();
    }
    return simulator_run(*simulator, batch->setup.scenario,
                         batch->first + run.index * batch->stride, NULL, measurements);
}

static void hand_over(const struct work *work, struct queued_run run) {
    struct open_batch *open = run.open;
    omp_set_lock(&open->taking);
    open->is_complete[run.index] = true;
    for (; open->taken < open->batch.count && open->is_complete[open->taken]; open->taken++) {
        work->take(work->context, &open->batch, &open->measurements[open->taken]);
        open->shareable +=
            open->shareable == open->taken && open->measurements[open->taken].tallies;
    }
    omp_unset_lock(&open->taking);
}

static void work_until_done(struct dispatch *dispatch, struct simulator **simulators) {
    for (struct queued_run run = take_run(dispatch); run.open; run = take_run(dispatch)) {
        const struct batch *batch = &run.open->batch;
        struct run_failure outcome = {batch->number, batch->first + run.index * batch->stride,
                                      obtain(run, &simulators[omp_get_thread_num()])};
        if (outcome.end.verdict == RUN_COMPLETE) {
            hand_over(dispatch->work, run);
        }
        if (!return_run(dispatch, run, &outcome)) {
            continue;
        }
        if (!run.open->spoiled) {
            dispatch->work->finish(dispatch->work->context, batch);
        }
        omp_set_lock(&dispatch->lock);
        let_go(run.open);
        omp_unset_lock(&dispatch->lock);
    }
}

bool runner_run(struct runner *runner, const struct work *work, struct run_failure *failure) {
    struct dispatch dispatch = {.work = work, .listener = runner->listener};
    omp_init_lock(&dispatch.lock);
#pragma omp parallel num_threads(runner->jobs)
    work_until_done(&dispatch, runner->simulators);
    omp_destroy_lock(&dispatch.lock);
    let_go(dispatch.current);
    let_go(dispatch.first);
    *failure = dispatch.failure;
    return !dispatch.failed;
}

static const char *describe(const struct run_failure *failure, const struct scenario *scenario,
                            struct arena *arena) {
    sim_time at = failure->end.at - failure->end.at % TIME_MILLISECOND;
    const char *when = arena_printf(arena, "%s into replication %d", format_time(at, arena),
                                    failure->replication + 1);
    if (failure->end.verdict == RUN_OUTGREW_LIMIT) {
        return arena_printf(arena,
                            "the run outgrew the limit of %s live requests, jobs and calls %s, "
                            "most of them here; add a timeout, a `backlog` or workers, or lower "
                            "the traffic or `%s`",
                            notation_value(UNIT_COUNT, SIMULATOR_MAX_LIVE, arena), when,
                            failure->end.at > scenario->duration ? "drain" : "duration");
    }
    return arena_printf(arena,
                        "the run stopped advancing %s, as work here repeats without taking time; "
                        "give it some `work`, latency or backoff",
                        when);
}

void run_failure_explain(const struct run_failure *failure, const char *file,
                         const struct setup *setup, const char *where,
                         struct diagnostics *diagnostics) {
    LOCAL_ARENA(arena);
    struct diagnostic diagnostic = {.file = file,
                                    .line = 1,
                                    .message = describe(failure, setup->scenario, &arena),
                                    .context = where};
    if (failure->end.culprit != NO_THING) {
        diagnostic.path = setup->scenario->things[failure->end.culprit].name;
        path_get(setup->written, diagnostic.path, &diagnostic.line);
        struct file_line at = file_line_of(file, setup->included, diagnostic.line);
        diagnostic.file = at.file;
        diagnostic.line = at.line;
    }
    diagnostics_add(diagnostics, diagnostic);
}
