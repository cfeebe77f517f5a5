/* What the compiler cannot know about where the time goes. */
#ifndef SIM_HINTS_H
#define SIM_HINTS_H

#include <assert.h>

/* Marks a function that many events pass through. It is compiled as one piece with all that it
 * calls, up to the next such function or one that is marked noinline. */
#define EVENT_HOT __attribute__((flatten, noinline))

/* These keep the usual path straight. */
#define RARELY(condition) __builtin_expect((condition) != 0, 0)
#define USUALLY(condition) __builtin_expect((condition) != 0, 1)

/* An assertion that nearly every event passes. Only the sanitized build pays for it. */
#ifdef CHECK_HOT_PATHS
#define ASSERT_HOT(condition) assert(condition)
#else
#define ASSERT_HOT(condition) ((void)0)
#endif

#endif
