/* Writes report.html. */
#ifndef EBB_REPORT_HTML_PAGE_H
#define EBB_REPORT_HTML_PAGE_H

#include "report/figure/figure_list.h"
#include "report/summary/summary.h"

struct ebb_page {
    const struct ebb_result_set *results;
    const ebb_entries *labels;
    struct ebb_text html;
};

[[nodiscard]] bool ebb_write_report_page(struct ebb_page *page, const ebb_figure_list *figures,
                                         struct ebb_error *error);

/* Appends as many tables as the metrics need to fit the page, and then the constant columns. Shows
 * the `selected` metrics; the headline metrics if that is empty; or all if it is NULL. */
void ebb_add_summary_tables(struct ebb_page *page, struct ebb_summary summary, size_t max_rows,
                            const ebb_names *selected);

#endif
