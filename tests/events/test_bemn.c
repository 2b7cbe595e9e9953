/* Reading, writing and drawing BEMN+. */
#include "bemn/bemn.h"
#include "catalogs.h"
#include "clauses/clauses.h"
#include "repository/query_text.h"
#include "support/program.h"

#include <libxml/parser.h>

/* Returns the first model, or one without a pattern after an error. */
[[nodiscard]] static struct ebb_bemn_model read_model(const char *xml, struct ebb_error *error) {
    ebb_bemn_models models = {};
    FILE *file = fmemopen(ebb_format(get_test_arena(), "%s", xml), strlen(xml), "rb");
    const bool is_valid =
        ebb_bemn_read(ebb_catalog_create(get_test_arena(), error), file, "q.xml", &models);
    fclose(file);
    return is_valid ? models.items[0] : (struct ebb_bemn_model){};
}

static const char *format_query(const struct ebb_query_ast *query) {
    struct ebb_text text = {.arena = get_test_arena()};
    ebb_text_add(&text, "%s", ebb_format_pattern_ast(query->pattern, text.arena));
    for (size_t i = 0; i < query->payloads.count; i++) {
        ebb_text_add(&text, "; payload %s", query->payloads.items[i]);
    }
    for (size_t i = 0; i < query->aggregates.count; i++) {
        const struct ebb_filter_ast *filter = &query->aggregates.items[i];
        ebb_text_add(&text, "; %s(%s) %s %.17g", ebb_event_function_names[filter->function],
                     filter->payload, ebb_comparison_names[filter->comparison], filter->value);
    }
    const ebb_clause_texts clauses = ebb_format_clauses(&query->clauses, text.arena);
    for (size_t i = 0; i < clauses.count; i++) {
        ebb_text_add(&text, "; %s %s", clauses.items[i].key, clauses.items[i].value);
    }
    return ebb_text_string(&text);
}

/* Each word of `paths` is a path of one-letter node ids. S is the start and E the end; A to D are
 * `and` nodes, O and P are `or` nodes, and a lower-case letter is an event of that type, with a var
 * LETTERx for its payload x. Node i is on line i + 2. */
static const char *format_model(const char *paths, const char *head, const char *elements) {
    struct ebb_text xml = {.arena = get_test_arena()};
    ebb_text_add(&xml, "<CEP patternName='q'><head>%s</head>\n", head);
    for (const char *id = paths; *id != '\0'; id++) {
        if (*id == ' ' || strchr(paths, *id) != id) {
            continue;
        }
        if (*id >= 'a') {
            ebb_text_add(&xml,
                         "<node id='%c' nodeType='event'><event eventType='%c'><var id='%cx' "
                         "varType='payload'>"
                         "<varPattern>x</varPattern></var></event></node>\n",
                         *id, *id, *id);
        } else {
            ebb_text_add(&xml, "<node id='%c' nodeType='%s'/>\n", *id,
                         *id == 'S'   ? "start"
                         : *id == 'E' ? "end"
                         : *id < 'E'  ? "and"
                                      : "or");
        }
    }
    for (const char *id = paths; id[1] != '\0'; id++) {
        if (id[0] != ' ' && id[1] != ' ') {
            ebb_text_add(&xml, "<arc from='%c' to='%c'/>", id[0], id[1]);
        }
    }
    ebb_text_add(&xml, "%s</CEP>", elements);
    return ebb_text_string(&xml);
}

/* Each word of `groupings` lists the members of a repetition whose id is that word. */
static const char *format_graph(const char *paths, const char *groupings) {
    struct ebb_text xml = {.arena = get_test_arena()};
    while (*groupings != '\0') {
        ebb_text_add(&xml, "<grouping id='g%.*s' groupingType='repetition' cardinality='2'>",
                     (int)strcspn(groupings, " "), groupings);
        for (; *groupings != ' ' && *groupings != '\0'; groupings++) {
            ebb_text_add(&xml, "<member>%c</member>", *groupings);
        }
        ebb_text_add(&xml, "</grouping>");
        groupings += *groupings == ' ';
    }
    return format_model(paths, "", ebb_text_string(&xml));
}

static void assert_query(const char *xml, const char *expected) {
    struct ebb_error error = {};
    const struct ebb_bemn_model model = read_model(xml, &error);
    require_that(model.query.pattern != NULL, "%s", error.message);
    assert_string_equal(format_query(&model.query), expected);
}

static void assert_error(const char *xml, const char *expected) {
    struct ebb_error error = {};
    assert_null(read_model(xml, &error).query.pattern);
    assert_contains(error.message, expected);
}

TEST(series_parallel_graphs_become_patterns) {
    static const char *const cases[][3] = {
        {"SaE", "", "a"},
        {"SabcE", "bc", "seq(a, rep(2, b, c))"},
        {"SaOE SbO", "", "or(a, b)"},
        {"S aAE bA cA", "abA", "and(rep(2, and(a, b)), c)"},
        {"SAaBcCE AbB AdC", "", "and(seq(and(a, b), c), d)"},
        {"SAaBcCE AbBdC", "", "seq(and(a, b), and(c, d))"},
        {"SaObcPeE OdP", "aObcdP bc", "seq(rep(2, a, or(rep(2, b, c), d)), e)"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_query(format_graph(cases[i][0], cases[i][1]), cases[i][2]);
    }
}

TEST(each_constraint_is_checked) {
    static const char *const cases[][3] = {
        {"SaAE abA", "",
         "q.xml:3: constraint 1: an event has at most 1 incoming and exactly 1 outgoing arc, but "
         "'a' has 1 incoming and 2"},
        {"SacE Sbc", "", "but 'c' has 2 incoming"},
        {"SaE b", "", "but 'b' has 0 incoming and 0 outgoing"},
        {"SaE SbE", "", "constraint 2"},
        {"aE", "", "constraint 3: the model 'q' needs 1 start and 1 end node, not 0 and 1"},
        {"aSbE", "", "constraint 3: the start node has no incoming arc"},
        {"SaAE BbA", "", "constraint 4"},
        {"SAaBE AbB", "ab",
         "constraint 5: both 'a' and 'b' have an arc from outside the grouping 'gab'"},
        {"SAaBE AbB", "Aab", "constraint 5: both 'a' and 'b' have an arc to outside"},
        {"SabcE", "ab bc", "constraint 6: the groupings 'gab' and 'gbc' share an event"},
        {"SOaPE PbO", "", "constraint 7: the arcs form a cycle through"},
        {"SaBcCE SbAdC AeB", "", "not series-parallel: the branches that join at 'B'"},
        {"SAaOE AbO", "", "'O' joins the branches of 'A', which has another nodeType"},
        {"SAaBE AB", "", "a branch from 'A' to 'B' has no event"},
        {"SE", "", "has no event"},
        {"SAaE", "A", "the grouping 'gA' has no event"},
        {"S aAbBE cA dB", "adAbB", "the events of the grouping 'gadAbB' are not a sub-pattern"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_error(format_graph(cases[i][0], cases[i][1]), cases[i][2]);
    }
}

static const char *format_filter(const char *left, const char *op, const char *right) {
    return ebb_format(get_test_arena(), "<filter op='%s'><left>%s</left><right>%s</right></filter>",
                      op, left, right);
}

TEST(variables_become_filters_aggregates_and_outputs) {
    assert_query(
        format_model("SabE", "", format_filter("<varID>bx</varID>", "lt", "<value>3</value>")),
        "seq(a, b[x < 3])");
    assert_query(format_model("SabE", "<varID>ax</varID>",
                              format_filter("<varID>ax</varID>", "gt", "<varID>bx</varID>")),
                 "seq(a as a, b as b); select a.x; where a.x > b.x");
    static const char mean[] = "<aggregate id='m' varID='ax' aggregateOp='avg'/>";
    const char *filter = format_filter("<aggID>m</aggID>", "ge", "<value>1.5</value>");
    assert_query(format_model("SaE", mean, filter), "a; avg(x) >= 1.5");
    assert_query(format_model("SabE", mean, filter), "seq(a as a, b); having avg(a.x) >= 1.5");
    assert_query(format_model("SaE",
                              "<aggregate id='m' varID='ax' aggregateOp='max' label='top speed'/>",
                              ""),
                 "a; select max(x) as \"top speed\"");
}

TEST(appendix_form_with_prefixes_and_event_windows_is_read) {
    struct ebb_error error = {};
    const struct ebb_bemn_model model = read_model(
        "<?xml version='1.0' encoding='ISO-8859-1'?>"
        "<CEP xmlns:ct='urn:city#' patternName='K\xf8'><head headType='ask'/>"
        "<node id='s' nodeType='start'/><node id='e' nodeType='end'/><node id='n' nodeType='event'>"
        "<event eventType='ct:Traffic' observedProperty='ct:Speed' timeWindow='2min'"
        " featureOfInterest='http://example.org/roads#bridge'><sample>30</sample></event></node>"
        "<arc from='s' to='n'/><arc from='n' to='e'/></CEP>",
        &error);
    require_that(model.query.pattern != NULL, "%s", error.message);
    assert_string_equal(model.name, "Kø");
    assert_string_equal(format_query(&model.query), "Speed@bridge");
    assert_near(model.query.window.seconds, 120, 0);
}

TEST(invalid_xml_is_rejected_with_line_number) {
    assert_error("<CEP patternName='q'>\n<node></CEP>", "q.xml:2: Opening and ending tag mismatch");
    assert_error("<CEP patternName='q'>\n\n<node id='a' nodeType='xor'/></CEP>",
                 "q.xml:3: Element 'node'");
    assert_error(format_model("SaE", "", "<arc from='a' to='z'/>"),
                 "q.xml:5: no node has the id 'z'");
    assert_error(format_model("SaE", "", "<node id='a' nodeType='or'/>"),
                 "another element has the id 'a'");
    assert_error(format_model("SaE", "", "<clause key='stepp'>1s</clause>"), "did you mean 'step'");
    assert_error(format_model("SaE", "", "<clause key='limit'>0</clause>"),
                 "clause 'limit': expected an integer");
    assert_error(format_model("SaE", "<var id='t' varType='time'/><varID>t</varID>", ""),
                 "the var 't' cannot be used");
    assert_error(repeat_text("", "<models>", 100000), "Excessive depth");
    struct ebb_text groupings = {.arena = get_test_arena()};
    for (int i = 0; i < 65; i++) {
        ebb_text_add(&groupings,
                     "<grouping id='g%d' groupingType='normal'><member>a</member></grouping>", i);
    }
    assert_error(format_model("SaE", "", ebb_text_string(&groupings)), "nested more than 64 deep");
}

TEST(doctype_is_rejected) {
    assert_error(ebb_format(get_test_arena(), "<!DOCTYPE CEP [<!ENTITY text SYSTEM '%s'>]>%s",
                            write_test_file("entity.txt", "1s"),
                            format_model("SaE", "", "<clause key='step'>&text;</clause>")),
                 "q.xml:1: a DOCTYPE is not allowed");
}

static bool draw_one_in(struct ebb_random *random, uint32_t count) {
    return ebb_random_below(random, count) == 0;
}

static struct ebb_filter_ast draw_filter(struct ebb_random *random) {
    return (struct ebb_filter_ast){
        draw_one_in(random, 2) ? "x" : "pm2.5", ebb_random_below(random, 5),
        ebb_random_uniform(random) * 200 - 100, ebb_random_below(random, 5)};
}

static struct ebb_event_window draw_window(struct ebb_random *random) {
    return draw_one_in(random, 2)
               ? (struct ebb_event_window){INFINITY, 1 + ebb_random_below(random, 9)}
               : (struct ebb_event_window){0.1 + 99 * ebb_random_uniform(random), 0};
}

/* Only a repetition has a single child, since `and(a)` and `a` have the same graph. */
static struct ebb_pattern_ast *draw_pattern(struct ebb_random *random, uint32_t depth) {
    static const char *const names[] = {"a", "b", "Speed@56.1:10.2", "vej-ø"};
    struct ebb_arena *arena = get_test_arena();
    const enum ebb_operator op = depth > 0 ? ebb_random_below(random, 6) : EBB_LEAF;
    struct ebb_pattern_ast *pattern = ebb_pattern_ast_create(
        arena, op, ebb_is_repetition(op) ? 1 + ebb_random_below(random, 5) : 1);
    if (op == EBB_LEAF) {
        const char **fields[] = {&pattern->name, &pattern->type, &pattern->service};
        *fields[ebb_random_below(random, 3)] = names[ebb_random_below(random, EBB_COUNT(names))];
    }
    for (uint32_t i =
             op == EBB_LEAF ? 0 : (ebb_is_repetition(op) ? 1U : 2U) + ebb_random_below(random, 3);
         i > 0; i--) {
        EBB_PUSH(arena, pattern->children, draw_pattern(random, depth - 1));
    }
    while (draw_one_in(random, 5)) {
        EBB_PUSH(arena, pattern->filters, draw_filter(random));
    }
    while (draw_one_in(random, 10)) {
        EBB_PUSH(arena, pattern->payloads, draw_filter(random).payload);
    }
    pattern->is_negated = draw_one_in(random, 10);
    pattern->label = draw_one_in(random, 10) ? "road" : NULL;
    pattern->window = draw_one_in(random, 10) ? draw_window(random) : pattern->window;
    pattern->has_selection = draw_one_in(random, 10);
    pattern->selection = pattern->has_selection ? ebb_random_below(random, 2) : EBB_LAST;
    return pattern;
}

static struct ebb_query_ast draw_query_ast(struct ebb_random *random) {
    static const struct ebb_sampling_settings sampling = {60, 10, 300};
    struct ebb_arena *arena = get_test_arena();
    struct ebb_query_ast query = {.pattern = draw_pattern(random, 1 + ebb_random_below(random, 4))};
    query.window = draw_window(random);
    query.selection = (int)ebb_random_below(random, 2);
    while (draw_one_in(random, 3)) {
        EBB_PUSH(arena, query.aggregates, draw_filter(random));
        EBB_PUSH(arena, query.payloads, draw_filter(random).payload);
    }
    while (draw_one_in(random, 3)) {
        ebb_names *lists[] = {&query.clauses.select, &query.clauses.join,   &query.clauses.where,
                              &query.clauses.group,  &query.clauses.having, &query.clauses.order};
        ebb_names *list = lists[ebb_random_below(random, EBB_COUNT(lists))];
        EBB_PUSH(arena, *list, "road.x < 2 and name = '<&\"]]>'");
    }
    query.clauses.limit = ebb_random_below(random, 3);
    query.clauses.step = 0.25 * ebb_random_below(random, 3);
    query.clauses.from = draw_one_in(random, 5) ? "show.start - 1h" : NULL;
    query.clauses.until = draw_one_in(random, 5) ? "show.start" : NULL;
    query.clauses.sampling = draw_one_in(random, 5) ? &sampling : NULL;
    return query;
}

TEST(a_thousand_random_queries_round_trip) {
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct ebb_random random = ebb_random_stream(seed, "bemn", 0);
        struct ebb_bemn_model model = {.name = "a <b> & \"c\"", .query = draw_query_ast(&random)};
        char *xml = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&xml, &size);
        ebb_bemn_write((ebb_bemn_models){&model, 1, 1}, out);
        fclose(out);
        struct ebb_error error = {};
        const struct ebb_bemn_model actual = read_model(xml, &error);
        free(xml);
        require_that(actual.query.pattern != NULL, "%s: %s", format_query(&model.query),
                     error.message);
        assert_string_equal(format_query(&actual.query), format_query(&model.query));
        assert_string_equal(actual.name, model.name);
        assert_true(actual.query.window.seconds == model.query.window.seconds);
        assert_int_equal(actual.query.window.events, model.query.window.events);
        assert_int_equal(actual.query.selection, model.query.selection);
    }
}

static const char SCENARIO[] =
    "events:\n"
    "  bemn: true\n"
    "  ceso: true\n"
    "  window: 9s\n"
    "  services:\n"
    "    - {generate: {types: 4, sensors: 2}}\n"
    "    - {generate: {types: 4, sensors: 0, complex: 40, nodes: 4}}\n"
    "  requests:\n"
    "    - {name: 'a/<b>', pattern: 'or(seq(t1[x < 1], rep(3, t2)), t3)', having: 'avg(x) < 2'}\n"
    "    - {name: clauses, pattern: 'and(t1 as p within 3s, t2 as r, not(t3))', step: 2s,\n"
    "       where: p.x < r.x, select: p.x - r.x as gap}\n"
    "    - {generate: {count: 20, types: 4, nodes: 7}}\n";

static const char *format_file_entry(const char *key, struct execution run, const char *file) {
    return ebb_format(get_test_arena(), "events.%s={file: '%s'}", key, get_run_path(run, 0, file));
}

/* Pattern text to BEMN+ to CESO, and back to BEMN+. */
TEST(conversions_preserve_plans_and_clauses) {
    const struct execution text = run_scenario(SCENARIO);
    const struct execution bemn =
        run_scenario(SCENARIO, "--set", format_file_entry("requests", text, "bemn/requests.xml"),
                     "--set", format_file_entry("services.1", text, "bemn/services.xml"));
    assert_string_equal(read_test_file(get_run_path(bemn, 0, "plans.csv")),
                        read_test_file(get_run_path(text, 0, "plans.csv")));
    const struct execution ceso =
        run_scenario(SCENARIO, "--set", format_file_entry("requests", bemn, "requests.n3"));
    assert_near(read_metric(ceso, "events.utility"), read_metric(text, "events.utility"), 1e-12);
    const char *xml = read_test_file(get_run_path(ceso, 0, "bemn/requests.xml"));
    assert_contains(xml, "<clause key=\"where\">p.x &lt; r.x</clause>");
    assert_contains(xml, "<event eventType=\"t3\" negated=\"true\"/>");
    assert_contains(read_test_file(get_run_path(text, 0, "run.json")),
                    "plans.n3 omits 1 plan with clauses, such as that of 'clauses'");
    assert_contains(read_test_file(get_run_path(text, 0, "plans.cqels")),
                    "# clauses\n# No query: it uses negation, `select`, `where`, `step`");
}

TEST(drawing_is_well_formed_svg) {
    const char *svg = read_test_file(get_run_path(
        run_scenario(SCENARIO), 0,
        ebb_format(get_test_arena(), "bemn/%s.svg", ebb_file_name(get_test_arena(), "a/<b>"))));
    xmlDoc *document = xmlReadMemory(svg, (int)strlen(svg), NULL, NULL, XML_PARSE_NONET);
    assert_non_null(document);
    xmlFreeDoc(document);
    assert_contains(svg, ">a/&lt;b&gt;: window 9s, selection last<");
    assert_contains(svg, ">3 times<");
    assert_contains(svg, ">x &lt; 1<");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(series_parallel_graphs_become_patterns),
        cmocka_unit_test(each_constraint_is_checked),
        cmocka_unit_test(variables_become_filters_aggregates_and_outputs),
        cmocka_unit_test(appendix_form_with_prefixes_and_event_windows_is_read),
        cmocka_unit_test(invalid_xml_is_rejected_with_line_number),
        cmocka_unit_test(doctype_is_rejected),
        cmocka_unit_test(a_thousand_random_queries_round_trip),
        cmocka_unit_test(conversions_preserve_plans_and_clauses),
        cmocka_unit_test(drawing_is_well_formed_svg),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
