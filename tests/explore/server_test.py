"""What the server of `halfopen explore` answers, and what it refuses."""
import json
import os
import pathlib
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.parse
from typing import Any, Callable

from explorer import Explorer, Query

HERE = pathlib.Path(__file__).resolve().parent
PROGRAM = os.environ["HALFOPEN"]


class Served(unittest.TestCase):
    """Each test has a server of its own, on a copy of shop.yaml."""

    def setUp(self) -> None:
        self.folder = pathlib.Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.file = pathlib.Path(shutil.copy(HERE / "shop.yaml", self.folder))
        self.explorer = self.start(self.file, "--no-open")

    def start(self, file: pathlib.Path, *options: str, **env: str) -> Explorer:
        explorer = Explorer(PROGRAM, str(file), *options, env={**os.environ, **env})
        self.addCleanup(lambda: self.assertEqual(explorer.stop(), 0))
        return explorer

    def wait(self, condition: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + 60
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.02)
        return result

    def run_results(self, *words: str) -> Any:
        command = [PROGRAM, *words, "--json", "--no-plots", "--out", str(self.folder / "out")]
        return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


class Figures(Served):
    def assert_as_run(self, query: Query, point: str, condition: str) -> tuple[Any, Any]:
        first = self.explorer.ask("frame", query)
        self.assertEqual((first["runs"], first["final"]), (2, False))
        final = self.explorer.finish(query, first)
        results = self.run_results(*shlex.split(first["changes"]["command"])[1:])
        cell, = (own for own in results["points"]
                 if (own["name"], own["condition"]) == (point, condition))
        figures = [lead["figure"] for lead in final["leads"]] + [
            figure for table in final["tables"] for row in table["rows"]
            for figure in row["figures"] if figure]
        self.assertGreater(len(figures), 10)
        for figure in figures:
            self.assertEqual(figure["value"], cell["metrics"][figure["metric"]]["value"], figure)
        return final, results

    def test_final_figures_and_verdicts_are_those_of_run(self) -> None:
        final, results = self.assert_as_run([("set", "payment.timeout=4s")], "base", "default")
        verdicts = [check["verdict"] for check in final["checks"]]
        self.assertEqual(verdicts, [check["verdict"] for check in results["checks"]])
        self.assertIn("failed", verdicts)

    def test_it_leads_with_the_flow_in_trouble(self) -> None:
        self.file.write_text(self.file.read_text().replace(
            "flows:\n", "flows:\n  browse: {rate: 20/s, steps: [work: 1ms]}\n"
        ) + "  - browse.success > 90%\ntune: {maximize: browse.success}\n")
        query = [("set", "payment.errors=90%")]
        first = self.explorer.ask("frame", query)
        self.assertEqual(first["subject"], "checkout")
        self.assertEqual(self.explorer.finish(query, first)["subject"], "checkout")
        query = [("set", "payment.faults.0.hang=1%"), ("set", "checks=none")]
        self.assertEqual(self.explorer.ask("frame", query)["subject"], "browse")

    def test_provisional_causes_add_up_to_the_misses(self) -> None:
        first = self.explorer.ask("frame", [])
        on_time = first["tables"][0]["rows"][0]["figures"][1]
        self.assertEqual(on_time["metric"], "checkout.on_time")
        self.assertAlmostEqual(first["misses"][0]["value"], 1 - on_time["value"])

    def test_a_change_lies_on_top_of_its_variant(self) -> None:
        query = [("variant", "patient"), ("condition", "outage"), ("set", "payment.timeout=300ms"),
                 ("set", "payment.retry.attempts=3"), ("set", "seed=5")]
        final, _ = self.assert_as_run(query, "patient", "outage")
        self.assertLess(final["leads"][1]["figure"]["value"], 1.5)

    def test_the_variant_to_paste_gives_the_same(self) -> None:
        query = [("variant", "patient"), ("set", "payment.retry=none")]
        first = self.explorer.ask("frame", query)
        lead = self.explorer.finish(query, first)["leads"][0]["figure"]
        self.file.write_text(
            self.file.read_text().replace("variants:\n", first["changes"]["variant"]))
        cell = next(own for own in self.run_results("run", str(self.file))["points"]
                    if own["name"] == "explored")
        self.assertEqual(cell["metrics"][lead["metric"]]["value"], lead["value"])

    def test_changes_come_in_the_syntax_of_the_stack(self) -> None:
        config = self.folder / "application.yml"
        config.write_text("resilience4j:\n  retry:\n    instances:\n      payment:\n"
                          "        maxAttempts: 2\n        waitDuration: 100ms\n")
        self.file.write_text(self.file.read_text().replace(
            "retry: {attempts: 2, backoff: 100ms}",
            "policy: {file: application.yml, name: payment}"))
        query = [("set", "payment.retry.attempts=4"), ("set", "traffic=2")]
        changes = self.explorer.ask("frame", query)["changes"]
        self.assertRegex(changes["stack"], r"itself:\ntraffic: 2\n$")
        self.assertRegex(changes["stack"], r"application.yml, line 5.*\n +maxAttempts: 4")
        self.assertTrue(self.explorer.ask(
            "frame", [("set", "payment.retry.budget={tokens: 5}")])["changes"]["refused"])
        version = self.explorer.ask("file", [])["version"]
        config.write_text(config.read_text().replace("100ms", "200ms"))
        self.wait(lambda: self.explorer.ask("file", [])["version"] > version)

    def test_an_included_file_is_followed(self) -> None:
        outer = self.folder / "outer.yaml"
        outer.write_text("include: shop.yaml\n")
        explorer = self.start(outer, "--no-open")
        self.assertEqual(explorer.ask("frame", [("set", "traffic=2")])["wanted"], 6)
        self.file.write_text(self.file.read_text().replace("replications: 6", "replications: 7"))
        self.wait(lambda: explorer.ask("frame", []).get("wanted") == 7)

    def test_work_stops_when_its_asker_leaves(self) -> None:
        connection = self.explorer.connect()
        began = self.explorer.cpu_seconds()
        connection.request("GET", self.explorer.path(
            "frame", [("set", "duration=24h"), ("set", "replications=1000"), ("runs", "1000")]))
        self.wait(lambda: self.explorer.cpu_seconds() > began + 0.2)
        connection.close()
        self.assertEqual(self.explorer.ask("frame", [])["runs"], 2)
        self.assertLess(self.explorer.cpu_seconds() - began, 20)


class Refusals(Served):
    def test_it_needs_the_token(self) -> None:
        home = self.explorer.home
        self.assertEqual(self.explorer.get(home)[0], 200)
        for path in ("/", "/frame", home[:-2] + "/", home[:-2] + "x/frame", home[:-1]):
            self.assertEqual(self.explorer.get(path)[0], 403, path)
        self.assertNotEqual(self.start(self.file, "--no-open").home, home)

    def test_a_foreign_host_or_origin_is_refused(self) -> None:
        own = f"127.0.0.1:{self.explorer.port}"
        for name, value, status in (
                ("Host", "localhost:9000", 200), ("Origin", f"http://{own}", 200),
                ("Host", "example.com", 403), ("Host", "127.0.0.1.example.com", 403),
                ("Origin", "http://example.com", 403), ("Origin", "http://127.0.0.1:1", 403),
                ("Origin", "null", 403)):
            self.assertEqual(self.explorer.get(self.explorer.home, {name: value})[0], status, value)
        self.assertEqual(self.explorer.get(self.explorer.home, method="POST")[0], 405)

    def test_it_listens_on_loopback_only(self) -> None:
        rows = [line.split() for table in pathlib.Path("/proc/net").glob("tcp*")
                for line in table.read_text().splitlines()]
        port = f":{self.explorer.port:04X}"
        self.assertEqual([row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"],
                         ["0100007F" + port])

    def test_it_reads_no_file_that_a_request_names(self) -> None:
        other = self.folder / "application.yml"
        other.write_text("resilience4j.timelimiter.instances.payment.timeoutDuration: 777ms\n")
        for name in ("shop.yaml", "../shop.yaml", str(self.file), "tsconfig.json"):
            self.assertEqual(self.explorer.get(self.explorer.home + name)[0], 404, name)
        for change in (f"payment.policy={{file: {other}, name: payment}}", f"include={self.file}"):
            self.assertIn("error", self.explorer.ask("frame", [("set", change)]), change)

    def test_requests_are_bounded_in_size_and_number(self) -> None:
        many = self.explorer.path("frame", [("set", "traffic=1")] * 201)
        self.assertEqual(self.explorer.get(many)[0], 400)
        self.assertEqual(self.explorer.get(self.explorer.home + "frame?set=%ff")[0], 400)
        self.assertEqual(self.explorer.get(self.explorer.home + "?" + "x" * 33000)[0], 414)
        held = [socket.create_connection(("127.0.0.1", self.explorer.port), 60) for _ in range(33)]
        self.assertEqual(held[-1].recv(1), b"")
        for connection in held:
            connection.close()

    def test_a_change_that_is_too_large_gets_a_message(self) -> None:
        for changes in (["replications=5000"], ["duration=20000h"]):
            answer = self.explorer.ask("frame", [("set", change) for change in changes])
            self.assertIn("to explore", answer["error"])
        self.assertEqual(self.explorer.ask("frame", [])["runs"], 2)

    def test_the_browser_gets_a_ticket_that_works_once(self) -> None:
        opener, seen = self.folder / "xdg-open", self.folder / "seen"
        opener.write_text(f'#!/bin/sh\necho "$1" >{seen}\n')
        opener.chmod(0o755)
        explorer = self.start(self.file, PATH=f"{self.folder}:{os.environ['PATH']}")
        ticket = urllib.parse.urlsplit(self.wait(lambda: seen.exists() and seen.read_text())).path
        self.assertNotEqual(ticket, explorer.home)
        self.assertEqual([explorer.get(ticket)[0] for _ in range(2)], [303, 403])

    def test_a_port_in_use_is_named(self) -> None:
        port = str(self.explorer.port)
        second = subprocess.run([PROGRAM, "explore", str(self.file), "--no-open", "--port", port],
                                capture_output=True, text=True, timeout=60, check=False)
        self.assertEqual(second.returncode, 3)
        self.assertIn(f"cannot listen on port {port}: Address already in use", second.stderr)
