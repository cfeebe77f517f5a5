/* libhalfopen: circuit breakers as pure state machines. */
#ifndef HALFOPEN_H
#define HALFOPEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Nanoseconds, on any clock that does not go back. */
typedef int64_t halfopen_time;
#define HALFOPEN_NEVER INT64_MAX

enum halfopen_library { HALFOPEN_OWN };
enum halfopen_trip { HALFOPEN_TRIP_FAILURES, HALFOPEN_TRIP_CONSECUTIVE, HALFOPEN_TRIP_RATE };

/* For probe_timeout: twice the timeout that the probe was asked with, or 60 s without one. */
#define HALFOPEN_TWICE_THE_TIMEOUT (-1)

struct halfopen_own_config {
    enum halfopen_trip trip;
    int failures; /* for HALFOPEN_TRIP_FAILURES and HALFOPEN_TRIP_CONSECUTIVE */
    double failure_rate;
    halfopen_time window;
    int window_calls; /* if positive, the window is this many results and not a time */
    int min_calls;
    halfopen_time slow;
    halfopen_time cooldown;
    double cooldown_multiplier;
    halfopen_time max_cooldown;
    int probes;
    halfopen_time probe_timeout;
};

struct halfopen_config {
    enum halfopen_library library;
    union {
        struct halfopen_own_config own;
    };
};

enum halfopen_state { HALFOPEN_CLOSED, HALFOPEN_OPEN, HALFOPEN_HALF_OPEN };
enum halfopen_outcome { HALFOPEN_SUCCESS, HALFOPEN_FAILURE, HALFOPEN_IGNORED };

struct halfopen_permit {
    halfopen_time asked_at;
    halfopen_time timeout; /* to use for the call: as asked, unless the library shortens it */
    uint64_t generation;
    uint32_t slot;
    bool probe;
};

struct halfopen_transition {
    halfopen_time at;
    enum halfopen_state from, to;
};

/* What one call into the breaker changed, in order. Each such call sets `count`. */
struct halfopen_changes {
    int count;
    struct halfopen_transition transitions[4];
};

struct halfopen_status {
    enum halfopen_state state;
    bool cooling;              /* open, and a call now would be refused */
    halfopen_time cooled_at;   /* while cooling: when that ends */
    halfopen_time next_change; /* when time alone may next change the state, or HALFOPEN_NEVER */
};

/* Plain bytes without pointers, the configuration included. */
struct halfopen_breaker;

struct halfopen_config halfopen_defaults(enum halfopen_library library);
size_t halfopen_size(const struct halfopen_config *config);
struct halfopen_breaker *halfopen_init(void *memory, const struct halfopen_config *config,
                                       halfopen_time now);

/* True if the call may go. `timeout` is how long the caller would wait, or HALFOPEN_NEVER. */
bool halfopen_ask(struct halfopen_breaker *breaker, halfopen_time now, halfopen_time timeout,
                  struct halfopen_permit *permit, struct halfopen_changes *changes);

/* A permit for a call that goes whatever the state. It is never a probe. */
void halfopen_bypass(struct halfopen_breaker *breaker, halfopen_time now, halfopen_time timeout,
                     struct halfopen_permit *permit, struct halfopen_changes *changes);

/* `duration` is how long the call took, by which it may be judged slow. */
void halfopen_report(struct halfopen_breaker *breaker, halfopen_time now,
                     const struct halfopen_permit *permit, enum halfopen_outcome outcome,
                     halfopen_time duration, struct halfopen_changes *changes);

/* Makes the changes that time alone brings. Calling it never alters a later decision. */
void halfopen_advance(struct halfopen_breaker *breaker, halfopen_time now,
                      struct halfopen_changes *changes);

struct halfopen_status halfopen_peek(const struct halfopen_breaker *breaker, halfopen_time now);

/* How long a failure stays in the counts; 0 if they do not go by time. */
halfopen_time halfopen_window_time(const struct halfopen_config *config);

#ifdef __cplusplus
}
#endif

#endif
