/* Reading an output directory in which one file is arbitrary: the input's first byte says which,
 * and the rest is its contents. */
#include "support/program.h"

#include "experiment/status.h"
#include "results/export.h"
#include "results/study_results.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *select_file(struct ebb_arena *arena, const char *directory, uint8_t choice) {
    struct ebb_study study;
    struct ebb_error error;
    if (!ebb_load_study(arena, directory, &study, &error)) {
        abort();
    }
    if (choice % 3 == 0) {
        return ebb_join_path(arena, directory, "study.json");
    }
    return ebb_join_path(arena, ebb_read_run_result(arena, &study, 0, 0).directory,
                         choice % 3 == 1 ? "run.json" : "throws.csv");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) {
        return 0;
    }
    struct ebb_arena *arena = ebb_arena_create();
    const char *directory = get_test_path("copy");
    const char *fixture = EBB_SOURCE "/tests/experiment/format-1";
    if (!ebb_path_exists(directory)) {
        execute_program(ARGV("cp", "-r", fixture, directory));
    }
    const char *path = select_file(arena, directory, data[0]);
    const char *original = ebb_read_file_head(arena, path);
    FILE *out = fopen("/dev/null", "we");
    if (out == NULL) {
        abort();
    }
    struct ebb_error error;
    (void)ebb_write_text_file(
        path, ebb_format(arena, "%.*s", (int)size - 1, (const char *)data + 1), &error);
    ebb_names warnings = {};
    struct ebb_study study;
    if (ebb_load_study(arena, directory, &study, &error)) {
        ebb_destroy_study_results(ebb_read_study_status(arena, &study, &warnings).results);
    }
    (void)ebb_export_table(arena, directory, "differences", out, &warnings, &error);
    (void)ebb_export_table(arena, directory, "throws", out, &warnings, &error);
    (void)ebb_write_text_file(path, original, &error);
    fclose(out);
    ebb_arena_destroy(arena);
    return 0;
}
