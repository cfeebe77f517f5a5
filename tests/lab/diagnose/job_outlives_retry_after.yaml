# A job of 50s is handed out again after 30s.
# warns: base outlives-retry-after queue.retry_after
# warns: one_try outlives-retry-after queue.retry_after
# warns: sometimes outlives-retry-after queue.retry_after
# warns: in_an_outage outlives-retry-after queue.retry_after
# warns: kill_waits_for_call outlives-retry-after queue.retry_after
duration: 30m
replications: 2
pools:
  web: {workers: 1}
  queue: {workers: 20, queues: [default], retry_after: 30s}
providers:
  api: {latency: 100ms, timeout: 40s, faults: [{at: 5m, lasts: 15m, hang: 100%}]}
flows:
  app: {rate: 2/min, steps: [enqueue: export]}
jobs:
  export: {tries: 3, timeout: 70s, steps: [work: 50s]}
variants:
  mended: {queue.retry_after: 90s}
  short_job: {export.steps: [work: 5s..20s]}
  killed_first: {export.timeout: 20s}
  one_try: {export.tries: 1}
  sometimes: {export.steps: [work: 5s..40s]}
  in_an_outage: {export.steps: [call: api]}
  kill_waits_for_call: {export.timeout: 20s, export.steps: [call: api]}
  call_times_out_first: {export.steps: [call: api], api.timeout: 10s}
checks:
  - worst(export.reruns) > 40
  - {check: worst(export.failed_unrun) > 40, point: one_try}
  - {check: worst(export.reruns) > 5, point: sometimes}
  - {check: worst(export.reruns) > 5, point: in_an_outage}
  - {check: worst(export.reruns) > 5, point: kill_waits_for_call}
  - {check: worst(export.reruns) <= 0, point: mended}
  - {check: worst(export.reruns) <= 0, point: short_job}
  - {check: worst(export.reruns) <= 0, point: killed_first}
  - {check: worst(export.reruns) <= 0, point: call_times_out_first}
