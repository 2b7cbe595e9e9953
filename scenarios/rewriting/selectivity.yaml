description: How selective must a predicate be for a rule to reduce latency? Each case selects that percentage of the rows, by a filter on rows (L02) and by one on groups (A11).
platform:
  tiers:
    - {name: cloud, hosts: 1, speed: 100Gf}
    - {name: sensor, hosts: 16, latency: 5ms, bandwidth: 250kbps}
rewriting:
  tables:
    tracks: {generate: tracks, rows: 8000, split: {by: album}}
  capabilities:
    sensor: [project, "<=", in, group, avg]
  contract: {only: [L02, A11]}
cases:
  1%:
    rewriting.queries.rows: SELECT album, length FROM tracks WHERE id < 81
    rewriting.queries.groups: SELECT album FROM tracks GROUP BY album HAVING max(id) <= 80
  20%:
    rewriting.queries.rows: SELECT album, length FROM tracks WHERE id < 1601
    rewriting.queries.groups: SELECT album FROM tracks GROUP BY album HAVING max(id) <= 1600
  40%:
    rewriting.queries.rows: SELECT album, length FROM tracks WHERE id < 3201
    rewriting.queries.groups: SELECT album FROM tracks GROUP BY album HAVING max(id) <= 3200
  60%:
    rewriting.queries.rows: SELECT album, length FROM tracks WHERE id < 4801
    rewriting.queries.groups: SELECT album FROM tracks GROUP BY album HAVING max(id) <= 4800
  80%:
    rewriting.queries.rows: SELECT album, length FROM tracks WHERE id < 6401
    rewriting.queries.groups: SELECT album FROM tracks GROUP BY album HAVING max(id) <= 6400
  100%:
    rewriting.queries.rows: SELECT album, length FROM tracks WHERE id < 8001
    rewriting.queries.groups: SELECT album FROM tracks GROUP BY album HAVING max(id) <= 8000
sweep:
  rewriting.strategy: [pushdown, contract]
  platform.tiers.sensor.speed: [3Mf, 30Mf, 300Mf]
plots:
  selectivity:
    title: Latency by the fraction of rows that the predicate selects
    caption: A rule reduces latency to the left of where the lines cross.
    from: answers
    kind: lines
    x: case
    y: latency
    series: rewriting.strategy
    panels: [query, platform.tiers.sensor.speed]
    x_label: Selectivity
    labels: {rows: Filter on rows, groups: Filter on groups}
