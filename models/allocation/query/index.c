#include "index.h"

#include <ebbsim/vector.h>

#include <gsl/gsl_sort_double.h>
#include <string.h>

constexpr int BIN_COUNT = 128;
constexpr int MAX_SAMPLED_BOXES = 512;
/* Rebuilding the sets costs about as much as updating one node in this many. */
constexpr int REBUILD_COST_RATIO = 8;
constexpr int MAX_UPDATES_PER_NODE = 16; /* upper limit of rebin_threshold */

/* A box is in the `starts` sets of bins >= `first`, and in the `ends` sets of bins < `end`. */
struct bin_range {
    uint8_t first;
    uint8_t end;
};

struct ebb_box_index {
    uint32_t node_count;
    uint32_t column_count;
    size_t words_per_set;
    size_t update_count;
    size_t unsearched_count;      /* updates since the last search */
    size_t rebin_threshold;       /* update_count at which the bin edges are recomputed */
    double *edges;                /* by column and bin; the last edge of a column is unused */
    uint64_t *starts;             /* by column and bin */
    uint64_t *ends;               /* by column and bin */
    uint64_t *candidates;         /* scratch set */
    uint64_t *boundary;           /* scratch set: candidates that need an exact test */
    struct ebb_interval *boxes;   /* by node and column */
    struct bin_range *bin_ranges; /* by node and column */
};

static const struct bin_range empty_range = {.first = BIN_COUNT, .end = 0};
static const struct bin_range full_range = {.first = 0, .end = BIN_COUNT};

size_t ebb_box_index_get_size(uint32_t node_count, uint32_t column_count) {
    return (size_t)node_count * column_count *
           (2 * BIN_COUNT / 8 + sizeof(struct ebb_interval) + sizeof empty_range);
}

struct ebb_box_index *ebb_box_index_create(struct ebb_arena *arena, uint32_t node_count,
                                           uint32_t column_count) {
    const size_t words_per_set = ebb_count_node_blocks(node_count) * EBB_BLOCK_WORDS;
    const size_t cell_count = (size_t)node_count * column_count;
    struct ebb_box_index *index = EBB_NEW(arena, struct ebb_box_index, 1);
    *index = (struct ebb_box_index){
        .node_count = node_count,
        .column_count = column_count,
        .words_per_set = words_per_set,
        .rebin_threshold = 1,
        .edges = EBB_NEW(arena, double, column_count *BIN_COUNT),
        .starts = EBB_NEW(arena, uint64_t, words_per_set * column_count * BIN_COUNT),
        .ends = EBB_NEW(arena, uint64_t, words_per_set * column_count * BIN_COUNT),
        .candidates = EBB_NEW(arena, uint64_t, words_per_set),
        .boundary = EBB_NEW(arena, uint64_t, words_per_set),
        .boxes = EBB_NEW(arena, struct ebb_interval, cell_count),
        .bin_ranges = EBB_NEW(arena, struct bin_range, cell_count),
    };
    for (size_t i = 0; i < cell_count; i++) {
        index->bin_ranges[i] = empty_range;
    }
    return index;
}

static uint8_t find_bin(const struct ebb_box_index *index, size_t column, double value) {
    const double *edges = index->edges + column * BIN_COUNT;
    unsigned bin = 0;
    for (unsigned step = BIN_COUNT / 2; step > 0; step /= 2) {
        bin += step * (edges[bin + step - 1] < value);
    }
    return (uint8_t)bin;
}

static size_t get_set_offset(const struct ebb_box_index *index, size_t column, size_t bin) {
    return (column * BIN_COUNT + bin) * index->words_per_set;
}

/* Toggles the bit of `node` in the sets of bins [min(from, to), max(from, to)). */
static void toggle_bits(const struct ebb_box_index *index, uint64_t *sets, uint32_t node,
                        uint8_t from, uint8_t to) {
    const size_t stride = index->words_per_set;
    for (size_t bin = EBB_MIN(from, to); bin < EBB_MAX(from, to); bin++) {
        sets[bin * stride + node / 64] ^= UINT64_C(1) << (node % 64);
    }
}

static struct bin_range get_bin_range(const struct ebb_box_index *index, size_t column,
                                      struct ebb_interval side) {
    return (struct bin_range){.first = find_bin(index, column, side.low),
                              .end = (uint8_t)(find_bin(index, column, side.high) + 1)};
}

static bool needs_rebinning(const struct ebb_box_index *index) {
    return index->update_count >= index->rebin_threshold;
}

/* If so, the next search rebuilds the sets. */
static bool are_sets_stale(const struct ebb_box_index *index) {
    return needs_rebinning(index) ||
           index->unsearched_count > index->node_count / REBUILD_COST_RATIO + BIN_COUNT;
}

static void update_bins(struct ebb_box_index *index, uint32_t node,
                        const struct ebb_interval *box) {
    const bool is_stale = are_sets_stale(index);
    for (uint32_t c = 0; c < index->column_count; c++) {
        struct bin_range *old = &index->bin_ranges[(size_t)node * index->column_count + c];
        if (is_stale) {
            *old = box != NULL ? full_range : empty_range;
            continue;
        }
        const struct bin_range range = box != NULL ? get_bin_range(index, c, box[c]) : empty_range;
        toggle_bits(index, index->starts + get_set_offset(index, c, 0), node, old->first,
                    range.first);
        toggle_bits(index, index->ends + get_set_offset(index, c, 0), node, old->end, range.end);
        *old = range;
    }
}

static struct ebb_interval *get_box(const struct ebb_box_index *index, size_t node) {
    return index->boxes + node * index->column_count;
}

static bool has_box(const struct ebb_box_index *index, size_t node) {
    return index->bin_ranges[node * index->column_count].end != 0;
}

void ebb_box_index_set(struct ebb_box_index *index, uint32_t node, const struct ebb_interval *box) {
    if (box != NULL) {
        memcpy(get_box(index, node), box, index->column_count * sizeof *box);
        index->update_count++;
    }
    index->unsearched_count++;
    update_bins(index, node, box);
}

static void compute_bin_edges(struct ebb_box_index *index, size_t column) {
    double sample[2 * MAX_SAMPLED_BOXES];
    size_t count = 0;
    const size_t stride = index->node_count / MAX_SAMPLED_BOXES + 1;
    for (size_t node = 0; node < index->node_count; node += stride) {
        if (has_box(index, node)) {
            sample[count++] = get_box(index, node)[column].low;
            sample[count++] = get_box(index, node)[column].high;
        }
    }
    gsl_sort(sample, 1, count);
    for (size_t bin = 0; bin < BIN_COUNT - 1 && count > 0; bin++) {
        index->edges[column * BIN_COUNT + bin] = sample[(bin + 1) * count / BIN_COUNT];
    }
}

/* Puts each node into one `starts` and one `ends` set, and accumulates the sets over the bins. */
static void rebuild_sets(struct ebb_box_index *index, size_t column) {
    const size_t stride = index->words_per_set;
    uint64_t *starts = index->starts + get_set_offset(index, column, 0);
    uint64_t *ends = index->ends + get_set_offset(index, column, 0);
    memset(starts, 0, BIN_COUNT * stride * sizeof *starts);
    memset(ends, 0, BIN_COUNT * stride * sizeof *ends);
    for (size_t node = 0; node < index->node_count; node++) {
        struct bin_range *range = &index->bin_ranges[node * index->column_count + column];
        if (range->end != 0) {
            *range = get_bin_range(index, column, get_box(index, node)[column]);
            starts[range->first * stride + node / 64] |= UINT64_C(1) << node % 64;
            ends[(range->end - 1U) * stride + node / 64] |= UINT64_C(1) << node % 64;
        }
    }
    for (size_t word = stride; word < BIN_COUNT * stride; word++) {
        const size_t mirrored_word = BIN_COUNT * stride - 1 - word;
        starts[word] |= starts[word - stride];
        ends[mirrored_word] |= ends[mirrored_word + stride];
    }
}

/* Stale bin edges only add false positives, so they can be recomputed rarely. */
static void recompute_bins(struct ebb_box_index *index) {
    for (uint32_t c = 0; c < index->column_count; c++) {
        compute_bin_edges(index, c);
    }
    index->rebin_threshold =
        EBB_MIN(4 * index->update_count, (size_t)MAX_UPDATES_PER_NODE * index->node_count);
    index->update_count = 0;
}

/* Stores in `set` the nodes whose box overlaps the query's bins. A `margin` of 1 excludes the
 * two boundary bins of each predicate. */
EBB_VECTORISED static void intersect_sets(const struct ebb_box_index *index,
                                          struct ebb_range_query query, int margin,
                                          uint64_t *restrict set) {
    const size_t words_per_set = index->words_per_set;
    memcpy(set, index->starts + get_set_offset(index, 0, BIN_COUNT - 1),
           words_per_set * sizeof *set);
    for (uint32_t p = 0; p < query.count; p++) {
        const struct ebb_predicate *predicate = &query.predicates[p];
        const uint32_t c = predicate->column;
        const int high = find_bin(index, c, predicate->high) - margin;
        const int low = find_bin(index, c, predicate->low) + margin;
        if (high < 0 || low >= BIN_COUNT) {
            memset(set, 0, words_per_set * sizeof *set);
            return;
        }
        const uint64_t *starts = index->starts + get_set_offset(index, c, (size_t)high);
        const uint64_t *ends = index->ends + get_set_offset(index, c, (size_t)low);
        for (size_t block = 0; block < words_per_set; block += EBB_BLOCK_WORDS) {
            for (size_t w = 0; w < EBB_BLOCK_WORDS; w++) {
                set[block + w] &= starts[block + w] & ends[block + w];
            }
        }
    }
}

/* May write EBB_LIST_SLACK elements past the returned count. */
EBB_VECTORISED static uint32_t list_members(const struct ebb_box_index *index, const uint64_t *set,
                                            uint32_t *nodes) {
    uint32_t count = 0;
    for (uint32_t w = 0; w < index->words_per_set; w++) {
        count += ebb_list_bits(set[w], w * 64, nodes + count);
    }
    return count;
}

const uint64_t *ebb_box_index_find_candidates(struct ebb_box_index *index,
                                              struct ebb_range_query query) {
    const bool is_stale = are_sets_stale(index);
    if (needs_rebinning(index)) {
        recompute_bins(index);
    }
    for (uint32_t c = 0; is_stale && c < index->column_count; c++) {
        rebuild_sets(index, c);
    }
    index->unsearched_count = 0;
    intersect_sets(index, query, 0, index->candidates);
    return index->candidates;
}

/* Only boxes that end in a boundary bin of the query need an exact test. */
uint32_t ebb_box_index_find_exact(struct ebb_box_index *index, struct ebb_range_query query,
                                  uint32_t *nodes) {
    ebb_box_index_find_candidates(index, query);
    intersect_sets(index, query, 1, index->boundary);
    for (size_t w = 0; w < index->words_per_set; w++) {
        index->boundary[w] ^= index->candidates[w];
    }
    const uint32_t count = list_members(index, index->boundary, nodes);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t misses = !ebb_box_intersects(get_box(index, nodes[i]), query);
        index->candidates[nodes[i] / 64] ^= misses << (nodes[i] % 64);
    }
    return list_members(index, index->candidates, nodes);
}
