#include "lab/import/wander.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "lab/import/sums.h"
#include "sim/memory.h"

enum { BLOCK = 16, LONG_BLOCK = 4 * BLOCK };

/* Long blocks of independent calls differ half as much as short ones; with drift, about as much. */
#define DRIFT_RATIO 0.9

/* By chance, blocks of independent calls may differ this much more than their scatter predicts. */
#define SCATTER_MARGIN 1.15

/* Edges that drift does not make, in steps; and a height that it does not reach, in drifts. */
#define SHARP_EDGES 3.8
#define OUT_OF_REACH 10

/* How much slower the `length` successes from `place` are than as many before. */
static double step_at(const struct wander *wander, int place, int length) {
    const double *sum = wander->running + place;
    return (sum[length] - 2 * sum[0] + sum[-length]) / length;
}

/* A standard deviation, from the median so that the edges of real slowdowns do not count. */
static double usual_step(const struct wander *wander, int length) {
    int stride = MAX(1, length / 4);
    int count = (wander->successes - 2 * length) / stride + 1;
    g_autofree double *steps = memory_alloc((size_t)count, sizeof *steps);
    for (int i = 0; i < count; i++) {
        steps[i] = fabs(step_at(wander, length + i * stride, length));
    }
    return gsl_stats_median(steps, 1, (size_t)count) / NORMAL_QUARTILE;
}

struct wander wander_measure(const struct logged_call *calls, int count, struct arena *arena) {
    struct wander wander = {.running = ARENA_NEW(arena, double, count + 1)};
    double sum = 0;
    for (int i = 0; i < count; i++) {
        if (calls[i].outcome == CALL_OK) {
            sum += (float)log((double)time_max(calls[i].duration, TIME_MILLISECOND));
            wander.running[++wander.successes] = sum;
        }
    }
    if (wander.successes >= 8 * LONG_BLOCK) {
        wander.step = usual_step(&wander, BLOCK);
        if (usual_step(&wander, LONG_BLOCK) >= DRIFT_RATIO * wander.step) {
            double scatter = SCATTER_MARGIN * usual_step(&wander, 1) / sqrt(BLOCK);
            wander.drift = sqrt(fmax(0, wander.step * wander.step - scatter * scatter));
        }
    }
    return wander;
}

bool wander_explains(const struct wander *wander, int from, int to, double factor) {
    if (wander->drift == 0 || (float)log(factor) >= OUT_OF_REACH * wander->drift) {
        return false;
    }
    double rise = 0;
    int edges = 0;
    const int places[] = {from, to};
    for (int i = 0; i < 2; i++) {
        if (places[i] >= BLOCK && places[i] + BLOCK <= wander->successes) {
            rise += (i ? -1 : 1) * step_at(wander, places[i], BLOCK);
            edges++;
        }
    }
    return rise <= SHARP_EDGES * wander->step * sqrt(edges);
}
