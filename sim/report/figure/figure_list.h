/* Lists the figures of a result set. */
#ifndef EBB_REPORT_FIGURE_FIGURE_LIST_H
#define EBB_REPORT_FIGURE_FIGURE_LIST_H

#include "report/figure/naming.h"
#include "results/analysis/settings.h"
#include "results/result_set.h"

struct ebb_listed_figure {
    const char *file;                /* the name in plots/, without extension */
    const struct ebb_figure *figure; /* has a title, and its `labels` include those of `style` */
    struct ebb_style style;
    const char *model;    /* the model that declares it, or NULL */
    bool requested;       /* declared by the scenario, so missing data causes a warning */
    bool omits_constants; /* of the columns of `y` */
    bool is_finding;      /* shown at the top of the report */
    /* For an analysis: each point's result, such as "Dominated". Those numbered 0 are gray. */
    const struct ebb_sweep_value *point_classes;
    double width;               /* in points, once its script is written */
    const char *failure_reason; /* why there is no image, or NULL */
};

typedef EBB_VECTOR(struct ebb_listed_figure) ebb_figure_list;

extern const ebb_names ebb_figure_extensions;

/* Resolves the top-level `style`. Unless `list` is NULL, also appends the scenario's figures, then
 * those of the models, the analyses and the network. */
[[nodiscard]] bool ebb_list_figures(const struct ebb_result_set *results, struct ebb_style *style,
                                    ebb_figure_list *list, struct ebb_error *error);

/* Returns the objectives of `pareto`, or else the objective and constrained metrics of `best`. */
ebb_names ebb_list_selection_metrics(struct ebb_arena *arena, const struct ebb_analysis *analysis,
                                     bool pareto);

#endif
