# Should all servers share one circuit, or should each server or worker have its own?
#
# The same rule, five failures in a row, on 1, 3 and 24 circuits. The payment provider hangs for two
# to five minutes. Only the shared circuit pays for trips to Redis.
name: One circuit, one per server, or one per worker?
duration: 8m

pools:
  web: {servers: 3, workers: 8, backlog: 511}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {at: 1m, lasts: 2m..5m, hang: 100%}
    timeout: 1s
    breaker: {consecutive: 5, cooldown: 10s, scope: shared, store: redis}
  redis: {latency: 0.3ms, timeout: 100ms}

flows:
  checkout: {rate: 10/s, target: 3s, steps: [work: 60ms, call: payment]}

variants:
  per_server: {payment.breaker.scope: server, payment.breaker.store: none}
  per_worker: {payment.breaker.scope: worker, payment.breaker.store: none}

conditions:
  flap: {payment.faults.0.hang: 30%}

checks:
  - {check: payment.wasted < 0.6 * per_server, condition: default}
  - {check: payment.wasted < 0.1 * per_worker, condition: default}
  # What sharing saves is a few dozen calls, and no sales.
  - {check: payment.wasted < 100, point: per_server, condition: default}
  - {check: checkout.success > 0.98 * base, point: per_server, condition: default}
  # In a partial fault, one unlucky streak shuts out every server.
  - {check: checkout.success@payment < per_server, condition: flap}
