#include "csv/common.h"

#include "simulation/run.h"

struct settings {
    ebb_names time;
    const char *series;
    struct ebb_csv_options csv;
};

static const struct ebb_key keys[] = {
    {EBB_KEY(struct settings, time, EBB_TEXT), .shape = EBB_LIST},
    {EBB_KEY(struct settings, series, EBB_TEXT)},
    EBB_CSV_KEYS(struct settings, csv),
    {},
};

static const char *format_value(double value) {
    return ebb_format(get_test_arena(), "%s", isnan(value) ? "NA" : ebb_digits(value).text);
}

const char *format_text(struct ebb_csv *csv, size_t column, struct ebb_error *) {
    return ebb_csv_text(csv, column);
}

const char *format_number(struct ebb_csv *csv, size_t column, struct ebb_error *error) {
    double value = 0;
    return ebb_csv_number(csv, column, &value, error) ? format_value(value) : NULL;
}

const char *format_time(struct ebb_csv *csv, size_t column, struct ebb_error *error) {
    double seconds = 0;
    return ebb_csv_time(csv, column, &seconds, error) ? format_value(seconds) : NULL;
}

const char *read_file_column(const char *options, const char *name, cell_formatter *format) {
    struct ebb_arena *arena = get_test_arena();
    const struct settings *settings =
        decode_settings(&(struct ebb_keys){.size = sizeof *settings, .keys = keys},
                        ebb_format(arena, "{%s}", options != NULL ? options : ""));
    struct ebb_simulation_result result = {};
    struct ebb_run run = {.arena = arena, .result = &result};
    struct ebb_error error = {};
    struct ebb_text output = {.arena = arena};
    struct ebb_csv *csv = ebb_csv_open_input(options != NULL ? &run : NULL, get_test_path(name),
                                             &settings->csv, "v", &error);
    size_t column = 0;
    size_t series = 0;
    bool ok = csv != NULL && ebb_csv_find_time(csv, &settings->time, "v", &column, &error);
    if (ok && settings->series != NULL) {
        assert_true(ebb_csv_find(csv, settings->series, &series, &error));
        ebb_csv_set_series_column(csv, series);
    }
    while (ok && ebb_csv_next(csv, &error)) {
        const char *cell = format(csv, column, &error);
        ok = cell != NULL;
        ebb_text_add(&output, "%s ", ok ? cell : "");
    }
    ebb_csv_close(csv);
    for (size_t i = 0; i < result.info_messages.count; i++) {
        ebb_text_add(&output, "| %s", strchr(result.info_messages.items[i], ':') + 1);
    }
    return error.status == EBB_OK ? ebb_text_string(&output)
                                  : ebb_format(arena, "%s", error.message);
}

const char *read_column(const char *options, const char *contents, cell_formatter *format) {
    write_test_file("in put é.csv", contents);
    return read_file_column(options, "in put é.csv", format);
}
