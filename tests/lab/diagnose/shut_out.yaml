# A guard keeps work out for longer, or more widely, than the trouble calls for.
# reveals: base all-servers-out web.health_check
# reveals: left_locked lock-outlives-holder account.expires
duration: 3m
replications: 2
pools:
  web: {servers: 3, workers: 50, health_check: {call: health}}
  queue: {workers: 10, queues: [default]}
locks:
  account: {wait: 1s, expires: 1h}
providers:
  db: {latency: 10ms, timeout: 10s, faults: [{at: 30s, lasts: 1m, errors: 100%}]}
flows:
  health: {steps: [call: db]}
  browse: {rate: 2/s, steps: [work: 10ms]}
jobs:
  sync: {timeout: 2s, steps: [{lock: account, steps: [call: db, work: 1ms]}]}
variants:
  shallow: {web.health_check: {every: 2s}}
  panic: {web.panic: 50%}
  all_are_down: {health.steps: [work: 1ms], web.faults: [{at: 30s, lasts: 1m, errors: 100%}]}
  left_locked:
    web.health_check: none
    browse.steps: [enqueue: sync]
    db.faults: [{at: 30s, lasts: 1s, latency: 5s}]
  soon_unlocked:
    web.health_check: none
    browse.steps: [enqueue: sync]
    db.faults: [{at: 30s, lasts: 1s, latency: 5s}]
    account.expires: 6s
checks:
  - worst(browse.success) < 75%
  - {check: worst(browse.success) >= 100%, point: shallow}
  - {check: worst(browse.success) >= 100%, point: panic}
  - {check: worst(sync.success) < 25%, point: left_locked}
  - {check: worst(sync.success) > 90%, point: soon_unlocked}
