/* The cursor and the syntax errors of the parsers of patterns and expressions. */
#ifndef EBB_EVENTS_PATTERNS_SCANNER_H
#define EBB_EVENTS_PATTERNS_SCANNER_H

#include <ebbsim/text.h>

struct ebb_text_scanner {
    const char *text;
    const char *cursor;
    struct ebb_arena *arena;
    struct ebb_error *error;
};

void ebb_scanner_skip_space(struct ebb_text_scanner *scanner);

/* Skips white space, and then `token` in any letter case. Returns whether `token` was there. */
bool ebb_scanner_accept(struct ebb_text_scanner *scanner, const char *token);

/* Sets the error to `message` and the cursor's position. */
void ebb_scanner_set_error(const struct ebb_text_scanner *scanner, const char *message);

[[nodiscard]] bool ebb_scanner_expect_end(struct ebb_text_scanner *scanner);

#endif
