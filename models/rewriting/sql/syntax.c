#include "sql/syntax.h"

#include "sql/datetime.h"

#include <ebbsim/text.h>

#include <ctype.h>
#include <pg_query.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr int MAX_SQL_BYTES = 65536;
/* PostgreSQL truncates identifiers to 63 bytes, at a character boundary. */
constexpr size_t MIN_TRUNCATED_NAME_LENGTH = 60;

const json_t *ebb_syntax_get_member(const json_t *node, const char *type) {
    return json_object_get(node, type);
}

const char *ebb_syntax_get_string(const json_t *node, const char *member) {
    return json_string_value(json_object_get(node, member));
}

bool ebb_syntax_member_equals(const json_t *node, const char *member, const char *text) {
    const char *found = ebb_syntax_get_string(node, member);
    return found != NULL && strcmp(found, text) == 0;
}

bool ebb_syntax_get_flag(const json_t *node, const char *member) {
    return json_is_true(json_object_get(node, member));
}

const char *ebb_syntax_get_identifier(const json_t *list, size_t from_end) {
    const json_t *item = json_array_get(list, json_array_size(list) - 1 - from_end);
    return ebb_syntax_get_string(ebb_syntax_get_member(item, "String"), "sval");
}

bool ebb_identifiers_match(const char *parsed, const char *name) {
    const size_t length = strlen(parsed);
    return strncasecmp(parsed, name, length) == 0 &&
           (name[length] == '\0' || (length >= MIN_TRUNCATED_NAME_LENGTH && strlen(name) > 63));
}

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xc0) != 0x80;
}

void ebb_syntax_prefix_position(struct ebb_error *error, const char *text, size_t offset) {
    size_t line = 1;
    size_t column = 1;
    size_t position = 1;
    for (size_t i = 0; i < offset && text[i] != '\0'; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + starts_character(text[i]);
        position += starts_character(text[i]);
    }
    if (line == 1) {
        ebb_error_prefix(error, "at position %zu of the SQL: ", position);
    } else {
        ebb_error_prefix(error, "at position %zu of the SQL (its line %zu, column %zu): ", position,
                         line, column);
    }
}

static size_t get_character_offset(const char *text, int position) {
    size_t offset = 0;
    while (text[offset] != '\0' && (position -= starts_character(text[offset])) > 0) {
        offset++;
    }
    return offset;
}

/* Returns the common table expression that is equivalent to a CREATE VIEW statement. */
static json_t *convert_view(const json_t *view) {
    return json_pack("{s{sOsO*sO}}", "CommonTableExpr", "ctename",
                     json_object_get(json_object_get(view, "view"), "relname"), "aliascolnames",
                     json_object_get(view, "aliases"), "ctequery", json_object_get(view, "query"));
}

static void prepend_views(json_t *select, json_t *views) {
    if (json_object_get(select, "withClause") == NULL) {
        json_object_set_new(select, "withClause", json_object());
    }
    json_t *clause = json_object_get(select, "withClause");
    json_array_extend(views, json_object_get(clause, "ctes"));
    json_object_set(clause, "ctes", views);
}

static json_t *get_statement(const json_t *statements, size_t index, const char *type) {
    return json_object_get(json_object_get(json_array_get(statements, index), "stmt"), type);
}

/* Accepts one SELECT, after any number of CREATE VIEW and before any number of DROP VIEW. */
[[nodiscard]] static json_t *get_single_select(const json_t *tree, const char *sql,
                                               struct ebb_error *error) {
    const json_t *statements = json_object_get(tree, "stmts");
    json_t *views = json_array();
    size_t index = 0;
    for (; get_statement(statements, index, "ViewStmt") != NULL; index++) {
        json_array_append_new(views, convert_view(get_statement(statements, index, "ViewStmt")));
    }
    json_t *select = get_statement(statements, index, "SelectStmt");
    if (select != NULL && index > 0) {
        prepend_views(select, views);
    }
    json_decref(views);
    index += select != NULL;
    while (select != NULL && ebb_syntax_member_equals(get_statement(statements, index, "DropStmt"),
                                                      "removeType", "OBJECT_VIEW")) {
        index++;
    }
    const json_t *statement = json_array_get(statements, index);
    if (select != NULL && statement == NULL) {
        return json_incref(select);
    }
    ebb_error_set(error, EBB_BAD_INPUT, "expected one read-only query (SELECT), but this is %s",
                  select != NULL                     ? "a second statement"
                  : json_array_size(statements) == 0 ? "empty"
                                                     : "another kind of statement");
    const size_t offset = (size_t)json_integer_value(json_object_get(statement, "stmt_location"));
    ebb_syntax_prefix_position(error, sql, offset + strspn(sql + offset, " \t\r\n"));
    return NULL;
}

/* Standard SQL allows a precision after the field of an interval, as in INTERVAL '90' DAY (3),
 * where PostgreSQL reports a syntax error. Overwrites one at `offset` with spaces, and returns
 * whether there was one. */
static bool erase_field_precision(char *sql, size_t offset) {
    if (sql[offset] != '(') {
        return false;
    }
    const size_t length = 1 + strspn(sql + offset + 1, " 0123456789");
    size_t end = offset;
    while (end > 0 && isspace((unsigned char)sql[end - 1])) {
        end--;
    }
    size_t start = end;
    while (start > 0 && isalpha((unsigned char)sql[start - 1])) {
        start--;
    }
    size_t quote = start;
    while (quote > 0 && isspace((unsigned char)sql[quote - 1])) {
        quote--;
    }
    const bool is_precision = sql[offset + length] == ')' && quote > 0 && sql[quote - 1] == '\'' &&
                              ebb_find_time_unit(sql + start, end - start) != NULL;
    if (is_precision) {
        memset(sql + offset, ' ', length + 1);
    }
    return is_precision;
}

static PgQueryParseResult run_parser(const char *sql) {
    char *copy = ebb_format(NULL, "%s", sql);
    PgQueryParseResult result = pg_query_parse(copy);
    while (result.error != NULL &&
           erase_field_precision(copy, get_character_offset(copy, result.error->cursorpos))) {
        pg_query_free_parse_result(result);
        result = pg_query_parse(copy);
    }
    free(copy);
    return result;
}

[[nodiscard]] static json_t *parse_from_offset(const char *sql, size_t start,
                                               struct ebb_error *error) {
    const PgQueryParseResult result = run_parser(sql);
    json_t *tree = result.error == NULL ? json_loads(result.parse_tree, 0, NULL) : NULL;
    json_t *select = NULL;
    if (result.error != NULL) {
        const size_t offset = get_character_offset(sql, result.error->cursorpos);
        const bool is_syntax_error = strstr(result.error->message, "syntax error") != NULL;
        ebb_error_set(error, EBB_BAD_INPUT, "%s%s", result.error->message,
                      is_syntax_error
                          ? "; the syntax is PostgreSQL's, where names take double quotes and "
                            "an alias such as year needs AS"
                          : "");
        ebb_syntax_prefix_position(error, sql + start, EBB_MAX(offset, start) - start);
    } else if (tree == NULL) {
        ebb_error_set(error, EBB_BAD_INPUT, "the SQL is nested too deeply, or is not UTF-8");
    } else {
        select = get_single_select(tree, sql, error);
    }
    json_decref(tree);
    pg_query_free_parse_result(result);
    return select;
}

/* The length limit also bounds the recursion depth of the PostgreSQL parser. */
json_t *ebb_syntax_parse_input(const char *sql, size_t start, struct ebb_error *error) {
    if (strlen(sql) > MAX_SQL_BYTES) {
        ebb_error_set(error, EBB_BAD_INPUT, "the SQL is longer than %d bytes", MAX_SQL_BYTES);
        return NULL;
    }
    return parse_from_offset(sql, start, error);
}

json_t *ebb_syntax_parse(const char *sql, struct ebb_error *error) {
    return parse_from_offset(sql, 0, error);
}
