#include "models/server/cpu.h"

#include "models/server/cluster.h"
#include "models/server/cores.h"

struct task *cpu_step(struct run *run, struct task *task) {
    struct cores *cores = server_of(task->scope.context)->cores;
    sim_time length = task_slowed(task, op_draw_work(task->op, task->key));
    trail_enter(&task->scope.context->origin.trail, task->op->cause, run_now(run));
    if (cores) {
        cores_compute(run, cores, length, &task->scope, task_step_done);
    } else {
        task->op = task->op->next;
        scope_wait(run, &task->scope, length, task_resume);
    }
    return NULL;
}
