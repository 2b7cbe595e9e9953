/* Test fixture: tables on a tree of hosts, with plans executed outside the simulator. */
#ifndef EBB_TESTS_REWRITING_FIXTURE_H
#define EBB_TESTS_REWRITING_FIXTURE_H

#include "answer/verify.h"
#include "data/table.h"

#include <sqlite3.h>

constexpr int MAX_LEVELS = 4;
constexpr int MAX_TABLES = 3;

struct fixture {
    struct ebb_arena *arena;
    struct level levels[MAX_LEVELS];
    struct ebb_map shard_by_key[MAX_LEVELS];
    struct sharded_table tables[MAX_TABLES];
    struct catalog catalog;
    struct planner_config config;
    sqlite3 *reference;       /* unpartitioned tables; no custom functions */
    size_t cells[MAX_LEVELS]; /* sent by each level in the last query */
    struct plan plan;         /* of the last query */
};

/* `hosts` lists the host count per level, 0-terminated. Defaults: all operators, `contract`. */
struct fixture *fixture_create(const uint32_t *hosts);
void fixture_destroy(struct fixture *fixture);
const struct rules *get_builtin_rules(void);

/* Shards the table `name` of `reference`. `by` is a column name, or NULL for round-robin. */
void fixture_distribute_table(struct fixture *fixture, const char *name, size_t level,
                              const char *by);
void fixture_execute(struct fixture *fixture, const char *sql);
/* Parses space-separated operator names, such as "project <= and", into a mask. */
uint32_t parse_operators(const char *names);

struct grid fixture_run_query(struct fixture *fixture, const char *sql);
/* `expected` is in the format of `format_grid`. */
void assert_answer(struct fixture *fixture, const char *sql, const char *expected);
void assert_query_refused(struct fixture *fixture, const char *sql, const char *substring);
/* Returns the result of unmodified SQLite, sorted unless `ordered`. */
struct grid fixture_run_reference(struct fixture *fixture, const char *sql, bool ordered);
/* Formats `grid` as "1,a;2,NULL", with 10 significant digits for reals. */
const char *format_grid(struct ebb_arena *arena, struct grid grid);
const char *format_plan(const struct fixture *fixture);

#endif
