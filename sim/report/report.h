/* Generates the figures and report.html; see docs/figures.md. */
#ifndef EBB_REPORT_REPORT_H
#define EBB_REPORT_REPORT_H

#include <ebbsim/error.h>
#include <ebbsim/text.h>

/* Reads only the output directory. A requested figure without data and a missing gnuplot are not
 * errors: each appends a message to `warnings`. */
[[nodiscard]] bool ebb_generate_report(struct ebb_arena *warning_arena, const char *directory,
                                       ebb_names *warnings, struct ebb_error *error);

#endif
