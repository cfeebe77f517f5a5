/* Each line of the input is the argument of a --set. */
#include "tests/fuzz/fuzz_spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct experiment_source source = {"shop.yaml", FUZZ_SHOP, .length = strlen(FUZZ_SHOP)};
    char *rest = NULL;
    for (char *line = strtok_r(fuzz_text(data, size, &arena), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        overrides_add_assignment(&source.overrides, line, &arena);
    }
    fuzz_load(source);
    arena_release(&arena);
    return 0;
}
