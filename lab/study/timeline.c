#include "lab/study/timeline.h"

#include <math.h>
#include <string.h>

#include "models/engine/simulator.h"

struct watched {
    bool has_series;
    sim_time target;
    double *series[TIMELINE_SERIES_COUNT]; /* null where one does not apply */
    struct histogram *latencies;           /* for each bin */
    /* For the series that follow a level: what it is, and since when. */
    double levels[TIMELINE_SERIES_COUNT];
    sim_time since[TIMELINE_SERIES_COUNT];
    int faults_in_force;
    int out[1 + TIMELINE_NAMED_SERVERS]; /* as those series, but summed over the balancers */
    GHashTable *circuits[2]; /* the serials of those that were asked: real ones, then stand-ins */
};

struct timeline_recorder {
    const struct scenario *scenario;
    struct timeline_window window;
    struct watched *things;
};

static int bins_of(const struct timeline_recorder *recorder, enum timeline_series series) {
    return series >= TIMELINE_FAULT ? TIMELINE_FINE_BINS : recorder->window.bin_count;
}

/* In bins from the window's start. */
static double place_of(const struct timeline_recorder *recorder, enum timeline_series series,
                       sim_time at) {
    return (double)(at - recorder->window.from) * bins_of(recorder, series) /
           (double)(recorder->window.to - recorder->window.from);
}

/* Returns the bin, or -1 outside the window. */
static int count_at(const struct timeline_recorder *recorder, struct watched *thing,
                    enum timeline_series series, sim_time at, int change) {
    if (!thing->series[series] || at < recorder->window.from || at >= recorder->window.to) {
        return -1;
    }
    int bin = MIN((int)place_of(recorder, series, at), bins_of(recorder, series) - 1);
    thing->series[series][bin] += change;
    return bin;
}

static void set_level(const struct timeline_recorder *recorder, struct watched *thing,
                      enum timeline_series series, sim_time at, double level) {
    double *bins = thing->series[series];
    double from = fmax(0, place_of(recorder, series, thing->since[series]));
    double to = fmin(bins_of(recorder, series), place_of(recorder, series, at));
    for (double bin = floor(from); bins && from < to; from = ++bin) {
        double *value = &bins[(int)bin];
        *value = series == TIMELINE_BACKLOG
                     ? fmax(*value, thing->levels[series])
                     : *value + thing->levels[series] * (fmin(to, bin + 1) - from);
    }
    thing->levels[series] = level;
    thing->since[series] = time_max(at, thing->since[series]);
}

static void note_transition(const struct timeline_recorder *recorder, struct watched *thing,
                            const struct notice *notice) {
    struct halfopen_transition change = notice->transition;
    if (notice->circuit.stand_in) {
        double level = thing->levels[TIMELINE_STAND_INS_OPEN] + (change.from == HALFOPEN_CLOSED) -
                       (change.to == HALFOPEN_CLOSED);
        set_level(recorder, thing, TIMELINE_STAND_INS_OPEN, change.at, level);
        return;
    }
    const enum halfopen_state states[] = {HALFOPEN_OPEN, HALFOPEN_HALF_OPEN};
    for (int i = 0; i < 2; i++) {
        enum timeline_series series = TIMELINE_OPEN + i;
        double level =
            thing->levels[series] + (change.to == states[i]) - (change.from == states[i]);
        set_level(recorder, thing, series, change.at, level);
    }
}

static void note_ending(const struct timeline_recorder *recorder, struct watched *thing,
                        const struct notice *notice) {
    bool late = notice->outcome == OUTCOME_OK && notice->length > thing->target;
    int bin = count_at(recorder, thing, late ? TIMELINE_LATE : TIMELINE_OK + (int)notice->outcome,
                       notice->at - notice->length, 1);
    bool has_latency = notice->kind == NOTICE_REQUEST_ENDED || notice->outcome != OUTCOME_FAILED;
    if (bin >= 0 && has_latency) {
        histogram_add(&thing->latencies[bin], notice->length);
    }
}

static void note_capacity(const struct timeline_recorder *recorder, struct watched *thing,
                          const struct notice *notice) {
    if (notice->kind == NOTICE_CACHE_USED) {
        count_at(recorder, thing, TIMELINE_HITS, notice->at, notice->cache_use == CACHE_HITS);
        count_at(recorder, thing, TIMELINE_MISSES, notice->at, notice->cache_use == CACHE_MISSES);
    } else if (notice->kind == NOTICE_CORES_CHANGED) {
        set_level(recorder, thing, TIMELINE_CORES, notice->at, notice->busy);
    } else if (notice->kind == NOTICE_LIMIT_MOVED) {
        set_level(recorder, thing, TIMELINE_LIMIT, notice->at, notice->mean_limit);
    } else {
        set_level(recorder, thing, TIMELINE_STARTED, notice->at, notice->number - notice->starting);
        set_level(recorder, thing, TIMELINE_STARTING, notice->at, notice->starting);
    }
}

static void note_standing(const struct timeline_recorder *recorder, struct watched *thing,
                          const struct notice *notice) {
    int change = notice->standing == STANDING_IN ? -1 : 1;
    for (int i = 0; i <= TIMELINE_NAMED_SERVERS; i++) {
        thing->out[i] += i == 0 || i == notice->number + 1 ? change : 0;
        set_level(recorder, thing, TIMELINE_OUT + i, notice->at,
                  (double)thing->out[i] / notice->balancers);
    }
}

static void record(void *context, const struct notice *notice) {
    const struct timeline_recorder *recorder = context;
    if (notice->kind == NOTICE_RUN_ENDED || notice->thing == NO_THING) {
        return;
    }
    struct watched *thing = &recorder->things[notice->thing];
    bool has_circuit = thing->circuits[0] && notice->circuit.serial;
    if (has_circuit) {
        g_hash_table_add(thing->circuits[notice->circuit.stand_in],
                         GINT_TO_POINTER(notice->circuit.serial));
    }
    switch (notice->kind) {
    case NOTICE_FAULT_BEGAN:
    case NOTICE_FAULT_ENDED:
        thing->faults_in_force += notice->kind == NOTICE_FAULT_BEGAN ? 1 : -1;
        set_level(recorder, thing, TIMELINE_FAULT, notice->at, thing->faults_in_force > 0);
        break;
    case NOTICE_POOL_CHANGED:
        if (thing->series[TIMELINE_BUSY]) {
            set_level(recorder, thing, TIMELINE_BUSY, notice->at, notice->busy);
            set_level(recorder, thing, TIMELINE_BACKLOG, notice->at, notice->backlog);
        }
        break;
    case NOTICE_CACHE_USED:
    case NOTICE_CORES_CHANGED:
    case NOTICE_LIMIT_MOVED:
    case NOTICE_SCALED:
        note_capacity(recorder, thing, notice);
        break;
    case NOTICE_STANDING:
        note_standing(recorder, thing, notice);
        break;
    case NOTICE_TRANSITION:
    case NOTICE_CIRCUIT_REMOVED:
        if (has_circuit) {
            note_transition(recorder, thing, notice);
        }
        break;
    case NOTICE_REQUEST_ENDED:
    case NOTICE_JOB_ENDED:
        if (notice->counted) {
            note_ending(recorder, thing, notice);
        }
        break;
    case NOTICE_ATTEMPT_SENT:
        count_at(recorder, thing, TIMELINE_USEFUL, notice->at, 1);
        count_at(recorder, thing, TIMELINE_PROBES, notice->at, notice->probe);
        break;
    case NOTICE_ATTEMPT_ENDED:
        count_at(recorder, thing, TIMELINE_USEFUL, notice->at - notice->length, -notice->wasted);
        count_at(recorder, thing, TIMELINE_WASTED, notice->at - notice->length, notice->wasted);
        break;
    case NOTICE_ATTEMPT_REFUSED:
        count_at(recorder, thing, TIMELINE_REFUSED, notice->at, 1);
        break;
    default:
        break;
    }
}

/* These are kept for every thing that has them, since the report chooses among them. */
static bool capacity_series_applies(enum timeline_series series, const struct thing *thing) {
    switch (series) {
    case TIMELINE_CORES:
        return capacity_has_cores(&thing->capacity);
    case TIMELINE_LIMIT:
        return thing->policy.bulkhead.adaptive;
    case TIMELINE_HITS:
    case TIMELINE_MISSES:
        return thing->kind == THING_CACHE;
    default:
        return thing->capacity.autoscale;
    }
}

static bool series_applies(enum timeline_series series, const struct thing *thing, bool wanted) {
    bool called = thing->kind == THING_PROVIDER || thing->kind == THING_FLOW;
    if (series == TIMELINE_FAULT) {
        return thing->fault_count > 0;
    }
    if (series >= TIMELINE_STARTED && series <= TIMELINE_MISSES) {
        return capacity_series_applies(series, thing);
    }
    if (series >= TIMELINE_OUT && series <= TIMELINE_LAST_OUT) {
        return thing->capacity.ejection || thing->capacity.health_check;
    }
    if (series <= TIMELINE_P95) {
        return wanted && (thing->kind == THING_FLOW || thing->kind == THING_JOB);
    }
    if (series == TIMELINE_BUSY || series == TIMELINE_BACKLOG) {
        return thing->kind == THING_POOL ||
               (thing->kind == THING_PROVIDER && thing->capacity.workers != UNLIMITED);
    }
    return wanted && called && (series < TIMELINE_FAULT || thing->policy.breaker);
}

static void watch(const struct timeline_recorder *recorder, struct watched *watched,
                  const struct thing *thing, bool wanted, struct arena *arena) {
    watched->levels[TIMELINE_STARTED] = thing->capacity.servers;
    for (int i = 0; i < TIMELINE_SERIES_COUNT; i++) {
        if (series_applies(i, thing, wanted)) {
            watched->series[i] = ARENA_NEW(arena, double, bins_of(recorder, i));
            watched->has_series = true;
        }
    }
    if (watched->series[TIMELINE_P95]) {
        watched->target = thing->kind == THING_JOB ? thing->job.target : thing->flow.target;
        watched->latencies = ARENA_NEW(arena, struct histogram, recorder->window.bin_count);
    }
    for (int i = 0; watched->series[TIMELINE_OPEN] && i < 2; i++) {
        watched->circuits[i] = g_hash_table_new(NULL, NULL);
    }
}

static json_t *series_to_json(const double *values, int count, double divisor) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        double value = values[i] / divisor;
        json_array_append_new(array, isnan(value)            ? json_null()
                                     : value == floor(value) ? json_integer((json_int_t)value)
                                                             : json_real(value));
    }
    return array;
}

/* A window that several scenarios share may reach beyond the counted time of one. */
static void blank_uncounted(const struct timeline_recorder *recorder, enum timeline_series series,
                            double *values) {
    double first = place_of(recorder, series, recorder->scenario->warmup);
    double end = place_of(recorder, series, recorder->scenario->duration);
    for (int bin = 0; bin < bins_of(recorder, series); bin++) {
        values[bin] = bin < first - 1e-6 || bin + 1 > end + 1e-6 ? NAN : values[bin];
    }
}

/* Releases what the thing holds. */
static json_t *finish(const struct timeline_recorder *recorder, struct watched *thing,
                      struct arena *arena) {
    for (int bin = 0; thing->latencies && bin < recorder->window.bin_count; bin++) {
        struct frozen_histogram samples = histogram_freeze(&thing->latencies[bin], arena);
        thing->series[TIMELINE_P95][bin] =
            frozen_count(&samples) ? time_seconds(frozen_percentile(&samples, 0.95)) : NAN;
        histogram_release(&thing->latencies[bin]);
    }
    double circuits[2] = {1, 1};
    for (int i = 0; i < 2 && thing->circuits[i]; i++) {
        circuits[i] = MAX(1, g_hash_table_size(thing->circuits[i]));
        g_hash_table_destroy(thing->circuits[i]);
    }
    json_t *object = json_object();
    for (int i = 0; i < TIMELINE_SERIES_COUNT; i++) {
        if (thing->levels[i] != 0) {
            set_level(recorder, thing, i, recorder->window.to, 0);
        }
        if (thing->series[i]) {
            double divisor = i >= TIMELINE_OPEN && i <= TIMELINE_STAND_INS_OPEN
                                 ? circuits[i == TIMELINE_STAND_INS_OPEN]
                                 : 1;
            blank_uncounted(recorder, i, thing->series[i]);
            json_object_set_new(object, timeline_series_names[i],
                                series_to_json(thing->series[i], bins_of(recorder, i), divisor));
        }
    }
    return object;
}

static void observe(const struct scenario *scenario, int replication, struct observer observer) {
    struct simulator *simulator = simulator_create();
    struct measurements measurements;
    if (simulator_run(simulator, scenario, replication, &observer, &measurements).verdict ==
        RUN_COMPLETE) {
        arena_release(&measurements.arena);
    }
    simulator_destroy(simulator);
}

json_t *timeline_record(const struct scenario *scenario, struct timeline_window window,
                        const char *const *names) {
    LOCAL_ARENA(arena);
    struct timeline_recorder recorder = {scenario, window,
                                         ARENA_NEW(&arena, struct watched, scenario->thing_count)};
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        watch(&recorder, &recorder.things[i], thing, g_strv_contains(names, thing->name), &arena);
    }
    /* The same run, which may stop once all that began in the window has ended. */
    struct scenario shortened = *scenario;
    shortened.duration = CLAMP(window.to, scenario->warmup + 1, scenario->duration);
    shortened.drain = time_after(scenario->duration - shortened.duration, scenario->drain);
    observe(&shortened, window.replication, (struct observer){record, &recorder});

    json_t *timeline = json_object();
    for (int i = 0; i < scenario->thing_count; i++) {
        if (recorder.things[i].has_series) {
            json_object_set_new(timeline, scenario->things[i].name,
                                finish(&recorder, &recorder.things[i], &arena));
        }
    }
    return timeline;
}

struct outage_search {
    const struct scenario *scenario;
    const char *thing;
    GArray *outages;
};

static void note_outage(void *context, const struct notice *notice) {
    const struct outage_search *search = context;
    if (notice->kind != NOTICE_FAULT_BEGAN || notice->at >= search->scenario->duration ||
        strcmp(search->scenario->things[notice->thing].name, search->thing) != 0) {
        return;
    }
    struct fault_period outage = {notice->at, time_after(notice->at, notice->length)};
    GArray *outages = search->outages;
    struct fault_period *last =
        outages->len ? &g_array_index(outages, struct fault_period, outages->len - 1) : NULL;
    if (last && outage.from <= last->to) {
        last->to = time_max(last->to, outage.to);
    } else {
        g_array_append_val(outages, outage);
    }
}

GArray *timeline_outages(const struct scenario *scenario, int replication, const char *thing) {
    /* Fault times do not depend on traffic, so a run without any finds them at no cost. */
    LOCAL_ARENA(arena);
    struct thing *things =
        arena_copy(&arena, scenario->things, scenario->thing_count, sizeof *things);
    for (int i = 0; i < scenario->thing_count; i++) {
        if (things[i].kind == THING_FLOW) {
            things[i].flow.rate_count = things[i].flow.users = 0;
        }
    }
    struct scenario idle = *scenario;
    idle.things = things;
    struct outage_search search = {scenario, thing,
                                   g_array_new(FALSE, FALSE, sizeof(struct fault_period))};
    observe(&idle, replication, (struct observer){note_outage, &search});
    return search.outages;
}
