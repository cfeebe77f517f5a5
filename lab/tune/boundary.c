#include "lab/tune/boundary.h"

#include <math.h>

#include "lab/spec/node_text.h"

enum { QUICK_LOOK = 4, MOST_TIMES_THE_FILE = 32 };

/* A close call at one level gets replications until it has simulated so many requests. */
#define REQUESTS_FOR_A_CLOSE_CALL 1.5e6

/* A search looks many times, and seeks the very place where it is easiest to be wrong. So it asks
 * for this much more than a 95% interval. */
#define WARINESS 1.4

/* How close the levels come: for the nearest boundary, and for the others. */
#define FINE 1.02
#define COARSE 1.1

/* From the level that holds to the one that fails, for the nearest boundary. */
#define NARROW_ENOUGH 1.045

static const double outwards[] = {1.4, 2, 4, 8, 16};

enum finding { HOLDS, IN_DOUBT, FAILS };

struct probe {
    struct level level;
    struct world *world; /* null for the value as written */
    bool collapsed;      /* a run did not complete */
};

struct approach {
    struct world *written;
    const struct fact *fact;
    const bool *conditions;
    enum direction direction;
    struct runner *runner;
    int replications; /* the file's */
    bool broke;       /* some check has been seen to fail */
    GPtrArray *probes;
    struct arena *arena;
};

/* At least 1, in either direction. */
static double reach_of(const struct approach *approach, struct level level) {
    return approach->direction == DIRECTION_UP ? level.factor : 1 / level.factor;
}

static double rounded(double number, const char *format) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, number), NULL);
}

/* At a round value about that far out. Null if the fact cannot go there. */
static struct probe *probe_at(const struct approach *approach, double reach) {
    struct quantity written = approach->fact->value->quantity;
    double factor = approach->direction == DIRECTION_UP ? reach : 1 / reach;
    factor = approach->fact->most > 0 ? fmin(factor, approach->fact->most) : factor;
    double number = written.kind ? written.number : 1;
    double moved = written.kind == QUANTITY_COUNT
                       ? fmax(round(number * factor), 1)
                       : rounded(number * factor, written.kind ? "%.3g" : "%.2g");
    factor = (written.kind == QUANTITY_SHARE ? fmin(moved, 1) : moved) / number;
    for (unsigned i = 0; i < approach->probes->len; i++) {
        struct probe *probe = approach->probes->pdata[i];
        if (probe->level.factor == factor) {
            return probe;
        }
    }
    struct probe probe = {
        {factor, fact_scaled(approach->fact, factor, approach->arena)}, NULL, false};
    probe.world = probe.level.value ? world_move(approach->written, approach->fact->label, factor,
                                                 approach->conditions)
                                    : NULL;
    if (!probe.world) {
        return NULL;
    }
    g_ptr_array_add(approach->probes, arena_copy(approach->arena, &probe, 1, sizeof probe));
    return approach->probes->pdata[approach->probes->len - 1];
}

static enum finding read_result(const struct check *check, const struct check_result *result) {
    struct interval margin = result->margin;
    double spare = check_wants_less(check) ? -margin.value : margin.value;
    double noise =
        WARINESS * (margin.value > 0 ? margin.value - margin.low : margin.high - margin.value);
    if (fabs(spare) < noise) {
        return IN_DOUBT;
    }
    /* A check may be undecided for other reasons than noise, though its figure is clear. */
    return result->verdict == VERDICT_PASSED                                ? HOLDS
           : result->verdict == VERDICT_FAILED || (spare < 0 && noise >= 0) ? FAILS
                                                                            : IN_DOUBT;
}

/* With `least` replications, and more while it is in doubt, up to `most`. */
static enum finding examine(const struct approach *approach, struct probe *probe,
                            const struct boundary *boundary, int least, int most) {
    for (int replications = least; probe->world; replications = MIN(2 * replications, most)) {
        struct check_result result;
        probe->collapsed =
            probe->collapsed || !world_judge(probe->world, boundary->check, boundary->condition,
                                             &replications, approach->runner, &result);
        if (probe->collapsed) {
            return FAILS;
        }
        enum finding finding = read_result(boundary->check, &result);
        bool hopeless = result.verdict == VERDICT_UNDECIDED && result.replications_needed == 0;
        if (finding != IN_DOUBT || replications >= most ||
            (hopeless && replications >= approach->replications)) {
            return finding;
        }
    }
    return HOLDS;
}

static enum finding glance(const struct approach *approach, struct probe *probe,
                           const struct boundary *boundary, int most) {
    return examine(approach, probe, boundary, MIN(QUICK_LOOK, approach->replications), most);
}

/* Two levels, of which only the outer one is worse than some finding. */
struct bracket {
    struct probe *inner, *outer;
};

/* Goes outwards from `from`, to `farthest` at most. Without `outer` if it finds nothing worse. */
static struct bracket walk_out(const struct approach *approach, const struct boundary *boundary,
                               struct probe *from, enum finding bearable, double farthest,
                               int most) {
    for (size_t i = 0; i < G_N_ELEMENTS(outwards) && outwards[i] <= farthest; i++) {
        struct probe *probe = probe_at(approach, outwards[i]);
        if (probe && reach_of(approach, probe->level) > reach_of(approach, from->level)) {
            if (glance(approach, probe, boundary, most) > bearable) {
                return (struct bracket){from, probe};
            }
            from = probe;
        }
    }
    return (struct bracket){from, NULL};
}

static struct bracket narrow(const struct approach *approach, const struct boundary *boundary,
                             struct bracket bracket, enum finding bearable, double ratio,
                             int most) {
    while (bracket.outer) {
        double inner = reach_of(approach, bracket.inner->level);
        double outer = reach_of(approach, bracket.outer->level);
        struct probe *middle =
            outer > ratio * inner ? probe_at(approach, sqrt(inner * outer)) : NULL;
        if (!middle || middle == bracket.inner || middle == bracket.outer) {
            break;
        }
        *(glance(approach, middle, boundary, most) > bearable ? &bracket.outer : &bracket.inner) =
            middle;
    }
    return bracket;
}

/* Most levels get only a quick look, which can miss a rare collapse. So the last that holds must
 * also hold on the file's replications, or the search begins again with what it has learnt. That is
 * spared for a check that outlasts another. */
static void locate(const struct approach *approach, struct boundary *boundary, double farthest,
                   double ratio, int most) {
    struct bracket bracket;
    do {
        bracket = walk_out(approach, boundary, approach->probes->pdata[0], HOLDS, farthest, most);
        bracket = narrow(approach, boundary, bracket, HOLDS, ratio, most);
    } while ((bracket.outer || !approach->broke) &&
             examine(approach, bracket.inner, boundary, approach->replications, most) != HOLDS);
    boundary->holds_to = bracket.inner->level;
    boundary->fails_at = bracket.outer ? bracket.outer->level : (struct level){0};
    if (bracket.outer && glance(approach, bracket.outer, boundary, most) == IN_DOUBT) {
        bracket = walk_out(approach, boundary, bracket.outer, IN_DOUBT, 2 * farthest, most);
        bracket = narrow(approach, boundary, bracket, IN_DOUBT, ratio, most);
        boundary->fails_at = bracket.outer ? bracket.outer->level : boundary->fails_at;
    }
}

/* Takes more replications for as long as too much is left in doubt. */
static void pin_down(const struct approach *approach, struct boundary *boundary, double farthest) {
    int most = (int)CLAMP(REQUESTS_FOR_A_CLOSE_CALL / (1 + approach->written->requests),
                          approach->replications, MOST_TIMES_THE_FILE * approach->replications);
    for (int replications = approach->replications;; replications = MIN(4 * replications, most)) {
        locate(approach, boundary, farthest, FINE, replications);
        if (!boundary->fails_at.value || replications == most) {
            return;
        }
        if (reach_of(approach, boundary->fails_at) <
            NARROW_ENOUGH * reach_of(approach, boundary->holds_to)) {
            return;
        }
    }
}

/* Under the conditions in which something moves. */
static struct boundaries list_passed(const struct world *written, const bool *conditions,
                                     struct arena *arena) {
    const struct experiment *experiment = written->experiment;
    struct boundaries boundaries = {.items =
                                        ARENA_NEW(arena, struct boundary, written->check_count)};
    const struct check_result *result = written->checks;
    for (int i = 0; i < experiment->check_count * experiment->condition_count; i++) {
        struct boundary boundary = {&experiment->checks[i / experiment->condition_count],
                                    .condition = i % experiment->condition_count};
        if (world_has_check(boundary.check, written->point, boundary.condition) &&
            result++->verdict == VERDICT_PASSED &&
            (!conditions || conditions[boundary.condition])) {
            boundaries.items[boundaries.count++] = boundary;
        }
    }
    return boundaries;
}

/* Heavy loads are slow to simulate, so it looks only one step beyond the first failure. */
static double how_far_to_look(struct approach *approach, struct boundaries boundaries) {
    size_t last = G_N_ELEMENTS(outwards) - 1;
    for (size_t step = 0; step < last; step++) {
        struct probe *probe = probe_at(approach, outwards[step]);
        for (int i = 0; probe && i < boundaries.count; i++) {
            if (glance(approach, probe, &boundaries.items[i], approach->replications) == FAILS) {
                approach->broke = true;
                return outwards[step + 1];
            }
        }
    }
    return outwards[last];
}

static int compare_boundaries(const void *a, const void *b, void *approach) {
    const struct boundary *one = a;
    const struct boundary *other = b;
    double gap = reach_of(approach, one->holds_to) - reach_of(approach, other->holds_to);
    gap = gap != 0 ? gap : reach_of(approach, one->fails_at) - reach_of(approach, other->fails_at);
    return (gap > 0) - (gap < 0);
}

/* Leaves those that were found, in order, and one for each check. */
static void tidy(struct approach *approach, struct boundaries *boundaries) {
    int found = 0;
    for (int i = 0; i < boundaries->count; i++) {
        if (boundaries->items[i].fails_at.value) {
            boundaries->items[found++] = boundaries->items[i];
        }
    }
    g_qsort_with_data(boundaries->items, found, sizeof(struct boundary), compare_boundaries,
                      approach);
    boundaries->count = 0;
    for (int i = 0; i < found; i++) {
        bool known = false;
        for (int j = 0; j < boundaries->count; j++) {
            known |= boundaries->items[j].check == boundaries->items[i].check;
        }
        boundaries->items[boundaries->count] = boundaries->items[i];
        boundaries->count += !known;
    }
}

struct boundaries boundaries_find(struct world *written, const struct fact *fact,
                                  const bool *conditions, enum direction direction,
                                  struct runner *runner, struct arena *arena) {
    int replications = written->experiment->base.scenario->replications;
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    struct probe origin = {{1, node_to_line(fact->value, arena)}, NULL, false};
    g_ptr_array_add(probes, &origin);
    struct approach approach = {written,      fact,  conditions, direction, runner,
                                replications, false, probes,     arena};
    struct boundaries boundaries = list_passed(written, conditions, arena);
    double farthest = how_far_to_look(&approach, boundaries);
    for (int i = 0; i < boundaries.count; i++) {
        locate(&approach, &boundaries.items[i], farthest, COARSE, replications);
    }
    tidy(&approach, &boundaries);
    for (int i = 0;
         i < boundaries.count && (i == 0 || reach_of(&approach, boundaries.items[i].holds_to) <
                                                reach_of(&approach, boundaries.items[0].holds_to));
         i++) {
        pin_down(&approach, &boundaries.items[i], farthest);
    }
    tidy(&approach, &boundaries);
    for (unsigned i = 1; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        double reach = reach_of(&approach, probe->level);
        if (reach < farthest * COARSE &&
            (!boundaries.tried_to.value || reach > reach_of(&approach, boundaries.tried_to))) {
            boundaries.tried_to = probe->level;
        }
        world_free(probe->world);
    }
    return boundaries;
}
