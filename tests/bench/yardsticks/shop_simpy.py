"""The workload of shop.c in SimPy 4, with the same fault timeline for the same replication.

usage: shop_simpy.py [min|race] [seconds] [reps]
min: wait for min(reply, timeout), as shop.c does; race: the idiomatic `reply | timeout`.
cpu_s leaves out interpreter start-up and imports.
"""
import itertools
import math
import random
import sys
import time

import simpy

TIMEOUT, RETRIES, THRESHOLD, TTL, COOLDOWN = 3.0, 1, 10, 10.0, 30.0
BROWSE, LOCAL, PAY = (math.log(0.08), 0.5), (math.log(0.1), 0.4), (math.log(0.25), 0.4)
MASK, GOLDEN = 2**64 - 1, 0x9E3779B97F4A7C15


def mix64(z):
    z &= MASK
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
    z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
    return z ^ z >> 31


class Histogram:
    """128 buckets per power of two of nanoseconds."""

    def __init__(self):
        self.bucket = [0] * (58 * 128)

    def add(self, seconds):
        v = int(seconds * 1e9)
        shift = (v | 128).bit_length() - 8
        self.bucket[(shift << 7) + (v >> shift)] += 1

    def quantile_ms(self, q):
        want, seen = q * sum(self.bucket), 0
        for i, n in enumerate(self.bucket):
            if n and seen + n >= want:
                shift = max(0, (i >> 7) - 1)
                return math.ldexp(i - (shift << 7) + (want - seen) / n, shift) / 1e6
            seen += n


class Run:
    def __init__(self, rep, horizon, race):
        self.env = env = simpy.Environment()
        self.rng, self.race = random.Random(rep), race
        self.servers = [simpy.Resource(env, 16) for _ in range(3)]
        self.all, self.checkouts, self.ok = Histogram(), Histogram(), 0
        self.faulty = self.is_open = self.probing = False
        self.failures = self.open_until = self.count_until = 0
        env.process(self.faults(mix64(~(1 << 32 | rep))))
        env.process(self.source(horizon))
        env.run(horizon + 60)

    def faults(self, state):
        while True:
            state += GOLDEN
            u = ((mix64(state) >> 12) + 0.5) / 2**52
            yield self.env.timeout(120 + 180 * u if self.faulty else -600 * math.log(u))
            self.faulty = not self.faulty

    def source(self, horizon):
        env = self.env
        for server in itertools.cycle(self.servers):
            yield env.timeout(self.rng.expovariate(100))
            if env.now >= horizon:
                return
            env.process(self.request(server))

    def request(self, server):
        env, rng, born = self.env, self.rng, self.env.now
        with server.request() as worker:
            yield worker
            if rng.random() < 0.2:
                yield env.timeout(rng.lognormvariate(*LOCAL))
                paid = yield from self.pay()
                self.ok += paid
                self.checkouts.add(env.now - born)
            else:
                yield env.timeout(rng.lognormvariate(*BROWSE))
        self.all.add(env.now - born)

    def pay(self):
        env, rng = self.env, self.rng
        for _ in range(1 + RETRIES):
            probe = self.is_open
            if probe:
                if env.now < self.open_until or self.probing:
                    return False
                self.probing = True
            hung = self.faulty and rng.random() < 0.3
            latency = math.inf if hung else rng.lognormvariate(*PAY)
            if self.race and not hung:
                yield env.timeout(latency) | env.timeout(TIMEOUT)
            else:
                yield env.timeout(min(latency, TIMEOUT))
            if latency < TIMEOUT:
                if probe:
                    self.is_open = self.probing = False
                return True
            self.failure(probe)
        return False

    def failure(self, probe):
        now = self.env.now
        if not probe:
            if self.is_open:
                return
            if now >= self.count_until:
                self.failures, self.count_until = 0, now + TTL
            self.failures += 1
            if self.failures < THRESHOLD:
                return
        self.is_open, self.probing = True, False
        self.open_until, self.count_until = now + COOLDOWN, 0


def main(style="min", seconds=3600, reps=1):
    began = time.process_time()
    runs = [Run(rep, float(seconds), style == "race") for rep in range(int(reps))]

    def mean(f):
        return sum(map(f, runs)) / len(runs)

    print(f"checkout_success={mean(lambda r: r.ok / sum(r.checkouts.bucket)):.4f}",
          f"p95_ms={mean(lambda r: r.all.quantile_ms(0.95)):.1f}",
          f"checkout_p95_ms={mean(lambda r: r.checkouts.quantile_ms(0.95)):.1f}")
    requests = sum(sum(r.all.bucket) for r in runs)
    print(f"requests={requests} cpu_s={time.process_time() - began:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
