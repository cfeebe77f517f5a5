#include "lab/import/replay_csv.h"

#include <inttypes.h>
#include <string.h>

#include "lab/import/log_reader.h"
#include "sim/memory.h"

static void write_milliseconds(sim_time time, FILE *stream) {
    fprintf(stream, "%" PRId64, time / TIME_MILLISECOND);
    int fraction = (int)(time % TIME_MILLISECOND);
    if (fraction) {
        int digits = 6;
        for (; fraction % 10 == 0; digits--) {
            fraction /= 10;
        }
        fprintf(stream, ".%0*d", digits, fraction);
    }
}

/* A comma, then the text on one line. Unless it is a number, an apostrophe keeps a spreadsheet from
 * taking it for a formula. */
static void write_text(const char *prefix, const char *text, FILE *stream) {
    g_autoptr(GString) cell = g_string_new(prefix);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        g_string_append_unichar(cell, g_unichar_iscntrl(character) ? ' ' : character);
    }
    const char *first = cell->str + strspn(cell->str, " ");
    bool is_signed = *first == '+' || *first == '-';
    if (*first == '=' || *first == '@' ||
        (is_signed && first[1 + strspn(first + 1, "0123456789.")])) {
        g_string_prepend_c(cell, '\'');
    }
    fputc(',', stream);
    if (strpbrk(cell->str, ",;\"")) {
        csv_fwrite(stream, cell->str, cell->len);
    } else {
        fputs(cell->str, stream);
    }
}

/* Returns the first call's other cells. */
static const char *write_header(const struct call_log *log, const struct replay *replays, int count,
                                FILE *stream) {
    fprintf(stream, "%s,duration_ms,outcome", log->dated ? "start" : "start_ms");
    const char *other = log->others->str;
    for (int i = 0; i < log->other_count; i++, other += strlen(other) + 1) {
        bool taken = column_name_is_usual(other) ||
                     g_ascii_strncasecmp(other, "decision", strlen("decision")) == 0;
        write_text(taken ? "logged_" : "", other, stream);
    }
    for (int i = 0; i < count; i++) {
        /* Without separators of any locale, the name stays one cell however it is split. */
        g_autofree char *name = g_strdelimit(g_utf8_make_valid(replays[i].name, -1), ",;\"", '_');
        write_text(count == 1 ? "decision" : "decision_", count == 1 ? "" : name, stream);
    }
    fputc('\n', stream);
    return other;
}

static void write_call(const struct call_log *log, const struct logged_call *call, FILE *stream) {
    if (log->dated) {
        char date[LOG_DATE_SIZE];
        fputs(call_log_date(log, call->start, date), stream);
    } else {
        write_milliseconds(call->start, stream);
    }
    fputc(',', stream);
    if (call->outcome != CALL_LOST) {
        write_milliseconds(call->duration, stream);
    }
    if (call->status && outcome_of_status(call->status) == call->outcome) {
        fprintf(stream, ",%d", MAX(call->status, 0));
    } else {
        fprintf(stream, ",%s", call_outcome_name(call->outcome));
    }
}

void replay_write_csv(const struct call_log *log, const struct replay *replays, int count,
                      FILE *stream) {
    g_autofree int *places = memory_alloc((size_t)log->count, sizeof *places);
    for (int place = 0; place < log->count; place++) {
        places[log->calls[place].row] = place;
    }
    const char *other = write_header(log, replays, count, stream);
    for (int row = 0; row < log->count; row++) {
        write_call(log, &log->calls[places[row]], stream);
        for (int i = 0; i < log->other_count; i++, other += strlen(other) + 1) {
            write_text("", other, stream);
        }
        for (int i = 0; i < count; i++) {
            fputs(fate_is_refusal(replays[i].fates[places[row]]) ? ",reject" : ",allow", stream);
        }
        fputc('\n', stream);
    }
}
