description: >-
  The DIAS paper's simulation against its live deployment, with real processes and UDP sockets. A
  tenth of the paper's hosts at four times its speed takes 24 minutes and two idle cores.
extends: full.yaml
platform: {hosts: 300}
live: {speed: 4}
cases:
  simulation: {}
  live: {network.model: live}
sweep:
  dias.demand.profile: [up-down, down-up, fixed]
  dias.demand.scaling: [ss-1, ss-2, ss-4, none]
exclude:
  - {dias.demand.profile: fixed, dias.demand.scaling: [ss-1, ss-2, ss-4]}
  - {dias.demand.profile: [up-down, down-up], dias.demand.scaling: none}
plots:
  figure-3:
    title: "Figure 3: demand profiles, simulated and live"
    from: series
    x: epoch
    y: dias.online
    series: scaling
    panels: [case, profile]
    where: {profile: [up-down, down-up]}
  figure-7:
    title: "Figure 7: messages over time, simulated and live"
    labels: {none: no scaling}
    from: series
    x: epoch
    y: dias.messages
    series: scaling
    panels: [case, profile]
    y_label: DIAS messages per epoch
  figure-8:
    title: "Figure 8: total messages, simulated and live"
    labels: {none: no scaling}
    kind: bars
    x: profile
    y: dias.messages
    series: scaling
    panels: case
  figure-9:
    title: "Figure 9: error of the sum, simulated and live"
    kind: bars
    x: scaling
    y: dias.error.sum
    series: case
    panels: profile
    where: {profile: [up-down, down-up]}
