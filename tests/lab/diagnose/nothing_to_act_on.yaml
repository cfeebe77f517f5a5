# One of three servers hangs, and each variant adds a setting that cannot make a difference.
# warns: few_servers never-acts api.eject.min_servers
# warns: no_whole_server never-acts api.eject
# reveals: few_calls never-acts api.eject
# warns: slow_by_default never-acts api.breaker.slowCallDurationThreshold
# warns: no_backoff never-acts api.retry.multiplier
# warns: low_cap capped-setting api.retry.backoff
# warns: no_queue never-acts api.backlog
# warns: no_cpu never-acts web.cores
# warns: no_room never-acts web.autoscale.max
# warns: nobody_leaves never-acts web.drop_abandoned
# reveals: late_fallback never-acts api.timeout
# warns: no_refusal never-acts sync.release
# warns: no_panic never-acts api.panic
# warns: no_store never-acts api.store_down
# reveals: rare_check never-acts api.health_check
duration: 90s
replications: 2
pools:
  web: {workers: 50}
  queue: {workers: 5, queues: [default]}
providers:
  api:
    latency: 20ms
    servers: 3
    timeout: 1s
    faults: [{at: 10s, lasts: 1m, hang: 100%, servers: 1}]
flows:
  app: {rate: 3/s, steps: [call: api]}
jobs:
  sync: {tries: 3, steps: [call: api]}
variants:
  ejects: {api.eject: {failure_rate: 50%, min_calls: 5, min_servers: 3}}
  few_servers: {api.eject: {failure_rate: 50%, min_calls: 5}}
  no_whole_server: {api.eject: {consecutive: 3, max_out: 10%}}
  few_calls: {api.eject: {failure_rate: 50%, min_servers: 3}}
  slow_by_default: {api.breaker: {library: resilience4j, slowCallRateThreshold: 20, slidingWindowSize: 20}}
  no_backoff: {api.retry: {attempts: 3, multiplier: 2}}
  low_cap: {api.retry: {attempts: 3, backoff: 5s, max_backoff: 100ms}}
  no_queue: {api.backlog: 1}
  no_cpu: {web.cores: 1}
  no_room: {web.autoscale: {max: 1}}
  nobody_leaves: {web.drop_abandoned: true}
  somebody_leaves: {web.drop_abandoned: true, app.timeout: 5s}
  late_fallback: {app.timeout: 500ms, app.steps.0.else: []}
  timely_fallback: {app.timeout: 2s, app.steps.0.else: []}
  no_refusal: {app.steps: [enqueue: sync], sync.release: 10s}
  no_panic: {api.panic: 90%}
  panics: {api.panic: 90%, api.eject: {consecutive: 3, max_out: 50%}}
  no_store: {api.breaker: {consecutive: 2}, api.store_down: reject}
  rare_check: {api.health_check: {every: 40s, fall: 3}}
  frequent_check: {api.health_check: {every: 5s, fall: 3}}
checks:
  - {check: worst(api.out) <= 0, point: rare_check}
  - {check: worst(api.ejections) >= 1, point: ejects}
  - {check: worst(api.ejections) <= 0, point: few_servers}
  - {check: worst(api.ejections) <= 0, point: no_whole_server}
  - {check: worst(api.ejections) <= 0, point: few_calls}
  - {check: worst(api.opens) <= 0, point: slow_by_default}
  - {check: worst(app.max) < 3.1s, point: no_backoff}
  - {check: worst(app.max) < 3.3s, point: low_cap}
  - {check: worst(app.success) > 90%, point: no_backoff}
  - {check: worst(app.success) > 90%, point: low_cap}
  - {check: worst(api.errors) <= 0, point: no_queue}
  - {check: worst(web.cpu) <= 0%, point: no_cpu}
  - {check: worst(app.degraded) <= 0, point: late_fallback}
  - {check: worst(app.served) >= 100%, point: timely_fallback}
  - {check: worst(sync.releases) <= 0, point: no_refusal}
