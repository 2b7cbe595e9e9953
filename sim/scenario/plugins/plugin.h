/* Loads plug-ins and validates their declarations. */
#ifndef EBB_SCENARIO_PLUGINS_PLUGIN_H
#define EBB_SCENARIO_PLUGINS_PLUGIN_H

#include "scenario/schema/registry.h"

/* Registers the models and strategies of a shared object, which stays loaded until the process
 * exits. */
[[nodiscard]] bool ebb_load_plugin(struct ebb_registry *registry, const char *path,
                                   struct ebb_error *error);

#endif
