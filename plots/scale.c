#include "plots/scale.h"

#include <glib.h>
#include <string.h>

#include "lab/figures/notation.h"

enum { MAX_LOG_TICKS = 128 };

/* Forgives the error of a division, so that 0.3 is three steps of 0.1. */
static const double SLACK = 1e-9;

void extent_reach(struct extent *extent, double value) {
    extent->low = fmin(extent->low, value);
    extent->high = fmax(extent->high, value);
}

void extent_add(struct extent *extent, double value) {
    extent_reach(extent, value);
    if (value > 0) {
        extent->least_positive = fmin(extent->least_positive, value);
    }
}

void extent_add_interval(struct extent *extent, struct interval interval) {
    extent_add(extent, interval.value);
    /* An interval that is wider than its value is cut off, so that the values keep their room. */
    if (!isnan(interval.low + interval.high)) {
        extent_reach(extent, fmax(interval.low, interval.value / 2));
        extent_reach(extent, fmin(interval.high, interval.value * 2));
    }
}

/* The least of 1, 2, 5, 10, 20 ... that is `rough` or more. */
static double round_step(double rough) {
    double decade = pow(10, floor(log10(rough)));
    double lead = rough / decade - SLACK;
    return decade * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

/* What a scale's labels count in, and what follows each. */
struct tick_unit {
    double worth;
    const char *ending;
};

static struct tick_unit wording_for(struct arena *arena, enum metric_unit unit, double largest) {
    const char *ending = unit == UNIT_PER_SECOND ? "/s" : unit == UNIT_FACTOR ? "×" : "";
    if (unit == UNIT_SECONDS) {
        return largest < 0.9995     ? (struct tick_unit){1e-3, " ms"}
               : largest < 180      ? (struct tick_unit){1, " s"}
               : largest < 3 * 3600 ? (struct tick_unit){60, " min"}
                                    : (struct tick_unit){3600, " h"};
    }
    if (unit == UNIT_SHARE) {
        return (struct tick_unit){0.01, "%"};
    }
    if (largest >= 1e5) {
        return largest >= 1e6 ? (struct tick_unit){1e6, arena_printf(arena, "M%s", ending)}
                              : (struct tick_unit){1e3, arena_printf(arena, "k%s", ending)};
    }
    return (struct tick_unit){1, ending};
}

static struct tick make_tick(struct arena *arena, double value, struct tick_unit wording) {
    char *digits = notation_grouped(fabs(value / wording.worth), 7, arena);
    for (size_t end = strlen(digits), whole = strcspn(digits, ".");
         end > whole && strchr("0.", digits[end - 1]); end--) {
        digits[end - 1] = '\0';
    }
    const char *sign = value < 0 && strcmp(digits, "0") != 0 ? "−" : "";
    bool bare = value == 0 && wording.ending[0] != '%';
    return (struct tick){value,
                         arena_printf(arena, "%s%s%s", sign, digits, bare ? "" : wording.ending)};
}

static void set_ticks(struct scale *scale, struct arena *arena, double step,
                      struct tick_unit wording) {
    double first = ceil(scale->low / step - SLACK);
    scale->tick_count = (int)(floor(scale->high / step + SLACK) - first) + 1;
    struct tick *ticks = ARENA_NEW(arena, struct tick, scale->tick_count);
    for (int i = 0; i < scale->tick_count; i++) {
        ticks[i] = make_tick(arena, (first + i) * step, wording);
    }
    scale->ticks = ticks;
}

static struct scale fit_linear(struct arena *arena, double low, double high, enum metric_unit unit,
                               int steps) {
    struct tick_unit wording = wording_for(arena, unit, fmax(fabs(low), fabs(high)));
    double step = round_step((high - low) / wording.worth / steps) * wording.worth;
    struct scale scale = {.low = floor(low / step + SLACK) * step,
                          .high = ceil(high / step - SLACK) * step};
    set_ticks(&scale, arena, step, wording);
    return scale;
}

/* Round values in rising order: `leads` times each power of ten, and for times also of a minute and
 * an hour. Gives the last that is at most `low`, up to the first that is at least `high`. */
static int log_ladder(double *rungs, double low, double high, bool time, const double *leads,
                      int lead_count) {
    static const struct {
        double worth, below;
    } clock[] = {{1, 50}, {60, 50 * 60}, {3600, INFINITY}};
    int count = 0;
    for (int part = time ? 0 : 2; part < 3; part++) {
        for (int i = part > 0 && time ? 0 : -15 * lead_count; i < 19 * lead_count; i++) {
            int lead = (i % lead_count + lead_count) % lead_count;
            int power = (i - lead) / lead_count;
            double value = leads[lead] * pow(10, power) * (time ? clock[part].worth : 1);
            if (value >= clock[part].below * (1 - SLACK)) {
                break;
            }
            count = value <= low * (1 + SLACK) ? 0 : count;
            rungs[count++] = value;
            if (value >= high * (1 - SLACK) || count == MAX_LOG_TICKS) {
                return count;
            }
        }
    }
    return count;
}

static struct scale fit_log(struct arena *arena, struct extent data, enum metric_unit unit,
                            int steps) {
    double rungs[MAX_LOG_TICKS] = {0};
    bool time = unit == UNIT_SECONDS;
    bool has_zero = data.low <= 0;
    double low = has_zero ? data.least_positive : data.low;
    int count = log_ladder(rungs, low, data.high, time, (double[]){1, 3}, 2);
    struct scale scale = {
        .low = has_zero ? 0 : rungs[0], .high = rungs[count - 1], .log_from = rungs[0]};
    if (count > steps + 1) {
        count = log_ladder(rungs, scale.log_from, scale.high, time, (double[]){1}, 1);
    }
    int stride = (count + steps + 1) / (steps + 2);
    struct tick *ticks = ARENA_NEW(arena, struct tick, count + 1);
    if (has_zero) {
        ticks[scale.tick_count++] = (struct tick){0, "0"};
    }
    for (int i = 0, inside = 0; i < count; i++) {
        if (rungs[i] >= scale.log_from * (1 - SLACK) && rungs[i] <= scale.high * (1 + SLACK) &&
            inside++ % stride == 0) {
            double size = time && rungs[i] >= 60 ? rungs[i] * 3 : rungs[i]; /* 1 min, not 60 s */
            ticks[scale.tick_count++] = make_tick(arena, rungs[i], wording_for(arena, unit, size));
        }
    }
    scale.ticks = ticks;
    return scale;
}

struct scale scale_fit(struct arena *arena, struct extent data, enum metric_unit unit,
                       enum scale_rule rule, int steps) {
    if (data.low > data.high) {
        data.low = data.high = 0;
    }
    double orders = unit == UNIT_SECONDS ? 40 : 200;
    if (rule != SCALE_LINEAR && unit != UNIT_SHARE && data.high > orders * data.least_positive) {
        return fit_log(arena, data, unit, steps);
    }
    /* No figure is negative, and no share is above the whole, though an interval may reach there.
     */
    double low = rule == SCALE_LINEAR ? fmin(data.low, 0) : fmax(data.low, 0);
    bool only_interval_above = unit == UNIT_SHARE && rule != SCALE_LINEAR;
    double high = only_interval_above ? fmin(data.high, 1) : fmax(data.high, 0);
    high = unit == UNIT_SHARE && high > 0 ? fmax(high, 0.01) : high;
    if (rule == SCALE_FROM_ZERO || (low > 0 && high - low < high * 1e-5)) {
        low = 0;
    }
    return fit_linear(arena, low, high > low ? high : low + 1, unit, steps);
}

struct scale scale_clock(struct arena *arena, double from, double to, int steps) {
    static const double clock_steps[] = {10,  15,   30,   60,   120,   300,   600,
                                         900, 1800, 3600, 7200, 10800, 21600, 43200};
    double rough = (to - from) / steps;
    double step = rough <= 5 ? round_step(rough) : 86400 * fmax(1, round_step(rough / 86400));
    for (int i = (int)G_N_ELEMENTS(clock_steps) - 1; rough > 5 && i >= 0; i--) {
        step = clock_steps[i] >= rough ? clock_steps[i] : step;
    }
    struct tick_unit wording = step >= 3600             ? (struct tick_unit){3600, " h"}
                               : step >= 60             ? (struct tick_unit){60, " min"}
                               : step >= 30 && to > 180 ? (struct tick_unit){60, " min"}
                               : to < 1                 ? (struct tick_unit){1e-3, " ms"}
                                                        : (struct tick_unit){1, " s"};
    struct scale scale = {.low = from, .high = to};
    set_ticks(&scale, arena, step, wording);
    return scale;
}

double scale_place(const struct scale *scale, double value) {
    if (isnan(value)) {
        return NAN;
    }
    value = CLAMP(value, scale->low, scale->high);
    double share = (value - scale->low) / (scale->high - scale->low);
    if (scale->log_from > 0) {
        double shelf = scale->low == 0 ? 0.14 : 0;
        share = value < scale->log_from ? shelf * value / scale->log_from
                                        : shelf + (1 - shelf) * log(value / scale->log_from) /
                                                      log(scale->high / scale->log_from);
    }
    return scale->from + share * (scale->to - scale->from);
}
