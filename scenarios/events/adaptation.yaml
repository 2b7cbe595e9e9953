description: >-
  Gao's Table 8.2 and figure 8.8. A route of ten segments, with eleven sensors on each and a hundred
  complex services over parts of it, is monitored while the sensors' accuracy drifts.
duration: 2h
repetitions: 3
platform:
  tiers:
    - {name: cloud, hosts: 2, speed: 10Gf}
    - {name: street, hosts: 2, speed: 100Mf, latency: 10ms, bandwidth: 100Mbps}
events:
  window: 3s
  services:
    - generate: {types: 10, sensors: 11}
      frequency: 0.3333333Hz
      accuracy: 1
      completeness: 1
      latency: 50ms
    - generate:
        types: 10
        sensors: 0
        complex: 100
        within: and(t1, t2, t3, t4, t5, t6, t7, t8, t9, t10)
  requests:
    - name: route
      pattern: and(t1, t2, t3, t4, t5, t6, t7, t8, t9, t10)
      constraints: {accuracy: 0.8}
      weights: {accuracy: 1, bandwidth: 0.1}
  # A sensor's accuracy is 1 about 90% of the time, as in the thesis's figure 8.6.
  drift:
    - {quality: accuracy, every: 2h, for: 6min, to: 0.85}
    - {quality: accuracy, every: 2h, for: 6min, to: 0.6}
  handover: restart
  cpu: {planning: 100kf} # a planner a thousand times slower than this one
  samples: 24
sweep:
  events.requests.route.constraints.accuracy: [0.9, 0.8, 0.7]
  events.adaptation: [none, local, global, incremental]
plots:
  satisfied:
    title: Time within the constraint (Table 8.2)
    kind: bars
    x: constraints.accuracy
    x_label: Minimum accuracy
    y: events.satisfied
    series: events.adaptation
  updates:
    title: Critical updates and adaptations (Table 8.2)
    kind: bars
    x: constraints.accuracy
    x_label: Minimum accuracy
    y: [events.critical_updates, events.adaptations]
    series: events.adaptation
    panels: metric
  trend:
    title: Accuracy of the running plan (figure 8.8)
    from: series
    y: events.estimated_accuracy
    series: events.adaptation
    panels: constraints.accuracy
    labels: {constraints.accuracy: Minimum accuracy}
    where: {repetition: 0}
