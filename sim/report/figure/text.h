/* Sanitizes, escapes, measures and wraps users' text. */
#ifndef EBB_REPORT_FIGURE_TEXT_H
#define EBB_REPORT_FIGURE_TEXT_H

#include <ebbsim/map.h>
#include <ebbsim/text.h>

/* Returns valid UTF-8 without control characters other than line feeds. */
const char *ebb_sanitize_text(struct ebb_arena *arena, const char *text);

/* Escapes `text` for use as element content or as a quoted attribute value. */
const char *ebb_escape_html(struct ebb_arena *arena, const char *text);

/* Extends the hash of a sequence of strings. */
uint64_t ebb_hash_string(const char *string, uint64_t hash);

double ebb_count_lines(const char *text);

/* Returns the most characters between any two of `separators`. */
double ebb_measure_longest(const char *text, const char *separators);

/* Breaks lines at spaces and hyphens, or else within a word. An ellipsis replaces the lines after
 * `max_lines`. */
char *ebb_wrap_text(struct ebb_arena *arena, const char *text, double max_columns,
                    size_t max_lines);

#endif
