/* Services from a CSV file. */
#include "support/program.h"

static const char *format_scenario(const char *csv, const char *keys) {
    return ebb_format(get_test_arena(),
                      "events:\n  services: {file: '%s', %s}\n"
                      "  requests: {name: q, pattern: 'and(a, b)', weights: {bandwidth: 1}}\n",
                      write_test_file("services.csv", csv), keys);
}

static double read_quality(struct execution results, const char *name) {
    return read_table_column(results, "plans.csv", name).values[0];
}

TEST(table_equals_inline_services) {
    const struct execution table = run_scenario(
        format_scenario("name,provides,pattern,window,latency,accuracy,frequency,street\n"
                        "a1,a c,,,40ms,0.9,2Hz,High Street\n"
                        "b1,b,,,0.1,80%,0.5,\n"
                        "ab,,\"and(a1, b1)\",1min,,,,\n"
                        "brief,,\"and(a1, b1)\",1s,,,0.01,\n",
                        "price: 2"));
    const struct execution inline_services = run_scenario(
        "events:\n"
        "  requests: {name: q, pattern: 'and(a, b)', weights: {bandwidth: 1}}\n"
        "  services:\n"
        "    - {name: a1, provides: [a, c], latency: 40ms, accuracy: 0.9, frequency: 2Hz, price: "
        "2}\n"
        "    - {name: b1, provides: b, latency: 100ms, accuracy: 0.8, frequency: 0.5Hz, price: 2}\n"
        "    - {name: ab, pattern: 'and(a1, b1)', price: 2}\n");
    assert_string_equal(read_test_file(get_run_path(table, 0, "plans.csv")),
                        read_test_file(get_run_path(inline_services, 0, "plans.csv")));
    assert_string_equal(read_table_column(table, "plans.csv", "plan").texts[0], "ab");
    assert_contains(read_test_file(get_run_path(table, 0, "run.json")),
                    "ignoring the columns street");
}

TEST(format_keys_and_decimal_commas_apply) {
    const struct execution results = run_scenario(format_scenario(
        "k\xf8;a;0,25;-999\nb1;b;0,75;0,5\n",
        "encoding: latin1, header: [name, provides, latency, accuracy], missing: -999"));
    assert_string_equal(read_table_column(results, "plans.csv", "plan").texts[0], "and(kø, b1)");
    assert_near(read_quality(results, "latency"), 0.5, 1e-12);
    assert_near(read_quality(results, "accuracy"), 0.5, 0);
}

TEST(invalid_tables_are_rejected) {
    static const char *const cases[][2] = {
        {"name,provides,accuracy\na1,a,95\n", "accuracy must be from 0 to 1, not 95"},
        {"name,provides,latency\na1,a,fast\n", "services.csv:2"},
        {"name,provides,latency_ms\na1,a,40\n", "rename the column 'latency_ms' to 'latency'"},
        {"name,provides,acuracy\na1,a,0.5\n", "did you mean 'accuracy'"},
        {"name,provides\na1,a\na1,b\n", "services.csv:3: service 'a1': another service"},
        {"name,provides\na1,a\nb1,\n", "expected either `provides` or `pattern`"},
        {"name,pattern\nx,and(a\n", "expected ',' or ')'"},
        {"name,provides\n", "has no service"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_refused(cases[i][1], format_scenario(cases[i][0], ""));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_equals_inline_services),
        cmocka_unit_test(format_keys_and_decimal_commas_apply),
        cmocka_unit_test(invalid_tables_are_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
