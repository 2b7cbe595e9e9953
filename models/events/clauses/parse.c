/* expression = operand {OPERATOR operand}, by the precedences of `binary_operators`
 * operand    = NUMBER [UNIT] | "'" TEXT "'" | "(" expression ")" | ("-" | "not") expression
 *            | FUNCTION "(" expression {"," expression} ")" | "count(*)" | [name "."] name
 * name       = IDENTIFIER | '"' TEXT '"' */
#include "clauses/compiler.h"
#include "patterns/scanner.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr uint32_t MAX_EXPRESSION_HEIGHT = 200;

struct parser {
    struct ebb_text_scanner scanner;
    struct ebb_clause_compiler *compiler;
    uint32_t depth;
};

enum precedence {
    OR_PRECEDENCE,
    AND_PRECEDENCE,
    COMPARISON_PRECEDENCE,
    SUM_PRECEDENCE,
    PRODUCT_PRECEDENCE,
    OPERAND_PRECEDENCE,
};

/* A token precedes its own prefixes. */
static const struct {
    const char *token;
    enum ebb_expression_op op;
    enum precedence precedence;
} binary_operators[] = {
    {"or", EBB_OP_OR, OR_PRECEDENCE},
    {"and", EBB_OP_AND, AND_PRECEDENCE},
    {"<=", EBB_OP_AT_MOST, COMPARISON_PRECEDENCE},
    {">=", EBB_OP_AT_LEAST, COMPARISON_PRECEDENCE},
    {"!=", EBB_OP_NOT_EQUAL, COMPARISON_PRECEDENCE},
    {"<>", EBB_OP_NOT_EQUAL, COMPARISON_PRECEDENCE},
    {"==", EBB_OP_EQUAL, COMPARISON_PRECEDENCE},
    {"=", EBB_OP_EQUAL, COMPARISON_PRECEDENCE},
    {"<", EBB_OP_LESS, COMPARISON_PRECEDENCE},
    {">", EBB_OP_GREATER, COMPARISON_PRECEDENCE},
    {"+", EBB_OP_ADD, SUM_PRECEDENCE},
    {"-", EBB_OP_SUBTRACT, SUM_PRECEDENCE},
    {"*", EBB_OP_MULTIPLY, PRODUCT_PRECEDENCE},
    {"/", EBB_OP_DIVIDE, PRODUCT_PRECEDENCE},
};

/* A variadic function is folded from the left, two operands at a time. */
static const struct function {
    const char *name;
    enum ebb_expression_op op;
    uint32_t arity;
    bool is_variadic;
} functions[] = {
    {"abs", EBB_OP_ABS, 1, false},          {"floor", EBB_OP_FLOOR, 1, false},
    {"sqrt", EBB_OP_SQRT, 1, false},        {"if", EBB_OP_IF, 3, false},
    {"least", EBB_OP_LEAST, 2, true},       {"greatest", EBB_OP_GREATEST, 2, true},
    {"coalesce", EBB_OP_COALESCE, 2, true}, {"distance", EBB_OP_DISTANCE, 4, false},
};

static const struct {
    const char *name;
    double factor;
} units[] = {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"m", 1}, {"km", 1e3}};

static const struct ebb_expression *set_syntax_error(const struct parser *parser,
                                                     const char *message) {
    ebb_scanner_set_error(&parser->scanner, message);
    return NULL;
}

static bool is_identifier_start(char c) {
    return isalpha((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

/* A dot before a digit, as in PM2.5, belongs to the identifier. */
static size_t scan_identifier(const char *text) {
    size_t length = 0;
    while (is_identifier_start(text[length]) ||
           (length > 0 && isdigit((unsigned char)text[length + (text[length] == '.')]))) {
        length++;
    }
    return length;
}

/* A keyword must not be the prefix of a longer identifier. */
static bool accept_token(struct parser *parser, const char *token) {
    ebb_scanner_skip_space(&parser->scanner);
    return (!is_identifier_start(*token) ||
            scan_identifier(parser->scanner.cursor) == strlen(token)) &&
           ebb_scanner_accept(&parser->scanner, token);
}

/* Reads up to the closing `quote`. A doubled quote represents itself. */
static const char *read_quoted(struct parser *parser, char quote) {
    struct ebb_text text = {.arena = parser->scanner.arena};
    for (const char *c = parser->scanner.cursor; *c != '\0'; c++) {
        if (*c == quote && c[1] != quote) {
            parser->scanner.cursor = c + 1;
            return ebb_text_string(&text);
        }
        c += *c == quote;
        ebb_text_add(&text, "%c", *c);
    }
    ebb_scanner_set_error(&parser->scanner, "the quote is not closed");
    return NULL;
}

[[nodiscard]] static bool read_name(struct parser *parser, struct ebb_qualified_name *name) {
    struct ebb_text_scanner *scanner = &parser->scanner;
    name->is_quoted = accept_token(parser, "\"");
    if (name->is_quoted) {
        name->name = read_quoted(parser, '"');
        return name->name != NULL;
    }
    const size_t length = scan_identifier(scanner->cursor);
    name->name = ebb_format(scanner->arena, "%.*s", (int)length, scanner->cursor);
    scanner->cursor += length;
    return length > 0 ||
           set_syntax_error(parser, "expected a name, a number, a text or '('") != NULL;
}

static const struct ebb_expression *create_constant(const struct parser *parser, double value,
                                                    bool is_text) {
    return ebb_create_expression(parser->compiler,
                                 (struct ebb_expression){.constant = value, .is_text = is_text});
}

/* Texts can only be compared for equality, or chosen by `if` and `coalesce`. */
static const struct ebb_expression *create_operation(const struct parser *parser,
                                                     struct ebb_expression node) {
    const bool chooses = node.op == EBB_OP_IF || node.op == EBB_OP_COALESCE;
    const bool accepts_text = chooses || node.op == EBB_OP_EQUAL || node.op == EBB_OP_NOT_EQUAL;
    const bool is_text = accepts_text && node.operand_count > 1 && node.operands[1]->is_text;
    for (uint32_t i = 0; i < node.operand_count; i++) {
        if (node.operands[i]->is_text != (is_text && (node.op != EBB_OP_IF || i > 0))) {
            return set_syntax_error(parser, "a text can only be compared with a text, by = or !=,");
        }
    }
    node.is_text = chooses && is_text;
    const struct ebb_expression *operation = ebb_create_expression(parser->compiler, node);
    return operation->height <= MAX_EXPRESSION_HEIGHT
               ? operation
               : set_syntax_error(parser, "the expression is nested more than 200 deep");
}

static const struct ebb_expression *create_binary(const struct parser *parser,
                                                  enum ebb_expression_op op,
                                                  const struct ebb_expression *left,
                                                  const struct ebb_expression *right) {
    return right == NULL
               ? NULL
               : create_operation(parser, (struct ebb_expression){.op = op,
                                                                  .operand_count = 2,
                                                                  .operands = {left, right}});
}

static const struct ebb_expression *read_expression(struct parser *parser,
                                                    enum precedence min_precedence);

static const struct ebb_expression *read_number(struct parser *parser) {
    char *end = NULL;
    const double value = strtod(parser->scanner.cursor, &end);
    if (end == parser->scanner.cursor || !isfinite(value)) {
        return set_syntax_error(parser, "expected a number");
    }
    parser->scanner.cursor = end;
    if (!is_identifier_start(*end)) {
        return create_constant(parser, value, false);
    }
    for (size_t i = 0; i < EBB_COUNT(units); i++) {
        if (accept_token(parser, units[i].name)) {
            return create_constant(parser, value * units[i].factor, false);
        }
    }
    return set_syntax_error(parser, "expected the unit ms, s, min, h, d, m or km");
}

static const struct ebb_expression *read_text(struct parser *parser) {
    const char *text = read_quoted(parser, '\'');
    struct ebb_background *background = parser->compiler->catalog->repository.background;
    double seconds = 0;
    if (text == NULL) {
        return NULL;
    }
    if (ebb_parse_iso_date(text, background->time_zone, &seconds)) {
        return create_constant(parser, seconds, false);
    }
    return create_constant(parser, ebb_background_intern_text(background, text), true);
}

static const struct ebb_expression *expect_closing(struct parser *parser,
                                                   const struct ebb_expression *expression) {
    return expression == NULL || accept_token(parser, ")")
               ? expression
               : set_syntax_error(parser, "expected ')'");
}

static const struct ebb_expression *read_aggregate(struct parser *parser,
                                                   enum ebb_event_function function) {
    struct ebb_clause_compiler *compiler = parser->compiler;
    if (compiler->aggregate != NULL) {
        return set_syntax_error(parser, "aggregates cannot be nested");
    }
    struct ebb_aggregate_scope scope = {};
    compiler->aggregate = &scope;
    const struct ebb_expression *result =
        expect_closing(parser, function == EBB_EVENT_COUNT && accept_token(parser, "*")
                                   ? create_constant(parser, 1, false)
                                   : read_expression(parser, OR_PRECEDENCE));
    if (result != NULL) {
        result = result->is_text && function != EBB_EVENT_COUNT
                     ? set_syntax_error(parser, "the only aggregate of a text is count")
                     : ebb_compile_aggregate(compiler, function, result);
    }
    compiler->aggregate = NULL;
    return result;
}

static const struct ebb_expression *read_arguments(struct parser *parser,
                                                   const struct function *function) {
    struct ebb_expression node = {.op = function->op, .operand_count = function->arity};
    for (uint32_t i = 0; i < function->arity; i++) {
        if (i > 0 && !accept_token(parser, ",")) {
            return set_syntax_error(parser,
                                    ebb_format(parser->scanner.arena, "%s needs %u arguments",
                                               function->name, function->arity));
        }
        node.operands[i] = read_expression(parser, OR_PRECEDENCE);
        if (node.operands[i] == NULL) {
            return NULL;
        }
    }
    const struct ebb_expression *result = create_operation(parser, node);
    while (result != NULL && function->is_variadic && accept_token(parser, ",")) {
        result = create_binary(parser, node.op, result, read_expression(parser, OR_PRECEDENCE));
    }
    return expect_closing(parser, result);
}

static const struct ebb_expression *read_call(struct parser *parser, const char *name) {
    for (enum ebb_event_function function = 0; function <= EBB_EVENT_MAX; function++) {
        if (strcasecmp(name, ebb_event_function_names[function]) == 0) {
            return read_aggregate(parser, function);
        }
    }
    for (size_t i = 0; i < EBB_COUNT(functions); i++) {
        if (strcasecmp(name, functions[i].name) == 0) {
            return read_arguments(parser, &functions[i]);
        }
    }
    return set_syntax_error(parser,
                            ebb_format(parser->scanner.arena,
                                       "'%s' is not count, sum, avg, min, max, abs, floor, sqrt, "
                                       "least, greatest, coalesce, if or distance",
                                       name));
}

/* Whether the cursor is in the middle of a text such as wind-speed, which may be one name. */
static bool is_at_ambiguous_hyphen(const struct ebb_text_scanner *scanner) {
    const char *cursor = scanner->cursor;
    if (*cursor != '-' || isspace((unsigned char)cursor[-1])) {
        return false;
    }
    const size_t length = scan_identifier(cursor + 1);
    return length > 0 && cursor[1 + length] != '.' && cursor[1 + length] != '(';
}

static const struct ebb_expression *read_operand(struct parser *parser) {
    if (accept_token(parser, "(")) {
        return expect_closing(parser, read_expression(parser, OR_PRECEDENCE));
    }
    const bool is_minus = accept_token(parser, "-");
    if (is_minus || accept_token(parser, "not")) {
        return create_binary(
            parser, is_minus ? EBB_OP_SUBTRACT : EBB_OP_EQUAL, create_constant(parser, 0, false),
            read_expression(parser, is_minus ? OPERAND_PRECEDENCE : COMPARISON_PRECEDENCE));
    }
    if (accept_token(parser, "'")) {
        return read_text(parser);
    }
    if (isdigit((unsigned char)*parser->scanner.cursor) || *parser->scanner.cursor == '.') {
        return read_number(parser);
    }
    struct ebb_qualified_name name = {};
    if (!read_name(parser, &name)) {
        return NULL;
    }
    if (accept_token(parser, "(")) {
        return read_call(parser, name.name);
    }
    name.qualifier = accept_token(parser, ".") ? name.name : NULL;
    if (name.qualifier != NULL && !read_name(parser, &name)) {
        return NULL;
    }
    return !name.is_quoted && is_at_ambiguous_hyphen(&parser->scanner)
               ? set_syntax_error(parser,
                                  "put spaces around a minus, or a name with '-' in double quotes,")
               : ebb_compile_name(parser->compiler, name);
}

static const struct ebb_expression *read_expression(struct parser *parser,
                                                    enum precedence min_precedence) {
    if (parser->depth == MAX_EXPRESSION_HEIGHT) {
        return set_syntax_error(parser, "the expression is nested more than 200 deep");
    }
    parser->depth++;
    const struct ebb_expression *left = read_operand(parser);
    bool is_comparison = false;
    for (size_t i = 0; left != NULL && i < EBB_COUNT(binary_operators);) {
        const enum precedence precedence = binary_operators[i].precedence;
        if (precedence < min_precedence || !accept_token(parser, binary_operators[i].token)) {
            i++;
            continue;
        }
        left = is_comparison && precedence == COMPARISON_PRECEDENCE
                   ? set_syntax_error(parser, "comparisons cannot be chained; join them with `and`")
                   : create_binary(parser, binary_operators[i].op, left,
                                   read_expression(parser, precedence + 1));
        is_comparison = precedence == COMPARISON_PRECEDENCE;
        i = 0;
    }
    parser->depth--;
    return left;
}

bool ebb_compile_item(struct ebb_clause_compiler *compiler, const char *text,
                      enum ebb_item_suffix suffix, struct ebb_clause_item *item) {
    struct parser parser = {
        .scanner = {text, text, compiler->catalog->arena, compiler->catalog->error},
        .compiler = compiler};
    struct ebb_qualified_name output = {.name = text};
    item->expression = read_expression(&parser, OR_PRECEDENCE);
    if (item->expression == NULL || (suffix == EBB_NAME_SUFFIX && accept_token(&parser, "as") &&
                                     !read_name(&parser, &output))) {
        return false;
    }
    item->name = output.name;
    item->is_descending = suffix == EBB_DIRECTION_SUFFIX && !accept_token(&parser, "asc") &&
                          accept_token(&parser, "desc");
    return ebb_scanner_expect_end(&parser.scanner);
}
