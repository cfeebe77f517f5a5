# Twelve variants with long names.
duration: 3m
replications: 3
pools:
  web: {workers: 10}
providers:
  payment_gateway_of_the_northern_region:
    latency: {p50: 200ms, p95: 400ms}
    faults: [{at: 1m, lasts: 1m, hang: 40%}]
    timeout: 1s
    breaker: {failures: 8, cooldown: 5s}
flows:
  checkout_for_returning_customers:
    rate: 4/s
    target: 2s
    steps: [call: payment_gateway_of_the_northern_region]
variants:
  wait_up_to_1_and_a_half_seconds_before_giving_up_on_the_gateway:
    payment_gateway_of_the_northern_region.timeout: 1.5s
  wait_up_to_2_and_a_half_seconds_before_giving_up_on_the_gateway:
    payment_gateway_of_the_northern_region.timeout: 2.5s
  wait_up_to_3_and_a_half_seconds_before_giving_up_on_the_gateway:
    payment_gateway_of_the_northern_region.timeout: 3.5s
  wait_up_to_4_and_a_half_seconds_before_giving_up_on_the_gateway:
    payment_gateway_of_the_northern_region.timeout: 4.5s
  wait_up_to_5_and_a_half_seconds_before_giving_up_on_the_gateway:
    payment_gateway_of_the_northern_region.timeout: 5.5s
  wait_up_to_6_and_a_half_seconds_before_giving_up_on_the_gateway:
    payment_gateway_of_the_northern_region.timeout: 6.5s
  open_after_2_failures_as_the_platform_team_proposed:
    payment_gateway_of_the_northern_region.breaker.failures: 2
  open_after_4_failures_as_the_platform_team_proposed:
    payment_gateway_of_the_northern_region.breaker.failures: 4
  open_after_6_failures_as_the_platform_team_proposed:
    payment_gateway_of_the_northern_region.breaker.failures: 6
  open_after_12_failures_as_the_platform_team_proposed:
    payment_gateway_of_the_northern_region.breaker.failures: 12
  open_after_16_failures_as_the_platform_team_proposed:
    payment_gateway_of_the_northern_region.breaker.failures: 16
  open_after_20_failures_as_the_platform_team_proposed:
    payment_gateway_of_the_northern_region.breaker.failures: 20
checks:
  - checkout_for_returning_customers.on_time@any_fault > 50%
