name: "@NAME@"
description: The allocation strategy @NAME@ compared with the built-in ones.
plugins: [build/@NAME@.so]
platform: {hosts: 101, latency: 10ms, bandwidth: 100Mbps}
allocation:
  data: {dimensions: 4, batch: 40, batches: 5}
  queries:
    per_batch: 200
    near_data: {columns: 2, width: 0.5}
  signature: {tolerance: 15, components: 2, centred: true}
  "@NAME@": {deviations: 1.5}
repetitions: 3
sweep:
  allocation.strategy: ["@NAME@", synopsis, bounds, signature, all]
