#include "hierarchy.h"

#include <ebbsim/numbers.h>
#include <ebbsim/vector.h>

#include <stdlib.h>
#include <string.h>

constexpr uint32_t STRIDE_UNIT = 32; /* bytes */

static uint8_t *get_sides(const struct ebb_box_tree *tree, size_t box) {
    return tree->sides + box * tree->stride;
}

static void add_row(struct ebb_box_tree *tree, const double *row,
                    const struct ebb_grid_axis *axes) {
    uint8_t *sides = get_sides(tree, tree->leaf_count);
    for (uint32_t c = 0; c < tree->column_count; c++) {
        const uint8_t cell = ebb_grid_get_cell(&axes[c], row[c]);
        sides[2 * c] = (uint8_t)(UINT8_MAX - cell);
        sides[2 * c + 1] = cell;
    }
    tree->sums[tree->leaf_count++] = UINT8_MAX * tree->column_count;
}

/* Uses max(x, y) = (x + y + |x - y|) / 2, which compiles to a sum-of-absolute-differences
 * instruction. */
static inline uint32_t compute_union_sum(const struct ebb_box_tree *tree, uint32_t a, uint32_t b) {
    const uint8_t *x = get_sides(tree, a);
    const uint8_t *y = get_sides(tree, b);
    int differences = 0;
    size_t start = 0;
    do {
#pragma GCC unroll 1
        for (size_t i = 0; i < STRIDE_UNIT; i++) {
            differences += abs(x[start + i] - y[start + i]);
        }
        start += STRIDE_UNIT;
    } while (start < tree->stride);
    return (tree->sums[a] + tree->sums[b] + (uint32_t)differences) / 2;
}

static uint32_t merge_boxes(struct ebb_box_tree *tree, uint32_t a, uint32_t b) {
    const uint32_t box = tree->count++;
    const uint8_t *x = get_sides(tree, a);
    const uint8_t *y = get_sides(tree, b);
    uint8_t *sides = get_sides(tree, box);
    for (uint32_t i = 0; i < 2 * tree->column_count; i++) {
        sides[i] = EBB_MAX(x[i], y[i]);
    }
    tree->sums[box] = compute_union_sum(tree, a, b);
    tree->children[box][0] = a;
    tree->children[box][1] = b;
    return box;
}

/* Nearest-neighbour chain algorithm: follow nearest neighbours until two are mutual, then merge
 * them. `roots` holds the chain, followed by the other boxes without a parent. */
EBB_VECTORISED static void cluster_boxes(struct ebb_box_tree *tree) {
    uint32_t *roots = EBB_NEW(NULL, uint32_t, tree->leaf_count);
    for (uint32_t i = 0; i < tree->leaf_count; i++) {
        roots[i] = i;
    }
    tree->count = tree->leaf_count;
    uint32_t chain_length = 1;
    for (uint32_t count = tree->leaf_count; count > 1;) {
        const uint32_t chain_end = roots[chain_length - 1];
        /* The key is (sum << 32 | index), so ties select the previous box of the chain. */
        uint64_t best = UINT64_MAX;
        if (chain_length > 1) {
            best = (uint64_t)compute_union_sum(tree, chain_end, roots[chain_length - 2]) << 32 |
                   (chain_length - 2);
        }
        for (uint32_t i = chain_length; i < count; i++) {
            const uint64_t rank = (uint64_t)compute_union_sum(tree, chain_end, roots[i]) << 32 | i;
            best = EBB_MIN(best, rank);
        }
        tree->work += 4.0 * tree->column_count * (count - chain_length + 1);
        const uint32_t nearest_index = (uint32_t)best;
        const uint32_t nearest = roots[nearest_index];
        if (nearest_index >= chain_length) {
            roots[nearest_index] = roots[chain_length];
            roots[chain_length++] = nearest;
        } else {
            roots[nearest_index] = merge_boxes(tree, nearest, chain_end);
            roots[chain_length - 1] = roots[--count];
            chain_length = EBB_MAX(nearest_index, 1);
        }
    }
    free(roots);
}

static int compare_ranks(const void *a, const void *b) {
    return EBB_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Halves leaf_count: the half of the merges with the smallest perimeters become leaves. */
static void halve_leaves(struct ebb_box_tree *tree) {
    cluster_boxes(tree);
    const uint32_t merge_count = tree->leaf_count - 1;
    uint64_t *ranks = EBB_NEW(NULL, uint64_t, merge_count);
    bool *kept = EBB_NEW(NULL, bool, tree->count);
    for (uint32_t box = 0; box < tree->count; box++) {
        kept[box] = box < tree->leaf_count;
        if (!kept[box]) {
            ranks[box - tree->leaf_count] = (uint64_t)tree->sums[box] << 32 | box;
        }
    }
    qsort(ranks, merge_count, sizeof *ranks, compare_ranks); /* children sort before their parent */
    for (uint32_t i = 0; i < tree->leaf_count / 2; i++) {
        const uint32_t box = (uint32_t)ranks[i];
        kept[box] = true;
        kept[tree->children[box][0]] = false;
        kept[tree->children[box][1]] = false;
    }
    tree->leaf_count = 0;
    for (uint32_t box = 0; box < tree->count; box++) {
        if (kept[box]) {
            memmove(get_sides(tree, tree->leaf_count), get_sides(tree, box), tree->stride);
            tree->sums[tree->leaf_count++] = tree->sums[box];
        }
    }
    free(kept);
    free(ranks);
}

struct ebb_box_tree ebb_box_tree_build(struct ebb_readings rows, const struct ebb_grid_axis *axes,
                                       uint32_t max_leaves) {
    const size_t capacity = 2 * (size_t)EBB_MIN(rows.count, max_leaves);
    const uint32_t stride = (2 * rows.columns + STRIDE_UNIT - 1) / STRIDE_UNIT * STRIDE_UNIT;
    struct ebb_box_tree tree = {
        .column_count = rows.columns,
        .stride = stride,
        .sides = ebb_allocate(NULL, capacity, stride),
        .sums = EBB_NEW(NULL, uint32_t, capacity),
        .children = ebb_allocate(NULL, capacity, sizeof *tree.children),
    };
    for (uint32_t r = 0; r < rows.count; r++) {
        if (tree.leaf_count == max_leaves) {
            halve_leaves(&tree);
        }
        add_row(&tree, ebb_readings_get_row(rows, r), axes);
    }
    cluster_boxes(&tree);
    return tree;
}

void ebb_box_tree_free(struct ebb_box_tree *tree) {
    free(tree->sides);
    free(tree->sums);
    free(tree->children);
}
