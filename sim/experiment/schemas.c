#include "experiment/schemas.h"

#include "experiment/settings.h"
#include "report/figure/figure.h"
#include "results/analysis/settings.h"

const struct ebb_keys *const ebb_study_schemas[] = {
    &ebb_study_keys,
    &ebb_analysis_keys,
    &ebb_plot_keys,
    NULL,
};
