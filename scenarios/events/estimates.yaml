description: >-
  Gao's Table 7.5: estimated against simulated quality, for one plan that is weighted towards latency
  and one towards bandwidth.
duration: 30min
repetitions: 5
platform:
  tiers:
    - {name: cloud, hosts: 2, speed: 10Gf}
    - {name: street, hosts: 2, speed: 100Mf, latency: 10ms, bandwidth: 100Mbps}
events:
  window: 10s
  services:
    - generate: {types: 6, sensors: 300, complex: 100, within: "and(t1, t2, t3, t4, t5, t6)"}
  requests:
    - name: journey
      pattern: and(t1, t2, t3, t4, t5, t6)
      constraints: {latency: 3s, accuracy: 0.3, completeness: 0.3, bandwidth: 50}
cases:
  latency:
    events.requests.journey.weights: {latency: 1, accuracy: 0.1, completeness: 0.1, bandwidth: 0.1}
  bandwidth:
    events.requests.journey.weights: {latency: 0.1, accuracy: 0.1, completeness: 0.1, bandwidth: 1}
plots:
  latency:
    title: Latency, estimated and simulated (Table 7.5)
    kind: bars
    x: case
    x_label: Plan weighted towards
    y: [events.estimated_latency, events.latency]
    y_label: Latency
    series: metric
  shares:
    title: Accuracy and completeness, estimated and simulated (Table 7.5)
    kind: bars
    x: case
    x_label: Plan weighted towards
    y: [events.estimated_accuracy, events.value_accuracy, events.estimated_completeness, events.completeness]
    y_label: Fraction
    series: metric
  traffic:
    title: Traffic, estimated and simulated (Table 7.5)
    kind: bars
    x: case
    x_label: Plan weighted towards
    y: [events.estimated_bandwidth, events.bandwidth]
    y_label: Events a second
    series: metric
