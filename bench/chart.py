"""Draws the main cases as an SVG chart, with a dot for each system on a logarithmic axis."""

import math
import os
from pathlib import Path

from postgres import CORES, Timing, run
from report import BEST_ENGINE, ROWS, time_of

Times = dict[str, list[Timing | None]]

SERIES = {
    "PostgreSQL": "#6b7280",
    "DuckDB": "#c77700",
    "gpustr": "#2563eb",
    "gpustr with its index": "#15803d",
}
WIDTH, LEFT, TOP, ROW = 820, 140, 78, 52
DECADE, DECADES = 128, 5


def text(x: float, y: float, words: str, colour: str = "#111827", anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" text-anchor="{anchor}">{words}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{colour}"/>'


def line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#e5e7eb"/>'


def position(milliseconds: float) -> float:
    return LEFT + DECADE * min(max(math.log10(milliseconds), 0), DECADES)


def draw(times: Times) -> None:
    bottom = TOP + ROW * len(times)
    card = run("SELECT name FROM gpustr_devices LIMIT 1") if BEST_ENGINE == "gpu" else "no GPU"
    title = f"Milliseconds to count {ROWS:,} log lines with the same SQL ({CORES} cores, {card})"
    shapes = [text(16, 24, title, anchor="start")]
    for i, (name, colour) in enumerate(SERIES.items()):
        shapes += [
            dot(LEFT + 130 * i, 50, colour),
            text(LEFT + 130 * i + 10, 54, name, colour, "start"),
        ]
    for decade in range(DECADES + 1):
        x = position(10**decade)
        shapes += [line(x, TOP, x, bottom), text(x, bottom + 18, f"{10**decade:,}", "#6b7280")]
    for row, (case, timings) in enumerate(times.items()):
        y = TOP + ROW * (row + 0.5)
        shapes += [
            line(LEFT, y, position(10**DECADES), y),
            text(LEFT - 12, y + 4, case, anchor="end"),
        ]
        for i, (timing, colour) in enumerate(zip(timings, SERIES.values(), strict=True)):
            if timing:
                x = position(timing.milliseconds)
                shapes += [
                    dot(x, y, colour),
                    text(x, y + (20 if i % 2 else -10), time_of(timing), colour),
                ]

    path = Path(os.environ["BUILD_DIR"]) / "benchmark.svg"
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}"'
        ' font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )
    print(f"\nThe chart is in {path}.")
