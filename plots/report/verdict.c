#include <math.h>
#include <string.h>

#include "lab/results/breaks.h"
#include "lab/tune/gain.h"
#include "plots/report/sections.h"

static const char *const marks[VERDICT_COUNT] = {"Passed", "Undecided", "Failed"};

static void add_headline(const struct report_draft *draft) {
    struct arena *arena = draft->arena;
    int counts[VERDICT_COUNT] = {0};
    for (int i = 0; i < draft->results->check_count; i++) {
        counts[draft->results->checks[i].verdict]++;
    }
    int failed = counts[VERDICT_FAILED], undecided = counts[VERDICT_UNDECIDED];
    int all = counts[VERDICT_PASSED] + undecided + failed;
    enum verdict verdict = results_verdict(draft->results);
    const char *text =
        all == 2 ? "Both checks passed" : arena_printf(arena, "All %d checks passed", all);
    if (all <= 1) {
        text = all ? arena_printf(arena, "The check %s%s", undecided ? "is " : "",
                                  verdict_names[verdict])
                   : "No checks were set";
    } else if (failed) {
        text = arena_printf(arena, "%d of %d checks failed%s", failed, all,
                            undecided ? arena_printf(arena, ", with %d undecided", undecided) : "");
    } else if (undecided) {
        text = arena_printf(arena, "%d of %d checks %s undecided", undecided, all,
                            undecided == 1 ? "is" : "are");
    }
    int skipped = draft->results->experiment->skipped_count;
    if (skipped) {
        text = phrase_add(all ? text : NULL, ", but ",
                          arena_printf(arena, "%s %s skipped",
                                       notation_counted(skipped, "check", arena),
                                       skipped == 1 ? "was" : "were"),
                          arena);
        verdict = MAX(verdict, VERDICT_UNDECIDED);
    }
    document_add(draft->document, (struct block){.kind = BLOCK_HEADLINE,
                                                 .text = text,
                                                 .tone = all ? verdict_tone(verdict) : TONE_PLAIN});
}

static void add_recommendation(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const struct point_result *winner = &results->points[draft->focus.winner];
    struct arena *arena = draft->arena;
    enum metric_unit unit = results_objective_unit(results);
    struct gain gain = gain_over_base(results, winner, arena);
    struct block headline = {.kind = BLOCK_HEADLINE, .tone = verdict_tone(winner->verdict)};
    const char *remark = "";
    if (winner->verdict != VERDICT_PASSED) {
        headline.text = "Tuning found no setting that passes every check";
        remark =
            arena_printf(arena, " It is the nearest, and is stopped by %s.", winner->stopped_by);
    } else if (gain.base_rank != BASE_WORSE && search_prefers_winner(draft)) {
        headline.text = "Tuning found a setting that holds better when the world changes";
    } else if (gain.base_rank != BASE_WORSE) {
        headline.text = "Tuning found no reason to change base";
        remark = arena_printf(arena, " So %s.", gain_remark(&gain, unit, arena));
    } else {
        headline.text = results->check_count ? "Tuning found a setting that passes every check"
                                             : "Tuning found a better setting";
    }
    document_add(draft->document, headline);
    document_say(draft->document, BLOCK_CODE, settings_words(winner->point.set, arena));
    document_paragraph(draft->document, "This is “%s” below. %s The paired difference is %s.%s",
                       winner->point.name, objective_finding(draft, draft->focus.winner),
                       notation_difference(unit, gain.change, arena), remark);
}

static const char *place_of(const struct report_draft *draft, const char *point,
                            const char *condition) {
    bool several = draft->results->condition_count > 1 && condition;
    return several ? arena_printf(draft->arena, "%s, %s", point, condition) : point;
}

static const char *check_detail(const struct report_draft *draft,
                                const struct check_result *check) {
    const char *detail = check->reason;
    if (check->other && !isnan(check->margin.low)) {
        detail = phrase_add(detail, "; ", "in brackets, the difference", draft->arena);
    }
    return detail;
}

static void add_checks(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const char *title = phrase_add(
        notation_counted(results->check_count, "check", draft->arena), "",
        results->replications > 1 ? ". One passes when its whole 95% interval is on the right side"
                                  : "",
        draft->arena);
    struct table *table = document_add_table(draft->document, title, "Check", 37, "Verdict", 12,
                                             "Of", 16, "Figure", 35, NULL);
    const char *winner =
        draft->focus.winner ? results->points[draft->focus.winner].point.name : NULL;
    /* The winner's come first, and among the others the worst. */
    for (int rank = VERDICT_COUNT; rank >= 0; rank--) {
        for (int i = 0; i < results->check_count; i++) {
            const struct check_result *check = &results->checks[i];
            enum verdict verdict = check->verdict;
            bool leads = g_strcmp0(check->point, winner) == 0;
            if (rank == VERDICT_COUNT ? leads : !leads && rank == (int)verdict) {
                table_code(table, check->text);
                table_cell(table, verdict_tone(verdict), marks[verdict]);
                table_cell(table, TONE_PLAIN, place_of(draft, check->point, check->condition));
                table_add(table, (struct table_cell){
                                     .text = results_check_figure(results, check, draft->arena),
                                     .detail = check_detail(draft, check)});
            }
        }
    }
}

static void add_variant_verdicts(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const struct experiment *experiment = results->experiment;
    if (!results_check_base(results, EVERY_CONDITION) || experiment->variant_count == 0) {
        return;
    }
    struct table *table = document_add_table(
        draft->document,
        "What the checks on base would say of each variant; these are not counted above", "Variant",
        37, "Verdict", 12, "Stopped by", 51, NULL);
    for (int i = 1; i <= experiment->variant_count; i++) {
        const struct point_result *variant = &results->points[i];
        table_cell(table, TONE_PLAIN, variant->point.name);
        table_cell(table, verdict_tone(variant->verdict), marks[variant->verdict]);
        table_code(table, variant->stopped_by);
    }
}

static void add_warnings(const struct report_draft *draft) {
    enum { MOST_WARNINGS = 20 };
    const struct results *results = draft->results;
    int count = MIN(results->warning_count, MOST_WARNINGS);
    const char *title = arena_printf(
        draft->arena, "%s: legal, but probably not what was meant%s",
        notation_counted(results->warning_count, "warning", draft->arena),
        count < results->warning_count ? ". These are the first; results.json has all" : "");
    struct table *table =
        document_add_table(draft->document, title, "Setting", 27, "Of", 16, "Warning", 57, NULL);
    for (int i = 0; i < count; i++) {
        const struct warning *warning = &results->warnings[i];
        table_add(table, (struct table_cell){warning->path, warning->code, TONE_DOUBTFUL, true});
        table_cell(table, TONE_PLAIN, place_of(draft, warning->point, warning->condition));
        table_cell(table, TONE_PLAIN, warning->message);
    }
}

static void add_breaks(const struct report_draft *draft) {
    struct breaks breaks = breaks_find(draft->results, draft->arena);
    if (breaks.count == 0) {
        return;
    }
    struct table *table = document_add_table(draft->document, breaks_title(&breaks, draft->arena),
                                             "At", 48, "Verdict", 12, "Stopped by", 40, NULL);
    for (int i = 0; i < breaks.count; i++) {
        const struct stretch_of_sweep *stretch = &breaks.stretches[i];
        table_cell(table, TONE_PLAIN,
                   arena_printf(draft->arena, "%s%s%s %s", stretch->others,
                                *stretch->others ? ", " : "", breaks.path, stretch->values));
        table_cell(table, verdict_tone(stretch->verdict), marks[stretch->verdict]);
        table_code(table, stretch->stopped_by);
    }
}

/* A sweep's best point is the answer only if no variant is. */
static bool sweep_leads(const struct report_draft *draft) {
    return draft->focus.named_count == 1;
}

void section_verdict(const struct report_draft *draft, const json_t *incidents) {
    const struct results *results = draft->results;
    struct arena *arena = draft->arena;
    document_say(draft->document, BLOCK_SECTION, "Verdict");
    (draft->focus.winner ? add_recommendation : add_headline)(draft);
    const struct scene *first = &draft->focus.scenes[0];
    const char *finding = comparison_finding(draft, first), *text = NULL;
    if (finding) {
        text = arena_printf(arena, "%s%s.", capitalised(finding, arena),
                            !first->condition ? ""
                            : strcmp(first->condition, "default") == 0
                                ? ", under the default condition"
                                : arena_printf(arena, ", under “%s”", first->condition));
    }
    if (results->point_count > 1) {
        text = phrase_add(text, " ", "“base” is the system as the experiment file describes it.",
                          arena);
    }
    if (results->replications == 1) {
        text = phrase_add(text, " ",
                          "There was only one replication, so no figure has an interval, and any "
                          "difference may be chance.",
                          arena);
    }
    const char *paragraphs[] = {text, sweep_leads(draft) ? sweep_finding(draft) : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(paragraphs); i++) {
        if (paragraphs[i]) {
            document_say(draft->document, BLOCK_PARAGRAPH, paragraphs[i]);
        }
    }
    int scene = close_calls_add(draft);
    if (results->warning_count) {
        document_paragraph(draft->document, "There %s %s below.",
                           results->warning_count == 1 ? "is" : "are",
                           notation_counted(results->warning_count, "warning", arena));
    }
    incident_add_brief(draft, incidents, scene);
}

void section_checks(const struct report_draft *draft) {
    const struct results *results = draft->results;
    if (results->check_count) {
        document_say(draft->document, BLOCK_SECTION, "Checks");
        add_checks(draft);
        add_variant_verdicts(draft);
        add_breaks(draft);
    }
    if (results->warning_count) {
        document_say(draft->document, BLOCK_SECTION, "Warnings");
        add_warnings(draft);
    }
}

void section_comparison(const struct report_draft *draft) {
    const struct results *results = draft->results;
    const struct scene *first = &draft->focus.scenes[0];
    document_say(draft->document, BLOCK_SECTION,
                 first->member_count > 1 ? "Comparison" : "Measures");
    const char *sweep = sweep_leads(draft) ? NULL : sweep_finding(draft);
    if (sweep) {
        document_say(draft->document, BLOCK_PARAGRAPH, sweep);
    }
    for (int i = 0; i < draft->focus.scene_count; i++) {
        comparison_add(draft, &draft->focus.scenes[i]);
    }
    comparison_add_conditions(draft);
    if (first->condition && results->condition_count > MOST_SCENES) {
        document_paragraph(draft->document,
                           "The figures show the first %d conditions; results.csv has all %d.",
                           MOST_SCENES, results->condition_count);
    }
}
