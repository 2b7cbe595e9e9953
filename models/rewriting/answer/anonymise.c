/* Mondrian k-anonymity (LeFevre, DeWitt and Ramakrishnan): splits the rows recursively at medians
 * and generalises each equivalence class to value ranges. A class of fewer than k rows is
 * suppressed if that has a lower information loss than merging it. */
#include "answer/anonymise.h"

#include "sql/datetime.h"

#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct dimension {
    size_t column;
    size_t *ranks;        /* per row: dense rank of its value in the column */
    struct value *values; /* by rank */
    size_t max_rank;
};

struct mondrian {
    struct ebb_arena *arena;
    struct grid grid;
    const struct postprocessor *postprocessor;
    size_t k;
    EBB_VECTOR(struct dimension) dimensions;
    bool *kept;
    double loss; /* in rows */
    uint64_t steps;
};

struct equivalence_class {
    size_t *rows;
    size_t count;
};

struct range {
    size_t low;
    size_t high;
};

static int compare_values(const void *a, const void *b, void *context) {
    const struct grid *column = context;
    return ebb_value_compare(column->cells[*(const size_t *)a * column->width],
                             column->cells[*(const size_t *)b * column->width]);
}

static int compare_ranks(const void *a, const void *b, void *context) {
    const size_t *ranks = context;
    const size_t x = ranks[*(const size_t *)a];
    const size_t y = ranks[*(const size_t *)b];
    return EBB_ORDER(x, y);
}

/* Charges n log2 n comparisons, so that the cost does not depend on the C library. */
static void charge_sort(struct mondrian *mondrian, size_t count) {
    mondrian->steps += count * (uint64_t)ceil(log2((double)count + 1));
}

static void add_dimension(struct mondrian *mondrian, struct equivalence_class all, size_t column) {
    struct grid cells = mondrian->grid;
    struct dimension dimension = {column, EBB_NEW(mondrian->arena, size_t, all.count),
                                  EBB_NEW(mondrian->arena, struct value, all.count), 0};
    cells.cells += column;
    qsort_r(all.rows, all.count, sizeof *all.rows, compare_values, &cells);
    charge_sort(mondrian, all.count);
    for (size_t i = 0; i < all.count; i++) {
        dimension.max_rank += i > 0 && compare_values(&all.rows[i - 1], &all.rows[i], &cells) != 0;
        dimension.ranks[all.rows[i]] = dimension.max_rank;
        dimension.values[dimension.max_rank] = cells.cells[all.rows[i] * cells.width];
    }
    EBB_PUSH(mondrian->arena, mondrian->dimensions, dimension);
}

static struct range get_rank_range(const struct dimension *dimension,
                                   struct equivalence_class members) {
    struct range range = {SIZE_MAX, 0};
    for (size_t i = 0; i < members.count; i++) {
        range.low = EBB_MIN(range.low, dimension->ranks[members.rows[i]]);
        range.high = EBB_MAX(range.high, dimension->ranks[members.rows[i]]);
    }
    return range;
}

/* Returns the information loss, in rows, of generalising the class, or of suppressing it if it has
 * fewer than k rows. */
static double compute_loss(struct mondrian *mondrian, struct equivalence_class members) {
    double widths = 0;
    if (members.count < mondrian->k) {
        return (double)members.count;
    }
    mondrian->steps += members.count * mondrian->dimensions.count;
    for (size_t i = 0; i < mondrian->dimensions.count; i++) {
        const struct dimension *dimension = &mondrian->dimensions.items[i];
        const struct range range = get_rank_range(dimension, members);
        widths += (double)(range.high - range.low) / (double)EBB_MAX(dimension->max_rank, 1);
    }
    return widths / (double)mondrian->dimensions.count * (double)members.count;
}

static void sort_class(struct mondrian *mondrian, const struct dimension *dimension,
                       struct equivalence_class members) {
    qsort_r(members.rows, members.count, sizeof *members.rows, compare_ranks, dimension->ranks);
    charge_sort(mondrian, members.count);
}

/* Sorts the class by rank and returns the index of the value boundary nearest to the median, or 0
 * if all values are equal. */
static size_t find_median_split(struct mondrian *mondrian, const struct dimension *dimension,
                                struct equivalence_class members) {
    sort_class(mondrian, dimension, members);
    size_t best = 0;
    for (size_t i = 1; i < members.count; i++) {
        if (dimension->ranks[members.rows[i - 1]] != dimension->ranks[members.rows[i]] &&
            EBB_MIN(i, members.count - i) > EBB_MIN(best, members.count - best)) {
            best = i;
        }
    }
    return best;
}

static const char *format_bound(const struct mondrian *mondrian, const struct dimension *dimension,
                                size_t rank) {
    struct value value = dimension->values[rank];
    char buffer[DATETIME_TEXT_SIZE];
    if (mondrian->postprocessor->roles[dimension->column].is_interval) {
        value = ebb_display_interval(value, buffer);
    }
    return value.type == TYPE_NONE ? "NULL" : ebb_sql_format_value(mondrian->arena, value);
}

static struct value represent_class(struct mondrian *mondrian, const struct dimension *dimension,
                                    struct equivalence_class members) {
    const struct range range = get_rank_range(dimension, members);
    if (range.low == range.high) {
        return dimension->values[range.low];
    }
    if (mondrian->postprocessor->keeps_types) {
        sort_class(mondrian, dimension, members);
        return dimension->values[dimension->ranks[members.rows[(members.count - 1) / 2]]];
    }
    return ebb_text_value(ebb_format(mondrian->arena, "[%s..%s]",
                                     format_bound(mondrian, dimension, range.low),
                                     format_bound(mondrian, dimension, range.high)));
}

static void generalise_class(struct mondrian *mondrian, struct equivalence_class members) {
    for (size_t d = 0; d < mondrian->dimensions.count; d++) {
        const struct dimension *dimension = &mondrian->dimensions.items[d];
        const struct value exposed = represent_class(mondrian, dimension, members);
        for (size_t i = 0; i < members.count; i++) {
            mondrian->grid.cells[members.rows[i] * mondrian->grid.width + dimension->column] =
                exposed;
            mondrian->kept[members.rows[i]] = true;
        }
    }
}

static void partition_class(struct mondrian *mondrian, struct equivalence_class members) {
    const struct dimension *best = NULL;
    double min_loss = compute_loss(mondrian, members);
    for (size_t i = 0; members.count >= mondrian->k && i < mondrian->dimensions.count; i++) {
        const size_t split_index =
            find_median_split(mondrian, &mondrian->dimensions.items[i], members);
        const double loss =
            compute_loss(mondrian, (struct equivalence_class){members.rows, split_index}) +
            compute_loss(mondrian, (struct equivalence_class){members.rows + split_index,
                                                              members.count - split_index});
        if (split_index > 0 && loss < min_loss) {
            min_loss = loss;
            best = &mondrian->dimensions.items[i];
        }
    }
    if (best != NULL) {
        const size_t split_index = find_median_split(mondrian, best, members);
        partition_class(mondrian, (struct equivalence_class){members.rows, split_index});
        partition_class(mondrian, (struct equivalence_class){members.rows + split_index,
                                                             members.count - split_index});
        return;
    }
    mondrian->loss += min_loss;
    if (members.count >= mondrian->k) {
        generalise_class(mondrian, members);
    }
}

/* Returns a copy of `input` without the rows that have a row count under k. */
static struct grid drop_small_groups(struct ebb_arena *arena, struct grid input,
                                     const struct postprocessor *postprocessor) {
    struct grid kept = {EBB_NEW(arena, struct value, input.rows * input.width), 0, input.width};
    for (size_t row = 0; row < input.rows; row++) {
        const struct value *cells = input.cells + row * input.width;
        bool is_small = false;
        for (size_t i = 0; i < input.width; i++) {
            is_small |= postprocessor->roles[i].is_row_count &&
                        ebb_value_to_double(cells[i]) < (double)postprocessor->k;
        }
        if (!is_small) {
            memcpy(kept.cells + kept.rows++ * kept.width, cells, input.width * sizeof *cells);
        }
    }
    return kept;
}

/* Generalises `mondrian->grid` in place, and removes the suppressed rows. */
static void run_mondrian(struct mondrian *mondrian) {
    struct grid *grid = &mondrian->grid;
    const struct equivalence_class all = {EBB_NEW(mondrian->arena, size_t, grid->rows), grid->rows};
    for (size_t i = 0; i < all.count; i++) {
        all.rows[i] = i;
    }
    for (size_t column = 0; column < grid->width; column++) {
        if (mondrian->postprocessor->roles[column].is_quasi_identifier) {
            add_dimension(mondrian, all, column);
        }
    }
    if (mondrian->dimensions.count == 0) {
        return;
    }
    mondrian->kept = EBB_NEW(mondrian->arena, bool, all.count);
    partition_class(mondrian, all);
    grid->rows = 0;
    for (size_t row = 0; row < all.count; row++) {
        memmove(grid->cells + grid->rows * grid->width, grid->cells + row * grid->width,
                grid->width * sizeof *grid->cells);
        grid->rows += mondrian->kept[row];
    }
    /* Sort, because the original row order would distinguish the rows of a class. */
    ebb_grid_sort(grid);
    charge_sort(mondrian, grid->rows);
}

struct anonymised ebb_anonymise(struct ebb_arena *arena, struct grid input,
                                const struct postprocessor *postprocessor) {
    struct mondrian mondrian = {arena, drop_small_groups(arena, input, postprocessor),
                                postprocessor, postprocessor->k, .steps = input.rows};
    mondrian.loss = (double)(input.rows - mondrian.grid.rows);
    run_mondrian(&mondrian);
    return (struct anonymised){mondrian.grid, input.rows - mondrian.grid.rows, mondrian.loss,
                               mondrian.steps};
}

size_t ebb_count_exposed_rows(struct ebb_arena *arena, struct grid input,
                              const struct postprocessor *postprocessor) {
    struct grid keys = drop_small_groups(arena, input, postprocessor);
    size_t exposed_count = input.rows - keys.rows;
    size_t key_cell_count = 0;
    for (size_t i = 0; i < keys.rows * input.width; i++) {
        keys.cells[key_cell_count] = keys.cells[i];
        key_cell_count += postprocessor->roles[i % input.width].is_quasi_identifier;
    }
    if (key_cell_count == 0) {
        return exposed_count;
    }
    keys.width = key_cell_count / keys.rows;
    ebb_grid_sort(&keys);
    for (size_t first = 0, end = 1; end <= keys.rows; end++) {
        if (end == keys.rows || ebb_row_compare(keys.cells + first * keys.width,
                                                keys.cells + end * keys.width, keys.width) != 0) {
            exposed_count += end - first < postprocessor->k ? end - first : 0;
            first = end;
        }
    }
    return exposed_count;
}
