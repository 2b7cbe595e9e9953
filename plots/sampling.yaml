indegrees:
  title: In-degree distribution
  needs: sampling.observe
  from: indegrees
  x: indegree
  y: hosts
  labels: {indegree: In-degree, hosts: Hosts}
overlay:
  title: The overlay over time
  from: series
  y: [sampling.indegree_sd, sampling.clustering, sampling.dead_links, sampling.bytes]
  panels: metric
