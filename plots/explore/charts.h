/* The report's incident chart and system diagram, of a view that has been measured. */
#ifndef PLOTS_EXPLORE_CHARTS_H
#define PLOTS_EXPLORE_CHARTS_H

#include "lab/explore/view.h"
#include "plots/figure.h"

/* Both live in the view. `incident` is from incident_record. */
struct figure chart_timeline(struct view *view, json_t *incident);
struct figure chart_system(struct view *view);

/* A new object with its words and its `svg`. A timeline also has, for each of its `columns`, where
 * that stands and what each track reads in each bin. */
json_t *chart_to_json(struct figure figure, struct typesetter *typesetter, double width);

/* With its words, as the bytes of a file. The caller frees them. */
GString *chart_file(struct figure figure, struct typesetter *typesetter, bool as_png);

#endif
