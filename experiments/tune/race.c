#include "experiments/tune/race.h"

#include "experiments/tune/standing.h"

enum {
    FIRST_DEPTH = 4,
    SCOUTED = 8,
    SCAN_PERCENT = 35,
    LEAST_WIDTH = 8,    /* challengers in a round, and as many newcomers */
    MOST_ROUNDS = 400,  /* a large budget makes rounds wider, since each looks at everyone */
    PARENTS = 8,        /* the most promising, around whom newcomers are drawn */
    DRAWS_PER_FIND = 4, /* before a neighbourhood counts as explored */
    MOST_MET = 50000,   /* which bounds the memory */
};

struct race {
    struct field *field;
    int width;
    int entry; /* replications of a newcomer; 0 once no more are wanted */
};

/* True if that is a new candidate, and its first runs are booked. */
static bool enter(const struct race *race, struct position position) {
    struct field *field = race->field;
    if (field_has_met(field, &position) || field_runs_left(field) < race->entry ||
        g_hash_table_size(field->met) >= MOST_MET) {
        return false;
    }
    struct candidate *candidate = field_meet(field, &position);
    return candidate && field_book(field, candidate, race->entry);
}

static void enter_everyone(const struct race *race) {
    const struct experiment *experiment = race->field->experiment;
    for (int64_t i = 1 + experiment->variant_count; i < experiment->point_count; i++) {
        struct arena scratch = {0};
        const int *choices = experiment_point(experiment, i, &scratch).choices;
        struct position position = {0};
        memcpy(position.choices, choices, experiment->axis_count * sizeof *choices);
        enter(race, position);
        arena_release(&scratch);
    }
}

/* Everyone if the runs allow it, else a random sample. The first becomes the leader for now. */
static void scan(struct race *race) {
    struct field *field = race->field;
    int64_t points = field->experiment->sweep_count;
    int64_t runs = MAX(1, MIN(field_runs_left(field) * SCAN_PERCENT / 100, MOST_MET / 2));
    race->entry = (int)CLAMP(runs / points, 1, MIN(2, field->depth));
    enter(race, field->space.near_base);
    if (points <= runs) {
        enter_everyone(race);
    }
    for (int64_t draws = 0; points > runs && field->candidates->len < runs && draws < MOST_MET;
         draws++) {
        enter(race, space_anywhere(&field->space));
    }
    if (field->candidates->len > 0) {
        field->leader = field->candidates->pdata[0];
        field_book(field, field->leader, field->depth);
    }
}

static int compare_promise(const void *a, const void *b) {
    const struct candidate *one = *(struct candidate *const *)a;
    const struct candidate *other = *(struct candidate *const *)b;
    if (one->standing.promise != other->standing.promise) {
        return one->standing.promise > other->standing.promise ? -1 : 1;
    }
    return standings_compare(one, other);
}

static void enter_neighbours(const struct race *race) {
    const struct space *space = &race->field->space;
    for (int axis = 0; axis < space->count; axis++) {
        const struct dimension *dimension = &space->dimensions[axis];
        struct position position = race->field->leader->position;
        int place = dimension->place_of[position.choices[axis]];
        for (int next = MAX(place - 1, 0); next <= place + 1 && next < dimension->count; next++) {
            position.choices[axis] = dimension->choice_at[next];
            enter(race, position);
        }
    }
}

static void enter_newcomers(const struct race *race, const GPtrArray *ranked) {
    struct space *space = &race->field->space;
    const struct position *leader = &race->field->leader->position;
    enter_neighbours(race);
    for (int found = 0, draws = 0; found < race->width && draws < DRAWS_PER_FIND * race->width;
         draws++) {
        const struct candidate *parent =
            ranked->pdata[space_draw(space, MIN(PARENTS, (int)ranked->len))];
        struct position from = space_draw(space, 2) ? *leader : parent->position;
        if (space_draw(space, 4) == 0) {
            from = space_mix(space, parent->position, leader);
        }
        found += enter(race, space_nudge(space, from));
    }
}

/* False if nothing was left that is worth running and affordable. */
static bool run_round(const struct race *race) {
    struct field *field = race->field;
    int64_t before = field->runs;
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(field->candidates, NULL, NULL);
    g_ptr_array_sort(ranked, compare_promise);
    /* Only those at full depth can lead, so the last runs go to few. */
    int64_t places = CLAMP(field_runs_left(field) / (2 * field->depth), 1, race->width);
    for (unsigned i = 0; i < ranked->len && places > 0; i++) {
        struct candidate *candidate = ranked->pdata[i];
        places -=
            candidate->standing.promise > 0 && field_book(field, candidate, 2 * candidate->done);
    }
    if (race->entry > 0) {
        enter_newcomers(race, ranked);
    }
    field_run(field);
    standings_update(field);
    return field->runs > before;
}

static void run_rounds(const struct race *race) {
    field_run(race->field);
    standings_update(race->field);
    while (run_round(race)) {
    }
}

static int stages_from(int depth, int last_depth) {
    return depth >= last_depth ? 1 : 1 + stages_from(2 * depth, last_depth);
}

void race_run(struct field *field, int depth) {
    int64_t limit = field->limit;
    struct race race = {field, (int)MAX(LEAST_WIDTH, field_runs_left(field) / MOST_ROUNDS / 4), 0};
    if (field_runs_left(field) >= 20 * SCOUTED) {
        field_scout(field, SCOUTED);
    }
    field_deepen(field, MIN(FIRST_DEPTH, depth));
    scan(&race);
    /* Leaders come and go while they are cheap. Each stage doubles what it takes to lead. */
    while (field->leader) {
        int stages = stages_from(field->depth, depth);
        race.entry = stages > 1 || field->depth <= FIRST_DEPTH ? race.entry : 0;
        field->limit = field->runs + field_runs_left(field) / stages;
        run_rounds(&race);
        field->limit = limit;
        if (stages == 1 || !field_deepen(field, MIN(2 * field->depth, depth))) {
            break;
        }
    }
}

void race_resume(struct field *field) {
    run_rounds(&(struct race){field, LEAST_WIDTH, 0});
}
