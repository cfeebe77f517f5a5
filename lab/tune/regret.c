#include "lab/tune/regret.h"

#include <stdlib.h>

enum { CLOSE_LOOK = 3, MOST_RANKED = 32, FINALIST_PART = 4 };

struct regret regret_begin(const struct nearby *nearby, struct field *field, int64_t allowance) {
    return (struct regret){nearby, field, 0, allowance,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)outlook_free)};
}

void regret_end(struct regret *regret) {
    g_hash_table_destroy(regret->outlooks);
}

int64_t regret_rounds_left(const struct regret *regret) {
    int worlds = regret->nearby->count;
    return worlds > 0 ? (regret->allowance - regret->simulations) / worlds : 0;
}

/* With so many replications, or as many as it had if that cannot be afforded. */
static const struct outlook *look(struct regret *regret, const struct candidate *candidate,
                                  int replications) {
    struct outlook *outlook = g_hash_table_lookup(regret->outlooks, candidate);
    if (!outlook) {
        LOCAL_ARENA(scratch);
        struct point point = field_point(regret->field, candidate, &scratch);
        outlook = outlook_create(regret->nearby, &point, regret->field->first);
        g_hash_table_insert(regret->outlooks, (void *)candidate, outlook);
    }
    if (replications - outlook->done <= regret_rounds_left(regret)) {
        regret->simulations += outlook_extend(outlook, replications, regret->field->runner);
    }
    return outlook;
}

struct lead regret_lead(struct regret *regret, const struct candidate *one,
                        const struct candidate *other, double worth) {
    struct lead lead = {0};
    if (one != other && regret->allowance > 0) {
        lead = outlook_lead(look(regret, one, 1), look(regret, other, 1));
    }
    return lead.mean > worth
               ? outlook_lead(look(regret, one, CLOSE_LOOK), look(regret, other, CLOSE_LOOK))
               : lead;
}

static int distance(const struct space *space, const struct candidate *one,
                    const struct candidate *other) {
    int sum = 0;
    for (int i = 0; i < space->count; i++) {
        const struct dimension *dimension = &space->dimensions[i];
        int from = dimension->place_of[one->position.choices[i]];
        int to = dimension->place_of[other->position.choices[i]];
        sum += from == to ? 0 : MAX(from, to) >= dimension->ranked ? 3 : MIN(abs(from - to), 3);
    }
    return sum;
}

/* Each next one is the farthest from all that came before it. */
static void spread(const struct space *space, GPtrArray *candidates, unsigned count) {
    for (unsigned next = 1; next < count; next++) {
        unsigned farthest = next;
        int widest = -1;
        for (unsigned i = next; i < candidates->len; i++) {
            int nearest = INT_MAX;
            for (unsigned chosen = 0; chosen < next; chosen++) {
                nearest =
                    MIN(nearest, distance(space, candidates->pdata[i], candidates->pdata[chosen]));
            }
            farthest = nearest > widest ? i : farthest;
            widest = MAX(widest, nearest);
        }
        g_ptr_array_insert(candidates, (int)next, g_ptr_array_steal_index(candidates, farthest));
    }
    g_ptr_array_set_size(candidates, (int)count);
}

static int compare_regrets(const void *a, const void *b, void *context) {
    GHashTable *outlooks = context;
    double lead = outlook_lead(g_hash_table_lookup(outlooks, *(void *const *)a),
                               g_hash_table_lookup(outlooks, *(void *const *)b))
                      .mean;
    return (lead < 0) - (lead > 0);
}

static void sort_after(struct regret *regret, GPtrArray *candidates, unsigned count,
                       int replications) {
    for (unsigned i = 0; i < count; i++) {
        look(regret, candidates->pdata[i], replications);
    }
    g_qsort_with_data(candidates->pdata, (int)count, sizeof(void *), compare_regrets,
                      regret->outlooks);
}

void regret_rank(struct regret *regret, GPtrArray *candidates) {
    unsigned count =
        (unsigned)CLAMP(regret_rounds_left(regret) / 3, 1, MIN(candidates->len, MOST_RANKED));
    spread(&regret->field->space, candidates, count);
    if (count > 1) {
        sort_after(regret, candidates, count, 1);
        sort_after(regret, candidates, MAX(count / FINALIST_PART, 2), CLOSE_LOOK);
    }
}
