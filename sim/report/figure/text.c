#include "report/figure/text.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

const char *ebb_sanitize_text(struct ebb_arena *arena, const char *text) {
    json_t *valid = json_string(text);
    char *copy = ebb_format(arena, "%s", text);
    for (char *c = copy; *c != '\0'; c++) {
        const unsigned char byte = (unsigned char)*c;
        if (byte >= 0x80 && valid == NULL) {
            *c = '?';
        } else if ((byte < ' ' && byte != '\n') || byte == 0x7F) {
            *c = ' ';
        }
    }
    json_decref(valid);
    return copy;
}

const char *ebb_escape_html(struct ebb_arena *arena, const char *text) {
    struct ebb_text html = {.arena = arena};
    for (text = ebb_sanitize_text(arena, text); *text != '\0';) {
        const size_t literal_length = strcspn(text, "<>&\"'");
        ebb_text_add(&html, "%.*s", (int)literal_length, text);
        text += literal_length;
        if (*text != '\0') {
            ebb_text_add(&html, "&#%d;", *text++);
        }
    }
    return ebb_text_string(&html);
}

uint64_t ebb_hash_string(const char *string, uint64_t hash) {
    return ebb_hash(string, strlen(string), hash + 1);
}

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xC0) != 0x80;
}

double ebb_measure_longest(const char *text, const char *separators) {
    double longest = 0;
    for (double length = 0; *text != '\0'; text++) {
        const bool is_separator = strchr(separators, *text) != NULL;
        longest =
            fmax(longest, length += *text == '-' || (!is_separator && starts_character(*text)));
        length = is_separator ? 0 : length;
    }
    return longest;
}

double ebb_count_lines(const char *text) {
    double count = *text != '\0';
    for (; *text != '\0'; text++) {
        count += *text == '\n';
    }
    return count;
}

/* Returns the number of bytes on the first line. */
static size_t find_line_break(const char *text, double max_columns) {
    size_t last_break = 0;
    size_t length = 0;
    for (double columns = 0; text[length] != '\0' && text[length] != '\n'; length++) {
        last_break =
            text[length] == ' ' || (length > 1 && text[length - 1] == '-') ? length : last_break;
        columns += starts_character(text[length]);
        if (columns > fmax(max_columns, 1)) {
            return last_break > 0 ? last_break : length;
        }
    }
    return length;
}

char *ebb_wrap_text(struct ebb_arena *arena, const char *text, double max_columns,
                    size_t max_lines) {
    struct ebb_text wrapped = {.arena = arena};
    text = ebb_sanitize_text(arena, text);
    for (size_t line = 0; line < max_lines && *text != '\0'; line++) {
        const size_t length = find_line_break(text, max_columns);
        ebb_text_add(&wrapped, "%s%.*s", line > 0 ? "\n" : "", (int)length, text);
        text += length + strspn(text + length, " \n");
    }
    return ebb_format(arena, "%s%s", ebb_text_string(&wrapped), *text != '\0' ? "…" : "");
}
