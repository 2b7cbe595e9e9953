#include "support/program.h"

static void assert_succeeds(struct execution result) {
    require_that(result.status == 0, "ended with %d:\n%s%s", result.status, result.out, result.err);
}

TEST(model_template_builds_and_matches_push_gossip_theory) {
    assert_succeeds(ebbsim("new", "model", "my-model/"));
    assert_succeeds(execute_program(ARGV("cmake", "-S", "my-model", "-B", "my-model/build")));
    assert_succeeds(execute_program(ARGV("cmake", "--build", "my-model/build")));
    const struct execution results =
        run_file("my-model/scenario.yaml", "--set", "network.loss=0", "--set", "my-model.fanout=2");
    /* Push gossip at rate f informs n hosts in about 2 ln(n) / f. The tolerance allows for the
     * random delay of less than one period before the first round of each host. */
    const double theory = 2 * log(500) / 2;
    assert_near(read_summary_column(results, "my-model.spread_time").values[0], theory,
                0.25 * theory);
    assert_near(read_summary_column(results, "my-model.informed").values[0], 1, 0);
    assert_succeeds(ebbsim("plot", results.output_directory));
    assert_true(test_file_exists(
        ebb_format(get_test_arena(), "%s/plots/my-model-spread.gp", results.output_directory)));
}

static void assert_new_fails(const char *expected_text, const char *kind, const char *name) {
    const struct execution result = ebbsim("new", kind, name);
    assert_int_equal(result.status, 2);
    assert_contains(result.err, expected_text);
}

TEST(new_rejects_existing_directories_and_invalid_names) {
    write_test_file("work/plugin.c", "mine");
    assert_new_fails("File exists", "model", "work");
    assert_string_equal(read_test_file("work/plugin.c"), "mine");
    assert_new_fails("did you mean 'model'", "modle", "fine");
    assert_new_fails("letters, digits", "model", "a\"$(b)");
    assert_new_fails("letters, digits", "model", "..");
    assert_new_fails("uses the name 'platform'", "model", "platform");
    assert_new_fails("uses the name 'x-ray'", "model", "x-ray");
    assert_false(test_file_exists("fine") || test_file_exists("platform"));
}

static struct execution compile_plugin(const char *code) {
    write_test_file("broken.c",
                    ebb_format(get_test_arena(), "#include <ebbsim/model.h>\n%s;\n", code));
    const char *headers = "-I" EBB_SOURCE "/sim/include";
    return execute_program(ARGV("cc", "-shared", "-fPIC", headers, "-obroken.so", "broken.c"));
}

/* Compiles a plug-in, which must be refused when it is loaded after the toy. */
static void assert_not_loaded(const char *expected_text, const char *code) {
    assert_succeeds(compile_plugin(code));
    const char *message = assert_refused(expected_text, "toy:\nplugins:\n- " EBB_BUILD
                                                        "/tests/plugin_toy.so\n- broken.so");
    assert_contains(message, "scenario.yaml:4: plugins.1: ");
}

#define STRATEGY(fields)                                                                           \
    "static const struct ebb_strategy s = {.help = \"\", .methods = &s, " fields "};\n"            \
    "EBB_PLUGIN(.strategies = EBB_STRATEGIES(&s))"
#define MODEL(fields)                                                                              \
    "static const struct ebb_model m = {.help = \"\", " fields "};\n"                              \
    "EBB_PLUGIN(.models = EBB_MODELS(&m))"

TEST(incompatible_plugins_are_rejected) {
    assert_not_loaded("built for version 999 of the plug-in interface",
                      "const struct ebb_plugin ebb_plugin = {.version = 999}");
    assert_not_loaded(
        "the headers of another ebbsim",
        "const struct ebb_plugin ebb_plugin = {EBB_INTERFACE_VERSION, EBB_LAYOUT + 8}");
    assert_not_loaded("built for version 2 of the method interface, but this ebbsim has version 1",
                      STRATEGY(".kind = \"method\", .version = 2, .name = \"mine\""));
    assert_not_loaded("did you mean 'method'",
                      STRATEGY(".kind = \"methods\", .version = 1, .name = \"mine\""));
    assert_not_loaded("exists already",
                      STRATEGY(".kind = \"method\", .version = 1, .name = \"plain\""));
    assert_not_loaded("has no EBB_PLUGIN", "int other");
    assert_not_loaded("undefined symbol: ebb_gone",
                      "void ebb_gone(void); void f(void) {ebb_gone();}");
    assert_not_loaded("needs another name", MODEL(".name = \"network\""));
    assert_not_loaded("has no .prepare", MODEL(".name = \"mine\""));
    assert_not_loaded("the key 'k' does not fit",
                      MODEL(".name = \"mine\", .keys = &(struct ebb_keys){4, (struct ebb_key[]){"
                            "{\"k\", 0, EBB_INTEGER, .help = \"\"}, {}}}"));
    write_test_file("text.so", "text");
    assert_refused("expected a plug-in", "plugins: text.so");
    assert_refused("build the plug-in first", "plugins: build/unbuilt.so");
}

TEST(key_and_member_type_mismatch_does_not_compile) {
    static const char *const pairs[][2] = {{"double", "EBB_INTEGER"},
                                           {"int", "EBB_INTEGER"},
                                           {"int64_t", "EBB_BYTES"},
                                           {"float", "EBB_SHARE"},
                                           {"int", "EBB_BOOL"}};
    for (size_t i = 0; i < EBB_COUNT(pairs); i++) {
        const struct execution result = compile_plugin(
            ebb_format(get_test_arena(),
                       "struct s {%s peers;}; struct ebb_key k = {EBB_KEY(struct s, peers, %s)}",
                       pairs[i][0], pairs[i][1]));
        assert_int_not_equal(result.status, 0);
        assert_contains(result.err, "peers needs the C type");
    }
}

TEST(sending_to_another_models_address_fails_the_run) {
    assert_succeeds(compile_plugin(
        "static void start(struct ebb_node *node) {ebb_send(node, 1, 0, NULL, 0);}\n"
        "static bool prepare(struct ebb_run *run, void *s, const void *k, struct ebb_error *e) {\n"
        "    ebb_add_nodes(run, &(struct ebb_role){\"r\", .start = start}, ebb_tier_at(run, 0), 2, "
        "s);\n"
        "    return true;}\n"
        "static const struct ebb_model a = {\"a\", \"\", .prepare = prepare};\n"
        "static const struct ebb_model b = {\"b\", \"\", .prepare = prepare};\n"
        "EBB_PLUGIN(.models = EBB_MODELS(&a, &b))"));
    const struct execution result =
        ebbsim("run",
               write_test_file("two.yaml",
                               "plugins: broken.so\nduration: 1s\nplatform: {hosts: 2}\na:\nb:"),
               "--no-plots");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "address 1, a node of the model a;");
}

TEST(relocated_plugin_finds_package_through_prefix_path) {
    assert_succeeds(ebbsim("new", "model", "shared"));
    assert_succeeds(
        execute_program(ARGV("sed", "-i", "s|==\\[/|&gone/|", "shared/CMakeLists.txt")));
    assert_contains(read_test_file("shared/CMakeLists.txt"), "/gone/");
    const char *prefix = "-DCMAKE_PREFIX_PATH=" EBB_BUILD;
    assert_succeeds(execute_program(ARGV("cmake", "-S", "shared", "-B", "shared/build", prefix)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(model_template_builds_and_matches_push_gossip_theory),
        cmocka_unit_test(new_rejects_existing_directories_and_invalid_names),
        cmocka_unit_test(incompatible_plugins_are_rejected),
        cmocka_unit_test(key_and_member_type_mismatch_does_not_compile),
        cmocka_unit_test(sending_to_another_models_address_fails_the_run),
        cmocka_unit_test(relocated_plugin_finds_package_through_prefix_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
