/* Bit-level coding of a synopsis. Each function encodes, decodes or only counts bits, depending
 * on its coder, so the three modes share one definition. Decoding overwrites the arguments. */
#ifndef EBB_ALLOCATION_CODE_H
#define EBB_ALLOCATION_CODE_H

#include "query/grid.h"

/* A coder accesses up to this many bytes past the end of its code. */
constexpr size_t EBB_CODE_PADDING_BYTES = 8;

/* Decodes from `in`, or encodes to the zero-initialized `out`. If both are NULL, only counts
 * bits. */
struct ebb_coder {
    const uint8_t *in;
    uint8_t *out;
    size_t bits;
};

/* A column's span: `length` units from `start` units, where a unit is 2 to the `exponent`. */
struct ebb_frame {
    int exponent;
    int32_t start;
    uint32_t length;
};

/* Codes a value in [0, max_value]. */
uint32_t ebb_code_number(struct ebb_coder *coder, uint32_t value, uint32_t max_value);

/* Codes a value with a variable length that is shortest near 0. */
uint32_t ebb_code_gamma(struct ebb_coder *coder, uint32_t value);

/* Returns a tight frame that contains `span` and is coded in at most `bits` bits (at least
 * 26). */
struct ebb_frame ebb_frame_fit(struct ebb_interval span, size_t bits);
struct ebb_grid_axis ebb_frame_get_axis(struct ebb_frame frame);
void ebb_code_frame(struct ebb_coder *coder, struct ebb_frame *frame);

bool ebb_is_single_cell(const struct ebb_cell_range *box, uint32_t column_count);

/* Codes boxes `a` and `b` relative to their bounding box `parent`. If exactly one of them is a
 * single cell, it must be `a`. */
void ebb_code_split(struct ebb_coder *coder, const struct ebb_cell_range *parent,
                    struct ebb_cell_range *a, struct ebb_cell_range *b, uint32_t column_count);

#endif
