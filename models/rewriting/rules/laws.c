/* The laws of relational algebra. In laws about sharding, r and s are the shards of two hosts. */
#include "rules/rule.h"

#define UNION_OF_SHARDS "(SELECT * FROM r UNION ALL SELECT * FROM s)"
#define PER_SHARD(prefix, suffix) "(" prefix " r " suffix " UNION ALL " prefix " s " suffix ")"
#define PER_KEY_PARTITION(prefix, suffix)                                                          \
    "(" prefix " (SELECT * FROM r WHERE k IS 1) " suffix " UNION ALL " prefix                      \
    " (SELECT * FROM r WHERE k IS NOT 1) " suffix ")"
#define FIRST_TWO(table) "SELECT * FROM (SELECT x FROM " table " ORDER BY x LIMIT 2)"

const struct law ebb_laws[LAW_COUNT] = {
    [LAW_PASSTHROUGH] = {"K01",
                         "any operator can be deferred to the upper tier (the paper's first rule)",
                         "SELECT x FROM r", "SELECT x FROM (SELECT * FROM r)", true},
    [LAW_SPLIT_AND] = {"K02", "the parts of an AND can run on different tiers",
                       "SELECT * FROM r WHERE k = 1 AND x > 0",
                       "SELECT * FROM (SELECT * FROM r WHERE x > 0) WHERE k = 1", true},
    [LAW_FILTER_JOIN] = {"K03", "a filter on one table goes before a join",
                         "SELECT * FROM r JOIN s USING (k) WHERE r.x > 0",
                         "SELECT * FROM (SELECT * FROM r WHERE x > 0) JOIN s USING (k)", true},
    [LAW_FILTER_OUTER_JOIN] =
        {"K04", "an outer join's condition filters its optional side",
         "SELECT * FROM r LEFT JOIN s ON r.k = s.k AND s.x > 0",
         "SELECT * FROM r LEFT JOIN (SELECT * FROM s WHERE x > 0) t ON r.k = t.k", true},
    [LAW_PROJECT] = {"K05", "each host sends only the columns that are needed",
                     "SELECT x FROM " UNION_OF_SHARDS,
                     "SELECT x FROM " PER_SHARD("SELECT x FROM", ""), true},
    [LAW_JOIN] = {"K06", "each host joins, if equal keys are on one host",
                  "SELECT * FROM r JOIN s USING (k)",
                  "SELECT * FROM " PER_KEY_PARTITION("SELECT * FROM", "JOIN s USING (k)"), true},
    [LAW_COMPLETE_GROUPS] = {"K07", "each host aggregates, if it has complete groups",
                             "SELECT k, avg(x) FROM r GROUP BY k",
                             "SELECT * FROM " PER_KEY_PARTITION("SELECT k, avg(x) FROM",
                                                                "GROUP BY k"),
                             true},
    [LAW_PARTIAL_GROUPS] = {"K08", "aggregates split into partial ones",
                            "SELECT k, avg(x), min(x) FROM " UNION_OF_SHARDS " GROUP BY k",
                            "SELECT k, total(t) / sum(n), min(m) FROM " PER_SHARD(
                                "SELECT k, sum(x) t, count(x) n, min(x) m FROM",
                                "GROUP BY k") " GROUP BY k",
                            true},
    [LAW_FILTER] = {"K09", "a filter goes before a projection",
                    "SELECT * FROM (SELECT x FROM r) WHERE x > 0",
                    "SELECT x FROM (SELECT * FROM r WHERE x > 0)", true},
    [LAW_EAGER_GROUPS] = {"K10", "partial aggregates go before a join",
                          "SELECT s.x, count(r.x) FROM r JOIN s USING (k) GROUP BY s.x",
                          "SELECT s.x, sum(n) FROM (SELECT k, count(x) n FROM r GROUP BY k) JOIN s "
                          "USING (k) GROUP BY s.x",
                          true},
    [LAW_DISTINCT] = {"K11", "each host drops duplicates that cannot affect the answer",
                      "SELECT DISTINCT x FROM " UNION_OF_SHARDS,
                      "SELECT DISTINCT x FROM " PER_SHARD("SELECT DISTINCT x FROM", ""), true},
    [LAW_LIMIT] = {"K12", "each host sends only its first rows", FIRST_TWO(UNION_OF_SHARDS),
                   FIRST_TWO("(" FIRST_TWO("r") " UNION ALL " FIRST_TWO("s") ")"), true},
    [LAW_WINDOW] = {"K13", "each host computes a window function, if it has complete partitions",
                    "SELECT k, sum(x) OVER (PARTITION BY k) FROM r",
                    "SELECT * FROM " PER_KEY_PARTITION(
                        "SELECT k, sum(x) OVER (PARTITION BY k) FROM", ""),
                    true},
    [LAW_GROUP_FILTER] =
        {"K14", "a host with complete groups sends the rows of those that pass a filter",
         "SELECT k, max(x) FROM r GROUP BY k HAVING count(x) > 1",
         "SELECT k, max(x) FROM r WHERE k IS NULL OR k IN (SELECT k FROM r GROUP BY "
         "k HAVING count(x) > 1) GROUP BY k HAVING count(x) > 1",
         true},
    [LAW_FOR_ALL] = {"K15",
                     "NOT IN or NOT EXISTS on the same table is a for-all, if there are no NULLs",
                     "WITH t AS (SELECT * FROM r WHERE k + x IS NOT NULL) SELECT DISTINCT k FROM t "
                     "WHERE k NOT IN (SELECT k FROM t WHERE NOT (x = 1))",
                     "SELECT k FROM r WHERE k + x IS NOT NULL GROUP BY k HAVING min(x = 1)", true},
    [LAW_WEAKEN_PARTS] = {"K16", "weakening an operand weakens an AND or OR",
                          "SELECT * FROM r WHERE (k = 1 AND x = 1) OR x > 1",
                          "SELECT * FROM r WHERE k = 1 OR x >= 1", false},
    [LAW_DE_MORGAN] = {"K17", "NOT moves into AND, OR and NOT",
                       "SELECT * FROM r WHERE NOT (k = 1 OR (x = 1 AND NOT (k = 2)))",
                       "SELECT * FROM r WHERE NOT (k = 1) AND (NOT (x = 1) OR k = 2)", true},
    [LAW_IN_LIST] = {"K18", "IN with a list is an OR of equalities",
                     "SELECT * FROM r WHERE x IN (-1, 2)", "SELECT * FROM r WHERE x = -1 OR x = 2",
                     true},
    [LAW_IN_RANGE] = {"K19", "IN with a list implies the range from its minimum to its maximum",
                      "SELECT * FROM r WHERE x IN (-1, 2)",
                      "SELECT * FROM r WHERE x >= -1 AND x <= 2", false},
};

struct rule_use ebb_make_law_use(enum law_id law) {
    return (struct rule_use){ebb_laws[law].name, ebb_laws[law].title, true};
}
