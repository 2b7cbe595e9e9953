/* Synthetic tables: the paper's music schema (Listing 1) and smart-home sensor readings. */
#include "data/table.h"

#include <ebbsim/random.h>

#include <gsl/gsl_randist.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

constexpr int MAX_COLUMNS = 6;
constexpr int TRACKS_PER_ALBUM = 10;
constexpr int BUYS_PER_USER = 20;
constexpr int BUYS_PER_TRACK = 2;
constexpr int SENSORS_PER_HOME = 4;

struct generator_state {
    uint64_t seed;
    struct ebb_random random;
    int64_t index;
    size_t rows;
    uint32_t hosts;
    char text[32];
    struct value row[MAX_COLUMNS];
};

static double sample_gaussian(struct ebb_random *random, double deviation) {
    const gsl_rng generator = ebb_random_gsl(random);
    return gsl_ran_gaussian_ziggurat(&generator, deviation);
}

/* Returns a Gaussian offset that depends only on the seed and `entity_id` (an album or sensor). */
static double sample_entity_offset(const struct generator_state *state, int64_t entity_id,
                                   double deviation) {
    struct ebb_random random = {ebb_mix(state->seed ^ ebb_mix((uint64_t)entity_id))};
    return sample_gaussian(&random, deviation);
}

static struct value make_numbered_name(struct generator_state *state, const char *prefix) {
    snprintf(state->text, sizeof state->text, "%s %" PRId64, prefix, state->index + 1);
    return ebb_text_value(state->text);
}

static struct value sample_integer(struct generator_state *state, size_t count) {
    return ebb_integer_value(1 + ebb_random_below(&state->random, (uint32_t)EBB_MAX(count, 1)));
}

/* Track lengths are multiples of 1000 ms, log-normal with a median of 240 s. */
static void make_track(struct generator_state *state) {
    const int64_t album = 1 + state->index / TRACKS_PER_ALBUM;
    const double seconds =
        240 * exp(sample_entity_offset(state, album, 0.25) + sample_gaussian(&state->random, 0.15));
    state->row[1] = make_numbered_name(state, "Track");
    state->row[2] = ebb_integer_value(1000 * llround(seconds));
    state->row[3] = ebb_integer_value(album);
}

static void make_album(struct generator_state *state) {
    state->row[1] = make_numbered_name(state, "Album");
}

static void make_user(struct generator_state *state) {
    static const char *const first[] = {"Ada", "Ben", "Cleo", "Dev", "Eva", "Finn", "Gus", "Hana"};
    static const char *const last[] = {"Berg", "Diaz", "Ito", "Khan", "Lund", "Novak", "Okoro"};
    const int64_t year = 1949 + sample_integer(state, 56).integer;
    const int64_t month = sample_integer(state, 12).integer;
    snprintf(state->text, sizeof state->text, "%d-%02d-%02d", (int)year % 10000, (int)month % 100,
             (int)sample_integer(state, 28).integer % 100);
    state->row[1] = ebb_text_value(first[sample_integer(state, EBB_COUNT(first)).integer - 1]);
    state->row[2] = ebb_text_value(last[sample_integer(state, EBB_COUNT(last)).integer - 1]);
    state->row[3] = ebb_text_value(state->text);
}

/* Each user buys one track from each of BUYS_PER_USER disjoint id ranges, so rows are unique. */
static void make_buy(struct generator_state *state) {
    const int64_t range = (int64_t)EBB_MAX(state->rows / BUYS_PER_TRACK / BUYS_PER_USER, 1);
    state->row[0] = ebb_integer_value(1 + state->index / BUYS_PER_USER);
    state->row[1] = ebb_integer_value(state->index % BUYS_PER_USER * range +
                                      sample_integer(state, (size_t)range).integer);
}

/* One sensor per host, sampled every 60 s. Humidity is NULL with probability 1/50. */
static void make_reading(struct generator_state *state) {
    const int64_t sensor = state->index % state->hosts;
    const int64_t time = state->index / state->hosts * 60;
    const double day = sin(2 * M_PI * (double)time / 86400);
    const double temperature = 21 + sample_entity_offset(state, sensor, 2) + 2 * day +
                               sample_gaussian(&state->random, 0.4);
    const double humidity = 45 - 1.5 * (temperature - 21) + sample_gaussian(&state->random, 3);
    state->row[0] = ebb_integer_value(sensor);
    state->row[1] = ebb_integer_value(sensor / SENSORS_PER_HOME);
    state->row[2] = ebb_integer_value(time);
    state->row[3] = ebb_real_value(round(10 * temperature) / 10);
    state->row[4] = sample_integer(state, 50).integer > 1 ? ebb_integer_value(llround(humidity))
                                                          : (struct value){};
    state->row[5] = ebb_integer_value(llround(120 * exp(sample_gaussian(&state->random, 0.9))));
}

const char *const ebb_generator_names[] = {"tracks", "albums", "users", "buys", "readings", NULL};

static const struct {
    void (*make_row)(struct generator_state *state);
    struct {
        const char *name;
        enum type type;
        enum logical_type logical;
    } columns[MAX_COLUMNS];
} generators[] = {
    {make_track,
     {{"id", .type = TYPE_INTEGER},
      {"title", .type = TYPE_TEXT},
      {"length", .type = TYPE_INTEGER},
      {"album", .type = TYPE_INTEGER}}},
    {make_album, {{"id", .type = TYPE_INTEGER}, {"name", .type = TYPE_TEXT}}},
    {make_user,
     {{"id", .type = TYPE_INTEGER},
      {"firstname", .type = TYPE_TEXT},
      {"lastname", .type = TYPE_TEXT},
      {"birthday", TYPE_TEXT, LOGICAL_DATE}}},
    {make_buy, {{"user", .type = TYPE_INTEGER}, {"track", .type = TYPE_INTEGER}}},
    {make_reading,
     {{"sensor", .type = TYPE_INTEGER},
      {"home", .type = TYPE_INTEGER},
      {"time", .type = TYPE_INTEGER},
      {"temperature", .type = TYPE_REAL},
      {"humidity", .type = TYPE_INTEGER},
      {"power", .type = TYPE_INTEGER}}},
};

void ebb_sharded_table_add_generated_columns(struct sharded_table *table, int generator) {
    for (size_t i = 0; i < MAX_COLUMNS && generators[generator].columns[i].name != NULL; i++) {
        ebb_sharded_table_add_column(table, generators[generator].columns[i].name,
                                     generators[generator].columns[i].type);
        table->relation.columns.items[i].logical = generators[generator].columns[i].logical;
    }
}

void ebb_sharded_table_generate(struct sharded_table *table, int generator, size_t rows,
                                size_t max_count, uint64_t seed) {
    struct generator_state state = {
        .random = ebb_random_stream(seed, "rewriting.table", (uint64_t)generator),
        .rows = rows,
        .hosts = table->hosts};
    state.seed = ebb_random_bits(&state.random);
    ebb_sharded_table_reset(table);
    for (; (size_t)state.index < EBB_MIN(rows, max_count); state.index++) {
        state.row[0] = ebb_integer_value(state.index + 1);
        generators[generator].make_row(&state);
        ebb_sharded_table_insert(table, state.row);
    }
}
