#include "lab/diagnose/causes.h"

#include <inttypes.h>
#include <string.h>

#include "lab/diagnose/explain.h"

static const char *const ending_names[MISS_ENDINGS] = {
    "late", "degraded", "failed", "rejected", "timed_out", "unfinished", "failed_unrun"};

/* A wait is a cause of failure only because somebody gave up on it. */
static const char *with_ending(struct review *review, struct note_key key, const char *what) {
    static const char *const words[MISS_ENDINGS] = {[OUTCOME_OK] = "late",
                                                    [OUTCOME_DEGRADED] = "degraded",
                                                    [OUTCOME_UNFINISHED] = "unfinished",
                                                    [MISS_UNRUN] = "failed unrun"};
    const char *ending = words[key.detail];
    bool is_wait = cause_kind(key.cause) < CAUSE_TIMEOUT;
    bool gave_up = is_wait && (!ending || key.detail == OUTCOME_DEGRADED);
    return arena_printf(&review->arena, "%s%s%s%s", ending ? ending : "", ending ? ": " : "",
                        gave_up ? "timed out " : "", what);
}

static struct cause cause_from(struct review *review, const struct note *note) {
    struct explanation explanation = cause_explain(review, note->key);
    int subject = note->key.subject;
    if (note->key.detail == MISS_UNRUN && cause_kind(note->key.cause) != CAUSE_RERUN &&
        cause_kind(note->key.cause) != CAUSE_LEFT_LOCK &&
        review->scenario->things[subject].kind == THING_JOB) {
        bool timed = review->scenario->things[subject].job.retry_until != TIME_NEVER;
        explanation.setting = review_path(review, subject, timed ? "retry_until" : "tries");
    }
    return (struct cause){.of = say_name(review, subject),
                          .ending = ending_names[note->key.detail],
                          .what = with_ending(review, note->key, explanation.what),
                          .step = explanation.step,
                          .setting = explanation.setting,
                          .count = (double)note->count,
                          .replication = note->replication + 1,
                          .request = note->example.flow == NO_THING
                                         ? NULL
                                         : arena_printf(&review->arena, "%s#%" PRId64,
                                                        say_name(review, note->example.flow),
                                                        note->example.number)};
}

static gint commonest_first(gconstpointer first, gconstpointer second) {
    const struct cause *a = first, *b = second;
    return (a->count < b->count) - (a->count > b->count);
}

/* Notes that read alike are one cause. */
static GArray *causes_among(struct review *review, struct note_list misses) {
    GArray *causes = g_array_new(false, false, sizeof(struct cause));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_NOTE(misses) {
        struct cause cause = cause_from(review, note);
        char *text = arena_printf(&review->arena, "%s\n%s\n%s\n%s", cause.ending, cause.what,
                                  cause.setting, cause.step ? cause.step : "");
        const guint *place = g_hash_table_lookup(places, text);
        if (place) {
            g_array_index(causes, struct cause, *place).count += cause.count;
        } else {
            g_hash_table_insert(places, text,
                                arena_copy(&review->arena, &causes->len, 1, sizeof(guint)));
            g_array_append_val(causes, cause);
        }
    }
    g_array_sort(causes, commonest_first);
    return causes;
}

static const char *kept(const char *text, struct arena *arena) {
    return text ? arena_string(arena, text) : NULL;
}

static void add_causes(struct review *review, int thing, int most, GArray *all) {
    struct arena *arena = review->results;
    g_autoptr(GArray) own = causes_among(review, notes_about(review->notes, NOTE_MISS, thing));
    for (int i = 0; i < MIN((int)own->len, most); i++) {
        struct cause cause = g_array_index(own, struct cause, i);
        if (i == most - 1 && (int)own->len > most) {
            cause = (struct cause){.of = cause.of, .what = "other causes"};
            for (guint rest = (guint)i; rest < own->len; rest++) {
                cause.count += g_array_index(own, struct cause, rest).count;
            }
        }
        struct cause copy = {kept(cause.of, arena),
                             cause.ending,
                             kept(cause.what, arena),
                             kept(cause.step, arena),
                             kept(cause.setting, arena),
                             estimate_round(cause.count / review->scenario->replications),
                             estimate_round(MIN(cause.count / review_arrivals(review, thing), 1)),
                             cause.replication,
                             kept(cause.request, arena)};
        g_array_append_val(all, copy);
    }
}

struct cause_list causes_explain(const struct setup *setup, const struct figures *figures, int most,
                                 struct arena *arena) {
    struct review review = {setup, setup->scenario, figures, .results = arena};
    g_autoptr(GArray) all = g_array_sized_new(false, false, sizeof(struct cause), 1);
    review_open(&review);
    for (int i = 0; i < setup->scenario->thing_count; i++) {
        add_causes(&review, i, most, all);
    }
    review_close(&review);
    return (struct cause_list){(int)all->len,
                               arena_copy(arena, all->data, all->len, sizeof(struct cause))};
}
