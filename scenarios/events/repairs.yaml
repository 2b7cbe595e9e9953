description: >-
  Gao's figures 8.10 and 8.11: the stage at which incremental adaptation repairs a plan, and the time
  that it takes, against the number of complex services.
extends: adaptation.yaml
cases:
  11 sensors a road: {}
  2 sensors with more drift:
    events.services.0.generate.sensors: 2
    events.drift.0.every: 20min
sweep: !replace
  events.services.1.generate.complex: [10, 30, 100, 300]
plots: !replace
  stages:
    title: The stage that repaired each plan (figure 8.11)
    x: complex
    x_label: Complex services
    y: [events.repaired_local, events.repaired_parent, events.repaired_global]
    y_label: Fraction of repairs
    log: x
    panels: case
  time:
    title: Time to adapt (figure 8.10)
    x: complex
    x_label: Complex services
    y: events.adaptation_time
    log: x
    series: case
