/* The input is the text of a check. */
#include <glib.h>

#include "tests/fuzz/fuzz_spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    const char *check = fuzz_text(data, size, &arena);
    if (g_utf8_validate(check, -1, NULL)) {
        const char *text = arena_printf(&arena, "%schecks:\n- %s\n", FUZZ_SHOP,
                                        node_to_line(node_scalar(&arena, check), &arena));
        fuzz_load((struct experiment_source){"shop.yaml", text, .length = strlen(text)});
    }
    arena_release(&arena);
    return 0;
}
