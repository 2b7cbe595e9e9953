/* Coordinates for the vertices of a map that have no position. */
#ifndef EBB_REPORT_MAP_PLACEMENT_H
#define EBB_REPORT_MAP_PLACEMENT_H

#include "report/map/graph.h"

struct ebb_map_bounds {
    double min_x, max_x, min_y, max_y;
};

/* Of the vertices that have coordinates. */
struct ebb_map_bounds ebb_get_map_bounds(const struct ebb_map_graph *graph);

void ebb_lay_out_map(struct ebb_arena *arena, struct ebb_map_graph *graph);

#endif
