#include "platform/settings.h"

#define HOST_RANGE "[1, 10000000]"
#define AREA_RANGE "[1, 2e7]"
#define CORE_RANGE "[1, 4096]"

static const struct ebb_keys matrix_keys = {
    sizeof(struct ebb_matrix_settings), .shorthand = "file",
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_matrix_settings, file, EBB_FILE), .required = true,
         .help = "CSV file of latencies from the row's site to the column's"},
        {EBB_KEY(struct ebb_matrix_settings, unit, EBB_CHOICE), .fallback = "ms",
         .choices = (const char *const[]){"s", "ms", "us", NULL}, .help = "Unit of the cells"},
        {EBB_KEY(struct ebb_matrix_settings, values, EBB_CHOICE), .fallback = "round-trip",
         .choices = (const char *const[]){"round-trip", "one-way", NULL},
         .help = "What the cells measure; a round-trip time is halved"},
        EBB_CSV_KEYS(struct ebb_matrix_settings, csv),
        {}}};

static const struct ebb_keys graph_generator_keys = {
    sizeof(struct ebb_graph_generator_settings), .shorthand = "kind",
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_graph_generator_settings, kind, EBB_CHOICE), .fallback = "small-world",
         .choices = (const char *const[]){"small-world", "scale-free", "ring", NULL},
         .help = "Watts-Strogatz graph, Barabasi-Albert graph, or ring lattice"},
        {EBB_KEY(struct ebb_graph_generator_settings, routers, EBB_INTEGER), .fallback = "40",
         .range = "[1, 10000]", .help = "Number of routers"},
        {EBB_KEY(struct ebb_graph_generator_settings, degree, EBB_INTEGER), .fallback = "4",
         .range = "[2, 100]", .help = "Mean number of links of a router; even"},
        {}}};

static const struct ebb_keys backbone_keys = {
    sizeof(struct ebb_backbone_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_backbone_settings, graph, EBB_FILE),
         .help = "Routers and links in GraphML, or in GML if the name ends in .gml"},
        {EBB_KEY(struct ebb_backbone_settings, matrix, EBB_GROUP), .optional = true,
         .keys = &matrix_keys, .help = "Measured latencies between all pairs of sites"},
        {EBB_KEY(struct ebb_backbone_settings, generate, EBB_GROUP), .optional = true,
         .keys = &graph_generator_keys, .help = "A graph that is drawn from the seed"},
        {EBB_KEY(struct ebb_backbone_settings, latency, EBB_GROUP), EBB_DISTRIBUTION(latency),
         .not_with = "matrix",
         .help =
             "Latency of links without an attribute or coordinates; 5ms by default if generated"},
        {EBB_KEY(struct ebb_backbone_settings, bandwidth, EBB_GROUP), EBB_DISTRIBUTION(bandwidth),
         .fallback = "10Gbps", .help = "Bandwidth in each direction of links that state none"},
        {}}};

static const struct ebb_keys area_keys = {
    sizeof(struct ebb_area_settings), .shorthand = "width",
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_area_settings, width, EBB_DISTANCE), .required = true,
         .range = AREA_RANGE, .help = "Extent from west to east"},
        {EBB_KEY(struct ebb_area_settings, height, EBB_DISTANCE), .range = AREA_RANGE,
         .help = "Extent from south to north; by default the width"},
        {}}};

static bool validate_positions(const void *section, struct ebb_error *error) {
    const struct ebb_positions_settings *settings = section;
    return (settings->file != NULL) + (settings->uniform != NULL) + (settings->grid != NULL) == 1 ||
           ebb_bad_input(error, "give exactly one of file, uniform and grid");
}

static const struct ebb_keys positions_keys = {
    sizeof(struct ebb_positions_settings), .shorthand = "file", .validate = validate_positions,
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_positions_settings, file, EBB_FILE),
         .help = "CSV file with the columns latitude and longitude, and a row for each host"},
        EBB_CSV_KEYS(struct ebb_positions_settings, csv),
        {EBB_KEY(struct ebb_positions_settings, uniform, EBB_GROUP), .optional = true,
         .keys = &area_keys, .help = "A rectangle from which positions are drawn uniformly"},
        {EBB_KEY(struct ebb_positions_settings, grid, EBB_GROUP), .optional = true,
         .keys = &area_keys, .help = "A rectangle that the hosts cover in evenly spaced rows"},
        {}}};

static const struct ebb_keys waypoint_keys = {
    sizeof(struct ebb_waypoint_settings), .shorthand = "speed",
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_waypoint_settings, speed, EBB_GROUP), EBB_DISTRIBUTION(velocity),
         .fallback = "1.5m/s", .help = "Speed towards a waypoint, drawn for each one"},
        {EBB_KEY(struct ebb_waypoint_settings, pause, EBB_GROUP), EBB_DISTRIBUTION(duration),
         .fallback = "0s", .help = "Time for which a host stays at a waypoint"},
        {}}};

static const struct ebb_keys mobility_keys = {
    sizeof(struct ebb_mobility_settings), .shorthand = "model",
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_mobility_settings, model, EBB_CHOICE), .not_with = "trace",
         .choices = (const char *const[]){"random_waypoint", NULL},
         .help = "Model of movement, unless there is a trace"},
        {EBB_KEY(struct ebb_mobility_settings, random_waypoint, EBB_GROUP), .keys = &waypoint_keys,
         .not_with = "trace", .help = "Straight paths to random points of the tier's area"},
        {EBB_KEY(struct ebb_mobility_settings, trace, EBB_FILE),
         .help = "CSV file with the columns time, host, latitude and longitude"},
        {EBB_KEY(struct ebb_mobility_settings, time, EBB_TEXT), .shape = EBB_LIST,
         .help = "The trace's time column, or its date and time columns; by default time"},
        {EBB_KEY(struct ebb_mobility_settings, host, EBB_TEXT), .fallback = "host",
         .help = "The trace's column that identifies a host"},
        EBB_CSV_KEYS(struct ebb_mobility_settings, csv),
        {}}};

static const char *const medium_choices[] = {"dedicated", "shared", NULL};

static const struct ebb_keys tier_keys = {
    sizeof(struct ebb_tier_settings),
    .keys = (const struct ebb_key[]){
        {EBB_KEY(struct ebb_tier_settings, name, EBB_TEXT), .required = true,
         .help = "Name by which models and faults refer to the tier"},
        {EBB_KEY(struct ebb_tier_settings, hosts, EBB_INTEGER), .required = true,
         .range = HOST_RANGE, .help = "Number of hosts"},
        {EBB_KEY(struct ebb_tier_settings, cores, EBB_INTEGER), .range = CORE_RANGE,
         .help = "Computations that each host runs in parallel; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, speed, EBB_GROUP), EBB_DISTRIBUTION(speed),
         .help = "Operations per second of each core; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, latency, EBB_GROUP), EBB_DISTRIBUTION(latency),
         .help = "Latency of each host's link to its parent; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, bandwidth, EBB_GROUP), EBB_DISTRIBUTION(bandwidth),
         .help = "Bandwidth of that link in each direction; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, upload_bandwidth, EBB_GROUP),
         EBB_DISTRIBUTION(bandwidth),
         .help = "Bandwidth of that link from the host; by default this tier's bandwidth, or else "
                 "the platform's"},
        {EBB_KEY(struct ebb_tier_settings, buffer, EBB_BYTES),
         .help = "Bytes that may wait at each direction of that link; by default network.buffer"},
        {EBB_KEY(struct ebb_tier_settings, loss, EBB_SHARE),
         .help = "Probability that this link loses a packet"},
        {EBB_KEY(struct ebb_tier_settings, cpu_power, EBB_POWER),
         .help = "Power of a busy core above idle; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, link_power, EBB_POWER),
         .help = "Power of a busy link above idle; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, idle_power, EBB_POWER),
         .help = "Power of a host that is up and idle; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, battery, EBB_GROUP), EBB_DISTRIBUTION(energy),
         .help = "Energy after which a host goes down permanently; by default the platform's"},
        {EBB_KEY(struct ebb_tier_settings, positions, EBB_GROUP), .optional = true,
         .keys = &positions_keys, .help = "Where the hosts are: a CSV file, uniform or grid"},
        {EBB_KEY(struct ebb_tier_settings, parent, EBB_CHOICE), .fallback = "auto",
         .choices = (const char *const[]){"auto", "consecutive", "nearest", NULL},
         .help = "How a host's parent is chosen; auto is nearest if both tiers have positions"},
        {EBB_KEY(struct ebb_tier_settings, range, EBB_DISTANCE),
         .help = "Distance from its parent beyond which a host is disconnected; by default none"},
        {EBB_KEY(struct ebb_tier_settings, medium, EBB_CHOICE), .fallback = "dedicated",
         .choices = medium_choices,
         .help = "Whether the children of a parent share one half-duplex channel"},
        {EBB_KEY(struct ebb_tier_settings, mobility, EBB_GROUP), .optional = true,
         .keys = &mobility_keys, .help = "How the hosts of the bottom tier move"},
        {EBB_KEY(struct ebb_tier_settings, handover_time, EBB_DURATION), .fallback = "0s",
         .help = "Time for which a moving host is disconnected when it joins a parent"},
        {}}};

#define STAR_KEY(member, key_type)                                                                 \
    .name = #member, .offset = offsetof(struct ebb_platform_settings, star.member),                \
    .type = (key_type)

const struct ebb_keys ebb_platform_keys = {
    sizeof(struct ebb_platform_settings),
    .keys = (const struct ebb_key[]){
        {STAR_KEY(hosts, EBB_INTEGER), .range = HOST_RANGE,
         .help = "A star of this many hosts, each on its own access link"},
        {STAR_KEY(cores, EBB_INTEGER), .fallback = "1", .range = CORE_RANGE, .not_with = "file",
         .help = "Computations that each host runs in parallel"},
        {STAR_KEY(speed, EBB_GROUP), EBB_DISTRIBUTION(speed), .fallback = "1Gf", .not_with = "file",
         .help = "Operations per second of each core"},
        {STAR_KEY(latency, EBB_GROUP), EBB_DISTRIBUTION(latency), .fallback = "1ms",
         .not_with = "file", .help = "Latency of one link; a route in a star has two"},
        {STAR_KEY(bandwidth, EBB_GROUP), EBB_DISTRIBUTION(bandwidth), .fallback = "1Gbps",
         .not_with = "file", .help = "Bandwidth of a link in each direction"},
        {STAR_KEY(upload_bandwidth, EBB_GROUP), EBB_DISTRIBUTION(bandwidth), .not_with = "file",
         .help = "Bandwidth of a link in the direction from its host; by default bandwidth"},
        {STAR_KEY(cpu_power, EBB_POWER), .fallback = "5W",
         .help = "Power of a busy core above idle"},
        {STAR_KEY(link_power, EBB_POWER), .fallback = "1W",
         .help = "Power of a busy link above idle"},
        {STAR_KEY(idle_power, EBB_POWER),
         .help = "Power of a host that is up and idle; by default 0"},
        {STAR_KEY(battery, EBB_GROUP), EBB_DISTRIBUTION(energy),
         .help = "Energy after which a host goes down permanently; by default unlimited"},
        {STAR_KEY(positions, EBB_GROUP), .optional = true, .keys = &positions_keys,
         .not_with = "tiers", .help = "Where the hosts of a star are: a CSV file, uniform or grid"},
        {STAR_KEY(medium, EBB_CHOICE), .fallback = "dedicated", .choices = medium_choices,
         .not_with = "tiers", .help = "Whether the hosts of a star share one half-duplex channel"},
        {STAR_KEY(mobility, EBB_GROUP), .optional = true, .keys = &mobility_keys,
         .not_with = "tiers", .help = "How the hosts of a star move"},
        {EBB_KEY(struct ebb_platform_settings, tiers, EBB_GROUP), .shape = EBB_LIST,
         .keys = &tier_keys,
         .help = "Tiers from top to bottom, each host linked to a parent in the tier above"},
        {EBB_KEY(struct ebb_platform_settings, file, EBB_FILE),
         .help = "A SimGrid platform in XML, which states its own speeds and links"},
        {EBB_KEY(struct ebb_platform_settings, backbone, EBB_GROUP), .optional = true,
         .keys = &backbone_keys, .not_with = "file",
         .help = "Routers in place of the hub: give one of graph, matrix and generate"},
        {EBB_KEY(struct ebb_platform_settings, attach, EBB_CHOICE), .fallback = "round-robin",
         .choices = (const char *const[]){"round-robin", "random", "nearest", NULL},
         .not_with = "file",
         .help =
             "How the hosts of the star or the top tier are assigned to the backbone's routers"},
        {}}};
