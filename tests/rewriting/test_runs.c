/* End-to-end tests of the model through the command line. */
#include "support/program.h"

#define PLATFORM                                                                                   \
    "platform: {tiers: [{name: cloud, hosts: 1, speed: 1Gf},\n"                                    \
    "  {name: gateway, hosts: 2, speed: 1Gf, latency: 20ms, bandwidth: 10Mbps},\n"                 \
    "  {name: sensor, hosts: 8, speed: 10Mf, latency: 5ms, bandwidth: 250kbps}]}\n"

static const char homes[] =
    PLATFORM "rewriting:\n"
             "  tables: {readings: {generate: readings, rows: 800, split: {by: sensor}}}\n"
             "  queries: {q: 'SELECT sensor, count(*) AS N FROM readings GROUP BY sensor'}\n";

static const char from_file[] =
    PLATFORM "rewriting: {tables: {t: {file: t.csv}}, queries: {q: SELECT * FROM t}}\n";

static const char *read_answer(struct execution results, size_t run, const char *query) {
    return read_test_file(
        get_run_path(results, run, ebb_format(get_test_arena(), "answers/%s.csv", query)));
}

static double read_sensor_cell_count(struct execution results, size_t run, const char *query) {
    const char *path = get_run_path(results, run, "queries.csv");
    const struct column queries = read_csv_column(path, "query");
    const struct column tiers = read_csv_column(path, "tier");
    size_t row = 0;
    while (strcmp(queries.texts[row], query) != 0 || strcmp(tiers.texts[row], "sensor") != 0) {
        row++;
    }
    return read_csv_column(path, "cells").values[row];
}

/* The runs are ship-all, pushdown and contract. */
static void assert_contract_halves_cell_count(struct execution results) {
    for (const char *const *query = ARGV("l03", "a10"); *query != NULL; query++) {
        assert_string_equal(read_answer(results, 0, *query), read_answer(results, 1, *query));
        assert_string_equal(read_answer(results, 0, *query), read_answer(results, 2, *query));
        assert_true(2 * read_sensor_cell_count(results, 2, *query) <=
                    read_sensor_cell_count(results, 1, *query));
    }
}

static const char music[] = EBB_SOURCE "/scenarios/rewriting/music.yaml";

TEST(contract_halves_cells_sent_by_sensors) {
    assert_contract_halves_cell_count(
        run_file(music, "--set", "rewriting.tables.tracks.rows=3000"));
}

TEST(chinook_answers_match_sqlite) {
    static const char queries[] =
        "rewriting.queries={l03: 'SELECT AlbumId, Milliseconds FROM tracks WHERE "
        "Milliseconds = 343719', "
        "a10: 'SELECT count(*) FROM (SELECT AlbumId FROM tracks GROUP BY 1 HAVING "
        "max(Milliseconds) = 230060) t'}";
    const char *table = ebb_format(get_test_arena(),
                                   "rewriting.tables={tracks: {file: '%s', split: {by: AlbumId}}}",
                                   require_data_file("chinook/Track.csv"));
    const struct execution results = run_file(music, "--set", table, "--set", queries);
    assert_contract_halves_cell_count(results);
    assert_string_equal(read_answer(results, 2, "l03"), "AlbumId,Milliseconds\n1,343719\n");
    assert_string_equal(read_answer(results, 2, "a10"), "count(*)\n1\n");
}

TEST(explain_and_list_print_rules) {
    const char *plan = ebbsim("explain", music, "--set", "rewriting.strategy=contract").out;
    assert_contains(plan, "A14, then A23: min(length) > 250000  =>  sum(length) > 250000  =>  "
                          "avg(length) > 0; middle filter dropped");
    plan = ebbsim("explain", music, "--set", "rewriting.strategy=contract", "--set",
                  "rewriting.contract.only=[A14, A23]")
               .out;
    assert_contains(plan, "GROUP BY album HAVING avg(length) > 0)");
    assert_contains(ebbsim("list", "rules").out, "A29   every(x = c)  =>  min(x) = c");
    assert_contains(ebbsim("list").out, "A29   every(x = c)  =>  min(x) = c");
}

TEST(user_rule_is_checked_and_applied) {
    static const char *const sound =
        "rewriting.rules.mine={left: x * x < c, right: x < c, invariants: c >= 1}";
    const char *file = write_test_file("homes.yaml", homes);
    const char *plan =
        ebbsim("explain", file, "--set", sound, "--set", "rewriting.capabilities.sensor=['<']",
               "--set", "rewriting.queries.q=SELECT * FROM readings WHERE power * power < 99")
            .out;
    assert_contains(plan, "WHERE power < 99\n      mine: ");
    assert_refused("Counterexample: with x = ", homes, "--set",
                   "rewriting.rules.mine={left: x * x < c, right: x < c}");
}

/* A row with one small integer is encoded in 2 bytes; the result and part headers add 16. Each
 * segment has 40 bytes of header, and is acknowledged with 40 bytes. */
TEST(latency_bytes_and_energy_match_a_closed_form) {
    const struct execution results = run_scenario(
        "duration: 1s\n"
        "platform: {tiers: [{name: top, hosts: 1, speed: 1Mf, cpu_power: 2W},\n"
        "  {name: low, hosts: 1, speed: 1Mf, cpu_power: 2W, latency: 10ms, bandwidth: 8kbps, "
        "link_power: 3W}]}\n"
        "rewriting: {tables: {t: {file: one.csv}}, queries: {q: SELECT * FROM t}, row_cost: 1kf, "
        "planning_cost: 0f}\n",
        "--set",
        ebb_format(get_test_arena(), "rewriting.tables.t.file=%s",
                   write_test_file("one.csv", "n\n7\n")));
    const double bytes = (40 + 4 + (double)strlen("SELECT * FROM t")) + (40 + 16 + 2) + 2 * 40;
    const double host_time = 2 * 1e-3;
    assert_near(read_metric(results, "rewriting.bytes"), bytes, 0);
    assert_near(read_metric(results, "rewriting.messages"), 4, 0);
    /* The lower host computes while it transmits its acknowledgement; the other one is not awaited.
     */
    assert_near(read_metric(results, "rewriting.latency"), 0.02 + (bytes - 40) / 1000 + host_time,
                1e-6);
    assert_near(read_metric(results, "rewriting.energy"), 2 * 2 * host_time + 3 * bytes / 1000,
                1e-6);
}

TEST(results_match_across_network_models_and_threads) {
    const struct execution flow = run_scenario(homes, "--set", "network.model=flow");
    const struct execution express = run_scenario(homes, "--set", "network.model=express");
    const struct column bytes = read_table_column(flow, "queries.csv", "bytes");
    assert_near(bytes.values[0] + bytes.values[1] + bytes.values[2],
                read_metric(flow, "network.bytes"), 1e-6);
    assert_near(read_metric(express, "rewriting.bytes"), read_metric(flow, "rewriting.bytes"), 0);
    assert_near(read_metric(express, "rewriting.latency") / read_metric(flow, "rewriting.latency"),
                1, 0.02);
    assert_near(read_metric(express, "rewriting.energy") / read_metric(flow, "rewriting.energy"), 1,
                0.02);
    assert_same_results(express,
                        run_scenario(homes, "--set", "network.model=express", "--threads", "2"));
}

TEST(energy_excludes_other_models) {
    for (const char *const *network = ARGV("network.model=flow", "network.model=express");
         *network != NULL; network++) {
        const struct execution alone =
            run_scenario(homes, "--set", *network, "--set", "duration=5s");
        const struct execution shared =
            run_scenario(homes, "--set", *network, "--set", "duration=5s", "--set", "sampling={}");
        assert_true(read_metric(shared, "network.bytes") > 2 * read_metric(alone, "network.bytes"));
        assert_near(read_metric(shared, "rewriting.energy"), read_metric(alone, "rewriting.energy"),
                    1e-9);
    }
}

TEST(incomplete_answer_lists_missing_hosts) {
    const struct execution results = run_scenario(
        homes, "--set", "faults.events=[{at: 0s, crash: {hosts: [sensor-1, gateway-1]}}]");
    assert_string_equal(read_answer(results, 0, "q"), "sensor,N\n0,100\n2,100\n3,100\n");
    assert_string_equal(read_answer(results, 0, "q.missing"),
                        "host\nsensor-1\nsensor-4\nsensor-5\nsensor-6\nsensor-7\n");
    assert_contains(read_test_file(get_run_path(results, 0, "queries.csv")), "incomplete");
    assert_near(read_metric(results, "rewriting.accuracy"), 3.0 / 8, 0);
    assert_near(read_metric(results, "rewriting.completeness"), 3.0 / 8, 0);
}

TEST(run_terminates_after_root_crash) {
    const struct execution results =
        run_scenario(homes, "--set", "faults.events=[{at: 1ms, crash: {hosts: [cloud-0]}}]");
    assert_near(read_metric(results, "rewriting.unanswered"), 1, 0);
    assert_near(read_metric(results, "rewriting.accuracy"), 0, 0);
}

TEST(run_terminates_under_repeated_root_restarts) {
    const struct execution results =
        run_scenario(homes, "--set", "rewriting.rounds=3", "--set", "rewriting.pause=2s", "--set",
                     "faults={restart: fresh, churn: {up: 3s, down: 1s, tier: cloud}}");
    assert_near(read_metric(results, "rewriting.answered"), 2, 0);
}

/* The observer fails the run if an incorrect answer is reported as complete. */
TEST(rounds_continue_under_churn_and_loss) {
    const struct execution results = run_scenario(
        homes, "--set", "duration=60s", "--set", "rewriting.every=1s", "--set", "network.loss=2%",
        "--set", "faults.churn={up: {exponential: 20s}, down: {exponential: 1s}}", "--sweep",
        "faults.restart=keep,fresh");
    for (size_t run = 0; run < 2; run++) {
        const double answered = read_runs_column(results, "rewriting.answered").values[run];
        const double incomplete = read_runs_column(results, "rewriting.incomplete").values[run];
        assert_true(answered > 40 && incomplete > 0 && incomplete < answered);
        assert_near(answered + read_runs_column(results, "rewriting.unanswered").values[run], 60,
                    0);
    }
}

TEST(low_bandwidth_degrades_latency_then_accuracy) {
    const struct execution results =
        run_scenario(homes, "--set", "duration=40s", "--set", "rewriting.start=10s", "--set",
                     "rewriting.every=10s", "--set", "rewriting.timeout=1s", "--set",
                     "rewriting.strategy=ship-all", "--sweep",
                     "platform.tiers.gateway.bandwidth=10Mbps,100kbps,10kbps");
    const double *latency = read_runs_column(results, "rewriting.latency").values;
    const double *accuracy = read_runs_column(results, "rewriting.accuracy").values;
    assert_true(latency[0] < latency[1] && latency[1] < latency[2] && accuracy[1] == 1 &&
                accuracy[2] == 0);
}

static const char on_platform_file[] =
    "platform: {file: platform.xml}\n"
    "rewriting: {tables: {t: {generate: tracks}}, queries: {q: SELECT count(*) FROM t}}\n";

static const char route[] = "<route src='hub' dst='leaf'><link_ctn id='wire'/></route>";

static void write_platform(const char *leaf_attributes, const char *routes) {
    write_test_file(
        "platform.xml",
        ebb_format(
            get_test_arena(),
            "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
            "<platform version='4.1'><zone id='site' routing='Full'>\n"
            "<host id='hub' speed='1Gf'><prop id='tier' value='top'/></host>\n"
            "<host id='leaf' %s><prop id='tier' value='low'/><prop id='parent' "
            "value='hub'/></host>\n"
            "<link id='wire' bandwidth='1GBps' latency='1ms'/>%s</zone></platform>\n",
            leaf_attributes, routes));
}

TEST(loss_delays_a_long_transfer_without_timeout) {
    const struct execution results = run_scenario(
        homes, "--set", "rewriting.strategy=ship-all", "--set",
        "rewriting.tables.readings.rows=80000", "--set", "platform.tiers.sensor.bandwidth=20kbps",
        "--set", "rewriting.idle_timeout=20s", "--sweep", "network.loss=0,1e-9,0.01");
    const double *latency = read_runs_column(results, "rewriting.latency").values;
    const double *accuracy = read_runs_column(results, "rewriting.accuracy").values;
    const double *bytes = read_runs_column(results, "rewriting.bytes").values;
    assert_true(accuracy[0] == 1 && accuracy[1] == 1 && accuracy[2] == 1);
    assert_true(latency[0] > 60 && latency[1] == latency[0] && latency[2] > latency[0]);
    assert_true(bytes[1] == bytes[0] && bytes[2] > bytes[0]);
}

TEST(long_computation_does_not_time_out) {
    const struct execution results = run_scenario(homes, "--set", "platform.tiers.sensor.speed=1kf",
                                                  "--set", "rewriting.idle_timeout=3s");
    assert_true(read_metric(results, "rewriting.latency") > 30);
    assert_near(read_metric(results, "rewriting.accuracy"), 1, 0);
}

TEST(job_lost_in_a_restart_is_reported) {
    const struct execution results = run_scenario(
        homes, "--set", "platform.tiers.sensor.speed=10kf", "--set",
        "faults={restart: fresh, events: [{at: 1s, crash: {hosts: [sensor-1]}, for: 1s}]}");
    assert_string_equal(read_answer(results, 0, "q.missing"), "host\nsensor-1\n");
    assert_true(read_metric(results, "rewriting.latency") < 30);
}

TEST(cpu_time_follows_speed_profile) {
    write_test_file("speed.txt", "5 0.5\n");
    write_platform("speed='10kf' speed_file='speed.txt'", route);
    const struct execution results =
        run_scenario(on_platform_file, "--set", "rewriting.planning_cost=0f");
    const double cpu_time = read_metric(results, "rewriting.cpu_time");
    /* The work takes 20.07 s at the nominal speed, which is halved after 5 s. */
    assert_near(cpu_time, 5 + 2 * 15.07, 0.01);
    assert_near(cpu_time, read_metric(results, "rewriting.latency"), 0.01);
    assert_near(read_metric(results, "rewriting.energy.computation"), 5 * cpu_time, 0.01);
}

TEST(unusable_platform_file_is_rejected) {
    write_platform("speed='0f'", route);
    assert_refused("leaf", on_platform_file);
    write_platform("speed='1Gf'", "");
    assert_refused("route", on_platform_file);
}

TEST(star_platform_gets_a_root_node) {
    const struct execution results =
        run_scenario(homes, "--set", "platform={hosts: 4, latency: 1ms, bandwidth: 1Mbps}");
    assert_string_equal(read_answer(results, 0, "q"), "sensor,N\n0,200\n1,200\n2,200\n3,200\n");
}

TEST(types_are_inferred_from_all_rows) {
    write_test_file("t.csv", "code,n,late,word\n10,1,1.50,?\n0171,NA,x,\n,2.5,y,Some\n");
    const struct execution results =
        run_scenario(from_file, "--set",
                     "rewriting.queries.q=SELECT *, typeof(n) AS t, word IS NULL AS w FROM t");
    assert_string_equal(
        read_answer(results, 0, "q"),
        "code,n,late,word,t,w\n,2.5,y,Some,real,0\n0171,,x,,null,1\n10,1,1.50,?,real,0\n");
    assert_contains(
        read_answer(run_scenario(from_file, "--set", "rewriting.tables.t.types={code: integer}"), 0,
                    "q"),
        "\n171,");
    assert_contains(read_test_file(get_run_path(results, 0, "run.json")),
                    "t.code is read and compared as text");
    assert_refused("expected a number, as declared", from_file, "--set",
                   "rewriting.tables.t.types={late: real}");
}

TEST(text_in_numeric_column_requires_declared_type) {
    write_test_file("t.csv", "item,price\n,$\ntea,9\ncake,10\n");
    assert_refused("t.csv:2: column 'price' is mostly numeric, but contains '$'", from_file);
    assert_string_equal(
        read_answer(run_scenario(from_file, "--set", "rewriting.tables.t.types={price: text}"), 0,
                    "q"),
        "item,price\n,$\ncake,10\ntea,9\n");
    write_test_file("t.csv", "item,price\ntea,$9\ncake,$10.50\n");
    assert_refused("contains '$9'", from_file);
}

TEST(dates_are_converted_to_iso_8601) {
    write_test_file("t.csv", "day,at,version\nNA,1/13/13 5:30 PM,1.2.10\n"
                             "02.03.2013,1/2/13 0:00:00.25,1.2.11\n14.01.2013,,1.2.12\n");
    assert_string_equal(read_answer(run_scenario(from_file), 0, "q"),
                        "day,at,version\n,2013-01-13 17:30:00,1.2.10\n2013-01-14,,1.2.12\n"
                        "2013-03-02,2013-01-02 00:00:00.250,1.2.11\n");
    write_test_file("t.csv", "day,n\n01/02/2013,1\n");
    assert_refused("YYYY-MM-DD, or declare `types: {day: text}`", from_file);
    assert_string_equal(
        read_answer(run_scenario(from_file, "--set", "rewriting.tables.t.types={day: text}"), 0,
                    "q"),
        "day,n\n01/02/2013,1\n");
}

TEST(aliased_quasi_identifier_is_anonymised) {
    write_test_file("t.csv", "age,ill\n30,a\n31,b\n50,c\n52,d\n");
    const struct execution results = run_scenario(
        from_file, "--set", "rewriting.anonymise={k: 2, quasi_identifiers: age}", "--set",
        "rewriting.queries.q=SELECT years, ill FROM (SELECT age + 0 AS years, ill FROM t) s");
    assert_string_equal(read_answer(results, 0, "q"),
                        "years,ill\n[30..31],a\n[30..31],b\n[50..52],c\n[50..52],d\n");
    assert_near(read_metric(results, "rewriting.information_loss"), 1.0 / 3, 1e-12);
    const struct execution means =
        run_scenario(from_file, "--set", "rewriting.anonymise={k: 2, quasi_identifiers: age}",
                     "--set", "rewriting.queries.q=SELECT sum(age) s, ill FROM t GROUP BY ill",
                     "--set", "rewriting.queries.all=SELECT avg(age) mean FROM t");
    assert_string_equal(read_answer(means, 0, "q"), "s,ill\n");
    assert_near(read_metric(means, "rewriting.suppressed"), 4, 0);
    assert_string_equal(read_answer(means, 0, "all"), "mean\n40.75\n");
}

TEST(csv_dates_have_types) {
    write_test_file("t.csv",
                    "opened,closed,rebate\n2021-03-01,2021-03-11,0.05\n"
                    "2021-03-15,2021-04-04T02:30+02:00,0.06\n2021-06-20,2021-06-23,0.07\n");
    const struct execution results =
        run_scenario(from_file, "--set",
                     "rewriting.queries.q=SELECT closed::date - opened AS days, closed - opened AS "
                     "time, closed FROM t "
                     "WHERE rebate BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 ORDER BY opened");
    assert_string_equal(read_answer(results, 0, "q"),
                        "days,time,closed\n10,10 days,2021-03-11 00:00:00\n"
                        "20,20 days 00:30:00,2021-04-04 00:30:00\n3,3 days,2021-06-23 00:00:00\n");
}

TEST(date_column_may_be_empty_in_sample) {
    write_test_file("t.csv", ebb_format(get_test_arena(), "%s1,2021-03-01\n",
                                        repeat_text("n,day\n", "1,\n", 3000)));
    assert_string_equal(
        read_answer(
            run_scenario(
                from_file, "--set",
                "rewriting.queries.q=SELECT count(*) n FROM t WHERE day < DATE '2022-01-01'"),
            0, "q"),
        "n\n1\n");
}

TEST(format_keys_apply_to_tables) {
    write_test_file("t.csv", "town,kwh\nK\xf6ln,3\nBonn,-999\nnone given,5\n");
    assert_refused("encoding", from_file);
    assert_string_equal(
        read_answer(run_scenario(from_file, "--set", "rewriting.tables.t.encoding=latin1", "--set",
                                 "rewriting.tables.t.missing=[-999, none given]"),
                    0, "q"),
        "town,kwh\n,5\nBonn,\nKöln,3\n");
    write_test_file("t.csv", "2021-05-14 10:00:01.5 1 19.5\n2021-05-14 10:00:31.5 2 19.6\n");
    assert_refused("header", from_file);
    assert_string_equal(
        read_answer(
            run_scenario(from_file, "--set", "rewriting.tables.t.header=[day, at, n, value]"), 0,
            "q"),
        "day,at,n,value\n2021-05-14,10:00:01.5,1,19.5\n2021-05-14,10:00:31.5,2,19.6\n");
    write_test_file("t.csv", "day,at\n14.07.2021,14.07.2021 01:00\n");
    assert_string_equal(
        read_answer(run_scenario(from_file, "--set", "rewriting.tables.t.time_zone=Europe/Berlin"),
                    0, "q"),
        "day,at\n2021-07-14,2021-07-13 23:00:00\n");
}

TEST(correlated_subquery_uses_an_index) {
    const struct execution results = run_scenario(
        PLATFORM
        "rewriting:\n"
        "  tables: {buys: {generate: buys, rows: 30000}}\n"
        "  queries:\n"
        "    q: SELECT count(*) n FROM buys a WHERE NOT EXISTS (SELECT * FROM buys b WHERE "
        "b.track = a.track AND b.\"user\" <> a.\"user\")\n"
        "    reference: SELECT count(*) n FROM (SELECT 1 FROM buys GROUP BY track HAVING count(*) "
        "= 1) t\n");
    assert_string_equal(read_answer(results, 0, "q"), read_answer(results, 0, "reference"));
}

/* The outer query needs every row, so the subquery could share them, but then it would group them
 * again for each. */
TEST(correlated_aggregate_takes_linear_time) {
    const struct execution results = run_scenario(
        PLATFORM "rewriting:\n"
                 "  tables: {r: {generate: readings, split: {by: sensor}}}\n"
                 "  queries:\n"
                 "    q: SELECT sensor FROM r a WHERE power >= (SELECT max(power) FROM r WHERE "
                 "time = a.time)\n",
        "--sweep", "rewriting.tables.r.rows=500,5000");
    const double *cpu_time = read_runs_column(results, "rewriting.cpu_time").values;
    require_that(cpu_time[1] < 12 * cpu_time[0], "the CPU time grew by a factor of %g",
                 cpu_time[1] / cpu_time[0]);
}

TEST(postprocessor_runs_in_lower_tiers) {
    const struct execution results = run_scenario(
        homes, "--set", "rewriting.queries.q=SELECT time / 60 AS minute, power FROM readings",
        "--set", "rewriting.anonymise.quasi_identifiers=minute", "--sweep",
        "rewriting.anonymise.k=2,50", "--sweep", "rewriting.anonymise.tiers=cloud,gateway");
    const double *cpu_time = read_runs_column(results, "rewriting.cpu_time").values;
    const double *exposed = read_runs_column(results, "rewriting.exposed_from.gateway").values;
    const double *loss = read_runs_column(results, "rewriting.information_loss").values;
    const double *accuracy = read_runs_column(results, "rewriting.accuracy").values;
    /* A gateway has four rows for each of 100 minutes. */
    assert_true(exposed[0] == 0 && exposed[2] == 800 && exposed[3] == 0);
    assert_near(read_runs_column(results, "rewriting.exposed_from.sensor").values[3], 800, 0);
    assert_true(cpu_time[0] > cpu_time[2] && cpu_time[1] > cpu_time[0]);
    assert_true(loss[1] == 0 && loss[3] > loss[2] && accuracy[2] == 1 && accuracy[3] < 0.2);
}

TEST(planning_is_charged_once_per_host) {
    const struct execution results = run_scenario(homes, "--sweep", "rewriting.rounds=1,3",
                                                  "--sweep", "rewriting.planning_cost=0f,1Mf");
    const double *cpu_time = read_runs_column(results, "rewriting.cpu_time").values;
    /* Eight sensors of 10 Mflops each bind at least four syntax nodes. */
    assert_true(cpu_time[1] - cpu_time[0] > 8 * 4 * 0.1);
    assert_near(cpu_time[3] - cpu_time[2], cpu_time[1] - cpu_time[0], 1e-6);
}

TEST(demand_sets_the_clients_of_each_round) {
    const struct execution results = run_scenario(
        homes, "--set", "duration=8s", "--set", "rewriting.every=2s", "--set",
        "rewriting.clients=5", "--set", "rewriting.demand.steps=[[1, 5], [2, 0], [3, 2]]");
    assert_near(read_metric(results, "rewriting.answered"), 7, 0);
    assert_near(read_metric(results, "rewriting.accuracy"), 1, 0);
    const struct column clients = read_series_column(results, 0, "rewriting.clients");
    double client_rounds = 0;
    for (size_t i = 0; i < clients.count; i++) {
        client_rounds += isnan(clients.values[i]) ? 0 : clients.values[i];
    }
    assert_near(client_rounds, 7, 0);
    assert_refused("needs `every`", homes, "--set", "rewriting.rounds=9", "--set",
                   "rewriting.demand=up-down");
}

TEST(run_shorter_than_a_query_has_accuracy_zero) {
    const struct execution results =
        run_scenario(homes, "--set", "duration=10ms", "--set", "rewriting.every=10s", "--set",
                     "rewriting.anonymise={k: 2, quasi_identifiers: sensor}");
    assert_near(read_metric(results, "rewriting.unanswered"), 1, 0);
    assert_near(read_metric(results, "rewriting.accuracy"), 0, 0);
    assert_near(read_metric(results, "rewriting.completeness"), 0, 0);
    assert_near(read_metric(results, "rewriting.information_loss"), 1, 0);
}

TEST(invalid_settings_are_rejected) {
    static const char *const cases[][2] = {
        {"rewriting.queries.q=UPDATE readings SET power = 0", "read-only"},
        {"rewriting.capabilities.sensors=[project]", "sensor"},
        {"rewriting.capabilities.cloud=[project]", "the query needs group, count at the top tier"},
        {"rewriting.tables.readings.split.by=censor", "did you mean 'sensor'"},
        {"rewriting.tables.readings.generate=null", "either `file` or `generate`"},
        {"rewriting.contract.only=A0", "there is no rule 'A0'"},
        {"rewriting.anonymise={k: 2, quasi_identifiers: hom}",
         "no table or answer has a column 'hom'"},
        {"rewriting.every=1s", "needs `rounds` or a `duration`"},
    };
    for (size_t i = 0; i < EBB_COUNT(cases); i++) {
        assert_refused(cases[i][1], homes, "--set", cases[i][0], "--set",
                       "rewriting.capabilities.sensor=[]", "--set",
                       "rewriting.capabilities.gateway=[]");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contract_halves_cells_sent_by_sensors),
        cmocka_unit_test(chinook_answers_match_sqlite),
        cmocka_unit_test(explain_and_list_print_rules),
        cmocka_unit_test(user_rule_is_checked_and_applied),
        cmocka_unit_test(latency_bytes_and_energy_match_a_closed_form),
        cmocka_unit_test(results_match_across_network_models_and_threads),
        cmocka_unit_test(energy_excludes_other_models),
        cmocka_unit_test(incomplete_answer_lists_missing_hosts),
        cmocka_unit_test(run_terminates_after_root_crash),
        cmocka_unit_test(run_terminates_under_repeated_root_restarts),
        cmocka_unit_test(rounds_continue_under_churn_and_loss),
        cmocka_unit_test(low_bandwidth_degrades_latency_then_accuracy),
        cmocka_unit_test(loss_delays_a_long_transfer_without_timeout),
        cmocka_unit_test(long_computation_does_not_time_out),
        cmocka_unit_test(job_lost_in_a_restart_is_reported),
        cmocka_unit_test(cpu_time_follows_speed_profile),
        cmocka_unit_test(unusable_platform_file_is_rejected),
        cmocka_unit_test(star_platform_gets_a_root_node),
        cmocka_unit_test(types_are_inferred_from_all_rows),
        cmocka_unit_test(text_in_numeric_column_requires_declared_type),
        cmocka_unit_test(dates_are_converted_to_iso_8601),
        cmocka_unit_test(aliased_quasi_identifier_is_anonymised),
        cmocka_unit_test(csv_dates_have_types),
        cmocka_unit_test(date_column_may_be_empty_in_sample),
        cmocka_unit_test(format_keys_apply_to_tables),
        cmocka_unit_test(correlated_subquery_uses_an_index),
        cmocka_unit_test(correlated_aggregate_takes_linear_time),
        cmocka_unit_test(postprocessor_runs_in_lower_tiers),
        cmocka_unit_test(planning_is_charged_once_per_host),
        cmocka_unit_test(demand_sets_the_clients_of_each_round),
        cmocka_unit_test(run_shorter_than_a_query_has_accuracy_zero),
        cmocka_unit_test(invalid_settings_are_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
