/* Fuzzes the CESO reader and plans the requests that it accepts. */
#include "ceso/ceso.h"
#include "planning/search.h"
#include "quality/estimate.h"
#include "strategies/strategies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const key = "";
    static const struct ebb_work_limit_settings limit = {10000};
    struct ebb_error error;
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_ceso_reader ceso = {.catalog = ebb_catalog_create(arena, &error)};
    ceso.catalog->window.seconds = 60;
    const struct ebb_service_definition service = {
        .origin.key = &key, .stated = ebb_make_unset_quality(), .query.selection = -1};
    const struct ebb_request_definition request = {.origin.key = &key,
                                                   .constraints = ebb_make_unset_quality(),
                                                   .weights = ebb_make_unset_quality(),
                                                   .query.selection = -1};
    struct ebb_rdf_graph graph;
    FILE *file = fmemopen(ebb_copy(arena, data, size), size, "rb");
    if (ebb_rdf_graph_read(&graph, file, "input", arena, &error) &&
        ebb_ceso_read_services(&ceso, &graph, &service) &&
        ebb_ceso_read_requests(&ceso, &graph, &request) && ebb_ceso_finish(&ceso) &&
        ebb_catalog_finish(ceso.catalog)) {
        const struct ebb_selection optimal = {.methods = ebb_optimal_composition.methods,
                                              .settings = &limit};
        ebb_plan_requests(&ceso.catalog->repository, optimal, 1, arena);
    }
    fclose(file);
    ebb_arena_destroy(arena);
    return 0;
}
