#include "cli/arguments.h"
#include "scenario/decode/decode.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_WORKERS = 4096;

enum value_type {
    FLAG,        /* bool */
    STRING,      /* const char * */
    STRING_LIST, /* a vector of const char * */
    COUNT,       /* unsigned */
    CHOICE,      /* an enum: the index of the value among the alternatives A|B of `option.value` */
};

struct option {
    const char *name;
    const char *value;
    unsigned group;
    enum value_type value_type;
    size_t offset;
    const char *help; /* NULL for internal options, which --help omits */
};

#define SCENARIO(value_type, member)                                                               \
    EBB_SCENARIO_OPTIONS, value_type, offsetof(struct ebb_arguments, member)
#define RUN(value_type, member)                                                                    \
    EBB_RUN_OPTIONS, value_type, offsetof(struct ebb_arguments, run.member)
#define TABLE(member) EBB_TABLE_OPTIONS, STRING, offsetof(struct ebb_arguments, table.member)

static const struct option options[] = {
    {"--set", "KEY=VALUE", SCENARIO(STRING_LIST, source.sets),
     "Give a dotted key a YAML value; a swept key is then not swept"},
    {"--sweep", "KEY=V1,V2,...", SCENARIO(STRING_LIST, source.sweeps),
     "Sweep a key over values, or over {from: A, to: B, step: C}"},
    {"--out", "DIR", RUN(STRING, directory), "The output directory (default: results/NAME)"},
    {"--jobs", "N", RUN(COUNT, jobs), "Concurrent runs (default: the cores, as memory allows)"},
    {"--threads", "N", RUN(COUNT, threads), "Threads in each run"},
    {"--executor", "local|slurm", RUN(CHOICE, executor), "Run here, or as a Slurm job array"},
    {"--detach", NULL, RUN(FLAG, detach), "Submit to Slurm and return; a later call collects"},
    {"--task", "FILE:INDEX", RUN(STRING, task), NULL},
    {"--agent", NULL, RUN(FLAG, is_agent), NULL},
    {"--shard", "I/N", RUN(STRING, shard), "Execute only the I-th of N shards of the runs"},
    {"--dry-run", NULL, RUN(FLAG, dry_run), "List the runs that would be executed, and why"},
    {"--only", "RUN", RUN(STRING, only), "Repeat one run in this process, as under a debugger"},
    {"--trace", "FILTER", RUN(STRING, trace),
     "Log messages and timers: all, or such as node=3,time=10s..20s"},
    {"--trace-format", "text|csv", RUN(CHOICE, trace_format),
     "Write the trace to log.txt, or as trace.csv"},
    {"--no-plots", NULL, RUN(FLAG, no_plots), "Skip the figures; `ebbsim plot` draws them later"},
    {"--quiet", NULL, EBB_RUN_OPTIONS, FLAG, offsetof(struct ebb_arguments, quiet),
     "Print only errors"},
    {"--plugin", "FILE", EBB_LIST_OPTIONS, STRING_LIST, offsetof(struct ebb_arguments, plugins),
     "Include what this plug-in adds"},
    {"--rows", "KEY,...", TABLE(rows), "Swept keys; the other keys that vary are appended"},
    {"--columns", "KEY,...", TABLE(columns), "Swept keys with a column for each value"},
    {"--value", "METRIC,...", TABLE(metrics), "The metrics (default: the headline metrics)"},
    {"--where", "KEY=VALUE,...", TABLE(where), "Keep only the points with these values"},
    {"--best", "min|max|none", TABLE(best), "The value to mark (default: as the metric declares)"},
    {"--format", "FORMAT", TABLE(format), "latex, markdown (default) or csv"},
};

void ebb_print_options(unsigned groups, FILE *out) {
    for (const struct option *option = options; option < options + EBB_COUNT(options); option++) {
        if ((option->group & groups) != 0 && option->help != NULL) {
            fprintf(out, "  %s %-*s %s\n", option->name, 22 - (int)strlen(option->name),
                    option->value != NULL ? option->value : "", option->help);
        }
    }
}

[[nodiscard]] static const struct option *find_option(struct ebb_arena *arena, const char *name,
                                                      unsigned groups, struct ebb_error *error) {
    ebb_names names = {};
    for (const struct option *option = options; option < options + EBB_COUNT(options); option++) {
        if ((option->group & groups) != 0 && strcmp(option->name, name) == 0) {
            return option;
        }
        if ((option->group & groups) != 0 && option->help != NULL) {
            EBB_PUSH(arena, names, option->name);
        }
    }
    EBB_PUSH(arena, names, "--help");
    (void)ebb_reject_unknown_name(&names, "option", name, error);
    return NULL;
}

[[nodiscard]] static bool parse_count(const char *text, unsigned *count, struct ebb_error *error) {
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    *count = (unsigned)value;
    return (*end == '\0' && value >= 1 && value <= MAX_WORKERS) ||
           ebb_bad_input(error, "expected an integer from 1 to %d, not '%s'", MAX_WORKERS, text);
}

[[nodiscard]] static bool parse_choice(struct ebb_arena *arena, const char *choices,
                                       const char *text, unsigned *index, struct ebb_error *error) {
    char *rest = ebb_format(arena, "%s", choices);
    struct ebb_text names = {.arena = arena};
    for (*index = 0; rest != NULL; ++*index) {
        const char *name = strsep(&rest, "|");
        if (strcmp(name, text) == 0) {
            return true;
        }
        ebb_text_add(&names, "%s%s", name, rest != NULL ? " or " : "");
    }
    return ebb_bad_input(error, "expected %s, not '%s'", ebb_text_string(&names), text);
}

[[nodiscard]] static bool store_option(const struct option *option, const char *value,
                                       struct ebb_arguments *arguments, struct ebb_error *error) {
    void *member = (char *)arguments + option->offset;
    if ((value != NULL && value[0] != '\0') != (option->value != NULL)) {
        return ebb_bad_input(error, "expected %s after it",
                             option->value != NULL ? option->value : "no value");
    }
    if (option->value_type == FLAG || value == NULL) {
        *(bool *)member = true;
    } else if (option->value_type == STRING) {
        *(const char **)member = value;
    } else if (option->value_type == STRING_LIST) {
        EBB_VECTOR(const char *) strings;
        memcpy(&strings, member, sizeof strings);
        EBB_PUSH(arguments->arena, strings, value);
        memcpy(member, &strings, sizeof strings);
    } else if (option->value_type == COUNT) {
        return parse_count(value, member, error);
    } else {
        return parse_choice(arguments->arena, option->value, value, member, error);
    }
    return true;
}

bool ebb_parse_arguments(char *const *argv, unsigned groups, struct ebb_arguments *arguments,
                         struct ebb_error *error) {
    bool options_ended = false;
    for (; *argv != NULL; argv++) {
        const char *argument = *argv;
        if (options_ended || argument[0] != '-') {
            EBB_PUSH(arguments->arena, arguments->operands, argument);
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            arguments->help = true;
        } else {
            const size_t length = strcspn(argument, "=");
            const char *name = ebb_format(arguments->arena, "%.*s", (int)length, argument);
            const struct option *option = find_option(arguments->arena, name, groups, error);
            if (option == NULL) {
                return false;
            }
            const char *value = argument[length] == '=' ? argument + length + 1 : NULL;
            if (value == NULL && option->value != NULL && argv[1] != NULL &&
                strncmp(argv[1], "--", 2) != 0) {
                value = *++argv;
            }
            if (!store_option(option, value, arguments, error)) {
                return ebb_within(error, "%s: ", name);
            }
        }
    }
    return true;
}
