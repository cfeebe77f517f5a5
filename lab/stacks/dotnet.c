/* .NET's standard resilience and hedging handlers, bound to a section of appsettings.json. */
#include <string.h>

#include "lab/spec/spelling.h"
#include "lab/stacks/siblings.h"
#include "lab/stacks/writing.h"

#define TRANSIENT "timeout 5xx throttled 408 429"
#define DAY 86400
#define A_TIMEOUT .lowest = 0.01, .highest = DAY

/* clang-format off */
#define LIMITER_ROWS(at)                                                                           \
    {at "RateLimiter.DefaultRateLimiterOptions.PermitLimit", FORM_COUNT, "1000",                   \
     .key = "bulkhead.max"},                                                                       \
    {at "RateLimiter.DefaultRateLimiterOptions.QueueLimit", FORM_COUNT, "0",                       \
     .key = "bulkhead.queue"}
#define BREAKER_ROWS(at)                                                                           \
    {at "CircuitBreaker.SamplingDuration", FORM_TIME, "00:00:30", "breaker.SamplingDuration",      \
     .lowest = 0.5, .highest = DAY},                                                               \
    {at "CircuitBreaker.FailureRatio", FORM_NUMBER, "0.1", "breaker.FailureRatio", .highest = 1},  \
    {at "CircuitBreaker.MinimumThroughput", FORM_COUNT, "100", "breaker.MinimumThroughput",        \
     .lowest = 2},                                                                                 \
    {at "CircuitBreaker.BreakDuration", FORM_TIME, "00:00:05", "breaker.BreakDuration",            \
     .lowest = 0.5, .highest = DAY}
#define OTHER_ROWS(at)                                                                             \
    {at "RateLimiter.DefaultRateLimiterOptions.QueueProcessingOrder", FORM_UNSUPPORTED,            \
     "OldestFirst 0", .why = "a queue that serves the newest first"},                              \
    {at "RateLimiter.Name " at "CircuitBreaker.Name TotalRequestTimeout.Name", .form = FORM_OTHER}
/* clang-format on */

/* The first rows of both tables. */
enum { TOTAL, ATTEMPT, PERMITS, QUEUE, SAMPLING, COUNT = SAMPLING + 4, DELAY };
enum { BACKOFF_TYPE = DELAY + 1, USE_JITTER, OWN_TIMEOUT = USE_JITTER + 3 };
enum { CONSTANT, LINEAR, EXPONENTIAL };

static const char *const backoff_types[] = {"Constant", "Linear", "Exponential", NULL};

static const struct stack_key standard_fields[] = {
    {"TotalRequestTimeout.Timeout", FORM_TIME, "00:00:30", "total_timeout", A_TIMEOUT},
    {"AttemptTimeout.Timeout", FORM_TIME, "00:00:10", "timeout", A_TIMEOUT},
    LIMITER_ROWS(""),
    BREAKER_ROWS(""),
    {"Retry.MaxRetryAttempts", FORM_RETRIES, "3", "retry.attempts", .lowest = 1},
    {"Retry.Delay", FORM_TIME, "00:00:02", "retry.backoff", .highest = DAY},
    {"Retry.BackoffType", FORM_CHOICE, "Exponential", .choices = backoff_types},
    {"Retry.UseJitter", FORM_BOOL, .fallback = "true"},
    {"Retry.MaxDelay", FORM_TIME, NULL, "retry.max_backoff", .highest = DAY},
    {"Retry.ShouldRetryAfterHeader", FORM_BOOL, "true", .key = "retry.obey_retry_after"},
    {"Timeout.Timeout", FORM_TIME, NULL, "timeout", A_TIMEOUT},
    OTHER_ROWS(""),
    {"Retry.Name AttemptTimeout.Name Timeout.Name", .form = FORM_OTHER},
    {0},
};

static const struct stack_key hedging_fields[] = {
    {"TotalRequestTimeout.Timeout", FORM_TIME, "00:00:30", "total_timeout", A_TIMEOUT},
    {"Endpoint.Timeout.Timeout", FORM_TIME, "00:00:10", "timeout", A_TIMEOUT},
    LIMITER_ROWS("Endpoint."),
    BREAKER_ROWS("Endpoint."),
    {"Hedging.MaxHedgedAttempts", FORM_RETRIES, "1", "hedge.attempts", .lowest = 1, .highest = 10},
    {"Hedging.Delay", FORM_TIME, "00:00:02", .key = "hedge.after"},
    OTHER_ROWS("Endpoint."),
    {"Hedging.Name Endpoint.Timeout.Name", .form = FORM_OTHER},
    {0},
};

static const char *parse_time_span(const char *text, sim_time *time) {
    LOCAL_ARENA(scratch);
    bool days = strspn(text, "0123456789") == strlen(text);
    bool minutes = g_regex_match_simple("^[0-9.]+:[0-9]+$", text, 0, 0);
    bool read =
        days
            ? !parse_time(text, DAY * TIME_SECOND, time, &scratch)
            : g_regex_match_simple("^([0-9]+\\.)?([01]?[0-9]|2[0-3]):", text, 0, 0) &&
                  parse_clock_time(arena_printf(&scratch, "%s%s", text, minutes ? ":0" : ""), time);
    return read ? NULL : "a time such as 00:00:01.500";
}

static const char *spell_time_span(sim_time time, struct arena *arena) {
    return spelling_of_time(time, TIME_CLOCK, 0, arena);
}

static void lay_file(struct stack_reading *reading, GHashTable *index,
                     const struct config_file *file) {
    for (int i = 0; i < file->documents->count; i++) {
        item_lay_over(reading->root, index, file, i, ':', reading->arena);
    }
}

static void gather(struct stack_reading *reading, const struct config_file *const *files,
                   int count) {
    g_autoptr(GHashTable) index = item_index_new();
    reading->root = ARENA_NEW(reading->arena, struct item, 1);
    *reading->root = (struct item){.file = files[0], .line = 1};
    for (int i = 0; i < count; i++) {
        lay_file(reading, index, files[i]);
    }
    const char *profile = reading->request->profile;
    if (!profile) {
        return;
    }
    const char *ending = arena_printf(reading->arena, ".%s.json", profile);
    const struct config_file *own = sibling_read(reading, files, count, ending);
    if (own) {
        lay_file(reading, index, own);
    } else if (g_ascii_strcasecmp(profile, "Production") != 0) {
        reading_find(reading, FINDING_ERROR, reading->root, NULL,
                     "no file beside this one ends in %s; check the profile's name", ending);
    }
}

static bool writes_any(const struct item *section, const struct stack_key *fields, int from) {
    for (const struct stack_key *field = fields + from; field->form < FORM_OTHER; field++) {
        if (item_find(section, field->name)) {
            return true;
        }
    }
    return false;
}

static const struct stack_key *fields_of(const struct item *section) {
    return writes_any(section, hedging_fields, ATTEMPT)  ? hedging_fields
           : writes_any(section, standard_fields, TOTAL) ? standard_fields
                                                         : NULL;
}

static const char *name_of(const struct item *section, struct arena *arena) {
    return section->parent ? item_path(section, ':', arena) : ":";
}

/* The code chooses a section's name, so it is known by its children. */
static void list_within(struct stack_reading *reading, const struct item *item) {
    const struct stack_key *fields = item->first ? fields_of(item) : NULL;
    if (fields) {
        reading_list(reading, name_of(item, reading->arena), NULL);
    }
    ITEM_EACH(child, item) {
        if (fields != hedging_fields) {
            list_within(reading, child);
        }
    }
}

static void list(struct stack_reading *reading) {
    list_within(reading, reading->root);
}

static struct item *section_named(struct stack_reading *reading, struct item *item) {
    const char *name = reading->request->name;
    if (item && item->first && fields_of(item) &&
        (names_match_loosely(name, name_of(item, reading->arena)) ||
         names_match_loosely(name, item_path(item, '.', reading->arena)))) {
        return item;
    }
    struct item *found = NULL;
    for (struct item *child = item_first(item); child && !found; child = item_next(child)) {
        found = section_named(reading, child);
    }
    return found;
}

/* The search is for paths with dots, and for those through a list. */
static struct item *find_section(struct stack_reading *reading) {
    g_auto(GStrv) parts = g_strsplit(reading->request->name, ":", 0);
    struct item *section = reading->root;
    for (char **part = parts; *part; part++) {
        section = item_child(section, *part);
    }
    return section ? section : section_named(reading, reading->root);
}

static void read_retry(struct stack_reading *reading, const struct value *values) {
    const struct value *type = &values[BACKOFF_TYPE];
    bool exponential = type->number == EXPONENTIAL;
    reading_give(reading, "retry.multiplier", exponential ? "2" : "1", type);
    if (type->number == LINEAR) {
        reading_give(reading, "retry.growth", "linear", type);
    }
    reading_give(reading, "retry.jitter",
                 !values[USE_JITTER].on ? "none"
                 : exponential          ? "polly"
                                        : "25%",
                 &values[USE_JITTER]);
    reading_give(reading, "retry.capped", "after_jitter", NULL);
    reading_give_list(reading, "retry.when", TRANSIENT, NULL);
    reading_give(reading, "hedge", "none", NULL);
}

static void read_own_pipeline(struct stack_reading *reading, const struct item *section) {
    static const char *const parts[][2] = {{"TotalRequestTimeout", "total_timeout"},
                                           {"RateLimiter", "bulkhead"},
                                           {"CircuitBreaker", "breaker"},
                                           {"Retry", "retry"}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!item_child(section, parts[i][0])) {
            reading_give(reading, parts[i][1], "none", NULL);
        }
    }
    reading_find(reading, FINDING_NOTE, item_child(section, "Timeout"), NULL,
                 "the standard handler has no such part, so this is taken for a pipeline of your "
                 "own, with only the parts written here and the timeout on each attempt");
}

static void check_start(struct stack_reading *reading, const struct value *values, bool hedges) {
    const struct value *total = &values[TOTAL];
    const struct value *attempt = &values[ATTEMPT];
    const struct value *sampling = &values[SAMPLING];
    if (!total->text || !attempt->text || !sampling->text) {
        return;
    }
    if (attempt->number > total->number) {
        reading_find(reading, FINDING_ERROR, value_place(attempt->item ? attempt : total), NULL,
                     ".NET does not start with an attempt's timeout, %s, above the total, %s",
                     attempt->text, total->text);
    }
    if (sampling->number < 2 * attempt->number) {
        reading_find(reading, FINDING_ERROR, value_place(attempt->item ? attempt : sampling), NULL,
                     ".NET does not start with SamplingDuration, %s, under twice an attempt's "
                     "timeout, %s",
                     sampling->text, attempt->text);
    }
    if (hedges && values[COUNT].number * values[DELAY].number > total->number) {
        reading_find(reading, FINDING_ERROR, value_place(&values[DELAY]), NULL,
                     ".NET does not start with MaxHedgedAttempts times Delay above the total "
                     "timeout, %s",
                     total->text);
    }
}

static bool read_section(struct stack_reading *reading) {
    struct item *section = find_section(reading);
    const struct stack_key *fields = section ? fields_of(section) : NULL;
    if (!fields) {
        return false;
    }
    const struct value *values = reading_take(reading, section, fields);
    bool hedges = fields == hedging_fields;
    reading_give(reading, "breaker.library", "polly", NULL);
    reading_give_list(reading, "breaker.counts", TRANSIENT, NULL);
    reading_give(reading, "bulkhead.wait", "none", NULL);
    if (hedges) {
        reading_give(reading, "retry", "none", NULL);
        reading_give_list(reading, "hedge.when", TRANSIENT " refused", NULL);
    } else {
        reading_give(reading, "bulkhead.wraps", "call", NULL);
        read_retry(reading, values);
    }
    if (!hedges && values[OWN_TIMEOUT].item) {
        read_own_pipeline(reading, section);
    } else {
        check_start(reading, values, hedges);
    }
    for (int i = 0; fields[i].form < FORM_OTHER; i++) {
        const char *text = values[i].text;
        if (fields[i].form == FORM_TIME && text && values[i].on && !strchr(text, ':')) {
            reading_find(reading, FINDING_TRAP, values[i].item, NULL,
                         ".NET takes a bare number for days; write a time such as 00:00:30");
        }
    }
    return true;
}

static void write_changes(struct stack_reading *reading, struct aim aim) {
    struct value *own = reading_value(reading, "Timeout.Timeout");
    if (own && aim_changes(aim, "timeout")) {
        /* Both rows have this key, and only one is in use. */
        struct item *unused =
            own->item ? reading_value(reading, "AttemptTimeout.Timeout")->home : own->home;
        item_remove(unused->parent);
    }
    const struct value *type = reading_value(reading, "Retry.BackoffType");
    if (type && aim_at(aim, "retry")) {
        int aimed = node_is(aim_at(aim, "retry.growth"), "linear") ? LINEAR
                    : aim_number(aim, "retry.multiplier") == 1     ? CONSTANT
                                                                   : EXPONENTIAL;
        writing_ensure(reading, type, backoff_types[aimed]);
        if (aim_changes(aim, "retry.jitter")) {
            writing_put_text(reading, reading_value(reading, "Retry.UseJitter"),
                             aim_at(aim, "retry.jitter") ? "true" : "false");
        }
    }
}

const struct stack stack_dotnet = {
    .name = "dotnet",
    .title = ".NET",
    .names = "section",
    .options = "profile",
    .separator = ':',
    .time_step = TIME_MILLISECOND,
    .unknown_key = FINDING_UNSUPPORTED,
    .gather = gather,
    .list = list,
    .read = read_section,
    .parse_time = parse_time_span,
    .spell_time = spell_time_span,
    .write = write_changes,
};
