/* Loads the scenario's `rules` and plans its `queries`. */
#include "answer/exposure.h"
#include "strategies/strategies.h"
#include "system.h"

#include <ebbsim/text.h>

#include <string.h>
#include <strings.h>

constexpr int MAX_RULES = 1000;
constexpr int MAX_QUERIES = 10000;

[[nodiscard]] static bool add_rule(struct system *system, const struct ebb_entry *entry,
                                   struct ebb_error *error) {
    const struct rule_settings *settings = entry->value;
    struct ebb_text invariants = {.arena = system->arena};
    for (size_t i = 0; i < settings->invariants.count; i++) {
        ebb_text_add(&invariants, "%s(%s)", i > 0 ? " AND " : "", settings->invariants.items[i]);
    }
    if (ebb_rules_require_name(system->rules, entry->name, error)) {
        return ebb_bad_input(error, "a built-in rule is named %s already", entry->name);
    }
    const struct rule_text text = {entry->name, settings->left, settings->right,
                                   invariants.bytes.items, settings->equivalent};
    struct rule *rule = ebb_rules_add(system->rules, &text, error);
    if (rule == NULL) {
        return false;
    }
    rule->preconditions = ebb_make_operator_mask(&settings->preconditions);
    rule->postconditions = ebb_make_operator_mask(&settings->postconditions);
    return ebb_rule_check(rule, error);
}

bool ebb_system_load_rules(struct system *system, struct ebb_run *run, struct ebb_error *error) {
    const struct rewriting_settings *settings = system->settings;
    if (settings->rules.count > MAX_RULES) {
        return ebb_reject(run, settings->rules, error, "expected at most %d rules", MAX_RULES);
    }
    system->rules = ebb_rules_create_builtin(system->arena);
    for (size_t i = 0; i < settings->rules.count; i++) {
        if (!add_rule(system, &settings->rules.items[i], error)) {
            return ebb_blame(run, *(const struct rule_settings *)settings->rules.items[i].value,
                             error);
        }
    }
    if (settings->strategy.methods == ebb_rewriting_contract.methods) {
        const struct contract_settings *contract = settings->strategy.settings;
        for (size_t i = 0; i < contract->only.count; i++) {
            if (!ebb_rules_require_name(system->rules, contract->only.items[i], error)) {
                return ebb_blame(run, contract->only.items[i], error);
            }
        }
    }
    return true;
}

[[nodiscard]] static bool check_identifier(const struct system *system, const char *name,
                                           struct ebb_error *error) {
    struct ebb_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < system->tasks.count; i++) {
        const struct query *query = &system->tasks.items[i].plan.query;
        for (size_t output = 0; output < query->header.count; output++) {
            ebb_nearest_offer(&nearest, query->header.items[output]);
            if (ebb_output_reveals_column(query, output, name)) {
                return true;
            }
        }
    }
    for (size_t i = 0; i < system->catalog.tables.count; i++) {
        const struct relation *table = system->catalog.tables.items[i];
        for (size_t column = 0; column < table->columns.count; column++) {
            ebb_nearest_offer(&nearest, table->columns.items[column].name);
            if (strcasecmp(table->columns.items[column].name, name) == 0) {
                return true;
            }
        }
    }
    return ebb_bad_input(error, "no table or answer has a column '%s'%s", name,
                         ebb_did_you_mean(&nearest).text);
}

static void add_postprocessors(const struct system *system, struct task *task) {
    const struct anonymise_settings *settings = system->settings->anonymise;
    for (size_t i = 0; i < task->plan.fragments.count; i++) {
        const size_t level = task->plan.fragments.items[i].level;
        task->postprocessors[i] = (struct postprocessor){
            ebb_find_column_roles(system->arena, &task->plan, i, &settings->quasi_identifiers),
            (size_t)settings->k, .keeps_types = level > 0};
        task->is_distorted |=
            level > 0 && system->is_anonymising[level] && task->postprocessors[i].roles != NULL;
    }
}

[[nodiscard]] static bool configure_anonymity(struct system *system, struct ebb_run *run,
                                              struct ebb_error *error) {
    const struct anonymise_settings *settings = system->settings->anonymise;
    system->is_anonymising = EBB_NEW(system->arena, bool, system->levels.count);
    system->is_anonymising[0] = true;
    for (size_t i = 0; i < settings->tiers.count; i++) {
        size_t level = 0;
        if (!ebb_system_find_level(system, run, settings->tiers.items[i], &level, error)) {
            return ebb_blame(run, settings->tiers.items[i], error);
        }
        system->is_anonymising[level] = true;
    }
    for (size_t i = 0; i < settings->quasi_identifiers.count; i++) {
        if (!check_identifier(system, settings->quasi_identifiers.items[i], error)) {
            return ebb_blame(run, settings->quasi_identifiers.items[i], error);
        }
    }
    for (size_t i = 0; i < system->tasks.count; i++) {
        add_postprocessors(system, &system->tasks.items[i]);
    }
    return true;
}

bool ebb_system_plan_queries(struct system *system, struct ebb_run *run, struct ebb_error *error) {
    const struct rewriting_settings *settings = system->settings;
    const struct planner_config config = {&system->catalog,
                                          system->levels.items,
                                          system->levels.count,
                                          system->rules,
                                          settings->strategy.methods,
                                          settings->strategy.settings,
                                          settings->anonymise != NULL ? settings->anonymise->k : 0};
    if (settings->queries.count == 0 || settings->queries.count > MAX_QUERIES) {
        return ebb_reject(run, settings->queries, error, "expected from 1 to %d queries",
                          MAX_QUERIES);
    }
    system->tasks.count = settings->queries.count;
    system->tasks.items = EBB_NEW(system->arena, struct task, system->tasks.count);
    system->task_by_sql.arena = system->arena;
    for (size_t i = 0; i < system->tasks.count; i++) {
        struct task *task = &system->tasks.items[i];
        const char *const *sql = settings->queries.items[i].value;
        task->name = settings->queries.items[i].name;
        if (!ebb_plan_query(system->arena, &config, *sql, &task->plan, error)) {
            return ebb_blame(run, *sql, error);
        }
        task->sql = *sql;
        task->deepest_level = task->plan.fragments.items[0].level;
        task->postprocessors =
            EBB_NEW(system->arena, struct postprocessor, task->plan.fragments.count);
        *ebb_map_at(&system->task_by_sql, *sql, strlen(*sql)) = i;
    }
    return settings->anonymise == NULL || configure_anonymity(system, run, error);
}
