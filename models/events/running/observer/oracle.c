#include "running/observer/oracle.h"

#include <stdlib.h>

constexpr size_t CACHED_PER_STREAM = 16;
constexpr uint32_t PREFETCHED_OCCURRENCES = 5; /* of each stream */

struct ebb_cached_occurrence {
    struct ebb_event_notification *event; /* NULL if the entry is free */
    double next_time;                     /* of the stream's next occurrence */
    uint32_t index;
};

/* A matcher's input and its source: a stream or a complex service. */
struct query_input {
    struct ebb_event_stamp next; /* next occurrence; time INFINITY for a complex service */
    double sample_fraction;
    struct ebb_matcher *matcher;
    uint32_t input;
    uint32_t service; /* that the leaf names, or EBB_NO_INDEX */
};

/* A complex service that the request names and that is not part of its canonical pattern. */
struct stage {
    uint32_t service;
    struct ebb_matcher *matcher;
    struct ebb_event_oracle *oracle;
};

struct ebb_event_oracle {
    const struct ebb_event_workload *workload;
    const struct ebb_occurrence_cache *occurrences;
    uint32_t prefetch_size; /* of `matcher` */
    double since;
    double next; /* the time of the next occurrence */
    struct ebb_matcher *matcher;
    EBB_VECTOR(struct query_input) query_inputs;
    EBB_VECTOR(struct stage) stages; /* members before their users */
};

struct ebb_occurrence_cache ebb_occurrence_cache_create(const struct ebb_event_workload *workload) {
    return (struct ebb_occurrence_cache){
        workload,
        EBB_NEW(NULL, struct ebb_cached_occurrence, workload->streams.count * CACHED_PER_STREAM)};
}

void ebb_occurrence_cache_destroy(struct ebb_occurrence_cache *cache) {
    for (size_t i = 0;
         cache->entries != NULL && i < cache->workload->streams.count * CACHED_PER_STREAM; i++) {
        if (cache->entries[i].event != NULL) {
            ebb_notification_release(cache->entries[i].event);
        }
    }
    free(cache->entries);
}

static struct ebb_cached_occurrence *get_entry(const struct ebb_occurrence_cache *cache,
                                               struct ebb_event_stamp stamp) {
    return &cache->entries[stamp.stream * CACHED_PER_STREAM + stamp.index % CACHED_PER_STREAM];
}

/* The result is valid until the next call. */
static const struct ebb_cached_occurrence *get_occurrence(const struct ebb_occurrence_cache *cache,
                                                          struct ebb_event_stamp stamp) {
    struct ebb_cached_occurrence *entry = get_entry(cache, stamp);
    if (entry->event != NULL && entry->index == stamp.index) {
        return entry;
    }
    if (entry->event != NULL) {
        ebb_notification_release(entry->event);
    }
    *entry = (struct ebb_cached_occurrence){
        .event = ebb_notification_create(0, 1, cache->workload->value_count),
        .next_time =
            ebb_workload_get_occurrence(cache->workload, stamp.stream, stamp.index + 1).time,
        .index = stamp.index};
    ebb_workload_read_true_values(cache->workload, stamp,
                                  ebb_notification_edit_reading(entry->event, 0));
    return entry;
}

static struct ebb_matcher *add_matcher(struct ebb_event_oracle *oracle,
                                       const struct ebb_event_query *query, double since);

static void add_stage(struct ebb_event_oracle *oracle, uint32_t service, double since) {
    for (size_t i = 0; i < oracle->stages.count; i++) {
        if (oracle->stages.items[i].service == service) {
            return;
        }
    }
    const struct ebb_repository *repository = oracle->workload->repository;
    const struct ebb_service *description = &repository->services.items[service];
    struct ebb_event_query query = description->query;
    if (description->is_published) { /* its sensors, and so its rates, change as it adapts */
        query.pattern = repository->requests.items[description->request].canonical;
    }
    struct ebb_matcher *matcher = add_matcher(oracle, &query, since);
    EBB_PUSH(NULL, oracle->stages, {service, matcher, oracle});
}

static struct ebb_matcher *add_matcher(struct ebb_event_oracle *oracle,
                                       const struct ebb_event_query *query, double since) {
    const struct ebb_event_workload *workload = oracle->workload;
    struct ebb_matcher *matcher = ebb_matcher_create(query, 0);
    ebb_matcher_set_start(matcher, since);
    for (uint32_t input = 0; input < ebb_matcher_count_inputs(matcher); input++) {
        const struct ebb_pattern *leaf = ebb_matcher_get_input(matcher, input);
        const uint32_t stream = ebb_workload_find_stream(workload, leaf);
        struct query_input query_input = {.next = {.time = INFINITY, .stream = stream},
                                          .matcher = matcher,
                                          .input = input,
                                          .service = leaf->service};
        if (stream != EBB_NO_INDEX) {
            query_input.next = ebb_workload_seek_occurrence(workload, stream, since);
            query_input.sample_fraction = leaf->service != EBB_NO_INDEX
                                              ? workload->sensors[leaf->service].sample_fraction
                                              : 1;
        } else if (leaf->service != EBB_NO_INDEX) {
            add_stage(oracle, leaf->service, since);
        }
        oracle->next = fmin(oracle->next, query_input.next.time);
        EBB_PUSH(NULL, oracle->query_inputs, query_input);
    }
    return matcher;
}

struct ebb_event_oracle *ebb_event_oracle_create(const struct ebb_occurrence_cache *occurrences,
                                                 const struct ebb_event_request *request,
                                                 double since) {
    struct ebb_event_oracle *oracle = EBB_NEW(NULL, struct ebb_event_oracle, 1);
    struct ebb_event_query query = request->query;
    query.pattern = request->canonical;
    oracle->workload = occurrences->workload;
    oracle->occurrences = occurrences;
    oracle->since = since;
    oracle->next = INFINITY;
    oracle->matcher = add_matcher(oracle, &query, since);
    oracle->prefetch_size = ebb_matcher_get_prefetch_size(oracle->matcher);
    return oracle;
}

void ebb_event_oracle_destroy(struct ebb_event_oracle *oracle) {
    if (oracle == NULL) {
        return;
    }
    for (size_t i = 0; i < oracle->stages.count; i++) {
        ebb_matcher_destroy(oracle->stages.items[i].matcher);
    }
    ebb_matcher_destroy(oracle->matcher);
    free(oracle->stages.items);
    free(oracle->query_inputs.items);
    free(oracle);
}

void ebb_event_oracle_set_sampling(struct ebb_event_oracle *oracle, const ebb_index_list *sensors) {
    for (size_t t = 0; t < oracle->query_inputs.count; t++) {
        struct query_input *query_input = &oracle->query_inputs.items[t];
        if (query_input->service != EBB_NO_INDEX) {
            continue;
        }
        query_input->sample_fraction = 0;
        for (size_t i = 0; i < sensors->count; i++) {
            const struct ebb_workload_sensor *sensor =
                &oracle->workload->sensors[sensors->items[i]];
            if (sensor->stream == query_input->next.stream) {
                query_input->sample_fraction =
                    fmax(query_input->sample_fraction, sensor->sample_fraction);
            }
        }
    }
}

bool ebb_event_oracle_has_same_sampling(const struct ebb_event_oracle *a,
                                        const struct ebb_event_oracle *b) {
    bool is_same = true;
    for (size_t t = 0; is_same && t < a->query_inputs.count; t++) {
        is_same =
            a->query_inputs.items[t].sample_fraction == b->query_inputs.items[t].sample_fraction;
    }
    return is_same;
}

double ebb_event_oracle_get_start(const struct ebb_event_oracle *oracle) {
    return oracle->since;
}

double ebb_event_oracle_get_warm_time(const struct ebb_event_oracle *oracle) {
    return ebb_matcher_get_warm_time(oracle->matcher);
}

static void forward_result(void *context, const struct ebb_event_notification *result) {
    const struct stage *stage = context;
    struct ebb_event_notification *event = ebb_notification_copy(result);
    for (size_t t = 0; t < stage->oracle->query_inputs.count; t++) {
        const struct query_input *query_input = &stage->oracle->query_inputs.items[t];
        if (query_input->service == stage->service) {
            ebb_matcher_insert(query_input->matcher, query_input->input, event);
        }
    }
    ebb_notification_release(event);
}

/* Inserts all occurrences at time `oracle->next` into the matchers, and advances `next`. */
static void read_next(struct ebb_event_oracle *oracle) {
    const double now = oracle->next;
    oracle->next = INFINITY;
    for (size_t t = 0; t < oracle->query_inputs.count; t++) {
        struct query_input *query_input = &oracle->query_inputs.items[t];
        while (query_input->next.time == now) {
            if (!ebb_workload_is_sampled(query_input->sample_fraction, query_input->next.index)) {
                query_input->next = ebb_workload_get_occurrence(
                    oracle->workload, query_input->next.stream, query_input->next.index + 1);
                continue;
            }
            const struct ebb_cached_occurrence *occurrence =
                get_occurrence(oracle->occurrences, query_input->next);
            query_input->next.time = occurrence->next_time;
            query_input->next.index++;
            ebb_matcher_insert(query_input->matcher, query_input->input, occurrence->event);
        }
        oracle->next = EBB_MIN(oracle->next, query_input->next.time);
    }
}

/* Returns the time of the next occurrence, or of the next step of a complex service. */
static double get_next_time(const struct ebb_event_oracle *oracle) {
    double time = oracle->next;
    for (size_t i = 0; i < oracle->stages.count; i++) {
        time = fmin(time, ebb_matcher_get_next_time(oracle->stages.items[i].matcher));
    }
    return time;
}

bool ebb_event_oracle_advance(struct ebb_event_oracle *oracle, double until,
                              struct ebb_match_scratch *scratch, ebb_match_handler *handler,
                              void *context) {
    bool ok = true;
    for (double now; ok && (now = get_next_time(oracle)) <= until;) {
        if (oracle->next == now) {
            read_next(oracle);
        }
        for (size_t i = 0; ok && i < oracle->stages.count; i++) {
            struct stage *stage = &oracle->stages.items[i];
            ok = ebb_matcher_advance(stage->matcher, now, scratch, forward_result, stage);
        }
        ok = ok && ebb_matcher_advance(oracle->matcher, now, scratch, handler, context);
    }
    return ok && ebb_matcher_advance(oracle->matcher, until, scratch, handler, context);
}

/* Prefetches the entries of the next few occurrences from `next` on, or else their events. */
static void prefetch_occurrences(const struct ebb_occurrence_cache *cache,
                                 struct ebb_event_stamp next, bool are_entries_loaded) {
    const size_t size = ebb_notification_get_size(1, cache->workload->value_count);
    for (uint32_t i = 0; next.time < INFINITY && i < PREFETCHED_OCCURRENCES; i++, next.index++) {
        const struct ebb_cached_occurrence *entry = get_entry(cache, next);
        if (!are_entries_loaded) {
            ebb_prefetch(entry);
        } else if (entry->event != NULL && entry->index == next.index) {
            ebb_prefetch(entry->event);
            ebb_prefetch((const char *)entry->event + size - 1);
        }
    }
}

void ebb_event_oracle_prefetch(const struct ebb_event_oracle *oracle, unsigned stage) {
    if (stage == 0) {
        ebb_prefetch(oracle);
        ebb_prefetch(&oracle->stages.count);
    } else if (stage == 1) {
        ebb_matcher_prefetch(oracle->matcher, oracle->prefetch_size);
        for (size_t t = 0; t < oracle->query_inputs.count; t++) {
            ebb_prefetch(&oracle->query_inputs.items[t]);
            ebb_prefetch(&oracle->query_inputs.items[t].service);
        }
    } else {
        if (stage == 2) {
            ebb_matcher_prefetch_buffers(oracle->matcher, true);
        }
        for (size_t t = 0; t < oracle->query_inputs.count; t++) {
            prefetch_occurrences(oracle->occurrences, oracle->query_inputs.items[t].next,
                                 stage > 2);
        }
    }
}
