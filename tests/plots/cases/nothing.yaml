# No request ever arrives, so every figure is zero or missing.
duration: 1m
replications: 2
pools:
  web: {workers: 2}
providers:
  api: {latency: 10ms, breaker: {failures: 3}}
flows:
  page: {steps: [call: api]}
variants:
  other: {api.timeout: 1s}
sweep:
  api.timeout: [1s, 2s]
  api.breaker.failures: [3, 4]
checks:
  - page.p95 < 1s
  - api.wasted <= 0
