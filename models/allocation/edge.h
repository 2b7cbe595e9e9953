#ifndef EBB_ALLOCATION_EDGE_H
#define EBB_ALLOCATION_EDGE_H

#include "data/sensors.h"

/* The state size of the role depends on the window size in `sensors`. */
struct ebb_role ebb_create_edge_role(const struct ebb_sensors *sensors);

#endif
