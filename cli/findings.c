#include "cli/findings.h"

#include <string.h>

#include "lab/results/output.h"
#include "lab/results/staging.h"
#include "lab/spec/arrays.h"
#include "plots/figure.h"

struct name_list findings_names(struct invocation *invocation, const char *option, bool divided) {
    struct name_list list = {0};
    for (int i = 0; i < invocation->option_count; i++) {
        const struct given_option *given = &invocation->options[i];
        g_auto(GStrv) parts = g_strsplit(*given->value ? given->value : " ", ",", divided ? 0 : 1);
        for (char **part = parts; *part && strcmp(given->name, option) == 0; part++) {
            APPEND(&invocation->arena, list.names, list.count,
                   arena_string(&invocation->arena, g_strstrip(*part)));
        }
    }
    return list;
}

static const char *file_named(struct invocation *invocation, const char *stem, const char *ending) {
    return arena_printf(&invocation->arena, "%s.%s", stem ? stem : invocation->command->name,
                        ending);
}

static struct file_set files_of(struct invocation *invocation) {
    return (struct file_set){
        .list = arena_printf(&invocation->arena, ".halfopen-%s", invocation->command->name)};
}

bool findings_check(struct invocation *invocation, const char *folder, const char *chart) {
    const char *const names[] = {
        file_named(invocation, NULL, "json"),
        option_given(invocation, "no-plots") ? NULL : file_named(invocation, chart, "png"),
        file_named(invocation, chart, "svg"), NULL};
    struct file_set files = files_of(invocation);
    return staging_check(folder, &files, names, &invocation->diagnostics);
}

bool findings_write(struct invocation *invocation, const char *folder, const GString *json,
                    struct figure chart) {
    struct diagnostics *diagnostics = &invocation->diagnostics;
    struct file_set files = files_of(invocation);
    struct staging *staging = staging_open(folder, diagnostics);
    bool written =
        staging && (!json || output_save(staging_path(staging),
                                         file_named(invocation, NULL, "json"), json, diagnostics));
    if (written && !option_given(invocation, "no-plots")) {
        struct typesetter *typesetter = typesetter_create();
        written = figure_write(&chart, typesetter, staging_path(staging), diagnostics);
        typesetter_destroy(typesetter);
    }
    written = written && staging_publish(staging, &files, diagnostics);
    staging_close(staging);
    return written;
}

bool findings_publish(struct invocation *invocation, const char *folder, const GString *json,
                      struct figure chart) {
    bool written = findings_write(invocation, folder, json, chart);
    if (written && option_given(invocation, "json")) {
        fputs(json->str, stdout);
    }
    return written && !option_given(invocation, "json");
}

void findings_whereabouts(struct invocation *invocation, const char *folder, const char *chart) {
    const struct terminal *terminal = &invocation->terminal;
    const char *json = file_named(invocation, NULL, "json");
    terminal_say(terminal, TONE_PLAIN, "\n");
    if (option_given(invocation, "no-plots")) {
        publish_whereabouts(terminal, "Results", folder, json, "");
    } else {
        publish_whereabouts(
            terminal, "Chart", folder, file_named(invocation, chart, "png"),
            arena_printf(&invocation->arena, ", with %s.svg and %s beside it", chart, json));
    }
}
