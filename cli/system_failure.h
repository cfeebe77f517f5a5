/* Libraries end the program in their own ways when memory or threads run out. This makes each of
 * those exit status 3, which a CI job cannot mistake for a missed check. */
#ifndef CLI_SYSTEM_FAILURE_H
#define CLI_SYSTEM_FAILURE_H

/* Call the first as main begins, and the second just before it returns. */
void system_failure_watch(void);
void system_failure_unwatch(void);

#endif
