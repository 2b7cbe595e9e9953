/* Services from a CSV file, one per row. */
#ifndef EBB_EVENTS_REPOSITORY_TABLE_H
#define EBB_EVENTS_REPOSITORY_TABLE_H

#include "repository/catalog.h"

/* Reads `overrides->settings->file`. The other members of `overrides` replace the file's values. */
[[nodiscard]] bool ebb_read_service_table(struct ebb_catalog *catalog,
                                          const struct ebb_service_definition *overrides);

#endif
