/* Opens a report in headless Chromium, from a file and without name resolution. */
#include "report/fixture.h"

#include <unistd.h>

TEST(tables_fit_sort_and_filter) {
    require_program("chromium");
    const struct execution results = run_with_figures(
        "wide",
        "repetitions: 2\nsampling: {}\nduration: 1s\nplatform: {hosts: 20}\nsweep:\n"
        "  drawn.size: [77, 9, 100]\n  sampling.period: [200ms, 300ms]\n"
        "  drawn.word: [short, a_long_value_without_any_space_that_has_to_wrap_in_its_cell]\n");
    require_that(results.status == 0, "%s", results.err);
    const char *path = write_test_file(
        "checked.html",
        ebb_format(get_test_arena(), "%s<script>%s</script>", read_test_file("wide/report.html"),
                   read_test_file(EBB_SOURCE "/tests/report/browser_checks.js")));
    /* Chromium does not start as root with its sandbox. */
    const struct execution browser = execute_program(ARGV(
        "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=profile",
        "--window-size=1300,900", "--dump-dom", ebb_format(get_test_arena(), "file://%s", path),
        geteuid() == 0 ? "--no-sandbox" : NULL));
    const char *body = strstr(browser.out, "<body>");
    require_that(browser.status == 0 && body != NULL, "%s", browser.err);
    assert_contains(
        body,
        "width 1300;\noverflowing 0;\nbroken images 0;\nhas images true;\nrequests 0;\n"
        "has constant column false;\nascending 9,77,100;\ndescending 100,77,9;\nfiltered 77;");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tables_fit_sort_and_filter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
