#include "scenario/sweep/value.h"
#include "scenario/schema/quantity.h"

#include <ebbsim/map.h>

#include <string.h>

uint64_t ebb_hash_scalar(const char *text) {
    struct ebb_quantity quantity;
    if (!ebb_parse_any_quantity(text, &quantity)) {
        return ebb_hash(text, strlen(text), 0);
    }
    const bool is_dimensionless =
        ebb_get_type_description(quantity.type)->unit == NULL || quantity.value == 0;
    return ebb_hash(&quantity.value, sizeof quantity.value,
                    is_dimensionless ? EBB_NUMBER : quantity.type);
}

bool ebb_sweep_value_matches(const struct ebb_sweep_value *value, const char *text) {
    const uint64_t hash = ebb_hash_scalar(text);
    return ebb_hash_scalar(value->text) == hash || ebb_hash_scalar(value->cell) == hash;
}

void ebb_append_sweep_label(struct ebb_text *label, const char *key,
                            const struct ebb_sweep_value *value) {
    if (value->text[0] != '\0') {
        ebb_text_add(label, "%s%s=%s", label->bytes.count > 0 ? ", " : "", key, value->text);
    }
}
