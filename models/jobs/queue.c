#include "models/jobs/queue.h"

static struct queued_job *job_of(struct link *link) {
    return CONTAINER_OF(link, struct queued_job, scope.place);
}

static void move(struct queued_job *job, struct list *list, struct link *before) {
    if (job->list) {
        list_remove(job->list, &job->scope.place);
    }
    job->list = list;
    if (list) {
        list_insert_after(list, before, &job->scope.place);
    }
}

static void count_waiting(struct run *run, const struct job_queue *queue, int change) {
    for (int i = 0; i < queue->pool_count; i++) {
        record_occupancy(&run->recorder, queue->pools[i]->stats, 0, change);
        tell_occupancy(&run->recorder, queue->pools[i]->stats);
    }
}

static void offer(struct run *run, struct queued_job *job, struct list *list, struct link *before) {
    const struct job_queue *queue = job->component->queue;
    move(job, list, before);
    job->waiting_since = run_now(run);
    count_waiting(run, queue, 1);
    queue->alert(run, queue->pools, queue->pool_count);
}

void job_queue_push(struct run *run, struct queued_job *job) {
    struct list *ready = &job->component->queue->ready;
    offer(run, job, ready, ready->last);
}

static void fell_due(struct run *run, struct event *event) {
    struct queued_job *job = SCOPE_AS(struct queued_job, event);
    struct list *due = &job->component->queue->due;
    struct link *before = due->last;
    while (before && job_of(before)->due > job->due) {
        before = before->previous;
    }
    offer(run, job, due, before);
}

void job_queue_delay(struct run *run, struct queued_job *job, sim_time due) {
    job->due = due;
    job->scope.event.fire = fell_due;
    if (due <= run_now(run)) {
        fell_due(run, &job->scope.event);
    } else {
        event_queue_set_ranked(&run->queue, &job->scope.event, due, RANK_EARLY);
    }
}

static void make_ready(struct job_queue *queue, const struct list *list) {
    while (list->first) {
        struct queued_job *job = job_of(list->first);
        job->holder = NULL;
        move(job, &queue->ready, queue->ready.last);
    }
}

struct queued_job *job_queue_take(struct run *run, struct job_queue *queue) {
    make_ready(queue, &queue->due);
    make_ready(queue, &queue->expired);
    count_waiting(run, queue, -1);
    struct queued_job *job = job_of(queue->ready.first);
    move(job, NULL, NULL);
    return job;
}

static void expire_reservations(struct run *run, struct event *event) {
    struct reservations *reservations = CONTAINER_OF(event, struct reservations, timer);
    while (reservations->jobs.first) {
        struct queued_job *job = job_of(reservations->jobs.first);
        if (job->due > run_now(run)) {
            event_queue_set_ranked(&run->queue, event, job->due, RANK_EARLY);
            return;
        }
        struct list *expired = &job->component->queue->expired;
        offer(run, job, expired, expired->last);
    }
}

void job_queue_reserve(struct run *run, struct queued_job *job, struct reservations *reservations,
                       struct scope *holder) {
    job->holder = holder;
    if (reservations->length == TIME_NEVER) {
        return;
    }
    job->due = time_max(time_whole_second(run_now(run)) + reservations->length, run_now(run));
    move(job, &reservations->jobs, reservations->jobs.last);
    if (!event_is_pending(&reservations->timer)) {
        reservations->timer.fire = expire_reservations;
        event_queue_set_ranked(&run->queue, &reservations->timer, job->due, RANK_EARLY);
    }
}

void job_queue_remove(struct run *run, struct queued_job *job) {
    const struct job_queue *queue = job->component->queue;
    if (job->list == &queue->ready || job->list == &queue->due || job->list == &queue->expired) {
        count_waiting(run, queue, -1);
        for (int i = 0; run_is_closing(run) && i < queue->pool_count; i++) {
            record_wait_cut(&job->origin, queue->pools[i]->stats,
                            run_now(run) - job->waiting_since);
        }
    }
    job->holder = NULL;
    move(job, NULL, NULL);
}
