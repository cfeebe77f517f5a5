#include "lab/import/rows.h"

#include <string.h>

#include "lab/figures/notation.h"
#include "lab/import/endpoints.h"
#include "lab/import/row_filter.h"
#include "lab/import/row_times.h"

enum { VALUES_LISTED = 8 };

struct row_reader {
    struct row row;
    struct layout layout;
    struct row_filter filter;
    struct call_log *log;
    enum outcome_codes codes;
    struct pass { /* what one reading of the rows has seen */
        struct row_times times;
        struct endpoints endpoints;
        int other_lines; /* that are no calls, though the format does not say so */
        bool saw_status, saw_zero;
        int highest_code, code_line;     /* of the outcomes that may be gRPC's */
        const struct row_test *unmet;    /* the latest condition that a row failed */
        const char *seen[VALUES_LISTED]; /* some values that did not meet it */
        int seen_count;
    } pass;
};

static bool is_blank(const char *cell) {
    return !*cell || strcmp(cell, "-") == 0;
}

static bool read_outcome(struct row_reader *reader, struct logged_call *call) {
    const struct row *row = &reader->row;
    const char *cell = row_cell(row, ROLE_OUTCOME);
    bool by_tool = row->header->dialect->mark || row->header->dialect->pattern;
    struct ending ending = {0};
    bool known = !is_blank(cell) && outcome_read(cell, reader->codes, &ending);
    if (!known) {
        ending = (struct ending){0};
    }
    known |= outcome_heed(row_cell(row, ROLE_SUCCESS), row_cell(row, ROLE_ERROR), &ending);
    if (!known && is_blank(cell) && (*cell || by_tool)) {
        ending = (struct ending){CALL_TIMEOUT, STATUS_NONE_CAME, 0};
        known = true;
    }
    call->outcome = (uint8_t)ending.outcome;
    call->status = (int16_t)ending.status;
    reader->pass.saw_status |= ending.status > 0;
    reader->pass.saw_zero |= ending.status == STATUS_NONE_CAME;
    if (ending.grpc_code > reader->pass.highest_code) {
        reader->pass.highest_code = ending.grpc_code;
        reader->pass.code_line = row->records.line;
    }
    return known || row_refuse(row, ROLE_OUTCOME,
                               "is not an outcome; write ok, error, timeout, lost, an HTTP status "
                               "or a gRPC code, or leave such rows out with --where");
}

static bool has_role(const struct header *header, int index, enum column_role last) {
    for (enum column_role role = 0; role <= last; role++) {
        if (header->columns[role].name && header->columns[role].index == index) {
            return true;
        }
    }
    return false;
}

static void keep_others(struct row_reader *reader, bool names) {
    struct call_log *log = reader->log;
    log->other_count = 0;
    for (int i = 0; log->others && i < reader->layout.width; i++) {
        if (!has_role(reader->row.header, i, ROLE_OUTCOME)) {
            const char *cell =
                names ? reader->layout.names[i] : records_cell(&reader->row.records, i);
            g_string_append_len(log->others, cell, (gssize)strlen(cell) + 1);
            log->other_count++;
        }
    }
}

static bool is_picked(struct row_reader *reader) {
    struct pass *pass = &reader->pass;
    const char *cell = NULL;
    const struct row_test *unmet =
        row_filter_apply(&reader->filter, &reader->row.records, pass->endpoints.method->str,
                         pass->endpoints.route->str, &cell);
    if (unmet && unmet > pass->unmet) {
        pass->unmet = unmet;
        pass->seen_count = 0;
    }
    bool is_new = unmet == pass->unmet && pass->seen_count < VALUES_LISTED;
    for (int i = 0; is_new && i < pass->seen_count; i++) {
        is_new = strcmp(pass->seen[i], cell) != 0;
    }
    if (unmet && is_new) {
        pass->seen[pass->seen_count++] = arena_string(&reader->row.diagnostics->arena, cell);
    }
    return !unmet;
}

/* A program's log has other events among its calls. */
static bool is_other_event(const struct row *row) {
    bool has_duration = row->header->columns[ROLE_DURATION].name;
    return row->header->layout.syntax == SYNTAX_JSON && is_blank(row_cell(row, ROLE_OUTCOME)) &&
           is_blank(row_cell(row, has_duration ? ROLE_DURATION : ROLE_END));
}

static bool read_row(struct row_reader *reader) {
    const struct row *row = &reader->row;
    struct pass *pass = &reader->pass;
    if (row->records.offsets->len == 0 || header_repeated(row->header, &row->records) ||
        !row_is_call(&reader->filter, &row->records)) {
        return true;
    }
    int width = records_width(&row->records);
    if (width == 0 || is_other_event(row)) {
        pass->other_lines += reader->layout.syntax == SYNTAX_JSON;
        return true;
    }
    if (row->header->is_row && width > reader->layout.width) {
        diagnostics_say(row->diagnostics, row->file, row->records.line, NULL,
                        "this row has %d cells and the header %d; put quotes around a value that "
                        "holds the separator, such as a number with a comma",
                        width, reader->layout.width);
        return false;
    }
    endpoints_parse(&pass->endpoints, row_cell(row, ROLE_METHOD), row_cell(row, ROLE_ENDPOINT));
    if (!is_picked(reader)) {
        return true;
    }
    struct logged_call call = {.row = reader->log->count};
    /* The time speaks first of a row that is no call at all, such as a total. */
    if (!row_times_read_stamp(&pass->times, &call) || !read_outcome(reader, &call) ||
        !row_times_read_duration(&pass->times, &call)) {
        return false;
    }
    if (row->format->one_endpoint) {
        endpoints_parse(&pass->endpoints, "", "");
    }
    call.endpoint = endpoints_count(&pass->endpoints);
    reader->log->calls[reader->log->count++] = call;
    keep_others(reader, false);
    return true;
}

static void refuse_record(const struct row *row, enum record_verdict verdict) {
    struct arena *arena = &row->diagnostics->arena;
    const char *problem = "this line is longer than 1 MiB";
    const char *hint = "mend it, or delete it if it was cut short or is no call";
    if (row->header->layout.syntax == SYNTAX_CSV) {
        problem = verdict == RECORD_BAD_QUOTE
                      ? "a quote in this row is out of place or never closed"
                      : "this row is longer than 1 MiB, or a quote in it is never closed";
        hint = "a cell with quotes in it begins and ends with one, and doubles those inside";
    } else if (verdict == RECORD_UNREADABLE && row->records.regex) {
        problem = arena_printf(arena, "this line is not in the format of line %d, %s's",
                               row->header->place.line, row->header->dialect->name);
    } else if (verdict == RECORD_UNREADABLE) {
        problem = arena_printf(arena, "this line is not a JSON object, as line %d is",
                               row->header->place.line);
    }
    diagnostics_say(row->diagnostics, row->file, row->records.line, NULL, "%s; %s", problem, hint);
}

static bool read_pass(struct row_reader *reader, const char *end, char mark) {
    struct row *row = &reader->row;
    struct call_log *log = reader->log;
    reader->pass =
        (struct pass){.times = {.row = row, .mark = mark}, .unmet = reader->filter.tests};
    log->count = 0;
    if (log->others) {
        g_string_truncate(log->others, 0);
    }
    keep_others(reader, true);
    endpoints_open(&reader->pass.endpoints, log);
    records_open(&row->records, row->header->place, end, &reader->layout, ROW_MAX_BYTES);
    if (row->header->is_row) {
        records_next(&row->records);
    }
    enum record_verdict verdict;
    do {
        verdict = records_next(&row->records);
    } while (verdict == RECORD_READ && read_row(reader));
    if (verdict != RECORD_READ && verdict != RECORD_NONE_LEFT) {
        refuse_record(row, verdict);
    }
    reader->pass.other_lines += row->records.chatter_count;
    records_close(&row->records);
    endpoints_close(&reader->pass.endpoints);
    return verdict == RECORD_NONE_LEFT;
}

/* Small numbers are gRPC's codes if they have 0 for success and no HTTP status among them. Of 0 and
 * 1 alone, either may be the success. */
static bool settle_codes(struct row_reader *reader) {
    const struct row *row = &reader->row;
    const struct pass *pass = &reader->pass;
    const char *name = row->header->columns[ROLE_OUTCOME].name;
    if (pass->highest_code > 1 && pass->saw_zero && !pass->saw_status) {
        reader->codes = CODES_GRPC;
        diagnostics_say(row->diagnostics, row->file, row->header->place.line, name,
                        "note: read as gRPC codes");
    } else if (pass->highest_code) {
        diagnostics_say(row->diagnostics, row->file, pass->code_line, name,
                        "'%d' is not an outcome as it stands; name the column success, failed or "
                        "grpc_status to say what its numbers mean",
                        pass->highest_code);
        return false;
    }
    return true;
}

/* Reads again if the rows turn out to have decimal commas or gRPC's codes. */
static bool read_passes(struct row_reader *reader, const char *end) {
    char given = reader->row.format->decimal_mark;
    char mark = given == ',' ? ',' : '.';
    enum outcome_codes codes = reader->codes;
    if (!read_pass(reader, end, mark) || !settle_codes(reader)) {
        return false;
    }
    if (!given && row_times_want_comma(&reader->pass.times)) {
        return read_pass(reader, end, ',');
    }
    return reader->codes == codes || read_pass(reader, end, mark);
}

static bool refuse_emptiness(const struct row_reader *reader) {
    const struct row *row = &reader->row;
    const struct pass *pass = &reader->pass;
    struct arena *arena = &row->diagnostics->arena;
    const char *problem = "there are no calls below the header; a log has a row for each call";
    for (int i = 0; i < pass->seen_count; i++) {
        problem = i ? arena_printf(arena, "%s, '%s'", problem, excerpt(pass->seen[i], arena))
                    : arena_printf(arena, "--where leaves no call; %s has values such as '%s'",
                                   pass->unmet->condition.column, excerpt(pass->seen[i], arena));
    }
    diagnostics_say(row->diagnostics, row->file, row->header->place.line, NULL, "%s", problem);
    return false;
}

/* Says what was taken for what, unless the file itself says so in halfopen's own names. */
static void note_reading(const struct row_reader *reader, bool were_ends) {
    static const char *const units[] = {" in milliseconds", " in seconds", " in microseconds",
                                        " in nanoseconds", ""};
    const struct row *row = &reader->row;
    const struct header *header = row->header;
    const struct column *columns = header->columns;
    const struct column *stamp = &columns[columns[ROLE_START].name ? ROLE_START : ROLE_END];
    const struct column *duration = &columns[ROLE_DURATION];
    struct arena *arena = &row->diagnostics->arena;
    if (header->dialect != dialects) {
        diagnostics_say(
            row->diagnostics, row->file, header->place.line, NULL,
            "note: read as %s, with %s as each call's %s%s, %s as its %s%s and %s as its outcome",
            header->dialect->name, stamp->name, were_ends ? "end" : "start",
            reader->pass.times.lacked_zone ? " in UTC" : "",
            duration->name ? duration->name : columns[ROLE_END].name,
            duration->name ? "duration" : "end",
            duration->name ? units[duration->kind - COLUMN_DURATION_MS] : "",
            columns[ROLE_OUTCOME].name);
    }
    int other_lines = reader->pass.other_lines + (header->is_row ? 0 : header->place.line - 1);
    if (other_lines) {
        diagnostics_say(row->diagnostics, row->file, header->place.line, NULL,
                        "note: left out %s without a call",
                        notation_counted(other_lines, "line", arena));
    }
}

/* Most of a JSON line's keys, and most of k6's lines, are never looked at. */
static void narrow_layout(struct row_reader *reader, struct arena *arena) {
    const struct header *header = reader->row.header;
    bool *wanted = ARENA_NEW(arena, bool, header->layout.width);
    for (int i = 0; i < header->layout.width; i++) {
        wanted[i] = reader->log->others || has_role(header, i, ROLE_COUNT - 1);
    }
    for (int i = 0; i < reader->filter.count; i++) {
        if (reader->filter.tests[i].column >= 0) {
            wanted[reader->filter.tests[i].column] = true;
        }
    }
    reader->layout = header->layout;
    reader->layout.wanted = wanted;
    reader->layout.needle = header->dialect->only[0][1];
}

bool rows_read(const char *file, const struct header *header, const char *end,
               const struct log_format *format, struct call_log *log,
               struct diagnostics *diagnostics) {
    struct row_reader reader = {
        .row = {.file = file, .header = header, .format = format, .diagnostics = diagnostics},
        .log = log,
        .codes = outcome_codes_of(header->columns[ROLE_OUTCOME].name),
    };
    if (!row_filter_make(file, header, format, &reader.filter, diagnostics)) {
        return false;
    }
    narrow_layout(&reader, &log->arena);
    bool were_ends = false;
    if (!read_passes(&reader, end) || (log->count == 0 && !refuse_emptiness(&reader)) ||
        !row_times_settle(&reader.pass.times, log, &were_ends)) {
        return false;
    }
    note_reading(&reader, were_ends);
    return true;
}
