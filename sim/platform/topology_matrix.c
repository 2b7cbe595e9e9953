/* A topology from a CSV file of latencies between sites. */
#include "platform/topology.h"

#include <ebbsim/map.h>

#include <string.h>

constexpr size_t MAX_SITES = 1000;

/* Site i is column i + 1 of the file. */
struct latency_matrix {
    struct ebb_arena *arena;
    size_t site_count;
    const char **names;
    double *latencies; /* one-way seconds, by source and destination; NAN if missing */
    bool *is_used;
    ebb_names omitted_names;
};

[[nodiscard]] static bool read_row(const struct latency_matrix *matrix, struct ebb_csv *csv,
                                   size_t site, double seconds_per_unit, struct ebb_error *error) {
    if (matrix->is_used[site]) {
        return ebb_csv_reject(csv, 0, error, "site '%s' has a second row", matrix->names[site]);
    }
    matrix->is_used[site] = true;
    for (size_t to = 0; to < matrix->site_count; to++) {
        double value = 0;
        if (to != site && !ebb_csv_number(csv, to + 1, &value, error)) {
            return false;
        }
        if (value < 0 || value * seconds_per_unit > 1e6) {
            return ebb_csv_reject(csv, to + 1, error,
                                  "expected a latency from 0 to 1e6 s, not %g; list markers of "
                                  "missing cells under `missing`",
                                  value);
        }
        matrix->latencies[site * matrix->site_count + to] = value * seconds_per_unit;
    }
    return true;
}

[[nodiscard]] static bool read_matrix(struct latency_matrix *matrix, struct ebb_csv *csv,
                                      const struct ebb_matrix_settings *settings,
                                      struct ebb_error *error) {
    const size_t count = matrix->site_count = ebb_csv_width(csv) - 1;
    if (count > MAX_SITES) {
        return ebb_bad_input(error, "%s has %zu sites; at most %zu are allowed", settings->file,
                             count, MAX_SITES);
    }
    matrix->names = EBB_NEW(matrix->arena, const char *, count);
    matrix->latencies = EBB_NEW(matrix->arena, double, count *count);
    matrix->is_used = EBB_NEW(matrix->arena, bool, count);
    struct ebb_map sites = {.arena = matrix->arena};
    for (size_t site = 0; site < count; site++) {
        const char *name = ebb_format(matrix->arena, "%s", ebb_csv_name(csv, site + 1));
        size_t *index = ebb_map_at(&sites, name, strlen(name));
        if (*index != EBB_ABSENT) {
            return ebb_bad_input(error, "%s has two columns for site '%s'", settings->file, name);
        }
        *index = site;
        matrix->names[site] = name;
    }
    static const double units[] = {[EBB_MATRIX_SECONDS] = 1,
                                   [EBB_MATRIX_MILLISECONDS] = 1e-3,
                                   [EBB_MATRIX_MICROSECONDS] = 1e-6};
    const double seconds_per_unit =
        units[settings->unit] / (settings->values == EBB_MATRIX_ROUND_TRIP ? 2 : 1);
    while (ebb_csv_next(csv, error)) {
        const size_t site = ebb_map_get(&sites, ebb_csv_text(csv, 0), ebb_csv_length(csv, 0));
        if (site == EBB_ABSENT) {
            EBB_PUSH(matrix->arena, matrix->omitted_names,
                     ebb_format(matrix->arena, "%s", ebb_csv_text(csv, 0)));
        } else if (!read_row(matrix, csv, site, seconds_per_unit, error)) {
            return false;
        }
    }
    return error->status == EBB_OK;
}

static size_t count_missing_cells(const struct latency_matrix *matrix, size_t a, size_t b) {
    return matrix->is_used[a] && matrix->is_used[b]
               ? (size_t)(isnan(matrix->latencies[a * matrix->site_count + b]) != 0) +
                     (isnan(matrix->latencies[b * matrix->site_count + a]) != 0)
               : 0;
}

/* Omits the site with the most missing cells, the last of equals, until none is missing. */
static void omit_incomplete_sites(const struct latency_matrix *matrix) {
    size_t *missing_counts = EBB_NEW(matrix->arena, size_t, matrix->site_count);
    for (size_t a = 0; a < matrix->site_count; a++) {
        for (size_t b = 0; b < matrix->site_count; b++) {
            missing_counts[a] += count_missing_cells(matrix, a, b);
        }
    }
    for (size_t step = 0; step < matrix->site_count; step++) {
        size_t worst = 0;
        for (size_t site = 0; site < matrix->site_count; site++) {
            worst = missing_counts[site] >= missing_counts[worst] ? site : worst;
        }
        if (missing_counts[worst] == 0) {
            return;
        }
        for (size_t site = 0; site < matrix->site_count; site++) {
            missing_counts[site] -= count_missing_cells(matrix, site, worst);
        }
        missing_counts[worst] = 0;
        matrix->is_used[worst] = false;
    }
}

static void add_sites(struct ebb_topology *topology, struct latency_matrix *matrix) {
    uint32_t *sites = EBB_NEW(matrix->arena, uint32_t, matrix->site_count); /* by router */
    for (uint32_t site = 0; site < matrix->site_count; site++) {
        if (!matrix->is_used[site]) {
            EBB_PUSH(matrix->arena, matrix->omitted_names, matrix->names[site]);
            continue;
        }
        const uint32_t router = (uint32_t)topology->router_names.count;
        sites[router] = site;
        EBB_PUSH(topology->arena, topology->router_names, matrix->names[site]);
        for (uint32_t other = 0; other < router; other++) {
            EBB_PUSH(topology->arena, topology->edges,
                     (struct ebb_backbone_edge){
                         .routers = {other, router},
                         .latencies = {matrix->latencies[sites[other] * matrix->site_count + site],
                                       matrix->latencies[site * matrix->site_count + sites[other]]},
                         .bandwidth = NAN});
        }
    }
}

bool ebb_read_matrix_topology(struct ebb_topology *topology,
                              const struct ebb_matrix_settings *settings,
                              struct ebb_platform_options options, struct ebb_error *error) {
    struct ebb_csv *csv =
        ebb_csv_open_input(options.run, settings->file, &settings->csv, NULL, error);
    if (csv == NULL) {
        return false;
    }
    struct latency_matrix matrix = {.arena = topology->arena};
    const bool is_read = read_matrix(&matrix, csv, settings, error);
    ebb_csv_close(csv);
    if (!is_read) {
        return false;
    }
    omit_incomplete_sites(&matrix);
    add_sites(topology, &matrix);
    if (topology->router_names.count < 2) {
        return ebb_bad_input(error,
                             "%s has fewer than 2 complete sites; expected the same site names in "
                             "the header and in the first column, and latencies in both directions",
                             settings->file);
    }
    struct ebb_text names = {.arena = topology->arena};
    for (size_t i = 0; i < matrix.omitted_names.count; i++) {
        ebb_text_add(&names, "%s%s", i > 0 ? ", " : "", matrix.omitted_names.items[i]);
    }
    if (matrix.omitted_names.count > 0) {
        ebb_add_info_message(options.diagnostics, topology->arena,
                             "%s: %zu sites are used; omitted for missing cells: %s",
                             settings->file, topology->router_names.count, ebb_text_string(&names));
    }
    return true;
}
