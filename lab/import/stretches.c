#include "lab/import/stretches.h"

#include <math.h>

#include "lab/import/change_points.h"
#include "lab/import/durations.h"
#include "lab/import/wander.h"
#include "sim/memory.h"

/* A share of failures must also rise by this much to matter. */
#define MATERIAL_SHARE 0.01

static void measure(struct stretch *stretch, const struct logged_call *calls) {
    struct durations successes =
        durations_of(calls + stretch->from, stretch->to - stretch->from, SUCCESSES);
    stretch->p50 = durations_quantile(&successes, 0.5);
    stretch->p90 = durations_quantile(&successes, 0.9);
    durations_release(&successes);
}

bool materially_longer(sim_time a, sim_time b) {
    /* Logs mostly count whole milliseconds, in which 1 and 2 may be all but the same. */
    return (double)a >= MATERIAL_FACTOR * (double)b && a > b + TIME_MILLISECOND;
}

static bool share_is_higher(int hits, int count, int other_hits, int other_count, double needed) {
    if (count == 0 || other_count == 0) {
        return false;
    }
    double other = (double)other_hits / other_count;
    double halfway_to_all = (1 + other) / 2; /* where the factor would be out of reach */
    double material = fmax(other + MATERIAL_SHARE, fmin(MATERIAL_FACTOR * other, halfway_to_all));
    return (double)hits / count >= material &&
           evidence_of_shares(hits, count, other_hits, other_count) >= needed;
}

static bool fails_more(struct sums a, struct sums b, double needed) {
    return share_is_higher(a.hangs, a.calls, b.hangs, b.calls, needed) ||
           share_is_higher(a.errors, a.calls - a.hangs, b.errors, b.calls - b.hangs, needed);
}

static bool is_slower(const struct stretch *a, const struct stretch *b) {
    return materially_longer(a->p50, b->p50) || materially_longer(a->p90, b->p90);
}

static bool is_worse(const struct stretch *a, const struct stretch *b, double needed) {
    return fails_more(a->sums, b->sums, needed) ||
           (is_slower(a, b) &&
            a->sums.slowness * sums_successes(b->sums) >
                b->sums.slowness * sums_successes(a->sums) &&
            evidence_of_slowness(a->sums, b->sums) >= needed);
}

/* Wilson's upper bound, at three standard errors: a few lucky calls do not make it low. */
static double failure_bound(struct sums sums) {
    double failures = sums.hangs + sums.errors;
    double spread = 3 * sqrt(failures * (sums.calls - failures) / sums.calls + 9.0 / 4);
    return (failures + 9.0 / 2 + spread) / (sums.calls + 9);
}

static int compare_medians(const void *left, const void *right) {
    const struct stretch *a = left;
    const struct stretch *b = right;
    return a->p50 != b->p50 ? (a->p50 > b->p50) - (a->p50 < b->p50) : a->from - b->from;
}

/* The first of the stretches by which they hold more than a share of their successes. */
static const struct stretch *stretch_at(const struct stretch *stretches, int count, double share) {
    int successes = 0;
    for (int i = 0; i < count; i++) {
        successes += sums_successes(stretches[i].sums);
    }
    int i = 0;
    for (int seen = 0; i < count - 1; i++) {
        seen += sums_successes(stretches[i].sums);
        if (seen > share * successes) {
            break;
        }
    }
    return &stretches[i];
}

/* Of stretches in the order of their medians. A short, fast spell must not make all the rest a
 * slowdown, so the fastest tenth sets the pace only if it is twice as fast as the fastest third. */
static const struct stretch *usual_pace(const struct stretch *stretches, int count) {
    const struct stretch *tenth = stretch_at(stretches, count, 0.1);
    const struct stretch *third = stretch_at(stretches, count, 1.0 / 3);
    return third->p50 >= 2 * tenth->p50 ? tenth : third;
}

/* Health is not the commonest state, as a log is often cut around an incident. It is the fast end
 * of the stretches that fail least, whose sums are pooled. */
static struct stretch find_norm(const struct stretch *stretches, int count, double needed) {
    struct sums calmest = stretches[0].sums;
    for (int i = 1; i < count; i++) {
        if (failure_bound(stretches[i].sums) < failure_bound(calmest)) {
            calmest = stretches[i].sums;
        }
    }
    g_autofree struct stretch *calm = memory_alloc((size_t)count, sizeof *calm);
    int calm_count = 0;
    for (int i = 0; i < count; i++) {
        if (!fails_more(stretches[i].sums, calmest, needed)) {
            calm[calm_count++] = stretches[i];
        }
    }
    qsort(calm, (size_t)calm_count, sizeof *calm, compare_medians);
    const struct stretch *pace = usual_pace(calm, calm_count);
    struct stretch norm = {.p50 = pace->p50, .p90 = pace->p90};
    for (int i = 0; i < calm_count; i++) {
        if (!is_slower(&calm[i], &norm)) {
            norm.sums = sums_add(norm.sums, calm[i].sums);
        }
    }
    return norm;
}

/* Clears each run of faulty stretches that are only slow, and no slower than drift explains. */
static void excuse_drift(struct stretch *stretches, int count, const struct stretch *norm,
                         const struct wander *wander, double needed) {
    int successes = 0;
    for (int first = 0, past = 0; first < count; first = past) {
        int from = successes;
        bool fails = false;
        sim_time slowest = 0;
        for (; past < count && stretches[past].faulty == stretches[first].faulty; past++) {
            successes += sums_successes(stretches[past].sums);
            fails |= fails_more(stretches[past].sums, norm->sums, needed);
            slowest = time_max(slowest, stretches[past].p50);
        }
        double factor = (double)slowest / (double)time_max(1, norm->p50);
        bool excused = !fails && wander_explains(wander, from, successes, factor);
        for (int i = first; i < past; i++) {
            stretches[i].faulty &= !excused;
        }
    }
}

static void mark_faults(struct stretch *stretches, int count, const struct wander *wander,
                        double needed) {
    struct stretch norm = find_norm(stretches, count, needed);
    int healthy_successes = 0;
    for (int i = 0; i < count; i++) {
        stretches[i].faulty = is_worse(&stretches[i], &norm, needed);
        healthy_successes += stretches[i].faulty ? 0 : sums_successes(stretches[i].sums);
    }
    for (int i = 0; i < count && healthy_successes == 0; i++) {
        stretches[i].faulty = false;
    }
    excuse_drift(stretches, count, &norm, wander, needed);
}

/* A fault that worsens or eases stays two. What is joined keeps the longer part's percentiles. */
static void join_alike(GArray *array, double needed) {
    struct stretch *stretches = &g_array_index(array, struct stretch, 0);
    struct stretch *last = stretches;
    for (guint i = 1; i < array->len; i++) {
        struct stretch next = stretches[i];
        if (next.faulty != last->faulty ||
            (next.faulty && (is_worse(&next, last, needed) || is_worse(last, &next, needed)))) {
            *++last = next;
            continue;
        }
        if (next.sums.calls > last->sums.calls) {
            last->p50 = next.p50;
            last->p90 = next.p90;
        }
        last->to = next.to;
        last->sums = sums_add(last->sums, next.sums);
    }
    g_array_set_size(array, (guint)(last - stretches) + 1);
}

GArray *stretches_find(const struct logged_call *calls, int count) {
    LOCAL_ARENA(scratch);
    g_autofree struct sums *running = running_sums(calls, count);
    g_autoptr(GArray) cuts = change_points_find(running, count);
    GArray *stretches = g_array_new(false, false, sizeof(struct stretch));
    for (guint i = 0; i + 1 < cuts->len; i++) {
        struct stretch stretch = {.from = g_array_index(cuts, int, i),
                                  .to = g_array_index(cuts, int, i + 1)};
        stretch.sums = sums_between(running, stretch.from, stretch.to);
        measure(&stretch, calls);
        g_array_append_val(stretches, stretch);
    }
    /* The cuts have been paid for; what is left to show is in which respect a stretch differs. */
    double needed = fmax(EVIDENCE_CLEAR, change_penalty(count) / 2);
    struct wander wander = wander_measure(calls, count, &scratch);
    mark_faults(&g_array_index(stretches, struct stretch, 0), (int)stretches->len, &wander, needed);
    join_alike(stretches, needed);
    return stretches;
}
