#include "lab/tune/choice.h"

#include <math.h>

#include "lab/tune/objective.h"
#include "lab/tune/plateau.h"
#include "lab/tune/standing.h"

/* In the mean of the nearby worlds, a gain that is worth a step. */
#define WORTH_A_STEP 0.002

enum { MOST_CLOSE = 400, TRIES_FOR_A_KIND = 3, FULL_LOOKS_LEFT = 8 };

struct chooser {
    struct field *field;
    struct regret *regret;
    double comfortable;
    struct candidate *kept;
};

static double comfort_of(const struct chooser *chooser, const struct candidate *candidate) {
    return MIN(candidate->standing.clearance, chooser->comfortable);
}

static void take_most_comfortable(struct chooser *chooser) {
    const struct field *field = chooser->field;
    for (unsigned i = 0; i < field->candidates->len; i++) {
        struct candidate *candidate = field->candidates->pdata[i];
        double lead = comfort_of(chooser, candidate) - comfort_of(chooser, chooser->kept);
        if (candidate->done == field->depth &&
            standing_is_within(candidate, standings_tolerance(field) / 2) &&
            (lead > 0 || (lead == 0 && standings_compare(candidate, chooser->kept) < 0))) {
            chooser->kept = candidate;
        }
    }
}

/* Any other move must be shown to cost little, so noise counts against it. */
static double tolerance_for(const struct field *field, const struct candidate *candidate) {
    double tolerance = standings_tolerance(field);
    return candidate->done < field->depth
               ? tolerance
               : fmax(tolerance - standings_noise(field, candidate), tolerance / 4);
}

/* A change to base must earn its place: by more than the tolerance, and by more than noise. */
static double slack_for(const struct field *field, const struct candidate *candidate) {
    double tolerance = standings_tolerance(field);
    double widest =
        objective_unit(field->experiment) == UNIT_SHARE ? WIDEST_SHARE_TOLERANCE : 2 * tolerance;
    return fmin(tolerance + 2 * standings_noise(field, candidate), widest);
}

typedef double leniency(const struct field *, const struct candidate *);

/* Whether the candidate, which may be null, is about as good after so many replications. */
static bool stays_close(struct field *field, struct candidate *candidate, int replications,
                        leniency *allowed) {
    /* A search of all policies has many settings to put back, so when runs are short a clear case
     * is not followed to the end. */
    bool hurried = !field->space.size && field_runs_left(field) < FULL_LOOKS_LEFT * field->depth;
    while (candidate && candidate->done < replications) {
        double tolerance = candidate->done > 0 ? allowed(field, candidate) : 0;
        if (standing_is_clear(candidate, tolerance) &&
            (hurried || !standing_is_within(candidate, tolerance))) {
            break;
        }
        if (!field_book(field, candidate, MAX(2 * candidate->done, 2))) {
            return false;
        }
        field_run(field);
        standings_update(field);
    }
    return candidate && standing_is_within(candidate, allowed(field, candidate));
}

static bool is_as_sound(const struct chooser *chooser, struct candidate *candidate) {
    return candidate && field_count_warnings(chooser->field, candidate) <=
                            field_count_warnings(chooser->field, chooser->kept);
}

static bool may_replace(const struct chooser *chooser, struct candidate *candidate,
                        leniency *allowed) {
    return is_as_sound(chooser, candidate) &&
           stays_close(chooser->field, candidate, chooser->field->depth, allowed) &&
           comfort_of(chooser, candidate) >= comfort_of(chooser, chooser->kept);
}

/* The others that look about as good, the best first. */
static GPtrArray *list_close(const struct chooser *chooser) {
    const struct field *field = chooser->field;
    GPtrArray *close = g_ptr_array_new();
    for (unsigned i = 0; i < field->candidates->len; i++) {
        struct candidate *candidate = field->candidates->pdata[i];
        if (candidate != chooser->kept && candidate->done > 0 &&
            standing_is_within(candidate, standings_tolerance(field))) {
            g_ptr_array_add(close, candidate);
        }
    }
    g_ptr_array_sort(close, standings_compare_pointed);
    g_ptr_array_set_size(close, MIN((int)close->len, MOST_CLOSE));
    return close;
}

/* A breaker that can never open may score as well as any, but is no advice. */
static void shed_warnings(struct chooser *chooser) {
    struct field *field = chooser->field;
    g_autoptr(GPtrArray) close = list_close(chooser);
    for (unsigned i = 0; i < close->len && field_count_warnings(field, chooser->kept) > 0; i++) {
        if (field_count_warnings(field, close->pdata[i]) < chooser->kept->warnings &&
            may_replace(chooser, close->pdata[i], tolerance_for)) {
            chooser->kept = close->pdata[i];
        }
    }
}

static void take_least_regret(struct chooser *chooser) {
    g_autoptr(GPtrArray) close = list_close(chooser);
    for (unsigned i = close->len; i-- > 0;) {
        struct candidate *candidate = close->pdata[i];
        if (candidate->done < 2 || !is_as_sound(chooser, candidate)) {
            g_ptr_array_remove_index(close, i);
        }
    }
    g_ptr_array_insert(close, 0, chooser->kept);
    regret_rank(chooser->regret, close);
    for (unsigned i = 0; i < close->len && close->pdata[i] != chooser->kept; i++) {
        if (regret_lead(chooser->regret, close->pdata[i], chooser->kept, WORTH_A_STEP).mean >
                WORTH_A_STEP &&
            may_replace(chooser, close->pdata[i], tolerance_for)) {
            chooser->kept = close->pdata[i];
            return;
        }
    }
}

static bool try_step(struct chooser *chooser, int axis, int place) {
    struct field *field = chooser->field;
    const struct dimension *dimension = &field->space.dimensions[axis];
    /* Enough is left to see what each return to base would cost. */
    int reserve = 2;
    for (int i = 0; i < field->space.count; i++) {
        reserve += 2 * (chooser->kept->position.choices[i] != field->space.dimensions[i].base);
    }
    if (place < 0 || place >= dimension->count || regret_rounds_left(chooser->regret) <= reserve) {
        return false;
    }
    struct position position =
        space_switch(&field->space, chooser->kept->position, axis, dimension->choice_at[place]);
    struct candidate *candidate = field_meet(field, &position);
    bool better =
        is_as_sound(chooser, candidate) && stays_close(field, candidate, 2, tolerance_for) &&
        regret_lead(chooser->regret, candidate, chooser->kept, WORTH_A_STEP).mean > WORTH_A_STEP &&
        may_replace(chooser, candidate, tolerance_for);
    chooser->kept = better ? candidate : chooser->kept;
    return better;
}

/* Along each axis in turn, for as long as that holds better. */
static void step_towards_less_regret(struct chooser *chooser) {
    const struct space *space = &chooser->field->space;
    for (int axis = 0; axis < space->count; axis++) {
        const struct dimension *dimension = &space->dimensions[axis];
        int from = dimension->place_of[chooser->kept->position.choices[axis]];
        if (!space_is_open(space, &chooser->kept->position, axis)) {
            continue;
        }
        for (int direction = -1, moved = 0; from < dimension->ranked && !moved && direction <= 1;
             direction += 2) {
            for (int place = from + direction; try_step(chooser, axis, place); place += direction) {
                moved++;
            }
        }
        for (int word = dimension->ranked; word < dimension->count; word++) {
            try_step(chooser, axis, word);
        }
    }
}

static void try_return(struct chooser *chooser, const struct candidate *holding,
                       const struct position *position) {
    struct candidate *candidate = field_meet(chooser->field, position);
    if (may_replace(chooser, candidate, slack_for) &&
        !lead_matters(regret_lead(chooser->regret, holding, candidate, WIDEST_SHARE_TOLERANCE))) {
        chooser->kept = candidate;
    }
}

/* Tries the kept settings with that choice, and then the best few others that have it. */
static void try_kind(struct chooser *chooser, const struct candidate *holding, int axis,
                     int choice) {
    struct position position =
        space_switch(&chooser->field->space, chooser->kept->position, axis, choice);
    try_return(chooser, holding, &position);
    g_autoptr(GPtrArray) close = list_close(chooser);
    for (unsigned i = 0, tries = 0; i < close->len && tries < TRIES_FOR_A_KIND &&
                                    chooser->kept->position.choices[axis] != choice;
         i++) {
        const struct candidate *candidate = close->pdata[i];
        if (candidate->position.choices[axis] == choice) {
            try_return(chooser, holding, &candidate->position);
            tries++;
        }
    }
}

/* Another kind of policy takes new code, where another number takes only a setting. So it must earn
 * its place against base's kind, and a hedge against a retry too. */
static void return_to_kinds(struct chooser *chooser, const struct candidate *holding) {
    const struct space *space = &chooser->field->space;
    for (int axis = 0; !space->size && axis < space->count; axis++) {
        const struct dimension *dimension = &space->dimensions[axis];
        const uint16_t *kept = chooser->kept->position.choices;
        if (dimension->policy->edits[0] && kept[axis] != dimension->base) {
            try_kind(chooser, holding, axis, dimension->base);
        }
        kept = chooser->kept->position.choices;
        if (dimension->policy->edits[0] && dimension->policy->flags & POLICY_REPEATS &&
            kept[axis] > dimension->base + 1) {
            try_kind(chooser, holding, axis, kept[axis] - 1);
        }
    }
}

/* All of a thing's settings at once, since some make sense only together; then one by one. */
static void return_to_base(struct chooser *chooser) {
    const struct space *space = &chooser->field->space;
    const struct candidate *holding = chooser->kept;
    struct position position = holding->position;
    for (int axis = 0; axis < space->count; axis++) {
        position.choices[axis] = (uint16_t)space->dimensions[axis].base;
        if (axis + 1 == space->count ||
            space->dimensions[axis + 1].family != space->dimensions[axis].family) {
            try_return(chooser, holding, &position);
            position = chooser->kept->position;
        }
    }
    return_to_kinds(chooser, holding);
    /* One return may make another harmless. */
    for (const struct candidate *before = NULL; before != chooser->kept;) {
        before = chooser->kept;
        for (int axis = 0; axis < space->count; axis++) {
            position = chooser->kept->position;
            position.choices[axis] = (uint16_t)space->dimensions[axis].base;
            if (space->size || space->axes[axis].base.set.path) {
                try_return(chooser, holding, &position);
            }
        }
    }
}

static void step_back_from_cliffs(struct chooser *chooser) {
    struct field *field = chooser->field;
    field->limit -= field->depth; /* for the last look */
    struct position position = plateau_centre(field, chooser->kept->position);
    field->limit += field->depth;
    struct candidate *centre = field_meet(field, &position);
    if (may_replace(chooser, centre, tolerance_for) &&
        standing_is_within(centre, standings_tolerance(field) / 2) &&
        regret_lead(chooser->regret, chooser->kept, centre, WORTH_A_STEP).mean <= WORTH_A_STEP) {
        chooser->kept = centre;
    }
}

struct candidate *choice_make(struct field *field, struct regret *regret, double comfortable) {
    struct chooser chooser = {field, regret, comfortable, field->leader};
    take_most_comfortable(&chooser);
    int64_t for_returns = field_runs_left(field) * 2 / 3;
    field->limit -= for_returns;
    shed_warnings(&chooser);
    take_least_regret(&chooser);
    step_towards_less_regret(&chooser);
    field->limit += for_returns;
    return_to_base(&chooser);
    step_back_from_cliffs(&chooser);
    return chooser.kept;
}
