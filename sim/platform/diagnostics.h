/* Diagnostic callbacks, so that the layers that read settings do not depend on scenario files. */
#ifndef EBB_PLATFORM_DIAGNOSTICS_H
#define EBB_PLATFORM_DIAGNOSTICS_H

#include <ebbsim/text.h>

struct ebb_diagnostics {
    /* Prefixes the error with the file, line and key that `size` bytes at `member` came from. */
    void (*locate)(void *context, const void *member, size_t size, struct ebb_error *error);
    void *context;
    ebb_names *info_messages;
    ebb_names *input_paths; /* files that are referenced by other input files */
};

#define ebb_add_info_message(diagnostics, arena, ...)                                              \
    EBB_PUSH(arena, *(diagnostics)->info_messages, ebb_format(arena, __VA_ARGS__))

/* Prefixes an error that is already set with the source location of `member`. Returns false. */
#define ebb_locate_setting(diagnostics, member, error)                                             \
    ((diagnostics)->locate((diagnostics)->context, &(member), sizeof(member), error), ebb_false())

#define ebb_reject_setting(diagnostics, member, error, ...)                                        \
    (ebb_error_set(error, EBB_BAD_INPUT, __VA_ARGS__),                                             \
     ebb_locate_setting(diagnostics, member, error))

#endif
