#include "models/job_queue.h"

#include "models/job_pool.h"

static struct queued_job *job_of(struct link *link) {
    return CONTAINER_OF(link, struct queued_job, link);
}

static void count_waiting(struct run *run, const struct job_queue *queue, int change) {
    for (int i = 0; i < queue->pool_count; i++) {
        station_add_waiting(run, queue->pools[i]->station, change);
    }
}

static void offer(struct run *run, struct queued_job *job, struct list *list, struct link *before) {
    const struct job_queue *queue = job->actor->queue;
    list_insert_after(list, before, &job->link);
    job->waiting_since = run_now(run);
    count_waiting(run, queue, 1);
    job_pools_alert(run, queue->pools, queue->pool_count);
}

void job_queue_push(struct run *run, struct queued_job *job) {
    struct list *ready = &job->actor->queue->ready;
    offer(run, job, ready, ready->last);
}

static void fell_due(struct run *run, struct event *event) {
    struct queued_job *job = CONTAINER_OF(event, struct queued_job, timer);
    struct list *due = &job->actor->queue->due;
    struct link *before = due->last;
    while (before && job_of(before)->due > job->due) {
        before = before->previous;
    }
    offer(run, job, due, before);
}

void job_queue_delay(struct run *run, struct queued_job *job, sim_time due) {
    job->due = due;
    job->timer.fire = fell_due;
    if (due <= run_now(run)) {
        fell_due(run, &job->timer);
    } else {
        event_queue_set_ranked(&run->queue, &job->timer, due, RANK_EARLY);
    }
}

static void make_ready(struct job_queue *queue, struct list *list) {
    while (list->first) {
        struct queued_job *job = job_of(list_take_first(list));
        job->expired = false;
        job->holder = NULL;
        list_append(&queue->ready, &job->link);
    }
}

struct queued_job *job_queue_take(struct run *run, struct job_queue *queue) {
    make_ready(queue, &queue->due);
    make_ready(queue, &queue->expired);
    count_waiting(run, queue, -1);
    return job_of(list_take_first(&queue->ready));
}

static void end_reservation(struct queued_job *job) {
    list_remove(&job->reserved_in->jobs, &job->link);
    job->reserved_in = NULL;
}

static void expire_reservations(struct run *run, struct event *event) {
    struct reservations *reservations = CONTAINER_OF(event, struct reservations, timer);
    while (reservations->jobs.first) {
        struct queued_job *job = job_of(reservations->jobs.first);
        if (job->due > run_now(run)) {
            event_queue_set_ranked(&run->queue, event, job->due, RANK_EARLY);
            return;
        }
        struct list *expired = &job->actor->queue->expired;
        end_reservation(job);
        job->expired = true;
        offer(run, job, expired, expired->last);
    }
}

void job_queue_reserve(struct run *run, struct queued_job *job, struct task *holder) {
    const struct actor *pool = holder->server->station->owner;
    struct reservations *reservations = &pool->job_pool->reservations;
    job->holder = holder;
    if (pool->thing->pool.retry_after == TIME_NEVER) {
        return;
    }
    job->due = run_now(run) + pool->thing->pool.retry_after;
    job->reserved_in = reservations;
    list_append(&reservations->jobs, &job->link);
    if (!event_is_pending(&reservations->timer)) {
        reservations->timer.fire = expire_reservations;
        event_queue_set_ranked(&run->queue, &reservations->timer, job->due, RANK_EARLY);
    }
}

void job_queue_unreserve(struct run *run, struct queued_job *job) {
    job->holder = NULL;
    if (job->reserved_in) {
        end_reservation(job);
    } else if (job->expired) {
        job->expired = false;
        list_remove(&job->actor->queue->expired, &job->link);
        count_waiting(run, job->actor->queue, -1);
    }
}
