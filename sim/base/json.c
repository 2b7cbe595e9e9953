#include "base/json.h"

#include <ebbsim/text.h>

#include <math.h>
#include <stdlib.h>

json_t *ebb_json_from_string(const char *text) {
    json_t *value = json_string(text);
    if (value == NULL && text != NULL) {
        char *ascii = ebb_format(NULL, "%s", text);
        for (char *byte = ascii; *byte != '\0'; byte++) {
            *byte = (char)((*byte & 0x80) != 0 ? '?' : *byte);
        }
        value = json_string(ascii);
        free(ascii);
    }
    return value != NULL ? value : json_null();
}

json_t *ebb_json_from_strings(const char *const *texts, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, ebb_json_from_string(texts[i]));
    }
    return array;
}

json_t *ebb_json_from_number(double value) {
    if (fabs(value) < 1e15 && value == floor(value)) {
        return json_integer((json_int_t)value);
    }
    return isfinite(value) ? json_real(value) : json_null();
}

const char *ebb_json_get_string(struct ebb_arena *arena, const json_t *value) {
    return json_is_string(value)
               ? ebb_copy(arena, json_string_value(value), json_string_length(value) + 1)
               : "";
}

ebb_names ebb_json_get_strings(struct ebb_arena *arena, const json_t *array) {
    ebb_names texts = {};
    for (size_t i = 0; i < json_array_size(array); i++) {
        EBB_PUSH(arena, texts, ebb_json_get_string(arena, json_array_get(array, i)));
    }
    return texts;
}

double ebb_json_get_number(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void write_json(FILE *out, const void *value) {
    json_dumpf(value, out, JSON_INDENT(1));
    fputc('\n', out);
}

bool ebb_write_json_file(const char *path, const json_t *value, struct ebb_error *error) {
    return ebb_write_file_atomically(path, write_json, value, error);
}
