# Where should the timeout live: in the HTTP client, the job or the gateway?
#
# Checkouts call the payment provider from web workers, and refunds call it from a queue. For three
# minutes 30% of calls hang. Each point has one limit of 2s, in a different place.
name: Where should the timeout live?
duration: 6m

pools:
  web: {servers: 3, workers: 8, backlog: 511}
  back_office: {workers: 2}
  workers: {servers: 3, workers: 1, queues: [default], sleep: 1s}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {at: 1m, lasts: 3m, hang: 30%}
    timeout: 2s

flows:
  browse: {pool: web, rate: 20/s, target: 1s, steps: [work: 60ms]}
  checkout: {pool: web, rate: 10/s, target: 3s, steps: [work: 60ms, call: payment]}
  cancel: {pool: back_office, rate: 1/s, steps: [enqueue: refund]}

jobs:
  refund: {tries: 3, backoff: 5s, target: 1m, steps: [call: payment]}

variants:                            # 30s is what Laravel's HTTP client waits unless told otherwise
  gateway: {payment.timeout: 30s, checkout.timeout: 2s}
  job: {payment.timeout: 30s, refund.timeout: 2s}
  nowhere: {payment.timeout: 30s}

checks:
  - checkout.on_time@payment > 65%
  - browse.on_time@payment > 99%
  - refund.on_time@payment > 95%
  # The gateway sends the user away, but the worker goes on waiting.
  - {check: checkout.on_time@payment < 0.2 * base, point: gateway}
  - {check: browse.on_time@payment < 0.2 * base, point: gateway}
  # PHP cannot kill a job in the middle of an HTTP call.
  - {check: refund.on_time@payment < 0.5 * base, point: job}
