#include "simulation/host_report.h"

#include "kernel/battery.h"
#include "simulation/output_files.h"

static double get_depletion_time(const struct ebb_kernel *kernel, uint32_t host) {
    return kernel->host_usage[host].is_depleted ? ebb_to_seconds(kernel->host_outages[host].start)
                                                : NAN;
}

struct ebb_energy_totals ebb_sum_host_energy(const struct ebb_run *run) {
    const struct ebb_kernel *kernel = &run->kernel;
    struct ebb_energy_totals totals = {.first_depletion = NAN};
    for (uint32_t host = 0; host < run->platform.host_count; host++) {
        totals.energy += ebb_get_host_consumption(kernel, host, kernel->now).total;
        totals.depleted_count += kernel->host_usage[host].is_depleted;
        totals.first_depletion = fmin(totals.first_depletion, get_depletion_time(kernel, host));
    }
    return totals;
}

void ebb_write_host_table(struct ebb_run *run) {
    static const char *const columns[] = {"host",
                                          "messages",
                                          "bytes",
                                          "received_messages",
                                          "received_bytes",
                                          "cpu_time",
                                          "energy",
                                          "computation_energy",
                                          "transmission_energy",
                                          "idle_energy",
                                          "battery",
                                          "battery_remaining",
                                          "depletion_time",
                                          NULL};
    const struct ebb_kernel *kernel = &run->kernel;
    struct ebb_table *table = ebb_open_system_table(run, "hosts", columns);
    for (uint32_t host = 0; host < run->platform.host_count; host++) {
        const struct ebb_host_usage *usage = &kernel->host_usage[host];
        const struct ebb_consumption used = ebb_get_host_consumption(kernel, host, kernel->now);
        const double capacity = run->platform.hosts[host].battery_capacity;
        const double values[] = {
            (double)usage->sent.messages,
            (double)usage->sent.bytes,
            (double)usage->received.messages,
            (double)usage->received.bytes,
            used.cpu_seconds,
            used.total,
            used.computation,
            used.transmission,
            used.idle,
            isinf(capacity) ? NAN : capacity,
            isinf(capacity) ? NAN : ebb_get_remaining_energy(kernel, host, kernel->now),
            get_depletion_time(kernel, host),
        };
        ebb_table_text(table, ebb_host_name(run, host));
        ebb_table_numbers(table, values, EBB_COUNT(values));
    }
}
