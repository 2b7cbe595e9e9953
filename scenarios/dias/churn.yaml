description: The three aggregation protocols under message loss, churn, a crash and a network partition.
extends: protocols.yaml
network: {loss: 5%}
faults:
  churn: {up: {exponential: 100min}, down: {exponential: 2min}}
  events:
    - {at: 300s, crash: 10%, for: 60s}
    - {at: 500s, partition: [0.5, 0.5], for: 30s}
