/* Operations on dotted keys such as network.loss. A prefix consists of complete components. */
#ifndef EBB_SCENARIO_SCHEMA_DOTTED_KEY_H
#define EBB_SCENARIO_SCHEMA_DOTTED_KEY_H

#include <ebbsim/memory.h>

/* Returns the components after `prefix`, "" if there are none, or NULL if `key` does not start with
 * `prefix`. */
const char *ebb_key_strip_prefix(const char *key, const char *prefix);

/* Whether `key` equals `prefix` or is nested under it. */
bool ebb_key_has_prefix(const char *key, const char *prefix);

const char *ebb_key_get_first_component(struct ebb_arena *arena, const char *key);

/* Returns the number of dots in `key`. */
size_t ebb_key_get_depth(const char *key);

#endif
