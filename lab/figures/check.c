#include "lab/figures/check.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lab/figures/notation.h"
#include "lab/figures/phrases.h"
#include "lab/spec/links.h"

/* How many may go unserved beside a mean or a maximum. */
#define UNSERVED_ALLOWED 0.01

enum { MOST_REPLICATIONS_SUGGESTED = 1000000, MOST_DIGITS = 8 };

const char *const verdict_names[VERDICT_COUNT] = {"passed", "undecided", "failed"};

struct judging {
    const struct experiment *experiment;
    int condition;
    const struct check *check;
    const struct estimate *own;
    const struct estimate *other; /* or null */
    const struct metric *metric;
    struct arena *arena;
    struct check_result result;
};

bool check_covers(const struct check *check, int condition) {
    return check->condition == EVERY_CONDITION || check->condition == condition;
}

static bool holds(const struct check *check, double margin) {
    if (margin == 0) {
        return check->comparison == COMPARE_AT_MOST || check->comparison == COMPARE_AT_LEAST;
    }
    return (margin < 0) == check_wants_less(check);
}

static double own_figure(const struct estimate *estimate, int replication) {
    bool known = estimate->values && replication < estimate->replications;
    return known ? estimate->values[replication] : NAN;
}

static double bound_in(const struct judging *judging, int replication) {
    double times = judging->other ? own_figure(judging->other, replication) : 1;
    return estimate_round(judging->check->value * times);
}

struct misses {
    int sampled, missed;
};

static struct misses find_worst_replication(struct judging *judging) {
    struct misses misses = {0};
    double worst = -INFINITY;
    for (int i = 0; i < judging->own->replications; i++) {
        double margin = estimate_gap(own_figure(judging->own, i), bound_in(judging, i));
        if (isnan(margin)) {
            continue;
        }
        misses.sampled++;
        misses.missed += !holds(judging->check, margin);
        double badness = check_wants_less(judging->check) ? margin : -margin;
        if (badness > worst) {
            worst = badness;
            judging->result.worst_replication = i + 1;
        }
    }
    return misses;
}

static const char *how_far(const struct judging *judging) {
    double margin = judging->result.margin.value;
    if (margin == 0) {
        return "exactly at the bound, which the check excludes";
    }
    bool at_least = margin > 0 && judging->result.figure.at_least;
    return arena_printf(judging->arena, "%s%s too %s", at_least ? "at least " : "",
                        notation_gap(judging->metric->unit, margin, judging->arena),
                        margin > 0 ? "high" : "low");
}

static void judge_worst(struct judging *judging, struct misses misses) {
    struct check_result *result = &judging->result;
    if (misses.sampled == 0) {
        result->reason = "no replication had a sample at both points";
        return;
    }
    int worst = result->worst_replication - 1;
    result->figure = (struct interval){own_figure(judging->own, worst), NAN, NAN,
                                       judging->own->caveats.worst_ceiling > 0};
    result->bound = bound_in(judging, worst);
    result->margin.value = estimate_gap(result->figure.value, result->bound);
    if (misses.missed > 0) {
        result->verdict = VERDICT_FAILED;
        result->reason =
            arena_printf(judging->arena, "missed in %d of %d replications, at worst %s",
                         misses.missed, misses.sampled, how_far(judging));
        return;
    }
    /* The rate of misses at which so many clean runs have a chance of 5%. */
    float rate = (float)(1 - pow(0.05, 1.0 / misses.sampled));
    result->verdict = VERDICT_PASSED;
    result->reason = arena_printf(judging->arena, "up to %s of runs could still miss",
                                  notation_digits(UNIT_SHARE, rate, 2, judging->arena));
}

static bool is_saturated(const struct judging *judging, const struct estimate *estimate) {
    if (judging->metric->unit == UNIT_COUNT) {
        return estimate->value == 0;
    }
    return metric_is_share_of_count(judging->metric) &&
           (estimate->value == 0 || estimate->value == 1);
}

/* With a sample from so many replications, a Student interval has shrunk by the factor. */
static double sampled_to_shrink(int sampled, double factor) {
    struct estimator estimator = {0};
    double spread = factor * sqrt(sampled) / estimator_student(&estimator, sampled);
    double needed = fmax(sampled + 1, ceil(spread * spread * 3.84));
    while (needed < 100 && sqrt(needed) < spread * estimator_student(&estimator, (int)needed)) {
        needed++;
    }
    return needed;
}

/* Supposes that the figure stays where it is. 0 if no number within reach would do. */
static int replications_to_settle(const struct judging *judging) {
    const struct estimate *own = judging->own;
    struct interval margin = judging->result.margin;
    double reach = margin.value > 0 ? margin.value - margin.low : margin.high - margin.value;
    if (margin.value == 0) {
        return 0;
    }
    double factor = fmax(1, reach / fabs(margin.value));
    /* Wilson's interval narrows with the count itself, not with its root. */
    bool wilson =
        is_saturated(judging, own) && (!judging->other || is_saturated(judging, judging->other));
    double odds = judging->metric->unit == UNIT_COUNT
                      ? 1
                      : fmax(1 - fabs(margin.value), 0) / (1 - fmin(reach, 0.99));
    double sampled = wilson ? own->sampled * factor * fmax(odds, 1) + 1
                            : sampled_to_shrink(own->sampled, factor);
    double needed = sampled * own->replications / own->sampled;
    if (!(needed <= MOST_REPLICATIONS_SUGGESTED)) {
        return 0;
    }
    int step = 1;
    while (needed > 100 * step) {
        step *= 10;
    }
    return (int)ceil(needed / step) * step;
}

static void explain_straddle(struct judging *judging) {
    struct check_result *result = &judging->result;
    const char *cause = "the interval includes the bound";
    if (is_saturated(judging, judging->own)) {
        cause = judging->own->value == 1 ? "none missed, but too few were seen to prove it"
                                         : "none was seen, but too few were tried to prove it";
    }
    result->replications_needed = replications_to_settle(judging);
    const char *remedy = "it is too close for more replications to settle";
    if (result->replications_needed > 0) {
        remedy = arena_printf(judging->arena, "about %d replications would settle it",
                              result->replications_needed);
    } else if (is_saturated(judging, judging->own) && !judging->other) {
        remedy = "no number of replications would: leave a margin, or use worst()";
    }
    result->reason = arena_printf(judging->arena, "%s; %s", cause, remedy);
}

/* The percentile that has too few samples to bound the margin at that end, or null. */
static const struct estimate *scant_at(const struct judging *judging, bool upper_end) {
    struct interval margin = judging->result.margin;
    if (judging->other && margin.low == margin.high) {
        return NULL; /* every pair differs alike */
    }
    const struct estimate *rising = upper_end ? judging->own : judging->other;
    const struct estimate *falling = upper_end ? judging->other : judging->own;
    if (rising && rising->scant_samples > 0) {
        return rising;
    }
    bool open_below = falling && falling->scant_samples > 0 &&
                      falling->scant_samples < samples_to_bound(1 - judging->metric->rank);
    return open_below ? falling : NULL;
}

static void explain_scant(struct judging *judging, const struct estimate *scant) {
    struct check_result *result = &judging->result;
    double samples = samples_to_bound(judging->metric->rank);
    /* A tenth more, as the number of samples is random too. */
    result->replications_needed =
        (int)ceil(1.1 * samples * scant->replications / scant->scant_samples);
    result->reason = arena_printf(
        judging->arena, "%d samples cannot bound %s, which takes %.0f; try about %d replications",
        scant->scant_samples, judging->metric->name, samples, result->replications_needed);
}

static void judge_interval(struct judging *judging) {
    struct check_result *result = &judging->result;
    const struct estimate *own = judging->own;
    double bound =
        estimate_round(judging->check->value * (judging->other ? judging->other->value : 1));
    result->figure = estimate_interval(own);
    result->bound = bound;
    result->margin =
        judging->other
            ? estimate_difference(own, judging->other, judging->check->value)
            : (struct interval){estimate_gap(own->value, bound), estimate_gap(own->low, bound),
                                estimate_gap(own->high, bound), false};
    if (isnan(result->margin.low) || own->sampled < 2) {
        result->replications_needed = own->replications > 1 ? 5 * own->replications : 5;
        result->reason = arena_printf(
            judging->arena, "an interval needs samples from two replications; try about %d",
            result->replications_needed);
        return;
    }
    bool low_holds = holds(judging->check, result->margin.low);
    /* A verdict would rest on the end that faces the bound. */
    bool below_bound =
        holds(judging->check, result->margin.value) == check_wants_less(judging->check);
    const struct estimate *scant = scant_at(judging, below_bound);
    if (scant) {
        explain_scant(judging, scant);
    } else if (low_holds != holds(judging->check, result->margin.high)) {
        explain_straddle(judging);
    } else if (low_holds) {
        result->verdict = VERDICT_PASSED;
    } else {
        result->verdict = VERDICT_FAILED;
        result->reason = how_far(judging);
    }
}

static void doubt_calm_runs(struct judging *judging, const struct figures *figures) {
    struct check_result *result = &judging->result;
    int replications = judging->own->replications;
    if (!figures->calm_fault) {
        return;
    }
    result->verdict = VERDICT_UNDECIDED;
    result->replications_needed = figures->calm_fault_touched > 0 ? 5 * replications : 0;
    result->reason = arena_printf(
        judging->arena,
        "the fault %s touched the counted time of %d of %d replications, and %s nothing about it; "
        "%s",
        figures->calm_fault, figures->calm_fault_touched, replications,
        figures->calm_fault_touched < replications ? "calm runs prove" : "one incident proves",
        result->replications_needed
            ? arena_printf(judging->arena, "try about %d", result->replications_needed)
            : "lengthen `duration` or bring the fault forward");
}

static void withhold_verdict(struct judging *judging, const char *reason) {
    judging->result.verdict = VERDICT_UNDECIDED;
    judging->result.replications_needed = 0;
    judging->result.reason = reason;
}

/* How much higher the figure would be if its cut samples had gone on for ever. */
static double rise_of(const struct judging *judging, const struct estimate *estimate) {
    if (!judging->check->worst) {
        return estimate->caveats.rise;
    }
    double ceiling = estimate->caveats.worst_ceiling;
    double figure = judging->other ? estimate->min : judging->result.figure.value;
    return ceiling > 0 ? fmax(ceiling - figure, 0) : 0;
}

static const char *what_was_cut(const struct metric *metric) {
    switch (metric->cut) {
    case TOTAL_UNDETECTED:
        return "a fault was never detected, and counts only for as long as it lasted; see "
               "`detected`";
    case TOTAL_CUT_OPENINGS:
    case TOTAL_CUT_RECOVERIES:
        return "a circuit was still open when the run ended; a longer `drain` follows it further";
    case TOTAL_CUT_WAITS:
        return "some had no worker yet when the run ended; a longer `drain` follows them further";
    default:
        return "some work was unfinished when the run ended; a longer `drain` follows it further";
    }
}

static void doubt_cut_samples(struct judging *judging) {
    const struct check *check = judging->check;
    struct interval margin = judging->result.margin;
    bool is_below = holds(check, margin.value) == check_wants_less(check);
    const struct estimate *rising = is_below ? judging->own : judging->other;
    double rise = rising ? rise_of(judging, rising) : 0;
    if (!(rise > 0) || (!is_below && check->value == 0)) {
        return;
    }
    double facing = is_below ? fmax(margin.value, margin.high) : fmin(margin.value, margin.low);
    double farthest = is_below ? facing + rise : facing - check->value * rise;
    if (holds(check, farthest) != holds(check, margin.value)) {
        withhold_verdict(judging, arena_printf(judging->arena, "%s is only a lower bound: %s",
                                               is_below ? "this" : "the other point's figure",
                                               what_was_cut(judging->metric)));
    }
}

/* Whether `guard` is a lower bound on how many of the check's requests are served, in its selection
 * or in the whole run. The requests of a pool are those of its flows, and a provider's those of its
 * callers. */
static bool bounds_service(const struct judging *judging, const struct check *guard) {
    const struct check *check = judging->check;
    const struct metric *share = metric_of_path(guard->metric);
    const char *suffix = strchr(guard->metric, '@');
    if (guard->point != check->point || !check_covers(guard, judging->condition) ||
        check_wants_less(guard) || share->form != FORM_RATIO || share->out_of != TOTAL_REQUESTS ||
        (suffix && g_strcmp0(suffix, strchr(check->metric, '@')) != 0)) {
        return false;
    }
    const char *name = metric_thing(guard->metric, judging->arena);
    const struct scenario *scenario = judging->experiment->base.scenario;
    const struct thing *checked =
        thing_named(scenario, metric_thing(check->metric, judging->arena));
    const struct thing *caller = thing_named(scenario, name);
    if (checked && caller && checked->kind == THING_PROVIDER) {
        return links_follow(scenario, links_of(scenario, judging->arena),
                            (int)(caller - scenario->things), LINK_WAITS, LINKS_FORWARD,
                            judging->arena)[checked - scenario->things];
    }
    if (judging->metric->subject == SUBJECT_POOL && caller && caller->kind == THING_FLOW &&
        caller->flow.pool != NO_THING) {
        name = scenario->things[caller->flow.pool].name;
    }
    return g_str_has_prefix(check->metric, name) && check->metric[strlen(name)] == '.';
}

/* Failing is fast. */
static void doubt_unserved(struct judging *judging) {
    const struct metric *metric = judging->metric;
    double unserved = judging->own->caveats.unserved;
    double allowed = metric->form == FORM_PERCENTILE ? 1 - metric->rank : UNSERVED_ALLOWED;
    if (judging->result.verdict == VERDICT_FAILED || !metric_is_latency(metric) ||
        !check_wants_less(judging->check) || unserved <= estimate_round(allowed)) {
        return;
    }
    for (int i = 0; i < judging->experiment->check_count; i++) {
        if (bounds_service(judging, &judging->experiment->checks[i])) {
            return;
        }
    }
    struct arena *arena = judging->arena;
    const char *success = notation_success_beside(judging->check->metric, arena);
    withhold_verdict(judging,
                     arena_printf(arena,
                                  "%s went unserved, and failing is fast; add a check that puts a "
                                  "lower bound on %s",
                                  notation_value(UNIT_SHARE, unserved, arena),
                                  success ? success : "the success of its flows"));
}

/* Null if its backlogs had settled, or so nearly that twice what they lack would change nothing. */
static const char *unsettled_of(const struct judging *judging, const struct estimate *estimate) {
    struct interval margin = judging->result.margin;
    double shortfall = estimate->caveats.shortfall;
    double room = fmin(fabs(margin.value), fmin(fabs(margin.low), fabs(margin.high)));
    double moved = judging->metric->unit == UNIT_SHARE ? 1 - estimate->value : estimate->value;
    return shortfall == 0 || room < 2 * shortfall * moved ? estimate->caveats.unsettled : NULL;
}

static void doubt_unsettled(struct judging *judging) {
    const char *own = unsettled_of(judging, judging->own);
    const char *other = judging->other ? unsettled_of(judging, judging->other) : NULL;
    /* What is too bad already only gets worse as the backlog fills. */
    bool wants_better = judging->metric->better ==
                        (check_wants_less(judging->check) ? BETTER_LOWER : BETTER_HIGHER);
    bool shown_bad = judging->metric->better != BETTER_NEITHER &&
                     judging->result.verdict == (wants_better ? VERDICT_FAILED : VERDICT_PASSED);
    if (own && !shown_bad) {
        withhold_verdict(judging, own);
    } else if (other) {
        withhold_verdict(judging, arena_printf(judging->arena, "at the other point, %s", other));
    }
}

static void doubt_unseen(struct judging *judging) {
    const char *metric = judging->check->metric;
    bool own = judging->own->caveats.unseen;
    if (own || (judging->other && judging->other->caveats.unseen)) {
        withhold_verdict(
            judging,
            arena_printf(judging->arena,
                         "no request that could reach %.*s arrived%s%s, so nothing was tested; "
                         "give a `rate` or `users` to a flow that leads there",
                         (int)strcspn(metric, "."), metric,
                         strchr(metric, '@') ? " in that selection" : "",
                         own ? "" : " at the other point"));
    }
}

struct check_result check_judge(const struct experiment *experiment, const struct check *check,
                                int condition, const struct figures *own,
                                const struct figures *other, struct arena *arena) {
    const struct interval missing = {NAN, NAN, NAN, false};
    struct judging judging = {
        .experiment = experiment,
        .condition = condition,
        .check = check,
        .own = figures_answer(own, check->metric),
        .other = other ? figures_answer(other, check->metric) : NULL,
        .metric = metric_of_path(check->metric),
        .arena = arena,
        .result = {.text = check->text,
                   .metric = check->metric,
                   .worst = check->worst,
                   .line = check->line,
                   .verdict = VERDICT_UNDECIDED,
                   .figure = missing,
                   .bound = other ? NAN : estimate_round(check->value),
                   .margin = missing},
    };
    if (!judging.own || (other && !judging.other)) {
        judging.result.reason =
            arena_printf(arena, "%s has no %s under this condition",
                         judging.own ? "the other point" : "this point", check->metric);
        return judging.result;
    }
    struct misses misses = find_worst_replication(&judging);
    if (isnan(judging.own->value) || (judging.other && isnan(judging.other->value))) {
        judging.result.reason = arena_printf(
            arena, "%s has no sample%s%s", check->metric,
            isnan(judging.own->value) ? "" : " at the other point",
            judging.metric->needs_target ? "; it needs a `target`, and something to count" : "");
    } else {
        if (check->worst) {
            judge_worst(&judging, misses);
        } else {
            judge_interval(&judging);
        }
        /* Each overrules those before it, as its cause lies deeper. */
        doubt_unserved(&judging);
        doubt_cut_samples(&judging);
        doubt_unsettled(&judging);
        doubt_unseen(&judging);
    }
    doubt_calm_runs(&judging, other && !own->calm_fault ? other : own);
    return judging.result;
}

/* Enough that no number which differs from the bound looks like it. */
static int digits_to_tell_apart(const struct check_result *result, enum metric_unit unit,
                                struct arena *arena) {
    const double numbers[] = {result->figure.value, result->figure.low, result->figure.high};
    int digits = NOTATION_DIGITS;
    for (int i = 0; i < 3; i++) {
        while (digits < MOST_DIGITS && fabs(numbers[i] - result->bound) > 0 &&
               strcmp(notation_digits(unit, numbers[i], digits, arena),
                      notation_digits(unit, result->bound, digits, arena)) == 0) {
            digits++;
        }
    }
    return digits;
}

const char *check_figure_text(const struct check_result *result, struct arena *arena) {
    enum metric_unit unit = notation_unit(result->metric);
    int digits = digits_to_tell_apart(result, unit, arena);
    if (!result->other || isnan(result->bound)) {
        return notation_interval(unit, result->figure, digits, arena);
    }
    const char *against =
        arena_printf(arena, "%s against %s",
                     notation_marked(notation_digits(unit, result->figure.value, digits, arena),
                                     result->figure, arena),
                     notation_digits(unit, result->bound, digits, arena));
    if (isnan(result->margin.low)) {
        return against;
    }
    return arena_printf(arena, "%s (%s to %s)", against,
                        notation_change(unit, result->margin.low, arena),
                        notation_change(unit, result->margin.high, arena));
}
