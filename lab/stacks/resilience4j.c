/* resilience4j's properties in Spring Boot, as its 2.4 and 1.7 read them. */
#include <string.h>

#include "lab/spec/spelling.h"
#include "lab/stacks/spring.h"
#include "lab/stacks/writing.h"

#define BREAKER(name, form, fallback) name, form, fallback, "breaker." name
#define HOUSEKEEPING                                                                               \
    "baseConfig eventConsumerBufferSize writableStackTraceEnabled registerHealthIndicator "        \
    "allowHealthIndicatorToFail subscribeForEvents ignoreClassBindingExceptions"
#define CLASSES(what) "classes cannot be judged from a file, so timeouts and errors " what

enum { MAX_LEVELS = 20 };

/* The first rows of the retry and the breaker, which act only together. */
enum { WAIT, EXPONENTIAL, MULTIPLIER, MAX_WAIT, RANDOMIZED, FACTOR, WAIT_ROWS };

static const struct stack_key retry_fields[] = {
    {"waitDuration", FORM_TIME, "500ms", .key = "retry.backoff"},
    {"enableExponentialBackoff", FORM_BOOL, .fallback = "false"},
    {"exponentialBackoffMultiplier", FORM_NUMBER, "1.5", .flags = FIELD_POSITIVE},
    {"exponentialMaxWaitDuration", FORM_TIME, .flags = FIELD_POSITIVE},
    {"enableRandomizedWait", FORM_BOOL, .fallback = "false"},
    {"randomizedWaitFactor", FORM_NUMBER, "0.5", .highest = 0.999999},
    {"maxAttempts", FORM_COUNT, "3", "retry.attempts", .lowest = 1},
    {"maxRetryAttempts", FORM_COUNT, .lowest = 1},
    {"retryExceptions retryExceptionPredicate resultPredicate ignoreExceptions", FORM_NOTED,
     .key = "retry.when", .why = CLASSES("are retried")},
    {"intervalBiFunction", FORM_UNSUPPORTED, .why = "waits that a class computes"},
    {HOUSEKEEPING " failAfterMaxAttempts consumeResultBeforeRetryAttempt", .form = FORM_OTHER},
    {0},
};

static const struct stack_key breaker_fields[] = {
    {BREAKER("waitDurationInOpenState", FORM_TIME, "60s"), .lowest = 0.001},
    {BREAKER("enableExponentialBackoff", FORM_BOOL, "false"), .flags = 0},
    {BREAKER("exponentialBackoffMultiplier", FORM_NUMBER, "1.5"), .lowest = 1},
    {BREAKER("exponentialMaxWaitDurationInOpenState", FORM_TIME, NULL), .lowest = 0.001},
    {BREAKER("enableRandomizedWait", FORM_BOOL, "false"), .flags = 0},
    {BREAKER("randomizedWaitFactor", FORM_NUMBER, "0.5"), .highest = 0.999999},
    {BREAKER("slidingWindowType", FORM_CHOICE, "COUNT_BASED"),
     .choices = (const char *const[]){"COUNT_BASED", "TIME_BASED", NULL}},
    {BREAKER("slidingWindowSize", FORM_COUNT, "100"), .lowest = 1},
    {BREAKER("minimumNumberOfCalls", FORM_COUNT, "100"), .lowest = 1},
    {BREAKER("failureRateThreshold", FORM_NUMBER, "50"), .lowest = 1, .highest = 100},
    {BREAKER("slowCallRateThreshold", FORM_NUMBER, "100"), .lowest = 1, .highest = 100},
    {BREAKER("slowCallDurationThreshold", FORM_TIME, "60s"), .flags = FIELD_POSITIVE},
    {BREAKER("permittedNumberOfCallsInHalfOpenState", FORM_COUNT, "10"), .lowest = 1},
    {BREAKER("maxWaitDurationInHalfOpenState", FORM_TIME, "0"), .flags = 0},
    {BREAKER("automaticTransitionFromOpenToHalfOpenEnabled", FORM_BOOL, "false"), .flags = 0},
    {BREAKER("transitionToStateAfterWaitDuration", FORM_CHOICE, "OPEN"),
     .choices = (const char *const[]){"CLOSED", "OPEN", NULL}},
    {"ringBufferSizeInClosedState", FORM_COUNT, .lowest = 1},
    {"ringBufferSizeInHalfOpenState", FORM_COUNT, .lowest = 1},
    {"recordExceptions recordFailurePredicate recordResultPredicate ignoreExceptions "
     "ignoreExceptionPredicate",
     FORM_NOTED, .key = "breaker.counts", .why = CLASSES("count")},
    {"initialState", FORM_UNSUPPORTED, "CLOSED", .why = "a circuit that does not start closed"},
    {HOUSEKEEPING, .form = FORM_OTHER},
    {0},
};

static const struct stack_key rate_limiter_fields[] = {
    {"limitForPeriod", FORM_COUNT, "50", "rate_limit.max", .lowest = 1},
    {"limitRefreshPeriod", FORM_TIME, "500ns", "rate_limit.per", .flags = FIELD_POSITIVE},
    {"timeoutDuration", FORM_TIME, "5s", .key = "rate_limit.wait"},
    {HOUSEKEEPING, .form = FORM_OTHER},
    {0},
};

static const struct stack_key time_limiter_fields[] = {
    {"timeoutDuration", FORM_TIME, "1s", "timeout", .lowest = 0.001},
    {HOUSEKEEPING " cancelRunningFuture", .form = FORM_OTHER},
    {0},
};

static const struct stack_key bulkhead_fields[] = {
    {"maxConcurrentCalls", FORM_COUNT, "25", .key = "bulkhead.max"},
    {"maxWaitDuration", FORM_TIME, "0", .key = "bulkhead.wait"},
    {HOUSEKEEPING, .form = FORM_OTHER},
    {0},
};

static const struct stack_key thread_pool_fields[] = {
    {"maxThreadPoolSize", FORM_COUNT, .lowest = 1},
    {"queueCapacity", FORM_COUNT, "100", .flags = FIELD_LISTED},
    {"coreThreadPoolSize", FORM_COUNT, .lowest = 1},
    {HOUSEKEEPING " keepAliveDuration contextPropagators", .form = FORM_OTHER},
    {0},
};

/* From the outside in, as their aspects stand by default. */
enum module { RETRY, CIRCUIT_BREAKER, RATE_LIMITER, TIME_LIMITER, BULKHEAD, THREAD_POOL, MODULES };

static const struct {
    const char *name;
    const struct stack_key *fields;
    const char *order;
} modules[] = {
    {"retry", retry_fields, "retryAspectOrder"},
    {"circuitbreaker", breaker_fields, "circuitBreakerAspectOrder"},
    {"ratelimiter", rate_limiter_fields, "rateLimiterAspectOrder"},
    {"timelimiter", time_limiter_fields, "timeLimiterAspectOrder"},
    {"bulkhead", bulkhead_fields, "bulkheadAspectOrder"},
    {"thread-pool-bulkhead", thread_pool_fields, "bulkheadAspectOrder"},
};

static const char *const instance_keys[] = {"instances", "backends", "limiters"};

/* An instance, and the configs that it inherits, nearest first. */
struct lineage {
    int count;
    struct item *levels[MAX_LEVELS];
    struct value *values;
};

static struct item *module_of(const struct stack_reading *reading, enum module module) {
    return item_child(item_child(reading->root, "resilience4j"), modules[module].name);
}

static bool is_version_1(const struct stack_reading *reading) {
    const char *version = reading->request->version;
    return version && version[*version == 'v'] == '1';
}

/* Spring binds nothing for a name without keys, but an annotation with it still gets the default.
 */
static struct item *named(const struct item *section, const char *name) {
    for (struct item *item = section ? section->first : NULL; item; item = item->next) {
        if (item->key && !item->absent && names_match_loosely(item->key, name)) {
            return item;
        }
    }
    return NULL;
}

static void list_section(struct stack_reading *reading, const char *key) {
    for (enum module module = 0; module < MODULES; module++) {
        const struct item *section = item_child(module_of(reading, module), key);
        for (const struct item *item = section ? section->first : NULL; item; item = item->next) {
            reading_list(reading, item->key ? item->key : "", NULL);
        }
    }
}

static void list(struct stack_reading *reading) {
    for (size_t i = 0; i < G_N_ELEMENTS(instance_keys); i++) {
        list_section(reading, instance_keys[i]);
    }
    if (!reading->name_count) {
        list_section(reading, "configs");
    }
}

static void inherit(struct stack_reading *reading, enum module module, struct lineage *chain) {
    const struct item *configs = item_child(module_of(reading, module), "configs");
    while (chain->count < MAX_LEVELS) {
        struct item *level = chain->levels[chain->count - 1];
        const struct item *base = item_child(level, "baseConfig");
        const char *name = base && base->text ? spring_resolve(reading, base) : NULL;
        struct item *next = name ? named(configs, name) : NULL;
        if (name && !next) {
            reading_find(reading, FINDING_ERROR, base, NULL,
                         "no config is named %s, so the application would not start", name);
        }
        if (!base && !is_version_1(reading)) {
            next = module == CIRCUIT_BREAKER ? named(configs, level->key) : NULL;
            if (next && next != level) {
                chain->levels[chain->count++] = next;
            }
            next = next ? NULL : named(configs, "default");
        }
        if (!next || (next == level && !base)) {
            return;
        }
        chain->levels[chain->count++] = next;
    }
    reading_find(reading, FINDING_ERROR, chain->levels[0], NULL,
                 "its baseConfig leads in a circle");
}

static bool writes(const struct lineage *chain, const char *key) {
    for (int i = 0; i < chain->count; i++) {
        if (item_child(chain->levels[i], key)) {
            return true;
        }
    }
    return false;
}

/* The nearest level that writes the wait decides how it grows. A retry fills in what that level
 * lacks from the levels beyond, but for the factor. Whatever else is written does nothing. */
static void settle_wait(struct stack_reading *reading, struct lineage *chain, bool fills_in) {
    struct value *values = chain->values;
    int deciding = 0;
    while (deciding < chain->count &&
           !item_child(chain->levels[deciding], values[WAIT].field->name)) {
        deciding++;
    }
    for (int row = EXPONENTIAL; row < WAIT_ROWS; row++) {
        const struct item *written = values[row].item;
        int end = fills_in && row != FACTOR ? chain->count : MIN(deciding + 1, chain->count);
        struct stack_key only[] = {*values[row].field, {"*", .form = FORM_OTHER}, {0}};
        struct item *nowhere = item_nowhere(chain->levels[0], reading->arena);
        struct value taken =
            end > deciding
                ? *reading_take_layers(reading, chain->levels + deciding, end - deciding, only)
                : *reading_take(reading, nowhere, only);
        reading->value_count--;
        bool matters = values[row].number != taken.number;
        taken.field = values[row].field;
        taken.home = values[row].home;
        values[row] = taken;
        if (written && written != taken.item && matters) {
            reading_find(reading, FINDING_TRAP, written, NULL,
                         "resilience4j ignores this for %s, unless %s stands beside it",
                         reading->request->name, values[WAIT].field->name);
        }
    }
    for (int row = MULTIPLIER; row < WAIT_ROWS; row++) {
        int flag = row == FACTOR ? RANDOMIZED : EXPONENTIAL;
        if (row != RANDOMIZED && values[row].item && !values[flag].on && !values[flag].item) {
            reading_find(reading, FINDING_TRAP, values[row].item, NULL,
                         "resilience4j ignores this unless %s is true", values[flag].field->name);
        }
    }
    /* The library chooses among constructors, each of which needs all the arguments before. */
    bool both = values[EXPONENTIAL].on && values[RANDOMIZED].on;
    int lacking = !values[MULTIPLIER].item ? MULTIPLIER : both && !values[FACTOR].item ? FACTOR : 0;
    for (int row = MAX_WAIT; lacking && row < WAIT_ROWS; row += FACTOR - MAX_WAIT) {
        if (values[row].item && (row == FACTOR ? both : values[EXPONENTIAL].number != 0)) {
            reading_find(reading, FINDING_TRAP, values[row].item, NULL,
                         "resilience4j ignores this unless %s is written too",
                         values[lacking].field->name);
            values[row].item = NULL;
            values[row].text = values[row].field->fallback;
            values[row].number = row == FACTOR ? 0.5 : 0;
        }
    }
}

/* A key of 1.x stands in for its successor, unless that is written as near. */
static void take_older(struct stack_reading *reading, const struct lineage *chain, const char *name,
                       const char *successor) {
    const struct value *older = reading_value(reading, name);
    const struct value *newer = reading_value(reading, successor);
    for (int i = 0; is_version_1(reading) && i < chain->count; i++) {
        if (item_child(chain->levels[i], successor)) {
            return;
        }
        if (item_child(chain->levels[i], name)) {
            reading_give_value(reading, newer->field->key, older);
            return;
        }
    }
    if (older->item && strcmp(successor, "minimumNumberOfCalls") != 0) {
        reading_find(reading, FINDING_TRAP, older->item, NULL,
                     "resilience4j 2 ignores this; write %s%s", successor,
                     reading->request->version ? "" : ", or give the version if yours is 1.x");
    }
}

/* Any exception counts by default, and so does a refusal by what the module wraps. */
static const char *failures_of(const struct lineage *chain, const char *list,
                               const char *predicate) {
    bool narrowed = writes(chain, list) || writes(chain, predicate);
    for (int i = 0; i < chain->count; i++) {
        LOCAL_ARENA(scratch);
        const struct item *ignored = item_child(chain->levels[i], "ignoreExceptions");
        for (const char *const *word = item_words(ignored, &scratch); *word; word++) {
            narrowed |= g_str_has_prefix(*word, "io.github.resilience4j.");
        }
    }
    return narrowed ? "timeout error" : "timeout error refused";
}

static void read_retry(struct stack_reading *reading, struct lineage *chain) {
    const struct value *values = chain->values;
    take_older(reading, chain, "maxRetryAttempts", "maxAttempts");
    settle_wait(reading, chain, true);
    reading_give(reading, "retry.multiplier", "1", &values[EXPONENTIAL]);
    if (values[EXPONENTIAL].on) {
        reading_give_value(reading, "retry.multiplier", &values[MULTIPLIER]);
        reading_give_value(reading, "retry.max_backoff", &values[MAX_WAIT]);
    }
    if (values[RANDOMIZED].on) {
        const char *percent = spelling_of_number(values[FACTOR].number * 100, reading->arena);
        reading_give(reading, "retry.jitter", arena_printf(reading->arena, "%s%%", percent),
                     &values[FACTOR]);
    }
    reading_give(reading, "retry.capped", "after_jitter", NULL);
    reading_give_list(reading, "retry.when",
                      failures_of(chain, "retryExceptions", "retryExceptionPredicate"), NULL);
}

static void read_breaker(struct stack_reading *reading, struct lineage *chain) {
    const struct value *values = chain->values;
    take_older(reading, chain, "ringBufferSizeInClosedState", "slidingWindowSize");
    take_older(reading, chain, "ringBufferSizeInClosedState", "minimumNumberOfCalls");
    take_older(reading, chain, "ringBufferSizeInHalfOpenState",
               "permittedNumberOfCallsInHalfOpenState");
    settle_wait(reading, chain, false);
    for (int row = EXPONENTIAL; row < WAIT_ROWS; row++) {
        reading_withdraw(reading, values[row].field->key);
        if (values[row < RANDOMIZED ? EXPONENTIAL : RANDOMIZED].on && values[row].text) {
            reading_give_value(reading, values[row].field->key, &values[row]);
        }
    }
    if (values[EXPONENTIAL].on && values[RANDOMIZED].on) {
        reading_find(reading, FINDING_ERROR, value_place(&values[RANDOMIZED]), NULL,
                     "a breaker's wait cannot be both exponential and randomized; keep one");
    }
    reading_give(reading, "breaker.library", "resilience4j", NULL);
    reading_give_list(reading, "breaker.counts",
                      failures_of(chain, "recordExceptions", "recordFailurePredicate"), NULL);
}

static void read_thread_pool(struct stack_reading *reading, struct lineage *chain,
                             bool has_semaphore) {
    const struct value *threads = &chain->values[0];
    if (has_semaphore) {
        reading_find(reading, FINDING_NOTE, chain->levels[0], "bulkhead",
                     "both kinds of bulkhead are written; the semaphore applies, as it does unless "
                     "the annotation says THREADPOOL");
        chain->count = 0;
        return;
    }
    if (!threads->item) {
        reading_find(reading, FINDING_UNSUPPORTED, threads->home, NULL,
                     "its default is the number of processors, which no file gives");
        return;
    }
    reading_give_value(reading, "bulkhead.max", threads);
    reading_give_value(reading, "bulkhead.queue", &chain->values[1]);
    reading_give(reading, "bulkhead.wait", "none", NULL);
    reading_find(reading, FINDING_NOTE, chain->levels[0], "bulkhead",
                 "a thread pool is taken to have all its threads from the start, and the time in "
                 "its queue does not count towards the timeout");
}

static void read_order(struct stack_reading *reading, const struct lineage *chains) {
    double order[MODULES];
    const struct item *written = NULL;
    for (enum module module = 0; module < MODULES; module++) {
        enum module owner = MIN(module, BULKHEAD);
        const struct item *item = item_child(module_of(reading, owner), modules[module].order);
        const char *text = item && item->text ? spring_resolve(reading, item) : NULL;
        order[module] = text ? g_ascii_strtod(text, NULL) : INT32_MAX - 5.0 + (int)owner;
        written = item && chains[module].count ? item : written;
    }
    for (enum module outer = 0; outer < BULKHEAD; outer++) {
        for (enum module inner = outer + 1; chains[outer].count && inner < MODULES; inner++) {
            if (!chains[inner].count || order[outer] < order[inner]) {
                continue;
            }
            bool swapped = outer == RETRY && order[outer] > order[inner];
            if (swapped && inner == CIRCUIT_BREAKER) {
                reading_give(reading, "breaker.wraps", "call", NULL);
            } else if (swapped && inner == TIME_LIMITER) {
                reading_give_value(reading, "total_timeout", chains[inner].values);
                reading_give(reading, "timeout", "none", NULL);
            } else {
                reading_find(reading, FINDING_UNSUPPORTED, written, NULL,
                             "halfopen cannot simulate a %s that is not outside the %s",
                             modules[outer].name, modules[inner].name);
            }
        }
    }
}

/* A name that is no instance anywhere may be a config, which annotations can name too. */
static bool find_chains(struct stack_reading *reading, struct lineage *chains) {
    bool found = false;
    for (size_t i = 0; i <= G_N_ELEMENTS(instance_keys); i++) {
        if (i == G_N_ELEMENTS(instance_keys) && found) {
            break;
        }
        const char *key = i < G_N_ELEMENTS(instance_keys) ? instance_keys[i] : "configs";
        for (enum module module = 0; module < MODULES; module++) {
            struct item *item =
                named(item_child(module_of(reading, module), key), reading->request->name);
            if (item) {
                chains[module].levels[chains[module].count++] = item;
                found = true;
            }
        }
    }
    return found;
}

/* A wrong indentation or a misspelt section loses everything beneath it. */
static void check_sections(struct stack_reading *reading) {
    static const struct stack_key top[] = {
        {"retry circuitbreaker ratelimiter timelimiter bulkhead thread-pool-bulkhead micrometer "
         "scheduled thread",
         .form = FORM_OTHER},
        {0}};
    static const struct stack_key section[] = {
        {"instances backends limiters configs tags metrics enabled retryAspectOrder "
         "circuitBreakerAspectOrder rateLimiterAspectOrder timeLimiterAspectOrder "
         "bulkheadAspectOrder",
         .form = FORM_OTHER},
        {0}};
    reading_take(reading, item_child(reading->root, "resilience4j"), top);
    for (enum module module = 0; module < MODULES; module++) {
        reading_take(reading, module_of(reading, module), section);
    }
}

static bool read_instance(struct stack_reading *reading) {
    struct lineage chains[MODULES] = {0};
    if (!find_chains(reading, chains)) {
        return false;
    }
    check_sections(reading);
    static const char *const keys[] = {"timeout", "retry", "breaker", "rate_limit", "bulkhead"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        reading_give(reading, keys[i], "none", NULL);
    }
    const struct item *instance = NULL;
    for (enum module module = 0; module < MODULES; module++) {
        struct lineage *chain = &chains[module];
        if (chain->count) {
            instance = instance ? instance : chain->levels[0];
            inherit(reading, module, chain);
            chain->values =
                reading_take_layers(reading, chain->levels, chain->count, modules[module].fields);
        }
        if (chain->count && module == RETRY) {
            read_retry(reading, chain);
        } else if (chain->count && module == CIRCUIT_BREAKER) {
            read_breaker(reading, chain);
        } else if (chain->count && module == THREAD_POOL) {
            read_thread_pool(reading, chain, chains[BULKHEAD].count);
        }
    }
    if (!chains[TIME_LIMITER].count) {
        reading->outside = "timeout";
        reading_find(reading, FINDING_NOTE, instance, "timeout",
                     "no time limiter has this name, so nothing here ends a call that hangs; write "
                     "the HTTP client's timeout beside policy");
    }
    read_order(reading, chains);
    return true;
}

static struct value *row_for(const struct stack_reading *reading, const struct stack_key *field) {
    for (int i = 0; i < reading->value_count; i++) {
        if (reading->values[i]->field == field) {
            return reading->values[i];
        }
    }
    return NULL;
}

/* The keys of a wait act only where they stand together, so the instance gets the whole group. */
static void write_wait(struct stack_reading *reading, struct value *rows,
                       const struct node *const *aimed, bool exponential, bool randomized) {
    bool here = rows[WAIT].item == rows[WAIT].home;
    writing_put(reading, &rows[WAIT], aimed[WAIT]);
    for (int row = EXPONENTIAL; row < WAIT_ROWS; row++) {
        bool on = row < RANDOMIZED ? exponential : randomized;
        if (row == EXPONENTIAL || row == RANDOMIZED) {
            bool inherited = rows[row].home->absent && (here || !on);
            (inherited ? writing_ensure : writing_put_text)(reading, &rows[row],
                                                            on ? "true" : "false");
        } else if (on) {
            writing_put(reading, &rows[row], aimed[row]);
        }
    }
}

static void write_retry(struct stack_reading *reading, struct aim aim, struct value *rows) {
    if (!aim_at(aim, "retry")) {
        writing_ensure(reading, &rows[WAIT_ROWS], "1");
        return;
    }
    const struct node *aimed[WAIT_ROWS] = {[WAIT] = aim_at(aim, "retry.backoff"),
                                           [MULTIPLIER] = aim_at(aim, "retry.multiplier"),
                                           [MAX_WAIT] = aim_at(aim, "retry.max_backoff"),
                                           [FACTOR] = aim_at(aim, "retry.jitter")};
    bool moves_here = aim_changes(aim, "retry.backoff") && rows[WAIT].item != rows[WAIT].home;
    if (moves_here || aim_changes(aim, "retry.multiplier") ||
        aim_changes(aim, "retry.max_backoff") || aim_changes(aim, "retry.jitter")) {
        write_wait(reading, rows, aimed,
                   aimed[MAX_WAIT] || aim_number(aim, "retry.multiplier") != 1, aimed[FACTOR]);
    }
}

static void write_changes(struct stack_reading *reading, struct aim aim) {
    struct value *retry = row_for(reading, retry_fields);
    if (retry) {
        write_retry(reading, aim, retry);
    }
    struct value *breaker = row_for(reading, breaker_fields);
    const struct node *aimed[WAIT_ROWS];
    bool changes = false;
    for (int row = WAIT; row < WAIT_ROWS; row++) {
        aimed[row] = aim_at(aim, breaker_fields[row].key);
        changes |= aim_changes(aim, breaker_fields[row].key);
    }
    if (breaker && changes && aimed[WAIT]) {
        write_wait(reading, breaker, aimed, node_is(aimed[EXPONENTIAL], "true"),
                   node_is(aimed[RANDOMIZED], "true"));
    }
    struct value *limiter = row_for(reading, time_limiter_fields);
    if (limiter && aim_changes(aim, "total_timeout")) {
        writing_put(reading, limiter, aim_at(aim, "total_timeout"));
    }
    struct value *pool = row_for(reading, thread_pool_fields);
    for (int row = 0; pool && !row_for(reading, bulkhead_fields) && row < 2; row++) {
        const char *key = row ? "bulkhead.queue" : "bulkhead.max";
        if (aim_changes(aim, key)) {
            writing_put(reading, &pool[row], aim_at(aim, key));
        }
        /* It does not start with more core threads than threads. */
        if (!row && aim_changes(aim, key) &&
            (!pool[2].item || pool[2].number > aim_number(aim, key))) {
            writing_put(reading, &pool[2], aim_at(aim, key));
        }
    }
}

const struct stack stack_resilience4j = {
    .name = "resilience4j",
    .title = "resilience4j",
    .names = "instance",
    .options = "profile version env",
    .separator = '.',
    .time_step = TIME_MILLISECOND,
    .unknown_key = FINDING_TRAP,
    .gather = spring_gather,
    .list = list,
    .read = read_instance,
    .resolve = spring_resolve,
    .parse_time = spring_parse_time,
    .spell_time = spring_spell_time,
    .write = write_changes,
};
