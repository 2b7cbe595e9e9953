/* The tables and other files that a run writes to its directory. */
#ifndef EBB_SIMULATION_OUTPUT_FILES_H
#define EBB_SIMULATION_OUTPUT_FILES_H

#include "simulation/run.h"

struct ebb_output_files *ebb_create_output_files(struct ebb_arena *arena);

/* Like ebb_table_open, for a table that belongs to no model and has a reserved name. */
struct ebb_table *ebb_open_system_table(struct ebb_run *run, const char *name,
                                        const char *const *columns);

/* A failed write becomes the run's deferred error. */
void ebb_close_output_files(struct ebb_run *run);

#endif
