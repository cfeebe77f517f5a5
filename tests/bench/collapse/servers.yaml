# 1,000 servers, with the balancing that has to know them all, and a circuit each.
duration: 1m
replications: 3
pools:
  web: {servers: 1000, workers: 8, balance: least_busy}
providers:
  dependency:
    latency: {lognormal: 100ms, sigma: 0.4}
    faults: [{at: 20s, lasts: 10s, errors: 50%}]
    breaker: {consecutive: 5, cooldown: 2s, scope: server}
flows:
  app:
    rate: 20000/s
    steps:
      - work: {lognormal: 80ms, sigma: 0.5}
      - call: dependency
