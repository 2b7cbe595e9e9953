/* Query allocation at the size of scenarios/allocation/large.yaml, where about 1% of nodes match.
 */
#include "support/program.h"

#include "allocation/queries.h"
#include "observer.h"
#include "strategies/strategies.h"

constexpr int NODES = 10000;
constexpr int COLUMNS = 10;
constexpr int BATCH = 40;
constexpr int BATCHES = 5;
constexpr int QUERIES = 100000;
constexpr int TIMED_QUERIES = 2000;

constexpr double SCENARIO_WIDTH = 0.35;
/* Predicate count at which `bounds` engages 1% of the nodes. */
constexpr uint32_t NARROW_COLUMNS = 5;

/* The scenario's rows and queries, without a simulation. Query q arrives at time q. */
static struct ebb_allocation_setup *make_setup(void) {
    const struct ebb_allocation_settings *settings = decode_settings(&ebb_allocation_keys, "{}");
    struct ebb_allocation_setup *setup = EBB_NEW(get_test_arena(), struct ebb_allocation_setup, 1);
    *setup = (struct ebb_allocation_setup){
        .nodes.count = NODES,
        .sensors = {.settings = &settings->data,
                    .seed = 1,
                    .node_count = NODES,
                    .column_count = COLUMNS,
                    .max_window_rows = BATCH,
                    .row_offsets = EBB_NEW(get_test_arena(), uint64_t, NODES + 1)},
        .queries = {.sensors = &setup->sensors,
                    .near_column_count = 3,
                    .near_widths = EBB_NEW(get_test_arena(), double, COLUMNS)},
        .arrivals = {.sorted = EBB_NEW(get_test_arena(), struct ebb_arrival, QUERIES),
                     .count = QUERIES},
    };
    for (uint64_t node = 0; node <= NODES; node++) {
        setup->sensors.row_offsets[node] = node * BATCH * BATCHES;
    }
    for (uint32_t query = 0; query < QUERIES; query++) {
        setup->arrivals.sorted[query] = (struct ebb_arrival){query, query};
    }
    return setup;
}

static void set_width(struct ebb_allocation_setup *setup, double width) {
    ebb_sensors_compute_deviations(&setup->sensors, setup->queries.near_widths);
    for (int c = 0; c < COLUMNS; c++) {
        setup->queries.near_widths[c] *= width;
    }
}

/* Baseline: a linear scan of the same unpacked signatures, without the index. */
static uint32_t count_by_scan(struct ebb_directory *directory,
                              const struct ebb_range_query *queries, uint32_t id) {
    const struct ebb_range_query query = queries[id];
    uint32_t count = 0;
    for (uint32_t node = 0; node < NODES; node++) {
        const void *signature = directory->signatures[node];
        count += directory->methods->engage != NULL
                     ? directory->methods->engage(&directory->context, signature, query)
                     : ebb_box_intersects(signature, query);
    }
    return count;
}

static uint32_t count_by_index(struct ebb_directory *directory,
                               const struct ebb_range_query *queries, uint32_t id) {
    return select_nodes(directory, queries, id, TIMED_QUERIES).count;
}

/* Returns the minimum over three passes, in seconds per query. */
static double time_selection(struct ebb_directory *directory, const struct ebb_range_query *queries,
                             uint32_t (*method)(struct ebb_directory *,
                                                const struct ebb_range_query *, uint32_t),
                             double *engaged_fraction) {
    double best = INFINITY;
    for (int pass = 0; pass < 3; pass++) {
        double selected = 0;
        const double start = get_cpu_seconds();
        for (uint32_t q = 0; q < TIMED_QUERIES; q++) {
            selected += method(directory, queries, q);
        }
        best = fmin(best, get_cpu_seconds() - start);
        *engaged_fraction = selected / TIMED_QUERIES / NODES;
    }
    return best / TIMED_QUERIES;
}

static void benchmark_selection(const struct ebb_allocation_setup *setup,
                                const struct ebb_strategy *strategy) {
    const struct ebb_allocation_context context = {
        .settings = strategy->keys != NULL ? decode_settings(strategy->keys, "{}") : NULL,
        .columns = COLUMNS,
    };
    struct ebb_directory directory = ebb_directory_create(strategy->methods, context, NODES);
    for (uint32_t node = 0; node < NODES; node++) {
        double values[BATCH * COLUMNS];
        ebb_sensors_read(&setup->sensors, node, 0, BATCH, values);
        const struct ebb_signature signature =
            directory.methods->summarise(&context, (struct ebb_readings){values, BATCH, COLUMNS});
        ebb_directory_store(&directory, node, signature.bytes, signature.size);
        free(signature.bytes);
    }
    struct ebb_range_query *queries =
        EBB_NEW(get_test_arena(), struct ebb_range_query, TIMED_QUERIES);
    for (uint32_t q = 0; q < TIMED_QUERIES; q++) {
        queries[q] = ebb_query_source_get(&setup->queries, q,
                                          EBB_NEW(get_test_arena(), struct ebb_predicate, COLUMNS));
    }
    double engaged_fraction;
    double scanned_fraction;
    const double indexed = time_selection(&directory, queries, count_by_index, &engaged_fraction);
    const double scanned = time_selection(&directory, queries, count_by_scan, &scanned_fraction);
    assert_near(engaged_fraction, scanned_fraction, 0);
    printf(
        "%-8s engages %.2f%%: %.1f us over a scan's %.1f us = %.3f (target at 1%%: at most 0.1)\n",
        strategy->name, 100 * engaged_fraction, 1e6 * indexed, 1e6 * scanned, indexed / scanned);
    ebb_directory_destroy(&directory);
}

static double time_ground_truth(const struct ebb_allocation_setup *setup) {
    struct ebb_allocation_observer observer;
    ebb_allocation_observer_start(&observer, get_test_arena(), NULL, setup);
    constexpr size_t NOTE_SIZE = sizeof(struct ebb_window_note) + sizeof(double) * BATCH * COLUMNS;
    char *notes = ebb_allocate(get_test_arena(), NODES, NOTE_SIZE);
    double seconds = 0;
    for (uint32_t batch = 0; batch < BATCHES; batch++) {
        for (uint32_t node = 0; node < NODES; node++) {
            struct ebb_window_note *window = (struct ebb_window_note *)(notes + node * NOTE_SIZE);
            *window = (struct ebb_window_note){.batch_count = batch + 1, .row_count = BATCH};
            ebb_sensors_read_latest(&setup->sensors, node, batch + 1, BATCH, window->values);
        }
        seconds -= get_cpu_seconds();
        for (uint32_t node = 0; node < NODES; node++) {
            const struct ebb_note note = {notes + node * NOTE_SIZE, NOTE_SIZE, node,
                                          EBB_WINDOW_NOTE};
            ebb_allocation_observer_handle_note(&observer, &note, 0);
        }
        ebb_allocation_observer_advance(&observer, (batch + 1.0) * QUERIES / BATCHES);
        seconds += get_cpu_seconds();
    }
    ebb_allocation_observer_free(&observer);
    return seconds;
}

int main(void) {
    const struct execution run = run_file(EBB_SOURCE "/scenarios/allocation/large.yaml");
    printf("%d nodes, %.0f queries, %.0f messages, %.2f%% of nodes match: %.1f s of CPU\n", NODES,
           read_metric(run, "allocation.queries"), read_metric(run, "allocation.messages"),
           100 * read_metric(run, "allocation.involvement_ideal"), run.cpu);
    printf("peak memory over 1 GB: %.2f (target: below 1)\n", run.memory / 1e9);

    struct ebb_allocation_setup *setup = make_setup();
    set_width(setup, SCENARIO_WIDTH);
    printf("ground truth over the whole run: %.2f (target: below 0.5)\n",
           time_ground_truth(setup) / run.cpu);
    benchmark_selection(setup, &ebb_allocation_synopsis);
    benchmark_selection(setup, &ebb_allocation_bounds);
    puts("with more predicates, so that 1% of the boxes match:");
    setup->queries.near_column_count = NARROW_COLUMNS;
    benchmark_selection(setup, &ebb_allocation_bounds);
    return 0;
}
