/* Writes each figure's data file and script, runs gnuplot, and then writes the HTML page. */
#include "report/report.h"

#include "report/gnuplot/script.h"
#include "report/html/page.h"
#include "report/map/drawing.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t MAX_GNUPLOT_PROCESSES = 4;

static bool has_several_values(const struct ebb_chart *chart) {
    bool result = false;
    EBB_FOR_EACH (panel, chart->panels) {
        EBB_FOR_EACH (curve, panel->curves) {
            result |= panel->curves.count > 1 || curve->points.count > 1;
        }
    }
    return result;
}

/* Fails like `ebb_load_figure_data`. */
[[nodiscard]] static bool build_chart(struct ebb_query *query, struct ebb_chart *chart) {
    if (!ebb_load_figure_data(query)) {
        return false;
    }
    ebb_disambiguate_columns(query);
    ebb_arrange_chart(query, chart);
    if (chart->kind == EBB_TREE) {
        ebb_build_trees(query, chart);
    } else {
        ebb_label_axes(query, chart);
        ebb_lay_out_panels(chart);
        ebb_build_curves(query, chart);
        ebb_fit_axes(query, chart);
    }
    ebb_choose_series_styles(query, chart);
    ebb_compute_margins(query, chart);
    return query->listed->requested || chart->kind == EBB_TREE || has_several_values(chart) ||
           ebb_skip_figure(query, "it shows a single value");
}

/* Removes the figure's previous files, then writes its script and data file. */
[[nodiscard]] static bool write_figure(const struct ebb_result_set *results,
                                       struct ebb_listed_figure *listed, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    const char *stem = ebb_get_figure_path(arena, results->directory, listed->file, "");
    EBB_FOR_EACH (extension, ebb_figure_extensions) {
        unlink(ebb_format(arena, "%s%s", stem, *extension));
    }
    struct ebb_query query = {
        arena, error, results, &results->scenario, listed, .figure = listed->figure};
    struct ebb_chart chart = {.style = &listed->style};
    struct ebb_script script = {arena, listed->file, &chart, .commands.arena = arena,
                                .data.arena = arena};
    const bool is_map = listed->figure->kind == EBB_MAP;
    bool ok = is_map ? ebb_write_map_script(&query, &chart, &script) : build_chart(&query, &chart);
    if (ok && !is_map) {
        ebb_write_script(&script);
    }
    if (ok) {
        listed->width = chart.width;
        ok = ebb_write_text_file(ebb_format(arena, "%sdat", stem), ebb_text_string(&script.data),
                                 error) &&
             ebb_write_text_file(ebb_format(arena, "%sgp", stem), ebb_text_string(&script.commands),
                                 error);
    } else if (error->status == EBB_OK) {
        listed->failure_reason = ebb_sanitize_text(results->arena, error->message);
        ok = true;
    }
    ebb_arena_destroy(arena);
    return ok;
}

struct process {
    pid_t pid;
    int stderr_fd;   /* a memory file with gnuplot's standard error */
    int spawn_error; /* errno value from posix_spawnp(), or 0 */
};

static struct process start_gnuplot(struct ebb_arena *arena, const char *directory,
                                    const char *file) {
    struct process process = {.stderr_fd = memfd_create("gnuplot", MFD_CLOEXEC)};
    char *const argv[] = {ebb_format(arena, "gnuplot"), ebb_format(arena, "--default-settings"),
                          ebb_format(arena, "%s.gp", file), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, directory);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, process.stderr_fd, STDERR_FILENO);
    process.spawn_error = posix_spawnp(&process.pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return process;
}

/* Returns an error message, or NULL on success. */
static const char *wait_for_gnuplot(struct ebb_arena *arena, struct process process) {
    const char *message = NULL;
    int status = 0;
    if (process.spawn_error == ENOENT) {
        message = "gnuplot is not installed";
    } else if (process.spawn_error != 0) {
        message = ebb_format(arena, "cannot start gnuplot: %s", strerror(process.spawn_error));
    } else if (waitpid(process.pid, &status, 0) < 0 || status != 0) {
        /* gnuplot echoes the failing line, then a caret, then the reason. */
        const char *text = ebb_read_descriptor(arena, process.stderr_fd);
        const char *caret = strrchr(text, '^');
        text = caret != NULL ? caret + 1 + strspn(caret + 1, " \n") : text;
        message = ebb_format(arena, "gnuplot failed: %.*s", (int)strcspn(text, "\n"), text);
    }
    close(process.stderr_fd);
    return message;
}

/* Runs gnuplot on each figure that has a script. Returns whether gnuplot is installed. */
static bool render_figures(struct ebb_arena *arena, const char *directory,
                           const ebb_figure_list *figures) {
    struct process *processes = EBB_NEW(arena, struct process, figures->count);
    bool is_installed = true;
    for (size_t i = 0, started_count = 0; i < figures->count; i++) {
        for (; started_count < EBB_MIN(i + MAX_GNUPLOT_PROCESSES, figures->count);
             started_count++) {
            if (figures->items[started_count].failure_reason == NULL) {
                processes[started_count] =
                    start_gnuplot(arena, directory, figures->items[started_count].file);
            }
        }
        if (figures->items[i].failure_reason == NULL) {
            figures->items[i].failure_reason = wait_for_gnuplot(arena, processes[i]);
            is_installed &= processes[i].spawn_error != ENOENT;
        }
    }
    return is_installed;
}

[[nodiscard]] static bool generate_report(const struct ebb_result_set *results,
                                          struct ebb_arena *warning_arena, ebb_names *warnings,
                                          struct ebb_error *error) {
    struct ebb_arena *arena = results->arena;
    const char *directory = ebb_join_path(arena, results->directory, EBB_PLOTS_DIRECTORY);
    ebb_figure_list figures = {};
    struct ebb_style style;
    bool ok = ebb_list_figures(results, &style, &figures, error) &&
              ebb_create_directories(directory, error);
    EBB_FOR_EACH (listed, figures) {
        ok = ok && write_figure(results, listed, error);
    }
    EBB_RETAIN_IF(listed, figures, ok && (listed->requested || listed->failure_reason == NULL));
    const bool is_installed = render_figures(arena, directory, &figures);
    if (!is_installed) {
        EBB_PUSH(warning_arena, *warnings,
                 ebb_format(warning_arena,
                            "the results are complete, but the figures need gnuplot. Install it "
                            "(apt install gnuplot-nox), then draw them with: ebbsim plot %s",
                            results->directory));
    }
    EBB_FOR_EACH (listed, figures) {
        if (listed->failure_reason != NULL && (is_installed || listed->width == 0)) {
            const char *title = ebb_sanitize_text(arena, listed->figure->title);
            EBB_PUSH(warning_arena, *warnings,
                     ebb_format(warning_arena, "the figure '%s' is not drawn: %s", title,
                                listed->failure_reason));
        }
    }
    struct ebb_page page = {results, &style.labels, {.arena = arena}};
    return ok && ebb_write_report_page(&page, &figures, error);
}

bool ebb_generate_report(struct ebb_arena *warning_arena, const char *directory,
                         ebb_names *warnings, struct ebb_error *error) {
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_result_set results;
    const bool ok = ebb_load_result_set(arena, directory, &results, error) &&
                    generate_report(&results, warning_arena, warnings, error);
    ebb_arena_destroy(arena);
    return ok;
}
