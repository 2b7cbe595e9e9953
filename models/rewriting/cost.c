/* Divides the model's measured traffic, and each tier's CPU time and energy, among the queries.
 * Queries may overlap and share connections, so each gets the fraction that its own work and
 * messages predict. */
#include "observer.h"

static struct cost measure_level(const struct system *system, const struct ebb_run *run,
                                 size_t level) {
    struct cost total = {};
    for (size_t i = 0; i < system->tree_nodes.count; i++) {
        const struct tree_node *tree_node = &system->tree_nodes.items[i];
        if (tree_node->level != level) {
            continue;
        }
        const struct ebb_energy energy = ebb_host_energy(run, tree_node->host);
        total.amounts[COST_CPU_TIME] += ebb_get_host_cpu_time(run, tree_node->host);
        total.amounts[COST_COMPUTATION_ENERGY] += energy.computation;
        total.amounts[COST_TRANSMISSION_ENERGY] += energy.transmission;
    }
    return total;
}

/* Predicts a query's cost at `level` without retransmissions, up to a factor for each kind. */
static struct cost predict_cost(const struct system *system, const struct query_record *record,
                                size_t level) {
    const struct level_counters *own = &record->counters[level];
    const struct transfer from_parent =
        level > 0 ? record->counters[level - 1].queries : (struct transfer){};
    const struct transfer from_children = level + 1 < system->levels.count
                                              ? record->counters[level + 1].results
                                              : (struct transfer){};
    const double packets = own->queries.segments + own->results.segments + from_parent.segments +
                           from_children.segments;
    const double uplink_packets = 2 * (own->results.segments + from_parent.segments);
    return (struct cost){{
        [COST_MESSAGES] = packets,
        [COST_BYTES] = own->queries.bytes + own->results.bytes + packets * SEGMENT_HEADER_BYTES,
        [COST_CPU_TIME] = own->flops,
        [COST_COMPUTATION_ENERGY] = own->flops,
        [COST_TRANSMISSION_ENERGY] =
            own->results.bytes + from_parent.bytes + uplink_packets * SEGMENT_HEADER_BYTES,
    }};
}

static void add_cost(struct cost *sum, struct cost term) {
    for (size_t kind = 0; kind < COST_KIND_COUNT; kind++) {
        sum->amounts[kind] += term.amounts[kind];
    }
}

/* Divides `measured` among the queries and the levels from `first_level` to `last_level`. */
static void divide_cost(struct observer *observer, struct cost measured, size_t first_level,
                        size_t last_level) {
    const struct system *system = observer->system;
    const size_t level_count = last_level - first_level + 1;
    const size_t count = system->tasks.count * level_count;
    struct cost predicted = {};
    for (size_t i = 0; i < count; i++) {
        add_cost(&predicted, predict_cost(system, &observer->records[i / level_count],
                                          first_level + i % level_count));
    }
    for (size_t i = 0; i < count; i++) {
        struct query_record *record = &observer->records[i / level_count];
        const size_t level = first_level + i % level_count;
        struct cost cost = predict_cost(system, record, level);
        for (size_t kind = 0; kind < COST_KIND_COUNT; kind++) {
            cost.amounts[kind] =
                predicted.amounts[kind] > 0
                    ? measured.amounts[kind] * cost.amounts[kind] / predicted.amounts[kind]
                    : measured.amounts[kind] / (double)count;
        }
        add_cost(&record->counters[level].cost, cost);
        add_cost(&record->cost, cost);
    }
}

struct cost ebb_rewriting_attribute_cost(struct observer *observer, const struct ebb_run *run) {
    const struct system *system = observer->system;
    /* An additional root node shares a host of level 1, so both levels are measured together. */
    const size_t top_level = system->tree_nodes.count - ebb_host_count(run);
    const struct ebb_traffic traffic = ebb_model_traffic(run);
    struct cost total = {
        {[COST_MESSAGES] = (double)traffic.messages, [COST_BYTES] = (double)traffic.bytes}};
    divide_cost(observer, total, 0, system->levels.count - 1);
    for (size_t level = top_level; level < system->levels.count; level++) {
        const struct cost measured = measure_level(system, run, level);
        divide_cost(observer, measured, level == top_level ? 0 : level, level);
        add_cost(&total, measured);
    }
    return total;
}
