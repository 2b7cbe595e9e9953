#include "results/archive.h"

#include "results/tables.h"
#include "scenario/yaml/paths.h"

#include <ebbsim/text.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

[[nodiscard]] static bool create_symlink(const char *target, const char *path,
                                         struct ebb_error *error) {
    return symlink(target, path) == 0 || errno == EEXIST ||
           ebb_fail_with_errno(error, "create", path);
}

[[nodiscard]] static bool link_archived_run(const struct ebb_output_directory *directory,
                                            const char *run, struct ebb_error *error) {
    return create_symlink(
        ebb_join_path(directory->arena, "../../runs", run),
        ebb_get_run_directory(directory->arena, directory->path, EBB_ARCHIVED_RUNS_DIRECTORY, run),
        error);
}

/* Deletes the files if `archive_directory` is NULL. */
[[nodiscard]] static bool move_cross_run_files(const struct ebb_output_directory *directory,
                                               const struct ebb_study_results *results,
                                               const char *archive_directory,
                                               struct ebb_error *error) {
    static const char *const report_files[] = {EBB_PLOTS_DIRECTORY, EBB_REPORT_PAGE,
                                               EBB_REPORT_METADATA_FILE, EBB_WARNINGS_FILE};
    ebb_names names =
        ebb_list_table_files(directory->arena, results->study, &results->analysis->request);
    for (size_t i = 0; i < EBB_COUNT(report_files); i++) {
        EBB_PUSH(directory->arena, names, report_files[i]);
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *from = ebb_join_path(directory->arena, directory->path, names.items[i]);
        if (archive_directory == NULL) {
            ebb_remove_tree(from);
        } else if (rename(from, ebb_join_path(directory->arena, archive_directory,
                                              names.items[i])) != 0 &&
                   errno != ENOENT) {
            return ebb_fail_with_errno(error, "move", from);
        }
    }
    return true;
}

/* Records where the directory is, so that its scenario.yaml finds its inputs after a move. */
[[nodiscard]] static bool save_location(const struct ebb_output_directory *directory,
                                        struct ebb_error *error) {
    const char *path = ebb_join_path(directory->arena, directory->path, EBB_LOCATION_FILE);
    return ebb_write_text_file(path, ebb_create_file_origin(directory->arena, path)->directory,
                               error);
}

/* An archive's paths date from the same time as the directory's recorded location. */
[[nodiscard]] static bool save_archive_location(const struct ebb_output_directory *directory,
                                                const char *archive_directory,
                                                struct ebb_error *error) {
    struct ebb_arena *arena = directory->arena;
    const struct ebb_yaml_origin *origin =
        ebb_create_file_origin(arena, ebb_join_path(arena, directory->path, EBB_SCENARIO_FILE));
    const char *parent =
        origin->previous_directory != NULL ? origin->previous_directory : origin->directory;
    return ebb_write_text_file(
        ebb_join_path(arena, archive_directory, EBB_LOCATION_FILE),
        ebb_format(arena, "%s%s/%s/", parent, EBB_ARCHIVE_DIRECTORY, basename(archive_directory)),
        error);
}

[[nodiscard]] static bool create_archive(const struct ebb_output_directory *directory,
                                         const struct ebb_study_results *results,
                                         const char *archive_directory, struct ebb_error *error) {
    struct ebb_arena *arena = directory->arena;
    struct ebb_study archived_study = *results->study;
    archived_study.directory = archive_directory;
    bool ok = ebb_create_directories(
                  ebb_join_path(arena, directory->path, EBB_ARCHIVED_RUNS_DIRECTORY), error) &&
              create_symlink("../runs", ebb_join_path(arena, archive_directory, EBB_RUNS_DIRECTORY),
                             error) &&
              ebb_save_study(&archived_study, error) &&
              save_archive_location(directory, archive_directory, error);
    for (size_t i = 0; ok && i < results->runs.count; i++) {
        const struct ebb_run_result *run = &results->runs.items[i];
        ok = run->directory == NULL || link_archived_run(directory, run->name.text, error);
    }
    /* The tables of a killed command lack its finished runs, so regenerate them first. */
    return ok && (!ebb_can_regenerate_tables(results) || ebb_save_tables(results, error)) &&
           move_cross_run_files(directory, results, archive_directory, error);
}

/* Moves the tables and figures of `study` to a new earlier/N, unless it has no results. */
[[nodiscard]] static bool archive_study(const struct ebb_output_directory *directory,
                                        const struct ebb_study *study,
                                        const struct ebb_analysis *analysis, ebb_names *warnings,
                                        struct ebb_error *error) {
    struct ebb_study_results *results = ebb_read_study_results(study);
    ebb_analyze_study(results, analysis);
    bool ok = false;
    /* Archive tables even without their runs: the user may have deleted runs/ to free space. */
    if (results->states[EBB_RUN_MISSING] == results->runs.count &&
        !ebb_path_exists(ebb_join_path(directory->arena, directory->path, EBB_SUMMARY_TABLE))) {
        ok = move_cross_run_files(directory, results, NULL, error);
    } else {
        const char *archive_directory = ebb_create_numbered_directory(
            directory->arena,
            ebb_join_path(directory->arena, directory->path, EBB_ARCHIVE_DIRECTORY), error);
        ok = archive_directory != NULL &&
             create_archive(directory, results, archive_directory, error);
        if (archive_directory != NULL) {
            EBB_PUSH(directory->arena, *warnings,
                     ebb_format(directory->arena,
                                "the study has changed; its earlier results are kept in %s",
                                archive_directory));
        }
    }
    ebb_destroy_study_results(results);
    return ok;
}

enum run_usage {
    NOT_A_RUN,
    UNUSED,
    USED,
};

/* `repetition_limits` maps the name of each point's first run to its maximum repetition count. */
static enum run_usage classify_run(const struct ebb_map *repetition_limits, const char *name) {
    struct ebb_point_identity identity;
    size_t repetition = 0;
    if (!ebb_parse_run_name(name, &identity, &repetition)) {
        return NOT_A_RUN;
    }
    const struct ebb_run_name first_run = ebb_format_run_name(identity, 0);
    const size_t limit = ebb_map_get(repetition_limits, first_run.text, strlen(first_run.text));
    return limit != EBB_ABSENT && repetition < limit ? USED : UNUSED;
}

/* Moves the runs that `study` cannot use to earlier/runs, and restores those that it can. */
[[nodiscard]] static bool partition_runs(const struct ebb_output_directory *directory,
                                         const struct ebb_study *study, struct ebb_error *error) {
    struct ebb_arena *arena = directory->arena;
    struct ebb_map repetition_limits = {.arena = arena};
    for (size_t i = 0; i < study->points.count; i++) {
        const struct ebb_run_name first_run =
            ebb_format_run_name(study->points.items[i].identity, 0);
        const size_t max_repetitions = ebb_get_max_repetitions(study, &study->points.items[i]);
        size_t *limit = ebb_map_at(&repetition_limits, first_run.text, strlen(first_run.text));
        *limit = *limit == EBB_ABSENT ? max_repetitions : EBB_MAX(*limit, max_repetitions);
    }
    const char *archived_runs_directory =
        ebb_join_path(arena, directory->path, EBB_ARCHIVED_RUNS_DIRECTORY);
    const ebb_names current_runs =
        ebb_list_directory(arena, ebb_join_path(arena, directory->path, EBB_RUNS_DIRECTORY));
    for (size_t i = 0; i < current_runs.count; i++) {
        const char *run = current_runs.items[i];
        if (classify_run(&repetition_limits, run) == UNUSED &&
            !(ebb_create_directories(archived_runs_directory, error) &&
              ebb_replace_directory(
                  directory,
                  ebb_get_run_directory(directory->arena, directory->path, EBB_RUNS_DIRECTORY, run),
                  ebb_join_path(arena, archived_runs_directory, run), error))) {
            return false;
        }
    }
    const ebb_names archived_runs = ebb_list_directory(arena, archived_runs_directory);
    for (size_t i = 0; i < archived_runs.count; i++) {
        const char *run = archived_runs.items[i];
        const char *from = ebb_join_path(arena, archived_runs_directory, run);
        const char *to =
            ebb_get_run_directory(directory->arena, directory->path, EBB_RUNS_DIRECTORY, run);
        /* access() follows symbolic links, so it skips a dangling link into runs/. */
        if (classify_run(&repetition_limits, run) == USED && !ebb_path_exists(to) &&
            access(from, F_OK) == 0 &&
            !(ebb_replace_directory(directory, from, to, error) &&
              link_archived_run(directory, run, error))) {
            return false;
        }
    }
    return true;
}

/* Users may edit scenario.yaml for `ebbsim plot`. Saves an edited file as scenario.edited-N.yaml
 * before it is overwritten. */
[[nodiscard]] static bool back_up_edited_scenario(const struct ebb_output_directory *directory,
                                                  const struct ebb_study *previous_study,
                                                  const struct ebb_study *study,
                                                  ebb_names *warnings, struct ebb_error *error) {
    const char *path = ebb_join_path(directory->arena, directory->path, EBB_SCENARIO_FILE);
    const char *text =
        ebb_path_exists(path) ? ebb_read_file(directory->arena, path, error) : study->resolved;
    if (text == NULL) {
        return false;
    }
    if (strcmp(text, previous_study->resolved) == 0 || strcmp(text, study->resolved) == 0) {
        return true;
    }
    const char *backup_path = NULL;
    for (size_t number = 1; backup_path == NULL || ebb_path_exists(backup_path); number++) {
        backup_path =
            ebb_format(directory->arena, "%s/scenario.edited-%zu.yaml", directory->path, number);
    }
    EBB_PUSH(directory->arena, *warnings,
             ebb_format(directory->arena, "%s has been edited; that version is kept as %s", path,
                        backup_path));
    return ebb_write_text_file(backup_path, text, error);
}

/* Removes the tables that only `previous` requests. Other files of those names are the user's. */
static void remove_unrequested_tables(const struct ebb_output_directory *directory,
                                      const struct ebb_study *study,
                                      const struct ebb_analysis *previous,
                                      const struct ebb_analysis *current) {
    const ebb_names previous_files = ebb_list_table_files(directory->arena, study, previous);
    const ebb_names current_files = ebb_list_table_files(directory->arena, study, current);
    for (size_t i = 0; i < previous_files.count; i++) {
        if (!ebb_names_have(&current_files, previous_files.items[i])) {
            unlink(ebb_join_path(directory->arena, directory->path, previous_files.items[i]));
        }
    }
}

[[nodiscard]] static bool retire_previous_study(const struct ebb_output_directory *directory,
                                                const struct ebb_study *study,
                                                const struct ebb_analysis *analysis,
                                                ebb_names *warnings, struct ebb_error *error) {
    struct ebb_study previous_study;
    if (!ebb_load_study(directory->arena, directory->path, &previous_study, error)) {
        return false;
    }
    /* An edit that has made scenario.yaml invalid must not prevent replacing it. */
    struct ebb_analysis previous_analysis;
    struct ebb_error ignored_error;
    if (!ebb_load_analysis(directory->arena, directory->path, &previous_analysis, &ignored_error)) {
        previous_analysis = (struct ebb_analysis){};
    }
    if (ebb_are_studies_equivalent(&previous_study, study)) {
        remove_unrequested_tables(directory, study, &previous_analysis, analysis);
    } else if (!ebb_try_lock_study_exclusive(directory)) {
        return ebb_fail(error,
                        "another command is running a different study in %s; wait for it, or "
                        "choose another directory with --out",
                        directory->path);
    } else if (!archive_study(directory, &previous_study, &previous_analysis, warnings, error)) {
        return false;
    }
    return back_up_edited_scenario(directory, &previous_study, study, warnings, error);
}

bool ebb_store_study(const struct ebb_output_directory *directory, const struct ebb_study *study,
                     const struct ebb_analysis *analysis, ebb_names *warnings,
                     struct ebb_error *error) {
    if (ebb_path_exists(ebb_join_path(directory->arena, directory->path, EBB_STUDY_FILE)) &&
        !retire_previous_study(directory, study, analysis, warnings, error)) {
        return false;
    }
    ebb_lock_study_shared(directory);
    ebb_remove_stale_staging_directories(directory);
    return ebb_save_study(study, error) && save_location(directory, error) &&
           partition_runs(directory, study, error);
}
