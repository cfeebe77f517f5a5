#include "lab/import/row_times.h"

#include <math.h>
#include <string.h>

#include "sim/memory.h"

#define DAY (24 * TIME_HOUR)

/* Powers of ten from a unit to nanoseconds. */
enum { SHIFT_SECONDS = 9, SHIFT_MILLISECONDS = 6 };

/* All that a spreadsheet saves of a number that is too wide for its column. */
enum { SPREADSHEET_DIGITS = 6 };

/* Numbers are believed to be epoch times from the year 2000 to 2100, which leaves one unit. */
#define FIRST_EPOCH (946684800 * TIME_SECOND)
#define LAST_EPOCH (4102444800 * TIME_SECOND)

/* As milliseconds, smaller numbers would put the whole log within a second. */
#define SURELY_SECONDS (1000 * TIME_SECOND)

/* A spreadsheet's number for the first of January 1970. */
enum { SPREADSHEET_EPOCH_DAY = 25569 };

#define UNIT_HINT                                                                                  \
    "name the column with --start-s or --start-ms if it counts from 0, or with --start-days "      \
    "if it holds a spreadsheet's days; write dates as in 2026-03-01T09:30:00Z"

const char *row_cell(const struct row *row, enum column_role role) {
    const struct column *column = &row->header->columns[role];
    return column->name ? records_cell(&row->records, column->index) : "";
}

bool row_refuse(const struct row *row, enum column_role role, const char *complaint) {
    const char *cell = row_cell(row, role);
    struct arena *arena = &row->diagnostics->arena;
    diagnostics_say(row->diagnostics, row->file, row->records.line,
                    excerpt(row->header->columns[role].name, arena), "%s %s",
                    *cell ? arena_printf(arena, "'%s'", excerpt(cell, arena)) : "an empty cell",
                    complaint);
    return false;
}

static enum column_role stamp_role(const struct header *header) {
    return header->columns[ROLE_START].name ? ROLE_START : ROLE_END;
}

/* Without other evidence, 1.234 has a decimal point: unless it is in a unit below seconds, which is
 * mostly whole, and in a file that avoids commas, as those with decimal commas do. */
static bool is_doubtful(const struct header *header, enum column_role role, char ambiguous) {
    enum column_kind kind = header->columns[role].kind;
    bool small_unit = kind == COLUMN_START_MS || kind == COLUMN_DURATION_MS ||
                      kind == COLUMN_DURATION_US || kind == COLUMN_DURATION_NS;
    return ambiguous == ',' ||
           (small_unit && header->layout.syntax == SYNTAX_CSV && header->layout.separator != ',');
}

static bool read_number(struct row_times *times, enum column_role role, const char *text,
                        struct decimal *number) {
    const struct row *row = times->row;
    if (!cell_decimal(text, times->mark, number)) {
        return false;
    }
    if (role == stamp_role(row->header)) {
        times->rounded_stamps += number->has_exponent && number->count <= SPREADSHEET_DIGITS;
    }
    times->saw_point |= number->mark == '.';
    times->saw_comma |= number->mark == ',';
    times->saw_ambiguous |= number->ambiguous != 0;
    if (number->ambiguous && !times->doubt.line &&
        is_doubtful(row->header, role, number->ambiguous)) {
        times->doubt =
            (struct doubt){row->records.line, role, excerpt(text, &row->diagnostics->arena)};
    }
    return true;
}

/* In seconds, milliseconds, microseconds or nanoseconds. */
static bool read_epoch(const struct decimal *number, sim_time *start) {
    for (int shift = SHIFT_SECONDS; shift >= 0; shift -= 3) {
        if (decimal_scale(number, shift, LAST_EPOCH, start)) {
            return *start >= FIRST_EPOCH;
        }
    }
    return false;
}

/* 20260301093000, perhaps with decimals or more digits, as ISO 8601. Else null. */
static char *spell_out_digits(const char *cell) {
    size_t digits = strspn(cell, "0123456789");
    if (!g_str_has_prefix(cell, "20") || (digits != 14 && digits != 17 && digits != 20)) {
        return NULL;
    }
    return g_strdup_printf("%.8sT%.6s%s%s", cell, cell + 8, digits > 14 ? "." : "", cell + 14);
}

static bool read_date(struct row_times *times, enum column_role role, sim_time *time) {
    const struct row *row = times->row;
    const char *cell = row_cell(row, role);
    g_autofree char *spelled = spell_out_digits(cell);
    struct decimal number;
    if (!spelled && !strchr(cell, ':') && read_number(times, role, cell, &number)) {
        /* A zero in front belongs to a day, a month or an hour. */
        return decimal_scale(&number, SHIFT_SECONDS, SURELY_SECONDS, time) ||
               (*cell != '0' && read_epoch(&number, time)) ||
               row_refuse(row, role, "is no epoch time, and its unit is unknown; " UNIT_HINT);
    }
    switch (cell_instant(spelled ? spelled : cell, &times->day, time)) {
    case INSTANT_INVALID:
        return row_refuse(row, role,
                          "is not a time; write epoch seconds or milliseconds, or ISO 8601 as in "
                          "2026-03-01T09:30:00.250Z, and delete rows that are not calls");
    case INSTANT_AMBIGUOUS:
        return row_refuse(row, role,
                          "may have the day or the month first; write dates with the year first, "
                          "as in 2026-03-01 09:30:00");
    case INSTANT_LACKS_ZONE:
        /* Whoever writes halfopen's own format can add a zone; a tool's user mostly cannot. */
        times->lacked_zone = !row->format->utc;
        return row->format->utc || row->header->dialect != dialects ||
               row_refuse(row, role,
                          "has no time zone; add Z or an offset such as +01:00, or pass --utc");
    case INSTANT_READ:
        break;
    }
    return true;
}

/* To the millisecond, which is all that a spreadsheet keeps. */
static bool read_days(struct row_times *times, sim_time *start) {
    struct decimal number;
    int64_t trillionths = 0;
    if (!read_number(times, ROLE_START, row_cell(times->row, ROLE_START), &number) ||
        !decimal_scale(&number, 12, (SPREADSHEET_EPOCH_DAY + LAST_EPOCH / DAY) * 1000000000000,
                       &trillionths)) {
        return row_refuse(times->row, ROLE_START, "is not a spreadsheet's day, such as 46085.4");
    }
    *start = llround((double)trillionths * 86400e-9) * TIME_MILLISECOND;
    *start -= *start >= SPREADSHEET_EPOCH_DAY * DAY ? SPREADSHEET_EPOCH_DAY * DAY : 0;
    return true;
}

static bool read_offset(struct row_times *times, int shift, sim_time *start) {
    struct decimal number;
    if (!read_number(times, ROLE_START, row_cell(times->row, ROLE_START), &number)) {
        return row_refuse(times->row, ROLE_START,
                          "is not a number from 0 up; name a column of dates with --start, and "
                          "delete rows that are not calls");
    }
    times->dated = !decimal_scale(&number, shift, TIME_LONGEST, start);
    return !times->dated || decimal_scale(&number, shift, LAST_EPOCH, start) ||
           read_epoch(&number, start) ||
           row_refuse(times->row, ROLE_START, "is too large; count from 0, or from the epoch");
}

static bool read_time(struct row_times *times, enum column_role role, sim_time *time) {
    switch (times->row->header->columns[role].kind) {
    case COLUMN_START_MS:
        return read_offset(times, SHIFT_MILLISECONDS, time);
    case COLUMN_START_S:
        return read_offset(times, SHIFT_SECONDS, time);
    case COLUMN_START_DAYS:
        return read_days(times, time);
    default:
        return read_date(times, role, time);
    }
}

bool row_times_read_stamp(struct row_times *times, struct logged_call *call) {
    sim_time *stamp = &call->start;
    enum column_role role = stamp_role(times->row->header);
    times->dated = true;
    if (!read_time(times, role, stamp)) {
        return false;
    }
    times->whole_stamps += *stamp % TIME_SECOND == 0;
    times->earliest = times->count++ ? time_min(times->earliest, *stamp) : *stamp;
    times->latest = time_max(times->latest, *stamp);
    return times->latest - times->earliest <= LOG_MAX_SPAN_DAYS * DAY ||
           row_refuse(times->row, role,
                      arena_printf(&times->row->diagnostics->arena,
                                   "is more than %d days from a call above it; correct it, or "
                                   "split the log",
                                   LOG_MAX_SPAN_DAYS));
}

/* The first four are in the order of enum column_kind. */
static const struct unit {
    const char *suffix, *name;
    int shift;
} units[] = {
    {"ms", "milliseconds", SHIFT_MILLISECONDS},
    {"s", "seconds", SHIFT_SECONDS},
    {"us", "microseconds", 3},
    {"ns", "nanoseconds", 0},
    {"\u00b5s", "microseconds", 3},
    {"\u03bcs", "microseconds", 3},
};

/* Cuts the unit off a cell such as 148 ms, and the minutes off Go's 1m0.5s. */
static const struct unit *cut_unit(char **text, sim_time *minutes) {
    const struct unit *found = NULL;
    for (const struct unit *unit = units; unit < units + G_N_ELEMENTS(units); unit++) {
        if (g_str_has_suffix(*text, unit->suffix) && (!found || unit->suffix[1])) {
            found = unit;
        }
    }
    if (found) {
        (*text)[strlen(*text) - strlen(found->suffix)] = '\0';
        size_t digits = strspn(g_strchomp(*text), "0123456789");
        if (digits >= 1 && digits <= 2 && (*text)[digits] == 'm') {
            *minutes = g_ascii_strtoll(*text, NULL, 10) * TIME_MINUTE;
            *text += digits + 1;
        }
    }
    return found;
}

static bool read_duration(struct row_times *times, sim_time *duration) {
    const struct row *row = times->row;
    enum column_kind kind = row->header->columns[ROLE_DURATION].kind;
    g_autofree char *copy = g_strdup(row_cell(row, ROLE_DURATION));
    char *text = copy;
    sim_time minutes = 0;
    const struct unit *unit = strchr(text, 's') ? cut_unit(&text, &minutes) : NULL;
    struct decimal number;
    if (!read_number(times, ROLE_DURATION, text, &number)) {
        return row_refuse(row, ROLE_DURATION,
                          "is not a duration; write a number from 0 up, or leave such rows out "
                          "with --where. Only a call whose outcome is lost has none");
    }
    if (!unit && kind == COLUMN_DURATION) {
        return row_refuse(row, ROLE_DURATION,
                          "has no unit; name the column with --duration-ms, --duration-s, "
                          "--duration-us or --duration-ns");
    }
    unit = unit ? unit : &units[kind - COLUMN_DURATION_MS];
    if (!decimal_scale(&number, unit->shift, LOG_MAX_CALL_DAYS * DAY - minutes, duration)) {
        return row_refuse(row, ROLE_DURATION,
                          arena_printf(&row->diagnostics->arena,
                                       "is longer than %d days; check that the column is in %s",
                                       LOG_MAX_CALL_DAYS, unit->name));
    }
    *duration += minutes;
    return true;
}

static bool read_until_end(struct row_times *times, struct logged_call *call) {
    sim_time end = 0;
    if (!read_time(times, ROLE_END, &end)) {
        return false;
    }
    /* The two may be rounded differently. */
    call->duration = time_max(end - call->start, 0);
    return (end > call->start - TIME_SECOND && call->duration <= LOG_MAX_CALL_DAYS * DAY) ||
           row_refuse(times->row, ROLE_END,
                      arena_printf(&times->row->diagnostics->arena,
                                   "is before the call's start, or more than %d days after it",
                                   LOG_MAX_CALL_DAYS));
}

bool row_times_read_duration(struct row_times *times, struct logged_call *call) {
    call->duration = TIME_NEVER;
    return call->outcome == CALL_LOST ||
           (times->row->header->columns[ROLE_DURATION].name ? read_duration(times, &call->duration)
                                                            : read_until_end(times, call));
}

bool row_times_want_comma(const struct row_times *times) {
    return times->saw_ambiguous && times->saw_comma && !times->saw_point;
}

static bool judge_numbers(const struct row_times *times) {
    const struct row *row = times->row;
    const struct column *stamp = &row->header->columns[stamp_role(row->header)];
    int line = row->header->place.line;
    if (!row->format->decimal_mark && times->doubt.line && times->saw_comma == times->saw_point) {
        diagnostics_say(row->diagnostics, row->file, times->doubt.line,
                        row->header->columns[times->doubt.role].name,
                        "'%s' may have decimals or thousands, and the other numbers do not settle "
                        "it; name the decimal mark with --decimal point or --decimal comma",
                        times->doubt.text);
        return false;
    }
    if (times->latest >= TIME_LONGEST && times->rounded_stamps == times->count) {
        diagnostics_say(row->diagnostics, row->file, line, stamp->name,
                        "these times are rounded to a few digits, as a spreadsheet saves wide "
                        "numbers; export them with all their digits");
        return false;
    }
    bool has_unit = stamp->kind >= COLUMN_START_MS && stamp->kind <= COLUMN_START_DAYS;
    if (has_unit || times->latest == 0 || times->latest > SURELY_SECONDS) {
        return true;
    }
    /* Whole numbers may be any unit, and those below 1 a spreadsheet's times of day. */
    bool seconds = times->whole_stamps < times->count && times->latest >= TIME_SECOND;
    diagnostics_say(row->diagnostics, row->file, line, stamp->name, "%s; " UNIT_HINT,
                    seconds ? "note: read as seconds" : "the unit of these numbers is unknown");
    return seconds;
}

static sim_time known_duration(const struct logged_call *call) {
    return call->outcome == CALL_LOST ? 0 : call->duration;
}

/* A program logs each call as it ends, so the ends rise down the file. A table is more often sorted
 * by a start. `grain` is how far the stamps may have been cut. */
static bool stamps_are_ends(const struct header *header, const struct call_log *log,
                            sim_time grain) {
    if (stamp_role(header) == ROLE_START || header->columns[ROLE_END].kind == COLUMN_END) {
        return stamp_role(header) == ROLE_END;
    }
    int lead = 0; /* of the falls among the stamps over those among the stamps plus durations */
    for (const struct logged_call *call = log->calls + 1; call < log->calls + log->count; call++) {
        lead += call->start + grain < call[-1].start;
        lead -=
            call->start + known_duration(call) + grain < call[-1].start + known_duration(call - 1);
    }
    return header->layout.syntax != SYNTAX_CSV && lead <= 0;
}

/* The calls of one second ended in the order of their lines. Left at its first instant, they would
 * reach a breaker as one burst. */
static void spread_over_seconds(struct call_log *log) {
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autofree int *places = memory_alloc((size_t)log->count, sizeof *places);
    for (int i = 0; i < log->count; i++) {
        void *second = GSIZE_TO_POINTER(log->calls[i].start / TIME_SECOND);
        places[i] = GPOINTER_TO_INT(g_hash_table_lookup(counts, second));
        g_hash_table_insert(counts, second, GINT_TO_POINTER(places[i] + 1));
    }
    for (int i = 0; i < log->count; i++) {
        void *second = GSIZE_TO_POINTER(log->calls[i].start / TIME_SECOND);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, second));
        log->calls[i].start += INT64_C(1000) * places[i] / count * TIME_MILLISECOND;
    }
}

bool row_times_settle(const struct row_times *times, struct call_log *log, bool *were_ends) {
    bool whole = times->whole_stamps == times->count;
    log->dated = times->dated;
    *were_ends = stamps_are_ends(times->row->header, log, whole ? TIME_SECOND : TIME_MILLISECOND);
    if (*were_ends && whole) {
        spread_over_seconds(log);
    }
    for (int i = 0; i < log->count && *were_ends; i++) {
        log->calls[i].start = time_max(0, log->calls[i].start - known_duration(&log->calls[i]));
    }
    return judge_numbers(times);
}
