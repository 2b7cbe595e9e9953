/* The input is a scenario followed by NUL-separated arguments of --set or, with a leading `~`, of
 * --sweep. If it loads, its resolved scenario must have the same first and last point. */
#include "loading.h"

#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

[[nodiscard]] static const struct ebb_scenario *load_text(struct ebb_arena *arena, const char *text,
                                                          struct ebb_scenario_source *source,
                                                          struct ebb_error *error) {
    source->path = ebb_format(arena, "%s/fuzzed.yaml", get_test_directory());
    source->allows_missing_files = true;
    /* As the last --set, this also prevents the input from loading another shared object. */
    EBB_PUSH(arena, source->sets, "plugins=" TOY_PLUGIN);
    unlink(source->path);
    FILE *file = fopen(source->path, "w");
    if (file == NULL || fputs(text, file) < 0 || fclose(file) != 0) {
        abort();
    }
    return ebb_scenario_load(arena, source, error);
}

[[nodiscard]] static bool is_same_point(struct ebb_arena *arena,
                                        const struct ebb_scenario *original,
                                        const struct ebb_scenario *reloaded, size_t index,
                                        struct ebb_error *error) {
    const struct ebb_point *a = ebb_scenario_decode_point(original, index, arena, error);
    const struct ebb_point *b = ebb_scenario_decode_point(reloaded, index, arena, error);
    return a != NULL && b != NULL && a->seed == b->seed && strcmp(a->identity, b->identity) == 0;
}

static void check_resolved(struct ebb_arena *arena, const struct ebb_scenario *scenario) {
    struct ebb_error error = {};
    struct ebb_scenario_source source = {};
    const struct ebb_scenario *reloaded = load_text(arena, scenario->resolved, &source, &error);
    if (reloaded == NULL || reloaded->points.count != scenario->points.count ||
        !is_same_point(arena, scenario, reloaded, 0, &error) ||
        !is_same_point(arena, scenario, reloaded, scenario->points.count - 1, &error)) {
        fprintf(stderr, "the resolved scenario differs: %s\n%s", error.message, scenario->resolved);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Without slashes, a path cannot go beyond the parent directory. */
    if (memchr(data, '/', size) != NULL) {
        return 0;
    }
    struct ebb_arena *arena = ebb_arena_create();
    const char *text = memcpy(ebb_allocate(arena, size + 1, 1), data, size);
    struct ebb_scenario_source source = {};
    for (const char *argument = text + strlen(text) + 1; argument < text + size;
         argument += strlen(argument) + 1) {
        if (argument[0] == '~') {
            EBB_PUSH(arena, source.sweeps, argument + 1);
        } else {
            EBB_PUSH(arena, source.sets, argument);
        }
    }
    struct ebb_error error = {};
    const struct ebb_scenario *scenario = load_text(arena, text, &source, &error);
    if (scenario != NULL) {
        check_resolved(arena, scenario);
    }
    ebb_arena_destroy(arena);
    return 0;
}
