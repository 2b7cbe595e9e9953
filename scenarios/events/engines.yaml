description: >-
  Gao's figures 9.25 to 9.28: five engines on one server, started one by one or all at once. The
  thesis does not give their costs, so these are assumed.
extends: scheduling.yaml
duration: 5min
platform: !replace
  tiers:
    - {name: server, hosts: 1, speed: 500Mf}
    - {name: street, hosts: 5, speed: 100Mf, latency: 1ms, bandwidth: 1Gbps}
events:
  engine: {instances: 5, memory: 200MB, query_memory: 5MB}
  # An engine takes 2 s to start, and 2% of the server for its own memory.
  cpu: {startup: 1Gf, memory: 0.05f}
sweep: !replace
  events.requests.0.generate.count: [10, 20, 30, 50, 75, 100]
  events.scheduler: [equal, elastic]
plots: !replace
  costs:
    title: Latency and memory against the number of queries
    x: count
    x_label: Queries
    y: [events.latency, events.engine_memory]
    series: events.scheduler
    panels: metric
