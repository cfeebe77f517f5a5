#include "cli/summary.h"
#include "cli/summary_tables.h"

static const char *escaped(const char *text, struct arena *arena) {
    g_autofree char *markup = g_markup_escape_text(text_harmless(text, arena), -1);
    return arena_string(arena, markup);
}

/* An undecided check is a failure too: a skipped case would leave the job looking green. */
static void append_case(GString *xml, const struct results *results,
                        const struct check_result *check, struct arena *arena) {
    const char *file = escaped(results->experiment->source.file, arena);
    struct file_line at = experiment_line(results->experiment, check->line);
    const char *name =
        arena_printf(arena, "%s [%s, %s]", check->text, check->point, check->condition);
    g_string_append_printf(
        xml, "    <testcase classname=\"%s\" name=\"%s\" file=\"%s\" line=\"%d\" time=\"0\">\n",
        file, escaped(name, arena), escaped(at.file, arena), at.line);
    const char *figure = escaped(summary_check_figure(results, check, arena), arena);
    if (check->verdict == VERDICT_PASSED) {
        g_string_append_printf(xml, "      <system-out>%s</system-out>\n", figure);
    } else {
        const char *verdict = verdict_names[check->verdict];
        const char *message =
            arena_printf(arena, "%s: %s: %s", verdict, figure, escaped(check->reason, arena));
        const char *command = summary_trace_command(results, check, arena);
        g_string_append_printf(xml, "      <failure type=\"%s\" message=\"%s\">%s%s%s</failure>\n",
                               verdict, message, message, command ? "\n" : "",
                               command ? escaped(command, arena) : "");
    }
    g_string_append(xml, "    </testcase>\n");
}

static void append_skipped(GString *xml, const struct experiment *experiment, struct arena *arena) {
    for (int i = 0; i < experiment->skipped_count; i++) {
        const struct skipped_check *check = &experiment->skipped[i];
        const char *name =
            arena_printf(arena, "%s [%s, %s]", check->text, check->point, check->condition);
        g_string_append_printf(
            xml,
            "    <testcase classname=\"%s\" name=\"%s\" time=\"0\">\n"
            "      <skipped message=\"left out by --point or --condition\"/>\n    </testcase>\n",
            escaped(experiment->source.file, arena), escaped(name, arena));
    }
}

void summary_append_junit(GString *xml, const struct results *const *results, int count) {
    LOCAL_ARENA(arena);
    g_autoptr(GString) suites = g_string_new(NULL);
    int tests = 0;
    int failures = 0;
    for (int i = 0; i < count; i++) {
        int cases = results[i]->check_count + results[i]->experiment->skipped_count, misses = 0;
        g_autoptr(GString) body = g_string_new(NULL);
        for (int number = 0; number < results[i]->check_count; number++) {
            append_case(body, results[i], &results[i]->checks[number], &arena);
            misses += results[i]->checks[number].verdict != VERDICT_PASSED;
        }
        append_skipped(body, results[i]->experiment, &arena);
        g_string_append_printf(
            suites,
            "  <testsuite name=\"%s\" tests=\"%d\" failures=\"%d\" errors=\"0\" time=\"0\">\n"
            "%s  </testsuite>\n",
            escaped(results[i]->name, &arena), cases, misses, body->str);
        tests += cases;
        failures += misses;
    }
    g_string_append_printf(
        xml,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites name=\"halfopen\" tests=\"%d\" failures=\"%d\" errors=\"0\">\n"
        "%s</testsuites>\n",
        tests, failures, suites->str);
}
