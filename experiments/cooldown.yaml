# How long should the cool-down be, and how many probes should follow it?
#
# The payment provider hangs for two to five minutes. A long cool-down refuses sales after it has
# recovered; a short one spends more calls on finding out.
name: How long a cool-down, and how many probes?
duration: 8m

pools:
  web: {servers: 3, workers: 8, backlog: 511}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {at: 30s, lasts: 2m..5m, hang: 100%}
    timeout: 1s
    breaker: {consecutive: 10, cooldown: 5s, probes: 1}

flows:
  checkout: {rate: 10/s, target: 3s, steps: [work: 60ms, call: payment]}

variants:
  one_minute: {payment.breaker.cooldown: 1m}
  five_probes: {payment.breaker.probes: 5}

sweep:
  payment.breaker.cooldown: [2s, 5s, 10s, 30s, 1m, 2m]
  payment.breaker.probes: [1, 5]

conditions:
  brownout: {payment.faults.0.hang: 70%}

checks:
  - {check: checkout.success@healthy > 1.05 * one_minute, condition: default}
  - {check: payment.recover_time < 0.25 * one_minute, condition: default}
  - {check: payment.wasted < 3 * one_minute, condition: default}
  # More probes cost calls in an outage, but keep a lucky one from closing the circuit.
  - {check: payment.wasted < 0.5 * five_probes, condition: default}
  - {check: payment.opens < 0.5 * base, point: five_probes, condition: brownout}

plots:
  - {metric: checkout.success@healthy, against: payment.breaker.cooldown, condition: default}
