#include "execution/scan.h"

#include <ebbsim/text.h>

#include <stdlib.h>

struct virtual_table {
    sqlite3_vtab base;
    struct scan *scan;
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct scan *scan;
    const unsigned char *next;
    size_t row; /* 1-based */
    struct value cells[];
};

static int connect_table(sqlite3 *database, void *context, int, const char *const *,
                         sqlite3_vtab **result, char **) {
    struct scan *scan = context;
    char *declaration = ebb_format(NULL, "CREATE TABLE x%s", scan->columns);
    const int status = sqlite3_declare_vtab(database, declaration);
    free(declaration);
    if (status == SQLITE_OK) {
        struct virtual_table *table = EBB_NEW(NULL, struct virtual_table, 1);
        table->scan = scan;
        *result = &table->base;
    }
    return status;
}

static int disconnect_table(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

static int choose_index(sqlite3_vtab *, sqlite3_index_info *index) {
    index->estimatedCost = 1e6;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
    struct scan *scan = ((struct virtual_table *)table)->scan;
    struct cursor *cursor = ebb_allocate(
        NULL, 1, sizeof *cursor + scan->relation->columns.count * sizeof(struct value));
    cursor->scan = scan;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
    free(cursor);
    return SQLITE_OK;
}

static int advance_cursor(sqlite3_vtab_cursor *base) {
    struct cursor *cursor = (struct cursor *)base;
    struct scan *scan = cursor->scan;
    if (cursor->row++ < scan->rows->count) {
        cursor->next = ebb_row_decode(cursor->next, cursor->cells, scan->relation->columns.count);
        scan->rows_read++;
    }
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *base, int, const char *, int, sqlite3_value **) {
    struct cursor *cursor = (struct cursor *)base;
    cursor->next = cursor->scan->rows->bytes.items;
    cursor->row = 0;
    return advance_cursor(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    const struct cursor *cursor = (struct cursor *)base;
    return cursor->row > cursor->scan->rows->count;
}

static int get_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const struct cursor *cursor = (struct cursor *)base;
    const struct value *cell = &cursor->cells[column];
    if (cell->type == TYPE_TEXT) {
        sqlite3_result_text(context, cell->bytes, (int)cell->size, SQLITE_STATIC);
    } else if (cell->type == TYPE_BLOB) {
        sqlite3_result_blob(context, cell->bytes, (int)cell->size, SQLITE_STATIC);
    } else if (cell->type == TYPE_INTEGER &&
               cursor->scan->relation->columns.items[column].affinity != TYPE_REAL) {
        sqlite3_result_int64(context, cell->integer);
    } else if (cell->type != TYPE_NONE) {
        sqlite3_result_double(context, ebb_value_to_double(*cell));
    }
    return SQLITE_OK;
}

static int get_row_number(sqlite3_vtab_cursor *cursor, sqlite3_int64 *row) {
    *row = (sqlite3_int64)((struct cursor *)cursor)->row;
    return SQLITE_OK;
}

int ebb_scan_register(sqlite3 *database, const char *name, struct scan *scan) {
    /* Without xCreate, the table exists under the module's name. */
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = choose_index,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = rewind_cursor,
                                          .xNext = advance_cursor,
                                          .xEof = is_at_end,
                                          .xColumn = get_cell,
                                          .xRowid = get_row_number};
    return sqlite3_create_module(database, name, &module, scan);
}
