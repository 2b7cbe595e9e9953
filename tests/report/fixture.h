/* Studies of the model in plugin_drawn.c, whose results are known. */
#ifndef EBB_TESTS_REPORT_FIXTURE_H
#define EBB_TESTS_REPORT_FIXTURE_H

#include "support/program.h"

#define PLUGIN EBB_BUILD "/tests/plugin_drawn.so"
#define SIZES "sweep: {drawn.size: [1, 2, 4]}\n"

const char *format_scenario(const char *extra_yaml);

/* These run the scenario with figures, into the output directory `name`. */
struct execution run_with_figures(const char *name, const char *extra_yaml);
struct execution run_without_warnings(const char *name, const char *extra_yaml);

size_t count_occurrences(const char *text, const char *substring);

/* Skips the test unless `name` is on the PATH. */
void require_program(const char *name);

#endif
