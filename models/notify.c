#include "models/notify.h"

#include "models/task.h"
#include "models/visit.h"

static void deliver(const struct run *run, struct notice *notice) {
    notice->at = run_now(run);
    run->observer->notify(run->observer->context, notice);
}

void notify_of_visit(const struct run *run, const struct visit *visit, struct notice *notice) {
    notice->request = (struct request_id){visit->flow->index, visit->number};
    notice->counted = visit->counted;
    deliver(run, notice);
}

void notify_of_task(const struct run *run, const struct task *task, struct notice *notice) {
    if (task && task->visit) {
        notify_of_visit(run, task->visit, notice);
        return;
    }
    notice->request = task ? (struct request_id){task->actor->index, task->number}
                           : (struct request_id){NO_THING, 0};
    notice->counted = task && task->counted;
    deliver(run, notice);
}
