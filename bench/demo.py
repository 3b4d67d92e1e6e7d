"""The same queries with gpustr off and on. scripts/demo starts its cluster."""

import os
import re
import subprocess
import sys
from typing import TextIO

import tables
from cases import count_by, count_where
from postgres import CORES, measure, run

ROWS = int(os.environ.get("ROWS") or min(250_000 * CORES, 4_000_000))
WORDS = ["error", "warn", "timeout", "refused", "denied", "exception", "failed", "bot"]
ARMS = " ".join(f"WHEN line ILIKE '%{word}%' THEN '{word}'" for word in WORDS)
REGEX = r"line ~* '(error|warn).*(timeout|refused|\d{5})'"
QUERIES = {
    "line LIKE '%timeout%'": count_where("line LIKE '%timeout%'"),
    "line ILIKE '%error%'": count_where("line ILIKE '%error%'"),
    REGEX: count_where(REGEX),
    f"GROUP BY CASE with {len(WORDS)} ILIKE arms": count_by(f"CASE {ARMS} END"),
}


def open_log(path: str) -> TextIO:
    with open(path, "rb") as file:
        start = file.read(2)
    if start == b"\x1f\x8b":
        raise SystemExit(f"{path} is compressed with gzip; unpack it first")
    encoding = "utf-16" if start in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return open(path, encoding=encoding, errors="replace")


def load_file(path: str) -> None:
    """One row for each line that is not empty, whatever ends it."""
    run(f"CREATE UNLOGGED TABLE logs (line text) WITH (parallel_workers = {CORES - 1})")
    command = ["psql", "-Xq", "-c", "COPY logs FROM STDIN"]
    damaged = 0
    with (
        open_log(path) as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, encoding="utf-8") as copy,
    ):
        assert copy.stdin
        for line in log:
            if line != "\n":
                text = line.rstrip("\n").replace("\0", "\ufffd")
                damaged += "\ufffd" in text
                copy.stdin.write(text.replace("\\", "\\\\").replace("\t", "\\t") + "\n")
    if copy.returncode != 0:
        raise SystemExit(f"could not load {path}")
    if damaged:
        print(f"{damaged:,} lines had bytes that are not UTF-8 text; those became U+FFFD.")
    run("VACUUM (FREEZE, ANALYZE) logs")


def engine_of(query: str) -> str:
    plan = run(f"EXPLAIN ANALYZE {query}")
    found = re.search(r"Engine: (\w+)|Not Batched: .*, because (.*)", plan)
    return "none" if not found else found[1] or f"none: {found[2]}"


def main() -> None:
    table = "logs" if len(sys.argv) > 1 else "generated"
    if len(sys.argv) > 1:
        load_file(sys.argv[1])
    else:
        tables.create_generated(ROWS)

    size = "count(*), pg_size_pretty(coalesce(sum(octet_length(line)), 0))"
    rows, text = run(f"SELECT {size} FROM {table}").split("|")
    gpu = run("SELECT coalesce('none, as ' || reason, name) FROM gpustr_devices LIMIT 1")
    print(f"\n{int(rows):,} lines, {text}, {CORES} cores. GPU: {gpu}\n")
    print(f"{'':50}{'stock':>11}{'gpustr':>11}{'faster':>8}  engine")
    for label, template in QUERIES.items():
        query = template.replace("{table}", table)
        stock = measure(query, "SET gpustr.enabled = off;", 1)
        ours = measure(query, "", 3)
        if ours.answer != stock.answer:
            raise SystemExit(f"the answers differ for: {query}")
        print(
            f"{label:50}{stock.milliseconds:8,.0f} ms{ours.milliseconds:8,.0f} ms"
            f"{stock.milliseconds / ours.milliseconds:7.1f}×  {engine_of(query)}"
        )
    print("\nThe SQL and the answers are the same in both columns.")


if __name__ == "__main__":
    main()
