#include "grammar.h"

#include <ebbsim/text.h>

#include <string.h>

constexpr int MAX_DEPTH = 6;

/* `{X}` expands to a random production of X, or to the first one at MAX_DEPTH. `{X:t}` also expands
 * `@` to `t.` within it. The column f is never summed, since its sum depends on the order. */
/* NOLINTBEGIN(readability-redundant-parentheses): they mark intentional string concatenation. */
static const char *const grammar[][50] = {
    {"Q",
     "SELECT {COL:t}, {COL:t} FROM t WHERE {P:t}",
     "SELECT {N:t} + {N:t}, {COL:t} FROM t {W:t}",
     "SELECT * FROM t {W:t} ORDER BY {COL:t} {DIR}, id {LIMIT}",
     "SELECT DISTINCT {COL:t}, {COL:t} FROM t {W:t} {TOP}",
     "SELECT {AGG:t}, {AGG:t} FROM t {W:t}",
     "SELECT k, {AGG:t} FROM t {W:t} GROUP BY k {HAVING:t} {TOP}",
     "SELECT k FROM t GROUP BY k HAVING {H:t}",
     "SELECT k FROM t {W:t} GROUP BY k HAVING {G:t}",
     "SELECT k, max(f) FROM t GROUP BY k HAVING max(f) {CMP} {F}",
     "SELECT {KEY:t} AS g, {AGG:t} FROM t {W:t} GROUP BY 1 {HAVING:t} {TOP}",
     "SELECT k, s, {AGG:t} FROM t {W:t} GROUP BY s, k {HAVING:t}",
     "SELECT {COL:t}, {COL:u} FROM t {JOIN} u ON {ON} {W2} {TOP}",
     "SELECT DISTINCT {COL:t}, {COL:u} FROM t, u WHERE {ON} AND {P:u}",
     "SELECT {KEY:u}, {AGG:t} FROM t {JOIN} u ON {ON} {W2} GROUP BY 1 {HAVING:t}",
     "SELECT t.k, {AGG:t}, {AGG:u} FROM t {JOIN} u ON {ON} {W2} GROUP BY t.k {HAVING:u}",
     "SELECT count(*), {AGG:t} FROM t {JOIN} u ON {ON} {W2}",
     "SELECT k, t.a, u.b FROM t {JOIN} u USING (k) {W2}",
     "SELECT t.id, u.id, v.a FROM t {JOIN} u ON {ON} {JOIN} t v ON v.k = u.a AND {P:v} {W2}",
     "SELECT t.id, v.id FROM t JOIN t v ON t.k = v.k WHERE {P:t} AND {P:v}",
     "SELECT {COL:t} FROM t WHERE {SUB} {AND:t}",
     "SELECT k, {AGG:t} FROM t WHERE {SUB} GROUP BY k",
     "SELECT id, (SELECT {AGG:u} FROM u WHERE u.k = t.k {AND:u}) FROM t {W:t}",
     "SELECT k FROM t GROUP BY k HAVING {AGG:t} {CMP} (SELECT {AGG:u} FROM u {W:u})",
     "SELECT DISTINCT k FROM t WHERE k NOT IN (SELECT k FROM t v WHERE NOT ({N:v} {CMP} {C}))",
     "SELECT DISTINCT k FROM t WHERE NOT EXISTS (SELECT * FROM t v WHERE v.k = t.k AND {P:v})",
     "SELECT {COL:t}, {N:t} FROM t {W:t} {SET} SELECT {COL:u}, {N:u} FROM u {W:u} {TOP}",
     "SELECT d.k, d.a FROM ({D}) d WHERE {DP}",
     "SELECT count(*), sum(a), max(k) FROM ({D}) d WHERE {DP}",
     "SELECT d.a, count(*) FROM ({D}) d GROUP BY d.a {TOP}",
     "SELECT d.a, {COL:u} FROM ({D}) d {JOIN} u ON d.k = u.k WHERE {DP}",
     "SELECT d.k, {AGG:u} FROM u {JOIN} ({D}) d ON d.k = u.k AND {DP} GROUP BY d.k",
     "WITH d AS ({D}) SELECT d.k, e.a FROM d JOIN d e ON d.a = e.k WHERE {DP}",
     "SELECT id, {WINDOW:t} FROM t {W:t} {TOP}",
     ("SELECT k, {AGG:t}, (SELECT {AGG:u} FROM u WHERE u.k = t.k) FROM t {W:t} GROUP BY k "
      "{HAVING:t}"),
     "SELECT k FROM t GROUP BY k HAVING {H:t} AND EXISTS (SELECT 1 FROM u WHERE u.a = t.k {AND:u})",
     "SELECT k FROM t {W:t} GROUP BY k {HAVING:t} ORDER BY {AGG:t} {DIR}, k {LIMIT}",
     ("SELECT (k + b) * 2, sum(k + b), {AGG:t} FROM t GROUP BY k + b HAVING k + b {CMP} {C} OR "
      "{G:t}"),
     "SELECT DISTINCT {AGG:t}, 'c' FROM t {W:t} GROUP BY {KEY:t}, 2 {HAVING:t}",
     "SELECT 'c', {AGG:t} FROM t {W:t} GROUP BY 1",
     "SELECT {AGG:t} FROM t {W:t} HAVING {H:t}",
     "SELECT t.id, u.id FROM t {JOIN} u ON {ON} AND u.a IN (SELECT v.b FROM t v {W:v})",
     ("SELECT t.k, {AGG:t} FROM t JOIN u ON t.k = u.k JOIN t v ON v.k = u.k {W:v} GROUP BY t.k "
      "{HAVING:t}"),
     "SELECT t.id, u.id, v.id FROM t {JOIN} (u {JOIN} t v ON v.k = u.k AND {P:v}) ON {ON} {W2}",
     "SELECT k, rank() OVER (ORDER BY {AGG:t}) FROM t GROUP BY k {HAVING:t}"},
    {"D", "SELECT k, a FROM t {W:t}", "SELECT k, {N:t} AS a FROM t {W:t}",
     "SELECT k, {AGG:t} AS a FROM t {W:t} GROUP BY k {HAVING:t}",
     "SELECT DISTINCT k, b AS a FROM t {W:t}",
     "SELECT k, a FROM t {W:t} ORDER BY a {DIR}, k LIMIT 3",
     "SELECT k, a FROM t {W:t} {SET} SELECT a, b FROM u", "SELECT k, {WINDOW:t} AS a FROM t",
     "SELECT t.k, u.a FROM t {JOIN} u ON {ON}",
     "SELECT d.a AS k, count(*) AS a FROM ({D}) d GROUP BY d.a", "SELECT k, 1 AS a FROM t",
     "SELECT count(*) AS k, {AGG:t} AS a FROM t {W:t}"},
    {"DP", "d.a {CMP} {C}", "d.k {CMP} {C}", "d.a {CMP} d.k", "(d.a IS NULL OR d.k > 0)",
     "d.a {CMP} {C} AND d.k {CMP} {C}"},
    {"SUB", "{N:t} {NOT} IN (SELECT {N:u} FROM u {W:u})",
     "{NOT} EXISTS (SELECT 1 FROM u WHERE {ON})", "{N:t} {CMP} (SELECT {AGG:u} FROM u {W:u})",
     "{N:t} {CMP} (SELECT {AGG:v} FROM t v WHERE v.k = t.k)",
     "k {NOT} IN (SELECT k FROM t v GROUP BY k HAVING {H:v})", "s {CMP} (SELECT count(*) FROM u)",
     "s IN (SELECT {AGG:u} FROM u GROUP BY k)"},
    {"WINDOW", "sum(@a) OVER (PARTITION BY @k)",
     "row_number() OVER (PARTITION BY @k ORDER BY @a, @id)", "rank() OVER (ORDER BY @b DESC)",
     "count(*) OVER ()", "lag(@a, 1, -1) OVER (PARTITION BY @s ORDER BY @id)",
     "avg(@r) OVER (PARTITION BY @k ORDER BY @id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)"},
    {"ON", "t.k = u.k", "t.k = u.k", "t.k = u.k AND {P:u}", "t.k = u.k AND {P:t}", "t.a = u.k",
     "t.k = u.id", "t.a < u.b", "t.s = u.s", "t.k = u.s", "t.k = u.r",
     "(t.k = u.k AND {P:t} OR t.a = u.a AND {P:t})"},
    {"JOIN", "JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
    {"SET", "UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT"},
    {"TOP", "", "", "ORDER BY 2 {DIR}, 1 {DIR} {LIMIT}"},
    {"LIMIT", "", "LIMIT 3", "LIMIT 1", "LIMIT 2 OFFSET 2", "LIMIT 0"},
    {"DIR", "", "DESC", "NULLS LAST", "DESC NULLS FIRST"},
    {"W", "", "", "WHERE {P}", "WHERE {P} AND {P}"},
    {"W2", "", "WHERE {P:t}", "WHERE {P:u}", "WHERE {P:t} AND {P:u}", "WHERE {P:t} OR {P:u}"},
    {"AND", "", "AND {P}"},
    {"NOT", "", "NOT"},
    {"P",
     "{N} {CMP} {C}",
     "{N} {CMP} {C}",
     "{N} {CMP} {C}",
     "{C} {CMP} {N}",
     "(@a + @b {CMP} {C} AND @b {CMP} {C})",
     "(@a - @f {CMP} {C} AND @a {CMP} {C})",
     "{N} {CMP} {N}",
     "@f {CMP} {F}",
     "@s {CMP} {S}",
     "{COL} {CMP} {ANY}",
     "{COL} IS {NOT} NULL",
     "{N} {NOT} IN ({C}, {C}, {ANY})",
     "@s {NOT} IN ({S}, {S})",
     "{N} {NOT} BETWEEN {C} AND {C}",
     "@s {NOT} LIKE 'a%'",
     "{N} {OP} {C} {CMP} {C}",
     "{N} {OP} {C} {CMP} {C}",
     "NOT ({P})",
     "({P} AND {P})",
     "({P} OR {P})",
     "abs({N}) {CMP} {C}",
     "CASE WHEN {P} THEN 1 ELSE @a END",
     "({P}) IS NOT TRUE"},
    {"HAVING", "", "HAVING {H}"},
    {"H", "{G}", "{G}", "{G}", "{AGG} {CMP} {C}", "{G} AND {H}", "({G} OR {H})", "NOT ({H})",
     "{AGG} {CMP} {AGG}"},
    {"G", "{FUN}({N}) {CMP} {C}", "{FUN}({N}) {CMP} {C}", "{FUN}({N}) {CMP} {C}",
     "{C} {CMP} {FUN}({N})", "{END}(@f) {CMP} {F}", "{END}(@s) {CMP} {S}", "every({N} {CMP} {C})",
     "every(@f {CMP} {F})", "{END}({COL}) {CMP} {ANY}"},
    {"AGG", "{FUN}({N})", "{FUN}({N})", "{FUN}({N})", "count(*)", "count(DISTINCT {COL})",
     "total(@r)", "{FUN}({N} {OP} {C})", "sum(@a) / count(*)", "count(*) FILTER (WHERE {P})",
     "sum(DISTINCT @a)"},
    {"FUN", "min", "max", "sum", "avg", "count"},
    {"END", "min", "max"},
    {"KEY", "@k", "@s", "@a", "@a / 2", "@k + @b", "upper(@s)", "(@a > 0)"},
    {"COL", "@a", "@k", "@b", "@r", "@s", "@id"},
    {"N", "@a", "@a", "@b", "@k", "@r"},
    {"CMP", "=", "=", "<>", "<", "<=", ">", ">="},
    {"OP", "+", "-", "*", "/"},
    {"C", "1", "0", "2", "-1", "-2", "0.5", "(2 * 2)", "-0.5", "2.0"},
    {"F", "0.1", "0.1", "0.3", "-0.1", "0.7"},
    {"S", "'a'", "'ab'", "'B'", "'1'", "''"},
    {"ANY", "{C}", "{S}", "NULL", "'2'"},
};
/* NOLINTEND(readability-redundant-parentheses) */

static void expand_symbol(struct ebb_text *text, struct ebb_random *random, const char *symbol,
                          char table, int depth) {
    const char *const *choices = grammar[0];
    for (size_t i = 0; strcmp(choices[0], symbol) != 0; i++) {
        choices = grammar[i];
    }
    uint32_t count = 1;
    while (choices[count + 1] != NULL) {
        count++;
    }
    for (const char *at = choices[1 + (depth < MAX_DEPTH ? ebb_random_below(random, count) : 0)];
         *at != '\0'; at++) {
        if (*at == '{') {
            const int length = (int)strcspn(at + 1, ":}");
            expand_symbol(text, random, ebb_format(text->arena, "%.*s", length, at + 1),
                          (char)(at[length + 1] == ':' ? at[length + 2] : table), depth + 1);
            at = strchr(at, '}');
        } else {
            ebb_text_add(text, *at == '@' ? "%c." : "%c", *at == '@' ? table : *at);
        }
    }
}

const char *generate_query(struct ebb_arena *arena, struct ebb_random *random) {
    struct ebb_text text = {.arena = arena};
    expand_symbol(&text, random, "Q", 't', 0);
    return ebb_text_string(&text);
}

const char *generate_table(struct ebb_arena *arena, struct ebb_random *random, const char *name) {
    static const char *const values[][6] = {
        {"NULL", "1", "2", "0", "1", "-1"},           {"NULL", "1", "2", "-2", "0", "4"},
        {"NULL", "1", "1", "2", "3", "-1"},           {"NULL", "0.5", "-0.5", "2", "1", "-1.5"},
        {"NULL", "0.1", "0.1", "0.1", "0.7", "-0.1"}, {"NULL", "'a'", "'ab'", "'B'", "'1'", "'2'"}};
    struct ebb_text text = {.arena = arena};
    const uint32_t row_count = ebb_random_below(random, 16);
    const uint64_t complete = ebb_random_bits(random);
    ebb_text_add(
        &text,
        "CREATE TABLE %s (id INTEGER, k INTEGER, a INTEGER, b INTEGER, r REAL, f REAL, s TEXT);",
        name);
    for (uint32_t row = 0; row < row_count; row++) {
        ebb_text_add(&text, row == 0 ? "INSERT INTO %s VALUES (" : ", (", name);
        ebb_text_add(&text, "%u", row);
        for (size_t i = 0; i < EBB_COUNT(values); i++) {
            const uint32_t first = complete >> i & 1;
            ebb_text_add(&text, ", %s", values[i][first + ebb_random_below(random, 6 - first)]);
        }
        ebb_text_add(&text, ")");
    }
    return ebb_text_string(&text);
}
