/* The JSON Schema. It guides an editor; only the reader knows the rules that span keys. */
#include <glib.h>
#include <string.h>

#include "lab/spec/breaker_keys.h"
#include "lab/spec/catalog.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/time_types.h"

#define NUMBER "[+]?([0-9_]*[.])?[0-9_]+([eE][-+]?[0-9]+)?"
#define TIME "(0|(" NUMBER "\\\\s*[A-Za-zµμ]+\\\\s*)+)"
#define TEXT_LIKE(pattern) "{'type': 'string', 'pattern': '^" pattern "$'}"

// clang-format off
static const char value_schemas[] =
    "{'count': {'anyOf': [{'type': 'integer', 'minimum': 0}, " TEXT_LIKE(NUMBER) "]},"
    " 'number': {'anyOf': [{'type': 'number', 'minimum': 0}, " TEXT_LIKE(NUMBER) "]},"
    " 'share': {'anyOf': [{'type': 'number', 'minimum': 0, 'maximum': 1}, "
        TEXT_LIKE(NUMBER "\\\\s*%?") "]},"
    " 'percentage': {'anyOf': [{'type': 'number', 'minimum': 0, 'maximum': 100}, "
        TEXT_LIKE(NUMBER "\\\\s*%?") "]},"
    " 'rate': {'anyOf': [{'const': 0}, " TEXT_LIKE("(0|" NUMBER "\\\\s*/\\\\s*[A-Za-z]+)") "]},"
    " 'time': {'anyOf': [{'const': 0}, " TEXT_LIKE(TIME) "]},"
    " 'counts': {'anyOf': [{'$ref': '#/$defs/count'}, " TEXT_LIKE("[0-9_]+\\\\s*[.][.]\\\\s*[0-9_]+") "]},"
    " 'range': " TEXT_LIKE(TIME "\\\\s*[.][.]\\\\s*" TIME) ","
    " 'boolean': {'enum': [true, false, 'true', 'false', 'yes', 'no', 'on', 'off']},"
    " 'percentiles': {'type': 'object', 'minProperties': 2, 'additionalProperties': false,"
    "  'patternProperties': {'^p[0-9]+([.][0-9]+)?$': {'$ref': '#/$defs/time'}}}}";
// clang-format on

static json_t *from_text(const char *text) {
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return json_loads(json, 0, NULL);
}

static json_t *reference_to(const char *name) {
    return json_pack("{ss+}", "$ref", "#/$defs/", name);
}

static json_t *either(json_t *a, json_t *b) {
    return json_pack("{s[oo]}", "anyOf", a, b);
}

/* Matches the name in any letter case, with or without marks between its words. */
static char *loose_pattern(const char *name) {
    GString *pattern = g_string_new("^");
    for (const char *at = name; *at; at++) {
        if (*at == '_' || (at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]))) {
            g_string_append(pattern, "[-_]?");
        }
        if (*at != '_') {
            g_string_append_printf(pattern, "[%c%c]", g_ascii_toupper(*at), g_ascii_tolower(*at));
        }
    }
    return g_string_free(g_string_append_c(pattern, '$'), false);
}

static json_t *choices_schema(const struct key *key, bool foreign) {
    json_t *words = json_array();
    json_t *schema = json_pack("{so}", "enum", words);
    for (const char *const *choice = key->choices; *choice; choice++) {
        json_array_append_new(words, json_string(*choice));
        if (foreign) {
            g_autofree char *pattern = loose_pattern(*choice);
            schema = either(schema, json_pack("{ssss}", "type", "string", "pattern", pattern));
        }
    }
    return schema;
}

static json_t *value_schema(const struct key *key, const struct key_table *table) {
    if (table->foreign && key->type == &type_time) {
        return from_text("{'type': ['number', 'string']}");
    }
    if (key->type->schema) {
        return from_text(key->type->schema);
    }
    json_t *one =
        key->choices ? choices_schema(key, table->foreign) : reference_to(key->table->name);
    if (key->type == &type_failures) {
        one = either(one, from_text("{'type': ['string', 'number']}")); /* a kind of error */
        return json_pack("{s[o{sssO}]}", "anyOf", one, "type", "array", "items", one);
    }
    if (key->type == &type_faults) {
        return json_pack("{ssso}", "type", "array", "items", one);
    }
    if (key->type == &type_section) {
        return json_pack("{s[ss]so}", "type", "object", "null", "additionalProperties",
                         either(one, from_text("{'enum': ['none', null]}")));
    }
    return one;
}

static json_t *key_schema(const struct key *key, const struct key_table *table) {
    json_t *schema = value_schema(key, table);
    if (key->flags & KEY_OR_FALSE) {
        schema = either(schema, from_text("{'const': false}"));
    }
    if (key->flags & KEY_OR_NONE && key->type == &type_count) {
        schema = either(schema, from_text("{'enum': ['unlimited', 'none']}"));
    } else if (key->flags & KEY_OR_NONE || key_is_optional(key)) {
        schema = either(schema, from_text("{'const': 'none'}"));
    }
    json_object_set_new(schema, "description",
                        key->fallback ? json_sprintf("%s (default: %s)", key->help, key->fallback)
                                      : json_string(key->help));
    return schema;
}

static void add_keys(json_t *schema, const struct key_table *table) {
    for (const struct key *key = table->keys; key->name; key++) {
        json_object_set_new(json_object_get(schema, "properties"), key->name,
                            key_schema(key, table));
        if (table->foreign) {
            g_autofree char *pattern = loose_pattern(key->name);
            json_object_set_new(json_object_get(schema, "patternProperties"), pattern, json_true());
        } else if (key->flags & KEY_REQUIRED) {
            json_array_append_new(json_object_get(schema, "required"), json_string(key->name));
        }
    }
    for (int i = 0; i < KEY_TABLE_MAX_SHARED && table->shared[i]; i++) {
        add_keys(schema, table->shared[i]);
    }
}

static json_t *table_schema(const struct key_table *table) {
    json_t *schema = json_pack("{sssss{}s[]sb}", "description", table->help, "type", "object",
                               "properties", "required", "additionalProperties", false);
    if (table->foreign) {
        json_object_set_new(schema, "patternProperties", json_object());
    }
    add_keys(schema, table);
    return schema;
}

/* `then` for a mapping that meets `condition`, and `otherwise` for anything else. */
static json_t *choose(json_t *condition, const char *then, json_t *otherwise) {
    return json_pack("{sososo}", "if", condition, "then", reference_to(then), "else", otherwise);
}

static json_t *has_key(const char *key) {
    return json_pack("{sss[s]}", "type", "object", "required", key);
}

static json_t *steps_schema(void) {
    json_t *actions = json_object();
    json_t *step = json_pack("{sosb}", "properties", actions, "not", true);
    /* A group's key is looked for last, since a lock has it too. */
    for (int kind = STEP_KINDS - 1; kind >= 0; kind--) {
        const struct key_table *table = &step_keys[kind];
        json_object_set_new(actions, table->keys[0].name,
                            json_pack("{ss}", "description", table->help));
        step = choose(has_key(table->keys[0].name), table->name, step);
    }
    return json_pack("{ssso}", "type", "array", "items", step);
}

static json_t *random_time_schema(void) {
    json_t *forms = json_pack("[ooo]", reference_to("time"), reference_to("range"),
                              reference_to("percentiles"));
    for (int i = 0; i < DISTRIBUTION_COUNT; i++) {
        json_array_append_new(forms, reference_to(distribution_keys[i].name));
    }
    return json_pack("{so}", "anyOf", forms);
}

static json_t *breaker_schema(void) {
    json_t *names = json_pack("[s]", "none");
    json_t *schema = reference_to(own_breaker_keys.name);
    for (const struct library_keys *library = library_keys; library->name; library++) {
        g_autofree char *pattern = loose_pattern(library->name);
        json_t *condition = has_key("library");
        json_object_set_new(condition, "properties",
                            json_pack("{s{ss}}", "library", "pattern", pattern));
        schema = choose(condition, library->table->name, schema);
        json_array_append_new(names, json_string(library->name));
    }
    json_object_set_new(schema, "properties", json_pack("{s{so}}", "library", "examples", names));
    return schema;
}

json_t *catalog_schema(void) {
    LOCAL_ARENA(arena);
    json_t *definitions = from_text(value_schemas);
    json_object_set_new(definitions, "random_time", random_time_schema());
    json_object_set_new(definitions, "steps", steps_schema());
    json_object_set_new(definitions, "any_breaker", breaker_schema());
    for (const struct catalog_entry *entry = catalog_list(&arena); entry->table; entry++) {
        json_object_set_new(definitions, entry->table->name, table_schema(entry->table));
    }
    json_t *schema = from_text("{'$schema': 'https://json-schema.org/draft/2020-12/schema',"
                               " 'title': 'A halfopen experiment'}");
    json_object_update_new(schema, table_schema(&experiment_keys));
    json_object_set_new(schema, "$defs", definitions);
    return schema;
}
