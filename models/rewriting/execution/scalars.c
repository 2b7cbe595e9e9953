/* SQLite callbacks of the scalar functions that it lacks. */
#include "execution/functions.h"

#include "sql/scalar_functions.h"

struct value ebb_read_sqlite_value(sqlite3_value *value) {
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) {
        return ebb_integer_value(sqlite3_value_int64(value));
    }
    if (type == SQLITE_FLOAT) {
        return ebb_real_value(sqlite3_value_double(value));
    }
    if (type == SQLITE_NULL) {
        return (struct value){};
    }
    const char *bytes =
        type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    return (struct value){.type = type == SQLITE_TEXT ? TYPE_TEXT : TYPE_BLOB,
                          .size = (uint32_t)sqlite3_value_bytes(value),
                          .bytes = bytes != NULL ? bytes : ""};
}

static void call_scalar_function(sqlite3_context *context, int count, sqlite3_value **args) {
    const struct scalar_function *function = sqlite3_user_data(context);
    struct scalar_call call;
    struct ebb_error error;
    for (int i = 0; i < count; i++) {
        call.args[i] = ebb_read_sqlite_value(args[i]);
        if (call.args[i].type == TYPE_NONE) {
            return;
        }
    }
    if (!function->evaluate(&call, &error)) {
        sqlite3_result_error(context, error.message, -1);
    } else if (call.result.type == TYPE_TEXT) {
        sqlite3_result_text(context, call.result.bytes, (int)call.result.size, SQLITE_TRANSIENT);
    } else if (call.result.type == TYPE_INTEGER) {
        sqlite3_result_int64(context, call.result.integer);
    } else {
        sqlite3_result_double(context, call.result.real);
    }
}

/* Unlike SQLite's min() and max(), LEAST and GREATEST ignore NULLs. */
static void return_extremum(sqlite3_context *context, int count, sqlite3_value **args, int sign) {
    struct value extremum = {};
    for (int i = 0; i < count; i++) {
        const struct value value = ebb_read_sqlite_value(args[i]);
        if (value.type != TYPE_NONE &&
            (extremum.type == TYPE_NONE || sign * ebb_value_compare(value, extremum) > 0)) {
            extremum = value;
            sqlite3_result_value(context, args[i]);
        }
    }
}

static void return_least(sqlite3_context *context, int count, sqlite3_value **args) {
    return_extremum(context, count, args, -1);
}

static void return_greatest(sqlite3_context *context, int count, sqlite3_value **args) {
    return_extremum(context, count, args, 1);
}

static void register_functions(sqlite3 *database, const struct scalar_function *function,
                               int flags) {
    for (; function->name != NULL; function++) {
        sqlite3_create_function(database, function->name, function->argument_count, flags,
                                ebb_make_user_data(function), call_scalar_function, NULL, NULL);
    }
}

void ebb_register_scalars(sqlite3 *database) {
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    register_functions(database, ebb_date_functions, flags);
    register_functions(database, ebb_number_casts, flags);
    sqlite3_create_function(database, "least", -1, flags, NULL, return_least, NULL, NULL);
    sqlite3_create_function(database, "greatest", -1, flags, NULL, return_greatest, NULL, NULL);
}
