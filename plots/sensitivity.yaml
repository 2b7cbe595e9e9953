sensitivity:
  title: Sensitivity
  caption: The fraction of a metric's variance that a key explains alone (first order) and with its interactions (total).
  from: sensitivity
  kind: bars
  x: key
  y: [first_order, total]
  panels: metric
  x_label: ""
  y_label: Fraction of variance
  log: none
