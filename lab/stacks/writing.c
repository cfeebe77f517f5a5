#include "lab/stacks/writing.h"

#include <math.h>
#include <string.h>

#include "lab/spec/spelling.h"

/* A single attempt is no retry, whatever its other keys say. */
static bool is_off(const char *key, const struct node *node) {
    bool repeats = key && (!strcmp(key, "retry") || !strcmp(key, "hedge"));
    return node_is_nothing(node) || node_is(node, "unlimited") ||
           (repeats && node_is(node_get(node, "attempts"), "1"));
}

static const struct node *at_key(const struct node *node, const char *key) {
    g_auto(GStrv) parts = g_strsplit(key, ".", 0);
    for (char **part = parts; *part; part++) {
        node = node_get(node, *part);
    }
    return is_off(NULL, node) ? NULL : node;
}

const struct node *aim_at(struct aim aim, const char *key) {
    return at_key(aim.to, key);
}

double aim_number(struct aim aim, const char *key) {
    const struct node *node = aim_at(aim, key);
    return node ? node->quantity.number : 0;
}

static bool list_has(const struct node *list, const char *word) {
    for (int i = 0; list && word && i < list->count; i++) {
        if (node_is(list->entries[i].value, word)) {
            return true;
        }
    }
    return false;
}

bool aim_lists(struct aim aim, const char *key, const char *word) {
    return list_has(aim_at(aim, key), word);
}

static bool lists_all_of(const struct node *list, const struct node *other) {
    for (int i = 0; i < other->count; i++) {
        if (!list_has(list, other->entries[i].value->text)) {
            return false;
        }
    }
    return true;
}

static const char *difference(const char *key, const struct node *one, const struct node *other,
                              struct arena *arena) {
    if (one == other || is_off(key, one) || is_off(key, other)) {
        return is_off(key, one) == is_off(key, other) ? NULL : "";
    }
    if (one->kind != other->kind) {
        return "";
    }
    if (one->kind == NODE_SCALAR) {
        double gap = fabs(one->quantity.number - other->quantity.number);
        bool near = one->quantity.kind && other->quantity.kind && gap < 1e-12;
        return near || node_is(one, other->text) ? NULL : "";
    }
    if (one->kind == NODE_LIST && key && (!strcmp(key, "when") || !strcmp(key, "counts"))) {
        return lists_all_of(one, other) && lists_all_of(other, one) ? NULL : "";
    }
    if (one->kind == NODE_LIST && one->count != other->count) {
        return "";
    }
    for (int i = 0; i < one->count + other->count * (one->kind == NODE_MAP); i++) {
        const char *part = (i < one->count ? one->entries[i] : other->entries[i - one->count]).key;
        const char *found =
            part ? difference(part, node_get(one, part), node_get(other, part), arena)
                 : difference(NULL, one->entries[i].value, other->entries[i].value, arena);
        if (found) {
            return part ? arena_printf(arena, "%s%s%s", part, *found ? "." : "", found) : "";
        }
    }
    return NULL;
}

const char *settings_difference(const struct node *one, const struct node *other,
                                struct arena *arena) {
    return difference(NULL, one, other, arena);
}

bool aim_changes(struct aim aim, const char *key) {
    LOCAL_ARENA(scratch);
    const char *last = strrchr(key, '.');
    bool changes =
        difference(last ? last + 1 : key, at_key(aim.from, key), at_key(aim.to, key), &scratch);
    return changes;
}

void writing_put_text(struct stack_reading *reading, const struct value *value, const char *text) {
    struct item *home = value->home;
    if (value->item == home && !g_strcmp0(value->text, text) && home->change == ITEM_KEPT) {
        return;
    }
    /* ${NAME:default} keeps its name, as long as the default is what counts. */
    const char *colon =
        home->text && g_str_has_prefix(home->text, "${") ? strchr(home->text, ':') : NULL;
    if (colon && value->text && !strcmp(colon, arena_printf(reading->arena, ":%s}", value->text))) {
        text =
            arena_printf(reading->arena, "%.*s:%s}", (int)(colon - home->text), home->text, text);
    }
    item_set(home, text);
}

void writing_ensure(struct stack_reading *reading, const struct value *value, const char *text) {
    if (g_strcmp0(value->text, text) != 0) {
        writing_put_text(reading, value, text);
    }
}

void writing_put_list(struct stack_reading *reading, const struct value *value,
                      const char *spaced_words) {
    g_auto(GStrv) words = g_strsplit(spaced_words, " ", 0);
    item_set(value->home, NULL);
    for (char **word = words; *word; word++) {
        if (**word) {
            item_set(item_append(value->home, reading->arena), arena_string(reading->arena, *word));
        }
    }
}

void writing_put(struct stack_reading *reading, const struct value *value,
                 const struct node *node) {
    struct arena *arena = reading->arena;
    enum form form = value->field->form;
    if (!node && !(value->field->flags & FIELD_ZERO_IS_NONE)) {
        item_remove(value->home);
        return;
    }
    if (node && node->kind == NODE_LIST && form == FORM_WORDS) {
        item_set(value->home, NULL);
        for (int i = 0; i < node->count; i++) {
            item_set(item_append(value->home, arena), node->entries[i].value->text);
        }
    }
    if (node && node->kind != NODE_SCALAR) {
        return;
    }
    double number = node ? node->quantity.number : 0;
    const char *text = node ? node->text : "0";
    if (form == FORM_TIME) {
        sim_time time = time_of_seconds(number);
        text = reading->stack->spell_time(time, arena);
    } else if (form == FORM_PERCENT) {
        text = spelling_of_number(number * 100, arena);
    } else if (form == FORM_COUNT || form == FORM_RETRIES) {
        text = spelling_of_number(number - (form == FORM_RETRIES), arena);
    } else if (form == FORM_NUMBER && parse_number(text, &(double){0}, arena)) {
        text = spelling_of_number(number, arena);
    }
    writing_put_text(reading, value, text);
}

void writing_apply(struct stack_reading *reading, struct aim aim) {
    for (int i = 0; i < reading->value_count; i++) {
        const struct value *value = reading->values[i];
        const char *key = value->field->key;
        const char *dot = key ? strchr(key, '.') : NULL;
        /* What goes away whole is the stack's own matter. */
        bool gone =
            dot && !aim_at(aim, arena_printf(reading->arena, "%.*s", (int)(dot - key), key));
        if (key && !gone && aim_changes(aim, key)) {
            writing_put(reading, value, aim_at(aim, key));
        }
    }
    if (reading->stack->write) {
        reading->stack->write(reading, aim);
    }
}
