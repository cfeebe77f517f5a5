#include "lab/study/trial.h"

#include <stdlib.h>

#include "lab/study/caveats.h"
#include "sim/memory.h"

struct tracked_metric {
    const char *name;
    struct metric_address address;
    struct observation *observations; /* one for each replication so far */
};

struct trial {
    const struct scenario *scenario;
    bool has_mishaps;
    int first, done;
    int metric_count;
    struct tracked_metric *metrics;
    int *faults_touched;
    struct caveat_log *caveats;
    struct arena arena;
    struct figures figures;
    struct arena figures_arena;
};

struct extension {
    struct trial *const *trials;
    int *behind; /* for each batch, the index of its trial */
    int replications;
};

struct trial *trial_create(const struct scenario *scenario, const char *const *metrics,
                           int metric_count, int first) {
    struct trial *trial = memory_alloc(1, sizeof *trial);
    *trial = (struct trial){
        .scenario = scenario, .has_mishaps = scenario_has_mishaps(scenario), .first = first};
    trial->metrics = ARENA_NEW(&trial->arena, struct tracked_metric, metric_count);
    trial->caveats = caveat_log_open(scenario, &trial->arena);
    struct suffix_list suffixes = suffixes_of(scenario, &trial->arena);
    for (int i = 0; i < metric_count; i++) {
        struct tracked_metric tracked = {.name = metrics[i]};
        if (metric_locate(scenario, suffixes, metrics[i], &tracked.address)) {
            trial->metrics[trial->metric_count++] = tracked;
            caveat_log_watch(trial->caveats, tracked.address);
        }
    }
    return trial;
}

void trial_free(struct trial *trial) {
    if (!trial) {
        return;
    }
    for (int i = 0; i < trial->metric_count; i++) {
        free(trial->metrics[i].observations);
    }
    arena_release(&trial->figures_arena);
    arena_release(&trial->arena);
    free(trial);
}

const struct figures *trial_figures(const struct trial *trial) {
    return &trial->figures;
}

static void keep_samples(struct frozen_histogram *samples, struct arena *arena) {
    samples->buckets =
        arena_copy(arena, samples->buckets, samples->bucket_count, sizeof *samples->buckets);
}

static void estimate_anew(struct trial *trial) {
    struct arena *arena = &trial->figures_arena;
    arena_release(arena);
    LOCAL_ARENA(scratch);
    struct estimator estimator = {0};
    struct estimate *estimates = ARENA_NEW(arena, struct estimate, trial->metric_count);
    for (int i = 0; i < trial->metric_count; i++) {
        const struct tracked_metric *tracked = &trial->metrics[i];
        struct series series = {tracked->address.metric, trial->done, tracked->observations,
                                .has_mishaps = trial->has_mishaps};
        series.pooled = series_pool(&series, &estimator, &scratch);
        estimates[i] = series_estimate(&series, &estimator, arena);
        estimates[i].metric = tracked->name;
        estimates[i].values = series_values(&series, arena);
        caveat_log_read(trial->caveats, tracked->address, &estimates[i].caveats, arena);
    }
    trial->figures = (struct figures){.count = trial->metric_count, .estimates = estimates};
    figures_index(&trial->figures, arena);
    figures_note_faults(&trial->figures, trial->scenario, trial->faults_touched, arena);
    estimator_release(&estimator);
}

static struct trial *trial_of(const struct extension *extension, const struct batch *batch) {
    return extension->trials[extension->behind[batch->number]];
}

static void begin_trial(void *context, struct batch *batch) {
    const struct extension *extension = context;
    struct trial *trial = trial_of(extension, batch);
    batch->setup.scenario = trial->scenario;
    batch->first = trial->first + trial->done;
    batch->count = extension->replications - trial->done;
    for (int i = 0; i < trial->metric_count; i++) {
        trial->metrics[i].observations = memory_resize(
            trial->metrics[i].observations, extension->replications, sizeof(struct observation));
    }
}

static void observe(void *context, const struct batch *batch, struct measurements *measurements) {
    struct trial *trial = trial_of(context, batch);
    for (int i = 0; i < trial->metric_count; i++) {
        struct metric_address address = trial->metrics[i].address;
        struct observation *observation = &trial->metrics[i].observations[trial->done];
        *observation = observation_of(
            trial->scenario, measurements_tally(measurements, address.thing, address.suffix),
            address);
        keep_samples(&observation->samples, &trial->arena);
        keep_samples(&observation->cut_samples, &trial->arena);
    }
    if (!trial->faults_touched) {
        trial->faults_touched = ARENA_NEW(&trial->arena, int, measurements->fault_count);
    }
    figures_count_faults(trial->faults_touched, measurements);
    caveat_log_add(trial->caveats, measurements);
    trial->done++;
    arena_release(&measurements->arena);
    *measurements = (struct measurements){0};
}

static void finish_trial(void *context, const struct batch *batch) {
    estimate_anew(trial_of(context, batch));
}

bool trials_extend(struct runner *runner, struct trial *const *trials, int count, int replications,
                   struct run_failure *failure) {
    struct extension extension = {trials, memory_alloc(count, sizeof(int)), replications};
    struct work work = {
        .context = &extension, .begin = begin_trial, .take = observe, .finish = finish_trial};
    for (int i = 0; i < count; i++) {
        if (trials[i]->done < replications) {
            extension.behind[work.batch_count++] = i;
            work.run_count += replications - trials[i]->done;
        }
    }
    bool completed = runner_run(runner, &work, failure);
    if (!completed) {
        failure->batch = extension.behind[failure->batch];
    }
    free(extension.behind);
    return completed;
}
