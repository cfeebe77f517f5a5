#include "lab/import/fitter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/import/latency_fit.h"
#include "lab/import/rate_fit.h"
#include "lab/import/stretches.h"
#include "lab/spec/caps.h"
#include "sim/memory.h"

/* Some calls, in any order. */
struct call_sample {
    struct sums sums;
    struct durations answers;
};

struct fitter {
    struct fit *fit;
    struct logged_call *calls; /* counting from the log's first */
    struct call_sample healthy;
};

static double share_of(int part, int whole) {
    return whole ? (double)part / whole : 0;
}

static double unanswered_share(struct sums sums) {
    return share_of(sums.hangs, sums.calls);
}

static double error_share(struct sums sums) {
    return round_significant(share_of(sums.errors, sums.calls - sums.hangs), 3);
}

/* The calls that went unanswered although the latency does not explain it. */
static double hang_share(struct sums sums, const struct random_time *latency, sim_time timeout) {
    double slow = (float)random_time_share_from(latency, timeout);
    double excess = unanswered_share(sums) - slow;
    if (sums.hangs == sums.calls) {
        return 1;
    }
    /* Less than half a call, or than the rounding of a percentile that was set to explain them. */
    bool is_noise = excess * sums.calls < 0.5 || (slow >= 0.0005 && excess <= 0.0005);
    return is_noise ? 0 : round_significant(excess / (1 - slow), 3);
}

static struct symptoms logged_symptoms(const struct call_sample *sample, sim_time length) {
    bool answered = sample->answers.count > 0;
    return (struct symptoms){
        .rate = sample->sums.calls / time_seconds(length),
        .timeouts = unanswered_share(sample->sums),
        .errors = share_of(sample->sums.errors, sample->sums.calls),
        .p50 = answered ? durations_quantile(&sample->answers, 0.5) : TIME_NEVER,
        .p95 = answered ? durations_quantile(&sample->answers, 0.95) : TIME_NEVER,
        .p99 = answered ? durations_quantile(&sample->answers, 0.99) : TIME_NEVER,
    };
}

static struct symptoms modelled_symptoms(const struct behaviour *behaviour, sim_time timeout,
                                         double rate) {
    const struct random_time *latency = &behaviour->latency;
    double in_time = 1 - random_time_share_from(latency, timeout);
    double answered = in_time * (1 - behaviour->hang);
    struct symptoms symptoms = {rate,       1 - answered, answered * behaviour->errors,
                                TIME_NEVER, TIME_NEVER,   TIME_NEVER};
    if (answered > 0) {
        symptoms.p50 = time_round(random_time_quantile(latency, 0.5 * in_time));
        symptoms.p95 = time_round(random_time_quantile(latency, 0.95 * in_time));
        symptoms.p99 = time_round(random_time_quantile(latency, 0.99 * in_time));
    }
    return symptoms;
}

/* Errors often come much sooner than successes, and it is these that users wait for. So the
 * healthy latency is that of the successes alone, unless an endpoint has none. */
static void fit_health(struct fitter *fitter, const GArray *stretches) {
    struct fit *fit = fitter->fit;
    struct call_sample *healthy = &fitter->healthy;
    struct logged_call *calls = memory_alloc((size_t)fit->calls, sizeof *calls);
    for (guint i = 0; i < stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);
        if (!stretch->faulty) {
            memcpy(calls + healthy->sums.calls, fitter->calls + stretch->from,
                   (size_t)stretch->sums.calls * sizeof *calls);
            healthy->sums = sums_add(healthy->sums, stretch->sums);
        }
    }
    healthy->answers = durations_of(calls, healthy->sums.calls,
                                    sums_successes(healthy->sums) ? SUCCESSES : ANSWERS);
    free(calls);
    struct behaviour *behaviour = &fit->healthy.behaviour;
    behaviour->latency =
        healthy->answers.count
            ? latency_fit(&healthy->answers, unanswered_share(healthy->sums), fit->timeout.time)
            : (struct random_time){.kind = RANDOM_CONSTANT, .time = fit->timeout.time};
    behaviour->hang = hang_share(healthy->sums, &behaviour->latency, fit->timeout.time);
    behaviour->errors = error_share(healthy->sums);
    fit->healthy.calls = healthy->sums.calls;
}

/* Whether a percentile lies materially above or below the healthy one, beyond chance. */
static bool percentile_differs(const struct durations *answers, const struct durations *healthy,
                               double share) {
    double chance = 3 * sqrt(share * (1 - share) * (1.0 / answers->count + 1.0 / healthy->count));
    sim_time own = durations_quantile(answers, share);
    sim_time usual = durations_quantile(healthy, share);
    return (materially_longer(own, usual) && durations_quantile(answers, share - chance) > usual) ||
           (materially_longer(usual, own) && durations_quantile(answers, share + chance) < usual);
}

static bool latency_differs(const struct call_sample *fault, const struct call_sample *healthy) {
    return fault->answers.count >= FIT_FEWEST_SUCCESSES &&
           (percentile_differs(&fault->answers, &healthy->answers, 0.5) ||
            percentile_differs(&fault->answers, &healthy->answers, 0.9));
}

static void fit_effects(const struct fitter *fitter, const struct call_sample *sample,
                        struct regime *fault) {
    sim_time timeout = fitter->fit->timeout.time;
    struct sums own = sample->sums;
    struct sums usual = fitter->healthy.sums;
    struct behaviour *behaviour = &fault->behaviour;
    *behaviour = fitter->fit->healthy.behaviour;
    if (evidence_of_shares(own.errors, own.calls - own.hangs, usual.errors,
                           usual.calls - usual.hangs) >= EVIDENCE_CLEAR) {
        fault->effects |= FAULT_ERRORS;
        behaviour->errors = error_share(own);
    }
    bool hangs_differ =
        evidence_of_shares(own.hangs, own.calls, usual.hangs, usual.calls) >= EVIDENCE_CLEAR;
    /* A fault that neither errs nor hangs more was found by its latency. */
    if (sample->answers.count > 0 &&
        ((!fault->effects && !hangs_differ) || latency_differs(sample, &fitter->healthy))) {
        fault->effects |= FAULT_LATENCY;
        behaviour->latency = latency_fit(&sample->answers, unanswered_share(own), timeout);
    }
    double hang = hang_share(own, &behaviour->latency, timeout);
    if (hangs_differ && (hang != behaviour->hang || !fault->effects)) {
        fault->effects |= FAULT_HANG;
        behaviour->hang = hang;
    }
}

/* Halfway between a call and the one before it, to a tenth of a second in all but a brief log. */
static sim_time time_before(const struct fitter *fitter, int place) {
    const struct fit *fit = fitter->fit;
    if (place == 0 || place == fit->calls) {
        return place ? fit->duration : 0;
    }
    sim_time grain = fit->duration >= TIME_MINUTE ? TIME_SECOND / 10 : TIME_MILLISECOND;
    sim_time middle = (fitter->calls[place - 1].start + fitter->calls[place].start) / 2;
    return (middle + grain / 2) / grain * grain;
}

static void fit_fault(struct fitter *fitter, const struct stretch *stretch) {
    struct fit *fit = fitter->fit;
    struct regime fault = {.at = time_before(fitter, stretch->from), .calls = stretch->sums.calls};
    fault.lasts = time_max(TIME_MILLISECOND, time_before(fitter, stretch->to) - fault.at);
    struct call_sample sample = {
        stretch->sums, durations_of(fitter->calls + stretch->from, stretch->sums.calls, ANSWERS)};
    fit_effects(fitter, &sample, &fault);
    fault.logged = logged_symptoms(&sample, fault.lasts);
    durations_release(&sample.answers);
    fit->faults[fit->fault_count++] = fault;
}

static void predict(const struct fitter *fitter) {
    struct fit *fit = fitter->fit;
    struct regime *healthy = &fit->healthy;
    double healthy_calls = rate_expected_calls(fit, 0, fit->duration);
    healthy->lasts = fit->duration;
    for (int i = 0; i < fit->fault_count; i++) {
        struct regime *fault = &fit->faults[i];
        double calls = rate_expected_calls(fit, fault->at, fault->at + fault->lasts);
        fault->modelled = modelled_symptoms(&fault->behaviour, fit->timeout.time,
                                            calls / time_seconds(fault->lasts));
        healthy_calls -= calls;
        healthy->lasts -= fault->lasts;
    }
    healthy->lasts = time_max(TIME_MILLISECOND, healthy->lasts);
    healthy->logged = logged_symptoms(&fitter->healthy, healthy->lasts);
    healthy->modelled = modelled_symptoms(&healthy->behaviour, fit->timeout.time,
                                          fmax(0, healthy_calls) / time_seconds(healthy->lasts));
}

/* The calls in flight are a Poisson count. This is five standard deviations above its mean at the
 * highest rate and the longest wait. */
static int guess_workers(const struct fit *fit) {
    double rate = 0;
    for (int i = 0; i < fit->rate_count; i++) {
        rate = fmax(rate, fit->rates[i].rate);
    }
    double wait = 0;
    for (int i = -1; i < fit->fault_count; i++) {
        const struct behaviour *behaviour =
            i < 0 ? &fit->healthy.behaviour : &fit->faults[i].behaviour;
        wait = fmax(wait, behaviour->hang * (double)fit->timeout.time +
                              (1 - behaviour->hang) *
                                  (float)random_time_mean(&behaviour->latency, fit->timeout.time));
    }
    double in_flight = rate * wait / (double)TIME_SECOND;
    return (int)fmin(ceil(in_flight + 5 * sqrt(in_flight)) + 2, MAX_WORKERS);
}

static const char *fit_stretches(struct fitter *fitter, const GArray *stretches,
                                 struct arena *arena) {
    struct fit *fit = fitter->fit;
    int faults = 0;
    for (guint i = 0; i < stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);
        faults += stretch->faulty;
        fit->timeouts += stretch->sums.hangs;
        fit->errors += stretch->sums.errors;
    }
    if (faults > MAX_FAULTS) {
        return arena_printf(arena,
                            "the log shows %d faults, and a fitted experiment may have %d; fit a "
                            "shorter stretch of it",
                            faults, MAX_FAULTS);
    }
    fit_health(fitter, stretches);
    fit->faults = ARENA_NEW(arena, struct regime, faults);
    for (guint i = 0; i < stretches->len; i++) {
        if (g_array_index(stretches, struct stretch, i).faulty) {
            fit_fault(fitter, &g_array_index(stretches, struct stretch, i));
        }
    }
    rate_fit(fitter->calls, fit, arena);
    predict(fitter);
    fit->workers = guess_workers(fit);
    durations_release(&fitter->healthy.answers);
    return NULL;
}

const char *fit_refusal(const struct call_log *log, struct arena *arena) {
    int successes = 0;
    for (int i = 0; i < log->count; i++) {
        successes += log->calls[i].outcome == CALL_OK;
    }
    if (successes < FIT_FEWEST_SUCCESSES) {
        return arena_printf(arena,
                            "%d of the log's %d calls succeeded, and it takes %d to tell the "
                            "healthy latency; export a longer stretch, with healthy time in it",
                            successes, log->count, FIT_FEWEST_SUCCESSES);
    }
    sim_time span = log->calls[log->count - 1].start - log->calls[0].start;
    if (span < TIME_SECOND) {
        return "all the calls start within a second, which tells no rate; export a longer stretch, "
               "and check that the starts have kept all their digits";
    }
    return NULL;
}

static GArray *stretches_around(const struct logged_call *calls, int count, int from, int to) {
    struct sums *running = running_sums(calls, count);
    GArray *stretches = g_array_new(false, false, sizeof(struct stretch));
    const int cuts[] = {0, from, to, count};
    for (int i = 0; i < 3; i++) {
        struct stretch stretch = {cuts[i], cuts[i + 1], sums_between(running, cuts[i], cuts[i + 1]),
                                  .faulty = i == 1};
        g_array_append_val(stretches, stretch);
    }
    free(running);
    return stretches;
}

const char *fit_calls(const struct call_log *log, struct logged_call *calls, int count,
                      struct fit *fit, struct arena *arena) {
    return fit_calls_around(log, calls, count, 0, 0, fit, arena);
}

const char *fit_calls_around(const struct call_log *log, struct logged_call *calls, int count,
                             int from, int to, struct fit *fit, struct arena *arena) {
    sim_time span = log->calls[log->count - 1].start - log->calls[0].start;
    /* The last call is given the mean gap too. */
    sim_time duration =
        (span + span / (log->count - 1) + TIME_SECOND - 1) / TIME_SECOND * TIME_SECOND;
    *fit = (struct fit){.calls = count, .duration = duration};
    struct fitter fitter = {.fit = fit, .calls = calls};
    for (int i = 0; i < count; i++) {
        calls[i].start -= log->calls[0].start;
    }
    timeouts_recognise(calls, count);
    fit->timeout = timeout_fit(calls, count);
    GArray *stretches =
        to > from ? stretches_around(calls, count, from, to) : stretches_find(calls, count);
    const char *problem = fit_stretches(&fitter, stretches, arena);
    g_array_free(stretches, true);
    return problem;
}
