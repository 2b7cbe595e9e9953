#include "experiment/dry_run.h"

#include <ebbsim/text.h>

#include <string.h>

/* The stored runs, indexed by settings hash and repetition. */
struct related_runs {
    struct ebb_map indices;
    ebb_names directories;
};

static void index_related_runs(struct related_runs *related_runs, const char *parent_directory) {
    struct ebb_arena *arena = related_runs->indices.arena;
    const ebb_names names = ebb_list_directory(arena, parent_directory);
    for (size_t i = 0; i < names.count; i++) {
        struct ebb_point_identity identity;
        size_t repetition = 0;
        if (ebb_parse_run_name(names.items[i], &identity, &repetition)) {
            const uint64_t key[] = {identity.settings, repetition};
            *ebb_map_at(&related_runs->indices, key, sizeof key) = related_runs->directories.count;
            EBB_PUSH(arena, related_runs->directories,
                     ebb_join_path(arena, parent_directory, names.items[i]));
        }
    }
}

/* Returns a key of `current` whose value (a file hash or a version) does not occur in `previous`,
 * or NULL. */
static const char *find_changed_entry(json_t *current, json_t *previous) {
    const char *path = NULL;
    const json_t *hash = NULL;
    json_object_foreach(current, path, hash) {
        bool known = false;
        const char *other_path = NULL;
        const json_t *other_hash = NULL;
        json_object_foreach(previous, other_path, other_hash) {
            known |= json_equal(hash, other_hash);
        }
        if (!known) {
            return path;
        }
    }
    return NULL;
}

static const char *describe_change(const struct ebb_study_plan *plan, size_t point,
                                   const char *related_run) {
    json_t *previous = ebb_load_run_record(plan->arena, related_run);
    json_t *current = json_object();
    struct ebb_study_point identified;
    struct ebb_error error;
    (void)ebb_identify_point(plan, point, &identified, current, &error);
    const char *input =
        find_changed_entry(json_object_get(current, "inputs"), json_object_get(previous, "inputs"));
    const char *plugin = find_changed_entry(json_object_get(current, "plugins"),
                                            json_object_get(previous, "plugins"));
    const char *library = find_changed_entry(json_object_get(current, "versions"),
                                             json_object_get(previous, "versions"));
    const char *reason = "the input files have changed";
    if (input != NULL) {
        reason = ebb_format(plan->arena, "the input %s has changed", input);
    } else if (plugin != NULL) {
        reason = ebb_format(plan->arena, "the plug-in %s has changed", plugin);
    } else if (library != NULL) {
        reason = strcmp(library, "build") == 0
                     ? "the simulator's build has changed"
                     : ebb_format(plan->arena, "the version of %s has changed", library);
    }
    json_decref(previous);
    json_decref(current);
    return reason;
}

static const char *get_due_reason(const struct ebb_study_plan *plan,
                                  const struct related_runs *related_runs,
                                  const struct ebb_run_result *run) {
    if (run->state == EBB_RUN_OK) {
        return "--trace repeats it";
    }
    if (run->failure_reason != NULL) {
        return ebb_format(plan->arena, "%s%s",
                          run->state != EBB_RUN_MISSING ? "failed before: " : "",
                          run->failure_reason);
    }
    uint64_t key[] = {plan->study.points.items[run->point].identity.settings, run->repetition};
    const size_t related_run = ebb_map_get(&related_runs->indices, key, sizeof key);
    if (related_run < related_runs->directories.count) {
        return describe_change(plan, run->point, related_runs->directories.items[related_run]);
    }
    key[1] = 0;
    if (ebb_map_get(&related_runs->indices, key, sizeof key) != EBB_ABSENT) {
        return "new repetition";
    }
    return related_runs->directories.count > 0 ? "no run has these settings yet" : "not run yet";
}

ebb_due_runs ebb_describe_due_runs(const struct ebb_study_plan *plan, const ebb_run_ids *runs) {
    ebb_due_runs due_runs = {};
    struct related_runs related_runs = {.indices.arena = plan->arena};
    index_related_runs(&related_runs, ebb_join_path(plan->arena, plan->study.directory,
                                                    EBB_ARCHIVED_RUNS_DIRECTORY));
    index_related_runs(&related_runs,
                       ebb_join_path(plan->arena, plan->study.directory, EBB_RUNS_DIRECTORY));
    for (const struct ebb_run_id *id = runs->items; id < runs->items + runs->count; id++) {
        const struct ebb_run_result run =
            ebb_read_run_result(plan->arena, &plan->study, id->point, id->repetition);
        EBB_PUSH(
            plan->arena, due_runs,
            {.label = ebb_format_run_label(plan->arena, &plan->study, id->point, id->repetition),
             .reason = get_due_reason(plan, &related_runs, &run)});
    }
    return due_runs;
}
