"""What the benchmarks share: their settings, and the printing of Markdown tables."""

import importlib.util
import os

from postgres import Timing, measure, run

ROWS = int(os.environ.get("ROWS") or 10_000_000)
WITH_STOCK = os.environ.get("STOCK") != "0"
WITH_DUCKDB = WITH_STOCK and importlib.util.find_spec("duckdb") is not None
TIME_LIMIT = float(os.environ.get("TIME_LIMIT") or 600)  # seconds, for the translated lists
RUNS = 5
STOCK = "SET gpustr.enabled = off;"
STREAMED = "SET enable_indexscan = off; SET enable_bitmapscan = off;"
HAS_GPU = run("SELECT bool_or(state = 'running') FROM gpustr_devices") == "t"
ENGINES = ["cpu", "gpu", "auto"] if HAS_GPU else ["cpu"]
INDEX_ENGINES = ENGINES[:2]
BEST_ENGINE = INDEX_ENGINES[-1]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def time_of(timing: Timing | None) -> str:
    if timing is None:
        return ""
    return f"{timing.milliseconds:,.{1 if timing.milliseconds < 100 else 0}f}"


def require_agreement(label: str, *timings: Timing | None) -> None:
    if len({timing.answer for timing in timings if timing}) != 1:
        raise SystemExit(f"the answers differ for {label}: {str(timings)[:2000]}")


def show(timing: Timing | None, floor: Timing) -> str:
    if timing is None:
        return ""
    ratio = timing.milliseconds / (timing.baseline or floor.milliseconds)
    return f"{time_of(timing)} ({ratio:.2f}×)"


def on_engine(
    query: str, engine: str, settings: str = STREAMED, runs: int = RUNS, baseline: str | None = None
) -> Timing:
    gpu_rows = "SELECT rows FROM gpustr_stats WHERE engine = 'gpu'"
    before = run(gpu_rows)
    timing = measure(query, f"SET gpustr.engine = {engine}; {settings}", runs, baseline)
    if engine == "gpu" and run(gpu_rows) == before:
        raise SystemExit(f"the GPU did not run: {query}")
    return timing


def on_index(query: str, engine: str, runs: int = RUNS) -> Timing:
    if "GpuStrIndexScan" not in run(f"SET gpustr.engine = {engine}; EXPLAIN {query}"):
        raise SystemExit(f"the index was not used for: {query[:200]}")
    return on_engine(query, engine, "", 3 * runs if engine == "gpu" else runs)
