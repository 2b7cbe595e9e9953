#include <ebbsim/map.h>
#include <ebbsim/text.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t FORMAT_BUFFER_BYTES = 512;

static void append_formatted(struct ebb_text *text, const char *format, va_list arguments)
    EBB_PRINTF(2, 0);

static void append_bytes(struct ebb_text *text, const char *bytes, size_t size) {
    EBB_RESERVE(text->arena, text->bytes, text->bytes.count + size + 1);
    memcpy(text->bytes.items + text->bytes.count, bytes, size);
    text->bytes.count += size;
    text->bytes.items[text->bytes.count] = '\0';
}

/* Formats into `buffer` if `format` has no conversion but %s and %u, which is several times faster
 * than vsnprintf. Returns the length, or -1 if there is another conversion or it does not fit. */
static int format_simple(char buffer[static FORMAT_BUFFER_BYTES], const char *format,
                         va_list arguments) {
    size_t length = 0;
    while (*format != '\0') {
        struct ebb_digits digits;
        const char *piece = format;
        size_t size = strcspn(format, "%");
        format += size > 0 ? size : 2;
        if (size == 0 && piece[1] == 'u') {
            digits = ebb_digits(va_arg(arguments, unsigned));
            piece = digits.text;
        } else if (size == 0) {
            piece = piece[1] == 's' ? va_arg(arguments, const char *) : NULL;
        }
        size = size > 0 || piece == NULL ? size : strlen(piece);
        if (piece == NULL || size >= FORMAT_BUFFER_BYTES - length) {
            return -1;
        }
        memcpy(buffer + length, piece, size);
        length += size;
    }
    return (int)length;
}

static void append_formatted(struct ebb_text *text, const char *format, va_list arguments) {
    char buffer[FORMAT_BUFFER_BYTES];
    va_list copy;
    va_copy(copy, arguments);
    int length = format_simple(buffer, format, copy);
    va_end(copy);
    if (length < 0) {
        va_copy(copy, arguments);
        length = vsnprintf(buffer, sizeof buffer, format, copy);
        va_end(copy);
    }
    const size_t size = (size_t)EBB_MAX(length, 0);
    if (size < sizeof buffer) {
        append_bytes(text, buffer, size);
        return;
    }
    EBB_RESERVE(text->arena, text->bytes, text->bytes.count + size + 1);
    vsnprintf(text->bytes.items + text->bytes.count, size + 1, format, arguments);
    text->bytes.count += size;
}

char *ebb_vformat(struct ebb_arena *arena, const char *format, va_list arguments) {
    struct ebb_text text = {.arena = arena};
    append_formatted(&text, format, arguments);
    return text.bytes.items;
}

char *ebb_format(struct ebb_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = ebb_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void ebb_text_add(struct ebb_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(text, format, arguments);
    va_end(arguments);
}

const char *ebb_text_string(const struct ebb_text *text) {
    return text->bytes.items != NULL ? text->bytes.items : "";
}

constexpr int MAX_COMPARED_LENGTH = 64; /* characters of each name */

/* Case-insensitive edit distance; an adjacent transposition counts as one edit. */
static size_t compute_edit_distance(const char *a, const char *b) {
    const size_t row_count = strnlen(a, MAX_COMPARED_LENGTH);
    const size_t column_count = strnlen(b, MAX_COMPARED_LENGTH);
    unsigned char cost[MAX_COMPARED_LENGTH + 1][MAX_COMPARED_LENGTH + 1] = {};
    for (size_t i = 0; i <= row_count; i++) {
        for (size_t j = 0; j <= column_count; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                const int differ =
                    tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                best = EBB_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = EBB_MIN(best, cost[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = EBB_MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[row_count][column_count];
}

bool ebb_names_have(const ebb_names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_similar(const char *a, const char *b, size_t distance) {
    constexpr size_t MIN_SUBSTRING_LENGTH = 3;
    const size_t a_length = strnlen(a, MAX_COMPARED_LENGTH);
    const size_t b_length = strnlen(b, MAX_COMPARED_LENGTH);
    return distance <= EBB_MAX(EBB_MAX(a_length, b_length) / 2, 1) ||
           (EBB_MIN(a_length, b_length) >= MIN_SUBSTRING_LENGTH &&
            (strcasestr(a, b) != NULL || strcasestr(b, a) != NULL));
}

void ebb_nearest_offer(struct ebb_nearest *nearest, const char *name) {
    const size_t distance = compute_edit_distance(nearest->wanted, name);
    const bool is_best_similar =
        nearest->best != NULL && is_similar(nearest->wanted, nearest->best, nearest->distance);
    const bool is_name_similar = is_similar(nearest->wanted, name, distance);
    if (nearest->best == NULL ||
        (is_name_similar == is_best_similar ? distance < nearest->distance : is_name_similar)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

struct ebb_hint ebb_did_you_mean(const struct ebb_nearest *nearest) {
    struct ebb_hint hint = {""};
    if (nearest->best != NULL && is_similar(nearest->wanted, nearest->best, nearest->distance)) {
        snprintf(hint.text, sizeof hint.text, "; did you mean '%.200s'?", nearest->best);
    }
    return hint;
}

char *ebb_file_name(struct ebb_arena *arena, const char *name) {
    static const char safe_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    constexpr int MAX_LENGTH = 100;
    const size_t length = strlen(name);
    if (length > 0 && length <= MAX_LENGTH && name[0] != '-' &&
        strspn(name, safe_characters) == length) {
        return ebb_format(arena, "%s", name);
    }
    /* No unchanged name has a dot, and the hash keeps the sanitized names distinct. */
    char sanitized[MAX_LENGTH + 1] = "_";
    for (size_t i = 0; i < EBB_MIN(length, MAX_LENGTH); i++) {
        sanitized[i] =
            (char)(name[i] != '-' && strchr(safe_characters, name[i]) != NULL ? name[i] : '_');
    }
    return ebb_format(arena, "%s.%012" PRIx64, sanitized, ebb_hash(name, length, 0) >> 16);
}
