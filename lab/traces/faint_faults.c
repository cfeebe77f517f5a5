#include "lab/traces/faint_faults.h"

#include <math.h>
#include <stdlib.h>

#include "lab/import/fit.h"
#include "lab/import/stretches.h"
#include "sim/memory.h"

enum { FEW_CALLS = 2000, MOST_PLACES = 200 };

static struct spell longest_trouble(const struct logged_call *calls, int count) {
    g_autoptr(GArray) stretches = stretches_find(calls, count);
    struct spell longest = {0};
    for (guint i = 0, first = 0; i < stretches->len; i++) {
        const struct stretch *all = &g_array_index(stretches, struct stretch, 0);
        first = all[i].faulty ? first : i + 1;
        if (all[i].faulty &&
            calls[all[i].to - 1].start - calls[all[first].from].start > longest.to - longest.from) {
            longest = (struct spell){calls[all[first].from].start, calls[all[i].to - 1].start};
        }
    }
    return longest;
}

struct spell faint_trouble_logged(const struct system *system) {
    struct spell longest = {0};
    struct logged_call *calls = memory_alloc((size_t)system->user_count, sizeof *calls);
    for (int route = 0; route < system->target_count; route++) {
        int count = 0;
        for (int i = 0; i < system->user_count && system->targets[route].logged; i++) {
            const struct seen_user *user = &system->users[i];
            if (user->route == route) {
                calls[count++] = (struct logged_call){
                    user->start, user->length, .outcome = user->served ? CALL_OK : CALL_ERROR};
            }
        }
        struct spell own = count >= FIT_FEWEST_SUCCESSES ? longest_trouble(calls, count) : longest;
        longest = own.to - own.from > longest.to - longest.from ? own : longest;
    }
    free(calls);
    return longest;
}

static double evidence_of_more(int hits, int count, int other_hits, int other_count) {
    return (double)hits * other_count > (double)other_hits * count
               ? evidence_of_shares(hits, count, other_hits, other_count)
               : 0;
}

/* That the calls of a spell were worse than the rest, which must have some successes. */
static double evidence_in(const struct sums *running, int count, struct spell spell,
                          bool slowness) {
    struct sums own = sums_between(running, (int)spell.from, (int)spell.to);
    struct sums rest = sums_add(running[spell.from], sums_between(running, (int)spell.to, count));
    if (own.calls == 0 || 2 * sums_successes(rest) < FIT_FEWEST_SUCCESSES) {
        return 0;
    }
    double failures = fmax(
        evidence_of_more(own.hangs, own.calls, rest.hangs, rest.calls),
        evidence_of_more(own.errors, own.calls - own.hangs, rest.errors, rest.calls - rest.hangs));
    return fmax(failures, slowness && own.slowness > 0 ? evidence_of_slowness(own, rest) : 0);
}

struct spell faint_fault_find(const struct call_log *log, struct spell trouble) {
    if (log->count > FEW_CALLS) {
        return (struct spell){0};
    }
    struct sums *running = running_sums(log->calls, log->count);
    struct spell best = {0};
    for (int i = 0; i < log->count; i++) {
        best.from += log->calls[i].start < trouble.from;
        best.to += log->calls[i].start < trouble.to;
    }
    if (evidence_in(running, log->count, best, true) < EVIDENCE_CLEAR) {
        best = (struct spell){0};
        /* The best of all spells has about the logarithm of the count by chance. */
        double most = (float)log1p(log->count) + EVIDENCE_CLEAR;
        int stride = log->count / MOST_PLACES + 1;
        for (struct spell spell = {0}; spell.from < log->count; spell.from += stride) {
            for (spell.to = log->count; spell.to > spell.from; spell.to -= stride) {
                double evidence = (float)evidence_in(running, log->count, spell, false);
                best = evidence > most ? spell : best;
                most = fmax(most, evidence);
            }
        }
    }
    free(running);
    return best;
}
