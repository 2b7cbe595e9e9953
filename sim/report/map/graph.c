#include "report/map/graph.h"

#include "report/summary/summary.h"

#include <string.h>

constexpr size_t MAX_ROWS = 1'000'000;

enum column {
    VERTEX,
    NAME,
    GROUP,
    IS_HOST,
    IS_DEPLETED,
    X,
    Y,
    NEIGHBOR,
    UTILIZATION,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {
    "vertex", "name", "group", "is_host", "is_depleted", "x", "y", "neighbor", "utilization"};

static size_t find_group(struct ebb_arena *arena, struct ebb_map_graph *graph, const char *name) {
    if (graph->groups.count == 0 ||
        strcmp(graph->groups.items[graph->groups.count - 1].name, name) != 0) {
        for (size_t i = 0; i < graph->groups.count; i++) {
            if (strcmp(graph->groups.items[i].name, name) == 0) {
                return i;
            }
        }
        EBB_PUSH(arena, graph->groups, {.name = ebb_format(arena, "%s", name)});
    }
    return graph->groups.count - 1;
}

/* Returns false unless the row has the previous or the next vertex, and an earlier neighbour. */
static bool add_row(struct ebb_arena *arena, struct ebb_map_graph *graph,
                    const struct ebb_sweep_value cells[COLUMN_COUNT]) {
    if (cells[VERTEX].number == (double)graph->vertices.count) {
        const bool has_position = isfinite(cells[X].number + cells[Y].number);
        graph->positioned_count += has_position;
        EBB_PUSH(arena, graph->vertices,
                 {.name = ebb_format(arena, "%s", cells[NAME].text),
                  .group = find_group(arena, graph, cells[GROUP].text),
                  .is_host = cells[IS_HOST].number == 1,
                  .is_depleted = cells[IS_DEPLETED].number == 1,
                  .x = has_position ? cells[X].number : NAN,
                  .y = has_position ? cells[Y].number : NAN});
    }
    const double neighbor = cells[NEIGHBOR].number;
    if (graph->vertices.count == 0 || cells[VERTEX].number + 1 != (double)graph->vertices.count ||
        neighbor < 0 || neighbor >= cells[VERTEX].number) {
        return false;
    }
    if (!isnan(neighbor)) {
        const struct ebb_map_edge edge = {{graph->vertices.count - 1, (size_t)neighbor},
                                          fmin(fmax(cells[UTILIZATION].number, 0), 1)};
        for (size_t i = 0; i < EBB_COUNT(edge.ends); i++) {
            graph->vertices.items[edge.ends[i]].degree++;
        }
        EBB_PUSH(arena, graph->edges, edge);
    }
    return true;
}

[[nodiscard]] static bool read_graph(struct ebb_query *query, const char *path,
                                     struct ebb_map_graph *graph) {
    struct ebb_csv *csv = ebb_csv_open_result(path, query->error);
    if (csv == NULL) {
        return false;
    }
    size_t columns[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        columns[i] = ebb_find_result_column(csv, column_names[i]);
    }
    bool is_valid = true;
    for (size_t row = 0; is_valid && ebb_csv_next(csv, query->error); row++) {
        struct ebb_sweep_value cells[COLUMN_COUNT];
        for (size_t i = 0; i < COLUMN_COUNT; i++) {
            cells[i] = ebb_read_cell(csv, columns[i]);
        }
        is_valid = row < MAX_ROWS && add_row(query->arena, graph, cells);
    }
    ebb_csv_close(csv);
    EBB_FOR_EACH (vertex, graph->vertices) {
        graph->groups.items[vertex->group].vertex_count++;
        graph->groups.items[vertex->group].leaf_count += ebb_is_map_leaf(vertex);
    }
    return query->error->status == EBB_OK &&
           (is_valid ||
            ebb_skip_figure(query, "%s has an invalid row, or over %zu", path, MAX_ROWS));
}

static const char *find_table(const struct ebb_query *query, const struct ebb_data_group *group) {
    EBB_FOR_EACH (run, query->results->runs) {
        if (run->point == group->point && run->repetition == group->repetition) {
            return ebb_find_run_table(query->arena, query->results->directory, run->name, NULL,
                                      "network_map");
        }
    }
    return NULL;
}

bool ebb_load_map_graph(struct ebb_query *query, struct ebb_map_graph *graph) {
    static const char *metrics[] = {"network.max_utilization"};
    const struct ebb_figure selection = {.from = "summary",
                                         .y = {metrics, 1, 1},
                                         .where = query->figure->where,
                                         .needs = query->figure->needs};
    query->figure = ebb_copy(query->arena, &selection, sizeof selection);
    if (!ebb_load_figure_data(query)) {
        return false;
    }
    const struct ebb_data_group *busiest = query->data_groups.items;
    EBB_FOR_EACH (group, query->data_groups) {
        busiest = group->pairs.items[0].y > busiest->pairs.items[0].y ? group : busiest;
    }
    const char *path = find_table(query, busiest);
    if (path == NULL) {
        return ebb_skip_figure(query, "the run has no network_map.csv");
    }
    if (query->results->runs.count > 1) {
        const char *label =
            ebb_scenario_format_label(query->scenario, busiest->point, query->arena);
        ebb_add_note(query, "The run with the busiest link: %s%srepetition %zu.", label,
                     *label != '\0' ? ", " : "", busiest->repetition);
    }
    return read_graph(query, path, graph) &&
           (graph->vertices.count > 1 || ebb_skip_figure(query, "the platform has a single host"));
}
