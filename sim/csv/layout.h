/* Finds a file's separator and header from its first rows. */
#ifndef EBB_CSV_LAYOUT_H
#define EBB_CSV_LAYOUT_H

#include "csv/state.h"

/* Layout hints from the scenario. Unknown members are 0 or NULL. */
struct ebb_layout_hints {
    size_t width; /* the column count of a file without a header */
    size_t header_line;
    const char *header_column; /* a name or glob that the header has */
};

/* Read errors are ignored here; the reader reports them. */
struct ebb_csv_layout ebb_detect_csv_layout(int file, const struct ebb_layout_hints *hints);

#endif
