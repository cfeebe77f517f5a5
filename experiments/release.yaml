# Should a job that meets an open circuit release or throw, and be limited by tries or by time?
#
# A job captures each payment. The provider hangs for three minutes. In Laravel a release uses up a
# try, just as an exception does.
name: Release or throw? Tries or retry_until?
duration: 6m

pools:
  web: {servers: 3, workers: 8}
  workers: {servers: 3, workers: 2, queues: [default], sleep: 1s}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {at: 1m, lasts: 3m, hang: 100%}
    timeout: 1s
    breaker: {consecutive: 10, cooldown: 10s}

flows:
  checkout: {rate: 3/s, steps: [work: 60ms, enqueue: capture]}

jobs:
  capture:
    backoff: [5s, 15s, 30s]
    release: cooldown
    retry_until: 10m
    max_exceptions: 5
    steps: [call: payment]

variants:
  release_1_try: {capture.retry_until: none}   # Laravel's default number of tries
  release_5_tries: {capture.retry_until: none, capture.tries: 5}
  throw_5_tries: {capture.release: none, capture.retry_until: none, capture.tries: 5}
  throw_until: {capture.release: none, capture.max_exceptions: none}

checks:
  - capture.success@payment > 99%
  - {check: capture.success@payment < 1%, point: release_1_try}
  - {check: capture.success@payment < 50%, point: throw_5_tries}
  # On the same five tries, releasing loses more jobs than throwing does.
  - {check: capture.success@payment < 0.8 * throw_5_tries, point: release_5_tries}
  # The deadline is what saves them. Releasing keeps the exceptions meaningful.
  - {check: capture.success@payment > 99%, point: throw_until}
  - capture.exceptions < 0.05 * throw_until
