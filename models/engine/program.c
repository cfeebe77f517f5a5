#include "models/engine/program.h"

#include "models/client/call.h"
#include "models/core/blocks.h"
#include "models/core/parallel.h"
#include "models/jobs/job.h"
#include "models/jobs/throttle.h"
#include "models/server/cpu.h"
#include "models/shared/cache.h"
#include "models/shared/limit.h"
#include "models/shared/lock.h"

/* Who performs each kind of step, but for `work` and `end`. */
static op_performer *const performers[] = {
    [STEP_CALL] = call_step,       [STEP_REQUIRE_CLOSED] = require_closed_step,
    [STEP_ENQUEUE] = enqueue_step, [STEP_LIMIT] = limit_step,
    [STEP_LOCK] = lock_step,       [STEP_GROUP] = group_step,
    [STEP_ONE_OF] = one_of_step,   [STEP_PARALLEL] = parallel_step,
    [STEP_CACHE] = cache_step,
};

static const struct op last_op = {.kind = OP_END, .result = &result_ok};

struct namesake {
    uint64_t key;
    uint64_t seen;
    struct namesake *older;
};

struct compiler {
    struct run *run;
    uint64_t key;
    struct namesake *newest;
    int owner, steps; /* that have been compiled */
    bool is_job;
    struct op *outermost, *innermost; /* of a job's middleware */
};

/* A step without a name is known by what it does, and by how many like it came before. So other
 * steps can be added around it, or moved, and its draws stay the same. */
static uint64_t step_key(struct compiler *compiler, const struct step *step) {
    if (step->name) {
        return random_key_named(compiler->key, step->name);
    }
    uint64_t key = random_bits(~compiler->key, step->kind);
    if (step->thing != NO_THING) {
        key = random_key_named(key, compiler->run->scenario->things[step->thing].name);
    }
    struct namesake *namesake = compiler->newest;
    while (namesake && namesake->key != key) {
        namesake = namesake->older;
    }
    if (!namesake) {
        namesake = ARENA_NEW(&compiler->run->arena, struct namesake, 1);
        *namesake = (struct namesake){key, 0, compiler->newest};
        compiler->newest = namesake;
    }
    return random_bits(key, namesake->seen++);
}

static struct op *new_op(struct run *run, struct op op) {
    return arena_copy(&run->arena, &op, 1, sizeof op);
}

static const struct op *compile_list(struct compiler *compiler, struct step_list list,
                                     const struct op *after);

static const struct op *compile_entries(struct compiler *compiler, const struct step *step);

static const struct result *result_of_end(struct run *run, const struct step *step) {
    struct result result = {OUTCOME_DEGRADED, .ends = true};
    if (step->end == END_FAILED) {
        result.outcome = OUTCOME_FAILED;
        result.failure = FAILURE_ERROR | step->error_kind;
    }
    return arena_copy(&run->arena, &result, 1, sizeof result);
}

static void add_middleware(struct compiler *compiler, struct component *target,
                           struct call_options options) {
    for (const struct op *op = compiler->outermost; op; op = op->inner) {
        if (op->target == target) {
            return;
        }
    }
    struct op *op = new_op(compiler->run, (struct op){.perform = throttle_step,
                                                      .next = &last_op,
                                                      .key = target->key,
                                                      .target = target,
                                                      .breaker = target->thing->policy.breaker,
                                                      .options = options});
    if (compiler->innermost) {
        compiler->innermost->inner = op;
    } else {
        compiler->outermost = op;
    }
    compiler->innermost = op;
}

/* What the step does once, with its fallback. */
static struct op *compile_action(struct compiler *compiler, const struct step *step, uint64_t key,
                                 const struct op *after) {
    struct run *run = compiler->run;
    struct op *op = new_op(run, (struct op){.next = after, .key = key, .step = step});
    op->target = step->thing == NO_THING ? NULL : &run->components[step->thing];
    const struct thing *owner = &run->scenario->things[compiler->owner];
    op->has_target = owner->kind == THING_FLOW && owner->flow.target != TIME_NEVER;
    op->cause =
        cause_of(op->target ? CAUSE_ANSWER : CAUSE_WORK, op->target ? step->thing : compiler->owner,
                 compiler->owner, ++compiler->steps);
    op->breaker = op->target ? op->target->thing->policy.breaker : NULL;
    if (compiler->is_job && step->kind == STEP_CALL && breaker_is_middleware(op->breaker)) {
        add_middleware(compiler, op->target, step->options);
        op->breaker = NULL;
    }
    if (step->kind == STEP_WORK) {
        op->kind = OP_WORK;
        op->resume = task_resume;
        op->work = run_distribution(run, &step->work);
    } else if (step->kind == STEP_CPU) {
        op->perform = cpu_step;
        op->work = run_distribution(run, &step->work);
    } else if (step->kind == STEP_END) {
        op->kind = OP_END;
        op->result = result_of_end(run, step);
    } else {
        bool has_entries = step->kind == STEP_ONE_OF || step->kind == STEP_PARALLEL;
        op->perform = performers[step->kind];
        op->options = step->options;
        op->start = step->kind == STEP_CALL && !step->has_fallback ? call_start : NULL;
        op->is_ungated = step->kind == STEP_CALL && call_is_ungated(op);
        op->branches = step->kind == STEP_PARALLEL ? parallel_plain_branches(step) : 0;
        op->inner = has_entries ? compile_entries(compiler, step)
                                : compile_list(compiler, step->inner, &last_op);
    }
    if (step->has_fallback) {
        op->when = step->when;
        op->otherwise = compile_list(compiler, step->fallback, after);
    }
    return op;
}

/* The action, as often as `times` says, and each time by its chance if `by_chance`. */
static const struct op *compile_step(struct compiler *compiler, const struct step *step,
                                     uint64_t key, bool by_chance, const struct op *after) {
    bool repeats = step->times.least != 1 || step->times.most != 1;
    const struct op *after_once = repeats ? &last_op : after;
    const struct op *first = compile_action(compiler, step, key, after_once);
    struct op wrapper = {.key = key, .step = step};
    if (by_chance && step->chance < 1) {
        wrapper.perform = chance_step;
        wrapper.next = first;
        wrapper.otherwise = after_once;
        first = new_op(compiler->run, wrapper);
    }
    if (repeats) {
        wrapper.perform = repeat_step;
        wrapper.next = after;
        wrapper.inner = first;
        first = new_op(compiler->run, wrapper);
    }
    return first;
}

/* one_of and parallel each use an entry's chance in their own way, and parallel its `times` too. */
static const struct op *compile_entries(struct compiler *compiler, const struct step *step) {
    const struct op *first = NULL;
    const struct op **link = &first;
    for (int i = 0; i < step->inner.count; i++) {
        const struct step *inner = &step->inner.steps[i];
        uint64_t key = step_key(compiler, inner);
        struct op *entry = new_op(compiler->run, (struct op){.key = key, .step = inner});
        entry->inner = step->kind == STEP_PARALLEL
                           ? compile_action(compiler, inner, key, &last_op)
                           : compile_step(compiler, inner, key, false, &last_op);
        *link = entry;
        link = &entry->next;
    }
    return first;
}

/* Keys go by the order of the file, so each step is compiled before its successor is known, and
 * is then copied to the place that its predecessor points at. */
static const struct op *compile_list(struct compiler *compiler, struct step_list list,
                                     const struct op *after) {
    if (list.count == 0) {
        return after;
    }
    struct op *ops = ARENA_NEW(&compiler->run->arena, struct op, list.count);
    for (int i = 0; i < list.count; i++) {
        const struct step *step = &list.steps[i];
        ops[i] = *compile_step(compiler, step, step_key(compiler, step), true,
                               i + 1 < list.count ? &ops[i + 1] : after);
    }
    return ops;
}

const struct op *program_compile(struct run *run, struct component *owner) {
    const struct thing *thing = owner->thing;
    struct compiler compiler = {run, owner->key, .owner = owner->stats->index,
                                .is_job = thing->kind == THING_JOB};
    if (compiler.is_job && thing->policy.breaker) {
        add_middleware(&compiler, owner, thing->policy.options);
    }
    const struct op *steps = compile_list(&compiler, thing->steps, &last_op);
    if (!compiler.innermost) {
        return steps;
    }
    compiler.innermost->inner = steps;
    return compiler.outermost;
}
