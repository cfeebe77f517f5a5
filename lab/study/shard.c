#include "lab/study/shard.h"

#include <stdlib.h>

#include "lab/results/input.h"
#include "lab/study/study.h"
#include "sim/memory.h"

/* A whole cell, or this shard's replications of a split one. */
struct share {
    int cell;
    bool whole;
    int first, count;
    GString *parts;
    struct pooling *pooling; /* of a whole cell that is under way */
};

struct shard {
    struct shard_header header;
    const char *file_name;
    struct results *results;
    int share_count;
    struct share *shares;
};

static void deal_shares(struct shard *shard) {
    const struct results *results = shard->results;
    struct shard_id id = shard->header.id;
    for (int cell = 0; cell < results_cell_count(results); cell++) {
        struct share share = {cell, cell < shard_first_split_cell(results, id.count), .count = 0};
        for (int i = results->replications - 1; i >= 0; i--) {
            if (shard_of(results, id.count, cell, i) == id.index) {
                share.first = i;
                share.count++;
            }
        }
        if (share.count > 0) {
            share.parts = g_string_new(NULL);
            shard->shares[shard->share_count++] = share;
        }
    }
}

struct shard *shard_plan(const struct experiment *experiment, struct shard_id id) {
    struct shard *shard = memory_alloc(1, sizeof *shard);
    struct results *results = study_plan(experiment);
    *shard = (struct shard){
        .header = {id, results->version, experiment->fingerprint, results->seed,
                   experiment->source},
        .file_name = arena_printf(&results->arena, "shard-%d-of-%d.bin", id.index + 1, id.count),
        .results = results,
    };
    shard->shares = ARENA_NEW(&results->arena, struct share, results_cell_count(results));
    deal_shares(shard);
    return shard;
}

void shard_free(struct shard *shard) {
    for (int i = 0; i < shard->share_count; i++) {
        g_string_free(shard->shares[i].parts, true);
        pooling_free(shard->shares[i].pooling);
    }
    results_free(shard->results);
    free(shard);
}

const char *shard_file_name(const struct shard *shard) {
    return shard->file_name;
}

bool shard_is_finished(const struct shard *shard, const char *folder) {
    g_autofree char *file = g_build_filename(folder, shard->file_name, NULL);
    struct diagnostics unwanted = {0};
    struct input input;
    struct unpacker contents;
    bool finished = input_open(&input, file, &unwanted) &&
                    !packed_contents(input.bytes, input.length, shard_kind, &contents);
    if (finished) {
        struct shard_header found = shard_unpack_header(&contents, &unwanted.arena);
        finished = !contents.damaged && found.id.index == shard->header.id.index &&
                   !shard_mismatch(&found, &shard->header);
    }
    input_close(&input);
    diagnostics_release(&unwanted);
    return finished;
}

static void begin_share(void *context, struct batch *batch) {
    const struct shard *shard = context;
    struct share *share = &shard->shares[batch->number];
    batch->setup = study_setup(shard->results, share->cell, &batch->arena);
    batch->first = share->first;
    batch->stride = share->whole ? 1 : shard->header.id.count;
    batch->count = share->count;
    if (share->whole) {
        share->pooling = study_pooling(shard->results, share->cell, batch->setup.scenario);
    }
}

static void take_run(void *context, const struct batch *batch, struct measurements *measurements) {
    const struct shard *shard = context;
    const struct share *share = &shard->shares[batch->number];
    if (share->whole) {
        pooling_add(share->pooling, measurements);
        return;
    }
    shard_pack_measurements(share->parts, measurements);
    arena_release(&measurements->arena);
    *measurements = (struct measurements){0};
}

static void finish_share(void *context, const struct batch *batch) {
    const struct shard *shard = context;
    struct share *share = &shard->shares[batch->number];
    if (share->whole) {
        struct cell *cell = results_cell(shard->results, share->cell);
        study_measure(shard->results, share->cell, batch->setup.scenario, &share->pooling);
        shard_pack_cell(share->parts, cell);
        arena_release(&cell->arena);
    }
}

bool shard_run(struct shard *shard, struct runner *runner, struct diagnostics *diagnostics) {
    struct work work = {shard->share_count, 0, shard, begin_share, take_run, finish_share};
    for (int i = 0; i < shard->share_count; i++) {
        work.run_count += shard->shares[i].count;
    }
    struct run_failure failure;
    bool completed = runner_run(runner, &work, &failure);
    if (!completed) {
        study_explain(shard->results, shard->shares[failure.batch].cell, &failure, diagnostics);
    }
    return completed;
}

bool shard_write(struct shard *shard, const char *folder, struct diagnostics *diagnostics) {
    struct packed_output file = packed_open(folder, shard->file_name, shard_kind);
    g_autoptr(GString) header = g_string_new(NULL);
    shard_pack_header(header, &shard->header);
    packed_write(&file, header);
    for (int i = 0; i < shard->share_count; i++) {
        packed_write(&file, shard->shares[i].parts);
    }
    return packed_close(&file, diagnostics);
}
