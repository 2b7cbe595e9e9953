#include <ebbsim/error.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ebb_error_set(struct ebb_error *error, enum ebb_status status, const char *format, ...) {
    /* Format into a temporary, because an argument may point to error->message. */
    struct ebb_error result = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.message, sizeof result.message, format, arguments);
    va_end(arguments);
    *error = result;
}

void ebb_error_prefix(struct ebb_error *error, const char *format, ...) {
    char prefix[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    ebb_error_set(error, error->status, "%s%s", prefix, error->message);
}
