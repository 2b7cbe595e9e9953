#include "cover.h"

#include "code.h"
#include "hierarchy.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_COARSENESS = 3; /* the grid has 256 >> coarseness cells per column */
/* Finer cells cost more bits and coarser cells widen every box. The optimum is flat, at a
 * mean box side of about 12 cells. */
constexpr int MAX_MEAN_SIDE = 17;
constexpr int MIN_LEAF_LIMIT = 512;

/* The box tree quantized at one coarseness, and the set of boxes to split. */
struct cut {
    const struct ebb_box_tree *tree;
    uint32_t coarseness;
    struct ebb_cell_range *boxes;
    bool *split;
    double mean_side; /* of the boxes that are not split, in cells */
};

struct split_candidate {
    uint32_t box;
    size_t bits;
    double gain_per_bit;
};

static struct ebb_cell_range *get_box(const struct cut *cut, size_t box) {
    return cut->boxes + box * cut->tree->column_count;
}

static double get_mean_side(const struct cut *cut, uint32_t box) {
    const uint32_t column_count = cut->tree->column_count;
    return ((double)cut->tree->sums[box] / column_count - UINT8_MAX) / (1 << cut->coarseness) + 1;
}

/* A heuristic for the probability that a narrow query on a few columns intersects the box. */
static double estimate_hit_probability(const struct cut *cut, uint32_t box) {
    const double side = get_mean_side(cut, box) * (1 << cut->coarseness) / EBB_GRID_CELLS + 0.03;
    return side * side * side;
}

/* Codes the two children of `box`, and stores them in `children` in coding order. */
static void code_children(struct ebb_coder *coder, const struct cut *cut, uint32_t box,
                          uint32_t children[2]) {
    const uint32_t column_count = cut->tree->column_count;
    const bool swap = ebb_is_single_cell(get_box(cut, cut->tree->children[box][1]), column_count);
    children[0] = cut->tree->children[box][swap];
    children[1] = cut->tree->children[box][!swap];
    ebb_code_split(coder, get_box(cut, box), get_box(cut, children[0]), get_box(cut, children[1]),
                   column_count);
}

static struct split_candidate evaluate_split(const struct cut *cut, uint32_t box) {
    const uint32_t column_count = cut->tree->column_count;
    if (box < cut->tree->leaf_count || ebb_is_single_cell(get_box(cut, box), column_count)) {
        return (struct split_candidate){.box = box, .bits = SIZE_MAX};
    }
    struct ebb_coder counter = {};
    uint32_t children[2];
    code_children(&counter, cut, box, children);
    double gain = estimate_hit_probability(cut, box);
    for (int i = 0; i < 2; i++) {
        counter.bits += !ebb_is_single_cell(get_box(cut, children[i]), column_count);
        gain -= estimate_hit_probability(cut, children[i]) / 2;
    }
    return (struct split_candidate){
        .box = box, .bits = counter.bits, .gain_per_bit = gain / (double)counter.bits};
}

static void set_coarseness(struct cut *cut, uint32_t coarseness) {
    const struct ebb_box_tree *tree = cut->tree;
    cut->coarseness = coarseness;
    for (size_t box = 0; box < tree->count; box++) {
        const uint8_t *sides = tree->sides + box * tree->stride;
        struct ebb_cell_range *ranges = get_box(cut, box);
        for (size_t c = 0; c < tree->column_count; c++) {
            ranges[c].low = (uint8_t)((UINT8_MAX - sides[2 * c]) >> coarseness);
            ranges[c].high = (uint8_t)(sides[2 * c + 1] >> coarseness);
        }
        cut->split[box] = false;
    }
}

/* Greedily selects the splits with the highest gain_per_bit until `bits` is exhausted. */
static void choose_splits(struct cut *cut, size_t bits) {
    struct split_candidate *candidates =
        EBB_NEW(NULL, struct split_candidate, cut->tree->leaf_count);
    candidates[0] = evaluate_split(cut, cut->tree->count - 1);
    uint32_t count = 1;
    for (;;) {
        struct split_candidate *best = NULL;
        for (uint32_t i = 0; i < count; i++) {
            if (candidates[i].bits <= bits &&
                (best == NULL || candidates[i].gain_per_bit > best->gain_per_bit)) {
                best = &candidates[i];
            }
        }
        if (best == NULL) {
            break;
        }
        const uint32_t *children = cut->tree->children[best->box];
        bits -= best->bits;
        cut->split[best->box] = true;
        *best = evaluate_split(cut, children[0]);
        candidates[count++] = evaluate_split(cut, children[1]);
    }
    cut->mean_side = 0;
    for (uint32_t i = 0; i < count; i++) {
        cut->mean_side += get_mean_side(cut, candidates[i].box) / count;
    }
    free(candidates);
}

static void code_header(struct ebb_coder *coder, const struct ebb_grid_axis *axes,
                        uint32_t column_count, uint32_t *coarseness, struct ebb_cell_range *root) {
    *coarseness = ebb_code_number(coder, *coarseness, MAX_COARSENESS);
    const uint32_t last = (uint32_t)UINT8_MAX >> *coarseness;
    for (uint32_t c = 0; c < column_count; c++) {
        if (axes[c].scale > 0) {
            root[c].low = (uint8_t)ebb_code_gamma(coder, root[c].low);
            root[c].high = (uint8_t)(last - ebb_code_gamma(coder, last - root[c].high));
        }
    }
}

/* Returns false if `bits` is too small for the root box. */
static bool plan_cut(struct cut *cut, const struct ebb_grid_axis *axes, uint32_t coarseness,
                     size_t bits) {
    set_coarseness(cut, coarseness);
    struct ebb_coder counter = {.bits = 1};
    code_header(&counter, axes, cut->tree->column_count, &coarseness,
                get_box(cut, cut->tree->count - 1));
    if (counter.bits > bits) {
        return false;
    }
    choose_splits(cut, bits - counter.bits);
    return true;
}

static bool choose_cut(struct cut *cut, const struct ebb_grid_axis *axes, size_t bits) {
    uint32_t coarseness = MAX_COARSENESS;
    if (plan_cut(cut, axes, 0, bits)) {
        coarseness = 0;
        while (coarseness < MAX_COARSENESS && cut->mean_side > MAX_MEAN_SIDE << coarseness) {
            coarseness++;
        }
    }
    return coarseness == 0 || plan_cut(cut, axes, coarseness, bits);
}

static void write_cut(struct ebb_coder *coder, struct cut *cut, const struct ebb_grid_axis *axes) {
    const struct ebb_box_tree *tree = cut->tree;
    uint32_t *queue = EBB_NEW(NULL, uint32_t, tree->count);
    queue[0] = tree->count - 1;
    code_header(coder, axes, tree->column_count, &cut->coarseness, get_box(cut, queue[0]));
    for (uint32_t next = 0, count = 1; next < count; next++) {
        const uint32_t box = queue[next];
        if (!ebb_is_single_cell(get_box(cut, box), tree->column_count) &&
            ebb_code_number(coder, cut->split[box], 1)) {
            code_children(coder, cut, box, queue + count);
            count += 2;
        }
    }
    free(queue);
}

struct ebb_signature ebb_cover_encode(struct ebb_readings rows, uint32_t bytes) {
    const size_t budget = (size_t)bytes * rows.columns;
    struct ebb_coder coder = {.out = ebb_allocate(NULL, budget + EBB_CODE_PADDING_BYTES, 1)};
    struct ebb_interval spans[EBB_ALLOCATION_MAX_COLUMNS];
    struct ebb_grid_axis axes[EBB_ALLOCATION_MAX_COLUMNS] = {};
    ebb_readings_bounds(rows, spans);
    for (uint32_t c = 0; c < rows.columns; c++) {
        struct ebb_frame frame = ebb_frame_fit(spans[c], 8 * (size_t)bytes - 1);
        ebb_code_frame(&coder, &frame);
        axes[c] = ebb_frame_get_axis(frame);
    }

    struct ebb_box_tree tree = ebb_box_tree_build(rows, axes, EBB_MAX(MIN_LEAF_LIMIT, 4 * bytes));
    struct cut cut = {
        .tree = &tree,
        .boxes = EBB_NEW(NULL, struct ebb_cell_range, (size_t)tree.count * rows.columns),
        .split = EBB_NEW(NULL, bool, tree.count),
    };
    if (ebb_code_number(&coder, choose_cut(&cut, axes, 8 * budget - coder.bits - 1), 1)) {
        write_cut(&coder, &cut, axes);
    }
    const double work = tree.work + 6.0 * rows.count * rows.columns + 20.0 * (double)coder.bits;
    free(cut.boxes);
    free(cut.split);
    ebb_box_tree_free(&tree);
    return (struct ebb_signature){.bytes = coder.out, .size = (coder.bits + 7) / 8, .work = work};
}

typedef EBB_VECTOR(struct ebb_cell_range) range_vector;

static struct ebb_cell_range *add_boxes(range_vector *boxes, size_t ranges) {
    EBB_RESERVE(NULL, *boxes, boxes->count + ranges);
    boxes->count += ranges;
    return memset(boxes->items + boxes->count - ranges, 0, ranges * sizeof *boxes->items);
}

/* On entry `boxes` holds the root. Moves the unsplit boxes to its front and returns their
 * count. */
static uint32_t read_splits(struct ebb_coder *coder, range_vector *boxes, size_t column_count) {
    uint32_t kept = 0;
    for (size_t next = 0; next < boxes->count; next += column_count) {
        if (!ebb_is_single_cell(boxes->items + next, (uint32_t)column_count) &&
            ebb_code_number(coder, 0, 1)) {
            struct ebb_cell_range *children = add_boxes(boxes, 2 * column_count);
            ebb_code_split(coder, boxes->items + next, children, children + column_count,
                           (uint32_t)column_count);
        } else {
            memmove(boxes->items + kept++ * column_count, boxes->items + next,
                    column_count * sizeof *boxes->items);
        }
    }
    return kept;
}

struct ebb_grid *ebb_cover_decode(const uint8_t *code, size_t size, uint32_t column_count) {
    uint8_t *padded_code = memcpy(ebb_allocate(NULL, size + EBB_CODE_PADDING_BYTES, 1), code, size);
    struct ebb_coder coder = {.in = padded_code};
    struct ebb_grid_axis axes[EBB_ALLOCATION_MAX_COLUMNS];
    for (uint32_t c = 0; c < column_count; c++) {
        struct ebb_frame frame = {};
        ebb_code_frame(&coder, &frame);
        axes[c] = ebb_frame_get_axis(frame);
    }
    range_vector boxes = {};
    EBB_RESERVE(NULL, boxes, 4 * size + column_count); /* enough for most codes */
    struct ebb_cell_range *root = add_boxes(&boxes, column_count);
    uint32_t coarseness = 8; /* without a root box, each frame is a single cell */
    uint32_t count = 1;
    if (ebb_code_number(&coder, 0, 1)) {
        code_header(&coder, axes, column_count, &coarseness, root);
        count = read_splits(&coder, &boxes, column_count);
    }

    struct ebb_grid *grid = ebb_grid_create(axes, column_count, boxes.items, count, coarseness);
    free(padded_code);
    free(boxes.items);
    return grid;
}
