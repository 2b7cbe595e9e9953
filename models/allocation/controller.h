#ifndef EBB_ALLOCATION_CONTROLLER_H
#define EBB_ALLOCATION_CONTROLLER_H

#include <ebbsim/model.h>

extern const struct ebb_role ebb_controller_role;

#endif
