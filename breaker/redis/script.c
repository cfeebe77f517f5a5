#include "breaker/redis/script.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It travels with every call. Sending only its hash would be cheaper, but would take a second round
 * trip whenever Redis has forgotten it, after a restart, a failover or SCRIPT FLUSH. */
static const char source[] = {
#include "breaker/redis/breaker.lua.inc"
    0};

#define MICROSECOND 1000

enum reply_field {
    FIELD_NOW,
    FIELD_STATE,
    FIELD_GENERATION,
    FIELD_OPEN_UNTIL,
    FIELD_PROBE,
    /* The rest come only with a transition. */
    FIELD_FROM,
    FIELD_CAUSE,
    FIELD_COUNT,
    FIELD_CALLS,
    FIELD_TIME,
    FIELDS
};

static bool write_config(struct script *script, const struct halfopen_own_config *config,
                         int database) {
    /* The program's own locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return false;
    }
    locale_t callers = uselocale(plain);
    snprintf(script->config, sizeof script->config,
             "{\"database\":%d,\"trip\":%d,\"failures\":%d,\"failure_rate\":%.17g,"
             "\"window\":%" PRId64 ",\"window_calls\":%d,\"min_calls\":%d,\"cooldown\":%" PRId64
             ",\"cooldown_multiplier\":%.17g,\"max_cooldown\":%" PRId64 ",\"probes\":%d}",
             database, (int)config->trip, config->failures,
             config->trip == HALFOPEN_TRIP_RATE ? config->failure_rate : 0, config->window,
             config->window_calls, config->min_calls, config->cooldown, config->cooldown_multiplier,
             config->max_cooldown, config->probes);
    uselocale(callers);
    freelocale(plain);
    return true;
}

bool halfopen_script_prepare(struct script *script, const char *name,
                             const struct halfopen_own_config *config, int database) {
    static const char *const parts[SCRIPT_KEYS] = {"circuit", "failures", "results", "buckets",
                                                   "probes"};
    for (int i = 0; i < SCRIPT_KEYS; i++) {
        size_t size = sizeof "halfopen:{}:" + strlen(name) + strlen(parts[i]);
        script->keys[i] = malloc(size);
        if (!script->keys[i]) {
            return false;
        }
        snprintf(script->keys[i], size, "halfopen:{%s}:%s", name, parts[i]);
    }
    return write_config(script, config, database);
}

void halfopen_script_release(struct script *script) {
    for (int i = 0; i < SCRIPT_KEYS; i++) {
        free(script->keys[i]);
    }
}

static halfopen_time moment(int64_t microseconds) {
    bool fits = microseconds >= 0 && microseconds < HALFOPEN_NEVER / MICROSECOND;
    return fits ? microseconds * MICROSECOND : HALFOPEN_NEVER;
}

static bool read_answer(const redisReply *reply, struct script_answer *answer) {
    if (reply->type != REDIS_REPLY_ARRAY ||
        (reply->elements != FIELD_FROM && reply->elements != FIELDS)) {
        return false;
    }
    int64_t fields[FIELDS] = {0};
    for (size_t i = 0; i < reply->elements; i++) {
        fields[i] = reply->element[i]->integer;
    }
    *answer = (struct script_answer){
        .now = moment(fields[FIELD_NOW]),
        .open_until = moment(fields[FIELD_OPEN_UNTIL]),
        .state = (enum halfopen_state)fields[FIELD_STATE],
        .generation = fields[FIELD_GENERATION],
        .probe = (uint32_t)fields[FIELD_PROBE],
        .changes.count = reply->elements == FIELDS,
    };
    answer->changes.transitions[0] = (struct halfopen_transition){
        .at = answer->now,
        .from = (enum halfopen_state)fields[FIELD_FROM],
        .to = answer->state,
        .reason = {(enum halfopen_cause)fields[FIELD_CAUSE], fields[FIELD_COUNT],
                   fields[FIELD_CALLS], fields[FIELD_TIME]},
    };
    return true;
}

bool halfopen_script_run(const struct script *script, struct redis_link *link,
                         struct script_request request, struct script_answer *answer) {
    char text[256];
    snprintf(text, sizeof text,
             "{\"verb\":\"%s\",\"now\":%" PRId64 ",\"lock\":%" PRId64 ",\"generation\":%" PRIu64
             ",\"probe\":%" PRIu32 ",\"outcome\":%d}",
             request.verb, request.now / MICROSECOND, request.lock, request.generation,
             request.probe, (int)request.outcome);
    /* With more than ten words, a Redis that wants a password says only "Protocol error". */
    char *const *keys = script->keys;
    const char *words[] = {"EVAL",  source,  "5",     keys[0],        keys[1],
                           keys[2], keys[3], keys[4], script->config, text};
    redisReply *reply = halfopen_link_command(link, sizeof words / sizeof *words, words);
    bool ok = reply && (read_answer(reply, answer) ||
                        halfopen_link_fail(link, "the reply is not the script's"));
    freeReplyObject(reply);
    return ok;
}
