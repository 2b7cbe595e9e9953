#include "base/shell.h"

#include <ebbsim/text.h>

#include <string.h>

const char *ebb_quote_shell_argument(struct ebb_arena *arena, const char *text) {
    static const char safe_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:,=+%@";
    if (text[0] != '\0' && text[strspn(text, safe_characters)] == '\0') {
        return text;
    }
    struct ebb_text word = {.arena = arena};
    ebb_text_add(&word, "'");
    for (const char *quote = NULL; (quote = strchr(text, '\'')) != NULL; text = quote + 1) {
        ebb_text_add(&word, "%.*s'\\''", (int)(quote - text), text);
    }
    ebb_text_add(&word, "%s'", text);
    return ebb_text_string(&word);
}
