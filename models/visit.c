#include "models/visit.h"

#include "models/notify.h"
#include "sim/random.h"

struct visit *visit_of(struct run *run, struct task *task) {
    if (!task->visit) {
        task->visit = slab_take(&run->workspace.visits);
        *task->visit = (struct visit){.flow = task->actor,
                                      .situation = task->situation,
                                      .arrived = task->arrived,
                                      .key = task->key,
                                      .number = task->number,
                                      .sharers = 1,
                                      .counted = task->counted};
    }
    return task->visit;
}

struct visit *visit_share(struct visit *visit) {
    visit->sharers++;
    return visit;
}

__attribute__((noinline)) static void settle(struct run *run, struct visit *visit) {
    if (visit->served && visit->let_down) {
        visit->situation->meters[visit->flow->index].totals[TOTAL_COMPLETED]--;
    }
    while (visit->entries) {
        struct visit_entry *entry = visit->entries;
        double *totals = entry->meter->totals;
        if (visit->let_down) {
            totals[TOTAL_COMPLETED] -= entry->served;
        }
        if (entry->commits > 0) {
            totals[TOTAL_DUPLICATES] += entry->commits - 1;
            totals[TOTAL_ORPHANS] += !visit->served || !entry->success_seen;
        }
        visit->entries = entry->next;
        slab_give(&run->workspace.visit_entries, entry);
    }
    visit->flow = NULL;
    slab_give(&run->workspace.visits, visit);
}

void visit_leave(struct run *run, struct visit *visit) {
    if (--visit->sharers == 0) {
        settle(run, visit);
    }
}

sim_time visits_oldest(const struct run *run) {
    sim_time oldest = run_now(run);
    for (size_t place = 0; place < run->workspace.visits.used; place++) {
        const struct visit *visit = slab_at(&run->workspace.visits, place);
        oldest = visit->flow && visit->counted ? time_min(oldest, visit->arrived) : oldest;
    }
    /* Not every request has needed a visit yet. */
    for (size_t place = 0; place < run->workspace.tasks.used; place++) {
        const struct task *task = slab_at(&run->workspace.tasks, place);
        oldest = task->actor && task->counted ? time_min(oldest, task->arrived) : oldest;
    }
    return oldest;
}

void visits_close(struct run *run) {
    for (size_t place = 0; place < run->workspace.visits.used; place++) {
        struct visit *visit = slab_at(&run->workspace.visits, place);
        if (visit->flow) {
            settle(run, visit);
        }
    }
}

uint64_t visit_key(const struct task *task) {
    return task->visit ? task->visit->key : task->key;
}

uint32_t visit_pick(const struct task *task, const struct actor *actor, int keys) {
    return random_below(random_bits(visit_key(task), actor->key), (uint32_t)keys);
}

bool visit_user_has_left(const struct task *task) {
    return task->visit && task->user_attempt != NO_USER_WAITING &&
           task->user_attempt != task->visit->attempts_ended;
}

static struct visit_entry *entry_for(struct run *run, struct visit *visit, struct meter *meter) {
    struct visit_entry *entry = visit->entries;
    while (entry && entry->meter != meter) {
        entry = entry->next;
    }
    if (!entry) {
        entry = slab_take(&run->workspace.visit_entries);
        *entry = (struct visit_entry){.next = visit->entries, .meter = meter};
        visit->entries = entry;
    }
    return entry;
}

void visit_note_served(struct run *run, struct visit *visit, struct meter *meter) {
    entry_for(run, visit, meter)->served++;
}

void visit_note_commit(struct run *run, struct visit *visit, const struct actor *provider,
                       bool keyed) {
    struct visit_entry *entry = entry_for(run, visit, &visit->situation->meters[provider->index]);
    if (keyed && entry->key_used) {
        return;
    }
    entry->key_used |= keyed;
    entry->commits++;
    NOTIFY(run, visit, NOTICE_COMMIT, .thing = provider->index, .number = entry->commits);
}

void visit_note_success(struct run *run, struct visit *visit, const struct actor *provider) {
    entry_for(run, visit, &visit->situation->meters[provider->index])->success_seen = true;
}
