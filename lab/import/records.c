#include "lab/import/records.h"

#include <stdlib.h>
#include <string.h>

#include "sim/memory.h"

/* What a container prints among its access log: nginx's error log, a Kubernetes controller's
 * messages, streams that are not HTTP, and a banner when it starts. */
#define CHATTER                                                                                    \
    "\\d{4}/\\d\\d/\\d\\d \\d\\d:\\d\\d:\\d\\d \\[[a-z]+\\] |\\b[IWEF]\\d{4} "                     \
    "\\d\\d:\\d\\d:\\d\\d\\.|"                                                                     \
    "\\] (?:TCP|UDP) \\d{3} |^(?:---|  [A-Zn]|NGINX |nginx: |/docker-entrypoint)"

const char *text_skip_bom(const char *text) {
    return g_str_has_prefix(text, "\ufeff") ? text + strlen("\ufeff") : text;
}

struct text_place text_next_line(struct text_place place, const char *end) {
    const char *at = place.at + strcspn(place.at, "\r\n");
    if (at < end) {
        at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
    return (struct text_place){at, place.line + 1};
}

json_t *line_json(const char *line, size_t length) {
    json_error_t problem;
    json_t *json = json_loadb(line, length, JSON_ALLOW_NUL, &problem);
    if (!json && json_error_code(&problem) == json_error_numeric_overflow) { /* an id of 64 bits */
        json = json_loadb(line, length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    }
    return json;
}

GRegex *line_pattern(const char *pattern) {
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

void records_open(struct records *records, struct text_place from, const char *end,
                  const struct layout *layout, int max_bytes) {
    *records = (struct records){
        .layout = layout,
        .next = from,
        .end = end,
        .max_bytes = max_bytes,
        .cells = g_string_new(NULL),
        .offsets = g_array_new(false, false, sizeof(size_t)),
    };
    /* Strict, because a quote that is left open would silently swallow the rows below it. */
    csv_init(&records->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&records->parser, (unsigned char)layout->separator);
    csv_set_blk_size(&records->parser, 4096);
    if (layout->syntax != SYNTAX_CSV) {
        const char *usual = layout->syntax == SYNTAX_JSON ? CHATTER "|^[^{]*$" : CHATTER;
        records->chatter = line_pattern(layout->chatter ? layout->chatter : usual);
    }
    if (layout->syntax == SYNTAX_PATTERN) {
        records->regex = line_pattern(layout->pattern);
        records->groups = memory_alloc((size_t)layout->width, sizeof *records->groups);
        for (int i = 0; i < layout->width; i++) {
            records->groups[i] = g_regex_get_string_number(records->regex, layout->names[i]);
        }
    }
}

void records_close(struct records *records) {
    csv_free(&records->parser);
    g_string_free(records->cells, true);
    g_array_free(records->offsets, true);
    g_clear_pointer(&records->regex, g_regex_unref);
    g_clear_pointer(&records->chatter, g_regex_unref);
    free(records->groups);
}

static void add_cell(void *bytes, size_t length, void *context) {
    struct records *records = context;
    const char *cell = bytes;
    for (; length && g_ascii_isspace(*cell); length--) {
        cell++;
    }
    while (length && g_ascii_isspace(cell[length - 1])) {
        length--;
    }
    g_array_append_val(records->offsets, records->cells->len);
    g_string_append_len(records->cells, cell, (gssize)length);
    g_string_append_c(records->cells, '\0');
}

static void end_record(int terminator G_GNUC_UNUSED, void *context) {
    struct records *records = context;
    records->complete = true;
}

static enum record_verdict next_in_csv(struct records *records) {
    const char *start = records->next.at;
    records->complete = false;
    while (!records->complete && records->next.at < records->end) {
        const char *line = records->next.at;
        records->next = text_next_line(records->next, records->end);
        if (records->next.at - start > records->max_bytes) {
            return RECORD_TOO_LONG;
        }
        size_t length = (size_t)(records->next.at - line);
        if (csv_parse(&records->parser, line, length, add_cell, end_record, records) != length) {
            if (csv_error(&records->parser) == CSV_ENOMEM) {
                memory_exhausted();
            }
            return RECORD_BAD_QUOTE;
        }
    }
    if (!records->complete && csv_fini(&records->parser, add_cell, end_record, records) != 0) {
        return RECORD_BAD_QUOTE;
    }
    return records->complete ? RECORD_READ : RECORD_NONE_LEFT;
}

/* A dot in the path may divide it, or be part of a key. */
static const json_t *value_at(const json_t *object, const char *path) {
    const json_t *value = json_object_get(object, path);
    for (const char *dot = strchr(path, '.'); dot && !value; dot = strchr(dot + 1, '.')) {
        const json_t *inner = json_object_getn(object, path, (size_t)(dot - path));
        value = inner ? value_at(inner, dot + 1) : NULL;
    }
    return value;
}

static void add_value(struct records *records, const json_t *value) {
    if (!value || json_is_null(value) || json_is_string(value)) {
        const char *text = json_is_string(value) ? json_string_value(value) : value ? "-" : "";
        add_cell((char *)text, strlen(text), records);
        return;
    }
    /* An epoch time in microseconds has 16 digits, and a 17th would only show binary rounding. */
    g_autofree char *text =
        json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(16));
    add_cell(text, strlen(text), records);
}

static bool split_json(struct records *records, const char *line, size_t length) {
    const struct layout *layout = records->layout;
    if (layout->needle && !g_strstr_len(line, (gssize)length, layout->needle)) {
        return true;
    }
    json_auto_t *json = line_json(line, length);
    bool read = json_is_object(json);
    for (int i = 0; read && i < layout->width; i++) {
        bool wanted = !layout->wanted || layout->wanted[i];
        add_value(records, wanted ? value_at(json, layout->names[i]) : NULL);
    }
    return read;
}

static bool split_by_pattern(struct records *records, const char *line, size_t length) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(records->regex, line, (gssize)length, 0, 0, &match, NULL)) {
        return false;
    }
    for (int i = 0; i < records->layout->width; i++) {
        int from = -1;
        int to = -1;
        g_match_info_fetch_pos(match, records->groups[i], &from, &to);
        add_cell((char *)line + MAX(from, 0), (size_t)(to - from), records);
    }
    return true;
}

static enum record_verdict next_in_lines(struct records *records) {
    if (records->next.at >= records->end) {
        return RECORD_NONE_LEFT;
    }
    const char *line = text_skip_bom(records->next.at);
    size_t length = strcspn(line, "\r\n");
    records->next = text_next_line((struct text_place){line + length, records->line}, records->end);
    if (length > (size_t)records->max_bytes) {
        return RECORD_TOO_LONG;
    }
    if (strspn(line, " \t") == length ||
        (records->regex ? split_by_pattern : split_json)(records, line, length)) {
        return RECORD_READ;
    }
    bool is_chatter = g_regex_match_full(records->chatter, line, (gssize)length, 0, 0, NULL, NULL);
    records->chatter_count += is_chatter;
    return is_chatter ? RECORD_READ : RECORD_UNREADABLE;
}

enum record_verdict records_next(struct records *records) {
    records->line = records->next.line;
    g_string_truncate(records->cells, 0);
    g_array_set_size(records->offsets, 0);
    return records->layout->syntax == SYNTAX_CSV ? next_in_csv(records) : next_in_lines(records);
}

int records_width(const struct records *records) {
    int width = (int)records->offsets->len;
    while (width > 0 && !*records_cell(records, width - 1)) {
        width--;
    }
    return width;
}

const char *records_cell(const struct records *records, int column) {
    if ((guint)column >= records->offsets->len) {
        return "";
    }
    return records->cells->str + g_array_index(records->offsets, size_t, column);
}
