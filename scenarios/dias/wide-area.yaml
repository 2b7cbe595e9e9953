description: The three aggregation protocols on unequal hosts behind a backbone, one router of which is cut off for a minute.
extends: demo.yaml
platform:
  # For a real network, replace this mapping by {graph: Geant2012.graphml}, and name its links below.
  backbone:
    generate: {kind: small-world, routers: 40}
    latency: {uniform: [2ms, 15ms]}
  latency: {uniform: [5ms, 20ms]}
  bandwidth: {lognormal: {scale: 50Mbps, shape: 1}}
  upload_bandwidth: {uniform: [1Mbps, 10Mbps]}
faults:
  events: [{at: 400s, cut: {links: ['router-0--*']}, for: 60s}]
sweep:
  dias.protocol: [pairwise, push-sum, relay]
