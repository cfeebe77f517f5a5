#include "lab/results/causes.h"

#include <string.h>

#include "lab/figures/notation.h"
#include "lab/figures/phrases.h"

struct cause_list causes_of(struct cause_list all, const char *name) {
    int first = 0;
    while (first < all.count && strcmp(all.items[first].of, name) != 0) {
        first++;
    }
    int end = first;
    while (end < all.count && strcmp(all.items[end].of, name) == 0) {
        end++;
    }
    return (struct cause_list){end - first, end > first ? all.items + first : NULL};
}

double causes_share(struct cause_list causes) {
    double share = 0;
    for (int i = 0; i < causes.count; i++) {
        share += causes.items[i].share;
    }
    return share;
}

bool cause_is_telling(struct cause_list own, int index) {
    const struct cause *cause = &own.items[index];
    return cause->request && index < 3 && (index == 0 || cause->share >= 0.1 * causes_share(own));
}

const char *cause_command(const struct cause *cause, const struct experiment *experiment,
                          const char *point, const char *condition, struct arena *arena) {
    const struct experiment_source *source = &experiment->source;
    bool is_base = strcmp(point, "base") == 0;
    bool is_default = strcmp(condition, "default") == 0;
    return arena_printf(
        arena, "halfopen trace %s%s%s%s%s --replication %d --request %s%s",
        notation_shell_file(source->file, arena), is_base ? "" : " --point ",
        is_base ? "" : notation_shell_word(point, arena), is_default ? "" : " --condition ",
        is_default ? "" : notation_shell_word(condition, arena), cause->replication,
        notation_shell_word(cause->request, arena), settings_options(source->overrides, arena));
}
