#include "models/caller.h"

struct line *caller_line(struct run *run, struct caller *caller, const struct actor *target) {
    if (!caller->lines) {
        caller->lines = ARENA_NEW(&run->arena, struct line *, run->scenario->thing_count);
    }
    struct line **line = &caller->lines[target->index];
    if (!*line) {
        *line = ARENA_NEW(&run->arena, struct line, 1);
        (*line)->older = run->newest_line;
        run->newest_line = *line;
    }
    return *line;
}
