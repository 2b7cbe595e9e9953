description: Queries under rising and falling demand, while hosts fail and messages are lost.
extends: strategies.yaml
network: {loss: 0.01}
faults:
  churn: {up: {exponential: 30min}, down: {exponential: 1min}}
allocation:
  data: {batches: 12}
  queries: {per_batch: 50}
  demand: {profile: up-down, scaling: ss-4}
  timeout: 1s
