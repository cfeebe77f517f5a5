# Is a timeout enough without a breaker, or a breaker without a timeout?
#
# For three minutes every payment call hangs. Browsing never calls the provider, but shares the 24
# web workers with checkout.
name: A timeout, a breaker, or both?
duration: 6m
drain: 1m

pools:
  web: {servers: 3, workers: 8, backlog: 511}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {at: 1m, lasts: 3m, hang: 100%}
    timeout: 3s
    breaker: {consecutive: 10, cooldown: 10s}

flows:
  browse: {rate: 20/s, target: 1s, steps: [work: 60ms]}
  checkout: {rate: 10/s, target: 3s, steps: [work: 60ms, call: payment]}

variants:
  timeout_only: {payment.breaker: none}
  short_timeout_only: {payment.breaker: none, payment.timeout: 1s}
  breaker_only: {payment.timeout: none}
  breaker_and_30s: {payment.timeout: 30s}

checks:
  - browse.on_time@payment > 97%
  - payment.wasted < 0.1 * timeout_only
  # 10 calls a second that wait 3s each need 30 workers; at 1s they need 10.
  - {check: browse.on_time@payment < 10%, point: timeout_only}
  - {check: browse.on_time@payment > 99%, point: short_timeout_only}
  # A call that never ends is never counted as a failure.
  - {check: payment.opens <= 0, point: breaker_only}
  - {check: browse.on_time@payment < 10%, point: breaker_only}
  - {check: browse.on_time@payment < 0.9 * base, point: breaker_and_30s}
