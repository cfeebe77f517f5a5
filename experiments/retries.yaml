# What do HTTP retries add on top of job retries, and do backoff, jitter or a budget tame them?
#
# A job sends each one-time password, in up to four tries. For three minutes the SMS provider answers
# every call with an error; in `flap`, 30% of them.
name: HTTP retries on top of job retries
duration: 6m

pools:
  web: {servers: 3, workers: 8}
  workers: {servers: 3, workers: 8, queues: [default], sleep: 1s}

providers:
  sms:
    latency: {p50: 100ms, p95: 250ms}
    faults:
      - {at: 1m, lasts: 3m, errors: 100%}
    timeout: 2s

flows:
  login: {rate: 3/s, steps: [work: 40ms, enqueue: send_otp]}

jobs:
  send_otp: {tries: 4, backoff: [2s, 5s, 15s], target: 30s, steps: [call: sms]}

variants:
  stacked: {sms.retry: {attempts: 3}}
  backoff: {sms.retry: {attempts: 3, backoff: 200ms, multiplier: 2}}
  jitter: {sms.retry: {attempts: 3, backoff: 200ms, multiplier: 2, jitter: full}}
  budget: {sms.retry: {attempts: 3, budget: {tokens: 10, refill: 0.1}}}

conditions:
  flap: {sms.faults.0.errors: 30%}

checks:
  - {check: sms.load@sms > 2.8 * base, point: stacked, condition: default}
  - {check: send_otp.on_time@sms < 1.1 * base, point: stacked}
  # Waiting moves the retries, but removes none. A budget does.
  - {check: sms.load@sms > 0.95 * stacked, point: backoff, condition: default}
  - {check: sms.load@sms > 0.95 * stacked, point: jitter, condition: default}
  - {check: sms.load@sms < 1.05 * base, point: budget, condition: default}
  # What HTTP retries buy is speed when only some calls fail.
  - {check: send_otp.mean@sms < 0.5 * base, point: stacked, condition: flap}
  - {check: send_otp.on_time@sms > 98%, condition: flap}
