"""Timing queries through psql, on the cluster that the environment names."""

import os
import re
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

CORES = len(os.sched_getaffinity(0))
TIME_LINE = re.compile(r"^Time: ([0-9.]+) ms.*\n", re.MULTILINE)


@dataclass(frozen=True)
class Timing:
    milliseconds: float
    answer: tuple[str, ...]
    baseline: float | None = None  # the milliseconds of a query that took turns with this one


def run(script: str) -> str:
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1"]
    return subprocess.run(
        command, input=script, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.strip()


def run_at_once(scripts: list[str]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(run, scripts))


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def time_each(queries: list[str], settings: str) -> list[Timing]:
    script = "".join(f"{query};\n" for query in queries)
    parts = TIME_LINE.split(run(f"{settings}\n\\timing on\n{script}") + "\n")
    return [
        Timing(float(time), tuple(sorted(rows.splitlines())))
        for rows, time in zip(parts[:-1:2], parts[1::2], strict=True)
    ]


class Session(subprocess.Popen[str]):
    """A connection that stays open, and so keeps what it has compiled."""

    def __init__(self) -> None:
        command = ["psql", "-XAtq"]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self) -> "Session":
        return self

    def time(self, query: str, settings: str) -> Timing | None:
        """None if the query fails."""
        assert self.stdin and self.stdout
        script = f"{settings}\n\\timing on\n{query};\n\\timing off\n\\echo Failed: :ERROR"
        print(script, file=self.stdin, flush=True)
        rows: list[str] = []
        for line in self.stdout:
            if line == "Failed: false\n":
                milliseconds = float(TIME_LINE.findall(rows.pop())[0])
                return Timing(milliseconds, tuple(sorted(row.rstrip("\n") for row in rows)))
            if line == "Failed: true\n":
                break
            rows.append(line)
        return None


def transactions_per_second(arguments: list[str], options: str) -> float:
    output = subprocess.run(
        ["pgbench", "--no-vacuum", *arguments],
        env={**os.environ, "PGOPTIONS": options},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    return float(re.findall(r"tps = ([0-9.]+)", output)[0])


def measure(query: str, settings: str, runs: int, baseline: str | None = None) -> Timing:
    """The median of several runs in one session, after one more to warm it up; or a single run.

    A shared host's speed drifts from second to second, so a baseline runs after each of them.
    """
    turn = [query, baseline] if baseline else [query]
    timings = time_each(turn * (runs + 1 if runs > 1 else 1), settings)
    if len({timing.answer for timing in timings[:: len(turn)]}) != 1:
        raise SystemExit(f"the answer changed between runs of: {query}")
    medians = [
        statistics.median(timing.milliseconds for timing in timings[i :: len(turn)][-runs:])
        for i in range(len(turn))
    ]
    return Timing(medians[0], timings[0].answer, medians[1] if baseline else None)
