/* The ground around the leader: how far each setting can move alone and stay about as good. */
#ifndef LAB_TUNE_PLATEAU_H
#define LAB_TUNE_PLATEAU_H

#include "lab/tune/field.h"

enum range_end { EDGE_NONE, EDGE_LOWEST, EDGE_HIGHEST };

/* Values are indexes into those of the axis. */
struct leeway {
    int choice;
    int lowest, highest; /* the numbers between these are about as good; -1 if no number is */
    int word_count;
    const int *words;    /* the values that are no numbers and about as good */
    bool open;           /* the axis has an effect; if not, nothing else is set */
    bool everywhere;     /* every value is */
    enum range_end edge; /* `choice` is the last number on that side, so a better may lie beyond */
    bool cut_short;      /* the budget ended before the range did */
};

/* Moves the settings that differ from base's away from the cliffs, to the middles of their ranges.
 */
struct position plateau_centre(struct field *field, struct position position);

/* One for each axis. */
const struct leeway *plateau_survey(struct field *field, const struct candidate *centre,
                                    struct arena *arena);

#endif
