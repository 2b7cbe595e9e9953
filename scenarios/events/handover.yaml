description: >-
  Gao's figure 8.9: the results that adaptation loses, against how often the sensors report. Compares
  the thesis's restart with the overlapping handover.
extends: adaptation.yaml
events:
  window: 9s
sweep: !replace
  events.services.0.frequency: [0.3333333Hz, 0.2Hz, 0.1428571Hz, 0.1111112Hz]
  events.adaptation: [global, incremental]
  events.handover: [restart, overlap]
plots: !replace
  loss:
    title: Results lost to adaptation (figure 8.9)
    x: frequency
    x_label: Stream rate
    y: events.lost_in_handover
    series: events.handover
    panels: events.adaptation
