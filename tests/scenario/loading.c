#include "loading.h"
#include "experiment/schemas.h"

#include <unistd.h>

[[nodiscard]] static const struct ebb_scenario *try_load_scenario(const char *const *argv,
                                                                  struct ebb_error *error) {
    write_test_file("s.yaml", argv[0]);
    assert_int_equal(chdir(get_test_directory()), 0);
    struct ebb_scenario_source source = {.path = "s.yaml", .study_schemas = ebb_study_schemas};
    EBB_PUSH(get_test_arena(), source.sets, "plugins=" TOY_PLUGIN);
    for (argv++; *argv != NULL; argv++) {
        if (**argv == '~') {
            EBB_PUSH(get_test_arena(), source.sweeps, *argv + 1);
        } else {
            EBB_PUSH(get_test_arena(), source.sets, *argv);
        }
    }
    return ebb_scenario_load(get_test_arena(), &source, error);
}

const struct ebb_point *get_point(const struct ebb_scenario *scenario, size_t index) {
    struct ebb_error error = {};
    require_that(index < scenario->points.count, "there is no point %zu", index);
    const struct ebb_point *point =
        ebb_scenario_decode_point(scenario, index, get_test_arena(), &error);
    require_that(point != NULL, "%s", error.message);
    return point;
}

const struct toy_settings *get_toy_settings(const struct ebb_scenario *scenario, size_t index) {
    const struct ebb_model_section *section = &get_point(scenario, index)->sections.items[0];
    assert_string_equal(section->model->name, "toy");
    return section->settings;
}

const char *format_cells(const struct ebb_scenario *scenario) {
    struct ebb_text text = {.arena = get_test_arena()};
    for (size_t i = 0; i < scenario->points.count; i++) {
        for (size_t axis = 0; axis < scenario->axes.count; axis++) {
            ebb_text_add(&text, "%s%s",
                         axis > 0 ? ","
                         : i > 0  ? " "
                                  : "",
                         scenario->points.items[i][axis].cell);
        }
    }
    return ebb_text_string(&text);
}

static void assert_same_points(const struct ebb_scenario *expected,
                               const struct ebb_scenario *actual) {
    assert_string_equal(format_cells(expected), format_cells(actual));
    assert_string_equal(expected->name, actual->name);
    assert_int_equal(expected->run_count, actual->run_count);
    for (size_t i = 0; i < expected->points.count; i++) {
        const struct ebb_point *a = get_point(expected, i);
        const struct ebb_point *b = get_point(actual, i);
        assert_string_equal(a->identity, b->identity);
        assert_int_equal(a->seed, b->seed);
        assert_int_equal(a->inputs.count, b->inputs.count);
        for (size_t f = 0; f < a->inputs.count; f++) {
            assert_string_equal(a->inputs.items[f], b->inputs.items[f]);
        }
    }
}

const struct ebb_scenario *load_scenario_argv(const char *const *argv) {
    struct ebb_error error = {};
    const struct ebb_scenario *scenario = try_load_scenario(argv, &error);
    require_that(scenario != NULL, "%s", error.message);
    const struct ebb_scenario_source source = {
        .study_schemas = ebb_study_schemas,
        .path = write_test_file("other/directory/resolved.yaml", scenario->resolved)};
    const struct ebb_scenario *reloaded = ebb_scenario_load(get_test_arena(), &source, &error);
    require_that(reloaded != NULL, "%s\nin:\n%s", error.message, scenario->resolved);
    assert_same_points(scenario, reloaded);
    assert_string_equal(scenario->resolved, reloaded->resolved);
    return scenario;
}

void assert_load_fails_argv(const char *substring, const char *const *argv) {
    struct ebb_error error = {};
    require_that(try_load_scenario(argv, &error) == NULL, "expected an error for:\n%s", argv[0]);
    assert_int_equal(error.status, EBB_BAD_INPUT);
    assert_contains(error.message, substring);
}
