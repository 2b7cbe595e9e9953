description: >-
  CityBench's Q10, notified at once, over two, five and eight pollution streams, at rising rates on
  one slow engine (Gao's figures 9.13 and 9.21).
duration: 3min
platform:
  tiers:
    - {name: server, hosts: 1, speed: 100Mf}
    - {name: street, hosts: 4, speed: 100Mf, latency: 1ms, bandwidth: 1Gbps}
events:
  window: 3s
  services:
    - {generate: {types: 8, sensors: 1}, accuracy: 1, completeness: 1, latency: 0}
  requests:
    - {name: Q10, pattern: t1, select: max(pollution)}
  cpu: {event: 1Mf}
cases:
  2 streams: {events.requests.Q10.pattern: "and(t1, t2)"}
  5 streams: {events.requests.Q10.pattern: "and(t1, t2, t3, t4, t5)"}
  8 streams: {events.requests.Q10.pattern: "and(t1, t2, t3, t4, t5, t6, t7, t8)"}
sweep:
  events.services.0.frequency: [1Hz, 5Hz, 10Hz, 15Hz, 25Hz, 40Hz]
plots:
  latency:
    title: Latency against the number and rate of streams (figure 9.13)
    x: frequency
    x_label: Stream rate
    y: events.latency
    series: case
    log: xy
  completeness:
    title: Completeness against the number and rate of streams (figure 9.21)
    x: frequency
    x_label: Stream rate
    y: events.completeness
    series: case
