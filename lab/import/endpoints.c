#include "lab/import/endpoints.h"

#include <string.h>

#include "lab/import/route.h"
#include "lab/spec/arrays.h"

enum { LONGEST_TEXT = 200 };

void endpoints_open(struct endpoints *endpoints, struct call_log *log) {
    *endpoints = (struct endpoints){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
                                    g_hash_table_new(g_str_hash, g_str_equal), log};
    log->endpoint_count = 0;
    APPEND(&log->arena, log->endpoints, log->endpoint_count, {"", "", 0});
}

void endpoints_parse(struct endpoints *endpoints, const char *method, const char *target) {
    size_t word = strspn(target, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    g_string_truncate(endpoints->method, 0);
    g_string_truncate(endpoints->route, 0);
    if (word && target[word] == ' ' &&
        (target[word + 1] == '/' || g_str_has_prefix(target + word + 1, "http"))) {
        g_string_append_len(endpoints->method, target, (gssize)word);
        route_append(endpoints->route, target + word + 1);
    } else if (*target && strcmp(target, "-") != 0) {
        g_string_append(endpoints->method, method);
        route_append(endpoints->route, target);
    }
}

/* Short and on one line, so that it can stand in a comment or a terminal. */
static const char *printable(const char *text, struct arena *arena) {
    g_autoptr(GString) clean = g_string_new(NULL);
    for (; *text && clean->len < LONGEST_TEXT; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char(text);
        bool shown = g_unichar_isgraph(letter) && !g_unichar_isspace(letter);
        g_string_append_unichar(clean, shown ? letter : ' ');
    }
    return arena_string(arena, clean->str);
}

int endpoints_count(struct endpoints *endpoints) {
    GString *key = g_string_assign(endpoints->key, endpoints->method->str);
    g_string_append(g_string_append_c(key, ' '), endpoints->route->str);
    int index = GPOINTER_TO_INT(g_hash_table_lookup(endpoints->indexes, key->str));
    struct call_log *log = endpoints->log;
    if (index == 0 && endpoints->route->len && log->endpoint_count < LOG_MAX_ENDPOINTS) {
        index = log->endpoint_count;
        APPEND(&log->arena, log->endpoints, log->endpoint_count,
               {printable(endpoints->method->str, &log->arena),
                printable(endpoints->route->str, &log->arena), 0});
        g_hash_table_insert(endpoints->indexes, arena_string(&log->arena, key->str),
                            GINT_TO_POINTER(index));
    }
    log->endpoints[index].calls++;
    return index;
}

void endpoints_close(struct endpoints *endpoints) {
    g_string_free(endpoints->method, true);
    g_string_free(endpoints->route, true);
    g_string_free(endpoints->key, true);
    g_hash_table_destroy(endpoints->indexes);
}
