#include "settings.h"

#include "data/table.h"

#include <ebbsim/rewriting.h>

uint32_t ebb_make_operator_mask(const choice_list *list) {
    uint32_t operators = 0;
    for (size_t i = 0; i < list->count; i++) {
        operators |= UINT32_C(1) << list->items[i];
    }
    return operators;
}

static const struct ebb_keys split_keys = {
    .size = sizeof(struct split_settings),
    .shorthand = "method",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct split_settings, method, EBB_CHOICE),
             .choices = (const char *const[]){"round-robin", NULL},
             .help = "Assigns rows to hosts cyclically; the default unless `by` is given"},
            {EBB_KEY(struct split_settings, by, EBB_TEXT),
             .help = "Keeps rows with equal values of this column on one host"},
            {},
        },
};

static const struct ebb_keys table_keys = {
    .size = sizeof(struct table_settings),
    .shorthand = "file",
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct table_settings, file, EBB_FILE), .help = "A CSV file"},
            EBB_CSV_KEYS(struct table_settings, csv),
            {EBB_KEY(struct table_settings, generate, EBB_CHOICE), .choices = ebb_generator_names,
             .help = "A synthetic table generated from the seed, instead of a file"},
            {EBB_KEY(struct table_settings, rows, EBB_INTEGER), .range = "[0, 1000000000]",
             .help = "How many rows to generate; 1,000 if absent"},
            {EBB_KEY(struct table_settings, tier, EBB_TEXT),
             .help = "The tier that holds it; the lowest if absent"},
            {EBB_KEY(struct table_settings, split, EBB_GROUP), .keys = &split_keys,
             .help = "How rows are partitioned across the tier's hosts"},
            {EBB_KEY(struct table_settings, types, EBB_CHOICE), .shape = EBB_NAMED,
             .choices = (const char *const[]){"integer", "real", "text", "date", "timestamp", NULL},
             .help = "The types of a file's columns, by name; the others are inferred"},
            {},
        },
};

static const struct ebb_keys rule_keys = {
    .size = sizeof(struct rule_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct rule_settings, left, EBB_TEXT), .required = true,
             .help = "The condition to replace, in SQL, over expressions x and y and constants c "
                     "and d"},
            {EBB_KEY(struct rule_settings, right, EBB_TEXT), .required = true,
             .help = "A condition that follows from it"},
            {EBB_KEY(struct rule_settings, invariants, EBB_TEXT), .shape = EBB_LIST,
             .help = "Conditions under which the rule holds, such as c > 0, is_integer(x) or "
                     "not_null(x)"},
            {EBB_KEY(struct rule_settings, preconditions, EBB_CHOICE), .shape = EBB_LIST,
             .choices = ebb_capability_names,
             .help = "Operators that the lower tier must lack, in addition to one operator of the "
                     "left side"},
            {EBB_KEY(struct rule_settings, postconditions, EBB_CHOICE), .shape = EBB_LIST,
             .choices = ebb_capability_names,
             .help = "Operators that the lower tier must have, in addition to those of the pushed "
                     "filter"},
            {EBB_KEY(struct rule_settings, equivalent, EBB_BOOL), .fallback = "false",
             .help = "Whether the converse holds too, so that the upper tier need not check again"},
            {},
        },
};

static const struct ebb_keys anonymise_keys = {
    .size = sizeof(struct anonymise_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct anonymise_settings, k, EBB_INTEGER), .required = true,
             .range = "[1, inf)",
             .help = "The minimum number of rows with equal quasi-identifiers, and behind an "
                     "aggregate"},
            {EBB_KEY(struct anonymise_settings, quasi_identifiers, EBB_TEXT), .shape = EBB_LIST,
             .required = true,
             .help = "Columns that could identify someone, by their name in a table or an answer"},
            {EBB_KEY(struct anonymise_settings, tiers, EBB_TEXT), .shape = EBB_LIST,
             .help = "Tiers whose hosts also anonymise the rows that they send up"},
            {},
        },
};

const struct ebb_keys ebb_rewriting_keys = {
    .size = sizeof(struct rewriting_settings),
    .keys =
        (const struct ebb_key[]){
            {EBB_KEY(struct rewriting_settings, tables, EBB_GROUP), .shape = EBB_NAMED,
             .keys = &table_keys, .required = true, .help = "The tables, by name"},
            {EBB_KEY(struct rewriting_settings, capabilities, EBB_CHOICE), .shape = EBB_NAMED,
             .lists = true, .choices = ebb_capability_names,
             .help = "The operators of each tier; an unlisted tier has all operators"},
            {EBB_KEY(struct rewriting_settings, queries, EBB_TEXT), .shape = EBB_NAMED,
             .required = true, .help = "SQL queries, by name; a round executes them sequentially"},
            {EBB_KEY(struct rewriting_settings, strategy, EBB_STRATEGY), .kind = EBB_REWRITING_KIND,
             .fallback = "contract",
             .help = "Decides which operators are pushed down to lower tiers"},
            {EBB_KEY(struct rewriting_settings, rules, EBB_GROUP), .shape = EBB_NAMED,
             .keys = &rule_keys,
             .help = "Additional contract rules, by name; each is tested on all small databases"},
            {EBB_KEY(struct rewriting_settings, anonymise, EBB_GROUP), .optional = true,
             .keys = &anonymise_keys,
             .help = "Makes answers k-anonymous, and suppresses aggregates over fewer than k rows"},
            {EBB_KEY(struct rewriting_settings, start, EBB_DURATION), .fallback = "0s",
             .help = "When the first round begins"},
            {EBB_KEY(struct rewriting_settings, every, EBB_DURATION), .range = "[0.001, inf)",
             .help = "The period of rounds, which may overlap; if absent, each starts when the "
                     "previous one ends"},
            {EBB_KEY(struct rewriting_settings, rounds, EBB_INTEGER), .range = "[1, 1000000]",
             .help = "If absent, one, or with `every` as many as begin within the duration"},
            {EBB_KEY(struct rewriting_settings, clients, EBB_INTEGER), .fallback = "1",
             .range = "[1, 1000000]",
             .help =
                 "Clients at the top tier; each that is online executes the queries of a round"},
            {EBB_KEY(struct rewriting_settings, demand, EBB_GROUP), .keys = &ebb_demand_keys,
             .help = "How many clients are online; an epoch is a round"},
            {EBB_KEY(struct rewriting_settings, pause, EBB_DURATION), .fallback = "100ms",
             .help = "The delay between an answer and the next query of the round"},
            {EBB_KEY(struct rewriting_settings, timeout, EBB_DURATION), .range = "(0, 1e8]",
             .help = "A deadline, per tier below a host, after which it sends a partial result "
                     "even though its children make progress"},
            {EBB_KEY(struct rewriting_settings, idle_timeout, EBB_DURATION),
             .range = "[0.001, 1e8]",
             .help = "How long a host waits for a child that makes no progress. If absent, half a "
                     "query's share of a round, within 3s to 60s"},
            {EBB_KEY(struct rewriting_settings, row_cost, EBB_FLOPS), .fallback = "100f",
             .help = "The work of reading or writing a row"},
            {EBB_KEY(struct rewriting_settings, step_cost, EBB_FLOPS), .fallback = "50f",
             .help = "The work of a step of SQLite's virtual machine, such as a comparison"},
            {EBB_KEY(struct rewriting_settings, planning_cost, EBB_FLOPS), .fallback = "2kf",
             .help =
                 "The work of parsing one syntax node of a query, or of assigning it to a tier"},
            {EBB_KEY(struct rewriting_settings, rule_cost, EBB_FLOPS), .fallback = "100f",
             .help = "The work of matching one rule against a condition"},
            {EBB_KEY(struct rewriting_settings, check, EBB_BOOL), .fallback = "true",
             .help = "Whether the observer runs each query on the unpartitioned data and compares "
                     "the answers"},
            {},
        },
};

const struct ebb_metric ebb_rewriting_metrics[] = {
    {"rows_to_top", "Rows that reach the top", NULL, "Rows sent to the root host", .total = true},
    {"cells_to_top", "Cells that reach the top", NULL, "The same in cells", .total = true,
     .headline = true},
    {"rows_from.*", "Rows that leave *", NULL, "Rows that a tier sent up", .total = true},
    {"cells_from.*", "Cells that leave *", NULL, "The same in cells", .total = true},
    {"bytes", "Bytes sent", "bytes",
     "Of those messages, with headers; in the series, during the last period of "
     "rounds",
     .total = true, .series = true},
    {"clients", "Clients online", NULL, "In the last period of rounds", .series = true},
    {"messages", "Messages sent", NULL,
     "Segments of queries, results and probes, with acknowledgements and retransmissions",
     .total = true},
    {"latency", "Latency of a query", "s",
     "Mean time from submission to answer, over answered queries", .total = true, .series = true,
     .headline = true},
    {"cpu_time", "CPU time", "s",
     "Simulated time that all hosts spent on planning, fragments and anonymisation", .total = true},
    {"energy", "Energy", "J", "Computation and transmission above idle", .total = true,
     .headline = true},
    {"energy.computation", "Energy of computation", "J", "The CPUs' part", .total = true},
    {"energy.transmission", "Energy of transmission", "J", "The links' part", .total = true},
    {"accuracy", "Fraction of correct rows", NULL,
     "Rows common to the answer and the reference answer, divided by the larger row count; mean "
     "over the queries that can be checked, with unanswered queries as 0",
     .maximize = true, .total = true, .series = true, .headline = true, .accuracy = true},
    {"completeness", "Fraction of hosts in the answer", NULL,
     "Fraction of the hosts holding a query's tables whose rows arrived before the timeout; "
     "averaged like accuracy",
     .maximize = true, .total = true, .series = true},
    {"answered", "Queries answered", NULL, "Over all rounds", .total = true, .maximize = true},
    {"incomplete", "Incomplete answers", NULL,
     "Answers reported as missing the rows of at least one host", .total = true},
    {"unanswered", "Queries unanswered", NULL,
     "Queries of any round that have no answer when the run ends", .total = true},
    {"information_loss", "Information lost", NULL,
     "With `anonymise`: the fraction of its column's values that a generalised cell covers, as a "
     "mean over answers in which a suppressed row or an unanswered query counts as 1",
     .total = true},
    {"suppressed", "Rows suppressed", NULL,
     "With `anonymise`: by all tiers, in a mean answer of each query", .total = true},
    {"exposed_from.*", "Identifiable rows that leave *", NULL,
     "With `anonymise`: rows that a tier sent up whose quasi-identifiers fewer than k rows of the "
     "same result have, or that aggregate fewer than k rows",
     .total = true},
    {},
};
