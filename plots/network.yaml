links:
  title: The busiest links
  caption: The fraction of the run during which the busier direction of each link was sending.
  from: links
  kind: bars
  x: link
  y: utilization
  combine: max
  top: 8
map:
  title: Map
  caption: Links by the utilization of their busier direction or shared channel; unused ones are grey. A dot is a host in the colour of its link. At most 10,000 hosts of a tier are shown.
  kind: map
