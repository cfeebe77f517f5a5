#include "cli/headline.h"

#include <math.h>
#include <string.h>

const char *headline_metric(const struct headline *headline, int which, struct arena *arena) {
    return arena_printf(arena, "%s.%s%s", headline->thing, headline->metrics[which],
                        headline->suffix);
}

/* The objective's metric, which may be null, and then each check's. */
static const char *asked_metric(const struct experiment *experiment, int number) {
    return number == 0 ? experiment->objective.metric : experiment->checks[number - 1].metric;
}

static bool is_about(const char *metric, const struct thing *thing) {
    size_t length = strlen(thing->name);
    return metric && strncmp(metric, thing->name, length) == 0 && metric[length] == '.';
}

static double base_value(const struct results *results, const struct thing *thing,
                         const char *metric) {
    struct arena arena = {0};
    double value = cell_estimate(results->points[BASE_POINT].cells,
                                 arena_printf(&arena, "%s.%s", thing->name, metric))
                       ->value;
    arena_release(&arena);
    return isnan(value) ? 0 : value;
}

/* What the questions name first; then by how much of its work goes wrong. Negative without work. */
static double interest_in(const struct results *results, const struct thing *thing) {
    const struct experiment *experiment = results->experiment;
    for (int i = 0; i <= experiment->check_count; i++) {
        if (is_about(asked_metric(experiment, i), thing)) {
            return 3 + experiment->check_count - i;
        }
    }
    if (thing->kind == THING_PROVIDER) {
        double wasted = base_value(results, thing, "wasted");
        return (thing->fault_count > 0) + wasted / (1 + wasted);
    }
    double requests =
        base_value(results, thing, thing->kind == THING_JOB ? "dispatched" : "requests");
    double misses = requests * (1 - base_value(results, thing, "success"));
    return requests > 0 ? misses / (1 + misses) : -1;
}

static const struct thing *most_interesting(const struct results *results, enum thing_kind kind,
                                            const struct thing *except) {
    const struct scenario *scenario = results->experiment->base.scenario;
    const struct thing *best = NULL;
    for (int i = 0; i < scenario->thing_count; i++) {
        const struct thing *thing = &scenario->things[i];
        if (thing->kind == kind && thing != except && interest_in(results, thing) >= 0 &&
            (!best || interest_in(results, thing) > interest_in(results, best))) {
            best = thing;
        }
    }
    return best;
}

/* The troubled stretch of time that the questions ask about, or else that of any fault. */
static const char *telling_suffix(const struct results *results, const struct thing *thing) {
    for (int i = 0; i <= results->experiment->check_count; i++) {
        const char *metric = asked_metric(results->experiment, i);
        const char *suffix = is_about(metric, thing) ? strchr(metric, '@') : NULL;
        if (suffix && strcmp(suffix, "@healthy") != 0) {
            return suffix;
        }
    }
    return base_value(results, thing, "p95@any_fault") > 0 ? "@any_fault" : "";
}

/* Patient retries buy success with time, which only `on_time` holds against them. */
static struct headline of_work(const struct thing *thing, const char *suffix) {
    if (thing_has_target(thing)) {
        return (struct headline){thing->name, suffix, 3, {"success", "on_time", "p95"}};
    }
    return (struct headline){thing->name, suffix, 2, {"success", "p95"}};
}

int headlines_choose(const struct results *results, struct headline headlines[MOST_HEADLINES]) {
    const struct thing *flow = most_interesting(results, THING_FLOW, NULL);
    const struct thing *provider = most_interesting(results, THING_PROVIDER, NULL);
    const struct thing *next_flow = most_interesting(results, THING_FLOW, flow);
    const struct thing *job = most_interesting(results, THING_JOB, NULL);
    int count = 0;
    const char *suffix = flow ? telling_suffix(results, flow) : "";
    if (flow) {
        headlines[count++] = of_work(flow, suffix);
    }
    bool job_leads = job && (!flow || interest_in(results, job) > interest_in(results, flow));
    if (job_leads) {
        headlines[count++] = of_work(job, telling_suffix(results, job));
    }
    if (provider) {
        const char *second = provider->provider.moves_money ? "duplicates" : "load";
        headlines[count++] = (struct headline){provider->name, "", 2, {"wasted", second}};
    }
    if (*suffix) {
        headlines[count++] = of_work(flow, "");
    }
    if (next_flow) {
        headlines[count++] = of_work(next_flow, telling_suffix(results, next_flow));
    }
    if (job && !job_leads) {
        headlines[count++] = of_work(job, telling_suffix(results, job));
    }
    return count;
}
