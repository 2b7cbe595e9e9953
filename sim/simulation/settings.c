#include "simulation/settings.h"

#include "platform/association.h"

#define TIME "[0, 2e9]"

static const struct ebb_keys network_keys = {
    sizeof(struct ebb_network_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_network_settings, model, EBB_CHOICE), .fallback = "auto",
         .choices = (const char *const[]){"auto", "express", "flow", "live", NULL},
         .help = "Network model; auto is express, and live uses real sockets"},
        {EBB_KEY(struct ebb_network_settings, loss, EBB_SHARE), .fallback = "0",
         .help = "Probability that a message between hosts is lost"},
        {EBB_KEY(struct ebb_network_settings, jitter, EBB_DURATION), .fallback = "0s",
         .range = "[0, 1e6]", .help = "Each message is delayed by a uniform time up to this"},
        {EBB_KEY(struct ebb_network_settings, mtu, EBB_BYTES), .fallback = "1500B",
         .range = "[68, 4e9]", .help = "Largest packet; a longer message travels as several"},
        {EBB_KEY(struct ebb_network_settings, buffer, EBB_BYTES),
         .help = "Bytes that may wait at each direction of a link; by default unlimited"},
        {}}};

static const struct ebb_keys live_keys = {
    sizeof(struct ebb_live_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_live_settings, processes, EBB_INTEGER), .range = "[1, 4096]",
         .help = "Worker processes, at most one for each host; by default the cores"},
        {EBB_KEY(struct ebb_live_settings, speed, EBB_NUMBER), .fallback = "1",
         .range = "[0.001, 1e6]", .help = "Simulated seconds for each real second"},
        {EBB_KEY(struct ebb_live_settings, latency, EBB_BOOL), .fallback = "true",
         .help = "Add the latencies of the platform's links to the real network's"},
        {}}};

static const struct ebb_keys churn_keys = {
    sizeof(struct ebb_churn_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_churn_settings, up, EBB_GROUP), EBB_DISTRIBUTION(duration),
         .help = "How long a host stays up"},
        {EBB_KEY(struct ebb_churn_settings, down, EBB_GROUP), EBB_DISTRIBUTION(duration),
         .help = "How long a host stays down"},
        {EBB_KEY(struct ebb_churn_settings, trace, EBB_FILE),
         .help = "CSV file with the columns time, host and state (up or down)"},
        EBB_CSV_KEYS(struct ebb_churn_settings, csv),
        {EBB_KEY(struct ebb_churn_settings, tier, EBB_TEXT),
         .help = "The only tier whose hosts churn"},
        {}}};

static const struct ebb_keys host_selection_keys = {
    sizeof(struct ebb_host_selection_settings), .shorthand = "share",
    .keys = (const struct ebb_key[]){{EBB_KEY(struct ebb_host_selection_settings, share, EBB_SHARE),
                                      .help = "Fraction of the hosts, drawn from the seed"},
                                     {EBB_KEY(struct ebb_host_selection_settings, hosts, EBB_TEXT),
                                      .shape = EBB_LIST,
                                      .help = "Hosts by name, glob, or number from 0"},
                                     {}}};

static const struct ebb_keys cut_keys = {
    sizeof(struct ebb_cut_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_cut_settings, uplinks, EBB_TEXT), .shape = EBB_LIST,
         .help = "Hosts whose link to their parent or the hub is cut, by name, glob or number"},
        {EBB_KEY(struct ebb_cut_settings, links, EBB_TEXT), .shape = EBB_LIST,
         .help = "Links that are cut, by name or glob"},
        {}}};

static const struct ebb_keys fault_event_keys = {
    sizeof(struct ebb_fault_event_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_fault_event_settings, at, EBB_DURATION), .required = true,
         .range = TIME, .help = "When it happens"},
        {.name = "for",
         .offset = offsetof(struct ebb_fault_event_settings, length),
         .type = EBB_DURATION,
         .range = "(0, 2e9]",
         .help = "How long a crash, partition or cut lasts; by default for ever"},
        {EBB_KEY(struct ebb_fault_event_settings, tier, EBB_TEXT),
         .help = "The only tier that is affected"},
        {EBB_KEY(struct ebb_fault_event_settings, crash, EBB_GROUP), .optional = true,
         .keys = &host_selection_keys, .help = "Hosts that go down"},
        {EBB_KEY(struct ebb_fault_event_settings, recover, EBB_GROUP), .optional = true,
         .keys = &host_selection_keys,
         .help = "Hosts that restart, of those that an event crashed"},
        {EBB_KEY(struct ebb_fault_event_settings, partition, EBB_SHARE), .shape = EBB_LIST,
         .help = "Fractions of the hosts that form sides with no messages between them"},
        {EBB_KEY(struct ebb_fault_event_settings, cut, EBB_GROUP), .optional = true,
         .keys = &cut_keys, .help = "Links that carry nothing in either direction"},
        {}}};

static const struct ebb_keys fault_keys = {
    sizeof(struct ebb_fault_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_fault_settings, churn, EBB_GROUP), .optional = true,
         .keys = &churn_keys, .help = "Hosts that alternate between up and down"},
        {EBB_KEY(struct ebb_fault_settings, events, EBB_GROUP), .shape = EBB_LIST,
         .keys = &fault_event_keys, .help = "Scheduled crashes, recoveries, partitions and cuts"},
        {EBB_KEY(struct ebb_fault_settings, restart, EBB_CHOICE), .fallback = "keep",
         .choices = (const char *const[]){"keep", "fresh", NULL},
         .help = "Whether a host keeps its state when it restarts"},
        {EBB_KEY(struct ebb_fault_settings, clock_skew, EBB_SHARE), .fallback = "0",
         .range = "[0, 0.9]", .help = "Each host's clock runs fast or slow by up to this fraction"},
        {EBB_KEY(struct ebb_fault_settings, start_lag, EBB_GROUP), EBB_DISTRIBUTION(duration),
         .help = "How late each host, and its clock, starts"},
        {EBB_KEY(struct ebb_fault_settings, expected, EBB_CHOICE), .fallback = "auto",
         .choices = (const char *const[]){"auto", "yes", "no", NULL},
         .help = "Whether models use their defaults for faults; auto is yes if any run of the "
                 "study has faults"},
        {}}};

static const struct ebb_keys observe_keys = {
    sizeof(struct ebb_observe_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_observe_settings, links, EBB_DURATION), .range = "[1e-6, 2e9]",
         .help = "Period of link_series.csv; links.csv then lists every link that was used"},
        {EBB_KEY(struct ebb_observe_settings, hosts, EBB_BOOL), .fallback = "false",
         .help = "Write hosts.csv: the messages, bytes, CPU time, energy and battery of each host"},
        {}}};

const struct ebb_keys ebb_simulation_keys = {
    sizeof(struct ebb_simulation_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_simulation_settings, duration, EBB_DURATION), .range = "(0, 2e9]",
         .help = "Simulated time; optional where the workload ends by itself"},
        {EBB_KEY(struct ebb_simulation_settings, invariants, EBB_DURATION), .range = "[1e-6, 2e9]",
         .help = "Check the models' invariants this often, and not only at the end"},
        {EBB_KEY(struct ebb_simulation_settings, platform, EBB_GROUP), .optional = true,
         .keys = &ebb_platform_keys, .help = "Hosts and links: give one of hosts, tiers and file"},
        {EBB_KEY(struct ebb_simulation_settings, network, EBB_GROUP), .keys = &network_keys,
         .help = "How messages travel"},
        {EBB_KEY(struct ebb_simulation_settings, live, EBB_GROUP), .optional = true,
         .keys = &live_keys, .help = "How network.model: live runs; other models ignore it"},
        {EBB_KEY(struct ebb_simulation_settings, faults, EBB_GROUP), .keys = &fault_keys,
         .help = "Failures of hosts and links, and clock errors"},
        {EBB_KEY(struct ebb_simulation_settings, observe, EBB_GROUP), .keys = &observe_keys,
         .help = "Further tables about links and hosts"},
        {}}};

const struct ebb_metric ebb_network_metrics[] = {
    {"sent", "Messages sent", .total = true, .headline = true,
     .help = "Messages of all models: the sum of delivered, dropped and in_flight"},
    {"delivered", "Messages delivered", .total = true, .help = "Messages that reached their node"},
    {"dropped", "Messages dropped", .total = true, .help = "The sum of the four causes"},
    {"dropped.buffer", "Messages dropped at a full buffer", .total = true,
     .help = "Messages with a packet that found a link's buffer full"},
    {"dropped.loss", "Messages lost at random", .total = true,
     .help = "Messages lost to network.loss or to a tier's loss"},
    {"dropped.route", "Messages dropped without a route", .total = true,
     .help = "Messages that met a partition, or a link that was cut or off"},
    {"dropped.host", "Messages dropped at a host that was down", .total = true,
     .help = "Messages whose sender, receiver or a host on their route was down"},
    {"in_flight", "Messages in flight", .total = true,
     .help = "Messages neither delivered nor dropped at the end"},
    {"bytes", "Bytes sent", "bytes", .total = true,
     .help = "Bytes of all messages, with a header of 28 bytes, or 40 on the reliable transport"},
    {"delay", "Mean message delay", "s", .total = true,
     .help = "Mean time from sending to delivery, of the delivered messages"},
    {"max_utilization", "Utilization of the busiest link", .total = true,
     .help = "Fraction of the run in which the busiest direction of a link was transmitting"},
    {"retransmitted", "Segments retransmitted", .total = true,
     .help = "Segments that the reliable transport sent again; they are part of sent"},
    {"live.lag", "Mean lag of timers", "s", .total = true, .bare = true, .headline = true,
     .help = "Mean lateness of timers in a live run, in simulated seconds"},
    {"live.lag_max", "Largest lag of a timer", "s", .total = true, .bare = true,
     .help = "Largest lateness of a timer in a live run, in simulated seconds"},
    {"live.transit", "Mean real delay of messages", "s", .total = true, .bare = true,
     .help = "Mean time from when a message was due to be sent until it was read, in simulated "
             "seconds"},
    {"live.transit_max", "Largest real delay of a message", "s", .total = true, .bare = true,
     .help = "The largest of those times"},
    {"live.datagrams", "UDP datagrams sent", .total = true, .bare = true,
     .help = "Datagrams that the operating system accepted from the workers"},
    {"live.datagrams_received", "UDP datagrams received", .total = true, .bare = true,
     .help = "Authentic datagrams that the workers read"},
    {"live.lost", "Messages lost by the real network", .total = true, .bare = true,
     .help = "Messages that were sent and never read; they are part of network.dropped.buffer"},
    {"live.rejected", "Rejected datagrams and connections", .total = true, .bare = true,
     .help = "Input that was malformed, replayed, or not authenticated by the run's key"},
    {"platform.energy", "Energy of all hosts", "J", .total = true, .bare = true, .headline = true,
     .help = "Idle, CPU and link energy; recorded with a battery, idle_power or observe.hosts"},
    {"platform.depleted", "Depleted hosts", .total = true, .bare = true, .headline = true,
     .help = "Hosts whose battery has run out"},
    {"platform.first_depletion", "First depletion", "s", .total = true, .bare = true,
     .maximize = true, .help = "Time at which the first battery ran out; empty if none did"},
    {"platform.handovers", "Handovers", .total = true, .bare = true,
     .help = "Times that a moving host connected to another parent; recorded with mobility"},
    {}};

bool ebb_settings_have_outages(const struct ebb_simulation_settings *settings) {
    const struct ebb_fault_settings *faults = &settings->faults;
    return faults->churn != NULL || faults->events.count > 0 || faults->start_lag != NULL;
}

bool ebb_settings_have_faults(const struct ebb_simulation_settings *settings) {
    bool has_faults = ebb_settings_have_outages(settings) || settings->network.loss > 0 ||
                      !isnan(settings->network.buffer) ||
                      (settings->platform != NULL && settings->platform->star.battery != NULL);
    for (size_t i = 0; settings->platform != NULL && i < settings->platform->tiers.count; i++) {
        const struct ebb_tier_settings *tier = &settings->platform->tiers.items[i];
        has_faults |= tier->loss > 0 || !isnan(tier->buffer) || tier->battery != NULL ||
                      ebb_needs_association(tier, i);
    }
    return has_faults;
}

static bool has_energy_keys(const struct ebb_tier_settings *tier) {
    return tier->battery != NULL || !isnan(tier->idle_power);
}

bool ebb_settings_have_energy(const struct ebb_simulation_settings *settings) {
    const struct ebb_platform_settings *platform = settings->platform;
    bool has_energy = platform != NULL && has_energy_keys(&platform->star);
    for (size_t i = 0; platform != NULL && i < platform->tiers.count; i++) {
        has_energy |= has_energy_keys(&platform->tiers.items[i]);
    }
    return has_energy;
}
