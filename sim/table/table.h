/* `ebbsim table`: a pivot table of summary.csv; see docs/figures.md. */
#ifndef EBB_TABLE_TABLE_H
#define EBB_TABLE_TABLE_H

#include <ebbsim/error.h>
#include <ebbsim/memory.h>

#include <stdio.h>

/* The values of the command's options, or NULL. Lists are separated by commas. */
struct ebb_table_request {
    const char *rows;
    const char *columns;
    const char *metrics;
    const char *where;
    const char *best;
    const char *format;
};

[[nodiscard]] bool ebb_print_table(struct ebb_arena *arena, const char *output_directory,
                                   const struct ebb_table_request *request, FILE *out,
                                   struct ebb_error *error);

#endif
