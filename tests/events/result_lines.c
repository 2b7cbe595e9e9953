#include "result_lines.h"

const char *format_cell(const char *cell, double offset) {
    char *end = NULL;
    const double number = strtod(cell, &end);
    return end > cell && *end == '\0' ? ebb_format(get_test_arena(), "%.9g", number - offset)
                                      : cell;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

ebb_names read_result_lines(struct execution run, double start_time) {
    struct ebb_arena *arena = get_test_arena();
    const struct column numbers = read_table_column(run, "result_values.csv", "result");
    const struct column requests = read_table_column(run, "result_values.csv", "request");
    const struct column ends = read_table_column(run, "result_values.csv", "end");
    const struct column values = read_table_column(run, "result_values.csv", "value");
    ebb_names lines = {};
    for (size_t i = 0; i < numbers.count; i++) {
        const char *start = i > 0 && numbers.values[i] == numbers.values[i - 1]
                                ? lines.items[--lines.count]
                                : ebb_format(arena, "%s %s", requests.texts[i],
                                             format_cell(ends.texts[i], start_time));
        EBB_PUSH(arena, lines, ebb_format(arena, "%s %s", start, format_cell(values.texts[i], 0)));
    }
    return lines;
}

void sort_lines(ebb_names lines) {
    if (lines.count > 1) {
        qsort(lines.items, lines.count, sizeof *lines.items, compare_texts);
    }
}

void assert_same_lines(ebb_names found, ebb_names expected) {
    sort_lines(found);
    sort_lines(expected);
    for (size_t i = 0; i < EBB_MIN(found.count, expected.count); i++) {
        assert_string_equal(found.items[i], expected.items[i]);
    }
    assert_int_equal(found.count, expected.count);
}
