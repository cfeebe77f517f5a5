#include "lab/spec/yaml_tree.h"

#include <glib.h>
#include <string.h>
#include <yaml.h>

#include "lab/spec/caps.h"
#include "lab/spec/suggest.h"
#include "sim/memory.h"

enum { MAX_TAG_DIRECTIVES = 100, LONGEST_TAME_TEXT = 2000 };

/* With aliases expanded. */
struct tree_size {
    int64_t values, bytes;
};

struct anchored {
    const struct node *node;
    struct tree_size extent;
    int height;
};

struct tree_builder {
    yaml_parser_t parser;
    yaml_event_t event; /* the one being looked at */
    struct place place; /* for complaints */
    struct arena *arena;
    const char *text;
    size_t length;
    GTree *anchors; /* trees, unlike hash tables, cannot be made slow by a choice of names */
    struct tree_size extent;
    int deepest;          /* since the current node began */
    const char *language; /* for messages */
    GArray *documents;    /* of another program's file, which may hold anything; else null */
};

static struct written_at origin_at(const struct tree_builder *builder, int line) {
    return builder->place.origin.option ? builder->place.origin : (struct written_at){.line = line};
}

static int event_line(const struct tree_builder *builder) {
    return (int)builder->event.start_mark.line + 1;
}

__attribute__((format(printf, 3, 4))) static const struct node *
fail_at(struct tree_builder *builder, int line, const char *format, ...) {
    struct place place = builder->place;
    place.origin = origin_at(builder, line);
    va_list arguments;
    va_start(arguments, format);
    place_vfail(&place, format, arguments);
    va_end(arguments);
    return NULL;
}

static int line_of_offset(const char *text, size_t offset) {
    int line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
    }
    return line;
}

/* On the line of the problem, or on the one before. */
static bool is_near_no_break_space(const struct tree_builder *builder) {
    const char *space = g_strstr_len(builder->text, (gssize)builder->length, "\u00a0");
    int line = space ? line_of_offset(builder->text, (size_t)(space - builder->text)) : -1;
    int problem_line = (int)builder->parser.problem_mark.line + 1;
    return line == problem_line || line == problem_line - 1;
}

static const char *syntax_hint(const struct tree_builder *builder) {
    const yaml_parser_t *parser = &builder->parser;
    if (is_near_no_break_space(builder)) {
        return NO_BREAK_SPACE_HINT;
    }
    static const char *const hints[][2] = {
        {"cannot start any token", "indent with spaces, not tabs, and quote text that begins with "
                                   "a sign such as @, % or `"},
        {"tab character", "indent with spaces, not tabs"},
        {"mapping values are not", "check the indentation, and quote text that holds ': '"},
        {"expected ',' or", "close the bracket, or put a comma between its entries"},
        {"expected ':'", "write a colon and a space after each key"},
        {"expected key", "check the indentation"},
        {"expected '-'", "check the indentation"},
        {"end of stream", "close the quotation"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (strstr(parser->problem, hints[i][0])) {
            return hints[i][1];
        }
    }
    return "check the brackets, quotes and indentation";
}

static void fail_syntax(struct tree_builder *builder) {
    const yaml_parser_t *parser = &builder->parser;
    int line = (int)parser->problem_mark.line + 1;
    int begun = (int)parser->context_mark.line + 1;
    if (parser->error == YAML_MEMORY_ERROR) {
        memory_exhausted();
    } else if (parser->error == YAML_READER_ERROR) {
        fail_at(builder, line_of_offset(builder->text, parser->problem_offset),
                "holds the control character U+%04X; delete it", (unsigned)parser->problem_value);
    } else if (parser->context && begun != line && !strstr(parser->context, "block")) {
        /* An unclosed bracket or quote, or a key without its colon, is noticed lines later. */
        fail_at(builder, begun, "not valid %s: %s by line %d; %s", builder->language,
                parser->problem, line, syntax_hint(builder));
    } else {
        fail_at(builder, line, "not valid %s: %s at column %zu; %s", builder->language,
                parser->problem, parser->problem_mark.column + 1, syntax_hint(builder));
    }
}

static bool advance(struct tree_builder *builder) {
    yaml_event_delete(&builder->event);
    if (!yaml_parser_parse(&builder->parser, &builder->event)) {
        fail_syntax(builder);
        return false;
    }
    return true;
}

static bool grow(struct tree_builder *builder, struct tree_size more, int depth) {
    builder->extent.values += more.values;
    builder->extent.bytes += more.bytes;
    builder->deepest = MAX(builder->deepest, depth);
    if (depth > MAX_NESTING) {
        fail_at(builder, event_line(builder), "nested too deeply; the limit is %d levels",
                MAX_NESTING);
    } else if (builder->extent.values > MAX_FILE_VALUES || builder->extent.bytes > MAX_FILE_BYTES) {
        fail_at(builder, event_line(builder),
                "too large with its aliases expanded; the limit is %d values and %d MiB",
                MAX_FILE_VALUES, MAX_FILE_BYTES >> 20);
    } else {
        return true;
    }
    return false;
}

char *yaml_tree_tame(char *text) {
    for (char *at = text; *at; at = g_utf8_next_char(at)) {
        if (at - text >= LONGEST_TAME_TEXT) {
            *at = '\0';
            break;
        }
        if (g_unichar_iscntrl(g_utf8_get_char(at))) {
            memset(at, ' ', (size_t)(g_utf8_next_char(at) - at));
        }
    }
    return g_strstrip(text);
}

static const struct node *read_scalar(struct tree_builder *builder, int depth) {
    const char *text = (const char *)builder->event.data.scalar.value;
    size_t length = builder->event.data.scalar.length;
    if (builder->documents) {
        length = strlen(yaml_tree_tame((char *)builder->event.data.scalar.value));
    }
    if (length > MAX_VALUE_BYTES) {
        return fail_at(builder, event_line(builder),
                       "a value of %zu bytes is too long; the limit is %d", length,
                       MAX_VALUE_BYTES);
    }
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_iscntrl(letter) && letter != '\n' && letter != '\t') {
            return fail_at(builder, event_line(builder),
                           "holds the control character U+%04X; delete it", letter);
        }
    }
    if (!grow(builder, (struct tree_size){0, (int64_t)length}, depth)) {
        return NULL;
    }
    bool is_null = builder->event.data.scalar.plain_implicit && text_means_null(text);
    return node_scalar(builder->arena,
                       is_null ? "" : g_strstrip(arena_string(builder->arena, text)));
}

static const struct node *read_alias(struct tree_builder *builder, int depth) {
    const char *name = (const char *)builder->event.data.alias.anchor;
    const struct anchored *anchored = g_tree_lookup(builder->anchors, name);
    if (!anchored) {
        return fail_at(builder, event_line(builder),
                       "the alias *%s has no anchor; mark an earlier, finished value with &%s",
                       name, name);
    }
    return grow(builder, anchored->extent, depth + anchored->height) ? anchored->node : NULL;
}

static const struct node *read_node(struct tree_builder *builder, int depth);

/* The commas of one list. */
struct commas {
    size_t last_end;   /* of the latest entry, in characters */
    bool spaced;       /* whether some comma has a space after it */
    const char *doubt; /* the first two entries that read as one number, such as 1,200 */
    int line;
};

static bool could_be_thousands(const char *before, const char *after) {
    static const char digits[] = "0123456789";
    size_t length = strspn(before, digits);
    return length >= 1 && length <= 3 && !before[length] && strspn(after, digits) == 3;
}

/* At the first event of an entry that follows `previous`. */
static void note_comma(const struct tree_builder *builder, const struct node *previous,
                       struct commas *commas) {
    const yaml_event_t *event = &builder->event;
    if (event->start_mark.index != commas->last_end + 1) {
        commas->spaced = true;
    } else if (!commas->doubt && previous->kind == NODE_SCALAR &&
               event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit &&
               could_be_thousands(previous->text, (const char *)event->data.scalar.value)) {
        commas->doubt = arena_printf(builder->arena, "%s,%s", previous->text,
                                     (const char *)event->data.scalar.value);
        commas->line = event_line(builder);
    }
}

static bool commas_are_clear(struct tree_builder *builder, const struct commas *commas) {
    if (commas->doubt && commas->spaced) {
        fail_at(builder, commas->line,
                "'%s' may be one number or two; write thousands without a comma, or put a space "
                "after each comma of the list",
                commas->doubt);
    }
    return !commas->doubt || !commas->spaced;
}

/* Reads up to the end of the list or mapping. */
static bool read_entries(struct tree_builder *builder, enum node_kind kind, int depth,
                         GArray *entries) {
    struct commas commas = {0};
    while (advance(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT ||
            builder->event.type == YAML_MAPPING_END_EVENT) {
            return builder->documents || commas_are_clear(builder, &commas);
        }
        if (kind == NODE_LIST && entries->len > 0) {
            note_comma(builder, g_array_index(entries, struct entry, entries->len - 1).value,
                       &commas);
        }
        int line = event_line(builder);
        struct entry entry = {.origin = origin_at(builder, line)};
        if (kind == NODE_MAP) {
            const struct node *key = read_node(builder, depth + 1);
            if (key && key->kind != NODE_SCALAR) {
                fail_at(builder, line,
                        "a list or mapping stands where a key should; check the "
                        "brackets, and quote text that begins with one");
                return false;
            }
            if (!key || !advance(builder)) {
                return false;
            }
            entry.key = key->text;
        }
        entry.value = read_node(builder, depth + 1);
        if (!entry.value) {
            return false;
        }
        g_array_append_val(entries, entry);
        commas.last_end = builder->event.end_mark.index;
    }
    return false;
}

static void merge_map(struct tree_builder *builder, const struct entry *source, GTree *taken,
                      GArray *merged) {
    if (source->value->kind != NODE_MAP) {
        fail_at(builder, source->origin.line,
                "<< merges a mapping or a list of them; write it like <<: *defaults");
        return;
    }
    for (int i = 0; i < source->value->count; i++) {
        const struct entry *entry = &source->value->entries[i];
        if (!g_tree_lookup(taken, entry->key)) {
            g_tree_insert(taken, (void *)entry->key, (void *)entry);
            g_array_append_val(merged, *entry);
        }
    }
}

/* Complains of repeated keys, and puts what `<<` merges in its place. */
static GArray *resolve_keys(struct tree_builder *builder, const GArray *written) {
    g_autoptr(GTree) taken = g_tree_new((GCompareFunc)g_strcmp0);
    GArray *merged = g_array_new(false, false, sizeof(struct entry));
    for (unsigned i = 0; i < written->len; i++) {
        struct entry *entry = &g_array_index(written, struct entry, i);
        const struct entry *first = g_tree_lookup(taken, entry->key);
        if (first) {
            fail_at(builder, entry->origin.line,
                    "%s: duplicate key, first written on line %d; keep one of them", entry->key,
                    first->origin.line);
        } else {
            g_tree_insert(taken, (void *)entry->key, entry);
        }
    }
    for (unsigned i = 0; i < written->len; i++) {
        const struct entry *entry = &g_array_index(written, struct entry, i);
        if (g_tree_lookup(taken, entry->key) != entry) {
            continue;
        }
        if (strcmp(entry->key, "<<") != 0) {
            g_array_append_val(merged, *entry);
        } else if (entry->value->kind != NODE_LIST) {
            merge_map(builder, entry, taken, merged);
        } else {
            for (int j = 0; j < entry->value->count; j++) {
                merge_map(builder, &entry->value->entries[j], taken, merged);
            }
        }
    }
    return merged;
}

static const struct node *node_of_array(struct arena *arena, enum node_kind kind,
                                        const GArray *entries) {
    return node_of(arena, kind,
                   arena_copy(arena, entries->data, entries->len, sizeof(struct entry)),
                   (int)entries->len);
}

static const struct node *read_collection(struct tree_builder *builder, enum node_kind kind,
                                          int depth) {
    g_autoptr(GArray) written = g_array_new(false, false, sizeof(struct entry));
    if (!read_entries(builder, kind, depth, written)) {
        return NULL;
    }
    g_autoptr(GArray) merged = kind == NODE_MAP ? resolve_keys(builder, written) : NULL;
    return node_of_array(builder->arena, kind, merged ? merged : written);
}

/* From the current event to the last of its node. */
static const struct node *read_node(struct tree_builder *builder, int depth) {
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(builder, depth);
    }
    /* Scalars, lists and mappings all begin with these two fields. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && !builder->documents && !g_str_has_prefix(tag, "tag:yaml.org,2002:")) {
        return fail_at(builder, event_line(builder),
                       "the tag %s means nothing here; delete it, or quote the text", tag);
    }
    anchor = anchor ? arena_string(builder->arena, anchor) : NULL;
    struct tree_size before = builder->extent;
    int deepest_before = builder->deepest;
    builder->deepest = depth;
    if (!grow(builder, (struct tree_size){1, 0}, depth)) {
        return NULL;
    }
    enum node_kind kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    const struct node *node = event->type == YAML_SCALAR_EVENT
                                  ? read_scalar(builder, depth)
                                  : read_collection(builder, kind, depth);
    if (node && anchor) {
        struct anchored *anchored = ARENA_NEW(builder->arena, struct anchored, 1);
        *anchored = (struct anchored){
            node,
            {builder->extent.values - before.values, builder->extent.bytes - before.bytes},
            builder->deepest - depth};
        g_tree_insert(builder->anchors, (void *)anchor, anchored);
    }
    builder->deepest = MAX(builder->deepest, deepest_before);
    return node;
}

/* Empty documents, as a stray `---` makes, are passed over. */
static const struct node *read_stream(struct tree_builder *builder, int *line) {
    const struct node *root = node_scalar(builder->arena, "");
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT) {
            return root;
        }
        if (builder->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        int marker = event_line(builder);
        if (!advance(builder)) {
            return NULL;
        }
        int first = event_line(builder);
        const struct node *document = read_node(builder, 0);
        if (!document) {
            return NULL;
        }
        if (node_is(document, "")) {
            continue;
        }
        if (builder->documents) {
            struct entry entry = {.origin.line = first, .value = document};
            g_array_append_val(builder->documents, entry);
        } else if (!node_is(root, "")) {
            return fail_at(builder, marker,
                           "a second YAML document begins here; give each a file of its own");
        }
        root = document;
        *line = first;
    }
    return NULL;
}

static bool check_bytes(struct tree_builder *builder) {
    size_t length = builder->length;
    const char *text = builder->text;
    const char *bad = NULL;
    if (length > MAX_FILE_BYTES) {
        fail_at(builder, 1, "the file is too large; the limit is %d MiB", MAX_FILE_BYTES >> 20);
        return false;
    }
    if (!g_utf8_validate_len(text, length, &bad)) {
        fail_at(builder, line_of_offset(text, (size_t)(bad - text)),
                "the byte 0x%02X is not UTF-8 text; save the file as UTF-8", (unsigned char)*bad);
        return false;
    }
    /* libyaml compares each of these with all the others before it gives an event. */
    int directives = 0;
    for (size_t i = 0; i + 4 < length; i++) {
        directives += text[i] == '%' && !memcmp(text + i, "%TAG", 4);
    }
    if (directives > MAX_TAG_DIRECTIVES) {
        fail_at(builder, 1, "too many %%TAG directives; an experiment needs none");
    }
    return directives <= MAX_TAG_DIRECTIVES;
}

static struct place parse(struct tree_builder builder) {
    struct place place = builder.place;
    builder.arena = place.reader->arena;
    place.node = NULL;
    if (!check_bytes(&builder)) {
        return place;
    }
    if (!yaml_parser_initialize(&builder.parser)) {
        memory_exhausted();
    }
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)builder.text,
                                 builder.length);
    builder.anchors = g_tree_new((GCompareFunc)g_strcmp0);
    place.node = read_stream(&builder, &place.origin.line);
    g_tree_destroy(builder.anchors);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return place;
}

struct place yaml_tree_of_file(struct reader *reader, const char *text, size_t length) {
    return parse((struct tree_builder){
        .place = {reader, .origin.line = 1}, .text = text, .length = length, .language = "YAML"});
}

const struct node *yaml_tree_of_documents(struct reader *reader, const char *text,
                                          const char *language) {
    g_autoptr(GArray) documents = g_array_new(false, false, sizeof(struct entry));
    struct tree_builder builder = {.place = {reader, .origin.line = 1},
                                   .text = text,
                                   .length = strlen(text),
                                   .language = language,
                                   .documents = documents};
    return parse(builder).node ? node_of_array(reader->arena, NODE_LIST, documents) : NULL;
}

const struct node *yaml_tree_of_value(const struct place *place, const char *text) {
    return parse((struct tree_builder){
                     .place = *place, .text = text, .length = strlen(text), .language = "YAML"})
        .node;
}
