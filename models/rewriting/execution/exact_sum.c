#include "execution/exact_sum.h"

static void add_component(struct exact_sum *sum, double term) {
    int count = 0;
    for (int i = 0; i < sum->component_count; i++) {
        const struct double_double pair = ebb_two_sum(term, sum->components[i]);
        sum->components[count] = pair.low;
        count += pair.low != 0;
        term = pair.high;
    }
    if (count == MAX_SUM_COMPONENTS) { /* round the two smallest components */
        sum->components[1] += sum->components[0];
        count--;
        for (int i = 0; i < count; i++) {
            sum->components[i] = sum->components[i + 1];
        }
    }
    sum->components[count] = term;
    sum->component_count = count + (term != 0);
}

void ebb_exact_sum_update(struct exact_sum *sum, struct double_double term, int sign) {
    if (!isfinite(term.high)) {
        sum->infinite_counts[0] += term.high > 0 ? 0 : sign;
        sum->infinite_counts[1] += term.high < 0 ? 0 : sign;
        return;
    }
    add_component(sum, sign * term.high);
    if (term.low != 0) {
        add_component(sum, sign * term.low);
    }
}

struct double_double ebb_exact_sum_round(const struct exact_sum *sum) {
    struct double_double total = {(sum->infinite_counts[0] > 0 ? -INFINITY : 0.0) +
                                      (sum->infinite_counts[1] > 0 ? INFINITY : 0.0),
                                  0};
    for (int i = 0; i < sum->component_count; i++) {
        total = ebb_double_double_add(total, (struct double_double){sum->components[i], 0});
    }
    return total;
}
