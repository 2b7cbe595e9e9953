/* Fuzzes the BEMN+ reader, and draws the models that it accepts. */
#include "bemn/bemn.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ebb_error error;
    struct ebb_arena *arena = ebb_arena_create();
    ebb_bemn_models models = {};
    FILE *file = fmemopen(ebb_copy(arena, data, size), size, "rb");
    if (ebb_bemn_read(ebb_catalog_create(arena, &error), file, "input", &models) &&
        models.count > 0) {
        char *svg = NULL;
        size_t svg_size = 0;
        FILE *out = open_memstream(&svg, &svg_size);
        models.items[0].query.selection = EBB_LAST;
        ebb_bemn_draw(models.items, out);
        fclose(out);
        free(svg);
    }
    fclose(file);
    ebb_arena_destroy(arena);
    return 0;
}
