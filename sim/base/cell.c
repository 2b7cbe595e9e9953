#include "base/cell.h"

#include <stdlib.h>
#include <string.h>

static bool is_formula(const char *text) {
    const char *start = text + strspn(text, " \t\r\n");
    if (*start == '\0' || strchr("=+-@", *start) == NULL) {
        return false;
    }
    char *end = NULL;
    (void)strtod(start, &end);
    return *end != '\0';
}

void ebb_write_cell(FILE *file, const char *text) {
    const bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    if (quoted) {
        putc('"', file);
    }
    if (is_formula(text)) {
        putc('\'', file);
    }
    for (; *text != '\0'; text++) {
        if (*text == '"') {
            putc('"', file);
        }
        putc(*text, file);
    }
    if (quoted) {
        putc('"', file);
    }
}
