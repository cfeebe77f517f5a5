#include "lab/diagnose/review.h"

#include <string.h>

#include "lab/spec/path.h"

void review_open(struct review *review) {
    review->scenario = review->setup->scenario;
    review->things = review->scenario->things;
    review->thing_count = review->scenario->thing_count;
    review->staged = ARENA_NEW(&review->arena, struct thing, review->thing_count);
    review_list_sites(review);
    review->links = links_of(review->scenario, &review->arena);
    review->notes = review->figures ? review->figures->notes : (struct note_list){0};
    review->found = g_array_sized_new(false, false, sizeof(struct warning), 1);
}

static gint by_line(gconstpointer a, gconstpointer b) {
    return ((const struct warning *)a)->line - ((const struct warning *)b)->line;
}

struct warning_list review_close(struct review *review) {
    g_autoptr(GArray) found = review->found;
    g_array_sort(found, by_line);
    arena_release(&review->arena);
    return (struct warning_list){(int)found->len, arena_copy(review->results, found->data,
                                                             found->len, sizeof(struct warning))};
}

bool review_has_warned(const struct review *review, const char *code, const char *path_prefix) {
    size_t length = strlen(path_prefix);
    for (guint i = 0; i < review->found->len; i++) {
        const struct warning *warning = &g_array_index(review->found, struct warning, i);
        if (strcmp(warning->code, code) == 0 && strncmp(warning->path, path_prefix, length) == 0 &&
            (length == 0 || warning->path[length] == '\0' || warning->path[length] == '.')) {
            return true;
        }
    }
    return false;
}

void review_warn(struct review *review, const char *code, const char *path, const char *format,
                 ...) {
    if (review_has_warned(review, code, path)) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct warning warning = {.code = code,
                              .path = arena_string(review->results, path),
                              .message = arena_string(review->results, message)};
    path_get(review->setup->written, path, &warning.line);
    g_array_append_val(review->found, warning);
}

const bool *review_reach(struct review *review, int thing, unsigned kinds,
                         enum link_direction direction) {
    return links_follow(review->scenario, review->links, thing, kinds, direction, &review->arena);
}

double review_figure(struct review *review, int thing, const char *metric) {
    const struct estimate *estimate =
        review->figures ? figures_find(review->figures, review_path(review, thing, metric)) : NULL;
    return estimate ? estimate->value : NAN;
}

double review_arrivals(struct review *review, int thing) {
    const char *metric = review->things[thing].kind == THING_JOB ? "dispatched" : "requests";
    return review_figure(review, thing, metric) * review->scenario->replications;
}

/* The first note that does not come before those of that subject and kind. */
static int first_about(struct note_list all, int kind, int subject) {
    int first = 0;
    for (int end = all.count; first < end;) {
        int middle = (first + end) / 2;
        struct note_key key = all.items[middle].key;
        if (key.subject < subject || (key.subject == subject && key.kind < kind)) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

struct note_list notes_about(struct note_list all, enum note_kind kind, int subject) {
    int first = first_about(all, kind, subject), end = first_about(all, (int)kind + 1, subject);
    return (struct note_list){end - first, end > first ? all.items + first : NULL};
}

void note_sum_add(struct note_sum *sum, const struct note *note) {
    sum->count += (double)note->count;
    sum->commonest = !sum->commonest || note->count > sum->commonest->count ? note : sum->commonest;
}

struct note_sum notes_sum(struct note_list all, enum note_kind kind, int subject, int detail) {
    struct note_sum sum = {0};
    struct note_list notes = notes_about(all, kind, subject);
    FOR_EACH_NOTE(notes) {
        if (detail < 0 || note->key.detail == detail) {
            note_sum_add(&sum, note);
        }
    }
    return sum;
}

const char *review_path(struct review *review, int thing, const char *keys) {
    return SAY(review, "%s.%s", say_name(review, thing), keys);
}

const char *review_first_key(struct review *review, const char *parent, const char *keys) {
    const struct node *settings = path_get(review->setup->in_force, parent, NULL);
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    const char *first = NULL;
    for (char **name = names; *name; name++) {
        const struct node *value = node_get(settings, *name);
        bool is_better = first ? node_is_nothing(node_get(settings, first)) : value != NULL;
        first = value && is_better ? *name : first;
    }
    return first ? SAY(review, "%s.%s", parent, first) : NULL;
}

const struct node *review_written(struct review *review, const char *path) {
    const char *key = say_key(path), *above = SAY(review, "%.*s", (int)(key - path - 1), path);
    const struct node *parent = path_get(review->setup->written, above, NULL);
    int index = node_find_loosely(parent, key);
    const struct entry *entry = index < 0 ? NULL : &parent->entries[index];
    return !entry || (entry->origin.imported && g_str_has_suffix(entry->origin.option, " default"))
               ? NULL
               : entry->value;
}

struct quantity review_value(const struct review *review, const char *path) {
    const struct node *node = path ? path_get(review->setup->in_force, path, NULL) : NULL;
    node = node && node->kind == NODE_LIST && node->count > 0 ? node->entries[0].value : node;
    struct quantity value = {QUANTITY_NONE, NAN};
    /* One that follows from other keys has only its text. */
    if (node && node->text && !node->quantity.kind) {
        quantity_split(node->text, &value.number);
    }
    return node && node->quantity.kind ? node->quantity : value;
}

/* Single precision first, so that no machine's last digits can tip the rounding. */
const char *say_quantity(struct review *review, enum quantity_kind kind, double number) {
    return format_quantity((struct quantity){kind, (float)MIN(number, 1e30)}, 3, &review->arena);
}

const char *say_count(struct review *review, double count, const char *noun) {
    const char *number =
        say_quantity(review, count >= 100 ? QUANTITY_COUNT : QUANTITY_NUMBER, count);
    return SAY(review, "%s %s%s", number, noun, strcmp(number, "1") ? "s" : "");
}

const char *say_key(const char *path) {
    return strrchr(path, '.') + 1;
}

const char *say_setting(struct review *review, const char *path) {
    struct quantity value = review_value(review, path);
    return value.kind ? SAY(review, "%s of %s", say_key(path),
                            say_quantity(review, value.kind, value.number))
                      : say_key(path);
}
