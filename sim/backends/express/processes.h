/* Dividing a platform into logical processes. A process is a host with its own links, or a shared
 * link. Processes that could affect each other within the lookahead are merged. */
#ifndef EBB_BACKENDS_EXPRESS_PROCESSES_H
#define EBB_BACKENDS_EXPRESS_PROCESSES_H

#include "backends/express/link_queue.h"

/* Partition p has the processes from `p * partition_size` on. */
struct ebb_process_map {
    const uint32_t *host_processes; /* NULL if host h is process h */
    uint32_t partition_count;
    uint32_t partition_size;
    uint64_t partition_scale; /* 2^63 / partition_size, rounded up */
    int64_t lookahead; /* the minimum delay between two processes; EBB_NEVER if there is one */
};

/* Sets every member of `timings`. It uses at most `max_partitions`. */
struct ebb_process_map ebb_map_processes(const struct ebb_platform *platform,
                                         struct ebb_link_timing *timings, uint32_t max_partitions);

static inline uint32_t ebb_get_host_process(const struct ebb_process_map *map, uint32_t host) {
    return map->host_processes != NULL ? map->host_processes[host] : host;
}

static inline uint32_t ebb_get_process_partition(const struct ebb_process_map *map,
                                                 uint32_t process) {
    return (uint32_t)((__uint128_t)(2 * (uint64_t)process) * map->partition_scale >> 64);
}

#endif
