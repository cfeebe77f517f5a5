/* The input is a configuration file. Each of its policies is read, changed and read again. */
#include "lab/spec/yaml_tree.h"
#include "lab/stacks/config.h"
#include "lab/stacks/edits.h"
#include "lab/stacks/schedule.h"
#include "lab/stacks/writing.h"
#include "tests/fuzz/fuzz_spec.h"

enum { NAMES_TRIED = 4 };

static const char aimed[] =
    "{timeout: 1, total_timeout: 2, workers: 3, backoff: [1, 2], queues: [a], balance: random,"
    " retry: {attempts: 2, backoff: 1, jitter: 1, when: [timeout, 5xx, unavailable], budget: "
    "{tokens: 2}},"
    " breaker: {waitDurationInOpenState: 1, BreakDuration: 1}, bulkhead: {max: 2, queue: 1},"
    " eject: {consecutive: 2, counts: [5xx], failure_rate: 1, min_calls: 2}}";

static void try_name(const struct place *place, const struct config *config,
                     struct policy_request request) {
    struct arena *arena = place->reader->arena;
    for (int round = 0; round < 2; round++) {
        struct stack_reading reading;
        bool found = config_read(config, &request, &reading, arena);
        const struct node *record = found ? config_record(place, &reading, arena) : NULL;
        if (record) {
            schedule_of(&reading);
            /* Results keep it as text. */
            const char *text = node_to_yaml(record, arena);
            assert(yaml_tree_of_file(&(struct reader){.arena = arena}, text, strlen(text)).node);
        }
        if (record && round == 0) {
            writing_apply(&reading, (struct aim){NULL, yaml_tree_of_value(place, aimed)});
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct diagnostics diagnostics = {0};
    struct reader reader = {&arena, &diagnostics, .file = "fuzz"};
    const char *name = size && data[0] == '#' ? "fuzz.properties" : "fuzz";
    const struct config_file *file =
        config_file_parse(name, (const char *)data, size, &arena, &diagnostics);
    assert(!file == (diagnostics.count > 0));
    struct policy_request request = {.version = size % 2 ? "1.7" : NULL};
    struct config config =
        file ? config_of_files(&file, 1, NULL, &request, &arena) : (struct config){0};
    for (int i = 0; i < MIN(config.name_count, NAMES_TRIED); i++) {
        request.name = config.names[i].name;
        request.route = config.names[i].route;
        try_name(&(struct place){&reader, .origin.line = 1}, &config, request);
    }
    if (config.stack) {
        g_autoptr(GArray) edits = g_array_new(false, false, sizeof(struct edit));
        edits_collect(config.stack, config.root, edits, &arena);
    }
    diagnostics_release(&diagnostics);
    arena_release(&arena);
    return 0;
}
