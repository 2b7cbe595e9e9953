#ifndef EBB_BACKENDS_FLOW_FLOW_H
#define EBB_BACKENDS_FLOW_FLOW_H

#include "kernel/backend.h"

extern const struct ebb_backend ebb_flow_backend;

#endif
