#include "sql/print.h"

#include <ebbsim/text.h>

#include <ctype.h>
#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

/* PostgreSQL reserves these beyond SQLite's keywords. */
static const char reserved[] =
    " analyse any array asymmetric authorization binary both collation concurrently current_catalog"
    " current_role current_schema current_user false fetch freeze grant ilike lateral leading"
    " localtime localtimestamp only overlaps placing session_user similar some symmetric"
    " system_user tablesample trailing true user variadic verbose ";

static bool is_regular_identifier(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') {
        length++;
    }
    if (length == 0 || name[length] != '\0' || isdigit((unsigned char)name[0]) ||
        sqlite3_keyword_check(name, (int)length)) {
        return false;
    }
    for (const char *at = reserved; (at = strcasestr(at, name)) != NULL; at++) {
        if (at[-1] == ' ' && at[length] == ' ') {
            return false;
        }
    }
    return true;
}

static const char *quote_text(struct ebb_arena *arena, const char *text, size_t size, char quote) {
    char *result = ebb_allocate(arena, size + 2, 2);
    char *next = result;
    *next++ = quote;
    for (size_t i = 0; i < size; i++) {
        *next++ = text[i];
        if (text[i] == quote) {
            *next++ = quote;
        }
    }
    *next = quote;
    return result;
}

const char *ebb_sql_quote_identifier(struct ebb_arena *arena, const char *name) {
    return is_regular_identifier(name) ? name : quote_text(arena, name, strlen(name), '"');
}

static const char *format_real(struct ebb_arena *arena, double real) {
    if (isinf(real)) {
        return real > 0 ? "1e999" : "-1e999";
    }
    const char *text = ebb_format(arena, "%s", ebb_digits(real).text);
    /* SQLite reads numbers by way of long double, and so can round twice. */
    if ((double)strtold(text, NULL) != real) {
        text = ebb_format(arena, "%.18g", real);
    }
    return strpbrk(text, ".e") != NULL ? text : ebb_format(arena, "%s.0", text);
}

const char *ebb_sql_format_literal(struct ebb_arena *arena, struct value value) {
    switch (value.type) {
    case TYPE_NONE:
        return "NULL";
    case TYPE_INTEGER:
        return ebb_sql_format_value(arena, value);
    case TYPE_REAL:
        return format_real(arena, value.real);
    default:
        return quote_text(arena, value.bytes, value.size, '\'');
    }
}
