/* Parses files of any of the three layouts into samples, which alignment.c puts on a time grid. */
#include "data/alignment.h"
#include "data/column_order.h"

#include <ebbsim/csv.h>
#include <ebbsim/map.h>

#include <stdlib.h>
#include <string.h>

constexpr uint32_t SECONDS_PER_DAY = 86400;
constexpr uint32_t UNUSED_SUPPLIER = UINT32_MAX;
constexpr uint32_t ECBT_SLOTS = 50; /* half hours of the day on which daylight saving time ends */

constexpr double MAX_READING_MAGNITUDE = 1e100;

/* One pass over the files. A candidate is a supplier that has a reading, numbered in file order. */
struct loader {
    struct ebb_run *run; /* for info messages; NULL in the pass that counts the candidates */
    const struct data_settings *settings;
    struct ebb_arena *scratch;
    uint32_t max_candidate_count;
    const uint32_t *suppliers; /* by candidate, or NULL if they are the same */
    double day;                /* the day number to select, or NAN for all */
    size_t file_index;
    uint32_t candidate_count;
    struct ebb_map candidates; /* by ID */
    bool has_repeated_id;      /* in the layout wide */
    struct sample_set set;
};

[[nodiscard]] static bool add_sample(struct loader *loader, struct ebb_csv *csv, size_t column,
                                     uint32_t candidate, double time, struct ebb_error *error) {
    double value = 0;
    if (!ebb_csv_number(csv, column, &value, error)) {
        return false;
    }
    if (fabs(value) > MAX_READING_MAGNITUDE) {
        return ebb_csv_reject(csv, column, error, "reading %g exceeds the maximum magnitude of %g",
                              value, MAX_READING_MAGNITUDE);
    }
    if (loader->set.samples.count == MAX_READINGS) {
        return ebb_csv_reject(csv, column, error, "more than %u readings; select one `day`",
                              MAX_READINGS);
    }
    if (isnan(value) && candidate == loader->candidate_count) {
        return true;
    }
    loader->candidate_count = EBB_MAX(loader->candidate_count, candidate + 1);
    const uint32_t supplier = loader->suppliers != NULL ? loader->suppliers[candidate] : candidate;
    if (loader->run != NULL && supplier != UNUSED_SUPPLIER) {
        EBB_PUSH(NULL, loader->set.samples,
                 {time, value, supplier, (uint32_t)ebb_csv_line(csv), loader->file_index});
    }
    return true;
}

/* Parses the row's time and its day number. */
[[nodiscard]] static bool read_time(const struct loader *loader, struct ebb_csv *csv, size_t column,
                                    double *time, double *day, struct ebb_error *error) {
    const bool is_ecbt = loader->settings->layout == LAYOUT_ECBT;
    if (!(is_ecbt ? ebb_csv_number(csv, column, time, error)
                  : ebb_csv_time_and_day(csv, column, time, day, error))) {
        return false;
    }
    if (isnan(*time)) {
        return ebb_csv_reject(csv, column, error, "the time is missing");
    }
    if (!is_ecbt) {
        return true;
    }
    *day = floor(*time / 100);
    const double slot = *time - 100 * *day;
    return (*day >= 0 && slot >= 1 && slot <= ECBT_SLOTS && slot == floor(slot)) ||
           ebb_csv_reject(csv, column, error,
                          "expected DDDTT: a day, then a half hour from 01 to %u", ECBT_SLOTS);
}

[[nodiscard]] static bool find_reading_columns(struct loader *loader, struct ebb_csv *csv,
                                               ebb_csv_columns *columns, struct ebb_error *error) {
    const struct data_settings *settings = loader->settings;
    for (size_t i = 0; i < settings->columns.count; i++) {
        const size_t first = columns->count;
        if (!ebb_csv_match(csv, settings->columns.items[i], loader->scratch, columns, error)) {
            return false;
        }
        const enum column_order order =
            ebb_dias_order_columns(csv, columns->items + first, columns->count - first);
        if (order != COLUMNS_IN_ORDER && loader->run != NULL && loader->file_index == 0) {
            ebb_remark(loader->run, "DIAS data: the columns %s are read from %s to %s, %s",
                       settings->columns.items[i], ebb_csv_name(csv, columns->items[first]),
                       ebb_csv_name(csv, columns->items[columns->count - 1]),
                       order == COLUMNS_SORTED ? "sorted by their numbers, not in the file's order"
                                               : "in the file's order, since their numbers wrap");
        }
    }
    if (loader->file_index > 0 && columns->count != loader->set.column_count) {
        return ebb_bad_input(error, "%s has %zu reading columns, but %s has %zu",
                             settings->file.items[loader->file_index], columns->count,
                             settings->file.items[0], loader->set.column_count);
    }
    loader->set.column_count = columns->count;
    return true;
}

/* A file with one row per supplier and day would turn each day into a supplier. */
static void check_repeated_id(struct loader *loader, const struct ebb_csv *csv, size_t column) {
    const char *id = ebb_csv_text(csv, column);
    size_t *candidate = ebb_map_at(&loader->candidates, id, ebb_csv_length(csv, column));
    if (*candidate != EBB_ABSENT && !loader->has_repeated_id && loader->run != NULL) {
        loader->has_repeated_id = true;
        ebb_remark(loader->run,
                   "DIAS data: the ID '%s' has several rows, and each is a supplier; set `day` to "
                   "use one row each",
                   id);
    }
    *candidate = loader->candidate_count;
}

[[nodiscard]] static bool read_wide(struct loader *loader, struct ebb_csv *csv,
                                    struct ebb_error *error) {
    const struct data_settings *settings = loader->settings;
    const bool has_day_filter = !isnan(loader->day);
    const bool has_id = ebb_csv_has(csv, settings->id);
    ebb_csv_columns columns = {};
    size_t date = 0;
    size_t id = 0;
    if (!find_reading_columns(loader, csv, &columns, error) ||
        (has_id && !ebb_csv_find(csv, settings->id, &id, error)) ||
        (has_day_filter && !ebb_csv_find_time(csv, &settings->time, "day", &date, error))) {
        return false;
    }
    while (loader->candidate_count < loader->max_candidate_count) {
        if (!ebb_csv_next(csv, error)) {
            return error->status == EBB_OK;
        }
        double time = 0;
        double day = 0;
        if (has_day_filter && !read_time(loader, csv, date, &time, &day, error)) {
            return false;
        }
        const uint32_t candidate = loader->candidate_count;
        for (size_t i = 0; i < columns.count && (!has_day_filter || day == loader->day); i++) {
            if (!add_sample(loader, csv, columns.items[i], candidate, (double)i, error)) {
                return false;
            }
        }
        if (has_id && loader->candidate_count > candidate) {
            check_repeated_id(loader, csv, id);
        }
    }
    return true;
}

struct long_columns {
    size_t id; /* EBB_ABSENT if the file is one supplier */
    size_t time;
    size_t value;
};

[[nodiscard]] static bool read_long_row(struct loader *loader, struct ebb_csv *csv,
                                        struct long_columns columns, struct ebb_error *error) {
    const bool has_value = !ebb_csv_missing(csv, columns.value);
    const char *id = columns.id != EBB_ABSENT ? ebb_csv_text(csv, columns.id)
                                              : loader->settings->file.items[loader->file_index];
    const size_t length = strlen(id);
    if (length == 0) {
        return !has_value || ebb_csv_reject(csv, columns.id, error, "the supplier is missing");
    }
    size_t candidate = ebb_map_get(&loader->candidates, id, length);
    if (candidate == EBB_ABSENT && loader->candidate_count == loader->max_candidate_count) {
        return true;
    }
    /* A row without a value still shows the order of the times across a clock change. */
    double time = 0;
    double day = 0;
    if (!read_time(loader, csv, columns.time, &time, &day, error)) {
        return !has_value;
    }
    if ((!has_value && candidate == EBB_ABSENT) || (!isnan(loader->day) && day != loader->day)) {
        return true;
    }
    if (candidate == EBB_ABSENT) {
        candidate = *ebb_map_at(&loader->candidates, id, length) = loader->candidate_count;
    }
    return add_sample(loader, csv, columns.value, (uint32_t)candidate, time, error);
}

[[nodiscard]] static bool read_long(struct loader *loader, struct ebb_csv *csv,
                                    struct ebb_error *error) {
    const struct data_settings *settings = loader->settings;
    struct long_columns columns = {0, 1, 2};
    if (settings->layout == LAYOUT_LONG) {
        const bool is_one_supplier = settings->file.count > 1 && strcmp(settings->id, "id") == 0 &&
                                     !ebb_csv_has(csv, settings->id);
        columns.id = EBB_ABSENT;
        if ((!is_one_supplier && !ebb_csv_find(csv, settings->id, &columns.id, error)) ||
            !ebb_csv_find_time(csv, &settings->time, "time", &columns.time, error) ||
            !ebb_csv_find(csv, settings->value, &columns.value, error)) {
            return false;
        }
        if (is_one_supplier && loader->run != NULL && loader->file_index == 0) {
            ebb_remark(loader->run, "DIAS data: each file without a column 'id' is one supplier");
        }
    }
    ebb_csv_set_series_column(csv, columns.id);
    while (ebb_csv_next(csv, error)) {
        if (!read_long_row(loader, csv, columns, error)) {
            return false;
        }
    }
    return error->status == EBB_OK;
}

[[nodiscard]] static bool read_files(struct loader *loader, struct ebb_error *error) {
    const struct data_settings *settings = loader->settings;
    const char *ecbt_names[] = {"meter", "day and time", "kWh"};
    struct ebb_csv_options options = settings->csv;
    if (settings->layout == LAYOUT_ECBT) {
        options.header = (ebb_names){.items = ecbt_names, .count = EBB_COUNT(ecbt_names)};
    }
    const bool is_wide = settings->layout == LAYOUT_WIDE;
    struct ebb_csv *csv =
        ebb_csv_open_input(loader->run, settings->file.items[0], &options,
                           is_wide ? settings->columns.items[0] : settings->value, error);
    bool ok = csv != NULL;
    for (; ok && loader->file_index < settings->file.count; loader->file_index++) {
        ok = (loader->file_index == 0 ||
              ebb_csv_reopen(csv, settings->file.items[loader->file_index], error)) &&
             (is_wide ? read_wide : read_long)(loader, csv, error);
    }
    ebb_csv_close(csv);
    return ok;
}

/* Counts the candidates in a first pass, and assigns a uniform sample of them to the suppliers.
 * The sample for more suppliers extends the one for fewer. */
[[nodiscard]] static bool draw_suppliers(struct loader *loader, struct ebb_error *error) {
    struct loader counter = *loader;
    counter.run = NULL;
    counter.max_candidate_count = UINT32_MAX;
    if (!read_files(&counter, error)) {
        return false;
    }
    const uint32_t count = counter.candidate_count;
    uint32_t *candidates = EBB_NEW(loader->scratch, uint32_t, count);
    uint32_t *suppliers = EBB_NEW(loader->scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        candidates[i] = i;
        suppliers[i] = UNUSED_SUPPLIER;
    }
    struct ebb_random random = ebb_random_stream(ebb_run_seed(loader->run), "dias.pick", 0);
    for (uint32_t i = 0; i < EBB_MIN(count, loader->set.supplier_count); i++) {
        const uint32_t drawn = i + ebb_random_below(&random, count - i);
        suppliers[candidates[drawn]] = i;
        candidates[drawn] = candidates[i];
    }
    loader->suppliers = suppliers;
    loader->max_candidate_count = count;
    return true;
}

[[nodiscard]] static bool parse_day(const struct data_settings *settings, double *day,
                                    struct ebb_error *error) {
    if (settings->layout == LAYOUT_ECBT) {
        return ebb_parse_quantity(settings->day, EBB_NUMBER, day, error);
    }
    if (!ebb_parse_time(settings->day, day, error)) {
        return false;
    }
    *day = floor(*day / SECONDS_PER_DAY);
    return true;
}

[[nodiscard]] static bool load_readings(struct ebb_run *run, struct loader *loader,
                                        struct readings *readings, struct ebb_error *error) {
    const struct data_settings *settings = loader->settings;
    if (settings->layout == LAYOUT_WIDE && settings->columns.count == 0) {
        return ebb_reject(
            run, settings->file, error,
            "layout wide (one row per supplier) requires `columns`, such as hh_*. For one row per "
            "reading, set `layout: long` and the column names `id`, `time` and `value`");
    }
    if (settings->day != NULL && !parse_day(settings, &loader->day, error)) {
        return ebb_blame(run, settings->day, error);
    }
    if (settings->layout == LAYOUT_ECBT && settings->csv.header.count > 0) {
        return ebb_reject(run, settings->csv.header, error, "layout ecbt has no `header`");
    }
    if ((settings->pick == PICK_RANDOM && !draw_suppliers(loader, error)) ||
        !read_files(loader, error)) {
        return ebb_blame(run, settings->file, error);
    }
    if (loader->candidate_count < loader->set.supplier_count) {
        return ebb_reject(run, settings->file, error,
                          "%u suppliers have readings%s%s, but DIAS runs on %u hosts",
                          loader->candidate_count, settings->day != NULL ? " on the day " : "",
                          settings->day != NULL ? settings->day : "", loader->set.supplier_count);
    }
    if (!ebb_samples_align(&loader->set, settings, loader->scratch, ebb_run_arena(run), readings,
                           error)) {
        return ebb_blame(run, settings->file, error);
    }
    if (loader->set.filled_count > 0) {
        ebb_remark(run, "DIAS data: %zu of %zu readings are missing and were filled in",
                   loader->set.filled_count, (size_t)readings->suppliers * readings->length);
    }
    return true;
}

bool ebb_readings_load(struct ebb_run *run, const struct data_settings *settings,
                       uint32_t suppliers, struct readings *readings, struct ebb_error *error) {
    struct ebb_arena *scratch = ebb_arena_create();
    struct loader loader = {.run = run,
                            .settings = settings,
                            .scratch = scratch,
                            .max_candidate_count = suppliers,
                            .day = NAN,
                            .candidates.arena = scratch,
                            .set.supplier_count = suppliers};
    const bool ok = load_readings(run, &loader, readings, error);
    free(loader.set.samples.items);
    ebb_arena_destroy(scratch);
    return ok;
}
