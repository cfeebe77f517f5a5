/* What the yardsticks share: CPU clock, counter-based RNGs,
 * tabulated inverse CDFs, an event queue and a log-linear histogram. */
#ifndef COMMON_H
#define COMMON_H
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef uint64_t u64;
typedef int64_t i64;
typedef uint32_t u32;
#define SEC 1000000000LL /* simulated time is integer nanoseconds */

static inline double cpu_s(void) { /* user + sys since process start */
    struct timespec t;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* ---- counter-based generators ---- */
#define GOLDEN 0x9e3779b97f4a7c15ULL
static inline u64 mix64(u64 z) { /* SplitMix64 finaliser */
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return z ^ z >> 31;
}
static inline double unit(u64 x) {
    return ((double)(i64)(x >> 12) + 0.5) * 0x1p-52;
} /* in (0,1) */

/* ---- distributions: exponential (sigma == 0, scale = mean) or lognormal (scale = median) ---- */
enum {
    FLAT_BITS = 12,
    FLAT_N = 1 << FLAT_BITS,
    FLAT_TAIL = 16,
    OCT_BITS = 6,
    OCT_N = 1 << OCT_BITS,
    OCTAVES = 48
};
typedef struct {
    double scale, mu, sigma;
    i64 flat[FLAT_N + 1]; /* equal-probability knots; outer cells use the exact inverse */
    i64 oct[2][OCTAVES * OCT_N +
               1]; /* 64 knots per halving of tail probability; integer-only lookup */
} Dist;

static inline double dist_lower(const Dist *d, double p) {
    return d->sigma ? gsl_cdf_lognormal_Pinv(p, d->mu, d->sigma)
                    : gsl_cdf_exponential_Pinv(p, d->scale);
}
static inline double dist_upper(const Dist *d, double q) {
    return d->sigma ? gsl_cdf_lognormal_Qinv(q, d->mu, d->sigma)
                    : gsl_cdf_exponential_Qinv(q, d->scale);
}
static inline void dist_init(Dist *d, double scale, double sigma) {
    d->scale = scale;
    d->mu = log(scale);
    d->sigma = sigma;
    for (int i = 1; i < FLAT_N; i++) {
        d->flat[i] = llround(dist_lower(d, (double)i / FLAT_N));
    }
    for (int i = 0; i <= OCTAVES * OCT_N; i++) {
        double p = ldexp(1 + (double)(i % OCT_N) / OCT_N, i / OCT_N - OCTAVES - 1);
        d->oct[0][i] = llround(dist_lower(d, p));
        d->oct[1][i] = llround(dist_upper(d, p));
    }
}
static inline i64 draw_flat(const Dist *d, u64 x) {
    u32 i = (u32)(x >> (64 - FLAT_BITS));
    if (__builtin_expect(i - FLAT_TAIL >= FLAT_N - 2 * FLAT_TAIL, 0)) {
        return (i64)dist_lower(d, unit(x));
    }
    i64 frac = (i64)(x << FLAT_BITS >> 40);
    return d->flat[i] + ((d->flat[i + 1] - d->flat[i]) * frac >> 24);
}
static inline i64 draw_octave(const Dist *d, u64 x) {
    u64 side = x >> 63, p = (x ^ -side) << 1 | 1ULL << (64 - OCTAVES);
    int z = __builtin_clzll(p);
    u64 m = p << z << 1;
    const i64 *k = &d->oct[side][(OCTAVES - 1 - z) * OCT_N + (m >> (64 - OCT_BITS))];
    return k[0] + ((k[1] - k[0]) * (i64)(m << OCT_BITS >> 40) >> 24);
}

/* ---- event queue, totally ordered by (time, sequence number) ----
 * QUEUE: 2 = binary heap, 4 = 4-ary heap. Q_INDEXED adds q_cancel. */
#ifndef QUEUE
#define QUEUE 2
#endif
typedef struct {
    u64 tag;
    i64 t;
} Event; /* tag = sequence << 32 | payload */
static Event *q_ev;
static u32 q_n, q_seq;
static inline int before(Event a, Event b) {
    return (u64)a.t < (u64)b.t + (a.tag < b.tag);
}
static inline void q_init(size_t cap) {
    if (!q_ev) {
        q_ev = (Event *)aligned_alloc(64, (cap + 8) / 4 * 64) + 3; /* siblings share a cache line */
    }
    q_n = q_seq = 0;
}
#ifdef Q_INDEXED
static u32 *q_pos; /* in the heap, by payload */
#endif
static inline void q_put(u32 i, Event e) {
    q_ev[i] = e;
#ifdef Q_INDEXED
    q_pos[(u32)e.tag] = i;
#endif
}
static inline void q_up(u32 i, Event e) {
    for (u32 p; i && before(e, q_ev[p = (i - 1) / QUEUE]); i = p) {
        q_put(i, q_ev[p]);
    }
    q_put(i, e);
}
static inline void q_remove(u32 i) { /* sink the hole to a leaf, then sift the last entry up */
    Event last = q_ev[--q_n];
    if (i == q_n) {
        return;
    }
    q_ev[q_n].t = INT64_MAX;
#if QUEUE == 4
    q_ev[q_n + 1].t = q_ev[q_n + 2].t = INT64_MAX;
#endif
    for (u32 c; (c = QUEUE * i + 1) < q_n; i = c) {
#if QUEUE == 4
        u32 a = c + before(q_ev[c + 1], q_ev[c]), b = c + 2 + before(q_ev[c + 3], q_ev[c + 2]);
        c = a + ((b - a) & -(u32)before(q_ev[b], q_ev[a]));
#else
        c += before(q_ev[c + 1], q_ev[c]);
#endif
        q_put(i, q_ev[c]);
    }
    q_up(i, last);
}
#ifdef Q_INDEXED
static inline void q_cancel(u32 payload) {
    q_remove(q_pos[payload]);
}
#endif
static inline void q_push(i64 t, u32 payload) {
    q_up(q_n++, (Event){(u64)q_seq++ << 32 | payload, t});
}
static inline Event q_pop(void) {
    Event e = q_ev[0];
    q_remove(0);
    return e;
}
static inline i64 q_next(void) {
    return q_ev[0].t;
}

/* ---- log-linear histogram: 128 buckets per power of two ---- */
typedef struct {
    u64 n;
    u32 bucket[58 * 128];
} Hist;
static inline void hist_add(Hist *h, u64 v) {
    int shift = 56 - __builtin_clzll(v | 128);
    h->bucket[(shift << 7) + (v >> shift)]++;
    h->n++;
}
static inline double hist_quantile(const Hist *h, double q) { /* interpolated inside the bucket */
    double want = q * (double)h->n, seen = 0;
    for (int i = 0; i < 58 * 128; seen += h->bucket[i++]) {
        if (h->bucket[i] && seen + h->bucket[i] >= want) {
            int shift = i < 256 ? 0 : (i >> 7) - 1;
            return ldexp(i - (shift << 7) + (want - seen) / h->bucket[i], shift);
        }
    }
    return 0;
}
#endif
