#include "lab/import/sums.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "sim/memory.h"

/* Blocks are the cube root of the count, up to this. Longer ones would hide short slowdowns. */
enum { LONGEST_BLOCK = 32 };

struct ranked {
    sim_time duration;
    int place; /* among the successes */
};

static int compare_ranked(const void *left, const void *right) {
    sim_time a = ((const struct ranked *)left)->duration;
    sim_time b = ((const struct ranked *)right)->duration;
    return (a > b) - (a < b);
}

/* Sets a score for each success in turn, and returns how many they are. */
static int score_successes(const struct logged_call *calls, int count, double *scores) {
    g_autofree struct ranked *ranked = memory_alloc((size_t)count, sizeof *ranked);
    int successes = 0;
    for (int i = 0; i < count; i++) {
        if (calls[i].outcome == CALL_OK) {
            ranked[successes] = (struct ranked){calls[i].duration, successes};
            successes++;
        }
    }
    qsort(ranked, (size_t)successes, sizeof *ranked, compare_ranked);
    for (int first = 0, past = 0; first < successes; first = past) {
        while (past < successes && ranked[past].duration == ranked[first].duration) {
            past++;
        }
        double score = (float)gsl_cdf_ugaussian_Pinv((first + past) / (2.0 * successes));
        for (int i = first; i < past; i++) {
            scores[ranked[i].place] = score;
        }
    }
    return successes;
}

/* Calls that queue behind one another are slow together, so sums of their scores wander further
 * than those of independent calls. Neighbouring blocks show by how much; the median of their
 * differences is blind to the few that straddle a real change. */
static double long_run_deviation(const double *scores, int count) {
    int length = 1;
    while (length < LONGEST_BLOCK && length * length * length < count) {
        length++;
    }
    int pairs = count / length - 1;
    if (pairs < 1) {
        return 1;
    }
    g_autofree double *differences = memory_alloc((size_t)pairs, sizeof *differences);
    for (int pair = 0; pair < pairs; pair++) {
        for (int i = pair * length; i < (pair + 1) * length; i++) {
            differences[pair] += scores[i] - scores[i + length];
        }
        differences[pair] = fabs(differences[pair]);
    }
    double median = gsl_stats_median(differences, 1, (size_t)pairs);
    return fmax(1, median / NORMAL_QUARTILE / sqrt(2.0 * length));
}

struct sums *running_sums(const struct logged_call *calls, int count) {
    g_autofree double *scores = memory_alloc((size_t)count, sizeof *scores);
    double deviation = long_run_deviation(scores, score_successes(calls, count, scores));
    struct sums *running = memory_alloc((size_t)count + 1, sizeof *running);
    for (int i = 0; i < count; i++) {
        struct sums call = {.calls = 1};
        if (calls[i].outcome == CALL_OK) {
            call.slowness = scores[sums_successes(running[i])] / deviation;
        } else {
            call.errors = calls[i].outcome == CALL_ERROR;
            call.hangs = !call.errors;
        }
        running[i + 1] = sums_add(running[i], call);
    }
    return running;
}

struct sums sums_between(const struct sums *running, int from, int to) {
    const struct sums *a = &running[from];
    const struct sums *b = &running[to];
    return (struct sums){to - from, b->hangs - a->hangs, b->errors - a->errors,
                         b->slowness - a->slowness};
}

struct sums sums_add(struct sums a, struct sums b) {
    return (struct sums){a.calls + b.calls, a.hangs + b.hangs, a.errors + b.errors,
                         a.slowness + b.slowness};
}

int sums_successes(struct sums sums) {
    return sums.calls - sums.hangs - sums.errors;
}

double weighted_log(double count, double total) {
    return count > 0 && count != total ? count * log(count / total) : 0;
}

static double slowness_likelihood(struct sums sums) {
    int successes = sums_successes(sums);
    return successes ? sums.slowness * sums.slowness / (2.0 * successes) : 0;
}

static double share_likelihood(int hits, int count) {
    return weighted_log(hits, count) + weighted_log(count - hits, count);
}

double sums_likelihood(struct sums sums) {
    return weighted_log(sums.hangs, sums.calls) + weighted_log(sums.errors, sums.calls) +
           weighted_log(sums_successes(sums), sums.calls) + slowness_likelihood(sums);
}

double evidence_of_shares(int hits_a, int count_a, int hits_b, int count_b) {
    return share_likelihood(hits_a, count_a) + share_likelihood(hits_b, count_b) -
           share_likelihood(hits_a + hits_b, count_a + count_b);
}

double evidence_of_slowness(struct sums a, struct sums b) {
    return slowness_likelihood(a) + slowness_likelihood(b) - slowness_likelihood(sums_add(a, b));
}
