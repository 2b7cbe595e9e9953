/* A worker process, which dispatches the events of its hosts as the real clock reaches them. */
#ifndef EBB_BACKENDS_LIVE_WORKER_H
#define EBB_BACKENDS_LIVE_WORKER_H

#include "backends/live/config.h"

#include <netinet/in.h>

/* Takes over the kernel, which has no back end state yet, and exits the process when the
 * coordinator stops it or disappears. An error is printed on standard error. */
[[noreturn]] void ebb_run_live_worker(const struct ebb_live_config *config, uint32_t worker_index,
                                      const struct sockaddr_in *coordinator);

#endif
