/* A kernel without a back end, for the framing tests: 4 hosts with one node each, in 2 workers. */
#ifndef EBB_TESTS_LIVE_FIXTURE_H
#define EBB_TESTS_LIVE_FIXTURE_H

#include "backends/live/config.h"

constexpr uint32_t FIXTURE_PROCESS_COUNT = 2;

/* Has one mirror of the nodes' 8-byte states. It is allocated in `arena`. */
struct ebb_live_config *create_fixture(struct ebb_arena *arena);

#endif
