#include "kernel/records.h"

#include <ebbsim/numbers.h>
#include <ebbsim/text.h>

#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_INSERTION_SORT_COUNT = 16;

void *ebb_add_record(struct ebb_worker *worker, uint32_t address, enum ebb_record_type type,
                     uint8_t kind, size_t size) {
    const size_t offset = worker->record_data.count;
    EBB_PUSH(NULL, worker->records,
             (struct ebb_node_record){
                 .time = worker->now,
                 .rank = ebb_mix((uint64_t)worker->now ^ (uint64_t)worker->host << 32),
                 .offset = offset,
                 .size = size,
                 .address = address,
                 .type = type,
                 .kind = kind,
                 .worker_index = worker->index,
             });
    /* At least one word, so that `offset` increases with every record. */
    const size_t end = offset + size / sizeof(uint64_t) + 1;
    EBB_RESERVE(NULL, worker->record_data, end);
    worker->record_data.count = end;
    return worker->record_data.items + offset;
}

/* Frees `line`. */
static void add_string(struct ebb_worker *worker, uint32_t address, enum ebb_record_type type,
                       char *line) {
    const size_t size = strlen(line) + 1;
    memcpy(ebb_add_record(worker, address, type, 0, size), line, size);
    free(line);
}

void ebb_add_text_record(struct ebb_worker *worker, uint32_t address, enum ebb_record_type type,
                         const char *format, va_list arguments) {
    add_string(worker, address, type, ebb_vformat(NULL, format, arguments));
}

/* Only a platform file can lack a route or a speed, and its host names are not built on demand. */
void ebb_reject_platform_use(struct ebb_worker *worker, const char *problem, uint32_t other_host) {
    const char *const *names = worker->kernel->platform->host_names;
    char *line =
        other_host != EBB_NO_HOST
            ? ebb_format(NULL, "%s %s to %s", problem, names[worker->host], names[other_host])
            : ebb_format(NULL, "%s %s", problem, names[worker->host]);
    add_string(worker, worker->node.address, EBB_RECORD_BAD_INPUT, line);
}

/* Records with equal time and rank come from one host, and so from one worker. */
static int compare_records(const void *first, const void *second) {
    const struct ebb_node_record *a = first;
    const struct ebb_node_record *b = second;
    if (a->time != b->time) {
        return EBB_ORDER(a->time, b->time);
    }
    return a->rank != b->rank ? EBB_ORDER(a->rank, b->rank) : EBB_ORDER(a->offset, b->offset);
}

static void sort_bin(struct ebb_node_record *records, size_t count) {
    if (count > MAX_INSERTION_SORT_COUNT) {
        qsort(records, count, sizeof *records, compare_records);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const struct ebb_node_record record = records[i];
        size_t position = i;
        for (; position > 0 && compare_records(&record, &records[position - 1]) < 0; position--) {
            records[position] = records[position - 1];
        }
        records[position] = record;
    }
}

/* Distributes the `count` records over about as many bins of time in `sorted`, and sorts each. */
static void sort_records(const struct ebb_node_record *records, size_t count,
                         struct ebb_node_record *sorted) {
    int64_t min_time = records[0].time;
    int64_t max_time = min_time;
    for (size_t i = 1; i < count; i++) {
        min_time = EBB_MIN(min_time, records[i].time);
        max_time = EBB_MAX(max_time, records[i].time);
    }
    unsigned shift = 0;
    while ((size_t)(max_time - min_time) >> shift >= count) {
        shift++;
    }
    size_t *ends = EBB_NEW(NULL, size_t, count + 1); /* first the starts, by bin */
    for (size_t i = 0; i < count; i++) {
        ends[((size_t)(records[i].time - min_time) >> shift) + 1]++;
    }
    for (size_t bin = 0; bin < count; bin++) {
        ends[bin + 1] += ends[bin];
    }
    for (size_t i = 0; i < count; i++) {
        sorted[ends[(size_t)(records[i].time - min_time) >> shift]++] = records[i];
    }
    for (size_t bin = 0, start = 0; start < count; start = ends[bin++]) {
        sort_bin(sorted + start, ends[bin] - start);
    }
    free(ends);
}

void ebb_flush_records(struct ebb_kernel *kernel,
                       void (*handle)(void *context, const struct ebb_node_record *record,
                                      const void *data),
                       void *context) {
    struct ebb_worker *const *workers = kernel->workers.items;
    typeof(workers[0]->records) *merged = &workers[0]->records;
    for (size_t i = 1; i < kernel->workers.count; i++) {
        for (size_t j = 0; j < workers[i]->records.count; j++) {
            EBB_PUSH(NULL, *merged, workers[i]->records.items[j]);
        }
    }
    if (merged->count == 0) {
        return;
    }
    const size_t count = merged->count;
    size_t first = 0;
    if (count <= MAX_INSERTION_SORT_COUNT) {
        sort_bin(merged->items, count);
    } else {
        EBB_RESERVE(NULL, *merged, 2 * count);
        sort_records(merged->items, count, merged->items + count);
        first = count;
        merged->count = 2 * count;
    }
    for (size_t i = first; i < merged->count; i++) {
        const struct ebb_node_record *record = &merged->items[i];
        handle(context, record, workers[record->worker_index]->record_data.items + record->offset);
    }
    for (size_t i = 0; i < kernel->workers.count; i++) {
        workers[i]->records.count = 0;
        workers[i]->record_data.count = 0;
    }
}
