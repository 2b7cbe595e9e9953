/* Terms are selected greedily. Each pass scores the neighbours of the selected terms against the
 * residual, and adds the best ones by Gram-Schmidt orthogonalization. */
#include "results/analysis/polynomial_chaos.h"

#include <ebbsim/numbers.h>
#include <ebbsim/random.h>

#include <gsl/gsl_randist.h>
#include <stdlib.h>

constexpr size_t MIN_ROWS = 8;
constexpr size_t MAX_ROWS = 10000; /* larger sets are subsampled */
constexpr size_t MAX_DEGREE = 14;
constexpr size_t MAX_CONTRASTS = 63;
constexpr size_t MAX_TERMS = 200;
constexpr size_t MAX_FACTORS = 4; /* keys in one term */
constexpr size_t MAX_PASSES = 20;
constexpr size_t TERMS_PER_PASS = 32;
constexpr size_t MAX_QUADRATURE_NODES = 1024;
constexpr double MIN_RESIDUAL_FRACTION = 1e-6;
/* The fraction of a term's expected squared norm that must remain after orthogonalization. A term
 * that the sample hardly determines would get an arbitrarily large coefficient. */
constexpr double MIN_NORM_FRACTION = 0.1;

/* A function of one key, evaluated at each row. */
struct basis_function {
    size_t axis;
    const double *column;
    double penalty; /* complexity: 2 log(count of functions that are no more complex) */
};

/* A product of basis functions of different axes, in ascending order. Unused factors are 0. */
struct term {
    uint16_t count;
    uint16_t factors[MAX_FACTORS];
};

struct candidate {
    struct term term;
    double score;
};

typedef EBB_VECTOR(struct candidate) candidates;

struct fit {
    struct ebb_arena *arena;
    size_t row_count;
    EBB_VECTOR(struct basis_function) basis;
    size_t term_count;
    struct term terms[MAX_TERMS];
    struct ebb_map used_terms; /* selected, or rejected as collinear */
    /* The QR factorization of the selected terms, and the projections of the responses on Q. */
    double *orthonormal_columns[MAX_TERMS];
    double triangle[MAX_TERMS][MAX_TERMS];
    double projections[MAX_TERMS];
    double *residual;
    double residual_sum; /* of squares */
    double *scratch;     /* one column */
};

/* Helmert contrasts: each level against all earlier ones. */
static void add_contrasts(struct fit *fit, const struct ebb_design *design, size_t axis,
                          const ebb_responses *responses) {
    const struct ebb_sweep_dimension *dimension = &design->dimensions.items[axis];
    for (size_t index = 1; index <= EBB_MIN((size_t)dimension->to, MAX_CONTRASTS); index++) {
        const double level = (double)index;
        const double scale = sqrt((dimension->to + 1) / (level + level * level));
        double *column = EBB_NEW(fit->arena, double, fit->row_count);
        for (size_t row = 0; row < fit->row_count; row++) {
            const double value =
                ebb_get_dimension_value(dimension, responses->items[row].coordinates[axis]);
            column[row] = value == level ? -level * scale : (value < level) * scale;
        }
        EBB_PUSH(fit->arena, fit->basis,
                 {axis, column, 2 * log((double)design->dimensions.count * dimension->to)});
    }
}

/* The polynomials that are orthonormal for the distribution of the snapped coordinate, by the
 * Stieltjes recurrence. Each array holds the rows, then equally weighted quadrature nodes. */
static void add_polynomials(struct fit *fit, const struct ebb_design *design, size_t axis,
                            const ebb_responses *responses) {
    const struct ebb_sweep_dimension *dimension = &design->dimensions.items[axis];
    const double level_count =
        dimension->is_integer ? dimension->to - dimension->from + 1 : INFINITY;
    const size_t row_count = fit->row_count;
    const size_t node_count = dimension->is_logarithmic
                                  ? MAX_QUADRATURE_NODES
                                  : (size_t)fmin(level_count, MAX_QUADRATURE_NODES);
    double *x = EBB_NEW(fit->arena, double, row_count + node_count);
    double *previous = EBB_NEW(fit->arena, double, row_count + node_count);
    double *current = EBB_NEW(fit->arena, double, row_count + node_count);
    for (size_t i = 0; i < row_count + node_count; i++) {
        x[i] = ebb_snap_coordinate(dimension, i < row_count ? responses->items[i].coordinates[axis]
                                                            : ((double)(i - row_count) + 0.5) /
                                                                  (double)node_count);
        current[i] = 1;
    }
    double norm = 0;
    for (size_t degree = 1; degree <= MAX_DEGREE && (double)degree < level_count; degree++) {
        double *next = EBB_NEW(fit->arena, double, row_count + node_count);
        for (size_t i = 0; i < row_count + node_count; i++) {
            next[i] = x[i] * current[i] - norm * previous[i];
        }
        const double projection =
            ebb_dot_product(next + row_count, current + row_count, node_count) / (double)node_count;
        for (size_t i = 0; i < row_count + node_count; i++) {
            next[i] -= projection * current[i];
        }
        norm = sqrt(ebb_dot_product(next + row_count, next + row_count, node_count) /
                    (double)node_count);
        for (size_t i = 0; i < row_count + node_count; i++) {
            next[i] /= norm;
        }
        EBB_PUSH(fit->arena, fit->basis,
                 {axis, next, 2 * log((double)(design->dimensions.count * degree * degree))});
        previous = current;
        current = next;
    }
}

/* Multiplies `column` by the term, row by row. */
static void multiply_by_term(const struct fit *fit, const struct term *term, double *column) {
    for (size_t i = 0; i < term->count; i++) {
        const double *factor = fit->basis.items[term->factors[i]].column;
        for (size_t row = 0; row < fit->row_count; row++) {
            column[row] *= factor[row];
        }
    }
}

static void subtract_multiple(double *column, const double *other, double multiple, size_t count) {
    for (size_t i = 0; i < count; i++) {
        column[i] -= multiple * other[i];
    }
}

static double get_residual_variance(const struct fit *fit) {
    return fit->residual_sum / (double)(fit->row_count - fit->term_count);
}

/* Returns `reduction` of the residual sum, in residual variances, minus the complexity penalty of
 * `term`. A positive score means that the reduction is significant. */
static double score_term(const struct fit *fit, const struct term *term, double reduction) {
    double penalty = 1;
    for (size_t i = 0; i < term->count; i++) {
        penalty += fit->basis.items[term->factors[i]].penalty;
    }
    return reduction / get_residual_variance(fit) - penalty;
}

static void mark_term_used(struct fit *fit, const struct term *term) {
    *ebb_map_at(&fit->used_terms, term, sizeof *term) = 0;
}

static bool is_term_used(const struct fit *fit, const struct term *term) {
    return ebb_map_get(&fit->used_terms, term, sizeof *term) != EBB_ABSENT;
}

/* Selects the term if it is the constant, or has a positive score after orthogonalization. */
static void try_add_term(struct fit *fit, const struct term *term) {
    const size_t index = fit->term_count;
    double *column = fit->scratch;
    for (size_t row = 0; row < fit->row_count; row++) {
        column[row] = 1;
    }
    multiply_by_term(fit, term, column);
    for (size_t i = 0; i < index; i++) {
        const double *other = fit->orthonormal_columns[i];
        fit->triangle[i][index] = ebb_dot_product(column, other, fit->row_count);
        subtract_multiple(column, other, fit->triangle[i][index], fit->row_count);
    }
    const double norm = sqrt(ebb_dot_product(column, column, fit->row_count));
    if (!(norm * norm >= MIN_NORM_FRACTION * (double)fit->row_count)) {
        mark_term_used(fit, term);
        return;
    }
    const double projection = ebb_dot_product(column, fit->residual, fit->row_count) / norm;
    if (term->count > 0 && !(score_term(fit, term, projection * projection) > 0)) {
        return;
    }
    for (size_t row = 0; row < fit->row_count; row++) {
        column[row] /= norm;
    }
    subtract_multiple(fit->residual, column, projection, fit->row_count);
    fit->residual_sum = ebb_dot_product(fit->residual, fit->residual, fit->row_count);
    fit->orthonormal_columns[index] = ebb_copy(fit->arena, column, fit->row_count * sizeof *column);
    fit->triangle[index][index] = norm;
    fit->projections[index] = projection;
    fit->terms[fit->term_count++] = *term;
    mark_term_used(fit, term);
}

/* Returns false if `term` already has a factor of that function's axis. */
static bool insert_factor(const struct fit *fit, struct term *term, uint16_t function) {
    size_t position = term->count++;
    term->factors[position] = function;
    bool is_new_axis = true;
    for (size_t i = position; i-- > 0;) {
        is_new_axis &= fit->basis.items[term->factors[i]].axis != fit->basis.items[function].axis;
        if (term->factors[i] > function) {
            term->factors[position--] = term->factors[i];
            term->factors[position] = function;
        }
    }
    return is_new_axis;
}

/* Scores each product of `parent` and one more factor, unless this pass has visited `parent`. */
static void score_children(struct fit *fit, const struct term *parent, struct ebb_map *visited,
                           candidates *list) {
    size_t *visit = ebb_map_at(visited, parent, sizeof *parent);
    if (*visit != EBB_ABSENT || parent->count == MAX_FACTORS) {
        return;
    }
    *visit = 0;
    memcpy(fit->scratch, fit->residual, fit->row_count * sizeof *fit->scratch);
    multiply_by_term(fit, parent, fit->scratch);
    for (size_t function = 0; function < fit->basis.count; function++) {
        struct term term = *parent;
        if (insert_factor(fit, &term, (uint16_t)function) && !is_term_used(fit, &term)) {
            const double product =
                ebb_dot_product(fit->scratch, fit->basis.items[function].column, fit->row_count);
            /* The factor 2 allows for the norm that orthogonalization removes. */
            const double score =
                score_term(fit, &term, 2 * product * product / (double)fit->row_count);
            if (score > 0) {
                EBB_PUSH(fit->arena, *list, {term, score});
            }
        }
    }
}

static int compare_candidates(const void *first, const void *second) {
    const struct candidate *a = first;
    const struct candidate *b = second;
    return a->score != b->score ? EBB_ORDER(b->score, a->score)
                                : memcmp(&a->term, &b->term, sizeof a->term);
}

/* The neighbours of a term add a factor or replace one. The first two functions of each axis are
 * always parents, so that an interaction without main effects is found. */
static candidates list_candidates(struct fit *fit) {
    struct ebb_map visited = {.arena = fit->arena};
    candidates list = {};
    EBB_RESERVE(fit->arena, list, 1);
    for (size_t i = 0; i < fit->basis.count; i++) {
        if (i < 2 || fit->basis.items[i - 2].axis != fit->basis.items[i].axis) {
            score_children(fit, &(struct term){1, {(uint16_t)i}}, &visited, &list);
        }
    }
    for (const struct term *term = fit->terms; term < fit->terms + fit->term_count; term++) {
        for (size_t omitted = 0; omitted <= term->count; omitted++) {
            struct term parent = {};
            for (size_t i = 0; i < term->count; i++) {
                if (i != omitted) {
                    parent.factors[parent.count++] = term->factors[i];
                }
            }
            score_children(fit, &parent, &visited, &list);
        }
    }
    qsort(list.items, list.count, sizeof *list.items, compare_candidates);
    return list;
}

static void select_terms(struct fit *fit) {
    const size_t max_terms = EBB_MIN(fit->row_count / 2, MAX_TERMS);
    const double min_residual_sum = MIN_RESIDUAL_FRACTION * fit->residual_sum;
    size_t previous_count = 0;
    for (size_t pass = 0; pass < MAX_PASSES && previous_count < fit->term_count &&
                          fit->term_count < max_terms && fit->residual_sum > min_residual_sum;
         pass++) {
        previous_count = fit->term_count;
        const candidates list = list_candidates(fit);
        for (size_t i = 0; i < EBB_MIN(list.count, TERMS_PER_PASS) && fit->term_count < max_terms &&
                           fit->residual_sum > min_residual_sum;
             i++) {
            if (!is_term_used(fit, &list.items[i].term)) {
                try_add_term(fit, &list.items[i].term);
            }
        }
    }
}

static void attribute_variance(const struct fit *fit, struct ebb_sensitivity_index *indices) {
    double coefficients[MAX_TERMS] = {};
    double variance = get_residual_variance(fit);
    for (size_t i = fit->term_count - 1; i > 0; i--) {
        const double later_terms = ebb_dot_product(fit->triangle[i] + i + 1, coefficients + i + 1,
                                                   fit->term_count - i - 1);
        coefficients[i] = (fit->projections[i] - later_terms) / fit->triangle[i][i];
        variance += coefficients[i] * coefficients[i];
    }
    for (size_t i = 1; i < fit->term_count; i++) {
        const struct term *term = &fit->terms[i];
        const double fraction = coefficients[i] * coefficients[i] / variance;
        for (size_t j = 0; j < term->count; j++) {
            struct ebb_sensitivity_index *index = &indices[fit->basis.items[term->factors[j]].axis];
            index->first_order += term->count == 1 ? fraction : 0;
            index->total += fraction;
        }
    }
}

static double sum_leave_one_out_errors(const struct fit *fit) {
    double sum = 0;
    for (size_t row = 0; row < fit->row_count; row++) {
        double leverage = 0;
        for (size_t i = 0; i < fit->term_count; i++) {
            leverage += fit->orthonormal_columns[i][row] * fit->orthonormal_columns[i][row];
        }
        sum += pow(fit->residual[row] / fmax(1 - leverage, 1e-6), 2);
    }
    return sum;
}

double ebb_fit_polynomial_chaos(struct ebb_arena *arena, const struct ebb_design *design,
                                const ebb_responses *responses,
                                struct ebb_sensitivity_index *indices) {
    if (responses->count < MIN_ROWS) {
        return NAN;
    }
    if (responses->count > MAX_ROWS) {
        struct ebb_random random = ebb_random_stream(0, "sensitivity", 0);
        const gsl_rng generator = ebb_random_gsl(&random);
        gsl_ran_shuffle(&generator, responses->items, responses->count, sizeof *responses->items);
    }
    struct fit *fit = EBB_NEW(arena, struct fit, 1);
    fit->arena = arena;
    fit->used_terms.arena = arena;
    fit->row_count = EBB_MIN(responses->count, MAX_ROWS);
    fit->residual = EBB_NEW(arena, double, fit->row_count);
    fit->scratch = EBB_NEW(arena, double, fit->row_count);
    for (size_t row = 0; row < fit->row_count; row++) {
        fit->residual[row] = responses->items[row].value;
    }
    for (size_t axis = 0; axis < design->dimensions.count; axis++) {
        (design->dimensions.items[axis].is_categorical ? add_contrasts : add_polynomials)(
            fit, design, axis, responses);
    }
    try_add_term(fit, &(struct term){});
    const double total_sum = fit->residual_sum;
    select_terms(fit);
    attribute_variance(fit, indices);
    return total_sum > 0 ? fmax(1 - sum_leave_one_out_errors(fit) / total_sum, 0) : NAN;
}
