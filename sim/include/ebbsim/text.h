/* Strings. */
#ifndef EBBSIM_TEXT_H
#define EBBSIM_TEXT_H

#include <ebbsim/error.h>
#include <ebbsim/memory.h>

#include <stdarg.h>

#pragma GCC visibility push(default)

char *ebb_format(struct ebb_arena *arena, const char *format, ...) EBB_PRINTF(2, 3);
char *ebb_vformat(struct ebb_arena *arena, const char *format, va_list arguments) EBB_PRINTF(2, 0);

/* A string being built: `struct ebb_text text = {.arena = arena};`. */
struct ebb_text {
    struct ebb_arena *arena;
    EBB_VECTOR(char) bytes;
};

void ebb_text_add(struct ebb_text *text, const char *format, ...) EBB_PRINTF(2, 3);
const char *ebb_text_string(const struct ebb_text *text);

/* A number in the format of the result files: the shortest text that parses to the same value,
 * or "" for NaN and infinities. */
struct ebb_digits {
    char text[32];
};

struct ebb_digits ebb_digits(double value);

static inline const char *ebb_plural(size_t count) {
    return count == 1 ? "" : "s";
}

typedef EBB_VECTOR(const char *) ebb_names;

bool ebb_names_have(const ebb_names *names, const char *name);

/* Finds the valid name with the minimum edit distance to a mistyped one: set `wanted`, call
 * `ebb_nearest_offer` for every valid name, and read `best` or call `ebb_did_you_mean`. */
struct ebb_nearest {
    const char *wanted;
    const char *best;
    size_t distance;
};

void ebb_nearest_offer(struct ebb_nearest *nearest, const char *name);

/* An error message suffix: "; did you mean 'BEST'?", or "" if there was no candidate or if BEST is
 * too dissimilar: more than half of the characters differ and neither name contains the other. */
struct ebb_hint {
    char text[256];
};

struct ebb_hint ebb_did_you_mean(const struct ebb_nearest *nearest);

/* Sanitizes `name` for use as one path component. Distinct names stay distinct, and names of
 * only letters, digits, '-' and '_' are unchanged. */
char *ebb_file_name(struct ebb_arena *arena, const char *name);

#pragma GCC visibility pop

#endif
