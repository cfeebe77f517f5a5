/* The call policy of a provider or a flow, apart from its breaker. */
#include <glib.h>

#include "lab/spec/caps.h"
#include "lab/spec/policy.h"
#include "lab/spec/scenario_keys.h"
#include "lab/spec/suggest.h"
#include "lab/spec/time_types.h"

#define BUDGET(field) offsetof(struct retry_budget, field)
#define RETRY(field) offsetof(struct retry, field)
#define BULKHEAD(field) offsetof(struct bulkhead, field)
#define POLICY(field) offsetof(struct thing, policy.field)

static const char *const attempt_failures[] = {"timeout", "error", "refused", NULL};

static const struct key places_rows[] = {
    {"share", &type_share, offsetof(struct retry_places, share), "20%",
     .help = "The share of this server's calls under way that may be in a retry, rounded down"},
    {"min", &type_count, offsetof(struct retry_places, least), "3",
     .help = "How many may be in a retry whatever the share"},
    {0},
};

const struct key_table places_keys = {"in_flight", "an in_flight budget",
                                      "This budget caps the retries under way. A retry lasts from "
                                      "the start of its wait to its result.",
                                      .keys = places_rows};

static const struct key budget_rows[] = {
    {"tokens", &type_number, BUDGET(tokens), "10",
     .help = "How many tokens it holds at the start, and at most. A retry needs one"},
    {"refill", &type_number, BUDGET(refill), "0.1", .help = "How many tokens it earns each time"},
    {"earned_by", &type_choice, BUDGET(earned_by), "success",
     "Whether each successful attempt earns tokens, or each new call",
     .choices = (const char *const[]){"success", "call", NULL}},
    {"spent_by", &type_choice, BUDGET(spent_by), "retry",
     "Whether each retry takes a token, or each failed attempt of a kind in when",
     .choices = (const char *const[]){"retry", "failure", NULL}},
    {"floor", &type_number, BUDGET(floor), "0",
     .help = "With spent_by: failure, a retry is made only if more tokens than this are left"},
    {"in_flight", &type_nested, BUDGET(places), NULL,
     "A cap on the retries under way, in place of tokens", .table = &places_keys},
    {0},
};

static void check_budget(struct mapping *mapping, void *target) {
    struct retry_budget *budget = target;
    budget->has_places = mapping_has(mapping, "in_flight");
    for (const struct key *key = budget_rows; budget->has_places && !key->table; key++) {
        mapping_refuse(mapping, key->name, "beside in_flight, which stands in place of tokens");
    }
    if (!budget->has_places && budget->spent_by != SPENT_BY_FAILURE) {
        mapping_drop(mapping, "floor", "without spent_by: failure");
    }
}

const struct key_table budget_keys = {"budget",
                                      "a retry budget",
                                      "Each calling server has a budget of its own.",
                                      .keys = budget_rows,
                                      .check = check_budget,
                                      .size = sizeof(struct retry_budget)};

static const struct node *read_jitter(const struct place *place, const struct key *key,
                                      void *field) {
    struct retry *retry = field;
    const char *text = place->node->text;
    if (text && (g_ascii_isdigit(*text) || *text == '.')) {
        retry->jitter = JITTER_SHARE;
        return type_share.read(place, key, &retry->jitter_share);
    }
    return type_choice.read(place, key, &retry->jitter);
}

static const struct key_type type_jitter = {
    "none, full, equal, decorrelated, polly, or a share",
    "{'anyOf': [{'enum': ['none', 'full', 'equal', 'decorrelated', 'polly']}, {'$ref': "
    "'#/$defs/share'}]}",
    read_jitter};

static const char *const elsewhere_choices[] = {"false", "true", "than_last", "never", NULL};

/* A choice, but for its schema: two of the words are booleans to an editor. */
static const struct key_type type_elsewhere = {"false, true, than_last or never",
                                               "{'enum': [false, true, 'than_last', 'never']}",
                                               key_read_choice};

static const struct key retry_rows[] = {
    {"attempts", &type_count, RETRY(attempts), NULL,
     "How many attempts there may be in all, including the first", .flags = KEY_REQUIRED,
     .lowest = 1},
    {"backoff", &type_time_list, RETRY(backoff), "0s",
     .help = "The wait before the first retry. A list gives one wait for each retry, and its last "
             "entry repeats"},
    {"multiplier", &type_number, RETRY(multiplier), "1",
     "The factor by which each wait is longer than the one before, unless backoff is a list",
     .flags = KEY_POSITIVE},
    {"growth", &type_choice, RETRY(growth), NULL,
     "With linear, the nth wait is n times backoff, whatever multiplier says",
     .choices = (const char *const[]){"exponential", "linear", NULL}},
    {"max_backoff", &type_time, RETRY(max_backoff), "none", "The longest wait",
     .flags = KEY_OR_NONE},
    {"capped", &type_choice, RETRY(capped), NULL,
     "When max_backoff applies. By default that is before the jitter",
     .choices = (const char *const[]){"before_jitter", "after_jitter", NULL}},
    {"jitter", &type_jitter, 0, "none",
     "How the waits are made random. A share such as 20% spreads them that far either way",
     .choices = (const char *const[]){"none", "full", "equal", "decorrelated", "polly", NULL}},
    {"when", &type_failures, RETRY(when), "[timeout, error]",
     "Which failures, or kinds of error, are retried", .choices = attempt_failures},
    {"obey_retry_after", &type_bool, RETRY(obeys_retry_after), "false",
     .help = "Whether to wait as long as an error's retry_after says, in place of the backoff"},
    {"elsewhere", &type_elsewhere, RETRY(elsewhere), "false",
     "Whether further attempts avoid the servers that the call has tried, or only the latest. With "
     "never, they all go to the first",
     .choices = elsewhere_choices},
    {"deadline", &type_time, RETRY(deadline), "none",
     "No retry starts once this long has passed since the first attempt began",
     .flags = KEY_OR_NONE},
    {"budget", &type_optional, RETRY(budget), "none",
     "A store of tokens that limits how many retries are made", .flags = KEY_OR_NONE,
     .table = &budget_keys},
    {0},
};

static void check_retry(struct mapping *mapping, void *target) {
    (void)target;
    if (mapping_value(mapping, "backoff")->kind == NODE_LIST) {
        mapping_drop(mapping, "multiplier", "beside a list of backoffs");
    }
}

const struct key_table retry_keys = {"retry",
                                     "a retry",
                                     "A retry policy makes further attempts after one has failed.",
                                     retry_rows,
                                     .check = check_retry,
                                     .size = sizeof(struct retry)};

static const struct key hedge_rows[] = {
    {"after", &type_time, RETRY(hedge_after), NULL,
     "How long after an attempt the next is sent, while none has succeeded", .flags = KEY_REQUIRED},
    {"attempts", &type_count, RETRY(attempts), "2",
     "How many attempts there may be in all, including the first", .lowest = 1,
     .highest = MAX_HEDGES},
    {"when", &type_failures, RETRY(when), "[timeout, error]",
     "Which failures, or kinds of error, send the next attempt at once. Any other ends the call",
     .choices = attempt_failures},
    {"elsewhere", &type_elsewhere, RETRY(elsewhere), "false",
     "Whether further attempts avoid the servers that the call has tried, or only the latest. With "
     "never, they all go to the first",
     .choices = elsewhere_choices},
    {"budget", &type_optional, RETRY(budget), "none",
     "A store of tokens that limits how many hedges are sent", .flags = KEY_OR_NONE,
     .table = &budget_keys},
    {0},
};

static void check_hedge(struct mapping *mapping, void *target) {
    (void)mapping;
    static const sim_time no_wait = 0;
    struct retry *hedge = target;
    hedge->hedges = true;
    hedge->backoff = (struct time_list){1, &no_wait};
    hedge->multiplier = 1;
    hedge->deadline = hedge->max_backoff = TIME_NEVER;
}

const struct key_table hedge_keys = {"hedge",
                                     "a hedge",
                                     "A hedge sends further attempts without waiting for the "
                                     "first. The first success cancels the others.",
                                     hedge_rows,
                                     .check = check_hedge,
                                     .size = sizeof(struct retry)};

void check_retry_or_hedge(struct mapping *mapping, void *target) {
    (void)target;
    const struct node *written = mapping_place(mapping, NULL)->node;
    if (!node_is_nothing(node_get(written, "retry")) &&
        !node_is_nothing(node_get(written, "hedge"))) {
        mapping_fail(mapping, "hedge",
                     "cannot stand beside retry; keep one of them, or set the other to none");
    }
}

static const struct key bulkhead_rows[] = {
    {"max", &type_count, BULKHEAD(max), NULL,
     "The most attempts in flight from one server. It is required, except that with adaptive its "
     "default is 200",
     .flags = KEY_OR_NONE},
    {"adaptive", &type_choice, BULKHEAD(adaptive), "none",
     "The rule by which each calling server moves its own limit, between min and max",
     .choices = (const char *const[]){"none", "aimd", "gradient", NULL}},
    {"start", &type_count, BULKHEAD(start), "20",
     "With adaptive, the limit at first. The default is kept between min and max", .lowest = 1},
    {"min", &type_count, BULKHEAD(min), "20",
     "With adaptive, the lowest limit. The default is never above max", .lowest = 1},
    {"wait", &type_time, BULKHEAD(wait), "0s",
     "How long a further attempt waits for a slot before it is refused. With none it waits for "
     "ever",
     .flags = KEY_OR_NONE},
    {"queue", &type_count, BULKHEAD(queue), NULL,
     "The most that may wait. One more is refused at once. Beside it, wait is none by default",
     .flags = KEY_OR_NONE},
    {"wraps", &type_choice, BULKHEAD(wraps), NULL,
     "Whether a slot is held for one attempt, as by default, or until the call's last attempt ends",
     .choices = (const char *const[]){"attempt", "call", NULL}},
    {0},
};

static void settle_count(struct mapping *mapping, const char *key, int *field, int count) {
    if (!mapping_has(mapping, key)) {
        *field = count;
        mapping_settle(mapping, key, "%d", count);
    }
}

static void check_adaptive(struct mapping *mapping, struct bulkhead *bulkhead) {
    enum { USUAL_MAX = 200 };
    settle_count(mapping, "max", &bulkhead->max, USUAL_MAX);
    settle_count(mapping, "min", &bulkhead->min, MIN(bulkhead->min, bulkhead->max));
    settle_count(mapping, "start", &bulkhead->start,
                 CLAMP(bulkhead->start, bulkhead->min, bulkhead->max));
    if (bulkhead->max == 0 || bulkhead->max == UNLIMITED) {
        mapping_fail(mapping, "max", "a limit that adapts needs a number from 1 to stay within");
    } else if (MAX(bulkhead->min, bulkhead->start) > bulkhead->max) {
        mapping_fail(mapping, bulkhead->min > bulkhead->max ? "min" : "start",
                     "is above max, which is %d; lower it, or raise max", bulkhead->max);
    }
}

static void check_bulkhead(struct mapping *mapping, void *target) {
    struct bulkhead *bulkhead = target;
    bulkhead->has_queue = mapping_has(mapping, "queue");
    if (bulkhead->has_queue && !mapping_has(mapping, "wait")) {
        bulkhead->wait = TIME_NEVER;
        mapping_settle(mapping, "wait", "none");
    }
    if (bulkhead->adaptive && bulkhead->wraps == SLOT_FOR_CALL) {
        mapping_fail(mapping, "wraps",
                     "a limit that adapts judges single attempts; write wraps: attempt");
    }
    if (bulkhead->adaptive) {
        check_adaptive(mapping, bulkhead);
        return;
    }
    if (!mapping_has(mapping, "max")) {
        mapping_fail(mapping, NULL, "a bulkhead needs the key max, or else adaptive");
    }
    mapping_drop(mapping, "start", "without adaptive");
    mapping_drop(mapping, "min", "without adaptive");
}

const struct key_table bulkhead_keys = {
    "bulkhead", "a bulkhead",
    "A bulkhead caps the attempts in flight. `bulkhead: 5` is short for `bulkhead: {max: 5}`.",
    .keys = bulkhead_rows, .check = check_bulkhead};

static const struct node *read_bulkhead(const struct place *place, const struct key *key,
                                        void *field) {
    struct bulkhead *bulkhead = field;
    return place->node->kind == NODE_MAP
               ? keys_read(place, key->table, bulkhead)
               : type_count.read(place, key_find(key->table, "max"), &bulkhead->max);
}

static const struct key_type type_bulkhead = {
    "count, or a mapping", "{'anyOf': [{'$ref': '#/$defs/count'}, {'$ref': '#/$defs/bulkhead'}]}",
    read_bulkhead};

static const struct key rate_limit_rows[] = {
    {"max", &type_count, offsetof(struct rate_limit, max), NULL,
     "The most attempts that one server sends in a period", .flags = KEY_REQUIRED, .lowest = 1},
    {"per", &type_time, offsetof(struct rate_limit, per), "1s", "The length of a period",
     .flags = KEY_POSITIVE},
    {"wait", &type_time, offsetof(struct rate_limit, wait), "0s",
     .help = "How long a further attempt waits for a later period before it is refused"},
    {0},
};

const struct key_table rate_limit_keys = {
    "rate_limit", "a rate limit",
    "Each calling server holds itself to this limit, as with resilience4j's rate limiter.",
    .keys = rate_limit_rows};

const char *const store_down_choices[] = {"local", "reject", "allow", NULL};

static const struct node *read_idempotency(const struct place *place, const struct key *key,
                                           void *field) {
    if (place->node->text && names_match_loosely(place->node->text, "per_call")) {
        *(enum idempotency *)field = KEY_PER_CALL;
        return node_scalar(place->reader->arena, "per_call");
    }
    bool keyed = false;
    struct place quiet = *place;
    quiet.reader = &(struct reader){.arena = place->reader->arena};
    const struct node *in_force = type_bool.read(&quiet, key, &keyed);
    *(enum idempotency *)field = keyed ? KEY_PER_REQUEST : KEY_NONE;
    const char *text = in_force ? NULL : place_text(place, "true, false or per_call");
    return text ? place_fail(place, "'%s' does not fit here; write true, false or per_call", text)
                : in_force;
}

const struct key_type type_idempotency = {
    "true, false or per_call", "{'anyOf': [{'$ref': '#/$defs/boolean'}, {'const': 'per_call'}]}",
    read_idempotency};

static const struct key policy_rows[] = {
    {"policy", &type_policy, 0, NULL, "The configuration file that gives the keys not written here",
     .flags = KEY_UNSTORED, .table = &policy_file_keys},
    {"retry", &type_optional, POLICY(options.retry), "none", "What callers do after a failure",
     .flags = KEY_OR_NONE, .table = &retry_keys},
    {"hedge", &type_optional, POLICY(options.retry), "none",
     "What callers do about a slow attempt. It stands in place of retry", .flags = KEY_OR_NONE,
     .table = &hedge_keys},
    {"total_timeout", &type_time, POLICY(options.total_timeout), "none",
     "How long a caller waits for all attempts together, with the waits between them",
     .flags = KEY_POSITIVE | KEY_OR_NONE},
    {"breaker", &type_breaker, POLICY(breaker), "none", "The circuit breaker that guards it",
     .flags = KEY_OR_NONE, .table = &own_breaker_keys},
    {"bulkhead", &type_bulkhead, POLICY(bulkhead), "none",
     "The most attempts in flight from one server", .flags = KEY_OR_NONE, .table = &bulkhead_keys},
    {"rate_limit", &type_nested, POLICY(rate_limit), NULL,
     "The most attempts that one server sends in a period", .table = &rate_limit_keys},
    {"idempotency_key", &type_idempotency, POLICY(options.idempotency_key), "false",
     .help = "Whether all the attempts of one user request commit at most one charge between them. "
             "With per_call, only the attempts of one call do"},
    {"store_down", &type_choice, POLICY(options.store_down), "local",
     "What to do when the breaker's store fails: ask the server's own breaker, refuse the call, or "
     "send it. "
     "For Ganesha the default is allow",
     .choices = store_down_choices},
    {0},
};

/* What is not written follows the breaker's library. */
static void check_policy(struct mapping *mapping, void *target) {
    struct call_policy *policy = &((struct thing *)target)->policy;
    check_retry_or_hedge(mapping, target);
    if (!policy->breaker) {
        return;
    }
    if (policy->bulkhead.max == UNLIMITED) {
        policy->bulkhead = policy->breaker->bulkhead;
    }
    if (policy->breaker->config.library == HALFOPEN_GANESHA &&
        !mapping_has(mapping, "store_down")) {
        policy->options.store_down = STORE_DOWN_ALLOW;
        mapping_settle(mapping, "store_down", "allow");
    }
}

const struct key_table policy_keys = {"call_policy", "a call policy",
                                      "You write these keys on a provider or a flow, beside its "
                                      "`timeout`. They apply to everyone who calls it.",
                                      .keys = policy_rows, .check = check_policy};
