#include "table/formats.h"

#include "base/cell.h"

#include <stdlib.h>
#include <string.h>

static const char *escape_latex(struct ebb_arena *arena, const char *text) {
    static const char *const replacements[][2] = {
        {"\\", "\\textbackslash{}"},
        {"~", "\\textasciitilde{}"},
        {"^", "\\textasciicircum{}"},
        {"<", "\\textless{}"},
        {">", "\\textgreater{}"},
        {"|", "\\textbar{}"},
        {"×", "$\\times$"},
        {"µ", "$\\mu$"},
        {"\n", " "},
        /* At the start of a row, these would be read as arguments of the preceding \\ or rule. */
        {"[", "{[}"},
        {"*", "{*}"},
        /* These prevent the ligatures for dashes and for inverted punctuation. */
        {"--", "-{}-{}"},
        {"`", "{}`"}};
    struct ebb_text escaped = {.arena = arena};
    for (text = ebb_sanitize_text(arena, text); *text != '\0';) {
        size_t i = 0;
        while (i < EBB_COUNT(replacements) &&
               strncmp(text, replacements[i][0], strlen(replacements[i][0])) != 0) {
            i++;
        }
        if (i < EBB_COUNT(replacements)) {
            ebb_text_add(&escaped, "%s", replacements[i][1]);
            text += strlen(replacements[i][0]);
        } else {
            ebb_text_add(&escaped, "%s%c", strchr("_%&#${}", *text) != NULL ? "\\" : "", *text);
            text++;
        }
    }
    return ebb_text_string(&escaped);
}

static const char *escape_markdown(struct ebb_arena *arena, const char *text) {
    struct ebb_text escaped = {.arena = arena};
    for (text = ebb_sanitize_text(arena, text); *text != '\0'; text++) {
        ebb_text_add(&escaped, "%s%c", strchr("\\`*_[]<>|&~$", *text) != NULL ? "\\" : "",
                     *text == '\n' ? ' ' : *text);
    }
    return ebb_text_string(&escaped);
}

static const char *format_metric_heading(const struct ebb_pivot_table *table, size_t index) {
    const struct ebb_pivot_metric *metric = &table->metrics.items[index];
    return metric->unit.unit != NULL
               ? ebb_format(table->arena, "%s (%s)", metric->label, metric->unit.unit)
               : metric->label;
}

static size_t count_cells(const struct ebb_pivot_table *table) {
    return table->metrics.count * table->columns.count;
}

/* The markup around the parts of a cell. */
struct cell_syntax {
    const char *undefined, *start, *end, *bold_start, *bold_end, *plus_minus, *count_start,
        *count_end;
};

static const char *format_cell(const struct ebb_pivot_table *table, const struct ebb_pivot_row *row,
                               size_t index, const struct cell_syntax *syntax) {
    const struct ebb_pivot_cell *cell = &row->cells[index];
    if (isnan(cell->estimate.mean)) {
        return syntax->undefined;
    }
    const struct ebb_rounded_estimate rounded =
        ebb_round_estimate(table->arena, cell->estimate,
                           table->metrics.items[index / table->columns.count].unit.factor);
    struct ebb_text text = {.arena = table->arena};
    ebb_text_add(&text, "%s%s%s%s", syntax->start, cell->is_best ? syntax->bold_start : "",
                 rounded.mean, cell->is_best ? syntax->bold_end : "");
    if (rounded.interval != NULL) {
        ebb_text_add(&text, " %s %s", syntax->plus_minus, rounded.interval);
    }
    ebb_text_add(&text, "%s", syntax->end);
    if (cell->estimate.run_count > 0) {
        ebb_text_add(&text, " %s%.0f%s", syntax->count_start, cell->estimate.run_count,
                     syntax->count_end);
    }
    return ebb_text_string(&text);
}

/* Prints the row of headings that span the columns of each metric. */
static void print_latex_group_headings(const struct ebb_pivot_table *table, FILE *out) {
    const size_t key_count = table->row_headings.count;
    const size_t span = table->columns.count;
    for (size_t i = 0; i < key_count; i++) {
        fputs(" & ", out);
    }
    for (size_t i = 0; i < table->metrics.count; i++) {
        fprintf(
            out, "%s\\multicolumn{%zu}{c}{\\begin{tabular}[b]{@{}c@{}}%s by\\\\%s\\end{tabular}}",
            i > 0 ? " & " : "", span, escape_latex(table->arena, format_metric_heading(table, i)),
            escape_latex(table->arena, table->column_heading));
    }
    fputs(" \\\\\n", out);
    for (size_t i = 0; i < table->metrics.count; i++) {
        fprintf(out, "\\cmidrule(l){%zu-%zu}", key_count + i * span + 1,
                key_count + (i + 1) * span);
    }
    fputs("\n", out);
}

void ebb_print_latex_table(const struct ebb_pivot_table *table, FILE *out) {
    static const struct cell_syntax syntax = {"--", "$",    "$",      "\\mathbf{",
                                              "}",  "\\pm", "($n{=}", "$)"};
    const size_t key_count = table->row_headings.count;
    const size_t column_count = key_count + count_cells(table);
    const bool has_column_keys = table->columns.items[0][0] != '\0' || table->columns.count > 1;
    fprintf(out, "%% Needs \\usepackage{booktabs}. %s\n\\begin{tabular}{", table->legend);
    for (size_t i = 0; i < column_count; i++) {
        putc(i < key_count ? 'l' : 'r', out);
    }
    fputs("}\n\\toprule\n", out);
    if (has_column_keys) {
        print_latex_group_headings(table, out);
    }
    for (size_t i = 0; i < column_count; i++) {
        const char *heading = i < key_count ? table->row_headings.items[i]
                              : has_column_keys
                                  ? table->columns.items[(i - key_count) % table->columns.count]
                                  : format_metric_heading(table, i - key_count);
        fprintf(out, "%s%s", i > 0 ? " & " : "", escape_latex(table->arena, heading));
    }
    fputs(" \\\\\n\\midrule\n", out);
    for (const struct ebb_pivot_row *row = table->rows.items;
         row < table->rows.items + table->rows.count; row++) {
        for (size_t i = 0; i < column_count; i++) {
            fprintf(out, "%s%s", i > 0 ? " & " : "",
                    i < key_count ? escape_latex(table->arena, row->keys.items[i])
                                  : format_cell(table, row, i - key_count, &syntax));
        }
        fputs(" \\\\\n", out);
    }
    fputs("\\bottomrule\n\\end{tabular}\n", out);
}

/* Returns the heading of a column for the formats that have a single header row. */
static const char *format_flat_heading(const struct ebb_pivot_table *table, size_t index,
                                       const char *metric) {
    const char *value = table->columns.items[index % table->columns.count];
    if (value[0] == '\0' || table->metrics.count == 1) {
        return value[0] == '\0' ? metric : value;
    }
    return ebb_format(table->arena, "%s, %s", metric, value);
}

void ebb_print_markdown_table(const struct ebb_pivot_table *table, FILE *out) {
    static const struct cell_syntax syntax = {"–", "", "", "**", "**", "±", "(n = ", ")"};
    struct ebb_arena *arena = table->arena;
    const size_t key_count = table->row_headings.count;
    const size_t column_count = key_count + count_cells(table);
    for (size_t i = 0; i < column_count; i++) {
        const char *heading =
            i < key_count ? table->row_headings.items[i]
                          : format_flat_heading(table, i - key_count,
                                                format_metric_heading(
                                                    table, (i - key_count) / table->columns.count));
        fprintf(out, "| %s ", escape_markdown(arena, heading));
    }
    fputs("|\n", out);
    for (size_t i = 0; i < column_count; i++) {
        fputs(i < key_count ? "|---" : "|--:", out);
    }
    fputs("|\n", out);
    for (const struct ebb_pivot_row *row = table->rows.items;
         row < table->rows.items + table->rows.count; row++) {
        for (size_t i = 0; i < column_count; i++) {
            fprintf(out, "| %s ",
                    i < key_count ? escape_markdown(arena, row->keys.items[i])
                                  : format_cell(table, row, i - key_count, &syntax));
        }
        fputs("|\n", out);
    }
    const char *subject = table->column_heading[0] == '\0' ? ""
                          : table->metrics.count > 1
                              ? ebb_format(arena, "By %s. ", table->column_heading)
                              : ebb_format(arena, "%s by %s. ", format_metric_heading(table, 0),
                                           table->column_heading);
    fprintf(out, "\n%s%s\n", escape_markdown(arena, subject), table->legend);
}

/* Converts a rounded number in the displayed unit back to base units. */
static void print_csv_number(const char *rounded, double factor, FILE *out) {
    if (rounded != NULL) {
        fprintf(out, "%.12g", strtod(rounded, NULL) / factor);
    }
}

void ebb_print_csv_table(const struct ebb_pivot_table *table, FILE *out) {
    static const char *const suffixes[] = {"", ".ci95", ".n", ".best"};
    for (size_t i = 0; i < table->row_headings.count; i++) {
        ebb_write_cell(out, table->row_headings.items[i]);
        putc(',', out);
    }
    for (size_t i = 0; i < count_cells(table); i++) {
        const char *heading =
            format_flat_heading(table, i, table->metrics.items[i / table->columns.count].name);
        for (size_t j = 0; j < EBB_COUNT(suffixes); j++) {
            fputs(i + j > 0 ? "," : "", out);
            ebb_write_cell(out, ebb_format(table->arena, "%s%s", heading, suffixes[j]));
        }
    }
    for (const struct ebb_pivot_row *row = table->rows.items;
         row < table->rows.items + table->rows.count; row++) {
        putc('\n', out);
        for (size_t i = 0; i < row->keys.count; i++) {
            ebb_write_cell(out, row->keys.items[i]);
            putc(',', out);
        }
        for (size_t i = 0; i < count_cells(table); i++) {
            const struct ebb_pivot_cell *cell = &row->cells[i];
            const double factor = table->metrics.items[i / table->columns.count].unit.factor;
            const struct ebb_rounded_estimate rounded =
                isnan(cell->estimate.mean)
                    ? (struct ebb_rounded_estimate){}
                    : ebb_round_estimate(table->arena, cell->estimate, factor);
            fputs(i > 0 ? "," : "", out);
            print_csv_number(rounded.mean, factor, out);
            putc(',', out);
            print_csv_number(
                rounded.interval == NULL && cell->estimate.interval >= 0 ? "0" : rounded.interval,
                factor, out);
            fprintf(out, ",%s,%s", ebb_digits(cell->run_count).text,
                    cell->is_best ? "true" : "false");
        }
    }
    putc('\n', out);
}
