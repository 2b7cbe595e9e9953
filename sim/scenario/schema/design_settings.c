#include "scenario/schema/design_settings.h"

const char *const ebb_design_method_names[] = {"grid", "latin-hypercube", "sobol", "search", NULL};

static const struct ebb_keys settings_keys = {
    .size = sizeof(struct ebb_design_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_design_settings, method, EBB_CHOICE), .fallback = "grid",
         .choices = ebb_design_method_names,
         .help = "Every combination, a sample of them, or a search for `analysis.best`"},
        {EBB_KEY(struct ebb_design_settings, points, EBB_INTEGER), .range = "[1, 100000]",
         .help = "Number of points to sample or search; a grid ignores it"},
        {EBB_KEY(struct ebb_design_settings, seed, EBB_INTEGER), .fallback = "1",
         .range = "[0, inf)", .help = "Seed for choosing the points of a hypercube or a search"},
        {},
    }};

const struct ebb_keys ebb_design_keys = {
    .size = sizeof(const struct ebb_design_settings *),
    .keys = (const struct ebb_key[]){
        {.name = "design",
         .type = EBB_GROUP,
         .keys = &settings_keys,
         .optional = true,
         .help = "How the points of the sweep are chosen; by default, the full grid"},
        {},
    }};
