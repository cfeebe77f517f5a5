#include "plots/amount.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { MOST_DECIMALS = 9 };

const char *amount_number(struct arena *arena, double value, int decimals) {
    char *digits = arena_printf(arena, "%.*f", decimals, fabs(value));
    size_t whole = strcspn(digits, ".");
    for (size_t end = strlen(digits); end > whole && strchr("0.", digits[end - 1]); end--) {
        digits[end - 1] = '\0';
    }
    GString *text = g_string_new(digits);
    for (size_t comma = whole; comma > 3; comma -= 3) {
        g_string_insert_c(text, (gssize)comma - 3, ',');
    }
    const char *number =
        arena_printf(arena, "%s%s", value < 0 && strcmp(digits, "0") != 0 ? "−" : "", text->str);
    g_string_free(text, TRUE);
    return number;
}

static int decimals_for(double value, int digits) {
    int decimals = value == 0 ? 0 : digits - 1 - (int)floor(log10(fabs(value)));
    return CLAMP(decimals, 0, MOST_DECIMALS);
}

static const char *rounded(struct arena *arena, double value) {
    return amount_number(arena, value, decimals_for(value, fabs(value) < 1 ? 2 : 3));
}

static const char *percentage(struct arena *arena, double share) {
    int decimals = MAX(1, decimals_for(share * 100, 1));
    return amount_number(arena, share * 100, MAX(decimals, decimals_for(100 - share * 100, 1)));
}

struct time_unit amount_time_unit(double seconds) {
    static const struct {
        double below;
        struct time_unit unit;
    } units[] = {{0.9995e-4, {1e-6, "µs"}},
                 {0.9995, {1e-3, "ms"}},
                 {180, {1, "s"}},
                 {3 * 3600, {60, "min"}},
                 {INFINITY, {3600, "h"}}};
    int i = 0;
    while (fabs(seconds) >= units[i].below) {
        i++;
    }
    return units[seconds == 0 ? 2 : i].unit;
}

const char *amount_text(struct arena *arena, double value, enum metric_unit unit) {
    if (!isfinite(value)) {
        return "no data";
    }
    struct time_unit time = amount_time_unit(value);
    switch (unit) {
    case UNIT_SHARE:
        return arena_printf(arena, "%s%%", percentage(arena, value));
    case UNIT_SECONDS:
        return arena_printf(arena, "%s\u00a0%s", rounded(arena, value / time.seconds), time.name);
    case UNIT_PER_SECOND:
        return arena_printf(arena, "%s/s", rounded(arena, value));
    case UNIT_FACTOR:
        return arena_printf(arena, "%s×", rounded(arena, value));
    default:
        return rounded(arena, value);
    }
}

const char *amount_change(struct arena *arena, double change, enum metric_unit unit) {
    const char *sign = change > 0 ? "+" : "";
    if (unit == UNIT_SHARE && isfinite(change)) {
        int decimals = MAX(1, decimals_for(change * 100, 1));
        return arena_printf(arena, "%s%s\u00a0pts", sign,
                            amount_number(arena, change * 100, decimals));
    }
    return arena_printf(arena, "%s%s", sign,
                        amount_text(arena, change, unit == UNIT_FACTOR ? UNIT_COUNT : unit));
}
