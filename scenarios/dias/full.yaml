description: One run at the DIAS paper's size and parameters, on generated households.
duration: 800s
platform: {hosts: 3000, latency: 5ms, bandwidth: 100Mbps}
sampling: {view: 50, swap: 24, heal: 1, period: 250ms, select: random, propagation: push-pull}
dias:
  epoch: 1s
  start: 100
  sessions: 40
  discovery: gossip
  memory: bloom
  functions: [sum, average, max]
  window: {to: 772}  # the end of the last reading
  data: {states: 5, epochs_per_reading: 14}
  demand: {profile: up-down, scaling: ss-1}
