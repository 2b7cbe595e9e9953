#include "simulation/network_report.h"

#include "simulation/network_map.h"
#include "simulation/output_files.h"

#include <ebbsim/numbers.h>

#include <gsl/gsl_sort_double.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t DEFAULT_LISTED_LINKS = 1000;
constexpr double MAX_BACKLOG_BYTES = 4e9;
constexpr double MIN_BACKLOG_BYTES = 100e6;
constexpr double BACKLOG_BYTES_PER_HOST = 1e3;
/* A link is overloaded if it exceeds any of these thresholds. */
constexpr double MAX_UTILIZATION = 0.95;
constexpr double MAX_OVERFLOW_FRACTION = 0.01;
constexpr double MAX_QUEUE_SECONDS = 0.25;
constexpr size_t MAX_NAMED_LINKS = 3;

struct ebb_link_series {
    struct ebb_table *table;
    struct ebb_link_statistics *previous; /* by link */
};

static struct ebb_link_statistics get_statistics(const struct ebb_run *run, uint32_t link) {
    return run->kernel.backend.get_link_statistics(&run->kernel, link);
}

static void write_link_names(struct ebb_table *table, const struct ebb_run *run, uint32_t link) {
    const struct ebb_link_names names = ebb_get_link_names(&run->platform, link);
    ebb_table_text(table, names.link);
    ebb_table_text(table, names.from);
    ebb_table_text(table, names.to);
}

static const char *describe_link(const struct ebb_run *run, uint32_t link) {
    const struct ebb_link_names names = ebb_get_link_names(&run->platform, link);
    return *names.from == '\0' || *names.to == '\0' || run->platform.links[link].is_bidirectional
               ? names.link
               : ebb_format(run->arena, "%s (%s to %s)", names.link, names.from, names.to);
}

/* A fat pipe can carry many times its bandwidth, and is never a bottleneck. */
static double get_utilization(const struct ebb_run *run, uint32_t link, double busy_seconds,
                              double elapsed_seconds) {
    return run->platform.links[link].is_fat_pipe || elapsed_seconds == 0
               ? 0
               : fmin(busy_seconds / elapsed_seconds, 1);
}

static void schedule_sample(struct ebb_run *run) {
    const int64_t period = ebb_to_ticks(run->request->settings->observe.links);
    ebb_schedule_global_event(run, (struct ebb_global_event){.time = run->kernel.now + period,
                                                             .type = EBB_GLOBAL_LINK_SAMPLE});
}

void ebb_start_network_report(struct ebb_run *run) {
    const double available = run->request->memory_limit > 0
                                 ? 0.5 * run->request->memory_limit - run->result->memory
                                 : INFINITY;
    run->kernel.max_pending_bytes =
        (size_t)(fmax(fmin(available, MAX_BACKLOG_BYTES), MIN_BACKLOG_BYTES) +
                 BACKLOG_BYTES_PER_HOST * run->platform.host_count);
    if (!isnan(run->request->settings->observe.links)) {
        static const char *const columns[] = {"time",        "link",    "from",  "to",
                                              "bytes",       "packets", "drops", "utilization",
                                              "queue_bytes", NULL};
        run->link_series = EBB_NEW(run->arena, struct ebb_link_series, 1);
        run->link_series->table = ebb_open_system_table(run, "link_series", columns);
        run->link_series->previous =
            EBB_NEW(run->arena, struct ebb_link_statistics, run->platform.link_count);
        schedule_sample(run);
    }
}

void ebb_sample_links(struct ebb_run *run) {
    struct ebb_table *table = run->link_series->table;
    for (uint32_t link = 0; link < run->platform.link_count; link++) {
        const struct ebb_link_statistics current = get_statistics(run, link);
        struct ebb_link_statistics *previous = &run->link_series->previous[link];
        const double values[] = {
            current.bytes - previous->bytes,
            (double)(current.packet_count - previous->packet_count),
            (double)(current.drop_count - previous->drop_count),
            get_utilization(run, link, current.busy_seconds - previous->busy_seconds,
                            run->request->settings->observe.links),
            current.queue_bytes,
        };
        *previous = current;
        if (values[0] + values[1] + values[2] + current.queue_bytes > 0) {
            ebb_table_number(table, ebb_run_now(run));
            write_link_names(table, run, link);
            ebb_table_numbers(table, values, EBB_COUNT(values));
        }
    }
    schedule_sample(run);
}

void ebb_check_backlog(struct ebb_run *run) {
    const struct ebb_kernel *kernel = &run->kernel;
    int64_t bytes = (int64_t)kernel->backend.get_pending_bytes(kernel);
    for (size_t i = 0; i < kernel->workers.count; i++) {
        bytes += kernel->workers.items[i]->buffered_bytes;
    }
    if ((size_t)bytes <= kernel->max_pending_bytes) {
        return;
    }
    uint32_t longest = EBB_NO_LINK;
    double max_queue_bytes = 0;
    for (uint32_t link = 0; link < run->platform.link_count; link++) {
        const double queue_bytes = get_statistics(run, link).queue_bytes;
        longest = queue_bytes > max_queue_bytes ? link : longest;
        max_queue_bytes = fmax(max_queue_bytes, queue_bytes);
    }
    const char *cause =
        longest == EBB_NO_LINK
            ? "no link has a queue, so the nodes keep adding timers or undeliverable messages"
            : ebb_format(run->arena,
                         "the longest queue is at link %s, with %.3g MB or %.3g s; lower the load, "
                         "raise the bandwidth or set network.buffer",
                         describe_link(run, longest), max_queue_bytes / 1e6,
                         max_queue_bytes / run->platform.links[longest].bandwidth);
    ebb_run_set_error(run, "at %.6g s, pending messages exceed the limit of %.3g GB of memory: %s",
                      ebb_to_seconds(kernel->committed_time),
                      (double)kernel->max_pending_bytes / 1e9, cause);
}

struct link_load {
    uint32_t link;
    double utilization;
    struct ebb_link_statistics statistics;
};

static struct link_load get_load(const struct ebb_run *run, uint32_t link) {
    const struct ebb_link_statistics statistics = get_statistics(run, link);
    return (struct link_load){
        link, get_utilization(run, link, statistics.busy_seconds, ebb_run_now(run)), statistics};
}

static int compare_loads(const void *first, const void *second) {
    const struct link_load *a = first;
    const struct link_load *b = second;
    if (a->utilization != b->utilization) {
        return EBB_ORDER(b->utilization, a->utilization);
    }
    return a->statistics.bytes != b->statistics.bytes
               ? EBB_ORDER(b->statistics.bytes, a->statistics.bytes)
               : EBB_ORDER(a->link, b->link);
}

static double get_queue_seconds(const struct ebb_run *run, const struct link_load *load) {
    const struct ebb_link *link = &run->platform.links[load->link];
    return link->is_fat_pipe ? 0 : load->statistics.max_queue_bytes / link->bandwidth;
}

static double get_overflow_fraction(const struct link_load *load) {
    const double count = (double)load->statistics.overflow_count;
    return count > 0 ? count / (count + (double)load->statistics.packet_count) : 0;
}

static bool is_overloaded(const struct ebb_run *run, const struct link_load *load) {
    return load->utilization > MAX_UTILIZATION ||
           get_overflow_fraction(load) > MAX_OVERFLOW_FRACTION ||
           get_queue_seconds(run, load) > MAX_QUEUE_SECONDS;
}

/* The text has no numbers, so that the warnings of a study's runs can be grouped. */
static void warn_of_overload(struct ebb_run *run, const struct link_load *loads, size_t count) {
    struct ebb_text names = {.arena = run->arena};
    size_t overloaded_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_overloaded(run, &loads[i]) && overloaded_count++ < MAX_NAMED_LINKS) {
            ebb_text_add(&names, "%s%s", overloaded_count > 1 ? ", " : "",
                         describe_link(run, loads[i].link));
        }
    }
    if (overloaded_count > 0) {
        ebb_run_warn(run, "overloaded link%s: %s%s; see links.csv", ebb_plural(overloaded_count),
                     ebb_text_string(&names),
                     overloaded_count > MAX_NAMED_LINKS ? " and others" : "");
    }
}

/* The utilization of the last of the `count` busiest links, to avoid sorting all of them. */
static double find_utilization_threshold(const double *utilizations, size_t link_count,
                                         size_t count) {
    if (count >= link_count) {
        return 0;
    }
    double *largest = EBB_NEW(NULL, double, count);
    gsl_sort_largest(largest, count, utilizations, 1, link_count);
    const double threshold = largest[count - 1];
    free(largest);
    return threshold;
}

static double write_links(struct ebb_run *run, const double *utilizations) {
    const size_t max_count = run->link_series != NULL ? SIZE_MAX : DEFAULT_LISTED_LINKS;
    const double threshold =
        find_utilization_threshold(utilizations, run->platform.link_count, max_count);
    EBB_VECTOR(struct link_load) loads = {};
    size_t tie_count = 0;
    for (uint32_t link = 0; link < run->platform.link_count; link++) {
        const struct link_load load = get_load(run, link);
        if (load.statistics.packet_count + load.statistics.drop_count > 0 &&
            (load.utilization > threshold || is_overloaded(run, &load) ||
             (load.utilization == threshold && tie_count++ < max_count))) {
            EBB_PUSH(NULL, loads, load);
        }
    }
    if (loads.count > 0) {
        qsort(loads.items, loads.count, sizeof *loads.items, compare_loads);
    }
    static const char *const columns[] = {
        "link", "from", "to", "bytes", "packets", "drops", "utilization", "max_queue_bytes", NULL};
    struct ebb_table *table = ebb_open_system_table(run, "links", columns);
    for (size_t i = 0; i < EBB_MIN(loads.count, max_count); i++) {
        const struct link_load *load = &loads.items[i];
        const double values[] = {load->statistics.bytes, (double)load->statistics.packet_count,
                                 (double)load->statistics.drop_count, load->utilization,
                                 load->statistics.max_queue_bytes};
        write_link_names(table, run, load->link);
        ebb_table_numbers(table, values, EBB_COUNT(values));
    }
    warn_of_overload(run, loads.items, loads.count);
    const double max_utilization = loads.count > 0 ? loads.items[0].utilization : 0;
    free(loads.items);
    return max_utilization;
}

struct traffic_row {
    const struct ebb_node_owner *owner;
    const char *kind;
    struct ebb_traffic traffic;
};

/* A kind is named by the receiver's role. Equal names within a model share a row. */
static void write_traffic(struct ebb_run *run) {
    const struct ebb_kernel *kernel = &run->kernel;
    EBB_VECTOR(struct traffic_row) rows = {};
    struct ebb_map indices = {.arena = run->arena};
    for (size_t i = 0; i < kernel->group_count * EBB_COUNTED_KINDS; i++) {
        const struct ebb_node_group *group = &kernel->groups[i / EBB_COUNTED_KINDS];
        const struct ebb_traffic traffic =
            ebb_get_kind_traffic(kernel, i / EBB_COUNTED_KINDS, i % EBB_COUNTED_KINDS);
        if (traffic.messages == 0) {
            continue;
        }
        char buffer[16];
        const char *kind = ebb_format_kind(group, i % EBB_COUNTED_KINDS, buffer);
        const char *key = ebb_format(run->arena, "%s.%s", group->owner->name, kind);
        size_t *index = ebb_map_at(&indices, key, strlen(key));
        if (*index >= rows.count) {
            *index = rows.count;
            EBB_PUSH(run->arena, rows,
                     (struct traffic_row){.owner = group->owner,
                                          .kind = key + strlen(group->owner->name) + 1});
        }
        rows.items[*index].traffic.messages += traffic.messages;
        rows.items[*index].traffic.bytes += traffic.bytes;
    }
    static const char *const columns[] = {"model", "kind", "messages", "bytes", NULL};
    struct ebb_table *table = ebb_open_system_table(run, "traffic", columns);
    for (size_t i = 0; i < rows.count; i++) {
        ebb_table_text(table, rows.items[i].owner->name);
        ebb_table_text(table, rows.items[i].kind);
        ebb_table_number(table, (double)rows.items[i].traffic.messages);
        ebb_table_number(table, (double)rows.items[i].traffic.bytes);
    }
}

double ebb_write_network_report(struct ebb_run *run) {
    if (run->kernel.group_count == 0) {
        return NAN;
    }
    write_traffic(run);
    double *utilizations = EBB_NEW(NULL, double, run->platform.link_count);
    for (uint32_t link = 0; link < run->platform.link_count; link++) {
        utilizations[link] = get_load(run, link).utilization;
    }
    ebb_write_network_map(run, utilizations);
    const double max_utilization = write_links(run, utilizations);
    free(utilizations);
    return max_utilization;
}
