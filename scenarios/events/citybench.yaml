description: >-
  The 13 CityBench queries of Gao's section 9.2.1 over generated streams and invented tables, with
  an increasing number of copies of each on one slow engine. A second here is a minute of the
  queries.
duration: 3min
platform:
  tiers:
    - {name: server, hosts: 1, speed: 100Mf}
    - {name: street, hosts: 4, speed: 100Mf, latency: 1ms, bandwidth: 1Gbps}
events:
  window: 3s
  services:
    - {name: traffic1, provides: road1}
    - {name: traffic2, provides: road2}
    - {name: traffic3, provides: road3}
    - {name: station, provides: weather, frequency: 0.05Hz}
    - {name: garage1, provides: parking1}
    - {name: garage2, provides: parking2}
    - {name: garage3, provides: parking3}
    - {name: meter1, provides: air1}
    - {name: meter2, provides: air2}
    - {name: phone, provides: user}
  tables:
    - {name: roads, file: citybench/roads.csv, stream: road}
    - {name: garages, file: citybench/garages.csv, stream: garage}
    - {name: events, file: citybench/events.csv}
  # Payloads are generated from 0 to 100 unless a case states their range.
  requests:
    - {name: query, pattern: road1}
  cpu: {event: 1Mf}
cases:
  Q1: # congestion on each road of a journey
    events.requests.query:
      name: query
      pattern: and(road1 as a, road2 as b)
      join: roads
      select: [a.vehicles / a.length as first, b.vehicles / b.length as second]
  Q2: # the same with the weather
    events.requests.query:
      name: query
      pattern: and(road1 as a, road2 as b, weather within 30s select(temperature, humidity))
      join: roads
      select: [a.vehicles / a.length as first, b.vehicles / b.length as second]
  Q3: # the journey's mean congestion and travel time
    events.requests.query:
      name: query
      pattern: and(road1, road2, road3) as r
      join: roads
      select: [avg(r.vehicles / r.length) as congestion, sum(r.length / r.speed) as travel_time]
  Q4: # the closest cultural event that is happening now
    events.payloads: {latitude: [56.14, 56.17], longitude: [10.18, 10.22]}
    events.requests.query:
      name: query
      pattern: user as u
      join: events as e
      where: e.kind = 'cultural' and e.start <= now and now < e.end
      select: [e.title, "distance(u.latitude, u.longitude, e.latitude, e.longitude) as meters"]
      order: meters
      limit: 1
  Q5: # congestion on an event's road, every minute from ten before its end to ten after
    events.requests.query:
      name: query
      pattern: or(road1, road2, road3) as r
      join: [roads, events as e]
      where: e.title = 'Concert'
      step: 1s
      from: e.end - 10s
      until: e.end + 10s
      order: distance(r.latitude, r.longitude, e.latitude, e.longitude)
      limit: 1
      select: [r.stream, r.vehicles / r.length as congestion]
  Q6: # the garages within 1 km of the user
    events.payloads: {latitude: [56.14, 56.17], longitude: [10.18, 10.22]}
    events.requests.query:
      name: query
      pattern: and(user as u, or(parking1, parking2, parking3) as g)
      join: garages
      step: 1s
      having: distance(u.latitude, u.longitude, g.latitude, g.longitude) <= 1km
      select: [g.stream, "greatest(g.spaces - g.vehicles, 0) as vacancies"]
  Q7: # a garage near the destination is full
    events.requests.query:
      name: query
      pattern: and(parking1 as a, parking2 as b)
      join: garages
      having: a.vehicles >= a.spaces or b.vehicles >= b.spaces
  Q8: # garages with vacancies near a library event
    events.requests.query:
      name: query
      pattern: or(parking1, parking2, parking3) as g
      join: [garages, events as e]
      where:
        - e.title = 'Reading'
        - distance(g.latitude, g.longitude, e.latitude, e.longitude) <= 1km
        - g.vehicles < g.spaces
      select: [g.stream, g.spaces - g.vehicles as vacancies]
  Q9: # the garages near the cheapest cultural event
    events.requests.query:
      name: query
      pattern: or(parking1, parking2, parking3) as g
      join: [garages, events as e]
      where:
        - e.kind = 'cultural'
        - e.price = min(if(events.kind = 'cultural', events.price, 1e9))
        - distance(g.latitude, g.longitude, e.latitude, e.longitude) <= 1km
      select: [e.title, g.stream, "greatest(g.spaces - g.vehicles, 0) as vacancies"]
  Q10: # the most polluted area, every ten minutes
    events.requests.query:
      name: query
      pattern: or(air1, air2) as p
      window: 10s
      step: 10s
      select: [p.stream, "greatest(p.ozone, p.dust, p.co, p.so2, p.no2) as pollution"]
      order: pollution desc
      limit: 1
  Q11: # no weather observation for ten minutes
    events.requests.query:
      name: query
      pattern: not(weather)
      window: 10s
      step: 1s
  Q12: # a road's congestion passes a threshold more than three times in 20 minutes
    events.requests.query:
      name: query
      pattern: or(road1, road2) as r cumulative
      join: roads
      window: 20s
      step: 1s
      where: r.vehicles / r.length > 0.07
      group: r.stream
      having: count(*) > 3
      select: [r.stream, count(*) as times]
  Q13: # a sensor reports every minute instead of every third while its road is congested
    events.requests.query:
      name: query
      pattern: road1 as r
      join: roads
      where: r.vehicles / r.length > 0.07
      sampling: {period: 3s, alert_period: 1s, alert_for: 5s}
      select: r.vehicles / r.length as congestion
sweep:
  events.requests.query.copies: [1, 10, 20, 40, 80]
plots:
  latency:
    title: Latency against concurrent queries (figures 9.14 to 9.17)
    x: copies
    x_label: Concurrent queries
    y: events.latency
    series: case
    log: xy
  completeness:
    title: Completeness against concurrent queries
    x: copies
    x_label: Concurrent queries
    y: events.completeness
    series: case
