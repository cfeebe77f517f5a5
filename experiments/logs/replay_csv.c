#include "experiments/logs/replay_csv.h"

#include <inttypes.h>
#include <stdlib.h>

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

static void write_header(const struct call_log *log, const struct replay *replays, int count,
                         FILE *stream) {
    fprintf(stream, "%s,duration_ms,outcome", log->dated ? "start" : "start_ms");
    for (int i = 0; i < count; i++) {
        if (count == 1) {
            fputs(",decision", stream);
            continue;
        }
        /* Without separators of any locale, the name stays one cell however it is split. */
        char *name = g_strdelimit(g_utf8_make_valid(replays[i].name, -1), ",;\"\t\r\n\033", '_');
        fprintf(stream, ",decision_%s", name);
        g_free(name);
    }
    fputc('\n', stream);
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
    if (call->status) {
        fprintf(stream, ",%d", call->status);
    } else {
        fprintf(stream, ",%s", call_outcome_name(call->outcome));
    }
}

void replay_write_csv(const struct call_log *log, const struct replay *replays, int count,
                      FILE *stream) {
    int *places = memory_alloc((size_t)log->count, sizeof *places);
    for (int place = 0; place < log->count; place++) {
        places[log->calls[place].row] = place;
    }
    write_header(log, replays, count, stream);
    for (int row = 0; row < log->count; row++) {
        write_call(log, &log->calls[places[row]], stream);
        for (int i = 0; i < count; i++) {
            fputs(fate_is_refusal(replays[i].fates[places[row]]) ? ",reject" : ",allow", stream);
        }
        fputc('\n', stream);
    }
    free(places);
}
