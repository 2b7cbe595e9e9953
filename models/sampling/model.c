/* Peer sampling: its keys, metrics and observer. */
#include "fixed_peer.h"
#include "overlay_metrics.h"
#include "peer.h"

#include <ebbsim/model.h>
#include <ebbsim/numbers.h>

static const unsigned char figures_yaml[] = {
#embed "sampling.yaml" suffix(, 0)
};

constexpr double MEASUREMENT_BYTES_PER_HOST = 300;

struct sampling_model {
    struct ebb_sampling sampling; /* must be first: it is what `ebb_run_needed` returns */
    uint64_t observed_bytes;      /* sent before the last row of the series */
};

#define KEY(member, type) EBB_KEY(struct ebb_peer_sampling_settings, member, type)

static const struct ebb_key keys[] = {
    {KEY(tier, EBB_TEXT),
     .help = "The tier whose hosts take part, in the model on top too; by default all hosts"},
    {KEY(overlay, EBB_GROUP), .keys = &ebb_overlay_keys, .help = "The graph that the views form"},
    {KEY(view, EBB_INTEGER), .fallback = "50", .range = "[2, 512]",
     .help = "Capacity of a view, in descriptors; in a generated fixed overlay, the mean degree"},
    {KEY(swap, EBB_INTEGER), .fallback = "24", .range = "[0, 512]",
     .help = "Maximum number of descriptors that a merge drops because they were sent"},
    {KEY(heal, EBB_INTEGER), .fallback = "1", .range = "[0, 512]",
     .help = "Maximum number of descriptors that a merge drops because they are the oldest"},
    {KEY(period, EBB_DURATION), .fallback = "250ms", .range = "[1e-6, inf)",
     .help = "Time between the exchanges that a host starts"},
    {KEY(select, EBB_CHOICE), .fallback = "random",
     .choices = (const char *const[]){"random", "oldest", NULL},
     .help = "The peer of the view to exchange with"},
    {KEY(propagation, EBB_CHOICE), .fallback = "push-pull",
     .choices = (const char *const[]){"push-pull", "push", NULL},
     .help = "Whether the peer replies with its own descriptors"},
    {KEY(bootstrap, EBB_CHOICE), .fallback = "random",
     .choices = (const char *const[]){"random", "ring", NULL},
     .help = "The first view: random hosts, or the nearest on a ring"},
    {KEY(reconnect, EBB_INTEGER), .fallback = "40", .range = "[0, 1e9]",
     .help = "One exchange in this many goes to a host of the first view, which ends a split of "
             "the overlay; 0 for none"},
    {KEY(observe, EBB_DURATION), .range = "[1e-6, inf)",
     .help = "Measure the overlay this often for series.csv, and not only at the end"},
    {}};

static const struct ebb_metric metrics[] = {
    {"messages", "Gossip messages", .total = true, .help = "Requests and replies"},
    {"bytes", "Gossip traffic", "bytes", .total = true, .series = true,
     .help = "At 10 bytes a descriptor; in the series, since the previous row"},
    {"completed", "Fraction of exchanges completed", .total = true, .maximize = true,
     .headline = true,
     .help = "Fraction of requests that were answered, or that arrived if there are no replies"},
    {"indegree_mean", "Mean in-degree", .total = true, .series = true,
     .help = "Mean number of live hosts whose view contains a given live host"},
    {"indegree_sd", "Standard deviation of in-degree", .total = true, .series = true,
     .help = "Standard deviation of the in-degree over live hosts"},
    {"components", "Components", .total = true, .series = true, .headline = true,
     .help = "Weakly connected components of the overlay of live hosts"},
    {"largest_component", "Largest component", .maximize = true, .total = true, .series = true,
     .help = "Fraction of the live hosts in the largest component; 0 if all are down"},
    {"path_length", "Mean path length", .total = true, .series = true,
     .help = "Mean hops between live hosts, from up to 16 of them; undefined if the overlay is "
             "split or has over 500,000 links"},
    {"clustering", "Clustering coefficient", .total = true, .series = true,
     .help = "Fraction of a host's neighbours that are linked, over up to 250 hosts"},
    {"dead_links", "Fraction of dead links", .total = true, .series = true,
     .help = "Fraction of the descriptors of live hosts that name a host that is down"},
    {}};

[[nodiscard]] static bool prepare_model(struct ebb_run *run, void *state, const void *section,
                                        struct ebb_error *error) {
    struct ebb_sampling *sampling = state;
    const struct ebb_peer_sampling_settings *settings = section;
    struct ebb_tier hosts;
    if (!ebb_tier_find(run, NULL, &hosts, error)) {
        return ebb_blame(run, *settings, error);
    }
    if (!ebb_tier_choose(run, &settings->tier, hosts, &hosts, error) ||
        !ebb_require_routes(run, hosts, hosts, error) ||
        !ebb_overlay_build_graph(run, &settings->overlay, hosts, (uint32_t)settings->view,
                                 &sampling->graph, error)) {
        return false;
    }
    sampling->hosts = hosts;
    const uint32_t capacity = (uint32_t)settings->view;
    sampling->settings = *settings;
    sampling->parameters = (struct ebb_view_parameters){
        .capacity = capacity,
        .stride = (capacity / EBB_VIEW_BLOCK + 1) * EBB_VIEW_BLOCK,
        .heal = (uint32_t)settings->heal,
        .swap = (uint32_t)settings->swap,
    };
    ebb_expect_memory(run, MEASUREMENT_BYTES_PER_HOST * hosts.count);
    /* Each exchange is two messages. Without a duration, their number is not known. */
    const double period_count = fmax(ebb_run_duration(run) / settings->period, 0);
    ebb_expect_random_traffic(run, 2.0 * hosts.count *
                                       (has_fixed_overlay(sampling) ? capacity : period_count));
    const struct ebb_role role =
        has_fixed_overlay(sampling) ? ebb_fixed_peer_role : ebb_peer_make_role(sampling);
    sampling->group = ebb_add_nodes(run, &role, hosts, hosts.count, sampling);
    if (!isnan(settings->observe)) {
        ebb_observe_at(run, settings->observe, 1);
    }
    return true;
}

static void record_overlay_metrics(struct ebb_run *run, const struct ebb_sampling *sampling,
                                   void (*record)(struct ebb_run *run, const char *metric,
                                                  double value),
                                   struct ebb_table *histogram) {
    const uint32_t host_count = sampling->group.count;
    struct ebb_arena *arena = ebb_arena_create();
    struct ebb_view *views = EBB_NEW(arena, struct ebb_view, host_count);
    bool *up = EBB_NEW(arena, bool, host_count);
    uint32_t *indegrees = EBB_NEW(arena, uint32_t, host_count);
    for (uint32_t host = 0; host < host_count; host++) {
        const void *peer = ebb_state_of(run, sampling->group.first + host);
        views[host] = has_fixed_overlay(sampling)
                          ? ebb_fixed_peer_get_neighbours(sampling, host, peer)
                          : ebb_peer_get_view(sampling, peer);
        up[host] = ebb_host_is_up(run, sampling->hosts.first + host);
    }
    const struct ebb_overlay_metrics overlay =
        ebb_overlay_measure(views, up, host_count, indegrees);
    record(run, "indegree_mean", overlay.indegree_mean);
    record(run, "indegree_sd", overlay.indegree_sd);
    record(run, "components", overlay.components);
    record(run, "largest_component", overlay.largest_component);
    record(run, "path_length", overlay.path_length);
    record(run, "clustering", overlay.clustering);
    record(run, "dead_links", overlay.dead_links);

    uint32_t *counts = EBB_NEW(arena, uint32_t, host_count);
    for (uint32_t host = 0; host < host_count; host++) {
        counts[indegrees[host]] += up[host];
    }
    for (uint32_t indegree = 0; histogram != NULL && indegree < host_count; indegree++) {
        if (counts[indegree] > 0) {
            ebb_table_integer(histogram, indegree);
            ebb_table_integer(histogram, counts[indegree]);
        }
    }
    ebb_arena_destroy(arena);
}

[[nodiscard]] static bool observe_overlay(struct ebb_run *run, void *state, uint64_t round,
                                          struct ebb_error *) {
    struct sampling_model *model = state;
    const struct ebb_sampling *sampling = &model->sampling;
    const uint64_t bytes = ebb_model_traffic(run).bytes;
    ebb_record_series(run, "bytes", (double)(bytes - model->observed_bytes));
    model->observed_bytes = bytes;
    record_overlay_metrics(run, sampling, ebb_record_series, NULL);
    ebb_observe_at(run, (double)(round + 1) * sampling->settings.observe, round + 1);
    return true;
}

/* A restart resets a node's counters while messages are in flight, hence the upper bound. */
static double compute_completed_fraction(const struct ebb_run *run, struct ebb_group peers) {
    double started_count = 0;
    double completed_count = 0;
    for (uint32_t index = 0; index < peers.count; index++) {
        const struct peer_header *peer = ebb_state_of(run, peers.first + index);
        started_count += peer->started_count;
        completed_count += peer->completed_count;
    }
    return ebb_ratio(fmin(completed_count, started_count), started_count);
}

[[nodiscard]] static bool finish_model(struct ebb_run *run, void *state, struct ebb_error *) {
    struct ebb_sampling *sampling = state;
    sampling->total_traffic = ebb_model_traffic(run);
    ebb_record(run, "completed", compute_completed_fraction(run, sampling->group));
    record_overlay_metrics(
        run, state, ebb_record,
        ebb_table_open(run, "indegrees", (const char *const[]){"indegree", "hosts", NULL}));
    return true;
}

const struct ebb_model ebb_sampling_model = {
    .name = "sampling",
    .help = "Gossip-based peer sampling (Jelasity et al.), alone or beneath another model",
    .keys = &(const struct ebb_keys){sizeof(struct ebb_peer_sampling_settings), .keys = keys},
    .metrics = metrics,
    .figures = (const char *)figures_yaml,
    .state_size = sizeof(struct sampling_model),
    .prepare = prepare_model,
    .observe = observe_overlay,
    .finish = finish_model,
};
