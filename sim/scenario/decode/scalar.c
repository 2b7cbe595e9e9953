#include "scenario/decode/scalar.h"
#include "base/match.h"
#include "scenario/schema/names.h"
#include "scenario/schema/quantity.h"
#include "scenario/yaml/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *get_allowed_range(const struct ebb_key *key) {
    if (key->range != NULL) {
        return key->range;
    }
    if (key->type == EBB_SHARE) {
        return "[0, 1]";
    }
    return ebb_get_type_description(key->type)->unit != NULL ? "[0, inf)" : "(-inf, inf)";
}

[[nodiscard]] static bool check_range(const struct ebb_decoder *decoder, const struct ebb_key *key,
                                      const char *text, double value) {
    const char *range = get_allowed_range(key);
    char *end = NULL;
    const double low = strtod(range + 1, &end);
    const double high = strtod(end + strspn(end, ", "), &end);
    const bool includes_low = range[0] == '[';
    const bool includes_high = *end == ']';
    const bool above_low = includes_low ? value >= low : value > low;
    if (above_low && (includes_high ? value <= high : value < high)) {
        return true;
    }
    if (isinf(above_low ? high : low)) {
        return ebb_bad_input(decoder->error, "expected a finite value, not %.200s", text);
    }
    struct ebb_text bounds = {.arena = decoder->arena};
    if (isfinite(low)) {
        ebb_text_add(&bounds, "%s %s", includes_low ? "at least" : "more than",
                     ebb_digits(low).text);
    }
    if (isfinite(high)) {
        ebb_text_add(&bounds, "%s%s %s", isfinite(low) ? " and " : "",
                     includes_high ? "at most" : "less than", ebb_digits(high).text);
    }
    const char *unit = ebb_get_type_description(key->type)->unit;
    return ebb_bad_input(decoder->error, "expected %s%s%s, not %.200s", ebb_text_string(&bounds),
                         unit != NULL ? " " : "", unit != NULL ? unit : "", text);
}

[[nodiscard]] static bool decode_bool(const struct ebb_decoder *decoder, const char *text,
                                      bool *member, struct ebb_typed_value *typed_value) {
    *member = ebb_is_one_of(text, (const char *const[]){"true", "yes", "on", NULL});
    typed_value->canonical = *member ? "true" : "false";
    return *member || ebb_is_one_of(text, (const char *const[]){"false", "no", "off", NULL}) ||
           ebb_bad_input(decoder->error, "expected true or false, not '%.200s'", text);
}

[[nodiscard]] static bool decode_integer(const struct ebb_decoder *decoder,
                                         const struct ebb_key *key, const char *text,
                                         int64_t *member, struct ebb_typed_value *typed_value) {
    for (int64_t i = 0; key->choices != NULL && key->choices[i] != NULL; i++) {
        if (strcasecmp(key->choices[i], text) == 0) {
            *member = -1 - i;
            typed_value->canonical = key->choices[i];
            return true;
        }
    }
    char *end = NULL;
    errno = 0;
    *member = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || errno != 0 || *member == EBB_UNSET) {
        double value = 0;
        if (!ebb_parse_quantity(text, EBB_INTEGER, &value, decoder->error) ||
            !check_range(decoder, key, text, value)) {
            return false;
        }
        if (value != floor(value) || fabs(value) >= 0x1p53) {
            return ebb_bad_input(decoder->error, "expected an integer%s, not %.200s",
                                 value == floor(value) ? " of smaller magnitude" : "", text);
        }
        if (end != text && strcmp(end, ".000") == 0) {
            return ebb_bad_input(
                decoder->error,
                "expected an integer, not %.200s: the point may be a thousands separator", text);
        }
        *member = (int64_t)value;
    }
    typed_value->number = (double)*member;
    typed_value->canonical = ebb_format(decoder->arena, "%" PRId64, *member);
    return check_range(decoder, key, text, typed_value->number);
}

[[nodiscard]] static bool decode_quantity(const struct ebb_decoder *decoder,
                                          const struct ebb_key *key, const char *text,
                                          double *member, struct ebb_typed_value *typed_value) {
    if (ebb_is_one_of(text + (text[0] == '-'), (const char *const[]){"inf", ".inf", NULL})) {
        *member = text[0] == '-' ? -INFINITY : INFINITY;
        typed_value->canonical = text[0] == '-' ? "-inf" : "inf";
    } else if (ebb_parse_quantity(text, key->type, member, decoder->error)) {
        typed_value->number = *member;
        typed_value->canonical = ebb_format(decoder->arena, "%s", ebb_digits(*member).text);
    } else {
        return false;
    }
    return check_range(decoder, key, text, *member);
}

/* Finds `text` in `names`: an exact match if there is one, otherwise a case-insensitive match. */
[[nodiscard]] static bool find_name(const struct ebb_decoder *decoder, const ebb_names *names,
                                    const char *category, const char *text, size_t *index) {
    const bool has_exact_match = ebb_names_have(names, text);
    for (*index = 0; *index < names->count; ++*index) {
        if ((has_exact_match ? strcmp : strcasecmp)(names->items[*index], text) == 0) {
            return true;
        }
    }
    return ebb_reject_unknown_name(names, category, text, decoder->error);
}

[[nodiscard]] static bool decode_choice(const struct ebb_decoder *decoder,
                                        const struct ebb_key *key, const char *text, int *member,
                                        struct ebb_typed_value *typed_value) {
    ebb_names names = {};
    for (const char *const *choice = key->choices; *choice != NULL; choice++) {
        EBB_PUSH(decoder->arena, names, *choice);
    }
    size_t index = 0;
    if (!find_name(decoder, &names, "value", text, &index)) {
        return false;
    }
    *member = (int)index;
    typed_value->canonical = key->choices[index];
    return true;
}

[[nodiscard]] static bool decode_strategy(struct ebb_decoder *decoder, const struct ebb_key *key,
                                          const char *text, struct ebb_selection *member,
                                          struct ebb_typed_value *typed_value) {
    const struct ebb_registry *registry = decoder->registry;
    ebb_names names = {};
    EBB_VECTOR(size_t) indices = {};
    for (size_t i = 0; i < registry->strategies.count; i++) {
        const struct ebb_strategy *strategy = registry->strategies.items[i].strategy;
        if (strcmp(strategy->kind, key->kind) == 0) {
            EBB_PUSH(decoder->arena, names, strategy->name);
            EBB_PUSH(decoder->arena, indices, i);
        }
    }
    size_t index = 0;
    if (!find_name(decoder, &names, "strategy", text, &index) || index >= indices.count) {
        return false;
    }
    const struct ebb_registered_strategy *registered =
        &registry->strategies.items[indices.items[index]];
    *member =
        (struct ebb_selection){registered->strategy->name, registered->strategy->methods, NULL};
    typed_value->canonical = member->name;
    EBB_PUSH(decoder->arena, decoder->selections, member);
    if (!decoder->is_partial) {
        ebb_decoder_add_plugin(decoder, registered->plugin);
    }
    return true;
}

[[nodiscard]] static bool decode_file(struct ebb_decoder *decoder, const struct ebb_yaml *scalar,
                                      const char **member, struct ebb_typed_value *typed_value) {
    *member = ebb_resolve_path(decoder->arena, scalar->origin->directory,
                               ebb_relocate_path(decoder->arena, scalar));
    typed_value->canonical = basename(*member);
    typed_value->portable = *member;
    if (decoder->is_partial) {
        return true;
    }
    EBB_PUSH(decoder->arena, decoder->inputs, *member);
    return decoder->allows_missing_files || ebb_check_readable_file(*member, decoder->error);
}

[[nodiscard]] static bool decode_by_type(struct ebb_decoder *decoder, const struct ebb_key *key,
                                         const struct ebb_yaml *scalar, void *member,
                                         struct ebb_typed_value *typed_value) {
    switch (key->type) {
    case EBB_BOOL:
        return decode_bool(decoder, scalar->text, member, typed_value);
    case EBB_INTEGER:
        return decode_integer(decoder, key, scalar->text, member, typed_value);
    case EBB_TEXT:
        *(const char **)member = scalar->text;
        return true;
    case EBB_CHOICE:
        return decode_choice(decoder, key, scalar->text, member, typed_value);
    case EBB_FILE:
        return decode_file(decoder, scalar, member, typed_value);
    case EBB_STRATEGY:
        return decode_strategy(decoder, key, scalar->text, member, typed_value);
    default:
        return decode_quantity(decoder, key, scalar->text, member, typed_value);
    }
}

struct ebb_yaml *ebb_decode_scalar(struct ebb_decoder *decoder, const struct ebb_key *key,
                                   const struct ebb_input *input, void *member) {
    struct ebb_yaml *scalar = input->value;
    if (input->overrides.count > 0) {
        struct ebb_input located = *input;
        located.location = input->overrides.items[0].value;
        (void)ebb_input_reject(&located, decoder->error, "takes %s, so it has no key '%.200s'",
                               ebb_get_type_description(key->type)->example,
                               input->overrides.items[0].key);
        return NULL;
    }
    if (scalar->kind != EBB_YAML_SCALAR) {
        (void)ebb_input_reject(input, decoder->error, "expected %s, not %s%s",
                               ebb_get_type_description(key->type)->example,
                               ebb_yaml_describe(decoder->arena, scalar),
                               key->type == EBB_TEXT && ebb_yaml_has_value(scalar)
                                   ? "; quote text that contains brackets or a colon"
                                   : "");
        return NULL;
    }
    struct ebb_typed_value *typed_value = EBB_NEW(decoder->arena, struct ebb_typed_value, 1);
    *typed_value = (struct ebb_typed_value){key->type, NAN, scalar->text, scalar->text};
    if (!decode_by_type(decoder, key, scalar, member, typed_value)) {
        ebb_input_locate(input, decoder->error);
        return NULL;
    }
    ebb_decoder_annotate_scalar(decoder, scalar, typed_value);
    struct ebb_yaml *resolved = ebb_yaml_create_scalar(decoder->arena, scalar->text, scalar);
    resolved->typed_value = typed_value;
    return resolved;
}
