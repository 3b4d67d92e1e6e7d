"""Times one query for one cell of a table, and checks its plan and its answer.

Setting up takes much of the time, so a figure that fails is marked in its table, and the run goes
on and fails at its end.
"""

import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from panel_queries import Panel
from postgres import Timing, run, time_each
from report import ROWS, STOCK, STREAMED, WITH_STOCK, time_of

SLOW_RUNS, QUICK_RUNS = 3, 11
TIMEOUT = "SET statement_timeout = '1min';"

failures: list[str] = []
first_answers: dict[tuple[Panel, int], tuple[str, ...]] = {}


@dataclass(frozen=True)
class Result:
    timing: Timing | None
    problems: tuple[str, ...] = ()

    def cell(self, note: str = "") -> str:
        words = [time_of(self.timing), note and f"({note})", *(f"**{p}**" for p in self.problems)]
        return " ".join(filter(None, words))

    def beside_count(self) -> str:
        if not self.timing or not self.timing.baseline:
            return self.cell()
        return self.cell(f"{self.timing.milliseconds / self.timing.baseline:.2f}×")

    def beside_slower(self, other: "Result") -> str:
        if not self.timing or not other.timing:
            return self.cell()
        return self.cell(f"{other.timing.milliseconds / self.timing.milliseconds:.1f}×")


def same_cell(one: str, other: str) -> bool:
    """Sums of floats differ in their last digits, and only PostgreSQL's times show a zone."""
    if one.removesuffix("+00") == other.removesuffix("+00"):
        return True
    try:
        return "." in one + other and math.isclose(float(one), float(other), rel_tol=1e-10)
    except ValueError:
        return False


def same_answer(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    cells, others = ("|".join(answer).split("|") for answer in (one, other))
    return len(cells) == len(others) and all(map(same_cell, cells, others))


def check_answers(panel: Panel, rows: int, timings: list[Timing]) -> list[str]:
    """Every answer must be the first one given on as many rows: stock's, unless that is skipped."""
    expected = first_answers.setdefault((panel, rows), timings[0].answer)
    for timing in timings:
        if not same_answer(timing.answer, expected):
            got, wanted = set(timing.answer), set(expected)
            for label, lines in ("got", got - wanted), ("expected", wanted - got):
                print(f"{panel.title}, {label}: {str(sorted(lines))[:400]}", file=sys.stderr)
            return ["differs"]
    return []


def result(label: str, timing: Timing | None, problems: list[str]) -> Result:
    failures.extend(f"{label}: {problem}" for problem in problems)
    return Result(timing, tuple(problems))


def nodes_of(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Citus shows the plan of one shard inside its own node."""
    tasks = plan.get("Distributed Query", {}).get("Job", {}).get("Tasks", [])
    yield plan
    for child in plan.get("Plans", []) + [task["Remote Plan"][0][0]["Plan"] for task in tasks]:
        yield from nodes_of(child)


def check_plan(panel: Panel, table: str, settings: str, is_indexed: bool) -> list[str]:
    """A streamed panel may run in a batch node, or in plain calls, where those are as quick."""
    if not is_indexed:
        return []
    plan = json.loads(run(f"{settings} EXPLAIN (FORMAT JSON) {panel.on(table)}"))[0]["Plan"]
    ours = [node for node in nodes_of(plan) if "GpuStr" in node.get("Custom Plan Provider", "")]
    if not any("Index Name" in node for node in ours):
        return ["index unused"]
    has_node = not panel.node or any(node["Custom Plan Provider"] == panel.node for node in ours)
    return [] if has_node else [f"no {panel.node}"]


def median_time(timings: list[Timing]) -> float:
    """The first of several runs only warms up."""
    return statistics.median(timing.milliseconds for timing in timings[1:] or timings)


def on_gpustr(
    panel: Panel,
    table: str,
    engine: str,
    is_indexed: bool,
    rows: int = ROWS,
    runs: int = 0,
    more: str = "",
) -> Result:
    """A streamed panel takes turns with count(*), as a shared host's speed drifts.

    "more" has further settings.
    """
    label = f"{panel.title}, on {table}, {'index' if is_indexed else 'streamed'}, {engine}"
    settings = f"SET gpustr.engine = {engine}; {TIMEOUT} {'' if is_indexed else STREAMED} {more}"
    runs = runs or 1 + (QUICK_RUNS if is_indexed and engine == "gpu" else SLOW_RUNS)
    turn = [panel.on(table), *([] if is_indexed else [f"SELECT count(*) FROM {table}"])]
    counters = (
        f"SELECT sum(rows), sum(failures) FROM gpustr_stats WHERE '{engine}' IN (engine, 'auto')"
    )
    try:
        problems = check_plan(panel, table, settings, is_indexed)
        before = run(counters).split("|")

        # A plan that is not the one to be measured may be very slow, so it runs once.
        timings = time_each(turn * (1 if problems else runs), settings)
        after = run(counters).split("|")
    except subprocess.CalledProcessError:
        return result(label, None, ["failed"])
    if after[0] == before[0] and not problems and (is_indexed or engine == "gpu"):
        problems.append(f"{engine} unused")
    if after[1] != before[1]:
        problems.append(f"{engine} failed")
    ours = timings[:: len(turn)]
    baseline = None if is_indexed else median_time(timings[1::2])
    timing = Timing(median_time(ours), ours[0].answer, baseline)
    return result(label, timing, problems + check_answers(panel, rows, ours))


def as_psql_shows(value: object) -> str:
    if isinstance(value, datetime) and value.microsecond:
        return str(value).rstrip("0")
    return "" if value is None else str(value)


def time_duckdb(database: Any, panel: Panel) -> Timing:
    started = time.perf_counter()
    rows = database.cursor().execute(panel.for_duckdb("logs")).fetchall()
    milliseconds = (time.perf_counter() - started) * 1000
    text = "\n".join("|".join(map(as_psql_shows, row)) for row in rows)
    return Timing(milliseconds, tuple(sorted(f"{text}\n".splitlines())))


def on_duckdb(database: Any, panel: Panel) -> Result:
    """Its best of up to three runs."""
    if database is None or panel.duckdb == "":
        return Result(None)
    timings = [time_duckdb(database, panel)]
    timings += [time_duckdb(database, panel) for _ in range(2 * (timings[0].milliseconds < 700))]
    best = min(timings, key=lambda timing: timing.milliseconds)
    return result(f"{panel.title}, DuckDB", best, check_answers(panel, ROWS, timings))


def on_stock(panel: Panel, table: str, rows: int = ROWS, runs: int = 1) -> Result:
    label = f"{panel.title}, stock"
    if not WITH_STOCK:
        return Result(None)
    try:
        timings = time_each([panel.on(table)] * runs, f"{STOCK} {TIMEOUT}")
    except subprocess.CalledProcessError:
        return result(label, None, ["failed"])
    timing = Timing(median_time(timings), timings[0].answer)
    return result(label, timing, check_answers(panel, rows, timings))


def require_no_failure() -> None:
    if failures:
        raise SystemExit("\n".join([f"\n{len(failures)} of the figures failed:", *failures]))
