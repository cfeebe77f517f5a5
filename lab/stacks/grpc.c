/* A gRPC service config. */
#include <math.h>
#include <string.h>

#include "lab/spec/spelling.h"
#include "lab/stacks/writing.h"

enum { MOST_ATTEMPTS = 5 };

#define NEEDED .flags = (FIELD_REQUIRED | FIELD_POSITIVE)

enum { RETRY_ATTEMPTS, RETRY_CODES, HEDGE_ATTEMPTS, HEDGE_CODES, HEDGE_DELAY, TIMEOUT };

static const struct stack_key method_fields[] = {
    {"retryPolicy.maxAttempts", FORM_COUNT, NULL, "retry.attempts", NEEDED, .lowest = 2},
    {"retryPolicy.retryableStatusCodes", FORM_WORDS, NEEDED},
    {"hedgingPolicy.maxAttempts", FORM_COUNT, NULL, "hedge.attempts", NEEDED, .lowest = 2},
    {"hedgingPolicy.nonFatalStatusCodes", .form = FORM_WORDS},
    {"hedgingPolicy.hedgingDelay", FORM_TIME, "0s", .key = "hedge.after"},
    {"timeout", FORM_TIME, NULL, "total_timeout", .flags = FIELD_POSITIVE},
    {"retryPolicy.initialBackoff", FORM_TIME, NULL, "retry.backoff", NEEDED},
    {"retryPolicy.maxBackoff", FORM_TIME, NULL, "retry.max_backoff", NEEDED},
    {"retryPolicy.backoffMultiplier", FORM_NUMBER, NULL, "retry.multiplier", NEEDED},
    {"waitForReady", FORM_UNSUPPORTED, "false", .why = "calls that wait for a server to come up"},
    {"retryPolicy.perAttemptRecvTimeout", FORM_UNSUPPORTED,
     .why = "this, which only grpc-java's xDS reads"},
    {"name maxRequestMessageBytes maxResponseMessageBytes", .form = FORM_OTHER},
    {0},
};

static const struct stack_key top_fields[] = {
    {"retryThrottling.maxTokens", FORM_NUMBER, NEEDED, .highest = 1000},
    {"retryThrottling.tokenRatio", FORM_NUMBER, NEEDED},
    {"healthCheckConfig", FORM_UNSUPPORTED, .why = "health that a server reports of itself"},
    {"methodConfig loadBalancingConfig loadBalancingPolicy", .form = FORM_OTHER},
    {0},
};

/* By their numbers. A code is the kind of error of its own name, and these built-in ones. */
static const char *const codes[][2] = {
    {"OK", ""},
    {"CANCELLED", ""},
    {"UNKNOWN", ""},
    {"INVALID_ARGUMENT", ""},
    {"DEADLINE_EXCEEDED", "timeout"},
    {"NOT_FOUND", ""},
    {"ALREADY_EXISTS", ""},
    {"PERMISSION_DENIED", ""},
    {"RESOURCE_EXHAUSTED", "throttled overloaded"},
    {"FAILED_PRECONDITION", ""},
    {"ABORTED", ""},
    {"OUT_OF_RANGE", ""},
    {"UNIMPLEMENTED", ""},
    {"INTERNAL", ""},
    {"UNAVAILABLE", "down"},
    {"DATA_LOSS", ""},
    {"UNAUTHENTICATED", ""},
};

static const char *name_of(const struct item *name, struct arena *arena) {
    const char *service = item_text(name, "service");
    const char *method = item_text(name, "method");
    return arena_printf(arena, "%s/%s", *service ? service : "*", *method ? method : "*");
}

static struct item *config_of(const struct stack_reading *reading) {
    struct item *last = NULL;
    ITEM_EACH(document, reading->root) {
        bool is_one =
            item_child(document, "methodConfig") || item_child(document, "loadBalancingConfig");
        last = is_one ? document : last;
    }
    return last;
}

static void list(struct stack_reading *reading) {
    ITEM_EACH(entry, item_child(config_of(reading), "methodConfig")) {
        ITEM_EACH(name, item_child(entry, "name")) {
            reading_list(reading, name_of(name, reading->arena), NULL);
        }
    }
    if (!reading->name_count && config_of(reading)) {
        reading_list(reading, "*/*", NULL);
    }
}

static struct item *entry_named(struct stack_reading *reading, const char *wanted) {
    struct item *found = NULL;
    ITEM_EACH(entry, item_child(config_of(reading), "methodConfig")) {
        ITEM_EACH(name, item_child(entry, "name")) {
            if (strcmp(name_of(name, reading->arena), wanted) != 0) {
                continue;
            }
            if (found) {
                reading_find(reading, FINDING_ERROR, name, NULL,
                             "gRPC refuses a config that names %s twice; keep one", wanted);
            }
            found = entry;
        }
    }
    return found;
}

/* One entry wins whole: that of the method, of its service, or of everything. */
static struct item *find_entry(struct stack_reading *reading) {
    const char *name = reading->request->name + (*reading->request->name == '/');
    const char *service = arena_printf(reading->arena, "%.*s/*", (int)strcspn(name, "/"), name);
    struct item *entry = entry_named(reading, name);
    entry = entry ? entry : entry_named(reading, service);
    entry = entry ? entry : entry_named(reading, "*/*");
    struct item *config = config_of(reading);
    if (!entry && config && !item_first(item_child(config, "methodConfig"))) {
        entry = item_append(item_reach(config, "methodConfig", reading->arena), reading->arena);
    }
    return entry;
}

static void give_codes(struct stack_reading *reading, const char *key, const struct value *value) {
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (const char *const *word = value->words; *word; word++) {
        size_t code = 0;
        while (code < G_N_ELEMENTS(codes) && g_ascii_strcasecmp(*word, codes[code][0]) &&
               strcmp(*word, arena_printf(reading->arena, "%zu", code)) != 0) {
            code++;
        }
        if (code == G_N_ELEMENTS(codes)) {
            reading_find(reading, FINDING_ERROR, value->item, NULL,
                         "%s is no status code of gRPC; write one such as UNAVAILABLE", *word);
        } else {
            g_string_append_printf(kinds, "%s %s ", codes[code][0], codes[code][1]);
        }
    }
    reading_give_list(reading, key, g_string_ascii_down(kinds)->str, value);
}

static void read_attempts(struct stack_reading *reading, const char *kind,
                          const struct value *attempts, const struct value *throttle) {
    struct arena *arena = reading->arena;
    if (!item_is_there(attempts->home->parent)) {
        reading_give(reading, kind, "none", NULL);
        return;
    }
    if (attempts->number > MOST_ATTEMPTS) {
        reading_give(reading, attempts->field->key, "5", attempts);
        reading_find(reading, FINDING_TRAP, attempts->item, attempts->field->key,
                     "gRPC makes at most 5 attempts, unless the channel raises that limit");
    }
    give_codes(reading, arena_printf(arena, "%s.when", kind), &attempts[1]);
    if (!throttle[0].text) {
        return;
    }
    const char *budget = arena_printf(arena, "%s.budget", kind);
    reading_give_value(reading, arena_printf(arena, "%s.tokens", budget), &throttle[0]);
    reading_give(reading, arena_printf(arena, "%s.refill", budget),
                 spelling_of_number(floor(throttle[1].number * 1000 + 1e-9) / 1000, arena),
                 &throttle[1]);
    reading_give(reading, arena_printf(arena, "%s.spent_by", budget), "failure", NULL);
    reading_give(reading, arena_printf(arena, "%s.floor", budget),
                 spelling_of_number(throttle[0].number / 2, arena), &throttle[0]);
}

static void read_balancer(struct stack_reading *reading, const struct item *config) {
    const struct item *listed = item_first(item_child(config, "loadBalancingConfig"));
    listed = listed ? listed->first : NULL;
    const struct item *item = listed ? listed : item_child(config, "loadBalancingPolicy");
    const char *name = !item ? NULL : listed ? listed->key : item->text;
    if (!name) {
        return;
    }
    const char *choices = item_text(item, "choiceCount");
    bool in_turn = names_match_loosely(name, "round_robin");
    if (in_turn ||
        (g_str_has_prefix(name, "least_request") && (!*choices || !strcmp(choices, "2")))) {
        reading_give(reading, "balance", in_turn ? "round_robin" : "two_choices", NULL);
        reading_give(reading, "balanced_by", "caller", NULL);
    } else if (names_match_loosely(name, "pick_first")) {
        reading_find(reading, FINDING_NOTE, item, "balance",
                     "each client sends all its calls to one server, where halfopen spreads them");
    } else {
        reading_find(
            reading, FINDING_UNSUPPORTED, item, NULL,
            "halfopen cannot simulate this balancer; write balance and eject beside policy");
    }
}

static bool read_method(struct stack_reading *reading) {
    struct item *entry = find_entry(reading);
    if (!entry) {
        return false;
    }
    reading_give(reading, "timeout", "none", NULL);
    const struct value *throttle = reading_take(reading, config_of(reading), top_fields);
    const struct value *values = reading_take(reading, entry, method_fields);
    reading_give_value(reading, "total_timeout", &values[TIMEOUT]);
    reading_give(reading, "retry.jitter", "20%", NULL);
    reading_give(reading, "retry.obey_retry_after", "true", NULL);
    read_attempts(reading, "retry", &values[RETRY_ATTEMPTS], throttle);
    read_attempts(reading, "hedge", &values[HEDGE_ATTEMPTS], throttle);
    read_balancer(reading, config_of(reading));

    const struct item *retry = item_child(entry, "retryPolicy");
    const struct item *hedge = item_child(entry, "hedgingPolicy");
    if (retry && hedge) {
        reading_find(reading, FINDING_ERROR, hedge, NULL,
                     "gRPC refuses this beside retryPolicy; keep one of them");
    } else if (hedge) {
        reading_find(reading, FINDING_NOTE, hedge, NULL, "grpc-go ignores hedgingPolicy");
    } else if (values[RETRY_CODES].item && !*values[RETRY_CODES].words) {
        reading_find(reading, FINDING_ERROR, values[RETRY_CODES].item, NULL,
                     "gRPC refuses an empty list; name a code such as UNAVAILABLE");
    }
    return true;
}

static void write_attempts(struct stack_reading *reading, struct aim aim, const char *kind,
                           const struct value *attempts) {
    struct arena *arena = reading->arena;
    if (aim_number(aim, attempts->field->key) < 2) {
        item_remove(attempts->home->parent);
        return;
    }
    const char *when = arena_printf(arena, "%s.when", kind);
    if (aim_changes(aim, when)) {
        g_autoptr(GString) listed = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
            g_auto(GStrv) kinds = g_strsplit(codes[i][1], " ", 0);
            if (aim_lists(aim, when, codes[i][0]) || (kinds[0] && aim_lists(aim, when, kinds[0]))) {
                g_string_append_printf(listed, "%s ", codes[i][0]);
            }
        }
        writing_put_list(reading, &attempts[1], listed->str);
    }
    for (int row = 0; row < 2; row++) {
        const char *key = arena_printf(arena, "%s.budget.%s", kind, row ? "refill" : "tokens");
        const struct value *value = reading_value(reading, top_fields[row].name);
        if (!aim_at(aim, key)) {
            item_remove(value->home->parent);
        } else if (aim_changes(aim, key)) {
            writing_put(reading, value, aim_at(aim, key));
        }
    }
}

static void write_changes(struct stack_reading *reading, struct aim aim) {
    const struct value *values = reading_value(reading, method_fields[0].name);
    write_attempts(reading, aim, "retry", &values[RETRY_ATTEMPTS]);
    write_attempts(reading, aim, "hedge", &values[HEDGE_ATTEMPTS]);
}

const struct stack stack_grpc = {
    .name = "grpc",
    .title = "gRPC",
    .names = "service or method",
    .options = "",
    .separator = '.',
    .time_step = TIME_MILLISECOND,
    .unknown_key = FINDING_TRAP,
    .list = list,
    .read = read_method,
    .parse_time = protobuf_parse_time,
    .spell_time = protobuf_spell_time,
    .write = write_changes,
};
