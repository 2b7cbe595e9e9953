/* An accepted quantity is finite, and its value in base units survives formatting and parsing. */
#include "scenario/schema/quantity.h"

#include <ebbsim/text.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(ebb_allocate(NULL, size + 1, 1), data, size);
    for (enum ebb_type type = EBB_NUMBER; type <= EBB_POWER; type++) {
        struct ebb_error error;
        double value = NAN;
        double reparsed = NAN;
        if (ebb_parse_quantity(text, type, &value, &error) &&
            (!ebb_parse_quantity(ebb_digits(value).text, EBB_NUMBER, &reparsed, &error) ||
             reparsed != value)) {
            abort();
        }
    }
    free(text);
    return 0;
}
