#include "scenario/schema/names.h"

bool ebb_reject_unknown_name_with_hint(const ebb_names *names, const char *category,
                                       const char *name, const char *alternative,
                                       struct ebb_error *error) {
    constexpr size_t MAX_LISTED_NAMES = 40;
    struct ebb_nearest nearest = {.wanted = name};
    struct ebb_text name_list = {.arena = ebb_arena_create()};
    for (size_t i = 0; i < names->count; i++) {
        ebb_nearest_offer(&nearest, names->items[i]);
        if (i <= MAX_LISTED_NAMES) {
            ebb_text_add(&name_list, "%s%s", i > 0 ? ", " : "",
                         i < MAX_LISTED_NAMES ? names->items[i] : "...");
        }
    }
    const struct ebb_hint hint = ebb_did_you_mean(&nearest);
    const char *suggestion = hint.text[0] != '\0' ? hint.text : ".";
    if (alternative != NULL) {
        suggestion = hint.text[0] != '\0'
                         ? ebb_format(name_list.arena, "; did you mean '%s' or '%s'?", nearest.best,
                                      alternative)
                         : ebb_format(name_list.arena, "; did you mean '%s'?", alternative);
    }
    if (names->count == 0) {
        ebb_error_set(error, EBB_BAD_INPUT, "unknown %s '%.200s'; there are none", category, name);
    } else {
        ebb_error_set(error, EBB_BAD_INPUT, "unknown %s '%.200s'%s Expected one of: %s", category,
                      name, suggestion, ebb_text_string(&name_list));
    }
    ebb_arena_destroy(name_list.arena);
    return false;
}

bool ebb_reject_unknown_name(const ebb_names *names, const char *category, const char *name,
                             struct ebb_error *error) {
    return ebb_reject_unknown_name_with_hint(names, category, name, NULL, error);
}
