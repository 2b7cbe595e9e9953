description: The three aggregation protocols under each demand profile, on 500 generated households.
extends: full.yaml
platform: {hosts: 500}
sampling: {view: 20, swap: 9}
dias: {sessions: 7}  # the paper's 40, in proportion to the hosts
repetitions: 3
sweep:
  dias.protocol: [pairwise, push-sum, relay]
  dias.demand.profile: [fixed, up-down, down-up]
plots:
  errors:
    title: Error of each protocol
    kind: bars
    x: protocol
    y: dias.error_raw.*
    panels: match
    y_label: Relative error
  costs:
    title: Cost of each protocol, with peer sampling
    kind: bars
    x: protocol
    y: [dias.total_messages, dias.total_bytes]
    panels: metric
