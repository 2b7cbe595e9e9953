/* The time order of the reading columns that a glob matches. */
#ifndef EBB_DIAS_COLUMN_ORDER_H
#define EBB_DIAS_COLUMN_ORDER_H

#include <ebbsim/csv.h>

enum column_order {
    COLUMNS_IN_ORDER,
    COLUMNS_WRAP_AROUND, /* the suffixes restart once, as at midnight; the file's order is kept */
    COLUMNS_SORTED,
};

/* Sorts `columns` by numeric suffix if their names share a prefix, since some tools write hh_10
 * before hh_2. */
enum column_order ebb_dias_order_columns(struct ebb_csv *csv, size_t *columns, size_t count);

#endif
