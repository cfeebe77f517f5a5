# 100,000 pending timers: 5,000 calls a second that each take about 20 s, or hang until their timeout.
duration: 5m
replications: 3
pools:
  web: {workers: unlimited}
providers:
  dependency: {latency: {lognormal: 18s, sigma: 0.3}, hang: 30%, timeout: 30s}
flows:
  app: {rate: 5000/s, steps: [call: dependency]}
