/* Passes a fact on to the observer. Without one, the fields are not even evaluated. */
#ifndef MODELS_MEASURE_NOTIFY_H
#define MODELS_MEASURE_NOTIFY_H

#include "models/measure/origin.h"

/* `origin` may be null. */
#define NOTIFY(recorder, origin, ...)                                                              \
    do {                                                                                           \
        if (RARELY((recorder)->observer)) {                                                        \
            notify((recorder), (origin), &(struct notice){.kind = __VA_ARGS__});                   \
        }                                                                                          \
    } while (0)

__attribute__((cold)) void notify(const struct recorder *recorder, const struct origin *origin,
                                  struct notice *notice);

#endif
