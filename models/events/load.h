/* Fills a catalog from the `events` section of a scenario. */
#ifndef EBB_EVENTS_LOAD_H
#define EBB_EVENTS_LOAD_H

#include "repository/catalog.h"
#include "settings.h"

/* Adds every service and request of `settings`, then calls `ebb_catalog_finish`. */
[[nodiscard]] bool ebb_catalog_load(struct ebb_catalog *catalog,
                                    const struct ebb_events_settings *settings, uint64_t seed);

#endif
