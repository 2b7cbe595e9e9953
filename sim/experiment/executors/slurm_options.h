/* Finds the sbatch options that the user has set, so that ebbsim's defaults do not override them.
 */
#ifndef EBB_EXPERIMENT_EXECUTORS_SLURM_OPTIONS_H
#define EBB_EXPERIMENT_EXECUTORS_SLURM_OPTIONS_H

#include "experiment/settings.h"

#include <ebbsim/text.h>

/* Whether slurm.options, an #SBATCH line or an SBATCH_ variable sets the memory of a task. */
bool ebb_has_sbatch_memory_option(struct ebb_arena *arena,
                                  const struct ebb_slurm_settings *settings);

/* Returns the first cluster that --clusters names in any of those, or NULL. */
const char *ebb_get_sbatch_cluster(struct ebb_arena *arena,
                                   const struct ebb_slurm_settings *settings);

#endif
