#ifndef EBB_REWRITING_SETTINGS_H
#define EBB_REWRITING_SETTINGS_H

#include <ebbsim/csv.h>
#include <ebbsim/demand.h>
#include <ebbsim/model.h>
#include <ebbsim/text.h>

typedef EBB_VECTOR(int) choice_list;

struct split_settings {
    int method;
    const char *by;
};

struct table_settings {
    const char *file;
    struct ebb_csv_options csv;
    int generate;
    int64_t rows;
    const char *tier;
    struct split_settings split;
    EBB_VECTOR(struct ebb_entry) types; /* each an int: `enum declared_type` minus 1 */
};

struct rule_settings {
    const char *left;
    const char *right;
    EBB_VECTOR(const char *) invariants;
    choice_list preconditions;
    choice_list postconditions;
    bool equivalent;
};

struct anonymise_settings {
    int64_t k;
    ebb_names quasi_identifiers;
    ebb_names tiers;
};

struct rewriting_settings {
    EBB_VECTOR(struct ebb_entry) tables;
    EBB_VECTOR(struct ebb_entry) capabilities; /* each a choice_list of operators */
    EBB_VECTOR(struct ebb_entry) queries;
    struct ebb_selection strategy;
    EBB_VECTOR(struct ebb_entry) rules;
    const struct anonymise_settings *anonymise;
    double start;
    double every;
    int64_t rounds;
    int64_t clients;
    struct ebb_demand demand;
    double pause;
    double timeout;
    double idle_timeout;
    double row_cost;
    double step_cost;
    double planning_cost;
    double rule_cost;
    bool check;
};

/* Converts a list of `enum op` values to a bit mask. */
uint32_t ebb_make_operator_mask(const choice_list *list);

extern const struct ebb_keys ebb_rewriting_keys;
extern const struct ebb_metric ebb_rewriting_metrics[];

#endif
