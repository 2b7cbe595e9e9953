#include "report/figure/naming.h"

#include "base/match.h"

#include <ctype.h>
#include <string.h>

const char *ebb_format_label(struct ebb_arena *arena, const char *name) {
    char *label = ebb_format(arena, "%s", name);
    for (char *c = label; *c != '\0'; c++) {
        if (*c == '_' || (*c == '.' && !isdigit((unsigned char)c[1]))) {
            *c = ' ';
        }
    }
    label[0] = (char)toupper((unsigned char)label[0]);
    return label;
}

size_t ebb_find_axis(const struct ebb_scenario *scenario, const char *name, bool allow_suffix) {
    size_t found = EBB_ABSENT;
    size_t suffix_matches = 0;
    const size_t length = strlen(name);
    for (size_t i = 0; i < scenario->axes.count; i++) {
        const char *key = scenario->axes.items[i].key;
        const size_t key_length = strlen(key);
        if (strcmp(key, name) == 0) {
            return i;
        }
        if (key_length > length && key[key_length - length - 1] == '.' &&
            strcmp(key + key_length - length, name) == 0) {
            found = i;
            suffix_matches++;
        }
    }
    return allow_suffix && suffix_matches == 1 ? found : EBB_ABSENT;
}

const char *ebb_format_axis_label(struct ebb_arena *arena, const struct ebb_scenario *scenario,
                                  const ebb_entries *labels, size_t axis) {
    const char *key = scenario->axes.items[axis].key;
    const char *start = key;
    const char *dot = strchr(key, '.');
    if (dot != NULL) {
        const char *section = ebb_format(arena, "%.*s", (int)(dot - key), key);
        const bool is_implied = strcmp(section, "platform") == 0 ||
                                ebb_registry_find_model(scenario->registry, section) != NULL;
        start = is_implied && ebb_find_axis(scenario, dot + 1, true) != EBB_ABSENT ? dot + 1 : key;
    }
    while ((dot = strchr(start, '.')) != NULL && strchr(dot + 1, '.') != NULL &&
           ebb_find_axis(scenario, dot + 1, true) != EBB_ABSENT) {
        start = dot + 1;
    }
    /* Omit a leading list index, unless it distinguishes two swept keys. */
    const char *past_index = start + strspn(start, "0123456789");
    if (past_index[0] == '.' && ebb_find_axis(scenario, past_index + 1, true) != EBB_ABSENT) {
        start = past_index + 1;
    }
    return ebb_get_axis_entry(scenario, labels, axis, ebb_format_label(arena, start));
}

const char *ebb_get_axis_entry(const struct ebb_scenario *scenario, const ebb_entries *entries,
                               size_t axis, const char *fallback) {
    EBB_FOR_EACH (entry, *entries) {
        if (ebb_find_axis(scenario, entry->name, true) == axis) {
            return *(const char *const *)entry->value;
        }
    }
    return fallback;
}

const char *ebb_capture_wildcard(struct ebb_arena *arena, const char *pattern, const char *name) {
    const char *star = strchr(pattern, '*');
    if (star == NULL) {
        return strcmp(pattern, name) == 0 ? "" : NULL;
    }
    size_t length = 0;
    const bool is_match = ebb_match_wildcard(pattern, name, &length) && length > 0;
    return is_match ? ebb_format(arena, "%.*s", (int)length, name + (star - pattern)) : NULL;
}

/* Returns `label` without its `*` and the preposition or punctuation before it. */
static const char *remove_wildcard(struct ebb_arena *arena, const char *label) {
    static const char *const connectors[] = {" of the ", " of ", " for ", " at ",
                                             " in ",     ", ",   ": ",    " "};
    const char *star = strchr(label, '*');
    if (star == NULL) {
        return label;
    }
    size_t prefix_length = (size_t)(star - label);
    for (size_t i = 0; i < EBB_COUNT(connectors); i++) {
        const size_t length = strlen(connectors[i]);
        if (prefix_length >= length && strncmp(star - length, connectors[i], length) == 0) {
            prefix_length -= length;
            break;
        }
    }
    const char *rest = star + 1 + (prefix_length == 0 ? strspn(star + 1, " ,:") : 0);
    char *stem = ebb_format(arena, "%.*s%s", (int)prefix_length, label, rest);
    stem[0] = (char)toupper((unsigned char)stem[0]);
    return stem;
}

struct ebb_column_metadata ebb_get_column_metadata(struct ebb_arena *arena,
                                                   const struct ebb_scenario *scenario,
                                                   const char *model, const char *column) {
    const char *label = NULL;
    const struct ebb_metric *metric = ebb_registry_find_metric(scenario->registry, column, &label);
    if (metric == NULL && model != NULL) {
        metric = ebb_registry_find_metric(scenario->registry,
                                          ebb_format(arena, "%s.%s", model, column), &label);
    }
    if (metric != NULL) {
        return (struct ebb_column_metadata){label, remove_wildcard(arena, metric->label),
                                            metric->unit};
    }
    label = ebb_format_label(arena, column);
    const char *dot = strrchr(column, '.');
    const char *name = dot != NULL ? dot + 1 : column;
    const char *unit = strcmp(name, "time") == 0    ? "s"
                       : strcmp(name, "bytes") == 0 ? "bytes"
                                                    : NULL;
    /* If `model` is unknown, take the unit from any model's metric with that name. */
    EBB_FOR_EACH (other, scenario->models) {
        const char *qualified = ebb_format(arena, "%s.%s", (*other)->name, column);
        metric = ebb_registry_find_metric(scenario->registry, qualified, NULL);
        unit = model == NULL && unit == NULL && metric != NULL ? metric->unit : unit;
    }
    return (struct ebb_column_metadata){label, label, unit};
}

struct ebb_display_unit ebb_choose_display_unit(struct ebb_arena *arena, double size,
                                                const char *unit) {
    static const char *const prefixes[] = {"n", "µ", "m", "", "k", "M", "G", "T"};
    static const char *const counts[] = {"thousands", "millions", "billions", "trillions"};
    static const struct {
        const char *unit, *symbol;
        double factor;
        int min_power, max_power; /* exponents of 1000 */
    } units[] = {
        {"s", "s", 1, -3, 0},        {"bytes", "B", 1, 0, 4}, {"bytes/s", "bps", 8, 0, 4},
        {"J", "J", 1, -3, 4},        {"W", "W", 1, -3, 4},    {"Hz", "Hz", 1, 0, 4},
        {"flops", "flops", 1, 0, 4},
    };
    size = fabs(size) > 0 && isfinite(size) ? fabs(size) : 1;
    for (size_t i = 0; unit != NULL && i < EBB_COUNT(units); i++) {
        if (strcmp(unit, units[i].unit) == 0) {
            const int unclamped_power = (int)floor(log10(size * units[i].factor) / 3 + 1e-9);
            const int power =
                EBB_MAX(units[i].min_power, EBB_MIN(unclamped_power, units[i].max_power));
            const char *name = ebb_format(arena, "%s%s", prefixes[power + 3], units[i].symbol);
            const bool is_base_unit = power == 0 && units[i].factor == 1;
            return (struct ebb_display_unit){units[i].factor / pow(1000, power),
                                             is_base_unit ? unit : name,
                                             ebb_format(arena, " %s", name)};
        }
    }
    if (size < 0.99e-4) {
        const int exponent = (int)fmax(floor(log10(size) + 1e-9), -300);
        const char *name = unit != NULL ? ebb_format(arena, " %s", unit) : "";
        return (struct ebb_display_unit){pow(10, -exponent),
                                         ebb_format(arena, "×1e%d%s", exponent, name),
                                         ebb_format(arena, "e%d%s", exponent, name)};
    }
    const int power = size < 1e4 ? 0 : EBB_MIN((int)floor(log10(size) / 3 + 1e-9), 4);
    const char *suffix = ebb_format(arena, "%s%s%s", prefixes[power + 3], unit != NULL ? " " : "",
                                    unit != NULL ? unit : "");
    if (power > 0) {
        unit = unit != NULL ? ebb_format(arena, "%s of %s", counts[power - 1], unit)
                            : counts[power - 1];
    }
    return (struct ebb_display_unit){1 / pow(1000, power), unit, suffix};
}

bool ebb_is_dependency_model(const struct ebb_scenario *scenario, const struct ebb_model *model) {
    EBB_FOR_EACH (other, scenario->models) {
        if ((*other)->needs != NULL && strcmp((*other)->needs, model->name) == 0) {
            return true;
        }
    }
    return false;
}
