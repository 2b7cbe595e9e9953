#include "experiment/machine.h"

#include "base/files.h"

#include <ebbsim/text.h>

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Returns the positive number that follows `label` in the file, or INFINITY for anything else, such
 * as "max". */
static double read_limit(struct ebb_arena *arena, const char *directory, const char *file,
                         const char *label) {
    const char *found =
        strstr(ebb_read_file_head(arena, ebb_join_path(arena, directory, file)), label);
    const double limit = found != NULL ? strtod(found + strlen(label), NULL) : 0;
    return limit > 0 ? limit : INFINITY;
}

static void limit_memory(struct ebb_machine_limits *machine, double bytes,
                         const char *limit_source) {
    if (bytes < machine->max_memory) {
        machine->max_memory = bytes;
        machine->limit_source = limit_source;
    }
}

static void limit_cores(struct ebb_machine_limits *machine, double quota, double period) {
    if (isfinite(quota) && isfinite(period)) {
        machine->cores = (unsigned)fmin(machine->cores, ceil(quota / period));
    }
}

static double read_usage(struct ebb_arena *arena, const char *directory, const char *file,
                         const char *label) {
    const double bytes = read_limit(arena, directory, file, label);
    return isfinite(bytes) ? bytes : 0;
}

/* Returns the group's memory usage without its page cache, which the kernel can reclaim. */
static double read_unreclaimable_memory(struct ebb_arena *arena, const char *directory) {
    const double v1_usage = read_usage(arena, directory, "memory.usage_in_bytes", "");
    const char *prefix = v1_usage > 0 ? "total_" : "";
    const double cache =
        read_usage(arena, directory, "memory.stat", ebb_format(arena, "\n%sactive_file ", prefix)) +
        read_usage(arena, directory, "memory.stat",
                   ebb_format(arena, "\n%sinactive_file ", prefix));
    return fmax(v1_usage + read_usage(arena, directory, "memory.current", "") - cache, 0);
}

/* Reads the files of both cgroup v1 and v2; a directory has only one of the two sets. */
static void apply_cgroup_limits(struct ebb_machine_limits *machine, struct ebb_arena *arena,
                                const char *directory) {
    const double memory = fmin(read_limit(arena, directory, "memory.max", ""),
                               read_limit(arena, directory, "memory.limit_in_bytes", ""));
    limit_memory(machine, memory, "the control group");
    /* Above memory.high the kernel throttles the group but does not kill it. */
    const double budget = fmin(memory, read_limit(arena, directory, "memory.high", ""));
    machine->free_memory =
        fmin(machine->free_memory, fmax(budget - read_unreclaimable_memory(arena, directory), 0));
    limit_cores(machine, read_limit(arena, directory, "cpu.max", ""),
                read_limit(arena, directory, "cpu.max", " "));
    limit_cores(machine, read_limit(arena, directory, "cpu.cfs_quota_us", ""),
                read_limit(arena, directory, "cpu.cfs_period_us", ""));
}

/* Each line of /proc/self/cgroup is ID:CONTROLLERS:PATH. The limits of PATH and of all its
 * ancestors apply. */
static void apply_cgroup_hierarchy(struct ebb_machine_limits *machine, struct ebb_arena *arena,
                                   const char *root) {
    char *lines = ebb_read_file_head(arena, ebb_join_path(arena, root, "proc/self/cgroup"));
    for (char *line = strsep(&lines, "\n"); line != NULL; line = strsep(&lines, "\n")) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        for (char *end = line != NULL ? strchr(line, '\0') : NULL; end != NULL;
             end = strrchr(line, '/')) {
            *end = '\0';
            apply_cgroup_limits(
                machine, arena,
                ebb_format(arena, "%s/sys/fs/cgroup/%s%s", root, controllers, line));
        }
    }
}

static double get_resource_limit(__rlimit_resource_t resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? (double)limit.rlim_cur
               : INFINITY;
}

struct ebb_machine_limits ebb_read_machine_limits(const char *root) {
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_machine_limits machine = {
        .cores = (unsigned)omp_get_num_procs(),
        .free_memory = 1024 * read_limit(arena, root, "proc/meminfo", "MemAvailable:"),
        .max_memory = 1024 * read_limit(arena, root, "proc/meminfo", "MemTotal:"),
        .limit_source = "this machine",
    };
    /* Respect Slurm's allocation even if the cluster does not bind tasks to cores. */
    const char *allocated_cores = getenv("SLURM_CPUS_ON_NODE");
    if (allocated_cores != NULL) {
        limit_cores(&machine, fmax(strtod(allocated_cores, NULL), 1), 1);
    }
    apply_cgroup_hierarchy(&machine, arena, root);
    limit_memory(&machine, get_resource_limit(RLIMIT_AS), "ulimit -v");
    limit_memory(&machine, get_resource_limit(RLIMIT_DATA), "ulimit -d");
    ebb_arena_destroy(arena);
    return machine;
}

unsigned ebb_count_idle_cores(const char *root, unsigned max_count) {
    constexpr int SAMPLE_COUNT = 3; /* so that a task that runs only briefly does not count */
    struct ebb_arena *arena = ebb_arena_create();
    long idle_count = 1;
    for (int i = 0; i < SAMPLE_COUNT && idle_count < max_count; i++) {
        usleep(i > 0 ? 1000 : 0);
        /* The fourth field is "runnable/total", and the runnable tasks include this one. */
        const char *line = ebb_read_file_head(arena, ebb_join_path(arena, root, "proc/loadavg"));
        const char *field = memrchr(line, ' ', strcspn(line, "/"));
        const long runnable_count = field != NULL ? strtol(field, NULL, 10) : 1;
        const long count = sysconf(_SC_NPROCESSORS_ONLN) - (runnable_count - 1);
        idle_count = EBB_MAX(idle_count, count);
    }
    ebb_arena_destroy(arena);
    return (unsigned)EBB_MAX(EBB_MIN(idle_count, max_count), 1);
}

const char *ebb_format_memory_size(struct ebb_arena *arena, double bytes) {
    if (bytes >= 1e12) {
        return ebb_format(arena, "%.1f TB", bytes / 1e12);
    }
    return bytes >= 1e9 ? ebb_format(arena, "%.1f GB", bytes / 1e9)
                        : ebb_format(arena, "%.0f MB", ceil(bytes / 1e6));
}
