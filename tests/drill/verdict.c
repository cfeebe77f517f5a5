/* The drill's assertions. They follow the shared circuit through the journal, in the order in which
 * Redis decided, and compare only times that Redis gave. A slow machine changes how many events
 * there are, but breaks none of these rules. */
#include <stdio.h>

#include "tests/drill/drill.h"

enum claim { TOGETHER, ONE_PROBE, LOCK_EXPIRES, STAND_INS, CLAIMS };

struct audit {
    halfopen_time start;
    enum halfopen_state state;
    halfopen_time blocked_until; /* the end of the cool-down, or of the probe's lock */
    bool holder_dead;
    bool redis_stopped, redis_back;
    int cooldowns, probes, expired_locks, dead_locks;
    unsigned refused, refused_locally, refused_again; /* a bit for each client */
    bool broken[CLAIMS];
};

static void require(struct audit *audit, enum claim claim, bool holds, const struct event *event,
                    const char *otherwise) {
    if (!holds && !audit->broken[claim]) {
        audit->broken[claim] = true;
        printf("at %.3f s, client %d %s\n", drill_seconds(event->at - audit->start),
               event->client + 1, otherwise);
    }
}

static enum claim claim_on_probes(const struct audit *audit) {
    return audit->holder_dead ? LOCK_EXPIRES : ONE_PROBE;
}

static void audit_probe(struct audit *audit, const struct event *event) {
    require(audit, claim_on_probes(audit), event->at >= audit->blocked_until, event,
            "probed before the cool-down or the last probe's lock had ended");
    if (audit->state == HALFOPEN_OPEN) {
        audit->cooldowns++;
    } else if (audit->holder_dead) {
        audit->dead_locks++;
    } else if (event->at >= audit->blocked_until) {
        audit->expired_locks++; /* its holder is alive, but the machine stalled it */
    }
    audit->probes++;
    audit->holder_dead = false;
    audit->state = HALFOPEN_HALF_OPEN;
    audit->blocked_until = event->at + PROBE_TIMEOUT_MS * HALFOPEN_MILLISECOND;
}

static void audit_refusal(struct audit *audit, const struct event *event) {
    if (audit->state == HALFOPEN_CLOSED) {
        require(audit, TOGETHER, false, event, "was refused although the circuit was closed");
        return;
    }
    require(audit, claim_on_probes(audit), event->at < audit->blocked_until, event,
            "was refused although a probe was due");
    *(audit->redis_back ? &audit->refused_again : &audit->refused) |= 1U << event->client;
}

static void audit_shared(struct audit *audit, const struct event *event) {
    switch (event->kind) {
    case EVENT_ADMITTED:
        require(audit, TOGETHER, audit->state == HALFOPEN_CLOSED, event,
                "called although the circuit was not closed");
        break;
    case EVENT_PROBE:
        audit_probe(audit, event);
        break;
    case EVENT_REFUSED:
        audit_refusal(audit, event);
        break;
    case EVENT_TRAPPED:
        audit->holder_dead = true;
        break;
    case EVENT_OPENED:
    case EVENT_REOPENED:
        require(audit, TOGETHER, event->kind == EVENT_REOPENED || audit->state == HALFOPEN_CLOSED,
                event, "opened a circuit that another had opened");
        audit->state = HALFOPEN_OPEN;
        audit->blocked_until = event->at + COOLDOWN_MS * HALFOPEN_MILLISECOND;
        break;
    case EVENT_CLOSED:
        audit->state = HALFOPEN_CLOSED;
        break;
    case EVENT_REDIS_STOP:
        audit->redis_stopped = true;
        break;
    case EVENT_REDIS_START:
        audit->state = HALFOPEN_CLOSED;
        audit->redis_back = true;
        break;
    default:
        break;
    }
}

static void audit_local(struct audit *audit, const struct event *event) {
    require(audit, TOGETHER, audit->redis_stopped, event, "decided alone although Redis was up");
    if (event->kind == EVENT_REFUSED) {
        audit->refused_locally |= 1U << event->client;
    }
}

static bool announce(const struct audit *audit, enum claim claim, bool seen, const char *text) {
    bool holds = seen && !audit->broken[claim];
    printf("%-6s %s\n", holds ? "ok" : "FAILED", text);
    return holds;
}

bool verdict_give(const GArray *journal, halfopen_time start) {
    struct audit audit = {.start = start, .state = HALFOPEN_CLOSED};
    for (guint i = 0; i < journal->len; i++) {
        const struct event *event = &g_array_index(journal, struct event, i);
        if (event->local) {
            audit_local(&audit, event);
        } else {
            audit_shared(&audit, event);
        }
    }
    const unsigned all = (1U << CLIENTS) - 1;
    int after_locks = audit.dead_locks + audit.expired_locks;
    char probes[128];
    snprintf(probes, sizeof probes,
             "exactly one probe per cool-down: %d after %d cool-downs, and %d for an expired lock",
             audit.probes - after_locks, audit.cooldowns, after_locks);

    bool ok =
        announce(&audit, TOGETHER, audit.refused == all, "all three clients failed fast together");
    ok &= announce(&audit, ONE_PROBE,
                   audit.cooldowns > 0 && audit.probes - after_locks == audit.cooldowns, probes);
    ok &= announce(&audit, LOCK_EXPIRES, audit.dead_locks == 1,
                   "the dead client's lock held until its TTL, then passed to another");
    ok &= announce(&audit, STAND_INS, audit.refused_locally == all && audit.refused_again == all,
                   "without Redis each client tripped alone, and with it back they shared again");
    return ok;
}
