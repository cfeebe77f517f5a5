#include "lab/traces/own_work.h"

#include <math.h>

#include "lab/import/durations.h"
#include "lab/traces/law.h"

enum { SEVERAL = 5 };

/* Work gets a step of its own if it is this share of all, within those bounds. */
#define SMALLEST_SHARE 0.15
#define SHORTEST_STEP (2.0 * TIME_MILLISECOND)
#define ALWAYS_A_STEP (10.0 * TIME_MILLISECOND)

/* Of a shorter pause between a loop's turns, the mean says enough. */
#define SHORT_PAUSE (5.0 * TIME_MILLISECOND)

/* The time between two stages, or at one end. */
struct gap {
    int from, to; /* places, both included */
    sim_time length;
    bool known, at_least;
};

struct mean {
    double sum;
    int count;
};

struct surveyor {
    struct mean spans[WORK_PLACES][WORK_PLACES]; /* of the gaps, by their places */
    double usual[WORK_PLACES];
    struct lengths lengths[WORK_PLACES], doubtful[WORK_PLACES];
    int first_turns[WORK_PLACES];
};

static double mean_of(struct mean mean) {
    return mean.count ? mean.sum / mean.count : 0;
}

static int gaps_of(const struct outline *outline, int number, struct gap *gaps) {
    const struct seen_passage *passage = &outline->passages[number];
    struct gap gap = {.known = !passage->first_turn};
    sim_time from = passage->start;
    int count = 0;
    for (; gap.to < outline->slot_count; gap.to++) {
        struct filling filling = outline_filling(outline, number, gap.to);
        if (filling.to > filling.from) {
            gap.length = passage->stages[filling.from].start - from;
            gaps[count++] = gap;
            from = passage->stages[filling.to - 1].end;
            gap = (struct gap){gap.to + 1, gap.to, .known = true};
        }
    }
    gap.length = passage->end_unknown ? time_max(0, passage->end - from) : passage->end - from;
    gap.at_least = passage->end_unknown;
    gaps[count] = gap;
    return count + !passage->died;
}

/* By the gaps that span only that place; or else it is at most those that begin or end there. */
static double usual_at(const struct surveyor *surveyor, int place, int last) {
    if (surveyor->spans[place][place].count >= SEVERAL) {
        return mean_of(surveyor->spans[place][place]);
    }
    struct mean sides[2] = {0};
    for (int other = 0; other <= last; other++) {
        const struct mean *spans[] = {&surveyor->spans[place][other],
                                      &surveyor->spans[other][place]};
        for (int side = 0; side < 2; side++) {
            sides[side].sum += spans[side]->sum;
            sides[side].count += spans[side]->count;
        }
    }
    return sides[0].count && sides[1].count ? fmin(mean_of(sides[0]), mean_of(sides[1]))
                                            : mean_of(sides[0]) + mean_of(sides[1]);
}

static void choose_places(const struct outline *outline, struct surveyor *surveyor,
                          struct own_work *work) {
    struct gap gaps[WORK_PLACES];
    for (int pass = 0, counted = 0; pass < 2 && counted == 0; pass++) {
        for (int i = 0; i < outline->passage_count; i++) {
            for (int j = gaps_of(outline, i, gaps) - 1; j >= 0; j--) {
                if (pass == 1 || (gaps[j].known && !gaps[j].at_least)) {
                    surveyor->spans[gaps[j].from][gaps[j].to].sum += (double)gaps[j].length;
                    surveyor->spans[gaps[j].from][gaps[j].to].count++;
                    counted += j == 0;
                }
            }
        }
    }
    double all = 0;
    int longest = 0;
    for (int place = 0; place <= outline->slot_count; place++) {
        surveyor->usual[place] = usual_at(surveyor, place, outline->slot_count);
        all += fmax(0, surveyor->usual[place]);
        longest = surveyor->usual[place] > surveyor->usual[longest] ? place : longest;
    }
    bool is_loop = outline->passage_count > 0 && outline->passages[0].first_turn;
    for (int place = 0; place <= outline->slot_count; place++) {
        work->worth_a_step[place] =
            surveyor->usual[place] >= CLAMP(SMALLEST_SHARE * all, SHORTEST_STEP, ALWAYS_A_STEP) ||
            (place == longest && (!is_loop || surveyor->usual[place] >= SHORTEST_STEP / 4.0));
    }
}

/* The places, as bits, whose work a gap holds: the one that it is most like in length, or all that
 * it spans if it is more like their sum. */
static uint64_t places_in(const struct surveyor *surveyor, const struct own_work *work,
                          struct gap gap) {
    double mean = mean_of(surveyor->spans[gap.from][gap.to]);
    uint64_t all = 0;
    uint64_t nearest = 0;
    double distance = INFINITY;
    double sum = 0;
    bool measured = true;
    for (int place = gap.from; place <= gap.to; place++) {
        if (!work->worth_a_step[place]) {
            continue;
        }
        all |= UINT64_C(1) << place;
        sum += surveyor->usual[place];
        measured &= surveyor->spans[place][place].count >= 4 * SEVERAL;
        if (fabs(mean - surveyor->usual[place]) < distance) {
            distance = fabs(mean - surveyor->usual[place]);
            nearest = UINT64_C(1) << place;
        }
    }
    return measured && fabs(mean - sum) < distance ? all : nearest;
}

static uint64_t survey(const struct outline *outline, int number, struct surveyor *surveyor,
                       const struct own_work *work) {
    struct gap gaps[WORK_PLACES];
    uint64_t places[WORK_PLACES];
    int count = gaps_of(outline, number, gaps);
    uint64_t worked = 0;
    sim_time moments = 0;
    int longest = NOWHERE;
    for (int i = 0; i < count; i++) {
        places[i] = places_in(surveyor, work, gaps[i]);
        worked |= places[i];
        if (!places[i]) {
            moments += gaps[i].known ? gaps[i].length : 0;
        } else if (longest == NOWHERE || surveyor->usual[__builtin_ctzll(places[i])] >
                                             surveyor->usual[__builtin_ctzll(places[longest])]) {
            longest = i;
        }
    }
    for (int i = 0; i < count; i++) {
        if (__builtin_popcountll(places[i]) != 1) {
            continue;
        }
        int place = __builtin_ctzll(places[i]);
        sim_time length = gaps[i].length + (i == longest ? moments : 0);
        surveyor->first_turns[place] += i == 0 && outline->passages[number].first_turn;
        (gaps[i].at_least ? lengths_add_at_least : lengths_add)(
            gaps[i].known ? &surveyor->lengths[place] : &surveyor->doubtful[place], length);
    }
    return worked;
}

struct own_work *own_work_of(const struct outline *outline, struct arena *arena) {
    struct own_work *work = ARENA_NEW(arena, struct own_work, 1);
    struct surveyor *surveyor = ARENA_NEW(arena, struct surveyor, 1);
    work->places = ARENA_NEW(arena, uint64_t, outline->passage_count);
    choose_places(outline, surveyor, work);
    for (int i = 0; i < outline->passage_count; i++) {
        work->places[i] = survey(outline, i, surveyor, work);
    }
    for (int place = 0; place <= outline->slot_count; place++) {
        struct lengths *known = &surveyor->lengths[place];
        struct lengths *doubtful = &surveyor->doubtful[place];
        /* The pauses between a loop's turns are spread over all its turns, which are one more. */
        double scale =
            known->count ? (double)known->count / (known->count + surveyor->first_turns[place]) : 1;
        work->worth_a_step[place] &= known->count + doubtful->count > 0;
        work->laws[place] = law_fit(known->count ? known : doubtful, scale);
        double mean = scale * lengths_mean(known);
        if (scale < 1 && mean < SHORT_PAUSE) {
            work->laws[place] =
                (struct random_time){.time = time_round(round_significant(fmax(0, mean), 1))};
        }
        lengths_release(known);
        lengths_release(doubtful);
    }
    return work;
}
