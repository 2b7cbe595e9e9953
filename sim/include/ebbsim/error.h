/* Errors. A function that can fail returns false or NULL and fills in its `error`. */
#ifndef EBBSIM_ERROR_H
#define EBBSIM_ERROR_H

#include <stddef.h>

#pragma GCC visibility push(default)

#define EBB_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* The values are the command line's exit codes. */
enum ebb_status {
    EBB_OK = 0,
    EBB_FAILED = 1,
    EBB_BAD_INPUT = 2,
};

struct ebb_error {
    enum ebb_status status;
    char message[2048];
};

void ebb_error_set(struct ebb_error *error, enum ebb_status status, const char *format, ...)
    EBB_PRINTF(3, 4);

/* Prepends formatted text, such as a source location, to error->message. */
void ebb_error_prefix(struct ebb_error *error, const char *format, ...) EBB_PRINTF(2, 3);

static inline bool ebb_false(void) {
    return false;
}

/* These return false, for `return ebb_bad_input(error, "...")`. They are macros so that static
 * analysis sees the value. */
#define ebb_bad_input(error, ...) (ebb_error_set(error, EBB_BAD_INPUT, __VA_ARGS__), ebb_false())
#define ebb_fail(error, ...) (ebb_error_set(error, EBB_FAILED, __VA_ARGS__), ebb_false())
#define ebb_within(error, ...) (ebb_error_prefix(error, __VA_ARGS__), ebb_false())

#pragma GCC visibility pop

#endif
