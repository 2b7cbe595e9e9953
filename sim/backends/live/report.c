#include "backends/live/report.h"

#include "backends/live/protocol.h"
#include "kernel/cpu.h"
#include "kernel/records.h"
#include "kernel/trace.h"

#include <string.h>

/* Lists the `size` bytes at `words`. */
static void add_counters(struct ebb_counter_table *table, struct ebb_arena *arena, void *words,
                         size_t size) {
    if (words != NULL) {
        EBB_PUSH(arena, table->arrays, {words, size / sizeof(uint64_t), sizeof(uint64_t)});
    }
}

static void add_host_usage(struct ebb_counter_table *table, const struct ebb_kernel *kernel) {
    struct ebb_host_usage *usage = kernel->host_usage;
    void *const members[] = {&usage->cpu_time,   &usage->link_time,         &usage->sent.messages,
                             &usage->sent.bytes, &usage->received.messages, &usage->received.bytes};
    for (size_t i = 0; i < EBB_COUNT(members); i++) {
        EBB_PUSH(kernel->arena, table->arrays,
                 {members[i], kernel->platform->host_count, sizeof *usage});
    }
}

struct ebb_counter_table ebb_create_counter_table(struct ebb_kernel *kernel,
                                                  struct ebb_worker *worker) {
    struct ebb_arena *arena = kernel->arena;
    const size_t link_count = kernel->platform->link_count;
    ebb_register_worker(kernel, worker);
    struct ebb_counter_table table = {.links =
                                          EBB_NEW(arena, struct ebb_link_counters, link_count)};
    add_counters(&table, arena, &worker->callback_count, sizeof worker->callback_count);
    add_counters(&table, arena, worker->message_counts, sizeof worker->message_counts);
    /* Its two words are added without carry, which is exact up to 584 years of summed delay. */
    add_counters(&table, arena, &worker->total_delay, sizeof worker->total_delay);
    add_counters(&table, arena, &worker->retransmission_count, sizeof worker->retransmission_count);
    add_counters(&table, arena, worker->traffic, kernel->group_count * sizeof *worker->traffic);
    add_counters(&table, arena, table.links, link_count * sizeof *table.links);
    if (kernel->host_usage != NULL) {
        add_host_usage(&table, kernel);
    }
    /* A model's meters are listed for each of its groups; the first visit leaves them zero. */
    for (size_t i = 0; i < kernel->group_count; i++) {
        add_counters(&table, arena, kernel->groups[i].owner->meters,
                     kernel->platform->host_count * sizeof(struct ebb_meter));
    }
    return table;
}

static void report_record(void *control, const struct ebb_node_record *record, const void *data) {
    static const char too_long[] = "a note or log line is over the live limit of 512 MiB";
    const bool fits = record->size <= EBB_MAX_ENTRY_BYTES - sizeof(struct ebb_record_entry);
    const size_t size = fits ? record->size : sizeof too_long;
    if (record->type != EBB_RECORD_DISCARDED) {
        struct ebb_record_entry *entry =
            ebb_add_control_entry(control, EBB_ENTRY_RECORD, sizeof *entry + size);
        entry->time = record->time;
        entry->address = record->address;
        entry->type = fits ? record->type : EBB_RECORD_ABORT;
        entry->kind = record->kind;
        memcpy(entry->data, fits ? data : too_long, size);
    }
}

void ebb_report_records(struct ebb_control *control, struct ebb_worker *worker) {
    ebb_flush_records(worker->kernel, report_record, control);
}

static void report_node(struct ebb_control *control, const struct ebb_live_config *config,
                        uint32_t address, unsigned callbacks) {
    const struct ebb_node_group *group = ebb_get_node_group(config->kernel, address);
    for (uint32_t i = 0; i < config->mirrors.count; i++) {
        const struct ebb_mirror *mirror = &config->mirrors.items[i];
        if (mirror->group == group && (mirror->callbacks & callbacks) != 0) {
            struct ebb_node_value_entry *entry =
                ebb_add_control_entry(control, EBB_ENTRY_NODE_VALUE, sizeof *entry + mirror->size);
            entry->mirror = i;
            entry->index = ebb_index_of(address);
            memcpy(entry->value, config->read_node(config->kernel, mirror, entry->index),
                   mirror->size);
        }
    }
}

/* A meter is charged for a whole computation when it starts, and the coordinator has no CPUs from
 * which to correct that. `sign` is 1 to apply the correction at `kernel->now`, and -1 to undo it.
 */
static void correct_cpu_time(const struct ebb_live_config *config, uint32_t worker_index,
                             int64_t sign) {
    const struct ebb_kernel *kernel = config->kernel;
    for (uint32_t host = worker_index; kernel->is_metered && host < kernel->platform->host_count;
         host += config->process_count) {
        const struct ebb_cpu *cpu = &kernel->host_details[host].cpu;
        for (size_t i = 0; i < cpu->cores.count; i++) {
            const struct ebb_core *core = &cpu->cores.items[i];
            ebb_charge_cpu_time(kernel, host, core,
                                sign * ebb_get_uncharged_time(core, kernel->now));
        }
    }
}

static void move_counters(struct ebb_control *control, const struct ebb_counter_table *table) {
    struct ebb_counter_delta counter = {};
    for (size_t i = 0; i < table->arrays.count; i++) {
        const struct ebb_counter_array array = table->arrays.items[i];
        for (size_t j = 0; j < array.count; j++) {
            char *word = array.first + j * array.stride;
            memcpy(&counter.delta, word, sizeof counter.delta);
            if (counter.delta != 0) {
                memcpy(ebb_add_control_entry(control, EBB_ENTRY_COUNTER, sizeof counter), &counter,
                       sizeof counter);
                memset(word, 0, sizeof counter.delta);
            }
            counter.index++;
        }
    }
}

void ebb_report_snapshot(struct ebb_control *control, const struct ebb_live_config *config,
                         uint32_t worker_index, const struct ebb_counter_table *table,
                         unsigned callbacks) {
    const struct ebb_kernel *kernel = config->kernel;
    for (uint32_t host = worker_index; host < kernel->platform->host_count;
         host += config->process_count) {
        for (uint32_t i = kernel->host_node_offsets[host]; i < kernel->host_node_offsets[host + 1];
             i++) {
            report_node(control, config, kernel->host_nodes[i], callbacks);
        }
    }
    correct_cpu_time(config, worker_index, 1);
    move_counters(control, table);
    correct_cpu_time(config, worker_index, -1);
}

bool ebb_merge_counter(const struct ebb_counter_table *table, struct ebb_frame_entry entry) {
    const struct ebb_counter_delta *counter = entry.data;
    if (entry.size != sizeof *counter) {
        return false;
    }
    uint64_t index = counter->index;
    for (size_t i = 0; i < table->arrays.count; i++) {
        const struct ebb_counter_array array = table->arrays.items[i];
        if (index < array.count) {
            uint64_t value = 0;
            char *word = array.first + index * array.stride;
            memcpy(&value, word, sizeof value);
            value += counter->delta;
            memcpy(word, &value, sizeof value);
            return true;
        }
        index -= array.count;
    }
    return false;
}

bool ebb_merge_node_value(const struct ebb_live_config *config, struct ebb_frame_entry entry) {
    const struct ebb_node_value_entry *node = entry.data;
    if (entry.size < sizeof *node || node->mirror >= config->mirrors.count) {
        return false;
    }
    const struct ebb_mirror *mirror = &config->mirrors.items[node->mirror];
    if (entry.size != sizeof *node + mirror->size ||
        node->index >= mirror->group->addresses.count) {
        return false;
    }
    memcpy(mirror->values + node->index * mirror->stride, node->value, mirror->size);
    return true;
}

static bool is_valid_record(const struct ebb_kernel *kernel, const struct ebb_record_entry *record,
                            size_t size) {
    if (record->time < 0 || !ebb_is_node_address(kernel, record->address)) {
        return false;
    }
    switch (record->type) {
    case EBB_RECORD_NOTE:
        return true;
    case EBB_RECORD_TRACE:
        return kernel->trace != NULL && size == sizeof(struct ebb_trace_entry);
    case EBB_RECORD_LOG:
    case EBB_RECORD_ABORT:
    case EBB_RECORD_BAD_INPUT:
        return memchr(record->data, '\0', size) != NULL;
    default:
        return false;
    }
}

/* A record is queued as a timer whose `to` is its host, so that the heap keeps the order of one
 * host's simultaneous records. The timer's payload is the entry. */
bool ebb_merge_record(const struct ebb_kernel *kernel, struct ebb_record_queue *queue,
                      struct ebb_frame_entry entry) {
    const struct ebb_record_entry *record = entry.data;
    if (entry.size < sizeof *record ||
        !is_valid_record(kernel, record, entry.size - sizeof *record)) {
        return false;
    }
    struct ebb_event *event =
        ebb_create_event(&(struct ebb_event){.time = record->time,
                                             .to = ebb_get_node_host(kernel, record->address),
                                             .sequence_number = queue->sequence_number++,
                                             .size = entry.size,
                                             .type = EBB_EVENT_TIMER});
    memcpy(event + 1, record, entry.size);
    ebb_push_event(&queue->heap, event);
    return true;
}

void ebb_release_records(struct ebb_record_queue *queue, struct ebb_worker *worker, int64_t limit) {
    while (ebb_peek_event_time(&queue->heap) < limit) {
        struct ebb_event *event = ebb_pop_event(&queue->heap);
        const struct ebb_record_entry *record = (const void *)(event + 1);
        const size_t size = event->size - sizeof *record;
        worker->now = event->time;
        worker->host = event->to;
        memcpy(ebb_add_record(worker, record->address, record->type, record->kind, size),
               record->data, size);
        ebb_release_event(event);
    }
}
