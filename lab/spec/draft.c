/* The names of a scenario's things, and the links between them. */
#include <glib.h>
#include <string.h>

#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"

const char *thing_kind_name(enum thing_kind kind) {
    static const char *const names[] = {"pool", "provider", "flow", "job",
                                        "lock", "limit",    "cache"};
    return names[kind];
}

bool name_check(const struct place *place, const char *name) {
    const char *mark = strpbrk(name, ".@\n\t");
    if (!*name) {
        place_fail(place, "has an empty name; give it one, in quotes if it is null");
    } else if (mark && g_ascii_isspace(*mark)) {
        place_fail(place, "a name cannot hold a tab or a line break; use _ instead");
    } else if (mark) {
        place_fail(place, "a name cannot hold '%c', which divides paths and metrics; use _ instead",
                   *mark);
    }
    return *name && !mark;
}

static const struct node *fail_unknown_thing(const struct place *place, unsigned kinds) {
    struct arena *arena = place->reader->arena;
    const struct draft *draft = place->reader->draft;
    const char *name = place->node->text;
    enum thing_kind first = (enum thing_kind)__builtin_ctz(kinds);
    const char *wanted = kinds == 1U << first ? thing_kind_name(first) : "provider or flow";
    const char *problem = arena_printf(arena, "no %s is named %s", wanted, name);
    struct suggestion suggestion = {.word = name};
    for (int i = 0; i < draft->thing_count && place_is_heard(place); i++) {
        const struct thing *thing = &draft->things[i];
        if (kinds & 1U << thing->kind) {
            suggestion_offer(&suggestion, thing->name);
        } else if (!strcmp(thing->name, name)) {
            problem = arena_printf(arena, "%s is a %s, not a %s", name,
                                   thing_kind_name(thing->kind), wanted);
        }
    }
    const char *otherwise = arena_printf(arena, "declare one under %ss", thing_kind_name(first));
    return place_fail(place, "%s; %s", problem, suggestion_hint(&suggestion, otherwise, arena));
}

static const struct node *read_thing_name(const struct place *place, const struct key *key,
                                          void *field) {
    const struct draft *draft = place->reader->draft;
    const char *name = place_text(place, "a name");
    for (int i = 0; name && i < draft->thing_count; i++) {
        if (key->things & 1U << draft->things[i].kind && !strcmp(draft->things[i].name, name)) {
            *(int *)field = i;
            return place->node;
        }
    }
    return name ? fail_unknown_thing(place, key->things) : NULL;
}

const struct key_type type_thing = {"name", "{'type': ['string', 'number']}", read_thing_name};

struct draft_link *draft_link(const struct place *place, int to) {
    struct draft *draft = place->reader->draft;
    struct draft_link *link = ARENA_NEW(place->reader->arena, struct draft_link, 1);
    *link =
        (struct draft_link){to, place->key, place->origin, .next = draft->links[draft->current]};
    draft->links[draft->current] = link;
    return link;
}

static void inherit_options(const struct draft_link *link, const struct call_options *target) {
    struct call_options *options = &link->step->options;
    if (!(link->own_options & OWN_TIMEOUT)) {
        options->timeout = target->timeout;
    }
    if (!(link->own_options & OWN_TOTAL_TIMEOUT)) {
        options->total_timeout = target->total_timeout;
    }
    if (!(link->own_options & OWN_RETRY)) {
        options->retry = target->retry;
    }
    if (!(link->own_options & OWN_IDEMPOTENCY_KEY)) {
        options->idempotency_key = target->idempotency_key;
    }
    if (!(link->own_options & OWN_STORE_DOWN)) {
        options->store_down = target->store_down;
    }
}

struct cycle_search {
    bool begun;
    const struct draft_link *following; /* while the search is below this thing */
};

static void fail_cycle(struct reader *reader, const struct cycle_search *searches, int last) {
    const struct thing *things = reader->draft->things;
    const struct draft_link *closing = searches[last].following;
    g_autoptr(GString) chain = g_string_new(things[last].name);
    int at = last;
    do {
        at = searches[at].following->to;
        g_string_append_printf(chain, " -> %s", things[at].name);
    } while (at != last);
    place_fail(&(struct place){reader, .key = things[last].name, .origin = closing->origin},
               "its %s makes a cycle, %s; remove one of these links, or a request might never end",
               closing->key, chain->str);
}

static void find_cycles(struct reader *reader, struct cycle_search *searches, int from) {
    searches[from].begun = true;
    for (const struct draft_link *link = reader->draft->links[from]; link; link = link->next) {
        if (link->step && link->step->kind == STEP_REQUIRE_CLOSED) {
            continue; /* a look at a breaker runs nothing of what it guards */
        }
        searches[from].following = link;
        if (searches[link->to].following) {
            fail_cycle(reader, searches, from);
        } else if (!searches[link->to].begun) {
            find_cycles(reader, searches, link->to);
        }
    }
    searches[from].following = NULL;
}

void draft_close_links(struct reader *reader) {
    const struct draft *draft = reader->draft;
    struct cycle_search *searches =
        ARENA_NEW(reader->arena, struct cycle_search, draft->thing_count);
    for (int i = 0; i < draft->thing_count; i++) {
        for (const struct draft_link *link = draft->links[i]; link; link = link->next) {
            if (link->step) {
                inherit_options(link, &draft->things[link->to].policy.options);
            }
        }
        if (!searches[i].begun) {
            find_cycles(reader, searches, i);
        }
    }
}
