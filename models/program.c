#include "models/program.h"

#include "sim/random.h"

struct likeness {
    uint64_t key;
    uint64_t seen;
    struct likeness *older;
};

struct compiler {
    struct run *run;
    uint64_t key;
    struct likeness *newest;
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
    struct likeness *likeness = compiler->newest;
    while (likeness && likeness->key != key) {
        likeness = likeness->older;
    }
    if (!likeness) {
        likeness = ARENA_NEW(&compiler->run->arena, struct likeness, 1);
        *likeness = (struct likeness){key, 0, compiler->newest};
        compiler->newest = likeness;
    }
    return random_bits(key, likeness->seen++);
}

static struct op *new_op(struct run *run, struct op op) {
    return arena_copy(&run->arena, &op, 1, sizeof op);
}

static const struct op *compile_list(struct compiler *compiler, struct step_list list,
                                     const struct op *after, const struct op *held);

static void compile_action(struct compiler *compiler, const struct step *step, struct op *op) {
    switch (step->kind) {
    case STEP_WORK:
        op->kind = OP_WORK;
        op->work = run_distribution(compiler->run, &step->work);
        break;
    case STEP_CALL:
    case STEP_REQUIRE_CLOSED:
        op->kind = step->kind == STEP_CALL ? OP_CALL : OP_REQUIRE_CLOSED;
        op->options = step->options;
        break;
    case STEP_ENQUEUE:
        op->kind = OP_ENQUEUE;
        break;
    case STEP_LIMIT:
        op->kind = OP_LIMIT;
        break;
    case STEP_LOCK: {
        struct op unlock = {.kind = OP_UNLOCK, .next = op->next, .held = op};
        op->kind = OP_LOCK;
        op->next = compile_list(compiler, step->inner, new_op(compiler->run, unlock), op);
        break;
    }
    case STEP_END:
        op->kind = OP_END;
        op->outcome = step->end == END_DEGRADED ? OUTCOME_DEGRADED : OUTCOME_FAILED;
        break;
    }
}

static void compile_step(struct compiler *compiler, const struct step *step, struct op *op,
                         const struct op *after, const struct op *held) {
    *op = (struct op){.next = after, .held = held, .key = step_key(compiler, step)};
    if (step->chance < 1) {
        struct op *action = new_op(compiler->run, *op);
        *op = (struct op){.kind = OP_CHANCE,
                          .next = action,
                          .otherwise = after,
                          .held = held,
                          .key = random_bits(action->key, 0),
                          .chance = step->chance};
        op = action;
    }
    op->target = step->thing == NO_THING ? NULL : &compiler->run->actors[step->thing];
    compile_action(compiler, step, op);
    if (step->has_fallback) {
        op->when = step->when;
        op->otherwise = compile_list(compiler, step->fallback, after, held);
    }
}

static const struct op *compile_list(struct compiler *compiler, struct step_list list,
                                     const struct op *after, const struct op *held) {
    if (list.count == 0) {
        return after;
    }
    struct op *ops = ARENA_NEW(&compiler->run->arena, struct op, list.count);
    for (int i = 0; i < list.count; i++) {
        compile_step(compiler, &list.steps[i], &ops[i], i + 1 < list.count ? &ops[i + 1] : after,
                     held);
    }
    return ops;
}

static const struct op end_ok = {.kind = OP_END, .outcome = OUTCOME_OK};

const struct op *program_compile(struct run *run, const struct actor *actor) {
    struct compiler compiler = {run, actor->key, NULL};
    return compile_list(&compiler, actor->thing->steps, &end_ok, NULL);
}

const struct op *program_for_users(struct run *run, struct actor *flow) {
    return new_op(run, (struct op){.kind = OP_CALL,
                                   .next = &end_ok,
                                   .key = ~flow->key,
                                   .target = flow,
                                   .options = flow->thing->policy.options});
}
