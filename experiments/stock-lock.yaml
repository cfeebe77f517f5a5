# Should the stock lock be held around the payment call, or taken only after it?
#
# Ten checkouts a second spread over 20 products, each with its own lock. For three minutes 30% of
# payment calls hang. In `flash_sale`, everyone wants the same two products.
name: The stock lock around the payment, or after it?
duration: 5m

pools:
  web: {servers: 3, workers: 8, backlog: 511}

providers:
  payment:
    latency: {p50: 200ms, p95: 300ms}
    faults:
      - {at: 1m, lasts: 3m, hang: 30%}
    timeout: 3s

locks:
  stock: {keys: 20, wait: 2s}

flows:
  browse: {rate: 20/s, target: 1s, steps: [work: 60ms]}
  checkout:
    rate: 10/s
    target: 3s
    steps:
      - work: 60ms
      - call: payment
      - lock: stock
        steps: [work: 15ms]

variants:
  around:
    checkout.steps:
      - work: 60ms
      - lock: stock
        steps: [call: payment, work: 15ms]

conditions:
  flash_sale: {stock.keys: 2}

checks:
  - checkout.success@payment > 68%
  - checkout.success@healthy > 99.9%
  - {check: checkout.success@payment < 0.95 * base, point: around}
  # Two locks held for a whole call cannot serve ten a second, even with a healthy provider.
  - {check: checkout.success@healthy < 95%, point: around, condition: flash_sale}
  - {check: browse.on_time@payment < 0.9 * base, point: around, condition: flash_sale}
