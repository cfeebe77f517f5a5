#include "models/core/parallel.h"

#include "models/core/blocks.h"

/* Walks the branches that exist: each repeat of each entry, where its chance comes up. */
struct branches {
    const struct op *entry; /* null at the end */
    uint64_t key;           /* of the task that is at the step */
    int repeat;
    bool are_plain; /* each entry is one branch */
};

struct fork {
    struct scope scope;
    branch_path path;
    struct branches unstarted;
    int count, need, max;
    int started, succeeded, failed;
    enum rest rest;
    bool is_starting; /* branches, which may end at once */
    bool is_left;     /* its step has ended */
    bool degraded;
    struct result first_failure;
    cause_id first_cause;
};

struct parallel_branch {
    struct task task;
    branch_path path;
};

/* Returns the next one's entry and sets its key; or null. */
static inline const struct op *next_branch(struct branches *branches, uint64_t *key) {
    while (branches->entry) {
        const struct op *entry = branches->entry;
        if (branches->are_plain) {
            branches->entry = entry->next;
            *key = branches->key;
            return entry;
        }
        if (branches->repeat == op_repeats(entry, branches->key)) {
            branches->entry = entry->next;
            branches->repeat = 0;
            continue;
        }
        *key = op_key_of_repeat(entry, branches->key, branches->repeat++);
        if (op_comes_up(entry, *key)) {
            return entry;
        }
    }
    return NULL;
}

static inline bool is_decided(const struct fork *fork) {
    return fork->succeeded >= fork->need || fork->failed > fork->count - fork->need;
}

/* The first `max` start at once, whatever the earlier of them do. */
static inline bool may_start(const struct fork *fork) {
    int running = fork->started - fork->succeeded - fork->failed;
    return fork->started < fork->count && running < fork->max &&
           (fork->started < fork->max || fork->rest != REST_CANCEL || !is_decided(fork));
}

static const struct task_kind branch_kind;

__attribute__((noinline)) static void start_task(struct run *run, struct fork *fork,
                                                 const struct op *first, uint64_t key) {
    struct parallel_branch *branch = scope_open(run, &branch_kind.scope, &fork->scope, NULL);
    task_init(&branch->task, first, key);
    branch->path = branch_path_add(fork->path, fork->started);
    task_run(run, &branch->task);
}

static scope_handler bare_branch_ended;

EVENT_HOT static void start_branches(struct run *run, struct fork *fork) {
    fork->is_starting = true;
    while (may_start(fork)) {
        uint64_t key = 0;
        const struct op *first = next_branch(&fork->unstarted, &key)->inner;
        fork->started++;
        /* A lone call needs a task only to have a path, or to be left out when it is late. */
        if (first->start && !run->recorder.observer && !fork->scope.context->is_late) {
            first->start(run, &fork->scope, first, key, bare_branch_ended);
        } else {
            start_task(run, fork, first, key);
        }
    }
    fork->is_starting = false;
}

static void tell(struct run *run, const struct fork *fork, enum notice_kind edge) {
    record_branches(
        &run->recorder, scope_origin(run, &fork->scope), edge,
        (struct branch_counts){fork->count, fork->need, fork->succeeded, fork->failed, fork->rest});
}

__attribute__((noinline)) static struct task *end_step(struct run *run, struct fork *fork) {
    tell(run, fork, NOTICE_BRANCHES_ENDED);
    struct task *task = SCOPE_AS(struct task, fork->scope.parent);
    struct result result = fork->succeeded < fork->need ? fork->first_failure
                           : fork->degraded             ? result_degraded
                                                        : result_ok;
    task->scope.context->origin.trail.failure = result.failure ? fork->first_cause : 0;
    if (fork->rest == REST_LEAVE && scope_has_children(&fork->scope)) {
        fork->is_left = true;
        scope_leave_running(&fork->scope);
    } else if (scope_has_children(&fork->scope)) {
        scope_cancel(run, &fork->scope, CANCEL_UNWANTED);
    } else {
        scope_close(&fork->scope);
    }
    return task_end_step(run, task, &result);
}

static inline struct task *advance(struct run *run, struct fork *fork) {
    if (fork->is_starting || scope_is_stopped(run, &fork->scope)) {
        return NULL;
    }
    if (fork->started < fork->count) {
        start_branches(run, fork);
    }
    bool all_ended = !scope_has_children(&fork->scope);
    if (!fork->is_left) {
        return all_ended || (fork->rest != REST_WAIT && is_decided(fork)) ? end_step(run, fork)
                                                                          : NULL;
    }
    if (all_ended) {
        scope_finish(run, &fork->scope, &result_ok);
    }
    return NULL;
}

static inline struct task *count_branch(struct run *run, struct fork *fork,
                                        const struct result *result) {
    if (!result->failure) {
        fork->succeeded++;
        fork->degraded |= result->outcome == OUTCOME_DEGRADED;
    } else if (fork->failed++ == 0) {
        fork->first_failure = *result;
        fork->first_cause = fork->scope.context->origin.trail.failure;
    }
    return advance(run, fork);
}

static struct task *end_branch(struct run *run, struct task *branch, const struct result *result) {
    struct fork *fork = SCOPE_AS(struct fork, branch->scope.parent);
    scope_close(&branch->scope);
    return count_branch(run, fork, result);
}

static void bare_branch_ended(struct run *run, struct scope *scope, const struct result *result) {
    struct task *task = count_branch(run, SCOPE_AS(struct fork, scope), result);
    if (task) {
        task_resume(run, &task->scope.event);
    }
}

static branch_path path_of_branch(const struct scope *scope) {
    return SCOPE_AS(const struct parallel_branch, scope)->path;
}

static const struct task_kind branch_kind = {
    {sizeof(struct parallel_branch), .path = path_of_branch}, end_branch};

int parallel_plain_branches(const struct step *step) {
    for (int i = 0; i < step->inner.count; i++) {
        const struct step *entry = &step->inner.steps[i];
        if (entry->chance < 1 || entry->times.least != 1 || entry->times.most != 1) {
            return 0;
        }
    }
    return step->inner.count;
}

EVENT_HOT struct task *parallel_step(struct run *run, struct task *task) {
    static const struct scope_kind kind = {.size = sizeof(struct fork)};
    const struct parallel *settings = &task->op->step->parallel;
    struct fork *fork = scope_open(run, &kind, &task->scope, NULL);
    fork->count = task->op->branches;
    fork->started = fork->succeeded = fork->failed = 0;
    struct branches all = {task->op->inner, task->key, 0, .are_plain = fork->count > 0};
    fork->unstarted = all;
    for (uint64_t key = 0; !all.are_plain && next_branch(&all, &key);) {
        fork->count++;
    }
    fork->need = settings->need < fork->count ? settings->need : fork->count;
    fork->max = settings->max;
    fork->rest = settings->rest != REST_BY_NEED ? settings->rest
                 : fork->need == fork->count    ? REST_WAIT
                                                : REST_LEAVE;
    fork->is_starting = fork->is_left = fork->degraded = false;
    fork->path = scope_origin(run, &task->scope)->branch;
    tell(run, fork, NOTICE_BRANCHES_BEGAN);
    return advance(run, fork);
}
