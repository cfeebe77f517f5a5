#include "lab/import/layouts.h"

#include <string.h>

enum { JSON_MAX_DEPTH = 6, JSON_MAX_PATH = 200 };

struct layout layout_of_csv(struct text_place place, const char *end, char separator,
                            struct arena *arena) {
    struct layout layout = {SYNTAX_CSV, .separator = separator};
    struct records records;
    records_open(&records, place, end, &layout, HEADER_MAX_BYTES);
    if (records_next(&records) == RECORD_READ && records_width(&records) > 0) {
        layout.width = (int)records.offsets->len;
        layout.names = ARENA_NEW(arena, const char *, layout.width);
        const char *cells = arena_copy(arena, records.cells->str, records.cells->len, 1);
        for (int i = 0; i < layout.width; i++) {
            layout.names[i] = cells + g_array_index(records.offsets, size_t, i);
        }
    }
    records_close(&records);
    return layout;
}

struct paths {
    struct layout layout;
    GHashTable *seen;
    GString *current;
    struct arena *arena;
};

static void add_paths(struct paths *paths, json_t *object, int depth) {
    size_t length = paths->current->len;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        g_string_append(g_string_append(paths->current, depth ? "." : ""), key);
        if (json_is_object(value) && depth < JSON_MAX_DEPTH) {
            add_paths(paths, value, depth + 1);
        } else if (paths->layout.width < JSON_MAX_COLUMNS && paths->current->len <= JSON_MAX_PATH &&
                   !g_hash_table_contains(paths->seen, paths->current->str)) {
            char *name = arena_string(paths->arena, paths->current->str);
            paths->layout.names[paths->layout.width++] = name;
            g_hash_table_add(paths->seen, name);
        }
        g_string_truncate(paths->current, length);
    }
}

struct layout layout_of_json(struct text_place place, const char *end, struct arena *arena) {
    struct paths paths = {
        {SYNTAX_JSON, .names = ARENA_NEW(arena, const char *, JSON_MAX_COLUMNS + 1)},
        g_hash_table_new(g_str_hash, g_str_equal),
        g_string_new(NULL),
        arena,
    };
    for (int i = 0; i < JSON_SEARCH_LINES && place.at < end && (i == 0 || paths.layout.width);
         i++) {
        size_t length = strcspn(place.at, "\r\n");
        json_auto_t *json = length <= ROW_MAX_BYTES ? line_json(place.at, length) : NULL;
        add_paths(&paths, json, 0);
        place = text_next_line(place, end);
    }
    g_hash_table_destroy(paths.seen);
    g_string_free(paths.current, true);
    return paths.layout;
}

struct layout layout_of_dialect(const struct dialect *dialect, struct arena *arena) {
    struct layout layout = {dialect->header ? SYNTAX_CSV : SYNTAX_PATTERN, ',',
                            .pattern = dialect->pattern, .chatter = dialect->chatter};
    g_auto(GStrv) parts = dialect->header ? g_strsplit(dialect->header, " ", -1)
                                          : g_strsplit(dialect->pattern, "(?<", -1);
    layout.names = ARENA_NEW(arena, const char *, g_strv_length(parts));
    for (char **part = parts + !dialect->header; *part; part++) {
        layout.names[layout.width++] = arena_printf(arena, "%.*s", (int)strcspn(*part, ">"), *part);
    }
    return layout;
}
