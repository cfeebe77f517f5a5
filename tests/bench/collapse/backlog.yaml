# A backlog that grows to a million requests, and is then worked off.
duration: 1000s
drain: 1h
replications: 3
pools:
  web: {workers: 100}
flows:
  app:
    rate: {0s: 2000/s, 1000s: 0/s}
    steps:
      - work: {exponential: 100ms}
