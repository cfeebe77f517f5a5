# One point, one replication, no sweep, no pools, no faults and no checks.
duration: 2m
replications: 1
flows:
  page: {rate: 5/s, steps: [work: {p50: 60ms, p95: 150ms}]}
