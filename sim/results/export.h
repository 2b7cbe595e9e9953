/* Concatenates one table of all runs into a single CSV stream. */
#ifndef EBB_RESULTS_EXPORT_H
#define EBB_RESULTS_EXPORT_H

#include <ebbsim/error.h>
#include <ebbsim/text.h>
#include <stdio.h>

/* `table` is a cross-run table or a per-run table, with or without ".csv". Appends a message to
 * `warnings`, in `arena`, if runs are omitted. */
[[nodiscard]] bool ebb_export_table(struct ebb_arena *arena, const char *directory,
                                    const char *table, FILE *out, ebb_names *warnings,
                                    struct ebb_error *error);

#endif
