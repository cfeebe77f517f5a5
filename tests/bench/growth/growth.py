"""Prints what each command costs for an input, and for ten times that input.

usage: growth.py PROGRAM [PATTERN [SCALE]]
It measures the rows whose names match the regular expression PATTERN, at SCALE times their sizes.
"""
import os
import re
import resource
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

import inputs

sys.path.append(str(Path(__file__).parents[2] / "explore"))
from explorer import Explorer, Query  # noqa: E402

PROGRAM = os.path.abspath(sys.argv[1])
MOST_RATIO = 13

# The smaller size of each dimension, and what else differs from inputs.experiment.
Sizes = dict[str, tuple[int, dict[str, int]]]
RUNS: Sizes = {
    "services": (10, {"rate": 10}), "flows": (20, {"rate": 5}), "steps": (200, {"rate": 10}),
    "jobs": (20, {"rate": 10}), "faults": (100, {}), "servers": (1000, {}), "checks": (100, {}),
    "points": (10, {"rate": 5}), "variants": (4, {"rate": 5}), "conditions": (4, {"rate": 5}),
    "replications": (50, {"rate": 5}), "seconds": (60, {}), "rate": (50, {})}
SEARCHES: Sizes = {name: (size, {"rate": 5, "seconds": 10}) for name, size in {
    "services": 2, "flows": 6, "steps": 10, "faults": 1, "servers": 50, "checks": 20,
    "conditions": 1, "replications": 4, "seconds": 10, "rate": 5}.items()}


class Row(NamedTuple):
    name: str
    size: int
    cost: Callable[[int], float]
    unit: str = "s"


def halfopen(*arguments: str, under: tuple[str, ...] = ()) -> float:
    """Runs it, and returns its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([*under, PROGRAM, *arguments], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"halfopen {' '.join(arguments)} failed:\n{done.stderr[-1000:]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def saved(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def experiment(sizes: Sizes, dimension: str, size: int, **least: int) -> str:
    return saved("e.yaml", inputs.experiment(**{**least, **sizes[dimension][1], dimension: size}))


def on_file(command: str, sizes: Sizes, dimension: str, size: int) -> float:
    return halfopen(*command.split(), experiment(sizes, dimension, size))


def on_results(command: str, dimension: str, size: int) -> float:
    file = experiment(RUNS, dimension, size)
    folder = f"{dimension}-{size}"
    if command == "merge":
        for shard in ("1/2", "2/2"):
            halfopen("run", file, "--shard", shard, "--out", f"{folder}-shards")
        return halfopen("merge", f"{folder}-shards", "--out", "merged", "--no-plots")
    if not os.path.exists(folder):
        halfopen("run", file, "--out", folder, "--no-plots")
    if command == "plot":
        return halfopen("plot", folder)
    halfopen("run", file, "--set", "db0.timeout=10ms", "--out", "changed", "--no-plots")
    return halfopen("diff", folder, "changed")


def peak_megabytes(dimension: str, size: int) -> float:
    wide: Sizes = {dimension: (size, {"services": 20, "rate": 10})}
    halfopen("run", experiment(wide, dimension, size), "--no-plots",
             under=("/usr/bin/time", "-o", "peak", "-f", "%M"))
    return int(Path("peak").read_text().split()[-1]) / 1024


def tune_every_provider(size: int) -> float:
    return on_file(f"tune --no-plots --budget {100 * size}", SEARCHES, "services", size)


def show(query: Query, explorer: Explorer) -> None:
    explorer.finish(query, explorer.ask("frame", query))


def fetch(name: str, query: Query, explorer: Explorer) -> None:
    status, body = explorer.get(explorer.path(name, query))
    assert status == 200 and not body.startswith(b'{"error"'), body


# In the order in which one visit uses them, each until its figures are final.
CONTROLS: dict[str, Callable[[Explorer], None]] = {
    "opening": partial(show, []),
    "slider": partial(show, [("set", "db0.timeout=150ms")]),
    "variant": partial(show, [("variant", "v0")]),
    "condition": partial(show, [("condition", "c0")]),
    "pin": partial(show, [("pin", "base"), ("set", "db0.timeout=150ms")]),
    "trace": partial(fetch, "trace", [("subject", "page0"), ("from", "30"), ("to", "35")]),
    "timeline": partial(fetch, "timeline.png", []),
    "system": partial(fetch, "system.svg", []),
    "report": partial(fetch, "report.html", [])}


@cache
def visit(last: str, dimension: str, size: int) -> dict[str, float]:
    """The CPU seconds of each control up to the last."""
    file = experiment(RUNS, dimension, size, variants=1, conditions=1)
    explorer = Explorer(PROGRAM, file, "--no-open")
    costs: dict[str, float] = {}
    try:
        for control, use in CONTROLS.items():
            if last not in costs:
                use(explorer)
                costs[control] = explorer.cpu_seconds() - sum(costs.values())
    finally:
        explorer.stop()
    return costs


def on_control(control: str, last: str, dimension: str, size: int) -> float:
    return visit(last, dimension, size)[control]


def on_log(command: str, dimension: str, size: int) -> float:
    saved("breaker.yaml", "{failures: 5, window: 10s, cooldown: 5s}")
    return halfopen(*command.split(), saved("calls.csv", inputs.log(**{dimension: size})))


def on_traces(dimension: str, size: int) -> float:
    return halfopen("fit", saved("spans.json", inputs.traces(**{dimension: size})))


def on_configuration(command: str, file: str, size: int) -> float:
    names = [f"name{i}" for i in range(size)]
    saved(file, inputs.CONFIGURATIONS[file](names))
    return halfopen(command, file if command == "policies"
                    else saved("e.yaml", inputs.with_policies(file, names)))


def rows() -> Iterator[Row]:
    def along(name: str, sizes: Sizes, dimensions: str,
              cost: Callable[[str, int], float]) -> Iterator[Row]:
        for dimension in dimensions.split() or sizes:
            yield Row(f"{name}, {dimension}", sizes[dimension][0], partial(cost, dimension))

    for command, sizes, dimensions in (
            ("run --no-plots", RUNS, ""), ("validate", RUNS, ""), ("check", RUNS, ""),
            ("trace --requests --to 5s", RUNS, "services flows faults servers seconds rate"),
            ("sensitivity --no-plots", SEARCHES, ""), ("margin --no-plots", SEARCHES, ""),
            ("tune --no-plots --vary db0 --budget 200", SEARCHES, "")):
        yield from along(command.split()[0], sizes, dimensions, partial(on_file, command, sizes))
    yield Row("tune, providers searched", 1, tune_every_provider)
    yield Row("tune, points", 10,
              partial(on_file, "tune --no-plots", {"points": SEARCHES["flows"]}, "points"))
    for command, dimensions in (("plot", "services flows faults checks points variants conditions"),
                                ("diff", "services flows checks points replications"),
                                ("merge", "services points replications")):
        yield from along(command, RUNS, dimensions, partial(on_results, command))
    for control in CONTROLS:
        yield from along(f"explore's {control}", RUNS, "services flows seconds",
                         partial(on_control, control, "report"))
    yield from along("explore's opening", RUNS,
                     "steps faults servers checks conditions replications",
                     partial(on_control, "opening", "opening"))
    yield Row("fit, lines", 50000, partial(on_log, "fit", "lines"))
    yield Row("fit, endpoints", 10, partial(on_log, "fit", "endpoints"))
    yield Row("replay, lines", 50000, partial(on_log, "replay --breaker breaker.yaml", "lines"))
    yield Row("fit, traces", 1000, partial(on_traces, "requests"))
    yield Row("fit, traced services", 10, partial(on_traces, "services"))
    for file in inputs.CONFIGURATIONS:
        yield Row(f"policies, names in {file}", 50, partial(on_configuration, "policies", file))
    yield Row("validate, policies from one file", 20,
              partial(on_configuration, "validate", "istio.yaml"))
    for dimension, size in (("services", 10), ("replications", 20), ("seconds", 60)):
        yield Row(f"memory of run, {dimension}", size, partial(peak_megabytes, dimension), "MB")


def main(pattern: str = "", scale: str = "1") -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for row in rows():
            if re.search(pattern, row.name):
                size = row.size * int(scale)
                small, large = row.cost(size), row.cost(10 * size)
                print(f"{row.name:42}{size:6} {small:6.2f} {row.unit:2} {10 * size:7} {large:6.2f} "
                      f"{row.unit:2}{large / small:7.1f} x{' !' * (large > MOST_RATIO * small)}",
                      flush=True)


if __name__ == "__main__":
    main(*sys.argv[2:])
