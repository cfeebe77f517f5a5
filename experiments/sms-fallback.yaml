# When the SMS circuit is open, what should login and a high-value checkout do?
#
# SMS hangs for three minutes. Login falls back to a code by email, which can send about five a
# second, fewer than the logins ask for. A high-value checkout fails closed: no code, no sale.
name: "SMS is down: another channel, or fail closed?"
duration: 6m

pools:
  web: {servers: 3, workers: 8, backlog: 511}

providers:
  sms:
    latency: {p50: 300ms, p95: 700ms}
    faults:
      - {at: 1m, lasts: 3m, hang: 100%}
    timeout: 2s
    breaker: {consecutive: 10, cooldown: 10s}
  email: {latency: {p50: 350ms, p95: 700ms}, workers: 2, timeout: 2s}

limits:
  email_limit: {rate: 4/s, burst: 4}

flows:
  login:
    rate: 8/s
    target: 3s
    steps:
      - work: 40ms
      - name: code
        call: sms
        else: [limit: email_limit, call: email]
  big_checkout:
    rate: 12/min
    target: 5s
    steps:
      - work: 60ms
      - {name: code, call: sms}

variants:
  no_fallback:                       # "SMS is delayed, try again in a minute"
    login.steps.code: {name: code, call: sms}
  no_limit:
    login.steps.code.else: [call: email]
  checkout_by_email:                 # another factor, under the same limit
    big_checkout.steps.code.else: [limit: email_limit, call: email]
  checkout_fails_open:               # sell without a code
    big_checkout.steps.code.else: [end: degraded]

checks:
  - login.served@sms > 45%
  - {check: login.served@sms < 1%, point: no_fallback}
  # Without the limit, email queues up until every call to it times out.
  - {check: login.served@sms < 0.1 * base, point: no_limit}
  - worst(big_checkout.served@sms) < 5%
  - {check: big_checkout.served@sms > 35%, point: checkout_by_email}
  - {check: big_checkout.served@sms > 95%, point: checkout_fails_open}
