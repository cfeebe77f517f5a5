/* Laravel's config/queue.php and config/horizon.php, as JSON that the application printed: each in
 * a file of its own, or both under the keys `queue` and `horizon`. */
#include <math.h>
#include <string.h>

#include "lab/spec/spelling.h"
#include "lab/spec/suggest.h"
#include "lab/stacks/writing.h"

enum { RETRY_AFTER, DEFAULT_QUEUE, BLOCK_FOR };

static const struct stack_key connection_fields[] = {
    {"retry_after", FORM_TIME, "60", "retry_after", .lowest = 1},
    {"queue", FORM_WORDS, .fallback = "default"},
    {"block_for", .form = FORM_NUMBER},
    {"*", .form = FORM_OTHER},
    {0},
};

enum {
    MAX_PROCESSES,
    PROCESSES,
    MIN_PROCESSES,
    QUEUES,
    BALANCE,
    SLEEP,
    TIMEOUT,
    BACKOFF,
    CONNECTION
};

static const struct stack_key supervisor_fields[] = {
    {"maxProcesses", FORM_COUNT, .fallback = "1"},
    {"processes", .form = FORM_COUNT},
    {"minProcesses", FORM_COUNT, "1", .lowest = 1},
    {"queue", FORM_WORDS, .key = "queues"},
    {"balance", FORM_WORDS, .fallback = "off"},
    {"sleep", FORM_TIME, "3", .key = "sleep"},
    {"timeout", FORM_TIME, "60", "timeout", .flags = FIELD_ZERO_IS_NONE},
    {"backoff", FORM_WORDS, .fallback = "0"},
    {"connection", FORM_WORDS, .flags = FIELD_LISTED},
    {"tries", FORM_COUNT, "0", .key = "tries"},
    {"rest", FORM_UNSUPPORTED, "0", .why = "a rest between jobs; add it to pickup"},
    {"maxTime maxJobs", FORM_NOTED, "0", .why = "is left out: a worker never retires here"},
    {"autoScalingStrategy balanceMaxShift balanceCooldown memory nice force workersName name",
     .form = FORM_OTHER},
    {0},
};

/* A fraction is lost, except in a sleep of less than a second. */
static const char *parse_seconds(const char *text, sim_time *time) {
    LOCAL_ARENA(scratch);
    bool read = !parse_number(text, &(double){0}, &scratch) &&
                !parse_time(text, TIME_SECOND, time, &scratch);
    *time -= *time > TIME_SECOND ? *time % TIME_SECOND : 0;
    return read ? NULL : "a number of seconds";
}

static const char *spell_seconds(sim_time time, struct arena *arena) {
    return spelling_of_time(time, TIME_BARE, TIME_SECOND, arena);
}

/* What `file`.php has at the key. */
static struct item *config(const struct stack_reading *reading, const char *file, const char *key) {
    struct item *found = NULL;
    ITEM_EACH(document, reading->root) {
        struct item *item = item_child(item_child(document, file), key);
        item = item ? item : item_child(document, key);
        found = item ? item : found;
    }
    return found;
}

static const char *environment_name(const struct stack_reading *reading) {
    return reading->request->profile ? reading->request->profile : "production";
}

static struct item *find_environment(const struct stack_reading *reading) {
    ITEM_EACH(environment, config(reading, "horizon", "environments")) {
        if (environment->key &&
            g_pattern_match_simple(environment->key, environment_name(reading))) {
            return environment;
        }
    }
    return NULL;
}

static bool has_workers(const struct item *connection) {
    const char *driver = item_text(connection, "driver");
    return !strcmp(driver, "redis") || !strcmp(driver, "database") ||
           !strcmp(driver, "beanstalkd") || !strcmp(driver, "sqs") ||
           (*driver && item_child(connection, "retry_after"));
}

static void list(struct stack_reading *reading) {
    const struct item *sections[] = {find_environment(reading),
                                     config(reading, "horizon", "defaults")};
    for (int i = 0; i < 2; i++) {
        ITEM_EACH(supervisor, sections[i]) {
            bool is_one =
                item_child(supervisor, "connection") ||
                item_child(item_child(sections[1], supervisor->key ? supervisor->key : ""),
                           "connection");
            reading_list(reading, is_one && supervisor->key ? supervisor->key : "", NULL);
        }
    }
    ITEM_EACH(connection, config(reading, "queue", "connections")) {
        reading_list(reading, connection->key && has_workers(connection) ? connection->key : "",
                     NULL);
    }
}

static const struct value *read_connection(struct stack_reading *reading, struct item *connection,
                                           bool sleeps) {
    const struct value *values = reading_take(reading, connection, connection_fields);
    if (!strcmp(item_text(connection, "driver"), "sqs")) {
        reading_withdraw(reading, "retry_after");
        reading_find(reading, FINDING_NOTE, connection, "retry_after",
                     "SQS goes by its queue's visibility timeout; write that as retry_after");
    }
    if (values[BLOCK_FOR].item && sleeps) {
        reading_find(
            reading, FINDING_UNSUPPORTED, values[BLOCK_FOR].item, NULL,
            "halfopen cannot simulate workers that both block and sleep; with a sleep of 0 it can");
    }
    return values;
}

/* PHP merges lists by position, so a short list keeps the tail of a longer one in `defaults`. */
static void keep_tail(struct stack_reading *reading, struct value *value,
                      const struct item *defaults) {
    const struct item *inherited = item_child(defaults, value->field->name);
    if (!inherited || value->item == inherited || !inherited->is_list || !value->item->is_list) {
        return;
    }
    const char *const *longer = item_words(inherited, reading->arena);
    unsigned own = g_strv_length((char **)value->words);
    if (g_strv_length((char **)longer) > own) {
        memcpy((void *)longer, value->words, own * sizeof *longer);
        value->words = longer;
        reading_find(reading, FINDING_TRAP, value->item, NULL,
                     "lists merge by position, so this one keeps %s from defaults", longer[own]);
    }
}

static void give_backoff(struct stack_reading *reading, const struct value *backoff) {
    g_autoptr(GPtrArray) times = g_ptr_array_new();
    for (const char *const *word = backoff->words; *word; word++) {
        sim_time time = 0;
        if (parse_seconds(*word, &time)) {
            reading_find(reading, FINDING_ERROR, backoff->item, NULL,
                         "Laravel does not take '%s' here; write a number of seconds", *word);
        }
        g_ptr_array_add(times, (void *)format_time(time - time % TIME_SECOND, reading->arena));
    }
    if (times->len < 2) {
        reading_give(reading, "backoff", times->len ? times->pdata[0] : "0s", backoff);
        return;
    }
    g_ptr_array_add(times, NULL);
    struct value *list = arena_copy(reading->arena, backoff, 1, sizeof *backoff);
    list->words = (const char *const *)times->pdata;
    reading_give_value(reading, "backoff", list);
    list->words = backoff->words;
}

static const struct value *processes_of(const struct value *values) {
    bool own_older = values[PROCESSES].item == values[PROCESSES].home;
    return &values[values[PROCESSES].item && (own_older || !values[MAX_PROCESSES].item)
                       ? PROCESSES
                       : MAX_PROCESSES];
}

static void read_pool(struct stack_reading *reading, const struct value *values,
                      const struct value *queues) {
    const struct value *most = processes_of(values);
    const char *balance = values[BALANCE].text ? values[BALANCE].text : "";
    bool pool_each = !strcmp(balance, "simple") || !strcmp(balance, "auto");
    bool scales = strcmp(balance, "simple") != 0 && values[MIN_PROCESSES].number < most->number;
    reading_give_value(reading, "workers", most);
    reading_give_value(reading, "queues", queues);
    if (most->text && !most->on) {
        reading_find(reading, FINDING_ERROR, most->item, NULL,
                     "Horizon starts no supervisor with 0");
    } else if (pool_each && queues->words[0] && queues->words[1]) {
        reading_find(reading, FINDING_UNSUPPORTED, values[BALANCE].item, NULL,
                     "each queue has workers of its own, so write a pool for each, with its queues "
                     "and workers beside policy");
    } else if (pool_each && scales) {
        reading_find(reading, FINDING_UNSUPPORTED, values[BALANCE].item, NULL,
                     "halfopen cannot simulate Horizon's scaling, only all %s workers at all times",
                     most->text);
    } else if (scales) {
        reading_find(
            reading, FINDING_NOTE, value_place(&values[MIN_PROCESSES]), "workers",
            "Horizon keeps only %s while the queues are empty; here all %s are always there",
            values[MIN_PROCESSES].text, most->text);
    }
}

static void read_supervisor(struct stack_reading *reading, struct item *own,
                            struct item *defaults) {
    struct item *const layers[] = {own, defaults};
    struct value *values = reading_take_layers(reading, layers, 2, supervisor_fields);
    keep_tail(reading, &values[QUEUES], defaults);
    keep_tail(reading, &values[BACKOFF], defaults);
    give_backoff(reading, &values[BACKOFF]);
    const char *name = values[CONNECTION].text ? values[CONNECTION].text : "";
    struct item *connection = item_child(config(reading, "queue", "connections"), name);
    if (!connection) {
        reading_find(reading, FINDING_ERROR, value_place(&values[CONNECTION]), NULL,
                     "the connection '%s' is not in these files; add what config/queue.php has",
                     name);
        return;
    }
    const struct value *queue = read_connection(reading, connection, values[SLEEP].on);
    read_pool(reading, values, *values[QUEUES].words ? &values[QUEUES] : &queue[DEFAULT_QUEUE]);
    if (queue[RETRY_AFTER].text && values[TIMEOUT].text &&
        (!values[TIMEOUT].on || values[TIMEOUT].number >= queue[RETRY_AFTER].number)) {
        reading_find(reading, FINDING_TRAP, value_place(&values[TIMEOUT]), "retry_after",
                     "%s does not end a job before retry_after, %s, so a slow one runs twice",
                     values[TIMEOUT].text, queue[RETRY_AFTER].text);
    }
}

static bool read_name(struct stack_reading *reading) {
    const char *name = reading->request->name;
    struct item *environment = find_environment(reading);
    struct item *defaults = item_child(config(reading, "horizon", "defaults"), name);
    const struct item *environments = config(reading, "horizon", "environments");
    if (defaults && !environment) {
        struct suggestion suggestion = {.word = environment_name(reading)};
        ITEM_EACH(other, environments) {
            suggestion_offer(&suggestion, other->key ? other->key : "");
        }
        reading_find(reading, FINDING_ERROR, environments ? environments : defaults, NULL,
                     "Horizon starts nothing in the environment %s; for profile, %s",
                     suggestion.word, suggestion_hint(&suggestion, "add one", reading->arena));
        return true;
    }
    if (defaults || item_child(environment, name)) {
        read_supervisor(reading, item_reach_child(environment, name, reading->arena), defaults);
        return true;
    }
    struct item *connection = item_child(config(reading, "queue", "connections"), name);
    if (connection && has_workers(connection)) {
        reading_give_value(reading, "queues",
                           &read_connection(reading, connection, true)[DEFAULT_QUEUE]);
    }
    return connection && has_workers(connection);
}

static void write_changes(struct stack_reading *reading, struct aim aim) {
    const struct value *values = reading_value(reading, supervisor_fields[0].name);
    if (!values) {
        return;
    }
    if (aim_changes(aim, "workers")) {
        writing_put(reading, processes_of(values), aim_at(aim, "workers"));
    }
    if (aim_changes(aim, "workers") && aim_number(aim, "workers") < values[MIN_PROCESSES].number) {
        writing_put(reading, &values[MIN_PROCESSES], aim_at(aim, "workers"));
    }
    const struct node *backoff = aim_at(aim, "backoff");
    if (!backoff || !aim_changes(aim, "backoff")) {
        return;
    }
    g_autoptr(GString) seconds = g_string_new(NULL);
    for (int i = 0; i < MAX(backoff->count, 1); i++) {
        const struct node *time = backoff->count ? backoff->entries[i].value : backoff;
        g_string_append_printf(seconds, "%s ",
                               spelling_of_number(time->quantity.number, reading->arena));
    }
    const char *text = g_strchomp(arena_string(reading->arena, seconds->str));
    (backoff->count ? writing_put_list : writing_put_text)(reading, &values[BACKOFF], text);
}

static const char *original(const struct item *item, const char *value, struct arena *arena) {
    const char *path = item_path(item, '.', arena);
    bool of_queue = g_str_has_prefix(path, "queue.") || g_str_has_prefix(path, "connections.");
    return arena_printf(arena, "in config/%s.php: '%s' => %s,", of_queue ? "queue" : "horizon",
                        item->key, g_strdelimit(arena_string(arena, value), "\"", '\''));
}

const struct stack stack_laravel = {
    .name = "laravel",
    .title = "Laravel",
    .names = "connection or supervisor",
    .options = "profile",
    .separator = '.',
    .spread = true,
    .time_step = TIME_SECOND,
    .unknown_key = FINDING_TRAP,
    .list = list,
    .read = read_name,
    .parse_time = parse_seconds,
    .spell_time = spell_seconds,
    .write = write_changes,
    .original = original,
};
