over-time:
  title: Demand, accuracy and cost over time
  caption: Traffic is that of each sampling period.
  from: series
  y: [rewriting.clients, rewriting.accuracy, rewriting.bytes]
  panels: metric
leaving:
  title: Data that leaves each tier
  from: queries
  kind: bars
  x: tier
  y: cells
  series: rewriting.strategy
  panels: query
  where: {level: '> 0'}
  labels: {cells: Cells sent up}
cost:
  title: Latency and energy of each query
  from: answers
  kind: bars
  x: query
  y: [latency, energy]
  series: rewriting.strategy
  panels: metric
plans:
  title: Fragments and applied rules per tier
  from: fragments
  kind: tree
  panels: query
  where: {planner: ['!= ship-all', '!= pushdown']}
pushdown-plans:
  title: Fragments per tier under classical pushdown
  from: fragments
  kind: tree
  panels: query
  where: {planner: pushdown}
