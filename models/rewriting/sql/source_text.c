/* Recovers source text that the syntax tree does not retain. */
#include "sql/binder.h"

#include <ebbsim/text.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_identifier_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte > INT8_MAX;
}

/* Skips spaces and comments. */
static const char *find_token_start(const char *text) {
    for (int comments = 0; *text != '\0';) {
        if (strncmp(text, "/*", 2) == 0 || (comments > 0 && strncmp(text, "*/", 2) == 0)) {
            comments += *text == '/' ? 1 : -1;
            text += 2;
        } else if (comments > 0 || isspace((unsigned char)*text)) {
            text++;
        } else if (strncmp(text, "--", 2) == 0) {
            text += strcspn(text, "\r\n");
        } else {
            break;
        }
    }
    return text;
}

/* A token is an identifier, a quoted string or any other single character. */
static const char *find_token_end(const char *token) {
    const char *end = token + 1;
    if (*token == '\'' || *token == '"') {
        end = strchrnul(end, *token);
        return end + (*end != '\0');
    }
    while (is_identifier_byte(*token) && is_identifier_byte(*end)) {
        end++;
    }
    return end;
}

static bool is_keyword(const char *token, const char *keyword) {
    return strncasecmp(token, keyword, strlen(keyword)) == 0 &&
           !is_identifier_byte(token[strlen(keyword)]);
}

static bool ends_select_list(const char *token, const char *previous) {
    static const char *const keywords[] = {"from",   "where",     "group",  "having",
                                           "window", "order",     "limit",  "offset",
                                           "fetch",  "intersect", "except", "union"};
    bool ends = false;
    for (size_t i = 0; i < EBB_COUNT(keywords); i++) {
        ends = ends || is_keyword(token, keywords[i]);
    }
    return ends && *previous != '.' && !is_keyword(previous, "as") &&
           !is_keyword(previous, "distinct");
}

const char *ebb_get_target_text(const struct binder *binder, const json_t *target) {
    const char *start = binder->sql + json_integer_value(ebb_syntax_get_member(target, "location"));
    const char *end = start;
    const char *previous = "";
    int depth = 0;
    for (const char *token = start; *token != '\0'; token = find_token_start(end)) {
        if (depth == 0 && (strchr(",);", *token) != NULL || ends_select_list(token, previous))) {
            break;
        }
        depth += (*token == '(') - (*token == ')');
        previous = token;
        end = find_token_end(token);
    }
    const char *alias = ebb_syntax_get_string(target, "name");
    if (alias == NULL) {
        return ebb_format(binder->arena, "%.*s", (int)(end - start), start);
    }
    return strncasecmp(previous, alias, strlen(alias)) == 0 && is_identifier_byte(*previous)
               ? ebb_format(binder->arena, "%.*s", (int)(end - previous), previous)
               : ebb_format(binder->arena, "%s", alias);
}

int64_t ebb_parse_first_integer(const char *text) {
    while (*text != '\0' && !isdigit((unsigned char)*text)) {
        text = find_token_start(find_token_end(text));
    }
    return strtoll(text, NULL, 10);
}
