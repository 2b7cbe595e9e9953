#include "results/layout.h"

const char *ebb_get_run_directory(struct ebb_arena *arena, const char *output_directory,
                                  const char *parent, const char *run_name) {
    return ebb_format(arena, "%s/%s/%s", output_directory, parent, run_name);
}

const char *ebb_find_run_table(struct ebb_arena *arena, const char *output_directory,
                               const char *run_name, const char *model, const char *table) {
    const char *path =
        ebb_format(arena, "%s/%s%s%s.csv",
                   ebb_get_run_directory(arena, output_directory, EBB_RUNS_DIRECTORY, run_name),
                   model != NULL ? model : "", model != NULL ? "." : "", table);
    return ebb_path_exists(path) ? path : NULL;
}

const char *ebb_get_figure_path(struct ebb_arena *arena, const char *output_directory,
                                const char *figure_name, const char *extension) {
    return ebb_format(arena, "%s/%s/%s.%s", output_directory, EBB_PLOTS_DIRECTORY, figure_name,
                      extension);
}
