#include "lab/traces/spans.h"

#include <string.h>

#include "sim/random.h"

struct spans spans_create(void) {
    struct spans spans = {
        .all = g_array_new(false, false, sizeof(struct recorded_span)),
        .texts = g_ptr_array_new_with_free_func(g_free),
        .numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .most = SPANS_MOST_KEPT,
        .kept = 1,
    };
    g_ptr_array_add(spans.texts, g_strdup(""));
    return spans;
}

void spans_release(struct spans *spans) {
    g_clear_pointer(&spans->all, g_array_unref);
    g_ptr_array_unref(spans->texts);
    g_hash_table_unref(spans->numbers);
}

/* The id decides, so a trace's spans agree wherever in the files they stand. */
static bool is_kept(const struct spans *spans, const struct recorded_span *span) {
    return random_chance(random_bits(span->trace, 0), spans->kept);
}

bool spans_add(struct spans *spans, const struct recorded_span *span, guint *mark) {
    spans->read++;
    if (is_kept(spans, span)) {
        g_array_append_vals(spans->all, span, 1);
    }
    if ((int)spans->all->len < spans->most) {
        return true;
    }
    spans->kept *= 0.8;
    struct recorded_span *all = &g_array_index(spans->all, struct recorded_span, 0);
    guint count = 0;
    guint before_mark = 0;
    for (guint i = 0; i < spans->all->len; i++) {
        if (is_kept(spans, &all[i])) {
            all[count++] = all[i];
            before_mark += i < *mark;
        }
    }
    *mark = before_mark;
    g_array_set_size(spans->all, count);
    return count > 0.6 * spans->most && count < 0.95 * spans->most;
}

int spans_intern(struct spans *spans, const char *text) {
    if (!text || !*text) {
        return 0;
    }
    char key[SPANS_LONGEST_TEXT + 1];
    g_strlcpy(key, text, sizeof key);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(spans->numbers, key));
    if (number == 0 && spans->texts->len < SPANS_MAX_TEXTS) {
        number = (int)spans->texts->len;
        g_autofree char *valid = g_utf8_make_valid(key, -1);
        g_ptr_array_add(spans->texts, g_utf8_normalize(valid, -1, G_NORMALIZE_NFC));
        // NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to keep a number
        g_hash_table_insert(spans->numbers, g_strdup(key), GINT_TO_POINTER(number));
    }
    return number;
}
