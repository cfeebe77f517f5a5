#include "lab/figures/notation.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { MOST_DECIMALS = 12 };

/* How one value is written; its margin follows suit. */
struct style {
    double scale;
    const char *unit;
    int decimals;
};

enum metric_unit notation_unit(const char *metric) {
    const struct metric *row = metric_of_path(metric);
    return row ? row->unit : UNIT_COUNT;
}

static double power_of_ten(int power) {
    double result = 1;
    for (int i = 0; i < power; i++) {
        result *= 10;
    }
    return result;
}

static int decimals_for(double number, int digits) {
    int decimals = 0;
    while (number != 0 && decimals < MOST_DECIMALS &&
           fabs(number) * power_of_ten(decimals) < power_of_ten(digits - 1) - 0.05) {
        decimals++;
    }
    return decimals;
}

static bool is_nearly_all(enum metric_unit unit, double value) {
    return unit == UNIT_SHARE && value > 0.99 && value < 1;
}

static struct style style_of(enum metric_unit unit, double value, int digits) {
    static const struct style plain[] = {
        [UNIT_COUNT] = {1, "", 0},     [UNIT_SHARE] = {100, "%", 0},
        [UNIT_SECONDS] = {1, " s", 0}, [UNIT_PER_SECOND] = {1, "/s", 0},
        [UNIT_FACTOR] = {1, "×", 0},
    };
    struct style style = plain[unit];
    if (unit == UNIT_SECONDS && value != 0 && fabs(value) < 1 - 0.5 / power_of_ten(digits)) {
        style = (struct style){1000, " ms", 0};
    }
    style.decimals = decimals_for(value * style.scale, digits);
    if (unit == UNIT_COUNT && value == round(value)) {
        style.decimals = 0;
    }
    if (is_nearly_all(unit, value)) {
        int to_show_misses = decimals_for(fmin(100 - 100 * value, 0.09), 1);
        style.decimals = to_show_misses > style.decimals ? to_show_misses : style.decimals;
    }
    return style;
}

/* The style of a value of the interval, with no digit past the second of the distance to the nearer
 * end; or past the first, for the extra digits of a share near 100%. */
static struct style supported_style(enum metric_unit unit, double value, struct interval interval) {
    struct style style = style_of(unit, value, NOTATION_DIGITS);
    double margin = fmin(interval.value - interval.low, interval.high - interval.value);
    if (margin > 0) {
        int supported = decimals_for(margin * style.scale, is_nearly_all(unit, value) ? 1 : 2);
        style.decimals = MIN(style.decimals, supported);
    }
    return style;
}

char *notation_grouped(double number, int decimals, struct arena *arena) {
    g_autoptr(GString) text = g_string_new(arena_printf(arena, "%.*f", decimals, fabs(number)));
    for (size_t comma = strcspn(text->str, "."); comma > 3; comma -= 3) {
        g_string_insert_c(text, (gssize)comma - 3, ',');
    }
    return arena_printf(arena, "%s%s", number < 0 ? "-" : "", text->str);
}

static const char *written(double value, struct style style, struct arena *arena) {
    if (isnan(value)) {
        return "n/a";
    }
    double number = value * style.scale;
    if (strcmp(style.unit, "%") == 0 && value < 1) {
        number = fmin(number, 100 - 1 / power_of_ten(style.decimals));
    }
    return arena_printf(arena, "%s%s", notation_grouped(number, style.decimals, arena), style.unit);
}

/* A share near 100% gets only the extra digits that its interval supports. */
static struct style style_within(enum metric_unit unit, struct interval figure, int digits) {
    return digits == NOTATION_DIGITS && is_nearly_all(unit, figure.value)
               ? supported_style(unit, figure.value, figure)
               : style_of(unit, figure.value, digits);
}

const char *notation_digits(enum metric_unit unit, double value, int digits, struct arena *arena) {
    return written(value, style_of(unit, value, digits), arena);
}

const char *notation_value(enum metric_unit unit, double value, struct arena *arena) {
    return notation_figure(unit, (struct interval){value, NAN, NAN, false}, arena);
}

const char *notation_marked(const char *text, struct interval figure, struct arena *arena) {
    return figure.at_least ? arena_printf(arena, "at least %s", text) : text;
}

const char *notation_figure(enum metric_unit unit, struct interval figure, struct arena *arena) {
    struct style style = style_within(unit, figure, NOTATION_DIGITS);
    if (is_nearly_all(unit, figure.value) && isnan(figure.low)) {
        style.decimals = MIN(style.decimals, 2);
    }
    return notation_marked(written(figure.value, style, arena), figure, arena);
}

const char *notation_gap(enum metric_unit unit, double difference, struct arena *arena) {
    struct style style = style_of(unit, fabs(difference), NOTATION_DIGITS);
    style.unit = unit == UNIT_SHARE ? " pts" : style.unit;
    return written(fabs(difference), style, arena);
}

static const char *change_within(enum metric_unit unit, double difference, struct interval interval,
                                 struct arena *arena) {
    struct style style = supported_style(unit, fabs(difference), interval);
    /* Which side of zero a difference is on must show. */
    style.decimals = MAX(style.decimals, decimals_for(difference * style.scale, 1));
    style.unit = unit == UNIT_SHARE ? " pts" : style.unit;
    const char *sign = difference > 0 ? "+" : "";
    return arena_printf(arena, "%s%s", difference < 0 ? "-" : sign,
                        written(fabs(difference), style, arena));
}

const char *notation_change(enum metric_unit unit, double difference, struct arena *arena) {
    return change_within(unit, difference, (struct interval){0}, arena);
}

const char *notation_interval(enum metric_unit unit, struct interval interval, int digits,
                              struct arena *arena) {
    /* The ends keep their digits, for they decide a check. */
    const char *value = written(interval.value, style_within(unit, interval, digits), arena);
    if (isnan(interval.low) || interval.at_least) {
        return notation_marked(value, interval, arena);
    }
    if (unit == UNIT_SHARE && interval.value >= 0 && interval.value <= 1) {
        interval.low = fmax(interval.low, 0);
        interval.high = fmin(interval.high, 1);
    }
    return arena_printf(arena, "%s (%s to %s)", value,
                        notation_digits(unit, interval.low, digits, arena),
                        notation_digits(unit, interval.high, digits, arena));
}

const char *notation_difference(enum metric_unit unit, struct interval difference,
                                struct arena *arena) {
    const char *value = change_within(unit, difference.value, difference, arena);
    if (!(difference.low < difference.high)) {
        return value;
    }
    return arena_printf(arena, "%s (%s to %s)", value,
                        change_within(unit, difference.low, difference, arena),
                        change_within(unit, difference.high, difference, arena));
}

const char *notation_brief(enum metric_unit unit, struct interval interval, struct arena *arena) {
    struct style style = supported_style(unit, interval.value, interval);
    const char *value = written(interval.value, style, arena);
    double margin = fmax(interval.value - interval.low, interval.high - interval.value);
    if (!(margin > 0) || interval.at_least) {
        return notation_marked(value, interval, arena);
    }
    double nearer = fmin(interval.value - interval.low, interval.high - interval.value);
    if (margin > 3 * nearer && interval.value > 0 && margin > interval.value / 4) {
        return notation_interval(unit, interval, NOTATION_DIGITS, arena);
    }
    int to_show_margin = decimals_for(margin * style.scale, 1);
    /* Rounded up, so that a narrow interval does not look like none. */
    int decimals = to_show_margin > style.decimals ? style.decimals + 1 : style.decimals;
    double shown = fmax(margin * style.scale, 1 / power_of_ten(decimals));
    return arena_printf(arena, "%s ±%s", value, notation_grouped(shown, decimals, arena));
}

const char *notation_success_beside(const char *metric, struct arena *arena) {
    const struct metric *row = metric ? metric_of_path(metric) : NULL;
    if (!row || row->unit != UNIT_SECONDS ||
        (row->subject != SUBJECT_FLOW && row->subject != SUBJECT_JOB)) {
        return NULL;
    }
    return arena_printf(arena, "%.*s.success%s", (int)strcspn(metric, "."), metric,
                        metric + strcspn(metric, "@"));
}

const char *notation_with_success(const char *text, double success, struct arena *arena) {
    return isnan(success)
               ? text
               : arena_printf(arena, "%s, %s ok", text, notation_value(UNIT_SHARE, success, arena));
}

const char *notation_counted(double count, const char *noun, struct arena *arena) {
    return arena_printf(arena, "%s %s%s", notation_value(UNIT_COUNT, count, arena), noun,
                        count == 1 ? "" : "s");
}

const char *notation_shell_word(const char *text, struct arena *arena) {
    size_t plain = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%");
    g_autofree char *quoted = g_shell_quote(text);
    return arena_string(arena, plain > 0 && !text[plain] ? text : quoted);
}

const char *notation_shell_file(const char *file, struct arena *arena) {
    return arena_printf(arena, "%s%s", *file == '-' && file[1] ? "./" : "",
                        notation_shell_word(file, arena));
}
