#include "tests/support/breaker_script.h"

#include <glib.h>
#include <string.h>

struct player {
    struct halfopen_breaker *breaker;
    halfopen_time now;
    struct halfopen_permit permits['z' - 'a' + 2]; /* the last is for calls without a name */
    GPtrArray *seen;
};

static halfopen_time read_time(const char *text) {
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    return (halfopen_time)(seconds * 1000 + 0.5) * HALFOPEN_MILLISECOND + (*end == '+') -
           (*end == '-');
}

static void see_time(struct player *player, const char *label, halfopen_time time) {
    g_ptr_array_add(player->seen, g_strdup_printf("%s %g%s", label, (double)time / 1e9,
                                                  time % HALFOPEN_MILLISECOND ? "+" : ""));
}

static void see_changes(struct player *player, const struct halfopen_changes *changes) {
    for (int i = 0; i < changes->count; i++) {
        const struct halfopen_transition *change = &changes->transitions[i];
        char reason[HALFOPEN_REASON_SIZE];
        if (change->at != player->now) {
            see_time(player, "at", change->at);
        }
        g_ptr_array_add(player->seen, g_strdup_printf("%s (%s)", halfopen_state_name(change->to),
                                                      halfopen_reason_text(&change->reason, reason,
                                                                           sizeof reason)));
    }
}

static void see_status(struct player *player) {
    struct halfopen_status status = halfopen_peek(player->breaker, player->now);
    g_ptr_array_add(player->seen, g_strdup(halfopen_state_name(status.state)));
    if (status.cooling) {
        see_time(player, "until", status.cooled_at);
    }
    if (status.retry_at != status.cooled_at) {
        see_time(player, "retry", status.retry_at);
    }
    if (status.next_change != HALFOPEN_NEVER) {
        see_time(player, "timer", status.next_change);
    }
}

static const char *ask(struct player *player, struct halfopen_permit *permit,
                       halfopen_time timeout) {
    struct halfopen_changes changes;
    bool allowed = halfopen_ask(player->breaker, player->now, timeout, permit, &changes);
    see_changes(player, &changes);
    return !allowed ? "refused" : permit->probe ? "probe" : "allowed";
}

static void report(struct player *player, const struct halfopen_permit *permit, const char *verb) {
    enum halfopen_outcome outcome = verb[0] == 'f'   ? HALFOPEN_FAILURE
                                    : verb[0] == 'i' ? HALFOPEN_IGNORED
                                                     : HALFOPEN_SUCCESS;
    struct halfopen_changes changes;
    halfopen_report(player->breaker, player->now, permit, outcome, player->now - permit->asked_at,
                    &changes);
    see_changes(player, &changes);
}

static void act(struct player *player, char **words) {
    const char *verb = words[1];
    struct halfopen_permit *permit = &player->permits[(words[2] ? words[2][0] : 'z' + 1) - 'a'];
    halfopen_time timeout = words[2] && words[3] ? read_time(words[3]) : HALFOPEN_NEVER;
    struct halfopen_changes changes = {0};
    player->now = read_time(words[0]);
    if (g_str_equal(verb, "ask")) {
        g_ptr_array_add(player->seen, g_strdup(ask(player, permit, timeout)));
        if (permit->timeout != timeout) {
            see_time(player, "timeout", permit->timeout);
        }
    } else if (g_str_equal(verb, "bypass")) {
        halfopen_bypass(player->breaker, player->now, timeout, permit, &changes);
        assert_false(permit->probe);
    } else if (g_str_equal(verb, "advance")) {
        halfopen_advance(player->breaker, player->now, &changes);
    } else if (g_str_equal(verb, "peek")) {
        see_status(player);
    } else if (!words[2] && g_str_equal(ask(player, permit, timeout), "refused")) {
        g_ptr_array_add(player->seen, g_strdup("refused"));
    } else {
        report(player, permit, verb);
    }
    see_changes(player, &changes);
}

void breaker_script_play(const struct halfopen_config *config, const char *const *lines) {
    struct player player = {.breaker = halfopen_create(config, 0)};
    assert_non_null(player.breaker);
    for (; *lines; lines++) {
        g_autofree char *action = g_strndup(*lines, strcspn(*lines, ":"));
        g_auto(GStrv) words = g_strsplit(action, " ", 0);
        g_autoptr(GPtrArray) seen = player.seen = g_ptr_array_new_with_free_func(g_free);
        act(&player, words);
        g_ptr_array_add(seen, NULL);
        g_autofree char *effects = g_strjoinv(", ", (char **)seen->pdata);
        g_autofree char *line = g_strconcat(action, *effects ? ": " : "", effects, NULL);
        assert_string_equal(line, *lines);
    }
    halfopen_destroy(player.breaker);
}
