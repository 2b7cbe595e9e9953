#include "kernel/usage.h"

#include "kernel/cpu.h"

constexpr size_t INLINE_LINK_COUNT = EBB_COUNT((struct ebb_host_usage){}.links);

static struct ebb_link_activity *get_activity(struct ebb_host_usage *usage, size_t index) {
    return index < INLINE_LINK_COUNT ? &usage->links[index]
                                     : &usage->further_links[index - INLINE_LINK_COUNT];
}

static struct ebb_link_activity *find_or_add_activity(struct ebb_host_usage *usage, uint32_t link) {
    for (size_t i = 0; i < usage->link_count; i++) {
        if (get_activity(usage, i)->link == link) {
            return get_activity(usage, i);
        }
    }
    if (usage->link_count >= INLINE_LINK_COUNT) {
        const size_t count = usage->link_count - INLINE_LINK_COUNT;
        EBB_VECTOR(struct ebb_link_activity) further = {usage->further_links, count, count};
        EBB_RESERVE(NULL, further, count + 1);
        usage->further_links = further.items;
    }
    struct ebb_link_activity *activity = get_activity(usage, usage->link_count++);
    *activity = (struct ebb_link_activity){.link = link};
    return activity;
}

/* A host's transmissions on one link follow each other, except on a fat pipe. */
void ebb_add_host_link_time(const struct ebb_kernel *kernel, struct ebb_link_charge charge) {
    if (!ebb_is_host_running(kernel, charge.host, charge.start_time)) {
        return;
    }
    struct ebb_host_usage *usage = &kernel->host_usage[charge.host];
    int64_t *busy_until = &find_or_add_activity(usage, charge.link)->busy_until;
    const int64_t start_time = kernel->platform->links[charge.link].is_fat_pipe
                                   ? charge.start_time
                                   : EBB_MAX(*busy_until, charge.start_time);
    const int64_t end_time = EBB_MIN(start_time + charge.duration, EBB_NEVER);
    *busy_until = EBB_MAX(*busy_until, end_time);
    usage->link_time += end_time - start_time;
}

void ebb_interrupt_transmissions(const struct ebb_kernel *kernel, uint32_t host, int64_t time) {
    struct ebb_host_usage *usage = &kernel->host_usage[host];
    for (size_t i = 0; i < usage->link_count; i++) {
        usage->link_time -= EBB_MAX(get_activity(usage, i)->busy_until - time, 0);
    }
    usage->link_count = 0;
}

struct ebb_consumption ebb_get_host_consumption(const struct ebb_kernel *kernel, uint32_t host,
                                                int64_t time) {
    struct ebb_host_usage *usage = &kernel->host_usage[host];
    int64_t link_time = usage->link_time;
    uint32_t busy_link_count = 0;
    for (size_t i = 0; i < usage->link_count; i++) {
        link_time -= EBB_MAX(get_activity(usage, i)->busy_until - time, 0);
        busy_link_count += get_activity(usage, i)->busy_until > time;
    }
    const struct ebb_cpu *cpu = &kernel->host_details[host].cpu;
    double cpu_time = (double)usage->cpu_time; /* the sum over stalled cores can exceed int64_t */
    uint32_t busy_core_count = 0;
    for (size_t i = 0; i < cpu->cores.count; i++) {
        cpu_time += (double)ebb_get_uncharged_time(&cpu->cores.items[i], time);
        busy_core_count += cpu->cores.items[i].busy_until > time;
    }
    const bool is_up = kernel->hosts[host].is_up;
    const int64_t up_time = (is_up ? time : kernel->host_outages[host].start) - usage->down_time;
    const struct ebb_platform_host *power = &kernel->platform->hosts[host];
    struct ebb_consumption consumption = {
        .cpu_seconds = cpu_time / 1e9,
        .idle = ebb_to_seconds(up_time) * power->idle_power,
        .computation = cpu_time / 1e9 * power->cpu_power,
        .transmission = ebb_to_seconds(link_time) * power->link_power,
        .power = is_up * power->idle_power + busy_core_count * power->cpu_power +
                 busy_link_count * power->link_power,
    };
    consumption.total = consumption.idle + consumption.computation + consumption.transmission;
    return consumption;
}
