/* Tells the observer, if there is one. Without one, the fields are not even evaluated. */
#ifndef MODELS_NOTIFY_H
#define MODELS_NOTIFY_H

#include "models/run.h"

struct task;
struct visit;

/* `subject` is the task or the visit that the notice is about, or NULL. */
#define NOTIFY(run, subject, ...)                                                                  \
    do {                                                                                           \
        if (__builtin_expect((run)->observer != NULL, 0)) {                                        \
            _Generic((subject), struct visit *                                                     \
                     : notify_of_visit, default                                                    \
                     : notify_of_task)((run), (subject), &(struct notice){.kind = __VA_ARGS__});   \
        }                                                                                          \
    } while (0)

__attribute__((cold)) void notify_of_task(const struct run *run, const struct task *task,
                                          struct notice *notice);
__attribute__((cold)) void notify_of_visit(const struct run *run, const struct visit *visit,
                                           struct notice *notice);

#endif
