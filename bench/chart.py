"""Draws times as an SVG chart, with a dot for each system on a logarithmic axis.

It draws the README's chart from the tables of docs/performance.md, so that the two agree.
"""

import html
import itertools
import math
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
INK, GREY, RULE = "#111827", "#6b7280", "#e5e7eb"
SERIES = {"PostgreSQL": GREY, "DuckDB": "#c77700", "No index": "#2563eb", "Index": "#15803d"}
MARGIN, LEFT, ROW = 16, 285, 24
DECADE, DECADES = 62, 5
COLUMN = 80  # of the figures, which stand to the right of the axis
WIDTH = LEFT + DECADE * DECADES + COLUMN * len(SERIES) + 4 * MARGIN


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    rows: dict[str, list[str]]  # milliseconds as written, for each of SERIES; "" if not measured


def text(x: float, y: float, words: str, colour: str, anchor: str, is_bold: bool = False) -> str:
    weight = ' font-weight="bold"' if is_bold else ""
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" text-anchor="{anchor}"{weight}>'
        f"{html.escape(words, quote=False)}</text>"
    )


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{colour}" stroke="white"/>'


def line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{RULE}"/>'


def position(milliseconds: float) -> float:
    return LEFT + DECADE * min(max(math.log10(milliseconds), 0), DECADES)


def column_end(series: int) -> int:
    return WIDTH - MARGIN - COLUMN * (len(SERIES) - 1 - series)


def draw_section(section: Section, y: int) -> tuple[list[str], int]:
    """Returns the shapes of a section that begins at "y", and where it ends."""
    top = y + 3 * ROW
    bottom = top + ROW * len(section.rows)
    shapes = [
        text(MARGIN, y + ROW, section.title, INK, "start", is_bold=True),
        text(MARGIN, y + ROW + 18, section.note, GREY, "start"),
    ]
    for decade in range(DECADES + 1):
        x = position(10**decade)
        label = f"{10**decade} ms" if decade < 3 else f"{10 ** (decade - 3)} s"
        shapes += [line(x, top, x, bottom), text(x, top - 6, label, GREY, "middle")]
    for series, (name, colour) in enumerate(SERIES.items()):
        if any(figures[series] for figures in section.rows.values()):
            shapes.append(text(column_end(series), top - 6, name, colour, "end", is_bold=True))
    for row, (label, figures) in enumerate(section.rows.items()):
        middle = top + ROW * (row + 0.5)
        shapes += [
            line(LEFT, middle, position(10**DECADES), middle),
            text(LEFT - 12, middle + 4, label, INK, "end"),
        ]
        for series, (figure, colour) in enumerate(zip(figures, SERIES.values(), strict=True)):
            if figure:
                shapes += [
                    dot(position(float(figure.replace(",", ""))), middle, colour),
                    text(column_end(series), middle + 4, figure, colour, "end"),
                ]
    return shapes, bottom


def write(path: Path, sections: list[Section]) -> None:
    shapes: list[str] = []
    y = 0
    for section in sections:
        more, bottom = draw_section(section, y)
        shapes += more
        y = bottom + MARGIN
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}"'
        ' font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n",
        encoding="utf-8",
    )
    print(f"\nThe chart is in {path}.")


def read_table(heading: str, columns: list[str | None]) -> dict[str, list[str]]:
    """These columns of the first table under a heading, by each row's first cell."""
    page = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    rest = itertools.dropwhile(lambda row: not row.startswith("|"), page[page.index(heading) :])
    names, _, *rows = (
        [cell.strip() for cell in row.split("|")[1:-1]]
        for row in itertools.takewhile(lambda row: row.startswith("|"), rest)
    )
    return {row[0]: [row[names.index(name)] if name else "" for name in columns] for row in rows}


def main() -> None:
    panels = Section(
        "Dashboard panels on 10 million log rows, in milliseconds",
        "All on 16 cores. The last two columns are gpustr with an NVIDIA H200.",
        read_table("## Panels", ["Stock", "DuckDB", "Streamed, GPU", "Index, GPU"]),
    )
    billion = Section(
        "A billion rows on one NVIDIA H200, in milliseconds",
        "The index on the log lines takes 55 GB of the card's memory.",
        read_table("## A billion rows", [None, None, None, "Time"]),
    )
    write(DOCS / "benchmark.svg", [panels, billion])


if __name__ == "__main__":
    main()
