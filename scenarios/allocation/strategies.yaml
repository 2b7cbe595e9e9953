description: Cost and accuracy of each node selection strategy.
platform:
  tiers:
    - {name: cloud, hosts: 1, speed: 100Gf}
    - {name: edge, hosts: 40, speed: 1Gf, latency: 20ms, bandwidth: 10Mbps}
allocation:
  controllers: cloud
  nodes: edge
  data: {dimensions: 4, interval: 5s, batch: 40, batches: 4}
  queries:
    per_batch: 150
    near_data: {columns: 2, width: 0.5}
  signature: {tolerance: 15, components: 2, centred: true}
repetitions: 2
sweep:
  allocation.strategy: [all, random, signature, bounds, synopsis]
