# Text that must stay text: </pre><script>alert(1)</script>
name: "भुक्तानी प्रदायक असफल हुँदा <script>alert(1)</script> & <b>\"bold\"</b> %s"
duration: 2m
replications: 3
pools:
  web: {workers: 4}
  runners: {workers: 2, queues: [default]}
providers:
  api:
    latency: 50ms
    moves_money: true
    faults: [{between: 10s..20s, lasts: 5s..15s, errors: 80%}]
    breaker: {consecutive: 3, cooldown: 3s, scope: worker}
flows:
  page: {rate: 5/s, steps: [enqueue: charge]}
jobs:
  charge: {tries: 3, backoff: 2s, target: 5s, steps: [call: api]}
conditions:
  rush: {traffic: 3}
sweep:
  charge.release:
    choices: {never_put_the_job_back_in_its_queue: none, wait_for_the_cooldown_to_end_first: cooldown, soon: 1s}
plots:
  - {metric: charge.failed, against: charge.release, title: "../../<svg onload=alert(1)> &amp; श्रृंखला"}
checks:
  - charge.success > 50%
  - worst(api.duplicates) <= 0
