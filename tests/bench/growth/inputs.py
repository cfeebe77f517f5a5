"""Inputs of any size for growth.py. Each function returns the text of a file."""
import json
import random
from typing import Any, Callable


def experiment(services: int = 3, flows: int = 2, steps: int = 1, faults: int = 1, servers: int = 4,
               checks: int = 2, variants: int = 0, conditions: int = 0, points: int = 0,
               jobs: int = 1, rate: int = 50, seconds: int = 60, replications: int = 4) -> str:
    """Each users' flow has `rate`, and calls its share of the services, so the work grows with the
    number of either. The workers grow with the flows, so that the system stays healthy."""
    pools: dict[str, Any] = {"web": {"servers": servers, "workers": 32 * flows, "cores": 4}}
    providers, caches, all_flows, all_jobs = {}, {}, {}, {}
    for i in range(services):
        pools[f"pool{i}"] = {"servers": servers, "workers": 16 * flows, "cores": 4,
                             "balance": "two_choices", "eject": {"consecutive": 5, "for": "5s"}}
        providers[f"db{i}"] = {
            "latency": {"p50": "5ms", "p95": "20ms"}, "timeout": "200ms",
            "hedge": {"after": "25ms"}, "breaker": {"consecutive": 5, "cooldown": "1s"},
            "faults": [{"at": f"{seconds * (j + 0.1 + 0.6 * i / services) / faults:.3f}s",
                        "lasts": f"{seconds / faults / 8:.3f}s", "errors": "20%"}
                       for j in range(faults)]}
        caches[f"cache{i}"] = {"keys": 200, "ttl": "1s"}
        all_flows[f"svc{i}"] = {
            "pool": f"pool{i}", "timeout": "1s", "retry": {"attempts": 2},
            "steps": [{"cpu": "1ms"}, {"cache": f"cache{i}", "miss": [{"call": f"db{i}"}]}]}
    for i in range(jobs):
        pools[f"workers{i}"] = {"workers": 8, "queues": [f"queue{i}"]}
        all_jobs[f"job{i}"] = {"queue": f"queue{i}", "tries": 3, "steps": [{"call": "db0"}]}
    for i in range(flows):
        enqueues = [{"enqueue": f"job{j}", "chance": "20%"} for j in range(i, jobs, flows)]
        calls = [{"call": f"svc{j % services}"} for j in range(i, max(services, i + 2), flows)]
        all_flows[f"page{i}"] = {
            "pool": "web", "rate": f"{rate}/s", "target": "300ms",
            "steps": [*[{"work": {"exponential": f"{5 / steps}ms"}}] * steps, {"parallel": calls},
                      *enqueues]}
    file: dict[str, Any] = {
        "duration": f"{seconds}s", "replications": replications, "pools": pools,
        "providers": providers, "caches": caches, "flows": all_flows, "jobs": all_jobs,
        "checks": [f"page{i % flows}.on_time > {50 + i / checks:.4f}%" for i in range(checks)],
        "variants": {f"v{i}": {"db0.timeout": f"{100 + i}ms"} for i in range(variants)},
        "conditions": {f"c{i}": {"traffic": 1 + i / 1000} for i in range(conditions)},
        "sweep": {"db0.timeout": [f"{30 + i}ms" for i in range(points)]} if points else {}}
    return json.dumps({key: value for key, value in file.items() if value}, indent=1)


def log(lines: int = 20000, endpoints: int = 1) -> str:
    """100 calls a second, with an outage every two minutes."""
    draw = random.Random(1)
    rows, now = ["start,duration_ms,outcome,endpoint"], 1.8e9
    for _ in range(lines):
        now += draw.expovariate(100)
        name = "".join(chr(ord("g") + int(digit)) for digit in str(draw.randrange(endpoints)))
        failed = draw.random() < (0.6 if 60 < now % 120 < 75 else 0.005)
        rows.append(f"{now:.3f},{draw.lognormvariate(4, 0.5):.1f},{500 if failed else 200},/{name}")
    return "\n".join(rows) + "\n"


def traces(requests: int = 500, services: int = 4) -> str:
    """In Zipkin's format: a gateway that calls each service in turn, 20 times a second."""
    draw = random.Random(1)
    spans, now = [], 1.8e15
    for number in range(1, requests + 1):
        now += draw.expovariate(20e-6)

        def span(own: int, parent: int, kind: str, service: str, start: float, end: float) -> None:
            spans.append({"traceId": f"{number:032x}", "id": f"{own:016x}", "kind": kind,
                          "name": "get /items", "timestamp": int(start),
                          "duration": int(end - start), "localEndpoint": {"serviceName": service},
                          **({"parentId": f"{parent:016x}"} if parent else {})})
        at = now + 500
        for i in range(services):
            end = at + draw.lognormvariate(8, 0.5)
            span(2 * i + 2, 1, "CLIENT", "gateway", at, end + 400)
            span(2 * i + 3, 2 * i + 2, "SERVER", f"service{i}", at + 200, end + 200)
            at = end + 700
        span(1, 0, "SERVER", "gateway", now, at)
    return json.dumps(spans)


def with_policies(file: str, names: list[str]) -> str:
    """An experiment whose providers all take their policies from one file."""
    return json.dumps({
        "duration": "10s", "replications": 2,
        "providers": {name: {"latency": "5ms", "policy": {"file": file, "name": name}}
                      for name in names},
        "flows": {"page": {"rate": "5/s", "steps": [{"call": name} for name in names]}}})


def istio(names: list[str]) -> str:
    return "\n---\n".join(json.dumps(
        {"apiVersion": "networking.istio.io/v1", "kind": kind, "metadata": {"name": name},
         "spec": spec}) for name in names for kind, spec in (
            ("VirtualService", {"hosts": [name], "http": [
                {"route": [{"destination": {"host": name}}], "retries": {"attempts": 2}}]}),
            ("DestinationRule", {"host": name, "trafficPolicy": {
                "outlierDetection": {"consecutive5xxErrors": 5}}})))


def envoy(names: list[str]) -> str:
    routes = [{"match": {"prefix": f"/{name}"}, "route": {
        "cluster": name, "timeout": "2s", "retry_policy": {"retry_on": "5xx"}}} for name in names]
    return json.dumps({"static_resources": {
        "listeners": [{"filter_chains": [{"filters": [{"typed_config": {"route_config": {
            "virtual_hosts": [{"name": "all", "routes": routes}]}}}]}]}],
        "clusters": [{"name": name, "outlier_detection": {"consecutive_5xx": 5}}
                     for name in names]}})


CONFIGURATIONS: dict[str, Callable[[list[str]], str]] = {
    "application.properties": lambda names: "".join(
        f"resilience4j.retry.instances.{name}.max-attempts=3\n"
        f"resilience4j.circuitbreaker.instances.{name}.sliding-window-size=20\n" for name in names),
    "appsettings.json": lambda names: json.dumps({"Clients": {name: {
        "AttemptTimeout": {"Timeout": "00:00:02"}, "Retry": {"MaxRetryAttempts": 1}}
        for name in names}}),
    "grpc.json": lambda names: json.dumps({"methodConfig": [
        {"name": [{"service": name}], "timeout": "4s",
         "hedgingPolicy": {"maxAttempts": 2, "hedgingDelay": "0.2s"}} for name in names]}),
    "envoy.json": envoy,
    "istio.yaml": istio,
    "laravel.json": lambda names: json.dumps({"queue": {"default": names[0], "connections": {
        name: {"driver": "redis", "queue": name, "retry_after": 90} for name in names}}}),
}
