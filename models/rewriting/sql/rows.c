#include "sql/rows.h"

#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Tags 1 to 8 denote an integer of that many bytes. */
enum value_tag {
    TAG_NULL = 0,
    TAG_REAL = 9,
    TAG_LONG_TEXT,
    TAG_LONG_BLOB,
    TAG_SHORT_BLOB,
    TAG_SHORT_TEXT, /* the tag is TAG_SHORT_TEXT + length */
};

/* Bytes of an encoded value, excluding text and blob contents. */
constexpr size_t MAX_VALUE_HEADER_BYTES = 9;

struct value ebb_text_value(const char *text) {
    return (struct value){.type = TYPE_TEXT, .size = (uint32_t)strlen(text), .bytes = text};
}

static long double to_long_double(struct value number) {
    return number.type == TYPE_INTEGER ? (long double)number.integer : number.real;
}

int ebb_value_compare(struct value a, struct value b) {
    if (ebb_type_is_number(a.type) && ebb_type_is_number(b.type)) {
        return EBB_ORDER(to_long_double(a), to_long_double(b));
    }
    if (a.type != b.type || a.type == TYPE_NONE) {
        return EBB_ORDER(a.type, b.type);
    }
    const int order = memcmp(a.bytes, b.bytes, EBB_MIN(a.size, b.size));
    return order != 0 ? order : EBB_ORDER(a.size, b.size);
}

const char *ebb_sql_format_value(struct ebb_arena *arena, struct value value) {
    switch (value.type) {
    case TYPE_NONE:
        return "";
    case TYPE_INTEGER:
        return ebb_format(arena, "%" PRId64, value.integer);
    case TYPE_REAL:
        if (isinf(value.real)) {
            return value.real > 0 ? "Inf" : "-Inf";
        }
        return ebb_format(arena, "%s", ebb_digits(value.real).text);
    default:
        return ebb_format(arena, "%.*s", (int)value.size, value.bytes);
    }
}

static unsigned char *encode_integer(unsigned char *next, int64_t integer) {
    const int size = (71 - __builtin_clrsbll(integer)) / 8;
    const uint64_t bits = htole64((uint64_t)integer);
    *next++ = (unsigned char)size;
    memcpy(next, &bits, sizeof bits);
    return next + size;
}

static unsigned char *encode_bytes(unsigned char *next, const struct value *value) {
    if (value->type == TYPE_TEXT && value->size <= UINT8_MAX - TAG_SHORT_TEXT) {
        *next++ = (unsigned char)(TAG_SHORT_TEXT + value->size);
    } else if (value->size <= UINT8_MAX && value->type == TYPE_BLOB) {
        *next++ = TAG_SHORT_BLOB;
        *next++ = (unsigned char)value->size;
    } else {
        *next++ = value->type == TYPE_TEXT ? TAG_LONG_TEXT : TAG_LONG_BLOB;
        next = mempcpy(next, &value->size, sizeof value->size);
    }
    return value->size > 0 ? mempcpy(next, value->bytes, value->size) : next;
}

void ebb_rows_add(struct rows *rows, const struct value *row, size_t width) {
    size_t max_bytes = rows->bytes.count + width * MAX_VALUE_HEADER_BYTES;
    for (size_t i = 0; i < width; i++) {
        max_bytes += row[i].size;
    }
    EBB_RESERVE(NULL, rows->bytes, max_bytes);
    unsigned char *next = rows->bytes.items + rows->bytes.count;
    for (const struct value *value = row; value < row + width; value++) {
        if (value->type == TYPE_INTEGER) {
            next = encode_integer(next, value->integer);
        } else if (value->type == TYPE_REAL) {
            *next = TAG_REAL;
            next = mempcpy(next + 1, &value->real, sizeof value->real);
        } else if (value->type == TYPE_NONE) {
            *next++ = TAG_NULL;
        } else {
            next = encode_bytes(next, value);
        }
    }
    rows->bytes.count = (size_t)(next - rows->bytes.items);
    rows->count++;
}

void ebb_rows_append(struct rows *rows, const void *bytes, size_t size, size_t count) {
    if (size > 0) {
        EBB_RESERVE(NULL, rows->bytes, rows->bytes.count + size);
        memcpy(rows->bytes.items + rows->bytes.count, bytes, size);
        rows->bytes.count += size;
        rows->count += count;
    }
}

void ebb_rows_free(struct rows *rows) {
    free(rows->bytes.items);
    *rows = (struct rows){};
}

static const unsigned char *decode_bytes(const unsigned char *next, unsigned tag,
                                         struct value *value) {
    value->type = tag == TAG_LONG_BLOB || tag == TAG_SHORT_BLOB ? TYPE_BLOB : TYPE_TEXT;
    if (tag >= TAG_SHORT_TEXT) {
        value->size = tag - TAG_SHORT_TEXT;
    } else if (tag == TAG_SHORT_BLOB) {
        value->size = *next++;
    } else {
        memcpy(&value->size, next, sizeof value->size);
        next += sizeof value->size;
    }
    value->bytes = (const char *)next;
    return next + value->size;
}

const unsigned char *ebb_row_decode(const unsigned char *next, struct value *row, size_t width) {
    for (struct value *value = row; value < row + width; value++) {
        const unsigned tag = *next++;
        if (tag == TAG_NULL) {
            *value = (struct value){};
        } else if (tag < TAG_REAL) {
            uint64_t bits = next[tag - 1] > INT8_MAX ? UINT64_MAX : 0;
            for (unsigned i = tag; i-- > 0;) {
                bits = bits << 8 | next[i];
            }
            *value = ebb_integer_value((int64_t)bits);
            next += tag;
        } else if (tag == TAG_REAL) {
            *value = ebb_real_value(0);
            memcpy(&value->real, next, sizeof value->real);
            next += sizeof value->real;
        } else {
            next = decode_bytes(next, tag, value);
        }
    }
    return next;
}

struct grid ebb_rows_decode(struct ebb_arena *arena, const struct rows *rows, size_t width) {
    const struct grid grid = {EBB_NEW(arena, struct value, rows->count * width), rows->count,
                              width};
    ebb_row_decode(rows->bytes.items, grid.cells, rows->count * width);
    return grid;
}

int ebb_row_compare(const struct value *a, const struct value *b, size_t width) {
    int order = 0;
    for (size_t i = 0; i < width && order == 0; i++) {
        order = ebb_value_compare(a[i], b[i]);
    }
    return order;
}

static int compare_rows(const void *a, const void *b, void *width) {
    return ebb_row_compare(a, b, *(const size_t *)width);
}

void ebb_grid_sort(struct grid *grid) {
    qsort_r(grid->cells, grid->rows, grid->width * sizeof *grid->cells, compare_rows, &grid->width);
}
