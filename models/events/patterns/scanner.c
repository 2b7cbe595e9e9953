#include "patterns/scanner.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

void ebb_scanner_skip_space(struct ebb_text_scanner *scanner) {
    while (isspace((unsigned char)*scanner->cursor)) {
        scanner->cursor++;
    }
}

bool ebb_scanner_accept(struct ebb_text_scanner *scanner, const char *token) {
    ebb_scanner_skip_space(scanner);
    const bool found = strncasecmp(scanner->cursor, token, strlen(token)) == 0;
    scanner->cursor += found ? strlen(token) : 0;
    return found;
}

void ebb_scanner_set_error(const struct ebb_text_scanner *scanner, const char *message) {
    const size_t column = (size_t)(scanner->cursor - scanner->text) + 1;
    if (*scanner->cursor == '\0') {
        ebb_error_set(scanner->error, EBB_BAD_INPUT, "%s at character %zu, where the text ends",
                      message, column);
    } else {
        ebb_error_set(scanner->error, EBB_BAD_INPUT, "%s at character %zu, '%.20s'", message,
                      column, scanner->cursor);
    }
}

bool ebb_scanner_expect_end(struct ebb_text_scanner *scanner) {
    ebb_scanner_skip_space(scanner);
    if (*scanner->cursor != '\0') {
        ebb_scanner_set_error(scanner, "expected the end of the text");
    }
    return *scanner->cursor == '\0';
}
