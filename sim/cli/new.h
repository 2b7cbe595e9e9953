/* `ebbsim new`: a plug-in's folder, from one of those under templates/. */
#ifndef EBB_CLI_NEW_H
#define EBB_CLI_NEW_H

#include <ebbsim/error.h>
#include <ebbsim/memory.h>

#include <stdio.h>

struct ebb_template {
    const char *kind;
    const char *plugin;
    const char *scenario;
};

/* Written by the build. Ends with {0}. */
extern const struct ebb_template ebb_templates[];

/* Prints each kind on a line. */
void ebb_print_templates(const char *indent, FILE *out);

/* The last part of `folder` names the plug-in. */
[[nodiscard]] bool ebb_new_plugin(struct ebb_arena *arena, const char *kind, const char *folder,
                                  FILE *out, struct ebb_error *error);

#endif
