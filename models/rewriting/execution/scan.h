/* Exposes encoded rows to SQLite as a virtual table, without copying them. */
#ifndef EBB_REWRITING_SCAN_H
#define EBB_REWRITING_SCAN_H

#include "sql/tree.h"

#include <sqlite3.h>

struct scan {
    const struct relation *relation;
    const char *columns;     /* as in CREATE TABLE, with the parentheses */
    const struct rows *rows; /* input of the current execution */
    uint64_t rows_read;
};

[[nodiscard]] int ebb_scan_register(sqlite3 *database, const char *name, struct scan *scan);

#endif
