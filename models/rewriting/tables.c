/* Loads the scenario's `tables` and shards them across hosts. */
#include "system.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

constexpr int SAMPLE_ROW_COUNT = 2000;
constexpr int DEFAULT_ROW_COUNT = 1000;
constexpr int BYTES_PER_GENERATED_ROW = 32;
constexpr int COPY_COUNT = 5;            /* source host, in transit, root and observer */
constexpr int ANONYMISER_COPY_COUNT = 4; /* decoded rows, ranks and the result */

static const struct table_settings *get_table_settings(const struct system *system, size_t table) {
    return system->settings->tables.items[table].value;
}

static size_t get_generated_row_count(const struct table_settings *settings) {
    return settings->rows != EBB_UNSET ? (size_t)settings->rows : DEFAULT_ROW_COUNT;
}

[[nodiscard]] static bool find_column(const struct sharded_table *table, const char *name,
                                      size_t *index, struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = name};
    for (*index = 0; *index < table->relation.columns.count; ++*index) {
        if (strcasecmp(table->relation.columns.items[*index].name, name) == 0) {
            return true;
        }
        ebb_nearest_offer(&nearest, table->relation.columns.items[*index].name);
    }
    return ebb_bad_input(error, "the table %s has no column '%s'%s", table->relation.name, name,
                         ebb_did_you_mean(&nearest).text);
}

[[nodiscard]] static bool fill_table(struct system *system, struct ebb_run *run, size_t index,
                                     size_t max_count, struct ebb_error *error) {
    const struct table_settings *settings = get_table_settings(system, index);
    struct sharded_table *table = &system->tables.items[index];
    if (settings->file == NULL) {
        ebb_sharded_table_generate(table, settings->generate, get_generated_row_count(settings),
                                   max_count, ebb_run_seed(run));
        return true;
    }
    enum declared_type *declared =
        EBB_NEW(system->arena, enum declared_type, table->relation.columns.count);
    for (size_t i = 0; i < settings->types.count; i++) {
        const int *type = settings->types.items[i].value;
        size_t column = 0;
        if (!find_column(table, settings->types.items[i].name, &column, error)) {
            return ebb_blame(run, *type, error);
        }
        declared[column] = (enum declared_type)(DECLARED_INTEGER + *type);
    }
    return ebb_sharded_table_read(table, (struct table_file){settings->file, &settings->csv, run},
                                  declared, max_count, error) ||
           ebb_blame(run, settings->file, error);
}

[[nodiscard]] static bool check_table(const struct system *system, size_t index,
                                      struct ebb_error *error) {
    const struct table_settings *settings = get_table_settings(system, index);
    const char *name = system->settings->tables.items[index].name;
    for (size_t i = 0; i < index; i++) {
        if (strcasecmp(system->settings->tables.items[i].name, name) == 0) {
            return ebb_bad_input(
                error, "two tables are named %s, since table names are case-insensitive", name);
        }
    }
    if (name[0] == '\0' || strncasecmp(name, "sqlite_", 7) == 0 ||
        strncasecmp(name, "recursive ", 10) == 0) {
        return ebb_bad_input(
            error, "a table's name cannot be empty or start with 'sqlite_' or 'recursive '");
    }
    if ((settings->file != NULL) == (settings->generate >= 0)) {
        return ebb_bad_input(error, "expected either `file` or `generate`");
    }
    if (settings->file != NULL ? settings->rows != EBB_UNSET : settings->types.count > 0) {
        return ebb_bad_input(error, "`rows` requires `generate`, and `types` requires `file`");
    }
    return settings->split.by == NULL || settings->split.method < 0 ||
           ebb_bad_input(error, "expected a split that is either round-robin or by a column");
}

[[nodiscard]] static bool define_table(struct system *system, struct ebb_run *run, size_t index,
                                       struct ebb_map *shard_by_key, struct ebb_error *error) {
    const struct table_settings *settings = get_table_settings(system, index);
    const char *name = system->settings->tables.items[index].name;
    struct sharded_table *table = &system->tables.items[index];
    struct stat file = {};
    *table = (struct sharded_table){
        system->arena, {name, name, .id = index}, .partition_column = SIZE_MAX};
    if (!check_table(system, index, error)) {
        return ebb_blame(run, *settings, error);
    }
    if (!ebb_system_find_level(system, run, settings->tier, &table->relation.level, error)) {
        return ebb_blame(run, settings->tier, error);
    }
    table->hosts = system->levels.items[table->relation.level].hosts;
    table->shard_by_key = &shard_by_key[table->relation.level];
    table->shard_by_key->arena = system->arena;
    if (settings->file == NULL) {
        ebb_sharded_table_add_generated_columns(table, settings->generate);
        file.st_size = (off_t)(get_generated_row_count(settings) * BYTES_PER_GENERATED_ROW);
    } else if (!ebb_sharded_table_read_header(
                   table, (struct table_file){settings->file, &settings->csv, NULL}, error)) {
        return ebb_blame(run, settings->file, error);
    } else {
        stat(settings->file, &file);
    }
    const int copy_count =
        COPY_COUNT + (system->settings->anonymise != NULL ? ANONYMISER_COPY_COUNT : 0);
    ebb_expect_memory(run, copy_count * (double)file.st_size);
    EBB_PUSH(system->arena, system->catalog.tables, &table->relation);
    return settings->split.by == NULL ||
           find_column(table, settings->split.by, &table->partition_column, error) ||
           ebb_blame(run, settings->split.by, error);
}

static const char *format_types(const struct sharded_table *table) {
    static const char *const types[] = {"", "integer", "real", "text"};
    struct ebb_text text = {.arena = table->arena};
    for (size_t i = 0; i < table->relation.columns.count; i++) {
        const struct attribute *column = &table->relation.columns.items[i];
        ebb_text_add(&text, "%s%s %s", i > 0 ? ", " : "", column->name,
                     column->logical == LOGICAL_NONE   ? types[column->type]
                     : column->logical == LOGICAL_DATE ? "date"
                                                       : "timestamp");
    }
    return ebb_text_string(&text);
}

static void describe_table(struct ebb_run *run, const struct sharded_table *table) {
    for (size_t i = 0; i < table->relation.columns.count; i++) {
        const struct attribute *column = &table->relation.columns.items[i];
        if (table->leading_zero_cells != NULL && table->leading_zero_cells[i] != NULL) {
            ebb_remark(run,
                       "%s.%s is read and compared as text because of the leading zero of %s; "
                       "declare its type under `types` to suppress this warning",
                       table->relation.name, column->name, table->leading_zero_cells[i]);
        }
    }
    ebb_remark(run, "table %s has %s%zu rows on %u host%s: %.400s", table->relation.name,
               table->is_sample ? "at least " : "", table->rows, table->hosts,
               ebb_plural(table->hosts), format_types(table));
}

bool ebb_system_load_samples(struct system *system, struct ebb_run *run, struct ebb_error *error) {
    struct ebb_map *shard_by_key = EBB_NEW(system->arena, struct ebb_map, system->levels.count);
    system->tables.count = system->settings->tables.count;
    system->tables.items = EBB_NEW(system->arena, struct sharded_table, system->tables.count);
    for (size_t i = 0; i < system->tables.count; i++) {
        if (!define_table(system, run, i, shard_by_key, error) ||
            !fill_table(system, run, i, SAMPLE_ROW_COUNT, error)) {
            return false;
        }
        system->tables.items[i].is_sample = system->tables.items[i].rows == SAMPLE_ROW_COUNT;
        describe_table(run, &system->tables.items[i]);
    }
    return true;
}

bool ebb_system_load_tables(struct system *system, struct ebb_run *run, struct ebb_error *error) {
    for (size_t i = 0; i < system->tables.count; i++) {
        if (system->tables.items[i].is_sample) {
            const char *sample_types = format_types(&system->tables.items[i]);
            system->tables.items[i].is_sample = false;
            if (!fill_table(system, run, i, SIZE_MAX, error)) {
                return false;
            }
            if (strcmp(format_types(&system->tables.items[i]), sample_types) != 0) {
                describe_table(run, &system->tables.items[i]);
            }
        }
    }
    return true;
}
