/* The error for a name that is not among the valid ones. */
#ifndef EBB_SCENARIO_SCHEMA_NAMES_H
#define EBB_SCENARIO_SCHEMA_NAMES_H

#include <ebbsim/error.h>
#include <ebbsim/text.h>

/* Sets the error "unknown CATEGORY 'NAME'; did you mean ...? Expected one of: ...", and returns
 * false. */
[[nodiscard]] bool ebb_reject_unknown_name(const ebb_names *names, const char *category,
                                           const char *name, struct ebb_error *error);

/* The same, with `alternative` as a second suggestion unless it is NULL. */
[[nodiscard]] bool ebb_reject_unknown_name_with_hint(const ebb_names *names, const char *category,
                                                     const char *name, const char *alternative,
                                                     struct ebb_error *error);

#endif
