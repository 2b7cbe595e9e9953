/* Results as lines of text, to compare them with those of a reference in any order. */
#ifndef EBB_TESTS_EVENTS_RESULT_LINES_H
#define EBB_TESTS_EVENTS_RESULT_LINES_H

#include "support/program.h"

/* Subtracts `offset` from a number and rounds it to nine digits. Other cells are unchanged. */
const char *format_cell(const char *cell, double offset);

/* Returns "REQUEST TIME OUTPUT..." for each result, where TIME is its end minus `start_time`. */
ebb_names read_result_lines(struct execution run, double start_time);

void sort_lines(ebb_names lines);
void assert_same_lines(ebb_names found, ebb_names expected);

#endif
