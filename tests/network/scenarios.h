/* Scenario fragments that the network tests and the network benchmark share. */
#ifndef EBB_TESTS_NETWORK_SCENARIOS_H
#define EBB_TESTS_NETWORK_SCENARIOS_H

#define POISSON_PLUGIN "plugins: ['" EBB_BUILD "/tests/plugin_poisson.so']\n"

/* The tree that was simulated in ns-3. The gateway links saturate at 101.2 messages a second of
 * each device. */
#define REFERENCE_TREE                                                                             \
    POISSON_PLUGIN                                                                                 \
    "platform:\n"                                                                                  \
    "  bandwidth: 10Mbps\n"                                                                        \
    "  tiers:\n"                                                                                   \
    "    - {name: cloud, hosts: 1}\n"                                                              \
    "    - {name: gateway, hosts: 20, latency: 20ms}\n"                                            \
    "    - {name: device, hosts: 2000, latency: 5ms}\n"                                            \
    "network: {buffer: 64000B}\n"

#endif
