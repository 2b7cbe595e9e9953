#include "simulation/metrics.h"

#include "platform/association.h"
#include "simulation/host_report.h"
#include "simulation/network_report.h"
#include "simulation/output_files.h"

#include <ebbsim/map.h>
#include <ebbsim/numbers.h>

#include <fnmatch.h>
#include <string.h>

constexpr size_t MAX_NAME_LENGTH = 255;

struct series_row {
    int64_t time;
    EBB_VECTOR(double) cells; /* by column; those past the end are empty */
};

struct ebb_metric_store {
    struct ebb_map totals;  /* from a model instance and metric to an index into the result */
    struct ebb_map columns; /* from a model instance and metric to a column of the series */
    ebb_names column_names;
    EBB_VECTOR(struct series_row) rows;
};

struct ebb_metric_store *ebb_create_metric_store(struct ebb_arena *arena) {
    struct ebb_metric_store *store = EBB_NEW(arena, struct ebb_metric_store, 1);
    store->totals.arena = arena;
    store->columns.arena = arena;
    return store;
}

static size_t *get_index_slot(struct ebb_run *run, struct ebb_map *map, const char *metric) {
    char key[MAX_NAME_LENGTH + 1];
    const size_t length = strnlen(metric, MAX_NAME_LENGTH);
    key[0] = (char)(run->current - run->instances);
    memcpy(key + 1, metric, length);
    return ebb_map_at(map, key, length + 1);
}

static const char *get_column_name(struct ebb_run *run, const char *metric, bool series) {
    const struct ebb_model *model = run->current->model;
    const struct ebb_metric *declared = model->metrics;
    while (declared != NULL && declared->name != NULL &&
           !((series ? declared->series : declared->total) &&
             fnmatch(declared->name, metric, 0) == 0)) {
        declared++;
    }
    if (declared == NULL || declared->name == NULL) {
        ebb_run_set_error(run, "%s records '%s', which it has not declared with .%s = true",
                          model->name, metric, series ? "series" : "total");
    } else if (declared->bare) {
        return ebb_format(run->arena, "%s", metric);
    }
    return ebb_format(run->arena, "%s.%s", model->name, metric);
}

void ebb_record(struct ebb_run *run, const char *metric, double value) {
    size_t *index = get_index_slot(run, &run->metrics->totals, metric);
    if (*index == EBB_ABSENT) {
        *index = run->result->metrics.count;
        EBB_PUSH(run->arena, run->result->metrics,
                 (struct ebb_metric_value){get_column_name(run, metric, false), NAN});
    }
    run->result->metrics.items[*index].value = value;
}

static size_t get_column_index(struct ebb_run *run, const char *metric) {
    struct ebb_metric_store *store = run->metrics;
    size_t *column = get_index_slot(run, &store->columns, metric);
    if (*column == EBB_ABSENT) {
        const char *name = get_column_name(run, metric, true);
        *column = 0;
        while (*column < store->column_names.count &&
               strcmp(store->column_names.items[*column], name) != 0) {
            ++*column;
        }
        if (*column == store->column_names.count) {
            EBB_PUSH(run->arena, store->column_names, name);
        }
    }
    return *column;
}

void ebb_record_series(struct ebb_run *run, const char *metric, double value) {
    struct ebb_metric_store *store = run->metrics;
    const size_t column = get_column_index(run, metric);
    if (store->rows.count == 0 ||
        store->rows.items[store->rows.count - 1].time != run->kernel.now) {
        EBB_PUSH(run->arena, store->rows, (struct series_row){.time = run->kernel.now});
    }
    struct series_row *row = &store->rows.items[store->rows.count - 1];
    EBB_RESERVE(run->arena, row->cells, store->column_names.count);
    while (row->cells.count <= column) {
        row->cells.items[row->cells.count++] = NAN;
    }
    row->cells.items[column] = value;
}

static void write_series(struct ebb_run *run) {
    const struct ebb_metric_store *store = run->metrics;
    const size_t width = store->column_names.count;
    const char **columns = EBB_NEW(run->arena, const char *, width + 2);
    columns[0] = "time";
    for (size_t i = 0; i < width; i++) {
        columns[i + 1] = store->column_names.items[i];
    }
    struct ebb_table *table = ebb_open_system_table(run, "series", columns);
    for (size_t i = 0; i < store->rows.count; i++) {
        const struct series_row *row = &store->rows.items[i];
        ebb_table_number(table, ebb_to_seconds(row->time));
        for (size_t column = 0; column < width; column++) {
            ebb_table_number(table, column < row->cells.count ? row->cells.items[column] : NAN);
        }
    }
}

static void add_metric(struct ebb_run *run, const char *prefix, const char *name, double value) {
    EBB_PUSH(run->arena, run->result->metrics,
             (struct ebb_metric_value){ebb_format(run->arena, "%s.%s", prefix, name), value});
}

/* A model may have recorded its own value, for example to include the bytes that it adds to the
 * messages of another model. */
static void add_unless_recorded(struct ebb_run *run, const char *metric, uint64_t count) {
    if (*get_index_slot(run, &run->metrics->totals, metric) == EBB_ABSENT) {
        add_metric(run, run->current->model->name, metric, (double)count);
    }
}

static void add_network_metrics(struct ebb_run *run, struct ebb_traffic sent) {
    const struct ebb_kernel *kernel = &run->kernel;
    double counts[EBB_DELIVERY_STATUS_COUNT] = {};
    __uint128_t total_delay = 0;
    uint64_t retransmission_count = 0;
    for (size_t i = 0; i < kernel->workers.count; i++) {
        const struct ebb_worker *worker = kernel->workers.items[i];
        for (size_t status = 0; status < EBB_DELIVERY_STATUS_COUNT; status++) {
            counts[status] += (double)worker->message_counts[status];
        }
        total_delay += worker->total_delay;
        retransmission_count += worker->retransmission_count;
        run->result->events += worker->callback_count;
    }
    const struct ebb_backend_statistics statistics = kernel->backend.get_statistics(kernel);
    for (size_t status = EBB_DELIVERED + 1; status < EBB_DELIVERY_STATUS_COUNT; status++) {
        counts[status] += (double)statistics.pending_counts[status];
    }
    run->result->window_count = statistics.window_count;
    run->result->parallel_window_count = statistics.parallel_window_count;
    run->result->partition_time = statistics.partition_seconds;
    run->result->slowest_partition_time = statistics.slowest_partition_seconds;
    const double route_drops = counts[EBB_DROPPED_PARTITION] + counts[EBB_DROPPED_LINK_DOWN];
    const double host_drops = counts[EBB_DROPPED_SENDER_CRASHED] +
                              counts[EBB_DROPPED_FORWARDER_DOWN] +
                              counts[EBB_DROPPED_RECEIVER_DOWN];
    const struct ebb_metric_value metrics[] = {
        {"sent", (double)sent.messages},
        {"delivered", counts[EBB_DELIVERED]},
        {"dropped",
         counts[EBB_DROPPED_BUFFER_FULL] + counts[EBB_DROPPED_LOSS] + route_drops + host_drops},
        {"in_flight", (double)statistics.pending_counts[EBB_DELIVERED]},
        {"bytes", (double)sent.bytes},
        {"dropped.buffer", counts[EBB_DROPPED_BUFFER_FULL]},
        {"dropped.loss", counts[EBB_DROPPED_LOSS]},
        {"dropped.route", route_drops},
        {"dropped.host", host_drops},
        {"delay", ebb_ratio((double)total_delay, counts[EBB_DELIVERED]) / 1e9},
        {"max_utilization", ebb_write_network_report(run)},
        {"retransmitted", (double)retransmission_count},
    };
    for (size_t i = 0; i < EBB_COUNT(metrics); i++) {
        add_metric(run, "network", metrics[i].name, metrics[i].value);
    }
}

static void add_energy_metrics(struct ebb_run *run) {
    const struct ebb_energy_totals totals = ebb_sum_host_energy(run);
    add_metric(run, "platform", "energy", totals.energy);
    add_metric(run, "platform", "depleted", totals.depleted_count);
    add_metric(run, "platform", "first_depletion", totals.first_depletion);
}

void ebb_finalize_metrics(struct ebb_run *run) {
    struct ebb_traffic sent = {};
    for (size_t i = 0; i < run->request->section_count; i++) {
        run->current = &run->instances[i];
        const struct ebb_traffic traffic = ebb_model_traffic(run);
        add_unless_recorded(run, "messages", traffic.messages);
        add_unless_recorded(run, "bytes", traffic.bytes);
        sent.messages += traffic.messages;
        sent.bytes += traffic.bytes;
    }
    add_network_metrics(run, sent);
    if (run->kernel.host_usage != NULL) {
        add_energy_metrics(run);
        if (run->request->settings->observe.hosts) {
            ebb_write_host_table(run);
        }
    }
    if (run->platform.handovers != NULL) {
        add_metric(run, "platform", "handovers", (double)ebb_get_handover_count(&run->platform));
    }
    write_series(run);
}
