#include "code.h"

#include <ebbsim/vector.h>

#include <endian.h>
#include <string.h>

constexpr int LENGTH_BITS = 7;
constexpr int START_BITS = 29;
constexpr int CONSTANT_BITS = 20; /* precision of a constant column */
constexpr int COMMON_EXPONENT = 16;
constexpr int MIN_EXPONENT = -1000;

static inline uint64_t load_big_endian(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}

/* Returns the next `count` bits of the input, at most 32, without consuming them. */
static inline uint32_t peek_bits(const struct ebb_coder *coder, unsigned count) {
    const uint64_t word = load_big_endian(coder->in + coder->bits / 8) << coder->bits % 8;
    return (uint32_t)(word >> 32 << count >> 32);
}

/* Codes the low `count` bits of `value`, most significant first. */
static inline uint32_t code_bits(struct ebb_coder *coder, uint32_t value, unsigned count) {
    if (coder->in != NULL) {
        value = peek_bits(coder, count);
    } else if (coder->out != NULL) {
        uint8_t *bytes = coder->out + coder->bits / 8;
        const uint64_t bits = (uint64_t)value << 32 << (32 - count) >> coder->bits % 8;
        const uint64_t word = htobe64(load_big_endian(bytes) | bits);
        memcpy(bytes, &word, sizeof word);
    }
    coder->bits += count;
    return value;
}

static unsigned get_bit_length(uint32_t value) {
    return 63 - (unsigned)__builtin_clzll(2 * (uint64_t)value + 1);
}

/* Returns `condition ? a : b` without a branch, since coded bits are not predictable. */
static inline uint32_t select_value(bool condition, uint32_t a, uint32_t b) {
    return b ^ ((a ^ b) & -(uint32_t)condition);
}

/* Truncated binary coding: if max_value + 1 is not a power of two, small values use one bit
 * less. */
static inline uint32_t code_number(struct ebb_coder *coder, uint32_t value, uint32_t max_value) {
    const unsigned length = get_bit_length(max_value);
    const uint32_t short_code_count = (1U << length) - 1 - max_value;
    if (coder->in == NULL) {
        const bool is_short = value < short_code_count;
        code_bits(coder, value + select_value(is_short, 0, short_code_count), length - is_short);
        return value;
    }
    const uint32_t bits = peek_bits(coder, length);
    const bool is_short = bits < 2 * short_code_count;
    coder->bits += length - is_short;
    return select_value(is_short, bits / 2, bits - short_code_count);
}

uint32_t ebb_code_number(struct ebb_coder *coder, uint32_t value, uint32_t max_value) {
    return code_number(coder, value, max_value);
}

/* Elias's gamma code of the value plus one. */
uint32_t ebb_code_gamma(struct ebb_coder *coder, uint32_t value) {
    unsigned digits = 0;
    while (code_bits(coder, digits + 1 < get_bit_length(value + 1), 1)) {
        digits++;
    }
    return (1U << digits | code_bits(coder, value + 1, digits)) - 1;
}

/* Codes the bit length, the bits after the leading one, and the sign. */
static int32_t code_signed(struct ebb_coder *coder, int32_t value) {
    const uint32_t magnitude = (uint32_t)(value < 0 ? -value : value);
    const unsigned length = code_bits(coder, get_bit_length(magnitude), 5);
    if (length == 0) {
        return 0;
    }
    const uint32_t leading = 1U << (length - 1);
    const int32_t result = (int32_t)(leading | code_bits(coder, magnitude, length - 1));
    return code_bits(coder, value < 0, 1) ? -result : result;
}

void ebb_code_frame(struct ebb_coder *coder, struct ebb_frame *frame) {
    const bool common = frame->exponent >= -COMMON_EXPONENT && frame->exponent < COMMON_EXPONENT;
    if (code_bits(coder, common, 1)) {
        const uint32_t biased_exponent = (uint32_t)(frame->exponent + COMMON_EXPONENT);
        frame->exponent = (int)code_bits(coder, biased_exponent, 5) - COMMON_EXPONENT;
    } else {
        const uint32_t biased_exponent = (uint32_t)(frame->exponent - MIN_EXPONENT);
        frame->exponent = (int)code_bits(coder, biased_exponent, 11) + MIN_EXPONENT;
    }
    frame->start = code_signed(coder, frame->start);
    frame->length = code_bits(coder, frame->length, LENGTH_BITS);
}

/* Returns floor(value / 2^exponent), also where a negative quotient underflows to zero. */
static double floor_to_units(double value, int exponent) {
    const double units = floor(ldexp(value, -exponent));
    return units == 0 && value < 0 ? -1 : units;
}

struct ebb_frame ebb_frame_fit(struct ebb_interval span, size_t bits) {
    const double magnitude = fmax(fabs(span.low), fabs(span.high));
    if (magnitude == 0) {
        return (struct ebb_frame){};
    }
    int exponent = span.high > span.low ? ilogb(span.high - span.low) + 1 - LENGTH_BITS
                                        : ilogb(magnitude) - CONSTANT_BITS;
    exponent = EBB_MAX(exponent, EBB_MAX(ilogb(magnitude) - START_BITS, MIN_EXPONENT));
    for (;; exponent++) {
        const double start = floor_to_units(span.low, exponent);
        const double length = -floor_to_units(-span.high, exponent) - start;
        struct ebb_frame frame = {exponent, (int32_t)start, (uint32_t)length};
        /* If start and length are both even, the next exponent codes the same span in fewer
         * bits. */
        const bool lowest_terms = frame.start % 2 != 0 || frame.length % 2 != 0;
        struct ebb_coder counter = {};
        ebb_code_frame(&counter, &frame);
        if (lowest_terms && frame.length < 1U << LENGTH_BITS && counter.bits <= bits) {
            return frame;
        }
    }
}

struct ebb_grid_axis ebb_frame_get_axis(struct ebb_frame frame) {
    const double unit = ldexp(1, frame.exponent);
    const double start = frame.start;
    return ebb_grid_create_axis((struct ebb_interval){start * unit, (start + frame.length) * unit});
}

bool ebb_is_single_cell(const struct ebb_cell_range *box, uint32_t column_count) {
    for (uint32_t c = 0; c < column_count; c++) {
        if (box[c].low != box[c].high) {
            return false;
        }
    }
    return true;
}

/* Codes `cell` in [low, high] as its offset from `low`; the next function, from `high`. */
static inline uint32_t code_offset_from_low(struct ebb_coder *coder, uint32_t cell, uint32_t low,
                                            uint32_t high) {
    return low + code_number(coder, cell - low, high - low);
}

static inline uint32_t code_offset_from_high(struct ebb_coder *coder, uint32_t cell, uint32_t low,
                                             uint32_t high) {
    return high - code_number(coder, high - cell, high - low);
}

/* One column of a split. */
struct split {
    uint32_t parent_low;
    uint32_t parent_high;
    uint32_t a_low;
    uint32_t a_high;
    uint32_t b_low;
    uint32_t b_high;
};

/* Each bound of the parent equals that of one child, so only the other child's bound is coded. */
static inline void code_two_boxes(struct ebb_coder *coder, struct split *split) {
    const uint32_t low =
        code_offset_from_low(coder, split->a_low + split->b_low - split->parent_low,
                             split->parent_low, split->parent_high);
    const bool is_a_raised = code_bits(coder, split->a_low > split->b_low, low > split->parent_low);
    split->a_low = select_value(is_a_raised, low, split->parent_low);
    split->b_low = low + split->parent_low - split->a_low;

    const bool is_a_lowered = code_bits(coder, split->a_high < split->b_high, 1);
    const uint32_t high = code_offset_from_high(
        coder, split->a_high + split->b_high - split->parent_high,
        select_value(is_a_lowered, split->a_low, split->b_low), split->parent_high);
    split->a_high = select_value(is_a_lowered, high, split->parent_high);
    split->b_high = high + split->parent_high - split->a_high;
}

/* A bound of box b is that of the parent, and takes no bits, unless cell a is at that bound. */
static inline void code_cell_and_box(struct ebb_coder *coder, struct split *split) {
    const uint32_t low = split->parent_low;
    const uint32_t high = split->parent_high;
    const uint32_t cell = code_offset_from_low(coder, split->a_low, low, high);
    const bool is_at_low = cell == low;
    const bool is_at_high = cell == high;
    /* At most one holds. */
    const uint32_t offset = code_number(coder, split->b_low - low + high - split->b_high,
                                        select_value(is_at_low | is_at_high, high - low, 0));
    split->a_low = split->a_high = cell;
    split->b_low = low + select_value(is_at_low, offset, 0);
    split->b_high = high - select_value(is_at_high, offset, 0);
}

static inline void code_two_cells(struct ebb_coder *coder, struct split *split) {
    const bool is_a_above = code_bits(coder, split->a_low > split->b_low, 1);
    split->a_low = split->a_high = select_value(is_a_above, split->parent_high, split->parent_low);
    split->b_low = split->b_high = split->parent_low + split->parent_high - split->a_low;
}

/* Returns the coder's position afterwards. */
EBB_INLINED size_t code_split(struct ebb_coder coder, const struct ebb_cell_range *parent,
                              struct ebb_cell_range *a, struct ebb_cell_range *b,
                              uint32_t column_count) {
    uint32_t single_cell_count = 0;
    if (coder.in == NULL) {
        single_cell_count =
            (uint32_t)ebb_is_single_cell(a, column_count) + ebb_is_single_cell(b, column_count);
    }
    single_cell_count = code_number(&coder, single_cell_count, 2);
    for (size_t c = 0; c < column_count; c++) {
        struct split split = {parent[c].low, parent[c].high, a[c].low,
                              a[c].high,     b[c].low,       b[c].high};
        if (split.parent_low == split.parent_high) {
            split.a_low = split.a_high = split.b_low = split.b_high = split.parent_low;
        } else if (single_cell_count == 0) {
            code_two_boxes(&coder, &split);
        } else if (single_cell_count == 1) {
            code_cell_and_box(&coder, &split);
        } else {
            code_two_cells(&coder, &split);
        }
        if (coder.in != NULL) {
            a[c] = (struct ebb_cell_range){(uint8_t)split.a_low, (uint8_t)split.a_high};
            b[c] = (struct ebb_cell_range){(uint8_t)split.b_low, (uint8_t)split.b_high};
        }
    }
    return coder.bits;
}

/* Each of the three modes is compiled separately, without the tests of the mode. */
EBB_VECTORISED void ebb_code_split(struct ebb_coder *coder, const struct ebb_cell_range *parent,
                                   struct ebb_cell_range *a, struct ebb_cell_range *b,
                                   uint32_t column_count) {
    const size_t bits = coder->bits;
    if (coder->in != NULL) {
        coder->bits = code_split((struct ebb_coder){.in = coder->in, .bits = bits}, parent, a, b,
                                 column_count);
    } else if (coder->out != NULL) {
        coder->bits = code_split((struct ebb_coder){.out = coder->out, .bits = bits}, parent, a, b,
                                 column_count);
    } else {
        coder->bits = code_split((struct ebb_coder){.bits = bits}, parent, a, b, column_count);
    }
}
