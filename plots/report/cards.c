#include "plots/report/cards.h"

#include "lab/figures/phrases.h"
#include "lab/results/focus.h"
#include "lab/spec/arrays.h"
#include "lab/spec/path.h"

struct card_writer {
    struct setup setup;
    struct arena *arena;
    int *card_of;      /* for each thing; -1 without one */
    struct card *card; /* that is being written */
};

static const char *pair_words(const char *list, const char *key, const struct node *value,
                              struct arena *arena);

/* A setting without YAML's punctuation: "attempts 2, backoff 100ms". */
static const char *setting_words(const struct node *node, struct arena *arena) {
    const char *words = node->text;
    for (int i = 0; i < node->count; i++) {
        words = pair_words(words, node->entries[i].key, node->entries[i].value, arena);
    }
    return words ? words : "none";
}

/* The list with one more, whose key may be null. */
static const char *pair_words(const char *list, const char *key, const struct node *value,
                              struct arena *arena) {
    const char *words =
        value->text ? value->text : arena_printf(arena, "(%s)", setting_words(value, arena));
    return phrase_add(list, ", ", phrase_add(key, "\u00a0", words, arena), arena);
}

static void add_line(struct card_writer *writer, struct card_line line) {
    APPEND(writer->arena, writer->card->lines, writer->card->line_count, line);
}

static void say(struct card_writer *writer, const char *text, int depth) {
    add_line(writer, (struct card_line){text, depth, LINE_ASIDE, -1, false});
}

static const char *random_words(const struct random_time *time, struct arena *arena) {
    if (time->kind == RANDOM_CONSTANT) {
        return format_time(time->time, arena);
    }
    if (time->kind == RANDOM_UNIFORM) {
        return phrase_add(format_time(time->time, arena), " to ", format_time(time->upper, arena),
                          arena);
    }
    struct quantity median = {QUANTITY_TIME, random_time_quantile(time, 0.5) / 1e9};
    struct quantity tail = {QUANTITY_TIME, random_time_quantile(time, 0.95) / 1e9};
    return arena_printf(arena, "median %s, p95\u00a0%s", format_quantity(median, 3, arena),
                        format_quantity(tail, 3, arena));
}

/* Those of the keys that the file sets on the thing, or null. `keys` ends with a null. */
static const char *written_words(struct card_writer *writer, const struct thing *thing,
                                 const char *const *keys) {
    const struct node *node = path_get(writer->setup.written, thing->name, NULL);
    const char *words = NULL;
    for (; *keys; keys++) {
        const struct node *value = node_get(node, *keys);
        words = value ? pair_words(words, *keys, value, writer->arena) : words;
    }
    return words;
}

static void say_written(struct card_writer *writer, const struct thing *thing,
                        const char *const *keys) {
    const char *words = written_words(writer, thing, keys);
    if (words) {
        say(writer, words, 0);
    }
}

static const char *retry_words(const struct retry *retry, struct arena *arena) {
    if (!retry) {
        return "no retry";
    }
    const char *words = notation_counted(retry->attempts, "attempt", arena);
    if (retry->hedges) {
        words = phrase_add(words, ", hedged after\u00a0", format_time(retry->hedge_after, arena),
                           arena);
    } else if (retry->backoff.times[0]) {
        words = phrase_add(words, ", backoff\u00a0", format_time(retry->backoff.times[0], arena),
                           arena);
    }
    return phrase_add(words, "", retry->budget ? ", on a budget" : "", arena);
}

/* Where the options differ from `usual`, or all that are set if that is null. */
static const char *option_words(struct card_writer *writer, const struct call_options *options,
                                const struct call_options *usual) {
    struct arena *arena = writer->arena;
    const char *words = NULL;
    if (options->timeout != (usual ? usual->timeout : TIME_NEVER)) {
        words = arena_printf(arena, "timeout\u00a0%s", format_time(options->timeout, arena));
    }
    if (options->total_timeout != (usual ? usual->total_timeout : TIME_NEVER)) {
        words = phrase_add(words, ", ",
                           arena_printf(arena, "total\u00a0timeout\u00a0%s",
                                        format_time(options->total_timeout, arena)),
                           arena);
    }
    if (options->retry != (usual ? usual->retry : NULL)) {
        words = phrase_add(words, ", ", retry_words(options->retry, arena), arena);
    }
    if (options->idempotency_key != (usual ? usual->idempotency_key : KEY_NONE)) {
        static const char *const keys[] = {"no idempotency key", "idempotency key",
                                           "idempotency key for each call"};
        words = phrase_add(words, ", ", keys[options->idempotency_key], arena);
    }
    return words;
}

static const char *parallel_words(struct parallel parallel, struct arena *arena) {
    static const char *const rests[REST_BY_NEED + 1] = {
        [REST_LEAVE] = "leaving the rest", [REST_CANCEL] = "cancelling the rest"};
    const char *words = "in parallel";
    if (parallel.max != UNLIMITED) {
        words = arena_printf(arena, "%s, %d at a time", words, parallel.max);
    }
    if (parallel.need != UNLIMITED) {
        words = arena_printf(arena, "%s, needing %d", words, parallel.need);
    }
    return rests[parallel.rest] ? arena_printf(arena, "%s, %s", words, rests[parallel.rest])
                                : words;
}

static const char *step_words(struct card_writer *writer, const struct step *step) {
    struct arena *arena = writer->arena;
    if (step->kind == STEP_WORK || step->kind == STEP_CPU) {
        return arena_printf(arena, "%s %s", step->kind == STEP_CPU ? "compute" : "work",
                            random_words(&step->work, arena));
    }
    if (step->kind == STEP_END) {
        return step->end == END_DEGRADED ? "end as degraded" : "end as failed";
    }
    if (step->thing == NO_THING) {
        return step->kind == STEP_PARALLEL ? parallel_words(step->parallel, arena)
               : step->kind == STEP_ONE_OF ? "one of"
                                           : "in order";
    }
    const struct thing *thing = &writer->setup.scenario->things[step->thing];
    static const char *const verbs[] = {
        [STEP_CALL] = "call",       [STEP_REQUIRE_CLOSED] = "check the circuit of",
        [STEP_ENQUEUE] = "enqueue", [STEP_LIMIT] = "take a token of",
        [STEP_LOCK] = "lock",       [STEP_CACHE] = "read"};
    const char *text = arena_printf(arena, "%s %s", verbs[step->kind], thing->name);
    const char *aside = NULL;
    if (step->kind == STEP_CALL) {
        aside = option_words(writer, &step->options, &thing->policy.options);
    } else if (step->kind == STEP_LIMIT || step->kind == STEP_LOCK) {
        aside = written_words(
            writer, thing,
            (const char *[]){"rate", "max", "per", "keys", "wait", "poll", "expires", NULL});
    }
    if (step->kind == STEP_CACHE) {
        return phrase_add(text, ", ", "and on a miss:", arena);
    }
    return aside ? arena_printf(arena, "%s (%s)", text, aside) : text;
}

static const char *fallback_words(unsigned when) {
    switch (when) {
    case FAILURE_TIMEOUT:
        return "if it times out:";
    case FAILURE_ANY_TIMEOUT:
        return "if it fails after any timeout:";
    case FAILURE_ERROR:
        return "if it errs:";
    case FAILURE_REFUSED:
        return "if refused:";
    default:
        return "if that fails:";
    }
}

static void add_steps(struct card_writer *writer, struct step_list list, int depth) {
    for (int i = 0; i < list.count; i++) {
        const struct step *step = &list.steps[i];
        const char *text = step_words(writer, step);
        if (step->times.least != step->times.most) {
            text = arena_printf(writer->arena, "%s, %d to %d times", text, step->times.least,
                                step->times.most);
        } else if (step->times.most != 1) {
            text = arena_printf(writer->arena, "%s, %d times", text, step->times.most);
        }
        if (step->chance < 1) {
            text = arena_printf(
                writer->arena, "%s, %s of the time", text,
                format_quantity((struct quantity){QUANTITY_SHARE, step->chance}, 3, writer->arena));
        }
        bool local = step->thing == NO_THING;
        text = local && step->inner.count ? phrase_add(text, "", ":", writer->arena) : text;
        add_line(writer, (struct card_line){text, depth, local ? LINE_ASIDE : LINE_PLAIN,
                                            local ? -1 : writer->card_of[step->thing],
                                            step->kind != STEP_CALL});
        add_steps(writer, step->inner, depth + 1);
        if (step->has_fallback) {
            say(writer,
                phrase_add(fallback_words(step->when), "", step->fallback.count ? "" : " go on",
                           writer->arena),
                depth + 1);
            add_steps(writer, step->fallback, depth + 2);
        }
    }
}

static void add_faults(struct card_writer *writer, const struct thing *thing) {
    struct arena *arena = writer->arena;
    for (int i = 0; i < thing->fault_count; i++) {
        const struct fault *fault = &thing->faults[i];
        const struct node *node = path_get(
            writer->setup.written, arena_printf(arena, "%s.faults.%d", thing->name, i), NULL);
        const char *effects = NULL;
        for (int j = 0; node && j < node->count; j++) {
            const struct entry *entry = &node->entries[j];
            if (!g_strv_contains((const char *[]){"name", "at", "between", "lasts", NULL},
                                 entry->key)) {
                effects = pair_words(effects, entry->key, entry->value, arena);
            }
        }
        const char *text =
            arena_printf(arena, "Fault: %s for %s, %s %s%s", effects ? effects : "nothing",
                         random_words(&fault->lasts, arena), fault->repeats ? "after every" : "at",
                         random_words(&fault->before, arena), fault->repeats ? " of health" : "");
        add_line(writer, (struct card_line){text, 0, LINE_FAULT, -1, false});
    }
}

static void add_labelled(struct card_writer *writer, const char *label, const char *words) {
    const char *text = arena_printf(writer->arena, "%s: %s", label, words);
    add_line(writer, (struct card_line){text, 0, LINE_PLAIN, -1, false});
}

static void add_guard(struct card_writer *writer, const struct thing *thing, const char *key,
                      const char *label) {
    const struct node *value = node_get(path_get(writer->setup.written, thing->name, NULL), key);
    if (value && !node_is(value, "none")) {
        add_labelled(writer, label,
                     value->text || value->count ? setting_words(value, writer->arena)
                                                 : "the defaults");
    }
}

static void add_policy(struct card_writer *writer, const struct thing *thing) {
    const char *options = option_words(writer, &thing->policy.options, NULL);
    if (options && thing->kind != THING_JOB) {
        add_labelled(writer, thing->kind == THING_FLOW ? "Callers" : "Calls", options);
    }
    add_guard(writer, thing, "breaker", "Breaker");
    add_guard(writer, thing, "store_down", "If its store is down");
    add_guard(writer, thing, "bulkhead", "Bulkhead");
    add_guard(writer, thing, "rate_limit", "Rate limit");
}

static void say_stored(struct card_writer *writer, const struct thing *store) {
    const struct scenario *scenario = writer->setup.scenario;
    const char *names = NULL;
    for (int i = 0; i < scenario->thing_count; i++) {
        if (thing_store(&scenario->things[i]) == store - scenario->things) {
            names = phrase_add(names, ", ", scenario->things[i].name, writer->arena);
        }
    }
    if (names) {
        add_labelled(writer, "Store of", names);
    }
}

static const char *pool_subtitle(struct card_writer *writer, const struct thing *pool) {
    struct arena *arena = writer->arena;
    const char *workers = pool->capacity.workers == UNLIMITED
                              ? "unlimited workers"
                              : notation_counted(pool->capacity.workers, "worker", arena);
    const char *text = arena_printf(
        arena, "%s × %s", notation_counted(pool->capacity.servers, "server", arena), workers);
    const char *more =
        written_words(writer, pool,
                      (const char *[]){"cores", "autoscale", "backlog", "order", "balance",
                                       "stop_abandoned", "restart", "start_retries", NULL});
    const char *queues = NULL;
    for (int i = 0; i < pool->pool.queue_count; i++) {
        queues = phrase_add(queues, ", then ", pool->pool.queues[i], arena);
    }
    text = more ? phrase_add(text, ", ", more, arena) : text;
    return queues ? arena_printf(arena, "%s, on queue %s", text, queues) : text;
}

static const char *caller_subtitle(struct card_writer *writer, const struct thing *thing) {
    const char *const keys[] = {"rate", "users", "think", "queue", "target", NULL};
    const char *words = written_words(writer, thing, keys);
    const char *kind = thing->kind == THING_JOB ? "job" : "flow";
    return words ? phrase_add(kind, ", ", words, writer->arena) : kind;
}

static void write_card(struct card_writer *writer, const struct thing *thing, struct card *card) {
    writer->card = card;
    card->title = thing->name;
    if (thing->kind == THING_POOL) {
        card->kind = CARD_POOL;
        card->subtitle = pool_subtitle(writer, thing);
    } else if (thing->kind == THING_CACHE) {
        card->kind = CARD_PROVIDER;
        card->subtitle = "cache";
        say_written(writer, thing,
                    (const char *[]){"keys", "skew", "ttl", "stale", "coalesce", "scope", NULL});
    } else if (thing->kind == THING_PROVIDER) {
        card->kind = CARD_PROVIDER;
        card->subtitle = thing->provider.moves_money ? "provider, moves money" : "provider";
        say(writer,
            arena_printf(writer->arena, "latency %s",
                         random_words(&thing->provider.behaviour.latency, writer->arena)),
            0);
        say_written(writer, thing,
                    (const char *[]){"servers", "balance", "workers", "backlog", "hang", "errors",
                                     "latency_per_call", "limit", "retry_after", "cost",
                                     "stop_abandoned", NULL});
        say_written(writer, thing, (const char *[]){"cores", "autoscale", NULL});
        say_stored(writer, thing);
    } else {
        card->kind = CARD_CALLER;
        card->subtitle = caller_subtitle(writer, thing);
        say_written(writer, thing,
                    (const char *[]){"tries", "backoff", "release", "retry_until", "max_exceptions",
                                     "pass_deadline", NULL});
    }
    if (thing->kind != THING_POOL && thing->kind != THING_CACHE) {
        add_policy(writer, thing);
    }
    say_written(writer, thing, (const char *[]){"balanced_by", "panic", "backlog_wait", NULL});
    add_guard(writer, thing, "eject", "Ejection");
    add_guard(writer, thing, "health_check", "Health check");
    add_steps(writer, thing->steps, 0);
    add_faults(writer, thing);
}

static bool is_homeless(const struct thing *thing) {
    return thing->kind == THING_FLOW && thing->flow.pool == NO_THING;
}

/* Each pool comes before what it runs. Flows without a pool come first, after a card that stands in
 * for one. */
static int number_cards(const struct scenario *scenario, const bool *shown, int *card_of) {
    int count = 0;
    for (int i = 0; i < scenario->thing_count; i++) {
        card_of[i] = -1;
        if (shown[i] && is_homeless(&scenario->things[i])) {
            count = MAX(count, 1);
            card_of[i] = count++;
        }
    }
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        if (shown[i] && (thing->kind == THING_POOL || thing->kind == THING_PROVIDER ||
                         thing->kind == THING_CACHE)) {
            card_of[i] = count++;
        }
        for (int j = 0; shown[i] && thing->kind == THING_POOL && j < scenario->thing_count; j++) {
            if (shown[j] && pool_of(scenario, &scenario->things[j]) == thing) {
                card_of[j] = count++;
            }
        }
    }
    return count;
}

struct diagram cards_of(struct setup setup, const bool *shown, struct arena *arena) {
    const struct scenario *scenario = setup.scenario;
    struct card_writer writer = {.setup = setup, .arena = arena};
    writer.card_of = ARENA_NEW(arena, int, scenario->thing_count);
    bool *all = memset(ARENA_NEW(arena, bool, scenario->thing_count), true, scenario->thing_count);
    int count = number_cards(scenario, shown ? shown : all, writer.card_of);
    struct card *cards = ARENA_NEW(arena, struct card, count);
    for (int i = 0; i < scenario->thing_count; i++) {
        if (writer.card_of[i] >= 0) {
            write_card(&writer, &scenario->things[i], &cards[writer.card_of[i]]);
        }
    }
    if (count && !cards[0].title) {
        cards[0] =
            (struct card){"No pool", "one server with unlimited workers", CARD_POOL, 0, NULL};
    }
    return (struct diagram){count, cards};
}
