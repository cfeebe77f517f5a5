#include "lab/stacks/config_file.h"

#include <glib.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/caps.h"
#include "lab/spec/file_bytes.h"
#include "lab/spec/yaml_tree.h"

static const char *next_line(const char *at) {
    at += strcspn(at, "\r\n");
    return at + (at[0] == '\r' && at[1] == '\n') + (*at != '\0');
}

const char *config_file_line(const struct config_file *file, int line, struct arena *arena) {
    const char *at = file->text;
    for (int i = 1; i < line && *at; i++) {
        at = next_line(at);
    }
    return arena_printf(arena, "%.*s", (int)strcspn(at, "\r\n"), at);
}

/* libyaml reads JSON and knows its lines, which Jansson does not. It takes neither the comments
 * that .NET allows nor half of a surrogate pair, so those are blanked. */
static void make_json_yaml(char *text) {
    bool quoted = false;
    for (char *at = text; *at; at++) {
        if (quoted && at[0] == '\\' && at[1]) {
            if (!g_ascii_strncasecmp(++at, "ud", 2) && at[2] >= '8') {
                at[1] = 'a';
            }
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (!quoted && *at == '\t') {
            *at = ' ';
        } else if (!quoted && at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
            const char *end = close          ? close + 2
                              : at[1] == '*' ? at + strlen(at)
                                             : at + strcspn(at, "\r\n");
            for (; at < end; at++) {
                *at = (char)(*at == '\n' || *at == '\r' ? *at : ' ');
            }
            at--;
        }
    }
}

/* Maven fills in @project.version@ as it builds; before that, no YAML value may begin so. */
static void make_maven_yaml(char *text) {
    for (char *at = strstr(text, " @"); at; at = strstr(at + 1, " @")) {
        if (at > text && strchr(":-", at[-1]) && at[2 + strcspn(at + 2, "@ \r\n")] == '@') {
            at[1] = '$';
        }
    }
}

/* Joins the lines that end in a backslash, and returns where the next property may begin. */
static const char *join_lines(const char *at, GString *joined, int *line) {
    bool continued = true;
    g_string_truncate(joined, 0);
    while (continued && *at) {
        at += strspn(at, " \t\f");
        size_t length = strcspn(at, "\r\n");
        size_t slashes = 0;
        while (slashes < length && at[length - 1 - slashes] == '\\') {
            slashes++;
        }
        continued = slashes % 2 && (joined->len || !strchr("#!", *at));
        g_string_append_len(joined, at, (gssize)(length - continued));
        at = next_line(at);
        ++*line;
    }
    return at;
}

static const char *unescaped(const char *text, size_t length, struct arena *arena) {
    char *plain = arena_alloc(arena, length + 1, 1);
    for (size_t from = 0, to = 0; from < length; from++) {
        from += text[from] == '\\' && from + 1 < length;
        plain[to++] = text[from];
    }
    return yaml_tree_tame(plain);
}

static struct entry property_of(const char *text, int line, struct arena *arena) {
    const char *end = text;
    while (*end && !strchr("=: \t\f", *end)) {
        end += 1 + (end[0] == '\\' && end[1]);
    }
    const char *value = end + strspn(end, " \t\f");
    value += *value == '=' || *value == ':';
    return (struct entry){unescaped(text, (size_t)(end - text), arena),
                          {.line = line},
                          node_scalar(arena, unescaped(value, strlen(value), arena))};
}

static const struct node *properties_of(struct reader *reader, const char *at) {
    struct node documents = empty_list, properties = empty_map;
    g_autoptr(GString) joined = g_string_new(NULL);
    for (int line = 1, count = 0; *at;) {
        struct place place = {reader, .origin.line = line};
        at = join_lines(at, joined, &line);
        if (joined->len && !strchr("#!", *joined->str)) {
            APPEND(reader->arena, properties.entries, properties.count,
                   property_of(joined->str, place.origin.line, reader->arena));
            count++;
        }
        if (count > MAX_FILE_VALUES) {
            return place_fail(&place, "too many properties; the limit is %d", MAX_FILE_VALUES);
        }
        bool ends = !*at || !strcmp(joined->str, "#---") || !strcmp(joined->str, "!---");
        if (ends && properties.count) {
            APPEND(reader->arena, documents.entries, documents.count,
                   {NULL, properties.entries[0].origin,
                    node_of(reader->arena, NODE_MAP, properties.entries, properties.count)});
            properties = empty_map;
        }
    }
    return node_of(reader->arena, NODE_LIST, documents.entries, documents.count);
}

static enum config_syntax syntax_of(const char *name, const char *text) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(lower, ".properties")) {
        return CONFIG_PROPERTIES;
    }
    char first = text[strspn(text, " \t\r\n")];
    return first == '{' || first == '/' || g_str_has_suffix(lower, ".json") ? CONFIG_JSON
                                                                            : CONFIG_YAML;
}

static const struct config_file *parse(struct reader *reader, const char *name, const char *bytes,
                                       size_t length) {
    struct place top = {reader, .origin.line = 1};
    if (length > MAX_FILE_BYTES) {
        place_fail(&top, "the file is too large; the limit is %d MiB", MAX_FILE_BYTES >> 20);
        return NULL;
    }
    if (length && memchr(bytes, '\0', length)) {
        place_fail(&top, "holds zero bytes, as UTF-16 does; save the file as UTF-8");
        return NULL;
    }
    /* Java's properties are Latin-1, and .NET lets any byte through. No setting is affected. */
    g_autofree char *valid = g_utf8_make_valid(length ? bytes : "", (gssize)length);
    char *text = valid + (g_str_has_prefix(valid, "\ufeff") ? strlen("\ufeff") : 0);
    struct config_file *file = ARENA_NEW(reader->arena, struct config_file, 1);
    *file = (struct config_file){name, reader->file, arena_string(reader->arena, text),
                                 syntax_of(name, text), NULL};
    if (file->syntax == CONFIG_PROPERTIES) {
        file->documents = properties_of(reader, text);
        return file->documents ? file : NULL;
    }
    bool json = file->syntax == CONFIG_JSON;
    (json ? make_json_yaml : make_maven_yaml)(text);
    file->documents = yaml_tree_of_documents(reader, text, json ? "JSON" : "YAML");
    if (reader->errors && strstr(text, "{{") && !json) {
        place_fail(&top, "seems to be a template; give halfopen what helm template prints of it");
    } else if (g_str_has_prefix(text, "<?php")) {
        place_fail(&top, "is PHP; print its values as JSON, with the artisan line in the manual");
    }
    return reader->errors ? NULL : file;
}

const struct config_file *config_file_parse(const char *name, const char *text, size_t length,
                                            struct arena *arena, struct diagnostics *diagnostics) {
    return parse(&(struct reader){arena, diagnostics, .file = name}, name, text, length);
}

const struct config_file *config_file_read(const char *folder, const char *name,
                                           struct arena *arena, struct diagnostics *diagnostics) {
    bool as_given = g_path_is_absolute(name) || !strcmp(folder, ".");
    struct reader reader = {arena, diagnostics,
                            .file = as_given ? name : arena_printf(arena, "%s/%s", folder, name)};
    size_t length = 0;
    const char *bytes = file_bytes_or_fail(&reader, reader.file, &length);
    return bytes ? parse(&reader, name, bytes, length) : NULL;
}
