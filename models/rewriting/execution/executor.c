#include "execution/executor.h"

#include "execution/functions.h"
#include "execution/scan.h"

#include <ebbsim/text.h>

#include <pthread.h>
#include <stdlib.h>

constexpr int MAX_VALUE_BYTES = 100 << 20;
constexpr int STEPS_PER_CHECK = 1 << 20;

constexpr uint64_t MAX_RESULT_BYTES = UINT64_C(2) << 30;
constexpr uint64_t BASE_STEP_LIMIT = 1000000000;
constexpr uint64_t STEP_LIMIT_PER_ROW = 10000;

/* SQLite builds no automatic index on a virtual table. If the statement has `stored_inputs`, each
 * input is therefore copied into a real table by `fill` and emptied by `clear`. */
struct input {
    struct scan scan;
    sqlite3_stmt *fill;
    sqlite3_stmt *clear;
    size_t index_count;
};

struct connection {
    struct connection *next_idle;
    struct ebb_arena *arena;
    sqlite3 *database;
    sqlite3_stmt *query;
    struct input *inputs;
    struct value *row;
    uint64_t steps;
    uint64_t max_steps;
};

struct executor {
    const struct statement *statement;
    pthread_mutex_t lock;
    struct connection *idle;
};

static const char *declare_columns(struct ebb_arena *arena, const struct relation *relation) {
    static const char *const types[] = {"", " INTEGER", " REAL", " TEXT"};
    struct ebb_text text = {.arena = arena};
    for (size_t i = 0; i < relation->columns.count; i++) {
        const struct attribute *column = &relation->columns.items[i];
        ebb_text_add(&text, "%s%s%s", i > 0 ? ", " : "(",
                     ebb_sql_quote_identifier(arena, column->name), types[column->affinity]);
    }
    ebb_text_add(&text, ")");
    return ebb_text_string(&text);
}

[[nodiscard]] static bool prepare_statement(struct connection *connection, const char *sql,
                                            sqlite3_stmt **statement) {
    return sqlite3_prepare_v2(connection->database, sql, -1, statement, NULL) == SQLITE_OK;
}

/* Returns the select list that copies the used columns, with NULL for the others. */
static const char *list_used_columns(struct ebb_arena *arena, const struct relation *relation,
                                     const struct stored_input *stored) {
    struct ebb_text text = {.arena = arena};
    for (size_t i = 0; i < relation->columns.count; i++) {
        const char *name = relation->columns.items[i].name;
        ebb_text_add(&text, "%s%s", i > 0 ? ", " : "",
                     ebb_names_have(&stored->used_columns, name)
                         ? ebb_sql_quote_identifier(arena, name)
                         : "NULL");
    }
    return ebb_text_string(&text);
}

[[nodiscard]] static bool add_input(struct connection *connection, struct input *input,
                                    const struct relation *relation,
                                    const struct stored_input *stored) {
    struct ebb_arena *arena = connection->arena;
    input->scan = (struct scan){relation, declare_columns(arena, relation), NULL, 0};
    if (stored == NULL) {
        return ebb_scan_register(connection->database, relation->name, &input->scan) == SQLITE_OK;
    }
    const char *table = ebb_sql_quote_identifier(arena, relation->name);
    const char *rows = ebb_format(arena, "sqlite_rows_%zu", relation->id);
    struct ebb_text create = {.arena = arena};
    ebb_text_add(&create, "CREATE TABLE %s%s", table, input->scan.columns);
    input->index_count = stored->index_keys.count;
    /* No table name has the prefix "recursive ". */
    for (size_t i = 0; i < input->index_count; i++) {
        ebb_text_add(&create, "; CREATE INDEX \"recursive index %zu.%zu\" ON %s (%s)", relation->id,
                     i, table, stored->index_keys.items[i]);
    }
    return ebb_scan_register(connection->database, rows, &input->scan) == SQLITE_OK &&
           sqlite3_exec(connection->database, ebb_text_string(&create), NULL, NULL, NULL) ==
               SQLITE_OK &&
           prepare_statement(connection,
                             ebb_format(arena, "INSERT INTO %s SELECT %s FROM %s", table,
                                        list_used_columns(arena, relation, stored), rows),
                             &input->fill) &&
           prepare_statement(connection, ebb_format(arena, "DELETE FROM %s", table), &input->clear);
}

static int count_steps(void *context) {
    struct connection *connection = context;
    connection->steps += STEPS_PER_CHECK;
    return connection->steps > connection->max_steps;
}

static void close_connection(struct connection *connection) {
    for (sqlite3_stmt *statement;
         (statement = sqlite3_next_stmt(connection->database, NULL)) != NULL;) {
        sqlite3_finalize(statement);
    }
    sqlite3_close(connection->database);
    ebb_arena_destroy(connection->arena);
}

[[nodiscard]] static struct connection *open_connection(const struct statement *statement,
                                                        struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    struct connection *connection = EBB_NEW(arena, struct connection, 1);
    connection->arena = arena;
    connection->inputs = EBB_NEW(arena, struct input, statement->inputs.count);
    connection->row = EBB_NEW(arena, struct value, statement->width);
    bool ok = sqlite3_open_v2(":memory:", &connection->database,
                              SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK &&
              sqlite3_exec(connection->database,
                           "PRAGMA temp_store = MEMORY; PRAGMA journal_mode = OFF; "
                           "PRAGMA secure_delete = OFF",
                           NULL, NULL, NULL) == SQLITE_OK;
    if (ok) {
        sqlite3_limit(connection->database, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
        sqlite3_progress_handler(connection->database, STEPS_PER_CHECK, count_steps, connection);
        ebb_register_sums(connection->database);
        ebb_register_statistics(connection->database);
        ebb_register_scalars(connection->database);
        connection->max_steps = BASE_STEP_LIMIT;
    }
    for (size_t i = 0; ok && i < statement->inputs.count; i++) {
        ok = add_input(connection, &connection->inputs[i], statement->inputs.items[i],
                       statement->stored_inputs != NULL ? &statement->stored_inputs[i] : NULL);
    }
    if (ok && prepare_statement(connection, statement->sql, &connection->query)) {
        return connection;
    }
    ebb_error_set(error, EBB_BAD_INPUT, "SQLite rejects the query: %s",
                  sqlite3_errmsg(connection->database));
    close_connection(connection);
    return NULL;
}

static bool run_command(sqlite3_stmt *command) {
    if (command == NULL) {
        return true;
    }
    sqlite3_step(command);
    return sqlite3_reset(command) == SQLITE_OK;
}

[[nodiscard]] static bool read_result(struct connection *connection, size_t width,
                                      struct rows *result, struct ebb_error *error) {
    int status = SQLITE_ROW;
    while (result->bytes.count < MAX_RESULT_BYTES &&
           (status = sqlite3_step(connection->query)) == SQLITE_ROW) {
        for (size_t i = 0; i < width; i++) {
            connection->row[i] =
                ebb_read_sqlite_value(sqlite3_column_value(connection->query, (int)i));
        }
        ebb_rows_add(result, connection->row, width);
    }
    if (status == SQLITE_ROW) {
        return ebb_fail(error, "a result is larger than 2 GiB");
    }
    if (status == SQLITE_INTERRUPT) {
        return ebb_fail(error,
                        "the query exceeds %.2g SQLite VM steps on one host; check for unbounded "
                        "recursion or a join without a condition",
                        (double)connection->max_steps);
    }
    return status == SQLITE_DONE ||
           ebb_fail(error, "SQLite: %s", sqlite3_errmsg(connection->database));
}

[[nodiscard]] static bool run_statement(struct connection *connection,
                                        const struct statement *statement,
                                        const struct rows *relations, struct rows *result,
                                        struct work *work, struct ebb_error *error) {
    const size_t initial_row_count = result->count;
    bool ok = true;
    connection->steps = 0;
    connection->max_steps = BASE_STEP_LIMIT;
    for (size_t i = 0; i < statement->inputs.count; i++) {
        struct input *input = &connection->inputs[i];
        input->scan.rows = &relations[input->scan.relation->id];
        input->scan.rows_read = 0;
        connection->max_steps += STEP_LIMIT_PER_ROW * input->scan.rows->count;
        ok = ok && (run_command(input->fill) ||
                    ebb_fail(error, "SQLite: %s", sqlite3_errmsg(connection->database)));
    }
    ok = ok && read_result(connection, statement->width, result, error);
    sqlite3_reset(connection->query);
    /* SQLite's exact step count wraps at 32 bits; above that, use the progress handler's count. */
    const uint32_t steps =
        (uint32_t)sqlite3_stmt_status(connection->query, SQLITE_STMTSTATUS_VM_STEP, 1);
    work->steps += connection->steps > INT32_MAX ? connection->steps : steps;
    work->rows += result->count - initial_row_count;
    for (size_t i = 0; i < statement->inputs.count; i++) {
        const struct input *input = &connection->inputs[i];
        work->rows += input->scan.rows_read * (1 + input->index_count);
        run_command(input->clear);
    }
    return ok;
}

struct executor *ebb_executor_create(const struct statement *statement) {
    struct executor *executor = EBB_NEW(NULL, struct executor, 1);
    executor->statement = statement;
    pthread_mutex_init(&executor->lock, NULL);
    return executor;
}

void ebb_executor_destroy(struct executor *executor) {
    if (executor == NULL) {
        return;
    }
    while (executor->idle != NULL) {
        struct connection *connection = executor->idle;
        executor->idle = connection->next_idle;
        close_connection(connection);
    }
    pthread_mutex_destroy(&executor->lock);
    free(executor);
}

bool ebb_execute(struct executor *executor, const struct rows *relations, struct rows *result,
                 struct work *work, struct ebb_error *error) {
    const struct statement *statement = executor->statement;
    if (statement->is_passthrough) {
        const struct rows *input = &relations[statement->inputs.items[0]->id];
        ebb_rows_append(result, input->bytes.items, input->bytes.count, input->count);
        work->rows += 2 * input->count;
        return true;
    }
    pthread_mutex_lock(&executor->lock);
    struct connection *connection = executor->idle;
    executor->idle = connection != NULL ? connection->next_idle : NULL;
    pthread_mutex_unlock(&executor->lock);
    if (connection == NULL && (connection = open_connection(statement, error)) == NULL) {
        return false;
    }
    const bool ok = run_statement(connection, statement, relations, result, work, error);
    pthread_mutex_lock(&executor->lock);
    connection->next_idle = executor->idle;
    executor->idle = connection;
    pthread_mutex_unlock(&executor->lock);
    return ok;
}

bool ebb_execute_once(const struct statement *statement, const struct rows *relations,
                      struct rows *result, struct ebb_error *error) {
    struct executor *executor = ebb_executor_create(statement);
    const bool ok = ebb_execute(executor, relations, result, &(struct work){}, error);
    ebb_executor_destroy(executor);
    return ok;
}

bool ebb_statement_check(const struct statement *statement, struct ebb_error *error) {
    struct statement unindexed = *statement;
    unindexed.stored_inputs = NULL;
    struct connection *connection = open_connection(&unindexed, error);
    if (connection != NULL) {
        close_connection(connection);
    }
    return connection != NULL;
}
