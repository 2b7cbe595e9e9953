#include "cli/check.h"

#include "cli/overview.h"
#include "experiment/check.h"

constexpr size_t MAX_INFO_MESSAGES = 40;

static void print_comment(const char *text, FILE *out) {
    for (const char *line = text; *line != '\0'; line += strspn(line, "\r\n")) {
        const size_t length = strcspn(line, "\r\n");
        fprintf(out, "# %.*s\n", (int)length, line);
        line += length;
    }
}

static void print_study_size(const struct ebb_study_plan *plan, FILE *out) {
    const size_t point_count = plan->study.points.count;
    const size_t run_count = plan->scenario->run_count;
    size_t largest_point = 0;
    for (size_t point = 0; point < point_count; point++) {
        largest_point = plan->requirements[point].memory > plan->requirements[largest_point].memory
                            ? point
                            : largest_point;
    }
    struct ebb_error memory_error;
    if (!ebb_check_memory_requirement(plan, largest_point, &memory_error)) {
        print_comment(ebb_format(plan->arena, "Too large to run here: %s", memory_error.message),
                      out);
    }
    if (ebb_is_search(plan)) {
        fprintf(out, "# A search of up to %d points. Its first round:\n",
                (int)plan->study.design.settings.points);
    }
    fprintf(out, "# %zu run%s%s at %zu point%s; about %s of memory a run\n", run_count,
            ebb_plural(run_count), plan->study.precision != NULL ? " or more" : "", point_count,
            ebb_plural(point_count),
            ebb_format_memory_size(plan->arena, plan->requirements[largest_point].memory));
}

bool ebb_print_check(struct ebb_arena *arena, const struct ebb_scenario *scenario, FILE *out,
                     struct ebb_error *error) {
    struct ebb_study_plan plan;
    if (!ebb_check_scenario(arena, scenario, &plan, error)) {
        return false;
    }
    fputs(scenario->resolved, out);
    const ebb_names messages =
        ebb_truncate_info_messages(arena, &plan.info_messages.strings, MAX_INFO_MESSAGES);
    for (size_t i = 0; i < messages.count; i++) {
        print_comment(messages.items[i], out);
    }
    print_study_size(&plan, out);
    return true;
}

static bool has_explainable_model(const struct ebb_scenario *scenario) {
    for (size_t i = 0; i < scenario->models.count; i++) {
        if (scenario->models.items[i]->explain != NULL) {
            return true;
        }
    }
    return false;
}

bool ebb_print_explanations(struct ebb_arena *arena, const struct ebb_scenario *scenario, FILE *out,
                            struct ebb_error *error) {
    struct ebb_study_plan plan;
    if (!has_explainable_model(scenario)) {
        if (!ebb_check_scenario(arena, scenario, &plan, error)) {
            return false;
        }
        fputs("No model of this scenario has plans to explain.\n", out);
        return true;
    }
    if (!ebb_init_study_plan(arena, scenario, NULL, NULL, &plan, error)) {
        return false;
    }
    for (size_t point = 0; point < scenario->points.count; point++) {
        const char *explanation = ebb_explain_point(&plan, point, error);
        if (explanation == NULL) {
            return false;
        }
        if (plan.study.axes.count > 0) {
            fprintf(out, "%s== %s ==\n", point > 0 ? "\n" : "",
                    ebb_format_point_label(arena, &plan.study, point));
        }
        fputs(explanation, out);
    }
    return true;
}
