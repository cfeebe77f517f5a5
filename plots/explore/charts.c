#include "plots/explore/charts.h"

#include <math.h>
#include <string.h>

#include "plots/render.h"
#include "plots/report/cards.h"
#include "plots/report/sections.h"
#include "plots/tracks.h"

/* Shares from which a card says that something is amiss. */
static const double MANY_MISSES = 0.01, MANY_WASTED = 0.01, OFTEN_OPEN = 0.005, NEARLY_FULL = 0.85;

struct figure chart_timeline(struct view *view, json_t *incident) {
    struct report_draft draft = {
        document_create(), &view->arena, view->results, {.scene_count = 1, .scenes = &view->scene}};
    json_t *incidents = json_pack("[O]", incident);
    section_incident(&draft, incidents);
    json_decref(incidents);
    unsigned index = 0;
    while (document_block(draft.document, index)->kind != BLOCK_FIGURE) {
        index++;
    }
    struct figure figure = document_block(draft.document, index)->figure;
    figure.name = "timeline";
    document_destroy(draft.document);
    return figure;
}

static void mark(struct card *card, double share, double least, const char *words,
                 struct arena *arena) {
    if (share >= least) {
        struct card_line *lines = ARENA_NEW(arena, struct card_line, card->line_count + 1);
        lines[0] = (struct card_line){
            arena_printf(arena, "%s %s", notation_value(UNIT_SHARE, share, arena), words), 0,
            LINE_TROUBLE, -1, false};
        for (int i = 0; i < card->line_count; i++) {
            lines[i + 1] = card->lines[i];
        }
        card->lines = lines;
        card->line_count++;
    }
}

static void mark_trouble(struct card *card, const struct thing *thing, const struct member *member,
                         struct arena *arena) {
    const struct cell *cell = member->cell;
    const char *name = thing->name;
    const struct scenario *scenario = member->setup.scenario;
    double counted = time_seconds(scenario->duration - scenario->warmup);
    mark(card, cell_value(cell, name, "busy", ""), NEARLY_FULL, "of worker time is in use", arena);
    mark(card, cell_value(cell, name, "open_time", "") / counted, OFTEN_OPEN,
         "of the time, its circuit is not closed", arena);
    if (thing->kind == THING_PROVIDER) {
        mark(card, cell_value(cell, name, "wasted", "") / cell_value(cell, name, "calls", ""),
             MANY_WASTED, "of its calls are wasted", arena);
    }
    struct cause_list causes = causes_of(cell->causes, name);
    if (causes.count) {
        mark(card, causes_share(causes), MANY_MISSES,
             arena_printf(arena, "miss. Most often: %s", causes.items->what), arena);
    }
}

struct figure chart_system(struct view *view) {
    const struct member *member = view_present(view);
    const struct scenario *scenario = member->setup.scenario;
    struct arena *arena = &view->arena;
    struct diagram diagram = cards_of(member->setup, NULL, arena);
    struct card *cards = arena_copy(arena, diagram.cards, diagram.card_count, sizeof *cards);
    for (int i = 0; i < diagram.card_count; i++) {
        const struct thing *thing = thing_named(scenario, cards[i].title);
        if (thing) {
            mark_trouble(&cards[i], thing, member, arena);
        }
    }
    diagram.cards = cards;
    return (struct figure){
        "system",
        "Where is the trouble?",
        "The system as it is now set, with its trouble over the whole run in red.",
        NULL,
        diagram_draw,
        arena_copy(arena, &diagram, 1, sizeof diagram)};
}

static const char *label_of(const struct track *track, unsigned colour, const char *otherwise) {
    for (int i = 0; i < track->legend.count; i++) {
        if (track->legend.entries[i].look.colour == colour) {
            return track->legend.entries[i].label;
        }
    }
    return otherwise;
}

static const char *reading_of(const struct tracks_chart *chart, const struct track *track,
                              const struct track_cell *cell, int bin, struct arena *arena) {
    if (cell->absent) {
        return cell->absent;
    }
    if (track->kind == TRACK_STRIP) {
        double at = bin_time(chart, bin + 0.5);
        unsigned colour = COLOUR_GRID;
        for (int i = 0; i < cell->states.count; i++) {
            const struct shaded_span *span = &cell->states.spans[i];
            colour = span->from <= at && at < span->to ? span->colour : colour;
        }
        return label_of(track, colour, "partly open");
    }
    const char *text = NULL;
    for (int i = 0; i < cell->layer_count; i++) {
        double value = cell->layers[i].values[bin];
        const char *label = label_of(track, cell->layers[i].colour, NULL);
        if (value > 0 || (value == 0 && i == 0)) {
            const char *figure = notation_value(track->unit, value, arena);
            text = phrase_add(text, ", ", label ? phrase_add(figure, " ", label, arena) : figure,
                              arena);
        }
    }
    return text ? text : "nothing";
}

static const char *moment_of(double seconds, struct arena *arena) {
    double minutes = floor(seconds / 60);
    return minutes > 0 ? arena_printf(arena, "%.0f min %.6g s", minutes, seconds - 60 * minutes)
                       : arena_printf(arena, "%.6g s", seconds);
}

static void add_readings(json_t *object, const struct tracks_chart *chart, struct arena *arena) {
    json_t *titles = json_array(), *bins = json_array(), *columns = json_array();
    double length = (chart->to - chart->from) / chart->bin_count;
    for (int i = 0; i < chart->track_count; i++) {
        json_array_append_new(titles, json_string(chart->tracks[i].title));
    }
    for (int bin = 0; bin < chart->bin_count; bin++) {
        double from = chart->from + bin * length;
        json_array_append_new(bins, json_pack("{s:f, s:f, s:s}", "from", from, "to", from + length,
                                              "label", moment_of(from, arena)));
    }
    for (int column = 0; column < chart->column_count; column++) {
        json_t *readings = json_array();
        for (int bin = 0; bin < chart->bin_count; bin++) {
            json_t *texts = json_array();
            for (int i = 0; i < chart->track_count; i++) {
                const struct track *track = &chart->tracks[i];
                json_array_append_new(texts, json_string(reading_of(
                                                 chart, track, &track->cells[column], bin, arena)));
            }
            json_array_append_new(readings, texts);
        }
        struct box box = chart->places[column];
        json_array_append_new(columns, json_pack("{s:s?, s:f, s:f, s:f, s:f, s:o}", "title",
                                                 chart->columns[column].title, "left", box.left,
                                                 "top", box.top, "right", box.right, "bottom",
                                                 box.bottom, "readings", readings));
    }
    json_object_set_new(object, "tracks", titles);
    json_object_set_new(object, "bins", bins);
    json_object_set_new(object, "columns", columns);
}

json_t *chart_to_json(struct figure figure, struct typesetter *typesetter, double width) {
    LOCAL_ARENA(arena);
    struct tracks_chart tracks = {0};
    if (figure.draw == tracks_draw) {
        tracks = *(const struct tracks_chart *)figure.chart;
        tracks.places = ARENA_NEW(&arena, struct box, tracks.column_count);
        figure.chart = &tracks;
    }
    struct canvas *canvas = figure_chart(&figure, typesetter, width);
    g_autoptr(GString) svg = g_string_new(NULL);
    render_svg(canvas, figure_description(&figure, &arena), svg);
    canvas_destroy(canvas);
    json_t *object = json_pack("{s:s, s:s, s:s?, s:s}", "title", figure.title, "subtitle",
                               figure.subtitle, "note", figure.note, "svg", svg->str);
    if (tracks.places) {
        add_readings(object, &tracks, &arena);
    }
    return object;
}

GString *chart_file(struct figure figure, struct typesetter *typesetter, bool as_png) {
    struct canvas *whole = figure_with_words(&figure, typesetter, FIGURE_WIDTH, FIGURE_FILE_MARGIN);
    GString *bytes =
        as_png ? render_png(whole)
               : render_svg(whole, figure_description(&figure, &whole->arena), g_string_new(NULL));
    canvas_destroy(whole);
    return bytes;
}
