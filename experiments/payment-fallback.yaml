# When the payment circuit is open, should checkout fail now, queue the charge, or mark it pending?
#
# The provider hangs for two to five minutes. `completed` is the share of checkouts that end up paid,
# and an orphan is a customer who was charged without getting an order.
name: "Payment is down: fail now, queue, or mark pending?"
duration: 8m

pools:
  web: {servers: 3, workers: 8, backlog: 511}
  workers: {servers: 3, workers: 2, queues: [default], sleep: 1s}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    moves_money: true
    hung_commits: 50%
    faults:
      - {at: 1m, lasts: 2m..5m, hang: 100%}
    timeout: 1s
    idempotency_key: true
    breaker: {consecutive: 10, cooldown: 10s}

flows:
  checkout:
    rate: 2/s
    target: 3s
    steps:
      - work: 60ms
      - name: pay
        call: payment
        else: [enqueue: settle]      # mark the order pending, whatever went wrong

jobs:
  settle:
    backoff: 15s
    release: cooldown
    retry_until: 10m                 # the stock hold expires
    steps: [call: payment]

variants:
  fail_now:
    checkout.steps.pay: {name: pay, call: payment}
  fail_and_return:                   # the cart is kept, and every customer tries again once
    checkout.steps.pay: {name: pay, call: payment}
    checkout.retry: {attempts: 2, backoff: 2m}
  queue:                             # only what the circuit refused; the customer waits a minute
    checkout.steps.pay.when: [refused]
    settle.retry_until: 1m

conditions:
  long_outage: {payment.faults.0.lasts: 15m, duration: 17m}

checks:
  - {check: checkout.completed@payment > 99%, condition: default}
  - {check: checkout.completed@payment < 1%, point: fail_now}
  - {check: checkout.completed@payment < 0.8 * base, point: fail_and_return, condition: default}
  - {check: checkout.completed@payment < 0.5 * base, point: queue, condition: default}
  - {check: payment.orphans < 0.1 * fail_now, condition: default}
  # An outage that outlasts the stock hold turns pending orders into broken promises.
  - {check: checkout.completed@payment < 75%, condition: long_outage}
