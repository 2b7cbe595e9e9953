#include "report/figure/validation.h"

#include "report/figure/naming.h"

#include <string.h>

struct checker {
    struct ebb_arena *arena;
    const struct ebb_scenario *scenario;
    const struct ebb_figure *figure;
    struct ebb_error *error;
};

#define REJECT(checker, member, ...)                                                               \
    (ebb_error_set((checker)->error, EBB_BAD_INPUT, __VA_ARGS__),                                  \
     ebb_scenario_locate((checker)->scenario, &(member), sizeof(member), (checker)->error),        \
     ebb_false())

static bool declares_metric(const struct checker *checker, const char *model,
                            const struct ebb_metric *metrics, struct ebb_nearest *nearest) {
    const bool series = strcmp(checker->figure->from, "series") == 0;
    for (const struct ebb_metric *metric = metrics; metric->name != NULL; metric++) {
        const char *name =
            metric->bare ? metric->name : ebb_format(checker->arena, "%s.%s", model, metric->name);
        if (series ? metric->series : metric->total) {
            ebb_nearest_offer(nearest, name);
            /* Each of the two patterns has at most one `*`. */
            if (ebb_capture_wildcard(checker->arena, nearest->wanted, name) != NULL ||
                ebb_capture_wildcard(checker->arena, name, nearest->wanted) != NULL ||
                (nearest->wanted[0] == '*' && strchr(name, '*') != NULL)) {
                return true;
            }
        }
    }
    return false;
}

/* Searches all registered models, because selecting a case may exclude a model that the figures
 * refer to. */
static bool is_metric(const struct checker *checker, struct ebb_nearest *nearest) {
    const struct ebb_registry *registry = checker->scenario->registry;
    bool found = declares_metric(checker, "network", ebb_network_metrics, nearest);
    for (size_t i = 0; !found && i < registry->models.count; i++) {
        const struct ebb_model *model = registry->models.items[i].model;
        found = declares_metric(checker, model->name, ebb_get_model_metrics(checker->arena, model),
                                nearest);
    }
    return found;
}

static bool is_dimension(const struct checker *checker, struct ebb_nearest *nearest) {
    const bool summary = ebb_figure_is_summary(checker->figure);
    const char *const others[] = {"metric", "match", "repetition", summary ? "seed" : "time"};
    for (size_t i = 0; i < EBB_COUNT(others); i++) {
        ebb_nearest_offer(nearest, others[i]);
        if (strcmp(nearest->wanted, others[i]) == 0) {
            return true;
        }
    }
    EBB_FOR_EACH (axis, checker->scenario->axes) {
        ebb_nearest_offer(nearest, axis->key);
    }
    return ebb_find_axis(checker->scenario, nearest->wanted, true) != EBB_ABSENT ||
           ebb_is_setting(checker->scenario->resolved, nearest->wanted);
}

constexpr unsigned METRIC = 1;
constexpr unsigned KEY = 2;

/* `kinds` is a mask of what each name may be. */
static bool check_names(const struct checker *checker, ebb_names names, unsigned kinds) {
    static const char *const nouns[] = {"", "metric", "swept key", "swept key or metric"};
    EBB_FOR_EACH (name, names) {
        const ebb_names terms = ebb_split_sum(checker->arena, *name);
        EBB_FOR_EACH (term, terms) {
            struct ebb_nearest nearest = {.wanted = *term};
            if (!((kinds & METRIC) != 0 && is_metric(checker, &nearest)) &&
                !((kinds & KEY) != 0 && is_dimension(checker, &nearest))) {
                const char *table =
                    kinds == KEY ? ""
                                 : ebb_format(checker->arena, " of the %s", checker->figure->from);
                const char *const *member =
                    *name == checker->figure->x ? &checker->figure->x : name;
                return REJECT(checker, *member, "'%s' is not a %s%s%s", *term, nouns[kinds], table,
                              ebb_did_you_mean(&nearest).text);
            }
        }
    }
    return true;
}

static bool check_style(const struct checker *checker, const struct ebb_style_settings *settings) {
    struct ebb_style style = EBB_DEFAULT_STYLE;
    if (ebb_apply_style(checker->arena, settings, &style, checker->error)) {
        return true;
    }
    ebb_scenario_locate(checker->scenario, settings, sizeof *settings, checker->error);
    return false;
}

static bool check_figure(const struct checker *checker) {
    const struct ebb_figure *figure = checker->figure;
    if (figure->y.count == 0 && figure->kind != EBB_TREE && figure->kind != EBB_MAP) {
        return REJECT(checker, *figure, "expected `y`: the columns to draw");
    }
    EBB_FOR_EACH (reference, figure->references) {
        if (reference->y.count != EBB_MAX(reference->x.count, 1)) {
            return REJECT(checker, reference->y,
                          "expected %zu values in `y`, one for each `x`, found %zu",
                          EBB_MAX(reference->x.count, 1), reference->y.count);
        }
    }
    /* The columns of other tables are not declared, so they cannot be checked. */
    const bool is_declared = ebb_figure_is_summary(figure) || strcmp(figure->from, "series") == 0;
    const ebb_names x = {(const char *[]){figure->x}, figure->x != NULL, 1};
    return check_names(checker, figure->over, KEY) && check_style(checker, figure->style) &&
           (!is_declared ||
            (check_names(checker, x, METRIC | KEY) && check_names(checker, figure->y, METRIC) &&
             check_names(checker, figure->series, METRIC | KEY) &&
             check_names(checker, figure->panels, METRIC | KEY)));
}

bool ebb_validate_figures(const struct ebb_scenario *scenario, struct ebb_error *error) {
    const struct ebb_plot_settings *settings =
        ebb_scenario_get_study_settings(scenario, &ebb_plot_keys);
    struct checker checker = {.arena = ebb_arena_create(), .scenario = scenario, .error = error};
    bool ok = check_style(&checker, settings->style);
    for (size_t i = 0; ok && i < settings->plots.count; i++) {
        checker.figure = settings->plots.items[i].value;
        ok = check_figure(&checker);
    }
    ebb_arena_destroy(checker.arena);
    return ok;
}

ebb_names ebb_list_absent_metrics(struct ebb_arena *arena, const struct ebb_scenario *scenario) {
    struct ebb_registry running = {.arena = arena};
    EBB_FOR_EACH (model, scenario->models) {
        EBB_PUSH(arena, running.models, {.model = *model});
    }
    const struct ebb_plot_settings *settings =
        ebb_scenario_get_study_settings(scenario, &ebb_plot_keys);
    ebb_names absent = {};
    EBB_FOR_EACH (entry, settings->plots) {
        const struct ebb_figure *figure = entry->value;
        for (size_t j = 0; j < figure->y.count; j++) {
            const char *name = figure->y.items[j];
            if (ebb_registry_find_metric(scenario->registry, name, NULL) != NULL &&
                ebb_registry_find_metric(&running, name, NULL) == NULL) {
                EBB_PUSH(arena, absent, name);
            }
        }
    }
    return absent;
}
