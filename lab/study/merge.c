#include "lab/study/merge.h"

#include <string.h>

#include "lab/results/input.h"
#include "lab/spec/load.h"
#include "lab/study/cell.h"
#include "lab/study/conclude.h"
#include "lab/study/shard.h"
#include "lab/study/study.h"

enum { MISSING_SHARDS_NAMED = 20 };

struct opened_shard {
    const char *file;
    struct shard_header header;
    struct unpacker parts;
};

struct shard_part {
    const struct opened_shard *shard;
    struct unpacker unpacker;
};

struct merge {
    int shard_count;
    struct opened_shard **shards; /* by index */
    struct results *results;
    GArray *parts; /* each whole cell's, then each replication's of the split ones */
    struct diagnostics *diagnostics;
    struct arena arena;
};

static void refuse(struct diagnostics *diagnostics, const char *file, const char *fault) {
    diagnostics_say(diagnostics, file, 1, NULL, "cannot use this shard: %s; run it again", fault);
}

/* The one that most others agree with, if they are a majority; so the odd one out gets the blame.
 */
static const struct opened_shard *find_typical(const struct opened_shard *shards, int count) {
    const struct opened_shard *typical = shards;
    for (int i = 0, lead = 0; i < count; i++) {
        typical = lead == 0 ? &shards[i] : typical;
        lead += shard_mismatch(&shards[i].header, &typical->header) ? -1 : 1;
    }
    return typical;
}

static void report_missing(const struct merge *merge, const char *beside) {
    g_autoptr(GString) names = g_string_new(NULL);
    int missing = 0;
    for (int i = 0; i < merge->shard_count; i++) {
        if (!merge->shards[i] && ++missing <= MISSING_SHARDS_NAMED) {
            g_string_append_printf(names, "%s%d/%d", missing > 1 ? ", " : "", i + 1,
                                   merge->shard_count);
        }
    }
    if (missing > MISSING_SHARDS_NAMED) {
        g_string_append_printf(names, " and %d more", missing - MISSING_SHARDS_NAMED);
    }
    if (missing > 0) {
        diagnostics_say(merge->diagnostics, beside, 1, NULL,
                        "%s %s of this study %s missing; compute each with `halfopen run --shard`, "
                        "and name its folder here",
                        missing > 1 ? "shards" : "shard", names->str, missing > 1 ? "are" : "is");
    }
}

static bool arrange_shards(struct merge *merge, struct opened_shard *shards, int count) {
    const struct opened_shard *typical = find_typical(shards, count);
    merge->shard_count = typical->header.id.count;
    merge->shards = ARENA_NEW(&merge->arena, struct opened_shard *, merge->shard_count);
    int placed = 0;
    for (int i = 0; i < count; i++) {
        struct shard_id id = shards[i].header.id;
        const char *mismatch = shard_mismatch(&shards[i].header, &typical->header);
        if (mismatch) {
            diagnostics_say(merge->diagnostics, shards[i].file, 1, NULL,
                            "shard %d/%d is foreign: compared with %s, it %s; remove it, or run it "
                            "again like the others",
                            id.index + 1, id.count, typical->file, mismatch);
        } else if (merge->shards[id.index]) {
            diagnostics_say(merge->diagnostics, shards[i].file, 1, NULL,
                            "shard %d/%d is repeated: %s holds it too; name each once",
                            id.index + 1, id.count, merge->shards[id.index]->file);
        } else {
            merge->shards[id.index] = &shards[i];
            placed++;
        }
    }
    report_missing(merge, typical->file);
    return placed == count && placed == merge->shard_count;
}

static bool find_parts(struct merge *merge) {
    const struct results *results = merge->results;
    int first_split = shard_first_split_cell(results, merge->shard_count);
    for (int cell = 0; cell < results_cell_count(results); cell++) {
        for (int i = 0; i < (cell < first_split ? 1 : results->replications); i++) {
            struct opened_shard *shard =
                merge->shards[shard_of(results, merge->shard_count, cell, i)];
            struct shard_part part = {shard, unpack_part(&shard->parts)};
            if (part.unpacker.damaged) {
                refuse(merge->diagnostics, shard->file, "it lacks some of its share");
                return false;
            }
            g_array_append_val(merge->parts, part);
        }
    }
    for (int i = 0; i < merge->shard_count; i++) {
        if (!unpack_finished(&merge->shards[i]->parts)) {
            refuse(merge->diagnostics, merge->shards[i]->file, "it holds more than its share");
            return false;
        }
    }
    return true;
}

struct split_cell {
    const struct scenario *scenario;
    const struct shard_part *parts; /* by replication */
};

static void unpack_again(const void *context, int replication, struct measurements *measurements) {
    const struct split_cell *cell = context;
    shard_unpack_measurements(cell->parts[replication].unpacker, cell->scenario, measurements);
}

/* These return a part that is damaged, or null. */
static const struct shard_part *measure_split_cell(const struct results *results, int cell,
                                                   const struct scenario *scenario,
                                                   const struct shard_part *parts,
                                                   struct arena *arena) {
    struct measurements *measurements =
        ARENA_NEW(arena, struct measurements, results->replications);
    struct pooling *pooling = study_pooling(results, cell, scenario);
    const struct shard_part *damaged = NULL;
    for (int i = 0; i < results->replications && !damaged; i++) {
        if (shard_unpack_measurements(parts[i].unpacker, scenario, &measurements[i])) {
            pooling_add(pooling, &measurements[i]);
        } else {
            damaged = &parts[i];
        }
    }
    if (!damaged) {
        pooling_measure(pooling,
                        (struct recall){unpack_again, &(struct split_cell){scenario, parts}},
                        results_cell(results, cell));
    }
    pooling_free(pooling);
    for (int i = 0; i < results->replications; i++) {
        arena_release(&measurements[i].arena);
    }
    return damaged;
}

static const struct shard_part *fill_cell(const struct merge *merge, int number) {
    const struct results *results = merge->results;
    const struct shard_part *parts = (const void *)merge->parts->data;
    int first_split = shard_first_split_cell(results, merge->shard_count);
    struct cell *cell = results_cell(results, number);
    LOCAL_ARENA(arena);
    struct setup setup = study_setup(results, number, &arena);
    const struct shard_part *damaged = NULL;
    if (number >= first_split) {
        parts += first_split + (int64_t)(number - first_split) * results->replications;
        damaged = measure_split_cell(results, number, setup.scenario, parts, &arena);
    } else if (!shard_unpack_cell(parts[number].unpacker, setup.scenario, cell)) {
        damaged = &parts[number];
    }
    if (!damaged) {
        cell_assess(cell, results->experiment, results_point_of(results, number)->point.kind,
                    &setup);
    }
    return damaged;
}

static bool fill_cells(struct merge *merge, int jobs) {
    int count = results_cell_count(merge->results);
    const struct shard_part **damaged = ARENA_NEW(&merge->arena, const struct shard_part *, count);
#pragma omp parallel for schedule(dynamic) num_threads(jobs)
    for (int i = 0; i < count; i++) {
        damaged[i] = fill_cell(merge, i);
    }
    for (int i = 0; i < count; i++) {
        if (damaged[i]) {
            refuse(merge->diagnostics, damaged[i]->shard->file,
                   "its figures are not those of its experiment");
            return false;
        }
    }
    return true;
}

static bool plan_results(struct merge *merge) {
    const struct opened_shard *first = merge->shards[0];
    struct experiment *experiment = experiment_parse(first->header.source, merge->diagnostics);
    if (!experiment || !experiment_check_points(experiment, merge->diagnostics)) {
        refuse(merge->diagnostics, first->file, "the experiment in it does not load");
        experiment_free(experiment);
        return false;
    }
    merge->results = study_plan(experiment);
    merge->results->own_experiment = experiment;
    merge->results->version = arena_string(&merge->results->arena, first->header.version);
    return true;
}

struct results *merge_contents(const struct shard_contents *contents, int count, int jobs,
                               struct diagnostics *diagnostics) {
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct shard_part));
    struct merge merge = {.parts = parts, .diagnostics = diagnostics};
    struct opened_shard *shards = ARENA_NEW(&merge.arena, struct opened_shard, count);
    bool sound = true;
    for (int i = 0; i < count; i++) {
        shards[i] = (struct opened_shard){.file = contents[i].file, .parts = contents[i].unpacker};
        shards[i].header = shard_unpack_header(&shards[i].parts, &merge.arena);
        if (shards[i].parts.damaged) {
            refuse(diagnostics, shards[i].file, "its header is damaged");
            sound = false;
        }
    }
    sound = sound && arrange_shards(&merge, shards, count) && plan_results(&merge) &&
            find_parts(&merge) && fill_cells(&merge, jobs);
    arena_release(&merge.arena);
    if (!sound) {
        results_free(merge.results);
        return NULL;
    }
    results_conclude(merge.results);
    return merge.results;
}

static int compare_files(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool list_files(const char *path, GPtrArray *files, struct diagnostics *diagnostics) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return true;
    }
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) listing = g_dir_open(path, 0, &error);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_pattern_match_simple(SHARD_FILE_PATTERN, name)) {
            g_ptr_array_add(found, g_build_filename(path, name, NULL));
        }
    }
    if (found->len == 0) {
        diagnostics_say(diagnostics, path, 1, NULL, "%s",
                        error ? error->message
                              : "a shard is missing from this folder; `halfopen run --shard I/N "
                                "--out FOLDER` writes one there");
        return false;
    }
    g_ptr_array_sort(found, compare_files);
    g_ptr_array_extend(files, found, NULL, NULL);
    return true;
}

static bool open_shard(const char *file, struct input *input, struct shard_contents *contents,
                       struct diagnostics *diagnostics) {
    if (!input_open(input, file, diagnostics)) {
        return false;
    }
    contents->file = file;
    const char *fault =
        packed_contents(input->bytes, input->length, shard_kind, &contents->unpacker);
    if (fault) {
        refuse(diagnostics, file, fault);
    }
    return !fault;
}

struct results *merge_paths(char *const *paths, int count, int jobs,
                            struct diagnostics *diagnostics) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    bool sound = true;
    for (int i = 0; i < count; i++) {
        sound &= list_files(paths[i], files, diagnostics);
    }
    LOCAL_ARENA(arena);
    struct input *inputs = ARENA_NEW(&arena, struct input, files->len);
    struct shard_contents *contents = ARENA_NEW(&arena, struct shard_contents, files->len);
    for (unsigned i = 0; i < files->len; i++) {
        sound &= open_shard(files->pdata[i], &inputs[i], &contents[i], diagnostics);
    }
    struct results *results =
        sound ? merge_contents(contents, (int)files->len, jobs, diagnostics) : NULL;
    for (unsigned i = 0; i < files->len; i++) {
        input_close(&inputs[i]);
    }
    return results;
}
