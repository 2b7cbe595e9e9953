#include "window.h"

#include "grid.h"

#include <ebbsim/vector.h>

constexpr size_t CACHE_LINE_BYTES = 64;
/* The cells of one chunk of rows and a column's axis fill a cache line. */
constexpr uint32_t CHUNK_VECTORS = 3;
constexpr uint32_t CHUNK_ROWS = CHUNK_VECTORS * EBB_GRID_LANES;
constexpr uint32_t MAX_PREFETCHED_ROWS = 64;
/* The positions of a column's values leave the first and the last cell empty, for the ends of
 * ranges that lie outside their span. */
constexpr double MARGIN_POSITIONS = 1.5 * 256;

/* A value is quantized to a 16-bit position. Vectors of its high bytes, the cells, rule out most
 * rows, and the low byte decides nearly all others, so the values are rarely compared. */
struct column {
    double origin;
    double scale;    /* positions per unit */
    uint8_t cells[]; /* padded to whole chunks; the low bytes are half a column further */
};

/* Monotonic, so a value is inside a range if its position is strictly between those of the ends. */
static int_vector get_positions(const struct column *column, double low, double high) {
    return quantize_range(low, high, column->origin, column->scale, UINT16_MAX);
}

static size_t get_column_size(uint32_t row_count) {
    return 2 *
           (sizeof(struct column) + (size_t)(row_count + CHUNK_ROWS - 1) / CHUNK_ROWS * CHUNK_ROWS);
}

static const struct column *get_column(const struct ebb_row_window *window, size_t column) {
    return (const struct column *)(window->cells + column * window->column_bytes);
}

static const double *get_values(const struct ebb_row_window *window, size_t column) {
    return window->values + column * window->row_count;
}

size_t ebb_row_window_get_size(uint32_t column_count, uint32_t count) {
    const size_t size = column_count * (get_column_size(count) + sizeof(double) * count);
    return (size + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
}

struct ebb_row_window ebb_row_window_create(void *buffer, struct ebb_readings rows) {
    if (rows.count == 0) {
        return (struct ebb_row_window){};
    }
    const size_t column_bytes = get_column_size(rows.count);
    unsigned char *cells = buffer;
    double *values = (double *)(cells + rows.columns * column_bytes);
    struct ebb_interval box[EBB_ALLOCATION_MAX_COLUMNS];
    ebb_readings_bounds(rows, box);
    for (size_t c = 0; c < rows.columns; c++) {
        const double scale = (UINT16_MAX - 2 * MARGIN_POSITIONS) / (box[c].high - box[c].low);
        const struct column axis =
            isnormal(scale) ? (struct column){box[c].low - MARGIN_POSITIONS / scale, scale}
                            : (struct column){box[c].low, 0};
        struct column *column = (struct column *)(cells + c * column_bytes);
        *column = axis;
        for (uint32_t r = 0; r < rows.count; r++) {
            const double value = ebb_readings_get_row(rows, r)[c];
            const int position = get_positions(&axis, value, value)[0];
            values[c * rows.count + r] = value;
            column->cells[r] = (uint8_t)(position >> 8);
            column->cells[column_bytes / 2 + r] = (uint8_t)position;
        }
    }
    return (struct ebb_row_window){.cells = cells,
                                   .values = values,
                                   .row_count = rows.count,
                                   .column_bytes = (uint32_t)column_bytes};
}

static void prefetch_column(const struct ebb_row_window *window, size_t column) {
    ebb_prefetch(get_column(window, column));
    ebb_prefetch(get_column(window, column)->cells + window->column_bytes / 2);
}

static void prefetch_values(const struct ebb_row_window *window, size_t column) {
    const uint32_t row_count = EBB_MIN(window->row_count, MAX_PREFETCHED_ROWS);
    for (uint32_t r = 0; r < row_count; r += CACHE_LINE_BYTES / sizeof(double)) {
        ebb_prefetch(get_values(window, column) + r);
    }
}

void ebb_row_window_prefetch(const struct ebb_row_window *window, struct ebb_range_query query,
                             const struct ebb_range_aggregate *aggregate) {
    if (window->row_count == 0) {
        return;
    }
    for (uint32_t p = 0; p < query.count; p++) {
        prefetch_column(window, query.predicates[p].column);
    }
    prefetch_values(window, aggregate->x);
}

/* One bit for each row of a chunk. */
struct chunk_matches {
    uint64_t possible; /* all its cells are within the ranges */
    uint64_t interior; /* none of its cells is that of a range's end */
};

EBB_INLINED struct chunk_matches filter_chunk(const struct ebb_row_window *window,
                                              struct ebb_range_query query, size_t first_row) {
    byte_vector gaps[CHUNK_VECTORS] = {};
    byte_vector is_at_end[CHUNK_VECTORS] = {};
    for (uint32_t p = 0; p < query.count; p++) {
        const struct column *column = get_column(window, query.predicates[p].column);
        const int_vector range =
            get_positions(column, query.predicates[p].low, query.predicates[p].high);
        const byte_vector high = broadcast_byte(range, sizeof range[0] + 1);
        const byte_vector width = high - broadcast_byte(range, 1);
        const byte_vector *cells = (const byte_vector *)(column->cells + first_row);
#pragma GCC unroll 3
        for (uint32_t v = 0; v < CHUNK_VECTORS; v++) {
            const byte_vector distance = high - cells[v];
            gaps[v] |= subtract_saturated(distance, width);
            is_at_end[v] |= (byte_vector)(distance == 0) | (byte_vector)(distance == width);
        }
    }
    struct chunk_matches matches = {};
#pragma GCC unroll 3
    for (uint32_t v = 0; v < CHUNK_VECTORS; v++) {
        matches.possible |= find_zero_lanes(gaps[v]) << v * EBB_GRID_LANES;
        matches.interior |= find_zero_lanes(is_at_end[v]) << v * EBB_GRID_LANES;
    }
    matches.possible &= get_low_bits(window->row_count - (uint32_t)first_row);
    return matches;
}

EBB_VECTORISED uint32_t ebb_row_window_filter_queries(const struct ebb_row_window *window,
                                                      const struct ebb_range_query *queries,
                                                      uint32_t *restrict indices, uint32_t count) {
    if (window->row_count == 0 || window->row_count > CHUNK_ROWS) {
        return count;
    }
    uint32_t *kept = indices;
    for (const uint32_t *index = indices; index < indices + count; index++) {
        *kept = *index;
        kept += filter_chunk(window, queries[*index], 0).possible != 0;
    }
    return (uint32_t)(kept - indices);
}

EBB_INLINED bool is_match(const struct ebb_row_window *window, struct ebb_range_query query,
                          size_t row) {
    for (uint32_t p = 0; p < query.count; p++) {
        const struct ebb_predicate *predicate = &query.predicates[p];
        const struct column *column = get_column(window, predicate->column);
        const int_vector range = get_positions(column, predicate->low, predicate->high);
        const int position =
            column->cells[row] << 8 | column->cells[window->column_bytes / 2 + row];
        if (position > range[0] && position < range[1]) {
            continue;
        }
        const double *value = get_values(window, predicate->column) + row;
        if (position < range[0] || position > range[1] || *value < predicate->low ||
            *value > predicate->high) {
            return false;
        }
    }
    return true;
}

EBB_VECTORISED void ebb_row_window_execute(const struct ebb_row_window *window,
                                           struct ebb_range_query query,
                                           const struct ebb_range_aggregate *aggregate,
                                           uint32_t first_row,
                                           struct ebb_partial *restrict partial) {
    struct ebb_partial result = {};
    if (window->row_count == 0) {
        *partial = result;
        return;
    }
    const enum ebb_range_function function = aggregate->function;
    const double *x = get_values(window, aggregate->x);
    const double *y = function == EBB_RANGE_CORRELATION ? get_values(window, aggregate->y) : x;
    for (size_t chunk = 0; chunk < window->row_count; chunk += CHUNK_ROWS) {
        const struct chunk_matches matches = filter_chunk(window, query, chunk);
        uint64_t rows = matches.possible;
        if (first_row > chunk) {
            rows &= ~get_low_bits(first_row - (uint32_t)chunk);
        }
        for (uint64_t bits = rows & ~matches.interior; bits != 0; bits &= bits - 1) {
            const int bit = __builtin_ctzll(bits);
            rows ^= (uint64_t)!is_match(window, query, chunk + (size_t)bit) << bit;
        }
        for (; rows != 0; rows &= rows - 1) {
            const size_t row = chunk + (size_t)__builtin_ctzll(rows);
            ebb_partial_add(&result, x[row], y[row], function);
        }
    }
    *partial = result;
}
