# 10,000 job workers, nearly all asleep, and a job for every request.
duration: 3h
replications: 3
pools:
  web: {workers: 100}
  workers: {servers: 100, workers: 100, queues: [default]}
flows:
  app: {rate: 100/s, steps: [enqueue: task]}
jobs:
  task:
    steps:
      - work: {exponential: 100ms}
