/* Matches column names. */
#ifndef EBB_CSV_COLUMNS_H
#define EBB_CSV_COLUMNS_H

/* Returns whether `name` equals `pattern` or matches it as a glob, as in `ebb_csv_match`. */
bool ebb_csv_name_matches(const char *name, const char *pattern);

#endif
