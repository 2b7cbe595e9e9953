/* Reads CESO names, numbers, qualities, constraints and weights. */
#include "ceso/ceso.h"
#include "quality/estimate.h"
#include "repository/query_text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const ebb_ceso_qualities[] = {
    "Latency",      "Price",       "EnergyConsumption", "BandwidthConsumption",
    "Availability", "Reliability", "Accuracy",          "Security",
    "Frequency"};
const char *const ebb_ceso_operators[] = {"ServiceNode", "And", "Or", "Sequence", "Repetition"};
const char *const ebb_ceso_comparisons[] = {"lessThan", "lessOrEqualThan", "equals",
                                            "greaterOrEqualThan", "greaterThan"};

static constexpr size_t FREQUENCY = EBB_DIMENSIONS;
static constexpr size_t NO_QUALITY = FREQUENCY + 1;

/* A strict bound becomes an inclusive one that is tighter by this fraction, which exceeds the
 * planner's rounding tolerance. */
static constexpr double STRICT_MARGIN = 1e-10;
static constexpr double MIN_POSITIVE_BOUND = 1e-200;

bool ebb_ceso_fail(struct ebb_catalog *catalog, const struct ebb_rdf_term *term, const char *format,
                   ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = ebb_vformat(catalog->arena, format, arguments);
    va_end(arguments);
    return ebb_bad_input(catalog->error, "%s: %s", ebb_rdf_format_location(term, catalog->arena),
                         message);
}

[[nodiscard]] static bool read_number(const struct ebb_rdf_term *literal, double *value) {
    if (literal == NULL || !literal->is_literal) {
        return false;
    }
    char *end = NULL;
    *value = strtod(literal->text, &end);
    return end != literal->text && end[strspn(end, " ")] == '\0' && isfinite(*value);
}

bool ebb_ceso_read_number(struct ebb_catalog *catalog, const struct ebb_rdf_term *literal,
                          double *value) {
    return read_number(literal, value) ||
           ebb_ceso_fail(catalog, literal, "expected a number, not '%.100s'", literal->text);
}

bool ebb_ceso_read_comparison(struct ebb_catalog *catalog, const struct ebb_rdf_term *term,
                              bool *found, struct ebb_filter_ast *filter) {
    const struct ebb_rdf_term *expression = ebb_rdf_get_object(term, "hasExpression");
    *found = false;
    for (enum ebb_comparison c = 0; c <= EBB_GREATER; c++) {
        const struct ebb_rdf_term *value =
            ebb_rdf_get_object(expression != NULL ? expression : term, ebb_ceso_comparisons[c]);
        if (value == NULL) {
            continue;
        }
        if (*found) {
            return ebb_ceso_fail(catalog, value, "an expression has only one comparison");
        }
        *found = true;
        filter->comparison = c;
        if (!ebb_ceso_read_number(catalog, value, &filter->value)) {
            return false;
        }
    }
    return true;
}

const char *ebb_ceso_get_name(struct ebb_catalog *catalog, const struct ebb_rdf_term *term) {
    return ebb_sanitize_pattern_name(term->local, catalog->arena);
}

const char *ebb_ceso_get_class_name(struct ebb_catalog *catalog,
                                    const struct ebb_rdf_term *property) {
    size_t next = 0;
    const struct ebb_rdf_term *class = ebb_rdf_next_object(property, "type", &next);
    const struct ebb_rdf_term *second = ebb_rdf_next_object(property, "type", &next);
    if (class != NULL && second != NULL && strcmp(class->local, "Property") == 0) {
        class = second;
    }
    return ebb_ceso_get_name(catalog, class != NULL ? class : property);
}

/* Returns "LATITUDE:LONGITUDE" to six decimals (about 10 cm), or NULL if either is missing. */
static const char *format_coordinates(struct ebb_catalog *catalog,
                                      const struct ebb_rdf_term *feature, const char *latitude,
                                      const char *longitude, const char *location) {
    const struct ebb_rdf_term *position = ebb_rdf_get_object(feature, location);
    double north = 0;
    double east = 0;
    const bool found = read_number(ebb_rdf_get_object(position != NULL ? position : feature,
                                                      position != NULL ? "lat" : latitude),
                                   &north) &&
                       read_number(ebb_rdf_get_object(position != NULL ? position : feature,
                                                      position != NULL ? "long" : longitude),
                                   &east);
    return found ? ebb_format(catalog->arena, "%.6f:%.6f", north, east) : NULL;
}

const char *ebb_ceso_get_type_name(struct ebb_catalog *catalog,
                                   const struct ebb_rdf_term *property) {
    const char *class = ebb_ceso_get_class_name(catalog, property);
    const struct ebb_rdf_term *feature = ebb_rdf_get_object(property, "isPropertyOf");
    if (feature == NULL) {
        return class;
    }
    const char *start = format_coordinates(catalog, feature, "hasStartLatitude",
                                           "hasStartLongitude", "beginsAtLocation");
    const char *end =
        format_coordinates(catalog, feature, "hasEndLatitude", "hasEndLongitude", "endsAtLocation");
    if (start != NULL && end != NULL) {
        return ebb_format(catalog->arena, "%s@%s~%s", class, start, end);
    }
    return ebb_format(catalog->arena, "%s@%s", class,
                      start != NULL ? start : ebb_ceso_get_name(catalog, feature));
}

static size_t find_dimension_by_name(const char *name, size_t length) {
    static const char *const synonyms[EBB_DIMENSIONS] = {[EBB_Q_BANDWIDTH] = "NetworkConsumption",
                                                         [EBB_Q_ACCURACY] = "Correctness"};
    for (size_t d = 0; d <= FREQUENCY; d++) {
        const char *names[] = {ebb_ceso_qualities[d], ebb_dimension_names[d],
                               d < FREQUENCY ? synonyms[d] : NULL};
        for (size_t i = 0; i < EBB_COUNT(names); i++) {
            if (names[i] != NULL && strlen(names[i]) == length &&
                strncasecmp(name, names[i], length) == 0) {
                return d;
            }
        }
    }
    return NO_QUALITY;
}

/* `term` is the class of a quality dimension, or an instance of one. */
static size_t find_term_dimension(const struct ebb_rdf_term *term) {
    size_t next = 0;
    for (const struct ebb_rdf_term *class = term; class != NULL;
         class = ebb_rdf_next_object(term, "type", &next)) {
        /* One published namespace ends in "Quality" without a separator. */
        const char *name = class->local + (strncmp(class->local, "Quality", 7) == 0 ? 7 : 0);
        if (find_dimension_by_name(name, strlen(name)) != NO_QUALITY) {
            return find_dimension_by_name(name, strlen(name));
        }
    }
    return NO_QUALITY;
}

[[nodiscard]] static bool check_range(struct ebb_catalog *catalog, const struct ebb_rdf_term *term,
                                      size_t dimension, double value) {
    const struct ebb_interval range = ebb_get_quality_range(dimension);
    return (value >= range.low && value <= range.high) ||
           ebb_ceso_fail(catalog, term, "%s must be from %g to %g, not %g",
                         ebb_ceso_qualities[dimension], range.low, range.high, value);
}

bool ebb_ceso_read_quality(struct ebb_catalog *catalog, const struct ebb_rdf_term *profile,
                           struct ebb_quality *quality) {
    *quality = ebb_make_unset_quality();
    for (size_t i = 0; profile != NULL && i < profile->statements.count; i++) {
        const char *predicate = profile->statements.items[i].predicate;
        const struct ebb_rdf_term *object = profile->statements.items[i].object;
        size_t d = strcmp(predicate, "hasNFP") == 0 ? find_term_dimension(object) : NO_QUALITY;
        if (d == NO_QUALITY && strncmp(predicate, "has", 3) == 0) {
            d = find_dimension_by_name(predicate + 3, strlen(predicate + 3));
        }
        if (d == NO_QUALITY) {
            continue;
        }
        const struct ebb_rdf_term *number =
            ebb_rdf_get_object(ebb_rdf_get_object(object, "sParameter"), "hasQuantityValue");
        number = number != NULL ? number : ebb_rdf_get_object(object, "value");
        if (number == NULL && !object->is_literal) {
            return ebb_ceso_fail(catalog, object, "%s has no value", ebb_ceso_qualities[d]);
        }
        number = number != NULL ? number : object;
        double value = 0;
        if (!ebb_ceso_read_number(catalog, number, &value) ||
            !check_range(catalog, number, d, value)) {
            return false;
        }
        *(d == FREQUENCY ? &quality->frequency : &quality->value[d]) =
            value / ebb_ceso_get_unit_scale(d);
    }
    return true;
}

[[nodiscard]] static bool read_weight(struct ebb_catalog *catalog,
                                      const struct ebb_rdf_term *literal, size_t dimension,
                                      struct ebb_request_definition *request) {
    if (dimension >= EBB_DIMENSIONS) {
        return ebb_ceso_fail(catalog, literal, "the weight names no known quality dimension");
    }
    double *weight = &request->weights.value[dimension];
    return ebb_ceso_read_number(catalog, literal, weight) &&
           ((*weight >= 0 && *weight <= 1e15) ||
            ebb_ceso_fail(catalog, literal, "a weight must be from 0 to 1e15, not %g", *weight));
}

[[nodiscard]] static bool read_constraint(struct ebb_catalog *catalog,
                                          const struct ebb_rdf_term *requirement, size_t dimension,
                                          struct ebb_request_definition *request) {
    struct ebb_filter_ast filter = {};
    bool found = false;
    if (!ebb_ceso_read_comparison(catalog, requirement, &found, &filter)) {
        return false;
    }
    if (!found) {
        return ebb_rdf_get_object(requirement, "hasWeight") != NULL ||
               ebb_ceso_fail(catalog, requirement, "the constraint has no comparison");
    }
    if (dimension >= EBB_DIMENSIONS) {
        return ebb_ceso_fail(catalog, requirement,
                             "the constraint names no known quality dimension");
    }
    const bool is_maximized = ebb_is_maximized(dimension);
    if (filter.comparison == EBB_EQUAL || (filter.comparison > EBB_EQUAL) != is_maximized) {
        return ebb_ceso_fail(catalog, requirement, "a constraint on %s must be %s bound",
                             ebb_dimension_names[dimension], is_maximized ? "a lower" : "an upper");
    }
    const bool is_strict = filter.comparison == EBB_LESS || filter.comparison == EBB_GREATER;
    if (dimension == EBB_Q_SECURITY) {
        filter.value = fmax(is_strict ? floor(filter.value + 1) : filter.value, 1);
    } else if (is_strict && filter.value == ebb_ideal_quality.value[dimension]) {
        return ebb_ceso_fail(catalog, requirement, "%s cannot be %s %g",
                             ebb_dimension_names[dimension],
                             ebb_ceso_comparisons[filter.comparison], filter.value);
    } else if (is_strict && filter.value >= 0) {
        filter.value = is_maximized ? fmax(filter.value * (1 + STRICT_MARGIN), MIN_POSITIVE_BOUND)
                                    : filter.value * (1 - STRICT_MARGIN);
    }
    double *limit = &request->constraints.value[dimension];
    *limit =
        (is_maximized ? fmax : fmin)(*limit, filter.value / ebb_ceso_get_unit_scale(dimension));
    return check_range(catalog, requirement, dimension, filter.value);
}

bool ebb_ceso_read_requirements(struct ebb_catalog *catalog, const struct ebb_rdf_term *owner,
                                struct ebb_request_definition *request) {
    bool read = true;
    for (size_t i = 0; read && owner != NULL && i < owner->statements.count; i++) {
        const struct ebb_rdf_term *requirement = owner->statements.items[i].object;
        if (ebb_rdf_has_type(requirement, "FunctionalConstraint")) {
            continue; /* a filter, which `ebb_ceso_read_query` reads */
        }
        const struct ebb_rdf_term *parameter = ebb_rdf_get_object(requirement, "onProperty");
        parameter = parameter != NULL ? parameter : ebb_rdf_get_object(requirement, "onParameter");
        const size_t dimension = find_term_dimension(parameter);
        if (parameter != NULL ||
            strcmp(owner->statements.items[i].predicate, "hasConstraint") == 0) {
            read = read_constraint(catalog, requirement, dimension, request);
        }
        for (size_t j = 0; read && j < requirement->statements.count; j++) {
            const struct ebb_rdf_statement *statement = &requirement->statements.items[j];
            const size_t length = strlen(statement->predicate);
            if (length > 6 && strcmp(statement->predicate + length - 6, "Weight") == 0) {
                read = read_weight(catalog, statement->object,
                                   parameter != NULL
                                       ? dimension
                                       : find_dimension_by_name(statement->predicate, length - 6),
                                   request);
            }
        }
    }
    return read;
}
