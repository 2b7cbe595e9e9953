/* pattern    = (NAME | OPERATOR "(" [COUNT ","] pattern {"," pattern} ")" | "not(" pattern ")")
 *              {filters | option}
 * option     = "as" NAME | "within" WINDOW | "last" | "cumulative" | "select(" NAME {"," NAME} ")"
 * filters    = "[" NAME comparison {("," | "and") NAME comparison} "]"
 * aggregate  = FUNCTION "(" NAME ")" comparison
 * comparison = ("<" | "<=" | "=" | "==" | ">=" | ">") NUMBER */
#include "patterns/ast.h"
#include "patterns/pool.h"
#include "patterns/scanner.h"

#include <ebbsim/keys.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct parser {
    struct ebb_text_scanner scanner;
    size_t leaf_count;
};

struct ebb_pattern_ast *ebb_pattern_ast_create(struct ebb_arena *arena, enum ebb_operator op,
                                               uint32_t count) {
    const struct ebb_pattern_ast ast = {.op = op, .count = count};
    return ebb_copy(arena, &ast, sizeof ast);
}

size_t ebb_scan_pattern_name(const char *text) {
    size_t length = 0;
    for (unsigned char c; (c = (unsigned char)text[length]) != '\0'; length++) {
        if (c < 0x80 && !isalnum(c) && strchr("_-.:@%+~", c) == NULL) {
            break;
        }
    }
    return length;
}

[[nodiscard]] static bool set_syntax_error(const struct parser *parser, const char *message) {
    ebb_scanner_set_error(&parser->scanner, message);
    return false;
}

static bool accept_token(struct parser *parser, const char *token) {
    return ebb_scanner_accept(&parser->scanner, token);
}

/* A keyword must not be the prefix of a longer name. */
static bool accept_keyword(struct parser *parser, const char *keyword) {
    ebb_scanner_skip_space(&parser->scanner);
    return ebb_scan_pattern_name(parser->scanner.cursor) == strlen(keyword) &&
           accept_token(parser, keyword);
}

[[nodiscard]] static bool read_name(struct parser *parser, const char *expected,
                                    const char **name) {
    ebb_scanner_skip_space(&parser->scanner);
    const size_t length = ebb_scan_pattern_name(parser->scanner.cursor);
    *name =
        memcpy(EBB_NEW(parser->scanner.arena, char, length + 1), parser->scanner.cursor, length);
    parser->scanner.cursor += length;
    return length > 0 || set_syntax_error(parser, expected);
}

[[nodiscard]] static bool read_comparison(struct parser *parser, struct ebb_filter_ast *filter) {
    if (accept_token(parser, "<")) {
        filter->comparison = accept_token(parser, "=") ? EBB_AT_MOST : EBB_LESS;
    } else if (accept_token(parser, ">")) {
        filter->comparison = accept_token(parser, "=") ? EBB_AT_LEAST : EBB_GREATER;
    } else if (accept_token(parser, "==") || accept_token(parser, "=")) {
        filter->comparison = EBB_EQUAL;
    } else {
        return set_syntax_error(parser, "expected <, <=, =, >= or >");
    }
    char *end = NULL;
    filter->value = strtod(parser->scanner.cursor, &end);
    if (end == parser->scanner.cursor || !isfinite(filter->value)) {
        return set_syntax_error(parser, "expected a number");
    }
    parser->scanner.cursor = end;
    return true;
}

[[nodiscard]] static bool read_filters(struct parser *parser, struct ebb_pattern_ast *ast) {
    do {
        struct ebb_filter_ast filter = {};
        if (!read_name(parser, "expected the name of a payload", &filter.payload) ||
            !read_comparison(parser, &filter)) {
            return false;
        }
        EBB_PUSH(parser->scanner.arena, ast->filters, filter);
    } while (accept_token(parser, ",") || accept_token(parser, "and "));
    return accept_token(parser, "]") || set_syntax_error(parser, "expected ',' or ']'");
}

[[nodiscard]] static bool read_window(struct parser *parser, struct ebb_event_window *window) {
    const char *text = NULL;
    if (!read_name(parser, "expected a time or a number of events", &text)) {
        return false;
    }
    if (accept_keyword(parser, "events") || accept_keyword(parser, "event")) {
        text = ebb_format(parser->scanner.arena, "%s events", text);
    }
    return ebb_parse_window(text, window, parser->scanner.error);
}

[[nodiscard]] static bool read_payloads(struct parser *parser, ebb_names *payloads) {
    if (!accept_token(parser, "(")) {
        return set_syntax_error(parser, "expected '('");
    }
    do {
        const char *name = NULL;
        if (!read_name(parser, "expected the name of a payload", &name)) {
            return false;
        }
        EBB_PUSH(parser->scanner.arena, *payloads, name);
    } while (accept_token(parser, ","));
    return accept_token(parser, ")") || set_syntax_error(parser, "expected ',' or ')'");
}

static bool accept_policy(struct parser *parser, enum ebb_policy *selection) {
    for (enum ebb_policy policy = EBB_LAST; policy <= EBB_CUMULATIVE; policy++) {
        if (accept_keyword(parser, ebb_policy_names[policy])) {
            *selection = policy;
            return true;
        }
    }
    return false;
}

/* A repeated label, window or policy is left unread, which the caller reports. */
[[nodiscard]] static bool read_options(struct parser *parser, struct ebb_pattern_ast *ast) {
    for (bool ok = true; ok;) {
        if (accept_token(parser, "[")) {
            ok = read_filters(parser, ast);
        } else if (ast->label == NULL && accept_keyword(parser, "as")) {
            ok = read_name(parser, "expected a label", &ast->label);
        } else if (ast->window.seconds == 0 && accept_keyword(parser, "within")) {
            ok = read_window(parser, &ast->window);
        } else if (accept_keyword(parser, "select")) {
            ok = read_payloads(parser, &ast->payloads);
        } else if (!ast->has_selection && accept_policy(parser, &ast->selection)) {
            ast->has_selection = true;
        } else {
            return true;
        }
    }
    return false;
}

[[nodiscard]] static bool read_count(struct parser *parser, uint32_t *count) {
    ebb_scanner_skip_space(&parser->scanner);
    char *end = NULL;
    const long long value = strtoll(parser->scanner.cursor, &end, 10);
    if (value < 1 || value > EBB_MAX_REPEAT_COUNT || ebb_scan_pattern_name(end) > 0) {
        return set_syntax_error(parser, ebb_format(parser->scanner.arena,
                                                   "expected a repetition count from 1 to %d",
                                                   EBB_MAX_REPEAT_COUNT));
    }
    parser->scanner.cursor = end;
    *count = (uint32_t)value;
    return accept_token(parser, ",") ||
           set_syntax_error(parser, "expected ',' and the pattern to repeat");
}

[[nodiscard]] static bool read_pattern(struct parser *parser, int depth,
                                       struct ebb_pattern_ast **result);

[[nodiscard]] static bool read_operands(struct parser *parser, int depth,
                                        struct ebb_pattern_ast *ast) {
    if (ebb_is_repetition(ast->op) && !read_count(parser, &ast->count)) {
        return false;
    }
    do {
        struct ebb_pattern_ast *child = NULL;
        if (!read_pattern(parser, depth + 1, &child)) {
            return false;
        }
        EBB_PUSH(parser->scanner.arena, ast->children, child);
    } while (accept_token(parser, ","));
    return accept_token(parser, ")") || set_syntax_error(parser, "expected ',' or ')'");
}

[[nodiscard]] static bool close_negation(struct parser *parser, struct ebb_pattern_ast *ast) {
    if (ast->is_negated) {
        return set_syntax_error(parser, "the operand of not(...) is already negated");
    }
    ast->is_negated = true;
    return (accept_token(parser, ")") || set_syntax_error(parser, "expected ')'")) &&
           read_options(parser, ast);
}

[[nodiscard]] static bool read_pattern(struct parser *parser, int depth,
                                       struct ebb_pattern_ast **result) {
    ebb_scanner_skip_space(&parser->scanner);
    const char *start = parser->scanner.cursor;
    const char *name = NULL;
    if (!read_name(parser, "expected an event type, a service or an operator", &name)) {
        return false;
    }
    struct ebb_pattern_ast *ast = *result =
        ebb_pattern_ast_create(parser->scanner.arena, EBB_LEAF, 1);
    if (!accept_token(parser, "(")) {
        ast->name = name;
        if (++parser->leaf_count > EBB_MAX_PATTERN_LEAVES) {
            return set_syntax_error(parser, ebb_format(parser->scanner.arena,
                                                       "the pattern has more than %d leaves",
                                                       EBB_MAX_PATTERN_LEAVES));
        }
        return read_options(parser, ast);
    }
    if (depth == EBB_MAX_PATTERN_DEPTH) {
        return set_syntax_error(parser, ebb_format(parser->scanner.arena,
                                                   "operators are nested more than %d deep",
                                                   EBB_MAX_PATTERN_DEPTH));
    }
    if (strcasecmp(name, "not") == 0) {
        return read_pattern(parser, depth + 1, result) && close_negation(parser, *result);
    }
    for (enum ebb_operator op = EBB_AND; op <= EBB_REP_OVERLAP; op++) {
        if (strcasecmp(name, ebb_operator_names[op]) == 0) {
            ast->op = op;
            return read_operands(parser, depth, ast) && read_options(parser, ast);
        }
    }
    parser->scanner.cursor = start;
    return set_syntax_error(parser, "expected the operator and, or, seq, rep, rep_overlap or not");
}

struct ebb_pattern_ast *ebb_parse_pattern(const char *text, struct ebb_arena *arena,
                                          struct ebb_error *error) {
    struct parser parser = {.scanner = {text, text, arena, error}};
    struct ebb_pattern_ast *ast = NULL;
    return read_pattern(&parser, 0, &ast) && ebb_scanner_expect_end(&parser.scanner) ? ast : NULL;
}

bool ebb_parse_aggregate(const char *text, struct ebb_arena *arena, struct ebb_filter_ast *filter,
                         struct ebb_error *error) {
    struct parser parser = {.scanner = {text, text, arena, error}};
    for (filter->function = 0; filter->function <= EBB_EVENT_MAX; filter->function++) {
        if (accept_token(&parser, ebb_event_function_names[filter->function])) {
            return (accept_token(&parser, "(") || set_syntax_error(&parser, "expected '('")) &&
                   read_name(&parser, "expected the name of a payload", &filter->payload) &&
                   (accept_token(&parser, ")") || set_syntax_error(&parser, "expected ')'")) &&
                   read_comparison(&parser, filter) && ebb_scanner_expect_end(&parser.scanner);
        }
    }
    return set_syntax_error(&parser, "expected count, sum, avg, min or max");
}

bool ebb_parse_window(const char *text, struct ebb_event_window *window, struct ebb_error *error) {
    char *end = NULL;
    const long long events = strtoll(text, &end, 10);
    end += strspn(end, " ");
    if (*end == '\0' || strcasecmp(end, "events") == 0 || strcasecmp(end, "event") == 0) {
        *window = (struct ebb_event_window){INFINITY, (uint32_t)events};
        return (events >= 1 && events <= EBB_MAX_REPEAT_COUNT) ||
               ebb_bad_input(error, "window must be from 1 to %d events, not '%.100s'",
                             EBB_MAX_REPEAT_COUNT, text);
    }
    *window = (struct ebb_event_window){};
    return (ebb_parse_quantity(text, EBB_DURATION, &window->seconds, error) &&
            window->seconds > 0) ||
           ebb_bad_input(error,
                         "window must be a positive time such as 10s, or a count such as "
                         "'5 events', not '%.100s'",
                         text);
}
