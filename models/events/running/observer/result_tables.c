#include "running/observer/result_tables.h"

#include "clauses/clauses.h"

#include <stdlib.h>

struct ebb_result_tables ebb_result_tables_open(struct ebb_run *run,
                                                const struct ebb_event_workload *workload) {
    struct ebb_result_tables tables = {.workload = workload};
    tables.results = ebb_table_open(
        run, "results",
        (const char *const[]){"time", "request", "start", "end", "events", "result", NULL});
    tables.values = ebb_table_open(
        run, "result_values",
        (const char *const[]){"result", "request", "end", "event", "name", "value", NULL});
    return tables;
}

static void add_event_name(struct ebb_text *text, const struct ebb_event_workload *workload,
                           struct ebb_event_stamp stamp) {
    ebb_text_add(text, "%s%s#%u", text->bytes.count > 0 ? " " : "",
                 workload->streams.items[stamp.stream].name, stamp.index);
}

/* Writes every cell of a row of result_values.csv except the value. */
static void start_value_row(const struct ebb_result_tables *tables,
                            const struct ebb_event_request *request,
                            const struct ebb_event_notification *result, const char *event,
                            const char *name) {
    ebb_table_integer(tables->values, tables->result_count);
    ebb_table_text(tables->values, request->name);
    ebb_table_number(tables->values, ebb_notification_get_end(result).time);
    ebb_table_text(tables->values, event);
    ebb_table_text(tables->values, name);
}

static void write_outputs(const struct ebb_result_tables *tables,
                          const struct ebb_event_request *request,
                          const struct ebb_event_notification *result) {
    const struct ebb_query_clauses *clauses = request->query.clauses;
    for (size_t i = 0; i < clauses->outputs.count; i++) {
        const struct ebb_clause_item *output = &clauses->outputs.items[i];
        const double value = ebb_notification_get_outputs(result)[i];
        start_value_row(tables, request, result, "", output->name);
        if (output->expression->is_text && !isnan(value)) {
            ebb_table_text(tables->values, clauses->background->texts.items[(size_t)value]);
        } else {
            ebb_table_number(tables->values, value);
        }
    }
}

static void write_payloads(const struct ebb_result_tables *tables,
                           const struct ebb_event_request *request,
                           const struct ebb_event_notification *result,
                           const struct ebb_event_reading *reading) {
    const struct ebb_repository *repository = tables->workload->repository;
    const struct ebb_event_query *query = &request->query;
    struct ebb_text event = {};
    add_event_name(&event, tables->workload, reading->stamp);
    const size_t count =
        query->payload_count > 0 ? query->payload_count : repository->payloads.count;
    for (size_t i = 0; i < count; i++) {
        const size_t payload = query->payload_count > 0 ? query->payloads[i] : i;
        if (!isnan(reading->values[payload])) {
            start_value_row(tables, request, result, ebb_text_string(&event),
                            repository->payloads.items[payload]);
            ebb_table_number(tables->values, reading->values[payload]);
        }
    }
    free(event.bytes.items);
}

void ebb_result_tables_write(struct ebb_result_tables *tables, double delivery_time,
                             const struct ebb_event_request *request,
                             const struct ebb_event_notification *result) {
    const bool has_outputs = result->row_size > 1;
    struct ebb_text events = {};
    tables->result_count++;
    for (uint32_t i = 0; i < result->count; i++) {
        const struct ebb_event_reading *reading = ebb_notification_get_reading(result, i);
        if (reading->stamp.stream == EBB_STEP_STREAM) {
            continue;
        }
        add_event_name(&events, tables->workload, reading->stamp);
        if (!has_outputs) {
            write_payloads(tables, request, result, reading);
        }
    }
    if (has_outputs) {
        write_outputs(tables, request, result);
    }
    ebb_table_number(tables->results, delivery_time);
    ebb_table_text(tables->results, request->name);
    ebb_table_number(tables->results, ebb_notification_get_start(result));
    ebb_table_number(tables->results, ebb_notification_get_end(result).time);
    ebb_table_text(tables->results, ebb_text_string(&events));
    ebb_table_integer(tables->results, tables->result_count);
    free(events.bytes.items);
}
