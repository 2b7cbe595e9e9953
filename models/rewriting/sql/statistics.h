/* The statistical aggregates, as PostgreSQL defines them, and the power sums that each needs. */
#ifndef EBB_REWRITING_STATISTICS_H
#define EBB_REWRITING_STATISTICS_H

#include <stddef.h>

enum moment {
    MOMENT_N,
    MOMENT_Y,
    MOMENT_X,
    MOMENT_YY,
    MOMENT_XX,
    MOMENT_XY,
    MOMENT_COUNT,
};

/* Exponents of y and x for each moment. A univariate statistic uses its argument as both. */
extern const int ebb_moment_powers[MOMENT_COUNT][2];

/* The count, the means, and the sums of products of deviations from them. */
struct central_moments {
    double n;
    double y;
    double x;
    double yy;
    double xx;
    double xy;
};

struct statistic {
    const char *name;
    int arguments;
    unsigned moments; /* bit mask of the required `enum moment` values */
    double (*value)(const struct central_moments *central_moments);
};

extern const struct statistic ebb_statistics[];
extern const size_t ebb_statistic_count;

/* Returns NULL if `name` is not a statistical aggregate. */
const struct statistic *ebb_find_statistic(const char *name);

#endif
