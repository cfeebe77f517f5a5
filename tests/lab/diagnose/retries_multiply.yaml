# 4 attempts at a flow that makes 3: 12 times the load, just when the provider fails.
# warns: base retries-multiply app.retry
# warns: nested retries-multiply inner.retry
# warns: job retries-multiply later.tries
# warns: few_workers retries-multiply later.tries
duration: 2m
warmup: 30s
replications: 2
pools:
  web: {workers: unlimited}
  queue: {workers: 50, queues: [default]}
providers:
  api:
    latency: 10ms
    faults: [{at: 10s, lasts: 1h, errors: 100%}]
    retry: {attempts: 3}
flows:
  app: {rate: 5/s, retry: {attempts: 4}, steps: [call: inner]}
  inner: {steps: [call: api]}
jobs:
  later: {tries: 4, steps: [call: api]}
variants:
  mended: {app.retry: none}
  budget: {app.retry.budget: {tokens: 10, refill: 0.1}}
  breaker: {api.breaker: {consecutive: 10}}
  fallback: {inner.steps.0.else: []}
  only_timeouts: {app.retry.when: [timeout]}
  nested: {app.retry: none, inner.retry: {attempts: 4}}
  job: {inner.steps: [enqueue: later]}
  few_workers:
    app.retry: none
    inner.steps: [enqueue: later]
    queue.workers: 1
    api.faults.0: {at: 40s, lasts: 30s, errors: 100%, latency: 500ms}
checks:
  - worst(api.load) > 50/s
  - {check: worst(api.load) > 50/s, point: nested}
  - {check: worst(api.load) > 50/s, point: job}
  - {check: worst(later.p95) > 20s, point: few_workers}
  - {check: worst(api.load) < 18/s, point: mended}
  - {check: worst(api.load) < 18/s, point: budget}
  - {check: worst(api.load) < 18/s, point: breaker}
  - {check: worst(api.load) < 18/s, point: fallback}
  - {check: worst(api.load) < 18/s, point: only_timeouts}
