#include "report/fixture.h"

const char *format_scenario(const char *extra_yaml) {
    return ebb_format(get_test_arena(), "plugins: ['" PLUGIN "']\ndrawn: {}\n%s", extra_yaml);
}

struct execution run_with_figures(const char *name, const char *extra_yaml) {
    const char *path =
        write_test_file(ebb_format(get_test_arena(), "%s.yaml", name), format_scenario(extra_yaml));
    struct execution execution = ebbsim("run", path, "--out", name, "--jobs", "1", "--quiet");
    execution.output_directory = get_test_path(name);
    return execution;
}

struct execution run_without_warnings(const char *name, const char *extra_yaml) {
    const struct execution execution = run_with_figures(name, extra_yaml);
    require_that(execution.status == 0 && execution.err[0] == '\0', "%s", execution.err);
    return execution;
}

size_t count_occurrences(const char *text, const char *substring) {
    size_t count = 0;
    for (; (text = strstr(text, substring)) != NULL; text++) {
        count++;
    }
    return count;
}

void require_program(const char *name) {
    if (execute_program(ARGV("sh", "-c", "command -v \"$0\"", name)).status != 0) {
        skip();
    }
}
