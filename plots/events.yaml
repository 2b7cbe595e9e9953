over-time:
  title: Demand, accuracy and cost over time
  caption: Traffic is that of each sampling period.
  from: series
  y: [events.active_requests, events.accuracy, events.bytes]
  panels: metric
plans:
  title: Composition plans
  from: trees
  kind: tree
  panels: request
quality:
  title: Running plans over time
  needs: events.adaptation
  from: series
  y: [events.satisfied, events.accuracy, events.latency]
  panels: metric
