description: Grunert and Heuer's examples on their music schema, with sensors that can neither test equality nor compute a minimum or a maximum.
platform:
  tiers:
    - {name: cloud, hosts: 1, speed: 100Gf}
    - {name: gateway, hosts: 4, speed: 1Gf, latency: 20ms, bandwidth: 10Mbps}
    - {name: sensor, hosts: 32, speed: 50Mf, latency: 5ms, bandwidth: 250kbps, cpu_power: 50mW, link_power: 60mW}
rewriting:
  tables:
    tracks: {generate: tracks, rows: 20000, tier: sensor, split: {by: album}}
    albums: {generate: albums, rows: 2000, tier: cloud}
  capabilities:
    sensor: [project, ">", "<=", ">=", and, in, group, avg]
    gateway: [project, "=", "<>", "<", "<=", ">", ">=", and, or, not, group, count, sum, avg]
  queries:
    k09: WITH x AS (SELECT title, length FROM tracks) SELECT * FROM x WHERE length > 250000
    l03: SELECT album, length FROM tracks WHERE length = 250000
    a10: SELECT album FROM tracks GROUP BY album HAVING max(length) = 250000
    a14: SELECT album FROM tracks GROUP BY album HAVING min(length) > 250000
    a29: >
      SELECT DISTINCT album FROM tracks
      WHERE album NOT IN (SELECT album FROM tracks WHERE NOT (length = 250000))
    longest: >
      SELECT a.name, count(*) AS tracks FROM tracks t JOIN albums a ON a.id = t.album
      WHERE t.length > 450000 GROUP BY a.name ORDER BY tracks DESC LIMIT 10
sweep:
  rewriting.strategy: [ship-all, pushdown, contract]
