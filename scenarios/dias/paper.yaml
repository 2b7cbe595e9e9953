description: The DIAS paper's whole study, fixed demand and both profiles at three scalings, with its figures 3 to 8.
extends: full.yaml
sweep:
  dias.demand.profile: [up-down, down-up, fixed]
  dias.demand.scaling: [ss-1, ss-2, ss-4, none]
exclude:
  - {dias.demand.profile: fixed, dias.demand.scaling: [ss-1, ss-2, ss-4]}
  - {dias.demand.profile: [up-down, down-up], dias.demand.scaling: none}
plots:
  figure-3:
    title: "Figure 3: demand profiles"
    from: series
    kind: steps
    x: epoch
    y: dias.online
    series: scaling
    panels: profile
    where: {profile: [up-down, down-up]}
  figure-4:
    title: "Figure 4: error by function, profile and scaling"
    labels: {none: no scaling}
    kind: bars
    x: profile
    y: dias.error.*
    series: scaling
    panels: match
    y_label: Relative error
  figure-5:
    title: "Figure 5: aggregates over time"
    from: series
    x: epoch
    y: [dias.raw.*, dias.state.*, dias.estimate.*]
    series: [metric, scaling]
    panels: [match, profile]
    y_label: Aggregate
    labels: {dias.raw.*: RAW, dias.state.*: STATE, dias.estimate.*: Estimate, none: no scaling}
  figure-6:
    title: "Figure 6: error at each scaling step"
    from: steps
    kind: lines
    x: step
    y: dias.error.*
    series: scaling
    panels: [match, profile]
    where: {profile: [up-down, down-up]}
    x_label: Scaling step
    y_label: Relative error
  figure-7:
    title: "Figure 7: messages over time"
    labels: {none: no scaling}
    from: series
    x: epoch
    y: dias.messages
    series: scaling
    panels: [profile, scaling]
    y_label: DIAS messages per epoch
  figure-8:
    title: "Figure 8: total messages"
    labels: {none: no scaling}
    kind: bars
    x: profile
    y: dias.messages
    series: scaling
