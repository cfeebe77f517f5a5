# The checkout was moved to another provider, and the fault stayed behind.
# warns: base never-acts old_payment.faults
# warns: base never-acts spare.faults
duration: 2m
replications: 2
pools:
  web: {workers: 8}
  spare: {workers: 4, faults: [{at: 30s, lasts: 30s, down: true}]}
providers:
  payment: {latency: 100ms, timeout: 1s, faults: [{at: 90s, lasts: 5s, errors: 100%}]}
  old_payment: {latency: 100ms, timeout: 1s, faults: [{at: 30s, lasts: 30s, hang: 100%}]}
flows:
  checkout: {pool: web, rate: 5/s, steps: [call: payment]}
checks:
  - worst(checkout.success@old_payment) >= 100%
  - worst(checkout.success@payment) < 50%
