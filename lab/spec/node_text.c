#include "lab/spec/node_text.h"

#include <glib.h>
#include <string.h>
#include <yaml.h>

#include "sim/memory.h"

enum { LONGEST_INLINE_MAP = 3 };

static int append_bytes(void *text, unsigned char *bytes, size_t size) {
    g_string_append_len(text, (const char *)bytes, (gssize)size);
    return 1;
}

/* The text in a tree is UTF-8, so only memory can fail libyaml here. */
static void emit(yaml_emitter_t *emitter, yaml_event_t *event, int initialized) {
    if (!initialized || !yaml_emitter_emit(emitter, event)) {
        memory_exhausted();
    }
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text) {
    /* Other readers of YAML take 00:01:30 for a number in base 60. */
    bool clock = strchr(text, ':') && parse_clock_time(text, &(sim_time){0});
    bool quote = clock || !*text || text_means_null(text) || strchr(text, '\n') ||
                 strstr(text, "\u2028") || strstr(text, "\u2029");
    yaml_event_t event;
    emit(emitter, &event,
         yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, 1, 1,
                                      quote ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                            : YAML_ANY_SCALAR_STYLE));
}

static bool is_small(const struct node *node) {
    for (int i = 0; i < node->count; i++) {
        if (node->entries[i].value->kind != NODE_SCALAR) {
            return false;
        }
    }
    return node->kind == NODE_LIST || node->count <= LONGEST_INLINE_MAP;
}

static void emit_node(yaml_emitter_t *emitter, const struct node *node, bool flow) {
    yaml_event_t event;
    if (node->kind == NODE_SCALAR) {
        emit_scalar(emitter, node->text);
        return;
    }
    bool is_map = node->kind == NODE_MAP;
    emit(emitter, &event,
         is_map
             ? yaml_mapping_start_event_initialize(
                   &event, NULL, NULL, 1, flow ? YAML_FLOW_MAPPING_STYLE : YAML_ANY_MAPPING_STYLE)
             : yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
                                                    flow ? YAML_FLOW_SEQUENCE_STYLE
                                                         : YAML_ANY_SEQUENCE_STYLE));
    for (int i = 0; i < node->count; i++) {
        const struct entry *entry = &node->entries[i];
        if (is_map) {
            emit_scalar(emitter, entry->key);
        }
        emit_node(emitter, entry->value, flow || is_small(entry->value));
    }
    emit(emitter, &event,
         is_map ? yaml_mapping_end_event_initialize(&event)
                : yaml_sequence_end_event_initialize(&event));
}

static char *to_text(const struct node *node, bool flow, struct arena *arena) {
    g_autoptr(GString) text = g_string_new(NULL);
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter)) {
        memory_exhausted();
    }
    yaml_emitter_set_output(&emitter, append_bytes, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    emit(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
    emit(&emitter, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1));
    emit_node(&emitter, node, flow);
    emit(&emitter, &event, yaml_document_end_event_initialize(&event, 1));
    yaml_emitter_delete(&emitter);
    return arena_string(arena, text->str);
}

const char *node_to_line(const struct node *node, struct arena *arena) {
    return g_strchomp(to_text(node, true, arena));
}

const char *node_to_yaml(const struct node *node, struct arena *arena) {
    return to_text(node, false, arena);
}

static json_t *scalar_to_json(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_number(value) || json_is_boolean(value)) {
        return value;
    }
    json_decref(value);
    return json_string(text);
}

json_t *node_to_json(const struct node *node) {
    json_t *json = node->kind == NODE_SCALAR ? scalar_to_json(node->text)
                   : node->kind == NODE_MAP  ? json_object()
                                             : json_array();
    for (int i = 0; i < node->count; i++) {
        const struct entry *entry = &node->entries[i];
        json_t *value = node_to_json(entry->value);
        if (entry->key) {
            json_object_set_new(json, entry->key, value);
        } else {
            json_array_append_new(json, value);
        }
    }
    return json;
}
