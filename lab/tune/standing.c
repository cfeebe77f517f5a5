#include "lab/tune/standing.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "lab/figures/notation.h"
#include "lab/study/safeguard.h"
#include "lab/tune/objective.h"

/* With fewer replications, a candidate's own spread says too little. */
enum { ENOUGH_FOR_SPREAD = 4 };

/* The usual noise is measured among rivals that resemble the leader. A stranger's is larger. */
#define WARINESS 2.0

/* For a check whose figure holds, but which stays undecided. */
#define DOUBT_SHORTFALL 0.01

/* Stands for the objective where a constraint's index is asked for. */
enum { OBJECTIVE = -1 };

/* libm's last digits differ between machines. */
static double normal_below(double score) {
    return (float)(0.5 * erfc(-score * M_SQRT1_2));
}

/* The mean of a normal variable's positive part. */
static double expected_excess(double mean, double error) {
    if (error == 0) {
        return fmax(mean, 0);
    }
    double score = mean / error;
    double density = (float)(exp(-score * score / 2) / sqrt(2 * M_PI));
    return fmax(0, mean * normal_below(score) + error * density);
}

static const struct estimate *figure_of(const struct candidate *candidate, int measure) {
    return measure == OBJECTIVE ? &candidate->objective : candidate->readings[measure].estimate;
}

/* Of `a` less `factor` times `b`, over the first replications. `b` may be null. */
static double variance_of(const struct estimate *a, const struct estimate *b, double factor,
                          int count) {
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < count; i++) {
        double pull = objective_pull(a, i) - (b ? factor * objective_pull(b, i) : 0);
        sum += pull;
        squares += pull * pull;
    }
    return count < 2 ? 0 : fmax(0, squares - sum * sum / count) / (count - 1);
}

/* The usual variance of a candidate's difference from the leader. */
static double usual_noise(const struct field *field, int measure, struct arena *scratch) {
    const struct estimate *leader = figure_of(field->leader, measure);
    double *variances = ARENA_NEW(scratch, double, field->candidates->len);
    size_t count = 0;
    for (unsigned i = 0; i < field->candidates->len; i++) {
        const struct candidate *candidate = field->candidates->pdata[i];
        if (candidate->done >= ENOUGH_FOR_SPREAD) {
            variances[count] =
                variance_of(figure_of(candidate, measure), leader, 1, candidate->done);
            count += variances[count] > 0;
        }
    }
    return count > 0 ? gsl_stats_median(variances, 1, count)
                     : variance_of(leader, NULL, 0, field->depth);
}

/* What a candidate's figure would be at the field's depth. */
struct forecast {
    double value, variance;
    double steadiness; /* how much it moves between replications, as a share of the leader's */
};

/* What luck acts on: a count or a time itself, and of a share the smaller part. */
static double size_of(const struct field *field, int measure, double value) {
    enum metric_unit unit = measure == OBJECTIVE
                                ? objective_unit(field->experiment)
                                : notation_unit(field->constraints[measure].check->metric);
    return fabs(unit == UNIT_SHARE ? fmin(value, 1 - value) : value);
}

static struct forecast forecast(const struct field *field, const struct candidate *candidate,
                                int measure, double noise) {
    const struct estimate *own = figure_of(candidate, measure);
    const struct estimate *leader = figure_of(field->leader, measure);
    int done = candidate->done;
    if (done == field->depth) {
        return (struct forecast){own->value, 0, 1};
    }
    double luck = 0;
    for (int i = 0; i < done; i++) {
        luck += objective_pull(leader, i) / done;
    }
    double steadiness =
        done < ENOUGH_FOR_SPREAD
            ? size_of(field, measure, own->value) / size_of(field, measure, leader->value + luck)
            : sqrt(variance_of(own, NULL, 0, done) / variance_of(leader, NULL, 0, done));
    steadiness = steadiness < 1 ? steadiness : 1;
    double variance = (WARINESS * noise + (done - 1) * variance_of(own, leader, 1, done)) / done;
    return (struct forecast){own->value - steadiness * luck,
                             variance * (1.0 / done - 1.0 / field->depth), steadiness};
}

/* A candidate's standing with one constraint. */
struct footing {
    bool holds;
    double chance, shortfall, clearance;
};

/* A share of exactly 0 or 1 is judged by Wilson's interval, which narrows with the count. */
static double unseen_share(const struct field *field, const struct estimate *own, double sign) {
    bool saturated = notation_unit(own->metric) == UNIT_SHARE && own->value == (sign > 0);
    double reach = saturated ? own->high - own->low : 0;
    return isnan(reach) ? 0 : reach * own->replications / field->confirmable;
}

static struct footing find_footing(const struct field *field, const struct candidate *candidate,
                                   int index, double noise) {
    const struct constraint *constraint = &field->constraints[index];
    const struct check *check = constraint->check;
    const struct reading *reading = &candidate->readings[index];
    const struct estimate *other =
        constraint->other
            ? objective_find(trial_figures(constraint->other->trials[constraint->condition]),
                             check->metric)
            : NULL;
    double bound = check->value * (other ? other->value : 1);
    bound = constraint->safeguard ? safeguard_bound(bound) : bound;
    double size = fabs(bound) + fabs(reading->estimate->value);
    if (isnan(size) && constraint->safeguard) {
        return (struct footing){true, 1, 0, INFINITY};
    }
    if (isnan(size)) {
        /* A sample may yet come, unless the point lacks the metric. */
        double hope = reading->estimate->metric ? 1.0 / (1 + candidate->done) : 0;
        return (struct footing){.chance = hope * hope, .shortfall = 1};
    }
    if (check->worst && isnan(reading->worst_miss) && !reading->doubted) {
        return (struct footing){true, 1, 0, INFINITY};
    }
    if (check->worst) {
        double miss = reading->doubted ? 1 : reading->worst_miss;
        return (struct footing){.shortfall = miss / (1 + miss + size)};
    }
    bool strict = check->comparison == COMPARE_MORE || check->comparison == COMPARE_LESS;
    double sign = check_wants_less(check) ? -1 : 1;
    struct forecast figure = forecast(field, candidate, index, noise);
    const struct candidate *model = candidate->done < ENOUGH_FOR_SPREAD ? field->leader : candidate;
    double variance = variance_of(figure_of(model, index), other, check->value, model->done);
    variance *= model == candidate ? 1 : figure.steadiness * figure.steadiness;
    /* A safeguard goes by the figure, and needs no room for an interval. */
    bool proven = !constraint->safeguard;
    double margin =
        sign * (figure.value - bound) - (proven ? unseen_share(field, reading->estimate, sign) : 0);
    double spare = margin - (proven ? field->caution * sqrt(variance) : 0);
    double error = sqrt(figure.variance + variance / field->depth);
    struct footing footing = {.holds = strict ? spare > 0 : spare >= 0};
    footing.chance = error > 0 ? normal_below(spare / error) : footing.holds;
    footing.shortfall = footing.holds || size == 0 ? 0 : -spare / size;
    footing.clearance = variance > 0 ? margin / sqrt(variance) : footing.holds ? INFINITY : 0;
    return reading->doubted && footing.holds ? (struct footing){.shortfall = DOUBT_SHORTFALL}
                                             : footing;
}

/* `noises` is indexed by measure, so it begins at OBJECTIVE. */
static struct standing assess(const struct field *field, const struct candidate *candidate,
                              const double *noises) {
    struct standing standing = {.feasible = true, .chance = 1, .clearance = INFINITY};
    double farthest = -1;
    for (int i = 0; i < field->constraint_count; i++) {
        struct footing footing = find_footing(field, candidate, i, noises[i]);
        standing.feasible &= footing.holds;
        standing.chance *= footing.chance;
        standing.shortfall += footing.shortfall;
        standing.clearance = fmin(standing.clearance, footing.clearance);
        if (!footing.holds && footing.shortfall > farthest) {
            farthest = footing.shortfall;
            standing.stopper = i;
        }
    }
    struct forecast figure = forecast(field, candidate, OBJECTIVE, noises[OBJECTIVE]);
    double lead = isnan(field->leader->objective.value) ? 0 : field->leader->objective.value;
    standing.gain = objective_sign(field->experiment) * (figure.value - lead);
    standing.error = sqrt(figure.variance);
    if (isnan(figure.value)) {
        /* Worse than missing every check. */
        return (struct standing){.shortfall = standing.shortfall + field->constraint_count + 1};
    }
    if (candidate->vetoed) {
        standing.feasible = false;
        standing.chance = 0;
    }
    return standing;
}

static double promise_of(const struct field *field, const struct candidate *candidate) {
    const struct standing *own = &candidate->standing;
    const struct standing *leader = &field->leader->standing;
    double tolerance = standings_tolerance(field);
    if (leader->feasible) {
        double hope = own->chance * expected_excess(own->gain, own->error);
        return hope > tolerance / 500 ? hope / sqrt(candidate->done) : 0;
    }
    /* First those that look feasible, by their gain; then those nearer to it than the leader. */
    if (own->feasible) {
        return own->gain == 0 ? 3 : 3 + own->gain / (fabs(own->gain) + tolerance);
    }
    if (own->shortfall < leader->shortfall) {
        return 1 + 1 / (1 + own->shortfall);
    }
    return own->chance > 0.01 ? own->chance : 0;
}

int standings_compare(const struct candidate *a, const struct candidate *b) {
    const struct standing *one = &a->standing;
    const struct standing *other = &b->standing;
    if (one->feasible != other->feasible) {
        return one->feasible ? -1 : 1;
    }
    if (!one->feasible && one->shortfall != other->shortfall) {
        return one->shortfall < other->shortfall ? -1 : 1;
    }
    return (one->gain < other->gain) - (one->gain > other->gain);
}

int standings_compare_pointed(const void *a, const void *b) {
    return standings_compare(*(struct candidate *const *)a, *(struct candidate *const *)b);
}

static struct candidate *assess_all(struct field *field) {
    LOCAL_ARENA(scratch);
    double *noises = ARENA_NEW(&scratch, double, field->constraint_count + 1);
    for (int measure = OBJECTIVE; measure < field->constraint_count; measure++) {
        noises[measure + 1] = usual_noise(field, measure, &scratch);
    }
    struct candidate *best = field->leader;
    best->standing = assess(field, best, noises + 1);
    for (unsigned i = 0; i < field->candidates->len; i++) {
        struct candidate *candidate = field->candidates->pdata[i];
        if (candidate->done > 0) {
            candidate->standing = assess(field, candidate, noises + 1);
            candidate->standing.promise = promise_of(field, candidate);
        }
        if (candidate->done == field->depth && standings_compare(candidate, best) < 0) {
            best = candidate;
        }
    }
    return best;
}

void standings_update(struct field *field) {
    if (field->broken) {
        return;
    }
    struct candidate *best = assess_all(field);
    if (best != field->leader) {
        field->leader = best;
        assess_all(field);
    }
}

double standings_noise(const struct field *field, const struct candidate *candidate) {
    return sqrt(variance_of(&candidate->objective, &field->leader->objective, 1, candidate->done) /
                candidate->done);
}

double standings_tolerance(const struct field *field) {
    double value = field->leader->objective.value;
    return tolerance_of(objective_unit(field->experiment), isnan(value) ? 0 : value);
}

double standings_clearance_for(int replications, double spare) {
    return (estimator_student(&(struct estimator){0}, replications) + spare) / sqrt(replications);
}

bool standing_is_within(const struct candidate *candidate, double tolerance) {
    return candidate->standing.feasible && candidate->standing.gain >= -tolerance;
}

bool standing_is_clear(const struct candidate *candidate, double tolerance) {
    const struct standing *standing = &candidate->standing;
    double spare = standing->gain + tolerance;
    bool bad = standing->chance < 0.02 || spare < -2 * standing->error;
    bool good = standing->chance > 0.98 && spare >= 2 * standing->error && candidate->done >= 4;
    return candidate->done > 0 && (bad || good);
}
