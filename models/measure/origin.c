#include "models/measure/origin.h"

void origins_open(struct recorder *recorder) {
    slab_reset(&recorder->user_requests, sizeof(struct user_request));
    slab_reset(&recorder->entries, sizeof(struct user_entry));
}

static inline void begin(struct recorder *recorder, struct origin *origin, struct stats *at,
                         bool counted) {
    origin->at = at;
    origin->slice = recorder->meters.present[counted];
    origin->began = recorder_now(recorder);
    origin->counted = counted;
    origin->trail = (struct trail){.since = origin->began};
    recorder->pending += counted;
}

void origin_begin(struct recorder *recorder, struct origin *origin, struct stats *flow,
                  int64_t number) {
    begin(recorder, origin, flow, recorder->meters.counting);
    origin->trunk = origin->branch = 0;
    origin->user = NULL;
    origin->number = number;
    origin->user_attempt = 0;
}

void origin_begin_uncounted(struct recorder *recorder, struct origin *origin, struct stats *at) {
    *origin = (struct origin){0};
    begin(recorder, origin, at, false);
}

struct user_request *origin_user(struct recorder *recorder, struct origin *origin) {
    if (!origin->user) {
        origin->user = slab_take(&recorder->user_requests);
        *origin->user = (struct user_request){.flow = origin->at,
                                              .slice = origin->slice,
                                              .arrived = origin->began,
                                              .number = origin->number,
                                              .sharers = 1,
                                              .attempts = origin->user_attempt == 0,
                                              .awaited = origin->user_attempt == 0,
                                              .counted = origin->counted};
    }
    return origin->user;
}

void origin_inherit(struct recorder *recorder, struct origin *origin, struct stats *at,
                    struct origin *parent) {
    begin(recorder, origin, at, parent->counted);
    origin->trunk = origin->branch = parent->branch;
    origin->user = origin_user(recorder, parent);
    origin->user->sharers++;
    origin->user_attempt =
        parent->user_attempt == ORIGIN_IS_USER ? origin->user->attempts - 1 : parent->user_attempt;
}

__attribute__((noinline)) static void settle(struct recorder *recorder, struct user_request *user) {
    if (user->served && user->let_down) {
        user->slice->meters[user->flow->index]->totals[TOTAL_COMPLETED]--;
    }
    while (user->entries) {
        struct user_entry *entry = user->entries;
        double *totals = entry->meter->totals;
        if (user->let_down) {
            totals[TOTAL_COMPLETED] -= entry->served;
        }
        if (entry->commits > 0) {
            totals[TOTAL_DUPLICATES] += entry->commits - 1;
            totals[TOTAL_ORPHANS] += !user->served || !entry->success_seen;
        }
        user->entries = entry->next;
        slab_give(&recorder->entries, entry);
    }
    user->flow = NULL;
    slab_give(&recorder->user_requests, user);
}

void origin_end(struct recorder *recorder, struct origin *origin) {
    if (origin->user && --origin->user->sharers == 0) {
        settle(recorder, origin->user);
    }
    recorder_discharge(recorder, origin->counted);
}

static inline struct user_entry *entry_of(struct recorder *recorder, struct origin *origin,
                                          struct meter *meter, uint32_t call_key) {
    struct user_request *user = origin_user(recorder, origin);
    struct user_entry *entry = user->entries;
    while (entry && (entry->meter != meter || entry->call_key != call_key)) {
        entry = entry->next;
    }
    if (!entry) {
        entry = slab_take(&recorder->entries);
        *entry = (struct user_entry){.next = user->entries, .meter = meter, .call_key = call_key};
        user->entries = entry;
    }
    return entry;
}

struct request_id origin_request(const struct origin *origin) {
    if (!origin || origin->user_attempt == ORIGIN_IS_WORKER) {
        return (struct request_id){NO_THING, 0};
    }
    return origin->user ? (struct request_id){origin->user->flow->index, origin->user->number}
                        : (struct request_id){origin->at->index, origin->number};
}

static inline uint64_t bit_of(int attempt) {
    return UINT64_C(1) << attempt % 64;
}

int user_begin_attempt(struct user_request *user) {
    user->awaited |= bit_of(user->attempts);
    return user->attempts++;
}

void user_end_attempt(struct user_request *user, int number) {
    user->awaited &= ~bit_of(number);
}

struct user_entry *origin_entry(struct recorder *recorder, struct origin *origin,
                                struct meter *meter) {
    return entry_of(recorder, origin, meter, 0);
}

bool origin_use_key(struct recorder *recorder, struct origin *origin, struct meter *meter,
                    uint32_t key) {
    struct user_entry *entry = entry_of(recorder, origin, meter, key == KEY_PER_REQUEST ? 0 : key);
    bool is_new = !entry->key_used;
    entry->key_used = true;
    return is_new;
}

bool origin_user_has_left(const struct origin *origin) {
    const struct user_request *user = origin->user;
    int attempt = origin->user_attempt;
    return user && attempt >= 0 &&
           (attempt < user->attempts - 64 || !(user->awaited & bit_of(attempt)));
}

sim_time user_requests_oldest(const struct recorder *recorder) {
    sim_time oldest = recorder_now(recorder);
    for (size_t place = 0; place < recorder->user_requests.used; place++) {
        const struct user_request *user = slab_at(&recorder->user_requests, place);
        oldest = user->flow && user->counted ? time_min(oldest, user->arrived) : oldest;
    }
    return oldest;
}
