/* Fuzzes the pattern, aggregate and window parsers. A formatted pattern must parse again. */
#include "quality/estimate.h"
#include "repository/catalog.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ebb_error error;
    struct ebb_arena *arena = ebb_arena_create();
    const char *text = memcpy(EBB_NEW(arena, char, size + 1), data, size);
    struct ebb_filter_ast aggregate;
    struct ebb_event_window window;
    (void)ebb_parse_aggregate(text, arena, &aggregate, &error);
    (void)ebb_parse_window(text, &window, &error);
    struct ebb_catalog *catalog = ebb_catalog_create(arena, &error);
    const struct ebb_request_definition request = {
        .name = "q",
        .origin.key = &text,
        .constraints = ebb_make_unset_quality(),
        .weights = ebb_make_unset_quality(),
        .query = {.pattern = ebb_parse_pattern(text, arena, &error),
                  .window.seconds = 1,
                  .selection = EBB_CUMULATIVE}};
    if (request.query.pattern != NULL && ebb_catalog_add_request(catalog, &request) &&
        ebb_catalog_finish(catalog)) {
        const struct ebb_pattern *read = catalog->repository.requests.items[0].query.pattern;
        if (ebb_parse_pattern(ebb_pattern_text(&catalog->repository, read, arena), arena, &error) ==
            NULL) {
            abort();
        }
    }
    ebb_arena_destroy(arena);
    return 0;
}
