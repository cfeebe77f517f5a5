#include "lab/spec/policy.h"

#include <glib.h>
#include <string.h>

#include "lab/spec/caps.h"
#include "lab/spec/node_text.h"
#include "lab/spec/yaml_tree.h"

#define REQUEST(field) offsetof(struct policy_request, field)
#define RECORDS_MARK "\n--- # What the files of each policy said when this was run\n"

static const struct node *read_texts(const struct place *place, const struct key *key,
                                     void *field) {
    struct place list = place_as_list(place);
    void *items = NULL;
    if (!place_at_most(&list, MAX_POLICY_FILES, "entries") ||
        !keys_read_list(&list, key, type_text.read, sizeof(char *), &items)) {
        return NULL;
    }
    if (key->flags & KEY_REQUIRED && !list.node->count) {
        return place_fail(place, "lists no file; write it like application.yml");
    }
    const char **texts = ARENA_NEW(place->reader->arena, const char *, list.node->count + 1);
    *(const char *const **)field = memcpy(texts, items, list.node->count * sizeof *texts);
    return place->node;
}

static const struct key_type type_texts = {
    "text, or a list", "{'type': ['array', 'string'], 'items': {'type': 'string'}}", read_texts};

static const struct node *read_profiles(const struct place *place, const struct key *key,
                                        void *field) {
    const char *const *names = NULL;
    if (!read_texts(place, key, &names)) {
        return NULL;
    }
    g_autofree char *joined = g_strjoinv(",", (char **)names);
    *(const char **)field = *joined ? arena_string(place->reader->arena, joined) : NULL;
    return place->node;
}

static const struct key_type type_profiles = {
    "text, or a list", "{'type': ['array', 'string'], 'items': {'type': 'string'}}", read_profiles};

static const struct node *read_env(const struct place *place, const struct key *key, void *field) {
    (void)key;
    *(const struct node **)field = place->node;
    return place_expect(place, NODE_MAP, "names and values, such as {TIMEOUT: 2s}") ? place->node
                                                                                    : NULL;
}

static const struct key_type type_env = {"names to values", "{'type': 'object'}", read_env};

static const struct key request_rows[] = {
    {"file", &type_texts, REQUEST(files), NULL,
     "The configuration file, relative to the experiment. In a list, later files win",
     .flags = KEY_REQUIRED},
    {"name", &type_text, REQUEST(name), NULL,
     "Which policy in the file to take, as halfopen policies lists it", .flags = KEY_REQUIRED},
    {"stack", &type_text, REQUEST(stack), NULL,
     .help = "One of resilience4j, dotnet, grpc, envoy, istio and laravel. By default the content "
             "tells"},
    {"profile", &type_profiles, REQUEST(profile), NULL,
     .help = "Spring's active profiles, or the environment of .NET or Horizon"},
    {"version", &type_text, REQUEST(version), NULL,
     .help = "The version of resilience4j. By default it is 2"},
    {"env", &type_env, REQUEST(env), NULL, .help = "Values for Spring's ${NAME} placeholders"},
    {"route", &type_text, REQUEST(route), NULL,
     .help = "The route of Envoy or Istio to take. By default it is the first that leads there"},
    {"port", &type_text, REQUEST(port), NULL,
     .help = "The port whose portLevelSettings apply in Istio. By default it is the route's"},
    {"ignore", &type_texts, REQUEST(ignore), "[]",
     .help = "Settings of the file that halfopen cannot simulate, and may leave out"},
    {0},
};

const struct key_table policy_file_keys = {
    "policy", "a policy",
    "Takes settings from a service's real configuration. Keys that stand beside it win.",
    .keys = request_rows};

const struct key_type type_policy = {"mapping", NULL, key_read_nothing};

static bool same_nodes(const struct node *a, const struct node *b) {
    bool same = a->kind == b->kind && a->count == b->count && !g_strcmp0(a->text, b->text);
    for (int i = 0; same && a != b && i < a->count; i++) {
        same = !g_strcmp0(a->entries[i].key, b->entries[i].key) &&
               same_nodes(a->entries[i].value, b->entries[i].value);
    }
    return same;
}

static struct policy_import *keep(struct reader *reader, const char *owner,
                                  const struct node *written, const struct node *record) {
    struct policy_imports *policies = reader->policies;
    struct arena *arena = policies->arena;
    struct policy_import *policy = ARENA_NEW(arena, struct policy_import, 1);
    *policy = (struct policy_import){arena_string(arena, owner), node_copy(written, arena),
                                     .record = record ? node_copy(record, arena) : NULL,
                                     .next = policies->first};
    struct reader lasting = {arena, reader->diagnostics, .file = reader->file};
    keys_read(&(struct place){&lasting, .origin.line = 1, .node = policy->written},
              &policy_file_keys, &policy->request);
    reader->errors += lasting.errors;
    g_autofree char *folder = g_path_get_dirname(reader->file);
    policy->request.folder = arena_string(arena, folder);
    policies->first = policy;
    return policy;
}

/* Null after a complaint. */
static const struct policy_import *find_policy(const struct place *place) {
    struct reader *reader = place->reader;
    const char *owner = place->parent->key;
    const struct policy_import *policy = reader->policies ? reader->policies->first : NULL;
    while (policy &&
           (strcmp(policy->owner, owner) != 0 || !same_nodes(policy->written, place->node))) {
        policy = policy->next;
    }
    if (policy) {
        reader->errors += !policy->record;
        return policy->record ? policy : NULL;
    }
    struct policy_request request = {0};
    if (!keys_read(place, &policy_file_keys, &request)) {
        return NULL;
    }
    const struct policy_reader *files = reader->policies ? reader->policies->read : NULL;
    if (!files) {
        place_fail(place, "its files were not read with the experiment; name it whole in the "
                          "experiment, in a variant, or on one path of the sweep");
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(reader->file);
    request.folder = folder;
    const struct node *record = files->read(files->context, place, &request);
    /* A failure is remembered once the user has been told of it. */
    policy = record || place_is_heard(place) ? keep(reader, owner, place->node, record) : NULL;
    return record ? policy : NULL;
}

static bool starts_with_one_of(const char *path, const char *const *keys) {
    size_t length = strcspn(path, ".");
    while (*keys && (strlen(*keys) != length || strncmp(*keys, path, length) != 0)) {
        keys++;
    }
    return *keys;
}

static bool part_has(enum policy_part part, const char *key) {
    static const char *const of_servers[] = {"balance", "balanced_by",  "panic",
                                             "eject",   "health_check", NULL};
    static const char *const of_jobs[] = {"tries", "backoff", "timeout", NULL};
    bool of_workers = part == POLICY_WORKERS || part == POLICY_JOBS;
    return part == POLICY_ALL || starts_with_one_of(key, of_workers ? of_jobs : of_servers) ==
                                     (part == POLICY_SERVERS || part == POLICY_JOBS);
}

bool policy_use_covers(const struct policy_use *use, const char *key) {
    const struct node *settings = node_get(use->policy->record, "settings");
    const char *const only[] = {key, NULL};
    bool covers = false;
    for (int i = 0; !covers && i < settings->count; i++) {
        covers = starts_with_one_of(settings->entries[i].key, only);
    }
    return covers && part_has(use->part, key) &&
           !node_is(node_get(use->policy->record, "outside"), key);
}

/* A breaker that says what kind it is takes nothing from one of another kind. */
static bool stands_alone(const struct entry *entry) {
    const struct node *node = entry->value;
    return node->kind != NODE_MAP ||
           (!entry->origin.imported && !strcmp(entry->key, "breaker") &&
            ((node_get(node, "library") &&
              !node->entries[node_find(node, "library")].origin.imported) ||
             node_get(node, "failures") || node_get(node, "consecutive") ||
             node_get(node, "failure_rate")));
}

struct filled_tree {
    struct reader *reader;
    const struct node *root;
    const struct policy_use *uses;
};

/* `map` with the setting at `path`, unless it has one there. */
static const struct node *fill(const struct place *policy, const struct node *map, const char *path,
                               struct entry setting) {
    struct arena *arena = policy->reader->arena;
    const char *dot = strchr(path, '.');
    setting.key = dot ? arena_printf(arena, "%.*s", (int)(dot - path), path) : path;
    int index = node_find_loosely(map, setting.key);
    struct entry entry = index < 0 ? setting : map->entries[index];
    if (index < 0 && dot) {
        entry.value = &empty_map;
    }
    if (dot && entry.value->text && !strcmp(entry.key, "bulkhead") &&
        !node_is_nothing(entry.value)) {
        struct entry most = {"max", entry.origin, entry.value};
        entry.value = node_with(arena, &empty_map, 0, most);
    }
    if (index >= 0 && (!dot || stands_alone(&entry))) {
        bool from_another = entry.origin.imported && entry.value->kind != NODE_MAP;
        if (from_another && (dot || !same_nodes(entry.value, setting.value))) {
            place_fail(policy,
                       "gives its pool another %s than the policy on line %d; write it on the pool",
                       entry.key, entry.origin.line);
        }
        return map;
    }
    entry.value = dot ? fill(policy, entry.value, dot + 1, setting) : entry.value;
    return node_with(arena, map, index, entry);
}

static const struct node *with_value(const struct node *map, int index, const struct node *value,
                                     struct arena *arena) {
    struct entry entry = map->entries[index];
    entry.value = value;
    return node_with(arena, map, index, entry);
}

static void fill_thing(struct filled_tree *filling, const struct place *place,
                       struct policy_use use) {
    struct arena *arena = filling->reader->arena;
    const struct node *things = node_get(filling->root, use.section);
    const struct node *own = node_get(things, use.thing);
    if (!own || own->kind != NODE_MAP) {
        return;
    }
    /* A call has a retry or a hedge, so one that is written replaces the other. */
    const char *const replaced[] = {!node_is_nothing(node_get(own, "hedge")) ? "retry" : "",
                                    !node_is_nothing(node_get(own, "retry")) ? "hedge" : "", NULL};
    const struct node *thing = own;
    const struct node *settings = node_get(use.policy->record, "settings");
    for (int i = 0; i < settings->count; i++) {
        const char *key = settings->entries[i].key;
        const struct entry *pair = settings->entries[i].value->entries;
        struct written_at origin = place->origin;
        origin.option = pair[1].value->text;
        origin.imported = true;
        if (part_has(use.part, key) && !(starts_with_one_of(key, replaced) && strchr(key, '.'))) {
            thing = fill(place, thing, key, (struct entry){NULL, origin, pair[0].value});
        }
    }
    filling->root =
        with_value(filling->root, node_find(filling->root, use.section),
                   with_value(things, node_find(things, use.thing), thing, arena), arena);
    use.next = filling->uses;
    filling->uses = arena_copy(arena, &use, 1, sizeof use);
}

static const char *pool_of_flow(const struct node *root, const struct node *flow) {
    const struct node *pools = node_get(root, "pools");
    const char *name = node_get_text(flow, "pool");
    for (int i = 0; !name && pools && pools->kind == NODE_MAP && i < pools->count; i++) {
        const struct node *pool = pools->entries[i].value;
        name = pool->kind == NODE_MAP && node_is_nothing(node_get(pool, "queues"))
                   ? pools->entries[i].key
                   : NULL;
    }
    return name ? name : "";
}

static void fill_jobs(struct filled_tree *filling, const struct place *place,
                      const struct policy_import *policy) {
    const struct node *queues =
        node_get(node_get(node_get(filling->root, "pools"), policy->owner), "queues");
    const struct node *jobs = node_get(filling->root, "jobs");
    for (int i = 0; queues && jobs && jobs->kind == NODE_MAP && i < MIN(jobs->count, MAX_THINGS);
         i++) {
        const char *queue = node_get_text(jobs->entries[i].value, "queue");
        queue = queue ? queue : "default";
        bool served = !g_strcmp0(queues->text, queue);
        for (int j = 0; j < queues->count; j++) {
            served |= !g_strcmp0(queues->entries[j].value->text, queue);
        }
        if (served) {
            fill_thing(
                filling, place,
                (struct policy_use){policy, "jobs", jobs->entries[i].key, POLICY_JOBS, NULL});
        }
    }
}

static const struct node *node_at(const struct node *node, const char *path) {
    g_auto(GStrv) parts = g_strsplit(path, ".", 0);
    for (char **part = parts; *part && node && node->kind == NODE_MAP; part++) {
        node = node_get(node, *part);
    }
    return node;
}

/* It is left out if the experiment writes the key that it is about. */
static void add_note(const struct place *thing, const char *key, const char *message) {
    struct reader *reader = thing->reader;
    if (!strcmp(key, "policy") || !node_at(thing->node, key)) {
        struct idle_setting note = {"configuration",
                                    arena_printf(reader->arena, "%s.%s", thing->key, key), message,
                                    reader->idle};
        reader->idle = arena_copy(reader->arena, &note, 1, sizeof note);
    }
}

static bool has_plain_errors(const struct node *node) {
    const char *share = node_get_text(node, "errors");
    const struct node *faults = node_get(node, "faults");
    bool found = share && g_ascii_strtod(share, NULL) > 0;
    for (int i = 0; faults && i < faults->count; i++) {
        found |= has_plain_errors(faults->entries[i].value);
    }
    return found;
}

/* A file cannot know how many servers its share of them is of. */
static bool lets_one_out(const struct node *thing, const struct node *record) {
    const struct node *setting = node_get(node_get(record, "settings"), "eject.max_out");
    const char *percent = setting ? setting->entries[0].value->text : NULL;
    const char *servers = node_get_text(thing, "servers");
    return percent && servers &&
           g_ascii_strtod(percent, NULL) * g_ascii_strtod(servers, NULL) >= 100;
}

static void add_notes(const struct place *thing, const struct node *record) {
    const struct node *notes = node_get(record, "notes");
    for (int i = 0; i < notes->count; i++) {
        const struct entry *pair = notes->entries[i].value->entries;
        if (!node_is(pair[0].value, "eject.max_out") || !lets_one_out(thing->node, record)) {
            add_note(thing, pair[0].value->text, pair[1].value->text);
        }
    }
    const struct node *when = node_get(node_get(record, "settings"), "retry.when");
    const struct node *kinds = when ? when->entries[0].value : NULL;
    bool any_error = false;
    for (int i = 0; kinds && i < kinds->count; i++) {
        any_error |=
            node_is(kinds->entries[i].value, "error") || node_is(kinds->entries[i].value, "5xx");
    }
    if (kinds && !any_error && has_plain_errors(thing->node)) {
        add_note(
            thing, "retry.when",
            arena_printf(thing->reader->arena,
                         "its policy retries only %s, so errors without a kind are not retried; "
                         "give them kinds, as in errors: {unavailable: 1%%}",
                         node_to_line(kinds, thing->reader->arena)));
    }
}

static void apply_policy(struct filled_tree *filling, const char *section,
                         const struct place *thing) {
    struct place place = place_of_key(thing, "policy");
    const struct policy_import *policy = find_policy(&place);
    if (!policy) {
        return;
    }
    bool on_pool = !strcmp(section, "pools");
    bool on_flow = !strcmp(section, "flows");
    if (on_pool != node_is(node_get(policy->record, "jobs"), "true")) {
        place_fail(&place, on_pool ? "is for calls; move it to the provider or flow that is called"
                                   : "is for job workers; move it to their pool");
        return;
    }
    enum policy_part part = on_pool ? POLICY_WORKERS : on_flow ? POLICY_CALLS : POLICY_ALL;
    fill_thing(filling, &place, (struct policy_use){policy, section, thing->key, part, NULL});
    if (on_flow) {
        const char *pool = pool_of_flow(filling->root, thing->node);
        fill_thing(filling, &place,
                   (struct policy_use){policy, "pools", pool, POLICY_SERVERS, NULL});
    } else if (on_pool) {
        fill_jobs(filling, &place, policy);
    }
    add_notes(thing, policy->record);
}

const struct node *policies_apply(const struct place *top, const struct policy_use **uses) {
    static const char *const sections[] = {"pools", "providers", "flows"};
    struct filled_tree filling = {top->reader, top->node, NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const struct node *things = node_get(top->node, sections[i]);
        for (int j = 0; things && things->kind == NODE_MAP && j < MIN(things->count, MAX_THINGS);
             j++) {
            const struct entry *entry = &things->entries[j];
            struct place thing = {top->reader, .key = entry->key, .origin = entry->origin,
                                  .node = entry->value};
            if (!node_is_nothing(node_get(thing.node, "policy"))) {
                apply_policy(&filling, sections[i], &thing);
            }
        }
    }
    *uses = filling.uses;
    return filling.root;
}

static bool holds_import(const struct entry *entry) {
    bool holds = entry->origin.imported;
    for (int i = 0; !holds && i < entry->value->count; i++) {
        holds = holds_import(&entry->value->entries[i]);
    }
    return holds;
}

const struct node *policy_own_part(const struct node *node, struct arena *arena) {
    if (node->kind != NODE_MAP) {
        return node;
    }
    struct entry *entries = ARENA_NEW(arena, struct entry, node->count);
    int count = 0;
    for (int i = 0; i < node->count; i++) {
        if (!node->entries[i].origin.imported) {
            entries[count] = node->entries[i];
            entries[count++].value = policy_own_part(node->entries[i].value, arena);
        }
    }
    return node_of(arena, NODE_MAP, entries, count);
}

static const char *after_part(const char *path, const char *part) {
    return g_str_has_prefix(path, part) && path[strlen(part)] == '.' ? path + strlen(part) + 1
                                                                     : NULL;
}

const struct policy_import *policy_at_path(const struct policy_use *uses, const struct node *own,
                                           const struct node *filled, const char *path) {
    for (const struct policy_use *use = uses; use; use = use->next) {
        const char *within = after_part(path, use->section);
        const char *keys = after_part(within ? within : path, use->thing);
        g_autofree char *key = keys ? g_strndup(keys, strcspn(keys, ".")) : NULL;
        const struct node *thing = node_get(node_get(filled, use->section), use->thing);
        int index = key ? node_find(thing, key) : -1;
        if (index >= 0 && policy_use_covers(use, key) && holds_import(&thing->entries[index]) &&
            !node_at(node_get(node_get(own, use->section), use->thing), keys)) {
            return use->policy;
        }
    }
    return NULL;
}

sim_time policy_time_step(const struct policy_import *policy) {
    return node_is(node_get(policy->record, "step"), "1s") ? TIME_SECOND : TIME_MILLISECOND;
}

const char *policies_to_text(const struct policy_imports *policies, struct arena *arena) {
    const struct node *list = &empty_list;
    for (const struct policy_import *policy = policies->first; policy; policy = policy->next) {
        if (policy->record) {
            const struct node *whole =
                node_put(arena, &empty_map, "on", node_scalar(arena, policy->owner));
            whole = node_put(arena, whole, "policy", policy->written);
            list = node_put(arena, list, NULL, node_put(arena, whole, "record", policy->record));
        }
    }
    return list->count ? arena_printf(arena, RECORDS_MARK "%s", node_to_yaml(list, arena)) : "";
}

static bool holds_pairs(const struct node *node, enum node_kind kind) {
    bool sound = node && node->kind == kind;
    for (int i = 0; sound && i < node->count; i++) {
        const struct node *pair = node->entries[i].value;
        sound = pair->kind == NODE_LIST && pair->count == 2 && pair->entries[1].value->text &&
                (kind == NODE_MAP ? strlen(node->entries[i].key) < MAX_NESTING
                                  : pair->entries[0].value->text != NULL);
    }
    return sound;
}

size_t policies_from_text(struct reader *reader, const char *text, size_t length) {
    const char *mark = g_strrstr_len(text, (gssize)length, RECORDS_MARK);
    if (!mark) {
        return length;
    }
    struct place list = yaml_tree_of_file(reader, mark, length - (size_t)(mark - text));
    for (int i = list.node ? list.node->count : 0; i-- > 0;) {
        const struct node *whole = list.node->entries[i].value;
        const struct node *record = node_get(whole, "record");
        if (node_get_text(whole, "on") && node_get(whole, "policy") &&
            holds_pairs(node_get(record, "settings"), NODE_MAP) &&
            holds_pairs(node_get(record, "notes"), NODE_LIST)) {
            keep(reader, node_get_text(whole, "on"), node_get(whole, "policy"), record);
        }
    }
    return (size_t)(mark - text);
}
