# Latencies from 1 ms to 10 minutes on one axis, against one setting.
duration: 20m
drain: 1h
replications: 3
pools:
  web: {workers: unlimited}
providers:
  api: {latency: 1ms, timeout: none, faults: [{at: 8m, lasts: 2m, latency: 10m}]}
flows:
  page: {rate: 1/s, steps: [call: api]}
variants:
  impatient: {api.timeout: 1.5ms}
  patient: {api.timeout: 2s}
sweep:
  api.timeout: [2ms, 20ms, 200ms, 2s, 20s, 3m, 11m]
plots:
  - {metric: page.p99, against: api.timeout, title: What does patience cost?}
  - {metric: api.wasted_time, against: api.timeout}
