/* The 13 CityBench queries on the Aarhus day, against the same calculations in SQLite. */
#include "result_lines.h"

/* The replay starts at 2 h, so that a time in a result is 2 h plus the seconds since midnight. */
static const char scenario[] =
    "duration: 27h\n"
    "platform: {hosts: 4, latency: 5ms, bandwidth: 1Gbps}\n"
    "events:\n"
    "  results: true\n"
    "  window: 10min\n"
    "  replay:\n"
    "    start: 2h\n"
    "    from: 2014-08-21\n"
    "    sources:\n"
    "      - {file: aarhus/traffic_2014-08-21.csv, stream: REPORT_ID, name: road}\n"
    "      - {file: aarhus/weather_2014-08-21.csv, name: weather}\n"
    "      - {file: aarhus/parking_2014-08-21.csv, stream: garagecode, time: updatetime}\n"
    "      - {file: aarhus/pollution_158324_2014-08-21.csv, name: air158324}\n"
    "      - {file: aarhus/pollution_158355_2014-08-21.csv, name: air158355}\n"
    "      - {file: aarhus/pollution_158386_2014-08-21.csv, name: air158386}\n"
    "      - {file: user.csv, name: user}\n"
    "  tables:\n"
    "    - {name: roads, file: aarhus/trafficMetaData.csv, stream: REPORT_ID, prefix: road,\n"
    "       columns: {length: DISTANCE_IN_METERS}}\n"
    "    - {name: garages, file: aarhus/parking_addresses.csv, stream: garagecode}\n"
    "    - {name: cultural, file: aarhus/cultural_events.n3, class: Observation, columns: "
    "&columns\n"
    "       {id: ., start: time/at, price: 'value ~ Price: ([0-9.]+)',\n"
    "        latitude: featureOfInterest/hasFirstNode/hasLatitude,\n"
    "        longitude: featureOfInterest/hasFirstNode/hasLongitude}}\n"
    "    - {name: library, file: aarhus/library_events.n3, class: Observation, columns: *columns}\n"
    "  requests:\n";

#define ROADS "road158324, road158355, road158386"
#define GARAGES                                                                                    \
    "NORREPORT, BUSGADEHUSET, BRUUNS, SKOLEBAKKEN, SCANDCENTER, SALLING, MAGASIN, KALKVAERKSVEJ"
#define TYPES ROADS ", weather, " GARAGES ", air158324, air158355, air158386, user"
#define DAY_RANGE "from: 2014-08-21, until: 2014-08-22"
#define NEAR_EVENT "'distance(g.latitude, g.longitude, e.latitude, e.longitude) <= 700m'"
#define DISTANCE(a, b)                                                                             \
    "2 * 6371000 * asin(sqrt(pow(sin(radians(" a ".lat - " b ".lat) / 2), 2) + cos(radians(" a     \
    ".lat)) * cos(radians(" b ".lat)) * pow(sin(radians(" a ".lon - " b ".lon) / 2), 2)))"

/* The latest row of `stream` at the row or step `x` of the outer query, at most `age` s old. */
#define LATEST(stream, age)                                                                        \
    "(select seq from reading where name = " stream " and seq <= x.seq and x.t - t <= " age        \
    " order by seq desc limit 1)"
#define LATEST_AT_STEP(stream, age)                                                                \
    "(select seq from reading where name = " stream " and t <= x.t and x.t - t < " age             \
    " order by seq desc limit 1)"
#define TWO_ROADS                                                                                  \
    " from reading x join reading a on a.seq = " LATEST(                                           \
        "'road158324'", "600") " join reading b on b.seq = " LATEST("'road158355'", "600")

/* Each SQL query returns the time of a result and then its outputs. */
static const struct {
    const char *request;
    const char *sql;
} queries[] = {
    {"pattern: 'and(road158324 as a, road158355 as b)', join: roads, "
     "select: [a.vehicleCount / a.length, b.vehicleCount / b.length]",
     "select x.t, a.value / a.size, b.value / b.size" TWO_ROADS " where x.seq in (a.seq, b.seq)"},
    {"pattern: 'and(road158324 as a, road158355 as b, weather within 25min select(tempm))', "
     "join: roads, select: [a.vehicleCount / a.length, b.vehicleCount / b.length]",
     "select x.t, w.value, a.value / a.size, b.value / b.size" TWO_ROADS
     " join reading w on w.seq = " LATEST("'weather'",
                                          "1500") " where x.seq in (a.seq, b.seq, w.seq)"},
    {"pattern: 'and(" ROADS ") as r', join: roads, "
     "select: [avg(r.vehicleCount / r.length), sum(r.length / (r.avgSpeed / 3.6))]",
     "select x.t, (a.value / a.size + b.value / b.size + c.value / c.size) / 3, "
     "3.6 * (a.size / a.speed + b.size / b.speed + c.size / c.speed)" TWO_ROADS
     " join reading c on c.seq = " LATEST("'road158386'",
                                          "600") " where x.seq in (a.seq, b.seq, c.seq)"},
    /* The events have no end, and none starts on the day, so here they last five days. */
    {"pattern: user as u, join: cultural as e, where: e.start <= now and now < e.start + 5d, "
     "select: [e.id, 'distance(u.latitude, u.longitude, e.latitude, e.longitude) as meters'], "
     "order: [meters, e.start], limit: 1",
     "select t, id, meters from (select x.t, e.id, " DISTANCE(
         "x", "e") " meters, rank() over "
                   "(partition by x.t order by " DISTANCE(
                       "x", "e") ", e.t) r from reading x, event e where name = "
                                 "'user' and kind = 'cultural' and e.t <= x.t and x.t < e.t + 5 * "
                                 "86400) where r = 1"},
    {"pattern: 'or(road158324, road158355) as r', join: [roads, cultural as e], step: 1min, "
     "where: \"e.start = '2014-08-19 19:30'\", from: e.start + 2d - 10min, until: e.start + 2d + "
     "10min, "
     "order: 'distance(r.POINT_1_LAT, r.POINT_1_LNG, e.latitude, e.longitude)', limit: 1, "
     "select: [r.stream, r.vehicleCount / r.length]",
     "select x.t, r.name, r.value / r.size from step x, event e join reading r on r.seq "
     "= " LATEST_AT_STEP(
         "(select name from (select s.name, min(" DISTANCE(
             "s", "f") ") from reading s, event f "
                       "where f.t = -28.5 * 3600 and s.name in ('road158324', 'road158355')))",
         "600") " where e.t = -28.5 * 3600 and kind = 'cultural' and abs(x.t - e.t - 2 * 86400) <= "
                "600"},
    /* The user stays outside the city's center, so the range is wider than the thesis's 1 km. */
    {"pattern: 'and(user as u, or(" GARAGES
     ") as g within 45min)', join: garages, step: 5min, " DAY_RANGE
     ", having: 'distance(u.latitude, u.longitude, g.latitude, g.longitude) <= 20km', "
     "select: [g.stream, g.totalspaces - g.vehiclecount]",
     "select x.t, g.name, g.size - g.value from step x, garages n join reading u on u.seq "
     "= " LATEST_AT_STEP("'user'", "600") " join reading g on g.seq = " LATEST_AT_STEP(
         "n.garagecode", "2700") " where x.t % 300 = 0 and " DISTANCE("u", "g") " <= 20000"},
    {"pattern: 'and(BRUUNS as a, SKOLEBAKKEN as b)', window: 45min, "
     "having: a.vehiclecount >= 0.9 * a.totalspaces or b.vehiclecount > 1.5 * a.vehiclecount, "
     "select: [a.vehiclecount, b.vehiclecount]",
     "select x.t, a.value, b.value from reading x join reading a on a.seq = " LATEST(
         "'BRUUNS'",
         "2700") " join reading b on b.seq = " LATEST("'SKOLEBAKKEN'",
                                                      "2700") " where x.seq in (a.seq, b.seq) and "
                                                              "(a.value >= 0.9 * a.size or b.value "
                                                              "> 1.5 * a.value)"},
    {"pattern: 'or(" GARAGES ") as g', join: [garages, library as e], where: [\"e.id = "
     "'observations_point_7lhslp6hthaencsl0ppg9fp4rr'\", " NEAR_EVENT
     ", g.vehiclecount < g.totalspaces], "
     "select: [g.stream, g.totalspaces - g.vehiclecount]",
     "select g.t, name, size - value from reading g, event e where name in (select garagecode from "
     "garages) "
     "and id like '%7lhslp6hthaencsl0ppg9fp4rr' and value < size and " DISTANCE("g",
                                                                                "e") " <= 700"},
    {"pattern: 'or(" GARAGES ") as g', join: [garages, cultural as e], "
     "where: [e.price = min(cultural.price), " NEAR_EVENT "], "
     "select: [e.price, g.stream, g.totalspaces - g.vehiclecount]",
     "select g.t, price, name, size - value from reading g, event e where name in (select "
     "garagecode from garages) "
     "and kind = 'cultural' and price = (select min(price) from event where kind = 'cultural') "
     "and " DISTANCE("g", "e") " <= 700"},
    {"pattern: 'or(air158324, air158355, air158386) as p', step: 10min, " DAY_RANGE ", limit: 1, "
     "select: [p.stream, 'greatest(ozone, particullate_matter, carbon_monoxide, sulfure_dioxide, "
     "nitrogen_dioxide) as worst'], order: worst desc",
     "select t, name, value from (select x.t, p.name, p.value, rank() over (partition by x.t order "
     "by "
     "p.value desc, p.seq desc) r from step x, (select distinct name from reading where name like "
     "'air%') n "
     "join reading p on p.seq = " LATEST_AT_STEP("n.name",
                                                 "600") " where x.t % 600 = 0) where r = 1"},
    {"pattern: not(weather), step: 1min, " DAY_RANGE ", select: now / 60",
     "select t, (t + unixepoch('2014-08-21')) / 60 from step x where " LATEST_AT_STEP(
         "'weather'", "600") " is null"},
    {"pattern: 'or(" ROADS ") as r cumulative', join: roads, window: 20min, step: 5min, " DAY_RANGE
     ", where: r.vehicleCount / r.length > 0.002, group: r.stream, having: count(*) > 3, "
     "select: [r.stream, count(*), max(r.vehicleCount)]",
     "select x.t, name, count(*), max(value) from step x, reading r where x.t % 300 = 0 and name "
     "like "
     "'road%' and r.t > x.t - 1200 and r.t <= x.t and value / size > 0.002 group by 1, 2 having "
     "count(*) > 3"},
    {"pattern: road158324 as r, join: roads, where: r.vehicleCount / r.length > 0.008, "
     "sampling: {period: 15min, alert_period: 5min, alert_for: 10min}, select: r.vehicleCount",
     "with recursive road as (select row_number() over (order by seq) n, * from reading where name "
     "= "
     "'road158324'), state(n, t, value, alert) as (select 0, -900, 0, -900 union all select r.n, "
     "r.t, r.value, "
     "iif(r.value / r.size > 0.008 and (r.t <= alert + 600 or floor(r.t / 900.0) > floor(s.t / "
     "900.0)), "
     "r.t, alert) from state s join road r on r.n = s.n + 1) select t, value from state where n > "
     "0 and alert = t"},
};

/* Links the data, gives the user's locations a time every five minutes, and flattens the Turtle. */
static const char prepare_script[] =
    "set -e; ln -s \"$(dirname \"$1\")\" aarhus\n"
    "awk -F'|' 'BEGIN { print \"timestamp,latitude,longitude\" } NR <= 288 { sub(/\\r/, \"\");\n"
    "  printf \"2014-08-21 %02d:%02d:00,%s\\n\", (NR - 1) / 12, (NR - 1) % 12 * 5, $2 }' \\\n"
    "  aarhus/user_location.txt > user.csv\n"
    "for kind in cultural library; do awk -v kind=$kind '{ sub(/\\r/, \"\") }\n"
    "  /^</ { id = $1; gsub(/.*#|>/, \"\", id) }\n"
    "  /hasLatitude/ { latitude[id] = $2 } /hasLongitude/ { longitude[id] = $2 }\n"
    "  /tl:at/ { start[id] = substr($2, 2, 19) }\n"
    "  match($0, /Price: [0-9.]+/) { price[id] = substr($0, RSTART + 7, RLENGTH - 7) }\n"
    "  /^ +<.*#context/ { feature[id] = $1; gsub(/.*#|>/, \"\", feature[id]) }\n"
    "  END { for (i in start) print kind, i, start[i], price[i], latitude[feature[i]],\n"
    "        longitude[feature[i]] }' OFS=, aarhus/${kind}_events.n3; done > events.csv\n";

/* `seq` orders simultaneous readings as the scenario lists their sensors. */
static const char schema[] =
    ".import --csv aarhus/traffic_2014-08-21.csv traffic\n"
    ".import --csv aarhus/trafficMetaData.csv roads\n"
    ".import --csv aarhus/weather_2014-08-21.csv weather\n"
    ".import --csv aarhus/parking_2014-08-21.csv parking\n"
    ".import --csv aarhus/parking_addresses.csv garages\n"
    ".import --csv aarhus/pollution_158324_2014-08-21.csv air1\n"
    ".import --csv aarhus/pollution_158355_2014-08-21.csv air2\n"
    ".import --csv aarhus/pollution_158386_2014-08-21.csv air3\n"
    ".import --csv user.csv user\n"
    "create table raw_event(kind, id, start, price, lat real, lon real);\n"
    ".import --csv events.csv raw_event\n"
    "create table event as select kind, id, unixepoch(start) - unixepoch('2014-08-21') t,\n"
    "  nullif(price, '') + 0 price, lat, lon from raw_event;\n"
    "create table raw(name, time, value real, size real, speed real, lat real, lon real);\n"
    "insert into raw select 'road' || REPORT_ID, TIMESTAMP, vehicleCount, DISTANCE_IN_METERS,\n"
    "  avgSpeed, POINT_1_LAT, POINT_1_LNG from traffic join roads using (REPORT_ID)\n"
    "  where REPORT_ID in ('158324', '158355', '158386');\n"
    "insert into raw(name, time, value) select 'weather', TIMESTAMP, nullif(tempm, '') from "
    "weather;\n"
    "insert into raw select garagecode, updatetime, vehiclecount, totalspaces, 0, latitude,\n"
    "  longitude from parking join garages using (garagecode);\n"
    "insert into raw(name, time, value) select name, timestamp, max(ozone + 0,\n"
    "  particullate_matter + 0, carbon_monoxide + 0, sulfure_dioxide + 0, nitrogen_dioxide + 0)\n"
    "  from (select 'air158324' name, * from air1 union all select 'air158355', * from air2\n"
    "  union all select 'air158386', * from air3);\n"
    "insert into raw(name, time, lat, lon) select 'user', * from user;\n"
    "create table reading(seq integer primary key, t, name, time, value, size, speed, lat, lon);\n"
    "insert into reading select null, unixepoch(substr(time, 1, 19)) - unixepoch('2014-08-21') +\n"
    "  (substr(time, 20) + 0) t, * from raw order by t, instr('" TYPES "', name), rowid;\n"
    "create index by_name on reading(name, seq, t);\n"
    "create table step as select value t from generate_series(0, 86400, 60);\n";

/* Returns a line "REQUEST TIME OUTPUT..." for each result. */
static ebb_names run_sqlite(void) {
    struct ebb_arena *arena = get_test_arena();
    struct ebb_text script = {.arena = arena};
    ebb_text_add(&script, "%s", schema);
    for (size_t i = 0; i < EBB_COUNT(queries); i++) {
        ebb_text_add(&script, "select 'Q%zu', * from (%s);\n", i + 1, queries[i].sql);
    }
    write_test_file("citybench.sql", ebb_text_string(&script));
    const struct execution sqlite =
        execute_program(ARGV("sqlite3", "-bail", ":memory:", ".read citybench.sql"));
    require_that(sqlite.status == 0 && *sqlite.err == '\0', "sqlite3: %s", sqlite.err);
    ebb_names lines = {};
    char *remaining = ebb_format(arena, "%s", sqlite.out);
    for (char *row; *(row = strsep(&remaining, "\n")) != '\0';) {
        const char *line = strsep(&row, "|");
        while (row != NULL) {
            line = ebb_format(arena, "%s %s", line, format_cell(strsep(&row, "|"), 0));
        }
        EBB_PUSH(arena, lines, line);
    }
    return lines;
}

static struct execution run_queries(void) {
    struct ebb_arena *arena = get_test_arena();
    struct ebb_text services = {.arena = arena};
    char *types = ebb_format(arena, "%s", TYPES);
    for (const char *type; (type = strtok_r(types, ", ", &types)) != NULL;) {
        ebb_text_add(&services, "{name: s%s, provides: %s}, ", type, type);
    }
    struct ebb_text yaml = {.arena = arena};
    ebb_text_add(&yaml, "%s", scenario);
    for (size_t i = 0; i < EBB_COUNT(queries); i++) {
        ebb_text_add(&yaml, "    - {name: Q%zu, %s}\n", i + 1, queries[i].request);
    }
    ebb_text_add(&yaml, "  services: [%s]\n", ebb_text_string(&services));
    return run_scenario(ebb_text_string(&yaml));
}

TEST(aarhus_results_equal_sqlite) {
    const char *data = require_data_file("aarhus/cultural_events.n3");
    assert_int_equal(execute_program(ARGV("sh", "-c", prepare_script, "sh", data)).status, 0);
    const struct execution run = run_queries();
    assert_same_lines(read_result_lines(run, 7200), run_sqlite());
    const struct column detected = read_table_column(run, "requests.csv", "detected");
    for (size_t i = 0; i < EBB_COUNT(queries); i++) {
        require_that(detected.values[i] > 20, "Q%zu has %g results", i + 1, detected.values[i]);
    }
    assert_near(read_metric(run, "events.completeness"), 1, 0);
    assert_near(read_metric(run, "events.accuracy"), 1, 0);
}

TEST(shipped_scenario_delivers_every_query) {
    const struct execution runs = run_file(EBB_SOURCE "/scenarios/events/citybench.yaml", "--sweep",
                                           "events.requests.query.copies=1");
    assert_int_equal(read_runs_column(runs, "events.detected").count, 13);
    for (size_t i = 0; i < 13; i++) {
        assert_true(read_runs_column(runs, "events.detected").values[i] > 10);
        assert_near(read_runs_column(runs, "events.completeness").values[i], 1, 0);
        assert_near(read_runs_column(runs, "events.accuracy").values[i], 1, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aarhus_results_equal_sqlite),
        cmocka_unit_test(shipped_scenario_delivers_every_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
