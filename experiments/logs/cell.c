#include "experiments/logs/cell.h"

#include <glib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MAX_GROUPS = 10, MAX_EXPONENT = 9999 };

/* Runs of digits and what stands between them: 1,234.5 has three runs and the marks ",.". */
struct spelling {
    int count;
    const char *runs[MAX_GROUPS];
    int lengths[MAX_GROUPS];
    char marks[MAX_GROUPS]; /* after each run but the last; ' ' for any that can only group */
};

static const char *skip_mark(const char *text, char *mark) {
    static const char *const grouping[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    if (*text == '.' || *text == ',') {
        *mark = *text;
        return text + 1;
    }
    for (size_t i = 0; *text && i < G_N_ELEMENTS(grouping); i++) {
        if (g_str_has_prefix(text, grouping[i])) {
            *mark = ' ';
            return text + strlen(grouping[i]);
        }
    }
    return NULL;
}

/* Returns what follows the last run, or null if there are too many. */
static const char *split_runs(const char *text, struct spelling *spelling) {
    for (int run = 0; run < MAX_GROUPS; run++) {
        size_t length = strspn(text, DIGITS);
        spelling->count = run + 1;
        spelling->runs[run] = text;
        spelling->lengths[run] = (int)length;
        const char *next = skip_mark(text + length, &spelling->marks[run]);
        if (!next) {
            return text + length;
        }
        text = next;
    }
    return NULL;
}

/* Whether the first `count` runs, two or more, are one whole number in groups of three. */
static bool is_grouped(const struct spelling *spelling, int count) {
    bool grouped =
        spelling->lengths[0] >= 1 && spelling->lengths[0] <= 3 && spelling->runs[0][0] != '0';
    for (int run = 1; run < count; run++) {
        grouped &= spelling->lengths[run] == 3 && spelling->marks[run - 1] == spelling->marks[0];
    }
    return grouped;
}

/* How many of the runs stand before the decimal mark; 0 if the marks make no sense. */
static int count_whole_runs(const struct spelling *spelling, char mark, struct decimal *number) {
    int count = spelling->count;
    if (count == 1) {
        return 1;
    }
    char first = spelling->marks[0];
    char last = spelling->marks[count - 2];
    if (is_grouped(spelling, count)) {
        if (last != ' ' && count == 2) {
            number->ambiguous = last;
            return last == mark ? 1 : 2;
        }
        if (last != ' ') {
            number->mark = last == ',' ? '.' : ',';
        }
        return count;
    }
    if (last == ' ' || (count > 2 && (first == last || !is_grouped(spelling, count - 1)))) {
        return 0;
    }
    number->mark = last;
    return count - 1;
}

bool cell_decimal(const char *text, char mark, struct decimal *number) {
    *number = (struct decimal){0};
    struct spelling spelling = {0};
    const char *rest = split_runs(text + (*text == '+'), &spelling);
    int whole_runs = rest ? count_whole_runs(&spelling, mark, number) : 0;
    if (!whole_runs || spelling.lengths[0] + spelling.lengths[1] == 0) {
        return false;
    }
    gint64 exponent = 0;
    if (*rest) {
        if (g_ascii_tolower(*rest) != 'e' ||
            !g_ascii_string_to_signed(rest + 1, 10, -MAX_EXPONENT, MAX_EXPONENT, &exponent, NULL)) {
            return false;
        }
        if (number->ambiguous) { /* nobody groups the digits before an exponent */
            whole_runs = 1;
            number->mark = number->ambiguous;
            number->ambiguous = 0;
        }
    }
    for (int run = 0; run < spelling.count; run++) {
        for (int i = 0; i < spelling.lengths[run]; i++) {
            char digit = (char)(spelling.runs[run][i] - '0');
            bool significant = digit || number->count;
            number->magnitude += (run < whole_runs) - !significant;
            if (significant && number->count < CELL_MAX_DIGITS) {
                number->digits[number->count++] = digit;
            }
        }
    }
    number->magnitude = number->count ? number->magnitude + (int)exponent : 0;
    return true;
}

bool decimal_scale(const struct decimal *number, int shift, int64_t highest, int64_t *scaled) {
    int length = number->magnitude + shift;
    if (length > 19) {
        return false;
    }
    uint64_t whole = 0; /* holds any 19 digits */
    for (int i = 0; i < length; i++) {
        whole = whole * 10 + (uint64_t)number->digits[i];
    }
    whole += length >= 0 && number->digits[length] >= 5;
    if (whole > (uint64_t)highest) {
        return false;
    }
    *scaled = (int64_t)whole;
    return true;
}

/* GLib knows the calendar and the zones, but keeps only microseconds. So it is asked about the
 * minute, and the seconds are read here. */
static bool look_up_minute(const char *text, int length, const char *zone,
                           struct minute_cache *cache) {
    char minute[sizeof cache->text];
    if ((size_t)length + strlen(zone) + sizeof "00" > sizeof minute) {
        return false;
    }
    memcpy(minute, text, (size_t)length);
    g_stpcpy(g_stpcpy(minute + length, "00"), zone);
    if (strcmp(minute, cache->text) == 0) {
        return true;
    }
    GDateTime *date = g_date_time_new_from_iso8601(minute, NULL);
    if (!date) {
        return false;
    }
    g_stpcpy(cache->text, minute);
    cache->epoch_second = g_date_time_to_unix(date);
    g_date_time_unref(date);
    return true;
}

/* Reads 23 or 23.165, and returns what follows; null if it is neither. */
static const char *read_seconds(const char *text, sim_time *time) {
    if (strspn(text, DIGITS) != 2) {
        return NULL;
    }
    *time = ((text[0] - '0') * 10 + (text[1] - '0')) * TIME_SECOND;
    text += 2;
    if ((*text == '.' || *text == ',') && g_ascii_isdigit(text[1])) {
        sim_time unit = TIME_SECOND;
        for (text++; g_ascii_isdigit(*text); text++) {
            *time += unit == 1 ? *text >= '5' : (*text - '0') * (unit / 10);
            unit /= 10;
        }
    }
    return *time < 61 * TIME_SECOND ? text : NULL;
}

enum instant_verdict cell_instant(const char *text, struct minute_cache *cache, sim_time *instant) {
    const char *clock = strpbrk(text, "Tt ");
    if (!clock || strspn(clock + 1, DIGITS ":") < 6) {
        return INSTANT_INVALID;
    }
    const char *seconds = clock + (clock[3] == ':' ? strlen("T07:11:") : strlen("T0711"));
    sim_time in_minute = 0;
    const char *zone = read_seconds(seconds, &in_minute);
    if (!zone) {
        return INSTANT_INVALID;
    }
    zone += *zone == ' ';
    bool is_utc = !*zone || strcmp(zone, "z") == 0 || strcmp(zone, "UTC") == 0;
    if (!look_up_minute(text, (int)(seconds - text), is_utc ? "Z" : zone, cache) ||
        cache->epoch_second < 0 || cache->epoch_second > CELL_LAST_INSTANT / TIME_SECOND) {
        return INSTANT_INVALID;
    }
    *instant = cache->epoch_second * TIME_SECOND + in_minute;
    return *zone ? INSTANT_READ : INSTANT_LACKS_ZONE;
}
