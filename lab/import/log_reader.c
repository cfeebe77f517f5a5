#include "lab/import/log_reader.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lab/import/rows.h"
#include "lab/import/source.h"
#include "sim/memory.h"

#define MAX_BYTES ((size_t)LOG_MAX_MEBIBYTES << 20)

const char *call_log_date(const struct call_log *log, sim_time time, char buffer[LOG_DATE_SIZE]) {
    time_t second = (log->zero + time) / TIME_SECOND;
    struct tm parts;
    size_t length = strftime(buffer, LOG_DATE_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&second, &parts));
    int fraction = (int)(time % TIME_SECOND);
    int digits = 9;
    for (; digits > 3 && fraction % 1000 == 0; digits -= 3) {
        fraction /= 1000;
    }
    snprintf(buffer + length, LOG_DATE_SIZE - length, ".%0*dZ", digits, fraction);
    return buffer;
}

/* The line that `stop` is in, counting no further than one past the limit. */
static int line_of(const char *text, const char *stop) {
    struct text_place place = {text, 1};
    while (place.line <= LOG_MAX_LINES && place.at + strcspn(place.at, "\r\n") < stop) {
        place = text_next_line(place, stop);
    }
    return place.line;
}

/* Counts the lines, or returns 0 for text that is no log. */
static int check_text(const char *file, const char *text, size_t length,
                      struct diagnostics *diagnostics) {
    if (strlen(text) < length) {
        const char *mistaken = dialect_mistaken(text, length);
        diagnostics_say(diagnostics, file, line_of(text, text + strlen(text)), NULL, "%s",
                        mistaken ? mistaken
                                 : "the byte 0x00 is not UTF-8 text; save the log in UTF-8, not as "
                                   "UTF-16, a workbook or an archive other than gzip");
        return 0;
    }
    int lines = line_of(text, length ? text + length - 1 : text);
    if (lines > LOG_MAX_LINES) {
        diagnostics_say(diagnostics, file, lines, NULL,
                        "a log may have %d lines; keep the stretch of time that matters",
                        LOG_MAX_LINES);
        return 0;
    }
    return lines;
}

static int compare_calls(const void *left, const void *right) {
    const struct logged_call *a = left;
    const struct logged_call *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->row - b->row;
}

static void put_in_order(struct call_log *log) {
    qsort(log->calls, (size_t)log->count, sizeof *log->calls, compare_calls);
    log->zero = log->dated ? time_whole_second(log->calls[0].start) : 0;
    log->dated = log->zero > 0; /* else it counts from 0, and dates in 1970 would only distract */
    for (int i = 0; i < log->count; i++) {
        log->calls[i].start -= log->zero;
    }
}

bool call_log_parse(const char *file, const char *text, size_t length,
                    const struct log_format *format, struct call_log *log,
                    struct diagnostics *diagnostics) {
    *log = (struct call_log){0};
    int lines = check_text(file, text, length, diagnostics);
    /* Odd bytes mostly stand in a user agent or a remark. Where they matter, the cell is refused.
     */
    g_autofree char *mended = NULL;
    if (lines > 0 && !g_utf8_validate_len(text, length, NULL)) {
        mended = g_utf8_make_valid(text, (gssize)length);
        text = mended;
        length = strlen(text);
    }
    LOCAL_ARENA(arena);
    struct header header;
    bool read = lines > 0 && header_find(file, text_skip_bom(text), text + length, format, &header,
                                         &arena, diagnostics);
    if (read) {
        log->calls = memory_alloc((size_t)lines, sizeof *log->calls);
        log->others = format->keep_others ? g_string_new(NULL) : NULL;
        read = rows_read(file, &header, text + length, format, log, diagnostics);
    }
    if (read) {
        put_in_order(log);
    } else {
        call_log_release(log);
    }
    return read;
}

/* Stops soon after the limit, so that an endless pipe ends too. */
static char *read_bounded(gzFile source, size_t *length) {
    char *text = NULL;
    *length = 0;
    for (size_t room = 1 << 16; *length <= MAX_BYTES; room = MIN(2 * room, MAX_BYTES + 1)) {
        text = memory_resize(text, room + 1, 1);
        *length += gzfread(text + *length, 1, room - *length, source);
        text[*length] = '\0';
        if (*length < room) {
            break;
        }
    }
    return text;
}

bool call_log_read(const char *file, const struct log_format *format, struct call_log *log,
                   struct diagnostics *diagnostics) {
    *log = (struct call_log){0};
    gzFile source = source_open(file, diagnostics);
    if (!source) {
        return false;
    }
    size_t length = 0;
    g_autofree char *text = read_bounded(source, &length);
    bool read = source_close(source, file, diagnostics);
    if (read && length > MAX_BYTES) {
        diagnostics_say(diagnostics, file, 1, NULL,
                        "a log may be %d MiB once unpacked; keep the columns and the stretch of "
                        "time that matter",
                        LOG_MAX_MEBIBYTES);
        read = false;
    }
    return read && call_log_parse(file, text, length, format, log, diagnostics);
}

void call_log_release(struct call_log *log) {
    free(log->calls);
    arena_release(&log->arena);
    if (log->others) {
        g_string_free(log->others, true);
    }
    *log = (struct call_log){0};
}
