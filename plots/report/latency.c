#include <math.h>

#include "plots/report/sections.h"
#include "plots/tails.h"

/* A percentile is drawn only if so many samples lie beyond it. */
enum { LEAST_SAMPLES_BEYOND = 5, MOST_PANELS = 2 };

static struct tail tail_of(const struct report_draft *draft, const struct member *member,
                           struct look look, const char *thing, const char *suffix) {
    struct arena *arena = draft->arena;
    const struct latency_grid *grid =
        cell_grid(member->cell, arena_printf(arena, "%s%s", thing, suffix));
    double *seconds = ARENA_NEW(arena, double, LATENCY_GRID_SIZE);
    for (int i = 0; i < LATENCY_GRID_SIZE; i++) {
        double share = latency_grid_shares[i];
        bool known = grid && share > 0 &&
                     (share <= 0.5 || grid->samples * (1 - share) >= LEAST_SAMPLES_BEYOND - 1e-6);
        seconds[i] = known ? grid->seconds[i] : NAN;
    }
    const char *metric = metric_path(thing, "success", suffix, arena);
    double success = cell_estimate(member->cell, metric)->value;
    const char *words =
        isnan(success) ? "no data"
                       : arena_printf(arena, "%s success", metric_value(metric, success, arena));
    double served = cell_value(member->cell, thing, "served", suffix);
    if (served - success > 0.005) {
        words =
            arena_printf(arena, "%s, %s\u00a0served", words, metric_value(metric, served, arena));
    }
    if (cell_estimate(member->cell, metric_path(thing, "mean", suffix, arena))->at_least) {
        words = arena_printf(arena, "%s; the unfinished took at least this", words);
    }
    /* The last share is 1, the slowest sample, which has no place on a scale of nines. */
    return (struct tail){member->label,       words,  look, LATENCY_GRID_SIZE - 1,
                         latency_grid_shares, seconds};
}

static struct tail_panel panel_of(const struct report_draft *draft, const struct scene *scene,
                                  const char *name) {
    struct tail *tails = ARENA_NEW(draft->arena, struct tail, scene->member_count);
    for (int i = 0; i < scene->member_count; i++) {
        tails[i] = tail_of(draft, &scene->members[i], palette_look(i), name, scene->suffix);
    }
    const struct thing *thing = scene_thing(scene, name);
    bool is_job = thing->kind == THING_JOB;
    sim_time target = is_job ? thing->job.target : thing->flow.target;
    const char *what = is_job ? "jobs, from dispatch to done, failed ones left out" : "requests";
    return (struct tail_panel){capitalised(phrase_add(name, " ", what, draft->arena), draft->arena),
                               target == TIME_NEVER ? NAN : time_seconds(target),
                               scene->member_count, tails};
}

/* Whether all its lines are one level line. */
static bool is_flat(const struct tail_panel *panel) {
    double least = INFINITY, most = 0;
    for (int i = 0; i < panel->tail_count; i++) {
        for (int j = 0; j < panel->tails[i].count; j++) {
            least = fmin(least, panel->tails[i].seconds[j]);
            most = fmax(most, panel->tails[i].seconds[j]);
        }
    }
    return most <= 1.02 * least;
}

static const char *title_of(const struct report_draft *draft, const struct scene *scene) {
    struct arena *arena = draft->arena;
    const char *name = scene->subjects.names[0];
    const char *metric = metric_path(name, "p99", scene->suffix, arena);
    struct extremes found = scene_extremes(scene, metric);
    if (!found.highest || (scene->member_count > 1 && !found.differ)) {
        return arena_printf(arena, "How long is the tail of %s?", name);
    }
    return arena_printf(arena, "The slowest 1%% of %s %s take %s or more%s%s", name,
                        scene_thing(scene, name)->kind == THING_JOB ? "jobs" : "requests",
                        metric_value(metric, found.high.value, arena), found.differ ? " " : "",
                        found.differ ? scene_with(scene, found.highest, arena) : "");
}

void section_latency(const struct report_draft *draft) {
    struct arena *arena = draft->arena;
    for (int i = 0; i < draft->focus.scene_count && draft->focus.scenes[i].subjects.count; i++) {
        const struct scene *scene = &draft->focus.scenes[i];
        struct tail_panel *panels = ARENA_NEW(arena, struct tail_panel, MOST_PANELS);
        struct tails_chart chart = {0, panels};
        for (int j = 0; j < scene->subjects.count && chart.panel_count < MOST_PANELS; j++) {
            struct tail_panel panel = panel_of(draft, scene, scene->subjects.names[j]);
            if (j == 0 || !is_flat(&panel)) {
                panels[chart.panel_count++] = panel;
            }
        }
        if (i == 0) {
            document_say(draft->document, BLOCK_SECTION, "Latency");
        }
        struct figure figure = {
            "latency",
            title_of(draft, scene),
            arena_printf(arena, "Latency at each percentile %s, from all replications together.",
                         suffix_words(scene->suffix, scene->members->setup.scenario, arena)),
            "Each further nine has equal room, so the tail is visible. A line ends where too few "
            "samples are left. Requests that fail fast pull a line down: read it with its success.",
            tails_draw,
            &chart};
        draft_add_figure(draft, scene->condition, figure, sizeof chart);
    }
}
