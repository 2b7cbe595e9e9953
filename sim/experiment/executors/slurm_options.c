#include "experiment/executors/slurm_options.h"

#include <stdlib.h>
#include <string.h>

/* sbatch reads #SBATCH lines up to the first command. A further # starts a comment. */
static void add_directives(struct ebb_arena *arena, const char *preamble, ebb_names *arguments) {
    char *lines = ebb_format(arena, "%s", preamble != NULL ? preamble : "");
    for (char *line = strsep(&lines, "\n"); line != NULL; line = strsep(&lines, "\n")) {
        const char first = line[strspn(line, " \t\r")];
        if (first != '#' && first != '\0') {
            return;
        }
        if (strncmp(line, "#SBATCH", strlen("#SBATCH")) != 0) {
            continue;
        }
        line += strlen("#SBATCH");
        line[strcspn(line, "#")] = '\0';
        char *position = NULL;
        for (const char *token = strtok_r(line, " \t\r", &position); token != NULL;
             token = strtok_r(NULL, " \t\r", &position)) {
            EBB_PUSH(arena, *arguments, token);
        }
    }
}

/* Returns the user's arguments in order of increasing precedence. */
static ebb_names list_arguments(struct ebb_arena *arena,
                                const struct ebb_slurm_settings *settings) {
    static const char *const variables[][2] = {{"SBATCH_MEM_PER_NODE", "--mem"},
                                               {"SBATCH_MEM_PER_CPU", "--mem-per-cpu"},
                                               {"SBATCH_MEM_PER_GPU", "--mem-per-gpu"},
                                               {"SLURM_CLUSTERS", "--clusters"},
                                               {"SBATCH_CLUSTERS", "--clusters"}};
    ebb_names arguments = {};
    add_directives(arena, settings->preamble, &arguments);
    for (size_t i = 0; i < EBB_COUNT(variables); i++) {
        const char *value = getenv(variables[i][0]);
        if (value != NULL && value[0] != '\0') {
            EBB_PUSH(arena, arguments, ebb_format(arena, "%s=%s", variables[i][1], value));
        }
    }
    for (size_t i = 0; i < settings->options.count; i++) {
        EBB_PUSH(arena, arguments, settings->options.items[i]);
    }
    return arguments;
}

/* Returns the value of the last option that has one of the NULL-terminated `names`, or NULL. */
static const char *find_option(const ebb_names *arguments, const char *const *names) {
    for (size_t i = arguments->count; i-- > 0;) {
        for (const char *const *name = names; *name != NULL; name++) {
            if (strncmp(arguments->items[i], *name, strlen(*name)) != 0) {
                continue;
            }
            const char *rest = arguments->items[i] + strlen(*name);
            const bool is_short = (*name)[1] != '-';
            if (rest[0] == '\0') {
                return i + 1 < arguments->count ? arguments->items[i + 1] : "";
            }
            if (is_short || rest[0] == '=') {
                return is_short ? rest : rest + 1;
            }
        }
    }
    return NULL;
}

bool ebb_has_sbatch_memory_option(struct ebb_arena *arena,
                                  const struct ebb_slurm_settings *settings) {
    const ebb_names arguments = list_arguments(arena, settings);
    return find_option(&arguments, (const char *const[]){"--mem", "--mem-per-cpu", "--mem-per-gpu",
                                                         NULL}) != NULL;
}

const char *ebb_get_sbatch_cluster(struct ebb_arena *arena,
                                   const struct ebb_slurm_settings *settings) {
    const ebb_names arguments = list_arguments(arena, settings);
    const char *clusters =
        find_option(&arguments, (const char *const[]){"--clusters", "--cluster", "-M", NULL});
    if (clusters == NULL) {
        return NULL;
    }
    clusters += strspn(clusters, "\"'");
    const char *cluster = ebb_format(arena, "%.*s", (int)strcspn(clusters, ",\"'"), clusters);
    return cluster[0] != '\0' && strcmp(cluster, "all") != 0 ? cluster : NULL;
}
