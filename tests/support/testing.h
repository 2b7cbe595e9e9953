/* Includes cmocka after the headers that it requires. */
#ifndef EBB_TESTS_TESTING_H
#define EBB_TESTS_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **)

/* Like cmocka's assertions, but static analysis sees that nothing runs after a failure. */
#define require_that(condition, ...)                                                               \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_near(value, expected, tolerance)                                                    \
    do {                                                                                           \
        const double near_value = (value);                                                         \
        const double near_expected = (expected);                                                   \
        require_that(fabs(near_value - near_expected) <= (tolerance), "%s is %.12g, not %.12g",    \
                     #value, near_value, near_expected);                                           \
    } while (0)

#define assert_contains(text, substring)                                                           \
    require_that(strstr(text, substring) != NULL, "\"%s\" is not in:\n%s", substring, text)

#endif
