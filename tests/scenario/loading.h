/* Loads scenarios in the test's own process, with the toy plug-in. */
#ifndef EBB_TESTS_LOADING_H
#define EBB_TESTS_LOADING_H

#include "scenario/scenario.h"
#include "support/program.h"
#include "toy.h"

#define TOY_PLUGIN EBB_BUILD "/tests/plugin_toy.so"

/* The first argument is YAML text, which is saved as s.yaml. The others are arguments of --set or,
 * with a leading `~`, of --sweep. Also asserts that the resolved scenario, loaded from another
 * directory, has the same points. */
#define load_scenario(...) load_scenario_argv(ARGV(__VA_ARGS__))
const struct ebb_scenario *load_scenario_argv(const char *const *argv);

#define assert_load_fails(substring, ...) assert_load_fails_argv(substring, ARGV(__VA_ARGS__))
void assert_load_fails_argv(const char *substring, const char *const *argv);

const struct ebb_point *get_point(const struct ebb_scenario *scenario, size_t index);
const struct toy_settings *get_toy_settings(const struct ebb_scenario *scenario, size_t index);

/* Returns the cells of all points, as in "a,1 a,2 b,". */
const char *format_cells(const struct ebb_scenario *scenario);

#endif
