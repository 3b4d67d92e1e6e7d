"""A small dashboard: stock, streamed and indexed. scripts/demo starts its cluster."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import TextIO

from cases import KEYWORDS
from postgres import CORES, Timing, measure, quote, run
from tables import BENCH, BUILD_ON_ALL_CORES

ROWS = int(os.environ.get("ROWS") or min(250_000 * CORES, 4_000_000))
ROWS_PER_INSERT = 25_000
WORDS = ["timeout", "refused", "denied", "exception", "failed", "bot", "error", "warn"]
ARMS = " ".join(f"WHEN line ILIKE '%{word}%' THEN '{word}'" for word in WORDS)
TROUBLE = "line ~* 'time ?out|refused|denied'"
FOR_ANY_LOG = {
    "Count by a regex": r"SELECT count(*) FROM logs WHERE line ~* '(error|warn).*(timeout|\d{5})'",
    f"Lines by kind, from {len(WORDS)} ILIKEs": (
        f"SELECT CASE {ARMS} END, count(*) FROM logs GROUP BY 1"
    ),
}
GENERATED_PANELS = {
    "Errors by hour": (
        "SELECT date_trunc('hour', ts), count(*) FROM logs WHERE line ILIKE '%error%' GROUP BY 1"
    ),
    "Top ten hosts in trouble": (
        f"SELECT host, count(*) FROM logs WHERE {TROUBLE} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
    ),
    "Newest 20 in trouble": f"SELECT * FROM logs WHERE {TROUBLE} ORDER BY ts DESC LIMIT 20",
    **FOR_ANY_LOG,
}

# A file's format is unknown, so a line's number stands in for its time.
FILE_PANELS = {
    "Errors by 10,000 lines": (
        "SELECT n / 10000, count(*) FROM logs WHERE line ILIKE '%error%' GROUP BY 1"
    ),
    "Last 20 in trouble": f"SELECT * FROM logs WHERE {TROUBLE} ORDER BY n DESC LIMIT 20",
    **FOR_ANY_LOG,
}


class Progress:
    """A line that grows by tenths, and so reads as well in a file as on a terminal."""

    def __init__(self, title: str, total: int) -> None:
        self.total = total
        self.tenths = 0
        print(f"{title}:", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        print(file=sys.stderr)

    def show(self, done: int) -> None:
        tenths = min(10 * done // self.total, 10)
        if tenths > self.tenths:
            self.tenths = tenths
            print(f" {10 * tenths}%", end="", file=sys.stderr, flush=True)


def create_logs(columns: str) -> None:
    run(f"CREATE UNLOGGED TABLE logs ({columns}) WITH (parallel_workers = {CORES - 1})")


def generate_logs() -> None:
    keywords = quote("\n".join(KEYWORDS))
    run(f"SELECT {keywords} AS keywords \\gset\n" + (BENCH / "generate.sql").read_text())
    create_logs("ts timestamp, host text, line text")
    inserts = [
        "INSERT INTO logs SELECT left(line, 19)::timestamp, split_part(line, ' ', 4), line FROM"
        f" (SELECT line FROM generated_lines({i + 1}, {min(i + ROWS_PER_INSERT, ROWS)}) OFFSET 0) g"
        for i in range(0, ROWS, ROWS_PER_INSERT)
    ]
    with (
        Progress(f"Generating {ROWS:,} log lines", len(inserts)) as progress,
        ThreadPoolExecutor(CORES) as pool,
    ):
        for done, _ in enumerate(pool.map(run, inserts), 1):
            progress.show(done)


def open_log(path: str) -> TextIO:
    with open(path, "rb") as file:
        start = file.read(2)
    if start == b"\x1f\x8b":
        raise SystemExit(f"{path} is compressed with gzip; unpack it first")
    encoding = "utf-16" if start in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return open(path, encoding=encoding, errors="replace")


def load_file(path: str) -> None:
    """One row for each line that is not empty, whatever ends it."""
    create_logs("n bigint, line text")
    command = ["psql", "-Xq", "-c", "COPY logs FROM STDIN"]
    damaged = 0
    with (
        open_log(path) as log,
        Progress("Loading the file", os.path.getsize(path)) as progress,
        subprocess.Popen(command, stdin=subprocess.PIPE, encoding="utf-8") as copy,
    ):
        assert copy.stdin
        for number, line in enumerate(log, 1):
            if line != "\n":
                text = line.rstrip("\n").replace("\0", "\ufffd")
                damaged += "\ufffd" in text
                escaped = text.replace("\\", "\\\\").replace("\t", "\\t")
                copy.stdin.write(f"{number}\t{escaped}\n")
            progress.show(log.buffer.tell())
    if copy.returncode != 0:
        raise SystemExit(f"could not load {path}")
    if damaged:
        print(f"{damaged:,} lines had bytes that are not UTF-8 text; those became U+FFFD.")


def time_panels(title: str, queries: list[str], settings: str, runs: int) -> list[Timing]:
    timings = []
    with Progress(title, len(queries)) as progress:
        for query in queries:
            # Stock is too slow to run twice, so a plan warms the session's caches for its one run.
            timings.append(measure(query, f"{settings} EXPLAIN {query} \\g /dev/null", runs))
            progress.show(len(timings))
    return timings


def engine_of(query: str) -> str:
    """Which engine searches the index; a tiny table is quicker to read without it."""
    plan = run(f"EXPLAIN ANALYZE {query}")
    found = re.search(r"Engine: (\w+)", plan)
    return found[1] if found and "dashboard" in plan else "index not used"


def cell(timing: Timing, stock: Timing) -> str:
    return f"{timing.milliseconds:10,.1f} ms{stock.milliseconds / timing.milliseconds:7.1f}x"


def main() -> None:
    if len(sys.argv) > 1:
        load_file(sys.argv[1])
        panels, columns = FILE_PANELS, "line, n"
    else:
        generate_logs()
        panels, columns = GENERATED_PANELS, "line, ts, host"
    run("VACUUM (FREEZE, ANALYZE) logs")
    gpu = run("SELECT coalesce('none, as ' || reason, name) FROM gpustr_devices LIMIT 1")

    queries = list(panels.values())
    stock = time_panels("Timing stock PostgreSQL", queries, "SET gpustr.enabled = off;", 1)
    streamed = time_panels("Timing gpustr with no index", queries, "", 3)
    create_index = f"CREATE INDEX dashboard ON logs USING gpustr ({columns})"
    print(create_index, file=sys.stderr)
    run(BUILD_ON_ALL_CORES + create_index)
    indexed = time_panels("Timing gpustr with the index", queries, "", 3)

    size = "count(*), pg_size_pretty(coalesce(sum(octet_length(line)), 0))"
    rows, text = run(f"SELECT {size} FROM logs").split("|")
    index = run("SELECT pg_size_pretty(pg_relation_size('dashboard'))")
    print(f"\n{int(rows):,} lines, {text} of text, an index of {index}, {CORES} cores.")
    print(f"GPU: {gpu}\n\n{'':28}{'stock':>13}{'streamed':>13}{'indexed':>21}{'':10}engine")
    for i, (title, query) in enumerate(panels.items()):
        if not stock[i].answer == streamed[i].answer == indexed[i].answer:
            raise SystemExit(f"the answers differ for: {query}")
        print(
            f"{title:28}{stock[i].milliseconds:10,.1f} ms{cell(streamed[i], stock[i])}"
            f"{cell(indexed[i], stock[i])}  {engine_of(query)}"
        )
    print("\nStreamed is gpustr reading the table, and indexed is gpustr reading its index.")
    print("The SQL and the answers are the same in all three columns.")


if __name__ == "__main__":
    main()
