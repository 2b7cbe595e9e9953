/* Converts a chart to a gnuplot script and its data file. */
#ifndef EBB_REPORT_GNUPLOT_SCRIPT_H
#define EBB_REPORT_GNUPLOT_SCRIPT_H

#include "report/chart/chart.h"

struct ebb_script {
    struct ebb_arena *arena;
    const char *name; /* of the files, without extension; from `ebb_file_name` */
    const struct ebb_chart *chart;
    struct ebb_text commands;
    struct ebb_text data;
    size_t block_count; /* in `data` */
};

/* Fills `commands` and `data`. */
void ebb_write_script(struct ebb_script *script);

/* The parts with which any script starts. Between the first two, it must set `height`. The legend
 * has `entry_count` entries of up to `entry_columns` characters. The header opens a loop over the
 * formats, which the script must close. */
void ebb_write_script_variables(struct ebb_script *script, size_t entry_count,
                                double entry_columns);
void ebb_write_script_header(struct ebb_script *script);
void ebb_write_notes(struct ebb_script *script);

/* Returns a gnuplot string literal that displays exactly `text`. */
const char *ebb_quote_gnuplot(const struct ebb_script *script, const char *text);

/* Defines line style i + 1 for series i. */
void ebb_write_line_styles(struct ebb_script *script);

/* Appends the panel's curves to the data file, and their elements to the `plot` command. */
void ebb_write_curves(struct ebb_script *script, const struct ebb_panel *panel);

void ebb_write_key_entry(struct ebb_script *script, const struct ebb_series *series,
                         const char *title);

#endif
