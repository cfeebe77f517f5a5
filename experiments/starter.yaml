# What happens to a shop when its payment provider hangs, and which breaker helps most?
#
# Try it with `halfopen run FILE`, then put in your own numbers. `halfopen schema --markdown`
# explains every key.
name: A shop whose payment provider hangs
duration: 6m

pools:
  web: {servers: 2, workers: 4}      # a request holds a worker until it ends

providers:
  payment:
    latency: {p50: 200ms, p95: 400ms}
    faults:
      - {at: 1m..2m, lasts: 1m..3m, hang: 100%}   # for a while, no call is answered
    timeout: 2s
    breaker: {failures: 5, window: 10s, cooldown: 30s}

flows:
  browse:                            # never calls payment, but shares the workers
    rate: 10/s
    target: 1s                       # a slower answer is not on_time
    timeout: 10s                     # the user gives up
    steps:
      - work: {p50: 60ms, p95: 150ms}
  checkout:
    rate: 5/s
    target: 2s
    timeout: 10s
    steps:
      - work: 50ms
      - call: payment

variants:                            # each is compared with the file as written, called base
  no_breaker: {payment.breaker: none}
  long_timeout: {payment.breaker: none, payment.timeout: 10s}

sweep:                               # every combination is run
  payment.breaker.failures: [5, 15, 30]
  payment.breaker.cooldown: [2s, 10s, 30s]

checks:                              # if one does not pass, the exit status is 1
  - browse.on_time@payment > 95%     # @payment: while payment has a fault
  - payment.wasted < 0.1 * no_breaker

tune: {maximize: checkout.on_time}   # what `halfopen tune FILE` searches the sweep for
