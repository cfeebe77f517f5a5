#include "cli/difference_text.h"

#include "experiments/study/notation.h"

const char *difference_text(enum metric_unit unit, struct interval difference,
                            struct arena *arena) {
    const char *value = notation_change(unit, difference.value, arena);
    if (!(difference.low < difference.high)) {
        return value;
    }
    return arena_printf(arena, "%s (%s to %s)", value, notation_change(unit, difference.low, arena),
                        notation_change(unit, difference.high, arena));
}
