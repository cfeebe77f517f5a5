#include "lab/traces/traffic.h"

#include <math.h>
#include <stdlib.h>

#include "lab/import/change_points.h"
#include "lab/import/durations.h"
#include "sim/memory.h"

enum { MOST_BINS = 400, MOST_PERIODS = 12, FEWEST_IN_A_STRETCH = 10 };

/* A rate must change by this factor to be worth a line. */
#define WORTH_A_PERIOD 1.2

/* The evidence that one route needs to change when all the traffic does. */
#define JOINT_PENALTY 1.5

/* Arrivals, counted in bins of whole seconds. */
struct influx {
    sim_time width, duration;
    int bins;
    int before[MOST_BINS + 1]; /* each bin */
    int period_count;
    int starts[MOST_BINS + 1]; /* the first bin of each period, and then `bins` */
};

static double seconds_between(const struct influx *influx, int from, int to) {
    return time_seconds(time_min(to * influx->width, influx->duration) - from * influx->width);
}

static double period_rate(const struct influx *influx, int period) {
    int from = influx->starts[period];
    int to = influx->starts[period + 1];
    return (influx->before[to] - influx->before[from]) / seconds_between(influx, from, to);
}

/* Of one route, or of all for NOWHERE. */
static void count_arrivals(const struct system *system, int route, struct influx *influx) {
    sim_time width = time_whole_second((system->duration - 1) / MOST_BINS) + TIME_SECOND;
    *influx = (struct influx){width, system->duration,
                              .bins = (int)((system->duration + width - 1) / width)};
    for (int i = 0; i < system->user_count; i++) {
        if (route == NOWHERE || system->users[i].route == route) {
            influx->before[MIN(system->users[i].start / width, influx->bins - 1) + 1]++;
        }
    }
    for (int i = 0; i < influx->bins; i++) {
        influx->before[i + 1] += influx->before[i];
    }
}

/* The cuts that make the arrivals likeliest, less the penalty at each. */
static void cut_periods(struct influx *influx, const double *penalties) {
    double scores[MOST_BINS + 1] = {0};
    int previous[MOST_BINS + 1] = {0};
    for (int to = 1; to <= influx->bins; to++) {
        scores[to] = -INFINITY;
        for (int from = 0; from < to; from++) {
            double score = scores[from] - (from ? penalties[from] : 0) +
                           weighted_log(influx->before[to] - influx->before[from],
                                        seconds_between(influx, from, to));
            if (score > scores[to] + 1e-6) {
                scores[to] = score;
                previous[to] = from;
            }
        }
    }
    for (int to = influx->bins; to > 0; to = previous[to]) {
        influx->period_count++;
    }
    for (int i = influx->period_count, to = influx->bins; i >= 0; i--, to = previous[to]) {
        influx->starts[i] = to;
    }
}

static void join_like_periods(struct influx *influx) {
    while (influx->period_count > 1) {
        int closest = 1;
        double least = INFINITY;
        for (int i = 1; i < influx->period_count; i++) {
            double a = period_rate(influx, i - 1);
            double b = period_rate(influx, i);
            double factor = (fmax(a, b) + 1e-9) / (fmin(a, b) + 1e-9);
            closest = factor < least ? i : closest;
            least = fmin(least, factor);
        }
        if (least >= WORTH_A_PERIOD && influx->period_count <= MOST_PERIODS) {
            return;
        }
        for (int i = closest; i < influx->period_count; i++) {
            influx->starts[i] = influx->starts[i + 1];
        }
        influx->period_count--;
    }
}

static void set_rates(const struct system *system, struct target *route,
                      const struct influx *influx) {
    route->rate_count = influx->period_count;
    route->rates = ARENA_NEW(system->arena, struct rate_change, route->rate_count);
    for (int i = 0; i < route->rate_count; i++) {
        double rate = period_rate(influx, i) / (route->logged ? 1 : system->sampled);
        route->rates[i] = (struct rate_change){influx->starts[i] * influx->width,
                                               system->too_brief ? 1 : round_significant(rate, 3)};
    }
}

void traffic_fit(struct system *system) {
    struct influx influx;
    double penalties[MOST_BINS + 1];
    for (int i = 0; i <= MOST_BINS; i++) {
        penalties[i] =
            system->too_brief ? INFINITY : change_penalty(MAX(system->user_count, MOST_BINS));
    }
    count_arrivals(system, NOWHERE, &influx);
    cut_periods(&influx, penalties);
    join_like_periods(&influx);
    for (int i = 1; i < influx.period_count; i++) {
        penalties[influx.starts[i]] = JOINT_PENALTY;
    }
    for (int route = 0; route < system->target_count; route++) {
        if (system->targets[route].users) {
            count_arrivals(system, route, &influx);
            cut_periods(&influx, penalties);
            join_like_periods(&influx);
            set_rates(system, &system->targets[route], &influx);
        }
    }
}

bool traffic_surges(const struct system *system, sim_time from, sim_time to) {
    for (int route = 0; route < system->target_count; route++) {
        const struct target *target = &system->targets[route];
        double lowest = INFINITY;
        double then = 0;
        for (int i = 0; i < target->rate_count; i++) {
            bool overlaps = target->rates[i].from < to &&
                            (i + 1 == target->rate_count || target->rates[i + 1].from > from);
            lowest = fmin(lowest, target->rates[i].rate);
            then = overlaps ? fmax(then, target->rates[i].rate) : then;
        }
        if (then > WORTH_A_PERIOD * lowest) {
            return true;
        }
    }
    return false;
}

static void add_cut(const struct system *system, struct lengths *cuts, sim_time time) {
    if (time > 0 && time < system->duration) {
        lengths_add(cuts, time);
    }
}

struct lengths traffic_cuts(const struct system *system, struct arena *arena) {
    struct lengths all = {0};
    lengths_add(&all, 0);
    lengths_add(&all, system->duration);
    for (int i = 0; i < system->target_count; i++) {
        const struct target *target = &system->targets[i];
        struct fitted_faults faults =
            target->service == NOWHERE ? target->faults : system->services[target->service].faults;
        for (int j = 0; j < faults.count; j++) {
            add_cut(system, &all, faults.items[j].at);
            add_cut(system, &all, faults.items[j].at + faults.items[j].lasts);
        }
        for (int j = 0; j < target->rate_count; j++) {
            add_cut(system, &all, target->rates[j].from);
        }
    }
    lengths_sort(&all);
    /* A brief stretch would have too few traces to stand for it. */
    int most = CLAMP(system->recording->trace_count / FEWEST_IN_A_STRETCH, 10, MOST_BINS);
    struct lengths cuts = {1, .items = ARENA_NEW(arena, struct length, all.count)};
    for (int i = 1; i < all.count; i++) {
        if (all.items[i].time - cuts.items[cuts.count - 1].time > system->duration / most) {
            cuts.items[cuts.count++] = all.items[i];
        }
    }
    cuts.items[cuts.count - 1].time = system->duration;
    lengths_release(&all);
    return cuts;
}

int traffic_stretch_at(const struct lengths *cuts, sim_time time) {
    int stretch = 0;
    for (int last = cuts->count - 2; stretch < last;) {
        int middle = (stretch + last + 1) / 2;
        if (cuts->items[middle].time <= time) {
            stretch = middle;
        } else {
            last = middle - 1;
        }
    }
    return stretch;
}

void traffic_follow_log(struct system *system) {
    struct lengths cuts = traffic_cuts(system, system->arena);
    for (int i = 0; i < system->target_count; i++) {
        struct target *route = &system->targets[i];
        if (route->logged) {
            route->rate_count = cuts.count - 1;
            route->rates = ARENA_NEW(system->arena, struct rate_change, route->rate_count);
            for (int j = 0; j < route->rate_count; j++) {
                route->rates[j].from = cuts.items[j].time;
            }
        }
    }
    for (int i = 0; i < system->user_count; i++) {
        const struct target *route = &system->targets[system->users[i].route];
        int stretch = traffic_stretch_at(&cuts, system->users[i].start);
        if (route->logged) {
            route->rates[stretch].rate +=
                1 / time_seconds(cuts.items[stretch + 1].time - cuts.items[stretch].time);
        }
    }
}
