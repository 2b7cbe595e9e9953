description: Is rewriting beneficial on slow, parallel devices? Rule A10 makes each sensor group its rows and read them twice, in order to send fewer.
platform:
  tiers:
    - {name: cloud, hosts: 1, speed: 100Gf}
    - {name: gateway, hosts: 2, speed: 1Gf, latency: 20ms, bandwidth: 100Mbps}
    - {name: sensor, hosts: 16, latency: 5ms, cpu_power: 30mW, link_power: 60mW}
rewriting:
  tables:
    tracks: {generate: tracks, rows: 8000, split: {by: album}}
  capabilities:
    sensor: [project, "<=", in, group, avg]
  contract: {only: A10}
  queries:
    a10: SELECT album FROM tracks GROUP BY album HAVING max(length) = 200000
sweep:
  rewriting.strategy: [ship-all, pushdown, contract]
  platform.tiers.sensor.speed: [300kf, 1Mf, 3Mf, 10Mf, 30Mf, 100Mf, 300Mf]
  platform.tiers.sensor.bandwidth: [5kbps, 50kbps, 250kbps, 2Mbps]
plots:
  pays:
    title: When rewriting reduces latency
    caption: >
      A rule costs the sensors CPU time and saves them time on the link. It pays to the right of
      where its line falls below the others, which is sooner the slower the link is.
    x: platform.tiers.sensor.speed
    y: rewriting.latency
    series: rewriting.strategy
    panels: platform.tiers.sensor.bandwidth
    log: xy
  rewriting-cost:
    title: Energy, if a slow processor draws as much power as a fast one
    x: platform.tiers.sensor.speed
    y: rewriting.energy
    series: rewriting.strategy
    panels: platform.tiers.sensor.bandwidth
    log: xy
  rewriting-leaving:
    title: Data that leaves the sensors
    x: rewriting.strategy
    y: rewriting.cells_from.sensor
    over: [platform.tiers.sensor.speed, platform.tiers.sensor.bandwidth]
