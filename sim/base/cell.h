#ifndef EBB_BASE_CELL_H
#define EBB_BASE_CELL_H

#include <stdio.h>

/* Writes `text` as one CSV cell. Text that a spreadsheet would evaluate as a formula is prefixed
 * with an apostrophe. */
void ebb_write_cell(FILE *file, const char *text);

#endif
