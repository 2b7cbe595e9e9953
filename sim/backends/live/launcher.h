/* Starting and ending the worker processes. On one machine they are forks of the coordinator. In a
 * Slurm allocation, `srun` starts an agent on each machine, which builds the same kernel and forks
 * that machine's workers. No process outlives its parent or its control connection. */
#ifndef EBB_BACKENDS_LIVE_LAUNCHER_H
#define EBB_BACKENDS_LIVE_LAUNCHER_H

#include "backends/live/config.h"

#include <sys/types.h>

struct ebb_launcher {
    int listener;               /* a listening TCP socket, which the caller takes over */
    EBB_VECTOR(pid_t) children; /* the workers by index, or `srun`; 0 once reaped */
    bool is_remote;
};

/* Without `agent_command`, forks the workers and listens on loopback. Otherwise runs that command
 * on `machine_count` machines, and listens on every interface. */
[[nodiscard]] bool ebb_launch_workers(struct ebb_launcher *launcher,
                                      const struct ebb_live_config *config,
                                      const char *const *agent_command, uint32_t machine_count,
                                      struct ebb_error *error);

/* If child `index` has ended, returns how, as in "was killed (Segmentation fault)". Else NULL. */
const char *ebb_poll_child(struct ebb_launcher *launcher, struct ebb_arena *arena, size_t index);

/* Waits for all children, after ending them if `is_forced`. Returns whether all exited with 0. */
bool ebb_reap_children(struct ebb_launcher *launcher, bool is_forced);

/* The agent: reads the run's key, process count and port from standard input, and runs its
 * machine's workers to their end. */
[[nodiscard]] bool ebb_run_live_agent(struct ebb_live_config *config, struct ebb_error *error);

#endif
