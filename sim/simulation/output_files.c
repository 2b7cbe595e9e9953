#include "simulation/output_files.h"

#include "base/cell.h"

#include <ebbsim/map.h>

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

struct ebb_table {
    FILE *stream;
    size_t width;
    size_t column;
};

struct output_file {
    const char *name;
    FILE *stream;
};

struct ebb_output_files {
    struct ebb_map names;
    EBB_VECTOR(struct output_file) files;
};

struct ebb_output_files *ebb_create_output_files(struct ebb_arena *arena) {
    struct ebb_output_files *files = EBB_NEW(arena, struct ebb_output_files, 1);
    files->names.arena = arena;
    return files;
}

static bool is_name_in_use(const struct ebb_run *run, const char *name) {
    static const char *const reserved[] = {"series.csv", "run.json",    "log.txt",
                                           "links.csv",  "traffic.csv", "network_map.csv"};
    for (size_t i = 0; run->current != NULL && i < EBB_COUNT(reserved); i++) {
        if (strcmp(name, reserved[i]) == 0) {
            return true;
        }
    }
    /* Reserved only on request, so that a model otherwise keeps this file name. */
    const struct ebb_observe_settings *observe = &run->request->settings->observe;
    if (run->current != NULL && observe->hosts && strcmp(name, "hosts.csv") == 0) {
        return true;
    }
    return ebb_map_get(&run->output_files->names, name, strlen(name)) != EBB_ABSENT;
}

/* Returns NULL after an error. */
static FILE *create_file(struct ebb_run *run, const char *name) {
    char *path = ebb_format(run->arena, "%s/%s", run->request->output_directory, name);
    for (char *slash = strchr(path + strlen(run->request->output_directory) + 1, '/');
         slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    FILE *stream = NULL;
    if (is_name_in_use(run, name)) {
        ebb_run_set_error(run, "the file %s is opened twice", name);
    } else if ((stream = fopen(path, "w")) == NULL) {
        ebb_run_set_error(run, "cannot write %s: %s", path, strerror(errno));
    }
    return stream;
}

static ssize_t discard_output(void *, const char *, size_t size) {
    return (ssize_t)size;
}

FILE *ebb_file_open(struct ebb_run *run, const char *name) {
    name = run->current != NULL && is_name_in_use(run, name)
               ? ebb_format(run->arena, "%s.%s", run->current->model->name, name)
               : ebb_format(run->arena, "%s", name);
    FILE *stream = run->request->cluster.is_agent ? NULL : create_file(run, name);
    if (stream == NULL) {
        stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = discard_output});
    }
    *ebb_map_at(&run->output_files->names, name, strlen(name)) = 0;
    EBB_PUSH(run->arena, run->output_files->files, (struct output_file){name, stream});
    return stream;
}

void ebb_close_output_files(struct ebb_run *run) {
    for (size_t i = 0; i < run->output_files->files.count; i++) {
        const struct output_file *file = &run->output_files->files.items[i];
        const bool failed = ferror(file->stream);
        if (fclose(file->stream) != 0 || failed) {
            ebb_run_set_error(run, "cannot write %s: %s", file->name, strerror(errno));
        }
    }
}

struct ebb_table *ebb_table_open(struct ebb_run *run, const char *name,
                                 const char *const *columns) {
    struct ebb_table *table = EBB_NEW(run->arena, struct ebb_table, 1);
    table->stream = ebb_file_open(run, ebb_format(run->arena, "%s.csv", name));
    while (columns[table->width] != NULL) {
        table->width++;
    }
    for (size_t i = 0; i < table->width; i++) {
        ebb_table_text(table, columns[i]);
    }
    return table;
}

struct ebb_table *ebb_open_system_table(struct ebb_run *run, const char *name,
                                        const char *const *columns) {
    struct ebb_model_instance *current = run->current;
    run->current = NULL;
    struct ebb_table *table = ebb_table_open(run, name, columns);
    run->current = current;
    return table;
}

static void end_cell(struct ebb_table *table) {
    table->column = table->column + 1 < table->width ? table->column + 1 : 0;
    putc_unlocked(table->column == 0 ? '\n' : ',', table->stream);
}

void ebb_table_number(struct ebb_table *table, double value) {
    fputs_unlocked(ebb_digits(value).text, table->stream);
    end_cell(table);
}

void ebb_table_numbers(struct ebb_table *table, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ebb_table_number(table, values[i]);
    }
}

void ebb_table_integer(struct ebb_table *table, int64_t value) {
    fprintf(table->stream, "%" PRId64, value);
    end_cell(table);
}

void ebb_table_text(struct ebb_table *table, const char *text) {
    ebb_write_cell(table->stream, text != NULL ? text : "");
    if (table->width == 1 && (text == NULL || *text == '\0')) {
        fputs_unlocked("\"\"", table->stream); /* readers skip an empty line */
    }
    end_cell(table);
}
