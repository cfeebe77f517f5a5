#include "lab/tune/field.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/figures/notation.h"
#include "lab/spec/arrays.h"
#include "lab/stacks/rewrite.h"
#include "lab/study/safeguard.h"
#include "lab/tune/objective.h"
#include "sim/memory.h"

/* Candidates whose scenarios are held at one time. */
enum { BATCH = 64 };

/* Replications after which a backlog or a cut sample is taken to be no accident. */
enum { ENOUGH_TO_DOUBT = 4 };

static struct candidate *new_candidate(struct field *field, int64_t number) {
    struct arena *arena = &field->arena;
    struct candidate *candidate = ARENA_NEW(arena, struct candidate, 1);
    int conditions = field->experiment->condition_count;
    candidate->number = number;
    candidate->trials = ARENA_NEW(arena, struct trial *, conditions);
    candidate->scenarios = ARENA_NEW(arena, struct scenario, conditions);
    return candidate;
}

static void free_trials(const struct field *field, struct candidate *candidate) {
    for (int i = 0; i < field->experiment->condition_count; i++) {
        trial_free(candidate->trials[i]);
    }
}

static struct candidate *other_point(struct field *field, int64_t number) {
    for (unsigned i = 0; i < field->others->len; i++) {
        struct candidate *other = field->others->pdata[i];
        if (other->number == number) {
            return other;
        }
    }
    struct candidate *other = new_candidate(field, number);
    g_ptr_array_add(field->others, other);
    return other;
}

static void track(struct field *field, const char *metric) {
    if (metric) {
        objective_track(metric, NULL, field->metrics, &field->arena);
    }
}

static void add_constraints(struct field *field, const struct check *check, bool safeguard) {
    track(field, check->metric);
    track(field, notation_success_beside(check->metric, &field->arena));
    struct candidate *other = check->other == NO_POINT ? NULL : other_point(field, check->other);
    for (int i = 0; i < field->experiment->condition_count; i++) {
        if (check_covers(check, i)) {
            field->constraints[field->constraint_count++] =
                (struct constraint){check, i, other, safeguard};
        }
    }
}

static unsigned hash_position(const void *key) {
    const struct position *position = key;
    unsigned hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(position->choices); i++) {
        hash = hash * 1000003 + (unsigned)position->choices[i];
    }
    return hash;
}

static int same_position(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct position)) == 0;
}

struct field *field_create(const struct experiment *experiment, struct space space,
                           struct runner *runner, struct diagnostics *diagnostics) {
    struct field *field = memory_alloc(1, sizeof *field);
    *field = (struct field){
        .experiment = experiment,
        .runner = runner,
        .diagnostics = diagnostics,
        .space = space,
        .first = MAX_REPLICATIONS, /* beyond any that a study uses, which keeps those fresh */
        .metrics = g_ptr_array_new(),
        .others = g_ptr_array_new(),
        .candidates = g_ptr_array_new(),
        .met = g_hash_table_new(hash_position, same_position),
    };
    struct safeguards safeguards = safeguards_of(experiment, &field->arena);
    field->constraints =
        ARENA_NEW(&field->arena, struct constraint,
                  (experiment->check_count + safeguards.count) * experiment->condition_count);
    for (int i = 0; i < experiment->condition_count; i++) {
        LOCAL_ARENA(scratch);
        objective_track(experiment->objective.metric,
                        experiment_scenario(experiment, BASE_POINT, i, &scratch), field->metrics,
                        &field->arena);
    }
    for (int i = 0; i < experiment->check_count; i++) {
        if (experiment->checks[i].point == BASE_POINT) {
            add_constraints(field, &experiment->checks[i], false);
        }
    }
    for (int i = 0; i < safeguards.count; i++) {
        add_constraints(field, &safeguards.checks[i], true);
    }
    return field;
}

void field_destroy(struct field *field) {
    g_ptr_array_extend_and_steal(field->candidates, field->others);
    for (unsigned i = 0; i < field->candidates->len; i++) {
        free_trials(field, field->candidates->pdata[i]);
    }
    g_ptr_array_unref(field->candidates);
    g_ptr_array_unref(field->metrics);
    g_hash_table_destroy(field->met);
    arena_release(&field->arena);
    free(field);
}

int64_t field_runs_left(const struct field *field) {
    return field->broken ? 0 : MAX(field->limit - field->runs, 0);
}

bool field_has_met(const struct field *field, const struct position *position) {
    struct position normal = space_normal(&field->space, *position);
    return g_hash_table_contains(field->met, &normal);
}

struct point field_point(const struct field *field, const struct candidate *candidate,
                         struct arena *arena) {
    return candidate->number == NO_POINT
               ? space_point(&field->space, &candidate->position, arena)
               : experiment_point(field->experiment, candidate->number, arena);
}

static struct setup setup_of(const struct field *field, const struct candidate *candidate,
                             int condition, struct arena *arena) {
    struct point point = field_point(field, candidate, arena);
    return point_setup(field->experiment, &point, condition, arena);
}

static bool makes_sense(const struct field *field, const struct position *position) {
    struct candidate candidate = {NO_POINT, .position = *position};
    bool sound = true;
    for (int i = 0; sound && i < field->experiment->condition_count; i++) {
        LOCAL_ARENA(scratch);
        sound = setup_of(field, &candidate, i, &scratch).scenario != NULL;
    }
    LOCAL_ARENA(scratch);
    return sound && !rewrite_settings(field->experiment,
                                      field_point(field, &candidate, &scratch).set, &scratch)
                         .refusal;
}

struct candidate *field_meet(struct field *field, const struct position *position) {
    struct position normal = space_normal(&field->space, *position);
    position = &normal;
    if (field_has_met(field, position)) {
        return g_hash_table_lookup(field->met, position);
    }
    struct candidate *candidate = NULL;
    if (makes_sense(field, position)) {
        candidate = new_candidate(field, NO_POINT);
        candidate->position = *position;
        candidate->readings = ARENA_NEW(&field->arena, struct reading, field->constraint_count);
        g_ptr_array_add(field->candidates, candidate);
    }
    g_hash_table_insert(field->met, arena_copy(&field->arena, position, 1, sizeof *position),
                        candidate);
    return candidate;
}

bool field_book(struct field *field, struct candidate *candidate, int replications) {
    int more = MIN(replications, field->depth) - candidate->wanted;
    if (more <= 0 || more > field_runs_left(field)) {
        return false;
    }
    candidate->wanted += more;
    field->runs += more;
    return true;
}

bool field_deepen(struct field *field, int depth) {
    if ((int64_t)(depth - field->depth) * (field->others->len + 1) > field_runs_left(field)) {
        return false;
    }
    field->depth = depth;
    for (unsigned i = 0; i < field->others->len; i++) {
        field_book(field, field->others->pdata[i], depth);
    }
    if (field->leader) {
        field_book(field, field->leader, depth);
    }
    return true;
}

int field_count_warnings(struct field *field, struct candidate *candidate) {
    if (!field->base_warnings) {
        struct warning_list found = warnings_find(&field->experiment->base, NULL, &field->arena);
        field->base_warnings = arena_copy(&field->arena, &found, 1, sizeof found);
    }
    if (!candidate->reviewed) {
        LOCAL_ARENA(scratch);
        struct setup setup = setup_of(field, candidate, DEFAULT_CONDITION, &scratch);
        struct warning_list found = warnings_find(&setup, NULL, &scratch);
        for (int i = 0; i < found.count; i++) {
            candidate->warnings +=
                !FIND_NAMED(field->base_warnings->items, field->base_warnings->count, code,
                            found.items[i].code);
        }
        candidate->reviewed = true;
    }
    return candidate->warnings;
}

struct check_result constraint_judge(const struct experiment *experiment,
                                     const struct constraint *constraint, const struct figures *own,
                                     const struct figures *other, struct arena *arena) {
    return constraint->safeguard ? safeguard_judge(constraint->check, own, other, arena)
                                 : check_judge(experiment, constraint->check, constraint->condition,
                                               own, other, arena);
}

struct check_result field_judge(const struct field *field, const struct candidate *candidate,
                                int constraint, struct arena *arena) {
    const struct constraint *rule = &field->constraints[constraint];
    struct check_result result = constraint_judge(
        field->experiment, rule, trial_figures(candidate->trials[rule->condition]),
        rule->other ? trial_figures(rule->other->trials[rule->condition]) : NULL, arena);
    result.condition = field->experiment->conditions[rule->condition].name;
    result.other =
        rule->other ? experiment_point(field->experiment, rule->other->number, arena).name : NULL;
    return result;
}

static void take_readings(struct field *field, struct candidate *candidate, struct arena *scratch) {
    const struct experiment *experiment = field->experiment;
    struct estimate *parts = ARENA_NEW(scratch, struct estimate, experiment->condition_count);
    for (int i = 0; i < experiment->condition_count; i++) {
        parts[i] = objective_of(experiment->objective.metric, &candidate->scenarios[i],
                                trial_figures(candidate->trials[i]), scratch);
    }
    candidate->objective = objective_mean(experiment, parts, scratch);
    if (candidate->objective.deviations) {
        candidate->objective.deviations =
            arena_copy(&field->arena, candidate->objective.deviations,
                       candidate->objective.replications, sizeof(float));
    }
    for (int i = 0; candidate->readings && i < field->constraint_count; i++) {
        const struct constraint *rule = &field->constraints[i];
        struct reading *reading = &candidate->readings[i];
        reading->estimate =
            objective_find(trial_figures(candidate->trials[rule->condition]), rule->check->metric);
        reading->worst_miss = NAN;
        bool enough = candidate->done >= CLAMP(field->depth, 2, ENOUGH_TO_DOUBT);
        if (rule->check->worst || enough) {
            struct check_result result = field_judge(field, candidate, i, scratch);
            reading->worst_miss =
                result.verdict == VERDICT_FAILED ? fabs(result.margin.value) : NAN;
            reading->doubted = enough && result.verdict == VERDICT_UNDECIDED &&
                               result.replications_needed == 0 &&
                               !(result.margin.low * result.margin.high <= 0);
        }
    }
}

static void explain_failure(struct field *field, const struct candidate *candidate, int condition,
                            struct run_failure failure, struct arena *arena) {
    const struct experiment *experiment = field->experiment;
    struct point point = field_point(field, candidate, arena);
    struct setup setup = setup_of(field, candidate, condition, arena);
    run_failure_explain(&failure, experiment->source.file, &setup,
                        arena_printf(arena, "at point %s under condition %s", point.name,
                                     experiment->conditions[condition].name),
                        field->diagnostics);
    field->broken = true;
}

/* They all want the same number of replications. */
static void run_batch(struct field *field, struct candidate *const *batch, int count) {
    LOCAL_ARENA(scratch);
    int conditions = field->experiment->condition_count;
    struct trial **trials = ARENA_NEW(&scratch, struct trial *, count * conditions);
    for (int i = 0; i < count * conditions; i++) {
        struct candidate *candidate = batch[i / conditions];
        int condition = i % conditions;
        candidate->scenarios[condition] = *setup_of(field, candidate, condition, &scratch).scenario;
        if (!candidate->trials[condition]) {
            candidate->trials[condition] = trial_create(&candidate->scenarios[condition],
                                                        (const char *const *)field->metrics->pdata,
                                                        (int)field->metrics->len, field->first);
        }
        trials[i] = candidate->trials[condition];
    }
    struct run_failure failure;
    if (!trials_extend(field->runner, trials, count * conditions, batch[0]->wanted, &failure)) {
        explain_failure(field, batch[failure.batch / conditions], failure.batch % conditions,
                        failure, &scratch);
    }
    for (int i = 0; i < count; i++) {
        batch[i]->done = batch[i]->wanted;
        take_readings(field, batch[i], &scratch);
    }
}

static void run_booked(struct field *field, const GPtrArray *list) {
    for (unsigned next = 0; next < list->len && !field->broken; next++) {
        const struct candidate *first = list->pdata[next];
        struct candidate *batch[BATCH];
        int count = 0;
        for (unsigned i = next; first->done < first->wanted && i < list->len && count < BATCH;
             i++) {
            struct candidate *candidate = list->pdata[i];
            if (candidate->done < candidate->wanted && candidate->wanted == first->wanted) {
                batch[count++] = candidate;
            }
        }
        if (count > 0) {
            run_batch(field, batch, count);
        }
    }
}

void field_run(struct field *field) {
    run_booked(field, field->others);
    run_booked(field, field->candidates);
}

void field_scout(struct field *field, int replications) {
    struct candidate *base = new_candidate(field, BASE_POINT);
    base->wanted = replications;
    field->runs += replications;
    run_batch(field, &base, 1);
    /* The mildest of those that are worse than the mean: not a calm one, and not a freak. */
    int chosen = 0;
    double least = INFINITY;
    for (int i = 0; !field->broken && i < replications; i++) {
        double pull = objective_pull(&base->objective, i);
        double harm = -objective_sign(field->experiment) * pull;
        if (harm > 0 && harm < least) {
            least = harm;
            chosen = i;
        }
    }
    field->first += chosen;
    free_trials(field, base);
}
