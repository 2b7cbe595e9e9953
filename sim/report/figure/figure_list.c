#include "report/figure/figure_list.h"

#include "report/summary/summary.h"

#include <string.h>

static const unsigned char network_figures[] = {
#embed "../../../plots/network.yaml" suffix(, 0)
};

static const unsigned char sensitivity_figures[] = {
#embed "../../../plots/sensitivity.yaml" suffix(, 0)
};

const ebb_names ebb_figure_extensions = {(const char *[]){"svg", "pdf", "gp", "dat"}, 4, 4};

struct builder {
    struct ebb_arena *arena;
    const struct ebb_result_set *results;
    const struct ebb_style *style;
    ebb_figure_list *list;
    struct ebb_error *error;
    struct ebb_listed_figure next; /* the properties of the figures to add */
};

/* An earlier figure of the same name takes precedence. */
[[nodiscard]] static bool add_figure(const struct builder *builder, const char *name,
                                     struct ebb_figure figure) {
    struct ebb_arena *arena = builder->arena;
    struct ebb_listed_figure listed = builder->next;
    name = listed.model != NULL ? ebb_format(arena, "%s-%s", listed.model, name) : name;
    listed.file = ebb_file_name(arena, name);
    listed.is_finding |= ebb_capture_wildcard(arena, "*-accuracy-cost", name) != NULL;
    EBB_FOR_EACH (other, *builder->list) {
        if (strcmp(other->file, listed.file) == 0) {
            return true;
        }
    }
    /* The scenario's labels override those of a built-in figure. */
    listed.style = *builder->style;
    listed.style.labels = listed.requested
                              ? ebb_concatenate_entries(arena, figure.labels, listed.style.labels)
                              : ebb_concatenate_entries(arena, listed.style.labels, figure.labels);
    if (!ebb_apply_style(arena, figure.style, &listed.style, builder->error)) {
        return ebb_within(builder->error, "the style of the figure '%s': ", name);
    }
    figure.title = figure.title != NULL ? figure.title : name;
    figure.labels = listed.style.labels;
    listed.figure = ebb_copy(arena, &figure, sizeof figure);
    EBB_PUSH(arena, *builder->list, listed);
    return true;
}

[[nodiscard]] static bool add_figures(const struct builder *builder, const ebb_entries *plots) {
    bool ok = true;
    EBB_FOR_EACH (entry, *plots) {
        ok = ok && add_figure(builder, entry->name, *(const struct ebb_figure *)entry->value);
    }
    return ok;
}

[[nodiscard]] static bool add_yaml_figures(const struct builder *builder, const char *name,
                                           const char *yaml) {
    struct ebb_plot_settings settings = {};
    const char *origin = ebb_format(builder->arena, "plots/%s.yaml", name);
    return yaml == NULL || yaml[0] == '\0' ||
           (ebb_decode_key(builder->arena, NULL, ebb_plot_keys.keys, origin, yaml, &settings,
                           builder->error) &&
            add_figures(builder, &settings.plots));
}

/* Returns a figure of the summary with a panel for each column of `y`. */
static struct ebb_figure make_figure(const char *title, enum ebb_figure_kind kind) {
    static const char *panels[] = {"metric", "match"};
    return (struct ebb_figure){title,
                               .kind = kind,
                               .from = "summary",
                               .panels = {panels, 2, 2},
                               .log = EBB_LOG_AUTO,
                               .x_range = {NAN, NAN},
                               .y_range = {NAN, NAN}};
}

/* Appends the model's accuracy metrics or its headline metrics. */
static void list_metrics(struct ebb_arena *arena, const struct ebb_model *model, bool accuracy,
                         ebb_names *names) {
    for (const struct ebb_metric *metric = model->metrics; metric->name != NULL; metric++) {
        if (metric->total && (accuracy ? metric->accuracy : metric->headline)) {
            EBB_PUSH(arena, *names,
                     metric->bare ? metric->name
                                  : ebb_format(arena, "%s.%s", model->name, metric->name));
        }
    }
}

/* The cost is the traffic of the model and of the models beneath it. */
[[nodiscard]] static bool add_accuracy_figure(const struct builder *builder,
                                              const struct ebb_model *model) {
    struct ebb_arena *arena = builder->arena;
    const struct ebb_scenario *scenario = &builder->results->scenario;
    struct ebb_figure figure =
        make_figure(ebb_format(arena, "Accuracy against cost (%s)", model->name), EBB_LINES);
    list_metrics(arena, model, true, &figure.y);
    figure.x = ebb_format(arena, "%s.bytes", model->name);
    figure.x_label =
        model->needs != NULL ? ebb_format(arena, "Traffic with %s", model->needs) : NULL;
    for (size_t depth = 0; model != NULL && model->needs != NULL && depth < scenario->models.count;
         depth++) {
        figure.x = ebb_format(arena, "%s + %s.bytes", figure.x, model->needs);
        const struct ebb_registered_model *next =
            ebb_registry_find_model(scenario->registry, model->needs);
        model = next != NULL ? next->model : NULL;
    }
    return figure.y.count == 0 || add_figure(builder, "accuracy-cost", figure);
}

ebb_names ebb_list_selection_metrics(struct ebb_arena *arena, const struct ebb_analysis *analysis,
                                     bool pareto) {
    ebb_names metrics = {};
    const size_t best_count = analysis->best.metric != NULL ? analysis->constraints.count + 1 : 0;
    for (size_t i = 0; i < (pareto ? analysis->pareto.count : best_count); i++) {
        const char *metric = pareto   ? analysis->pareto.items[i].metric
                             : i == 0 ? analysis->best.metric
                                      : analysis->constraints.items[i - 1].metric;
        if (!ebb_names_have(&metrics, metric)) {
            EBB_PUSH(arena, metrics, metric);
        }
    }
    return metrics;
}

/* Plots the metrics of an analysis against each other, and marks the points in its table. */
[[nodiscard]] static bool add_selection_figure(struct builder builder,
                                               const struct ebb_analysis *analysis, bool pareto) {
    /* The points that are not in the table, its first row, and its other rows. */
    static const struct ebb_sweep_value classes[2][3] = {
        {{"Infeasible", "0", 0}, {"Best", "2", 2}, {"Feasible", "1", 1}},
        {{"Dominated", "0", 0}, {"Pareto front", "1", 1}, {"Pareto front", "1", 1}}};
    struct ebb_summary table;
    if (!ebb_load_summary(builder.results, pareto ? EBB_PARETO_TABLE : EBB_BEST_TABLE, &table,
                          builder.error)) {
        return false;
    }
    const size_t point_count = builder.results->scenario.points.count;
    struct ebb_sweep_value *point_classes =
        EBB_NEW(builder.arena, struct ebb_sweep_value, point_count);
    for (size_t i = 0; i < point_count; i++) {
        point_classes[i] = classes[pareto][0];
    }
    EBB_FOR_EACH (row, table.rows) {
        point_classes[row->point] = classes[pareto][row == table.rows.items ? 1 : 2];
    }
    struct ebb_figure figure =
        make_figure(pareto ? "The Pareto front" : "The best feasible point", EBB_POINTS);
    figure.y = ebb_list_selection_metrics(builder.arena, analysis, pareto);
    if (figure.y.count > 1) {
        figure.x = pareto ? figure.y.items[figure.y.count - 1] : *figure.y.items++;
        figure.y.count--;
    }
    builder.next.point_classes = point_classes;
    return figure.y.count == 0 || add_figure(&builder, pareto ? "pareto" : "best", figure);
}

[[nodiscard]] static bool add_sweep_figures(struct builder builder) {
    const struct ebb_scenario *scenario = &builder.results->scenario;
    struct ebb_figure overview = make_figure("Headline metrics", EBB_ANY_KIND);
    EBB_FOR_EACH (model, scenario->models) {
        if (!ebb_is_dependency_model(scenario, *model)) {
            list_metrics(builder.arena, *model, false, &overview.y);
        }
    }
    if (overview.y.count == 0) {
        EBB_PUSH(builder.arena, overview.y, "network.sent");
    }
    builder.next = (struct ebb_listed_figure){.omits_constants = true};
    const bool ok = add_figure(&builder, "overview", overview);
    builder.next = (struct ebb_listed_figure){.is_finding = true};
    struct ebb_analysis analysis;
    return ok &&
           ebb_load_analysis(builder.arena, builder.results->directory, &analysis, builder.error) &&
           add_selection_figure(builder, &analysis, true) &&
           add_selection_figure(builder, &analysis, false) &&
           add_yaml_figures(&builder, "sensitivity", (const char *)sensitivity_figures);
}

bool ebb_list_figures(const struct ebb_result_set *results, struct ebb_style *style,
                      ebb_figure_list *list, struct ebb_error *error) {
    const struct ebb_scenario *scenario = &results->scenario;
    const struct ebb_plot_settings *settings = ebb_decode_file_keys(
        results->arena, scenario->path, &ebb_plot_keys, &(struct ebb_source_map){}, error);
    *style = EBB_DEFAULT_STYLE;
    bool ok = settings != NULL && ebb_apply_style(results->arena, settings->style, style, error);
    if (!ok || list == NULL) {
        return ok;
    }
    struct builder builder = {results->arena, results, style, list, error, {.requested = true}};
    ok = add_figures(&builder, &settings->plots);
    EBB_FOR_EACH (model, scenario->models) {
        builder.next = (struct ebb_listed_figure){.model = (*model)->name};
        ok = ok && add_yaml_figures(&builder, (*model)->name, (*model)->figures);
        builder.next.omits_constants = true;
        ok = ok && (scenario->points.count == 1 || add_accuracy_figure(&builder, *model));
    }
    builder.next = (struct ebb_listed_figure){.model = "network"};
    return ok && (scenario->points.count == 1 || add_sweep_figures(builder)) &&
           add_yaml_figures(&builder, "network", (const char *)network_figures);
}
