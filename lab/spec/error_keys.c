#include "lab/spec/error_keys.h"

#include <glib.h>
#include <string.h>

#include "lab/spec/arrays.h"
#include "lab/spec/suggest.h"

/* A kind cannot have these names, which mean something else in a list of failures. */
static const char *const failure_words[] = {"timeout", "error", "refused", "any_timeout", NULL};
static const struct error_kinds built_in = {BUILT_IN_ERROR_KINDS,
                                            {"overloaded", "throttled", "down"}};

static int find_kind(const struct error_kinds *kinds, const char *name) {
    return index_of_text(kinds->names, kinds->count, name);
}

static bool can_name_kind(const char *name) {
    return *name && !strpbrk(name, ".@ \t\n") && !g_strv_contains(failure_words, name) &&
           strcmp(name, "none") != 0;
}

static void add_kind(struct error_kinds *kinds, const char *name) {
    if (can_name_kind(name) && find_kind(kinds, name) < 0 && kinds->count < MOST_ERROR_KINDS) {
        kinds->names[kinds->count++] = name;
    }
}

/* `key` is the nearest above the node: a plain key, or a path of a variant or a sweep. */
static void gather(struct error_kinds *kinds, const struct node *node, const char *key) {
    const char *dot = strrchr(key, '.');
    const char *last = dot ? dot + 1 : key;
    if (node->kind == NODE_SCALAR && !strcmp(last, "kind")) {
        add_kind(kinds, node->text);
    } else if (dot && dot - key > 7 && !strncmp(dot - 7, ".errors", 7)) {
        add_kind(kinds, last);
    }
    for (int i = 0; i < node->count; i++) {
        const struct entry *entry = &node->entries[i];
        if (entry->key && entry->value->kind == NODE_SCALAR && !strcmp(last, "errors")) {
            add_kind(kinds, entry->key);
        }
        /* A sweep's named choices stand between its path and its values. */
        bool is_choice = entry->key && dot && !strcmp(last, "errors");
        gather(kinds, entry->value, entry->key && !is_choice ? entry->key : key);
    }
}

const struct error_kinds *error_kinds_gather(const struct reader *reader, const struct node *tree) {
    struct arena *arena = reader->arena;
    struct error_kinds *kinds =
        arena_copy(arena, reader->file_kinds ? reader->file_kinds : &built_in, 1, sizeof *kinds);
    for (int i = 0; i < tree->count; i++) {
        const struct entry *entry = &tree->entries[i];
        /* Else each point of a long sweep would go through the whole sweep. */
        if (entry->key && entry->value != node_get(reader->file_tree, entry->key)) {
            gather(kinds, entry->value, entry->key);
        }
    }
    for (int i = 0; i < kinds->count; i++) {
        kinds->names[i] = arena_string(arena, kinds->names[i]);
    }
    return kinds;
}

static const struct error_kinds *kinds_at(const struct place *place) {
    return place->reader->error_kinds ? place->reader->error_kinds : &built_in;
}

/* For a name that produces errors. 0 after a complaint. */
static unsigned bit_of_produced(const struct place *place, const char *name) {
    int kind = find_kind(kinds_at(place), name);
    if (kind >= 0) {
        return 1U << (ERROR_KIND_SHIFT + kind);
    }
    if (can_name_kind(name)) {
        place_fail(place,
                   "there are too many kinds of error; the limit is %d beside the built-in %s",
                   MOST_ERROR_KINDS - BUILT_IN_ERROR_KINDS, "overloaded, throttled and down");
    } else {
        place_fail(place,
                   "'%s' cannot name a kind of error; use one word other than timeout, error and "
                   "refused, such as unavailable",
                   name);
    }
    return 0;
}

static const struct node *read_failure(const struct place *place, const struct key *key,
                                       void *field) {
    const struct error_kinds *kinds = kinds_at(place);
    const char *text = place_text(place, "a word, such as timeout");
    if (!text) {
        return NULL;
    }
    if (!strcmp(text, "5xx")) {
        *(unsigned *)field = FAILURE_BUT_KINDS;
        return place->node;
    }
    struct suggestion suggestion = {.word = text};
    for (int i = 0; key->choices[i]; i++) {
        if (names_match_loosely(text, key->choices[i])) {
            *(unsigned *)field = 1U << i;
            return node_scalar(place->reader->arena, key->choices[i]);
        }
        suggestion_offer(&suggestion, key->choices[i]);
    }
    for (int i = 0; i < kinds->count; i++) {
        if (!strcmp(text, kinds->names[i])) {
            *(unsigned *)field = 1U << (ERROR_KIND_SHIFT + i);
            return place->node;
        }
        suggestion_offer(&suggestion, kinds->names[i]);
    }
    return place_fail(place, "'%s' is not one of the choices, nor a kind of error in this file; %s",
                      text, suggestion_hint(&suggestion, "", place->reader->arena));
}

/* The kinds that HTTP would answer with a 4xx status. */
static unsigned callers_faults(const struct error_kinds *kinds) {
    static const char *const names[] = {"throttled",
                                        "4xx",
                                        "client_error",
                                        "bad_request",
                                        "unauthorized",
                                        "forbidden",
                                        "not_found",
                                        "conflict",
                                        "too_many_requests",
                                        "invalid_argument",
                                        "already_exists",
                                        "permission_denied",
                                        "resource_exhausted",
                                        "failed_precondition",
                                        "out_of_range",
                                        "unauthenticated",
                                        NULL};
    unsigned bits = 0;
    for (int i = 0; i < kinds->count; i++) {
        const char *name = kinds->names[i];
        bool status = *name == '4' && strspn(name, "0123456789") == 3;
        bits |= (unsigned)(status || g_strv_contains(names, name)) << (ERROR_KIND_SHIFT + i);
    }
    return bits;
}

/* A stack's file names kinds whether or not this experiment has them. */
static const struct node *known_only(const struct place *list) {
    const struct node *known = &empty_list;
    for (int i = 0; i < list->node->count; i++) {
        const struct node *word = list->node->entries[i].value;
        if (!word->text || !can_name_kind(word->text) || node_is(word, "5xx") ||
            find_kind(kinds_at(list), word->text) >= 0) {
            known = node_with(list->reader->arena, known, known->count,
                              (struct entry){NULL, list->origin, word});
        }
    }
    return known;
}

static const struct node *read_failures(const struct place *place, const struct key *key,
                                        void *field) {
    struct place list = place_as_list(place);
    list.node = place->origin.imported ? known_only(&list) : list.node;
    void *items = NULL;
    const struct node *in_force =
        keys_read_list(&list, key, read_failure, sizeof(unsigned), &items);
    unsigned bits = 0;
    for (int i = 0; i < list.node->count; i++) {
        bits |= ((const unsigned *)items)[i];
    }
    if (bits & FAILURE_ERROR) {
        bits &= ~(unsigned)FAILURE_BUT_KINDS;
    } else if (bits & FAILURE_BUT_KINDS) {
        bits =
            (bits - failure_kind(bits)) | FAILURE_ERROR | (callers_faults(kinds_at(place)) & ~bits);
    }
    *(unsigned *)field = bits;
    return in_force;
}

const struct key_type type_failures = {"list", NULL, read_failures};

static const struct node *read_error_kind(const struct place *place, const struct key *key,
                                          void *field) {
    (void)key;
    const char *name = place_text(place, "a name, such as unavailable");
    *(unsigned *)field = name ? bit_of_produced(place, name) : 0;
    return *(unsigned *)field ? place->node : NULL;
}

const struct key_type type_error_kind = {"name", "{'type': ['string', 'number']}", read_error_kind};

static const struct node *read_error_share(const struct place *place, const struct key *key,
                                           void *field) {
    struct error_share *share = field;
    share->kind = bit_of_produced(place, place->key);
    return share->kind ? type_share.read(place, key, &share->share) : NULL;
}

static const struct node *read_errors(const struct place *place, const struct key *key,
                                      void *field) {
    struct behaviour *behaviour = field;
    if (place->node->kind != NODE_MAP) {
        return type_share.read(place, key, &behaviour->errors);
    }
    void *shares = NULL;
    const struct node *in_force =
        keys_read_list(place, key, read_error_share, sizeof(struct error_share), &shares);
    behaviour->error_mix = (struct error_mix){place->node->count, shares};
    for (int i = 0; i < behaviour->error_mix.count; i++) {
        behaviour->errors += behaviour->error_mix.shares[i].share;
    }
    if (behaviour->errors > 1 + TOKEN_SLACK) {
        return place_fail(place, "its shares add up to %g%%; lower them to 100%% or less in all",
                          100 * behaviour->errors);
    }
    behaviour->errors = behaviour->errors > 1 - TOKEN_SLACK ? 1 : behaviour->errors;
    return in_force;
}

const struct key_type type_errors = {
    "share, or a share for each kind",
    "{'anyOf': [{'$ref': '#/$defs/share'},"
    " {'type': 'object', 'additionalProperties': {'$ref': '#/$defs/share'}}]}",
    read_errors};

static const struct node *read_retry_after(const struct place *place, const struct key *key,
                                           void *field) {
    struct retry_after *retry_after = field;
    *retry_after = (struct retry_after){!node_is(place->node, "none"), TIME_NEVER};
    if (!retry_after->is_sent || node_is(place->node, "never")) {
        return place->node;
    }
    return type_time.read(place, key, &retry_after->length);
}

const struct key_type type_retry_after = {
    "time or never", "{'anyOf': [{'$ref': '#/$defs/time'}, {'const': 'never'}]}", read_retry_after};
