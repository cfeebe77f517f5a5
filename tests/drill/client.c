/* An application server in miniature: it thinks, asks the circuit, calls and reports. */
#include <curl/curl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/drill/drill.h"

/* A write this small reaches the pipe whole. */
static void note(const struct client *client, const struct halfopen_redis_permit *permit,
                 enum event_kind kind, halfopen_time at) {
    bool local = permit->decider != HALFOPEN_BY_REDIS;
    struct event event = {local ? drill_clock() : at, kind, client->number, local};
    if (write(client->journal, &event, sizeof event) < 0) {
        _exit(1);
    }
}

static enum event_kind kind_of(const struct halfopen_transition *transition) {
    if (transition->to == HALFOPEN_OPEN) {
        return transition->from == HALFOPEN_CLOSED ? EVENT_OPENED : EVENT_REOPENED;
    }
    return transition->to == HALFOPEN_CLOSED ? EVENT_CLOSED : EVENT_HALF_OPENED;
}

static void note_changes(const struct client *client, const struct halfopen_redis_permit *permit,
                         const struct halfopen_changes *changes) {
    for (int i = 0; i < changes->count; i++) {
        note(client, permit, kind_of(&changes->transitions[i]), changes->transitions[i].at);
    }
}

static void guarded_call(const struct client *client, struct halfopen_redis *circuit, CURL *http) {
    struct halfopen_redis_permit permit;
    struct halfopen_changes changes;
    bool admitted =
        halfopen_redis_ask(circuit, TIMEOUT_MS * HALFOPEN_MILLISECOND, &permit, &changes);
    note_changes(client, &permit, &changes);
    if (!admitted) {
        note(client, &permit, EVENT_REFUSED, permit.core.asked_at);
        return;
    }
    note(client, &permit, permit.core.probe ? EVENT_PROBE : EVENT_ADMITTED, permit.core.asked_at);

    /* Without a timeout, the kill finds it holding the probe however late it comes. And if it ended
     * the cool-down, no earlier probe is left to decide in its place. */
    bool trapped = changes.count > 0 && atomic_exchange(&client->controls->trap, false);
    if (trapped) {
        note(client, &permit, EVENT_TRAPPED, permit.core.asked_at);
    }
    curl_easy_setopt(http, CURLOPT_TIMEOUT_MS, trapped ? 0L : (long)TIMEOUT_MS);
    halfopen_time sent = drill_clock();
    bool ok = curl_easy_perform(http) == CURLE_OK;
    halfopen_time ended = drill_clock();

    note(client, &permit, ok ? EVENT_SUCCEEDED : EVENT_FAILED, ended);
    halfopen_redis_report(circuit, &permit, ok ? HALFOPEN_SUCCESS : HALFOPEN_FAILURE, ended - sent,
                          &changes);
    note_changes(client, &permit, &changes);
}

static struct halfopen_redis *create_circuit(const struct client *client) {
    struct halfopen_config config = halfopen_defaults(HALFOPEN_OWN);
    config.own.trip = HALFOPEN_TRIP_FAILURES;
    config.own.failures = FAILURES;
    config.own.window = WINDOW_MS * HALFOPEN_MILLISECOND;
    config.own.cooldown = COOLDOWN_MS * HALFOPEN_MILLISECOND;
    config.own.probe_timeout = PROBE_TIMEOUT_MS * HALFOPEN_MILLISECOND;

    struct halfopen_redis_options options = halfopen_redis_defaults();
    options.socket = client->redis_socket;
    options.timeout = 30 * HALFOPEN_SECOND; /* a busy machine must not pass for a dead Redis */
    options.reconnect_after = THINK_LEAST_MS * HALFOPEN_MILLISECOND;
    return halfopen_redis_create("payment", &config, &options);
}

bool client_run(const struct client *client) {
    struct halfopen_redis *circuit = create_circuit(client);
    CURL *http = curl_easy_init();
    bool ready = circuit && http;
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d/pay", client->port);
    curl_easy_setopt(http, CURLOPT_URL, url);
    curl_easy_setopt(http, CURLOPT_PROXY, ""); /* whatever the environment says */
    curl_easy_setopt(http, CURLOPT_FAILONERROR, 1L);
    while (ready && !client->controls->finished) {
        g_usleep(g_random_int_range(THINK_LEAST_MS, THINK_MOST_MS + 1) * G_TIME_SPAN_MILLISECOND);
        guarded_call(client, circuit, http);
    }
    curl_easy_cleanup(http);
    halfopen_redis_destroy(circuit);
    return ready;
}
