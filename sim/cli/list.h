/* `ebbsim list`: prints the declarations as plain text or as the Markdown reference page. */
#ifndef EBB_CLI_LIST_H
#define EBB_CLI_LIST_H

#include "scenario/schema/registry.h"

/* Prints the items of `topic` whose names start with `prefix`, or an overview if `topic` is
 * NULL. */
[[nodiscard]] bool ebb_print_declarations(const struct ebb_registry *registry, const char *topic,
                                          const char *prefix, FILE *out, struct ebb_error *error);

#endif
