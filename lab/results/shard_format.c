#include "lab/results/shard_format.h"

#include <math.h>
#include <string.h>

#include "lab/results/replications_file.h"

const struct packed_kind shard_kind = {"halfopen shard\n", 1};

int shard_first_split_cell(const struct results *results, int shard_count) {
    return results_cell_count(results) / shard_count * shard_count;
}

int shard_of(const struct results *results, int shard_count, int cell, int replication) {
    int first_split = shard_first_split_cell(results, shard_count);
    if (cell < first_split) {
        /* Each round starts one further on, so no shard always gets the costliest condition. */
        return (cell + cell / shard_count) % shard_count;
    }
    return (int)(((int64_t)(cell - first_split) * results->replications + replication) %
                 shard_count);
}

void shard_pack_header(GString *bytes, const struct shard_header *header) {
    pack_number(bytes, header->id.index);
    pack_number(bytes, header->id.count);
    pack_text(bytes, header->version);
    pack_text(bytes, header->fingerprint);
    pack_number(bytes, header->seed);
    g_autofree char *file = g_filename_display_name(header->source.file);
    pack_text(bytes, file);
    pack_text(bytes, header->source.text);
    struct override_list overrides = header->source.overrides;
    pack_number(bytes, overrides.count);
    for (int i = 0; i < overrides.count; i++) {
        pack_text(bytes, overrides.items[i].path);
        pack_text(bytes, overrides.items[i].value);
    }
}

struct shard_header shard_unpack_header(struct unpacker *unpacker, struct arena *arena) {
    struct shard_header header = {.id.index = (int)unpack_number(unpacker, MAX_SHARDS)};
    header.id.count = (int)unpack_number(unpacker, MAX_SHARDS);
    unpack_require(unpacker, header.id.index < header.id.count);
    header.version = unpack_text(unpacker, arena);
    header.fingerprint = unpack_text(unpacker, arena);
    header.seed = unpack_number(unpacker, UINT64_MAX);
    header.source.file = unpack_text(unpacker, arena);
    header.source.text = unpack_text(unpacker, arena);
    header.source.length = strlen(header.source.text);
    int count = unpack_count(unpacker);
    struct override *items = ARENA_NEW(arena, struct override, count);
    for (int i = 0; i < count; i++) {
        items[i].path = unpack_text(unpacker, arena);
        items[i].value = unpack_text(unpacker, arena);
    }
    header.source.overrides = (struct override_list){count, items};
    return header;
}

const char *shard_mismatch(const struct shard_header *one, const struct shard_header *other) {
    if (strcmp(one->version, other->version) != 0) {
        return "comes from another version of halfopen";
    }
    if (one->seed != other->seed) {
        return "has another seed";
    }
    if (strcmp(one->fingerprint, other->fingerprint) != 0) {
        return "is of another experiment, or has other settings";
    }
    return one->id.count != other->id.count ? "is one of another number of shards" : NULL;
}

static void append_part(GString *bytes, GString *part) {
    pack_number(bytes, part->len);
    g_string_append_len(bytes, part->str, (gssize)part->len);
}

static void pack_reals(GString *bytes, const double *reals, int count) {
    for (int i = 0; i < count; i++) {
        pack_real(bytes, reals[i]);
    }
}

static void unpack_reals(struct unpacker *unpacker, double *reals, int count) {
    for (int i = 0; i < count; i++) {
        reals[i] = unpack_real(unpacker);
    }
}

static void pack_estimate(GString *bytes, const struct estimate *estimate) {
    pack_text(bytes, estimate->metric);
    pack_reals(
        bytes,
        (double[]){estimate->value, estimate->low, estimate->high, estimate->min, estimate->max},
        5);
    pack_deviations(bytes, estimate);
    int value_count = estimate->values ? estimate->replications : 0;
    pack_number(bytes, value_count);
    pack_reals(bytes, estimate->values, value_count);
}

static struct estimate unpack_estimate(struct unpacker *part, int replications,
                                       struct arena *arena) {
    const char *metric = unpack_text(part, arena);
    double reals[5];
    unpack_reals(part, reals, 5);
    struct estimate estimate = {
        metric, reals[0], reals[1], reals[2], reals[3], reals[4], .replications = replications};
    unpack_deviations(part, &estimate, arena);
    int value_count = unpack_count(part);
    if (value_count > 0) {
        unpack_require(part, value_count == replications);
        double *values = ARENA_NEW(arena, double, value_count);
        unpack_reals(part, values, value_count);
        estimate.values = values;
    }
    return estimate;
}

static void pack_notes(GString *bytes, struct note_list notes) {
    pack_number(bytes, notes.count);
    for (int i = 0; i < notes.count; i++) {
        const struct note *note = &notes.items[i];
        const uint64_t numbers[] = {note->key.cause,     note->key.kind,    note->key.detail,
                                    note->key.subject,   note->key.number,  note->count,
                                    note->replications,  note->replication, note->example.flow + 1,
                                    note->example.number};
        for (size_t which = 0; which < G_N_ELEMENTS(numbers); which++) {
            pack_number(bytes, numbers[which]);
        }
    }
}

/* They end a part, and the shards of an earlier release have none. */
static struct note_list unpack_notes(struct unpacker *part, const struct scenario *scenario,
                                     struct arena *arena) {
    int count = unpack_finished(part) ? 0 : unpack_count(part);
    struct note *notes = ARENA_NEW(arena, struct note, count);
    for (struct note *note = notes; count > 0 && note < notes + count; note++) {
        note->key.cause = unpack_number(part, UINT64_MAX);
        note->key.kind = (uint8_t)unpack_number(part, NOTE_KINDS - 1);
        note->key.detail = (uint8_t)unpack_number(part, MISS_ENDINGS - 1);
        note->key.subject = (uint16_t)unpack_number(part, scenario->thing_count - 1);
        bool names_thing = note->key.kind == NOTE_HOLDING || note->key.kind == NOTE_LATE_RETRY;
        note->key.number =
            (uint32_t)unpack_number(part, names_thing ? scenario->thing_count - 1 : INT_MAX);
        note->count = (int64_t)unpack_number(part, MOST_SAMPLES);
        note->replications = (int)unpack_number(part, scenario->replications);
        note->replication = (int)unpack_number(part, scenario->replications - 1);
        note->example.flow = (int)unpack_number(part, scenario->thing_count) - 1;
        note->example.number = (int64_t)unpack_number(part, INT64_MAX);
        unpack_require(part,
                       note->count > 0 && cause_thing(note->key.cause) < scenario->thing_count);
    }
    return (struct note_list){count, notes};
}

void shard_pack_cell(GString *bytes, const struct cell *cell) {
    g_autoptr(GString) part = g_string_new(NULL);
    pack_text(part, cell->figures.calm_fault ? cell->figures.calm_fault : "");
    pack_number(part, cell->figures.calm_fault_touched);
    pack_number(part, cell->figures.count);
    for (int i = 0; i < cell->figures.count; i++) {
        pack_estimate(part, &cell->figures.estimates[i]);
    }
    pack_number(part, cell->grid_count);
    for (int i = 0; i < cell->grid_count; i++) {
        pack_text(part, cell->grids[i].name);
        pack_real(part, cell->grids[i].samples);
        pack_reals(part, cell->grids[i].seconds, LATENCY_GRID_SIZE);
    }
    pack_notes(part, cell->figures.notes);
    append_part(bytes, part);
}

bool shard_unpack_cell(struct unpacker part, const struct scenario *scenario, struct cell *cell) {
    struct figures *figures = &cell->figures;
    const char *calm_fault = unpack_text(&part, &cell->arena);
    figures->calm_fault = *calm_fault ? calm_fault : NULL;
    figures->calm_fault_touched = (int)unpack_number(&part, 2);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    figures->count = unpack_count(&part);
    figures->estimates = ARENA_NEW(&cell->arena, struct estimate, figures->count);
    for (int i = 0; i < figures->count; i++) {
        figures->estimates[i] = unpack_estimate(&part, scenario->replications, &cell->arena);
        unpack_require(&part, g_hash_table_add(names, (void *)figures->estimates[i].metric));
    }
    figures_index(figures, &cell->arena);
    cell->grid_count = unpack_count(&part);
    struct latency_grid *grids = ARENA_NEW(&cell->arena, struct latency_grid, cell->grid_count);
    for (int i = 0; i < cell->grid_count; i++) {
        grids[i].name = unpack_text(&part, &cell->arena);
        unpack_require(&part, g_hash_table_add(names, (void *)grids[i].name));
        grids[i].samples = unpack_real(&part);
        unpack_reals(&part, grids[i].seconds, LATENCY_GRID_SIZE);
    }
    cell->grids = grids;
    figures->notes = unpack_notes(&part, scenario, &cell->arena);
    return unpack_finished(&part);
}

void shard_pack_measurements(GString *bytes, const struct measurements *measurements) {
    g_autoptr(GString) part = g_string_new(NULL);
    int places = measurements->thing_count * measurements->suffix_count;
    int tally_count = 0;
    for (int i = 0; i < places; i++) {
        tally_count += measurements->tallies[i] != NULL;
    }
    pack_number(part, tally_count);
    pack_number(part, TOTAL_COUNT);
    for (int i = 0; i < places; i++) {
        const struct tally *tally = measurements->tallies[i];
        if (tally) {
            pack_reals(part, tally->totals, TOTAL_COUNT);
        }
        for (int which = 0; tally && which < SAMPLES_COUNT; which++) {
            pack_histogram(part, &tally->samples[which]);
        }
    }
    for (int i = 0; i < measurements->fault_count; i++) {
        pack_number(part, measurements->fault_touched[i]);
    }
    for (int i = 0; i < measurements->thing_count; i++) {
        pack_number(part, measurements->backlogs[i].calm_readings);
        for (int reading = 0; reading < BACKLOG_READINGS; reading++) {
            pack_number(part, measurements->backlogs[i].waiting[reading]);
        }
    }
    pack_notes(part, measurements->notes);
    append_part(bytes, part);
}

static struct backlog_history *unpack_backlogs(struct unpacker *part, int count,
                                               struct arena *arena) {
    struct backlog_history *backlogs = ARENA_NEW(arena, struct backlog_history, count);
    for (int i = 0; i < count; i++) {
        backlogs[i].calm_readings = (int)unpack_number(part, BACKLOG_READINGS);
        for (int reading = 0; reading < BACKLOG_READINGS; reading++) {
            backlogs[i].waiting[reading] = (int)unpack_number(part, INT_MAX);
        }
    }
    return backlogs;
}

/* Cut samples and backlogs are stored since the same release as this total. */
static bool knows_cuts(int stored_totals) {
    return stored_totals > TOTAL_TIMED_FAULTS;
}

static struct tally *unpack_tally(struct unpacker *part, int stored_totals, struct arena *arena) {
    struct tally *tally = ARENA_NEW(arena, struct tally, 1);
    double *totals = tally->totals;
    /* An earlier release stored fewer, and the metrics of the rest are missing. */
    for (int total = 0; total < TOTAL_COUNT; total++) {
        totals[total] = total < stored_totals ? unpack_real(part) : NAN;
    }
    if (!knows_cuts(stored_totals)) {
        totals[TOTAL_TIMED_FAULTS] = totals[TOTAL_FAULTS];
        totals[TOTAL_UNDETECTED] = totals[TOTAL_FAULTS] - totals[TOTAL_DETECTED];
    }
    for (int which = 0; which < (knows_cuts(stored_totals) ? SAMPLES_COUNT : SAMPLES_CUT);
         which++) {
        const struct frozen_histogram *samples = &tally->samples[which];
        tally->samples[which] = unpack_histogram(part, arena);
        for (size_t i = 0; i < samples->bucket_count; i++) {
            const struct frozen_bucket *bucket = &samples->buckets[i];
            unpack_require(part,
                           bucket->highest - bucket->lowest <= bucket->lowest / HISTOGRAM_BUCKETS);
        }
    }
    return tally;
}

bool shard_unpack_measurements(struct unpacker part, const struct scenario *scenario,
                               struct measurements *measurements) {
    struct arena *arena = &measurements->arena;
    struct suffix_list suffixes = suffixes_of(scenario, arena);
    int places = scenario->thing_count * suffixes.count;
    measurements->thing_count = scenario->thing_count;
    measurements->suffix_count = suffixes.count;
    measurements->tallies = ARENA_NEW(arena, struct tally *, places);
    int left = unpack_count(&part);
    int stored_totals = (int)unpack_number(&part, TOTAL_COUNT);
    /* An earlier release kept every suffix for every thing. */
    suffixes.is_wide &= left != places;
    for (int i = 0; left >= 0 && i < places; i++) {
        if (suffix_is_kept(scenario, suffixes, i / suffixes.count, i % suffixes.count)) {
            measurements->tallies[i] = unpack_tally(&part, stored_totals, arena);
            left--;
        }
    }
    if (left != 0) {
        return false;
    }
    for (int i = 0; i < scenario->thing_count; i++) {
        measurements->fault_count += scenario->things[i].fault_count;
    }
    measurements->fault_touched = ARENA_NEW(arena, bool, measurements->fault_count);
    for (int i = 0; i < measurements->fault_count; i++) {
        measurements->fault_touched[i] = unpack_number(&part, 1);
    }
    if (knows_cuts(stored_totals)) {
        measurements->backlogs = unpack_backlogs(&part, scenario->thing_count, arena);
    }
    measurements->notes = unpack_notes(&part, scenario, arena);
    return unpack_finished(&part);
}
