description: >-
  All four models on 2,000 moving phones with batteries, in the cells of 25 base stations, behind four
  data centres on a backbone. Every model runs with the others and alone, while the stations' backhaul
  goes from ample to overloaded.
duration: 45s
repetitions: 5
platform:
  backbone: {generate: {kind: small-world, routers: 12}, latency: {uniform: [1ms, 3ms]}}
  attach: random
  tiers:
    - {name: cloud, hosts: 4, speed: 25Gf, cores: 4}
    - name: station
      hosts: 25
      positions: {grid: {width: 2km, height: 2km}}
      latency: 10ms
      bandwidth: 1Mbps
      buffer: 32kB
    - name: phone
      hosts: 2000
      speed: {uniform: [50Mf, 200Mf]}
      positions: {uniform: {width: 2km, height: 2km}}
      mobility: {random_waypoint: {speed: {uniform: [1m/s, 10m/s]}}}
      range: 300m
      handover_time: 50ms
      medium: shared
      latency: 5ms
      bandwidth: 10Mbps
      buffer: 64kB
      battery: {uniform: [5J, 500J]}   # what is left of a charge, so that some run out within the run
      idle_power: 0.2W
sampling: {tier: phone, view: 20, swap: 9, period: 4s}
dias:
  protocol: relay
  epoch: 2s
  start: 2
  functions: [average]
  demand: {profile: fixed, online: 0.05}
allocation:
  data: {dimensions: 4, interval: 1s, batch: 15}
  queries: {per_batch: 30, near_data: {columns: 3, width: 0.3}}
  stagger: 5s
  timeout: 200ms
events:
  clients: station
  window: 3s
  patience: 100ms
  services:
    - {generate: {types: 40, sensors: 50}, frequency: 1Hz, latency: 10ms, accuracy: 1, completeness: 1}
  requests:
    - {generate: {count: 60, types: 40, height: 2, degree: 3}}
rewriting:
  tables:
    readings: {generate: readings, rows: 40000, split: {by: sensor}}
  queries:
    warm: SELECT sensor, avg(temperature) FROM readings GROUP BY sensor
  start: 10s
  every: 15s
  timeout: 200ms
sweep:
  platform.tiers.station.bandwidth: [2Mbps, 500kbps, 200kbps, 100kbps, 50kbps, 25kbps]
cases:
  together: {}
  dias: {allocation: null, events: null, rewriting: null}
  allocation: {sampling: null, dias: null, events: null, rewriting: null}
  events: {sampling: null, dias: null, allocation: null, rewriting: null}
  rewriting: {sampling: null, dias: null, allocation: null, events: null}
plots:
  contention:
    title: Accuracy and latency of each model, with the others and alone
    x: platform.tiers.station.bandwidth
    x_label: Backhaul
    y:
      - dias.error.average
      - dias.catch_up_time
      - allocation.recall
      - allocation.latency
      - events.completeness
      - events.latency
      - rewriting.accuracy
      - rewriting.latency
    series: case
    panels: metric
    labels: {together: All models, dias: Alone, allocation: Alone, events: Alone, rewriting: Alone}
  cost:
    title: Traffic of each model
    kind: stacked
    x: platform.tiers.station.bandwidth
    x_label: Backhaul
    y: [sampling.bytes, dias.bytes, allocation.bytes, events.bytes, rewriting.bytes]
    where: {case: together}
  overload:
    title: What the network does as the backhaul is overloaded
    x: platform.tiers.station.bandwidth
    x_label: Backhaul
    y: [network.max_utilization, network.dropped.buffer, network.delay, network.retransmitted]
    panels: metric
    where: {case: together}
