/* SQL values, and the row encoding used for both storage and messages. */
#ifndef EBB_REWRITING_ROWS_H
#define EBB_REWRITING_ROWS_H

#include <ebbsim/memory.h>

#include <stdint.h>

/* TYPE_NONE denotes NULL for a value, and an unknown type for a column or expression. */
enum type {
    TYPE_NONE,
    TYPE_INTEGER,
    TYPE_REAL,
    TYPE_TEXT,
    TYPE_BLOB,
};

struct value {
    enum type type;
    uint32_t size; /* length of `bytes`, which is not NUL-terminated */
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
};

/* Encoded rows. Each cell is a tag byte followed by a variable-length payload. ebb_rows_add and
 * ebb_rows_append allocate `bytes` on the heap. */
struct rows {
    EBB_VECTOR(unsigned char) bytes;
    size_t count;
};

/* Decoded rows in row-major order. Text and blob cells point into the encoded buffer. */
struct grid {
    struct value *cells;
    size_t rows;
    size_t width;
};

static inline bool ebb_type_is_number(enum type type) {
    return type == TYPE_INTEGER || type == TYPE_REAL;
}

static inline struct value ebb_integer_value(int64_t integer) {
    return (struct value){.type = TYPE_INTEGER, .integer = integer};
}

static inline struct value ebb_real_value(double real) {
    return (struct value){.type = TYPE_REAL, .real = real};
}

static inline double ebb_value_to_double(struct value value) {
    return value.type == TYPE_INTEGER ? (double)value.integer : value.real;
}

struct value ebb_text_value(const char *text);

/* SQLite's order: NULL, numbers, text, blobs. */
int ebb_value_compare(struct value a, struct value b);

/* Formats `value` for output; NULL becomes the empty string. */
const char *ebb_sql_format_value(struct ebb_arena *arena, struct value value);

void ebb_rows_add(struct rows *rows, const struct value *row, size_t width);
void ebb_rows_append(struct rows *rows, const void *bytes, size_t size, size_t count);
void ebb_rows_free(struct rows *rows);

/* Decodes the row at `next`, and returns the start of the following one. */
const unsigned char *ebb_row_decode(const unsigned char *next, struct value *row, size_t width);

struct grid ebb_rows_decode(struct ebb_arena *arena, const struct rows *rows, size_t width);
int ebb_row_compare(const struct value *a, const struct value *b, size_t width);
void ebb_grid_sort(struct grid *grid);

#endif
