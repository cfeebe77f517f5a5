/* The best cuts among all places would take quadratic time. So windows of every size propose
 * places, pruned dynamic programming (PELT) chooses among them, and each cut is then placed to the
 * call. */
#include "lab/import/change_points.h"

#include <math.h>

#include "sim/memory.h"

enum {
    CONTEXT = 8,         /* a window is compared with one so many times as long beside it */
    MAX_STARTS = 256,    /* that are kept in play for the last stretch */
    MEDIAN_REACH = 1000, /* calls by which a chosen cut may still move */
};

/* Calls `from` up to `to`, to be cut once. */
struct range {
    const struct sums *running;
    int from, to;
};

double change_penalty(int count) {
    return 1.5 * log(count) + 2;
}

static double likelihood_of(const struct sums *running, int from, int to) {
    return sums_likelihood(sums_between(running, from, to));
}

static double likelihood_if_cut(struct range range, int place) {
    return likelihood_of(range.running, range.from, place) +
           likelihood_of(range.running, place, range.to);
}

/* The likeliest cut within `reach` of a place inside the range. */
static int best_cut(struct range range, int near, int reach) {
    int best = near;
    double highest = -INFINITY;
    for (int place = MAX(range.from + 1, near - reach); place <= MIN(range.to - 1, near + reach);
         place++) {
        double likelihood = likelihood_if_cut(range, place);
        if (likelihood > highest) {
            highest = likelihood;
            best = place;
        }
    }
    return best;
}

/* Slides two windows along, and marks where the evidence that they differ peaks. */
static void propose(const struct sums *running, int count, int before, int after, bool *proposed) {
    int stride = MIN(before, after) / 2;
    double enough = change_penalty(count) / 2;
    double previous = 0;
    bool rising = true;
    struct range last = {0};
    for (int place = stride; place < count + stride; place += stride) {
        struct range range = {running, MAX(0, place - before), MIN(count, place + after)};
        double evidence = place < count ? likelihood_if_cut(range, place) -
                                              likelihood_of(running, range.from, range.to)
                                        : 0;
        if (rising && evidence < previous && previous >= enough) {
            proposed[best_cut(last, place - stride, stride)] = true;
        }
        rising = evidence >= previous;
        previous = evidence;
        last = range;
    }
}

static GArray *propose_all(const struct sums *running, int count) {
    g_autofree bool *proposed = memory_alloc((size_t)count + 1, sizeof *proposed);
    proposed[0] = proposed[count] = true;
    for (int width = 4; width <= count; width *= 2) {
        propose(running, count, width, CONTEXT * width, proposed);
        propose(running, count, CONTEXT * width, width, proposed);
    }
    GArray *places = g_array_new(false, false, sizeof(int));
    for (int place = 0; place <= count; place++) {
        if (proposed[place]) {
            g_array_append_val(places, place);
        }
    }
    return places;
}

/* The best way to cut the calls before one of the places. */
struct path {
    double score;
    int previous; /* the place where its last stretch starts */
};

/* The places where the last stretch may yet prove to start. */
struct starts {
    int count;
    int places[MAX_STARTS + 1];
    double scores[MAX_STARTS + 1];
};

/* A start that has fallen a whole penalty behind can never catch up. */
static void prune(struct starts *starts, double lowest) {
    int worst = 0;
    for (int i = 0; i < starts->count; i++) {
        worst = starts->scores[i] < starts->scores[worst] ? i : worst;
    }
    int kept = 0;
    for (int i = 0; i < starts->count; i++) {
        if (starts->scores[i] > lowest && (i != worst || starts->count < MAX_STARTS)) {
            starts->places[kept++] = starts->places[i];
        }
    }
    starts->count = kept;
}

/* Keeps those of the places that make the best cuts, and the two ends. */
static void choose(const struct sums *running, GArray *array, double penalty) {
    int *places = &g_array_index(array, int, 0);
    int count = (int)array->len;
    g_autofree struct path *paths = memory_alloc((size_t)count, sizeof *paths);
    struct starts starts = {.count = 1};
    for (int end = 1; end < count; end++) {
        paths[end].score = -INFINITY;
        for (int i = 0; i < starts.count; i++) {
            int start = starts.places[i];
            starts.scores[i] =
                paths[start].score + likelihood_of(running, places[start], places[end]);
            if (starts.scores[i] - penalty > paths[end].score) {
                paths[end] = (struct path){starts.scores[i] - penalty, start};
            }
        }
        prune(&starts, paths[end].score);
        starts.places[starts.count++] = end;
    }
    int first = count;
    for (int end = count - 1; end > 0; end = paths[end].previous) {
        places[--first] = places[end];
    }
    g_array_remove_range(array, 1, (guint)first - 1);
}

/* The likeliest cut hugs a fault's first failure, although the fault began some calls earlier if
 * only a share of them fail. The median of all cuts, weighted by likelihood, allows for that. */
static int median_cut(struct range range, int near) {
    int first = MAX(range.from + 1, near - MEDIAN_REACH);
    int count = MIN(range.to - 1, near + MEDIAN_REACH) - first + 1;
    g_autofree double *weights = memory_alloc((size_t)count, sizeof *weights);
    double highest = -INFINITY;
    for (int i = 0; i < count; i++) {
        weights[i] = likelihood_if_cut(range, first + i);
        highest = fmax(highest, weights[i]);
    }
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += (float)exp(fmax(weights[i] - highest, -50));
        weights[i] = total;
    }
    int median = 0;
    while (weights[median] < total / 2) {
        median++;
    }
    return first + median;
}

GArray *change_points_find(const struct sums *running, int count) {
    GArray *cuts = propose_all(running, count);
    /* Twice, since a cut that has moved can make its neighbour needless. */
    for (int round = 0; round < 2; round++) {
        choose(running, cuts, change_penalty(count));
        int *places = &g_array_index(cuts, int, 0);
        for (guint i = 1; i + 1 < cuts->len; i++) {
            places[i] =
                median_cut((struct range){running, places[i - 1], places[i + 1]}, places[i]);
        }
    }
    return cuts;
}
