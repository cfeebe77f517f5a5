#include "cli/explore/site.h"

#include <string.h>

#include "lab/explore/controls.h"
#include "lab/explore/example.h"
#include "lab/spec/arrays.h"
#include "lab/study/incidents.h"
#include "plots/explore/charts.h"
#include "plots/explore/readout.h"
#include "plots/report/report.h"

enum { WIDEST_CHART = 2400 };

/* The files of cli/explore/page/. */
static const struct {
    const char *name, *type;
    const unsigned char *text;
} assets[] = {
#define TYPE_html "text/html; charset=utf-8"
#define TYPE_css "text/css; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#include "cli/explore/page.inc"
};

struct page_call {
    struct web_site *site;
    const struct web_request *request;
    struct view view;
};

static const char *argument(const struct web_request *request, const char *name) {
    const struct override *given =
        FIND_NAMED(request->arguments.items, request->arguments.count, path, name);
    return given ? given->value : NULL;
}

/* The lowest stands for anything that is no number. */
static double number(const struct web_request *request, const char *name, double lowest,
                     double highest) {
    const char *text = argument(request, name);
    double value = text ? g_ascii_strtod(text, NULL) : lowest;
    return value >= lowest ? MIN(value, highest) : lowest;
}

static double chart_width(const struct page_call *call, const char *name) {
    return argument(call->request, name)
               ? number(call->request, name, FIGURE_NARROW_WIDTH, WIDEST_CHART)
               : FIGURE_WIDTH;
}

static struct choice choice_of(struct page_call *call, const char *variant, const char *set) {
    struct choice choice = {.variant = argument(call->request, variant)};
    struct override_list arguments = call->request->arguments;
    for (int i = 0; i < arguments.count; i++) {
        const char *text = arguments.items[i].value;
        if (!strcmp(arguments.items[i].path, set) &&
            !overrides_add_assignment(&choice.changes, text, &call->view.arena)) {
            diagnostics_say(call->view.diagnostics, call->site->file.name, 1, NULL,
                            "%s is no change; write PATH=VALUE", text);
        }
    }
    return choice;
}

static struct web_reply json_reply(json_t *json) {
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(json);
    return (struct web_reply){"application/json", text ? g_string_new(text) : NULL, NULL};
}

static json_t *record_incident(struct view *view) {
    return view->scene.subjects.count
               ? incident_record(view->results, &view->scene, view->question.replication,
                                 run_cache_jobs(view->cache))
               : NULL;
}

static json_t *timeline_json(struct page_call *call) {
    json_auto_t *incident = record_incident(&call->view);
    return incident ? chart_to_json(chart_timeline(&call->view, incident), call->site->typesetter,
                                    chart_width(call, "width"))
                    : json_null();
}

/* The page asks for a first look, and then for more and more replications. */
static struct web_reply answer_frame(struct page_call *call) {
    struct view *view = &call->view;
    int runs = (int)number(call->request, "runs", 0, EXPLORE_MOST_REPLICATIONS);
    if (!view_measure(view, runs) || view->asker.has_left(view->asker.context)) {
        return (struct web_reply){0};
    }
    view_find_warnings(view);
    json_t *frame = readout_of(view);
    if (!runs) {
        json_object_update_new(frame,
                               controls_of(&view_present(view)->setup,
                                           &view->present.experiment->conditions[view->condition]));
        json_object_set_new(frame, "changes",
                            choice_to_json(view->file, view->question.present, &view->present));
    }
    /* More replications change the timeline only if they change what it is about. */
    const struct scene *scene = &view->scene;
    const char *about =
        arena_printf(&view->arena, "%s %s", scene->subjects.count ? scene->subjects.names[0] : "",
                     scene->callees.count ? scene->callees.names[0] : "");
    json_object_set_new(frame, "about", json_string(about));
    if (g_strcmp0(about, argument(call->request, "about")) != 0) {
        json_object_set_new(frame, "timeline", timeline_json(call));
    }
    if (view->is_final) {
        json_object_set_new(frame, "system",
                            chart_to_json(chart_system(view), call->site->typesetter,
                                          chart_width(call, "system-width")));
    }
    return json_reply(frame);
}

static struct web_reply answer_trace(struct page_call *call) {
    const struct web_request *request = call->request;
    struct view *view = &call->view;
    const struct member *member =
        argument(request, "of-pinned") ? view->members : view_present(view);
    double end = time_seconds(member->setup.scenario->duration);
    struct example example = {view->question.replication, argument(request, "request"),
                              argument(request, "subject"),
                              time_round(1e9 * number(request, "from", 0, end)),
                              time_round(1e9 * number(request, "to", 0, end))};
    json_t *trace = example_trace(example, view_order(view, &member->setup));
    return trace ? json_reply(trace) : (struct web_reply){0};
}

static struct web_reply answer_chart(struct page_call *call) {
    struct view *view = &call->view;
    const char *name = call->request->name;
    bool of_system = g_str_has_prefix(name, "system"), as_png = g_str_has_suffix(name, ".png");
    struct web_reply reply = {as_png ? "image/png" : "image/svg+xml", NULL, name};
    if (view_measure(view, view->wanted)) {
        json_auto_t *incident = of_system ? NULL : record_incident(view);
        if (of_system || incident) {
            reply.body = chart_file(of_system ? chart_system(view) : chart_timeline(view, incident),
                                    call->site->typesetter, as_png);
        }
    }
    return reply;
}

static struct web_reply answer_report(struct page_call *call) {
    struct view *view = &call->view;
    struct web_reply reply = {TYPE_html, NULL, REPORT_PAGE};
    if (view_measure_all(view)) {
        g_autofree char *timelines = incidents_record(view->results, run_cache_jobs(view->cache));
        struct document *document = report_compose(view->results, timelines);
        reply.body = document_html(document, call->site->typesetter);
        document_destroy(document);
    }
    return reply;
}

/* Each gives no body if the asker left, or after a complaint. */
static const struct web_route {
    const char *name;
    struct web_reply (*answer)(struct page_call *call);
} routes[] = {
    {"frame", answer_frame},        {"trace", answer_trace},        {REPORT_PAGE, answer_report},
    {"timeline.svg", answer_chart}, {"timeline.png", answer_chart}, {"system.svg", answer_chart},
    {"system.png", answer_chart},
};

static struct web_reply error_reply(const char *text, const struct diagnostics *diagnostics) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *faults = json_array();
    for (int i = 0; diagnostics && i < diagnostics->count; i++) {
        const struct diagnostic *item = &diagnostics->items[i];
        json_array_append_new(
            faults, json_pack("{s:s?, s:s}", "path", item->path, "message", item->message));
    }
    return json_reply(json_pack("{s:s, s:o}", "error", valid, "faults", faults));
}

static struct web_reply answer_question(struct web_site *site, const struct web_request *request,
                                        const struct web_route *route) {
    struct diagnostics diagnostics = {0};
    struct page_call call = {
        site,
        request,
        {site->file.experiment, site->cache, request->asker, .diagnostics = &diagnostics}};
    call.view.question = (struct view_request){
        choice_of(&call, "variant", "set"), choice_of(&call, "pin", "pin-set"),
        argument(request, "pin") != NULL, argument(request, "condition"),
        (int)number(request, "replication", 1, EXPLORE_MOST_REPLICATIONS) - 1};
    struct web_reply reply = {0};
    if (!diagnostics.failed && !request->asker.has_left(request->asker.context) &&
        view_open(&call.view)) {
        reply = route->answer(&call);
    }
    if (diagnostics.failed && !reply.body) {
        reply = error_reply(diagnostics_text(&diagnostics), &diagnostics);
    }
    view_release(&call.view);
    diagnostics_release(&diagnostics);
    return reply;
}

static struct web_reply answer_file(const struct watched_file *file) {
    const struct experiment *experiment = file->experiment;
    json_t *variants = json_pack("[s]", "base"), *conditions = json_array();
    for (int i = 0; i < experiment->variant_count; i++) {
        json_array_append_new(variants, json_string(experiment->variants[i].name));
    }
    for (int i = 0; i < experiment->condition_count; i++) {
        json_array_append_new(conditions, json_string(experiment->conditions[i].name));
    }
    return json_reply(json_pack("{s:i, s:s, s:o, s:o}", "version", file->version, "name",
                                experiment->base.scenario->name, "variants", variants, "conditions",
                                conditions));
}

struct web_reply site_answer(void *context, const struct web_request *request) {
    struct web_site *site = context;
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (!strcmp(*request->name ? request->name : "index.html", assets[i].name)) {
            return (struct web_reply){assets[i].type, g_string_new((const char *)assets[i].text),
                                      NULL};
        }
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&site->lock);
    (void)locker;
    watched_file_refresh(&site->file);
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (!strcmp(request->name, routes[i].name)) {
            return site->file.error ? error_reply(site->file.error, NULL)
                                    : answer_question(site, request, &routes[i]);
        }
    }
    return !strcmp(request->name, "file") ? answer_file(&site->file) : (struct web_reply){0};
}
