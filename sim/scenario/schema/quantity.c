#include "scenario/schema/quantity.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct ebb_type_description *ebb_get_type_description(enum ebb_type type) {
    static const struct ebb_type_description descriptions[] = {
        [EBB_BOOL] = {"true or false", "true or false", NULL},
        [EBB_INTEGER] = {"integer", "an integer", NULL},
        [EBB_NUMBER] = {"number", "a number", NULL},
        [EBB_SHARE] = {"fraction", "a fraction such as 0.05 or 5%", NULL},
        [EBB_DURATION] = {"duration", "a duration such as 250ms, in ns, us, ms, s, min, h or d",
                          "s"},
        [EBB_BYTES] = {"size", "a size such as 64kB, in B, kB, MB, GB, KiB, MiB or GiB", "bytes"},
        [EBB_BANDWIDTH] = {"bandwidth",
                           "a bandwidth such as 100Mbps, in bps, kbps, Mbps or Gbps for bits, or "
                           "Bps, kBps, MBps or GBps for bytes",
                           "bytes/s"},
        [EBB_FLOPS] = {"operations", "operations such as 1Gf, in f, kf, Mf, Gf or Tf", "flops"},
        [EBB_FREQUENCY] = {"frequency", "a frequency such as 0.5Hz, in Hz, kHz, /s, /min or /h",
                           "Hz"},
        [EBB_ENERGY] = {"energy", "an energy such as 5kJ, in mJ, J, kJ, MJ, mWh, Wh or kWh", "J"},
        [EBB_DISTANCE] = {"distance", "a distance such as 300m, in mm, m or km", "m"},
        [EBB_VELOCITY] = {"velocity", "a velocity such as 1.5m/s, in m/s or km/h", "m/s"},
        [EBB_POWER] = {"power", "a power such as 5W, in uW, mW, W or kW", "W"},
        [EBB_INTERVAL] = {"[low, high]", "two numbers, [low, high]", NULL},
        [EBB_TEXT] = {"text", "text", NULL},
        [EBB_CHOICE] = {"choice", "a name", NULL},
        [EBB_FILE] = {"file", "the path of a file", NULL},
        [EBB_GROUP] = {"mapping", "a mapping of keys", NULL},
        [EBB_STRATEGY] = {"strategy", "the name of a strategy", NULL},
    };
    return &descriptions[type];
}

/* A unit equals 10^exponent * multiplier / divisor base units. The exponent is applied to the
 * decimal text before conversion, so that 0.1ms and 0.0001s give the same double. */
struct unit {
    const char *names; /* delimited by spaces */
    enum ebb_type type;
    int exponent;
    double multiplier;
    double divisor;
    const char *prefixes; /* the `letter` of each prefix that the unit accepts */
};

static const struct unit units[] = {
    {"  ", EBB_NUMBER, 0, 1, 1, ""},
    {" % ", EBB_SHARE, -2, 1, 1, ""},
    {" s sec ", EBB_DURATION, 0, 1, 1, "num"},
    {" secs second seconds ", EBB_DURATION, 0, 1, 1, ""},
    {" min mins minute minutes ", EBB_DURATION, 0, 60, 1, ""},
    {" h hr hour hours ", EBB_DURATION, 0, 3600, 1, ""},
    {" d day days ", EBB_DURATION, 0, 86400, 1, ""},
    {" B byte bytes ", EBB_BYTES, 0, 1, 1, "kMGTi"},
    {" bps bit/s b/s ", EBB_BANDWIDTH, 0, 1, 8, "kMGTi"},
    {" Bps B/s ", EBB_BANDWIDTH, 0, 1, 1, "kMGTi"},
    {" f flop flops FLOPS ", EBB_FLOPS, 0, 1, 1, "kMGTP"},
    {" Hz hz ", EBB_FREQUENCY, 0, 1, 1, "mkMG"},
    {" /s ", EBB_FREQUENCY, 0, 1, 1, ""},
    {" /min ", EBB_FREQUENCY, 0, 1, 60, ""},
    {" /h ", EBB_FREQUENCY, 0, 1, 3600, ""},
    {" J ", EBB_ENERGY, 0, 1, 1, "numkM"},
    {" Wh ", EBB_ENERGY, 0, 3600, 1, "mkM"},
    {" m ", EBB_DISTANCE, 0, 1, 1, "mk"},
    {" m/s ", EBB_VELOCITY, 0, 1, 1, "k"},
    {" km/h ", EBB_VELOCITY, 3, 1, 3600, ""},
    {" W ", EBB_POWER, 0, 1, 1, "numk"},
};

static const struct prefix {
    const char *name;
    char letter;
    int exponent;
    double multiplier;
} prefixes[] = {
    {"", '\0', 0, 1},       {"n", 'n', -9, 1},      {"u", 'u', -6, 1},      {"µ", 'u', -6, 1},
    {"μ", 'u', -6, 1},      {"m", 'm', -3, 1},      {"k", 'k', 3, 1},       {"K", 'k', 3, 1},
    {"M", 'M', 6, 1},       {"G", 'G', 9, 1},       {"T", 'T', 12, 1},      {"P", 'P', 15, 1},
    {"Ki", 'i', 0, 0x1p10}, {"Mi", 'i', 0, 0x1p20}, {"Gi", 'i', 0, 0x1p30}, {"Ti", 'i', 0, 0x1p40},
};

static bool has_name(const struct unit *unit, const char *name) {
    const size_t length = strlen(name);
    for (const char *delimiter = unit->names; delimiter[1] != '\0';
         delimiter = strchr(delimiter + 1, ' ')) {
        if (strcspn(delimiter + 1, " ") == length && strncmp(delimiter + 1, name, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool find_unit(const char *text, struct unit *found) {
    for (const struct prefix *prefix = prefixes; prefix < prefixes + EBB_COUNT(prefixes);
         prefix++) {
        const size_t length = strlen(prefix->name);
        if (strncmp(text, prefix->name, length) != 0) {
            continue;
        }
        for (const struct unit *unit = units; unit < units + EBB_COUNT(units); unit++) {
            if (strchr(unit->prefixes, prefix->letter) != NULL && has_name(unit, text + length)) {
                *found = *unit;
                found->exponent += prefix->exponent;
                found->multiplier *= prefix->multiplier;
                return true;
            }
        }
    }
    return false;
}

struct decimal {
    char digits[64]; /* including the sign and the decimal point */
    long exponent;
};

/* Returns the text after the number, or NULL. Digits may be grouped with underscores. */
static const char *parse_decimal(const char *text, struct decimal *decimal) {
    size_t length = 0;
    bool has_point = false;
    bool has_digit = false;
    for (; length + 1 < sizeof decimal->digits; text++) {
        if (*text == '_' && has_digit) {
            continue;
        }
        if (isdigit((unsigned char)*text)) {
            has_digit = true;
        } else if (*text == '.' && !has_point) {
            has_point = true;
        } else if (length > 0 || (*text != '-' && *text != '+')) {
            break;
        }
        decimal->digits[length++] = *text;
    }
    if (has_digit && (*text == 'e' || *text == 'E') && text[1] != ' ') {
        char *end = NULL;
        const long exponent = strtol(text + 1, &end, 10);
        decimal->exponent = EBB_MAX(EBB_MIN(exponent, 9999), -9999);
        text = end > text + 1 ? end : text;
    }
    return has_digit ? text + strspn(text, " ") : NULL;
}

bool ebb_parse_any_quantity(const char *text, struct ebb_quantity *quantity) {
    struct decimal decimal = {.exponent = 0};
    struct unit unit;
    const char *rest = parse_decimal(text + strspn(text, " "), &decimal);
    if (rest == NULL || !find_unit(rest, &unit)) {
        return false;
    }
    char shifted[sizeof decimal.digits + 24];
    snprintf(shifted, sizeof shifted, "%se%ld", decimal.digits, decimal.exponent + unit.exponent);
    *quantity = (struct ebb_quantity){
        .value = strtod(shifted, NULL) * unit.multiplier / unit.divisor + 0.0, /* never -0 */
        .type = unit.type,
        .unit = rest,
        .scale = pow(10, unit.exponent) * unit.multiplier / unit.divisor,
    };
    return isfinite(quantity->value);
}

bool ebb_parse_quantity(const char *text, enum ebb_type type, double *value,
                        struct ebb_error *error) {
    struct ebb_quantity quantity;
    const char *hint = "";
    if (ebb_parse_any_quantity(text, &quantity)) {
        const bool is_dimensionless = quantity.type == EBB_NUMBER;
        if (quantity.type == type ||
            (is_dimensionless &&
             (ebb_get_type_description(type)->unit == NULL || quantity.value == 0))) {
            *value = quantity.value;
            return true;
        }
        hint = is_dimensionless ? "; the unit is missing" : "";
    } else if (strchr(text, ',') != NULL) {
        hint = "; write decimals with a point and thousands without a separator";
    }
    return ebb_bad_input(error, "expected %s, not '%.200s'%s",
                         ebb_get_type_description(type)->example, text, hint);
}
