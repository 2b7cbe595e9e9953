/* The declarations of the model's metrics. */
#ifndef EBB_DIAS_METRICS_H
#define EBB_DIAS_METRICS_H

#include <ebbsim/model.h>

extern const struct ebb_metric ebb_dias_metrics[];

#endif
