# A library's keys, few replications, and a provider that collapses under its own backlog: the
# objective has cliffs, and the check rules out its peak.
name: resilience4j in front of a provider that clogs
duration: 4m
replications: 8

pools:
  app: {servers: 2, workers: 40}
providers:
  stock:
    latency: {exponential: 250ms}
    workers: 4
    errors: 8%
    faults:
      - {at: 30s..60s, lasts: 40s, workers: 1}
      - {at: 150s..170s, lasts: 30s, errors: 45%}
    timeout: 1500ms
    retry: {attempts: 2}
    breaker:
      library: resilience4j
      slidingWindowSize: 100
      minimumNumberOfCalls: 100
      failureRateThreshold: 50
      waitDurationInOpenState: 60s
flows:
  order:
    rate: 8/s
    target: 2s
    steps: [call: stock]

sweep:
  stock.breaker.slidingWindowSize: [4, 8, 16, 32, 64]
  stock.breaker.failureRateThreshold: [20, 35, 50, 65, 80]
  stock.breaker.waitDurationInOpenState: [500ms, 1s, 3s, 8s, 20s]
  stock.breaker.permittedNumberOfCallsInHalfOpenState: [1, 2, 5, 10]
checks:
  - stock.wasted_time < 200s
  - order.success@healthy > 90%
tune: {maximize: order.on_time}
