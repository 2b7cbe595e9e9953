#include "simulation/probe.h"

struct column read_events(struct execution results, const char *event, int node,
                          const char *column) {
    const char *path = get_run_path(results, 0, "events.csv");
    const struct column events = read_csv_column(path, "event");
    const struct column nodes = read_csv_column(path, "node");
    struct column selected = read_csv_column(path, column);
    selected.count = 0;
    for (size_t i = 0; i < events.count; i++) {
        if (strcmp(events.texts[i], event) == 0 && (node < 0 || nodes.values[i] == node)) {
            selected.values[selected.count++] = selected.values[i];
        }
    }
    return selected;
}

void assert_event_times(struct execution results, const char *event, int node,
                        const double *times) {
    const struct column selected = read_events(results, event, node, "time");
    const double transit = strcmp(event, "receive") == 0 ? read_max_transit(results) : 0;
    size_t count = 0;
    for (; !isnan(times[count]); count++) {
        require_that(count < selected.count, "%s occurred only %zu times", event, selected.count);
        const double error = selected.values[count] - times[count];
        require_that(error >= -(transit > 0 ? 0.003 : 0) - 1e-6 && error <= transit + 1e-6,
                     "%s occurred at %.9f, not %.9f", event, selected.values[count], times[count]);
    }
    assert_int_equal(selected.count, count);
}

void assert_counts_add_up(struct execution results) {
    assert_near(read_metric(results, "network.delivered") +
                    read_metric(results, "network.dropped") +
                    read_metric(results, "network.in_flight"),
                read_metric(results, "network.sent"), 0);
}

const char *read_log(struct execution results) {
    return read_test_file(get_run_path(results, 0, "log.txt"));
}

void write_platform_xml(const char *prefix, const char *body) {
    write_test_file("platform.xml",
                    ebb_format(get_test_arena(),
                               "%s<?xml version='1.0'?>\r\n"
                               "<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\r\n"
                               "<platform version='4.1'>%s</platform>\r\n",
                               prefix, body));
}
