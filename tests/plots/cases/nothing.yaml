# No request ever arrives, so every figure is zero or missing.
duration: 1m
replications: 2
pools:
  web: {workers: 2}
providers:
  api: {latency: 10ms, breaker: {failures: 3}}
flows:
  page: {rate: {0s: 0/s, 1h: 1/s}, steps: [call: api]}
variants:
  other: {api.timeout: 1s}
sweep:
  api.timeout: [1s, 2s]
  api.breaker.failures: [3, 4]
checks:
  - page.p95 < 1s
  - api.wasted <= 0
