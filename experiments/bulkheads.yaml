# One queue for everything, or one queue for each dependency?
#
# Every point has six job workers. For three minutes 30% of SMS calls hang, and each holds a worker
# for 5s. Payments are healthy throughout.
name: One queue, or one for each dependency?
duration: 8m

pools:
  web: {servers: 3, workers: 8}
  payment_workers: {workers: 3, queues: [payments], sleep: 1s}
  sms_workers: {workers: 3, queues: [otp], sleep: 1s}

providers:
  payment: {latency: {p50: 200ms, p95: 300ms}, timeout: 1s}
  sms:
    latency: {p50: 300ms, p95: 700ms}
    faults:
      - {at: 1m, lasts: 3m, hang: 30%}
    timeout: 5s

flows:
  checkout: {rate: 5/s, steps: [work: 60ms, enqueue: capture]}
  login: {rate: 3/s, steps: [work: 40ms, enqueue: send_otp]}

jobs:
  capture: {queue: payments, target: 5s, steps: [call: payment]}
  send_otp: {queue: otp, tries: 3, backoff: 2s, target: 30s, steps: [call: sms]}

variants:
  one_queue:
    capture.queue: otp
    payment_workers.queues: [otp]
  priority:                          # queue:work --queue=payments,otp
    payment_workers.queues: [payments, otp]
    sms_workers.queues: [payments, otp]
  priority_30s:                      # the same with Laravel's default HTTP timeout
    payment_workers.queues: [payments, otp]
    sms_workers.queues: [payments, otp]
    sms.timeout: 30s

checks:
  - capture.on_time@sms > 99%
  - {check: capture.on_time@sms < 30%, point: one_queue}
  - {check: capture.on_time@sms > 97%, point: priority}
  - {check: capture.on_time@sms < 0.9 * priority, point: priority_30s}
  # The price of the wall: idle payment workers cannot help with the SMS backlog.
  - send_otp.on_time@sms < 0.7 * one_queue
  - send_otp.on_time@sms < 0.7 * priority
