/* Push-sum (Kempe, Dobra and Gehrke, "Gossip-Based Computation of Aggregate Information"). In
 * each round every host keeps half of its mass and pushes half to a random peer. To track
 * changing data it restarts periodically, and consumers get the result of the last finished
 * generation.
 *
 * Sum and count need a weight of 1 at exactly one host. Each host starts with `leader_weight` =
 * 1 and a random `leader_key`, and only the weight with the lowest key is kept. One lost message
 * can remove half of that weight, so the count is the median over several generations. */
#include "strategies.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

constexpr size_t MASS_BYTES = 1 + 2 + 8 + 6 * 8;
constexpr uint32_t MAX_MEDIAN_WINDOW = 15;

struct push_sum_settings {
    int64_t rounds;
    int64_t restart;
    int64_t median;
};

struct mass {
    int64_t generation; /* from 1 */
    uint64_t leader_key;
    double leader_weight;
    double weight;
    double mean;
    double variance;
    double max;
    double min;
};

struct push_sum {
    struct mass current;
    struct mass finished;
    double count; /* the median of `counts` */
    double counts[MAX_MEDIAN_WINDOW];
    size_t finished_count;
};

static void plan_protocol(const struct ebb_dias *dias, struct ebb_arena *,
                          struct ebb_protocol_plan *plan) {
    const struct push_sum_settings *settings = dias->settings;
    plan->state_size = sizeof(struct push_sum);
    plan->round = dias->epoch / (double)settings->rounds;
}

static void finish_generation(struct ebb_node *node) {
    const struct push_sum_settings *settings = ebb_dias_of(node)->settings;
    struct push_sum *self = ebb_dias_state(node);
    const size_t length = (size_t)settings->median;
    self->finished = self->current;
    self->counts[self->finished_count++ % length] =
        self->current.weight / self->current.leader_weight;
    double counts[MAX_MEDIAN_WINDOW];
    memcpy(counts, self->counts, sizeof counts);
    self->count = gsl_stats_median(counts, 1, EBB_MIN(self->finished_count, length));
}

static void start_generation(struct ebb_node *node, int64_t generation) {
    struct push_sum *self = ebb_dias_state(node);
    const double value = ebb_dias_host(node)->value;
    /* Discard the result if the host skipped a generation. */
    if (generation == self->current.generation + 1 && self->current.leader_weight > 0) {
        finish_generation(node);
    }
    self->current = (struct mass){.generation = generation,
                                  .leader_key = ebb_random_bits(node->random),
                                  .leader_weight = 1,
                                  .weight = 1,
                                  .mean = value,
                                  .max = value,
                                  .min = value};
}

static void begin_epoch(struct ebb_node *node) {
    const struct push_sum_settings *settings = ebb_dias_of(node)->settings;
    const struct push_sum *self = ebb_dias_state(node);
    const int64_t generation = ebb_dias_host(node)->epoch / settings->restart + 1;
    if (generation > self->current.generation) {
        start_generation(node, generation);
    }
}

static void push_mass(struct ebb_node *node) {
    struct mass *mass = &((struct push_sum *)ebb_dias_state(node))->current;
    const struct ebb_view view = ebb_dias_view(node);
    if (view.count == 0) {
        return;
    }
    const uint32_t peer = view.peers[ebb_random_below(node->random, view.count)];
    mass->leader_weight /= 2;
    mass->weight /= 2;
    *(struct mass *)ebb_compose(node, ebb_dias_address(node, peer), 0, sizeof *mass, MASS_BYTES) =
        *mass;
}

/* Stores the paper's sums divided by `weight`, which avoids cancellation in the variance. */
static void merge_mass(struct mass *mass, const struct mass *other) {
    if (other->leader_key <= mass->leader_key) {
        mass->leader_weight = other->leader_weight +
                              (other->leader_key == mass->leader_key ? mass->leader_weight : 0);
        mass->leader_key = other->leader_key;
    }
    mass->weight += other->weight;
    const double fraction = other->weight / mass->weight;
    const double distance = other->mean - mass->mean;
    mass->mean += fraction * distance;
    mass->variance = (1 - fraction) * (mass->variance + fraction * distance * distance) +
                     fraction * other->variance;
    mass->max = EBB_MAX(mass->max, other->max);
    mass->min = EBB_MIN(mass->min, other->min);
}

static void handle_message(struct ebb_node *node, const struct ebb_message *message) {
    struct push_sum *self = ebb_dias_state(node);
    const struct mass *other = message->data;
    if (other->generation > self->current.generation) {
        start_generation(node, other->generation);
    }
    if (other->generation == self->current.generation && other->weight > 0) {
        merge_mass(&self->current, other);
    }
}

static bool compute_estimates(const struct ebb_dias *, const struct ebb_dias_host *host,
                              double results[EBB_FUNCTIONS]) {
    const struct push_sum *self = (const struct push_sum *)(host + 1);
    const struct mass *mass = self->finished_count > 0 ? &self->finished : &self->current;
    if (!(mass->leader_weight > 0)) {
        return false;
    }
    results[EBB_COUNTED] =
        self->finished_count > 0 ? self->count : mass->weight / mass->leader_weight;
    results[EBB_AVERAGE] = mass->mean;
    results[EBB_SUM] = mass->mean * results[EBB_COUNTED];
    results[EBB_STDDEV] = sqrt(mass->variance);
    results[EBB_MAXIMUM] = mass->max;
    results[EBB_MINIMUM] = mass->min;
    return true;
}

static const struct ebb_key keys[] = {
    {EBB_KEY(struct push_sum_settings, rounds, EBB_INTEGER), .fallback = "8", .range = "[1, 1000]",
     .help = "Pushes per host and epoch"},
    {EBB_KEY(struct push_sum_settings, restart, EBB_INTEGER), .fallback = "5", .range = "[1, 1e9]",
     .help = "Epochs between restarts from the current states"},
    {EBB_KEY(struct push_sum_settings, median, EBB_INTEGER), .fallback = "5", .range = "[1, 15]",
     .help = "Finished periods over which the median count is taken, for sum and count"},
    {},
};

static const struct ebb_protocol methods = {
    .plan = plan_protocol,
    .epoch = begin_epoch,
    .round = push_mass,
    .message = handle_message,
    .kinds = (const char *const[]){"push", NULL},
    .estimate = compute_estimates,
    .lacks = 1U << EBB_TOP_K,
};

const struct ebb_strategy ebb_push_sum_protocol = {
    .kind = "protocol",
    .version = EBB_PROTOCOL_VERSION,
    .name = "push-sum",
    .help = "Gossip averaging among all hosts, restarted periodically (Kempe, Dobra and Gehrke)",
    .keys = &(const struct ebb_keys){.size = sizeof(struct push_sum_settings), .keys = keys},
    .methods = &methods,
};
