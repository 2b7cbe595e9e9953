#ifndef EBB_BASE_SHELL_H
#define EBB_BASE_SHELL_H

#include <ebbsim/memory.h>

/* Returns `text` as one POSIX shell argument, quoted only if necessary. */
const char *ebb_quote_shell_argument(struct ebb_arena *arena, const char *text);

#endif
