/* Command-line options. One table drives both parsing and --help. */
#ifndef EBB_CLI_ARGUMENTS_H
#define EBB_CLI_ARGUMENTS_H

#include "experiment/options.h"
#include "scenario/scenario.h"
#include "table/table.h"

struct ebb_arguments {
    struct ebb_arena *arena;
    EBB_VECTOR(const char *) operands;
    EBB_VECTOR(const char *) plugins;
    struct ebb_scenario_source source;
    struct ebb_run_options run;
    struct ebb_table_request table;
    bool quiet;
    bool help;
};

/* Bit flags for the option groups that a command accepts. */
enum ebb_option_group {
    EBB_SCENARIO_OPTIONS = 1,
    EBB_RUN_OPTIONS = 2,
    EBB_LIST_OPTIONS = 4,
    EBB_TABLE_OPTIONS = 8,
};

/* `argv` ends with NULL. */
[[nodiscard]] bool ebb_parse_arguments(char *const *argv, unsigned groups,
                                       struct ebb_arguments *arguments, struct ebb_error *error);

void ebb_print_options(unsigned groups, FILE *out);

#endif
