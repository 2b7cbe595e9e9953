description: >-
  100 requests against 1,000 complex services, where patterns contain earlier ones with
  increasing probability (Gao's thesis, figure 6.11). `optimal` gives the minimum traffic.
repetitions: 5
events:
  services:
    generate: {complex: 1000, nodes: 14}
  requests:
    generate: {count: 100, nodes: 14}
    weights: {bandwidth: 1}
cases:
  10%: {events.services.generate.reuse: 0.1, events.requests.generate.reuse: 0.1}
  30%: {events.services.generate.reuse: 0.3, events.requests.generate.reuse: 0.3}
  50%: {events.services.generate.reuse: 0.5, events.requests.generate.reuse: 0.5}
  70%: {events.services.generate.reuse: 0.7, events.requests.generate.reuse: 0.7}
  90%: {events.services.generate.reuse: 0.9, events.requests.generate.reuse: 0.9}
sweep:
  events.composition: [substitution, index, optimal]
plots:
  work:
    title: Planning work by the probability of reuse
    caption: The work of optimal excludes its trie look-ups, which are made when a request is loaded.
    x: case
    y: events.planning_work
    series: events.composition
    log: y
    labels: {case: Probability of reuse}
  traffic:
    title: Traffic of the plans by the probability of reuse
    from: plans
    x: case
    y: bandwidth
    series: events.composition
    labels: {case: Probability of reuse, bandwidth: Events a second}
