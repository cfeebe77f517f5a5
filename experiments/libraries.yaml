# Does "open at five failures, for 30s" mean the same in eight breaker libraries?
#
# Each variant says it as nearly as its library can; those that only know rates get five of ten.
# Each keeps its state where the library does. The payment provider flaps as in marketplace.yaml.
name: The same threshold in eight libraries
duration: 15m
replications: 30

pools:
  web: {servers: 3, workers: 8, backlog: 511}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {between: 4m..8m, lasts: 2m..5m, hang: 30%}
    timeout: 1s
    breaker: {failures: 5, window: 10s, cooldown: 30s}

flows:
  checkout: {rate: 10/s, target: 3s, steps: [work: 60ms, call: payment]}

variants:
  resilience4j:
    payment.breaker:
      library: resilience4j
      slidingWindowSize: 10
      minimumNumberOfCalls: 10
      failureRateThreshold: 50
      waitDurationInOpenState: 30s
  polly:
    payment.breaker:
      library: polly
      FailureRatio: 0.5
      MinimumThroughput: 10
      SamplingDuration: 10s
      BreakDuration: 30s
  gobreaker:
    payment.breaker: {library: gobreaker, consecutive: 5, Timeout: 30s}
  semian:
    payment.breaker:
      library: semian
      error_threshold: 5
      error_threshold_timeout: 10
      error_timeout: 30
      success_threshold: 1
  ganesha:
    payment.breaker:
      {library: ganesha, strategy: Count, failureCountThreshold: 5, intervalToHalfOpen: 30}
  laravel:
    payment.breaker: {library: laravel, maxAttempts: 5, decaySeconds: 30}
  opossum:
    payment.breaker:
      {library: opossum, errorThresholdPercentage: 50, volumeThreshold: 10, resetTimeout: 30000}
  cockatiel:
    payment.breaker:
      {library: cockatiel, breaker: ConsecutiveBreaker, threshold: 5, halfOpenAfter: 30000}

conditions:
  outage: {payment.faults.0.hang: 100%}

checks:
  # While 30% hang, at most 70% of checkouts can succeed.
  - {check: checkout.success@payment < 10%, condition: default}
  - {check: checkout.success@payment < 0.8 * ganesha, point: resilience4j, condition: default}
  - {check: checkout.success@payment < 0.9 * polly, point: ganesha, condition: default}
  - {check: checkout.success@payment > 45%, point: polly, condition: default}
  - {check: checkout.success@payment > 45%, point: opossum, condition: default}
  - {check: checkout.success@payment > 55%, point: laravel, condition: default}
  - {check: checkout.success@payment > 55%, point: gobreaker, condition: default}
  - {check: checkout.success@payment > 55%, point: cockatiel, condition: default}
  - {check: checkout.success@payment > 67%, point: semian, condition: default}
  # When all hang, 24 circuits must each find out, and resilience4j sends ten probes at a time.
  - {check: payment.wasted > 10 * ganesha, point: semian, condition: outage}
  - {check: payment.wasted > 3 * gobreaker, point: resilience4j, condition: outage}
