over-time:
  title: Demand, accuracy and cost over time
  caption: Traffic is that of each sampling period.
  from: series
  y: [allocation.queries, allocation.recall, allocation.bytes]
  panels: metric
table-1:
  title: Involvement against the error tolerance (Table I)
  caption: The paper's values are for its own four nodes, with one principal component.
  x: allocation.signature.tolerance
  y: allocation.involvement
  needs: allocation.data.batch
  panels: allocation.data.batch
  labels: {allocation.signature.tolerance: Error tolerance}
  references:
    - label: Sagkriotis et al.
      x: [20, 30, 40, 50, 60]
      y: [0.225, 0.425, 0.6625, 0.7625, 0.9875]
      where: {allocation.data.batch: 30}
    - label: Sagkriotis et al.
      x: [20, 30, 40, 50, 60]
      y: [0.21667, 0.38334, 0.58334, 0.88334, 1]
      where: {allocation.data.batch: 40}
    - label: Sagkriotis et al.
      x: [20, 30, 40, 50, 60]
      y: [0.20834, 0.4375, 0.47916, 0.85416, 0.875]
      where: {allocation.data.batch: 50}
variance:
  title: Total variance of all nodes and of engaged nodes (figure 2 of the paper)
  from: series
  y: [allocation.variance_all, allocation.variance_engaged]
  series: metric
  panels: [allocation.strategy, allocation.signature.tolerance, allocation.data.batch]
  y_label: Total variance
variance-drop:
  title: Variance drop against involvement (figure 3 of the paper)
  from: queries
  kind: scatter
  x: involvement
  y: variance_drop
  series: allocation.strategy
  panels: allocation.strategy
