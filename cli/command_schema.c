#include "cli/command.h"
#include "lab/spec/catalog.h"

static bool run(struct invocation *invocation) {
    if (option_given(invocation, "markdown")) {
        fputs(catalog_reference(&invocation->arena), stdout);
        return true;
    }
    json_auto_t *schema = catalog_schema();
    json_dumpf(schema, stdout, JSON_INDENT(2));
    putchar('\n');
    return true;
}

const struct command command_schema = {
    .name = "schema",
    .summary = "Print the JSON Schema of an experiment file",
    .help = "Usage: halfopen schema [--markdown]\n"
            "\n"
            "Prints a JSON Schema, with which an editor can complete and explain the keys.\n"
            "\n"
            "  --markdown   print the reference for every key and metric instead\n"
            "\n"
            "Example:\n"
            "  halfopen schema > halfopen.schema.json\n"
            "Then begin an experiment with the line\n"
            "  # yaml-language-server: $schema=halfopen.schema.json\n",
    .arguments_hint = "takes no file; to check one, use halfopen validate",
    .run = run,
};
