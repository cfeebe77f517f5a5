#include "lab/spec/spelling.h"

#include <inttypes.h>
#include <string.h>

#include "lab/spec/path.h"

const char *spelling_of_number(double number, struct arena *arena) {
    return format_quantity((struct quantity){QUANTITY_NUMBER, number}, 15, arena);
}

/* The last digit is rounded up, since a library drops what is short of a whole second. */
static const char *as_bare(sim_time time, sim_time unit, struct arena *arena) {
    sim_time digits = unit > TIME_SECOND ? 1000000 : unit;
    sim_time fraction = (time % unit * digits + unit - 1) / unit;
    char *text = arena_printf(arena, "%" PRId64, digits + fraction);
    for (size_t end = strlen(text); end > 1 && text[end - 1] == '0'; end--) {
        text[end - 1] = '\0';
    }
    return arena_printf(arena, "%" PRId64 "%s%s", time / unit, fraction ? "." : "", text + 1);
}

static const char *as_clock(sim_time time, struct arena *arena) {
    const sim_time day = 24 * TIME_HOUR;
    const char *days = time >= day ? arena_printf(arena, "%d.", (int)(time / day)) : "";
    int ticks = (int)(time % TIME_SECOND / 100);
    const char *fraction = ticks % 10000 ? arena_printf(arena, ".%07d", ticks)
                           : ticks       ? arena_printf(arena, ".%03d", ticks / 10000)
                                         : "";
    return arena_printf(arena, "%s%02d:%02d:%02d%s", days, (int)(time / TIME_HOUR % 24),
                        (int)(time / TIME_MINUTE % 60), (int)(time / TIME_SECOND % 60), fraction);
}

const char *spelling_of_time(sim_time time, enum time_form form, sim_time bare,
                             struct arena *arena) {
    if (form == TIME_BARE) {
        return as_bare(time, bare, arena);
    }
    if (form == TIME_CLOCK) {
        return as_clock(time, arena);
    }
    return form == TIME_WHOLE_UNITS && time % TIME_SECOND
               ? arena_printf(arena, "%" PRId64 "ms", time / TIME_MILLISECOND)
               : format_time(time, arena);
}

/* A time may have been cut to Laravel's whole seconds. A count is the same everywhere, and stays as
 * written even where another key caps it. */
static const struct node *respell(const struct node *written, const struct node *in_force,
                                  bool foreign, struct arena *arena) {
    if (!in_force || in_force->kind != written->kind) {
        return written;
    }
    if (written->kind == NODE_SCALAR) {
        enum quantity_kind kind = in_force->quantity.kind;
        return kind == QUANTITY_TIME || (foreign && kind != QUANTITY_COUNT) ? in_force : written;
    }
    const char *library = node_get_text(in_force, "library");
    foreign |= library && strcmp(library, "none") != 0;
    struct entry *entries = ARENA_NEW(arena, struct entry, written->count);
    int count = 0;
    for (int i = 0; i < written->count; i++) {
        struct entry entry = written->entries[i];
        int twin = !entry.key ? i
                   : foreign  ? node_find_loosely(in_force, entry.key)
                              : node_find(in_force, entry.key);
        if (twin >= 0 && twin < in_force->count) {
            entry.value = respell(entry.value, in_force->entries[twin].value, foreign, arena);
        }
        bool off = node_is(entry.value, "none") || node_is(entry.value, "unlimited");
        if (!foreign || !off) {
            entries[count++] = entry;
        }
    }
    return node_of(arena, written->kind, entries, count);
}

const struct node *spelling_apply(const struct node *written, const struct node *in_force,
                                  struct arena *arena) {
    return respell(written, in_force, false, arena);
}

const char *spelling_at(const struct setup *setup, const char *path, const char *label,
                        struct arena *arena) {
    LOCAL_ARENA(scratch);
    const struct node *tree =
        path_get(setup->written, path, NULL) ? setup->written : setup->in_force;
    const struct node *taken =
        tree ? path_get(spelling_apply(tree, setup->in_force, &scratch), path, NULL) : NULL;
    bool differs = taken && taken->text && strcmp(taken->text, label) != 0;
    return differs ? arena_string(arena, taken->text) : label;
}
