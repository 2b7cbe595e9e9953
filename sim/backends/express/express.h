#ifndef EBB_BACKENDS_EXPRESS_EXPRESS_H
#define EBB_BACKENDS_EXPRESS_EXPRESS_H

#include "kernel/backend.h"

extern const struct ebb_backend ebb_express_backend;

#endif
