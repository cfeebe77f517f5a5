# A sweep over four settings, with 2,000 points.
duration: 30s
replications: 1
pools:
  web: {workers: 6}
providers:
  api:
    latency: {p50: 100ms, p95: 300ms}
    faults: [{at: 10s, lasts: 20s, hang: 40%}]
    timeout: 1s
    retry: {attempts: 2}
    breaker: {failures: 6, cooldown: 4s}
flows:
  page: {rate: 4/s, target: 2s, steps: [call: api]}
sweep:
  api.breaker.failures: {from: 2, to: 20, count: 10}
  api.breaker.cooldown: {from: 1s, to: 10s, count: 10}
  api.timeout: [300ms, 500ms, 1s, 2s, 4s]
  api.retry.attempts: [1, 2, 3, 4]
checks:
  - page.on_time > 30%
