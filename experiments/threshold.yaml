# Which threshold and kind of counter work both when 30% of calls hang and when all do?
#
# While 30% hang, the other 70% are sales, and the pool can afford the wait: the circuit should stay
# closed. When all hang it should open soon, by day and at night.
name: Which threshold, and which kind of counter?
duration: 5m

pools:
  web: {servers: 3, workers: 8, backlog: 511}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {at: 1m, lasts: 3m, hang: 30%}
    timeout: 1s
    breaker: {failure_rate: 70%, window: 30 calls, cooldown: 10s}

flows:
  checkout: {rate: 10/s, target: 3s, steps: [work: 60ms, call: payment]}

variants:
  rate_25: {payment.breaker.failure_rate: 25%}
  count_5: {payment.breaker: {failures: 5, window: 10s, cooldown: 10s}}
  count_60: {payment.breaker: {failures: 60, window: 10s, cooldown: 10s}}
  streak_5: {payment.breaker: {consecutive: 5, cooldown: 10s}}
  streak_10: {payment.breaker: {consecutive: 10, cooldown: 10s}}

conditions:
  outage: {payment.faults.0.hang: 100%}
  night_outage: {payment.faults.0.hang: 100%, traffic: 0.2}

checks:
  - {check: checkout.success@payment > 68%, condition: default}
  - {check: checkout.success@payment < 20%, point: count_5, condition: default}
  - {check: checkout.success@payment < 30%, point: rate_25, condition: default}
  - {check: checkout.success@payment < 0.95 * base, point: streak_5, condition: default}
  - {check: checkout.success@payment > 68%, point: streak_10, condition: default}
  - {check: payment.detect_time < 5s, condition: outage}
  - {check: payment.detect_time < 15s, condition: night_outage}
  - {check: payment.detect_time < base, point: streak_10, condition: outage}
  # A count that is high enough for the day's traffic is out of reach at night.
  - {check: checkout.success@payment > 68%, point: count_60, condition: default}
  - {check: payment.opens <= 0, point: count_60, condition: night_outage}
