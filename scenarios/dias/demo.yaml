description: DIAS on 500 generated households over one day, while consumers join and leave.
duration: 800s
platform: {hosts: 500, latency: 5ms, bandwidth: 100Mbps}
sampling: {view: 20, swap: 9, heal: 1, period: 250ms}
dias:
  sessions: 20
  demand: {profile: up-down, scaling: ss-2}
