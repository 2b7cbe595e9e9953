/* Jansson wrappers that handle invalid UTF-8, non-finite numbers and missing members. */
#ifndef EBB_BASE_JSON_H
#define EBB_BASE_JSON_H

#include "base/files.h"

#include <jansson.h>

/* The version of the files in an output directory; see docs/results.md. */
#define EBB_RESULT_FORMAT 1

/* If `text` is not valid UTF-8, its non-ASCII bytes become '?'. NULL becomes JSON null. */
json_t *ebb_json_from_string(const char *text);
json_t *ebb_json_from_strings(const char *const *texts, size_t count);

/* Returns JSON null if `value` is not finite. */
json_t *ebb_json_from_number(double value);

/* Returns a copy of the string, or "" if `value` is not a string. */
const char *ebb_json_get_string(struct ebb_arena *arena, const json_t *value);
ebb_names ebb_json_get_strings(struct ebb_arena *arena, const json_t *array);

/* Returns NAN if `value` is not a number. */
double ebb_json_get_number(const json_t *value);

[[nodiscard]] bool ebb_write_json_file(const char *path, const json_t *value,
                                       struct ebb_error *error);

#endif
