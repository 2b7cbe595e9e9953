/* State that is constant during a run: the host tree, the tables and the query plans. */
#ifndef EBB_REWRITING_SYSTEM_H
#define EBB_REWRITING_SYSTEM_H

#include "answer/anonymise.h"
#include "data/table.h"
#include "execution/executor.h"
#include "plan/plan.h"
#include "settings.h"

/* A node's position in the tree. Node 0 is the root. If the top tier has several hosts, the root is
 * an additional node on the first of them. */
struct tree_node {
    uint32_t host;
    uint32_t level;
    uint32_t shard; /* index within the level */
    uint32_t parent;
    uint32_t sibling_index; /* index in the parent's `children` */
    EBB_VECTOR(uint32_t) children;
};

struct task {
    const char *name;
    const char *sql;
    struct plan plan;
    struct executor **executors;          /* one for each fragment */
    size_t deepest_level;                 /* among the levels that have a fragment */
    struct postprocessor *postprocessors; /* one for each fragment */
    bool is_distorted; /* a tier below the root anonymises an input of the answer */
};

struct system {
    struct ebb_arena *arena;
    const struct rewriting_settings *settings;
    EBB_VECTOR(struct level) levels;
    EBB_VECTOR(struct tree_node) tree_nodes;
    EBB_VECTOR(struct sharded_table) tables;
    struct catalog catalog;
    struct rules *rules;
    EBB_VECTOR(struct task) tasks;
    /* Maps SQL text to the index of a task. The plan is a function of the text, so all hosts share
     * one copy, and each is charged for computing it. */
    struct ebb_map task_by_sql;
    bool *is_anonymising; /* per level */
    uint32_t rounds;
    struct ebb_demand_plan demand;
    size_t jobs_per_query; /* online clients, summed over rounds */
    double idle_timeout;
};

/* A job is one query of one client in one round. */
struct job_id {
    uint32_t round;
    uint32_t client;
    uint32_t query;
};

static inline uint32_t ebb_make_job_number(const struct system *system, struct job_id id) {
    return (id.round * system->demand.population + id.client) * (uint32_t)system->tasks.count +
           id.query;
}

static inline struct job_id ebb_split_job_number(const struct system *system, uint32_t number) {
    const uint32_t sequence = number / (uint32_t)system->tasks.count;
    return (struct job_id){sequence / system->demand.population,
                           sequence % system->demand.population,
                           number % (uint32_t)system->tasks.count};
}

/* The online clients are those with a smaller index. */
static inline uint32_t ebb_count_online_clients(const struct system *system, uint32_t round) {
    return system->demand.levels.items[ebb_demand_level_at(&system->demand, round)].online;
}

/* Builds the levels and tree nodes, and applies the capabilities (topology.c). */
[[nodiscard]] bool ebb_system_build_tree(struct system *system, struct ebb_run *run,
                                         struct ebb_error *error);
/* Finds the level of `tier`, or the lowest level if `tier` is NULL. */
[[nodiscard]] bool ebb_system_find_level(const struct system *system, const struct ebb_run *run,
                                         const char *tier, size_t *level, struct ebb_error *error);

/* Defines the tables and loads a prefix of their rows, enough to validate a scenario (tables.c). */
[[nodiscard]] bool ebb_system_load_samples(struct system *system, struct ebb_run *run,
                                           struct ebb_error *error);
/* Loads all rows. Column types and properties may differ from those of the sample. */
[[nodiscard]] bool ebb_system_load_tables(struct system *system, struct ebb_run *run,
                                          struct ebb_error *error);

/* Defined in tasks.c. Each call of ebb_system_plan_queries replaces `tasks`. */
[[nodiscard]] bool ebb_system_load_rules(struct system *system, struct ebb_run *run,
                                         struct ebb_error *error);
[[nodiscard]] bool ebb_system_plan_queries(struct system *system, struct ebb_run *run,
                                           struct ebb_error *error);

void ebb_system_explain(const struct system *system, FILE *out);
void ebb_system_write_plans(const struct system *system, struct ebb_run *run);

#endif
