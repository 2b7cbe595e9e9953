#ifndef EBB_EXPERIMENT_SCHEMAS_H
#define EBB_EXPERIMENT_SCHEMAS_H

#include <ebbsim/keys.h>

/* The top-level keys of the layers above the scenario loader. Ends with NULL. */
extern const struct ebb_keys *const ebb_study_schemas[];

#endif
