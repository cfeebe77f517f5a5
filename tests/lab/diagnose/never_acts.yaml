# Settings that something else pre-empts. The third attempt would start at 6s, past the deadline.
# reveals: base never-acts api.retry
# reveals: total_timeout never-acts api.retry
# reveals: no_time_after_timeout never-acts api.retry
# reveals: slow_attempts never-acts api.retry
# reveals: slow_attempts_in_all never-acts api.retry
# reveals: other_kind never-acts api.retry.when
# warns: no_timeouts never-acts api.retry.when
# warns: late_hedge never-acts api.hedge.after
# warns: late_hedge never-acts api.timeout
# warns: wide_bulkhead never-acts api.bulkhead
# warns: nothing_to_slow never-acts web.faults.0.slow
# warns: one_try never-acts sync.max_exceptions
# warns: one_try never-acts sync.backoff
# reveals: only_killed never-acts sync.backoff
duration: 2m
replications: 2
pools:
  web: {workers: 50}
  queue: {workers: 20, queues: [default], retry_after: 1m}
providers:
  api:
    latency: 100ms
    timeout: 1s
    faults: [{at: 30s, lasts: 1m, errors: 100%}]
    retry: {attempts: 4, backoff: [2s, 4s, 8s], deadline: 3s}
flows:
  app: {rate: 1/s, steps: [call: api]}
jobs:
  sync: {steps: [call: api]}
variants:
  mended: {api.retry.deadline: 20s}
  not_needed: {api.faults: none}
  total_timeout: {api.retry.deadline: none, api.total_timeout: 3s}
  no_time_after_timeout: {api.faults.0: {at: 30s, lasts: 1m, hang: 50%}, api.retry: {attempts: 3, deadline: 1s}}
  slow_attempts: {api.faults.0: {at: 30s, lasts: 1m, hang: 100%}, api.retry: {attempts: 5, deadline: 1.5s}}
  slow_attempts_in_all: {api.faults.0: {at: 30s, lasts: 1m, hang: 100%}, api.retry: {attempts: 4}, api.total_timeout: 2.5s}
  cuts_only_slow_attempts:
    {api.faults.0: {at: 30s, lasts: 1m, hang: 50%, errors: 100%}, api.retry: {attempts: 4, deadline: 1.5s}}
  other_kind: {api.retry: {attempts: 2, when: [throttled]}}
  no_timeouts: {api.timeout: none, api.retry: {attempts: 2, when: [timeout]}}
  late_hedge: {api.retry: none, api.hedge: {after: 1s}, api.total_timeout: 500ms}
  wide_bulkhead: {api.retry: none, api.bulkhead: 50}
  nothing_to_slow: {api.retry: none, web.faults: [{at: 30s, lasts: 1m, slow: 100}]}
  one_try: {api.retry: none, app.steps: [enqueue: sync], sync.max_exceptions: 3, sync.backoff: 5s}
  three_tries:
    {api.retry: none, app.steps: [enqueue: sync], sync.max_exceptions: 3, sync.backoff: 5s, sync.tries: 3}
  only_killed:
    app.steps: [enqueue: sync]
    sync: {timeout: 2s, tries: 5, backoff: 1s, steps: [work: 1s..2.5s]}
checks:
  - worst(api.amplification) <= 2
  - {check: worst(api.amplification) > 2, point: mended}
  - {check: worst(api.amplification) <= 2, point: total_timeout}
  - {check: worst(api.amplification) <= 1, point: no_time_after_timeout}
  - {check: worst(api.amplification) <= 2, point: slow_attempts}
  - {check: worst(api.amplification) <= 3, point: slow_attempts_in_all}
  - {check: worst(api.amplification) <= 1, point: other_kind}
  - {check: worst(api.amplification) <= 1, point: no_timeouts}
  - {check: worst(sync.p99) > 59s, point: only_killed}
