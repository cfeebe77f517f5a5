#include "lab/tune/tune_json.h"

#include <math.h>
#include <string.h>

#include "lab/results/results_json.h"
#include "lab/spec/node_text.h"
#include "lab/spec/path.h"
#include "lab/spec/spelling.h"
#include "lab/stacks/rewrite.h"

enum { TUNE_FORMAT = 1, MOST_SIGHTINGS = 2000 };

static json_t *value_json(const struct axis *axis, int choice) {
    if (choice < 0) {
        return json_null();
    }
    const struct axis_value *value = &axis->values[choice];
    bool is_choice =
        strchr(axis->path, ' ') && value->set.node->kind == NODE_MAP; /* between keys */
    struct node respelled = {NODE_SCALAR, .text = value->shown};
    return node_to_json(value->shown == value->label && !is_choice ? value->set.node : &respelled);
}

static json_t *leeway_json(const struct axis *axis, const struct leeway *leeway) {
    static const char *const edges[] = {[EDGE_LOWEST] = "lowest", [EDGE_HIGHEST] = "highest"};
    json_t *words = json_array();
    for (int i = 0; i < leeway->word_count; i++) {
        json_array_append_new(words, value_json(axis, leeway->words[i]));
    }
    return json_pack("{s:o, s:o, s:o, s:s?, s:b}", "from", value_json(axis, leeway->lowest), "to",
                     value_json(axis, leeway->highest), "others", words, "at_end",
                     edges[leeway->edge], "cut_short", leeway->cut_short);
}

static json_t *checks_json(const struct results *results, const struct point_result *point) {
    json_t *checks = json_array();
    for (int i = 0; i < results->check_count; i++) {
        if (strcmp(results->checks[i].point, point->point.name) == 0) {
            json_array_append_new(checks, check_json(&results->checks[i]));
        }
    }
    return checks;
}

/* Those of the swept paths that base has. */
static json_t *base_settings_json(const struct space *space) {
    json_t *set = json_object();
    for (int i = 0; space->size && i < space->count; i++) {
        const struct axis *axis = &space->axes[i];
        if (axis->values[axis->count].set.path) {
            json_object_set_new(set, axis->path, value_json(axis, axis->count));
        }
    }
    return set;
}

static json_t *best_json(const struct tuning *tuning) {
    const struct results *results = tuning->results;
    const struct space *space = &tuning->space;
    bool stays = tuning->keeps_base;
    const struct point_result *best = stays ? &results->points[BASE_POINT] : tuning->finalist;
    LOCAL_ARENA(scratch);
    struct rewrite rewrite = rewrite_settings(tuning->experiment, best->point.set, &scratch);
    json_t *ranges = json_object();
    for (int i = 0; !stays && i < space->count; i++) {
        const struct axis *axis = &space->axes[i];
        if (tuning->leeways[i].open) {
            json_object_set_new(ranges, axis->path, leeway_json(axis, &tuning->leeways[i]));
        }
    }
    return json_pack("{s:s, s:o*, s:o, s:o, s:o, s:o, s:o}", "point", best->point.name, "edits",
                     rewrite.count ? rewrite_to_json(&rewrite) : NULL, "set",
                     stays ? base_settings_json(space) : overrides_to_json(best->point.set),
                     "objective",
                     interval_json(stays ? tuning->gain.base_objective : tuning->gain.objective),
                     "gain", interval_json(stays ? (struct interval){0} : tuning->gain.change),
                     "ranges", ranges, "checks", checks_json(results, best));
}

static json_t *nearest_json(const struct tuning *tuning) {
    json_t *nearest = json_array();
    for (int i = 0; i < tuning->near_count; i++) {
        const struct near_miss *miss = &tuning->nearest[i];
        json_array_append_new(nearest, json_pack("{s:o, s:o, s:o}", "set",
                                                 overrides_to_json(miss->point.set), "objective",
                                                 real_or_null(miss->objective), "stopped_by",
                                                 check_json(&miss->check)));
    }
    return nearest;
}

static json_t *pair_json(const struct estimate *tuned, const struct estimate *base) {
    return json_pack("{s:o, s:o}", "tuned", interval_json(estimate_interval(tuned)), "base",
                     interval_json(estimate_interval(base)));
}

static json_t *nearby_json(const struct tuning *tuning) {
    if (!tuning->outlook) {
        return json_null();
    }
    json_t *worlds = json_array();
    for (int i = 0; i < tuning->nearby.count; i++) {
        json_t *world = json_pack("{s:s}", "world", tuning->nearby.worlds[i].name);
        json_object_update_new(
            world, pair_json(&tuning->outlook->scores[i], &tuning->base_outlook->scores[i]));
        if (tuning->nearby.everyone) {
            json_object_set_new(
                world, "everyone",
                pair_json(&tuning->outlook->everyone[i], &tuning->base_outlook->everyone[i]));
        }
        json_array_append_new(worlds, world);
    }
    return json_pack("{s:s?, s:i, s:I, s:b, s:o}", "metric", tuning->nearby.metric, "replications",
                     tuning->outlook->done, "runs", (json_int_t)tuning->nearby_runs, "holds_better",
                     tuning->holds_better, "worlds", worlds);
}

/* Null unless the candidate was tried. */
static const struct candidate_seen *sighting_at(const struct tuning *tuning,
                                                struct position position) {
    position = space_normal(&tuning->space, position);
    for (int i = 0; i < tuning->sighting_count; i++) {
        if (memcmp(&tuning->sightings[i].position, &position, sizeof position) == 0) {
            return &tuning->sightings[i];
        }
    }
    return NULL;
}

/* The candidates that differ from the finalist on this axis alone. */
static json_t *slice_json(const struct tuning *tuning, int index) {
    const struct axis *axis = &tuning->space.axes[index];
    const struct dimension *dimension = &tuning->space.dimensions[index];
    json_t *values = json_array();
    struct position position = tuning->position;
    for (int place = 0; place <= MAX(dimension->count - 1, dimension->base); place++) {
        int choice = dimension->choice_at[place];
        position.choices[index] = (uint16_t)choice;
        const struct candidate_seen *seen = sighting_at(tuning, position);
        if (seen) {
            json_array_append_new(
                values, json_pack("{s:s, s:o, s:f, s:b, s:b}", "value", axis->values[choice].shown,
                                  "number",
                                  real_or_null(place < dimension->ranked
                                                   ? axis->values[choice].position.number
                                                   : NAN),
                                  "objective", seen->objective, "feasible", seen->feasible,
                                  "chosen", choice == tuning->position.choices[index]));
        }
    }
    return json_pack("{s:s, s:o}", "path", axis->path, "values", values);
}

/* Of a long search, every few candidates; but all that ran as long as the finalist. */
static json_t *search_json(const struct tuning *tuning) {
    const struct candidate_seen *finalist =
        tuning->feasible ? sighting_at(tuning, tuning->position) : NULL;
    json_t *trail = json_array();
    int stride = 1 + tuning->sighting_count / MOST_SIGHTINGS;
    for (int i = 0; i < tuning->sighting_count; i++) {
        const struct candidate_seen *seen = &tuning->sightings[i];
        if (i % stride == 0 || (finalist && seen->replications >= finalist->replications)) {
            json_array_append_new(trail, json_pack("{s:i, s:f, s:i, s:b, s:b}", "number", i + 1,
                                                   "objective", seen->objective, "replications",
                                                   seen->replications, "feasible", seen->feasible,
                                                   "chosen", seen == finalist));
        }
    }
    json_t *slices = json_array();
    for (int i = 0; tuning->feasible && i < tuning->space.count; i++) {
        if (tuning->leeways[i].open) {
            json_array_append_new(slices, slice_json(tuning, i));
        }
    }
    return json_pack("{s:o, s:o}", "slices", slices, "trail", trail);
}

void tuning_append_json(GString *text, const struct tuning *tuning) {
    const struct results *results = tuning->results;
    json_t *json =
        json_pack("{s:i, s:s, s:{s:s?}, s:o, s:I, s:I, s:I, s:I}", "format", TUNE_FORMAT, "name",
                  results->name, "tune", results->maximize ? "maximize" : "minimize",
                  results->objective_metric, "candidates",
                  tuning->space.size ? json_integer(tuning->space.size) : json_null(), "tried",
                  (json_int_t)tuning->tried, "invalid", (json_int_t)tuning->invalid, "runs",
                  (json_int_t)tuning->runs, "budget", (json_int_t)tuning->budget);
    json_object_set_new(json, "confirmation",
                        json_pack("{s:i, s:I, s:i}", "attempt", tuning->confirmations, "seed",
                                  (json_int_t)results->seed, "replications",
                                  results->replications));
    json_object_set_new(json, "best", tuning->feasible ? best_json(tuning) : json_null());
    json_object_set_new(json, "base",
                        json_pack("{s:o, s:s, s:b}", "objective",
                                  interval_json(tuning->gain.base_objective), "verdict",
                                  verdict_names[results->points[BASE_POINT].verdict], "as_good",
                                  tuning->gain.base_rank != BASE_WORSE));
    json_object_set_new(json, "nearest", nearest_json(tuning));
    json_object_set_new(json, "nearby", nearby_json(tuning));
    json_object_set_new(json, "search", search_json(tuning));
    append_json(text, json, JSON_INDENT(2));
    g_string_append_c(text, '\n');
}

/* `excerpt`, which may be null, with the part of `whole` that lies `levels` deep on the path. */
static const struct node *graft(const struct node *excerpt, const struct node *whole,
                                char *const *parts, int levels, struct arena *arena) {
    int from = levels > 0 && parts[0] ? node_find(whole, parts[0]) : -1;
    if (from < 0 || excerpt == whole) {
        return whole;
    }
    excerpt = excerpt ? excerpt : node_of(arena, NODE_MAP, NULL, 0);
    struct entry entry = whole->entries[from];
    entry.value = graft(node_get(excerpt, entry.key), entry.value, parts + 1, levels - 1, arena);
    return node_with(arena, excerpt, node_find(excerpt, entry.key), entry);
}

/* From the top of the file: "providers.payment.timeout" for "payment.timeout". */
static const char *full_path(const struct node *root, const char *path, struct arena *arena) {
    const struct node *value = path_get(root, path, NULL);
    for (int i = 0; path_names_thing(root, path) && i < root->count; i++) {
        const char *full = arena_printf(arena, "%s.%s", root->entries[i].key, path);
        if (path_get(root, full, NULL) == value && path_covers(root, full, path)) {
            return full;
        }
    }
    return path;
}

const char *tuning_yaml(const struct tuning *tuning, struct arena *arena) {
    struct override_list set = tuning->finalist->point.set;
    struct rewrite rewrite = rewrite_settings(tuning->experiment, set, arena);
    set = rewrite.refusal ? set : rewrite.rest;
    const struct point *point = &(struct point){.kind = POINT_SWEEP, .name = "", .set = set};
    struct setup setup = point_setup(tuning->experiment, point, DEFAULT_CONDITION, arena);
    const struct node *root = spelling_apply(setup.own, setup.in_force, arena);
    const struct node *excerpt = NULL;
    for (int i = 0; i < point->set.count; i++) {
        g_auto(GStrv) parts = g_strsplit(full_path(root, point->set.items[i].path, arena), ".", 0);
        excerpt = graft(excerpt, root, parts, 3, arena);
    }
    return excerpt ? node_to_yaml(excerpt, arena) : "";
}
