#include "lab/diagnose/causes.h"

#include <inttypes.h>

#include "lab/diagnose/explain.h"

static const char *kept(const char *text, struct arena *arena) {
    return text ? arena_string(arena, text) : NULL;
}

static struct cause cause_from(struct review *review, const struct miss *miss) {
    static const char *const endings[MISS_ENDINGS] = {
        "late", "degraded", "failed", "rejected", "timed_out", "unfinished", "failed_unrun"};
    static const char *const words[MISS_ENDINGS] = {"late: ",       "degraded: ",    "", "", "",
                                                    "unfinished: ", "failed unrun: "};
    struct arena *arena = review->results;
    struct note_key key = miss->note->key;
    struct request_id example = miss->note->example;
    /* A wait is a cause of failure only because somebody gave up on it. */
    bool gave_up = cause_kind(key.cause) < CAUSE_TIMEOUT &&
                   (!*words[key.detail] || key.detail == OUTCOME_DEGRADED);
    return (struct cause){.ending = endings[key.detail],
                          .what = arena_printf(arena, "%s%s%s", words[key.detail],
                                               gave_up ? "timed out " : "", miss->why.what),
                          .step = kept(miss->why.step, arena),
                          .setting = kept(miss->why.setting, arena),
                          .replication = miss->note->replication + 1,
                          .request =
                              example.flow == NO_THING
                                  ? NULL
                                  : arena_printf(arena, "%s#%" PRId64,
                                                 say_name(review, example.flow), example.number)};
}

static void add_causes(struct review *review, int thing, guint most, GArray *all) {
    g_autoptr(GArray) misses = misses_explain(review, NOTE_MISS, thing);
    double left = notes_sum(review->notes, NOTE_MISS, thing, -1).count;
    for (guint i = 0; i < MIN(misses->len, most); i++) {
        const struct miss *miss = &g_array_index(misses, struct miss, i);
        bool is_rest = i == most - 1 && misses->len > most;
        double count = is_rest ? left : miss->count;
        left -= count;
        struct cause cause =
            is_rest ? (struct cause){.what = "other causes"} : cause_from(review, miss);
        cause.of = kept(say_name(review, thing), review->results);
        cause.count = estimate_round(count / review->scenario->replications);
        cause.share = estimate_round(MIN(count / review_arrivals(review, thing), 1));
        g_array_append_val(all, cause);
    }
}

struct cause_list causes_explain(const struct setup *setup, const struct figures *figures, int most,
                                 struct arena *arena) {
    struct review review = {.setup = setup, .figures = figures, .results = arena};
    g_autoptr(GArray) all = g_array_sized_new(false, false, sizeof(struct cause), 1);
    review_open(&review);
    for (int i = 0; i < setup->scenario->thing_count; i++) {
        add_causes(&review, i, most, all);
    }
    review_close(&review);
    return (struct cause_list){(int)all->len,
                               arena_copy(arena, all->data, all->len, sizeof(struct cause))};
}
