/* The CPU and memory limits of this process. */
#ifndef EBB_EXPERIMENT_MACHINE_H
#define EBB_EXPERIMENT_MACHINE_H

#include <ebbsim/memory.h>

struct ebb_machine_limits {
    unsigned cores;
    double free_memory;       /* bytes available to all concurrent runs together */
    double max_memory;        /* hard limit for one run, in bytes */
    const char *limit_source; /* what sets `max_memory`, such as "ulimit -v" */
};

/* Reads /proc and /sys under `root`, which is "" except in tests. */
struct ebb_machine_limits ebb_read_machine_limits(const char *root);

/* At most `max_count` and at least 1: the cores that no other process is running on. Threads that
 * share a core spend most of their time waiting for each other at barriers. */
unsigned ebb_count_idle_cores(const char *root, unsigned max_count);

/* Such as "1.5 GB". */
const char *ebb_format_memory_size(struct ebb_arena *arena, double bytes);

#endif
