#include "models/measure/meters.h"

#include <string.h>

enum { FEW_SLICES = 32 };

static bool has_selection(const struct meter_list *list, const struct meter *meter,
                          const bool *selected) {
    for (int i = 0; i < list->suffix_count; i++) {
        if (meter->selected[i] != selected[list->suffixes[i]]) {
            return false;
        }
    }
    return true;
}

static struct meter *find_meter(struct meter_list *list, const bool *selected,
                                struct arena *arena) {
    struct meter *meter = list->newest;
    while (meter && !has_selection(list, meter, selected)) {
        meter = meter->older;
    }
    if (meter) {
        return meter;
    }
    meter = list->spare;
    if (meter) {
        list->spare = meter->older;
        memset(meter->totals, 0, sizeof meter->totals);
    } else {
        meter = ARENA_NEW(arena, struct meter, 1);
        meter->selected = ARENA_NEW(arena, bool, list->suffix_count);
    }
    for (int i = 0; i < list->suffix_count; i++) {
        meter->selected[i] = selected[list->suffixes[i]];
    }
    meter->older = list->newest;
    return list->newest = meter;
}

static struct slice *add_slice(struct meters *meters, const bool *selected) {
    struct slice *slice = meters->spare;
    if (slice) {
        meters->spare = slice->older;
    } else {
        slice = arena_alloc(meters->arena, 1,
                            sizeof *slice +
                                (size_t)meters->scenario->thing_count * sizeof(struct meter *));
        slice->selected = ARENA_NEW(meters->arena, bool, meters->suffixes.count);
    }
    for (int thing = 0; thing < meters->scenario->thing_count; thing++) {
        slice->meters[thing] = find_meter(&meters->things[thing], selected, meters->arena);
        slice->meters[thing]->slices++;
    }
    memcpy(slice->selected, selected, meters->suffixes.count * sizeof(bool));
    slice->counted_time = 0;
    slice->left_at = TIME_NEVER;
    slice->older = meters->newest;
    meters->newest = slice;
    meters->slice_count++;
    return slice;
}

static void open_thing(struct meters *meters, int thing) {
    struct meter_list *list = &meters->things[thing];
    struct measurements *result = &meters->result;
    list->suffixes = ARENA_NEW(meters->arena, int, result->suffix_count);
    for (int suffix = 0; suffix < result->suffix_count; suffix++) {
        if (suffix_is_kept(meters->scenario, meters->suffixes, thing, suffix)) {
            list->suffixes[list->suffix_count++] = suffix;
            result->tallies[thing * result->suffix_count + suffix] =
                ARENA_NEW(&result->arena, struct tally, 1);
        }
    }
}

/* Of the thing's `kept`th suffix. */
static struct tally *tally_of(const struct meters *meters, int thing, int kept) {
    return measurements_tally(&meters->result, thing, meters->things[thing].suffixes[kept]);
}

void meters_open(struct meters *meters, const struct scenario *scenario, struct arena *arena) {
    *meters = (struct meters){
        .scenario = scenario, .suffixes = suffixes_of(scenario, arena), .arena = arena};
    meters->tidy_at_count = FEW_SLICES;
    struct measurements *result = &meters->result;
    result->thing_count = scenario->thing_count;
    result->suffix_count = meters->suffixes.count;
    result->tallies = ARENA_NEW(&result->arena, struct tally *,
                                (size_t)result->thing_count * result->suffix_count);
    meters->things = ARENA_NEW(arena, struct meter_list, scenario->thing_count);
    for (int i = 0; i < scenario->thing_count; i++) {
        open_thing(meters, i);
        result->fault_count += scenario->things[i].fault_count;
    }
    result->fault_touched = ARENA_NEW(&result->arena, bool, result->fault_count);
    result->has_opened = ARENA_NEW(&result->arena, bool, result->thing_count);
    result->backlogs = ARENA_NEW(&result->arena, struct backlog_history, result->thing_count);

    bool *selected = ARENA_NEW(arena, bool, meters->suffixes.count);
    meters->present[false] = meters->present[true] = add_slice(meters, selected);
    selected[SUFFIX_BARE] = true;
    meters->bare = add_slice(meters, selected);
}

/* Samples to be added up for one suffix. */
struct sum {
    int count;
    const struct frozen_histogram **terms;
};

static void sum_include(struct sum *sum, const struct frozen_histogram *term) {
    if (term->bucket_count > 0) {
        sum->terms[sum->count++] = term;
    }
}

static struct frozen_histogram sum_up(struct sum sum, struct histogram *scratch,
                                      struct arena *arena) {
    if (sum.count == 0) {
        return (struct frozen_histogram){0};
    }
    if (sum.count == 1) {
        struct frozen_histogram only = *sum.terms[0];
        only.buckets = arena_copy(arena, only.buckets, only.bucket_count, sizeof *only.buckets);
        return only;
    }
    for (int i = 0; i < sum.count; i++) {
        histogram_merge(scratch, sum.terms[i]);
    }
    return histogram_freeze(scratch, arena);
}

/* The samples of one meter, taken out of it. */
struct part {
    const bool *selected;
    struct frozen_histogram samples[SAMPLES_COUNT];
};

struct folding {
    int part_count;
    struct part *parts;
    const struct frozen_histogram **terms;
    struct histogram scratch;
};

static void take_parts(struct meters *meters, int thing, struct folding *folding,
                       struct arena *arena) {
    folding->part_count = 0;
    for (struct meter *meter = meters->things[thing].newest; meter; meter = meter->older) {
        struct part *part = &folding->parts[folding->part_count];
        size_t buckets = 0;
        part->selected = meter->selected;
        for (int kind = 0; kind < SAMPLES_COUNT; kind++) {
            part->samples[kind] = histogram_freeze(&meter->samples[kind], arena);
            histogram_release(&meter->samples[kind]);
            buckets += part->samples[kind].bucket_count;
        }
        folding->part_count += buckets > 0;
    }
}

static void fold_suffix(struct tally *tally, int suffix, struct folding *folding,
                        struct arena *arena) {
    for (int kind = 0; kind < SAMPLES_COUNT; kind++) {
        struct sum sum = {0, folding->terms};
        sum_include(&sum, &tally->samples[kind]);
        for (int i = 0; i < folding->part_count; i++) {
            if (folding->parts[i].selected[suffix]) {
                sum_include(&sum, &folding->parts[i].samples[kind]);
            }
        }
        tally->samples[kind] = sum_up(sum, &folding->scratch, arena);
    }
}

/* Only now do the ok samples join all the others. */
static void include_ok_samples(struct tally *tally, struct arena *arena) {
    struct frozen_histogram *samples = tally->samples;
    if (samples[SAMPLES_ALL].bucket_count == 0) {
        samples[SAMPLES_ALL] = samples[SAMPLES_OK];
    } else if (samples[SAMPLES_OK].bucket_count > 0) {
        samples[SAMPLES_ALL] = frozen_sum(&samples[SAMPLES_ALL], &samples[SAMPLES_OK], arena);
    }
}

/* Empties every meter's histograms into the result's, which are made anew in `arena`. */
static void fold_samples(struct meters *meters, struct arena *arena, bool for_good) {
    struct arena temporary = {0};
    struct folding folding = {
        .parts = ARENA_NEW(&temporary, struct part, meters->slice_count),
        .terms = ARENA_NEW(&temporary, const struct frozen_histogram *, meters->slice_count + 1),
    };
    for (int thing = 0; thing < meters->scenario->thing_count; thing++) {
        LOCAL_ARENA(of_thing);
        take_parts(meters, thing, &folding, &of_thing);
        for (int kept = 0; kept < meters->things[thing].suffix_count; kept++) {
            struct tally *tally = tally_of(meters, thing, kept);
            fold_suffix(tally, kept, &folding, arena);
            if (for_good) {
                include_ok_samples(tally, arena);
            }
        }
    }
    histogram_release(&folding.scratch);
    arena_release(&temporary);
    arena_release(&meters->folded);
}

void meters_enter(struct meters *meters, const bool *selected, sim_time now) {
    struct slice *left = meters->present[true];
    if (left != meters->present[false] && left != meters->bare) {
        left->left_at = now;
    }
    struct slice *slice = meters->newest;
    while (slice && memcmp(slice->selected, selected, meters->suffixes.count * sizeof(bool)) != 0) {
        slice = slice->older;
    }
    meters->present[true] = slice ? slice : add_slice(meters, selected);
    meters->present[true]->left_at = TIME_NEVER;
}

static void add_to_tallies(const struct meters *meters, int thing, const struct meter *meter,
                           enum total total, double amount) {
    for (int kept = 0; amount != 0 && kept < meters->things[thing].suffix_count; kept++) {
        tally_of(meters, thing, kept)->totals[total] += meter->selected[kept] ? amount : 0;
    }
}

static void retire_meter(struct meters *meters, int thing, struct meter *meter) {
    struct meter_list *list = &meters->things[thing];
    for (int total = 0; total < TOTAL_COUNT; total++) {
        add_to_tallies(meters, thing, meter, total, meter->totals[total]);
    }
    struct meter **place = &list->newest;
    while (*place != meter) {
        place = &(*place)->older;
    }
    *place = meter->older;
    meter->older = list->spare;
    list->spare = meter;
}

/* Its samples must have been folded. */
static void fold_totals(struct meters *meters, const struct slice *slice) {
    for (int thing = 0; thing < meters->scenario->thing_count; thing++) {
        struct meter *meter = slice->meters[thing];
        meter->totals[TOTAL_SELECTED_TIME] += (double)slice->counted_time;
        if (--meter->slices == 0) {
            retire_meter(meters, thing, meter);
        }
    }
}

bool meters_need_tidying(const struct meters *meters) {
    return meters->slice_count >= meters->tidy_at_count;
}

void meters_tidy(struct meters *meters, sim_time oldest) {
    struct arena folded = {0};
    fold_samples(meters, &folded, false);
    meters->folded = folded;
    for (struct slice **place = &meters->newest; *place;) {
        struct slice *slice = *place;
        if (slice->left_at >= oldest) {
            place = &slice->older;
            continue;
        }
        fold_totals(meters, slice);
        *place = slice->older;
        slice->older = meters->spare;
        meters->spare = slice;
        meters->slice_count--;
    }
    meters->tidy_at_count = FEW_SLICES + meters->slice_count * 9 / 8;
}

void meters_raise_peak(struct meters *meters, int thing, enum total total, double level) {
    const struct meter *meter = meters_by_clock(meters, thing);
    for (int kept = 0; kept < meters->things[thing].suffix_count; kept++) {
        double *peak = &tally_of(meters, thing, kept)->totals[total];
        *peak = meter->selected[kept] && level > *peak ? level : *peak;
    }
}

void meters_divide(struct meters *meters, int thing, enum total total, double divisor) {
    /* The whole is divided, not its parts, whose roundings would depend on how it was cut up. */
    for (struct meter *meter = meters->things[thing].newest; meter; meter = meter->older) {
        add_to_tallies(meters, thing, meter, total, meter->totals[total]);
        meter->totals[total] = 0;
    }
    for (int kept = 0; kept < meters->things[thing].suffix_count; kept++) {
        tally_of(meters, thing, kept)->totals[total] /= divisor;
    }
}

static void complete_tally(struct tally *tally, const struct thing *thing) {
    static const enum total times[] = {
        TOTAL_OK_TIME,      TOTAL_SAMPLE_TIME,       TOTAL_WASTED_TIME,    TOTAL_OPEN_TIME,
        TOTAL_DETECT_TIME,  TOTAL_LONGEST_OPEN_TIME, TOTAL_RECOVER_TIME,   TOTAL_BUSY_TIME,
        TOTAL_WORKER_TIME,  TOTAL_SELECTED_TIME,     TOTAL_ABANDONED_TIME, TOTAL_LIMIT_TIME,
        TOTAL_LIMITED_TIME, TOTAL_CPU_TIME,          TOTAL_CORE_TIME,      TOTAL_SERVER_TIME,
        TOTAL_OUT_TIME,     TOTAL_RECOVERY_TIME,
    };
    double *totals = tally->totals;
    totals[TOTAL_SAMPLES] = (double)frozen_count(&tally->samples[SAMPLES_ALL]);
    totals[TOTAL_SAMPLE_TIME] += totals[TOTAL_OK_TIME];
    if (thing->kind == THING_PROVIDER) {
        totals[TOTAL_COST] *= thing->provider.cost;
        totals[TOTAL_PLACED] += totals[TOTAL_CALLS];
    }
    if (thing->kind == THING_POOL) {
        totals[TOTAL_PLACED] += totals[TOTAL_SAMPLES] + totals[TOTAL_TURNED_AWAY];
    }
    if (thing->kind == THING_FLOW) {
        totals[TOTAL_REQUESTS] = totals[TOTAL_SAMPLES];
        totals[TOTAL_OK] = (double)frozen_count(&tally->samples[SAMPLES_OK]);
        totals[TOTAL_ON_TIME] += totals[TOTAL_OK];
        totals[TOTAL_SERVED] = totals[TOTAL_OK] + totals[TOTAL_DEGRADED];
        totals[TOTAL_SERVED_ON_TIME] += totals[TOTAL_ON_TIME];
        totals[TOTAL_COMPLETED] += totals[TOTAL_SERVED];
    }
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        totals[times[i]] /= (double)TIME_SECOND;
    }
}

struct measurements meters_close(struct meters *meters) {
    struct arena *arena = &meters->result.arena;
    arena->inner = ARENA_NEW(arena, struct arena, 1);
    fold_samples(meters, arena->inner, true);
    for (const struct slice *each = meters->newest; each; each = each->older) {
        fold_totals(meters, each);
    }
    for (int thing = 0; thing < meters->scenario->thing_count; thing++) {
        for (int kept = 0; kept < meters->things[thing].suffix_count; kept++) {
            complete_tally(tally_of(meters, thing, kept), &meters->scenario->things[thing]);
        }
    }
    return meters->result;
}
