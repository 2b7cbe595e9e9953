/* The cost of a backbone relative to a star, and of moving hosts relative to hosts at rest. */
#include "support/program.h"

#include <stdio.h>

static const char *format_backbone_option(const char *file) {
    return ebb_format(get_test_arena(), "platform.backbone.graph=%s", require_data_file(file));
}

static void print_comparison(const char *label, struct execution star, struct execution backbone) {
    printf("%-44s %.1f times a star's CPU time (%.2f s, %.0f MB)\n", label, backbone.cpu / star.cpu,
           backbone.cpu, backbone.memory / 1e6);
}

/* Walking speed, and stations as dense as those of central Melbourne. */
static void compare_moving_with_resting(const char *medium) {
    const char *scenario = ebb_format(
        get_test_arena(),
        "duration: 1h\nsampling: {tier: phone, period: 1s}\nplatform:\n  tiers:\n"
        "    - {name: cloud, hosts: 1}\n"
        "    - {name: station, hosts: 125, latency: 10ms, positions: {grid: 1.6km}}\n"
        "    - {name: phone, hosts: 10000, latency: 5ms, bandwidth: 50Mbps, medium: %s,\n"
        "       positions: {uniform: 1.6km}, handover_time: 50ms}\n",
        medium);
    const struct execution resting = run_scenario(scenario);
    const struct execution moving =
        run_scenario(scenario, "--set", "platform.tiers.phone.mobility=random_waypoint", "--set",
                     "platform.tiers.phone.range=300m");
    printf("An hour of 10,000 moving phones, %s medium: %.2f times the CPU time at rest (%.0f s, "
           "%.0f handovers; target: at most 2)\n",
           medium, moving.cpu / resting.cpu, moving.cpu, read_metric(moving, "platform.handovers"));
}

int main(void) {
    compare_moving_with_resting("dedicated");
    compare_moving_with_resting("shared");
    if (!test_file_exists(EBB_DATA "/topologies/Kdl.graphml")) {
        puts("skipped: EBBSIM_DATA has no topologies");
        return 0;
    }
    const char *kdl = format_backbone_option("topologies/Kdl.graphml");
    const char *scenario = "plugins: ['" EBB_BUILD "/tests/plugin_probe.so']\nduration: 1s\n"
                           "platform: {hosts: 10000}\nprobe: {random_period: 1s}";
    print_comparison("Kdl, 10,000 hosts, first second", run_scenario(scenario),
                     run_scenario(scenario, "--set", kdl));
    const char *dias = EBB_SOURCE "/scenarios/dias/full.yaml";
    print_comparison(
        "the DIAS paper's run on Geant2012", run_file(dias),
        run_file(dias, "--set", format_backbone_option("topologies/Geant2012.graphml")));
    return 0;
}
