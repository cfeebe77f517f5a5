#include "models/client/bulkhead.h"

#include <math.h>

bool slots_take(struct slots *slots, const struct bulkhead *bulkhead, int workers) {
    int most = bulkhead->adaptive ? slots_limit(slots) : bulkhead->max;
    if (bulkhead->quota > 0) {
        most = workers == UNLIMITED ? UNLIMITED : (int)ceil(bulkhead->quota * workers);
    }
    bool is_free = slots->taken < most;
    slots->taken += is_free;
    return is_free;
}

void slots_start(struct run *run, struct slots *slots, struct stats *target) {
    if (slots_limit(slots) == 0) {
        slots->adaptive = adaptive_limit_start(&target->thing->policy.bulkhead);
        slots->target = target;
        record_limit_moved(&run->recorder, NULL, target, 0, slots_limit(slots));
    }
}

void slots_sample(struct run *run, struct slots *slots, const struct origin *origin,
                  const struct bulkhead *bulkhead, struct limit_sample sample) {
    int before = slots_limit(slots);
    adaptive_limit_sample(&slots->adaptive, bulkhead, sample);
    if (slots->target && slots_limit(slots) != before) {
        record_limit_moved(&run->recorder, origin, slots->target, before, slots_limit(slots));
    }
}

void slots_retire(struct run *run, struct slots *slots) {
    if (slots->target) {
        record_limit_moved(&run->recorder, NULL, slots->target, slots_limit(slots), 0);
        slots->target = NULL;
    }
}
