#include "simulation/handovers.h"

#include "platform/association.h"
#include "platform/positions.h"
#include "simulation/trace_output.h"

void ebb_update_moving_host(struct ebb_run *run, uint32_t host) {
    int64_t next_time = EBB_NEVER;
    const bool is_up = run->kernel.hosts[host].is_up;
    if (ebb_update_association(&run->platform, host, run->kernel.now, is_up, &next_time)) {
        run->kernel.backend.reconnect_host(&run->kernel, host);
        if (is_up) {
            ebb_write_trace_association(run, host);
        }
    }
    ebb_schedule_global_event(
        run,
        (struct ebb_global_event){.time = next_time, .type = EBB_GLOBAL_MOVEMENT, .subject = host});
}

void ebb_start_moving_hosts(struct ebb_run *run) {
    if (run->platform.handovers != NULL) {
        const struct ebb_tier tier = run->platform.positions->moving_tier;
        for (uint32_t i = 0; i < tier.count; i++) {
            ebb_update_moving_host(run, tier.first + i);
        }
    }
}
