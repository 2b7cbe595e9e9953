/* The member `design` of study.json, which a grid does not have. */
#ifndef EBB_RESULTS_DESIGN_RECORD_H
#define EBB_RESULTS_DESIGN_RECORD_H

#include "base/json.h"
#include "scenario/sweep/design.h"

/* Returns a new reference. */
json_t *ebb_encode_design(const struct ebb_design *design);

/* Returns false if `record` is malformed, or does not match the counts. */
[[nodiscard]] bool ebb_decode_design(struct ebb_arena *arena, json_t *record, size_t axis_count,
                                     size_t point_count, struct ebb_design *design);

/* Returns the grid for NULL and for an unknown name. */
enum ebb_design_method ebb_parse_design_method(const char *name);

#endif
