# Which timeout and breaker keep a shop selling while its payment provider hangs?
#
# Try it with `halfopen run FILE`, then put in your own numbers. `halfopen schema --markdown`
# explains every key.
name: A shop whose payment provider hangs
duration: 4m

pools:
  web: {servers: 2, workers: 6}      # a request holds a worker until it ends

providers:
  payment:
    latency: {p50: 200ms, p95: 400ms}
    faults:
      - {at: 1m, lasts: 1m..2m, hang: 30%}   # for a while, these calls are never answered
    timeout: 1s
    retry: {attempts: 2, backoff: 100ms, jitter: full}
    breaker: {failures: 50, window: 10s, cooldown: 30s}

flows:
  checkout:
    rate: 5/s
    target: 3s                       # a slower success is not on_time
    timeout: 10s                     # the user gives up
    steps:
      - work: 50ms
      - call: payment
  browse:                            # never calls payment, but shares the workers
    rate: 10/s
    target: 1s
    timeout: 10s
    steps:
      - work: {p50: 60ms, p95: 150ms}

variants:                            # other designs; the file as written is called base
  unguarded: {payment.timeout: 30s, payment.retry: none, payment.breaker: none}
  hair_trigger: {payment.breaker.failures: 5}

conditions:                          # other worlds; every design also runs in these
  outage: {payment.faults.0.hang: 100%}

sweep:                               # every combination is a design too
  payment.breaker.failures: [20, 50, 80]
  payment.breaker.cooldown: [2s, 10s, 30s]

checks:                              # if one does not pass, the exit status is 1
  - {check: checkout.on_time@payment > 85%, condition: default}   # @payment: during its fault
  - browse.on_time > 98%

tune: {maximize: checkout.on_time}   # what `halfopen tune FILE` searches the sweep for
