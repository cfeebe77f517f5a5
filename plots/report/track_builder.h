/* Turns a scene's timelines into the tracks of its incident chart, with a column for each member.
 */
#ifndef PLOTS_REPORT_TRACK_BUILDER_H
#define PLOTS_REPORT_TRACK_BUILDER_H

#include "lab/results/focus.h"
#include "plots/report/parts.h"
#include "plots/tracks.h"

enum { MOST_TRACKS = 24 };

struct tracks_builder {
    struct arena *arena;
    const struct scene *scene;
    const json_t *timelines;
    struct tracks_chart chart;
    struct track *tracks;
    double bin_seconds;
    bool has_many_circuits, has_stand_ins;
};

/* As that column's member has it; or null. */
const struct thing *thing_in(const struct tracks_builder *builder, int column, const char *name);

const double *series_of(const struct tracks_builder *builder, int column, const char *thing,
                        enum timeline_series series);

/* Both return its cells, to be filled. */
struct track_cell *add_line_track(struct tracks_builder *builder, const char *title,
                                  enum metric_unit unit);
struct track_cell *add_track(struct tracks_builder *builder, enum track_kind kind,
                             const char *title, enum metric_unit unit, struct legend legend);

/* For a last track that a few words in the title of the one before can replace. */
void drop_track(struct tracks_builder *builder, const char *words);

struct track_cell one_layer(const struct tracks_builder *builder, const double *values,
                            unsigned colour);

/* Returns whether any part but the first occurs. */
bool add_stack(struct tracks_builder *builder, const char *title, const char *name,
               struct parts parts, enum metric_unit unit);

#endif
