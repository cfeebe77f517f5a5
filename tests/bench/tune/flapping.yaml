# Random faults, so that one replication says little; two conditions that pull opposite ways; and a
# check against another point.
name: A breaker under random partial faults and outages
duration: 8m
replications: 20

pools:
  web: {workers: 12, backlog: 20}
providers:
  search:
    latency: {p50: 150ms, p95: 400ms}
    errors: 3%
    faults:
      - {between: {exponential: 150s}, lasts: 20s..100s, hang: 35%}
    timeout: 2s
    breaker: {failures: 3, window: 30s, cooldown: 60s}
flows:
  query:
    rate: 3/s
    target: 2s
    steps: [call: search]

variants:
  unguarded: {search.breaker: none}
conditions:
  outage: {search.faults.0.hang: 100%}
sweep:
  search.breaker.failures: [2, 3, 4, 6, 9, 13, 20]
  search.breaker.window: [3s, 10s, 30s]
  search.breaker.cooldown: [1s, 2s, 4s, 8s, 16s, 32s]
  search.timeout: [300ms, 500ms, 1s, 2s]
checks:
  - {check: search.wasted < 0.25 * unguarded, condition: outage}
  - worst(search.false_opens) <= 1
tune: {maximize: query.success}
