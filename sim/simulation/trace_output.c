#include "simulation/trace_output.h"

#include "simulation/output_files.h"

#include <inttypes.h>

enum column {
    EVENT,
    MESSAGE,
    KIND,
    FROM_NODE,
    TO_NODE,
    FROM_HOST,
    TO_HOST,
    BYTES,
    LINK,
    DETAIL,
    COLUMN_COUNT,
};

static const char *const drop_reasons[] = {
    [EBB_DELIVERED] = "",
    [EBB_DROPPED_BUFFER_FULL] = "buffer full",
    [EBB_DROPPED_LOSS] = "lost",
    [EBB_DROPPED_PARTITION] = "partition",
    [EBB_DROPPED_LINK_DOWN] = "route failed",
    [EBB_DROPPED_SENDER_CRASHED] = "sender crashed",
    [EBB_DROPPED_FORWARDER_DOWN] = "forwarder down",
    [EBB_DROPPED_RECEIVER_DOWN] = "receiver down",
};

void ebb_start_trace_output(struct ebb_run *run) {
    static const char *const columns[] = {"time",      "event",   "message",   "kind",
                                          "from_node", "to_node", "from_host", "to_host",
                                          "bytes",     "link",    "detail",    NULL};
    if (run->kernel.trace != NULL && run->request->trace_format == EBB_TRACE_CSV) {
        run->trace_table = ebb_open_system_table(run, "trace", columns);
    }
}

static void write_row(struct ebb_run *run, const char *const cells[COLUMN_COUNT]) {
    ebb_table_number(run->trace_table, ebb_run_now(run));
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        ebb_table_text(run->trace_table, cells[i]);
    }
}

static const char *format_node(struct ebb_arena *arena, const struct ebb_run *run,
                               uint32_t address) {
    const struct ebb_node_group *group = ebb_get_node_group(&run->kernel, address);
    return ebb_format(arena, "%s.%s[%u]", group->owner->name, group->role.name,
                      ebb_index_of(address));
}

static void print_line(const struct ebb_run *run, enum ebb_trace_event type,
                       const char *const cells[COLUMN_COUNT]) {
    FILE *log = run->request->log;
    const bool is_send = type == EBB_TRACE_SEND;
    fprintf(log, "%.9f %s %s", ebb_run_now(run), cells[is_send ? FROM_NODE : TO_NODE],
            cells[EVENT]);
    if (type == EBB_TRACE_TIMER) {
        fprintf(log, " %s\n", cells[DETAIL]);
    } else if (is_send) {
        fprintf(log, " %s to %s, %s bytes\n", cells[KIND], cells[TO_NODE], cells[BYTES]);
    } else {
        fprintf(log, " %s from %s%s%s%s%s\n", cells[KIND], cells[FROM_NODE],
                type == EBB_TRACE_DROP ? ": " : "", cells[DETAIL],
                cells[LINK] != NULL ? " at link " : "", cells[LINK] != NULL ? cells[LINK] : "");
    }
}

void ebb_write_trace_entry(struct ebb_run *run, const struct ebb_trace_entry *entry) {
    const struct ebb_event *event = &entry->event;
    struct ebb_arena *arena = ebb_arena_create();
    char kind_buffer[16];
    const char *cells[COLUMN_COUNT] = {
        [EVENT] = ebb_trace_event_names[entry->type],
        [TO_NODE] = format_node(arena, run, event->to),
        [TO_HOST] = ebb_host_name(run, ebb_host_of(run, event->to)),
    };
    if (ebb_is_message(event)) {
        cells[MESSAGE] = ebb_format(arena, "m%u.%u", event->from, event->sequence_number);
        cells[KIND] =
            ebb_format_kind(ebb_get_node_group(&run->kernel, event->to),
                            event->type == EBB_EVENT_ACK ? EBB_ACK_KIND : event->kind, kind_buffer);
        cells[FROM_NODE] = format_node(arena, run, event->from);
        cells[FROM_HOST] = ebb_host_name(run, ebb_host_of(run, event->from));
        cells[BYTES] = ebb_format(arena, "%u", event->wire_bytes);
        cells[LINK] = entry->link != EBB_NO_LINK
                          ? ebb_get_link_names(&run->platform, entry->link).link
                          : NULL;
        cells[DETAIL] = entry->type != EBB_TRACE_SEND ? drop_reasons[event->status] : "";
    } else {
        cells[DETAIL] =
            ebb_format(arena, "%" PRIu64 "%s", event->tag,
                       event->type == EBB_EVENT_COMPUTATION_DONE ? " after computing" : "");
    }
    if (run->trace_table != NULL) {
        write_row(run, cells);
    } else {
        print_line(run, entry->type, cells);
    }
    ebb_arena_destroy(arena);
}

static bool is_host_traced(const struct ebb_kernel *kernel, enum ebb_trace_event type,
                           uint32_t host) {
    return kernel->trace != NULL && ebb_matches_trace_event(kernel->trace, type, kernel->now) &&
           ebb_matches_trace_host(kernel->trace, host);
}

/* `parent` is NULL if the event does not concern one. */
static void write_host_event(struct ebb_run *run, enum ebb_trace_event type, uint32_t host,
                             const char *detail, const char *parent) {
    const char *event = ebb_trace_event_names[type];
    const char *name = ebb_host_name(run, host);
    if (run->trace_table != NULL) {
        write_row(run,
                  (const char *const[COLUMN_COUNT]){
                      [EVENT] = event, [FROM_HOST] = parent, [TO_HOST] = name, [DETAIL] = detail});
    } else {
        fprintf(run->request->log, "%.9f %s %s %s%s%s\n", ebb_run_now(run), name, event, detail,
                parent != NULL ? " " : "", parent != NULL ? parent : "");
    }
}

void ebb_write_trace_host_state(struct ebb_run *run, uint32_t host) {
    if (is_host_traced(&run->kernel, EBB_TRACE_HOST, host)) {
        write_host_event(run, EBB_TRACE_HOST, host, run->kernel.hosts[host].is_up ? "up" : "down",
                         NULL);
    }
}

void ebb_write_trace_association(struct ebb_run *run, uint32_t host) {
    if (is_host_traced(&run->kernel, EBB_TRACE_HANDOVER, host)) {
        const bool is_in_range = run->platform.associations[host].usable_time < EBB_NEVER;
        write_host_event(run, EBB_TRACE_HANDOVER, host, is_in_range ? "joins" : "out of range of",
                         ebb_host_name(run, ebb_host_parent(run, host)));
    }
}
