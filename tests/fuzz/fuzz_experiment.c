/* The input is a whole experiment file. */
#include "tests/fuzz/fuzz_spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_load((struct experiment_source){"fuzz.yaml", (const char *)data, .length = size});
    return 0;
}
