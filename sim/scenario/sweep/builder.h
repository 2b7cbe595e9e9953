/* Builds a sweep definition from a document and the command line. */
#ifndef EBB_SCENARIO_SWEEP_BUILDER_H
#define EBB_SCENARIO_SWEEP_BUILDER_H

#include "scenario/schema/registry.h"
#include "scenario/sweep/definition.h"

#include <ebbsim/text.h>

/* Sets the trees of `definition` and loads the plug-ins into `registry`. `sets` and `sweeps` are
 * the arguments of --set and --sweep. */
[[nodiscard]] bool ebb_build_sweep_definition(struct ebb_arena *arena, struct ebb_yaml *document,
                                              const ebb_names *sets, const ebb_names *sweeps,
                                              struct ebb_registry *registry,
                                              struct ebb_sweep_definition *definition,
                                              struct ebb_error *error);

#endif
