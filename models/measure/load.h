/* The calls to one thing and their attempts, and those second by second. They are only counted
 * here, and booked in the meters later. A zeroed struct is ready. */
#ifndef MODELS_MEASURE_LOAD_H
#define MODELS_MEASURE_LOAD_H

#include "models/measure/meters.h"

struct load {
    int64_t begun[2], sent[2]; /* since time 0, by whether they are counted */
    sim_time second_ends;

    int64_t begun_booked, sent_booked;     /* of those that are counted */
    int64_t sent_before;                   /* the present second, or its latest booking */
    bool is_split;                         /* the present second has had a booking */
    int64_t in_whole_seconds, most_in_one; /* since the latest booking */
    struct second *by_suffix;
};

static inline int64_t load_calls_begun(const struct load *load) {
    return load->begun[false] + load->begun[true];
}

void load_count_attempt(struct load *load, struct meters *meters, int thing, bool counted,
                        sim_time now);

/* Both must be called before the slice changes, and the first also before the meters are read. */
void load_book_calls(struct load *load, struct meter *present);
void load_book_seconds(struct load *load, struct meters *meters, int thing);

#endif
