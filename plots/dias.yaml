demand:
  title: Demand
  from: series
  kind: steps
  x: epoch
  y: dias.online
estimates:
  title: Estimates and ground truth
  caption: The first repetition, since each may have its own data. RAW is the ground truth over the readings, and STATE over the selected states. The estimate is the mean of the online aggregators.
  from: series
  x: epoch
  y: [dias.raw.*, dias.state.*, dias.estimate.*]
  series: metric
  panels: match
  where: {repetition: 0}
  y_label: Aggregate
  labels: {dias.raw.*: RAW, dias.state.*: STATE, dias.estimate.*: Estimate}
error:
  title: Error over time
  caption: The mean relative error of the online aggregators against RAW, the readings.
  from: series
  x: epoch
  y: dias.error_raw.*
  panels: match
  bins: 40
  y_label: Relative error
steps:
  title: Error at each scaling step
  caption: The mean relative error against RAW, from one change of demand until the next.
  from: steps
  kind: bars
  x: step
  y: dias.error_raw.*
  panels: match
  x_label: Scaling step
  y_label: Relative error
messages:
  title: Messages over time
  from: series
  x: epoch
  y: dias.messages
  series: dias.protocol
  panels: dias.protocol
  y_label: DIAS messages per epoch
